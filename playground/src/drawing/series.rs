//! Reads a chart's data out of a grid.

use indexmap::IndexMap;

use crate::kernel::protocol::{Column, Grid};

/// As many as there are colours.
const MAX_SERIES: usize = 6;

/// Whether its values lie on a line, and are not just names.
pub fn is_continuous(column: &Column) -> bool {
    column.numeric || column.r#type.starts_with("datetime")
}

/// The label and value of each row that has a value.
pub fn bars(grid: &Grid, x: usize, y: usize) -> Vec<(&str, f64)> {
    let rows = grid.lines.iter().filter_map(|line| line.new.as_ref());
    rows.filter_map(|row| Some((row.get(x)?.text().unwrap_or("null"), number(row.get(y)?.text()?)?)))
        .collect()
}

/// Points from left to right, for each value of the first text column; or, if it has too many, for all rows.
pub fn lines(grid: &Grid, x: usize, y: usize) -> IndexMap<&str, Vec<(f64, f64)>> {
    let split = grid.columns.iter().position(|column| column.r#type.starts_with("string"));
    let mut lines: IndexMap<&str, Vec<(f64, f64)>> = IndexMap::new();
    for row in grid.lines.iter().filter_map(|line| line.new.as_ref()) {
        let text = |at: usize| row.get(at)?.text();
        let place = text(x).and_then(|text| number(text).or_else(|| seconds(text)));
        if let Some(point) = place.zip(text(y).and_then(number)) {
            lines.entry(split.and_then(text).unwrap_or_default()).or_default().push(point);
        }
    }
    if lines.len() > MAX_SERIES {
        lines = IndexMap::from([("", lines.into_values().flatten().collect())]);
    }
    lines.sort_unstable_keys();
    lines.values_mut().for_each(|points| points.sort_by(|a, b| a.0.total_cmp(&b.0)));
    lines
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

fn seconds(datetime: &str) -> Option<f64> {
    Some(js_sys::Date::parse(&format!("{}Z", datetime.trim_end_matches('Z'))) / 1000.0)
        .filter(|time| time.is_finite())
}
