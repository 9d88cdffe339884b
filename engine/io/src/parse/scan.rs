//! Finds the structure of CSV 64 bytes at a time, as masks with one bit for each byte, with the widest
//! instructions that the processor has.
//!
//! A quote opens a cell only at its start, so the one in `5" disk` is text. `""` inside quotes
//! closes and opens again, which changes nothing.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

#[inline(always)]
fn mask<S: Simd>(simd: S, chunk: &[u8; 64], byte: u8) -> u64 {
    u8x64::from_slice(simd, chunk).simd_eq(u8x64::splat(simd, byte)).to_bitmask()
}

/// Each bit becomes the parity of those up to it.
#[inline(always)]
fn running_parity(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].iter().fold(bits, |bits, shift| bits ^ bits << shift)
}

pub fn count_lines(text: &[u8]) -> usize {
    let (chunks, rest) = text.as_chunks::<64>();
    let mut count = rest.iter().filter(|byte| **byte == b'\n').count();
    dispatch!(Level::new(), simd => for chunk in chunks {
        count += mask(simd, chunk, b'\n').count_ones() as usize;
    });
    count
}

#[derive(Clone, Copy)]
pub struct Separator {
    pub delimiter: u8,
    /// Whether spaces may stand between it and an opening quote.
    pub is_padded: bool,
}

pub struct Structure {
    /// 0, and the offset after each separator that is outside quotes.
    pub starts: Vec<u32>,
    /// The line feeds, also those within quotes.
    pub lines: usize,
    pub has_returns: bool,
}

/// The separators are delimiters and line feeds.
pub fn cells(text: &[u8], separator: Separator) -> Structure {
    dispatch!(Level::new(), simd => structure::<_, true>(simd, text, separator))
}

/// The separators are line feeds.
pub fn records(text: &[u8], separator: Separator) -> Structure {
    dispatch!(Level::new(), simd => structure::<_, false>(simd, text, separator))
}

#[inline(always)]
fn structure<S: Simd, const CELLS: bool>(simd: S, text: &[u8], separator: Separator) -> Structure {
    let (chunks, rest) = text.as_chunks::<64>();
    let mut last = [b' '; 64];
    last[..rest.len()].copy_from_slice(rest);

    let mut starts = Vec::with_capacity(text.len() / if CELLS { 6 } else { 32 } + 16);
    starts.push(0);
    let (mut lines, mut returns, mut in_padding) = (0, 0, 1);
    // What the previous chunk leaves: all ones within quotes, and whether a quote may open next.
    let (mut inside, mut may_open) = (0u64, 1);
    for number in 0..=chunks.len() {
        let chunk = chunks.get(number).unwrap_or(&last);
        let (feeds, mut quotes) = (mask(simd, chunk, b'\n'), mask(simd, chunk, b'"'));
        let separators = feeds | mask(simd, chunk, separator.delimiter);
        let mut found = if CELLS { separators } else { feeds };
        lines += feeds.count_ones() as usize;
        returns |= mask(simd, chunk, b'\r');
        let mut before_cell = separators;
        if separator.is_padded {
            // Adding its first bit to a run of spaces clears the whole run.
            let spaces = mask(simd, chunk, b' ');
            before_cell |= spaces & !spaces.wrapping_add((separators << 1 | in_padding) & spaces);
            in_padding = before_cell >> 63;
        }
        if quotes | inside == 0 {
            may_open = before_cell >> 63;
        } else {
            loop {
                let within = running_parity(quotes) ^ inside;
                let before_opening = before_cell | quotes & !within;
                let strays = quotes & within & !(before_opening << 1 | may_open);
                if strays == 0 {
                    (inside, may_open) = ((within as i64 >> 63) as u64, before_opening >> 63);
                    found &= !within;
                    break;
                }
                quotes ^= strays & strays.wrapping_neg();
            }
        }
        let first = 64 * number as u32 + 1;
        if CELLS {
            push_bits::<8>(found, first, &mut starts)
        } else {
            push_bits::<2>(found, first, &mut starts)
        }
    }
    Structure { starts, lines, has_returns: returns != 0 }
}

/// Writing several at a time, the last ones in vain, spares most mispredicted branches.
#[inline(always)]
fn push_bits<const AT_ONCE: usize>(mut bits: u64, first: u32, out: &mut Vec<u32>) {
    let end = out.len() + bits.count_ones() as usize;
    loop {
        let mut some = [0; AT_ONCE];
        for offset in &mut some {
            *offset = first + bits.trailing_zeros();
            bits &= bits.wrapping_sub(1);
        }
        out.extend_from_slice(&some);
        if bits == 0 {
            return out.truncate(end);
        }
    }
}
