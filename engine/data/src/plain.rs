//! Plain values: the form in which JavaScript and JSON hold a cell.
//!
//! In a plain value datetimes, durations and ids are text, and a whole float is an int. Cells of the
//! types `json` and `any` are plain already.

use crate::value::whole;
use crate::{Id, Result, Type, Value, bail, time};

impl Type {
    /// The physical value that a plain one stands for in this type.
    pub fn admit(&self, plain: &Value) -> Result<Value> {
        let each =
            |items: &[Value], ty: &Type| items.iter().map(|item| ty.admit(item)).collect::<Result<_>>();
        Ok(match (self.required(), plain) {
            (_, Value::Null) if self.admits_null() => Value::Null,
            (Type::Any, _)
            | (Type::Bool, Value::Bool(_))
            | (Type::Int, Value::Int(_))
            | (Type::Float, Value::Float(_))
            | (Type::String, Value::Text(_))
            | (Type::Bytes, Value::Bytes(_))
            | (Type::Pointer, Value::Id(_)) => plain.clone(),
            (Type::Json, _) if is_json(plain) => plain.clone(),
            (Type::Int, Value::Float(x)) if let Some(n) = whole(*x) => Value::Int(n),
            (Type::Float, Value::Int(n)) => Value::Float(*n as f64),
            (Type::Datetime, Value::Text(text)) => Value::Int(time::parse_datetime(text)?),
            (Type::DatetimeUtc, Value::Text(text)) => Value::Int(time::parse_utc(text)?),
            (Type::Duration, Value::Text(text)) => Value::Int(time::parse_duration(text)?),
            (Type::Pointer, Value::Text(text)) if let Some(id) = Id::parse(text) => Value::Id(id),
            (Type::List(item), Value::List(items)) => Value::List(each(items, item)?),
            (Type::Tuple(types), Value::List(items)) if types.len() == items.len() => {
                Value::List(types.iter().zip(items.iter()).map(|(ty, v)| ty.admit(v)).collect::<Result<_>>()?)
            }
            (Type::Array(item), Value::List(items)) => match items.first() {
                Some(first @ Value::List(_)) if items.iter().all(|row| same_shape(row, first)) => {
                    Value::List(each(items, self.required())?)
                }
                Some(Value::List(_)) => bail!("the rows of the array {plain} differ in length"),
                _ => Value::List(each(items, item)?),
            },
            _ => bail!("expected {self}, got {plain}"),
        })
    }

    /// The inverse of [`Type::admit`].
    pub fn plain(&self, value: &Value) -> Value {
        match (self.required(), value) {
            (Type::Datetime, Value::Int(nanos)) => time::format_datetime(*nanos).into(),
            (Type::DatetimeUtc, Value::Int(nanos)) => time::format_utc(*nanos).into(),
            (Type::Duration, Value::Int(nanos)) => time::format_duration(*nanos).into(),
            (_, Value::Float(x)) => Value::number(*x),
            (_, Value::Id(id)) => id.to_string().into(),
            (Type::List(item), Value::List(items)) => {
                Value::List(items.iter().map(|v| item.plain(v)).collect())
            }
            (Type::Array(_), Value::List(items)) => {
                Value::List(items.iter().map(|v| self.plain(v)).collect())
            }
            (Type::Tuple(types), Value::List(items)) => {
                Value::List(types.iter().zip(items.iter()).map(|(ty, item)| ty.plain(item)).collect())
            }
            _ => value.clone(),
        }
    }

    /// The type of a plain value that comes without one.
    pub fn of(plain: &Value) -> Type {
        match plain {
            Value::Null | Value::Error => Type::Null,
            Value::Bool(_) => Type::Bool,
            Value::Int(_) => Type::Int,
            Value::Float(_) => Type::Float,
            Value::Text(_) => Type::String,
            Value::Bytes(_) => Type::Bytes,
            Value::Id(_) => Type::Pointer,
            Value::Object(_) => Type::Json,
            Value::List(items) => {
                let types: Vec<Type> = items.iter().map(Type::of).collect();
                let mut rest = types.iter();
                match rest.next().map(|first| rest.try_fold(first.clone(), |all, one| all.common(one))) {
                    Some(Some(item)) => item.list(),
                    _ => Type::Tuple(types),
                }
            }
        }
    }
}

fn is_json(value: &Value) -> bool {
    match value {
        Value::Bytes(_) | Value::Id(_) | Value::Error => false,
        Value::Float(x) => x.is_finite(),
        Value::List(items) => items.iter().all(is_json),
        Value::Object(entries) => entries.iter().all(|(_, item)| is_json(item)),
        _ => true,
    }
}

/// Compares along first items only: `admit` visits the rest.
fn same_shape(a: &Value, b: &Value) -> bool {
    match (a.as_list(), b.as_list()) {
        (Some(a), Some(b)) => a.len() == b.len() && (a.is_empty() || same_shape(&a[0], &b[0])),
        (a, b) => a.is_none() && b.is_none(),
    }
}
