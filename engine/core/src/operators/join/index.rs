//! One side's stored rows, by the slots of their keys.

use std::sync::Arc;

use rillway_data::{Batch, Column, Diff};

use crate::context::Context;
use crate::operators::{Blueprint, saving};
use crate::state::{Chains, History, RowSet, Store};

pub enum Index {
    Growing(Chains),
    Changing(History),
}

impl Index {
    pub fn new(blueprint: &Blueprint, port: usize) -> Index {
        let (payload, only_grows) =
            (|| blueprint.node.ports[port].payload_types(), blueprint.input(port).insert_only);
        // Without a payload, a history keeps one count for each key.
        if only_grows && blueprint.node.scope.is_none() && payload().next().is_some() {
            return Index::Growing(Chains::new(payload()));
        }
        Index::Changing(History::new(payload(), only_grows, blueprint.seed))
    }

    pub fn len(&self) -> usize {
        match self {
            Index::Growing(rows) => rows.len(),
            Index::Changing(rows) => rows.len(),
        }
    }

    pub fn has(&self, key: u32) -> bool {
        match self {
            Index::Growing(rows) => rows.has(key),
            Index::Changing(rows) => rows.has(key),
        }
    }

    pub fn store(&self) -> &Store {
        match self {
            Index::Growing(rows) => &rows.store,
            Index::Changing(rows) => rows.payloads.store(),
        }
    }

    /// As [`History::add_all`].
    pub fn add_all(
        &mut self,
        keys: &[u32],
        payload: &[Arc<Column>],
        diffs: &[Diff],
        iteration: Option<u32>,
    ) -> Vec<u32> {
        match self {
            Index::Growing(rows) => {
                rows.add_all(keys, payload, diffs);
                Vec::new()
            }
            Index::Changing(rows) => rows.add_all(keys, payload, diffs, iteration),
        }
    }

    /// Gets keys ready for [`Index::visit_all`].
    pub fn settle(&mut self, keys: &[u32]) {
        match self {
            Index::Growing(rows) => rows.settle(keys),
            Index::Changing(rows) => rows.settle(keys),
        }
    }

    /// Visits `(position among the keys, payload, iteration, count)`, as [`History::visit`] does.
    #[inline]
    pub fn visit_all(&self, keys: &[u32], now: u32, mut visit: impl FnMut(u32, u32, u32, Diff)) {
        match self {
            Index::Growing(rows) => rows.visit_all(keys, |at, row, count| visit(at, row, now, count)),
            Index::Changing(rows) => {
                rows.warm(keys);
                for (&key, at) in keys.iter().zip(0..) {
                    rows.visit(key, now, |payload, iteration, count| visit(at, payload, iteration, count));
                }
            }
        }
    }

    pub fn sweep(&mut self) {
        if let Index::Changing(rows) = self {
            rows.payloads.sweep();
        }
    }

    pub fn save(&self, lane: usize, keys: &RowSet, cx: &mut Context) {
        match self {
            Index::Growing(rows) => saving::in_batches(keys, |slots| {
                let (mut owners, mut payloads, mut diffs) = (Vec::new(), Vec::new(), Vec::new());
                rows.visit_all(slots, |at, payload, count| {
                    owners.push(slots[at as usize]);
                    payloads.push(payload);
                    diffs.push(count);
                });
                cx.note(lane, || {
                    Batch::new(
                        keys.store().gather_all(&owners).chain(rows.store.gather_all(&payloads)),
                        diffs,
                    )
                });
            }),
            Index::Changing(rows) => saving::save_history(lane, rows, keys, cx),
        }
    }

    /// Returns the keys that may have no rows left.
    pub fn restore(&mut self, keys: &mut RowSet, batch: &Batch) -> Vec<u32> {
        if let Index::Changing(rows) = self {
            return saving::restore_history(rows, keys, batch);
        }
        let (key_columns, payload) = batch.columns.split_at(keys.store().width());
        self.add_all(&keys.intern(key_columns, batch.len()), payload, &batch.diffs, None)
    }
}
