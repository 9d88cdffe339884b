//! The messages between the builder and the engine. A host carries them without reading them.

use std::collections::BTreeMap;
use std::sync::Arc;

use rillway_data::{Batch, Column, Field, Result, Type, Value};

use crate::Cells;

/// From the builder. `target` is its number for the function, input or output in question.
pub struct Request {
    pub kind: String,
    pub target: usize,
    pub detail: Value,
    pub columns: Vec<Cells>,
}

/// To the builder. `detail` is plain; cells are physical, and the host applies [`Type::plain`] to them.
pub struct Event {
    pub kind: &'static str,
    pub target: usize,
    pub detail: Value,
    pub columns: Vec<(Type, Arc<Column>)>,
}

impl Event {
    pub(crate) fn new(kind: &'static str, target: usize, detail: impl Into<Value>) -> Event {
        Event { kind, target, detail: detail.into(), columns: Vec::new() }
    }

    /// Adds the batch's first columns, as many as there are fields.
    pub(crate) fn with_rows(mut self, fields: &[Field], batch: &Batch) -> Event {
        self.columns.extend(fields.iter().map(|field| field.ty.clone()).zip(batch.columns.iter().cloned()));
        self
    }

    pub(crate) fn with_column(mut self, ty: Type, column: impl Into<Arc<Column>>) -> Event {
        self.columns.push((ty, column.into()));
        self
    }
}

/// The builder's number for something.
pub(crate) fn number(value: &Value) -> Result<usize> {
    value
        .as_int()
        .and_then(|n| n.try_into().ok())
        .ok_or_else(|| format!("expected a count, got {value}").into())
}

/// The items of a list in a request's detail.
pub(crate) fn items<'a>(detail: &'a Value, name: &str) -> &'a [Value] {
    detail.get(name).and_then(Value::as_list).unwrap_or_default()
}

/// The rows that the builder has found at fault, each with its first message.
pub(crate) fn faults(detail: &Value) -> BTreeMap<usize, String> {
    let mut faults = BTreeMap::new();
    for fault in items(detail, "faults") {
        if let Some([Value::Int(row), Value::Text(message)]) = fault.as_list() {
            faults.entry(*row as usize).or_insert_with(|| message.to_string());
        }
    }
    faults
}
