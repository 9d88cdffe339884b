//! Gives the builder's calls their meaning: checks their types, and lowers them onto the plan's operators.
//!
//! A table is an [`Edge`] whose first column is the row id. Columns that the lowering adds are named `$…`.

mod calls;
mod connectors;
mod events;
mod functions;
mod gates;
mod graph;
mod ids;
mod iterate;
mod join;
mod join_sides;
mod lookup;
mod order;
mod pair;
mod proofs;
mod reduce;
mod reducers;
mod scope;
mod select;
mod sessions;
mod streams;
mod temporal_join;
mod timeline;
mod windows;

use rillway_data::connector::Connectors;
use rillway_data::{Options, Result, Type, Value, bail};

use crate::plan::{Edge, Gate, Log, Lowered, Op, Origin, Plan, Settings};
use calls::{Call, list, pairs};
use graph::{Graph, Spec};

/// Checks one call against the shapes of its inputs, and gives the shape of its result.
pub fn check(call: &Value, shapes: &[Value], connectors: &dyn Connectors) -> Result<Value> {
    let mut graph = Graph::new(connectors, false);
    let tables = shapes.iter().map(|shape| stand_in(&mut graph, shape)).collect::<Result<Vec<_>>>()?;
    let table = lower(&mut graph, call, &tables)?;
    let columns = table
        .columns
        .iter()
        .skip(1)
        .map(|slot| vec![Value::Text(slot.name.clone()), slot.ty.spelling()].into());
    let scope = graph.nodes[table.node].scope.map_or(Value::Null, Value::Int);
    Ok(Value::object([("columns", Value::List(columns.collect())), ("loop", scope)]))
}

/// A table of which only the shape is known.
fn stand_in(graph: &mut Graph, shape: &Value) -> Result<Edge> {
    let mut spec =
        Spec::new(Op::Source(usize::MAX), None, Vec::new()).with(Origin::Own(0), "$id", Type::Pointer);
    for (name, ty) in pairs(shape.get("columns").unwrap_or(&Value::Null))? {
        spec = spec.with(Origin::Own(0), name, Type::parse(ty)?);
    }
    graph.add_in(shape.get("loop").and_then(Value::as_int), spec)
}

impl Plan {
    /// Lowers a program in the builder's protocol. Of its run options, only `onError` is read here.
    pub fn build(program: &Value, connectors: &dyn Connectors, settings: Settings) -> Result<Plan> {
        let options = Options::new(program.get("options").unwrap_or(&Value::Null))?;
        let stops_on_error =
            options.choice("onError", &[("stop", true), ("continue", false)])?.unwrap_or(true);
        let Graph { nodes, inputs, outputs, functions, .. } = lower_all(program, connectors, settings)?;
        Ok(Plan::optimize(Lowered { nodes, inputs, outputs, functions, stops_on_error }, settings))
    }
}

fn lower_all<'a>(program: &Value, connectors: &'a dyn Connectors, settings: Settings) -> Result<Graph<'a>> {
    let mut graph = Graph::new(connectors, settings.optimize);
    graph.durable = settings.durable;
    let part = |name| list(program.get(name).unwrap_or(&Value::Null));
    let entries = part("tables")?.iter().chain(part("outputs")?);
    let op = |entry: &Value| entry.get("call")?.get("op").cloned();
    graph.lists_late_rows = entries.clone().any(|entry| op(entry) == Some("lateRows".into()));
    let mut tables: Vec<Edge> = Vec::new();
    for entry in entries {
        let table = |at: &Value| at.as_int().and_then(|at| tables.get(at as usize)).cloned();
        let inputs: Option<Vec<Edge>> =
            list(entry.get("inputs").unwrap_or(&Value::Null))?.iter().map(table).collect();
        let (Some(call), Some(inputs)) = (entry.get("call"), inputs) else {
            bail!("the program is malformed")
        };
        graph.table = Some(tables.len());
        tables.push(lower(&mut graph, call, &inputs)?);
    }
    Ok(graph)
}

fn lower(graph: &mut Graph, call: &Value, tables: &[Edge]) -> Result<Edge> {
    let call = &Call::new(call, tables)?;
    (graph.site, graph.call) = (call.site(), call.name().into());
    let table = dispatch(graph, call).and_then(|table| call.options.finish().map(|()| table));
    table.map_err(|error| error.within(call.name()).at(&call.site()))
}

fn dispatch(graph: &mut Graph, call: &Call) -> Result<Edge> {
    match call.op {
        "input" => connectors::input(graph, call),
        "output" => connectors::output(graph, call),
        "errorLog" => connectors::log(graph, Log::Errors),
        "lateRows" => connectors::log(graph, Log::LateRows),
        "select" => select::select(graph, call),
        "without" => select::without(call),
        "rename" => select::rename(call),
        "filter" => select::filter(graph, call),
        "flatten" => select::flatten(graph, call),
        "removeErrors" => graph.pass(Op::DropErrors, None, call.table(0)?.clone().fixing_all()),
        // Rows come out of a `fullyAsync` function only when they are finished.
        "awaitFutures" => call.table(0).cloned(),
        "withId" => ids::with_id(graph, call),
        "concat" | "concatReindex" => ids::concat(graph, call),
        "zip" => ids::zip(graph, call),
        "updateRows" | "updateCells" => ids::update(graph, call),
        "difference" | "intersect" | "restrict" => ids::subset(graph, call),
        "reduce" => reduce::group_by(graph, call),
        "windowReduce" => windows::window_by(graph, call),
        "join" => join::join(graph, call),
        "sort" => order::sort(graph, call),
        "diff" => order::diff(graph, call),
        "interpolate" => order::interpolate(graph, call),
        "topK" => order::top_k(graph, call),
        "deduplicate" => streams::deduplicate(graph, call),
        "toStream" => streams::to_stream(graph, call),
        "streamToTable" => streams::stream_to_table(graph, call),
        "removeRetractions" => streams::remove_retractions(graph, call.table(0)?),
        "filterOutResultsOfForgetting" => streams::filter_out_forgetting(graph, call),
        "buffer" => gates::gate_call(graph, call, Gate::Buffer),
        "ignoreLate" => gates::gate_call(graph, call, Gate::IgnoreLate),
        "forget" => {
            let marked = call.options.flag("markForgettingRecords")?.unwrap_or(false);
            gates::gate_call(graph, call, Gate::Forget { marked })
        }
        "inactivityDetection" => sessions::inactivity(graph, call),
        "parameter" => iterate::parameter(graph, call),
        "loopResult" => iterate::result(graph, call),
        other => bail!("unknown operation \"{other}\""),
    }
}
