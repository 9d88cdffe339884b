//! How Debezium writes dates, times and decimals in JSON. An event's schema names the encoding of each field;
//! without one, the option `encodings` does.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rillway_data::{Result, Type, Value, bail, nearest, time};
use rillway_io::cell::{self, Decimal, Spelling};

#[derive(Clone, Debug, Default)]
pub enum Encoding {
    #[default]
    Unknown,
    /// As JSON has it.
    Plain,
    /// A count of this many nanoseconds, since 1970 or as a length of time.
    Instant(i64),
    Span(i64),
    /// A big-endian integer in base64, with this many decimal places.
    Decimal(i64),
    JsonText,
    Array(Box<Encoding>),
}

/// By the last part of their names, such as `io.debezium.time.MicroTimestamp`.
const NAMED: [(&str, Encoding); 10] = [
    ("Date", Encoding::Instant(86_400_000_000_000)),
    ("Timestamp", Encoding::Instant(1_000_000)),
    ("MicroTimestamp", Encoding::Instant(1_000)),
    ("NanoTimestamp", Encoding::Instant(1)),
    ("Time", Encoding::Span(1_000_000)),
    ("MicroTime", Encoding::Span(1_000)),
    ("NanoTime", Encoding::Span(1)),
    ("MicroDuration", Encoding::Span(1_000)),
    ("Json", Encoding::JsonText),
    ("String", Encoding::Plain),
];

const SPELLING: Spelling = Spelling { decimal: Decimal::Point, day_first: None };
const MAX_SCALE: i64 = 1000;

fn named(name: &str) -> Option<Encoding> {
    NAMED.iter().find(|entry| name.rsplit('.').next() == Some(entry.0)).map(|entry| entry.1.clone())
}

impl Encoding {
    /// A name, or `{ scale }` for a decimal.
    pub fn from_option(given: &Value) -> Result<Encoding> {
        match (given.as_str(), given.get("scale").and_then(Value::as_int)) {
            (Some(name), _) => named(name).ok_or_else(|| {
                format!("{name:?} is no encoding; {}", nearest(name, NAMED.map(|entry| entry.0))).into()
            }),
            (_, Some(scale)) => Ok(Encoding::Decimal(scale)),
            _ => bail!("an encoding is a name such as \"MicroTimestamp\", or {{ scale: 2 }}, not {given}"),
        }
    }

    /// From a field of a Kafka Connect schema.
    pub fn from_schema(field: &Value) -> Encoding {
        let name = field.get("name").and_then(Value::as_str).unwrap_or_default();
        let scale = field.get("parameters").and_then(|all| all.get("scale")?.as_str()?.parse().ok());
        match (field.get("items"), scale) {
            (Some(items), _) => Encoding::Array(Box::new(Encoding::from_schema(items))),
            (_, Some(scale)) if name.ends_with(".Decimal") => Encoding::Decimal(scale),
            _ => named(name).unwrap_or(Encoding::Plain),
        }
    }

    pub fn decode(&self, ty: &Type, json: &Value, given: Spelling) -> Result<Value> {
        let nanos = |count: i64, unit: i64| {
            count
                .checked_mul(unit)
                .ok_or_else(|| format!("{count} is out of range; a string can hold such a date"))
        };
        let is_number = matches!(ty.required(), Type::Int | Type::Float);
        match (self, ty.required(), json) {
            (Encoding::Instant(unit), Type::Datetime | Type::DatetimeUtc, Value::Int(count))
            | (Encoding::Span(unit), Type::Duration, Value::Int(count)) => Ok(nanos(*count, *unit)?.into()),
            (Encoding::Instant(unit), Type::String, Value::Int(count)) => {
                let text = time::format_far_datetime(i128::from(*count) * i128::from(*unit));
                Ok(text.ok_or_else(|| format!("{count} is beyond the year 9999"))?.into())
            }
            (Encoding::Decimal(scale), _, Value::Text(digits)) => {
                cell::parse(ty, &decimal(digits, *scale)?, SPELLING)
            }
            (Encoding::JsonText, _, Value::Text(text)) => cell::parse(ty, text, SPELLING),
            (Encoding::Array(each), Type::List(item), Value::List(items)) => Ok(Value::List(
                items.iter().map(|json| each.decode(item, json, given)).collect::<Result<_>>()?,
            )),
            // A decimal of variable scale.
            (_, Type::Int | Type::Float | Type::String, _)
                if let (Some(Value::Int(scale)), Some(Value::Text(digits))) =
                    (json.get("scale"), json.get("value")) =>
            {
                cell::parse(ty, &decimal(digits, *scale)?, SPELLING)
            }
            (Encoding::Unknown, Type::Datetime | Type::DatetimeUtc | Type::Duration, Value::Int(_)) => {
                bail!(
                    "the event does not say in which unit {json} is; name it in the option encodings, as \"MicroTimestamp\" or \"Date\""
                )
            }
            (Encoding::Unknown, _, Value::Text(text))
                if is_number && BASE64_STANDARD.decode(&**text).is_ok() =>
            {
                bail!(
                    "{json} may be a decimal in base64; say in the option encodings whether it is {{ scale: N }} or a \"String\""
                )
            }
            _ if given.decimal == Decimal::Comma => cell::from_json(ty, json, given),
            _ => cell::from_json(ty, json, Spelling { day_first: given.day_first, ..SPELLING }),
        }
    }
}

/// The decimal as exact text.
fn decimal(base64: &str, scale: i64) -> Result<String> {
    let bytes = BASE64_STANDARD.decode(base64).unwrap_or_default();
    if !(1..=16).contains(&bytes.len()) || !(-MAX_SCALE..=MAX_SCALE).contains(&scale) {
        bail!(
            "{} is no decimal of at most 38 digits; decimal.handling.mode=string has no such limit",
            Value::from(base64)
        );
    }
    let unscaled =
        bytes[1..].iter().fold(i128::from(bytes[0] as i8), |number, &byte| number << 8 | i128::from(byte));
    Ok(cell::decimal_text(unscaled, scale))
}
