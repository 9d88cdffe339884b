//! Short stretches of a text, sixteen bytes at a time. For one cell, a call of `memchr` or `memcpy` costs more than
//! the work.

use std::ops::Range;

use wide::u8x16;

pub const WIDTH: usize = 16;

/// The 16 bytes from `at`, with zeros beyond the end.
#[inline(always)]
pub fn window(text: &[u8], at: usize) -> u8x16 {
    #[cold]
    fn padded(text: &[u8], at: usize) -> [u8; 16] {
        std::array::from_fn(|offset| text.get(at + offset).copied().unwrap_or(0))
    }
    match text.get(at..at + 16).and_then(|bytes| bytes.try_into().ok()) {
        Some(bytes) => u8x16::from_array(bytes),
        None => u8x16::from_array(padded(text, at)),
    }
}

#[inline(always)]
pub fn push(bytes: u8x16, len: usize, out: &mut Vec<u8>) {
    let end = out.len() + len;
    out.extend_from_slice(bytes.as_array());
    out.truncate(end);
}

#[inline(always)]
pub fn copy(text: &[u8], range: Range<usize>, out: &mut Vec<u8>) {
    if range.len() <= WIDTH {
        push(window(text, range.start), range.len(), out);
    } else {
        out.extend_from_slice(&text[range]);
    }
}

/// Copies `range`, but stops after its first quote and gives that offset.
#[inline(always)]
pub fn copy_through_quote(text: &[u8], mut range: Range<usize>, out: &mut Vec<u8>) -> Option<usize> {
    while !range.is_empty() {
        let (bytes, len) = (window(text, range.start), range.len().min(WIDTH));
        let quote = bytes.simd_eq(u8x16::splat(b'"')).to_bitmask().trailing_zeros() as usize;
        if quote < len {
            push(bytes, quote + 1, out);
            return Some(range.start + quote + 1);
        }
        push(bytes, len, out);
        range.start += len;
    }
    None
}

/// Whether `picks` picks a byte of `range`.
#[inline(always)]
pub fn any(text: &[u8], range: Range<usize>, picks: impl Fn(u8x16) -> u8x16) -> bool {
    let end = range.end;
    range
        .step_by(WIDTH)
        .any(|at| (picks(window(text, at)).to_bitmask().trailing_zeros() as usize) < WIDTH.min(end - at))
}
