//! Gives each distinct row a dense slot.
//!
//! A batch is first matched on 32 bits of hash alone, in one tight loop. The guesses are then checked a column
//! at a time, and only the rare row whose guess was wrong is looked up cell by cell. While the rows are
//! single ints that lie close together, a [`Direct`] index stands in for the hash table.

use std::sync::Arc;

use rillway_data::{Batch, Column, Data, Mark, Type, hash_rows};

use super::direct::{Direct, Extent};
use super::hashed::{Hashed, tag_of};
use super::{NONE, Store};

pub struct RowSet {
    table: Hashed,
    /// While it is there, the table is empty.
    direct: Option<Direct>,
    /// Of all rows so far, if they were plain ints.
    extent: Option<Extent>,
    /// The size at which to consider a direct index next.
    review_at: usize,
    store: Store,
    /// By slot, to find a row's entry when it is removed.
    tags: Vec<u32>,
    free: Vec<u32>,
    seed: u64,
    hashes: Vec<u64>,
    flags: Vec<bool>,
    created: Vec<(u32, u32)>,
}

const FIRST_REVIEW: usize = 256;
/// A direct index is taken up at this many places per key, and given up at twice as many.
const SPREAD: u64 = 12;

fn single_ints(columns: &[Arc<Column>]) -> Option<&[i64]> {
    let [column] = columns else { return None };
    if let Data::Int(keys) = column.data() { Some(keys) } else { None }
}

#[inline]
fn allocate(free: &mut Vec<u32>, tags: &mut Vec<u32>) -> u32 {
    free.pop().unwrap_or_else(|| {
        tags.push(0);
        tags.len() as u32 - 1
    })
}

impl RowSet {
    pub fn new<'a>(types: impl IntoIterator<Item = &'a Type>, seed: u64) -> RowSet {
        RowSet {
            table: Hashed::default(),
            direct: None,
            extent: Some(Extent::EMPTY),
            review_at: FIRST_REVIEW,
            store: Store::new(types),
            tags: Vec::new(),
            free: Vec::new(),
            seed,
            hashes: Vec::new(),
            flags: Vec::new(),
            created: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.tags.len() - self.free.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every slot is below this.
    pub fn capacity(&self) -> usize {
        self.tags.len()
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The slots in use, in no particular order.
    pub fn slots(&self) -> impl Iterator<Item = u32> {
        self.table.slots().chain(self.direct.iter().flat_map(Direct::slots))
    }

    /// Makes room for so many rows in all.
    pub fn reserve(&mut self, rows: usize) {
        self.table.reserve(rows);
        self.store.reserve(rows);
    }

    /// The slot of each row, adding those that are new.
    pub fn intern(&mut self, columns: &[Arc<Column>], rows: usize) -> Vec<u32> {
        self.choose_index(columns, rows);
        if let Some((direct, keys)) = self.direct.as_mut().zip(single_ints(columns)) {
            let mut slots: Vec<u32> = keys.iter().map(|&key| direct.get(key)).collect();
            self.created.clear();
            for row in Batch::rows_where(rows, |row| slots[row] == NONE) {
                let key = keys[row as usize];
                if direct.get(key) == NONE {
                    direct.set(key, allocate(&mut self.free, &mut self.tags));
                    self.created.push((direct.get(key), row));
                }
                slots[row as usize] = direct.get(key);
            }
            self.store.set(&self.created, columns);
            return slots;
        }
        let mut hashes = std::mem::take(&mut self.hashes);
        hash_rows(columns, rows, self.seed, &mut hashes);
        self.created.clear();
        self.table.warm(&hashes);
        let guess = |(row, &hash): (usize, &u64)| {
            let tag = tag_of(hash);
            self.table.find(tag, |_| true).unwrap_or_else(|| self.create(tag, row))
        };
        let mut slots: Vec<u32> = hashes.iter().enumerate().map(guess).collect();
        self.hashes = hashes;
        self.store.set(&self.created, columns);
        if self.created.len() == rows {
            return slots;
        }
        for row in self.correct(&mut slots, columns) {
            // An earlier row of this batch may have created it since.
            slots[row] = self.find_exactly(columns, row).unwrap_or_else(|| {
                let slot = self.create(tag_of(self.hashes[row]), row);
                self.store.set(&[(slot, row as u32)], columns);
                slot
            });
        }
        slots
    }

    /// The slot of each row, or [`NONE`].
    pub fn find(&mut self, columns: &[Arc<Column>], rows: usize) -> Vec<u32> {
        if let Some((direct, keys)) = self.direct.as_ref().zip(single_ints(columns)) {
            let mut slots: Vec<u32> = keys.iter().map(|&key| direct.get(key)).collect();
            slots
                .iter_mut()
                .zip(columns[0].marks())
                .filter(|(_, mark)| **mark != Mark::Value)
                .for_each(|(slot, _)| *slot = NONE);
            return slots;
        }
        hash_rows(columns, rows, self.seed, &mut self.hashes);
        self.table.warm(&self.hashes);
        let guess = |&hash: &u64| self.table.find(tag_of(hash), |_| true).unwrap_or(NONE);
        let mut slots: Vec<u32> = self.hashes.iter().map(guess).collect();
        self.correct(&mut slots, columns);
        slots
    }

    /// Frees a slot, if it is in use.
    pub fn remove(&mut self, slot: u32) {
        if let Some(direct) = &mut self.direct {
            let key = self.store.ints(0)[slot as usize];
            if direct.get(key) != slot {
                return;
            }
            direct.set(key, NONE);
        } else if !self.table.remove(tag_of(self.tags[slot as usize].into()), slot) {
            return;
        }
        self.store.release(slot);
        self.free.push(slot);
    }

    /// Forgets every row, and keeps the memory for the next ones.
    pub fn clear(&mut self) {
        (0..self.tags.len() as u32).for_each(|slot| self.store.release(slot));
        // One large epoch must not slow the later ones.
        self.table.clear(4 * self.tags.len());
        (self.direct, self.extent, self.review_at) =
            (None, Some(Extent::EMPTY), FIRST_REVIEW.max(2 * self.tags.len()));
        self.tags.clear();
        self.free.clear();
    }

    /// Moves between the two kinds of index, before `columns` are interned. Each move is paid for by the growth
    /// since the last.
    fn choose_index(&mut self, columns: &[Arc<Column>], rows: usize) {
        let keys = single_ints(columns).filter(|_| columns[0].marks().is_empty());
        self.extent = self.extent.zip(keys).map(|(extent, keys)| extent.with(keys));
        let (len, most) = (self.len(), self.capacity() + rows);
        match (&mut self.direct, self.extent) {
            (Some(direct), Some(extent)) if extent.is_dense(most, 2 * SPREAD) => direct.cover(extent),
            (Some(_), _) => {
                let slots: Vec<u32> = self.slots().collect();
                hash_rows(&[Arc::new(self.store.gather(0, &slots))], len, self.seed, &mut self.hashes);
                for (slot, tag) in slots.into_iter().zip(self.hashes.iter().map(|&hash| tag_of(hash))) {
                    self.tags[slot as usize] = tag;
                    self.table.insert(tag, slot);
                }
                (self.direct, self.review_at) = (None, 2 * most);
                self.hashes = Vec::new();
            }
            (None, Some(extent)) if len >= self.review_at && extent.is_dense(len, SPREAD) => {
                let direct = self.direct.insert(Direct::new(extent.0));
                direct.cover(extent);
                let keys = self.store.ints(0);
                std::mem::take(&mut self.table)
                    .slots()
                    .for_each(|slot| direct.set(keys[slot as usize], slot));
            }
            (None, _) => {}
        }
    }

    #[inline]
    fn create(&mut self, tag: u32, row: usize) -> u32 {
        let slot = allocate(&mut self.free, &mut self.tags);
        self.tags[slot as usize] = tag;
        self.table.insert(tag, slot);
        self.created.push((slot, row as u32));
        slot
    }

    /// Replaces the wrong guesses, and returns the rows that turn out to be absent.
    fn correct(&mut self, slots: &mut [u32], columns: &[Arc<Column>]) -> Vec<usize> {
        self.flags.clear();
        self.flags.resize(slots.len(), false);
        self.store.flag_differences(slots, columns, 0, &mut self.flags);
        if !self.flags.iter().fold(false, |any, flag| any | flag) {
            return Vec::new();
        }
        let mut wrong: Vec<usize> = (0..slots.len()).filter(|&row| self.flags[row]).collect();
        wrong.retain(|&row| {
            slots[row] = self.find_exactly(columns, row).unwrap_or(NONE);
            slots[row] == NONE
        });
        wrong
    }

    fn find_exactly(&self, columns: &[Arc<Column>], row: usize) -> Option<u32> {
        self.table.find(tag_of(self.hashes[row]), |slot| self.store.equals(slot, columns, row))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rillway_data::Value;

    #[test]
    fn rows_whose_tags_collide_stay_apart() {
        // Among this many keys some ten pairs share their 32 bits.
        const KEYS: i64 = 300_000;
        let mut set = RowSet::new([&Type::Int], 7);
        let keys = [Arc::new(Column::ints((0..KEYS).chain(0..KEYS).map(|key| key << 20).collect()))];
        let slots = set.intern(&keys, 2 * KEYS as usize);
        assert_eq!(set.len(), KEYS as usize);
        assert_eq!(set.store().gather(0, &slots).as_ints(), keys[0].as_ints());
        assert_eq!(set.find(&keys, slots.len()), slots);
    }

    #[test]
    fn equals_a_map_while_it_moves_between_its_indexes() {
        let mut random = fastrand::Rng::with_seed(5);
        let (mut set, mut twin) = (RowSet::new([&Type::Int], 7), std::collections::HashMap::new());
        let mut kinds = Vec::new();
        for reach in [500, 600, 700, 2000, 40_000, 40_000, i64::MAX] {
            for _ in 0..if reach == 40_000 { 20 } else { 2 } {
                let keys: Vec<i64> = (0..300).map(|_| random.i64(-reach..reach)).collect();
                let column = [Arc::new(Column::ints(keys.clone()))];
                let known: Vec<u32> = keys.iter().map(|key| twin.get(key).copied().unwrap_or(NONE)).collect();
                assert_eq!(set.find(&column, 300), known);
                for (key, slot) in keys.iter().zip(set.intern(&column, 300)) {
                    assert_eq!(*twin.entry(*key).or_insert(slot), slot);
                }
                keys[..30].iter().filter_map(|key| twin.remove(key)).for_each(|slot| set.remove(slot));
                assert_eq!((set.len(), set.slots().count()), (twin.len(), twin.len()));
                kinds.push(set.direct.is_some());
            }
        }
        kinds.dedup();
        assert_eq!(kinds, [false, true, false, true, false]);
    }

    #[test]
    fn null_is_not_the_empty_string_and_slots_are_reused() {
        let ty = Type::String.optional();
        let column = |values: Vec<Value>| [Arc::new(Column::from_values(&ty, values))];
        let mut set = RowSet::new([&ty], 7);
        assert_eq!(set.intern(&column(vec!["".into(), Value::Null, "".into()]), 3), [0, 1, 0]);
        set.remove(1);
        assert_eq!(set.find(&column(vec![Value::Null]), 1), [NONE]);
        assert_eq!(set.intern(&column(vec!["a".into()]), 1), [1]);
        assert_eq!(set.store().gather(0, &[1]).value(0), "a".into());
    }
}
