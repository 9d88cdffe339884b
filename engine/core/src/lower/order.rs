//! Calls that put rows in order: `sort`, `diff`, `topK` and `interpolate`.

use rillway_data::{Result, Type, bail};
use rillway_expr::Expr;

use super::calls::{Call, distinct_names};
use super::graph::{Graph, Spec, null, op, unchanged};
use super::pair::{Side, looking, nearest};
use super::scope::Scope;
use super::select::data_column;
use super::timeline::Timeline;
use crate::plan::{Direction, Edge, Op, Origin, TopK};

/// An operator over rows that are ranked within instances, with their columns as its first outputs after the keys.
fn ranked(
    graph: &mut Graph,
    op: Op,
    rows: &Edge,
    instance: Vec<Expr>,
    rank: Expr,
    roles: usize,
) -> Result<Spec> {
    let keys = instance.len();
    let input = graph.prepend(rows, [instance, vec![rank, rows.expr(0)]].concat())?;
    let payload = keys + 2..input.width();
    Ok((0..roles).fold(Spec::keyed(op, keys, input.fixing(keys + 2)), |spec, role| {
        spec.carrying(role, payload.clone())
    }))
}

/// The columns of each row, then those of the row before it, then those of the row after it.
pub fn neighbours(graph: &mut Graph, rows: &Edge, instance: Vec<Expr>, rank: Expr) -> Result<Edge> {
    let keys = instance.len();
    let spec = ranked(graph, Op::Sort, rows, instance, rank, 3)?;
    let mut linked = graph.add(spec)?.skip(keys);
    linked.columns[rows.width()..].iter_mut().for_each(|slot| slot.ty = slot.ty.clone().optional());
    Ok(linked)
}

/// The rows, their instance and their rank.
fn ordering(graph: &mut Graph, call: &Call, rank: &rillway_data::Value) -> Result<(Edge, Vec<Expr>, Expr)> {
    let mut scope = Scope::new(graph, call)?;
    let (rank, instance) = (scope.expr(rank)?, scope.exprs(call.options.get("instance"))?);
    Ok((scope.edge, instance, rank))
}

pub fn sort(graph: &mut Graph, call: &Call) -> Result<Edge> {
    let (rows, instance, rank) = ordering(graph, call, call.field("key"))?;
    let linked = neighbours(graph, &rows, instance, rank)?;
    let links =
        vec![("prev".into(), linked.expr(rows.width())), ("next".into(), linked.expr(2 * rows.width()))];
    graph.table(&linked, linked.expr(0), links)
}

pub fn diff(graph: &mut Graph, call: &Call) -> Result<Edge> {
    let (rows, instance, rank) = ordering(graph, call, call.field("time"))?;
    let linked = neighbours(graph, &rows, instance, rank)?;
    let difference = |name: &str| {
        let at = data_column(call.table(0)?, name)?;
        let (own, previous) = (linked.expr(at), linked.expr(rows.width() + at));
        let change = op("sub", [own.clone().assume_present(), previous.clone().assume_present()]);
        let change = change.map_err(|error| error.within(format_args!("column \"{name}\"")))?;
        Ok((format!("diff_{name}").into(), op("require", [change, own, previous])?))
    };
    let columns = call.names()?.into_iter().map(difference).collect::<Result<_>>()?;
    distinct_names(graph.table(&linked, linked.expr(0), columns)?)
}

pub fn top_k(graph: &mut Graph, call: &Call) -> Result<Edge> {
    let Some(k) = call.field("k").as_int().and_then(|k| usize::try_from(k).ok()) else {
        bail!("k must be a whole number, zero or more, not {}", call.field("k"))
    };
    let top = TopK { k, descending: call.options.flag("descending")? == Some(true) };
    let (rows, instance, rank) = ordering(graph, call, call.options.required("by")?)?;
    let keys = instance.len();
    let spec =
        ranked(graph, Op::TopK(top), &rows, instance, rank, 1)?.with(Origin::Own(0), "rank", Type::Int);
    distinct_names(graph.add(spec)?.skip(keys).pick((0..call.table(0)?.width()).chain([rows.width()])))
}

/// Fills each null from the nearest values before and after it, which two as-of joins find.
pub fn interpolate(graph: &mut Graph, call: &Call) -> Result<Edge> {
    let mut scope = Scope::new(graph, call)?;
    let time = scope.expr(call.field("time"))?;
    let (axis, source) = (Timeline::of(&time)?.axis, scope.edge);
    let mut rows = graph.append(&source, vec![time])?;
    let (width, time) = (rows.width(), rows.expr(source.width()));
    for name in call.names()? {
        let at = data_column(call.table(0)?, name)?;
        if !matches!(rows.columns[at].ty.required(), Type::Int | Type::Float) {
            bail!("the column \"{name}\" must hold numbers, not {}", rows.columns[at].ty);
        }
        let value = rows.expr(at).widen(&Type::Float.optional())?;
        let known = graph.filter(&rows, op("isNotNull", [value.clone()])?)?;
        let known = graph.compute(&known, vec![known.expr(0), time.clone(), value.clone()])?;
        let mut around = rows.clone();
        for direction in [Direction::Backward, Direction::Forward] {
            let answers = Side::new(&known, Vec::new()).and(known.expr(1)).and(known.expr(0));
            around = nearest(
                graph,
                Side::new(&around, Vec::new()).and(time.clone()),
                answers,
                looking(axis, direction, true),
            )?;
        }
        let [t0, v0, t1, v1] = [1, 2, 4, 5].map(|offset| around.expr(width + offset));
        let minus = |a: &Expr, b: &Expr| op("sub", [a.clone().assume_present(), b.clone().assume_present()]);
        let share = op("div", [minus(&time, &t0)?, minus(&t1, &t0)?])?;
        let between = op("add", [v0.clone().assume_present(), op("mul", [minus(&v1, &v0)?, share])?])?;
        let between = op(
            "ifElse",
            [op("eq", [t0, t1])?, null(&Type::Float), op("require", [between, v0.clone(), v1.clone()])?],
        )?;
        let mut columns = unchanged(&around, 0..width);
        columns[at].1 = op("coalesce", [value, between, v0, v1])?;
        rows = graph.map(&around, columns)?;
    }
    Ok(rows.pick(0..call.table(0)?.width()))
}
