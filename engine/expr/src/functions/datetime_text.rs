//! `.dt.strftime` and `.dt.strptime`, with the `%` codes of C.

use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use rillway_data::Type::{Bool, Datetime, DatetimeUtc};
use rillway_data::{Error, Result, Value, bail, time};

use super::text::TEXT;
use crate::Expr;
use crate::check::{Family, Use};

pub const FUNCTIONS: Family = &[("dt.strftime", strftime), ("dt.strptime", strptime)];

fn reason(error: jiff::Error) -> Error {
    Error::new(error.to_string())
}

/// Replaces codes, and leaves alone what only looks like one after `%%`.
fn recode(format: &str, codes: &[(&str, &str)]) -> String {
    let recoded = |part: &str| codes.iter().fold(part.to_owned(), |part, (code, by)| part.replace(code, by));
    format.split("%%").map(recoded).collect::<Vec<_>>().join("%%")
}

fn write(nanos: i64, utc: bool, format: &str, out: &mut String) -> Result<()> {
    let mut parts =
        if utc { BrokenDownTime::from(time::timestamp(nanos)) } else { time::civil(nanos).into() };
    if utc && nanos < 0 {
        // `%s` rounds down, as the seconds of a clock do.
        parts.set_timestamp(Timestamp::from_second(nanos.div_euclid(1_000_000_000)).ok());
    }
    parts.format(format, out).map_err(reason)
}

/// `%f` is all nine digits, as in Pathway. The format is tried out, so that a wrong one is refused early.
fn output_format<const UTC: bool>(format: &str) -> Result<String> {
    let format = recode(format, &[("%f", "%9f"), ("%Z", if UTC { "UTC" } else { "%Z" })]);
    write(0, UTC, &format, &mut String::new())?;
    Ok(format)
}

fn strftime(used: &mut Use) -> Result<Expr> {
    let utc = used.fit(2, &[&[Datetime, TEXT], &[DatetimeUtc, TEXT]])? == 1;
    let format = used.compiled(1, if utc { output_format::<true> } else { output_format::<false> })?;
    used.partial(TEXT, move |call| {
        let (times, mut formats) = (call.ints(0), format.reader(call));
        call.each_string(&mut |row, out| write(times.at(row), utc, formats.at(row)?, out))
    })
}

/// The result is in UTC if the format has an offset. For a format that is not a constant, a third argument
/// says so.
fn strptime(used: &mut Use) -> Result<Expr> {
    used.fit(2, &[&[TEXT, TEXT, Bool]])?;
    let has_offset =
        |format: &str| recode(format, &[("%z", ""), ("%:z", ""), ("%::z", ""), ("%:::z", "")]) != format;
    let utc = match used.args.get(2).map(Expr::as_constant) {
        None => used.written(1).is_ok_and(has_offset),
        Some(Some(Value::Bool(utc))) => *utc,
        Some(_) => {
            bail!("dt.strptime takes true or false for whether the text has a zone, not an expression")
        }
    };
    used.partial(if utc { DatetimeUtc } else { Datetime }, move |call| {
        let (texts, formats) = (call.strings(0), call.strings(1));
        call.each_int(|row| read(texts.at(row), formats.at(row), utc))
    })
}

/// An offset may have a colon or none, or be `Z`, whichever code stands for it.
fn parse(text: &str, format: &str) -> Result<BrokenDownTime> {
    let with = |code| BrokenDownTime::parse(recode(format, &[("%:z", "%z"), ("%z", code)]), text);
    let zulu = || {
        let mut parts = with("Z")?;
        parts.set_offset(Some(Offset::UTC));
        Ok(parts)
    };
    let otherwise =
        |error| with("%:z").or_else(|_| with("%z")).or_else(|_| zulu()).map_err(|_: jiff::Error| error);
    BrokenDownTime::parse(format, text).or_else(otherwise).map_err(reason)
}

/// What the format leaves out is taken from 1900-01-01T00:00:00.
fn read(text: &str, format: &str, utc: bool) -> Result<i64> {
    let mut parts = parse(text, format)?;
    if let Some(instant) = parts.timestamp() {
        let fraction = SignedDuration::from_nanos(parts.subsec_nanosecond().unwrap_or(0).into());
        return time::from_timestamp(instant.checked_add(fraction).map_err(reason)?);
    }
    if parts.year().is_none() && parts.iso_week_year().is_none() {
        parts.set_year(Some(1900)).map_err(reason)?;
        parts.set_weekday(parts.weekday().filter(|_| parts.day().is_none()));
    }
    let weeks = [parts.iso_week(), parts.sunday_based_week(), parts.monday_based_week()];
    if parts.day_of_year().is_none() && weeks == [None; 3] {
        parts.set_month(parts.month().or(Some(1))).map_err(reason)?;
        parts.set_day(parts.day().or(Some(1))).map_err(reason)?;
    }
    parts.set_hour(parts.hour().or(Some(0))).map_err(reason)?;
    parts.set_minute(parts.minute().or(Some(0))).map_err(reason)?;
    match (utc, parts.offset()) {
        (_, None) if parts.iana_time_zone().is_some() => {
            bail!("the name of a zone is no offset; read the local time without it, then use dt.toUtc(zone)")
        }
        (true, Some(_)) => time::from_timestamp(parts.to_timestamp().map_err(reason)?),
        (false, None) => time::from_civil(parts.to_datetime().map_err(reason)?),
        (true, None) => bail!("the text has no zone"),
        (false, Some(_)) => {
            bail!("the text has a zone; pass true after the format to read it as datetimeUtc")
        }
    }
}
