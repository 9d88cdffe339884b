//! The plan in words: what each operator does, what it keeps, and whether anything bounds that.

use std::fmt::Write;

use rillway_data::{Id, Type};

use super::{Axis, Gate, Log, Merge, Node, Op, Origin, Plan, Reducer, Script, Sign};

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
            (Origin::Aggregate(aggregate), _) => {
                let args: Vec<String> = aggregate.args.iter().rev().map(|&arg| name(arg)).collect();
                Some(format!("{} = {}({})", aggregate.name, aggregate.reducer.name(), args.join(", ")))
            }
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
        let colon = if made.is_empty() { "" } else { ": " };
        format!("{}{subject}{}{colon}{made}", Self::kind(node), Self::settings(node))
    }

    fn settings(node: &Node) -> String {
        let time = || &node.ports[0].edge.columns[node.key_count()].ty;
        let shown = |ty: &Type, point| ty.plain(&Axis::of(ty).value(point));
        let span = |point| {
            shown(if matches!(time(), Type::Int | Type::Float) { time() } else { &Type::Duration }, point)
        };
        let flag = |is_set: bool, word| if is_set { word } else { "" };
        match &node.op {
            Op::Windows(w) if w.from_anchor => {
                format!(" of {} every {} from {}", span(w.duration), span(w.hop), shown(time(), w.anchor))
            }
            Op::Windows(w) => format!(" of {} every {}", span(w.duration), span(w.hop)),
            Op::IntervalJoin(join) => {
                let [left, right] =
                    [flag(join.pads[0], ", all left rows"), flag(join.pads[1], ", all right rows")];
                format!(", {} to {}{left}{right}", span(join.lower), span(join.upper))
            }
            Op::AsofJoin(join) => {
                format!(
                    ", {}{}",
                    ["backward", "forward", "nearest"][join.direction as usize],
                    flag(join.pads, ", all rows")
                )
            }
            Op::TopK(top) => format!(", k = {}{}", top.k, flag(top.descending, ", descending")),
            Op::Sessions(sessions) => {
                let gap = if let Merge::GapBelow(gap) = sessions.merge {
                    format!(", gap {}", span(gap))
                } else {
                    String::new()
                };
                gap + &sessions
                    .closing
                    .map_or(String::new(), |closing| format!(", cutoff {}", span(closing.cutoff)))
            }
            Op::Gate(Gate::Forget { marked }) => flag(*marked, ", marked").into(),
            Op::LoopEnd { limit: Some(limit) } => format!(" {limit} times"),
            _ => String::new(),
        }
    }

    /// All that the meaning and the form of a node's state depend on.
    pub(super) fn signature(&self, node: &Node) -> String {
        let mut text = self.label(node) + &self.fine_print(node);
        for port in &node.ports {
            let columns = port.edge.columns.iter().map(|slot| format!("{}: {}", slot.name, slot.ty));
            let changes = if self.nodes[port.edge.node].facts.insert_only { "new rows" } else { "changes" };
            let _ = write!(
                text,
                "; {changes} of #{} ({})",
                port.edge.node,
                columns.collect::<Vec<_>>().join(", ")
            );
        }
        text
    }

    /// What matters to saved state, and would only clutter a label.
    fn fine_print(&self, node: &Node) -> String {
        let flags = |flags: &[(bool, &str)]| {
            flags.iter().filter(|flag| flag.0).map(|flag| format!(", {}", flag.1)).collect::<String>()
        };
        match &node.op {
            Op::Call(call) => {
                let function = &self.functions[call.function];
                // A deletion calls it again, and must get what the insertion got.
                let source = function.options.get("source").filter(|_| !call.remembers);
                let body = source.map_or(String::new(), |source| {
                    format!(", body {}", Id::of(std::slice::from_ref(source)))
                });
                let flags = flags(&[
                    (call.remembers, "remembered"),
                    (call.propagates_null, "propagateNull"),
                    (call.detached, "fullyAsync"),
                ]);
                format!(" of {}{flags}{body}", function.returns)
            }
            Op::Deduplicate { keep_all, .. } => flags(&[(*keep_all, "keeps all")]),
            Op::Upsert(replace) => [", by position", ", edits", ", unordered"][*replace as usize].into(),
            Op::Sessions(sessions) => sessions.closing.map_or(String::new(), |closing| {
                format!(
                    ", delay {}{}",
                    closing.delay,
                    flags(&[(closing.marked, "keeps results"), (closing.only_closed, "once")])
                )
            }),
            _ => node
                .outputs
                .iter()
                .map(|origin| match origin {
                    Origin::Aggregate(aggregate) => {
                        let retracts =
                            matches!(aggregate.reducer, Reducer::Script(Script::Fold { retracts: true, .. }));
                        flags(&[(aggregate.skips_nulls_of.is_some(), "skips nulls"), (retracts, "retracts")])
                    }
                    _ => String::new(),
                })
                .collect(),
        }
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
