//! One row per group, made of its key and its aggregates.
//!
//! Input: the keys, then the arguments. Port 1 takes groups that another worker has combined. Only accumulators
//! are stored, not the last output: a group's old row is read from them when a pass first touches it.
//! A row whose key is an error is dropped, since its group would have no id.

mod accumulator;
mod changes;
mod choice;
mod extremes;
mod groups;
mod ranked;
mod scripted;
mod sums;

use rillway_data::{BATCH_ROWS, Batch, Column, Diff, Value};

pub use groups::Groups;

use super::{Blueprint, show_row, without_errors};
use crate::context::{Context, Operator, Progress};
use crate::plan::Origin;

/// The journal's lanes: groups that replace any of the same key, and the keys of groups that have gone.
const GROUPS: usize = 0;
const GONE: usize = 1;

pub struct Reduce {
    groups: Groups,
    /// For each output: a key column, or else the next aggregate.
    layout: Vec<Option<usize>>,
    is_touched: Vec<bool>,
    /// Whether the pass began without groups, so that all are new and none need be tracked.
    began_empty: bool,
    /// The groups that this pass has touched and that had no row,
    born: Vec<u32>,
    /// and those that had one, with its aggregates.
    changed: Vec<(Vec<u32>, Vec<Column>)>,
    /// The groups that have changed since the last save, and a flag for each slot.
    unsaved: (Vec<u32>, Vec<bool>),
}

impl Reduce {
    pub fn new(blueprint: &Blueprint) -> Reduce {
        let key =
            |origin: &Origin| if let Origin::Carried { column, .. } = origin { Some(*column) } else { None };
        Reduce {
            groups: Groups::new(blueprint),
            layout: blueprint.node.outputs.iter().map(key).collect(),
            is_touched: Vec::new(),
            began_empty: true,
            born: Vec::new(),
            changed: Vec::new(),
            unsaved: Default::default(),
        }
    }

    fn touch(&mut self, slots: &[u32], cx: &mut Context) {
        self.is_touched.resize(self.groups.capacity(), false);
        let first = |row: usize| !std::mem::replace(&mut self.is_touched[slots[row] as usize], true);
        let mut fresh = Batch::rows_where(slots.len(), first);
        fresh.iter_mut().for_each(|row| *row = slots[*row as usize]);
        self.born.extend(fresh.iter().filter(|&&slot| !self.groups.has_row(slot)));
        fresh.retain(|&slot| self.groups.has_row(slot));
        if !fresh.is_empty() {
            let old = self.groups.results(&fresh, -1, cx);
            self.changed.push((fresh, old));
        }
    }

    fn emit(
        &self,
        slots: &[u32],
        aggregates: impl IntoIterator<Item = Column>,
        diff: Diff,
        cx: &mut Context,
    ) {
        let mut aggregates = aggregates.into_iter();
        let column =
            |key: &Option<usize>| key.map(|key| self.groups.key(key, slots)).or_else(|| aggregates.next());
        if !slots.is_empty() {
            cx.emit(Batch::new(self.layout.iter().filter_map(column), vec![diff; slots.len()]));
        }
    }

    fn emit_changes(&self, slots: &[u32], old: Vec<Column>, cx: &mut Context) {
        let new = self.groups.results(slots, 1, cx);
        let mut differs: Vec<bool> = slots.iter().map(|&slot| !self.groups.has_row(slot)).collect();
        old.iter().zip(&new).for_each(|(old, new)| old.flag_differences(new, &mut differs));
        for (columns, diff) in [(old, -1), (new, 1)] {
            let rows = Batch::rows_where(slots.len(), |row| {
                differs[row] && (diff < 0 || self.groups.has_row(slots[row]))
            });
            if rows.len() == slots.len() {
                self.emit(slots, columns, diff, cx);
            } else {
                let slots: Vec<u32> = rows.iter().map(|&row| slots[row as usize]).collect();
                self.emit(&slots, columns.iter().map(|column| column.take(&rows)), diff, cx);
            }
        }
    }

    /// Notes the groups that are about to go, and remembers the others for the next save.
    fn journal(&mut self, slots: &[u32], cx: &mut Context) {
        let gone: Vec<u32> = slots.iter().copied().filter(|&slot| self.groups.is_spent(slot)).collect();
        let keys = (0..cx.node().key_count()).map(|key| self.groups.key(key, &gone));
        cx.note(GONE, || Batch::new(keys, vec![1; gone.len()]));
        let (unsaved, flags) = &mut self.unsaved;
        flags.resize(self.groups.capacity(), false);
        unsaved.extend(slots.iter().filter(|&&slot| !std::mem::replace(&mut flags[slot as usize], true)));
    }

    fn settle(&mut self, slots: &[u32], cx: &mut Context) {
        if cx.is_journalled() {
            self.journal(slots, cx);
        }
        for &slot in slots {
            if let Some(is_touched) = self.is_touched.get_mut(slot as usize) {
                *is_touched = false;
            }
            if self.groups.count(slot) < 0 {
                let row = self.groups.show_key(slot, cx);
                cx.fail_row(
                    format!("{}: a row was deleted that had not been inserted", cx.node().call),
                    row,
                    1,
                );
            }
            if self.groups.is_spent(slot) {
                self.groups.remove(slot);
            }
        }
    }
}

impl Operator for Reduce {
    fn push(&mut self, port: usize, batch: Batch, cx: &mut Context) {
        let batch = without_errors(batch, cx.node().key_count());
        let slots = self.groups.locate(&batch);
        if !self.began_empty {
            self.touch(&slots, cx);
        }
        match port {
            0 => self.groups.update(&slots, &batch, cx.moment()),
            _ => self.groups.merge(&slots, &batch),
        }
    }

    fn flush(&mut self, cx: &mut Context) -> Progress {
        if self.groups.prepare(cx) == Progress::Waiting {
            return Progress::Waiting;
        }
        for (slots, old) in std::mem::take(&mut self.changed) {
            self.emit_changes(&slots, old, cx);
            self.settle(&slots, cx);
        }
        let mut born = std::mem::take(&mut self.born);
        if std::mem::take(&mut self.began_empty) {
            born = (0..self.groups.capacity() as u32).collect();
        }
        for slots in born.chunks(BATCH_ROWS) {
            let present: Vec<u32> = slots.iter().copied().filter(|&slot| self.groups.has_row(slot)).collect();
            self.emit(&present, self.groups.results(&present, 1, cx), 1, cx);
            self.settle(slots, cx);
        }
        Progress::Done
    }

    fn save(&mut self, whole: bool, cx: &mut Context) {
        let (mut slots, _) = std::mem::take(&mut self.unsaved);
        if whole {
            slots = (0..self.groups.capacity() as u32).collect();
        }
        slots.retain(|&slot| !self.groups.is_spent(slot));
        slots.chunks(BATCH_ROWS).for_each(|slots| cx.note(GROUPS, || self.groups.save(slots, whole)));
    }

    fn restore(&mut self, lane: usize, batch: Batch, _: &mut Context) {
        self.began_empty = false;
        let slots = self.groups.locate(&batch);
        if lane == GONE {
            return slots.into_iter().for_each(|slot| self.groups.remove(slot));
        }
        self.groups.restore(&slots, &batch);
    }

    fn unsaved_rows(&self) -> usize {
        self.unsaved.0.len()
    }

    fn state_rows(&self) -> usize {
        self.groups.len()
    }
}

impl Groups {
    /// A group's key as a plain object, for messages.
    fn show_key(&self, slot: u32, cx: &Context) -> Value {
        let keys = 0..cx.node().key_count();
        let batch = Batch::new(keys.clone().map(|key| self.key(key, &[slot])), vec![1]);
        show_row(&cx.node().ports[0].edge, &batch, 0, keys)
    }
}
