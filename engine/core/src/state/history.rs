//! The rows of each key, with the iterations of a loop in which they are there. Outside a loop that is all.
//!
//! An entry says that a row has a count from one iteration until another. A key's entries lie together, sorted by
//! row, so its rows as of an iteration are one short scan.
//! Outside a loop, changes to a long bucket are only appended to its tail, and sorted in when the key is read or
//! the tail is as long as the bucket. Reading costs that much anyway.
//! Invariant: a row's spans do not overlap, and two that touch have different counts.

use std::sync::Arc;

use rillway_data::{Batch, Column, Diff, Type, sort};

use super::{Bag, Entry, Payloads, RowSet, net};

/// Iterations are below this.
pub const OPEN: u32 = u16::MAX as u32;

/// From here on, finding a place in a bucket costs more than sorting its changes later.
const LONG: usize = 16;

pub struct History {
    pub payloads: Payloads,
    /// By key: spans, as [`pack`] makes them.
    buckets: Vec<Bag<u64>>,
    /// By key, up to the last one that has had any. Each is shorter than its bucket, so cannot empty it.
    tails: Vec<Vec<(u64, Diff)>>,
    entries: usize,
    /// Until a later iteration than 0 comes, every span is whole and needs no care.
    has_iterations: bool,
    steps: Vec<(u32, Diff)>,
}

#[inline]
fn pack(payload: u32, from: u32, until: u32) -> u64 {
    u64::from(payload) << 32 | u64::from(from << 16 | until)
}

#[inline]
fn unpack(span: u64) -> (u32, u32, u32) {
    ((span >> 32) as u32, span as u32 >> 16, span as u32 & OPEN)
}

impl History {
    pub fn new<'a>(payload: impl IntoIterator<Item = &'a Type>, keeps_all: bool, seed: u64) -> History {
        let payloads = Payloads::new(payload, keeps_all, seed);
        History {
            payloads,
            buckets: Vec::new(),
            tails: Vec::new(),
            entries: 0,
            has_iterations: false,
            steps: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.entries
    }

    pub fn has(&self, key: u32) -> bool {
        self.buckets.get(key as usize).is_some_and(|bucket| !bucket.is_empty())
    }

    /// Makes room for the keys below `keys`.
    pub fn grow(&mut self, keys: usize) {
        if self.buckets.len() < keys {
            self.buckets.resize_with(keys, Bag::default);
        }
    }

    pub fn warm(&self, keys: &[u32]) {
        Bag::warm(&self.buckets, keys);
    }

    /// Changes a row's count from `iteration` on.
    #[inline]
    pub fn add(&mut self, key: u32, payload: u32, iteration: u32, diff: Diff) {
        self.has_iterations |= iteration > 0;
        if !self.has_iterations {
            return self.put(key, pack(payload, 0, OPEN), diff);
        }
        // In a first run a change only ever comes after all that is known of its row.
        if let Some(spans) = self.buckets[key as usize].as_mut_slice() {
            let end = spans.partition_point(|span| span.0 <= pack(payload, OPEN, OPEN));
            match spans[..end].last_mut().map(|(span, count)| (unpack(*span), span, *count)) {
                Some(((row, from, OPEN), span, count)) if row == payload && from < iteration => {
                    *span = pack(payload, from, iteration);
                    if count + diff != 0 {
                        self.put(key, pack(payload, iteration, OPEN), count + diff);
                    }
                    return;
                }
                Some(((row, _, until), ..)) if row == payload && until >= iteration => {}
                _ => return self.put(key, pack(payload, iteration, OPEN), diff),
            }
        }
        self.rewrite(key, payload, iteration, diff);
    }

    /// Takes the spans that the change touches apart into steps, and builds them anew.
    fn rewrite(&mut self, key: u32, payload: u32, iteration: u32, diff: Diff) {
        let mut steps = std::mem::take(&mut self.steps);
        steps.extend([(iteration, diff), (OPEN, -diff)]);
        let row = pack(payload, 0, 0)..=pack(payload, OPEN, OPEN);
        while let Some((&span, count)) = self.buckets[key as usize].range(row.clone()).next_back()
            && let (_, from, until) = unpack(span)
            && until >= iteration
        {
            steps.extend([(from, count), (until, -count)]);
            self.put(key, span, -count);
        }
        net(&mut steps, |_| {});
        let mut count = 0;
        for pair in steps.windows(2) {
            count += pair[0].1;
            if count != 0 {
                self.put(key, pack(payload, pair[0].0, pair[1].0), count);
            }
        }
        steps.clear();
        self.steps = steps;
    }

    #[inline]
    fn put(&mut self, key: u32, span: u64, diff: Diff) {
        let entry = self.buckets[key as usize].add(span, diff);
        self.payloads.track(unpack(span).0, entry);
        self.entries =
            self.entries + usize::from(entry == Entry::Created) - usize::from(entry == Entry::Removed);
    }

    /// Adds a batch's rows, in a loop at its `iteration`, and returns the keys that are left without any.
    pub fn add_all(
        &mut self,
        keys: &[u32],
        payload: &[Arc<Column>],
        diffs: &[Diff],
        iteration: Option<u32>,
    ) -> Vec<u32> {
        let payloads = self.payloads.intern(payload, keys.len());
        self.grow(keys.iter().max().map_or(0, |&key| key as usize + 1));
        match iteration {
            Some(_) => self.warm(keys),
            None => Bag::warm_shorter(&self.buckets, keys, LONG),
        }
        let mut emptied = Vec::new();
        for ((&key, payload), &diff) in keys.iter().zip(payloads).zip(diffs) {
            if iteration.is_none() && self.buckets[key as usize].len() >= LONG {
                self.append(key, payload, diff);
            } else {
                self.add(key, payload, iteration.unwrap_or(0), diff);
            }
            if !self.has(key) {
                emptied.push(key);
            }
        }
        emptied
    }

    #[inline]
    fn append(&mut self, key: u32, payload: u32, diff: Diff) {
        if self.tails.len() <= key as usize {
            self.tails.resize_with(key as usize + 1, Vec::new);
        }
        let tail = &mut self.tails[key as usize];
        tail.push((pack(payload, 0, OPEN), diff));
        self.payloads.track(payload, Entry::Created);
        self.entries += 1;
        if tail.len() >= self.buckets[key as usize].len() {
            self.sort_in(key);
        }
    }

    /// Gets keys ready for [`History::visit`]. No tail can empty its key.
    pub fn settle(&mut self, keys: &[u32]) {
        if !self.tails.is_empty() {
            for &key in keys {
                if self.tails.get(key as usize).is_some_and(|tail| !tail.is_empty()) {
                    self.sort_in(key);
                }
            }
        }
    }

    #[inline(never)]
    fn sort_in(&mut self, key: u32) {
        let mut spans = std::mem::take(&mut self.buckets[key as usize]).into_vec();
        let mut tail = std::mem::take(&mut self.tails[key as usize]);
        sort::unstable(&mut tail, |a, b| a.0.cmp(&b.0));
        spans.append(&mut tail);
        // Two sorted runs, which a stable sort only merges.
        sort::stable(&mut spans, |a, b| a.0.cmp(&b.0));
        self.entries -= spans.len();
        let mut kept = 0;
        for at in 0..spans.len() {
            let (span, diff) = spans[at];
            if kept > 0 && spans[kept - 1].0 == span {
                self.payloads.track(unpack(span).0, Entry::Removed);
                spans[kept - 1].1 += diff;
                if spans[kept - 1].1 == 0 {
                    self.payloads.track(unpack(span).0, Entry::Removed);
                    kept -= 1;
                }
            } else {
                spans[kept] = (span, diff);
                kept += 1;
            }
        }
        spans.truncate(kept);
        self.entries += kept;
        self.buckets[key as usize] = Bag::from_vec(spans);
    }

    /// All entries of some keys as rows, keys first, and the iteration of each.
    pub fn rows_of(&self, key_set: &RowSet, keys: &[u32]) -> (Batch, Vec<i64>) {
        let (mut owners, mut payloads, mut diffs, mut iterations) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for &key in keys {
            let mut add = |payload, iteration: u32, count| {
                owners.push(key);
                payloads.push(payload);
                diffs.push(count);
                iterations.push(iteration.into());
            };
            self.visit(key, 0, &mut add);
            self.tails
                .get(key as usize)
                .into_iter()
                .flatten()
                .for_each(|&(span, diff)| add(unpack(span).0, 0, diff));
        }
        let columns = key_set.store().gather_all(&owners).chain(self.payloads.store().gather_all(&payloads));
        (Batch::new(columns, diffs), iterations)
    }

    /// Visits `(payload, iteration, count)` for a key as seen from iteration `now`: what came earlier is summed
    /// into `now`, and later changes stand as they are.
    #[inline]
    pub fn visit(&self, key: u32, now: u32, mut visit: impl FnMut(u32, u32, Diff)) {
        let Some(bucket) = self.buckets.get(key as usize) else { return };
        for (&span, count) in bucket.iter() {
            let (payload, from, until) = unpack(span);
            if until > now {
                visit(payload, from.max(now), count);
                if until != OPEN {
                    visit(payload, until, -count);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_tails_it_equals_a_bag_and_frees_its_payloads() {
        let mut random = fastrand::Rng::with_seed(4);
        let (mut history, mut twin) = (History::new([&Type::Int], false, 0), Bag::default());
        let change = |history: &mut History, value, diff| {
            let emptied = history.add_all(&[0], &[Arc::new(Column::ints(vec![value]))], &[diff], None);
            history.payloads.sweep();
            !emptied.is_empty()
        };
        for step in 0..5000 {
            let (value, diff) = (random.i64(0..100), [-1, 1][random.usize(0..2)]);
            twin.add(value, diff);
            assert_eq!(change(&mut history, value, diff), twin.is_empty());
            if step % 150 == 0 {
                let mut rows = Vec::new();
                history.settle(&[0]);
                history.visit(0, 0, |payload, _, count| {
                    rows.push((history.payloads.store().ints(0)[payload as usize], count))
                });
                rows.sort_unstable();
                assert!(rows.into_iter().eq(twin.iter().map(|(value, count)| (*value, count))));
            }
        }
        let emptied: Vec<bool> =
            twin.iter().map(|(value, count)| change(&mut history, *value, -count)).collect();
        assert_eq!((emptied.last(), history.len(), history.payloads.len()), (Some(&true), 0, 0));
    }

    #[test]
    fn equals_the_running_sums_of_its_changes_and_empties_with_them() {
        let mut random = fastrand::Rng::with_seed(3);
        let (mut history, mut changes) = (History::new([], false, 0), Vec::new());
        history.grow(1);
        for _ in 0..500 {
            let (payload, iteration, diff) =
                (random.u32(0..3), random.u32(0..8), [-1, 1, 2][random.usize(0..3)]);
            history.add(0, payload, iteration, diff);
            changes.push(((payload, iteration), diff));
            let now = random.u32(0..8);
            let mut difference: Vec<_> =
                changes.iter().map(|&((row, at), diff)| ((row, at.max(now)), diff)).collect();
            history.visit(0, now, |row, at, count| difference.push(((row, at), -count)));
            net(&mut difference, |_| {});
            assert_eq!(difference, []);
        }
        changes
            .into_iter()
            .for_each(|((payload, iteration), diff)| history.add(0, payload, iteration, -diff));
        assert_eq!((history.len(), history.has(0)), (0, false));
    }
}
