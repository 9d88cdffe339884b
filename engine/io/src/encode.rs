//! Rows as CSV or JSON Lines, in a form that our readers turn back into the same cells.

use std::ops::Range;

use rillway_data::connector::Time;
use rillway_data::{Batch, Column, Data, Field, Mark, Options, Result, Type, Value};
use wide::u8x16;

use crate::{cell, window};

#[derive(Clone, Copy, Debug)]
pub enum Style {
    Csv { delimiter: u8, escape_formulas: bool },
    Json,
}

pub(crate) fn delimiter(options: &Options) -> Result<Option<u8>> {
    options.read("delimiter", "one ASCII character such as \",\", \";\" or \"\\t\"", |value| {
        let &[byte] = value.as_str()?.as_bytes() else { return None };
        let in_cells = byte.is_ascii_alphanumeric() || b"\"\r\n .-+".contains(&byte);
        (!in_cells).then_some(byte)
    })
}

/// Whether a spreadsheet could run it, once any apostrophes before it are gone. A number is harmless.
pub(crate) fn looks_like_formula(text: &str) -> bool {
    let is_number = || text[1..].starts_with(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok();
    text.trim_start_matches(['\'', ' ', '\n']).starts_with(['=', '+', '-', '@', '\t', '\r'])
        && !(text.starts_with(['+', '-']) && is_number())
}

/// The names of the columns that a writer adds, from the options `timeColumn` and `diffColumn`.
pub fn change_columns(fields: &[Field], options: &Options) -> Result<[String; 2]> {
    let time = options.text("timeColumn")?.unwrap_or("time");
    let diff = options.text("diffColumn")?.unwrap_or("diff");
    for (name, option, other) in [(time, "timeColumn", diff), (diff, "diffColumn", time)] {
        if name == other || fields.iter().any(|field| field.name == name) {
            rillway_data::bail!(
                "the writer adds a column \"{name}\", but there is one already; rename it with the option {option}"
            );
        }
    }
    Ok([time.into(), diff.into()])
}

/// Those two columns, for a writer that keeps changes as rows.
pub fn add_change_columns(batch: &mut Batch, time: Time) {
    let cells = [vec![time; batch.len()], batch.diffs.to_vec()];
    batch.columns.extend(cells.map(|cells| Column::ints(cells).into()));
}

#[derive(Clone, Debug)]
pub struct Encoder {
    style: Style,
    types: Vec<Type>,
    /// Of the table's columns, then of the time and the diff.
    names: Vec<String>,
    /// What stands before each of those.
    prefixes: Vec<Vec<u8>>,
}

impl Encoder {
    pub fn new(style: Style, fields: &[Field], change_columns: [String; 2]) -> Encoder {
        let names: Vec<String> =
            fields.iter().map(|field| field.name.clone()).chain(change_columns).collect();
        let prefix = |(at, name): (usize, &String)| match style {
            Style::Csv { delimiter, .. } => vec![delimiter; at.min(1)],
            Style::Json => {
                let mut prefix = vec![if at == 0 { b'{' } else { b',' }];
                style.text(name, &mut prefix);
                prefix.push(b':');
                prefix
            }
        };
        let prefixes = names.iter().enumerate().map(prefix).collect();
        Encoder { style, types: fields.iter().map(|field| field.ty.clone()).collect(), names, prefixes }
    }

    /// What a file starts with.
    pub fn header(&self) -> Vec<u8> {
        let mut out = Vec::new();
        if let Style::Csv { .. } = self.style {
            for (prefix, name) in self.prefixes.iter().zip(&self.names) {
                out.extend_from_slice(prefix);
                self.style.text(name, &mut out);
            }
            out.push(b'\n');
        }
        out
    }

    /// Appends one record for each row. In JSON, a line feed stands only at the end of each.
    pub fn encode(&self, batch: &Batch, time: Time, out: &mut Vec<u8>) {
        let (before_cells, before_changes) = self.prefixes.split_at(self.types.len());
        let ending = |diff: i64| {
            let mut ending = before_changes[0].clone();
            int(time, &mut ending);
            ending.extend_from_slice(&before_changes[1]);
            int(diff, &mut ending);
            ending.extend_from_slice(if let Style::Json = self.style { b"}\n" } else { b"\n" });
            Literal::new(ending)
        };
        let endings = [ending(1), ending(-1)];
        let columns = batch.columns.iter().zip(&self.types).zip(before_cells);
        let columns: Vec<_> = columns
            .map(|((column, ty), prefix)| {
                (Literal::new(prefix.clone()), Cells::new(self.style, ty, column), ty, column)
            })
            .collect();
        for (row, &diff) in batch.diffs.iter().enumerate() {
            for (prefix, cells, ty, column) in &columns {
                prefix.write(out);
                match cells {
                    Cells::Ints(cells) => int(cells[row], out),
                    Cells::Floats(cells) if cells[row].is_finite() => float(cells[row], out),
                    Cells::Bare(text, offsets) => {
                        window::copy(text.as_bytes(), offsets[row]..offsets[row + 1], out)
                    }
                    _ => self.style.cell(ty, column, row, out),
                }
            }
            match diff {
                1 | -1 => endings[usize::from(diff < 0)].write(out),
                _ => ending(diff).write(out),
            }
        }
    }
}

/// A column, by the quickest way to write all its cells.
enum Cells<'a> {
    Ints(&'a [i64]),
    Floats(&'a [f64]),
    /// CSV strings that need no quotes.
    Bare(&'a str, &'a [usize]),
    Other,
}

impl<'a> Cells<'a> {
    fn new(style: Style, ty: &Type, column: &'a Column) -> Cells<'a> {
        match (column.data(), style) {
            _ if !column.marks().is_empty() => Cells::Other,
            (Data::Int(cells), _) if *ty.required() == Type::Int => Cells::Ints(cells),
            (Data::Float(cells), _) => Cells::Floats(cells),
            (Data::Text(texts), Style::Csv { delimiter, .. })
                if let (text, offsets) = texts.parts()
                    && !has_specials(text, 0..text.len(), delimiter)
                    && texts.iter().all(starts_plainly) =>
            {
                Cells::Bare(text, offsets)
            }
            _ => Cells::Other,
        }
    }
}

/// Also the delimiters of other countries, at which a spreadsheet there would start a new cell.
#[inline(always)]
fn has_specials(text: &str, range: Range<usize>, delimiter: u8) -> bool {
    window::any(text.as_bytes(), range, |bytes| {
        let is = |byte| bytes.simd_eq(u8x16::splat(byte));
        is(delimiter) | is(b'"') | is(b',') | is(b';') | bytes.min(u8x16::splat(b' ' - 1)).simd_eq(bytes)
    })
}

fn starts_plainly(text: &str) -> bool {
    text.as_bytes().first().is_some_and(|byte| !b"=+-@' #".contains(byte))
}

impl Style {
    #[inline(never)]
    fn cell(self, ty: &Type, column: &Column, row: usize, out: &mut Vec<u8>) {
        match (column.mark(row), column.data(), self) {
            (Mark::Null, _, Style::Csv { .. }) => {}
            (Mark::Null, _, Style::Json) => out.extend_from_slice(b"null"),
            (Mark::Error, _, Style::Csv { .. }) => out.extend_from_slice(b"#ERROR"),
            (Mark::Error, _, Style::Json) => out.extend_from_slice(br#"{"$error":true}"#),
            (_, Data::Int(cells), _) if *ty.required() == Type::Int => int(cells[row], out),
            (_, Data::Float(cells), _) if cells[row].is_finite() => float(cells[row], out),
            (_, Data::Bool(cells), _) => out.extend_from_slice(if cells[row] { b"true" } else { b"false" }),
            (_, Data::Text(texts), _) => {
                let (all, offsets) = texts.parts();
                self.part(all, offsets[row]..offsets[row + 1], out)
            }
            (_, _, Style::Json) => json(&cell::to_json(ty, &column.value(row)), out),
            (_, _, Style::Csv { .. }) => match cell::to_json(ty, &column.value(row)) {
                Value::Text(text) if !matches!(ty.required(), Type::Json | Type::Any) => {
                    self.text(&text, out)
                }
                nested => self.text(&serde_json::to_string(&nested).unwrap_or_default(), out),
            },
        }
    }

    fn text(self, text: &str, out: &mut Vec<u8>) {
        self.part(text, 0..text.len(), out);
    }

    fn part(self, all: &str, mut range: Range<usize>, out: &mut Vec<u8>) {
        let text = &all[range.clone()];
        let Style::Csv { delimiter, escape_formulas } = self else { return json(&text, out) };
        if starts_plainly(text) && !has_specials(all, range.clone(), delimiter) {
            return window::copy(all.as_bytes(), range, out);
        }
        out.push(b'"');
        if escape_formulas && looks_like_formula(text) {
            out.push(b'\'');
        }
        while let Some(after) = window::copy_through_quote(all.as_bytes(), range.clone(), out) {
            out.push(b'"');
            range.start = after;
        }
        out.push(b'"');
    }
}

fn json(value: &impl serde::Serialize, out: &mut Vec<u8>) {
    serde_json::to_writer(out, value).expect("a value has only text as keys, and memory takes any write");
}

/// Bytes that are written often. Short ones are padded, since a copy of a fixed size needs no call.
struct Literal {
    padded: u8x16,
    bytes: Vec<u8>,
}

impl Literal {
    fn new(bytes: Vec<u8>) -> Literal {
        Literal { padded: window::window(&bytes, 0), bytes }
    }

    #[inline(always)]
    fn write(&self, out: &mut Vec<u8>) {
        if self.bytes.len() > window::WIDTH {
            return out.extend_from_slice(&self.bytes);
        }
        window::push(self.padded, self.bytes.len(), out);
    }
}

#[inline(always)]
fn float(x: f64, out: &mut Vec<u8>) {
    out.extend_from_slice(zmij::Buffer::new().format_finite(x).as_bytes());
}

#[inline(always)]
fn int(n: i64, out: &mut Vec<u8>) {
    const EIGHT: u64 = 100_000_000;
    const ZEROS: u64 = 0x3030_3030_3030_3030;
    let (head, tail) = match n as u64 {
        short @ ..EIGHT => (short, None),
        long if long < EIGHT * EIGHT => (long / EIGHT, Some(long % EIGHT)),
        _ => return out.extend_from_slice(itoa::Buffer::new().format(n).as_bytes()),
    };
    let digits = eight_digits(head);
    let zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    let end = out.len() + 8 - zeros;
    out.extend_from_slice(&((digits | ZEROS) >> (8 * zeros)).to_le_bytes());
    out.truncate(end);
    if let Some(tail) = tail {
        out.extend_from_slice(&(eight_digits(tail) | ZEROS).to_le_bytes());
    }
}

/// One to a byte, all at once, without a branch on how many there are.
#[inline(always)]
fn eight_digits(n: u64) -> u64 {
    let fours = (n / 10_000) | (n % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x7f_0000_007f;
    let pairs = hundreds | (fours - 100 * hundreds) << 16;
    let tens = (pairs * 103) >> 10 & 0x000f_000f_000f_000f;
    tens | (pairs - 10 * tens) << 8
}
