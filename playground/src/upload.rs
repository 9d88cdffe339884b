//! The two ways in for a file: dropped anywhere on the page, or chosen with a button.

use gloo_events::{EventListener, EventListenerOptions, EventListenerPhase};
use gloo_utils::window;
use wasm_bindgen::JsCast;
use web_sys::{FileList, HtmlInputElement};
use yew::prelude::*;

use crate::actions::{Action, use_actions};
use crate::widgets::{Button, Icon};

fn receive(files: Option<FileList>) -> Action {
    Action::Receive(
        files.iter().flat_map(|files| (0..files.length()).filter_map(|at| files.get(at))).collect(),
    )
}

#[component]
pub fn DropZone() -> Html {
    let (act, is_over) = (use_actions(), use_state_eq(|| false));
    use_effect_with((act, is_over.setter()), |(act, is_over)| {
        let listeners = ["dragover", "dragleave", "drop"].map(|name| {
            let (act, is_over) = (act.clone(), is_over.clone());
            // Ahead of the editors, which would paste the file's text.
            let options = EventListenerOptions { phase: EventListenerPhase::Capture, passive: false };
            EventListener::new_with_options(&window(), name, options, move |event| {
                let carried = event.unchecked_ref::<DragEvent>().data_transfer();
                let Some(carried) = carried.filter(|data| data.types().includes(&"Files".into(), 0)) else {
                    return;
                };
                event.prevent_default();
                event.stop_propagation();
                is_over.set(name == "dragover");
                if name == "drop" {
                    act.emit(receive(carried.files()));
                }
            })
        });
        || drop(listeners)
    });
    html! {
        if *is_over {
            <div class="drop-zone">{Icon::UPLOAD.html()}{"Drop CSV, JSON Lines, a .wasm component or a notebook"}</div>
        }
    }
}

#[derive(PartialEq, Properties)]
pub struct FileButtonProps {
    pub label: AttrValue,
    pub accept: AttrValue,
    #[prop_or_default]
    pub class: Classes,
    #[prop_or_default]
    pub onchosen: Callback<()>,
}

#[component]
pub fn FileButton(props: &FileButtonProps) -> Html {
    let (act, input, onchosen) = (use_actions(), use_node_ref(), props.onchosen.clone());
    let choose = use_callback(input.clone(), |(), input| {
        _ = input.cast::<HtmlInputElement>().map(|input| input.click())
    });
    let onchange = move |event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        act.emit(receive(input.files()));
        input.set_value("");
        onchosen.emit(());
    };
    html! {<>
        <Button icon={Icon::UPLOAD} label={&props.label} class={classes!("labelled", props.class.clone())}
            onclick={choose} />
        <input type="file" hidden=true accept={&props.accept} ref={input} {onchange} />
    </>}
}
