//! Runs a keyed operator inside a loop, so that the operator itself knows nothing of iterations.
//!
//! Each key has a history of its input and of its output over the iteration number. When a key changes, a fresh
//! operator gets its rows as of this iteration, and the result is compared with the output so far. The key is
//! then due again at the next iteration in which it has history, since earlier epochs decided that without
//! knowing of this change. Resuming from the last fixed point instead would be wrong under deletions.

use std::collections::BTreeMap;
use std::sync::Arc;

use rillway_data::{BATCH_ROWS, Batch, Diff, sort};

use super::{build_plain, saving};
use crate::context::{Context, Operator, Progress};
use crate::plan::Plan;
use crate::state::{History, RowSet, net};

pub struct Recompute {
    plan: Arc<Plan>,
    node: usize,
    seed: u64,
    keys: RowSet,
    inputs: Vec<History>,
    /// For each port, the changes that have yet to enter its history. They go in key by
    /// key, just before the key is read, so that each bucket is fetched once.
    arrived: Vec<Vec<(u64, Diff)>>,
    output: History,
    /// The keys to visit in this iteration, and a flag for each key.
    due: Vec<u32>,
    is_due: Vec<bool>,
    later: BTreeMap<u32, Vec<u32>>,
    round: Option<Round>,
}

/// The recomputation of some keys. It outlasts a flush only if the operator calls a user function.
struct Round {
    operator: Box<dyn Operator>,
    keys: Vec<u32>,
    results: Vec<Batch>,
    /// At first, the negated output so far.
    changes: Vec<(u64, Diff)>,
}

/// A row as one number, which sorts faster than a pair.
fn pack(key: u32, payload: u32) -> u64 {
    u64::from(key) << 32 | u64::from(payload)
}

fn changes_of(keys: &[u32], payloads: Vec<u32>, batch: &Batch) -> impl Iterator<Item = (u64, Diff)> {
    keys.iter()
        .zip(payloads)
        .zip(batch.diffs.iter())
        .map(|((&key, payload), &diff)| (pack(key, payload), diff))
}

#[derive(Default)]
struct Rows {
    keys: Vec<u32>,
    payloads: Vec<u32>,
    diffs: Vec<Diff>,
}

impl Rows {
    fn push(&mut self, key: u32, payload: u32, diff: Diff) {
        self.keys.push(key);
        self.payloads.push(payload);
        self.diffs.push(diff);
    }

    fn into_batch(self, keys: &RowSet, history: &History) -> Batch {
        let payload = history.payloads.store().gather_all(&self.payloads);
        Batch::new(keys.store().gather_all(&self.keys).chain(payload), self.diffs)
    }
}

impl Recompute {
    pub fn new(plan: &Arc<Plan>, at: usize, seed: u64) -> Recompute {
        let node = &plan.nodes[at];
        let keys = node.key_count();
        Recompute {
            plan: plan.clone(),
            node: at,
            seed,
            keys: RowSet::new(node.key_types(), seed),
            inputs: node
                .ports
                .iter()
                .map(|port| History::new(port.edge.types().skip(keys), false, seed))
                .collect(),
            output: History::new(&node.types[keys..], false, seed),
            arrived: vec![Vec::new(); node.ports.len()],
            due: Vec::new(),
            is_due: Vec::new(),
            later: BTreeMap::new(),
            round: None,
        }
    }

    fn make_due(&mut self, keys: &[u32]) {
        self.is_due.resize(self.keys.capacity(), false);
        let fresh = Batch::rows_where(keys.len(), |row| {
            !std::mem::replace(&mut self.is_due[keys[row] as usize], true)
        });
        self.due.extend(fresh.into_iter().map(|row| keys[row as usize]));
    }

    /// Takes due keys until their rows fill a batch, and gives those to a fresh operator.
    fn start(&mut self, cx: &mut Context) -> Round {
        let now = cx.moment().iteration;
        let operator = build_plain(&self.plan, self.node, self.seed);
        let mut round = Round { operator, keys: Vec::new(), results: Vec::new(), changes: Vec::new() };
        let mut inputs: Vec<Rows> = self.inputs.iter().map(|_| Rows::default()).collect();
        while inputs[0].diffs.len().max(round.keys.len()) < BATCH_ROWS
            && let Some(key) = self.due.pop()
        {
            const AHEAD: usize = 64;
            if round.keys.len().is_multiple_of(AHEAD) {
                let coming = &self.due[self.due.len().saturating_sub(AHEAD)..];
                self.inputs.iter().chain([&self.output]).for_each(|history| history.warm(coming));
            }
            self.is_due[key as usize] = false;
            let mut next = u32::MAX;
            for ((history, arrived), rows) in self.inputs.iter_mut().zip(&mut self.arrived).zip(&mut inputs) {
                while let Some((row, diff)) = arrived.pop_if(|change| change.0 >> 32 == key.into()) {
                    history.add(key, row as u32, now, diff);
                }
                history.visit(key, now, |payload, iteration, count| match iteration == now {
                    true if count > 0 => rows.push(key, payload, count),
                    true => {}
                    false => next = next.min(iteration),
                });
            }
            self.output.visit(key, now, |payload, iteration, count| match iteration == now {
                true => round.changes.push((pack(key, payload), -count)),
                false => next = next.min(iteration),
            });
            if next != u32::MAX {
                self.later.entry(next).or_default().push(key);
            }
            round.keys.push(key);
        }
        for (port, (rows, history)) in inputs.into_iter().zip(&self.inputs).enumerate() {
            if !rows.diffs.is_empty() {
                round.operator.push(
                    port,
                    rows.into_batch(&self.keys, history),
                    &mut cx.capture(&mut round.results),
                );
            }
        }
        round
    }

    fn conclude(&mut self, Round { keys, results, mut changes, .. }: Round, cx: &mut Context) {
        for batch in results {
            let (key_columns, payload) = batch.columns.split_at(cx.node().key_count());
            let keys = self.keys.find(key_columns, batch.len());
            let payloads = self.output.payloads.intern(payload, batch.len());
            changes.extend(changes_of(&keys, payloads, &batch));
        }
        // The old output and the new are each in order already, which a stable sort makes use of.
        rillway_data::sort::stable(&mut changes, |a, b| a.0.cmp(&b.0));
        net(&mut changes, |&row| self.output.payloads.discard(row as u32));
        self.output.grow(self.keys.capacity());
        let mut rows = Rows::default();
        for (row, diff) in changes {
            let (key, payload) = ((row >> 32) as u32, row as u32);
            self.output.add(key, payload, cx.moment().iteration, diff);
            rows.push(key, payload, diff);
        }
        let batch = rows.into_batch(&self.keys, &self.output);
        saving::note_at(self.inputs.len(), &batch, cx.moment().iteration, cx);
        cx.emit(batch);
        self.free(keys);
    }

    fn free(&mut self, keys: Vec<u32>) {
        for key in keys {
            if !self.output.has(key) && !self.inputs.iter().any(|history| history.has(key)) {
                self.keys.remove(key);
            }
        }
    }
}

impl Operator for Recompute {
    fn push(&mut self, port: usize, batch: Batch, cx: &mut Context) {
        let (key_columns, payload) = batch.columns.split_at(cx.node().key_count());
        let keys = self.keys.intern(key_columns, batch.len());
        let payloads = self.inputs[port].payloads.intern(payload, batch.len());
        self.arrived[port].extend(changes_of(&keys, payloads, &batch));
        saving::note_at(port, &batch, cx.moment().iteration, cx);
        self.make_due(&keys);
    }

    fn flush(&mut self, cx: &mut Context) -> Progress {
        if self.round.is_none() {
            let again = self.later.remove(&cx.moment().iteration).unwrap_or_default();
            self.make_due(&again);
            sort::unstable(&mut self.due, Ord::cmp);
            for (arrived, history) in self.arrived.iter_mut().zip(&mut self.inputs) {
                net(arrived, |&row| history.payloads.discard(row as u32));
                history.grow(self.keys.capacity());
            }
        }
        while self.round.is_some() || !self.due.is_empty() {
            let mut round = self.round.take().unwrap_or_else(|| self.start(cx));
            if round.operator.flush(&mut cx.capture(&mut round.results)) == Progress::Waiting {
                self.round = Some(round);
                return Progress::Waiting;
            }
            self.conclude(round, cx);
        }
        self.inputs.iter_mut().chain([&mut self.output]).for_each(|history| history.payloads.sweep());
        Progress::Done
    }

    fn next_iteration(&self) -> Option<u32> {
        self.later.keys().next().copied()
    }

    fn save(&mut self, whole: bool, cx: &mut Context) {
        for (lane, history) in self.inputs.iter().chain([&self.output]).enumerate().filter(|_| whole) {
            saving::save_history(lane, history, &self.keys, cx);
        }
    }

    fn restore(&mut self, lane: usize, batch: Batch, _: &mut Context) {
        let history = self.inputs.get_mut(lane).unwrap_or(&mut self.output);
        let keys = saving::restore_history(history, &mut self.keys, &batch);
        self.free(keys);
    }

    fn state_rows(&self) -> usize {
        self.inputs.iter().chain([&self.output]).map(History::len).sum()
    }
}
