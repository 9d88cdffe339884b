//! What an operator is, and what it may do while it runs.

mod calls;
mod incidents;
mod journal;
mod links;

use std::sync::Arc;

use rillway_data::connector::{Time, Writer};
use rillway_data::{Batch, Column, Diff, Error, Value};

pub(crate) use calls::Calls;
pub use calls::{CallAnswer, CallRequest, Ticket};
pub(crate) use incidents::{Incident, Incidents};
pub use journal::Piece;
pub(crate) use journal::{COMMON, Journal, UNFINISHED};
use links::Parcel;
pub(crate) use links::{Links, Word};
pub use links::{Mesh, Message};

use crate::plan::{Log, Node, Plan};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    Done,
    /// It needs an answer or the other workers, and wants the same call again.
    Waiting,
}

/// An operator gets an epoch's batches on its ports in any order, and is then flushed. It is only visited in a
/// pass that brings it rows, unless it asks for more.
pub(crate) trait Operator {
    fn push(&mut self, port: usize, batch: Batch, cx: &mut Context);

    /// All inputs are complete for this pass, and after it the output must be.
    fn flush(&mut self, _cx: &mut Context) -> Progress {
        Progress::Done
    }

    /// An answer to one of its calls has come.
    fn resume(&mut self, _cx: &mut Context) {}

    /// In a loop: the next iteration in which it has work even without input.
    fn next_iteration(&self) -> Option<u32> {
        None
    }

    /// Whether it holds rows that must come out when the input ends.
    fn holds_rows(&self) -> bool {
        false
    }

    /// Notes its whole state in the journal, or else only what it has not noted as it went.
    fn save(&mut self, _whole: bool, _cx: &mut Context) {}

    /// Takes in rows that it had noted. Nothing that it emits or notes meanwhile has any effect.
    fn restore(&mut self, _lane: usize, _batch: Batch, _cx: &mut Context) {}

    /// How many rows a save of its changes would add to the journal.
    fn unsaved_rows(&self) -> usize {
        0
    }

    fn state_rows(&self) -> usize {
        0
    }

    /// As a physical value of its time column.
    fn watermark(&self) -> Option<Value> {
        None
    }
}

/// Whether the host takes epochs back, by following one with its inverse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Undo {
    #[default]
    Never,
    Possibly,
    /// This epoch is the inverse of the last.
    Now,
}

/// Where the run stands.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Moment {
    pub undo: Undo,
    /// Counts epochs from 0.
    pub epoch: i64,
    pub time: Time,
    /// The half step after an epoch, in which marked forgetting happens.
    pub forgetting: bool,
    pub half_step_follows: bool,
    /// The epoch after the input has ended, which empties the buffers.
    pub closing: bool,
    pub iteration: u32,
    /// Nodes before this one are finished for the pass.
    pub cursor: usize,
}

/// What the operators of one worker share.
pub(crate) struct Shared {
    pub plan: Arc<Plan>,
    pub moment: Moment,
    pub links: Links,
    pub calls: Calls,
    pub incidents: Incidents,
    /// The nodes that this pass has yet to flush, a bit each.
    pub dirty: Vec<u64>,
    /// The nodes that asked for a flush in the half step.
    pub forgetters: Vec<usize>,
    /// For each loop variable, its changes in the next iteration.
    pub feedback: Vec<Vec<Batch>>,
    pub writers: Vec<(usize, Box<dyn Writer>)>,
    /// Only in a durable plan, and only while it is smaller than the state.
    pub journal: Option<Journal>,
    /// What ends the run whatever `onError` says.
    pub failure: Option<Error>,
}

impl Shared {
    pub fn mark(&mut self, node: usize) {
        self.dirty[node / 64] |= 1 << (node % 64);
    }
}

pub(crate) struct Route {
    pub node: usize,
    pub port: usize,
    /// `None` if the consumer takes the columns as they are.
    pub columns: Option<Vec<usize>>,
}

pub(crate) struct Station {
    pub operator: Box<dyn Operator>,
    pub routes: Vec<Route>,
    pub rows_in: u64,
    pub rows_out: u64,
}

pub(crate) struct Context<'a> {
    shared: &'a mut Shared,
    node: usize,
    routes: &'a [Route],
    rows_out: &'a mut u64,
    /// The stations after `node`.
    later: &'a mut [Station],
    captured: Option<&'a mut Vec<Batch>>,
}

/// Runs `action` on the operator of `node`, which is the first of `stations`.
pub(crate) fn visit<T>(
    stations: &mut [Station],
    node: usize,
    shared: &mut Shared,
    action: impl FnOnce(&mut dyn Operator, &mut Context) -> T,
) -> T {
    let (own, later) = stations.split_at_mut(1);
    let Station { operator, routes, rows_out, .. } = &mut own[0];
    action(operator.as_mut(), &mut Context { shared, node, routes, rows_out, later, captured: None })
}

impl Context<'_> {
    /// Hands a batch to the consumers, which deal with it before this returns.
    pub fn emit(&mut self, batch: Batch) {
        self.emit_on(0, batch);
    }

    /// A lane other than 0 reaches a further port of the consumer, with the columns as they are.
    pub fn emit_on(&mut self, lane: usize, mut batch: Batch) {
        if batch.is_empty() || self.shared.failure.is_some() {
            return;
        }
        if let Some(captured) = &mut self.captured {
            return captured.push(batch);
        }
        *self.rows_out += batch.len() as u64;
        for (at, route) in self.routes.iter().enumerate() {
            let routed = match &route.columns {
                Some(columns) if lane == 0 => batch.project(columns),
                _ if at + 1 < self.routes.len() => batch.clone(),
                _ => Batch { columns: std::mem::take(&mut batch.columns), diffs: batch.diffs.clone() },
            };
            let stations = &mut self.later[route.node - self.node - 1..];
            stations[0].rows_in += routed.len() as u64;
            self.shared.mark(route.node);
            visit(stations, route.node, self.shared, |operator, cx| {
                operator.push(route.port + lane, routed, cx)
            });
        }
    }

    /// A context for an operator inside this one, whose output goes to `captured`.
    pub fn capture<'b>(&'b mut self, captured: &'b mut Vec<Batch>) -> Context<'b> {
        let (shared, rows_out) = (&mut *self.shared, &mut *self.rows_out);
        Context { shared, node: self.node, routes: &[], rows_out, later: &mut [], captured: Some(captured) }
    }

    /// Whether changes to the state are to be noted.
    pub fn is_journalled(&self) -> bool {
        self.shared.journal.is_some() && self.captured.is_none()
    }

    /// Notes rows of the operator's state, or changes to them. They are made only if they are wanted.
    pub fn note(&mut self, lane: usize, rows: impl FnOnce() -> Batch) {
        if let Some(journal) = self.shared.journal.as_mut().filter(|_| self.captured.is_none())
            && let Some(operator) = self.shared.plan.nodes[self.node].id
            && let Some(batch) = Some(rows()).filter(|batch| !batch.is_empty())
        {
            journal.add(Piece { operator, lane, batch });
        }
    }

    pub fn moment(&self) -> &Moment {
        &self.shared.moment
    }

    pub fn node(&self) -> &Node {
        &self.shared.plan.nodes[self.node]
    }

    /// Whether a port has had all its rows of this pass.
    pub fn is_complete(&self, port: usize) -> bool {
        self.node().ports[port].edge.node < self.shared.moment.cursor
    }

    /// Reports that a row failed, or with a negative diff that a failed row has gone.
    pub fn fail_row(&mut self, message: String, row: Value, diff: Diff) {
        let incident = Incident { site: self.node().site.clone(), message, row };
        let (node, nodes) = (self.node(), &self.shared.plan.nodes);
        // A bad record is never taken back, nor is a row that only insertions have made.
        if !node.inputs().all(|input| nodes[input].facts.insert_only) || node.keys.is_some() {
            self.shared.incidents.fail(self.node, self.shared.moment.iteration, incident, diff);
        } else if let Err(error) = self.shared.incidents.fail_for_good(self.node, incident, diff) {
            self.abort(error);
        }
    }

    /// Counts a row as dropped for being late. `describe` gives the message and the row.
    pub fn drop_late(&mut self, diff: Diff, describe: impl FnOnce(&Node) -> (String, Value)) {
        let node = &self.shared.plan.nodes[self.node];
        self.shared.incidents.drop_late(diff, || {
            let (message, row) = describe(node);
            Incident { site: node.site.clone(), message, row }
        });
    }

    pub fn take_log(&mut self, log: Log) -> Vec<(Incident, Diff)> {
        self.shared.incidents.logs[log as usize].as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Ends the run.
    pub fn abort(&mut self, error: Error) {
        let error = error.at(&self.node().site);
        self.shared.failure.get_or_insert(error);
    }

    pub fn call(&mut self, function: usize, arguments: Vec<Arc<Column>>, rows: usize) -> Ticket {
        self.shared.calls.request(self.node, function, arguments, rows)
    }

    /// An answer to one of this operator's calls.
    pub fn take_answer(&mut self, ticket: Ticket) -> Option<CallAnswer> {
        self.shared.calls.take(self.node, ticket)
    }

    /// One of this operator's calls that has been answered.
    pub fn answered(&self) -> Option<Ticket> {
        self.shared.calls.first_answered(self.node)
    }

    /// The largest of each number over all workers, or `None` while some have yet to say theirs.
    pub fn agree(&mut self, numbers: [i64; 2]) -> Option<[i64; 2]> {
        self.shared.links.agree(numbers)
    }

    pub fn worker(&self) -> usize {
        self.shared.links.worker
    }

    pub fn workers(&self) -> usize {
        self.shared.links.workers()
    }

    /// Emits a batch on the given worker.
    pub fn send(&mut self, worker: usize, lane: usize, batch: Batch) {
        if worker == self.shared.links.worker {
            self.emit_on(lane, batch);
        } else if !batch.is_empty() {
            self.shared.links.send(worker, Parcel { node: self.node, lane, batch });
        }
    }

    pub fn flush_in_half_step(&mut self) {
        self.shared.forgetters.push(self.node);
    }

    pub fn feedback(&mut self, variable: usize) -> &mut Vec<Batch> {
        &mut self.shared.feedback[variable]
    }

    pub fn write(&mut self, batch: &Batch) {
        let writer = self.shared.writers.iter_mut().find(|(node, _)| *node == self.node);
        if let Some(Err(error)) = writer.map(|(_, writer)| writer.write(batch, self.shared.moment.time)) {
            self.abort(error);
        }
    }
}
