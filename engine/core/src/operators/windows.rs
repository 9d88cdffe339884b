//! Copies each row into the tumbling or sliding windows `[start, end)` that hold its time. It stores nothing.
//!
//! Input: any keys, which only choose the worker, the time, then the payload. Own columns: the start and the end.

use rillway_data::{BATCH_ROWS, Batch, Column};

use super::{show_row, timed_rows};
use crate::context::{Context, Operator};
use crate::plan::axis::{decode, encode};
use crate::plan::{Axis, Node, Origin, Sliding};

impl Sliding {
    /// Visits the start and the end of each window that holds `time`. `None` if they are out of range.
    #[inline]
    fn visit(&self, time: i64, mut visit: impl FnMut(i64, i64)) -> Option<()> {
        let first = if self.from_anchor { self.anchor } else { i64::MIN };
        if self.axis == Axis::Int {
            let mut start = time.checked_sub(time.checked_sub(self.anchor)?.rem_euclid(self.hop))?;
            start.checked_add(self.duration).and(time.checked_sub(self.duration)?.checked_sub(self.hop))?;
            while start + self.duration > time && start >= first {
                visit(start, start + self.duration);
                start -= self.hop;
            }
            return Some(());
        }
        let [hop, duration, anchor] = [self.hop, self.duration, self.anchor].map(decode);
        let latest =
            Some(((decode(time) - anchor) / hop).floor()).filter(|hops| hops.abs() < 2f64.powi(52))?;
        let ratio = duration / hop;
        // Rounding must leave no gap between windows that should meet: such an end is a later window's start.
        let tiles = (ratio - ratio.round()).abs() < 1e-9 * ratio;
        for back in -1..=ratio.ceil() as i64 {
            let hops = latest - back as f64;
            let start = anchor + hops * hop;
            let end = if tiles { anchor + (hops + ratio.round()) * hop } else { start + duration };
            if (encode(start)..encode(end)).contains(&time) && encode(start) >= first {
                visit(encode(start), encode(end));
            }
        }
        Some(())
    }
}

pub struct Windows {
    sliding: Sliding,
    outputs: Vec<Origin>,
    rows: Vec<u32>,
    bounds: Vec<[i64; 2]>,
}

impl Windows {
    pub fn new(sliding: Sliding, node: &Node) -> Windows {
        Windows { sliding, outputs: node.outputs.clone(), rows: Vec::new(), bounds: Vec::new() }
    }

    fn emit(&mut self, batch: &Batch, cx: &mut Context) {
        let column = |origin: &Origin| -> Column {
            match origin {
                Origin::Own(bound) => {
                    self.sliding.axis.column(self.bounds.iter().map(|both| both[*bound]).collect())
                }
                carried => batch.columns[carried.column()].take(&self.rows),
            }
        };
        let diffs = self.rows.iter().map(|&row| batch.diffs[row as usize]).collect();
        cx.emit(Batch::new(self.outputs.iter().map(column), diffs));
        self.rows.clear();
        self.bounds.clear();
    }
}

impl Operator for Windows {
    fn push(&mut self, port: usize, batch: Batch, cx: &mut Context) {
        let at = cx.node().key_count();
        let batch = timed_rows(batch, port, at..at + 1, cx);
        for (row, &time) in Axis::points(&batch.columns[at]).iter().enumerate() {
            let copy = |start, end| {
                self.rows.push(row as u32);
                self.bounds.push([start, end]);
            };
            if self.sliding.visit(time, copy).is_none() {
                let shown = show_row(&cx.node().ports[0].edge, &batch, row, [at]);
                cx.fail_row("the time is too large for its windows".into(), shown, batch.diffs[row]);
            }
            if self.rows.len() >= BATCH_ROWS {
                self.emit(&batch, cx);
            }
        }
        self.emit(&batch, cx);
    }
}
