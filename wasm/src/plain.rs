//! Plans, options and nested cells, through serde-wasm-bindgen.

use rillway_data::{Result, Value};
use serde::{Serialize, Serializer};
use wasm_bindgen::JsValue;

/// Room for the deepest expression that the builder lets through, around the deepest value.
const MAX_PROGRAM_DEPTH: usize = 1024;

pub fn from_js(value: JsValue) -> Result<Value> {
    Value::deserialize_within(serde_wasm_bindgen::Deserializer::from(value), MAX_PROGRAM_DEPTH)
        .map_err(|error| error.to_string().into())
}

/// Objects become `Map`s, because setting the key `__proto__` on an object would change its prototype.
pub fn to_js(value: &Value) -> Result<JsValue> {
    let serializer = serde_wasm_bindgen::Serializer::new()
        .serialize_missing_as_null(true)
        .serialize_large_number_types_as_bigints(true);
    BigOnlyIfNeeded(value).serialize(&serializer).map_err(|error| error.to_string().into())
}

/// The int as a JavaScript number, if that is exact.
pub fn exact(n: i64) -> Option<f64> {
    (n.unsigned_abs() <= 1 << 53).then_some(n as f64)
}

struct BigOnlyIfNeeded<'a>(&'a Value);

impl Serialize for BigOnlyIfNeeded<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Int(n) if let Some(x) = exact(*n) => serializer.serialize_f64(x),
            Value::List(items) => serializer.collect_seq(items.iter().map(BigOnlyIfNeeded)),
            Value::Object(entries) => {
                serializer.collect_map(entries.iter().map(|(key, item)| (&**key, BigOnlyIfNeeded(item))))
            }
            other => other.serialize(serializer),
        }
    }
}
