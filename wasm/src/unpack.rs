//! Reads a request in the form that [`crate::pack`] describes.

use rillway_data::{Result, Texts, Value};
use rillway_session::{Cells, Request};

use crate::pack::Tag;

pub fn request(numbers: &[f64], text: &str, others: &[Value]) -> Result<Request> {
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

    fn text(&mut self, units: f64) -> Option<&'a str> {
        let mut bytes = units as usize;
        if !self.is_ascii {
            let (mut chars, mut seen) = (self.text.chars(), 0);
            while seen < units as usize {
                seen += chars.next()?.len_utf16();
            }
            bytes = self.text.len() - chars.as_str().len();
        }
        let (text, rest) = self.text.split_at_checked(bytes)?;
        self.text = rest;
        Some(text)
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
            let all = self.text;
            let mut offsets = Vec::with_capacity(cells.len() + 1);
            offsets.push(0);
            for units in cells {
                self.text(*units)?;
                offsets.push(all.len() - self.text.len());
            }
            Cells::Texts(Texts::from_parts(all[..all.len() - self.text.len()].into(), offsets)?)
        })
    }
}
