//! Finds the structure of CSV 64 bytes at a time, as masks with one bit for each byte.
//!
//! A quote opens a cell only at its start, so the one in `5" disk` is text. `""` inside quotes
//! closes and opens again, which changes nothing.

use wide::u8x16;

#[inline(always)]
fn mask(chunk: &[u8; 64], test: impl Fn(u8x16) -> u8x16) -> u64 {
    let lane =
        |at: usize| u64::from(test(u8x16::from_array(chunk.as_chunks().0[at])).to_bitmask()) << (16 * at);
    lane(0) | lane(1) | lane(2) | lane(3)
}

/// Each bit becomes the parity of those up to it.
#[inline(always)]
fn running_parity(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].iter().fold(bits, |bits, shift| bits ^ bits << shift)
}

/// 0, and the offset after each delimiter and line feed that is outside quotes.
pub fn cell_starts(text: &[u8], delimiter: u8) -> Vec<u32> {
    match memchr::memchr(b'"', text) {
        Some(_) => starts::<true, true>(text, delimiter),
        None => starts::<true, false>(text, delimiter),
    }
}

/// 0, and the offset after each line feed that is outside quotes.
pub fn record_starts(text: &[u8], delimiter: u8) -> Vec<u32> {
    starts::<false, true>(text, delimiter)
}

fn starts<const CELLS: bool, const QUOTES: bool>(text: &[u8], delimiter: u8) -> Vec<u32> {
    let [delimiter, feed, quote] = [delimiter, b'\n', b'"'].map(u8x16::splat);
    let (chunks, rest) = text.as_chunks::<64>();
    let mut last = [b' '; 64];
    last[..rest.len()].copy_from_slice(rest);

    let mut starts = vec![0; text.len() / if CELLS { 4 } else { 32 } + 128];
    let mut count = 1;
    // What the previous chunk leaves: all ones within quotes, and whether a quote may open next.
    let (mut inside, mut may_open) = (0u64, 1);
    for number in 0..=chunks.len() {
        let chunk = chunks.get(number).unwrap_or(&last);
        let separators = mask(chunk, |bytes| bytes.simd_eq(delimiter) | bytes.simd_eq(feed));
        let mut found = if CELLS { separators } else { mask(chunk, |bytes| bytes.simd_eq(feed)) };
        if QUOTES {
            let mut quotes = mask(chunk, |bytes| bytes.simd_eq(quote));
            loop {
                let within = running_parity(quotes) ^ inside;
                let before_opening = separators | quotes & !within;
                let strays = quotes & within & !(before_opening << 1 | may_open);
                if strays == 0 {
                    (inside, may_open) = ((within as i64 >> 63) as u64, before_opening >> 63);
                    found &= !within;
                    break;
                }
                quotes ^= strays & strays.wrapping_neg();
            }
        }
        if starts.len() < count + 64 {
            starts.resize(2 * starts.len(), 0);
        }
        // Writing four at a time, the last ones in vain, spares most mispredicted branches.
        let fours = starts[count..count + 64].as_chunks_mut::<4>().0;
        count += found.count_ones() as usize;
        for four in fours {
            for start in four {
                *start = 64 * number as u32 + 1 + found.trailing_zeros();
                found &= found.wrapping_sub(1);
            }
            if found == 0 {
                break;
            }
        }
    }
    starts.truncate(count);
    starts
}
