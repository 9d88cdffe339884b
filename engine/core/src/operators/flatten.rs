//! One row for each item of a list, or each character of a string. It stores nothing.
//!
//! Input: the list, then the payload. Own columns: the item, and its position.

use rillway_data::{BATCH_ROWS, Batch, Column, Type, Value};

use super::{show_row, without_errors};
use crate::context::{Context, Operator};
use crate::plan::{Node, Origin};

pub struct Flatten {
    outputs: Vec<Origin>,
    item_type: Type,
}

#[derive(Default)]
struct Items {
    rows: Vec<u32>,
    values: Vec<Value>,
    positions: Vec<i64>,
}

impl Flatten {
    pub fn new(node: &Node) -> Flatten {
        let item_type = match node.ports[0].edge.columns[0].ty.required() {
            Type::List(item) => (**item).clone(),
            other => other.clone(),
        };
        Flatten { outputs: node.outputs.clone(), item_type }
    }

    fn emit(&self, batch: &Batch, mut items: Items, cx: &mut Context) {
        let column = |origin: &Origin| match origin {
            Origin::Own(0) => Column::from_values(&self.item_type, items.values.drain(..)),
            Origin::Own(_) => Column::ints(std::mem::take(&mut items.positions)),
            carried => batch.columns[carried.column()].take(&items.rows),
        };
        let columns: Vec<Column> = self.outputs.iter().map(column).collect();
        cx.emit(Batch::new(columns, items.rows.iter().map(|&row| batch.diffs[row as usize]).collect()));
    }
}

impl Operator for Flatten {
    fn push(&mut self, _: usize, batch: Batch, cx: &mut Context) {
        let batch = without_errors(batch, 1);
        let mut items = Items::default();
        for (row, list) in batch.columns[0].values().enumerate() {
            let values: &mut dyn Iterator<Item = Value> = match &list {
                Value::List(values) => &mut values.iter().cloned(),
                Value::Text(text) if self.item_type != Type::Json => {
                    &mut text.chars().map(|c| Value::from(&*c.encode_utf8(&mut [0; 4])))
                }
                other => {
                    let shown = show_row(&cx.node().ports[0].edge, &batch, row, [0]);
                    cx.fail_row(format!("flatten: {other} is not a list"), shown, batch.diffs[row]);
                    continue;
                }
            };
            for (value, position) in values.zip(0..) {
                items.rows.push(row as u32);
                items.values.push(value);
                items.positions.push(position);
                if items.rows.len() == BATCH_ROWS {
                    self.emit(&batch, std::mem::take(&mut items), cx);
                }
            }
        }
        self.emit(&batch, items, cx);
    }
}
