//! A run as plain data, for progress displays and the playground.

use rillway_data::Value;

use super::Runner;
use crate::plan::{Op, Plan};

impl Runner {
    /// This worker's operators with their row counts so far, state sizes and watermarks.
    pub fn inspect(&self) -> Value {
        let plan = &self.shared.plan;
        let count = |n: u64| Value::Int(n as i64);
        let operators = plan.nodes.iter().zip(&self.stations).enumerate().map(|(at, (node, station))| {
            let time_type = || &node.ports[0].edge.columns[node.key_count()].ty;
            let connector = match node.op {
                Op::Source(input) => plan.inputs[input].describe().label.into(),
                Op::Sink(output) => plan.outputs[output].label().into(),
                _ => Value::Null,
            };
            Value::object([
                ("id", count(at as u64)),
                ("kind", Plan::kind(node).into()),
                ("label", plan.label(node).into()),
                ("connector", connector),
                ("call", Value::Text(node.call.clone())),
                ("site", Value::Text(node.site.clone())),
                ("inputs", Value::List(node.inputs().map(|input| count(input as u64)).collect())),
                ("table", node.table.map_or(Value::Null, |table| count(table as u64))),
                ("rowsIn", count(station.rows_in)),
                ("rowsOut", count(station.rows_out)),
                ("stateRows", count(station.operator.state_rows() as u64)),
                (
                    "watermark",
                    station.operator.watermark().map_or(Value::Null, |time| time_type().plain(&time)),
                ),
            ])
        });
        let backlogs: Vec<_> = self.sources.iter().map(|source| source.reader.backlog()).collect();
        Value::object([
            ("time", self.last_time.map_or(Value::Null, Value::Int)),
            ("errors", self.shared.incidents.errors.into()),
            ("lateRows", self.shared.incidents.late_rows.into()),
            ("lagMessages", count(backlogs.iter().map(|backlog| backlog.messages).sum())),
            ("lagBytes", count(backlogs.iter().map(|backlog| backlog.bytes).sum())),
            ("foundBytes", count(backlogs.iter().map(|backlog| backlog.of_bytes).sum())),
            ("operators", Value::List(operators.collect())),
        ])
    }
}
