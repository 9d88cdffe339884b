//! When each event happened, against when it arrived: with the windows, the watermark, and what became of the event.
//! Dragging an event rewrites its time of arrival in the cell that it came from.

use std::rc::Rc;

use web_sys::Element;
use yew::prelude::*;

use super::axes::Scale;
use super::px;
use super::width::use_width;
use crate::actions::{Action, use_actions};
use crate::kernel::protocol::{self, Fate, Plot, Window};
use crate::notebook::{Change, Place};
use crate::widgets::Sometimes;

const HEIGHT: f64 = 270.0;
const LEFT: f64 = 54.0;
const TOP: f64 = 24.0;
const BOTTOM: f64 = HEIGHT - 36.0;
/// The axis of arrival starts with room for this many steps, and always has two to spare.
const MIN_STEPS: f64 = 8.0;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub plot: Rc<Plot>,
}

struct Canvas {
    arrival: Scale,
    time: Scale,
    /// What a move adds to an arrival: recordings tend to use even times.
    step: f64,
    node: NodeRef,
    /// The event that is being dragged, and where it is.
    dragged: UseStateHandle<Option<(Place, f64)>>,
    retime: Callback<(Place, f64)>,
}

#[component]
pub fn TimePlot(Props { plot }: &Props) -> Html {
    let ((node, width), dragged) = (use_width(), use_state_eq(|| None));
    let retime =
        use_actions().reform(|(place, to): (Place, f64)| Action::Change(Change::Retime(place, to as u64)));
    let step = if plot.is_recorded && plot.arrivals.iter().all(|time| time % 2.0 == 0.0) { 2.0 } else { 1.0 };
    let [first, now] =
        [plot.arrivals.first(), plot.arrivals.last()].map(|time| time.copied().unwrap_or_default());
    let arrival =
        Scale::over([first - step / 2.0, first + MIN_STEPS * step, now + 2.5 * step], LEFT, width - 12.0);
    let times = plot.events.iter().map(|event| event.time);
    let edges = plot.windows.iter().flat_map(|window| [window.start, window.end]);
    let marks = plot.watermarks.iter().flatten().map(|mark| mark.1);
    let time = Scale {
        is_datetime: plot.is_datetime,
        ..Scale::over(times.chain(edges).chain(marks), BOTTOM - 6.0, TOP + 6.0)
    };
    let ticks = arrival.ticks(40.0).into_iter().filter(|tick| tick.fract() == 0.0).collect();
    let canvas = Canvas { arrival, time, step, node: node.clone(), dragged, retime };
    let key = |(at, event): (usize, &protocol::Event)| match event.place {
        Some(place) if plot.events[..at].iter().all(|other| other.place != event.place) => {
            format!("{place:?}")
        }
        _ => at.to_string(),
    };
    html! {
        <figure class="plot" ref={node}>
            <svg width={px(width)} height={px(HEIGHT)} role="group" aria-label="Event time against arrival">
                <g>{for plot.windows.iter().map(|window| canvas.window(window))}</g>
                {time.rules(LEFT, arrival.to)}
                {arrival.baseline(ticks, BOTTOM)}
                <text class="caption" x="12" y="15">{format!("↑ event time ({})", plot.column)}</text>
                <text class="caption" x={px(arrival.to)} y={px(HEIGHT - 5.0)} text-anchor="end">
                    {if plot.is_recorded { "time of arrival →" } else { "epoch of arrival →" }}
                </text>
                <g>{for plot.watermarks.iter().map(|marks| canvas.watermark(marks, now + step / 2.0))}</g>
                <g>{for plot.events.iter().enumerate().map(|entry| canvas.event(entry.1, key(entry)))}</g>
            </svg>
            {legend(plot)}
        </figure>
    }
}

fn word(fate: Fate) -> &'static str {
    match fate {
        Fate::Counted => "counted",
        Fate::Held => "held",
        Fate::Late => "late",
        Fate::Forgotten => "forgotten",
    }
}

fn legend(plot: &Plot) -> Html {
    let count = |fate| plot.events.iter().filter(|event| event.fate == fate).count();
    let fates =
        [Fate::Counted, Fate::Held, Fate::Late, Fate::Forgotten].into_iter().filter(|fate| count(*fate) > 0);
    html! {
        <figcaption>
            for fate in fates { <span class={classes!("key", word(fate))}>{word(fate)}</span> }
            if !plot.watermarks.is_empty() { <span class="key mark">{"watermark"}</span> }
            if !plot.windows.is_empty() { <span class="key open">{"open window"}</span> }
            if plot.events.iter().any(|event| event.side > 0) { <span>{"squares are the right side"}</span> }
            if plot.events.iter().any(|event| event.place.is_some()) { <span>{"↔ drag a dot"}</span> }
        </figcaption>
    }
}

impl Canvas {
    /// A band that ends where the window closed.
    fn window(&self, window: &Window) -> Html {
        let (top, bottom) = (self.time.pixel(window.end), self.time.pixel(window.start));
        let right = window.closed_at.map_or(self.arrival.to, |at| self.arrival.pixel(at + self.step / 2.0));
        let (y, height) = (top.min(bottom - 4.0) + 1.0, (bottom - top - 2.0).max(4.0));
        let span = format!("window {} to {}", self.time.label(window.start), self.time.label(window.end));
        html! {
            <g class={classes!("window", window.closed_at.map(|_| "closed"))}>
                <rect x={px(LEFT)} width={px((right - LEFT).max(0.0))} y={px(y)} height={px(height)}>
                    <title>{span}</title>
                </rect>
                if window.closed_at.is_some() {
                    <line x1={px(right)} x2={px(right)} y1={px(y)} y2={px(y + height)} />
                    if height > 14.0 { <text x={px(right + 5.0)} y={px(y + height - 3.0)}>{"closed"}</text> }
                }
            </g>
        }
    }

    fn watermark(&self, marks: &[(f64, f64)], until: f64) -> Html {
        let stair = |(nth, (arrival, mark)): (usize, &(f64, f64))| {
            let (x, y) = (px(self.arrival.pixel(*arrival)), px(self.time.pixel(*mark)));
            if nth == 0 { format!("M{x} {y}") } else { format!("H{x}V{y}") }
        };
        let stairs: String = marks.iter().enumerate().map(stair).collect();
        html! { <path class="watermark" d={format!("{stairs}H{}", px(self.arrival.pixel(until)))} /> }
    }

    fn event(&self, event: &protocol::Event, key: String) -> Html {
        let held = self.dragged.filter(|(place, _)| event.place == Some(*place)).map(|(_, arrival)| arrival);
        let arrival = held.unwrap_or(event.arrival);
        let transform =
            format!("translate({} {})", px(self.arrival.pixel(arrival)), px(self.time.pixel(event.time)));
        let (class, label) =
            (classes!("event", word(event.fate)), format!("{}: {}", event.label, word(event.fate)));
        let size = if event.place.is_some() { 12.0 } else { 8.0 };
        let dot = html! {<>
            <title>{&label}</title>
            <rect x={px(-size / 2.0)} y={px(-size / 2.0)} width={px(size)} height={px(size)}
                rx={px(if event.side == 0 { size } else { 1.0 })} />
        </>};
        let Some(place) = event.place else { return html! { <g {key} {class} {transform}>{dot}</g> } };

        let (scale, step, from, node) = (self.arrival, self.step, event.arrival, self.node.clone());
        let drag = Callback::from({
            let dragged = self.dragged.setter();
            move |to: Option<f64>| dragged.set(to.map(|to| (place, to)))
        });
        let onpointerdown = drag.reform(move |pointer: PointerEvent| {
            _ = pointer.target_unchecked_into::<Element>().set_pointer_capture(pointer.pointer_id());
            Some(from)
        });
        let onpointermove = drag.sometimes(move |pointer: PointerEvent| {
            let pixel =
                f64::from(pointer.client_x()) - node.cast::<Element>()?.get_bounding_client_rect().left();
            held.map(|_| Some(((scale.value(pixel.min(scale.to)) / step).round() * step).max(0.0)))
        });
        let (retime, release) = (self.retime.clone(), drag.clone());
        let onpointerup = move |_| {
            held.filter(|to| *to != from).inspect(|to| retime.emit((place, *to)));
            release.emit(None);
        };
        let onkeydown = self.retime.sometimes(move |key: KeyboardEvent| {
            let by = [("ArrowLeft", -step), ("ArrowRight", step)]
                .into_iter()
                .find(|(name, _)| key.key() == *name)?
                .1;
            key.prevent_default();
            Some((place, from + by))
        });
        html! {
            <g {key} class={classes!(class, "movable")} {transform} role="slider" tabindex="0" aria-label={label}
                aria-valuenow={arrival.to_string()} aria-valuemax={scale.high.floor().to_string()}
                {onpointerdown} {onpointermove} {onpointerup} onpointercancel={drag.reform(|_| None)} {onkeydown}>
                <circle r="14" />
                {dot}
                <text x="-8" y="-8" text-anchor="end">{event.tag.clone()}</text>
            </g>
        }
    }
}
