//! `.dt`: the parts of datetimes and durations, rounding, and conversions from and to numbers.

use jiff::civil::DateTime;
use rillway_data::Type::{Datetime, DatetimeUtc, Duration, Float, Int};
use rillway_data::{Data, Result, Type, bail, nearest, time};

use super::arithmetic::{overflow, truncate};
use super::text::TEXT;
use crate::Expr;
use crate::check::{Family, Use};

const MICROSECOND: i64 = 1000;
const MILLISECOND: i64 = 1000 * MICROSECOND;
const SECOND: i64 = 1000 * MILLISECOND;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
const WEEK: i64 = 7 * DAY;

pub const FUNCTIONS: Family = &[
    ("dt.year", |used| calendar(used, |date| date.year().into())),
    ("dt.month", |used| calendar(used, |date| date.month().into())),
    ("dt.day", |used| calendar(used, |date| date.day().into())),
    // 1970 began on a Thursday.
    ("dt.weekday", |used| part(used, DATETIMES, |nanos| (nanos.div_euclid(DAY) + 3).rem_euclid(7))),
    ("dt.hour", |used| part(used, DATETIMES, |nanos| nanos.rem_euclid(DAY) / HOUR)),
    ("dt.minute", |used| part(used, DATETIMES, |nanos| nanos.rem_euclid(HOUR) / MINUTE)),
    ("dt.second", |used| part(used, DATETIMES, |nanos| nanos.rem_euclid(MINUTE) / SECOND)),
    ("dt.millisecond", |used| part(used, DATETIMES, |nanos| nanos.rem_euclid(SECOND) / MILLISECOND)),
    ("dt.microsecond", |used| part(used, DATETIMES, |nanos| nanos.rem_euclid(SECOND) / MICROSECOND)),
    ("dt.nanosecond", |used| part(used, DATETIMES, |nanos| nanos.rem_euclid(SECOND))),
    ("dt.weeks", |used| part(used, DURATIONS, |nanos| nanos / WEEK)),
    ("dt.days", |used| part(used, DURATIONS, |nanos| nanos / DAY)),
    ("dt.hours", |used| part(used, DURATIONS, |nanos| nanos / HOUR)),
    ("dt.minutes", |used| part(used, DURATIONS, |nanos| nanos / MINUTE)),
    ("dt.seconds", |used| part(used, DURATIONS, |nanos| nanos / SECOND)),
    ("dt.milliseconds", |used| part(used, DURATIONS, |nanos| nanos / MILLISECOND)),
    ("dt.microseconds", |used| part(used, DURATIONS, |nanos| nanos / MICROSECOND)),
    ("dt.nanoseconds", |used| part(used, DURATIONS, |nanos| nanos)),
    ("dt.floor", |used| align(used, false)),
    ("dt.round", |used| align(used, true)),
    ("dt.timestamp", timestamp),
    ("dt.fromTimestamp", |used| from_number(used, Datetime)),
    ("dt.utcFromTimestamp", |used| from_number(used, DatetimeUtc)),
    ("dt.toDuration", |used| from_number(used, Duration)),
];

const DATETIMES: &[&[Type]] = &[&[Datetime], &[DatetimeUtc]];
const DURATIONS: &[&[Type]] = &[&[Duration]];

const UNITS: [(i64, &[&str]); 8] = [
    (1, &["ns", "nano", "nanos", "nanosecond", "nanoseconds"]),
    (MICROSECOND, &["us", "micro", "micros", "microsecond", "microseconds"]),
    (MILLISECOND, &["ms", "milli", "millis", "millisecond", "milliseconds"]),
    (SECOND, &["s", "sec", "second", "seconds"]),
    (MINUTE, &["m", "min", "minute", "minutes"]),
    (HOUR, &["h", "hr", "hour", "hours"]),
    (DAY, &["D", "day", "days"]),
    (WEEK, &["W", "week", "weeks"]),
];

fn unit(name: &str) -> Result<i64> {
    match UNITS.iter().find(|(_, names)| names.contains(&name)) {
        Some((nanos, _)) => Ok(*nanos),
        None => bail!("unknown unit \"{name}\"; {}", nearest(name, UNITS.iter().map(|(_, names)| names[0]))),
    }
}

fn part(used: &mut Use, forms: &[&[Type]], read: fn(i64) -> i64) -> Result<Expr> {
    used.fit(1, forms)?;
    used.total(Int, move |call| Data::Int(call.arg(0).as_ints().iter().map(|&nanos| read(nanos)).collect()))
}

fn calendar(used: &mut Use, read: fn(DateTime) -> i64) -> Result<Expr> {
    used.fit(1, DATETIMES)?;
    used.total(Int, move |call| {
        Data::Int(call.arg(0).as_ints().iter().map(|&nanos| read(time::civil(nanos))).collect())
    })
}

/// Moves to a multiple of the step, counted from 1970.
fn align(used: &mut Use, to_nearest: bool) -> Result<Expr> {
    used.fit(2, &[&[Datetime, Duration], &[DatetimeUtc, Duration]])?;
    used.partial(used.ty(0).clone(), move |call| {
        let (times, steps) = (call.ints(0), call.ints(1));
        call.each_int(|row| {
            let (nanos, step) = (times.at(row), steps.at(row));
            if step <= 0 {
                bail!("the duration must be positive");
            }
            let past = nanos.rem_euclid(step);
            let shift = if to_nearest && past >= step - past { step - past } else { -past };
            nanos.checked_add(shift).ok_or_else(|| overflow(&Datetime))
        })
    })
}

/// Without a unit it is an int of nanoseconds.
fn timestamp(used: &mut Use) -> Result<Expr> {
    used.fit(1, &[&[Datetime, TEXT], &[DatetimeUtc, TEXT]])?;
    if used.args.len() == 1 {
        return used.total(Int, |call| call.arg(0).data().clone());
    }
    let unit = used.compiled(1, unit)?;
    used.partial(Float, move |call| {
        let (times, mut units) = (call.ints(0), unit.reader(call));
        call.each_float(|row| {
            let (nanos, unit) = (times.at(row), *units.at(row)?);
            Ok((nanos / unit) as f64 + (nanos % unit) as f64 / unit as f64)
        })
    })
}

fn from_number(used: &mut Use, ty: Type) -> Result<Expr> {
    let whole = used.fit(2, &[&[Int, TEXT], &[Float, TEXT]])? == 0;
    let unit = used.compiled(1, unit)?;
    used.partial(ty, move |call| {
        let (mut units, ty) = (unit.reader(call), call.ty);
        if whole {
            let counts = call.ints(0);
            return call
                .each_int(|row| counts.at(row).checked_mul(*units.at(row)?).ok_or_else(|| overflow(ty)));
        }
        let counts = call.floats(0);
        call.each_int(|row| {
            // The whole units are multiplied as ints: a float has too few digits for nanoseconds since 1970.
            let (count, unit) = (counts.at(row), *units.at(row)?);
            let fraction = (count.fract() * unit as f64).round() as i64;
            truncate(count)
                .and_then(|whole| whole.checked_mul(unit)?.checked_add(fraction))
                .ok_or_else(|| overflow(ty))
        })
    })
}
