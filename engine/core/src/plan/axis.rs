//! Event times and spans of any type as integers with the same order.

use std::borrow::Cow;

use rillway_data::{Column, Data, Type, Value, canonical_float, ordered_float};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    /// Also datetimes and durations.
    Int,
    Float,
}

pub fn encode(x: f64) -> i64 {
    ordered_float(canonical_float(x).to_bits() as i64)
}

pub fn decode(point: i64) -> f64 {
    f64::from_bits(ordered_float(point) as u64)
}

impl Axis {
    pub fn of(ty: &Type) -> Axis {
        if *ty.required() == Type::Float { Axis::Float } else { Axis::Int }
    }

    pub fn points(column: &Column) -> Cow<'_, [i64]> {
        match column.data() {
            Data::Float(cells) => cells.iter().map(|x| ordered_float(x.to_bits() as i64)).collect(),
            _ => column.as_ints().into(),
        }
    }

    /// Zero is 0 on both axes.
    pub fn point(value: &Value) -> i64 {
        if let Value::Float(x) = value { encode(*x) } else { value.as_int().unwrap_or(0) }
    }

    pub fn value(self, point: i64) -> Value {
        if self == Axis::Float { Value::Float(decode(point)) } else { Value::Int(point) }
    }

    pub fn column(self, points: Vec<i64>) -> Column {
        if self == Axis::Float {
            Column::floats(points.into_iter().map(decode).collect())
        } else {
            Column::ints(points)
        }
    }

    #[inline]
    pub fn add(self, a: i64, b: i64) -> i64 {
        if self == Axis::Float { encode(decode(a) + decode(b)) } else { a.saturating_add(b) }
    }

    #[inline]
    pub fn sub(self, a: i64, b: i64) -> i64 {
        if self == Axis::Float { encode(decode(a) - decode(b)) } else { a.saturating_sub(b) }
    }
}
