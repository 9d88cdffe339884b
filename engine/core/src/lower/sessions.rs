//! Session windows, and the detection of inactivity, which is the gaps between sessions.

use rillway_data::{Options, Result, Type, Value, bail};
use rillway_expr::Expr;

use super::calls::Call;
use super::events::{Events, Windowed};
use super::gates::{gate, keep_results};
use super::graph::{Graph, Spec, op, pointer_from};
use super::order::neighbours;
use super::pair::Side;
use super::reduce::aggregate;
use super::reducers::Typed;
use super::scope::Scope;
use super::streams::remove_retractions;
use super::timeline::{Behavior, Timeline};
use crate::plan::{Closing, Edge, Gate, Join, Merge, Op, Origin, Reducer, Sessions};

pub fn merge(graph: &mut Graph, options: &Options, timeline: &Timeline) -> Result<Merge> {
    match (timeline.length(options, "maxGap", 1)?, options.get("predicate")) {
        (Some(gap), None) => Ok(Merge::GapBelow(gap)),
        (None, Some(id)) => {
            graph.function(id, vec![timeline.ty.clone(); 2], Type::Bool, Value::Null).map(Merge::Predicate)
        }
        _ => bail!("a session needs either maxGap or predicate"),
    }
}

/// The same columns, then the start of each row's session.
pub fn label(
    graph: &mut Graph,
    rows: &Edge,
    keys: &[Expr],
    time: &Expr,
    merge: Merge,
    behavior: Behavior,
) -> Result<Edge> {
    let closing = behavior.cutoff.map(|cutoff| Closing {
        cutoff,
        delay: behavior.delay.filter(|_| !behavior.exactly_once).unwrap_or(0),
        marked: !behavior.drops_results,
        only_closed: behavior.exactly_once,
    });
    let rows = if closing.is_some() { graph.settle(rows)? } else { rows.clone() };
    let input = graph.prepend(&rows, [keys, std::slice::from_ref(time)].concat())?;
    let (fixed, width) = (keys.len() + 1, input.width());
    let sessions = Op::Sessions(Sessions { axis: Timeline::of(time)?.axis, merge, closing });
    let spec = Spec::keyed(sessions, keys.len(), input.fixing(fixed)).carrying(0, fixed..width);
    Ok(graph.add(spec.with(Origin::Own(0), "$start", time.ty().clone()))?.skip(keys.len()))
}

fn last(time: &Expr) -> Typed {
    Typed {
        reducer: Reducer::Max,
        args: vec![time.clone()],
        skips_nulls_of: None,
        quiet: false,
        ty: time.ty().clone(),
    }
}

pub fn windows(graph: &mut Graph, call: &Call, events: &Events, options: &Options) -> Result<Windowed> {
    let Events { rows, time, instance, timeline, .. } = events;
    let (merge, behavior) = (merge(graph, options, timeline)?, timeline.behavior(&call.options, 0)?);
    let mut labelled = label(graph, rows, instance, time, merge, behavior)?;
    let start = labelled.expr(rows.width());
    if let Some(delay) = behavior.delay.filter(|_| !behavior.exactly_once) {
        labelled = gate(graph, &labelled, Gate::Buffer, time, timeline.shift(&start, delay)?)?;
    }
    let groups = events.reduce(graph, call, &labelled, vec![start], vec![last(time)])?;
    let bounds =
        vec![("start".into(), groups.expr(instance.len())), ("end".into(), groups.expr(instance.len() + 1))];
    Ok(Windowed { groups: keep_results(graph, groups, behavior)?, bounds })
}

/// One row for each silence that has lasted `after`: when it began, and when it ended, if it has.
pub fn inactivity(graph: &mut Graph, call: &Call) -> Result<Edge> {
    let clock = call.table(1)?.pick([1]);
    let timeline = Timeline::of(&clock.expr(0))?;
    let Some(after) = timeline.length(&call.options, "after", 1)? else {
        bail!("the option \"after\" is missing")
    };
    let arrivals = remove_retractions(graph, call.table(0)?)?;
    let mut scope = Scope::on(graph, call, 0, &arrivals)?;
    let instance = scope.exprs(call.options.get("instance"))?;
    let (keys, source) = (instance.len(), scope.edge);
    let events = graph.compute(&source, [vec![source.expr(0)], instance].concat())?;
    let with_clock = |graph: &mut Graph, edge: &Edge, as_of_now| {
        let sides = [Side::new(edge, Vec::new()), Side::new(&clock, Vec::new())];
        graph.pair(Op::Join(Join { pads: [false; 2], as_of_now }), sides, [false; 2])
    };
    let stamped = with_clock(graph, &events, true)?;
    let (instance, stamp): (Vec<Expr>, _) =
        ((1..=keys).map(|at| stamped.expr(at)).collect(), stamped.expr(keys + 1));

    let behavior = Behavior { cutoff: Some(0), ..Behavior::default() };
    let labelled = label(graph, &stamped, &instance, &stamp, Merge::GapBelow(after), behavior)?;
    let group = [instance, vec![labelled.expr(stamped.width())]].concat();
    let spells = aggregate(graph, &labelled, group, vec![(last(&stamp), "$last".into())])?;
    let spells = keep_results(graph, spells, behavior)?;
    let spells = graph.prepend(&spells, vec![pointer_from((0..=keys).map(|at| spells.expr(at)))?])?;
    let (start, end) = (keys + 1, keys + 2);
    let linked =
        neighbours(graph, &spells, (1..=keys).map(|at| spells.expr(at)).collect(), spells.expr(start))?;
    let resumed = linked.expr(2 * spells.width() + start);

    let ended = graph.filter(&linked, op("isNotNull", [resumed.clone()])?)?;
    let open = graph.filter(&linked, op("isNull", [resumed.clone()])?)?;
    let open = with_clock(graph, &open, false)?;
    let is_silent = op("ge", [open.expr(linked.width()), timeline.shift(&open.expr(end), after)?])?;
    let silent = graph.filter(&open, is_silent)?.pick(0..linked.width());
    let all = graph.concat(vec![ended, silent])?;
    let named = (1..=keys).map(|at| ("instance".into(), all.expr(at)));
    graph.table(
        &all,
        all.expr(0),
        named.chain([("inactiveSince".into(), all.expr(end)), ("resumedAt".into(), resumed)]).collect(),
    )
}
