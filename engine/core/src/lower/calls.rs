//! Reads the plain data in which the builder records a call.

use std::sync::Arc;

use rillway_data::{Options, Result, Value, bail, limit_columns, nearest, sort};

use crate::plan::{Edge, Slot};

pub struct Call<'a> {
    pub op: &'a str,
    pub options: Options<'a>,
    pub tables: &'a [Edge],
    record: &'a Value,
}

impl<'a> Call<'a> {
    pub fn new(record: &'a Value, tables: &'a [Edge]) -> Result<Call<'a>> {
        let options = Options::new(record.get("options").unwrap_or(&Value::Null))?;
        Ok(Call { op: text(record, "op")?, options, tables, record })
    }

    pub fn site(&self) -> Arc<str> {
        self.record.get("site").and_then(Value::as_str).unwrap_or_default().into()
    }

    /// What the user called it.
    pub fn name(&self) -> String {
        match (self.op, self.record.get("kind").and_then(Value::as_str)) {
            ("input", Some("markdown")) => "tableFromMarkdown".into(),
            ("input", Some("rows")) => "tableFromRows".into(),
            ("input", Some(kind)) => format!("{kind}.read"),
            ("output", Some(kind)) => format!("{kind}.write"),
            ("join", Some(kind)) if kind != "plain" => format!("{kind}Join"),
            ("windowReduce", _) => "windowBy".into(),
            ("parameter" | "loopResult", _) => "iterate".into(),
            (op, _) => op.into(),
        }
    }

    /// Null if it is left out.
    pub fn field(&self, name: &str) -> &'a Value {
        field(self.record, name)
    }

    pub fn text(&self, name: &str) -> Result<&'a str> {
        text(self.record, name)
    }

    pub fn names(&self) -> Result<Vec<&'a str>> {
        list(self.field("names"))?.iter().map(name).collect()
    }

    pub fn table(&self, input: usize) -> Result<&'a Edge> {
        self.tables.get(input).ok_or_else(|| String::from("a table is missing").into())
    }
}

pub fn field<'a>(object: &'a Value, name: &str) -> &'a Value {
    object.get(name).unwrap_or(&Value::Null)
}

pub fn text<'a>(object: &'a Value, key: &str) -> Result<&'a str> {
    name(field(object, key)).map_err(|error| error.within(key))
}

pub fn name(value: &Value) -> Result<&str> {
    value.as_str().ok_or_else(|| format!("expected a name, got {value}").into())
}

/// Null is the empty list.
pub fn list(value: &Value) -> Result<&[Value]> {
    match value {
        Value::List(items) => Ok(items),
        Value::Null => Ok(&[]),
        other => bail!("expected an array, got {other}"),
    }
}

pub fn pairs(value: &Value) -> Result<Vec<(&str, &Value)>> {
    let pair = |pair| match list(pair)? {
        [key, value] => Ok((name(key)?, value)),
        _ => bail!("expected a name and a value, got {pair}"),
    };
    limit_columns(list(value)?.len())?;
    list(value)?.iter().map(pair).collect()
}

/// A table's column by name, `$id` included.
pub fn position(table: &Edge, name: &str) -> Result<usize> {
    position_among(&table.columns, name)
}

pub fn position_among(columns: &[Slot], name: &str) -> Result<usize> {
    match columns.iter().position(|slot| &*slot.name == name) {
        Some(at) => Ok(at),
        None => bail!("unknown column \"{name}\"; {}", nearest(name, columns[1..].iter().map(|s| &*s.name))),
    }
}

/// Refuses a table in which two columns have one name, or that has too many.
pub fn distinct_names(table: Edge) -> Result<Edge> {
    limit_columns(table.width() - 1)?;
    let mut names: Vec<&str> = table.columns.iter().map(|slot| &*slot.name).collect();
    sort::unstable(&mut names, Ord::cmp);
    match names.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => bail!("there would be two columns named \"{}\"; rename one first", pair[0]),
        None => Ok(table),
    }
}
