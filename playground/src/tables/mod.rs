//! A live table, in any of its views, with the controls of an input.

mod grid;
mod line;
mod pace;
mod row_form;
mod watch;

use std::rc::Rc;

use yew::prelude::*;

use crate::drawing::{Chart, TimePlot};
use crate::kernel::protocol::{Card, Command, Content, Grid, Line, View, Watch};
use crate::notebook::Mode;
use crate::orders::use_commands;
use crate::widgets::{Button, Icon, counted, grouped};
use grid::{LINES_ASKED, VirtualGrid};
use line::RowAction;
use pace::PaceSliders;
use row_form::RowForm;
use watch::use_watch;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub card: Rc<Card>,
    /// The view to start with.
    pub mode: Mode,
}

#[component]
pub fn TableCard(Props { card, mode }: &Props) -> Html {
    let (command, table, root) = (use_commands(), card.number, use_node_ref());
    let (chosen, first) = (use_state_eq(|| None), use_state_eq(|| 0));
    // The row in the form: `Some(None)` is a new one.
    let draft = use_state(|| None::<Option<Line>>);
    let offered = |mode: &Mode| *mode != Mode::Time || card.temporal;
    let mode = Some(chosen.unwrap_or(*mode)).filter(offered).unwrap_or(Mode::Rows);
    let view = use_watch(Watch { table, mode, first: *first, count: LINES_ASKED });

    let onscroll = use_callback(first.setter(), |line, first| first.set(line));
    let onrow =
        use_callback(
            (command.clone(), draft.setter(), table),
            |action, (command, draft, table)| match action {
                RowAction::Change(line) => draft.set(Some(Some(line))),
                RowAction::Delete(id) => {
                    command.emit(Command::Edit { table: *table, id: Some(id), cells: None })
                }
            },
        );
    let close_form = use_callback((draft.setter(), root.clone()), |(), (draft, root)| {
        draft.set(None);
        root.cast::<web_sys::HtmlElement>().map(|root| root.focus());
    });
    let add = use_callback(draft.setter(), |(), draft| draft.set(Some(None)));
    let tab = |own: Mode| {
        let (chosen, first) = (chosen.setter(), first.setter());
        let onclick = move |_| {
            chosen.set(Some(own));
            first.set(0);
        };
        html! { <button type="button" aria-pressed={(own == mode).to_string()} {onclick}>{own.name()}</button> }
    };
    let body = |View { mode, content }: &View| match content.clone() {
        Content::Plot(plot) => html! { <TimePlot key="time" {plot} /> },
        Content::Grid(grid) if *mode == Mode::Chart => html! { <Chart key="chart" {grid} /> },
        Content::Grid(grid) => html! {
            <VirtualGrid key={mode.name()} {grid} is_stream={*mode == Mode::Updates} onscroll={&onscroll}
                onrow={(card.editable && *mode == Mode::Rows).then(|| onrow.clone())} />
        },
    };
    html! {
        <section class="table" aria-label={format!("Table {}", card.title())} tabindex="-1" ref={root}>
            <header>
                <h3>{card.title()}</h3>
                <span class="size">
                    if let Some(View { content: Content::Grid(grid), .. }) = &view { {size(grid)} }
                </span>
                <div class="tabs" role="group" aria-label="View">
                    {for Mode::ALL.into_iter().filter(offered).map(tab)}
                </div>
                <Button icon={Icon::DOWNLOAD} label="Download as CSV"
                    onclick={command.reform(move |()| Command::Download { table })} />
            </header>
            <>{for view.as_ref().map(body)}</>
            if let Some(pace) = card.pace {
                <PaceSliders {table} {pace} />
            }
            if let (true, Some(line)) = (card.editable, &*draft) {
                <RowForm card={card.clone()} line={line.clone()} onclose={close_form} />
            } else if card.editable {
                <footer><Button icon={Icon::ADD} label="Add a row" class="labelled" onclick={add} /></footer>
            }
        </section>
    }
}

fn size(grid: &Grid) -> String {
    let rows = counted(grid.rows, "row");
    if grid.kept < grid.rows { format!("newest {} of {rows}", grouped(grid.kept)) } else { rows }
}
