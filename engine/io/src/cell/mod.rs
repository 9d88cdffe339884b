//! One cell from its text or its JSON, in any usual spelling. What could mean two things is refused.

mod date;
mod number;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rillway_data::{Options, Result, Type, Value, bail, time};

/// What is known of how a source spells its cells.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spelling {
    pub decimal: Decimal,
    pub day_first: Option<bool>,
}

impl Spelling {
    /// From the options `decimal` and `dateOrder`.
    pub fn new(options: &Options) -> Result<Spelling> {
        let decimal = options.choice("decimal", &[(".", Decimal::Point), (",", Decimal::Comma)])?;
        let day_first = options.choice("dateOrder", &[("dmy", true), ("mdy", false)])?;
        Ok(Spelling { decimal: decimal.unwrap_or_default(), day_first })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Decimal {
    Point,
    Comma,
    /// `1.234` has a fraction, and `1,234` is ambiguous.
    #[default]
    LikelyPoint,
    /// Both are ambiguous.
    Unknown,
}

/// The physical value that `text` spells.
pub fn parse(ty: &Type, text: &str, spelling: Spelling) -> Result<Value> {
    const NOTHING: [&str; 9] = ["", "null", "none", "na", "n/a", "#n/a", "\\n", "-", "nil"];
    let word = text.trim();
    let among = |words: &[&str]| words.iter().any(|other| word.eq_ignore_ascii_case(other));
    Ok(match ty.required() {
        Type::String => text.into(),
        Type::Bytes => match BASE64_STANDARD.decode(word) {
            Ok(bytes) => Value::Bytes(bytes.into()),
            Err(_) => bail!("expected bytes in base64, got {}", Value::from(text)),
        },
        _ if ty.admits_null() && among(&NOTHING) => Value::Null,
        _ if word.is_empty() => bail!("the cell is empty; make its type \"{ty}?\", or give it a default"),
        Type::Int => Value::Int(number::int(word, spelling.decimal)?),
        Type::Float => Value::float(number::float(word, spelling.decimal)?),
        Type::Bool if among(&["true", "t", "yes", "y", "on", "1"]) => Value::Bool(true),
        Type::Bool if among(&["false", "f", "no", "n", "off", "0"]) => Value::Bool(false),
        Type::Datetime => Value::Int(date::read(word, spelling.day_first, time::parse_datetime)?),
        Type::DatetimeUtc => Value::Int(date::read(word, spelling.day_first, time::parse_utc)?),
        Type::Bool | Type::Duration | Type::Pointer | Type::Null => ty.admit(&word.into())?,
        _ => match serde_json::from_str(word) {
            Ok(json) => from_json(ty, &json, spelling)?,
            Err(error) => bail!("expected {ty} as JSON, got {} ({error})", Value::from(text)),
        },
    })
}

/// The physical value of a JSON one. A string stands for whatever JSON has no form for, such as NaN or bytes.
pub fn from_json(ty: &Type, json: &Value, spelling: Spelling) -> Result<Value> {
    let each = |(ty, item)| from_json(ty, item, spelling);
    match (ty.required(), json) {
        (Type::String | Type::Json | Type::Any, _) => ty.admit(json),
        (_, Value::Text(text)) => parse(ty, text, spelling),
        (Type::List(item), Value::List(items)) => {
            Ok(Value::List(std::iter::repeat(&**item).zip(items.iter()).map(each).collect::<Result<_>>()?))
        }
        (Type::Tuple(types), Value::List(items)) if types.len() == items.len() => {
            Ok(Value::List(types.iter().zip(items.iter()).map(each).collect::<Result<_>>()?))
        }
        (Type::Array(_), _) => ty.admit(&with_floats(json)),
        _ => ty.admit(json),
    }
}

fn with_floats(json: &Value) -> Value {
    match json {
        Value::List(items) => Value::List(items.iter().map(with_floats).collect()),
        Value::Text(text) => text.parse().map_or_else(|_| json.clone(), Value::float),
        _ => json.clone(),
    }
}

/// The inverse of [`from_json`].
pub fn to_json(ty: &Type, value: &Value) -> Value {
    fn spelt(plain: &Value) -> Value {
        match plain {
            Value::Bytes(bytes) => BASE64_STANDARD.encode(bytes).into(),
            Value::Float(x) if x.is_nan() => "NaN".into(),
            Value::Float(x) if x.is_infinite() => if *x > 0.0 { "Infinity" } else { "-Infinity" }.into(),
            Value::List(items) => Value::List(items.iter().map(spelt).collect()),
            Value::Object(entries) => {
                Value::Object(entries.iter().map(|(key, item)| (key.clone(), spelt(item))).collect())
            }
            _ => plain.clone(),
        }
    }
    spelt(&ty.plain(value))
}

/// A database's decimal, `unscaled` × 10^−`scale`, as exact text.
pub fn decimal_text(unscaled: i128, scale: i64) -> String {
    let (sign, places) = (if unscaled < 0 { "-" } else { "" }, scale.unsigned_abs() as usize);
    if scale <= 0 {
        return format!("{unscaled}{}", "0".repeat(places));
    }
    let digits = format!("{:01$}", unscaled.unsigned_abs(), places + 1);
    let (whole, fraction) = digits.split_at(digits.len() - places);
    format!("{sign}{whole}.{fraction}")
}
