//! `buffer`, `ignoreLate` and `forget`: what happens to a row once the watermark reaches its limit.
//!
//! Input: the time, the limit, then the payload. The watermark is the largest time that the gate has had, on any
//! worker. The workers agree on it at the end of each pass, and the rows stay where they are.

use rillway_data::{Batch, Value};

use super::waiting::Waiting;
use super::{Blueprint, saving, show_row, timed_rows};
use crate::context::{COMMON, Context, Operator, Progress};
use crate::plan::{Axis, Gate};
use crate::state::Tally;

/// The largest time of the passes so far.
#[derive(Default)]
pub struct Watermark {
    pub agreed: Option<i64>,
    /// In this pass, on this worker.
    seen: Option<i64>,
}

impl Watermark {
    pub fn observe(&mut self, times: &[i64]) {
        self.seen = self.seen.max(times.iter().copied().max());
    }

    /// Ends the pass, and says whether any worker had rows in it. `None` while the others are awaited.
    pub fn agree(&mut self, cx: &mut Context) -> Option<bool> {
        let [latest, any] = cx.agree([self.seen.unwrap_or(i64::MIN), self.seen.is_some().into()])?;
        (self.agreed, self.seen) = (self.agreed.max((any != 0).then_some(latest)), None);
        Some(any != 0)
    }
}

/// Counts a row as dropped. Its time is the first column after the keys.
pub fn drop_late(batch: &Batch, row: usize, watermark: Value, cx: &mut Context) {
    // What forgetting takes back is no row of the user's.
    if cx.moment().forgetting {
        return;
    }
    cx.drop_late(batch.diffs[row], |node| {
        let (edge, at) = (&node.ports[0].edge, node.key_count());
        let [time, watermark] =
            [batch.columns[at].value(row), watermark].map(|t| edge.columns[at].ty.plain(&t));
        let what = if batch.diffs[row] > 0 { "a row" } else { "a deletion" };
        let message =
            format!("{} dropped {what} of time {time} as late, at the watermark {watermark}", node.call);
        (message, show_row(edge, batch, row, 0..edge.width()))
    });
}

pub struct TimeGate {
    gate: Gate,
    axis: Axis,
    watermark: Watermark,
    waiting: Waiting,
    /// For `forget`: the rows with a limit up to here are retracted, or will be in the coming half step.
    forgotten: Option<i64>,
}

impl TimeGate {
    pub fn new(gate: Gate, blueprint: &Blueprint) -> TimeGate {
        let edge = &blueprint.node.ports[0].edge;
        let waiting = Waiting::new(Tally::new(edge.types(), blueprint.seed));
        TimeGate {
            gate,
            axis: Axis::of(&edge.columns[0].ty),
            watermark: Watermark::default(),
            waiting,
            forgotten: None,
        }
    }

    fn hold(&mut self, batch: Batch, cx: &mut Context) {
        cx.note(0, || batch.clone());
        self.waiting.hold(batch);
    }
}

impl Operator for TimeGate {
    fn push(&mut self, port: usize, batch: Batch, cx: &mut Context) {
        // Further fixed columns are only there to be shown in `lateRows`.
        let batch = timed_rows(batch, port, 0..2, cx);
        self.watermark.observe(&Axis::points(&batch.columns[0]));
        let limits = Axis::points(&batch.columns[1]);
        let reached = |row: usize, mark: Option<i64>| Some(limits[row]) <= mark;
        let Watermark { agreed, seen } = self.watermark;
        if self.gate == Gate::Buffer {
            let mark = if cx.moment().closing { Some(i64::MAX) } else { agreed.max(seen) };
            self.hold(batch.filter(|row| !reached(row, mark)), cx);
            return cx.emit(batch.filter(|row| reached(row, mark)));
        }
        let is_late = |row: usize| match self.gate {
            Gate::Forget { .. } if batch.diffs[row] < 0 => reached(row, self.forgotten),
            Gate::Forget { marked: true } => false,
            _ => reached(row, agreed),
        };
        let timely = batch.filter(|row| !is_late(row));
        if timely.len() < batch.len() {
            let watermark = self.axis.value(agreed.unwrap_or_default());
            (0..batch.len())
                .filter(|&row| is_late(row))
                .for_each(|row| drop_late(&batch, row, watermark.clone(), cx));
        }
        if self.gate != Gate::IgnoreLate {
            self.hold(timely.clone(), cx);
        }
        cx.emit(timely);
    }

    fn flush(&mut self, cx: &mut Context) -> Progress {
        let earlier = self.watermark.agreed;
        let Some(had_rows) = self.watermark.agree(cx) else { return Progress::Waiting };
        if cx.moment().closing {
            // The last flush is no sign that time has passed, and a resumed run may bring more rows.
            self.watermark.agreed = earlier;
        }
        match self.gate {
            Gate::IgnoreLate => {}
            Gate::Buffer => {
                let mark = if cx.moment().closing { Some(i64::MAX) } else { self.watermark.agreed };
                mark.into_iter().for_each(|mark| self.waiting.release(mark, |batch| cx.emit(batch)));
            }
            Gate::Forget { marked } => {
                if had_rows {
                    self.forgotten = earlier;
                }
                if marked && !cx.moment().forgetting {
                    cx.flush_in_half_step();
                } else if let Some(mark) = self.forgotten {
                    self.waiting.release(mark, |batch| cx.emit(batch.negated()));
                }
            }
        }
        Progress::Done
    }

    fn save(&mut self, whole: bool, cx: &mut Context) {
        self.waiting.batches().take_while(|_| whole).for_each(|batch| cx.note(0, || batch));
        saving::save_marks([self.watermark.agreed, self.forgotten], cx);
    }

    /// Only what was held is noted. The marks, which follow it, tell what has gone since.
    fn restore(&mut self, lane: usize, batch: Batch, _: &mut Context) {
        match lane {
            COMMON => saving::restore_marks([&mut self.watermark.agreed, &mut self.forgotten], &batch),
            _ => self.waiting.hold(batch),
        }
        let gone = if self.gate == Gate::Buffer { self.watermark.agreed } else { self.forgotten };
        gone.into_iter().for_each(|mark| self.waiting.release(mark, drop));
    }

    fn holds_rows(&self) -> bool {
        self.gate == Gate::Buffer && self.waiting.len() > 0
    }

    fn state_rows(&self) -> usize {
        self.waiting.len()
    }

    fn watermark(&self) -> Option<Value> {
        self.watermark.agreed.map(|point| self.axis.value(point))
    }
}
