//! Finds the wanted cells of a line of JSON.
//!
//! Lines mostly repeat what stands between their values, such as `, "name": ` or `}, "user": {"id": `. Each such
//! gap is compared with the one that the previous line had there, and parsed only if it differs. Arrays and
//! escapes are left to `serde_json`.

use std::borrow::Cow;

use memchr::memchr;
use serde::de::IgnoredAny;
use wide::u8x16;

use super::names::{Leads, Names, Place};
use crate::parse::span::Span;
use crate::window::window;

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
    /// It means the same again only in the same object. `None` if that also depends on the value after it.
    from: Option<Place>,
    to: Place,
}

pub struct Lexer<'a> {
    text: &'a [u8],
    names: Names<'a>,
    gaps: Vec<Gap>,
    /// Whether any string has a backslash.
    pub escapes: bool,
    line_end: usize,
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

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8], names: Names<'a>) -> Self {
        Lexer { text, names, gaps: Vec::new(), escapes: false, line_end: 0 }
    }

    /// Notes the wanted cells of the line at `at` and gives its end, or else the slot that was being read.
    #[inline(always)]
    pub fn object(&mut self, mut at: usize, mut note: impl FnMut(usize, Span)) -> Result<usize, usize> {
        let (text, mut number, mut slot, mut place) = (self.text, 0, UNWANTED, Place::default());
        loop {
            let is_next = |gap: &&Gap| {
                gap.from == Some(place)
                    && window(text, at).simd_eq(gap.head).to_bitmask() & gap.bits == gap.bits
                    && (gap.span.len() <= 16 || text[at..].starts_with(&text[gap.span.range()]))
            };
            let gap = match self.gaps.get(number).filter(is_next) {
                Some(gap) => gap,
                None => match self.learn_gap(number, at, place, &mut slot) {
                    Some(gap) => gap,
                    None => return Err(slot),
                },
            };
            (at, slot, place) = (at + gap.span.len(), gap.slot, gap.to);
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

    /// If an array is in the way of a slot, `blamed` becomes that slot.
    #[inline(never)]
    fn learn_gap(&mut self, number: usize, start: usize, from: Place, blamed: &mut usize) -> Option<&Gap> {
        let (mut place, mut is_fresh, mut is_general) = (from, number == 0, true);
        let mut at = if is_fresh { self.after(start, b'{')? } else { start };
        let slot = loop {
            if let Some(closed) = self.after(at, b'}') {
                let Some(outer) = self.names.around(place) else {
                    at = self.after(closed, b'\n')?;
                    break END;
                };
                (at, place, is_fresh) = (closed, outer, false);
                continue;
            }
            let key = self.skip_spaces(if is_fresh { at } else { self.after(at, b',')? });
            let key = Span::new(key, (self.text.get(key) == Some(&b'"')).then(|| self.value_end(key))??);
            at = self.skip_spaces(self.after(key.end as usize, b':')?);
            match (self.names.follow(place, || unescaped(&self.text[key.range()]))?, self.text.get(at)) {
                (Leads::ToCell(slot), _) => break slot,
                (Leads::On(inner, _) | Leads::Astray(inner), Some(b'{')) => {
                    (at, place, is_fresh) = (at + 1, inner, true)
                }
                (Leads::On(_, slot), Some(b'[')) => {
                    *blamed = slot;
                    return None;
                }
                (leads, _) => {
                    is_general = matches!(leads, Leads::Astray(_));
                    break UNWANTED;
                }
            }
        };
        let (head, bits) = (window(self.text, start), (1 << (at - start).min(16)) - 1);
        let gap =
            Gap { head, bits, span: Span::new(start, at), slot, from: is_general.then_some(from), to: place };
        match self.gaps.get_mut(number) {
            Some(old) => *old = gap,
            None => self.gaps.push(gap),
        }
        self.gaps.get(number)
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
    pub fn line_end(&mut self, at: usize) -> usize {
        if self.line_end <= at {
            self.line_end = memchr(b'\n', &self.text[at..]).map_or(self.text.len(), |offset| at + offset);
        }
        self.line_end
    }
}

#[inline(always)]
fn non_digits(bytes: u8x16) -> u8x16 {
    !bytes.max(u8x16::splat(b'0')).min(u8x16::splat(b'9')).simd_eq(bytes)
}

/// Each value waits for the end of the one before, so a short number's is found with one look.
#[inline(always)]
fn number_end(text: &[u8], at: usize) -> Option<usize> {
    let (bytes, sign) = (window(text, at), u32::from(text[at] == b'-'));
    let others = non_digits(bytes).to_bitmask() & !sign;
    let point = bytes.simd_eq(u8x16::splat(b'.')).to_bitmask() & others & others.wrapping_neg();
    let (whole, len) = (others.trailing_zeros(), (others ^ point).trailing_zeros());
    let has_leading_zero = bytes.as_array()[sign as usize] == b'0' && whole > sign + 1;
    let is_plain = bytes.as_array().get(len as usize).is_some_and(|next| next | 0x20 != b'e');
    if is_plain && whole > sign && len != whole + 1 && !has_leading_zero {
        return Some(at + len as usize);
    }
    any_number_end(text, at)
}

#[inline(never)]
fn any_number_end(text: &[u8], at: usize) -> Option<usize> {
    let digits = |from| Some(find(text, from, non_digits)).filter(|end| *end > from);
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

fn unescaped(string: &[u8]) -> Option<Cow<'_, [u8]>> {
    match string {
        [b'"', inner @ .., b'"'] if !inner.contains(&b'\\') => Some(inner.into()),
        _ => serde_json::from_slice::<String>(string).ok().map(|text| text.into_bytes().into()),
    }
}
