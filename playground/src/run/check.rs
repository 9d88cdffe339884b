//! What a run from scratch said about each table.

use std::rc::Rc;

use yew::prelude::*;

use crate::kernel::protocol::{Check, Outcome, Verdict};
use crate::orders::{Order, use_orders};
use crate::widgets::{Button, Icon, counted};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub check: Option<Rc<Check>>,
}

#[component]
pub fn CheckReport(props: &Props) -> Html {
    let close = use_orders().reform(|()| Order::CloseCheck);
    html! {
        <div role="status">
            if let Some(check) = &props.check {
                <section class="check" aria-label="Check from scratch">
                    <header>
                        <h2>{headline(check)}</h2>
                        <Button icon={Icon::CLOSE} label="Close the check" onclick={close} />
                    </header>
                    <p>{format!("The cells ran again, on just the input rows of epoch {}.", check.epoch)}</p>
                    <ul>{for check.verdicts.iter().map(line)}</ul>
                </section>
            }
        </div>
    }
}

fn headline(check: &Check) -> String {
    let count = |outcome| check.verdicts.iter().filter(|verdict| verdict.outcome == outcome).count() as f64;
    match (count(Outcome::Differs), count(Outcome::Same)) {
        (0.0, 0.0) => "No table can be compared".into(),
        (0.0, same) => format!("Same result in {}", counted(same, "table")),
        (differing, _) => format!("A different result in {}", counted(differing, "table")),
    }
}

fn line(verdict: &Verdict) -> Html {
    let (class, word) = match verdict.outcome {
        Outcome::Same => ("same", "same"),
        Outcome::Differs => ("differs", "differs"),
        Outcome::Skipped => ("skipped", "not compared"),
    };
    html! { <li {class}><code>{&verdict.name}</code><strong>{word}</strong><span>{&verdict.detail}</span></li> }
}
