//! Adds a row to an input, or changes one.

use std::rc::Rc;

use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::kernel::protocol::{Card, Column, Command, Line};
use crate::orders::use_commands;
use crate::widgets::{Button, Icon, Sometimes};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub card: Rc<Card>,
    /// None for a new row.
    pub line: Option<Line>,
    pub onclose: Callback<()>,
}

struct Field {
    column: Column,
    before: String,
    input: NodeRef,
}

#[component]
pub fn RowForm(props: &Props) -> Html {
    let command = use_commands();
    let subject = (props.card.clone(), props.line.clone());
    let fields = use_memo(subject.clone(), |(card, line)| {
        let before = |at: usize| line.as_ref()?.new.as_ref()?.get(at)?.text().map(String::from);
        let field = |(at, column): (usize, &Column)| Field {
            column: column.clone(),
            before: before(at).unwrap_or_default(),
            input: NodeRef::default(),
        };
        card.columns.iter().enumerate().map(field).collect::<Vec<_>>()
    });
    let filled = fields.clone();
    use_effect_with(subject, move |_| {
        for field in filled.iter().rev() {
            let Some(input) = field.input.cast::<HtmlInputElement>() else { continue };
            input.set_value(&field.before);
            _ = input.focus();
        }
    });
    let (table, id) = (props.card.number, props.line.as_ref().map(|line| line.id.clone()));
    let (read, onclose) = (fields.clone(), props.onclose.clone());
    let onsubmit = move |event: SubmitEvent| {
        event.prevent_default();
        // An untouched field is left out, because it may show a long value cut short or without its line breaks.
        let typed = |field: &Field| {
            let text = field.input.cast::<HtmlInputElement>()?.value();
            (id.is_none() || text != field.before.replace(['\r', '\n'], ""))
                .then(|| (field.column.name.clone(), text))
        };
        command.emit(Command::Edit {
            table,
            id: id.clone(),
            cells: Some(read.iter().filter_map(typed).collect()),
        });
        onclose.emit(());
    };
    let onkeydown = props.onclose.sometimes(|event: KeyboardEvent| (event.key() == "Escape").then_some(()));
    html! {
        <form class="row-form" {onsubmit} {onkeydown}>
            for Field { column, input, .. } in fields.iter() {
                <label>
                    <span>{&column.name}</span>
                    <input ref={input} placeholder={column.r#type.clone()} autocapitalize="off" spellcheck="false"
                        required={column.r#type != "string" && !column.r#type.ends_with('?')}
                        pattern={column.r#type.trim_end_matches('?').eq("int").then_some(r"\s*-?\d+\s*")} />
                </label>
            }
            <button class="button labelled primary">{if props.line.is_some() { "Change" } else { "Add" }}</button>
            <Button icon={Icon::CLOSE} label="Cancel" onclick={&props.onclose} />
        </form>
    }
}
