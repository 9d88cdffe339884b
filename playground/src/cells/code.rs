//! A code cell: its editor, what went wrong in it, what it logged, and its tables.

use yew::prelude::*;

use super::editor::Editor;
use crate::kernel::protocol::Output;
use crate::notebook::{Cell, CellId, Kind, Mode};
use crate::orders::{Order, use_frame, use_orders, use_outline};
use crate::tables::TableCard;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub cell: Cell,
}

#[component]
pub fn CodeCell(Props { cell }: &Props) -> Html {
    let (outline, frame) = (use_outline(), use_frame());
    let order = use_orders();
    let run = use_callback(order, |(), order| order.emit(Order::Run));
    let own = frame.problems.iter().filter(|problem| problem.cell == Some(cell.id));
    let marks: Vec<_> = own.filter_map(|problem| Some((problem.line?, problem.message.clone()))).collect();
    let outputs = outline.cells.iter().filter(|found| found.id == cell.id).flat_map(|found| &found.outputs);
    let table = |(at, output): (usize, &Output)| {
        let mode =
            cell.modes.get(at).copied().unwrap_or(if output.updates { Mode::Updates } else { Mode::Rows });
        Some(html! { <TableCard key={at} card={outline.table(output.table)?.clone()} {mode} /> })
    };
    let log = frame.logs.get(&cell.id).filter(|lines| !lines.is_empty());
    html! {<>
        <div class="source">
            <Editor cell={cell.id} kind={Kind::Code} text={cell.source.clone()} {marks} onsubmit={run} />
            <Problems cell={cell.id} />
            if let Some(lines) = log {
                <div class="log" role="log" aria-live="off" tabindex="0" aria-label="Console">
                    <pre>{lines.join("\n")}</pre>
                </div>
            }
        </div>
        <div class="outputs">{for outputs.enumerate().filter_map(table)}</div>
    </>}
}

#[derive(PartialEq, Properties)]
pub struct ProblemsProps {
    /// None for those that belong to no cell.
    pub cell: Option<CellId>,
}

#[component]
pub fn Problems(props: &ProblemsProps) -> Html {
    let frame = use_frame();
    html! {
        for problem in frame.problems.iter().filter(|problem| problem.cell == props.cell) {
            <p class="problem" role="alert">
                if let Some(line) = problem.line {
                    <strong>{format!("Line {line}: ")}</strong>
                }
                {&problem.message}
            </p>
        }
    }
}
