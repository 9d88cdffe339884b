//! The rows of each key, where none is ever deleted: each row links to the one before it with the same key.
//!
//! That takes four bytes for a row and four for a key, and no allocation. Chains are walked a step at a time for a
//! whole batch, so that the waits for memory overlap. A few keys have nothing to overlap with, so a long chain that is
//! asked for that way is moved into a run: a plain list of its rows.

use std::sync::Arc;

use rillway_data::{Column, Diff, Type};

use super::{NONE, Store};

const FEW_KEYS: usize = 32;
const LONG: usize = 16;

/// A link is a row, or [`NONE`], or a run, which count down from there.
pub struct Chains {
    pub store: Store,
    /// By key, its latest row.
    heads: Vec<u32>,
    /// By row.
    links: Vec<u32>,
    /// By row, up to the last one that is there more than once.
    counts: Vec<Diff>,
    runs: Vec<Vec<u32>>,
}

impl Chains {
    pub fn new<'a>(payload: impl IntoIterator<Item = &'a Type>) -> Chains {
        Chains {
            store: Store::for_appending(payload),
            heads: Vec::new(),
            links: Vec::new(),
            counts: Vec::new(),
            runs: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.links.len()
    }

    #[inline]
    fn head(&self, key: u32) -> u32 {
        self.heads.get(key as usize).copied().unwrap_or(NONE)
    }

    pub fn has(&self, key: u32) -> bool {
        self.head(key) != NONE
    }

    pub fn add_all(&mut self, keys: &[u32], payload: &[Arc<Column>], diffs: &[Diff]) {
        let first = self.len();
        self.store.append(first, payload);
        if diffs.iter().any(|diff| *diff != 1) {
            self.counts.resize(first, 1);
            self.counts.extend_from_slice(diffs);
        }
        let most = keys.iter().max().map_or(0, |&key| key as usize + 1);
        self.heads.resize(self.heads.len().max(most), NONE);
        let link = |(&key, row): (&u32, u32)| std::mem::replace(&mut self.heads[key as usize], row);
        self.links.extend(keys.iter().zip(first as u32..(first + keys.len()) as u32).map(link));
    }

    /// Gets keys ready for [`Chains::visit_all`]. It costs no more than that would.
    pub fn settle(&mut self, keys: &[u32]) {
        for &key in keys.iter().take_while(|_| keys.len() < FEW_KEYS) {
            let (mut rows, mut link) = (Vec::new(), self.head(key));
            while let Some(&next) = self.links.get(link as usize) {
                rows.push(std::mem::replace(&mut link, next));
            }
            if link == NONE && rows.len() >= LONG {
                self.runs.push(Vec::new());
                link = NONE - self.runs.len() as u32;
            }
            if link != NONE {
                self.runs[(NONE - 1 - link) as usize].extend(rows.into_iter().rev());
                self.heads[key as usize] = link;
            }
        }
    }

    /// Visits `(position among the keys, row, count)`.
    #[inline]
    pub fn visit_all(&self, keys: &[u32], mut visit: impl FnMut(u32, u32, Diff)) {
        let mut reached: Vec<(u32, u32)> =
            keys.iter().zip(0..).map(|(&key, at)| (at, self.head(key))).collect();
        loop {
            let mut kept = 0;
            for at in 0..reached.len() {
                reached[kept] = reached[at];
                kept += usize::from(reached[at].1 != NONE);
            }
            reached.truncate(kept);
            if kept == 0 {
                return;
            }
            for (at, link) in &reached {
                let run = self.runs.get((NONE - 1 - link) as usize);
                for &row in run.map_or(std::slice::from_ref(link), Vec::as_slice) {
                    visit(*at, row, self.counts.get(row as usize).copied().unwrap_or(1));
                }
            }
            reached
                .iter_mut()
                .for_each(|(_, link)| *link = self.links.get(*link as usize).copied().unwrap_or(NONE));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_key_gives_back_its_rows() {
        let mut random = fastrand::Rng::with_seed(6);
        let (mut chains, mut twin) = (Chains::new([&Type::Int]), Vec::new());
        for batch in 0..60 {
            let keys: Vec<u32> = (0..random.usize(..20)).map(|_| random.u32(..15)).collect();
            let cells: Vec<i64> = keys.iter().map(|_| random.i64(..)).collect();
            let diffs: Vec<Diff> =
                keys.iter().map(|_| if batch % 7 == 3 { random.i64(1..4) } else { 1 }).collect();
            chains.add_all(&keys, &[Arc::new(Column::ints(cells.clone()))], &diffs);
            twin.extend((0..keys.len()).map(|row| (keys[row], cells[row], diffs[row])));

            let (asked, mut found) = (Vec::from_iter((0..20).chain([NONE])), Vec::new());
            chains.settle(&asked[..random.usize(..asked.len())]);
            chains.visit_all(&asked, |at, row, count| {
                found.push((asked[at as usize], chains.store.ints(0)[row as usize], count))
            });
            found.sort_unstable();
            twin.sort_unstable();
            assert_eq!(found, twin);
        }
        assert!(!chains.runs.is_empty());
    }
}
