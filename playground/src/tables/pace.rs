//! The rate and the disorder of a generated source.

use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::kernel::protocol::{Command, Pace, TableId};
use crate::orders::use_commands;
use crate::widgets::{Sometimes, compact};

const RATES: &[f64] =
    &[1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 500.0, 1e3, 2e3, 5e3, 1e4, 2e4, 5e4, 1e5];
const DISORDERS: &[f64] = &[0.0, 1.0, 2.0, 3.0, 4.0, 6.0, 8.0, 10.0, 15.0, 20.0, 30.0];

#[derive(PartialEq, Properties)]
pub struct Props {
    pub table: TableId,
    pub pace: Pace,
}

#[component]
pub fn PaceSliders(props: &Props) -> Html {
    let Props { table, pace } = *props;
    let tune = use_commands().reform(move |pace| Command::Tune { table, pace });
    html! {
        <footer class="pace">
            {slider("Rate", RATES, pace.rate, "/s", tune.reform(move |rate| Pace { rate, ..pace }))}
            {slider("Disorder", DISORDERS, pace.disorder, " s", tune.reform(move |disorder| Pace { disorder, ..pace }))}
        </footer>
    }
}

fn slider(
    label: &'static str,
    stops: &'static [f64],
    value: f64,
    unit: &str,
    onchange: Callback<f64>,
) -> Html {
    let (last, text) = (stops.len() - 1, format!("{}{unit}", compact(value)));
    let at = stops.iter().position(|stop| *stop >= value).unwrap_or(last);
    let oninput = onchange.sometimes(|event: InputEvent| {
        stops.get(event.target_unchecked_into::<HtmlInputElement>().value_as_number() as usize).copied()
    });
    html! {
        <label>
            <span>{label}</span>
            <input type="range" max={last.to_string()} value={at.to_string()} aria-label={label}
                aria-valuetext={text.clone()} style={format!("--share: {}%", 100 * at / last)} {oninput} />
            <b>{text}</b>
        </label>
    }
}
