//! Session windows: labels each row with the time at which its session starts.
//!
//! Input: the instance, the time, then the payload. Own column: the start. All rows are stored in the order of
//! time. A change can make or unmake a start only at its own time and the next one, and only the rows from such
//! a start to the following one get a new label. So a row that extends a session costs one search.

mod closing;
mod saved;

use std::collections::BTreeSet;
use std::sync::Arc;

use rillway_data::{Batch, Value, sort};

use super::draft::{Draft, Stores};
use super::gate::Watermark;
use super::{Blueprint, saving, timed_rows};
use crate::context::{Context, Operator, Progress, Ticket};
use crate::plan::{Axis, Merge, Sessions};
use crate::state::{Bag, Change, NONE, Ordered, RowSet};

#[derive(Default)]
struct Instance {
    times: Bag<i64>,
    starts: Bag<i64>,
    /// A row before this time would have belonged to a session that is closed.
    closed_until: Option<i64>,
    /// Its entry in `timers`.
    timer: Option<i64>,
}

/// A pass's changes, and the times that they may have made or unmade a start.
struct Question {
    changes: Vec<Change<i64>>,
    /// `(instance, time, the time before it)`, for the times that exist.
    candidates: Vec<(u32, i64, Option<i64>)>,
    ticket: Option<Ticket>,
}

pub struct SessionWindows {
    sessions: Sessions,
    keys: RowSet,
    rows: Ordered<i64>,
    instances: Vec<Instance>,
    draft: Draft,
    touched: Vec<u32>,
    question: Option<Question>,
    watermark: Watermark,
    /// For each instance, the watermark at which it next has something to close or forget.
    timers: BTreeSet<(i64, u32)>,
    /// The watermark up to which sessions are closed, or will be in the coming half step.
    closed: Option<i64>,
}

impl SessionWindows {
    pub fn new(sessions: Sessions, blueprint: &Blueprint) -> SessionWindows {
        SessionWindows {
            sessions,
            keys: blueprint.key_set(),
            rows: blueprint.ordered(0, sessions.closing.is_none()),
            instances: Vec::new(),
            draft: Draft::new(blueprint.node, sessions.axis),
            touched: Vec::new(),
            question: None,
            watermark: Watermark::default(),
            timers: BTreeSet::new(),
            closed: None,
        }
    }

    fn ask(&mut self, cx: &mut Context) -> Question {
        let mut changes = self.rows.take_changes(&mut self.touched);
        // The row that such a deletion is after was dropped as late.
        changes.retain(|&((key, row), diff)| {
            let is_known = diff > 0 || self.rows.bag(key).count(&row) >= -diff;
            if !is_known {
                self.rows.payloads.discard(row.1);
            }
            is_known
        });
        for &((key, (time, _)), diff) in &changes {
            self.instances[key as usize].times.add(time, diff);
        }
        let mut candidates: Vec<(u32, i64, Option<i64>)> = Vec::new();
        for &((key, (time, _)), _) in &changes {
            let times = &self.instances[key as usize].times;
            let mut previous = times.before(&time).copied();
            for (&next, _) in times.range(time..).take(2) {
                if candidates.last().is_none_or(|last| (last.0, last.1) < (key, next)) {
                    candidates.push((key, next, previous));
                }
                previous = Some(next);
            }
        }
        let mut ticket = None;
        if let Merge::Predicate(function) = self.sessions.merge {
            let (earlier, later): (Vec<_>, Vec<_>) =
                candidates.iter().filter_map(|c| Some((c.2?, c.1))).unzip();
            let rows = later.len();
            let arguments = [earlier, later].map(|times| Arc::new(self.sessions.axis.column(times)));
            ticket = (rows > 0).then(|| cx.call(function, arguments.into(), rows));
        }
        Question { changes, candidates, ticket }
    }

    /// The starts that come (1) and go (-1), in order. `None` while the predicate has not answered.
    fn decide(&self, question: &Question, cx: &mut Context) -> Option<Vec<((u32, i64), i64)>> {
        let mut verdicts = Vec::new().into_iter();
        if let Some(ticket) = question.ticket {
            let answer = cx.take_answer(ticket)?;
            answer
                .faults
                .into_iter()
                .for_each(|f| cx.fail_row(format!("predicate: {}", f.message), Value::Null, 1));
            verdicts = answer.results.as_bools().to_vec().into_iter();
        }
        let mut flips = Vec::new();
        for &(key, time, previous) in &question.candidates {
            let merges = previous.is_some_and(|previous| match self.sessions.merge {
                Merge::GapBelow(gap) => self.sessions.axis.sub(time, previous) < gap,
                Merge::Predicate(_) => verdicts.next() == Some(true),
            });
            flips.push(((key, time), i64::from(!merges) - self.instances[key as usize].starts.count(&time)));
        }
        flips.retain(|flip| flip.1 != 0);
        for &((key, (time, _)), _) in question.changes.iter().filter(|(_, diff)| *diff < 0) {
            let instance = &self.instances[key as usize];
            if instance.times.count(&time) == 0 && instance.starts.count(&time) > 0 {
                flips.push(((key, time), -1));
            }
        }
        sort::unstable(&mut flips, Ord::cmp);
        flips.dedup();
        Some(flips)
    }

    /// The start of the session that holds `time`, and of the next one.
    fn session_at(&self, key: u32, time: i64) -> (i64, Option<i64>) {
        let starts = &self.instances[key as usize].starts;
        (starts.range(..=time).next_back().map_or(time, |(start, _)| *start), starts.after(&time).copied())
    }

    /// Drafts the stored rows from `from` up to `until` under the label `start`.
    fn label(&mut self, key: u32, (from, until): (i64, Option<i64>), start: i64, sign: i64) {
        let rows = self
            .rows
            .bag(key)
            .range((from, 0)..)
            .take_while(|(row, _)| until.is_none_or(|until| row.0 < until));
        rows.for_each(|(row, count)| self.draft.add(key, [row.1, NONE, NONE], start, sign * count));
    }

    fn apply(&mut self, changes: &[Change<i64>], flips: &[((u32, i64), i64)], cx: &mut Context) {
        let shows_open = !self.sessions.closing.is_some_and(|closing| closing.only_closed);
        let change_rows = |this: &mut Self, sign: i64, cx: &mut Context| {
            for &((key, row), diff) in changes.iter().filter(|(_, diff)| diff.signum() == sign) {
                this.rows.add(key, row, diff);
                if shows_open {
                    this.draft.add(key, [row.1, NONE, NONE], this.session_at(key, row.0).0, diff);
                    this.draft.emit_if_full(Stores(&this.keys, [this.rows.payloads.store(); 2]), cx);
                }
            }
        };
        cx.note(saved::STARTS, || saving::keyed_numbers(&self.keys, flips));
        change_rows(self, -1, cx);
        let before: Vec<_> = flips.iter().map(|&((key, time), _)| self.session_at(key, time)).collect();
        for &((key, time), diff) in flips {
            self.instances[key as usize].starts.add(time, diff);
        }
        for (&((key, time), _), (old, old_next)) in flips.iter().zip(before).filter(|_| shows_open) {
            let (new, new_next) = self.session_at(key, time);
            let span = (time, old_next.into_iter().chain(new_next).min());
            self.label(key, span, old, -1);
            self.label(key, span, new, 1);
        }
        change_rows(self, 1, cx);
    }

    fn free_touched(&mut self) {
        for key in self.touched.drain(..) {
            let instance = &self.instances[key as usize];
            if instance.times.is_empty() && instance.starts.is_empty() && instance.closed_until.is_none() {
                self.keys.remove(key);
            }
        }
    }

    fn emit(&mut self, cx: &mut Context) {
        self.draft.emit(Stores(&self.keys, [self.rows.payloads.store(); 2]), cx);
    }
}

impl Operator for SessionWindows {
    fn push(&mut self, port: usize, batch: Batch, cx: &mut Context) {
        let mut batch = timed_rows(batch, port, 0..cx.node().ports[port].fixed, cx);
        let key_count = cx.node().key_count();
        let mut keys = self.keys.intern(&batch.columns[..key_count], batch.len());
        self.instances.resize_with(self.keys.capacity(), Instance::default);
        if let Some(closing) = self.sessions.closing {
            (batch, keys) = self.drop_late_rows(closing, batch, keys, cx);
        }
        let times = Axis::points(&batch.columns[key_count]);
        self.rows.gather(&keys, |row| times[row], &batch.columns[key_count + 1..], &batch.diffs);
    }

    fn flush(&mut self, cx: &mut Context) -> Progress {
        let question = self.question.take().unwrap_or_else(|| self.ask(cx));
        let Some(flips) = self.decide(&question, cx) else {
            self.question = Some(question);
            return Progress::Waiting;
        };
        self.apply(&question.changes, &flips, cx);
        if let Some(closing) = self.sessions.closing
            && self.close(closing, cx) == Progress::Waiting
        {
            return Progress::Waiting;
        }
        self.emit(cx);
        saving::conclude(saved::ROWS, &mut self.rows, &self.keys, cx);
        self.free_touched();
        Progress::Done
    }

    fn save(&mut self, whole: bool, cx: &mut Context) {
        self.save_state(whole, cx);
    }

    fn restore(&mut self, lane: usize, batch: Batch, _: &mut Context) {
        self.restore_state(lane, &batch);
    }

    fn holds_rows(&self) -> bool {
        self.sessions.closing.is_some_and(|closing| closing.only_closed) && self.rows.len() > 0
    }

    fn state_rows(&self) -> usize {
        self.rows.len()
    }

    fn watermark(&self) -> Option<Value> {
        self.watermark.agreed.map(|point| self.sessions.axis.value(point))
    }
}
