//! Datetimes and durations as nanoseconds, and their text. Nothing here reads the machine's time zone.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};

use crate::{Result, bail};

/// The instant `nanos` after 1970 began.
pub fn timestamp(nanos: i64) -> Timestamp {
    Timestamp::UNIX_EPOCH + SignedDuration::from_nanos(nanos)
}

pub fn civil(nanos: i64) -> DateTime {
    Offset::UTC.to_datetime(timestamp(nanos))
}

pub fn from_timestamp(instant: Timestamp) -> Result<i64> {
    i64::try_from(instant.as_nanosecond()).or_else(|_| bail!("{instant} is outside the years 1678 to 2261"))
}

pub fn from_civil(datetime: DateTime) -> Result<i64> {
    let since = datetime.duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0));
    i64::try_from(since.as_nanos()).or_else(|_| bail!("{datetime} is outside the years 1678 to 2261"))
}

/// Reads ISO 8601 text without a zone.
pub fn parse_datetime(text: &str) -> Result<i64> {
    match jiff::fmt::temporal::Pieces::parse(text) {
        Ok(pieces) if pieces.offset().is_some() => {
            bail!("{text:?} has a zone, so its type is datetimeUtc, not datetime")
        }
        Ok(pieces) => from_civil(pieces.date().to_datetime(pieces.time().unwrap_or_default())),
        Err(_) => bail!("{text:?} is not a datetime such as \"2023-01-31T12:00:00\""),
    }
}

/// Reads ISO 8601 text with `Z` or an offset.
pub fn parse_utc(text: &str) -> Result<i64> {
    match text.parse() {
        Ok(instant) => from_timestamp(instant),
        Err(_) => bail!("{text:?} is not a datetime with a zone, such as \"2023-01-31T12:00:00Z\""),
    }
}

/// Reads `"PT26H3M"` or `"2h 30m"`. A day is 24 hours; months and years have no fixed length.
pub fn parse_duration(text: &str) -> Result<i64> {
    let nanos = |text: &str| {
        let with_days = |_| text.parse::<Span>()?.to_duration(SpanRelativeTo::days_are_24_hours());
        text.parse::<SignedDuration>().or_else(with_days).map(|duration| duration.as_nanos())
    };
    // Python, pandas and PostgreSQL write minus one hour as "-1 day, 23:00:00": each part has its own sign.
    let total = match text
        .rsplit_once(' ')
        .filter(|(days, clock)| days.contains(" day") && clock.contains(':'))
    {
        Some((days, clock)) => nanos(days.trim_end_matches(',')).and_then(|days| Ok(days + nanos(clock)?)),
        None => nanos(text),
    };
    match total.map(i64::try_from) {
        Ok(Ok(nanos)) => Ok(nanos),
        Ok(Err(_)) => bail!("the duration {text:?} is longer than 292 years"),
        Err(_) => bail!("{text:?} is not a duration such as \"5m\", \"2h 30m\" or \"PT5M\""),
    }
}

pub fn format_datetime(nanos: i64) -> String {
    civil(nanos).to_string()
}

/// Also of a time that no `datetime` can hold, such as a database's 9999-12-31.
pub fn format_far_datetime(nanos: i128) -> Option<String> {
    Some(civil(0).checked_add(SignedDuration::try_from_nanos_i128(nanos)?).ok()?.to_string())
}

pub fn format_utc(nanos: i64) -> String {
    timestamp(nanos).to_string()
}

pub fn format_duration(nanos: i64) -> String {
    SignedDuration::from_nanos(nanos).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_have_one_spelling() {
        for (given, shown) in [
            ("1d 2h 3m", "PT26H3M"),
            ("-PT5S", "-PT5S"),
            ("100ms", "PT0.1S"),
            ("0s", "PT0S"),
            ("-1 day, 23:59:55", "-PT5S"),
            ("-2 days +23:00:00", "-PT25H"),
            ("2 days, 3:00:00.5", "PT51H0.5S"),
        ] {
            assert_eq!(format_duration(parse_duration(given).unwrap()), shown);
        }
    }

    #[test]
    fn a_zone_is_never_dropped_or_assumed() {
        assert!(parse_datetime("2020-01-01T00:00:00+02:00").is_err());
        assert!(parse_utc("2020-01-01T00:00:00").is_err());
        assert_eq!(format_utc(parse_utc("2020-01-01T00:00:00.50+02:00").unwrap()), "2019-12-31T22:00:00.5Z");
    }
}
