//! `groupBy` and `reduce`: first the keys and the reducers, then the expressions over them.

use std::sync::Arc;

use rillway_data::{Result, Value, bail};
use rillway_expr::Expr;

use super::calls::{Call, field, list, pairs};
use super::graph::{Graph, Named, Spec, pointer_from};
use super::reducers::{self, Order, Typed};
use super::scope::{Scope, walk};
use crate::plan::{Aggregate, Edge, Op, Origin};

/// The reducers that a call's columns use, each with the first column that does.
pub struct Reducers<'v> {
    all: Vec<(&'v Value, Arc<str>)>,
    /// Those with a use that no `fillError` is around.
    uncaught: Vec<&'v Value>,
}

fn find_uncaught<'v>(column: &'v Value, found: &mut Vec<&'v Value>) {
    walk(column, &mut |expr| {
        match (field(expr, "call").as_str(), field(expr, "args").as_list()) {
            (Some("fillError"), Some([_, replacement])) => find_uncaught(replacement, found),
            _ if expr.get("reducer").is_some() => found.push(expr),
            _ => return true,
        }
        false
    });
}

impl<'v> Reducers<'v> {
    pub fn of(call: &Call<'v>) -> Result<Self> {
        let (mut found, mut uncaught): (Vec<(&Value, Arc<str>)>, _) = Default::default();
        for (name, column) in pairs(call.field("columns"))? {
            find_uncaught(column, &mut uncaught);
            walk(column, &mut |expr| {
                let is_reducer = expr.get("reducer").is_some();
                if is_reducer && !found.iter().any(|(known, _)| *known == expr) {
                    found.push((expr, name.into()));
                }
                !is_reducer
            });
        }
        Ok(Reducers { all: found, uncaught })
    }

    /// The rows as the reducers must get them.
    pub fn prepare(&self, graph: &mut Graph, rows: &Edge) -> Result<Edge> {
        match self.all.iter().find(|(reducer, _)| reducers::depends_on_history(reducer)) {
            Some((reducer, _)) if graph.scope(rows).is_some() => {
                bail!(
                    "{} depends on when rows came, so it cannot be used in iterate",
                    field(reducer, "reducer")
                )
            }
            Some(_) => graph.settle(rows),
            None => Ok(rows.clone()),
        }
    }

    /// Gives the keys, then `extra`, then these reducers.
    pub fn reduce<'s>(
        &self,
        mut scope: Scope<'s, '_>,
        keys: Vec<Expr>,
        sort_by: Option<Expr>,
        extra: Vec<Typed>,
    ) -> Result<Edge>
    where
        'v: 's,
    {
        let order = Order { sort_by, id: scope.edge.expr(0) };
        let mut all: Vec<(Typed, Arc<str>)> =
            extra.into_iter().map(|typed| (typed, "$value".into())).collect();
        for (reducer, name) in &self.all {
            scope.target = name.clone();
            let args = scope.exprs(list(field(reducer, "args"))?);
            let typed = args.and_then(|args| reducers::check(scope.graph, reducer, args, &order));
            let typed = typed.map_err(|error| error.within(format_args!("column \"{name}\"")))?;
            all.push((Typed { quiet: !self.uncaught.contains(reducer), ..typed }, name.clone()));
        }
        aggregate(scope.graph, &scope.edge, keys, all)
    }

    /// A scope for the call's columns, over an edge whose last columns are these reducers.
    pub fn results<'s, 'a>(
        &self,
        graph: &'s mut Graph<'a>,
        call: &'s Call,
        edge: &Edge,
        id: Expr,
        window: Vec<Named>,
    ) -> Result<Scope<'s, 'a>>
    where
        'v: 's,
    {
        // User functions tell rows apart by an edge's first column.
        let with_id = graph.prepend(edge, vec![id])?;
        let shifted = |(name, expr): Named| (name, expr.map_columns(&|column| column + 1));
        let mut scope = Scope::over(graph, call, &with_id);
        scope.group = Some(
            [("$id".into(), with_id.expr(0))].into_iter().chain(window.into_iter().map(shifted)).collect(),
        );
        let first = with_id.width() - self.all.len();
        scope.known =
            self.all.iter().zip(first..).map(|((reducer, _), at)| (*reducer, with_id.expr(at))).collect();
        Ok(scope)
    }
}

/// The keys and the aggregates of each group.
pub fn aggregate(
    graph: &mut Graph,
    rows: &Edge,
    keys: Vec<Expr>,
    aggregates: Vec<(Typed, Arc<str>)>,
) -> Result<Edge> {
    // In a loop the operator is given a group's current rows afresh each time.
    let insert_only = graph.facts(rows).insert_only || graph.scope(rows).is_some();
    let name = |expr: &Expr, otherwise: &Arc<str>| {
        expr.as_column().map_or(otherwise, |at| &rows.columns[at].name).clone()
    };
    let mut inputs: Vec<Named> = keys.iter().map(|key| (name(key, &"$key".into()), key.clone())).collect();
    let mut outputs = Vec::new();
    for (Typed { reducer, args, skips_nulls_of, quiet, ty }, target) in aggregates {
        let mut place = |arg: Expr| {
            inputs.iter().position(|(_, known)| *known == arg).unwrap_or_else(|| {
                inputs.push((name(&arg, &target), arg));
                inputs.len() - 1
            })
        };
        let args = args.into_iter().map(&mut place).collect();
        outputs.push(Aggregate { reducer, args, skips_nulls_of, insert_only, quiet, ty, name: target });
    }
    let mut spec = Spec::keyed(Op::Reduce, keys.len(), graph.map(rows, inputs)?.fixing(keys.len()));
    for aggregate in outputs {
        let (name, ty) = (aggregate.name.clone(), aggregate.ty.clone());
        spec = spec.with(Origin::Aggregate(aggregate), &name, ty);
    }
    graph.add(spec)
}

pub fn group_by(graph: &mut Graph, call: &Call) -> Result<Edge> {
    let (reducers, selectors) = (Reducers::of(call)?, list(call.field("keys"))?);
    let rows = reducers.prepare(graph, call.table(0)?)?;
    let mut scope = Scope::on(graph, call, 0, &rows)?;
    let keys = scope.exprs(selectors)?;
    let sort_by = call.options.get("sortBy").map(|by| scope.expr(by)).transpose()?;
    let groups = reducers.reduce(scope, keys, sort_by, Vec::new())?;
    let id = pointer_from((0..selectors.len()).map(|key| groups.expr(key)))?;
    let mut scope = reducers.results(graph, call, &groups, id, Vec::new())?;
    let keys: Vec<_> =
        selectors.iter().zip(1..).map(|(selector, at)| (selector, scope.edge.expr(at))).collect();
    scope.known.extend(keys);
    let id = scope.edge.expr(0);
    scope.select(id, call.field("columns"))
}
