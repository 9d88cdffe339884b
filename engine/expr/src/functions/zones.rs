//! `.dt`: local time in a named zone. The rules are bundled, so no result depends on the machine.

use std::sync::OnceLock;

use jiff::tz::{AmbiguousOffset, Offset, TimeZone, TimeZoneDatabase};
use rillway_data::Type::{Datetime, DatetimeUtc, Duration};
use rillway_data::{Result, Type, Value, bail, time};

use super::arithmetic::overflow;
use super::text::TEXT;
use crate::Expr;
use crate::check::{Family, Use};

pub const FUNCTIONS: Family = &[
    ("dt.toUtc", |used| in_zone(used, &[Datetime, TEXT], DatetimeUtc, |zone, local, _| to_utc(zone, local))),
    ("dt.toNaiveInTimezone", |used| {
        in_zone(used, &[DatetimeUtc, TEXT], Datetime, |zone, utc, _| to_local(zone, utc))
    }),
    ("dt.addDurationInTimezone", |used| {
        in_zone(used, &[Datetime, Duration, TEXT], Datetime, |zone, local, span| {
            to_local(zone, to_utc(zone, local)?.checked_add(span)?)
        })
    }),
    ("dt.subtractDurationInTimezone", |used| {
        in_zone(used, &[Datetime, Duration, TEXT], Datetime, |zone, local, span| {
            to_local(zone, to_utc(zone, local)?.checked_sub(span)?)
        })
    }),
    ("dt.subtractDateTimeInTimezone", |used| {
        in_zone(used, &[Datetime, Datetime, TEXT], Duration, |zone, later, earlier| {
            to_utc(zone, later)?.checked_sub(to_utc(zone, earlier)?)
        })
    }),
];

/// Gives a zone's rules in the TZif format, or nothing if there is no such zone.
pub type ZoneRules = fn(&str) -> Result<Vec<u8>>;

/// In WebAssembly the same rules lie beside the module, so that a page loads them only if it needs them.
pub static ZONE_RULES: OnceLock<ZoneRules> = OnceLock::new();

fn zone(name: &str) -> Result<TimeZone> {
    let found = if cfg!(target_family = "wasm") {
        TimeZone::tzif(name, &ZONE_RULES.get().map_or(Ok(Vec::new()), |rules| rules(name))?)
    } else {
        TimeZoneDatabase::bundled().get(name)
    };
    match found {
        Ok(zone) if !zone.is_unknown() => Ok(zone),
        _ => bail!("{} is not a time zone such as \"Europe/Berlin\"", Value::from(name)),
    }
}

/// The zone is the last argument. `apply` gets the first one and the one before the zone, and gives `None`
/// if the result is out of range.
fn in_zone(
    used: &mut Use,
    form: &[Type],
    ty: Type,
    apply: fn(&TimeZone, i64, i64) -> Option<i64>,
) -> Result<Expr> {
    used.takes(form)?;
    let zone = used.compiled(form.len() - 1, zone)?;
    used.partial(ty, move |call| {
        let (firsts, others, mut zones, ty) =
            (call.ints(0), call.ints(call.arity() - 2), zone.reader(call), call.ty);
        call.each_int(|row| apply(zones.at(row)?, firsts.at(row), others.at(row)).ok_or_else(|| overflow(ty)))
    })
}

fn nanos(offset: Offset) -> i64 {
    i64::from(offset.seconds()) * 1_000_000_000
}

fn to_local(zone: &TimeZone, utc: i64) -> Option<i64> {
    utc.checked_add(nanos(zone.to_offset(time::timestamp(utc))))
}

/// A skipped time becomes the end of the gap, and a repeated one is the later of the two.
fn to_utc(zone: &TimeZone, local: i64) -> Option<i64> {
    match zone.to_ambiguous_timestamp(time::civil(local)).offset() {
        AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Fold { after: offset, .. } => {
            local.checked_sub(nanos(offset))
        }
        AmbiguousOffset::Gap { after, .. } => {
            let before_the_change = time::timestamp(local.checked_sub(nanos(after))?);
            time::from_timestamp(zone.following(before_the_change).next()?.timestamp()).ok()
        }
    }
}
