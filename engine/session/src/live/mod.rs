//! `rw.live()`: an engine that works on the script's thread, a transaction at a time.
//!
//! Writes are checked and staged one by one. `commit` applies them to the inputs and puts the changes on
//! trial: every query that reads them works them through, and only then is anything published. If rows fail,
//! the inverse changes follow, and the script gets `failed`.
//!
//! A reply that holds `call` events is unfinished: the script answers those that it can at once, and sends
//! `proceed`. A query that still waits after that has an async function. It publishes later, and by then a
//! failure of its rows is too late to undo.

mod index;
mod input;
mod ports;
mod query;
mod rows;
mod selection;
mod sorted;
mod trial;

use std::collections::BTreeMap;
use std::mem::take;
use std::rc::Rc;

use input::{LiveInput, Write};
pub(crate) use ports::Port;
use query::Query;
use rillway_data::connector::{Millis, Time};
use rillway_data::{Column, Result, Type, Value, bail, sort};
use rows::Rows;
use trial::Trial;

use crate::functions::Functions;
use crate::message::number;
use crate::{Event, Request, calls};

pub struct Live {
    inputs: BTreeMap<usize, Box<LiveInput>>,
    queries: BTreeMap<usize, Box<Query>>,
    /// With the numbers of their inputs.
    staged: Vec<(usize, Write)>,
    trial: Option<Trial>,
    /// The queries that have work to do, those that may have something to publish, and those with a clock.
    due: Vec<usize>,
    worked: Vec<usize>,
    timed: Vec<usize>,
    functions: Functions,
    /// What the script was last told: whether calls are open, and when to send `proceed`.
    status: (bool, Option<Millis>),
    time: Time,
    seed: u64,
}

impl Live {
    pub fn new(seed: u64) -> Live {
        let (inputs, queries, staged, trial, due, worked, timed, status) = Default::default();
        let functions = Functions::new(seed, None);
        Live { inputs, queries, staged, trial, due, worked, timed, functions, status, time: 0, seed }
    }

    /// A request that fails changes nothing.
    pub fn send(&mut self, request: Request, now: Millis) -> Result<Vec<Event>> {
        let (mut events, target) = (Vec::new(), request.target);
        match &*request.kind {
            "input" => {
                self.inputs
                    .insert(target, LiveInput::new(&request.detail, self.inputs.len(), self.seed)?.into());
            }
            "put" | "delete" => {
                let Some(input) = self.inputs.get(&target) else { bail!("there is no such input") };
                self.staged.push((target, input.check(request)?));
            }
            "discard" => self.staged.truncate(target),
            "commit" => {
                self.commit();
                self.proceed(now, &mut events)?;
            }
            "open" => {
                self.open(target, &request.detail)?;
                self.proceed(now, &mut events)?;
            }
            "close" => self.close(target),
            "results" => calls::finish(&mut self.functions, request, now)?,
            "proceed" => self.proceed(now, &mut events)?,
            "view" => {
                let field = |name| request.detail.get(name).unwrap_or(&Value::Null);
                self.rows(target)?.open(number(field("view"))?, field("options"))?;
            }
            "read" => self.rows(target)?.read(number(&request.detail)?, &mut events),
            "closeView" => self.rows(target)?.close(number(&request.detail)?),
            other => bail!("a live engine takes no request \"{other}\""),
        }
        Ok(events)
    }

    fn rows(&mut self, query: usize) -> Result<&mut Rows> {
        let rows = self.queries.get_mut(&query).and_then(|query| query.rows.as_mut());
        rows.ok_or_else(|| "there is no such view".to_owned().into())
    }

    fn open(&mut self, number: usize, program: &Value) -> Result<()> {
        let query = Query::new(program, &self.inputs, self.seed)?;
        query.plan.functions().iter().try_for_each(|function| self.functions.prepare(function))?;
        let mut rows = Vec::new();
        let inputs = query.inputs();
        for input in &inputs {
            rows.extend(self.inputs[input].current()?.into_iter().map(|batch| (*input, batch)));
        }
        for input in &inputs {
            self.inputs.entry(*input).and_modify(|input| input.queries.push(number));
        }
        self.queries.insert(number, Box::new(query));
        self.trial = Some(Trial::of_opening(number, Rc::new(rows)));
        Ok(())
    }

    fn close(&mut self, number: usize) {
        for input in self.queries.remove(&number).iter().flat_map(|query| query.inputs()) {
            self.inputs.entry(input).and_modify(|input| input.queries.retain(|other| *other != number));
        }
        self.timed.retain(|other| *other != number);
        self.functions.abandon(number);
        self.functions.tidy();
    }

    fn commit(&mut self) {
        let (mut changes, mut inputs, mut readers) = (Vec::new(), Vec::new(), Vec::new());
        for run in self.staged.chunk_by(|a, b| a.0 == b.0).filter(|run| run.len() > 1) {
            let rows =
                |(_, write): &(_, Write)| if let Write::Put(columns) = write { columns[0].len() } else { 0 };
            self.inputs.entry(run[0].0).and_modify(|input| input.reserve(run.iter().map(rows).sum()));
        }
        for (number, write) in take(&mut self.staged) {
            let Some(input) = self.inputs.get_mut(&number) else { continue };
            let batch = input.apply(write);
            if !batch.is_empty() && !inputs.contains(&number) {
                inputs.push(number);
                readers.extend(&input.queries);
            }
            changes.extend((!batch.is_empty()).then_some((number, batch)));
        }
        sort::unstable(&mut readers, Ord::cmp);
        readers.dedup();
        let (historical, others) = readers.into_iter().partition(|number| self.queries[number].is_historical);
        self.trial = Some(Trial::of_transaction(Rc::new(changes), others, historical));
    }

    /// Works until the script has to call functions, or else to the end, and then publishes.
    fn proceed(&mut self, now: Millis, events: &mut Vec<Event>) -> Result<()> {
        let is_due = |number: &&usize| self.queries[number].until.is_some_and(|until| until <= now);
        self.due.extend(self.timed.iter().filter(is_due));
        loop {
            let before = events.len();
            calls::start(&mut self.functions, now, events);
            if events.len() > before {
                return Ok(());
            }
            while let Some((number, answer)) = self.functions.next_answer() {
                if let Some(query) = self.queries.get_mut(&number) {
                    query.runner.answer(answer);
                    self.due.push(number);
                }
            }
            if self.due.is_empty() && !self.advance_trial(events) {
                break;
            }
            for number in take(&mut self.due) {
                self.work(number, now, events)?;
            }
        }
        self.publish(events);
        let ticks = self.timed.iter().filter_map(|number| self.queries[number].until);
        let status = (!self.functions.is_idle(), ticks.chain(self.functions.deadline()).min());
        if std::mem::replace(&mut self.status, status) != status || status.1.is_some() {
            let delay = status.1.map_or(Value::Null, |at| Value::Int(at - now));
            events.push(Event::new("status", status.0.into(), delay));
        }
        Ok(())
    }

    fn work(&mut self, number: usize, now: Millis, events: &mut Vec<Event>) -> Result<()> {
        let Some(query) = self.queries.get_mut(&number) else { return Ok(()) };
        let trouble = query.work(now);
        for call in query.runner.take_calls() {
            self.functions.submit(number, &query.plan.functions()[call.function], call, false, now)?;
        }
        events
            .extend(query.runner.take_warnings().into_iter().map(|text| Event::new("warning", number, text)));
        if query.until.is_some() && !self.timed.contains(&number) {
            self.timed.push(number);
        }
        self.worked.push(number);
        trouble.into_iter().for_each(|trouble| self.hear(number, trouble, events));
        Ok(())
    }

    /// Adds `changed` for each view that shows other rows, and `changes` for each epoch of a subscription.
    fn publish(&mut self, events: &mut Vec<Event>) {
        let before = self.time;
        for number in take(&mut self.worked) {
            let Some(query) = self.queries.get_mut(&number) else { continue };
            let epochs = query.take_epochs();
            self.time = self.time.max(before + epochs.len() as Time);
            if let Some(rows) = query.rows.as_mut().filter(|_| !epochs.is_empty()) {
                let changed = &mut |view| events.push(Event::new("changed", view, Value::Null));
                rows.apply(epochs.into_iter().flatten(), changed);
                continue;
            }
            for (time, batches) in (before + 1..).zip(epochs) {
                events.extend(batches.iter().filter(|batch| !batch.is_empty()).map(|batch| {
                    let diffs = Column::ints(batch.diffs.to_vec());
                    Event::new("changes", number, time)
                        .with_rows(&query.fields, batch)
                        .with_column(Type::Int, diffs)
                }));
            }
        }
    }
}
