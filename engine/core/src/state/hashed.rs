//! Slots by 32 bits of hash, their tag.
//!
//! All that a lookup reads is in one cache line, whose place follows from the tag, so a whole batch's lines can be
//! fetched ahead. `hashbrown` reads two lines and offers no such fetch: with millions of keys, whole runs took a
//! quarter longer on it.
//! Invariant: a line counts the entries that found it full and lie further on, so a search stops where that is 0.

use wide::u32x8;

use super::warm;

const LANES: usize = 7;
/// Fuller than this, too many searches go on to a second line.
const MOST_PER_LINE: usize = 5;
const FREE: u32 = 0;

#[derive(Default)]
pub struct Hashed {
    lines: Vec<Line>,
    len: usize,
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Line {
    /// After the lanes' tags comes the count of entries that have passed. Eight words compare as one vector.
    tags: [u32; LANES + 1],
    slots: [u32; LANES],
}

/// Never [`FREE`].
#[inline]
pub fn tag_of(hash: u64) -> u32 {
    (hash as u32).max(1)
}

impl Line {
    /// A bit for each lane that has this tag.
    #[inline(always)]
    fn lanes(&self, tag: u32) -> u32 {
        u32x8::from_array(self.tags).simd_eq(u32x8::splat(tag)).to_bitmask() & ((1 << LANES) - 1)
    }

    fn entries(&self) -> impl Iterator<Item = (u32, u32)> {
        self.tags.into_iter().zip(self.slots).filter(|entry| entry.0 != FREE)
    }
}

impl Hashed {
    /// Homes are in the order of their tags, so growing reads and writes from left to right.
    #[inline(always)]
    fn home(&self, tag: u32) -> usize {
        ((u64::from(tag) * self.lines.len() as u64) >> 32) as usize
    }

    #[inline(always)]
    fn after(&self, line: usize) -> usize {
        if line + 1 == self.lines.len() { 0 } else { line + 1 }
    }

    pub fn warm(&self, hashes: &[u64]) {
        if super::cache::is_large(&self.lines) {
            let homes: Vec<u32> = hashes.iter().map(|&hash| self.home(tag_of(hash)) as u32).collect();
            warm(&self.lines, &homes, |line| line.tags[0].into());
        }
    }

    /// The line and the lane of the first slot with this tag that `is_it` accepts.
    #[inline(always)]
    fn locate(&self, tag: u32, is_it: impl Fn(u32) -> bool) -> Option<(usize, usize)> {
        let mut at = self.home(tag);
        for _ in 0..self.lines.len() {
            let line = &self.lines[at];
            let mut lanes = line.lanes(tag);
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize;
                if is_it(line.slots[lane]) {
                    return Some((at, lane));
                }
                lanes &= lanes - 1;
            }
            if line.tags[LANES] == 0 {
                break;
            }
            at = self.after(at);
        }
        None
    }

    #[inline(always)]
    pub fn find(&self, tag: u32, is_it: impl Fn(u32) -> bool) -> Option<u32> {
        self.locate(tag, is_it).map(|(at, lane)| self.lines[at].slots[lane])
    }

    #[inline]
    pub fn insert(&mut self, tag: u32, slot: u32) {
        if self.len >= MOST_PER_LINE * self.lines.len() {
            self.reserve((2 * self.len).max(1));
        }
        self.place(tag, slot);
        self.len += 1;
    }

    #[inline(always)]
    fn place(&mut self, tag: u32, slot: u32) {
        let mut at = self.home(tag);
        loop {
            let line = &mut self.lines[at];
            if let lane @ ..LANES = line.lanes(FREE).trailing_zeros() as usize {
                (line.tags[lane], line.slots[lane]) = (tag, slot);
                return;
            }
            line.tags[LANES] += 1;
            at = self.after(at);
        }
    }

    /// False if it was not there.
    pub fn remove(&mut self, tag: u32, slot: u32) -> bool {
        let Some((found, lane)) = self.locate(tag, |other| other == slot) else { return false };
        self.lines[found].tags[lane] = FREE;
        let mut at = self.home(tag);
        while at != found {
            self.lines[at].tags[LANES] -= 1;
            at = self.after(at);
        }
        self.len -= 1;
        true
    }

    /// Makes room for so many entries in all.
    #[cold]
    pub fn reserve(&mut self, entries: usize) {
        let lines = entries.div_ceil(MOST_PER_LINE);
        if lines > self.lines.len() {
            let old = std::mem::replace(&mut self.lines, vec![Line::default(); lines]);
            old.iter().flat_map(Line::entries).for_each(|(tag, slot)| self.place(tag, slot));
        }
    }

    /// Clearing costs as much as the table is large, so it keeps room for at most so many entries.
    pub fn clear(&mut self, room: usize) {
        self.lines.truncate(room.div_ceil(MOST_PER_LINE));
        self.lines.shrink_to_fit();
        self.lines.fill(Line::default());
        self.len = 0;
    }

    pub fn slots(&self) -> impl Iterator<Item = u32> {
        self.lines.iter().flat_map(Line::entries).map(|entry| entry.1)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn equals_a_map_even_where_tags_crowd_or_repeat() {
        for (seed, tags) in [(1, 0..u32::MAX), (2, u32::MAX - 40..u32::MAX), (3, 0..3)] {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut table, mut twin) = (Hashed::default(), BTreeMap::new());
            for _ in 0..5000 {
                let slot = random.u32(0..300);
                let tag = twin.get(&slot).copied().unwrap_or(tag_of(random.u32(tags.clone()).into()));
                assert_eq!(table.find(tag, |other| other == slot), twin.get(&slot).and(Some(slot)));
                if twin.remove(&slot).is_some() {
                    assert!(table.remove(tag, slot) && !table.remove(tag, slot));
                } else {
                    table.insert(tag, slot);
                    twin.insert(slot, tag);
                }
                assert_eq!(table.slots().count(), twin.len());
            }
            twin.into_iter().for_each(|(slot, tag)| assert!(table.remove(tag, slot)));
            assert!(table.lines.iter().all(|line| line.tags == [FREE; LANES + 1]));
        }
    }
}
