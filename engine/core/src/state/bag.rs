//! An ordered multiset that is small while it holds little, as most groups and buckets do.
//!
//! Invariant: no stored count is zero, so an emptied bag holds no memory. A count may be negative, because
//! within an epoch a deletion can overtake its insertion.

use std::collections::{BTreeMap, btree_map};
use std::ops::{Bound, RangeBounds};

use rillway_data::Diff;

#[derive(Clone, Debug)]
pub struct Bag<K>(Items<K>);

#[derive(Clone, Debug)]
enum Items<K> {
    One((K, Diff)),
    Few(Vec<(K, Diff)>),
    #[expect(clippy::box_collection, reason = "keeps a bag at the size of a vector")]
    Many(Box<BTreeMap<K, Diff>>),
}

/// What an addition did to its key's entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Created,
    Changed,
    Removed,
}

impl<K> Default for Bag<K> {
    fn default() -> Self {
        Bag(Items::Few(Vec::new()))
    }
}

impl<K: Ord> Bag<K> {
    /// Up to here, moving part of a sorted vector is cheaper than a tree.
    const FEW: usize = 6144 / size_of::<(K, Diff)>();
    /// A vector that changes only near its end, as with rows in the order of time, may grow this far. A change
    /// elsewhere then turns it into a tree, which must not take long.
    const MOST: usize = 1 << 15;

    pub fn len(&self) -> usize {
        match &self.0 {
            Items::One(_) => 1,
            Items::Few(items) => items.len(),
            Items::Many(tree) => tree.len(),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        matches!(&self.0, Items::Few(items) if items.is_empty())
    }

    #[inline]
    pub fn add(&mut self, key: K, diff: Diff) -> Entry {
        let entry = match &mut self.0 {
            Items::Few(items) if items.is_empty() => {
                self.0 = Items::One((key, diff));
                return Entry::Created;
            }
            Items::Few(items) => {
                let len = items.len();
                let place = if items[len - 1].0 < key {
                    Err(len)
                } else {
                    items.binary_search_by(|item| item.0.cmp(&key))
                };
                match place {
                    Ok(at) if items[at].1 + diff != 0 => {
                        items[at].1 += diff;
                        Entry::Changed
                    }
                    Ok(at) | Err(at) if len - at > Self::FEW || len >= Self::MOST => self.outgrow(key, diff),
                    Ok(at) => {
                        items.remove(at);
                        if items.capacity() > 4 * len {
                            items.shrink_to(2 * len);
                        }
                        Entry::Removed
                    }
                    Err(at) => {
                        if len == items.capacity() {
                            items.reserve_exact(len / 2 + 2);
                        }
                        items.insert(at, (key, diff));
                        Entry::Created
                    }
                }
            }
            Items::One(item) if item.0 == key => {
                item.1 += diff;
                if item.1 == 0 { Entry::Removed } else { Entry::Changed }
            }
            Items::One(_) => return self.outgrow(key, diff),
            Items::Many(tree) => Self::add_to_tree(tree, key, diff),
        };
        if entry == Entry::Removed && self.iter().all(|(_, count)| count == 0) {
            *self = Bag::default();
        }
        entry
    }

    fn add_to_tree(tree: &mut BTreeMap<K, Diff>, key: K, diff: Diff) -> Entry {
        match tree.entry(key) {
            btree_map::Entry::Vacant(vacant) => {
                vacant.insert(diff);
                Entry::Created
            }
            btree_map::Entry::Occupied(occupied) if occupied.get() + diff == 0 => {
                occupied.remove();
                Entry::Removed
            }
            btree_map::Entry::Occupied(occupied) => {
                *occupied.into_mut() += diff;
                Entry::Changed
            }
        }
    }

    /// Adds, moving to the next larger form. To a single entry, only another key is added.
    fn outgrow(&mut self, key: K, diff: Diff) -> Entry {
        let mut items = match std::mem::take(self).0 {
            Items::One(first) => {
                let mut items = Vec::with_capacity(4);
                items.extend(if first.0 < key { [first, (key, diff)] } else { [(key, diff), first] });
                self.0 = Items::Few(items);
                return Entry::Created;
            }
            Items::Few(items) => {
                items.into_iter().fold(Box::new(BTreeMap::new()), |mut tree, (key, count)| {
                    tree.insert(key, count);
                    tree
                })
            }
            Items::Many(tree) => tree,
        };
        let entry = Self::add_to_tree(&mut items, key, diff);
        self.0 = Items::Many(items);
        entry
    }

    /// The entries, if they lie in one piece. Their order must stay as it is, and no count may become zero.
    #[inline]
    pub(super) fn as_mut_slice(&mut self) -> Option<&mut [(K, Diff)]> {
        match &mut self.0 {
            Items::One(item) => Some(std::slice::from_mut(item)),
            Items::Few(items) => Some(items),
            Items::Many(_) => None,
        }
    }

    /// Its entries in order.
    pub(super) fn into_vec(self) -> Vec<(K, Diff)> {
        match self.0 {
            Items::One(item) => vec![item],
            Items::Few(items) => items,
            Items::Many(tree) => tree.into_iter().collect(),
        }
    }

    /// The entries must be in order, distinct, and not zero.
    pub(super) fn from_vec(mut items: Vec<(K, Diff)>) -> Self {
        items.shrink_to_fit();
        Bag(Items::Few(items))
    }

    /// Pulls the bags at `slots` into the cache, and then what they point to.
    pub(crate) fn warm(bags: &[Bag<K>], slots: &[u32]) {
        Self::warm_shorter(bags, slots, usize::MAX);
    }

    /// As `warm`, but with the entries only of those that have fewer than `most`.
    pub(super) fn warm_shorter(bags: &[Bag<K>], slots: &[u32], most: usize) {
        super::warm(bags, slots, |bag| matches!(bag.0, Items::Few(_)).into());
        super::cache::warm_behind(bags, slots, |bag| match &bag.0 {
            Items::Few(items) if items.len() < most => (0..=4).fold(0, |all, at| {
                all ^ items.get(items.len().saturating_sub(1) * at / 4).map_or(0, |item| item.1)
            }),
            _ => 0,
        });
    }

    pub fn count(&self, key: &K) -> Diff {
        self.range(key..=key).next().map_or(0, |(_, count)| count)
    }

    #[inline]
    pub fn iter(&self) -> Iter<'_, K> {
        match &self.0 {
            Items::One(item) => Iter::Slice(std::slice::from_ref(item).iter()),
            Items::Few(items) => Iter::Slice(items.iter()),
            Items::Many(tree) => Iter::Tree(tree.range(..)),
        }
    }

    /// The start of `range` must not be after its end.
    pub fn range(&self, range: impl RangeBounds<K>) -> Iter<'_, K> {
        self.between(range.start_bound(), range.end_bound())
    }

    fn between(&self, start: Bound<&K>, end: Bound<&K>) -> Iter<'_, K> {
        let items = match &self.0 {
            Items::One(item) => std::slice::from_ref(item),
            Items::Few(items) => items,
            Items::Many(tree) => return Iter::Tree(tree.range((start, end))),
        };
        let items = &items[items.partition_point(|item| !(start, Bound::Unbounded).contains(&item.0))..];
        Iter::Slice(items[..items.partition_point(|item| (Bound::Unbounded, end).contains(&item.0))].iter())
    }

    pub fn before(&self, key: &K) -> Option<&K> {
        self.between(Bound::Unbounded, Bound::Excluded(key)).next_back().map(|item| item.0)
    }

    pub fn after(&self, key: &K) -> Option<&K> {
        self.between(Bound::Excluded(key), Bound::Unbounded).next().map(|item| item.0)
    }
}

pub enum Iter<'a, K> {
    Slice(std::slice::Iter<'a, (K, Diff)>),
    Tree(btree_map::Range<'a, K, Diff>),
}

impl<'a, K> Iterator for Iter<'a, K> {
    type Item = (&'a K, Diff);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        match self {
            Iter::Slice(items) => items.next().map(|(key, count)| (key, *count)),
            Iter::Tree(items) => items.next().map(|(key, count)| (key, *count)),
        }
    }
}

impl<K> DoubleEndedIterator for Iter<'_, K> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        match self {
            Iter::Slice(items) => items.next_back().map(|(key, count)| (key, *count)),
            Iter::Tree(items) => items.next_back().map(|(key, count)| (key, *count)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_vector_takes_a_change_at_its_start() {
        for (key, diff, entry) in [(0, -1, Entry::Removed), (0, 1, Entry::Changed), (-1, 1, Entry::Created)] {
            let (mut bag, mut twin) = (Bag::default(), BTreeMap::new());
            (0..2000).for_each(|key| assert_eq!(bag.add(key, 1), Bag::add_to_tree(&mut twin, key, 1)));
            assert_eq!([bag.add(key, diff), Bag::add_to_tree(&mut twin, key, diff)], [entry; 2]);
            assert!(bag.iter().eq(twin.iter().map(|(key, count)| (key, *count))));
        }
    }

    #[test]
    fn equals_a_map_of_counts_at_every_size() {
        for (seed, keys) in [(1, 2), (2, 30), (3, 3000)] {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut bag, mut twin) = (Bag::default(), BTreeMap::new());
            for _ in 0..3000 {
                let (key, diff) = (random.i64(0..keys), if random.bool() { 1 } else { -1 });
                assert_eq!(bag.add(key, diff), Bag::add_to_tree(&mut twin, key, diff));
                assert_eq!(bag.after(&key), twin.range(key + 1..).next().map(|item| item.0));
                assert_eq!(bag.before(&key), twin.range(..key).next_back().map(|item| item.0));
            }
            assert!(bag.iter().eq(twin.iter().map(|(key, count)| (key, *count))));
            twin.into_iter().for_each(|(key, count)| assert_eq!(bag.add(key, -count), Entry::Removed));
            assert!(bag.is_empty());
        }
    }
}
