//! The operators. Each file tells what its operator means, what it stores, and what a deletion does to it.

mod answers;
mod asof_join;
mod call;
mod concat;
mod consolidate;
mod deduplicate;
mod draft;
mod edges;
mod exchange;
mod flatten;
mod gate;
mod interval_join;
mod join;
mod recompute;
mod reduce;
mod rowwise;
mod saving;
mod sessions;
mod sort;
mod top_k;
mod unique_ids;
mod upsert;
mod waiting;
mod windows;

use std::ops::Range;
use std::sync::Arc;

use rillway_data::{Batch, Data, Mark, Value};

pub use edges::Idle;
pub use exchange::owner;

use crate::context::{Context, Operator};
use crate::plan::{Edge, Facts, Node, Op, Plan};
use crate::state::{Ordered, Payloads, Rank, RowSet};

/// What an operator is made from.
pub struct Blueprint<'a> {
    plan: &'a Plan,
    node: &'a Node,
    seed: u64,
}

impl Blueprint<'_> {
    fn input(&self, port: usize) -> Facts {
        self.plan.nodes[self.node.ports[port].edge.node].facts
    }

    /// An index over a port. With `only_grows`, it loses rows only if they are deleted from its input.
    fn ordered<R: Rank>(&self, port: usize, only_grows: bool) -> Ordered<R> {
        let keeps_all = only_grows && self.input(port).insert_only;
        let payloads = Payloads::new(self.node.ports[port].payload_types(), keeps_all, self.seed);
        Ordered::new(payloads, self.plan.durable && self.node.scope.is_none())
    }

    fn key_set(&self) -> RowSet {
        RowSet::new(self.node.key_types(), self.seed)
    }
}

pub fn build(plan: &Arc<Plan>, at: usize, seed: u64) -> Box<dyn Operator> {
    if plan.nodes[at].is_recomputed() {
        return Box::new(recompute::Recompute::new(plan, at, seed));
    }
    build_plain(plan, at, seed)
}

fn build_plain(plan: &Plan, at: usize, seed: u64) -> Box<dyn Operator> {
    let node = &plan.nodes[at];
    let blueprint = &Blueprint { plan, node, seed };
    match &node.op {
        Op::Source(_) | Op::LoopEnd { .. } => Box::new(Idle),
        Op::Sink(output) => Box::new(edges::Sink { repeats: !plan.outputs[*output].wants_ids() }),
        Op::Log(log) => Box::new(edges::LogSource(*log)),
        Op::Variable(variable) => Box::new(edges::Variable(*variable)),
        Op::Feedback(variable) => Box::new(edges::Feedback(*variable)),
        Op::Map => Box::new(rowwise::Map(node.outputs.clone())),
        Op::Filter(condition) => Box::new(rowwise::Filter::new(condition, node)),
        Op::DropErrors => Box::new(rowwise::DropErrors),
        Op::Sign(sign) => Box::new(*sign),
        Op::DropForgetting => Box::new(rowwise::DropForgetting),
        Op::Concat => Box::new(concat::Concat::default()),
        Op::Flatten => Box::new(flatten::Flatten::new(node)),
        Op::Windows(sliding) => Box::new(windows::Windows::new(*sliding, blueprint)),
        Op::Hold => Box::new(consolidate::Hold::default()),
        Op::Consolidate { whole_epoch } => Box::new(consolidate::Consolidate::new(*whole_epoch, blueprint)),
        Op::UniqueIds => Box::new(unique_ids::UniqueIds::new(blueprint)),
        Op::ToStream => Box::new(upsert::ToStream::new(blueprint)),
        Op::Upsert(replace) => Box::new(upsert::Upsert::new(*replace, blueprint)),
        Op::Reduce => Box::new(reduce::Reduce::new(blueprint)),
        Op::Join(join) => Box::new(join::HashJoin::new(*join, blueprint)),
        Op::IntervalJoin(interval) => Box::new(interval_join::IntervalJoin::new(*interval, blueprint)),
        Op::AsofJoin(asof) => Box::new(asof_join::AsofJoin::new(*asof, blueprint)),
        Op::Answers => Box::new(answers::Answers::new(blueprint)),
        Op::Sort => Box::new(sort::Sort::new(blueprint)),
        Op::TopK(top) => Box::new(top_k::Top::new(*top, blueprint)),
        Op::Deduplicate { acceptor, keep_all } => {
            Box::new(deduplicate::Deduplicate::new(*acceptor, *keep_all, blueprint))
        }
        Op::Sessions(sessions) => Box::new(sessions::SessionWindows::new(*sessions, blueprint)),
        Op::Gate(gate) => Box::new(gate::TimeGate::new(*gate, blueprint)),
        Op::Call(call) => Box::new(call::Caller::new(*call, blueprint)),
        Op::Exchange { combine } => {
            let consumer = plan.nodes.iter().find(|other| other.inputs().any(|input| input == at));
            let reduce = consumer.filter(|_| *combine).map(|node| Blueprint { plan, node, seed });
            Box::new(exchange::Exchange::new(blueprint, reduce.as_ref()))
        }
    }
}

/// Some cells of a row as a plain object, for messages. Columns that the lowering added, named `$…`, stay out.
pub fn show_row(edge: &Edge, batch: &Batch, row: usize, columns: impl IntoIterator<Item = usize>) -> Value {
    let shown = columns.into_iter().filter(|&column| !edge.columns[column].name.starts_with('$'));
    Value::object(shown.map(|column| {
        let (slot, value) = (&edge.columns[column], batch.columns[column].value(row));
        (slot.name.clone(), if matches!(value, Value::Error) { Value::Null } else { slot.ty.plain(&value) })
    }))
}

/// Drops the rows with an error in one of the first `columns` columns. It was reported where it arose.
fn without_errors(batch: Batch, columns: usize) -> Batch {
    without_errors_in(batch, 0..columns)
}

fn without_errors_in(batch: Batch, columns: Range<usize>) -> Batch {
    let checked = &batch.columns[columns];
    if !checked.iter().any(|column| column.has_errors()) {
        return batch;
    }
    batch.filter(|row| checked.iter().all(|column| column.mark(row) != Mark::Error))
}

/// The rows that have a place in time: no error in the `checked` columns, and a time that is not NaN.
/// The time is the first column after the keys.
fn timed_rows(batch: Batch, port: usize, checked: Range<usize>, cx: &mut Context) -> Batch {
    let (batch, time) = (without_errors_in(batch, checked), cx.node().key_count());
    let Data::Float(times) = batch.columns[time].data() else { return batch };
    for row in (0..batch.len()).filter(|&row| times[row].is_nan()) {
        let shown = show_row(&cx.node().ports[port].edge, &batch, row, [time]);
        cx.fail_row(format!("{}: the time is NaN", cx.node().call), shown, batch.diffs[row]);
    }
    batch.filter(|row| !times[row].is_nan())
}
