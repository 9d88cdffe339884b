//! One message at a time, above the timeline.

use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::actions::{Action, Notice, use_actions};
use crate::notebook::Change;
use crate::widgets::{Button, Icon};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub notice: Option<Notice>,
}

#[component]
pub fn Toast(props: &Props) -> Html {
    let act = use_actions();
    let body = |notice: &Notice| match notice.clone() {
        Notice::Problem(message) => html! { <p>{message}</p> },
        Notice::Link { address, is_copied } => html! {<>
            <p>{if is_copied { "Link copied." } else { "Copy this link:" }}</p>
            <input readonly=true aria-label="Link" value={address}
                onfocus={|event: FocusEvent| event.target_unchecked_into::<HtmlInputElement>().select()} />
        </>},
        Notice::Removed { at, cell } => {
            let act = act.clone();
            let undo = move |()| {
                act.emit(Action::Change(Change::Restore { at, cell: cell.clone() }));
                act.emit(Action::Notify(None));
            };
            html! {<>
                <p>{"Cell deleted."}</p>
                <Button icon={Icon::RESTART} label="Undo" class="labelled outlined" onclick={undo} />
            </>}
        }
    };
    html! {
        <div role="status">
            if let Some(notice) = &props.notice {
                <div class={classes!("toast", matches!(notice, Notice::Problem(_)).then_some("bad"))}>
                    {body(notice)}
                    <Button icon={Icon::CLOSE} label="Dismiss" onclick={act.reform(|()| Action::Notify(None))} />
                </div>
            }
        </div>
    }
}
