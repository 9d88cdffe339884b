//! The largest number of a multiset, under insertions and deletions.
//!
//! Most changes do not touch the largest, and only go onto a heap, deletions too. They are netted when they come
//! to the top, or when the heap has doubled. A tree would keep them all in order, at several cache misses each.
//! Invariant: the leader is the largest number whose count is not zero, and is not in the heap.

use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use rillway_data::Diff;

use super::net;

#[derive(Default)]
pub struct Peak {
    /// With a count of zero, there is nothing at all.
    leader: Counted,
    rest: BinaryHeap<Counted>,
}

/// Ordered by the number alone.
#[derive(Clone, Copy, Default)]
struct Counted(i64, Diff);

impl Peak {
    #[inline]
    pub fn add(&mut self, number: i64, diff: Diff) {
        let mut entry = Counted(number, diff);
        if self.leader.1 == 0 {
            self.leader = entry;
        } else if number == self.leader.0 {
            self.leader.1 += diff;
            if self.leader.1 == 0 {
                self.leader = pop_netted(&mut self.rest);
            }
        } else {
            if number > self.leader.0 {
                std::mem::swap(&mut self.leader, &mut entry);
            }
            if self.rest.len() == self.rest.capacity() {
                self.make_room();
            }
            self.rest.push(entry);
        }
    }

    #[cold]
    fn make_room(&mut self) {
        let mut entries: Vec<_> =
            Vec::from(std::mem::take(&mut self.rest)).into_iter().map(Counted::pair).collect();
        net(&mut entries, |_| {});
        let mut rest = Vec::with_capacity(2 * entries.len() + 4);
        rest.extend(entries.iter().rev().map(|&(number, count)| Counted(number, count)));
        self.rest = rest.into();
    }

    /// A number that was deleted more often than inserted does not count.
    #[inline]
    pub fn get(&self) -> Option<i64> {
        if self.leader.1 >= 0 {
            return Some(self.leader.0).filter(|_| self.leader.1 > 0);
        }
        let mut rest = self.rest.clone();
        let next = std::iter::repeat_with(|| pop_netted(&mut rest)).find(|entry| entry.1 >= 0);
        next.filter(|entry| entry.1 > 0).map(|entry| entry.0)
    }

    /// An upper bound of how many distinct numbers there are.
    pub fn len(&self) -> usize {
        self.rest.len() + usize::from(self.leader.1 != 0)
    }

    /// Changes that add up to the multiset.
    pub fn changes(&self) -> impl Iterator<Item = (i64, Diff)> {
        [&self.leader].into_iter().chain(&self.rest).take(self.len()).copied().map(Counted::pair)
    }
}

/// The largest number whose changes do not cancel, or a count of zero.
fn pop_netted(heap: &mut BinaryHeap<Counted>) -> Counted {
    let mut top = Counted::default();
    while let Some(next) = heap.peek_mut().filter(|next| top.1 == 0 || next.0 == top.0) {
        let Counted(number, diff) = PeekMut::pop(next);
        top = Counted(number, top.1 + diff);
    }
    top
}

impl Counted {
    fn pair(self) -> (i64, Diff) {
        (self.0, self.1)
    }
}

impl Ord for Counted {
    #[inline]
    fn cmp(&self, other: &Counted) -> std::cmp::Ordering {
        self.0.cmp(&other.0)
    }
}

impl PartialOrd for Counted {
    #[inline]
    fn partial_cmp(&self, other: &Counted) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Counted {
    fn eq(&self, other: &Counted) -> bool {
        self.0 == other.0
    }
}

impl Eq for Counted {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::Bag;

    #[test]
    fn equals_the_largest_of_a_bag_and_stays_near_its_size() {
        for (seed, numbers, overdraws) in [(1, 3, false), (2, 40, true), (3, 3000, false)] {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut peak, mut twin, mut most) = (Peak::default(), Bag::default(), 0);
            for _ in 0..20_000 {
                let number = random.i64(0..numbers);
                let diff = if (overdraws || twin.count(&number) > 0) && random.bool() { -1 } else { 1 };
                peak.add(number, diff);
                twin.add(number, diff);
                assert_eq!(peak.get(), twin.iter().rfind(|entry| entry.1 > 0).map(|entry| *entry.0));
                most = most.max(twin.len());
                assert!(peak.len() <= 2 * most + 5);
            }
            peak.changes().for_each(|(number, diff)| _ = twin.add(number, -diff));
            assert!(twin.is_empty());
        }
    }
}
