//! `rw.iterate`. A loop's variable is its start, plus what its step has changed one iteration earlier.

use rillway_data::{Result, bail};

use super::calls::Call;
use super::graph::{Graph, Spec};
use super::ids::aligned;
use crate::plan::{Edge, Facts, Op, Sign};

pub fn parameter(graph: &mut Graph, call: &Call) -> Result<Edge> {
    let start = call.table(0)?;
    if graph.scope(start).is_some() {
        bail!("its table belongs to the step of another loop, and loops do not nest");
    }
    let variables = graph.nodes.iter().filter(|node| matches!(node.op, Op::Variable(_))).count();
    let spec = Spec::new(Op::Variable(variables), None, vec![start.clone().fixing(0)]);
    graph.add_in(call.field("loop").as_int(), spec.carrying(0, 0..start.width()))
}

/// A step's result with the columns and types of its parameter.
fn conformed(graph: &mut Graph, parameter: &Edge, result: &Edge) -> Result<Edge> {
    let result =
        aligned(parameter, result).map_err(|error| error.within("the step must return what it gets"))?;
    let widen = |(at, slot): (usize, &crate::plan::Slot)| {
        let (name, ty, given) = (&slot.name, &slot.ty, &result.columns[at].ty);
        if ty.common(given).as_ref() != Some(ty) {
            bail!(
                "the step gets the column \"{name}\" as {ty} and returns it as {given}; cast it before the loop"
            );
        }
        Ok((name.clone(), result.expr(at).widen(ty)?))
    };
    graph.map(&result, parameter.columns.iter().enumerate().map(widen).collect::<Result<_>>()?)
}

fn consolidate(graph: &mut Graph, scope: Option<i64>, changes: Edge) -> Result<Edge> {
    let width = changes.width();
    graph.add_in(
        scope,
        Spec::new(Op::Consolidate { whole_epoch: false }, None, vec![changes.fixing(0)])
            .carrying(0, 0..width),
    )
}

pub fn result(graph: &mut Graph, call: &Call) -> Result<Edge> {
    let (Some(scope), Some(index)) = (call.field("loop").as_int(), call.field("index").as_int()) else {
        bail!("the loop is malformed")
    };
    let limit = call.options.count("limit", 1)?.map(|limit| u32::try_from(limit).unwrap_or(u32::MAX - 1));
    if !graph.closed_loops.contains_key(&scope) {
        close(graph, call, scope, limit)?;
    }
    let (results, facts) = &graph.closed_loops[&scope];
    let (Some(result), facts) = (results.get(index as usize).cloned(), *facts) else {
        bail!("the loop is malformed")
    };
    // The changes of all iterations add up to those of the fixed point.
    let table = consolidate(graph, None, result)?;
    graph.assume(&table, facts);
    Ok(table)
}

fn close(graph: &mut Graph, call: &Call, scope: i64, limit: Option<u32>) -> Result<()> {
    let (parameters, steps) = call.tables.split_at(call.tables.len() / 2);
    let mut results = Vec::new();
    for (parameter, step) in parameters.iter().zip(steps) {
        if graph.scope(step).is_some_and(|other| other != scope) {
            bail!("the step returns a table of another loop's step, and loops do not nest");
        }
        let result = conformed(graph, parameter, step)?;
        // While a call is only checked, its parameters are stand-ins.
        if let Op::Variable(variable) = graph.nodes[parameter.node].op {
            let start = graph.nodes[parameter.node].ports[0].clone();
            let undone = graph.pass(Op::Sign(Sign::Negate), None, start)?;
            let change = graph.concat(vec![result.clone(), undone])?;
            // Changes that cancel would go round for ever, unless a reduce swallows them. Either way they must
            // not arrive before the variable has had its turn.
            let change = match graph.scope(&result).is_some() && graph.is_reduced(&result) {
                true => graph.pass(Op::Hold, None, change.fixing(0))?,
                false => consolidate(graph, Some(scope), change)?,
            };
            graph.add_in(Some(scope), Spec::new(Op::Feedback(variable), None, vec![change.fixing(0)]))?;
        }
        results.push(result);
    }
    graph.add_in(Some(scope), Spec::new(Op::LoopEnd { limit }, None, Vec::new()))?;
    let members = graph.nodes.iter().filter(|node| node.scope == Some(scope));
    let once = members
        .flat_map(|node| node.inputs())
        .map(|input| &graph.nodes[input])
        .all(|n| n.scope.is_some() || n.facts.once);
    graph.closed_loops.insert(scope, (results, Facts { insert_only: once, once }));
    Ok(())
}
