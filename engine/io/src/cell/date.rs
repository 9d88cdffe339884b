//! Dates as people and spreadsheets write them, which are respelt as ISO 8601.

use jiff::fmt::strtime::BrokenDownTime;
use rillway_data::{Result, bail};

const CLEAR: [&str; 11] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d %B %Y",
    "%d %b %Y",
    "%d-%b-%Y",
    "%B %d, %Y",
    "%b %d, %Y",
    "%B %d %Y",
    "%b %d %Y",
];
const DAY_FIRST: [&str; 2] = ["%d/%m/%Y", "%d-%m-%Y"];
const MONTH_FIRST: [&str; 2] = ["%m/%d/%Y", "%m-%d-%Y"];
const CLOCKS: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

/// Gives `text` to `iso`, respelt if need be.
pub fn read(text: &str, day_first: Option<bool>, iso: fn(&str) -> Result<i64>) -> Result<i64> {
    iso(text).or_else(|error| {
        let reading = |formats: &[&str]| formats.iter().find_map(|format| respell(text, format));
        let ordered = |formats: &[&str], order: bool| reading(formats).filter(|_| day_first != Some(!order));
        let dotted = (day_first == Some(false)).then(|| respell(text, "%m.%d.%Y")).flatten();
        if let Some(clear) = dotted.or_else(|| reading(&CLEAR)) {
            return iso(&clear);
        }
        match (ordered(&DAY_FIRST, true), ordered(&MONTH_FIRST, false)) {
            (Some(one), Some(other)) if one != other => {
                bail!("{text:?} is ambiguous: the day or the month may come first; set the option dateOrder to \"dmy\" or \"mdy\"")
            }
            (Some(only), _) | (_, Some(only)) => iso(&only),
            (None, None) if has_short_year(text) => {
                bail!("{text:?} leaves the century open; read it as a string, and use dt.strptime with %y")
            }
            (None, None) => Err(error),
        }
    })
}

fn has_short_year(text: &str) -> bool {
    let dates = CLEAR.iter().chain(&DAY_FIRST).chain(&MONTH_FIRST).filter(|format| format.ends_with("%Y"));
    dates
        .filter_map(|format| BrokenDownTime::parse_prefix(format, text).ok()?.0.year())
        .any(|year| year < 100)
}

fn respell(text: &str, format: &str) -> Option<String> {
    let text = BrokenDownTime::parse_prefix("%a, ", text).map_or(text, |(_, weekday)| &text[weekday..]);
    let (date, used) = BrokenDownTime::parse_prefix(format, text).ok()?;
    // A year of two digits leaves the century open.
    let date = date.to_date().ok().filter(|date| date.year() >= 1000)?;
    let rest = text.get(used..)?.trim_start_matches([' ', ',', 'T']).replace(['\u{202f}', '\u{a0}'], " ");
    if rest.is_empty() {
        return Some(date.to_string());
    }
    let (clock, used) = CLOCKS.iter().find_map(|format| BrokenDownTime::parse_prefix(format, &rest).ok())?;
    let zone = match rest.get(used..)?.trim() {
        "UTC" | "GMT" => "Z",
        zone if zone.is_empty() || zone.starts_with(['+', '-', 'Z']) => zone,
        _ => return None,
    };
    Some(format!("{date}T{}{zone}", clock.to_time().ok()?))
}

#[cfg(test)]
mod tests {
    use rillway_data::time::{format_datetime, parse_datetime, parse_utc};

    use super::*;

    #[test]
    fn usual_spellings_are_read() {
        for (text, day_first, expected) in [
            ("2025/3/4", None, "2025-03-04T00:00:00"),
            ("04.03.2025 9:05", None, "2025-03-04T09:05:00"),
            ("March 4, 2025 2:30 PM", None, "2025-03-04T14:30:00"),
            ("4-Mar-2025", None, "2025-03-04T00:00:00"),
            ("13/04/2025 12:00:01 AM", None, "2025-04-13T00:00:01"),
            ("03/04/2025", Some(true), "2025-04-03T00:00:00"),
            ("03/04/2025", Some(false), "2025-03-04T00:00:00"),
        ] {
            assert_eq!(read(text, day_first, parse_datetime).map(format_datetime).as_deref(), Ok(expected));
        }
        assert_eq!(read("Thu, 01 Jan 1970 01:00:00 +0100", None, parse_utc), Ok(0));
    }

    #[test]
    fn nothing_is_guessed() {
        assert!(read("03/04/2025", None, parse_datetime).unwrap_err().message.contains("dateOrder"));
        assert!(read("13/04/2025", Some(false), parse_datetime).is_err());
        assert!(read("13/04/25", None, parse_datetime).is_err());
        assert!(read("3/14/25 14:30", None, parse_datetime).unwrap_err().message.contains("century"));
        assert!(read("2025/03/04 10:00", None, parse_utc).is_err());
    }
}
