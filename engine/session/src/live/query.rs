//! One table that a live engine keeps current: a plan with a runner of its own, so that it can start late.
//!
//! A query takes each transaction as one turn. Turns queue up while it waits for an async function.

use std::collections::{BTreeMap, VecDeque};
use std::mem::take;
use std::rc::Rc;
use std::sync::Arc;

use rillway_core::state::Tally;
use rillway_core::{Plan, Runner, Settings, Step, Undo};
use rillway_data::connector::Millis;
use rillway_data::{Batch, Error, Field, Result, Type, Value, bail};

use super::input::LiveInput;
use super::ports::{Ports, SharedTrays};
use super::rows::Rows;

/// A transaction's changes, each with its input's number.
pub type Turn = Rc<Vec<(usize, Batch)>>;

pub struct Query {
    pub plan: Arc<Plan>,
    pub runner: Runner,
    pub fields: Vec<Field>,
    /// Kept for views; a subscription needs only changes.
    pub rows: Option<Rows>,
    /// When its clock next ticks.
    pub until: Option<Millis>,
    pub is_historical: bool,
    trays: SharedTrays,
    queued: VecDeque<Turn>,
    is_in_epoch: bool,
    /// How many turns have yet to end before a withdrawn one is made good.
    turns_to_mend: Option<usize>,
    has_turn: bool,
    /// The output of each epoch that is not yet published.
    epochs: Vec<Vec<Batch>>,
    seed: u64,
}

/// How a query's work went.
pub enum Trouble {
    /// Rows failed. The state is sound.
    Rows(Error),
    Fatal(Error),
}

impl Query {
    pub fn new(program: &Value, inputs: &BTreeMap<usize, Box<LiveInput>>, seed: u64) -> Result<Query> {
        let ports = Ports { inputs, trays: SharedTrays::default() };
        let plan =
            Arc::new(Plan::build(program, &ports, Settings { workers: 1, optimize: true, durable: false })?);
        if plan.shows_incidents() && ports.trays.lock().inputs.is_empty() {
            bail!(
                "in a live engine each table has operators of its own, so rw.errorLog() and rw.lateRows() cannot \
                 see into the others; under onError: \"continue\", a failed cell is an Error in its own view"
            );
        }
        let runner = Runner::new(plan.clone(), plan.open()?.remove(0), seed, None);
        let trays = ports.trays.lock();
        let (fields, rows) = (trays.fields.clone(), trays.has_ids.then(|| Rows::new(&trays.fields, seed)));
        Ok(Query {
            is_historical: plan.depends_on_history(),
            plan,
            runner,
            fields,
            rows,
            until: None,
            trays: ports.trays.clone(),
            queued: VecDeque::new(),
            is_in_epoch: false,
            turns_to_mend: None,
            has_turn: false,
            epochs: Vec::new(),
            seed,
        })
    }

    /// The numbers of the inputs that it reads.
    pub fn inputs(&self) -> Vec<usize> {
        let mut inputs: Vec<usize> = Vec::new();
        for (input, _) in &self.trays.lock().inputs {
            inputs.extend((!inputs.contains(input)).then_some(input));
        }
        inputs
    }

    /// Returns whether it can start on the turn at once.
    pub fn give(&mut self, turn: Turn) -> bool {
        self.queued.push_back(turn);
        self.queued.len() == 1 && !self.is_in_epoch
    }

    /// Takes back the last turn given. Returns whether it had begun, in which case `inverse` follows it, and
    /// only what the two leave together is published.
    pub fn withdraw(&mut self, inverse: &Turn) -> bool {
        let has_begun = self.queued.pop_back().is_none();
        if has_begun {
            self.turns_to_mend = Some(1 + usize::from(self.has_turn));
            self.queued.push_back(inverse.clone());
        }
        has_begun
    }

    /// Works until it needs calls answered or has nothing to do. Returns the first trouble.
    pub fn work(&mut self, now: Millis) -> Option<Trouble> {
        let mut trouble = None;
        loop {
            if !self.is_in_epoch {
                self.begin_turn();
            }
            match self.runner.step(now) {
                Ok(Step::Working) => self.is_in_epoch = true,
                Ok(Step::Epoch(_)) => self.end_epoch(),
                Ok(Step::Waiting) => {
                    self.is_in_epoch = true;
                    return trouble;
                }
                Ok(Step::Idle { until }) => {
                    self.until = until;
                    return trouble;
                }
                Ok(Step::Done) => return trouble,
                Err(error) if self.runner.publish_anyway() => {
                    trouble = trouble.or(self.turns_to_mend.is_none().then_some(Trouble::Rows(error)));
                    self.end_epoch();
                }
                Err(error) => return Some(Trouble::Fatal(error)),
            }
        }
    }

    pub fn take_epochs(&mut self) -> Vec<Vec<Batch>> {
        if self.turns_to_mend.is_some() { Vec::new() } else { take(&mut self.epochs) }
    }

    fn begin_turn(&mut self) {
        self.runner.undo = if self.turns_to_mend == Some(1) { Undo::Now } else { Undo::Possibly };
        let Some(turn) = self.queued.pop_front() else { return };
        for (input, tray) in &mut self.trays.lock().inputs {
            tray.extend(turn.iter().filter(|(changed, _)| changed == input).map(|(_, batch)| batch.clone()));
        }
        self.has_turn = true;
    }

    fn end_epoch(&mut self) {
        self.is_in_epoch = false;
        let output = take(&mut self.trays.lock().output);
        self.epochs.extend((!output.is_empty()).then_some(output));
        let had_turn = take(&mut self.has_turn);
        self.turns_to_mend = self.turns_to_mend.map(|turns| turns - usize::from(had_turn));
        if self.turns_to_mend.take_if(|turns| *turns == 0).is_some() {
            // Something is left only where a function that claims to be deterministic is not.
            let ids = self.rows.as_ref().map(|_| &Type::Pointer);
            let mut tally = Tally::new(self.fields.iter().map(|field| &field.ty).chain(ids), self.seed);
            self.epochs.drain(..).flatten().for_each(|batch| tally.add(batch));
            let mut left = Vec::new();
            tally.drain(&mut |batch| left.push(batch));
            self.epochs.extend((!left.is_empty()).then_some(left));
        }
    }
}
