//! How the shared kinds of state go into the journal and come back.

use std::sync::Arc;

use rillway_data::{BATCH_ROWS, Batch, Column, Diff, Type, Value};

use crate::context::{COMMON, Context};
use crate::state::{Change, History, Ordered, Rank, RowSet};

/// The keys in use, a batch at a time.
pub fn in_batches(keys: &RowSet, mut visit: impl FnMut(&[u32])) {
    let mut slots: Vec<u32> = keys.slots().collect();
    slots.sort_unstable();
    slots.chunks(BATCH_ROWS).for_each(&mut visit);
}

/// Rows of a [`History`] get their iteration as one more column, unless it is 0.
pub fn at_iterations(mut rows: Batch, iterations: impl Iterator<Item = i64> + Clone) -> Batch {
    if iterations.clone().any(|iteration| iteration != 0) {
        rows.columns.push(Arc::new(Column::ints(iterations.take(rows.len()).collect())));
    }
    rows
}

pub fn note_at(lane: usize, rows: &Batch, iteration: u32, cx: &mut Context) {
    cx.note(lane, || at_iterations(rows.clone(), std::iter::repeat_n(iteration.into(), rows.len())));
}

/// Reads what [`at_iterations`] added to rows of `width` columns.
pub fn iteration_of(rows: &Batch, width: usize, row: usize) -> u32 {
    rows.columns.get(width).map_or(0, |iterations| iterations.as_ints()[row] as u32)
}

pub fn save_history(lane: usize, history: &History, keys: &RowSet, cx: &mut Context) {
    in_batches(keys, |slots| {
        let (rows, iterations) = history.rows_of(keys, slots);
        cx.note(lane, || at_iterations(rows, iterations.into_iter()));
    });
}

/// Returns the keys of the rows.
pub fn restore_history(history: &mut History, keys: &mut RowSet, rows: &Batch) -> Vec<u32> {
    let (key_columns, rest) = rows.columns.split_at(keys.store().width());
    let width = history.payloads.store().width();
    let (slots, payloads) =
        (keys.intern(key_columns, rows.len()), history.payloads.intern(&rest[..width], rows.len()));
    history.grow(keys.capacity());
    for (row, (&key, payload)) in slots.iter().zip(payloads).enumerate() {
        history.add(key, payload, iteration_of(rows, key_columns.len() + width, row), rows.diffs[row]);
    }
    history.payloads.sweep();
    slots
}

pub fn note_changes<R: Rank>(
    lane: usize,
    changes: &[Change<R>],
    rows: &Ordered<R>,
    keys: &RowSet,
    cx: &mut Context,
) {
    for changes in changes.chunks(BATCH_ROWS) {
        cx.note(lane, || {
            let (slots, payloads): (Vec<u32>, Vec<u32>) =
                changes.iter().map(|((key, row), _)| (*key, row.1)).unzip();
            let ranks = R::to_columns(&mut changes.iter().map(|((_, row), _)| &row.0));
            let columns = keys
                .store()
                .gather_all(&slots)
                .chain(ranks)
                .chain(rows.payloads.store().gather_all(&payloads));
            Batch::new(columns, changes.iter().map(|change| change.1).collect())
        });
    }
}

/// Ends a pass of an ordered index: notes what it changed, and frees the payloads that it no longer uses.
pub fn conclude<R: Rank>(lane: usize, rows: &mut Ordered<R>, keys: &RowSet, cx: &mut Context) {
    note_changes(lane, &rows.take_log(), rows, keys, cx);
    rows.payloads.sweep();
}

pub fn save_ordered<R: Rank>(lane: usize, rows: &Ordered<R>, keys: &RowSet, cx: &mut Context) {
    let mut changes = Vec::new();
    for key in keys.slots() {
        for (row, count) in rows.bag(key).iter() {
            changes.push(((key, row.clone()), count));
            if changes.len() == BATCH_ROWS {
                note_changes(lane, &std::mem::take(&mut changes), rows, keys, cx);
            }
        }
    }
    note_changes(lane, &changes, rows, keys, cx);
}

/// Saved rows as changes, with their keys and payloads interned.
pub fn read_changes<R: Rank>(rows: &mut Ordered<R>, keys: &mut RowSet, batch: &Batch) -> Vec<Change<R>> {
    let (key_columns, rest) = batch.columns.split_at(keys.store().width());
    let (slots, payloads) =
        (keys.intern(key_columns, batch.len()), rows.payloads.intern(&rest[R::WIDTH..], batch.len()));
    (0..batch.len())
        .map(|row| ((slots[row], (R::from_columns(rest, row), payloads[row])), batch.diffs[row]))
        .collect()
}

pub fn restore_ordered<R: Rank>(rows: &mut Ordered<R>, keys: &mut RowSet, batch: &Batch) -> Vec<Change<R>> {
    let changes = read_changes(rows, keys, batch);
    for ((key, row), diff) in &changes {
        rows.add(*key, row.clone(), *diff);
    }
    rows.take_log();
    rows.payloads.sweep();
    changes
}

/// One number for each of some keys.
pub fn keyed_numbers(keys: &RowSet, numbers: &[((u32, i64), Diff)]) -> Batch {
    let (slots, points): (Vec<u32>, Vec<i64>) = numbers.iter().map(|number| number.0).unzip();
    Batch::new(
        keys.store().gather_all(&slots).chain([Column::ints(points)]),
        numbers.iter().map(|n| n.1).collect(),
    )
}

/// Two marks that only ever grow, and that all workers share.
pub fn save_marks(marks: [Option<i64>; 2], cx: &mut Context) {
    let column = |mark: Option<i64>| Column::from_values(&Type::Int, [mark.map_or(Value::Null, Value::Int)]);
    cx.note(COMMON, || Batch::new(marks.map(column), vec![1]));
}

pub fn restore_marks(marks: [&mut Option<i64>; 2], batch: &Batch) {
    for (mark, column) in marks.into_iter().zip(&batch.columns) {
        *mark = column.values().map(|value| value.as_int()).fold(*mark, Option::max);
    }
}
