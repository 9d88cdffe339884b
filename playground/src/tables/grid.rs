//! A grid of any length, of which only the lines in sight are on the page.

use std::rc::Rc;

use web_sys::Element;
use yew::prelude::*;

use super::line::{self, RowAction};
use crate::kernel::protocol::{Column, Grid, Line};

/// In pixels; `styles/tables.css` takes it from here.
const LINE_HEIGHT: u32 = 28;
const LINES_IN_SIGHT: u32 = 8;
/// Fetched beyond each edge, for scrolling.
const LINES_SPARE: u32 = 6;
pub const LINES_ASKED: u32 = LINES_IN_SIGHT + 2 * LINES_SPARE;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub grid: Rc<Grid>,
    pub is_stream: bool,
    /// Gets the first line that is needed.
    pub onscroll: Callback<u32>,
    pub onrow: Option<Callback<RowAction>>,
}

#[component]
pub fn VirtualGrid(Props { grid, is_stream, onscroll, onrow }: &Props) -> Html {
    // It never shrinks, so that the page below does not jump as rows come and go.
    let tallest = use_mut_ref(|| 1);
    let lines = (*tallest.borrow()).max(grid.total);
    tallest.replace(lines);
    // Half a line shows that there is more.
    let height = if lines > LINES_IN_SIGHT { f64::from(LINES_IN_SIGHT) - 0.5 } else { f64::from(lines) };

    let onscroll = onscroll.reform(|event: Event| {
        let top = event.target_unchecked_into::<Element>().scroll_top().max(0) as u32;
        (top / LINE_HEIGHT).saturating_sub(LINES_SPARE)
    });
    let spacer = |lines: u32| {
        let style = format!("height: {}px", lines.saturating_mul(LINE_HEIGHT));
        html! { <tbody aria-hidden="true"><tr {style} /></tbody> }
    };
    let after = grid.total.saturating_sub(grid.first).saturating_sub(grid.lines.len() as u32);
    let shares: u32 = grid.columns.iter().map(share).sum();
    let style = format!("--line: {LINE_HEIGHT}px; --lines: {height}; --shares: {shares}");
    let heading = |column: &Column| {
        html! {
            <th class={classes!("column", column.numeric.then_some("number"))}
                title={format!("{}: {}", column.name, column.r#type)}
                style={format!("--share: {}", share(column))}>{&column.name}</th>
        }
    };
    // Flashes tell which lines are new. Where a whole screenful is, they tell nothing, and cost much.
    let is_new = |line: &Line| line.time.is_some() && line.time == grid.lines[0].time;
    let is_flood = grid.lines.len() >= LINES_ASKED as usize && grid.lines.iter().all(is_new);
    let look = line::Look { is_flood, columns: &grid.columns, is_stream: *is_stream, onrow: onrow.as_ref() };
    html! {
        <div class={classes!("grid", is_stream.then_some("stream"), onrow.as_ref().map(|_| "editable"))}
            {style} tabindex="0" {onscroll}>
            <table aria-rowcount={grid.total.saturating_add(1).to_string()}>
                <thead>
                    <tr>
                        if *is_stream { <th class="time">{if grid.is_recorded { "time" } else { "epoch" }}</th> }
                        <th class="sign" aria-label="Change" />
                        {for grid.columns.iter().map(heading)}
                        <td class="slack" />
                        if onrow.is_some() { <th class="actions" aria-label="Edit" /> }
                    </tr>
                </thead>
                {spacer(grid.first)}
                <tbody class={classes!("lines", is_flood.then_some("flood"))}>{look.lines(&grid.lines, grid.first)}</tbody>
                {spacer(after)}
            </table>
            if grid.total == 0 {
                <p class="empty">{if *is_stream { "No updates yet" } else { "No rows" }}</p>
            }
        </div>
    }
}

/// A column's part of the width. It follows the type, not the cells, so that columns stand still.
fn share(column: &Column) -> u32 {
    let by_type = match column.r#type.trim_end_matches('?') {
        "int" | "bool" | "float" => 4,
        "string" | "duration" => 5,
        _ => 10,
    };
    by_type.max(column.name.len().min(24) as u32 / 2 + 1)
}
