//! One column from the cells' places in a text: a tight loop for plain cells, and the format's own way for the rest.

use std::ops::Range;

use rillway_data::{Column, Data, Mark, Result, Texts, Type, Value};

use super::digits::{self, Packed};
use super::{BadCell, Slot};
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
    spans: &[Span],
    bad: &mut Vec<BadCell<'a>>,
) -> Column {
    let mut rest = Rest { notation, slot, text, rows: spans.len(), marks: Vec::new(), bad };
    let decimal = notation.decimal();
    let data = match slot.field.ty.required() {
        Type::Int => {
            let (packed, others) = plain_cells(spans, move |span| Packed::int(text, span));
            let cells = packed.into_iter().map(Packed::to_int).collect();
            Data::Int(rest.complete(cells, others, |span| digits::int(text, span), Value::as_int))
        }
        Type::Float => {
            let (packed, others) = plain_cells(spans, move |span| Packed::float(text, span, decimal));
            let cells = packed.into_iter().map(Packed::to_float).collect();
            Data::Float(rest.complete(
                cells,
                others,
                |span| digits::float(text, span, decimal),
                Value::as_float,
            ))
        }
        Type::Bool => {
            let flag = |span: Span| match &text[span.range()] {
                b"true" | b"True" | b"1" => Some(true),
                b"false" | b"False" | b"0" => Some(false),
                _ => None,
            };
            let (cells, others) = plain_cells(spans, flag);
            Data::Bool(rest.complete(cells, others, flag, Value::as_bool))
        }
        Type::Datetime | Type::DatetimeUtc | Type::Duration => Data::Int(
            spans
                .iter()
                .copied()
                .enumerate()
                .map(|(row, span)| rest.value(row, span).as_int().unwrap_or(0))
                .collect(),
        ),
        Type::String => Data::Text(rest.texts(spans)),
        ty => {
            return Column::from_values(
                ty,
                spans.iter().copied().enumerate().map(|(row, span)| rest.value(row, span)),
            );
        }
    };
    if let (Some(rule), Data::Int(cells)) = (slot.rule, &data)
        && !cells.iter().fold(true, |all, &cell| all & rule.holds(cell))
    {
        for (row, cell) in cells.iter().enumerate().filter(|(_, cell)| !rule.holds(**cell)) {
            rest.bad.push((row as u32, slot, format!("{}, not {cell}", rule.words())));
        }
    }
    Column::new(data, rest.marks)
}

/// The cells that `plain` reads, and the rows and places of the others.
#[inline(never)]
fn plain_cells<T: Default>(
    spans: &[Span],
    plain: impl Fn(Span) -> Option<T>,
) -> (Vec<T>, Vec<(usize, Span)>) {
    let mut all_plain = true;
    let cells = spans
        .iter()
        .map(|&span| {
            plain(span).unwrap_or_else(|| {
                all_plain = false;
                T::default()
            })
        })
        .collect();
    let all = spans.iter().copied().enumerate();
    let others =
        if all_plain { Vec::new() } else { all.filter(|(_, span)| plain(*span).is_none()).collect() };
    (cells, others)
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

    /// Fills in `others`, by `quick` where that can, with or without their quotes.
    fn complete<T: Default>(
        &mut self,
        mut cells: Vec<T>,
        others: Vec<(usize, Span)>,
        quick: impl Fn(Span) -> Option<T>,
        physical: fn(&Value) -> Option<T>,
    ) -> Vec<T> {
        for (row, span) in others {
            let cell = quick(self.notation.verbatim(self.text, span).unwrap_or(span));
            cells[row] = cell.or_else(|| physical(&self.value(row, span))).unwrap_or_default();
        }
        cells
    }

    /// Validates the whole column at once, and cell by cell only to find a fault.
    #[inline(never)]
    fn texts(&mut self, spans: &[Span]) -> Texts {
        const WIDE: usize = 16;
        let (text, notation) = (self.text, self.notation);
        let mut bytes = Vec::with_capacity(WIDE * (self.rows + 1));
        let mut offsets = vec![0; self.rows + 1];
        for (row, (offset, &span)) in offsets[1..].iter_mut().zip(spans).enumerate() {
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
                .iter()
                .copied()
                .enumerate()
                .for_each(|(row, span)| texts.push(self.value(row, span).as_str().unwrap_or("")));
            texts
        })
    }
}
