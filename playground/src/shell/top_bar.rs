//! The bar at the top: the notebook's name, the way to the others, and what can be done with a whole notebook.

use gloo_utils::document_element;
use yew::prelude::*;

use super::library::Library;
use crate::actions::{Action, use_actions};
use crate::browser;
use crate::widgets::{Button, Icon};

/// `site/theme.js` reads it too, before anything is drawn.
const THEME_KEY: &str = "rillway.theme";

#[derive(PartialEq, Properties)]
pub struct Props {
    pub title: String,
    pub saved_id: Option<String>,
    pub is_unsaved: bool,
    pub shows_graph: bool,
}

#[component]
pub fn TopBar(props: &Props) -> Html {
    let act = use_actions();
    let standing = match (props.is_unsaved, &props.saved_id) {
        (true, _) => "Not saved",
        (false, Some(_)) => "Saved in this browser",
        (false, None) => "",
    };
    html! {
        <header class="top-bar">
            <span class="brand"><img src="icon.svg" alt="" /><span>{"Rillway"}</span></span>
            <Library title={props.title.clone()} open_id={props.saved_id.clone()} />
            <span class="standing">{standing}</span>
            <Button icon={Icon::GRAPH} label="Dataflow" class="roomy" pressed={props.shows_graph}
                onclick={act.reform(|()| Action::ToggleGraph)} />
            <Button icon={Icon::LINK} label="Share" class="roomy" onclick={act.reform(|()| Action::Share)} />
            <Button icon={Icon::DOWNLOAD} label="Export" class="roomy" onclick={act.reform(|()| Action::Export)} />
            <Button icon={Icon::THEME} label="Switch between light and dark" onclick={|()| switch_theme()} />
        </header>
    }
}

fn switch_theme() {
    let chosen = document_element().get_attribute("data-theme");
    let is_dark =
        chosen.map_or_else(|| browser::matches("(prefers-color-scheme: dark)"), |theme| theme == "dark");
    let theme = if is_dark { "light" } else { "dark" };
    _ = document_element().set_attribute("data-theme", theme);
    _ = browser::storage().map(|storage| storage.set_item(THEME_KEY, theme));
}
