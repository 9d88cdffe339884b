//! Reports each id that more than one row has, for as long as they do. It stores a count per id.
//! A row whose id is an error is dropped.

use rillway_data::{Batch, Diff, Value};

use super::{Blueprint, saving, without_errors};
use crate::context::{Context, Operator, Progress};
use crate::state::RowSet;

pub struct UniqueIds {
    ids: RowSet,
    counts: Vec<Diff>,
    emptied: Vec<u32>,
    /// Each time that an id became repeated (1) or stopped being so (-1) in this pass.
    crossings: Vec<(u32, Diff)>,
}

impl UniqueIds {
    pub fn new(blueprint: &Blueprint) -> UniqueIds {
        UniqueIds { ids: blueprint.key_set(), counts: Vec::new(), emptied: Vec::new(), crossings: Vec::new() }
    }
}

impl Operator for UniqueIds {
    fn push(&mut self, _: usize, batch: Batch, cx: &mut Context) {
        let batch = without_errors(batch, 1);
        let slots = self.ids.intern(&batch.columns[..1], batch.len());
        cx.note(0, || batch.project(&[0]));
        self.counts.resize(self.ids.capacity(), 0);
        for (&slot, diff) in slots.iter().zip(batch.diffs.iter()) {
            let count = &mut self.counts[slot as usize];
            let crossing = Diff::from(*count + diff > 1) - Diff::from(*count > 1);
            *count += diff;
            if crossing != 0 {
                self.crossings.push((slot, crossing));
            }
            if *count == 0 {
                self.emptied.push(slot);
            }
        }
        cx.emit(batch);
    }

    fn flush(&mut self, cx: &mut Context) -> Progress {
        crate::state::net(&mut self.crossings, |_| {});
        for (slot, diff) in self.crossings.drain(..) {
            let (call, id) = (cx.node().call.clone(), self.ids.store().gather(0, &[slot]).value(0));
            // The text is part of a row of `rw.errorLog()`, which a checkpoint may hold, so it must not change.
            let advice = match &*call {
                "concat" => "; concatReindex gives the rows new ids",
                "join" => "; with the option `id`, a row may have only one match",
                _ => "",
            };
            cx.fail_row(format!("{call}: more than one row has the id {id}{advice}"), Value::Null, diff);
        }
        self.emptied
            .drain(..)
            .filter(|&slot| self.counts[slot as usize] == 0)
            .for_each(|slot| self.ids.remove(slot));
        Progress::Done
    }

    fn save(&mut self, whole: bool, cx: &mut Context) {
        let counts = |slots: &[u32]| slots.iter().map(|&slot| self.counts[slot as usize]).collect();
        if whole {
            saving::in_batches(&self.ids, |slots| {
                cx.note(0, || Batch::new(self.ids.store().gather_all(slots), counts(slots)))
            });
        }
    }

    fn restore(&mut self, _: usize, batch: Batch, cx: &mut Context) {
        self.push(0, batch, cx);
        self.crossings.clear();
        self.flush(cx);
    }

    fn state_rows(&self) -> usize {
        self.ids.len()
    }
}
