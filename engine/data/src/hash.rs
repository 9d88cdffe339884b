//! The seeded hash of hash tables and of partitioning. It never reaches a result.

use std::hash::{BuildHasher, Hasher};
use std::sync::Arc;

use foldhash::fast::FixedState;

use crate::{Column, Data, Mark};

/// Only 64-bit products, which wasm has too.
#[inline]
fn mix(hash: u64, word: u64) -> u64 {
    let spread = (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let spread = (spread ^ spread >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    spread ^ spread >> 32
}

/// Replaces `hashes` with the hash of each of `rows` rows.
pub fn hash_rows(columns: &[Arc<Column>], rows: usize, seed: u64, hashes: &mut Vec<u64>) {
    fn fold(hashes: &mut [u64], words: impl Iterator<Item = u64>) {
        hashes.iter_mut().zip(words).for_each(|(hash, word)| *hash = mix(*hash, word));
    }
    hashes.clear();
    hashes.resize(rows, seed);
    let state = FixedState::with_seed(seed);
    for column in columns {
        match column.data() {
            Data::Bool(cells) => fold(hashes, cells.iter().map(|&flag| u64::from(flag))),
            Data::Int(cells) => fold(hashes, cells.iter().map(|&n| n as u64)),
            Data::Float(cells) => fold(hashes, cells.iter().map(|x| x.to_bits())),
            Data::Id(cells) => fold(hashes, cells.iter().map(|id| id.0[0] ^ id.0[1].rotate_left(32))),
            Data::Values(cells) => fold(hashes, cells.iter().map(|value| state.hash_one(value))),
            Data::Text(texts) => {
                let hash = |row| {
                    let mut hasher = state.build_hasher();
                    hasher.write(texts.bytes(row));
                    hasher.finish()
                };
                fold(hashes, (0..rows).map(hash));
            }
        }
        for (hash, &mark) in hashes.iter_mut().zip(column.marks()) {
            if mark != Mark::Value {
                *hash = mix(*hash, mark as u64);
            }
        }
    }
}
