//! The notebook's cells, with the buttons that add, move and delete them.

mod code;
pub mod completion;
mod editor;
mod markdown;
mod prose;

use std::rc::Rc;

use yew::prelude::*;

use crate::actions::{Action, use_actions};
use crate::browser::focus_soon;
use crate::notebook::{Cell, Change, Kind, Notebook};
use crate::upload::FileButton;
use crate::widgets::{Button, Icon};
use code::{CodeCell, Problems};
use prose::ProseCell;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub notebook: Rc<Notebook>,
}

#[component]
pub fn Cells(props: &Props) -> Html {
    let (act, cells) = (use_actions(), &props.notebook.cells);
    let add = |kind| act.reform(move |()| Action::AddCell { at: usize::MAX, kind });
    html! {<>
        <Problems cell={None} />
        <div class="cells">
            for (at, cell) in cells.iter().enumerate() {
                <Frame key={cell.id} cell={cell.clone()} {at} is_last={at + 1 == cells.len()} />
            }
        </div>
        <div class="adders">
            <Button icon={Icon::ADD} label="Code" class="labelled outlined" onclick={add(Kind::Code)} />
            <Button icon={Icon::ADD} label="Markdown" class="labelled outlined" onclick={add(Kind::Markdown)} />
            <FileButton label="Data or component" accept=".csv,.tsv,.jsonl,.ndjson,.wasm" class="outlined" />
        </div>
    </>}
}

#[derive(PartialEq, Properties)]
struct FrameProps {
    cell: Cell,
    at: usize,
    is_last: bool,
}

#[component]
fn Frame(FrameProps { cell, at, is_last }: &FrameProps) -> Html {
    let (act, id, below) = (use_actions(), cell.id, at + 1);
    let is_editing = use_state_eq(|| cell.source.is_empty());
    let set_editing = use_callback(is_editing.setter(), move |editing, setter| {
        setter.set(editing);
        focus_soon(format!("#cell-{id} {}", if editing { ".cm-content" } else { ".edit" }));
    });
    let shift = |by, class| {
        act.reform(move |()| {
            focus_soon(format!("#cell-{id} .{class}"));
            Action::Change(Change::Move { cell: id, by })
        })
    };
    let add = |kind| act.reform(move |()| Action::AddCell { at: below, kind });
    let (class, editing) = (if cell.kind == Kind::Code { "code" } else { "markdown" }, *is_editing);
    html! {
        <section id={format!("cell-{id}")} class={classes!("cell", class)}
            aria-label={format!("Cell {below}")} tabindex="-1">
            if cell.kind == Kind::Code {
                <CodeCell cell={cell.clone()} />
            } else {
                <ProseCell cell={cell.clone()} is_editing={editing} onediting={&set_editing} />
            }
            <div class="cell-tools">
                if cell.kind == Kind::Markdown {
                    <Button icon={if editing { Icon::CHECK } else { Icon::EDIT }} class="edit"
                        label={if editing { "Finish editing" } else { "Edit the text" }}
                        onclick={set_editing.reform(move |()| !editing)} />
                }
                <Button icon={Icon::ADD} label="Add code below" class="add-code" onclick={add(Kind::Code)} />
                <Button icon={Icon::ADD} label="Add Markdown below" class="add-text" onclick={add(Kind::Markdown)} />
                <Button icon={Icon::UP} label="Move up" class="up" disabled={*at == 0} onclick={shift(-1, "up")} />
                <Button icon={Icon::DOWN} label="Move down" class="down" disabled={*is_last}
                    onclick={shift(1, "down")} />
                <Button icon={Icon::DELETE} label="Delete the cell"
                    onclick={act.reform(move |()| Action::RemoveCell(id))} />
            </div>
        </section>
    }
}
