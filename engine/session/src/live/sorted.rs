//! Slots in an order that only their rows know, in runs short enough to shift.
//!
//! A change costs a binary search and part of one run. Reaching a position skips whole runs.

use std::cmp::Ordering;

use rillway_data::sort;

const RUN: usize = 512;

pub type Compare<'a> = &'a dyn Fn(u32, u32) -> Ordering;

/// Invariant: no run is empty, or longer than twice [`RUN`].
#[derive(Default)]
pub struct Sorted {
    runs: Vec<Vec<u32>>,
}

impl Sorted {
    pub fn new(mut slots: Vec<u32>, compare: Compare) -> Sorted {
        sort::unstable(&mut slots, |a, b| compare(*a, *b));
        Sorted { runs: slots.chunks(RUN).map(<[u32]>::to_vec).collect() }
    }

    pub fn insert(&mut self, slot: u32, compare: Compare) {
        let Some((run, at)) = self.place(slot, compare) else { return self.runs.push(vec![slot]) };
        self.runs[run].insert(at, slot);
        if self.runs[run].len() > 2 * RUN {
            let second = self.runs[run].split_off(RUN);
            self.runs.insert(run + 1, second);
        }
    }

    pub fn remove(&mut self, slot: u32, compare: Compare) {
        let Some((run, at)) = self.place(slot, compare) else { return };
        self.runs[run].remove(at);
        if self.runs[run].is_empty() {
            self.runs.remove(run);
        }
    }

    pub fn window(&self, mut offset: usize, limit: usize) -> Vec<u32> {
        let mut slots = Vec::new();
        for run in &self.runs {
            let rest = run.get(offset..).unwrap_or_default();
            offset = offset.saturating_sub(run.len());
            slots.extend_from_slice(&rest[..rest.len().min(limit - slots.len())]);
            if slots.len() == limit {
                break;
            }
        }
        slots
    }

    /// The run, and the position in it, where the slot is or belongs.
    fn place(&self, slot: u32, compare: Compare) -> Option<(usize, usize)> {
        let earlier = &self.runs[..self.runs.len().checked_sub(1)?];
        let run = earlier.partition_point(|run| compare(run[run.len() - 1], slot).is_lt());
        Some((run, self.runs[run].partition_point(|other| compare(*other, slot).is_lt())))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_window_is_that_of_an_ordered_set() {
        let mut random = fastrand::Rng::with_seed(1);
        let compare: Compare = &|a, b| a.cmp(&b);
        let (mut sorted, mut twin) = (Sorted::new(vec![7, 3], compare), BTreeSet::from([3, 7]));
        for round in 0..30_000 {
            let slot = random.u32(0..4000);
            if twin.remove(&slot) {
                sorted.remove(slot, compare);
            } else if round < 10_000 && twin.insert(slot) {
                sorted.insert(slot, compare);
            }
            if round % 100 == 0 {
                let (offset, limit) = (random.usize(0..2500), random.usize(0..1500));
                assert!(sorted.window(offset, limit).iter().eq(twin.iter().skip(offset).take(limit)));
            }
        }
    }
}
