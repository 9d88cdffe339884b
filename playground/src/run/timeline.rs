//! The one timeline of the whole notebook.

use web_sys::{HtmlInputElement, HtmlSelectElement};
use yew::prelude::*;

use crate::kernel::protocol::{Command, Inputs, Timeline};
use crate::orders::{Order, use_orders};
use crate::widgets::{Button, Icon, Sometimes, counted, grouped};

const SPEEDS: [f64; 6] = [0.25, 0.5, 1.0, 2.0, 5.0, 20.0];

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    /// The reader has not agreed to run it.
    Barred,
    Stopped,
    Evaluating,
    Running,
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub timeline: Timeline,
    pub standing: Standing,
    pub is_playing: bool,
    pub speed: f64,
}

#[component]
pub fn TimelineBar(props: &Props) -> Html {
    let order = use_orders();
    let Timeline { first, last, position, time, inputs, .. } = props.timeline;
    let is_off = matches!(props.standing, Standing::Barred | Standing::Stopped);
    let paused = {
        let order = order.clone();
        Callback::from(move |command| {
            order.emit(Order::Play(false));
            order.emit(Order::Send(command));
        })
    };
    let is_over = inputs == Inputs::Ended || inputs == Inputs::Waiting && time.is_some();
    let (icon, label, main): (_, _, fn(()) -> Order) = match props.is_playing {
        _ if is_off => (Icon::PLAY, "Run", |()| Order::Restart),
        _ if is_over && position == last && first < last => (Icon::PLAY, "Replay", |()| Order::Replay),
        true => (Icon::PAUSE, "Pause", |()| Order::Play(false)),
        false => (Icon::PLAY, "Play", |()| Order::Play(true)),
    };
    let scrub = paused.reform(|event: InputEvent| Command::Seek {
        position: event.target_unchecked_into::<HtmlInputElement>().value_as_number() as u32,
    });
    let pace = order.sometimes(|event: Event| {
        event.target_unchecked_into::<HtmlSelectElement>().value().parse().ok().map(Order::Speed)
    });
    let share =
        if last > first { f64::from(position.saturating_sub(first)) / f64::from(last - first) } else { 1.0 };
    let slider = use_node_ref();
    // In this order, because the bounds cap the value.
    use_effect_with((slider.clone(), [first, last, position]), move |(slider, _)| {
        let Some(slider) = slider.cast::<HtmlInputElement>() else { return };
        slider.set_min(&first.to_string());
        slider.set_max(&last.to_string());
        slider.set_value_as_number(position.into());
    });
    html! {
        <section class="timeline" aria-label="Timeline">
            <div class="transport">
                <Button icon={Icon::RESTART} label="Start over" disabled={props.standing == Standing::Barred}
                    onclick={order.reform(|()| Order::Restart)} />
                <Button icon={Icon::BACK} label="Step back" disabled={is_off || position <= first}
                    onclick={paused.reform(move |()| Command::Seek { position: position.saturating_sub(1) })} />
                <Button {icon} {label} class="primary round" disabled={props.standing == Standing::Barred}
                    onclick={order.reform(main)} />
                <Button icon={Icon::FORWARD} label="Step forward" disabled={is_off}
                    onclick={paused.reform(|()| Command::Step)} />
                <select aria-label="Speed" onchange={pace}>
                    for speed in SPEEDS {
                        <option value={speed.to_string()} selected={speed == props.speed}>{format!("{speed}×")}</option>
                    }
                </select>
            </div>
            <input type="range" aria-label="Epoch" ref={slider}
                disabled={is_off} style={format!("--share: {:.1}%", share * 100.0)} oninput={scrub} />
            <div class="readout">
                <strong>{format!("Epoch {} of {}", grouped(position.into()), grouped(last.into()))}</strong>
                <span>{status(props)}</span>
            </div>
            <div class="tools">
                <Button icon={Icon::CHECK} label="Check from scratch" class="roomy" disabled={is_off}
                    onclick={paused.reform(|()| Command::Check)} />
                <Button icon={Icon::END} label="End input" class="roomy" disabled={is_off || inputs == Inputs::Ended}
                    onclick={order.reform(|()| Order::Send(Command::End))} />
                <Button icon={Icon::STOP} label="Stop" class="roomy" disabled={is_off}
                    onclick={order.reform(|()| Order::Stop)} />
            </div>
        </section>
    }
}

fn status(props: &Props) -> String {
    let Timeline { last, position, time, inputs, late_rows, .. } = props.timeline;
    let state = match props.standing {
        Standing::Barred => return "not run".into(),
        Standing::Stopped => return "stopped".into(),
        Standing::Evaluating => return "running the cells…".into(),
        Standing::Running if position < last => Some("looking back"),
        Standing::Running if inputs == Inputs::Ended => Some("input ended"),
        Standing::Running if inputs == Inputs::Waiting => Some("waiting for edits"),
        Standing::Running => (!props.is_playing).then_some("paused"),
    };
    let late = (late_rows > 0.0).then(|| counted(late_rows, "late row"));
    let parts = [time.map(|time| format!("time {time}")), state.map(String::from), late];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
