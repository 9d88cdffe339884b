//! Reads a request in the form that [`crate::pack`] describes.

use rillway_data::{Result, Texts, Value};
use rillway_session::{Cells, Request};

use crate::pack::Tag;

pub fn request(numbers: &[f64], text: &[u8], others: &[Value]) -> Result<Request> {
    let text = str::from_utf8(text).map_err(|error| error.to_string())?;
    let mut packed = Packed { numbers, text, is_ascii: text.is_ascii(), others };
    packed.request().ok_or_else(|| "a request is cut short".to_owned().into())
}

/// What is left to read.
struct Packed<'a> {
    numbers: &'a [f64],
    text: &'a str,
    is_ascii: bool,
    others: &'a [Value],
}

fn is(number: f64, tag: Tag) -> bool {
    number == f64::from(tag as u8)
}

impl<'a> Packed<'a> {
    fn request(&mut self) -> Option<Request> {
        let [target, columns] = self.pair()?;
        let [_, units] = self.pair()?;
        let (kind, detail) = (self.text(units)?.to_owned(), self.cell()?);
        let columns = (0..columns as usize).map(|_| self.column()).collect::<Option<_>>()?;
        Some(Request { kind, target: target as usize, detail, columns })
    }

    fn pair(&mut self) -> Option<[f64; 2]> {
        self.numbers.split_off(..2)?.try_into().ok()
    }

    /// How many bytes so many UTF-16 units take, `start` bytes into the text.
    #[inline(always)]
    fn bytes(&self, start: usize, units: usize) -> Option<usize> {
        if self.is_ascii {
            return Some(units);
        }
        let (mut chars, mut seen) = (self.text.get(start..)?.chars(), 0);
        while seen < units {
            seen += chars.next()?.len_utf16();
        }
        Some(self.text.len() - start - chars.as_str().len())
    }

    fn take_text(&mut self, bytes: usize) -> Option<&'a str> {
        let (text, rest) = self.text.split_at_checked(bytes)?;
        self.text = rest;
        Some(text)
    }

    fn text(&mut self, units: f64) -> Option<&'a str> {
        self.take_text(self.bytes(0, units as usize)?)
    }

    fn cell(&mut self) -> Option<Value> {
        Some(match self.pair()? {
            [tag, x] if is(tag, Tag::Number) => Value::number(x),
            [tag, flag] if is(tag, Tag::Bool) => Value::Bool(flag != 0.0),
            [tag, units] if is(tag, Tag::Text) => self.text(units)?.into(),
            [tag, at] if is(tag, Tag::Other) => self.others.get(at as usize)?.clone(),
            _ => Value::Null,
        })
    }

    fn column(&mut self) -> Option<Cells> {
        let [tag, rows] = self.pair()?;
        if is(tag, Tag::Mixed) {
            return (0..rows as usize).map(|_| self.cell()).collect::<Option<_>>().map(Cells::Plain);
        }
        let cells = self.numbers.split_off(..rows as usize)?;
        Some(if is(tag, Tag::Number) {
            Cells::Numbers(cells.to_vec())
        } else if is(tag, Tag::Bool) {
            Cells::Bools(cells.iter().map(|flag| *flag != 0.0).collect())
        } else {
            let mut offsets = vec![0; cells.len() + 1];
            let mut end = 0;
            for (offset, units) in offsets[1..].iter_mut().zip(cells) {
                end += self.bytes(end, *units as usize)?;
                *offset = end;
            }
            Cells::Texts(Texts::from_parts(self.take_text(end)?.into(), offsets)?)
        })
    }
}
