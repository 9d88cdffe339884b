//! Cells as what PostgreSQL casts to a column's type: text, whichever that is, or else numbers as they are.

use std::fmt::Write;

use rillway_data::{Column, Type, Value};
use rillway_io::cell;
use tokio_postgres::types::{ToSql, Type as SqlType};

/// For a table that is created.
pub fn sql_type(ty: &Type) -> String {
    match ty.required() {
        Type::Bool => "boolean".into(),
        Type::Int => "bigint".into(),
        Type::Float => "double precision".into(),
        Type::String | Type::Pointer | Type::Null => "text".into(),
        Type::Bytes => "bytea".into(),
        Type::Datetime => "timestamp".into(),
        Type::DatetimeUtc => "timestamptz".into(),
        Type::Duration => "interval".into(),
        // An array of arrays must be rectangular, which lists of lists are not.
        Type::List(item) if sql_type(item) != "jsonb" && !sql_type(item).ends_with("[]") => {
            sql_type(item) + "[]"
        }
        Type::Array(item) => sql_type(item) + "[]",
        _ => "jsonb".into(),
    }
}

#[derive(Clone, Copy)]
pub enum Form {
    Int,
    Float,
    Json,
    Array,
    Scalar,
}

/// One column's cells, as a statement's parameter.
type Parameter = (Box<dyn ToSql + Sync>, SqlType);

impl Form {
    pub fn of(ty: &Type, sql_type: &str) -> Form {
        match (ty.required(), sql_type) {
            (Type::Int, "bigint" | "integer" | "smallint") => Form::Int,
            (Type::Float, "double precision") => Form::Float,
            (_, "json" | "jsonb") => Form::Json,
            _ if sql_type.ends_with("[]") => Form::Array,
            _ => Form::Scalar,
        }
    }

    pub fn parameter(self, ty: &Type, column: &Column) -> Parameter {
        fn nullable<T: Copy + ToSql + Sync + 'static>(column: &Column, cells: &[T]) -> Box<dyn ToSql + Sync> {
            let cell = |(row, cell): (usize, &T)| column.is_value(row).then_some(*cell);
            Box::new(cells.iter().enumerate().map(cell).collect::<Vec<_>>())
        }
        match self {
            Form::Int => (nullable(column, column.as_ints()), SqlType::INT8_ARRAY),
            Form::Float => (nullable(column, column.as_floats()), SqlType::FLOAT8_ARRAY),
            _ => (
                Box::new(column.values().map(|value| self.text(ty, &value)).collect::<Vec<_>>()),
                SqlType::TEXT_ARRAY,
            ),
        }
    }

    fn text(self, ty: &Type, value: &Value) -> Option<String> {
        let json = || serde_json::to_string(&cell::to_json(ty, value)).ok();
        match (self, ty.required(), value) {
            (_, _, Value::Null) => None,
            (Form::Json, ..) => json(),
            (Form::Array, Type::List(item) | Type::Array(item), Value::List(items)) => {
                let element = |value: &Value| match (value, Form::Scalar.text(item, value)) {
                    (Value::List(_), _) if matches!(ty.required(), Type::Array(_)) => {
                        self.text(ty, value).unwrap_or_default()
                    }
                    (_, Some(text)) => format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")),
                    (_, None) => "NULL".into(),
                };
                Some(format!("{{{}}}", items.iter().map(element).collect::<Vec<_>>().join(",")))
            }
            (_, Type::Int, Value::Int(n)) => Some(n.to_string()),
            (_, Type::Duration, Value::Int(nanos)) => {
                // Before PostgreSQL 15, each number in an interval must fit in 32 bits.
                let (sign, micros) = (if *nanos < 0 { "-" } else { "" }, nanos.unsigned_abs() / 1000);
                let (minutes, seconds) = (micros / 60_000_000, micros / 1_000_000 % 60);
                Some(format!(
                    "{sign}{}:{:02}:{seconds:02}.{:06}",
                    minutes / 60,
                    minutes % 60,
                    micros % 1_000_000
                ))
            }
            (_, _, Value::Bytes(bytes)) => Some(bytes.iter().fold(String::from("\\x"), |mut text, byte| {
                let _ = write!(text, "{byte:02x}");
                text
            })),
            _ => cell::to_json(ty, value).as_str().map(Into::into).or_else(json),
        }
    }
}
