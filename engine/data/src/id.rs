//! Row ids: a 128-bit hash of one canonical encoding of values, alike on every host.

use std::fmt;

use xxhash_rust::xxh3::xxh3_128;

use crate::value::whole;
use crate::{Column, Data, Value};

/// Two words, not a `u128`, so that values which hold one need no 16-byte alignment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub [u64; 2]);

/// Base 32 in ASCII order, so that ids sort as their text does.
const DIGITS: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const LENGTH: usize = 26;

impl Id {
    pub const MAX: Id = Id([u64::MAX; 2]);

    pub fn from_bits(bits: u128) -> Id {
        Id([(bits >> 64) as u64, bits as u64])
    }

    pub fn bits(self) -> u128 {
        u128::from(self.0[0]) << 64 | u128::from(self.0[1])
    }

    pub fn of(values: &[Value]) -> Id {
        let mut bytes = Vec::new();
        values.iter().for_each(|value| encode(value, &mut bytes));
        Id::from_bits(xxh3_128(&bytes))
    }

    /// [`Id::of`] for each of `rows` rows.
    pub fn of_rows(columns: &[&Column], rows: usize) -> Vec<Id> {
        let mut bytes = Vec::new();
        let id = |row| {
            bytes.clear();
            for column in columns {
                match column.data() {
                    Data::Text(texts) if column.is_value(row) => sized(4, texts.bytes(row), &mut bytes),
                    _ => encode(&column.value(row), &mut bytes),
                }
            }
            Id::from_bits(xxh3_128(&bytes))
        };
        (0..rows).map(id).collect()
    }

    /// The id of the keyless record at `position` in the source, or the part of it, that `self` stands for.
    pub fn child(self, position: u64) -> Id {
        let words = [self.0[0], self.0[1], position].map(u64::to_le_bytes);
        Id::from_bits(xxh3_128(words.as_flattened()))
    }

    /// The ASCII text that users see.
    pub fn text(self) -> [u8; LENGTH + 1] {
        let digit = |at| DIGITS[(self.bits() >> (5 * (LENGTH - at))) as usize & 31];
        std::array::from_fn(|at| if at == 0 { b'^' } else { digit(at) })
    }

    pub fn parse(text: &str) -> Option<Id> {
        let digits = text.strip_prefix('^').filter(|digits| digits.len() == LENGTH)?;
        let append =
            |bits: u128, digit| Some(bits.checked_mul(32)? | DIGITS.binary_search(&digit).ok()? as u128);
        digits.bytes().try_fold(0, append).map(Id::from_bits)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(str::from_utf8(&self.text()).map_err(|_| fmt::Error)?)
    }
}

#[inline]
fn word(tag: u8, word: u64, out: &mut Vec<u8>) {
    out.push(tag);
    out.extend(word.to_le_bytes());
}

fn sized(tag: u8, bytes: &[u8], out: &mut Vec<u8>) {
    word(tag, bytes.len() as u64, out);
    out.extend_from_slice(bytes);
}

fn encode(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Null => out.push(0),
        Value::Bool(flag) => word(1, u64::from(*flag), out),
        Value::Int(n) => word(2, *n as u64, out),
        Value::Float(x) => match whole(*x) {
            Some(n) => word(2, n as u64, out),
            None => word(3, x.to_bits(), out),
        },
        Value::Text(text) => sized(4, text.as_bytes(), out),
        Value::Bytes(bytes) => sized(5, bytes, out),
        Value::Id(id) => id.0.iter().for_each(|half| word(6, *half, out)),
        Value::List(items) => {
            word(7, items.len() as u64, out);
            items.iter().for_each(|item| encode(item, out));
        }
        Value::Object(entries) => {
            word(8, entries.len() as u64, out);
            for (key, item) in entries.iter() {
                sized(4, key.as_bytes(), out);
                encode(item, out);
            }
        }
        Value::Error => out.push(9),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Type;

    #[test]
    fn equal_values_give_one_id_in_rows_and_columns() {
        let words = Column::from_values(&Type::String.optional(), ["é".into(), Value::Null]);
        let numbers = Column::floats(vec![2.0, -0.0]);
        let expected = [Id::of(&["é".into(), 2.into()]), Id::of(&[Value::Null, 0.into()])];
        assert_eq!(Id::of_rows(&[&words, &numbers], 2), expected);
    }

    #[test]
    fn text_round_trips() {
        for id in [Id::default(), Id::MAX, Id::of(&[])] {
            assert_eq!(Id::parse(&id.to_string()), Some(id));
        }
        assert_eq!(Id::parse("^ZZZZZZZZZZZZZZZZZZZZZZZZZZ"), None);
    }
}
