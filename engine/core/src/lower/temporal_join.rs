//! Interval, window and as-of joins.

use rillway_data::{Result, bail};
use rillway_expr::Expr;

use super::calls::Call;
use super::gates::{keep_results, side_behavior};
use super::graph::{Graph, int, pointer_from};
use super::join_sides::{Pairs, pads, sides};
use super::pair::{Side, looking, nearest};
use super::sessions;
use super::timeline::{Behavior, Timeline};
use super::windows::{assign, sliding, window_option};
use crate::plan::{Asof, Direction, Edge, Interval, Op};

/// Both sides, each with its time as its fixed column.
fn timed_sides(graph: &mut Graph, call: &Call) -> Result<([Side; 2], Timeline)> {
    let sides = sides(graph, call, Some(["leftTime", "rightTime"]))?;
    let timeline = Timeline::of(&sides[0].fixed[0])?;
    Ok((sides, timeline))
}

fn behave(graph: &mut Graph, call: &Call, sides: &mut [Side; 2], timeline: &Timeline) -> Result<Behavior> {
    let behavior = timeline.behavior(&call.options, 0)?;
    for side in sides {
        side.edge = side_behavior(graph, &side.edge, behavior, &side.fixed[0])?;
    }
    Ok(behavior)
}

pub fn interval(graph: &mut Graph, call: &Call) -> Result<Pairs> {
    let (mut sides, timeline) = timed_sides(graph, call)?;
    let ((lower, upper), pads) = (timeline.bounds(&call.options)?, pads(call, [false; 2])?);
    let (behavior, right) = (behave(graph, call, &mut sides, &timeline)?, sides[0].edge.width());
    let pairs =
        graph.pair(Op::IntervalJoin(Interval { axis: timeline.axis, lower, upper, pads }), sides, pads)?;
    Pairs::new(keep_results(graph, pairs, behavior)?, right, None)
}

pub fn window(graph: &mut Graph, call: &Call) -> Result<Pairs> {
    let (mut sides, timeline) = timed_sides(graph, call)?;
    let starts: [Result<(Edge, usize)>; 2] = match window_option(call)? {
        ("intervalsOver", _) => bail!("the window must be tumbling, sliding or a session"),
        ("session", options) => {
            let merge = sessions::merge(graph, &options, &timeline)?;
            options.finish()?;
            let times =
                |side: &Side| graph.compute(&side.edge, [side.keys.clone(), side.fixed.clone()].concat());
            let times = sides.iter().map(times).collect::<Result<_>>()?;
            let (times, keys) = (graph.concat(times)?, sides[0].keys.len());
            let key_exprs = |edge: &Edge| (0..keys).map(|key| edge.expr(key)).collect::<Vec<_>>();
            let labelled = sessions::label(
                graph,
                &times,
                &key_exprs(&times),
                &times.expr(keys),
                merge,
                Behavior::default(),
            )?;
            let starts = graph.distinct(labelled.pick((0..keys).chain([keys + 1])))?;
            // Each row belongs to the last session that starts at or before it.
            sides.each_ref().map(|side| {
                let sessions =
                    Side::new(&starts, key_exprs(&starts)).and(starts.expr(keys)).and(pointer_from([])?);
                let edge = nearest(
                    graph,
                    side.clone(),
                    sessions,
                    looking(timeline.axis, Direction::Backward, false),
                )?;
                Ok((edge, side.edge.width() + keys))
            })
        }
        (kind, options) => {
            let sliding = sliding(kind, &options, &timeline)?;
            options.finish()?;
            sides
                .each_ref()
                .map(|side| Ok((assign(graph, &side.edge, &[], &side.fixed[0], sliding)?, side.edge.width())))
        }
    };
    for (side, start) in sides.iter_mut().zip(starts) {
        let (edge, start) = start?;
        side.keys.push(edge.expr(start));
        (side.edge, side.fixed) = (edge, Vec::new());
    }
    let right = sides[0].edge.width();
    let pairs = graph.join(sides, pads(call, [false; 2])?)?;
    let start = pairs.expr(pairs.width() - 1);
    Pairs::new(pairs, right, Some(start))
}

pub fn asof(graph: &mut Graph, call: &Call) -> Result<Pairs> {
    let (mut sides, timeline) = timed_sides(graph, call)?;
    let directions =
        [("backward", Direction::Backward), ("forward", Direction::Forward), ("nearest", Direction::Nearest)];
    let direction = call.options.choice("direction", &directions)?.unwrap_or(Direction::Backward);
    let (pads, behavior) = (pads(call, [true, false])?, behave(graph, call, &mut sides, &timeline)?);
    let [left, right] = sides.each_ref().map(|side| side.edge.width());
    let is_outer = pads == [true; 2];
    let mut parts = Vec::new();
    for asker in (0..2).filter(|&side| pads[side] || side == 0 && !pads[1]) {
        let asof = Asof {
            // Two rows of one time would otherwise find each other, and be paired twice.
            is_strict: is_outer && direction == [Direction::Backward, Direction::Forward][asker],
            spares_newest: behavior.hides_forgetting(),
            ..looking(timeline.axis, direction, pads[asker])
        };
        let answers = sides[1 - asker].clone().and(sides[1 - asker].edge.expr(0));
        let found = nearest(graph, sides[asker].clone(), answers, asof)?;
        let id = if is_outer { pointer_from([found.expr(0), int(asker as i64)])? } else { found.expr(0) };
        let order = if asker == 0 {
            (0..left).chain(left..left + right)
        } else {
            (right..right + left).chain(0..right)
        };
        let column = |at| Expr::column(at, found.columns[at].ty.clone().optional_if(is_outer));
        parts.push(graph.compute(&found, order.map(column).chain([id]).collect())?);
    }
    let pairs = if is_outer { graph.concat(parts)? } else { parts.remove(0) };
    let edge = keep_results(graph, pairs, behavior)?;
    Ok(Pairs { id: edge.expr(left + right), edge, right: left, may_repeat_ids: false })
}
