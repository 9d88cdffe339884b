//! Column types, and how users spell them.

use std::fmt;

use crate::{Result, Value, bail, nearest};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The type of a bare `null`, which widens to any optional type.
    Null,
    Bool,
    Int,
    Float,
    String,
    Bytes,
    Datetime,
    DatetimeUtc,
    Duration,
    Json,
    Any,
    Pointer,
    List(Box<Type>),
    Tuple(Vec<Type>),
    /// Rectangular nested lists of ints or floats, of any number of dimensions.
    Array(Box<Type>),
    Optional(Box<Type>),
}

/// A named column of a schema.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub ty: Type,
}

impl Field {
    /// Where the one of this name stands. The error ends a message: which name may have been meant.
    pub fn position(fields: &[Field], name: &str) -> Result<usize, String> {
        let names = || fields.iter().map(|field| field.name.as_str());
        names().position(|other| other == name).ok_or_else(|| crate::nearest(name, names()))
    }
}

const MAX_COLUMNS: usize = 4096;

/// Columns are found by a search through their names, so this comes before any work on them.
pub fn limit_columns(count: usize) -> Result<()> {
    if count > MAX_COLUMNS {
        bail!("a table has at most {MAX_COLUMNS} columns, not {count}; keep the others in a json column");
    }
    Ok(())
}

const NAMES: [(&str, Type); 12] = [
    ("null", Type::Null),
    ("bool", Type::Bool),
    ("int", Type::Int),
    ("float", Type::Float),
    ("string", Type::String),
    ("bytes", Type::Bytes),
    ("datetime", Type::Datetime),
    ("datetimeUtc", Type::DatetimeUtc),
    ("duration", Type::Duration),
    ("json", Type::Json),
    ("any", Type::Any),
    ("pointer", Type::Pointer),
];

const MAX_SPELLING: usize = 200;

impl Type {
    /// Reads `"int?"` or `["int", "string"]`.
    pub fn parse(spelling: &Value) -> Result<Type> {
        match spelling {
            Value::Text(text) if text.len() > MAX_SPELLING => {
                bail!("a type is at most {MAX_SPELLING} characters long")
            }
            Value::Text(text) => Self::parse_text(text),
            Value::List(items) => Ok(Type::Tuple(items.iter().map(Self::parse).collect::<Result<_>>()?)),
            other => bail!("a type is text such as \"int\", or an array of types, not {other}"),
        }
    }

    fn parse_text(text: &str) -> Result<Type> {
        let text = text.trim();
        if let Some(inner) = text.strip_suffix('?') {
            return Ok(Self::parse_text(inner)?.optional());
        }
        if let Some(item) = text.strip_suffix("[]") {
            return Ok(if item.is_empty() {
                Type::Tuple(Vec::new())
            } else {
                Self::parse_text(item)?.list()
            });
        }
        if let Some(items) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let mut depth = 0;
            let items = items.split(|c| {
                depth += i32::from(c == '[') - i32::from(c == ']');
                c == ',' && depth == 0
            });
            return Ok(Type::Tuple(items.map(Self::parse_text).collect::<Result<_>>()?));
        }
        match text {
            "array<int>" => Ok(Type::Array(Box::new(Type::Int))),
            "array<float>" => Ok(Type::Array(Box::new(Type::Float))),
            _ => match NAMES.iter().find(|(name, _)| *name == text) {
                Some((_, ty)) => Ok(ty.clone()),
                None => bail!("unknown type \"{text}\"; {}", nearest(text, NAMES[1..].iter().map(|n| n.0))),
            },
        }
    }

    /// The inverse of [`Type::parse`].
    pub fn spelling(&self) -> Value {
        match self {
            Type::Tuple(items) => Value::List(items.iter().map(Type::spelling).collect()),
            other => other.to_string().into(),
        }
    }

    pub fn list(self) -> Type {
        Type::List(Box::new(self))
    }

    pub fn optional(self) -> Type {
        match self {
            Type::Null | Type::Any | Type::Optional(_) => self,
            other => Type::Optional(Box::new(other)),
        }
    }

    pub fn optional_if(self, condition: bool) -> Type {
        if condition { self.optional() } else { self }
    }

    pub fn is_optional(&self) -> bool {
        matches!(self, Type::Null | Type::Optional(_))
    }

    /// Whether a cell can be null. JSON's null is the same null.
    pub fn admits_null(&self) -> bool {
        self.is_optional() || matches!(self, Type::Any | Type::Json)
    }

    /// The type without its `?`.
    pub fn required(&self) -> &Type {
        match self {
            Type::Optional(inner) => inner,
            other => other,
        }
    }

    /// The narrowest type that both widen to, if there is one.
    pub fn common(&self, other: &Type) -> Option<Type> {
        let base = match (self.required(), other.required()) {
            (Type::Null, ty) | (ty, Type::Null) => ty.clone(),
            (a, b) if a == b => a.clone(),
            (Type::Any, _) | (_, Type::Any) => Type::Any,
            (Type::Int, Type::Float) | (Type::Float, Type::Int) => Type::Float,
            (Type::List(a), Type::List(b)) => a.common(b)?.list(),
            (Type::Array(a), Type::Array(b)) => Type::Array(Box::new(a.common(b)?)),
            (Type::Tuple(a), Type::Tuple(b)) if a.len() == b.len() => {
                Type::Tuple(a.iter().zip(b).map(|(a, b)| a.common(b)).collect::<Option<_>>()?)
            }
            (Type::List(item), Type::Tuple(items)) | (Type::Tuple(items), Type::List(item)) => {
                items.iter().try_fold((**item).clone(), |all, one| all.common(one))?.list()
            }
            _ => return None,
        };
        Some(base.optional_if(self.is_optional() || other.is_optional()))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::List(item) => write!(f, "{item}[]"),
            Type::Array(item) => write!(f, "array<{item}>"),
            Type::Optional(inner) => write!(f, "{inner}?"),
            Type::Tuple(items) => {
                write!(f, "[{}]", items.iter().map(Type::to_string).collect::<Vec<_>>().join(", "))
            }
            simple => f.write_str(NAMES.iter().find(|(_, ty)| ty == simple).map_or("", |(name, _)| name)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_round_trip() {
        for text in ["int", "float?", "int?[]", "string[][]?", "array<float>", "[int, [bool, json]][]"] {
            assert_eq!(Type::parse(&text.into()).unwrap().to_string(), text);
        }
    }

    #[test]
    fn a_misspelt_type_names_the_nearest() {
        let error = Type::parse(&"flaot".into()).unwrap_err();
        assert_eq!(error.message, "unknown type \"flaot\"; did you mean \"float\"?");
    }
}
