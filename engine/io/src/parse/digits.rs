//! Plainly written numbers, eight digits at a time. Whatever these decline goes to [`crate::cell`].

use super::columns::Span;
use crate::cell::Decimal;

const ONES: u64 = u64::MAX / 255;

/// The `len` bytes from `start` as the last digits of eight, and whether a minus stood first.
#[inline(always)]
fn load(text: &[u8], start: usize, len: usize) -> Option<(u64, bool)> {
    let word = u64::from_le_bytes(text.get(start..start + 8)?.try_into().ok()?);
    let negative = word as u8 == b'-';
    let word = word ^ (u64::from(negative) * u64::from(b'-' ^ b'0'));
    Some(((word ^ (ONES * 0x30)) << (64 - 8 * len), negative))
}

/// The top bit of each byte that is above 9.
#[inline(always)]
fn strays(digits: u64) -> u64 {
    (digits | digits.wrapping_add(ONES * 0x76)) & (ONES * 0x80)
}

#[inline(always)]
fn value(digits: u64) -> i64 {
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64
}

#[inline(always)]
pub fn int(text: &[u8], span: Span) -> Option<i64> {
    let (start, len) = (span.start as usize, span.len());
    if !(1..=8).contains(&len) {
        return long_int(text, start, len);
    }
    let (digits, negative) = load(text, start, len)?;
    let number = value(digits);
    (strays(digits) == 0 && len > usize::from(negative)).then_some(if negative { -number } else { number })
}

#[inline(never)]
fn long_int(text: &[u8], start: usize, len: usize) -> Option<i64> {
    if !(9..=16).contains(&len) {
        return str::from_utf8(&text[start..start + len]).ok()?.parse().ok();
    }
    let ((high, negative), (low, minus)) = (load(text, start, len - 8)?, load(text, start + len - 8, 8)?);
    let number = value(high) * 100_000_000 + value(low);
    (strays(high) | strays(low) == 0 && !minus).then_some(if negative { -number } else { number })
}

#[inline(always)]
pub fn float(text: &[u8], span: Span, decimal: Decimal) -> Option<f64> {
    const POWERS: [f64; 8] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];
    let (start, len) = (span.start as usize, span.len());
    if !(1..=8).contains(&len) {
        return long_float(&text[span.range()], decimal);
    }
    let (mut digits, negative) = load(text, start, len)?;
    let (marks, mut places) = (strays(digits), 0);
    if marks != 0 {
        let before = marks.trailing_zeros() & !7;
        places = 7 - before as usize / 8 % 8;
        let accepted = match ((digits >> before) as u8 ^ b'0', decimal) {
            (b'.', Decimal::Point | Decimal::LikelyPoint) | (b',', Decimal::Comma) => true,
            (b'.' | b',', Decimal::Unknown) => places != 3,
            _ => false,
        };
        if !accepted || marks & (marks - 1) != 0 {
            return long_float(&text[span.range()], decimal);
        }
        digits = (digits & !(u64::MAX << before)) << 8 | digits & u64::MAX << before << 8;
    }
    // Both numbers are exact, so their quotient is rounded correctly.
    let number = value(digits);
    let number = if negative { -number } else { number } as f64 / POWERS[places];
    (len > usize::from(negative) + usize::from(marks != 0)).then_some(number)
}

#[inline(never)]
fn long_float(cell: &[u8], decimal: Decimal) -> Option<f64> {
    matches!(decimal, Decimal::Point | Decimal::LikelyPoint)
        .then(|| str::from_utf8(cell).ok()?.parse().ok())?
}

#[cfg(test)]
mod tests {
    use rillway_data::{Type, Value};

    use super::*;
    use crate::cell::{Spelling, parse};

    #[test]
    fn what_is_accepted_has_the_value_of_the_general_path() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut accepted = 0;
        for _ in 0..50_000 {
            let len = random.usize(0..20);
            let mut pick = |from: &[u8]| from[random.usize(..from.len())] as char;
            let cell: String = (0..len).map(|_| pick(b"012345678901234567890123456789..,--+e/: ")).collect();
            let text = format!("{cell}12345678");
            let (text, span) = (text.as_bytes(), Span::new(0, len));
            for decimal in [Decimal::Point, Decimal::Comma, Decimal::LikelyPoint, Decimal::Unknown] {
                let fast = [int(text, span).map(Value::Int), float(text, span, decimal).map(Value::float)];
                for (fast, ty) in fast.into_iter().zip([Type::Int, Type::Float]) {
                    let Some(fast) = fast else { continue };
                    assert_eq!(
                        parse(&ty, &cell, Spelling { decimal, day_first: None }),
                        Ok(fast),
                        "{cell:?}"
                    );
                    accepted += 1;
                }
            }
        }
        assert!(accepted > 50_000);
    }
}
