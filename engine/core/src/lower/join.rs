//! The filters and the `select` of every join, and the equality joins.

use rillway_data::{Result, bail};
use rillway_expr::Expr;

use super::calls::{Call, list};
use super::graph::{Graph, Spec};
use super::ids::check_unique;
use super::join_sides::{Pairs, pads, sides};
use super::scope::Scope;
use super::streams::remove_retractions;
use super::temporal_join;
use crate::plan::{Edge, Join, Op};

pub fn join(graph: &mut Graph, call: &Call) -> Result<Edge> {
    let Pairs { edge, right, id, may_repeat_ids } = match call.text("kind")? {
        "interval" => temporal_join::interval(graph, call)?,
        "window" => temporal_join::window(graph, call)?,
        "asof" => temporal_join::asof(graph, call)?,
        kind => equality(graph, call, kind == "asofNow")?,
    };
    let edge = graph.prepend(&edge, vec![id])?;
    let mut scope = Scope::over(graph, call, &edge);
    scope.rows = [Some(1..1 + call.table(0)?.width()), Some(1 + right..1 + right + call.table(1)?.width())];
    list(call.field("filters"))?.iter().try_for_each(|condition| scope.filter(condition))?;
    let table = scope.select(edge.expr(0), call.field("columns"))?;
    if may_repeat_ids { check_unique(graph, &table) } else { Ok(table) }
}

fn equality(graph: &mut Graph, call: &Call, as_of_now: bool) -> Result<Pairs> {
    let (pads, mut sides) = (pads(call, [false; 2])?, sides(graph, call, None)?);
    if as_of_now && pads[1] {
        bail!("only left rows ask, so `how` must be \"inner\" or \"left\"");
    }
    let mut askers = None;
    if as_of_now && !graph.facts(&sides[0].edge).insert_only {
        askers = Some(graph.settle(&sides[0].edge)?.pick([0]));
        sides[0].edge = remove_retractions(graph, &sides[0].edge)?;
    }
    let right = sides[0].edge.width();
    let is_unique =
        sides.each_ref().map(|s| graph.is_unique(&s.edge.pick(s.keys.iter().filter_map(Expr::as_column))));
    let mut edge = graph.pair(Op::Join(Join { pads, as_of_now }), sides, pads)?;
    if let Some(askers) = askers {
        let width = edge.width();
        edge = graph.add(
            Spec::new(Op::Answers, Some(1), vec![edge.fixing(1), askers.fixing(1)]).carrying(0, 0..width),
        )?;
    }
    let mut pairs = Pairs::new(edge, right, None)?;
    match call.options.choice("id", &[("left", 0), ("right", 1)])? {
        Some(side) if pads[1 - side] => {
            bail!("with this `how`, a row may have no {} id", ["left", "right"][side])
        }
        Some(side) => {
            (pairs.id, pairs.may_repeat_ids) = (pairs.edge.expr(side * right), !is_unique[1 - side])
        }
        None => {}
    }
    Ok(pairs)
}
