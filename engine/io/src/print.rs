//! Tables as text, in Pathway's layout.

use rillway_data::connector::Time;
use rillway_data::{Diff, Field, Id, Type, Value, sort};

/// A row, or a change to one. Its cells are physical values.
pub struct Printed {
    pub id: Id,
    pub cells: Vec<Value>,
    pub time: Time,
    pub diff: Diff,
}

/// The rows, ordered by their cells.
pub fn table(fields: &[Field], rows: Vec<Printed>, include_id: bool) -> String {
    layout(fields, rows, include_id, false)
}

/// The changes, ordered by time, with deletions first.
pub fn updates(fields: &[Field], rows: Vec<Printed>, include_id: bool) -> String {
    layout(fields, rows, include_id, true)
}

fn layout(fields: &[Field], mut rows: Vec<Printed>, include_id: bool, updates: bool) -> String {
    let moment = |row: &Printed| updates.then_some((row.time, row.diff));
    sort::unstable(&mut rows, |a, b| (moment(a), &a.cells, a.id).cmp(&(moment(b), &b.cells, b.id)));
    let line = |id: String, cells: Vec<String>, moment: [String; 2]| -> Vec<String> {
        let moment = moment.into_iter().filter(|_| updates);
        include_id.then_some(id).into_iter().chain(cells).chain(moment).collect()
    };
    let names = fields.iter().map(|field| field.name.clone()).collect();
    let mut lines = vec![line(String::new(), names, ["__time__".into(), "__diff__".into()])];
    for row in &rows {
        let cells = fields.iter().zip(&row.cells).map(|(field, value)| cell(&field.ty, value)).collect();
        lines.push(line(short(row.id), cells, [row.time.to_string(), row.diff.to_string()]));
    }
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..lines[0].len()).map(width).collect();
    let padded = |line: &Vec<String>| {
        let pad = |(cell, width): (&String, &usize)| cell.clone() + &" ".repeat(width - cell.chars().count());
        line.iter().zip(&widths).map(pad).collect::<Vec<_>>().join(" | ").trim_end().to_string()
    };
    lines.iter().map(padded).collect::<Vec<_>>().join("\n")
}

fn short(id: Id) -> String {
    format!("{}...", &id.to_string()[..8])
}

fn cell(ty: &Type, value: &Value) -> String {
    match (ty.required(), value) {
        (_, Value::Null) => String::new(),
        (_, Value::Error) => "Error".into(),
        (Type::Json, _) => serde_json::to_string(value).unwrap_or_default(),
        (_, Value::Bool(flag)) => if *flag { "True" } else { "False" }.into(),
        (_, Value::Float(x)) => format!("{x:?}"),
        (_, Value::Id(id)) => short(*id),
        (_, Value::Bytes(bytes)) => format!("b'{}'", bytes.escape_ascii()),
        _ => match ty.plain(value) {
            Value::Text(text) => visible(&text),
            plain => serde_json::to_string(&plain).unwrap_or_default(),
        },
    }
}

/// Spells out control characters, which would break the layout or steer the terminal.
fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    text.chars().for_each(|c| if c.is_control() { shown.extend(c.escape_default()) } else { shown.push(c) });
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_sorted_and_aligned() {
        let fields = [("name", Type::String), ("x", Type::Float.optional())];
        let fields = fields.map(|(name, ty)| Field { name: name.into(), ty });
        let row = |name: &str, x, time, diff| Printed {
            id: Id::default(),
            cells: vec![name.into(), x],
            time,
            diff,
        };
        let rows = || vec![row("zoë\n", 1.0.into(), 2, 1), row("al", Value::Null, 4, -1)];
        assert_eq!(table(&fields, rows(), false), "name  | x\nal    |\nzoë\\n | 1.0");
        let expected = [
            "            | name  | x   | __time__ | __diff__",
            "^0000000... | zoë\\n | 1.0 | 2        | 1",
            "^0000000... | al    |     | 4        | -1",
        ];
        assert_eq!(updates(&fields, rows(), true), expected.join("\n"));
    }
}
