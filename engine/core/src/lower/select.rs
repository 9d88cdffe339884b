//! Calls that work on each row alone.

use rillway_data::{Result, Type, bail};

use super::calls::{Call, distinct_names, name, pairs, position};
use super::graph::{Graph, Spec, pointer_from, unchanged};
use super::scope::Scope;
use crate::plan::{Edge, Op, Origin};

pub fn select(graph: &mut Graph, call: &Call) -> Result<Edge> {
    Scope::new(graph, call)?.select(call.table(0)?.expr(0), call.field("columns"))
}

/// A column that the user may name: any but the id.
pub fn data_column(table: &Edge, name: &str) -> Result<usize> {
    match position(table, name)? {
        0 => bail!("$id is the row's id, not a column"),
        at => Ok(at),
    }
}

pub fn without(call: &Call) -> Result<Edge> {
    let table = call.table(0)?;
    let dropped =
        call.names()?.into_iter().map(|name| data_column(table, name)).collect::<Result<Vec<_>>>()?;
    Ok(table.pick((0..table.width()).filter(|at| !dropped.contains(at))))
}

pub fn rename(call: &Call) -> Result<Edge> {
    let mut renamed = call.table(0)?.clone();
    for (old, new) in pairs(call.field("names"))? {
        renamed.columns[data_column(call.table(0)?, old)?].name = name(new)?.into();
    }
    distinct_names(renamed)
}

pub fn filter(graph: &mut Graph, call: &Call) -> Result<Edge> {
    let mut scope = Scope::new(graph, call)?;
    scope.filter(call.field("condition"))?;
    Ok(scope.edge.pick(0..call.table(0)?.width()))
}

pub fn flatten(graph: &mut Graph, call: &Call) -> Result<Edge> {
    let table = call.table(0)?;
    let at = data_column(table, call.text("name")?)?;
    let (name, ty) = (&table.columns[at].name, &table.columns[at].ty);
    let (whole, item) = match ty {
        Type::String | Type::Json | Type::Any => (ty.clone(), ty.clone()),
        // An array's type does not say whether its items are numbers or arrays.
        Type::Array(_) => (Type::Any, Type::Any),
        Type::List(item) => (ty.clone(), (**item).clone()),
        Type::Tuple(items) => {
            let common = items
                .iter()
                .skip(1)
                .try_fold(items.first().cloned().unwrap_or(Type::Any), |a, b| a.common(b));
            let item = common.unwrap_or(Type::Any);
            (item.clone().list(), item)
        }
        _ => {
            bail!("the column \"{name}\" is {ty}; only a list, a tuple, an array, JSON or a string has items")
        }
    };
    let input = graph.prepend(table, vec![table.expr(at).widen(&whole)?])?;
    let spec = Spec::new(Op::Flatten, None, vec![input.fixing(1)]).carrying(0, 1..table.width() + 1);
    let flat =
        graph.add(spec.with(Origin::Own(0), name, item).with(Origin::Own(1), "$position", Type::Int))?;
    let mut columns =
        unchanged(&flat, (1..table.width()).map(|column| if column == at { table.width() } else { column }));
    columns.extend(call.options.text("originId")?.map(|name| (name.into(), flat.expr(0))));
    distinct_names(graph.table(
        &flat,
        pointer_from([flat.expr(0), flat.expr(table.width() + 1)])?,
        columns,
    )?)
}
