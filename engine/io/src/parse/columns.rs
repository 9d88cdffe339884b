//! One column from the cells' places in a text: a tight loop for plain cells, and the format's own way for the rest.

use std::ops::Range;

use rillway_data::{Column, Data, Mark, Result, Texts, Type, Value};

use super::{BadCell, Slot, digits};
use crate::cell::Decimal;

#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline(always)]
    pub fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Without its quotes.
    #[inline(always)]
    pub fn inner(self) -> Span {
        Span { start: self.start + 1, end: self.end - 1 }
    }
}

/// How a format writes its cells.
pub trait Notation {
    /// Where the cell's text stands, if it needs no unescaping and is neither null nor missing.
    fn verbatim(&self, text: &[u8], span: Span) -> Option<Span>;

    /// Any cell, more slowly.
    fn value(&self, slot: &Slot, cell: &[u8]) -> Result<Value>;

    fn decimal(&self) -> Decimal {
        Decimal::LikelyPoint
    }
}

pub fn read<'a>(
    notation: &impl Notation,
    slot: &'a Slot,
    text: &[u8],
    spans: impl ExactSizeIterator<Item = Span> + Clone,
    bad: &mut Vec<BadCell<'a>>,
) -> Column {
    let mut rest = Rest { notation, slot, text, rows: spans.len(), marks: Vec::new(), bad };
    let decimal = notation.decimal();
    let data = match slot.field.ty.required() {
        Type::Int => Data::Int(rest.fill(spans, |span| digits::int(text, span), Value::as_int)),
        Type::Float => {
            Data::Float(rest.fill(spans, |span| digits::float(text, span, decimal), Value::as_float))
        }
        Type::Bool => {
            let flag = |span: Span| match &text[span.range()] {
                b"true" => Some(true),
                b"false" => Some(false),
                _ => None,
            };
            Data::Bool(rest.fill(spans, flag, Value::as_bool))
        }
        Type::Datetime | Type::DatetimeUtc | Type::Duration => {
            Data::Int(rest.fill(spans, |_| None, Value::as_int))
        }
        Type::String => Data::Text(rest.texts(spans)),
        ty => return Column::from_values(ty, spans.enumerate().map(|(row, span)| rest.value(row, span))),
    };
    if let (Some(rule), Data::Int(cells)) = (slot.rule, &data) {
        // Such cells come in runs, so a run is tested once.
        let mut good = None;
        for (row, &cell) in cells.iter().enumerate() {
            if good == Some(cell) || (rule.holds)(cell) {
                good = Some(cell);
            } else {
                rest.bad.push((row as u32, slot, format!("{}, not {cell}", rule.words)));
            }
        }
    }
    Column::new(data, rest.marks)
}

/// Reads the cells that are not plain.
struct Rest<'a, 'b, N> {
    notation: &'b N,
    slot: &'a Slot,
    text: &'b [u8],
    rows: usize,
    marks: Vec<Mark>,
    bad: &'b mut Vec<BadCell<'a>>,
}

impl<N: Notation> Rest<'_, '_, N> {
    #[inline(never)]
    fn value(&mut self, row: usize, span: Span) -> Value {
        let value = self.notation.value(self.slot, &self.text[span.range()]).unwrap_or_else(|error| {
            self.bad.push((row as u32, self.slot, error.message));
            Value::Null
        });
        if value.is_null() {
            self.marks.resize(self.rows, Mark::Value);
            self.marks[row] = Mark::Null;
        }
        value
    }

    #[inline(always)]
    fn fill<T: Default + Clone>(
        &mut self,
        spans: impl Iterator<Item = Span>,
        plain: impl Fn(Span) -> Option<T>,
        physical: fn(&Value) -> Option<T>,
    ) -> Vec<T> {
        let mut others = Vec::new();
        let mut cells = vec![T::default(); self.rows];
        for (row, (cell, span)) in cells.iter_mut().zip(spans).enumerate() {
            match plain(span) {
                Some(value) => *cell = value,
                None => others.push((row, span)),
            }
        }
        for (row, span) in others {
            let quoted = self.notation.verbatim(self.text, span).and_then(&plain);
            cells[row] = quoted.or_else(|| physical(&self.value(row, span))).unwrap_or_default();
        }
        cells
    }

    /// Validates the whole column at once, and cell by cell only to find a fault.
    fn texts(&mut self, spans: impl Iterator<Item = Span> + Clone) -> Texts {
        const WIDE: usize = 16;
        let (text, notation) = (self.text, self.notation);
        let mut bytes = Vec::with_capacity(WIDE * (self.rows + 1));
        let mut offsets = vec![0; self.rows + 1];
        for (row, (offset, span)) in offsets[1..].iter_mut().zip(spans.clone()).enumerate() {
            match notation.verbatim(text, span) {
                // A copy of a fixed size needs no call and no branch on the length.
                Some(span) if span.len() <= WIDE && span.start as usize + WIDE <= text.len() => {
                    let end = bytes.len() + span.len();
                    bytes.extend_from_slice(&text[span.start as usize..][..WIDE]);
                    bytes.truncate(end);
                }
                Some(span) => bytes.extend_from_slice(&text[span.range()]),
                None => bytes.extend_from_slice(self.value(row, span).as_str().unwrap_or("").as_bytes()),
            }
            *offset = bytes.len();
        }
        String::from_utf8(bytes).ok().and_then(|all| Texts::from_parts(all, offsets)).unwrap_or_else(|| {
            let mut texts = Texts::default();
            spans
                .enumerate()
                .for_each(|(row, span)| texts.push(self.value(row, span).as_str().unwrap_or("")));
            texts
        })
    }
}
