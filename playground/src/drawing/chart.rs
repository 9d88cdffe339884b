//! A table as bars, over a column of names, or as lines, over numbers or datetimes.

use std::rc::Rc;

use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::axes::Scale;
use super::width::use_width;
use super::{px, series};
use crate::kernel::protocol::{Column, Grid};
use crate::widgets::{counted, rounded};

const HEIGHT: f64 = 180.0;
const LEFT: f64 = 46.0;
const BOTTOM: f64 = HEIGHT - 22.0;
const MAX_BARS: usize = 40;
/// A line with more points shows no dots.
const MAX_DOTS: usize = 40;
const LETTER_WIDTH: f64 = 6.5;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub grid: Rc<Grid>,
}

#[component]
pub fn Chart(Props { grid }: &Props) -> Html {
    let (node, width) = use_width();
    let (across, up) = (use_state(String::new), use_state(String::new));
    let columns = &grid.columns;
    let named = |name: &str| columns.iter().position(|column| column.name == name);
    let y = named(&up).or(columns.iter().rposition(|column| column.numeric));
    let Some((x, y)) = y.map(|y| (named(&across).unwrap_or(0), y)) else {
        return html! {
            <figure class="chart" ref={node}><p class="empty">{"A chart needs a column of numbers"}</p></figure>
        };
    };
    let (picture, legend) =
        if series::is_continuous(&columns[x]) { lines(grid, x, y, width) } else { bars(grid, x, y, width) };
    let description = format!("{} by {}", columns[y].name, columns[x].name);
    html! {
        <figure class="chart" ref={node}>
            <svg width={px(width)} height={px(HEIGHT)} role="img" aria-label={description}>{picture}</svg>
            <figcaption>
                {picker("Values", columns.iter().filter(|column| column.numeric), &columns[y], up.setter())}
                {"by"}
                {picker("Across", columns.iter(), &columns[x], across.setter())}
                {legend}
                if grid.first > 0 {
                    <span>{format!("the last {}", counted(grid.lines.len() as f64, "row"))}</span>
                }
            </figcaption>
        </figure>
    }
}

fn picker<'a>(
    label: &'static str,
    columns: impl Iterator<Item = &'a Column>,
    chosen: &Column,
    name: UseStateSetter<String>,
) -> Html {
    let onchange = move |event: Event| name.set(event.target_unchecked_into::<HtmlSelectElement>().value());
    html! {
        <select aria-label={label} {onchange}>
            for column in columns {
                <option value={column.name.clone()} selected={column == chosen}>{&column.name}</option>
            }
        </select>
    }
}

fn bars(grid: &Grid, x: usize, y: usize, width: f64) -> (Html, Html) {
    let all = series::bars(grid, x, y);
    let bars = &all[..all.len().min(MAX_BARS)];
    let scale = Scale::over(bars.iter().map(|bar| bar.1).chain([0.0]), BOTTOM, 18.0);
    let slot = (width - LEFT - 12.0) / bars.len().max(1) as f64;
    let (thickness, letters) = ((slot * 0.62).min(56.0), (slot / LETTER_WIDTH) as usize);
    let bar = |(at, (label, value)): (usize, &(&str, f64))| {
        let (middle, zero, end) = (LEFT + slot * (at as f64 + 0.5), scale.pixel(0.0), scale.pixel(*value));
        let (top, figure) = (zero.min(end), scale.label((value * 100.0).round() / 100.0));
        html! {
            <g class="bar">
                <title>{format!("{label}: {}", rounded(*value))}</title>
                <rect x={px(middle - thickness / 2.0)} width={px(thickness)} y={px(top)}
                    height={px((zero - end).abs())} rx="3" />
                if figure.len() <= letters {
                    <text class="figure" x={px(middle)} y={px(top - 5.0)}>
                        {figure}
                    </text>
                }
                <text x={px(middle)} y={px(BOTTOM + 15.0)}>{label.chars().take(letters).collect::<String>()}</text>
            </g>
        }
    };
    let picture = html! {<>{scale.rules(LEFT, width - 12.0)}{for bars.iter().enumerate().map(bar)}</>};
    (
        picture,
        html! { if bars.len() < all.len() { <span>{format!("{MAX_BARS} of {} bars", all.len())}</span> } },
    )
}

fn lines(grid: &Grid, x: usize, y: usize, width: f64) -> (Html, Html) {
    let lines = series::lines(grid, x, y);
    let points = || lines.values().flatten();
    let across = Scale::over(points().map(|point| point.0), LEFT + 8.0, width - 20.0);
    let across = Scale { is_datetime: !grid.columns[x].numeric, ..across };
    let up = Scale::over(points().map(|point| point.1).chain([0.0]), BOTTOM, 12.0);
    let line = |(nth, points): (usize, &Vec<(f64, f64)>)| {
        let pixels = || points.iter().map(|(x, y)| (px(across.pixel(*x)), px(up.pixel(*y))));
        html! {
            <g class={format!("series series-{nth}")}>
                <polyline points={pixels().map(|(x, y)| format!("{x},{y} ")).collect::<String>()} />
                for (cx, cy) in pixels().filter(|_| points.len() <= MAX_DOTS) {
                    <circle {cx} {cy} r="2.5" />
                }
            </g>
        }
    };
    let picture = html! {<>
        {up.rules(LEFT, width - 12.0)}
        {across.baseline(across.ticks(64.0), BOTTOM)}
        {for lines.values().enumerate().map(line)}
    </>};
    let key =
        |(nth, name): (usize, &&str)| html! { <span class={format!("key series-{nth}")}>{*name}</span> };
    (picture, lines.keys().enumerate().filter(|(_, name)| !name.is_empty()).map(key).collect())
}
