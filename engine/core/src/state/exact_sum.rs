//! Sums of floats that are exact until they are read, and then rounded once.
//!
//! A sum is a 128-bit integer times a power of two. What would not fit there, and NaNs and infinities, goes to
//! a spill that is wide enough for every float. The true sum is both together.

use std::collections::BTreeMap;

use rillway_data::{Diff, Value};

#[derive(Default)]
pub struct ExactSums {
    sums: Vec<Inline>,
    spills: BTreeMap<u32, Box<Spill>>,
    /// The scale that suited the last sum to need one. New sums start from it.
    usual_scale: u32,
}

/// Worth `mantissa × 2^(scale − 1074)`.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
struct Inline {
    mantissa: i128,
    scale: u32,
}

/// Digits in base 2^64, from the smallest float up. Carries wait until the sum is read.
#[derive(Clone)]
struct Spill {
    digits: [i128; DIGITS],
    /// How many of −∞, +∞ and NaN there are.
    specials: [Diff; 3],
}

const DIGITS: usize = 36;
/// How far below a first value's scale a sum starts, which leaves room for smaller values.
const HEADROOM: u32 = 30;
const SPECIAL: u32 = 2046;

/// A finite float as `mantissa × 2^(scale − 1074)`.
#[inline]
fn split(x: f64) -> (i64, u32) {
    let (exponent, fraction) = ((x.to_bits() >> 52) as u32 & 0x7ff, x.to_bits() as i64 & ((1 << 52) - 1));
    let mantissa = fraction | i64::from(exponent != 0) << 52;
    (if x.is_sign_negative() { -mantissa } else { mantissa }, exponent.saturating_sub(1))
}

fn shifted(n: i128, by: u32) -> Option<i128> {
    n.checked_shl(by).filter(|moved| moved >> by == n)
}

/// Rounds `mantissa × 2^(scale − 1074)`. Both factors are exact: a result too small for 53 bits has fewer.
fn round(mantissa: f64, scale: u32) -> f64 {
    let power = |exponent: i32| f64::from_bits(((exponent + 1023) as u64) << 52);
    let exponent = scale as i32 - 1074;
    mantissa * power(exponent / 2) * power(exponent - exponent / 2)
}

impl ExactSums {
    pub fn grow(&mut self, sums: usize) {
        self.sums.resize(sums, Inline { mantissa: 0, scale: self.usual_scale });
    }

    pub fn warm(&self, sums: &[u32]) {
        super::warm(&self.sums, sums, |sum| sum.mantissa as i64);
    }

    pub fn clear(&mut self, sum: u32) {
        self.sums[sum as usize].mantissa = 0;
        self.spills.remove(&sum);
    }

    #[inline]
    pub fn add(&mut self, sum: u32, x: f64, copies: Diff) {
        let (mantissa, scale) = split(x);
        let inline = &mut self.sums[sum as usize];
        let shift = scale.wrapping_sub(inline.scale);
        if shift < 63
            && scale != SPECIAL
            && copies.unsigned_abs() < 1 << 10
            && let Some(total) = { inline.mantissa }.checked_add(i128::from(mantissa * copies) << shift)
        {
            inline.mantissa = total;
        } else if scale == SPECIAL {
            self.spill(sum).specials[if x.is_nan() { 2 } else { usize::from(x > 0.0) }] += copies;
        } else if mantissa != 0 {
            self.add_scaled(sum, i128::from(mantissa) * i128::from(copies), scale);
        }
    }

    fn add_scaled(&mut self, sum: u32, mantissa: i128, scale: u32) {
        let old = self.sums[sum as usize];
        let lowest = if old.mantissa == 0 { scale } else { scale.min(old.scale) };
        for base in [scale.saturating_sub(HEADROOM).min(lowest), lowest] {
            let held = if old.mantissa == 0 { Some(0) } else { shifted(old.mantissa, old.scale - base) };
            if let Some(total) = held.zip(shifted(mantissa, scale - base)).and_then(|(a, b)| a.checked_add(b))
            {
                self.sums[sum as usize] = Inline { mantissa: total, scale: base };
                self.usual_scale = base;
                return;
            }
        }
        self.spill(sum).add(mantissa, scale);
    }

    fn spill(&mut self, sum: u32) -> &mut Spill {
        self.spills.entry(sum).or_insert_with(|| Box::new(Spill { digits: [0; DIGITS], specials: [0; 3] }))
    }

    pub fn get(&self, sum: u32) -> f64 {
        let Inline { mantissa, scale } = self.sums[sum as usize];
        let Some(spill) = self.spills.get(&sum) else { return round(mantissa as f64, scale) };
        let mut whole = (**spill).clone();
        whole.add(mantissa, scale);
        whole.round()
    }

    /// A sum as its mantissa, its scale, and its spill or null: what [`ExactSums::merge`] takes.
    pub fn export(&self, sum: u32) -> (i128, i64, Value) {
        let Inline { mantissa, scale } = self.sums[sum as usize];
        let spill = self.spills.get(&sum).map_or(Value::Null, |spill| {
            let numbers = spill.digits.into_iter().chain(spill.specials.map(i128::from));
            Value::Bytes(numbers.flat_map(i128::to_le_bytes).collect())
        });
        (mantissa, scale.into(), spill)
    }

    pub fn merge(&mut self, sum: u32, mantissa: i128, scale: i64, spill: &Value) {
        if mantissa != 0 {
            self.add_scaled(sum, mantissa, scale as u32);
        }
        if let Value::Bytes(bytes) = spill {
            let mut numbers = bytes.as_chunks().0.iter().map(|number| i128::from_le_bytes(*number));
            let spill = self.spill(sum);
            spill.digits.iter_mut().zip(&mut numbers).for_each(|(digit, more)| *digit += more);
            spill.specials.iter_mut().zip(numbers).for_each(|(count, more)| *count += more as Diff);
        }
    }
}

impl Spill {
    fn add(&mut self, mantissa: i128, scale: u32) {
        let (digit, shift) = (scale as usize / 64, scale % 64);
        for (at, half) in [(digit, i128::from(mantissa as u64)), (digit + 1, mantissa >> 64)] {
            let moved = half << shift;
            self.digits[at] += i128::from(moved as u64);
            self.digits[at + 1] += moved >> 64;
        }
    }

    fn carry(&mut self) {
        for at in 0..DIGITS - 1 {
            self.digits[at + 1] += self.digits[at] >> 64;
            self.digits[at] = i128::from(self.digits[at] as u64);
        }
    }

    fn round(mut self) -> f64 {
        match self.specials.map(|count| count > 0) {
            [false, false, false] => {}
            [true, false, false] => return f64::NEG_INFINITY,
            [false, true, false] => return f64::INFINITY,
            _ => return f64::NAN,
        }
        self.carry();
        let sign = if self.digits[DIGITS - 1] < 0 { -1 } else { 1 };
        self.digits.iter_mut().for_each(|digit| *digit *= sign);
        self.carry();
        // The top two digits hold over 64 bits, so one sticky bit can stand for all that is below them.
        let top = self.digits.iter().rposition(|digit| *digit != 0).unwrap_or(0).max(1);
        let sticky = self.digits[..top - 1].iter().any(|digit| *digit != 0);
        let leading = (self.digits[top] as u128) << 64 | self.digits[top - 1] as u128 | u128::from(sticky);
        sign as f64 * round(leading as f64, 64 * (top as u32 - 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum(changes: &[(f64, Diff)]) -> f64 {
        let mut sums = ExactSums::default();
        sums.grow(2);
        changes.iter().for_each(|&(x, copies)| sums.add(0, x, copies));
        let (mantissa, scale, spill) = sums.export(0);
        sums.merge(1, mantissa, scale, &spill);
        assert_eq!(sums.get(0).to_bits(), sums.get(1).to_bits());
        sums.get(0)
    }

    #[test]
    fn rounds_once() {
        assert_eq!(sum(&[(0.1, 1), (0.2, 1), (0.3, 1)]), 0.6);
        assert_eq!(sum(&[(0.1, 10_000)]), 1000.0);
        assert_eq!(sum(&[(f64::MAX, 2), (-f64::MAX, 1)]), f64::MAX);
        assert_eq!(sum(&[(f64::MAX, 2)]), f64::INFINITY);
        assert_eq!(sum(&[(1.0, 1), (f64::EPSILON / 2.0, 1), (5e-324, 1)]), 1.0 + f64::EPSILON);
    }

    #[test]
    fn a_deleted_infinity_leaves_no_trace() {
        assert!(sum(&[(f64::INFINITY, 1), (f64::NEG_INFINITY, 1)]).is_nan());
        assert_eq!(sum(&[(f64::INFINITY, 1), (2.5, 1), (f64::INFINITY, -1)]), 2.5);
    }

    /// The hardware rounds the sum of two floats once, so it is the twin.
    #[test]
    fn two_values_among_deleted_ones_add_as_the_hardware_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let (centre, spread) = (random.u64(0..2047), 1 << random.u32(0..12));
            let mut draw = || {
                let exponent = (centre + random.u64(0..spread)).min(2046);
                f64::from_bits(random.u64(..) & !(0x7ff << 52) | exponent << 52)
            };
            let [a, b, c, d] = [draw(), draw(), draw(), draw()];
            assert_eq!(sum(&[(c, 3), (a, 1), (d, -5000), (b, 1), (c, -3), (d, 5000)]), a + b);
        }
    }
}
