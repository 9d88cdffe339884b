//! A Markdown cell, read or edited.

use yew::prelude::*;

use super::editor::Editor;
use super::markdown;
use crate::notebook::{Cell, Kind};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub cell: Cell,
    pub is_editing: bool,
    pub onediting: Callback<bool>,
}

#[component]
pub fn ProseCell(Props { cell, is_editing, onediting }: &Props) -> Html {
    html! {
        if *is_editing {
            <Editor cell={cell.id} kind={Kind::Markdown} text={cell.source.clone()}
                onsubmit={onediting.reform(|()| false)} />
        } else {
            <div class="prose" ondblclick={onediting.reform(|_| true)}>{markdown::render(&cell.source)}</div>
        }
    }
}
