//! One cell, boxed. Columns hold these only for nested types; elsewhere they carry single values.
//!
//! A value is physical: a datetime or a duration is an `Int` of nanoseconds, and only its [`crate::Type`]
//! says so. Equality, order and hash agree with each other, and NaN equals itself and sorts last.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::de::{DeserializeSeed, Error as _, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Id, sort};

/// How deep a value from outside may nest, so that recursion over it cannot exhaust the stack.
pub const MAX_DEPTH: usize = 128;

#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    /// Always a [`canonical_float`].
    Float(f64),
    Text(Arc<str>),
    Bytes(Arc<[u8]>),
    Id(Id),
    /// A list, a tuple, an array or a JSON array.
    List(Arc<[Value]>),
    /// A JSON object, sorted by key, without repeated keys.
    Object(Arc<[(Arc<str>, Value)]>),
    /// What a failed computation leaves. It is never nested in another value.
    Error,
}

/// The one representation of a float: without −0.0, and with a single NaN.
#[inline]
pub fn canonical_float(x: f64) -> f64 {
    if x.is_nan() { f64::from_bits(0x7ff8 << 48) } else { x + 0.0 }
}

/// Maps the bits of a canonical float to an integer with the same order, and back.
#[inline]
pub fn ordered_float(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

/// The int that equals `x`, if there is one.
pub(crate) fn whole(x: f64) -> Option<i64> {
    (x as i64 as f64 == x && x < i64::MAX as f64).then_some(x as i64)
}

impl Value {
    pub fn float(x: f64) -> Value {
        Value::Float(canonical_float(x))
    }

    /// A JavaScript or JSON number: an int if it is whole and exact.
    pub fn number(x: f64) -> Value {
        whole(x).filter(|n| n.unsigned_abs() <= 1 << 53).map_or_else(|| Value::float(x), Value::Int)
    }

    /// An object of these entries. The last of a repeated key wins.
    pub fn object<K: Into<Arc<str>>>(entries: impl IntoIterator<Item = (K, Value)>) -> Value {
        Self::sorted_object(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    fn sorted_object(mut entries: Vec<(Arc<str>, Value)>) -> Value {
        entries.reverse();
        sort::stable(&mut entries, |a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        Value::Object(entries.into())
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        let Value::Object(entries) = self else { return None };
        entries.binary_search_by(|(name, _)| (**name).cmp(key)).ok().map(|at| &entries[at].1)
    }

    pub fn as_object(&self) -> Option<&[(Arc<str>, Value)]> {
        if let Value::Object(entries) = self { Some(entries) } else { None }
    }

    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let Value::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(flag) = self { Some(*flag) } else { None }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Value::Int(n) = self { Some(*n) } else { None }
    }

    /// The value of a float or an int.
    pub fn as_float(&self) -> Option<f64> {
        if let Value::Float(x) = self { Some(*x) } else { self.as_int().map(|n| n as f64) }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Value::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        if let Value::List(items) = self { Some(items) } else { None }
    }

    fn rank(&self) -> u8 {
        match self {
            Value::Null => 0,
            Value::Bool(_) => 1,
            Value::Int(_) | Value::Float(_) => 2,
            Value::Text(_) => 3,
            Value::Bytes(_) => 4,
            Value::Id(_) => 5,
            Value::List(_) => 6,
            Value::Object(_) => 7,
            Value::Error => 8,
        }
    }

    fn compare(&self, other: &Value) -> Ordering {
        let mixed = |n: i64, x: f64| (n as f64).total_cmp(&x).then(i128::from(n).cmp(&(x as i128)));
        match (self, other) {
            (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
            (Value::Float(a), Value::Float(b)) => a.total_cmp(b),
            (Value::Int(n), Value::Float(x)) => mixed(*n, *x),
            (Value::Float(x), Value::Int(n)) => mixed(*n, *x).reverse(),
            (Value::Text(a), Value::Text(b)) => a.cmp(b),
            (Value::Bytes(a), Value::Bytes(b)) => a.cmp(b),
            (Value::Id(a), Value::Id(b)) => a.cmp(b),
            (Value::List(a), Value::List(b)) => a.cmp(b),
            (Value::Object(a), Value::Object(b)) => a.cmp(b),
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

impl Ord for Value {
    #[inline]
    fn cmp(&self, other: &Value) -> Ordering {
        if let (Value::Int(a), Value::Int(b)) = (self, other) { a.cmp(b) } else { self.compare(other) }
    }
}

impl PartialOrd for Value {
    #[inline]
    fn partial_cmp(&self, other: &Value) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Value) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u8(self.rank());
        match self {
            Value::Null | Value::Error => {}
            Value::Bool(flag) => flag.hash(state),
            Value::Int(n) => n.hash(state),
            Value::Float(x) => whole(*x).unwrap_or(x.to_bits() as i64).hash(state),
            Value::Text(text) => text.hash(state),
            Value::Bytes(bytes) => bytes.hash(state),
            Value::Id(id) => id.hash(state),
            Value::List(items) => items.hash(state),
            Value::Object(entries) => entries.hash(state),
        }
    }
}

/// For messages: like JavaScript source, with long values cut short.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const CHARS: usize = 80;
        const ITEMS: usize = 8;
        let list = |items: &mut dyn ExactSizeIterator<Item = String>| {
            let more = if items.len() > ITEMS { ", …" } else { "" };
            items.take(ITEMS).collect::<Vec<_>>().join(", ") + more
        };
        match self {
            Value::Null => f.write_str("null"),
            Value::Error => f.write_str("Error"),
            Value::Bool(flag) => flag.fmt(f),
            Value::Int(n) => n.fmt(f),
            Value::Float(x) => write!(f, "{x:?}"),
            Value::Id(id) => id.fmt(f),
            Value::Bytes(bytes) => write!(f, "<{} bytes>", bytes.len()),
            Value::Text(text) => match text.char_indices().nth(CHARS) {
                Some((cut, _)) => write!(f, "{:?}…", &text[..cut]),
                None => write!(f, "{text:?}"),
            },
            Value::List(items) => write!(f, "[{}]", list(&mut items.iter().map(Value::to_string))),
            Value::Object(entries) => {
                write!(f, "{{{}}}", list(&mut entries.iter().map(|(key, value)| format!("{key:?}: {value}"))))
            }
        }
    }
}

macro_rules! from {
    ($($source:ty => $make:expr),*) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Value {
                $make(source)
            }
        }
    )*};
}

from!(
    bool => Value::Bool, i64 => Value::Int, f64 => Value::float, Id => Value::Id,
    &str => |text: &str| Value::Text(text.into()), String => |text: String| Value::Text(text.into()),
    Vec<Value> => |items: Vec<Value>| Value::List(items.into())
);

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Null | Value::Error => serializer.serialize_none(),
            Value::Bool(flag) => serializer.serialize_bool(*flag),
            Value::Int(n) => serializer.serialize_i64(*n),
            Value::Float(x) => serializer.serialize_f64(*x),
            Value::Text(text) => serializer.serialize_str(text),
            Value::Bytes(bytes) => serializer.serialize_bytes(bytes),
            Value::Id(id) => serializer.collect_str(id),
            Value::List(items) => serializer.collect_seq(items.iter()),
            Value::Object(entries) => serializer.collect_map(entries.iter().map(|(key, v)| (&**key, v))),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
        Value::deserialize_within(deserializer, MAX_DEPTH)
    }
}

impl Value {
    /// For what may nest deeper than a cell, such as a program.
    pub fn deserialize_within<'de, D: Deserializer<'de>>(from: D, limit: usize) -> Result<Value, D::Error> {
        AtDepth { depth: 0, limit }.deserialize(from)
    }
}

#[derive(Clone, Copy)]
struct AtDepth {
    depth: usize,
    limit: usize,
}

impl<'de> DeserializeSeed<'de> for AtDepth {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        let AtDepth { depth, limit } = self;
        if depth > limit {
            return Err(D::Error::custom(format_args!("a value nests more than {limit} levels deep")));
        }
        deserializer.deserialize_any(AtDepth { depth: depth + 1, limit })
    }
}

macro_rules! visit {
    ($($name:ident($($arg:ident: $ty:ty)?) => $value:expr;)*) => {$(
        fn $name<E>(self $(, $arg: $ty)?) -> Result<Value, E> {
            Ok($value)
        }
    )*};
}

impl<'de> Visitor<'de> for AtDepth {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("plain data")
    }

    visit! {
        visit_unit() => Value::Null;
        visit_none() => Value::Null;
        visit_bool(flag: bool) => Value::Bool(flag);
        visit_i64(n: i64) => Value::Int(n);
        visit_u64(n: u64) => i64::try_from(n).map_or(Value::float(n as f64), Value::Int);
        visit_f64(x: f64) => Value::number(x);
        visit_str(text: &str) => text.into();
        visit_bytes(bytes: &[u8]) => Value::Bytes(bytes.into());
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = seq.next_element_seed(self)? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some(key) = map.next_key_seed(AtDepth { depth: 0, limit: 0 })? {
            let Value::Text(key) = key else {
                return Err(A::Error::custom("the keys of an object must be strings"));
            };
            entries.push((key, map.next_value_seed(self)?));
        }
        Ok(Value::sorted_object(entries))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_one_total_order() {
        let ascending: [Value; 8] = [
            Value::Null,
            f64::NEG_INFINITY.into(),
            (-1).into(),
            0.5.into(),
            (i64::MAX - 1).into(),
            i64::MAX.into(),
            (i64::MAX as f64).into(),
            (-f64::NAN).into(),
        ];
        assert!(ascending.is_sorted_by(|a, b| a < b));
        assert_eq!(Value::float(-0.0), Value::Int(0));
    }
}
