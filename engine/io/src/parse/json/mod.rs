//! JSON Lines: one object on each line. Cells that are nested values or have escapes are left to `serde_json`.

mod lexer;
mod names;

use rillway_data::{Result, Value, bail};
use serde::de::IgnoredAny;

use self::lexer::Lexer;
use self::names::Names;
use super::columns::{self, Notation};
use super::scan::count_lines;
use super::span::Span;
use super::{Fault, Parsed, Slot, line_ranges, utf8};
use crate::cell;

pub fn parse(slots: &[Slot], text: &[u8]) -> Parsed {
    let most = count_lines(text);
    let mut lexers: Vec<Lexer> = Names::of(slots).into_iter().map(|names| Lexer::new(text, names)).collect();
    let mut parsed = Parsed { lines: Vec::with_capacity(most), ..Parsed::default() };
    // Column after column. A missing cell is empty.
    let mut spans = vec![Span::default(); most * slots.len()];
    let mut at = 0;
    for line in 0..most as u32 {
        let row = parsed.lines.len();
        let mut note = |slot: usize, span| {
            if slot < slots.len() {
                spans[slot * most + row] = span;
            }
        };
        match lexers.iter_mut().try_fold(at, |_, lexer| lexer.object(at, &mut note)) {
            Ok(end) => {
                parsed.lines.push(line);
                at = end;
            }
            Err(slot) => {
                spans.iter_mut().skip(row).step_by(most).for_each(|span| *span = Span::default());
                let record = &text[at..lexers[0].line_end(at)];
                if !record.trim_ascii().is_empty() {
                    parsed.faults.push(Fault::new(
                        line,
                        slots.get(slot),
                        complaint(record, slots.get(slot)),
                        record,
                    ));
                }
                at += record.len() + 1;
            }
        }
    }
    let (rows, notation, mut bad) =
        (parsed.lines.len(), Json { escapes: lexers.iter().any(|lexer| lexer.escapes) }, Vec::new());
    for (number, slot) in slots.iter().enumerate() {
        let spans = &spans[number * most..][..rows];
        parsed.columns.push(columns::read(&notation, slot, text, spans, &mut bad));
    }
    if bad.is_empty() {
        return parsed;
    }
    let (ranges, lines) = (line_ranges(text), parsed.lines.clone());
    parsed.without(bad, |row| &text[ranges[lines[row] as usize].clone()])
}

fn complaint(record: &[u8], slot: Option<&Slot>) -> String {
    match serde_json::from_slice::<IgnoredAny>(record) {
        _ if record.trim_ascii().starts_with(b"[") => "expected one object on each line, not an array".into(),
        _ if record.trim_ascii() == b"{" => "expected one object on each line, not one across several".into(),
        Err(error) => {
            let rest = &record[error.column().saturating_sub(1).min(record.len())..];
            let is_python = rest.starts_with(b"NaN") || rest.starts_with(b"Infinity");
            let hint = if is_python { "; JSON has NaN and Infinity only as strings" } else { "" };
            format!("not JSON: {error}{hint}").replace("line 1 column", "byte")
        }
        Ok(_)
            if slot.is_some_and(|slot| slot.path().len() > 1)
                && serde_json::from_slice::<Value>(record).is_ok() =>
        {
            "its path leads through an array; read the array as json, and use `at`".into()
        }
        Ok(_) if record.trim_ascii().starts_with(b"{") => "a name is not valid Unicode".into(),
        Ok(_) => "expected one JSON object".into(),
    }
}

struct Json {
    escapes: bool,
}

impl Notation for Json {
    #[inline(always)]
    fn verbatim(&self, text: &[u8], span: Span) -> Option<Span> {
        let cell = &text[span.range()];
        (cell.first() == Some(&b'"') && !(self.escapes && cell.contains(&b'\\'))).then(|| span.inner())
    }

    #[inline(always)]
    fn is_null(&self, cell: &[u8]) -> bool {
        matches!(cell, b"" | b"null")
    }

    fn value(&self, slot: &Slot, cell: &[u8]) -> Result<Value> {
        let ty = &slot.field.ty;
        match (cell, &slot.default) {
            (b"", Some(default)) => Ok(default.clone()),
            (b"" | b"null", _) if ty.admits_null() => Ok(Value::Null),
            (b"", None) => bail!("it is missing; make its type \"{ty}?\", or give it a default"),
            (b"null", Some(default)) => Ok(default.clone()),
            _ => match serde_json::from_str(utf8(cell)?) {
                Ok(json) => cell::from_json(ty, &json, slot.spelling),
                Err(error) => bail!("{error} of the value"),
            },
        }
    }
}
