//! Sessions in the journal. The starts are saved too, because a predicate may have decided them.

use rillway_data::Batch;

use super::{Instance, SessionWindows};
use crate::context::{COMMON, Context};
use crate::operators::saving;

pub const ROWS: usize = 0;
pub const STARTS: usize = 1;
pub const CLOSED_UNTIL: usize = 2;

impl SessionWindows {
    pub(super) fn save_state(&self, whole: bool, cx: &mut Context) {
        saving::save_marks([self.watermark.agreed, self.closed], cx);
        if !whole {
            return;
        }
        saving::save_ordered(ROWS, &self.rows, &self.keys, cx);
        saving::in_batches(&self.keys, |keys| {
            let instances = keys.iter().map(|&key| (key, &self.instances[key as usize]));
            let starts = instances
                .clone()
                .flat_map(|(key, one)| one.starts.iter().map(move |(start, _)| ((key, *start), 1)));
            let closed = instances.filter_map(|(key, one)| Some(((key, one.closed_until?), 1)));
            cx.note(STARTS, || saving::keyed_numbers(&self.keys, &starts.collect::<Vec<_>>()));
            cx.note(CLOSED_UNTIL, || saving::keyed_numbers(&self.keys, &closed.collect::<Vec<_>>()));
        });
    }

    pub(super) fn restore_state(&mut self, lane: usize, batch: &Batch) {
        if lane == COMMON {
            return saving::restore_marks([&mut self.watermark.agreed, &mut self.closed], batch);
        }
        if lane == ROWS {
            saving::restore_ordered(&mut self.rows, &mut self.keys, batch);
        }
        let (keys, rest) = batch.columns.split_at(self.keys.store().width());
        self.touched = self.keys.intern(keys, batch.len());
        self.instances.resize_with(self.keys.capacity(), Instance::default);
        for ((&key, &point), &diff) in self.touched.iter().zip(rest[0].as_ints()).zip(batch.diffs.iter()) {
            let instance = &mut self.instances[key as usize];
            match lane {
                ROWS => _ = instance.times.add(point, diff),
                STARTS => _ = instance.starts.add(point, diff),
                _ => instance.closed_until = instance.closed_until.max(Some(point)),
            }
        }
        if let Some(closing) = self.sessions.closing {
            (0..self.touched.len()).for_each(|at| self.set_timer(closing, self.touched[at]));
        }
        self.free_touched();
    }
}
