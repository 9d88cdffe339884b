//! Pairs the rows of a key for which `lower <= right time - left time <= upper`.
//!
//! Inputs: the keys, the time, then the payload. Both sides are stored in the order of time, so a change costs a
//! search and its matches. A row is padded while that search finds nothing.

use rillway_data::{Batch, Diff};

use super::draft::{Draft, Stores};
use super::{Blueprint, saving, timed_rows};
use crate::context::{Context, Operator, Progress};
use crate::plan::axis::{decode, encode};
use crate::plan::{Axis, Interval};
use crate::state::{Bag, NONE, Ordered, RowSet};

impl Interval {
    /// The rows of the other side, with their counts, that match a row of `side` at `time`.
    fn matches(
        self,
        side: usize,
        time: i64,
        others: &Bag<(i64, u32)>,
    ) -> impl Iterator<Item = ((i64, u32), Diff)> {
        let Interval { axis, lower, upper, .. } = self;
        let (mut from, mut to) = match side {
            0 => (axis.add(time, lower), axis.add(time, upper)),
            _ => (axis.sub(time, upper), axis.sub(time, lower)),
        };
        if axis == Axis::Float {
            // Both sides must judge a pair alike whatever the rounding, so search wider and test the difference.
            let slack = |bound: i64| 4.0 * f64::EPSILON * (decode(time).abs() + decode(bound).abs());
            let widened = [decode(from) - slack(from), decode(to) + slack(to)];
            (from, to) =
                (if widened[0].is_nan() { i64::MIN } else { encode(widened[0]) }, encode(widened[1]));
        }
        let within = move |other| {
            (lower..=upper).contains(&if side == 0 { axis.sub(other, time) } else { axis.sub(time, other) })
        };
        let candidates = others.range((from, 0)..).take_while(move |(row, _)| row.0 <= to);
        candidates.filter(move |(row, _)| within(row.0)).map(|(row, count)| (*row, count))
    }
}

pub struct IntervalJoin {
    interval: Interval,
    keys: RowSet,
    sides: [Ordered<i64>; 2],
    draft: Draft,
}

impl IntervalJoin {
    pub fn new(interval: Interval, blueprint: &Blueprint) -> IntervalJoin {
        let side = |port| blueprint.ordered(port, true);
        let draft = Draft::new(blueprint.node, interval.axis);
        IntervalJoin { interval, keys: blueprint.key_set(), sides: [side(0), side(1)], draft }
    }

    fn free(&mut self, mut keys: Vec<u32>) {
        keys.retain(|&key| self.sides.iter().all(|side| side.bag(key).is_empty()));
        keys.into_iter().for_each(|key| self.keys.remove(key));
    }

    fn apply(&mut self, side: usize, key: u32, row: (i64, u32), diff: Diff) {
        let interval = self.interval;
        let pair = |own, other| if side == 0 { [own, other, NONE] } else { [other, own, NONE] };
        if diff < 0 {
            self.sides[side].add(key, row, diff);
        }
        let mut is_matched = false;
        for ((time, other), count) in interval.matches(side, row.0, self.sides[1 - side].bag(key)) {
            is_matched = true;
            self.draft.add(key, pair(row.1, other), 0, diff * count);
            if interval.pads[1 - side]
                && interval.matches(1 - side, time, self.sides[side].bag(key)).next().is_none()
            {
                self.draft.add(key, pair(NONE, other), 0, -diff.signum() * count);
            }
        }
        if interval.pads[side] && !is_matched {
            self.draft.add(key, pair(row.1, NONE), 0, diff);
        }
        if diff > 0 {
            self.sides[side].add(key, row, diff);
        }
    }
}

impl Operator for IntervalJoin {
    fn push(&mut self, side: usize, batch: Batch, cx: &mut Context) {
        let batch = timed_rows(batch, side, 0..cx.node().ports[side].fixed, cx);
        let (keys, rest) = batch.columns.split_at(cx.node().key_count());
        let (keys, times) = (self.keys.intern(keys, batch.len()), Axis::points(&rest[0]));
        self.sides[side].gather(&keys, |row| times[row], &rest[1..], &batch.diffs);
    }

    fn flush(&mut self, cx: &mut Context) -> Progress {
        let mut touched = Vec::new();
        let changes = self.sides.each_mut().map(|side| side.take_changes(&mut touched));
        // The padded side leaves first and arrives last, which spares it pads that would be taken back.
        let padded = usize::from(!self.interval.pads[0]);
        for (side, sign) in [(padded, -1), (1 - padded, -1), (1 - padded, 1), (padded, 1)] {
            for &((key, row), diff) in changes[side].iter().filter(|(_, diff)| diff.signum() == sign) {
                self.apply(side, key, row, diff);
                self.draft
                    .emit_if_full(Stores(&self.keys, self.sides.each_ref().map(|s| s.payloads.store())), cx);
            }
        }
        self.draft.emit(Stores(&self.keys, self.sides.each_ref().map(|side| side.payloads.store())), cx);
        (0..2).for_each(|side| saving::conclude(side, &mut self.sides[side], &self.keys, cx));
        self.free(touched);
        Progress::Done
    }

    fn save(&mut self, whole: bool, cx: &mut Context) {
        (0..2)
            .filter(|_| whole)
            .for_each(|side| saving::save_ordered(side, &self.sides[side], &self.keys, cx));
    }

    fn restore(&mut self, side: usize, batch: Batch, _: &mut Context) {
        let changes = saving::restore_ordered(&mut self.sides[side], &mut self.keys, &batch);
        self.free(changes.iter().map(|((key, _), _)| *key).collect());
    }

    fn state_rows(&self) -> usize {
        self.sides.iter().map(Ordered::len).sum()
    }
}
