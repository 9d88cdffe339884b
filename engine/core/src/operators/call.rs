//! Adds the result of a user function as a column.
//!
//! Input: a guard, the arguments, the id if results are remembered, then the payload. The function is not called
//! where the guard is false or an argument is an error. A function that is not deterministic might answer a
//! deletion differently from its insertion, so its result is stored for as long as the row is.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use rillway_data::{BATCH_ROWS, Batch, Column, Mark, Type, Value};

use super::{Blueprint, saving, show_row};
use crate::context::{CallAnswer, Context, Operator, Progress, Ticket, UNFINISHED, Undo};
use crate::plan::Call;
use crate::state::{Bag, RowSet};

/// A result, with its message if it failed. Shared by the rows that wait for it.
type Outcome = Rc<OnceCell<(Value, Option<String>)>>;

struct Job {
    batch: Batch,
    /// The rows that the function is called for.
    called: Vec<u32>,
    /// One per row if results are remembered.
    outcomes: Vec<Outcome>,
}

pub struct Caller {
    call: Call,
    arguments: usize,
    returns: Type,
    /// Without their ids, equal rows may travel as one. A function that is not deterministic must see each.
    calls_each_copy: bool,
    remembered: RowSet,
    /// By slot: the result, and how the number of its rows changes with a loop's iteration.
    memos: Vec<(Option<Outcome>, Bag<u32>)>,
    /// Where epochs can be undone: by slot, the results whose rows went in the last one and in this one.
    lapsed: [BTreeMap<u32, Outcome>; 2],
    epoch: i64,
    running: BTreeMap<Ticket, Job>,
    /// Jobs that need a result which another job has asked for.
    following: Vec<Job>,
}

/// Whether a guard and arguments leave no row a shortcut.
fn is_plain(columns: &[Arc<Column>]) -> bool {
    columns.iter().all(|column| column.marks().is_empty()) && !columns[0].as_bools().contains(&false)
}

impl Caller {
    pub fn new(call: Call, blueprint: &Blueprint) -> Caller {
        let (port, function) = (&blueprint.node.ports[0], &blueprint.plan.functions[call.function]);
        Caller {
            call,
            arguments: function.arguments.len(),
            returns: function.returns.clone(),
            calls_each_copy: !call.remembers
                && function.options.get("deterministic") != Some(&Value::Bool(true)),
            remembered: RowSet::new(port.edge.types().take(port.fixed), blueprint.seed),
            memos: Vec::new(),
            lapsed: Default::default(),
            epoch: 0,
            running: BTreeMap::new(),
            following: Vec::new(),
        }
    }

    /// The result of a row for which the function is not called.
    fn shortcut(&self, batch: &Batch, row: usize) -> Option<Value> {
        let worst = batch.columns[1..=self.arguments].iter().map(|column| column.mark(row)).max();
        match worst {
            _ if !batch.columns[0].as_bools()[row] => Some(Value::Null),
            Some(Mark::Error) => Some(Value::Error),
            Some(Mark::Null) if self.call.propagates_null => Some(Value::Null),
            _ => None,
        }
    }

    fn start(&mut self, batch: Batch, cx: &mut Context) {
        let mut job = Job { called: Vec::new(), outcomes: Vec::new(), batch };
        if self.call.remembers {
            self.recall(&mut job, cx);
        } else if is_plain(&job.batch.columns[..=self.arguments]) {
            job.called = (0..job.batch.len() as u32).collect();
        } else {
            job.called = Batch::rows_where(job.batch.len(), |row| self.shortcut(&job.batch, row).is_none());
        }
        if job.called.is_empty() {
            return self.following.push(job);
        }
        let mut arguments = job.batch.with_columns(job.batch.columns[1..=self.arguments].to_vec());
        if job.called.len() < arguments.len() {
            arguments = arguments.take(&job.called);
        }
        self.running.insert(cx.call(self.call.function, arguments.columns, job.called.len()), job);
    }

    fn start_all(&mut self, batch: &Batch, cx: &mut Context) {
        let size = if self.call.detached { 1 } else { batch.len().max(1) };
        (0..batch.len()).step_by(size).for_each(|row| self.start(batch.slice(row..row + size), cx));
    }

    fn start_copies(&mut self, batch: &Batch, cx: &mut Context) {
        let mut copies = (0..).zip(batch.diffs.iter()).flat_map(|(row, &diff)| (0..diff).map(move |_| row));
        while let rows = Vec::from_iter(copies.by_ref().take(BATCH_ROWS))
            && !rows.is_empty()
        {
            self.start_all(&Batch { diffs: vec![1; rows.len()].into(), ..batch.take(&rows) }, cx);
        }
    }

    fn recall(&mut self, Job { batch, called, outcomes }: &mut Job, cx: &mut Context) {
        if std::mem::replace(&mut self.epoch, cx.moment().epoch) != self.epoch {
            self.age_lapsed(cx.moment().undo);
        }
        let slots = self.remembered.intern(&batch.columns[..self.arguments + 2], batch.len());
        self.memos.resize_with(self.remembered.capacity(), Default::default);
        for (row, &slot) in slots.iter().enumerate() {
            let shortcut = self.shortcut(batch, row);
            let (outcome, rows) = &mut self.memos[slot as usize];
            if outcome.is_none() {
                *outcome = self.lapsed[0].get(&slot).cloned();
            }
            let outcome = outcome.get_or_insert_with(|| {
                called.extend(shortcut.is_none().then_some(row as u32));
                Rc::new(shortcut.map_or_else(OnceCell::new, |value| (value, None).into()))
            });
            outcomes.push(outcome.clone());
            rows.add(cx.moment().iteration, batch.diffs[row]);
        }
        if cx.moment().undo == Undo::Never {
            return self.forget_unused(slots);
        }
        for slot in slots {
            let (outcome, rows) = &mut self.memos[slot as usize];
            if let Some(outcome) = outcome.take_if(|_| rows.is_empty()) {
                self.lapsed[1].entry(slot).or_insert(outcome);
            }
        }
    }

    /// At the start of an epoch. Only an undo gives rows the results that they had before.
    fn age_lapsed(&mut self, undo: Undo) {
        let [older, last] = std::mem::take(&mut self.lapsed);
        let mut slots: Vec<u32> = older.into_keys().filter(|slot| !last.contains_key(slot)).collect();
        match undo {
            Undo::Now => self.lapsed[0] = last,
            _ => slots.extend(last.into_keys()),
        }
        self.forget_unused(slots);
    }

    fn take_answers(&mut self, cx: &mut Context) {
        while let Some(CallAnswer { ticket, results, faults }) =
            cx.answered().and_then(|ticket| cx.take_answer(ticket))
        {
            let Some(job) = self.running.remove(&ticket) else { continue };
            let mut messages = BTreeMap::new();
            messages.extend(faults.into_iter().map(|f| (f.row, f.message)));
            if self.call.remembers {
                for ((at, value), &row) in (0..).zip(results.values()).zip(&job.called) {
                    job.outcomes[row as usize].get_or_init(|| (value, messages.remove(&at)));
                }
                self.following.push(job);
            } else {
                messages.iter().for_each(|(&at, message)| {
                    self.report(&job.batch, job.called[at as usize] as usize, message, cx)
                });
                self.emit(job, Some(results), cx);
            }
        }
        let is_ready = |job: &mut Job| job.outcomes.iter().all(|outcome| outcome.get().is_some());
        for job in self.following.extract_if(.., is_ready).collect::<Vec<_>>() {
            self.emit(job, None, cx);
        }
    }

    /// Adds the results and their messages as columns: the form in which they are saved.
    fn with_outcomes<'a>(
        &self,
        mut keys: Batch,
        outcomes: impl Iterator<Item = &'a (Value, Option<String>)> + Clone,
    ) -> Batch {
        let messages =
            outcomes.clone().map(|(_, message)| message.as_deref().map_or(Value::Null, Value::from));
        keys.columns
            .push(Arc::new(Column::from_values(&self.returns, outcomes.map(|(value, _)| value.clone()))));
        keys.columns.push(Arc::new(Column::from_values(&Type::String, messages)));
        keys
    }

    fn forget_unused(&mut self, slots: Vec<u32>) {
        for slot in slots {
            if self.memos[slot as usize].1.is_empty() {
                self.memos[slot as usize].0 = None;
                self.remembered.remove(slot);
            }
        }
    }

    fn report(&self, batch: &Batch, row: usize, message: &str, cx: &mut Context) {
        if !self.call.quiet {
            let shown = show_row(&cx.node().ports[0].edge, batch, row, 1..=self.arguments);
            let column = cx.node().names.last().filter(|name| !name.starts_with('$'));
            let place = column.map_or(cx.node().call.to_string(), |name| format!("column \"{name}\""));
            cx.fail_row(format!("{place}: the function failed: {message}"), shown, batch.diffs[row]);
        }
    }

    fn emit(&self, Job { mut batch, called, outcomes }: Job, results: Option<Column>, cx: &mut Context) {
        let column = match results {
            Some(results) if called.len() == batch.len() => results,
            _ if self.call.remembers => {
                let known = outcomes.iter().filter_map(|outcome| outcome.get());
                let keys = batch.with_columns(batch.columns[..self.arguments + 2].to_vec());
                let iteration = std::iter::repeat_n(cx.moment().iteration.into(), batch.len());
                cx.note(0, || saving::at_iterations(self.with_outcomes(keys, known.clone()), iteration));
                let failures = known
                    .clone()
                    .enumerate()
                    .filter_map(|(row, (_, message))| Some((row, message.as_ref()?)));
                failures.for_each(|(row, message)| self.report(&batch, row, message, cx));
                Column::from_values(&self.returns, known.map(|(value, _)| value.clone()))
            }
            results => {
                let mut results = results.iter().flat_map(Column::values);
                let value = |row| self.shortcut(&batch, row).or_else(|| results.next()).unwrap_or_default();
                Column::from_values(&self.returns, (0..batch.len()).map(value))
            }
        };
        batch.columns.push(Arc::new(column));
        cx.emit(batch);
    }
}

impl Operator for Caller {
    fn push(&mut self, _: usize, batch: Batch, cx: &mut Context) {
        // Deletions go first, so that an updated row gets a new result.
        for batch in [batch.filter(|row| batch.diffs[row] < 0), batch.filter(|row| batch.diffs[row] > 0)] {
            if self.calls_each_copy && batch.diffs.iter().any(|diff| *diff > 1) {
                self.start_copies(&batch, cx);
            } else {
                self.start_all(&batch, cx);
            }
        }
        self.resume(cx);
    }

    fn resume(&mut self, cx: &mut Context) {
        if !self.call.detached {
            self.take_answers(cx);
        }
    }

    fn flush(&mut self, cx: &mut Context) -> Progress {
        if !(self.call.detached && cx.moment().forgetting) {
            self.take_answers(cx);
        }
        if self.call.detached || self.running.is_empty() { Progress::Done } else { Progress::Waiting }
    }

    fn save(&mut self, whole: bool, cx: &mut Context) {
        if whole {
            saving::in_batches(&self.remembered, |slots| {
                let entries = slots.iter().filter_map(|&slot| {
                    let (outcome, rows) = &self.memos[slot as usize];
                    let outcome = outcome.as_ref()?.get()?;
                    Some(
                        rows.iter()
                            .map(move |(&iteration, count)| (slot, outcome, i64::from(iteration), count)),
                    )
                });
                let entries: Vec<_> = entries.flatten().collect();
                let slots: Vec<u32> = entries.iter().map(|entry| entry.0).collect();
                let keys = Batch::new(
                    self.remembered.store().gather_all(&slots),
                    entries.iter().map(|e| e.3).collect(),
                );
                let rows = self.with_outcomes(keys, entries.iter().map(|entry| entry.1));
                cx.note(0, || saving::at_iterations(rows, entries.iter().map(|entry| entry.2)));
            });
        }
        self.running
            .values()
            .chain(&self.following)
            .for_each(|job| cx.note(UNFINISHED, || job.batch.clone()));
    }

    fn restore(&mut self, _: usize, batch: Batch, _: &mut Context) {
        let (keys, rest) = batch.columns.split_at(self.arguments + 2);
        let slots = self.remembered.intern(keys, batch.len());
        self.memos.resize_with(self.remembered.capacity(), Default::default);
        for (row, &slot) in slots.iter().enumerate() {
            let (outcome, rows) = &mut self.memos[slot as usize];
            *outcome =
                Some(Rc::new((rest[0].value(row), rest[1].value(row).as_str().map(String::from)).into()));
            rows.add(saving::iteration_of(&batch, keys.len() + 2, row), batch.diffs[row]);
        }
        self.forget_unused(slots);
    }

    fn state_rows(&self) -> usize {
        self.remembered.len()
    }
}
