//! Copies each row into the tumbling or sliding windows `[start, end)` that hold its time. It stores nothing.
//!
//! Input: any keys, which only choose the worker, the time, then the payload. Own columns: the start and the end.

use rillway_data::{BATCH_ROWS, Batch, Column, Type};

use super::{Blueprint, show_row, timed_rows};
use crate::context::{Context, Operator};
use crate::plan::axis::{decode, encode};
use crate::plan::{Axis, Origin, Sliding};
use crate::state::RowSet;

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
    merger: Option<Merger>,
}

/// Rows that fall between the same two window bounds, and agree in all that is carried, can be copied as one.
/// That is tried, and paused while it does not halve a batch.
struct Merger {
    carried: Vec<usize>,
    seen: RowSet,
    pause: usize,
}

const PAUSED_BATCHES: usize = 32;
const FEWEST_TO_MERGE: usize = 64;

impl Merger {
    fn merge(&mut self, batch: Batch, time: usize, sliding: &Sliding) -> Batch {
        let times = batch.columns[time].as_ints();
        if batch.len() < FEWEST_TO_MERGE {
            return batch;
        } else if self.pause > 0 {
            self.pause -= 1;
            return batch;
        }
        // A row that fails is reported with its own time.
        let ends = [times.iter().min(), times.iter().max()];
        if ends.into_iter().flatten().any(|&time| sliding.visit(time, |_, _| {}).is_none()) {
            return batch;
        }
        let hops = times.iter().map(|time| (time - sliding.anchor).div_euclid(sliding.hop)).collect();
        let mut columns = batch.project(&self.carried).columns;
        columns.push(Column::ints(hops).into());
        let slots = self.seen.intern(&columns, batch.len());
        let (mut rows, mut diffs) = (vec![0; self.seen.capacity()], vec![0; self.seen.capacity()]);
        self.seen.clear();
        if 2 * rows.len() > batch.len() {
            self.pause = PAUSED_BATCHES;
            return batch;
        }
        for (row, (&slot, diff)) in slots.iter().zip(batch.diffs.iter()).enumerate() {
            rows[slot as usize] = row as u32;
            diffs[slot as usize] += diff;
        }
        let merged = Batch { diffs: diffs.into(), ..batch.take(&rows) };
        merged.filter(|row| merged.diffs[row] != 0)
    }
}

impl Windows {
    pub fn new(sliding: Sliding, Blueprint { node, seed, .. }: &Blueprint) -> Windows {
        let carried = node.outputs.iter().filter(|origin| !matches!(origin, Origin::Own(_)));
        let carried: Vec<usize> = carried.map(Origin::column).collect();
        let types = carried.iter().map(|&at| &node.ports[0].edge.columns[at].ty).chain([&Type::Int]);
        let seen = RowSet::new(types, *seed);
        let overlap = sliding.axis == Axis::Int
            && sliding.duration > sliding.hop
            && sliding.duration % sliding.hop == 0;
        let merger = overlap.then_some(Merger { carried, seen, pause: 0 });
        Windows { sliding, outputs: node.outputs.clone(), rows: Vec::new(), bounds: Vec::new(), merger }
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
        let mut batch = timed_rows(batch, port, at..at + 1, cx);
        if let Some(merger) = &mut self.merger {
            batch = merger.merge(batch, at, &self.sliding);
        }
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
