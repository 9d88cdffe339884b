//! Slots by direct lookup, for ints that lie close together, as ids, codes and days mostly do.
//!
//! It needs neither a hash nor a comparison, and is a fraction of a hash table's size.

use super::NONE;

pub struct Direct {
    first: i64,
    /// For each int from `first` on, its slot or [`NONE`].
    slots: Vec<u32>,
}

/// The smallest and the largest of some ints.
#[derive(Clone, Copy)]
pub struct Extent(pub i64, pub i64);

impl Extent {
    pub const EMPTY: Extent = Extent(i64::MAX, i64::MIN);

    pub fn with(self, keys: &[i64]) -> Extent {
        keys.iter().fold(self, |Extent(low, high), &key| Extent(low.min(key), high.max(key)))
    }

    /// Whether it has at most `spread` places for each of so many keys.
    pub fn is_dense(self, keys: usize, spread: u64) -> bool {
        self.0 <= self.1 && self.1.abs_diff(self.0) < spread * keys as u64
    }
}

impl Direct {
    pub fn new(first: i64) -> Direct {
        Direct { first, slots: Vec::new() }
    }

    #[inline]
    fn place(&self, key: i64) -> usize {
        usize::try_from(key.wrapping_sub(self.first) as u64).unwrap_or(usize::MAX)
    }

    #[inline]
    pub fn get(&self, key: i64) -> u32 {
        self.slots.get(self.place(key)).copied().unwrap_or(NONE)
    }

    /// The key must be covered.
    #[inline]
    pub fn set(&mut self, key: i64, slot: u32) {
        let place = self.place(key);
        self.slots[place] = slot;
    }

    pub fn cover(&mut self, Extent(low, high): Extent) {
        if low < self.first {
            // Room to spare, so that falling keys do not move everything each time.
            let first = low.saturating_sub(self.slots.len() as i64 / 4);
            self.slots.splice(..0, std::iter::repeat_n(NONE, self.first.abs_diff(first) as usize));
            self.first = first;
        }
        self.slots.resize(self.slots.len().max(self.place(high) + 1), NONE);
    }

    pub fn slots(&self) -> impl Iterator<Item = u32> {
        self.slots.iter().copied().filter(|&slot| slot != NONE)
    }
}
