//! The plan in words: what each operator does, what it keeps, and whether anything bounds that.

use std::fmt::Write;

use super::{Log, Node, Op, Origin, Plan};
use crate::operators::{Gate, Sign};

impl Plan {
    pub fn explain(&self) -> String {
        let mut text = String::new();
        let mut bounded: Vec<bool> = Vec::new();
        for (at, node) in self.nodes.iter().enumerate() {
            let forgets = match &node.op {
                Op::Gate(gate) => matches!(gate, Gate::Forget { .. }),
                Op::Sessions(sessions) => sessions.closing.is_some(),
                _ => false,
            };
            let fed_by_bounded = node.inputs().all(|input| bounded[input] || self.nodes[input].facts.once);
            let inherits = !node.ports.is_empty() && fed_by_bounded && !node.facts.once;
            let keeps_forgotten =
                matches!(node.op, Op::DropForgetting | Op::Sign(Sign::DropDeletions) | Op::ToStream);
            bounded.push(forgets || inherits && !keeps_forgotten);

            let indent = if node.scope.is_some() { "  | " } else { "" };
            let inputs: String = node.inputs().map(|input| format!(" #{input}")).collect();
            let from = if inputs.is_empty() { String::new() } else { format!("  <-{inputs}") };
            let _ =
                writeln!(text, "{:>4} {indent}{}{from}  ({})", format!("#{at}"), self.label(node), node.site);
            if let Some(state) = self.state(node) {
                let bound = match node.op {
                    _ if node.facts.once => "freed after the first epoch",
                    Op::Gate(Gate::Buffer) => "bounded by the delay",
                    _ if bounded[at] => "bounded by the cutoff",
                    _ => "not bounded",
                };
                let history = if node.scope.is_some() { ", for each iteration" } else { "" };
                let _ = writeln!(text, "     {indent}  keeps {state}{history}; {bound}");
            }
        }
        text
    }

    pub(crate) fn kind(node: &Node) -> &'static str {
        match &node.op {
            Op::Source(_) => "read",
            Op::Sink(_) => "write",
            Op::Log(Log::Errors) => "error log",
            Op::Log(Log::LateRows) => "late rows",
            Op::Map => "compute",
            Op::Filter(_) => "filter",
            Op::DropErrors => "remove errors",
            Op::Sign(Sign::DropDeletions) => "remove retractions",
            Op::Sign(Sign::Negate) => "negate",
            Op::Sign(Sign::FromFlag) => "events to changes",
            Op::DropForgetting => "filter out forgetting",
            Op::Concat => "concat",
            Op::Flatten => "flatten",
            Op::Windows(_) => "assign windows",
            Op::Hold => "hold",
            Op::Consolidate { .. } => "consolidate",
            Op::UniqueIds => "check ids",
            Op::Upsert(_) => "upsert",
            Op::ToStream => "to stream",
            Op::Reduce => "reduce",
            Op::Join(join) if join.as_of_now => "as-of-now join",
            Op::Join(join) => match join.pads {
                [false, false] => "inner join",
                [true, false] => "left join",
                [false, true] => "right join",
                [true, true] => "outer join",
            },
            Op::IntervalJoin(_) => "interval join",
            Op::AsofJoin(_) => "as-of join",
            Op::Answers => "remember answers",
            Op::Sort => "sort",
            Op::TopK(_) => "top k",
            Op::Deduplicate { .. } => "deduplicate",
            Op::Sessions(_) => "sessions",
            Op::Gate(Gate::Buffer) => "buffer",
            Op::Gate(Gate::IgnoreLate) => "ignore late",
            Op::Gate(Gate::Forget { .. }) => "forget",
            Op::Call(_) => "call",
            Op::Variable(_) => "loop variable",
            Op::Feedback(_) => "feedback",
            Op::LoopEnd { .. } => "repeat",
            Op::Exchange { combine: true } => "combine and exchange",
            Op::Exchange { combine: false } => "exchange",
        }
    }

    pub(crate) fn label(&self, node: &Node) -> String {
        let name = |column: usize| node.ports[0].edge.columns[column].name.to_string();
        let made = node.outputs.iter().filter_map(|origin| match (origin, &node.op) {
            (Origin::Computed { expr, name: target }, _) => Some(format!("{target} = {}", expr.show(&name))),
            (Origin::Aggregate(aggregate), _) => Some(aggregate.name.to_string()),
            (Origin::Read(rillway_data::connector::Wanted::Field(field)), Op::Source(input)) => {
                self.inputs[*input].describe().fields.get(*field).map(|field| field.name.clone())
            }
            _ => None,
        });
        let subject = match &node.op {
            Op::Source(input) => format!(" {}", self.inputs[*input].describe().label),
            Op::Sink(output) => format!(" {}", self.outputs[*output].label()),
            Op::Filter(condition) => format!(" {}", condition.show(&name)),
            _ if node.key_count() > 0 => {
                format!(" by {}", (0..node.key_count()).map(name).collect::<Vec<_>>().join(", "))
            }
            _ => String::new(),
        };
        let made = made.collect::<Vec<_>>().join(", ");
        format!("{}{subject}{}{made}", Self::kind(node), if made.is_empty() { "" } else { ": " })
    }

    fn state(&self, node: &Node) -> Option<&'static str> {
        let compact =
            |origin: &Origin| !matches!(origin, Origin::Aggregate(aggregate) if !aggregate.is_compact());
        Some(match &node.op {
            Op::Reduce if node.scope.is_none() && node.outputs.iter().all(compact) => "one row per group",
            Op::Reduce => "the values of each group",
            Op::Join(join) if join.as_of_now => "the right rows",
            Op::Join(_) => match [0, 1].map(|port| self.nodes[node.ports[port].edge.node].facts.once) {
                [true, true] => "the smaller side",
                [true, false] => "the left rows",
                [false, true] => "the right rows",
                [false, false] => "the rows of both sides",
            },
            Op::IntervalJoin(_) | Op::AsofJoin(_) => "the rows of both sides, ordered by time",
            Op::TopK(_) if self.nodes[node.ports[0].edge.node].facts.insert_only => "k rows per instance",
            Op::Sort | Op::TopK(_) | Op::Sessions(_) => "its rows, in order",
            Op::Answers => "the answers to each left row",
            Op::UniqueIds => "the ids",
            Op::Upsert(_) => "the current row of each key",
            Op::Deduplicate { .. } => "the last accepted row of each instance",
            Op::Gate(Gate::Buffer) => "the rows that wait",
            Op::Gate(Gate::Forget { .. }) => "the rows that it will retract",
            Op::Call(call) if call.remembers => "the result for each row",
            _ => return None,
        })
    }
}
