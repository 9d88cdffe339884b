//! One column from the cells' places in a text: a tight loop for plain cells, and the format's own way for the rest.

use rillway_data::{Column, Data, Mark, Result, Texts, Type, Value};

use super::digits::{self, Packed};
use super::instants::instant;
use super::span::Span;
use super::{BadCell, Slot};
use crate::cell::{self, Decimal, Spelling};
use crate::window;

/// How a format writes its cells.
pub trait Notation {
    /// Whether one cell shows how its neighbours are spelt.
    const HAS_ONE_AUTHOR: bool = false;

    /// Where the cell's text stands, if it needs no unescaping and is neither null nor missing.
    fn verbatim(&self, text: &[u8], span: Span) -> Option<Span>;

    /// Whether the cell is the format's plainest way to say null.
    fn is_null(&self, _cell: &[u8]) -> bool {
        false
    }

    /// Appends the text of a string, or declines and appends nothing.
    #[inline(always)]
    fn copy_text(&self, text: &[u8], span: Span, out: &mut Vec<u8>) -> bool {
        self.verbatim(text, span).map(|span| window::copy(text, span.range(), out)).is_some()
    }

    /// Any cell, more slowly.
    fn value(&self, slot: &Slot, cell: &[u8]) -> Result<Value>;

    fn decimal(&self) -> Decimal {
        Decimal::LikelyPoint
    }
}

const SAMPLE: usize = 8;

pub fn read<'a, N: Notation>(
    notation: &N,
    slot: &'a Slot,
    text: &[u8],
    spans: &[Span],
    bad: &mut Vec<BadCell<'a>>,
) -> Column {
    let takes_nulls = slot.field.ty.admits_null() && slot.default.is_none();
    let mut rest =
        Rest { notation, slot, text, spans, takes_nulls, has_decimal_comma: false, marks: Vec::new(), bad };
    // The first cells tell which loop suits the column: whether they are in quotes, and how long they are.
    let sample = &spans[..spans.len().min(SAMPLE)];
    let is_quoted = |span: &Span| {
        span.len() > 2 && text[span.start as usize] == b'"' && text[span.end as usize - 1] == b'"'
    };
    let unquoted: Vec<Span>;
    let plain = if *slot.field.ty.required() != Type::String && sample.iter().any(is_quoted) {
        unquoted = spans.iter().map(|span| if is_quoted(span) { span.inner() } else { *span }).collect();
        &unquoted
    } else {
        spans
    };
    let is_short = 2 * plain[..sample.len()].iter().filter(|span| span.len() > 8).count() <= sample.len();
    let decimal = notation.decimal();
    let data = match slot.field.ty.required() {
        Type::Int if is_short => {
            let (packed, others) = plain_cells(plain, move |span| Packed::int(text, span));
            let cells = packed.into_iter().map(Packed::to_int).collect();
            Data::Int(rest.complete(cells, &others, |span| digits::int(text, span), Value::as_int))
        }
        Type::Int => {
            let (cells, others) = plain_cells(plain, move |span| digits::long_int(text, span));
            Data::Int(rest.complete(cells, &others, |span| digits::int(text, span), Value::as_int))
        }
        // In JSON the comma counts only within quotes, which the quick ways do not see.
        ty @ Type::Float if slot.spelling.decimal == Decimal::Comma && decimal != Decimal::Comma => {
            return Column::from_values(ty, (0..spans.len()).map(|row| rest.value(row)));
        }
        Type::Float if is_short => {
            let (packed, others) = plain_cells(plain, move |span| Packed::float(text, span, decimal));
            let cells = packed.into_iter().map(Packed::to_float).collect();
            Data::Float(rest.complete(
                cells,
                &others,
                |span| digits::float(text, span, decimal),
                Value::as_float,
            ))
        }
        Type::Float => {
            Data::Float(rest.cells(plain, |span| digits::float(text, span, decimal), Value::as_float))
        }
        Type::Bool => {
            let flag = |span: Span| match &text[span.range()] {
                b"true" | b"True" | b"1" => Some(true),
                b"false" | b"False" | b"0" => Some(false),
                _ => None,
            };
            Data::Bool(rest.cells(plain, flag, Value::as_bool))
        }
        ty @ (Type::Datetime | Type::DatetimeUtc) => {
            let is_utc = *ty == Type::DatetimeUtc;
            Data::Int(rest.cells(plain, |span| instant(&text[span.range()], is_utc), Value::as_int))
        }
        Type::String => Data::Text(rest.texts()),
        ty => {
            return Column::from_values(ty, (0..spans.len()).map(|row| rest.value(row)));
        }
    };
    if let (Some(rule), Data::Int(cells)) = (slot.rule, &data)
        && !cells.iter().fold(true, |all, &cell| all & rule.holds(cell))
    {
        for (row, cell) in cells.iter().enumerate().filter(|(_, cell)| !rule.holds(**cell)) {
            rest.bad.push((row as u32, slot, format!("{}, not {cell}", rule.words())));
        }
    }
    if N::HAS_ONE_AUTHOR && rest.has_decimal_comma && decimal == Decimal::LikelyPoint {
        rest.doubt_points();
    }
    Column::new(data, rest.marks)
}

/// The cells that `plain` reads, and the rows of the others.
#[inline(never)]
fn plain_cells<T: Default>(spans: &[Span], plain: impl Fn(Span) -> Option<T>) -> (Vec<T>, Vec<u32>) {
    #[cold]
    #[inline(never)]
    fn note(others: &mut Vec<u32>, row: usize) {
        others.push(row as u32);
    }
    let mut others = Vec::new();
    let cell = |(row, &span)| {
        plain(span).unwrap_or_else(|| {
            note(&mut others, row);
            T::default()
        })
    };
    (spans.iter().enumerate().map(cell).collect(), others)
}

/// Reads the cells that are not plain.
struct Rest<'a, 'b, N> {
    notation: &'b N,
    slot: &'a Slot,
    text: &'b [u8],
    spans: &'b [Span],
    /// Whether a plain null stays null.
    takes_nulls: bool,
    has_decimal_comma: bool,
    marks: Vec<Mark>,
    bad: &'b mut Vec<BadCell<'a>>,
}

impl<N: Notation> Rest<'_, '_, N> {
    #[inline(never)]
    fn value(&mut self, row: usize) -> Value {
        let cell = &self.text[self.spans[row].range()];
        let value = self.notation.value(self.slot, cell).unwrap_or_else(|error| {
            self.bad.push((row as u32, self.slot, error.message));
            Value::Null
        });
        if value.is_null() {
            self.mark_null(row);
        } else if let Value::Float(_) = value {
            let from_comma = cell.iter().skip_while(|byte| **byte != b',');
            self.has_decimal_comma |= from_comma.filter(|byte| b".,".contains(byte)).count() == 1;
        }
        value
    }

    /// Beside `2,5`, the point in `1.234` may well mark thousands.
    fn doubt_points(&mut self) {
        let spelling = Spelling { decimal: Decimal::Unknown, day_first: None };
        for (row, &span) in (0..).zip(self.spans) {
            if let Some(span) = self.notation.verbatim(self.text, span)
                && let Ok(text) = str::from_utf8(&self.text[span.range()])
                && text.contains('.')
                && let Err(error) = cell::parse(&Type::Float, text, spelling)
            {
                self.bad.push((row, self.slot, error.message));
            }
        }
    }

    #[inline]
    fn mark_null(&mut self, row: usize) {
        if self.marks.is_empty() {
            self.marks = vec![Mark::Value; self.spans.len()];
        }
        self.marks[row] = Mark::Null;
    }

    /// Marks the row if it is plainly null.
    #[inline]
    fn skips(&mut self, row: usize) -> bool {
        let is_null = self.takes_nulls && self.notation.is_null(&self.text[self.spans[row].range()]);
        if is_null {
            self.mark_null(row);
        }
        is_null
    }

    fn cells<T: Default>(
        &mut self,
        plain: &[Span],
        quick: impl Fn(Span) -> Option<T> + Copy,
        physical: fn(&Value) -> Option<T>,
    ) -> Vec<T> {
        let (cells, others) = plain_cells(plain, quick);
        self.complete(cells, &others, quick, physical)
    }

    /// Fills in `others`, by `quick` where that can, with or without their quotes.
    fn complete<T: Default>(
        &mut self,
        mut cells: Vec<T>,
        others: &[u32],
        quick: impl Fn(Span) -> Option<T>,
        physical: fn(&Value) -> Option<T>,
    ) -> Vec<T> {
        for row in others.iter().map(|&row| row as usize) {
            if !self.skips(row) {
                let span = self.spans[row];
                let cell = quick(self.notation.verbatim(self.text, span).unwrap_or(span));
                cells[row] = cell.or_else(|| physical(&self.value(row))).unwrap_or_default();
            }
        }
        cells
    }

    /// Validates the whole column at once, and cell by cell only to find a fault.
    #[inline(never)]
    fn texts(&mut self) -> Texts {
        let (text, notation, spans) = (self.text, self.notation, self.spans);
        let mut bytes =
            Vec::with_capacity(window::WIDTH + spans.iter().map(|span| span.len()).sum::<usize>());
        let mut offsets = vec![0; spans.len() + 1];
        for (row, (offset, &span)) in offsets[1..].iter_mut().zip(spans).enumerate() {
            if !notation.copy_text(text, span, &mut bytes) && !self.skips(row) {
                bytes.extend_from_slice(self.value(row).as_str().unwrap_or("").as_bytes());
            }
            *offset = bytes.len();
        }
        // Beyond ASCII the standard check is so slow that this one pays for its copy.
        let all = if bytes.is_ascii() {
            String::from_utf8(bytes).ok()
        } else {
            simdutf8::basic::from_utf8(&bytes).ok().map(String::from)
        };
        all.and_then(|all| Texts::from_parts(all, offsets)).unwrap_or_else(|| {
            let mut texts = Texts::default();
            (0..spans.len()).for_each(|row| texts.push(self.value(row).as_str().unwrap_or("")));
            texts
        })
    }
}
