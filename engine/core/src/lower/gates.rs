//! `buffer`, `ignoreLate` and `forget`, and the behaviors that are made of them.

use rillway_data::Result;
use rillway_expr::Expr;

use super::calls::Call;
use super::graph::{Graph, op};
use super::scope::Scope;
use super::timeline::{Behavior, Timeline};
use crate::plan::{Edge, Gate, Op};

/// The same columns, after a gate.
pub fn gate(graph: &mut Graph, rows: &Edge, gate: Gate, time: &Expr, limit: Expr) -> Result<Edge> {
    let rows = graph.settle(rows)?;
    let mut input = graph.prepend(&rows, vec![time.clone(), limit])?;
    input.columns[1].name = "$limit".into();
    let port =
        if graph.lists_late_rows && gate != Gate::Buffer { input.fixing_all() } else { input.fixing(2) };
    Ok(graph.pass(Op::Gate(gate), None, port)?.skip(2))
}

pub fn gate_call(graph: &mut Graph, call: &Call, kind: Gate) -> Result<Edge> {
    let mut scope = Scope::new(graph, call)?;
    let time = scope.expr(call.field("time"))?;
    let (timeline, rows) = (Timeline::of(&time)?, scope.edge);
    let limit = timeline.shift(&time, timeline.span("the threshold", call.field("threshold"))?)?;
    Ok(gate(graph, &rows, kind, &time, limit)?.pick(0..call.table(0)?.width()))
}

/// Applies a behavior to rows that have been copied into their windows.
pub fn window_behavior(
    graph: &mut Graph,
    rows: &Edge,
    behavior: Behavior,
    [time, start, end]: [Expr; 3],
) -> Result<Edge> {
    let timeline = Timeline::of(&time)?;
    let (mut rows, mut time) = (rows.clone(), time);
    let closes = behavior.cutoff.map(|cutoff| timeline.shift(&end, cutoff)).transpose()?;
    if let Some(closes) = &closes {
        rows = gate(graph, &rows, Gate::IgnoreLate, &time, closes.clone())?;
    }
    if let Some(delay) = behavior.delay {
        // The end is exact where a float start plus the duration is not.
        let opens = if behavior.exactly_once { closes.clone() } else { None }
            .map_or_else(|| timeline.shift(&start, delay), Ok)?;
        rows = gate(graph, &rows, Gate::Buffer, &time, opens.clone())?;
        time = op("ifElse", [op("gt", [time.clone(), opens.clone()])?, time, opens])?;
    }
    match closes {
        Some(closes) => gate(graph, &rows, Gate::Forget { marked: !behavior.drops_results }, &time, closes),
        None => Ok(rows),
    }
}

/// Applies a behavior to one side of a join.
pub fn side_behavior(graph: &mut Graph, rows: &Edge, behavior: Behavior, time: &Expr) -> Result<Edge> {
    let forget = Gate::Forget { marked: !behavior.drops_results };
    let gates =
        [(Gate::Buffer, behavior.delay), (Gate::IgnoreLate, behavior.cutoff), (forget, behavior.cutoff)];
    gates.into_iter().try_fold(rows.clone(), |rows, (kind, span)| match span {
        Some(span) => gate(graph, &rows, kind, time, Timeline::of(time)?.shift(time, span)?),
        None => Ok(rows),
    })
}

/// Keeps the results that a behavior's forgetting would take back.
pub fn keep_results(graph: &mut Graph, results: Edge, behavior: Behavior) -> Result<Edge> {
    if behavior.hides_forgetting() {
        graph.pass(Op::DropForgetting, None, results.fixing(0))
    } else {
        Ok(results)
    }
}
