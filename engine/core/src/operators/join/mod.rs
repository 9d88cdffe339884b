//! The equality join: each side's changes meet the other side's stored rows.
//!
//! Inputs: the keys, then the payload. Own columns: whether the left row, and whether the right row, is there.
//!
//! An outer join treats "this key has no rows" as one more row of that side, made of nulls. In a loop, two
//! entries meet at the later of their iterations, and such output waits until then. A side is not stored if the
//! other one has ended.

mod index;
mod matches;

use rillway_data::{BATCH_ROWS, Batch, Diff};

use self::index::Index;
use self::matches::{Matches, Pair};
use super::{Blueprint, saving, without_errors};
use crate::context::{Context, Operator, Progress};
use crate::plan::Join;
use crate::state::{Bag, Entry, NONE, RowSet, Tally};

/// The journal has the rows of each side on lanes 0 and 1, and their totals from this lane on.
const TOTALS: usize = 2;

pub struct HashJoin {
    join: Join,
    keys: RowSet,
    sides: [Side; 2],
    matches: Matches,
    /// Keys that may have no rows left.
    emptied: Vec<u32>,
}

struct Side {
    queued: Vec<Batch>,
    queued_rows: usize,
    tally: Tally,
    rows: Index,
    /// By key, how the number of rows changes with the iteration. Kept only if the other side is padded.
    totals: Vec<Bag<u32>>,
    is_once: bool,
}

/// Visits the changes of `level(total)` from iteration `now` on, where `total` is the running sum of `totals`.
fn steps(
    totals: Option<&Bag<u32>>,
    now: u32,
    level: impl Fn(Diff) -> Diff,
    mut visit: impl FnMut(u32, Diff),
) {
    let (mut total, mut reached, mut at) = (0, 0, now);
    for (&iteration, count) in totals.into_iter().flat_map(Bag::iter).chain([(&u32::MAX, 0)]) {
        if iteration > at {
            if level(total) != reached {
                visit(at, level(total) - reached);
            }
            (reached, at) = (level(total), iteration);
        }
        total += count;
    }
}

impl Side {
    /// Changes that cancel would have their counts squared by each join in a chain, so large ones are netted.
    fn take_queued(&mut self) -> Vec<Batch> {
        let is_large = |batch: &Batch| batch.diffs.iter().any(|diff| diff.abs() > 2);
        let mut queued = std::mem::take(&mut self.queued);
        if queued.iter().any(Batch::has_deletions) && queued.iter().any(is_large) {
            queued.drain(..).for_each(|batch| self.tally.add(batch));
            self.tally.drain(&mut |batch| queued.push(batch));
        }
        queued
    }
}

impl HashJoin {
    pub fn new(join: Join, blueprint: &Blueprint) -> HashJoin {
        let side = |port: usize| {
            let (facts, rows) = (blueprint.input(port), Index::new(blueprint, port));
            let tally = Tally::new(blueprint.node.ports[port].edge.types(), blueprint.seed);
            Side { queued: Vec::new(), queued_rows: 0, tally, rows, totals: Vec::new(), is_once: facts.once }
        };
        let matches = Matches::new(blueprint.node.outputs.clone());
        HashJoin { join, keys: blueprint.key_set(), sides: [side(0), side(1)], matches, emptied: Vec::new() }
    }

    /// Deals with what is queued. Deletions go first and insertions last, so that an update neither meets its own
    /// old row nor is padded for a moment.
    fn work(&mut self, cx: &mut Context) {
        let has_ended =
            |side: usize| self.sides[side].is_once && (cx.moment().epoch > 0 || cx.is_complete(side));
        let smaller = usize::from(self.sides[1].queued_rows <= self.sides[0].queued_rows);
        let is_stored = [0, 1].map(|side| match self.join.as_of_now {
            true => side == 1,
            false => !has_ended(1 - side) || side == smaller && self.sides[1 - side].queued_rows > 0,
        });
        let queued = [0, 1].map(|side| {
            self.sides[side].queued_rows = 0;
            self.sides[side].take_queued()
        });
        // With the smaller side first, the larger one's rows are read in order and not from its store.
        let stored = || {
            [smaller, 1 - smaller]
                .into_iter()
                .filter(|&side| is_stored[side])
                .flat_map(|side| queued[side].iter().map(move |b| (side, b)))
        };
        for (side, batch) in stored().filter(|(_, batch)| batch.has_deletions()) {
            self.meet(side, &batch.filter(|row| batch.diffs[row] < 0), true, cx);
        }
        for side in (0..2).filter(|&side| self.join.pads[1 - side]).collect::<Vec<_>>() {
            for sign in [1, -1] {
                queued[side].iter().for_each(|batch| self.count(side, batch, sign, cx));
            }
        }
        for (side, batch) in stored() {
            self.meet(side, &batch.filter(|row| batch.diffs[row] > 0), true, cx);
        }
        for side in (0..2).filter(|&side| !is_stored[side]) {
            queued[side].iter().for_each(|batch| self.meet(side, batch, false, cx));
        }
        self.sweep();
    }

    fn meet(&mut self, side: usize, batch: &Batch, is_stored: bool, cx: &mut Context) {
        let (key_columns, payload) = batch.columns.split_at(cx.node().key_count());
        let keys = match is_stored {
            true => self.keys.intern(key_columns, batch.len()),
            false => self.keys.find(key_columns, batch.len()),
        };
        let now = if cx.node().scope.is_some() { cx.moment().iteration } else { 0 };
        self.sides[1 - side].rows.settle(&keys);
        let (other, matches) = (&self.sides[1 - side], &mut self.matches);
        let own = |column: usize, pairs: &[Pair]| {
            batch.columns[column].take(&pairs.iter().map(|pair| pair.own).collect::<Vec<_>>())
        };
        let mut add = |row: u32, payload, iteration, count| {
            matches.add(row, payload, iteration, batch.diffs[row as usize], count);
            if matches.is_full() {
                matches.emit(side, &own, other.rows.store(), cx);
            }
        };
        if other.rows.len() > 0 {
            other.rows.visit_all(&keys, now, &mut add);
        }
        if self.join.pads[side] {
            for (&key, row) in keys.iter().zip(0..) {
                let pad = |iteration, change| add(row, NONE, iteration, change);
                steps(other.totals.get(key as usize), now, |total| Diff::from(total <= 0), pad);
            }
        }
        matches.emit(side, &own, other.rows.store(), cx);
        if is_stored {
            saving::note_at(side, batch, now, cx);
            let iteration = cx.node().scope.map(|_| now);
            self.emptied.extend(self.sides[side].rows.add_all(&keys, payload, &batch.diffs, iteration));
        }
    }

    /// Counts the rows of one sign, and pads or unpads the other side's rows where a key empties or fills.
    fn count(&mut self, side: usize, batch: &Batch, sign: Diff, cx: &mut Context) {
        let key_count = cx.node().key_count();
        let batch =
            batch.with_columns(batch.columns[..key_count].to_vec()).filter(|row| batch.diffs[row] * sign > 0);
        let keys = self.keys.intern(&batch.columns, batch.len());
        let now = if cx.node().scope.is_some() { cx.moment().iteration } else { 0 };
        saving::note_at(TOTALS + side, &batch, now, cx);
        let Ok([counted, padded]) = self.sides.get_disjoint_mut([side, 1 - side]) else { return };
        counted.totals.resize_with(self.keys.capacity(), Bag::default);
        // A padded row has no partner, so its pair has room for its key.
        let mut padded_keys = Vec::new();
        for (row, (&key, &diff)) in keys.iter().zip(batch.diffs.iter()).enumerate() {
            let totals = &mut counted.totals[key as usize];
            let flip = |total| Diff::from(total + diff <= 0) - Diff::from(total <= 0);
            steps(Some(totals), now, flip, |from, change| {
                padded.rows.settle(&[key]);
                padded.rows.visit_all(&[key], from, |_, payload, iteration, count| {
                    self.matches.add(padded_keys.len() as u32, NONE, iteration, change, count);
                    padded_keys.push((key, payload));
                });
            });
            if totals.add(now, diff) == Entry::Removed {
                self.emptied.push(key);
            }
            if self.matches.is_full() || row + 1 == keys.len() {
                let own = |column: usize, pairs: &[Pair]| {
                    let (keys, payloads): (Vec<_>, Vec<_>) =
                        pairs.iter().map(|p| padded_keys[p.own as usize]).unzip();
                    match column.checked_sub(key_count) {
                        None => self.keys.store().gather(column, &keys),
                        Some(column) => padded.rows.store().gather(column, &payloads),
                    }
                };
                self.matches.emit(1 - side, &own, counted.rows.store(), cx);
                padded_keys.clear();
            }
        }
    }

    fn sweep(&mut self) {
        for key in self.emptied.drain(..) {
            let counts = |side: &Side| side.totals.get(key as usize).is_some_and(|totals| !totals.is_empty());
            if !self.sides.iter().any(|side| side.rows.has(key) || counts(side)) {
                self.keys.remove(key);
            }
        }
        self.sides.iter_mut().for_each(|side| side.rows.sweep());
    }
}

impl Operator for HashJoin {
    fn push(&mut self, side: usize, batch: Batch, cx: &mut Context) {
        let batch = without_errors(batch, cx.node().key_count());
        self.sides[side].queued_rows += batch.len();
        self.sides[side].queued.push(batch);
        // A large side streams past the other once that is whole, unless it decides the other's padding.
        let may_stream =
            cx.is_complete(1 - side) && !self.join.pads[1 - side] && !(self.join.as_of_now && side == 1);
        if may_stream && self.sides[side].queued_rows > self.sides[1 - side].queued_rows.max(BATCH_ROWS) {
            self.work(cx);
        }
    }

    fn flush(&mut self, cx: &mut Context) -> Progress {
        if let Some(due) = self.matches.later.remove(&cx.moment().iteration) {
            due.pieces().for_each(|batch| cx.emit(batch));
        }
        self.work(cx);
        Progress::Done
    }

    fn next_iteration(&self) -> Option<u32> {
        self.matches.later.keys().next().copied()
    }

    fn save(&mut self, whole: bool, cx: &mut Context) {
        for (lane, side) in self.sides.iter().enumerate().filter(|_| whole) {
            side.rows.save(lane, &self.keys, cx);
            saving::in_batches(&self.keys, |keys| {
                let of_key = |&key: &u32| {
                    let totals = side.totals.get(key as usize).into_iter().flat_map(Bag::iter);
                    totals.map(move |(&iteration, count)| ((key, iteration.into()), count))
                };
                let totals: Vec<_> = keys.iter().flat_map(of_key).collect();
                cx.note(TOTALS + lane, || saving::keyed_numbers(&self.keys, &totals));
            });
        }
    }

    fn restore(&mut self, lane: usize, batch: Batch, cx: &mut Context) {
        if lane < TOTALS {
            self.emptied = self.sides[lane].rows.restore(&mut self.keys, &batch);
        } else {
            let (key_count, totals) = (cx.node().key_count(), &mut self.sides[lane - TOTALS].totals);
            self.emptied = self.keys.intern(&batch.columns[..key_count], batch.len());
            totals.resize_with(self.keys.capacity(), Bag::default);
            for (row, &key) in self.emptied.iter().enumerate() {
                totals[key as usize].add(saving::iteration_of(&batch, key_count, row), batch.diffs[row]);
            }
        }
        self.sweep();
    }

    fn state_rows(&self) -> usize {
        self.sides.iter().map(|side| side.rows.len()).sum()
    }
}
