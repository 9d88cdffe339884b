//! Output in the making, for operators over an ordered index: slots now, columns when a batch is full.

use rillway_data::{BATCH_ROWS, Batch, Column, Diff};

use crate::context::Context;
use crate::plan::{Axis, Node, Origin};
use crate::state::{RowSet, Store};

pub struct Draft {
    outputs: Vec<Origin>,
    /// Of the operator's one own column.
    axis: Axis,
    lines: Vec<Line>,
}

struct Line {
    key: u32,
    /// A payload for each role.
    payloads: [u32; 3],
    own: i64,
    diff: Diff,
}

/// Where a draft's slots point: the keys, and the payloads of each port.
pub struct Stores<'a>(pub &'a RowSet, pub [&'a Store; 2]);

impl Draft {
    pub fn new(node: &Node, axis: Axis) -> Draft {
        Draft { outputs: node.outputs.clone(), axis, lines: Vec::new() }
    }

    #[inline]
    pub fn add(&mut self, key: u32, payloads: [u32; 3], own: i64, diff: Diff) {
        self.lines.push(Line { key, payloads, own, diff });
    }

    #[inline]
    pub fn emit_if_full(&mut self, stores: Stores, cx: &mut Context) {
        if self.lines.len() >= BATCH_ROWS {
            self.emit(stores, cx);
        }
    }

    pub fn emit(&mut self, Stores(keys, payloads): Stores, cx: &mut Context) {
        for lines in self.lines.chunks(2 * BATCH_ROWS) {
            let node = cx.node();
            let column = |origin: &Origin| -> Column {
                let Origin::Carried { role, column } = *origin else {
                    return self.axis.column(lines.iter().map(|line| line.own).collect());
                };
                let port = node.port_of(role);
                match column.checked_sub(node.ports[port].fixed) {
                    None => {
                        keys.store().gather(column, &lines.iter().map(|line| line.key).collect::<Vec<_>>())
                    }
                    Some(at) => {
                        payloads[port].gather(at, &lines.iter().map(|l| l.payloads[role]).collect::<Vec<_>>())
                    }
                }
            };
            cx.emit(Batch::new(
                self.outputs.iter().map(column),
                lines.iter().map(|line| line.diff).collect(),
            ));
        }
        self.lines.clear();
    }
}
