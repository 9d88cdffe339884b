//! The records of a CSV file, below its header.
//!
//! An empty cell is null, and `""` is the empty string. Rows that hold nothing are skipped.

use std::borrow::Cow;

use rillway_data::{Column, Result, Type, Value, bail};

use super::columns::{self, Notation};
use super::scan::{self, Separator, Structure, count_lines};
use super::span::Span;
use super::{Fault, Parsed, Slot, utf8};
use crate::cell::{self, Decimal, Spelling};
use crate::encode::looks_like_formula;
use crate::window;

#[derive(Debug)]
pub struct Csv {
    pub delimiter: u8,
    /// The slots' names, each at its place in the header.
    pub places: Vec<(String, usize)>,
    /// The cells of the header up to its last name, and all of them.
    pub named: usize,
    pub width: usize,
    /// Whether the header has a space after each delimiter. Then the spaces around cells are only layout.
    pub is_padded: bool,
    pub spelling: Spelling,
    pub escape_formulas: bool,
}

impl Csv {
    pub(crate) fn separator(&self) -> Separator {
        Separator { delimiter: self.delimiter, is_padded: self.is_padded }
    }

    pub(super) fn parse(&self, slots: &[Slot], text: &[u8]) -> Parsed {
        let Structure { starts, lines, has_returns } = scan::cells(text, self.separator());
        let mut parsed = Parsed::default();
        // For each row, the number of its first cell.
        let firsts = self.regular_rows(text, &starts, lines, &mut parsed);
        let (is_regular, mut spans) = (firsts.is_some(), Vec::new());
        let firsts = firsts.unwrap_or_else(|| self.any_rows(text, &starts, &mut parsed));
        let mut bad = Vec::new();
        for slot in slots {
            parsed.columns.push(match self.places.iter().find(|(name, _)| *name == slot.field.name) {
                Some(&(_, place)) => {
                    spans.clear();
                    if is_regular && !(has_returns && place + 1 >= self.named) {
                        let rows = starts[1..].chunks_exact(self.width).zip(starts.chunks_exact(self.width));
                        spans.extend(
                            rows.map(|(ends, starts)| Span { start: starts[place], end: ends[place] - 1 }),
                        );
                    } else {
                        spans.extend(firsts.iter().map(|&first| cell(text, &starts, first as usize + place)));
                    }
                    if self.is_padded {
                        spans.iter_mut().for_each(|span| *span = trimmed(text, *span));
                    }
                    columns::read(self, slot, text, &spans, &mut bad)
                }
                None => {
                    Column::repeat(&slot.field.ty, &slot.default.clone().unwrap_or_default(), firsts.len())
                }
            });
        }
        parsed.without(bad, |row| {
            let starts = &starts[firsts[row] as usize..];
            let end = starts[1..].iter().find(|&&start| text[start as usize - 1] == b'\n');
            &text[starts[0] as usize..*end.unwrap_or(&starts[0]) as usize]
        })
    }

    /// The usual case: each line is a record as wide as the header, and starts with something.
    fn regular_rows(
        &self,
        text: &[u8],
        starts: &[u32],
        rows: usize,
        parsed: &mut Parsed,
    ) -> Option<Vec<u32>> {
        let width = self.width;
        let is_regular = |row: usize| {
            let record = &text[starts[row * width] as usize..starts[(row + 1) * width] as usize];
            record.last() == Some(&b'\n') && !self.is_blank(record)
        };
        (starts.len() == rows * width + 1 && (0..rows).all(is_regular)).then(|| {
            parsed.lines = (0..rows as u32).collect();
            (0..rows as u32).map(|row| row * width as u32).collect()
        })
    }

    #[inline(always)]
    fn is_blank(&self, record: &[u8]) -> bool {
        record.iter().all(|&byte| byte == self.delimiter || byte.is_ascii_whitespace())
    }

    fn any_rows(&self, text: &[u8], starts: &[u32], parsed: &mut Parsed) -> Vec<u32> {
        let (mut firsts, mut first, mut line) = (Vec::new(), 0, 0);
        for next in (1..starts.len()).filter(|&next| text[starts[next] as usize - 1] == b'\n') {
            let (record, cells) = (&text[starts[first] as usize..starts[next] as usize], next - first);
            let surplus = &text[starts[next.min(first + self.width)] as usize..starts[next] as usize];
            let lines = count_lines(record);
            if !self.is_blank(record) {
                if cells < self.named || !self.is_blank(surplus) {
                    let message = format!("the record has {cells} cells, but the header has {}", self.named);
                    parsed.faults.push(Fault::new(line, None, message, record));
                } else if lines > 1
                    && let Some((column, message)) = self.stray_quote(text, &starts[first..=next])
                {
                    parsed.faults.push(Fault { column, ..Fault::new(line, None, message, record) });
                } else {
                    firsts.push(first as u32);
                    parsed.lines.push(line);
                }
            }
            line += lines as u32;
            first = next;
        }
        let rest = &text[starts[first] as usize..];
        if !rest.is_empty() {
            parsed.faults.push(Fault::new(line, None, "a quote is never closed".into(), rest));
        }
        firsts
    }

    /// A quote that was left open swallows the records up to the next one, even in a column that is not read.
    fn stray_quote(&self, text: &[u8], starts: &[u32]) -> Option<(Option<String>, String)> {
        (0..starts.len() - 1).find_map(|place| {
            let cell = text[cell(text, starts, place).range()].trim_ascii_start();
            let cell = cell.contains(&b'\n').then(|| String::from_utf8_lossy(cell))?;
            let error = unquote(&cell, false).err()?;
            let name = self.places.iter().find(|named| named.1 == place).map(|named| named.0.clone());
            Some((name, error.message))
        })
    }
}

#[inline(always)]
pub(super) fn cell(text: &[u8], starts: &[u32], number: usize) -> Span {
    let (start, end) = (starts[number], starts[number + 1] - 1);
    let has_return = end > start && text[end as usize - 1] == b'\r' && text[end as usize] == b'\n';
    Span { start, end: end - u32::from(has_return) }
}

fn trimmed(text: &[u8], span: Span) -> Span {
    let cell = text[span.range()].trim_ascii_start();
    let start = span.end as usize - cell.len();
    Span::new(start, start + cell.trim_ascii_end().len())
}

pub(super) fn unquote(cell: &str, escape_formulas: bool) -> Result<Cow<'_, str>> {
    let Some(rest) = cell.strip_prefix('"') else { return Ok(cell.into()) };
    let inner = rest.trim_ascii_end().strip_suffix('"');
    let Some(inner) = inner.filter(|inner| inner.split("\"\"").all(|part| !part.contains('"'))) else {
        bail!("text follows the closing quote of {}; write a quote inside quotes twice", Value::from(cell));
    };
    let inner =
        inner.strip_prefix('\'').filter(|rest| escape_formulas && looks_like_formula(rest)).unwrap_or(inner);
    Ok(if inner.contains('"') { inner.replace("\"\"", "\"").into() } else { inner.into() })
}

impl Notation for Csv {
    const HAS_ONE_AUTHOR: bool = true;

    #[inline(always)]
    fn verbatim(&self, text: &[u8], span: Span) -> Option<Span> {
        match &text[span.range()] {
            [] | [b'"', b'\'', ..] => None,
            [b'"', inner @ .., b'"'] if !inner.contains(&b'"') => Some(span.inner()),
            [b'"', ..] => None,
            _ => Some(span),
        }
    }

    #[inline(always)]
    fn is_null(&self, cell: &[u8]) -> bool {
        cell.is_empty()
    }

    #[inline(always)]
    fn copy_text(&self, text: &[u8], span: Span, out: &mut Vec<u8>) -> bool {
        match &text[span.range()] {
            // An apostrophe may hide a formula.
            [] | [b'"', b'\'', ..] => false,
            [b'"', .., b'"'] => {
                let (mut rest, start) = (span.inner().range(), out.len());
                while let Some(after) = window::copy_through_quote(text, rest.clone(), out) {
                    if after == rest.end || text[after] != b'"' {
                        out.truncate(start);
                        return false;
                    }
                    rest.start = after + 1;
                }
                true
            }
            [b'"', ..] => false,
            _ => {
                window::copy(text, span.range(), out);
                true
            }
        }
    }

    fn value(&self, slot: &Slot, cell: &[u8]) -> Result<Value> {
        let (ty, text) = (&slot.field.ty, unquote(utf8(cell)?, self.escape_formulas)?);
        let may_be_empty = matches!(ty.required(), Type::String | Type::Bytes);
        let is_missing = if may_be_empty { cell.is_empty() } else { text.trim().is_empty() };
        match &slot.default {
            Some(default) if is_missing => Ok(default.clone()),
            None if is_missing && ty.admits_null() => Ok(Value::Null),
            _ => cell::parse(ty, &text, self.spelling),
        }
    }

    fn decimal(&self) -> Decimal {
        self.spelling.decimal
    }
}
