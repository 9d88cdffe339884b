//! `windowBy`: copies rows into their windows, applies the behavior, and reduces by instance and window.

use rillway_data::{Options, Result, Type, Value, bail};
use rillway_expr::Expr;

use super::calls::{Call, field, text};
use super::events::{Events, Windowed};
use super::gates::{keep_results, window_behavior};
use super::graph::{Graph, Named, Spec, null, op, pointer_from, unchanged};
use super::pair::Side;
use super::reduce::Reducers;
use super::scope::Scope;
use super::sessions;
use super::timeline::Timeline;
use crate::plan::{Axis, Edge, Interval, Op, Origin, Reducer, Sliding};

/// Monday 1973-01-01, so that weekly windows start on Mondays.
const MONDAY: i64 = 94_694_400_000_000_000;
const MAX_WINDOWS_PER_ROW: f64 = 100_000.0;

/// The option `window`, as its kind and its own options.
pub fn window_option<'v>(call: &Call<'v>) -> Result<(&'v str, Options<'v>)> {
    let window = call.options.required("window")?;
    match text(window, "kind") {
        Ok(kind) => Ok((kind, Options::new(field(window, "options"))?)),
        Err(_) => bail!("a window is made by rw.tumbling, rw.sliding, rw.session or rw.intervalsOver"),
    }
}

pub fn sliding(kind: &str, options: &Options, timeline: &Timeline) -> Result<Sliding> {
    let (axis, duration) = (timeline.axis, timeline.length(options, "duration", 1)?);
    let number = |span| axis.value(span).as_float().unwrap_or_default();
    let (hop, duration) = match kind {
        "tumbling" => {
            duration.map(|duration| (duration, duration)).ok_or(String::from("tumbling needs a duration"))?
        }
        _ => match (timeline.length(options, "hop", 1)?, duration, options.count("ratio", 1)?) {
            (Some(hop), Some(duration), None) => (hop, duration),
            (Some(hop), None, Some(ratio)) if axis == Axis::Int => (hop, hop.saturating_mul(ratio as i64)),
            (Some(hop), None, Some(ratio)) => (hop, Axis::point(&Value::float(number(hop) * ratio as f64))),
            _ => bail!("sliding needs a hop, and either a duration or a ratio"),
        },
    };
    if number(duration) / number(hop) > MAX_WINDOWS_PER_ROW {
        bail!("each row would be in more than {MAX_WINDOWS_PER_ROW} windows; use a longer hop");
    }
    let origin = options.get("origin").map(|origin| timeline.instant("origin", origin)).transpose()?;
    let usual = if matches!(timeline.ty, Type::Datetime | Type::DatetimeUtc) { MONDAY } else { 0 };
    Ok(Sliding { axis, hop, duration, anchor: origin.unwrap_or(usual), from_anchor: origin.is_some() })
}

/// The same columns, then each window's start and end. `instance` must be columns of `rows`.
pub fn assign(
    graph: &mut Graph,
    rows: &Edge,
    instance: &[Expr],
    time: &Expr,
    sliding: Sliding,
) -> Result<Edge> {
    // It is cheaper to send a row to its instance's worker than to send its copies.
    let keys = if sliding.duration > sliding.hop && graph.optimize { instance } else { &[] };
    let input = graph.prepend(rows, [keys, std::slice::from_ref(time)].concat())?;
    let (fixed, width) = (keys.len() + 1, input.width());
    let spec =
        Spec::new(Op::Windows(sliding), (!keys.is_empty()).then_some(keys.len()), vec![input.fixing(fixed)]);
    let spec = spec.carrying(0, 0..keys.len()).carrying(0, fixed..width);
    let copies = graph.add(spec.with(Origin::Own(0), "$start", time.ty().clone()).with(
        Origin::Own(1),
        "$end",
        time.ty().clone(),
    ))?;
    let key = |column| keys.iter().position(|key| key.as_column() == Some(column));
    Ok(copies.pick((0..rows.width() + 2).map(|column| key(column).unwrap_or(keys.len() + column))))
}

pub fn window_by(graph: &mut Graph, call: &Call) -> Result<Edge> {
    let instance = call.options.get("instance");
    let mut scope = Scope::new(graph, call)?;
    let exprs = scope.exprs([call.field("time")].into_iter().chain(instance))?;
    let (timeline, edge) = (Timeline::of(&exprs[0])?, scope.edge);
    let rows = graph.append(&edge, exprs.clone())?;
    let column = |at: usize| {
        if exprs[at].as_column().is_some() { exprs[at].clone() } else { rows.expr(edge.width() + at) }
    };
    let (time, keys) = (column(0), (1..exprs.len()).map(column).collect());
    let events = Events { rows, time, instance: keys, timeline, reducers: Reducers::of(call)? };
    let (kind, options) = window_option(call)?;
    let Windowed { groups, bounds } = match kind {
        "session" => sessions::windows(graph, call, &events, &options)?,
        "intervalsOver" => intervals_over(graph, call, &events, &options)?,
        _ => fixed(graph, call, &events, sliding(kind, &options, &events.timeline)?)?,
    };
    options.finish()?;
    let key = instance.map_or(null(&Type::Null), |_| groups.expr(0));
    let window: Vec<Named> = [("instance".into(), key)].into_iter().chain(bounds).collect();
    let id = pointer_from(window.iter().map(|(_, expr)| expr.clone()))?;
    let mut scope = events.reducers.results(graph, call, &groups, id, window)?;
    let id = scope.edge.expr(0);
    scope.known.extend(instance.map(|selector| (selector, scope.edge.expr(1))));
    scope.select(id, call.field("columns"))
}

fn fixed(graph: &mut Graph, call: &Call, events: &Events, sliding: Sliding) -> Result<Windowed> {
    let behavior = events.timeline.behavior(&call.options, sliding.duration)?;
    let copies = assign(graph, &events.rows, &events.instance, &events.time, sliding)?;
    let [start, end] = [0, 1].map(|bound| copies.expr(events.rows.width() + bound));
    let rows = window_behavior(graph, &copies, behavior, [events.time.clone(), start.clone(), end.clone()])?;
    // Only a float window's end does not follow exactly from its start.
    let window = if sliding.axis == Axis::Float { vec![start, end] } else { vec![start] };
    let groups = events.reduce(graph, call, &rows, window, Vec::new())?;
    let start = groups.expr(events.instance.len());
    let end = match sliding.axis {
        Axis::Float => groups.expr(events.instance.len() + 1),
        Axis::Int => events.timeline.shift(&start, sliding.duration)?,
    };
    Ok(Windowed {
        groups: keep_results(graph, groups, behavior)?,
        bounds: vec![("start".into(), start), ("end".into(), end)],
    })
}

fn intervals_over(graph: &mut Graph, call: &Call, events: &Events, options: &Options) -> Result<Windowed> {
    let Events { rows, time, timeline, .. } = events;
    let ((lower, upper), is_outer) = (timeline.bounds(options)?, options.flag("isOuter")? != Some(false));
    let mut scope = Scope::on(graph, call, 1, call.table(1)?)?;
    let point = scope.expr(options.required("at")?)?;
    if point.ty().common(&timeline.ty).as_ref() != Some(&timeline.ty) {
        bail!("the points of `at` are {}, but the time is {}", point.ty(), timeline.ty);
    }
    let source = scope.edge;
    let points = graph.compute(&source, vec![point.widen(&timeline.ty)?])?;
    let points = graph.distinct(points)?;
    // The rows are the left side, so that their columns keep their places; hence the mirrored bounds.
    let (axis, pads) = (timeline.axis, [false, is_outer]);
    let interval = Interval { axis, lower: axis.sub(0, upper), upper: axis.sub(0, lower), pads };
    let sides =
        [Side::new(rows, Vec::new()).and(time.clone()), Side::new(&points, Vec::new()).and(points.expr(0))];
    let pairs = graph.pair(Op::IntervalJoin(interval), sides, pads)?;
    let bounds = |location: Expr| -> Result<Vec<Named>> {
        let (start, end) = (timeline.shift(&location, lower)?, timeline.shift(&location, upper)?);
        Ok(vec![("start".into(), start), ("end".into(), end), ("location".into(), location)])
    };
    let location = pairs.expr(rows.width());
    let behavior = timeline.behavior(&call.options, axis.sub(upper, lower))?;
    // An empty window's padding must not move the watermark.
    let never = Expr::constant(
        if axis == Axis::Float { f64::MIN.into() } else { i64::MIN.into() },
        timeline.ty.clone(),
    );
    let seen = op("coalesce", [pairs.expr(time.as_column().unwrap_or_default()), never])?;
    let [start, end] = [lower, upper].map(|bound| timeline.shift(&location, bound));
    let pairs = window_behavior(graph, &pairs, behavior, [seen, start?, end?])?;

    let mut matches = graph.filter(&pairs, op("isNotNull", [pairs.expr(0)])?)?;
    matches.columns.iter_mut().zip(&rows.columns).for_each(|(slot, own)| slot.ty = own.ty.clone());
    let mut groups = events.reduce(graph, call, &matches, vec![location], Vec::new())?;
    let keys = events.instance.len() + 1;
    if is_outer {
        let windows = pairs.pick(events.instance.iter().filter_map(Expr::as_column).chain([rows.width()]));
        let windows = graph.distinct(windows)?;
        groups = with_empty_windows(graph, &windows, &groups)?;
    }
    Ok(Windowed { bounds: bounds(groups.expr(keys - 1))?, groups: keep_results(graph, groups, behavior)? })
}

/// Gives each of `windows` its row of `groups`, or else the aggregates of no rows.
fn with_empty_windows(graph: &mut Graph, windows: &Edge, groups: &Edge) -> Result<Edge> {
    let keys = windows.width();
    let side = |edge: &Edge| Side::new(edge, (0..keys).map(|key| edge.expr(key)).collect());
    let all = graph.join([side(windows), side(groups)], [true, false])?;
    let mut columns = unchanged(&all, 0..keys);
    for (at, slot) in groups.columns.iter().enumerate().skip(keys) {
        let Origin::Aggregate(aggregate) = &graph.nodes[groups.node].outputs[slot.index] else { continue };
        let empty = match aggregate.reducer {
            Reducer::Count | Reducer::CountDistinct => Expr::constant(0.into(), Type::Int),
            Reducer::Sorted | Reducer::List => Expr::constant(Vec::new().into(), slot.ty.clone()),
            _ => null(&slot.ty),
        };
        let is_there = all.expr(keys + groups.width() + 1);
        columns.push((
            slot.name.clone(),
            op("ifElse", [is_there, Expr::column(keys + at, slot.ty.clone()), empty])?,
        ));
    }
    graph.map(&all, columns)
}
