//! Plainly written numbers, eight digits at a time. Whatever these decline goes to [`crate::cell`].
//!
//! A short number is first packed into a word and later converted: two short loops run faster than one long one.

use super::span::Span;
use crate::cell::Decimal;

const ONES: u64 = u64::MAX / 255;

/// Eight digits, one to a byte. The top bit is the sign, and the three below it count the decimal places.
#[derive(Clone, Copy, Default)]
pub struct Packed(u64);

/// A cell of one to eight bytes as the last digits of eight, without its minus, and the sign's bit.
#[inline(always)]
fn load(text: &[u8], span: Span) -> Option<(u64, u64)> {
    const LAST: [u64; 9] = [0, !0 << 56, !0 << 48, !0 << 40, !0 << 32, !0 << 24, !0 << 16, !0 << 8, !0];
    let bytes: &[u8; 8] = text.get(..span.end as usize)?.last_chunk()?;
    let negative = *bytes.get(8usize.wrapping_sub(span.len()))? == b'-';
    let len = span.len() - usize::from(negative);
    (len > 0).then(|| ((u64::from_le_bytes(*bytes) ^ (ONES * 0x30)) & LAST[len], u64::from(negative) << 63))
}

/// The top bit of each byte that is above 9.
#[inline(always)]
fn strays(digits: u64) -> u64 {
    (digits | digits.wrapping_add(ONES * 0x76)) & (ONES * 0x80)
}

impl Packed {
    #[inline(always)]
    pub fn int(text: &[u8], span: Span) -> Option<Packed> {
        let (digits, sign) = load(text, span)?;
        (strays(digits) == 0).then_some(Packed(digits | sign))
    }

    #[inline(always)]
    pub fn float(text: &[u8], span: Span, decimal: Decimal) -> Option<Packed> {
        let (digits, sign) = load(text, span)?;
        let marks = strays(digits);
        if marks == 0 {
            return Some(Packed(digits | sign));
        }
        let before = marks.trailing_zeros() & 56;
        let places = u64::from(7 - before / 8);
        let accepted = match (digits >> before) as u8 ^ b'0' {
            b'.' | b',' if decimal == Decimal::Unknown => places != 3,
            mark => mark == if decimal == Decimal::Comma { b',' } else { b'.' },
        };
        let digits = (digits & !(u64::MAX << before)) << 8 | digits & u64::MAX << 8 << before;
        (accepted && marks & (marks - 1) == 0 && places > 0).then_some(Packed(digits | places << 60 | sign))
    }

    #[inline(always)]
    pub fn to_int(self) -> i64 {
        let pairs = (self.0 & u64::MAX >> 4).wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
        let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
        let (number, sign) = ((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64, self.0 as i64 >> 63);
        (number ^ sign) - sign
    }

    /// Both numbers are exact, so their quotient is rounded correctly.
    #[inline(always)]
    pub fn to_float(self) -> f64 {
        self.to_int() as f64 / [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7][(self.0 >> 60) as usize & 7]
    }
}

/// A cell of nine to sixteen bytes.
#[inline(always)]
pub fn long_int(text: &[u8], span: Span) -> Option<i64> {
    let high = Packed::int(text, Span { end: span.end.checked_sub(8)?.max(span.start), ..span })?;
    let low = u64::from_le_bytes(*text.get(..span.end as usize)?.last_chunk()?) ^ (ONES * 0x30);
    (strays(low) == 0).then(|| high.to_int() * 100_000_000 + Packed(low | high.0 & 1 << 63).to_int())
}

pub fn int(text: &[u8], span: Span) -> Option<i64> {
    long_int(text, span).or_else(|| str::from_utf8(&text[span.range()]).ok()?.parse().ok())
}

pub fn float(text: &[u8], span: Span, decimal: Decimal) -> Option<f64> {
    match decimal {
        Decimal::Point | Decimal::LikelyPoint => str::from_utf8(&text[span.range()]).ok()?.parse().ok(),
        _ => Packed::float(text, span, decimal).map(Packed::to_float),
    }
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
            let text = format!("12345678{cell}-");
            let (text, span) = (text.as_bytes(), Span::new(8, 8 + len));
            for decimal in [Decimal::Point, Decimal::Comma, Decimal::LikelyPoint, Decimal::Unknown] {
                let ints = [int(text, span), Packed::int(text, span).map(Packed::to_int)];
                let floats =
                    [float(text, span, decimal), Packed::float(text, span, decimal).map(Packed::to_float)];
                let ints = ints.map(|n| (n.map(Value::Int), Type::Int));
                for (fast, ty) in ints.into_iter().chain(floats.map(|x| (x.map(Value::float), Type::Float))) {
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
