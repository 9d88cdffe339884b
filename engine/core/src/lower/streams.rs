//! Calls whose result depends on the order of changes, not only on the current rows.

use rillway_data::{Result, Type, Value};

use super::calls::{Call, distinct_names};
use super::graph::{Graph, Spec, int, pointer_from, unchanged};
use super::scope::Scope;
use crate::plan::{Edge, Op, Origin, Replace, Sign};

pub fn remove_retractions(graph: &mut Graph, table: &Edge) -> Result<Edge> {
    let changes = graph.settle(table)?;
    graph.pass(Op::Sign(Sign::DropDeletions), None, changes.fixing(0))
}

pub fn to_stream(graph: &mut Graph, call: &Call) -> Result<Edge> {
    let (changes, name) =
        (graph.settle(call.table(0)?)?, call.options.text("upsertColumn")?.unwrap_or("isUpsert"));
    let width = changes.width();
    let spec = Spec::new(Op::ToStream, Some(1), vec![changes.fixing(1)]).carrying(0, 0..width);
    distinct_names(graph.add(spec.with(Origin::Own(0), name, Type::Bool))?)
}

fn latest_by_id(graph: &mut Graph, changes: Edge) -> Result<Edge> {
    graph.pass(Op::Upsert(Replace::Unordered), Some(1), changes.fixing_all())
}

pub fn stream_to_table(graph: &mut Graph, call: &Call) -> Result<Edge> {
    let events = remove_retractions(graph, call.table(0)?)?;
    let mut scope = Scope::on(graph, call, 0, &events)?;
    let (is_upsert, edge) = (scope.condition(call.field("isUpsert"))?, scope.edge);
    let flagged = graph.prepend(&edge, vec![is_upsert])?;
    let changes = graph.pass(Op::Sign(Sign::FromFlag), None, flagged.fixing(1))?;
    latest_by_id(graph, changes.pick(1..=events.width()))
}

pub fn filter_out_forgetting(graph: &mut Graph, call: &Call) -> Result<Edge> {
    let kept = graph.pass(Op::DropForgetting, None, call.table(0)?.clone().fixing(0))?;
    if call.options.flag("ensureConsistency")? != Some(true) {
        return Ok(kept);
    }
    let changes = graph.settle(&kept)?;
    latest_by_id(graph, changes)
}

pub fn deduplicate(graph: &mut Graph, call: &Call) -> Result<Edge> {
    let keep_all = call.options.choice("keep", &[("last", false), ("all", true)])? == Some(true);
    let table = graph.settle(call.table(0)?)?;
    let mut scope = Scope::on(graph, call, 0, &table)?;
    let instance = scope.exprs(call.options.get("instance"))?;
    let value = scope.expr(call.options.required("value")?)?;
    let order = call.options.get("orderBy").map_or(Ok(int(0)), |order| scope.expr(order))?;
    let (keys, edge, values) = (instance.len(), scope.edge, value.ty().clone().list());
    let acceptor =
        graph.function(call.options.required("acceptor")?, vec![values; 2], Type::Int.list(), Value::Null)?;
    let input = graph.prepend(&edge, [instance, vec![value, order]].concat())?;
    let kept = graph.pass(Op::Deduplicate { acceptor, keep_all }, Some(keys), input.fixing(keys + 3))?;
    let id = if keep_all { kept.expr(keys + 2) } else { pointer_from((0..keys).map(|key| kept.expr(key)))? };
    graph.table(&kept, id, unchanged(&kept, keys + 3..keys + 2 + table.width()))
}
