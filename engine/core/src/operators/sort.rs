//! Gives each row its neighbours in the order of its instance.
//!
//! Input: the instance, the rank, the id, then the payload. Roles: the row, the one before, the one after.
//! All rows are stored in order. A change touches only itself and the rows that were next to its place.

use rillway_data::{Batch, Diff, Id, Value};

use super::draft::{Draft, Stores};
use super::{Blueprint, saving, without_errors};
use crate::context::{Context, Operator, Progress};
use crate::plan::Axis;
use crate::state::{Bag, Change, NONE, Ordered, RowSet};

/// The id breaks ties, alike on every host.
pub type Rank = (Value, Id);
pub type Row = (Rank, u32);

/// The state of an operator over rows that are ranked within instances.
pub struct Ranking {
    pub instances: RowSet,
    pub rows: Ordered<Rank>,
    pub draft: Draft,
}

impl Ranking {
    pub fn new(blueprint: &Blueprint, only_grows: bool) -> Ranking {
        Ranking {
            instances: blueprint.key_set(),
            rows: blueprint.ordered(0, only_grows),
            draft: Draft::new(blueprint.node, Axis::Int),
        }
    }

    pub fn push(&mut self, batch: Batch, keys: usize) {
        let batch = without_errors(batch, keys + 2);
        let instances = self.instances.intern(&batch.columns[..keys], batch.len());
        let (ranks, ids) = (&batch.columns[keys], batch.columns[keys + 1].as_ids());
        self.rows.gather(
            &instances,
            |row| (ranks.value(row), ids[row]),
            &batch.columns[keys + 2..],
            &batch.diffs,
        );
    }

    /// Hands each instance's changes to `apply`, then emits the rest and frees what has emptied.
    pub fn flush(
        &mut self,
        cx: &mut Context,
        mut apply: impl FnMut(&mut Self, u32, &[Change<Rank>], &mut Context),
    ) {
        let mut touched = Vec::new();
        for changes in self.rows.take_changes(&mut touched).chunk_by(|a, b| a.0.0 == b.0.0) {
            apply(self, changes[0].0.0, changes, cx);
        }
        self.draft.emit(Stores(&self.instances, [self.rows.payloads.store(); 2]), cx);
        saving::conclude(0, &mut self.rows, &self.instances, cx);
        self.free(touched.into_iter());
    }

    fn free(&mut self, keys: impl Iterator<Item = u32>) {
        keys.filter(|&key| self.rows.bag(key).is_empty()).for_each(|key| self.instances.remove(key));
    }

    pub fn save(&self, whole: bool, cx: &mut Context) {
        if whole {
            saving::save_ordered(0, &self.rows, &self.instances, cx);
        }
    }

    pub fn restore(&mut self, batch: &Batch) {
        let changes = saving::restore_ordered(&mut self.rows, &mut self.instances, batch);
        self.free(changes.iter().map(|((key, _), _)| *key));
    }
}

pub struct Sort(Ranking);

/// A row's payload with those of its neighbours, and its count.
type Link = ([u32; 3], Diff);

impl Sort {
    pub fn new(blueprint: &Blueprint) -> Sort {
        Sort(Ranking::new(blueprint, true))
    }
}

/// Visits the links of the rows in `from..=to`, in order.
fn links<'a>(bag: &'a Bag<Row>, (from, to): &(Row, Row), mut visit: impl FnMut(&'a Row, Link)) {
    let mut previous = bag.before(from).map_or(NONE, |row| row.1);
    let mut rows = bag.range(from..).peekable();
    while let Some((row, count)) = rows.next_if(|(row, _)| *row <= to) {
        visit(row, ([row.1, previous, rows.peek().map_or(NONE, |(next, _)| next.1)], count));
        previous = row.1;
    }
}

/// The stretches of the order that the changes can affect: each change with the old rows next to it.
fn stretches(bag: &Bag<Row>, changes: &[Change<Rank>]) -> Vec<(Row, Row)> {
    let (first, last) = (&changes[0].0.1, &changes[changes.len() - 1].0.1);
    let around = |from: &Row, to: &Row| {
        (bag.before(from).unwrap_or(from).clone(), bag.after(to).unwrap_or(to).clone())
    };
    // With this many changes, one walk is cheaper than a search for each.
    if 8 * changes.len() >= bag.len() {
        return vec![around(first, last)];
    }
    let mut stretches: Vec<(Row, Row)> = Vec::new();
    for (from, to) in changes.iter().map(|((_, row), _)| around(row, row)) {
        match stretches.last_mut() {
            Some(open) if from <= open.1 => open.1 = to.max(open.1.clone()),
            _ => stretches.push((from, to)),
        }
    }
    stretches
}

impl Operator for Sort {
    fn push(&mut self, _: usize, batch: Batch, cx: &mut Context) {
        self.0.push(batch, cx.node().key_count());
    }

    fn flush(&mut self, cx: &mut Context) -> Progress {
        self.0.flush(cx, |Ranking { instances, rows, draft }, key, changes, cx| {
            let stretches = stretches(rows.bag(key), changes);
            let mut old = Vec::new();
            stretches
                .iter()
                .for_each(|span| links(rows.bag(key), span, |row, link| old.push((row.clone(), link))));
            for ((_, row), diff) in changes {
                rows.add(key, row.clone(), *diff);
            }
            let mut old = old.into_iter().peekable();
            for span in &stretches {
                links(rows.bag(key), span, |row, link| {
                    let mut is_unchanged = false;
                    while let Some((old_row, old_link)) = old.next_if(|(old_row, _)| old_row <= row) {
                        is_unchanged = old_row == *row && old_link == link;
                        if !is_unchanged {
                            draft.add(key, old_link.0, 0, -old_link.1);
                        }
                    }
                    if !is_unchanged {
                        draft.add(key, link.0, 0, link.1);
                    }
                    draft.emit_if_full(Stores(instances, [rows.payloads.store(); 2]), cx);
                });
            }
            old.for_each(|(_, link)| draft.add(key, link.0, 0, -link.1));
        });
        Progress::Done
    }

    fn save(&mut self, whole: bool, cx: &mut Context) {
        self.0.save(whole, cx);
    }

    fn restore(&mut self, _: usize, batch: Batch, _: &mut Context) {
        self.0.restore(&batch);
    }

    fn state_rows(&self) -> usize {
        self.0.rows.len()
    }
}
