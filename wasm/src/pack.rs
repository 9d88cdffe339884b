//! The packed form of a message, which crosses in three parts: one array of numbers, one text, and the few
//! values that fit neither.
//!
//! The numbers are the target, the count of columns, two cells (the kind and the detail), and each column as
//! its [`Tag`], its length and one number a cell. For a text that number is its length in UTF-16 units. A cell
//! by itself, or in a `Mixed` column, is its own tag and number. `package/src/host/wire.js` is the other end.

use rillway_data::{Column, Data, Result, Type, Value};
use rillway_session::Event;
use wasm_bindgen::JsValue;

use crate::host::with_host;
use crate::plain::{exact, to_js};

#[derive(Clone, Copy)]
pub enum Tag {
    Number,
    Bool,
    Text,
    Null,
    Error,
    /// The number is a position among the other values.
    Other,
    Mixed,
}

pub fn deliver(events: Vec<Event>) -> Result<()> {
    let mut packed = Packed::default();
    for event in events {
        packed.numbers.extend([event.target as f64, event.columns.len() as f64]);
        packed.text_cell(event.kind);
        packed.cell(event.detail);
        event.columns.iter().for_each(|(ty, column)| packed.column(ty, column));
        let others = std::mem::take(&mut packed.others);
        let others = if others.is_empty() { JsValue::UNDEFINED } else { to_js(&others.into())? };
        with_host(|host| host.deliver(&packed.numbers, &packed.text, others));
        packed.numbers.clear();
        packed.text.clear();
    }
    Ok(())
}

#[derive(Default)]
struct Packed {
    numbers: Vec<f64>,
    text: String,
    others: Vec<Value>,
}

fn units(text: &str) -> f64 {
    (if text.is_ascii() { text.len() } else { text.encode_utf16().count() }) as f64
}

impl Packed {
    fn pair(&mut self, tag: Tag, number: f64) {
        self.numbers.extend([f64::from(tag as u8), number]);
    }

    fn text_cell(&mut self, text: &str) {
        self.pair(Tag::Text, units(text));
        self.text.push_str(text);
    }

    fn cell(&mut self, plain: Value) {
        match plain {
            Value::Null => self.pair(Tag::Null, 0.0),
            Value::Error => self.pair(Tag::Error, 0.0),
            Value::Bool(flag) => self.pair(Tag::Bool, flag.into()),
            Value::Float(x) => self.pair(Tag::Number, x),
            Value::Int(n) if let Some(x) = exact(n) => self.pair(Tag::Number, x),
            Value::Text(text) => self.text_cell(&text),
            other => {
                self.pair(Tag::Other, self.others.len() as f64);
                self.others.push(other);
            }
        }
    }

    fn column(&mut self, ty: &Type, column: &Column) {
        let rows = column.len() as f64;
        match (ty.required(), column.data(), column.marks().is_empty()) {
            (Type::Int, Data::Int(cells), true) if cells.iter().all(|n| exact(*n).is_some()) => {
                self.pair(Tag::Number, rows);
                self.numbers.extend(cells.iter().map(|n| *n as f64));
            }
            (_, Data::Float(cells), true) => {
                self.pair(Tag::Number, rows);
                self.numbers.extend_from_slice(cells);
            }
            (_, Data::Bool(cells), true) => {
                self.pair(Tag::Bool, rows);
                self.numbers.extend(cells.iter().map(|flag| f64::from(*flag)));
            }
            (_, Data::Text(texts), true) => {
                self.pair(Tag::Text, rows);
                self.numbers.extend(texts.iter().map(units));
                self.text.push_str(texts.parts().0);
            }
            _ => {
                self.pair(Tag::Mixed, rows);
                column.values().for_each(|value| self.cell(ty.plain(&value)));
            }
        }
    }
}
