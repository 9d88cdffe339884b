//! Dates and times in the plainest ISO 8601, whose fields stand at fixed places. Whatever this declines goes to
//! [`crate::cell`].

use jiff::civil::Date;

/// `YYYY-MM-DD`, then perhaps `THH:MM:SS` with a fraction, as nanoseconds. With `is_utc` it must end in `Z`.
#[inline]
pub fn instant(cell: &[u8], is_utc: bool) -> Option<i64> {
    let cell = if is_utc { cell.strip_suffix(b"Z")? } else { cell };
    let (&[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1], clock) = cell.split_first_chunk()? else {
        return None;
    };
    let year = 100 * i16::from(two(y0, y1)?) + i16::from(two(y2, y3)?);
    let date = Date::new(year, two(m0, m1)?, two(d0, d1)?).ok()?;
    let midnight = date.duration_since(Date::constant(1970, 1, 1)).as_secs();
    let (seconds, nanos) = match *clock {
        [] if !is_utc => (0, 0),
        [b'T' | b' ', h0, h1, b':', m0, m1, b':', s0, s1, ref fraction @ ..] => {
            let [hour, minute, second] = [two(h0, h1)?, two(m0, m1)?, two(s0, s1)?].map(i64::from);
            let is_clock = hour < 24 && minute < 60 && second < 60;
            (is_clock.then_some(3600 * hour + 60 * minute + second)?, nanos(fraction)?)
        }
        _ => return None,
    };
    (midnight + seconds).checked_mul(1_000_000_000)?.checked_add(nanos)
}

#[inline(always)]
fn two(tens: u8, ones: u8) -> Option<i8> {
    let [tens, ones] = [tens, ones].map(|digit| digit.wrapping_sub(b'0'));
    (tens <= 9 && ones <= 9).then(|| (10 * tens + ones) as i8)
}

#[inline(always)]
fn nanos(fraction: &[u8]) -> Option<i64> {
    match fraction {
        [] => Some(0),
        [b'.', digits @ ..] if (1..=9).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit) => {
            let number = digits.iter().fold(0, |number, digit| 10 * number + i64::from(digit - b'0'));
            Some(number * 10i64.pow(9 - digits.len() as u32))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use rillway_data::{Type, Value};

    use super::*;
    use crate::cell::{Spelling, parse};

    #[test]
    fn what_is_accepted_has_the_value_of_the_general_path() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut accepted = 0;
        for _ in 0..50_000 {
            let [year, month, day, hour, minute, second] =
                [1600..2300, 0..14, 0..33, 0..26, 0..62, 0..62].map(|range| random.u32(range));
            let mut cell =
                format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{}", random.u32(..));
            cell.truncate([10, 19, random.usize(..32)][random.usize(..3)]);
            if let at = random.usize(..80)
                && at < cell.len()
            {
                cell.replace_range(at..=at, [" ", "-", "7", "x"][random.usize(..4)]);
            }
            cell += ["", "Z"][random.usize(..2)];
            for (is_utc, ty) in [(false, Type::Datetime), (true, Type::DatetimeUtc)] {
                let Some(fast) = instant(cell.as_bytes(), is_utc) else { continue };
                assert_eq!(parse(&ty, &cell, Spelling::default()), Ok(Value::Int(fast)), "{cell:?}");
                accepted += 1;
            }
        }
        assert!(accepted > 10_000);
    }
}
