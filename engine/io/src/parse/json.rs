//! JSON Lines: one object on each line.
//!
//! Lines mostly repeat what stands between their values, such as `, "name": `. Each such gap is
//! compared with the one that the previous line had there, and parsed only if it differs.
//! Nested values and escapes are left to `serde_json`.

use memchr::memchr;
use rillway_data::{Result, Value, bail};
use serde::de::IgnoredAny;
use wide::u8x16;

use super::columns::{self, Notation, Span};
use super::{Fault, Parsed, Slot, count_lines, line_ranges, utf8};
use crate::cell::{self, Spelling};

pub fn parse(slots: &[Slot], text: &[u8]) -> Parsed {
    let most = count_lines(text);
    let mut lexer = Lexer { text, slots, gaps: Vec::new(), escapes: false, line_end: 0 };
    let mut parsed = Parsed { lines: Vec::with_capacity(most), ..Parsed::default() };
    // Column after column. A missing cell is empty.
    let mut spans = vec![Span::default(); most * slots.len()];
    let mut at = 0;
    for line in 0..most as u32 {
        let row = parsed.lines.len();
        let note = |slot: usize, span| {
            if slot < slots.len() {
                spans[slot * most + row] = span;
            }
        };
        match lexer.object(at, note) {
            Ok(end) => {
                parsed.lines.push(line);
                at = end;
            }
            Err(slot) => {
                spans.iter_mut().skip(row).step_by(most).for_each(|span| *span = Span::default());
                let record = &text[at..lexer.line_end(at)];
                if !record.trim_ascii().is_empty() {
                    parsed.faults.push(Fault::new(line, slots.get(slot), complaint(record), record));
                }
                at += record.len() + 1;
            }
        }
    }
    let (rows, notation, mut bad) = (parsed.lines.len(), Json { escapes: lexer.escapes }, Vec::new());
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

fn complaint(record: &[u8]) -> String {
    match serde_json::from_slice::<IgnoredAny>(record) {
        Err(error) => format!("not JSON: {error}").replace("line 1 column", "byte"),
        Ok(_) if record.trim_ascii().starts_with(b"{") => "a name is not valid Unicode".into(),
        Ok(_) => "expected one JSON object".into(),
    }
}

/// In place of a slot: a value that is not wanted, and the end of the line.
const UNWANTED: usize = usize::MAX - 1;
const END: usize = usize::MAX;

/// The text before a value, or after the last one.
#[derive(Clone, Copy)]
struct Gap {
    head: u8x16,
    /// One bit for each of the first 16 bytes that belongs to it.
    bits: u32,
    span: Span,
    slot: usize,
}

struct Lexer<'a> {
    text: &'a [u8],
    slots: &'a [Slot],
    gaps: Vec<Gap>,
    /// Whether any string has a backslash.
    escapes: bool,
    line_end: usize,
}

/// The 16 bytes from `at`, with zeros beyond the end.
#[inline(always)]
fn window(text: &[u8], at: usize) -> u8x16 {
    #[cold]
    fn padded(text: &[u8], at: usize) -> [u8; 16] {
        std::array::from_fn(|offset| text.get(at + offset).copied().unwrap_or(0))
    }
    match text.get(at..at + 16).and_then(|bytes| bytes.try_into().ok()) {
        Some(bytes) => u8x16::from_array(bytes),
        None => u8x16::from_array(padded(text, at)),
    }
}

/// The first offset from `at` whose byte `stops` picks, which must pick zero.
#[inline(always)]
fn find(text: &[u8], mut at: usize, stops: impl Fn(u8x16) -> u8x16) -> usize {
    loop {
        match stops(window(text, at)).to_bitmask() {
            0 => at += 16,
            found => return at + found.trailing_zeros() as usize,
        }
    }
}

impl Lexer<'_> {
    /// Notes the wanted cells of the line at `at` and gives its end, or else the slot that was being read.
    #[inline(always)]
    fn object(&mut self, mut at: usize, mut note: impl FnMut(usize, Span)) -> Result<usize, usize> {
        let (text, mut number, mut slot) = (self.text, 0, UNWANTED);
        loop {
            let is_next = |gap: &&Gap| {
                window(text, at).simd_eq(gap.head).to_bitmask() & gap.bits == gap.bits
                    && (gap.span.len() <= 16 || text[at..].starts_with(&text[gap.span.range()]))
            };
            (at, slot) = match self.gaps.get(number).filter(is_next) {
                Some(gap) => (at + gap.span.len(), gap.slot),
                None => self.learn_gap(number, at).ok_or(slot)?,
            };
            if slot == END {
                return Ok(at);
            }
            if text.get(at).is_some_and(|byte| *byte <= b' ') {
                at = self.skip_spaces(at);
            }
            let end = self.value_end(at).ok_or(slot)?;
            note(slot, Span::new(at, end));
            (at, number) = (end, number + 1);
        }
    }

    #[inline(never)]
    fn learn_gap(&mut self, number: usize, start: usize) -> Option<(usize, usize)> {
        let opened = self.after(start, if number == 0 { b'{' } else { b',' });
        let closed = if number == 0 { self.after(opened?, b'}') } else { self.after(start, b'}') };
        let (end, slot) = match closed {
            Some(closed) => (self.after(closed, b'\n')?, END),
            None => {
                let start = self.skip_spaces(opened?);
                let key = Span::new(start, self.value_end(start)?);
                let name = &self.text[key.range()];
                let unescaped;
                let name = match name {
                    [b'"', inner @ .., b'"'] if !inner.contains(&b'\\') => inner,
                    _ => {
                        unescaped = serde_json::from_slice::<String>(name).ok()?;
                        unescaped.as_bytes()
                    }
                };
                let slot = self.slots.iter().position(|slot| slot.field.name.as_bytes() == name);
                (self.skip_spaces(self.after(key.end as usize, b':')?), slot.unwrap_or(UNWANTED))
            }
        };
        let bits = (1 << (end - start).min(16)) - 1;
        let gap = Gap { head: window(self.text, start), bits, span: Span::new(start, end), slot };
        match self.gaps.get_mut(number) {
            Some(old) => *old = gap,
            None => self.gaps.push(gap),
        }
        Some((end, slot))
    }

    fn skip_spaces(&self, at: usize) -> usize {
        at + self.text[at..].iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r')).count()
    }

    /// The offset after `byte`, if that comes next.
    fn after(&self, at: usize, byte: u8) -> Option<usize> {
        let at = self.skip_spaces(at);
        (self.text.get(at) == Some(&byte)).then_some(at + 1)
    }

    #[inline(always)]
    fn value_end(&mut self, at: usize) -> Option<usize> {
        let text = self.text;
        match *text.get(at)? {
            b'"' => {
                let [quote, backslash, control] = [b'"', b'\\', 0x1f].map(u8x16::splat);
                let end = find(text, at + 1, |b| {
                    b.simd_eq(quote) | b.simd_eq(backslash) | b.min(control).simd_eq(b)
                });
                if text.get(end) == Some(&b'"') { Some(end + 1) } else { self.any_end(at) }
            }
            b'-' | b'0'..=b'9' => number_end(text, at),
            b't' if text[at..].starts_with(b"true") => Some(at + 4),
            b'n' if text[at..].starts_with(b"null") => Some(at + 4),
            b'f' if text[at..].starts_with(b"false") => Some(at + 5),
            _ => self.any_end(at),
        }
    }

    #[inline(never)]
    fn any_end(&mut self, at: usize) -> Option<usize> {
        let rest = &self.text[at..self.line_end(at)];
        self.escapes |= rest.starts_with(b"\"");
        let mut values = serde_json::Deserializer::from_slice(rest).into_iter::<IgnoredAny>();
        values.next()?.ok().map(|_| at + values.byte_offset())
    }

    /// Searches each line once, however many values ask.
    fn line_end(&mut self, at: usize) -> usize {
        if self.line_end <= at {
            self.line_end = memchr(b'\n', &self.text[at..]).map_or(self.text.len(), |offset| at + offset);
        }
        self.line_end
    }
}

#[inline(always)]
fn number_end(text: &[u8], at: usize) -> Option<usize> {
    let [zero, nine] = [b'0', b'9'].map(u8x16::splat);
    let digits =
        |from| Some(find(text, from, |b| !b.max(zero).min(nine).simd_eq(b))).filter(|end| *end > from);
    let first = at + usize::from(text[at] == b'-');
    let mut end = digits(first).filter(|end| text[first] != b'0' || *end == first + 1)?;
    if text.get(end) == Some(&b'.') {
        end = digits(end + 1)?;
    }
    if let Some(b'e' | b'E') = text.get(end) {
        end = digits(end + 1 + usize::from(matches!(text.get(end + 1), Some(b'+' | b'-'))))?;
    }
    Some(end)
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

    fn value(&self, slot: &Slot, cell: &[u8]) -> Result<Value> {
        let ty = &slot.field.ty;
        match (cell, &slot.default) {
            (b"", Some(default)) => Ok(default.clone()),
            (b"" | b"null", _) if ty.admits_null() => Ok(Value::Null),
            (b"", None) => bail!("it is missing; make its type \"{ty}?\", or give it a default"),
            (b"null", Some(default)) => Ok(default.clone()),
            _ => match serde_json::from_str(utf8(cell)?) {
                Ok(json) => cell::from_json(ty, &json, Spelling::default()),
                Err(error) => bail!("{error} of the value"),
            },
        }
    }
}
