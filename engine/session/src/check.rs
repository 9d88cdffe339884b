//! What the builder asks while a pipeline is being written.

use std::sync::Arc;

use rillway_data::connector::{Connectors, Description};
use rillway_data::{Field, Id, Result, Value, bail, nearest};

use crate::connectors::Registry;
use crate::functions;
use crate::message::items;

/// Checks one call of the builder, and gives the shape of its result. Besides the calls of
/// docs/builder-protocol.md it takes `function` and `component`, with their options; `nearest`, which gives the
/// end of a message about an unknown name; and `rowId`, which checks a row of an input and gives its id.
pub fn check(call: &Value, shapes: &[Value], host: &dyn Connectors) -> Result<Value> {
    let field = |name| call.get(name).unwrap_or(&Value::Null);
    let registry = Registry::new(host, Arc::default());
    match field("op").as_str() {
        Some("function") => functions::check(field("options")).map(|()| Value::Null),
        Some("component") => functions::Sandbox::parse(field("options")).map(|sandbox| sandbox.plain()),
        Some("nearest") => {
            let valid = items(call, "valid").iter().filter_map(Value::as_str);
            Ok(nearest(field("name").as_str().unwrap_or_default(), valid).into())
        }
        Some("rowId") => {
            rillway_core::check(field("input"), &[], &registry)?;
            let Some(input) = registry.last_input.take() else { bail!("only an input's rows have a key") };
            row_id(&input.describe(), items(call, "values"), field("salt")).map(|id| id.to_string().into())
        }
        _ => rillway_core::check(call, shapes, &registry),
    }
}

/// By the primary key, if the row shows it. Else `salt` is the id that it had, or what to make one from.
fn row_id(input: &Description, values: &[Value], salt: &Value) -> Result<Id> {
    let admit = |(field, value): (&Field, _)| {
        field.ty.admit(value).map_err(|e| e.within(format!("field {:?}", field.name)))
    };
    let values: Vec<Value> = input.fields.iter().zip(values).map(admit).collect::<Result<_>>()?;
    let key = input
        .key
        .as_ref()
        .and_then(|key| key.iter().map(|&at| values.get(at).cloned()).collect::<Option<Vec<_>>>());
    let unkeyed = || salt.as_str().and_then(Id::parse).unwrap_or_else(|| Id::of(std::slice::from_ref(salt)));
    Ok(key.map_or_else(unkeyed, |key| Id::of(&key)))
}
