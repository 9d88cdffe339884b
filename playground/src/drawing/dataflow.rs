//! The dataflow graph. The worker lays it out; this adds what happened in the epoch that is shown.

use yew::prelude::*;

use super::px;
use crate::kernel::protocol::{Activity, Edge, Node, Point, TableId};
use crate::orders::{use_frame, use_outline};
use crate::widgets::{Sometimes, compact, counted};

/// A wide graph shrinks to this before it scrolls.
const MIN_ZOOM: f64 = 0.6;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub chosen: Option<TableId>,
    pub onchoose: Callback<TableId>,
}

#[component]
pub fn Dataflow(props: &Props) -> Html {
    let (outline, frame) = (use_outline(), use_frame());
    let graph = &outline.graph;
    let activity = |table| frame.activity.get(&table).copied().unwrap_or_default();
    let node = |node: &Node| {
        let (card, table) = (outline.table(node.table)?, node.table);
        let Activity { crossed, state } = activity(table);
        let kept = (state > 0.0).then(|| format!("keeps {}", compact(state)));
        let call = card.name.as_ref().map(|_| clipped(&card.call, if kept.is_some() { 9 } else { 20 }));
        let detail: Vec<String> = [call, kept].into_iter().flatten().collect();
        let label =
            format!("{}: {}, keeps {}", card.title(), counted(crossed, "update"), counted(state, "row"));
        let onkeydown = props.onchoose.sometimes(move |event: KeyboardEvent| {
            ["Enter", " "].contains(&&*event.key()).then(|| event.prevent_default()).map(|()| table)
        });
        Some(html! {
            <g class={classes!("node", (crossed > 0.0).then_some("active"), card.name.is_none().then_some("unnamed"))}
                transform={format!("translate({} {})", px(node.x), px(node.y))} role="button" tabindex="0"
                aria-label={label.clone()} aria-pressed={(props.chosen == Some(table)).to_string()}
                onclick={props.onchoose.reform(move |_| table)} {onkeydown}>
                <title>{label}</title>
                <rect x={px(-node.width / 2.0)} y={px(-node.height / 2.0)} width={px(node.width)}
                    height={px(node.height)} rx="8" />
                <text class="name" y={if detail.is_empty() { "4" } else { "-3" }}>{clipped(card.title(), 16)}</text>
                <text y="12">{detail.join(" · ")}</text>
            </g>
        })
    };
    let edge = |edge: &Edge| {
        let crossed = activity(edge.from).crossed;
        html! {
            <g class={classes!("edge", (crossed > 0.0).then_some("active"))}>
                <path d={curve(&edge.points, graph.is_sideways)} />
                if crossed > 0.0 {
                    <rect x={px(edge.x - 15.0)} y={px(edge.y - 8.0)} width="30" height="16" rx="8" />
                    <text x={px(edge.x)} y={px(edge.y + 3.5)}>{compact(crossed)}</text>
                }
            </g>
        }
    };
    let style = format!("max-width: {}px; min-width: {}px", px(graph.width), px(graph.width * MIN_ZOOM));
    html! {
        <div class="dataflow">
            if graph.nodes.is_empty() {
                <p class="empty">{"No tables yet"}</p>
            } else {
                <svg viewBox={format!("0 0 {} {}", px(graph.width), px(graph.height))} {style}>
                    <g>{for graph.edges.iter().map(edge)}</g>
                    <g>{for graph.nodes.iter().filter_map(node)}</g>
                </svg>
            }
        </div>
    }
}

fn clipped(name: &str, letters: usize) -> String {
    let is_long = name.chars().count() > letters;
    if is_long { name.chars().take(letters - 1).chain(['…']).collect() } else { name.into() }
}

/// Through every point, in the direction of the flow at each.
fn curve(points: &[Point], is_sideways: bool) -> String {
    let start = points.first().map(|start| format!("M{} {}", px(start.x), px(start.y)));
    let bend = |(from, to): (&Point, &Point)| {
        let (x, y) = ((from.x + to.x) / 2.0, (from.y + to.y) / 2.0);
        let handles = if is_sideways { [x, from.y, x, to.y] } else { [from.x, y, to.x, y] };
        format!("C{} {} {}", handles.map(px).join(" "), px(to.x), px(to.y))
    };
    start.into_iter().chain(points.iter().zip(points.iter().skip(1)).map(bend)).collect()
}
