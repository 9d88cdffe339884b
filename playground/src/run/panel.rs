//! The side panel: the dataflow graph, and the table of the node that is chosen in it.

use yew::prelude::*;

use crate::actions::{Action, use_actions};
use crate::drawing::Dataflow;
use crate::kernel::protocol::TableId;
use crate::notebook::Mode;
use crate::orders::use_outline;
use crate::tables::TableCard;
use crate::widgets::{Button, Icon};

#[component]
pub fn Panel() -> Html {
    let (act, outline, chosen) = (use_actions(), use_outline(), use_state(|| None::<TableId>));
    let choose =
        use_callback(chosen.clone(), |table, chosen| chosen.set((**chosen != Some(table)).then_some(table)));
    html! {
        <aside class="panel" aria-label="Dataflow">
            <header>
                <h2>{"Dataflow"}</h2>
                <Button icon={Icon::CLOSE} label="Hide the dataflow" onclick={act.reform(|()| Action::ToggleGraph)} />
                <p>{"Each edge counts its updates in this epoch. Choose a node to see its table."}</p>
            </header>
            <Dataflow chosen={*chosen} onchoose={choose} />
            <div class="chosen">
                {for chosen.and_then(|table| outline.table(table)).map(|card| match card.watched {
                    true => html! { <TableCard key={card.number} card={card.clone()} mode={Mode::Rows} /> },
                    false => html! { <p key="loop">{"Inside a loop, each iteration has other rows."}</p> },
                })}
            </div>
        </aside>
    }
}
