//! The rows of each key, with the loop iteration in which each count changed. Outside a loop that is always 0.
//!
//! A key's entries lie together, sorted by row, so that a row's count as of an iteration is a short scan.

use std::sync::Arc;

use rillway_data::{Batch, Column, Diff, Type};

use super::{Bag, Entry, Payloads, RowSet};

pub struct History {
    pub payloads: Payloads,
    /// By key. An entry is the payload's slot above the iteration.
    buckets: Vec<Bag<u64>>,
    entries: usize,
}

impl History {
    pub fn new<'a>(payload: impl IntoIterator<Item = &'a Type>, keeps_all: bool, seed: u64) -> History {
        History { payloads: Payloads::new(payload, keeps_all, seed), buckets: Vec::new(), entries: 0 }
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

    #[inline]
    pub fn add(&mut self, key: u32, payload: u32, iteration: u32, diff: Diff) -> Entry {
        let entry = self.buckets[key as usize].add(u64::from(payload) << 32 | u64::from(iteration), diff);
        self.payloads.track(payload, entry);
        self.entries =
            self.entries + usize::from(entry == Entry::Created) - usize::from(entry == Entry::Removed);
        entry
    }

    /// Adds a batch's rows, and returns the keys that lost an entry.
    pub fn add_all(
        &mut self,
        keys: &[u32],
        payload: &[Arc<Column>],
        diffs: &[Diff],
        iteration: u32,
    ) -> Vec<u32> {
        let payloads = self.payloads.intern(payload, keys.len());
        self.grow(keys.iter().max().map_or(0, |&key| key as usize + 1));
        let rows = keys.iter().zip(payloads).zip(diffs);
        rows.filter(|&((&key, payload), &diff)| self.add(key, payload, iteration, diff) == Entry::Removed)
            .map(|((&key, _), _)| key)
            .collect()
    }

    /// All entries of some keys as rows, keys first, and the iteration of each.
    pub fn rows_of(&self, key_set: &RowSet, keys: &[u32]) -> (Batch, Vec<i64>) {
        let (mut owners, mut payloads, mut diffs, mut iterations) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for &key in keys {
            self.visit(key, 0, |payload, iteration, count| {
                owners.push(key);
                payloads.push(payload);
                diffs.push(count);
                iterations.push(iteration.into());
            });
        }
        let columns = key_set.store().gather_all(&owners).chain(self.payloads.store().gather_all(&payloads));
        (Batch::new(columns, diffs), iterations)
    }

    /// Visits `(payload, iteration, count)` for a key as seen from iteration `now`: what came earlier is summed
    /// into `now`, and later changes stand as they are.
    #[inline]
    pub fn visit(&self, key: u32, now: u32, mut visit: impl FnMut(u32, u32, Diff)) {
        let Some(bucket) = self.buckets.get(key as usize) else { return };
        let (mut current, mut sum) = (0, 0);
        for (&entry, count) in bucket.iter() {
            let (payload, iteration) = ((entry >> 32) as u32, entry as u32);
            if payload != current && sum != 0 {
                visit(current, now, std::mem::take(&mut sum));
            }
            current = payload;
            if iteration <= now {
                sum += count;
            } else {
                visit(payload, iteration, count);
            }
        }
        if sum != 0 {
            visit(current, now, sum);
        }
    }
}
