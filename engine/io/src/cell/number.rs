//! Numbers with a decimal point or comma, and with or without marks between the thousands.

use std::borrow::Cow;

use rillway_data::{Result, Value, bail};

use super::Decimal;

pub fn int(text: &str, decimal: Decimal) -> Result<i64> {
    use std::num::IntErrorKind::{NegOverflow, PosOverflow};
    // A whole number such as 12.000 is no likelier to have three decimals than to be twelve thousand.
    let plain = plain(text, if decimal == Decimal::LikelyPoint { Decimal::Unknown } else { decimal })?;
    let whole = match plain.split_once('.') {
        Some((whole, fraction)) if fraction.bytes().all(|digit| digit == b'0') => whole,
        _ => &plain,
    };
    whole.parse().or_else(|error: std::num::ParseIntError| match error.kind() {
        PosOverflow | NegOverflow => bail!("{} does not fit in an int of 64 bits", Value::from(text)),
        _ => bail!("expected int, got {}", Value::from(text)),
    })
}

pub fn float(text: &str, decimal: Decimal) -> Result<f64> {
    plain(text, decimal)?.parse().or_else(|_| bail!("expected float, got {}", Value::from(text)))
}

/// The number with a decimal point and without other marks. Text that is no number stays none.
fn plain(text: &str, decimal: Decimal) -> Result<Cow<'_, str>> {
    let points_are_decimal = matches!(decimal, Decimal::Point | Decimal::LikelyPoint);
    let is_mark = |c: char| matches!(c, '.' | ',' | ' ' | '\'' | '’' | '\u{a0}' | '\u{202f}' | '\u{2009}');
    let (sign, digits) = match text.strip_prefix(['-', '−']) {
        Some(digits) => ("-", digits),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    let mut marks = digits.chars().filter(|c| is_mark(*c));
    let (first, last) = (marks.next(), marks.next_back());
    let usual = last.is_none() && first.is_none_or(|mark| mark == '.' && points_are_decimal);
    if text.contains(['$', '€', '£', '¥', '₹', '%']) {
        bail!("{} has a unit; read it as a string, and take that off with str.replace", Value::from(text));
    } else if (usual && text.is_ascii()) || digits.starts_with(['+', '-']) {
        return Ok(text.into());
    }
    let point = match (decimal, first, last) {
        (Decimal::Point, ..) => '.',
        (Decimal::Comma, ..) => ',',
        (_, Some(mark @ ('.' | ',')), None) => {
            if is_grouped(digits, mark) && !usual {
                bail!(
                    "{text:?} is ambiguous: its \"{mark}\" may mark decimals or thousands; set the option decimal to \".\" or \",\""
                );
            }
            mark
        }
        (_, Some('.'), Some('.')) => ',',
        (_, Some(first), Some(',')) if first != ',' => ',',
        _ => '.',
    };
    let (whole, fraction) = digits.split_once(point).unwrap_or((digits, ""));
    let whole = match whole.chars().find(|c| is_mark(*c)) {
        Some(mark) if is_grouped(whole, mark) => whole.replace(mark, ""),
        Some(_) => bail!("expected a number with \"{point}\" as its decimal mark, got {}", Value::from(text)),
        None => whole.into(),
    };
    Ok(format!("{sign}{whole}{}{fraction}", if fraction.is_empty() { "" } else { "." }).into())
}

/// Whether `mark` stands between groups of thousands, as in `1,234,567` or India's `12,34,567`.
fn is_grouped(text: &str, mark: char) -> bool {
    let groups: Vec<&str> = text.split(mark).collect();
    let [first, middle @ .., last] = &groups[..] else { return false };
    groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit()))
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && [3, 2].iter().any(|size| middle.iter().all(|group| group.len() == *size))
}

#[cfg(test)]
mod tests {
    use super::Decimal::*;
    use super::*;

    #[test]
    fn marks_are_read_where_they_have_one_meaning() {
        for (text, decimal, expected) in [
            ("1,5", LikelyPoint, 1.5),
            ("0,125", Unknown, 0.125),
            ("1.234", LikelyPoint, 1.234),
            ("-1,234.5", Unknown, -1234.5),
            ("1.234,5", LikelyPoint, 1234.5),
            ("1.234.567", LikelyPoint, 1234567.0),
            ("−1 234,5", LikelyPoint, -1234.5),
            ("12,34,567", LikelyPoint, 1234567.0),
            ("1,234", Point, 1234.0),
            ("1,234", Comma, 1.234),
            ("1.234", Comma, 1234.0),
            ("1,5e3", Comma, 1500.0),
        ] {
            assert_eq!(float(text, decimal), Ok(expected), "{text}");
        }
        assert_eq!(int("1,234,567.00", LikelyPoint), Ok(1234567));
    }

    #[test]
    fn the_rest_is_refused() {
        for (text, decimal) in [("1,234", LikelyPoint), ("1.234", Unknown)] {
            assert!(float(text, decimal).unwrap_err().message.contains("option decimal"));
        }
        for (text, decimal) in
            [("1,5", Point), ("1.5", Comma), ("1,2,3", Unknown), ("1 2", Point), ("+-1", Comma)]
        {
            assert!(float(text, decimal).is_err(), "{text}");
        }
        assert!(int("12.000", LikelyPoint).unwrap_err().message.contains("option decimal"));
        assert_eq!([int("12.0", LikelyPoint), int("12.000", Point)], [Ok(12), Ok(12)]);
        assert!(int("1.5", Point).is_err() && int("9223372036854775808", Point).is_err());
    }
}
