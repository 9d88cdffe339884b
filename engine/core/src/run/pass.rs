//! One pass over the plan: each node that has work is finished in turn, and loops go round.

use rillway_data::{Error, Result, Value};

use super::{Runner, Step};
use crate::context::{Progress, visit};
use crate::operators::{Idle, show_row};
use crate::plan::Op;
use crate::state::OPEN;

/// A loop without a `limit` stops here with an error.
const MAX_ITERATIONS: u32 = 10_000;
/// How many batches or iterations one step takes on before the host gets a turn.
const SLICE: usize = 16;

impl Runner {
    pub(super) fn begin_pass(&mut self) {
        self.shared.moment.cursor = 0;
        self.always.iter().for_each(|&node| self.shared.mark(node));
    }

    /// Carries the pass on. `None` when it is over.
    pub(super) fn advance(&mut self) -> Result<Option<Step>> {
        let mut work = 0;
        loop {
            self.deliver();
            if let Some(error) = self.shared.failure.take() {
                return Err(error);
            }
            let Some(node) = self.next_dirty() else { return Ok(None) };
            if work == SLICE {
                return Ok(Some(Step::Working));
            }
            self.shared.moment.cursor = node;
            let progress = match self.shared.plan.nodes[node].op {
                Op::Source(_) if self.shared.links.is_congested() || self.shared.calls.is_backlogged() => {
                    Progress::Waiting
                }
                Op::Source(_) => match self.read(node)? {
                    true => {
                        work += 1;
                        continue;
                    }
                    false => Progress::Done,
                },
                Op::LoopEnd { limit } => match self.repeat(node, limit)? {
                    Some(true) => {
                        work += 1;
                        continue;
                    }
                    Some(false) => Progress::Done,
                    None => Progress::Waiting,
                },
                _ => visit(&mut self.stations[node..], node, &mut self.shared, |op, cx| op.flush(cx)),
            };
            if progress == Progress::Waiting {
                return self.shared.failure.take().map_or(Ok(Some(Step::Waiting)), Err);
            }
            self.finish(node);
        }
    }

    fn next_dirty(&self) -> Option<usize> {
        let first = self.shared.moment.cursor / 64;
        let (word, bits) = self.shared.dirty.iter().enumerate().skip(first).find(|(_, bits)| **bits != 0)?;
        Some(word * 64 + bits.trailing_zeros() as usize)
    }

    fn finish(&mut self, node: usize) {
        self.shared.dirty[node / 64] &= !(1 << (node % 64));
        self.shared.moment.cursor = node + 1;
        if let Some(end) = self.loop_ends[node].filter(|&end| end != node) {
            self.shared.mark(end);
        }
        let planned = &self.shared.plan.nodes[node];
        if planned.facts.once {
            self.always.retain(|&other| other != node);
        }
        if planned.facts.once
            && (planned.op.is_function_of_state() || matches!(planned.op, Op::Join(_) | Op::Upsert(_)))
        {
            self.stations[node].operator = Box::new(Idle);
        }
    }

    /// Hands on the rows that other workers sent, and the answers to calls.
    pub(super) fn deliver(&mut self) {
        while let Some(parcel) = self.shared.links.next_parcel() {
            let stations = &mut self.stations[parcel.node..];
            visit(stations, parcel.node, &mut self.shared, |_, cx| cx.emit_on(parcel.lane, parcel.batch));
        }
        while let Some(node) = self.shared.calls.answered.pop() {
            visit(&mut self.stations[node..], node, &mut self.shared, |operator, cx| operator.resume(cx));
        }
    }

    /// Sends one batch of a source on its way. False if it has no more in this epoch.
    fn read(&mut self, node: usize) -> Result<bool> {
        let Some(source) = self.sources.iter_mut().find(|source| source.node == node) else {
            return Ok(false);
        };
        let mut rejects = Vec::new();
        let batch =
            source.reader.read(&mut rejects).map_err(|error| error.at(&self.shared.plan.nodes[node].site))?;
        let more = batch.is_some();
        visit(&mut self.stations[node..], node, &mut self.shared, |_, cx| {
            rejects.into_iter().for_each(|reject| cx.fail_row(reject.message, reject.record.into(), 1));
            batch.into_iter().for_each(|batch| cx.emit(batch));
        });
        Ok(more)
    }

    /// At the end of a loop's body: whether there is another iteration, or `None` while the workers differ.
    fn repeat(&mut self, end: usize, limit: Option<u32>) -> Result<Option<bool>> {
        let start =
            self.loop_ends[..=end].iter().rposition(|other| *other != Some(end)).map_or(0, |at| at + 1);
        let is_fed = self.shared.feedback.iter().any(|batches| !batches.is_empty());
        let wanted = self.stations[start..end].iter().filter_map(|station| station.operator.next_iteration());
        let next = wanted.chain(is_fed.then_some(self.shared.moment.iteration + 1)).min();
        let Some([next, _]) = self.shared.links.agree([next.map_or(i64::MIN, |next| -i64::from(next)), 0])
        else {
            return Ok(None);
        };
        let next =
            u32::try_from(next.unsigned_abs()).ok().filter(|&next| limit.is_none_or(|limit| next < limit));
        if limit.is_none() && next > Some(MAX_ITERATIONS) && is_fed {
            return Err(self.divergence(end));
        }
        if next >= Some(OPEN) {
            let message = format!("a loop can run at most {OPEN} iterations, whatever its `limit`");
            return Err(Error::new(message).at(&self.shared.plan.nodes[end].site));
        }
        self.shared.moment.iteration = next.unwrap_or(0);
        if next.is_none() {
            self.shared.feedback.iter_mut().for_each(Vec::clear);
            return Ok(Some(false));
        }
        self.shared.moment.cursor = start;
        for node in start..end {
            let op = &self.shared.plan.nodes[node].op;
            let meets = self.shared.links.workers() > 1 && op.meets_other_workers();
            if meets || matches!(op, Op::Variable(_)) || self.stations[node].operator.next_iteration() == next
            {
                self.shared.mark(node);
            }
        }
        Ok(Some(true))
    }

    fn divergence(&self, end: usize) -> Error {
        const SHOWN: usize = 4;
        let nodes = &self.shared.plan.nodes;
        let changes = nodes.iter().flat_map(|node| {
            let batches =
                if let Op::Feedback(variable) = node.op { &self.shared.feedback[variable][..] } else { &[] };
            let rows = batches.iter().flat_map(|batch| (0..batch.len()).map(move |row| (batch, row)));
            rows.map(|(batch, row)| {
                (batch.diffs[row], show_row(&node.ports[0].edge, batch, row, 0..batch.columns.len()))
            })
        });
        let show = |(diff, row): (i64, Value)| format!("\n  {} {row}", if diff > 0 { '+' } else { '-' });
        let message = format!(
            "the loop has not reached a fixed point after {MAX_ITERATIONS} iterations; \
             give it a `limit` to run a set number of steps. Rows that keep changing:{}\n",
            changes.take(SHOWN).map(show).collect::<String>()
        );
        Error::new(message).at(&nodes[end].site)
    }
}
