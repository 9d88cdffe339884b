//! The binary form of values and batches, for checkpoints and for messages between processes.
//!
//! Numbers are little-endian. A column is written as whole arrays, and its ints as their distance from the
//! least, in as few bytes as the largest distance needs. Stored checkpoints depend on every byte of this.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Batch, Column, Data, Error, Id, Mark, Texts, Value};

/// Above the deepest program, and far below what would exhaust a worker's stack.
const MAX_NESTING: usize = 2048;

pub trait Wire: Sized {
    fn put(&self, out: &mut Vec<u8>);

    /// Reads one from the front of `bytes`. `None` if they are not what `put` writes.
    fn take(bytes: &mut &[u8]) -> Option<Self>;

    fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.put(&mut out);
        out
    }

    fn from_bytes(mut bytes: &[u8]) -> Option<Self> {
        Self::take(&mut bytes).filter(|_| bytes.is_empty())
    }
}

/// Implements [`Wire`] for a struct, or for an enum with a number for each variant, field by field.
#[macro_export]
macro_rules! wire {
    (struct $name:ident { $($field:tt),* }) => {
        impl $crate::Wire for $name {
            fn put(&self, out: &mut Vec<u8>) {
                $($crate::Wire::put(&self.$field, out);)*
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                Some($name { $($field: $crate::Wire::take(bytes)?),* })
            }
        }
    };
    (enum $name:ident { $($tag:literal => $variant:ident $(($($field:ident),*))?),* }) => {
        impl $crate::Wire for $name {
            fn put(&self, out: &mut Vec<u8>) {
                match self {
                    $($name::$variant $(($($field),*))? => {
                        out.push($tag);
                        $($($crate::Wire::put($field, out);)*)?
                    })*
                }
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                match bytes.split_off_first()? {
                    $($tag => {
                        $($(let $field = $crate::Wire::take(bytes)?;)*)?
                        Some($name::$variant $(($($field),*))?)
                    })*
                    _ => None,
                }
            }
        }
    };
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Wire for $number {
            fn put(&self, out: &mut Vec<u8>) {
                out.extend(self.to_le_bytes());
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                Some(Self::from_le_bytes(bytes.split_off(..size_of::<Self>())?.try_into().ok()?))
            }
        }
    )*};
}

numbers!(u32, u64, i64, f64);

macro_rules! tuples {
    ($(($($type:ident $at:tt),*))*) => {$(
        impl<$($type: Wire),*> Wire for ($($type,)*) {
            fn put(&self, out: &mut Vec<u8>) {
                $(self.$at.put(out);)*
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                Some(($($type::take(bytes)?,)*))
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2));

/// Seven bits to a byte, since most are lengths.
impl Wire for usize {
    fn put(&self, out: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= 0x80 {
            out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.push(rest as u8);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let length = 1 + bytes.iter().position(|byte| *byte < 0x80)?;
        let add = |sum: usize, byte: &u8| Some(sum.checked_mul(0x80)? | usize::from(byte & 0x7f));
        bytes.split_off(..length)?.iter().rev().try_fold(0, add)
    }
}

impl Wire for bool {
    fn put(&self, out: &mut Vec<u8>) {
        out.push(u8::from(*self));
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some(*bytes.split_off_first()? != 0)
    }
}

fn put_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    bytes.len().put(out);
    out.extend_from_slice(bytes);
}

fn take_bytes<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = usize::take(bytes)?;
    bytes.split_off(..length)
}

macro_rules! buffers {
    ($($buffer:ty: $read:expr),*) => {$(
        impl Wire for $buffer {
            fn put(&self, out: &mut Vec<u8>) {
                put_bytes((**self).as_ref(), out);
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                take_bytes(bytes).and_then($read).map(Self::from)
            }
        }
    )*};
}

buffers!(
    String: |bytes| str::from_utf8(bytes).ok(),
    Arc<str>: |bytes| str::from_utf8(bytes).ok(),
    Vec<u8>: Some,
    Arc<[u8]>: Some
);

impl<T: Wire> Wire for Option<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        self.iter().for_each(|inner| inner.put(out));
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        if bool::take(bytes)? { T::take(bytes).map(Some) } else { Some(None) }
    }
}

impl<T: Wire> Wire for Arc<T> {
    fn put(&self, out: &mut Vec<u8>) {
        (**self).put(out);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        T::take(bytes).map(Arc::new)
    }
}

impl<T: Wire> Wire for Box<T> {
    fn put(&self, out: &mut Vec<u8>) {
        (**self).put(out);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        T::take(bytes).map(Box::new)
    }
}

fn put_all<T: Wire>(items: &[T], out: &mut Vec<u8>) {
    items.len().put(out);
    items.iter().for_each(|item| item.put(out));
}

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        put_all(self, out);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        (0..usize::take(bytes)?).map(|_| T::take(bytes)).collect()
    }
}

impl<T: Wire, const N: usize> Wire for [T; N] {
    fn put(&self, out: &mut Vec<u8>) {
        put_all(self, out);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Vec::take(bytes)?.try_into().ok()
    }
}

impl<K: Wire + Ord, V: Wire> Wire for BTreeMap<K, V> {
    fn put(&self, out: &mut Vec<u8>) {
        self.len().put(out);
        for (key, value) in self {
            key.put(out);
            value.put(out);
        }
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        (0..usize::take(bytes)?).map(|_| Wire::take(bytes)).collect()
    }
}

impl Wire for Id {
    fn put(&self, out: &mut Vec<u8>) {
        (self.0[0], self.0[1]).put(out);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some(Id([u64::take(bytes)?, u64::take(bytes)?]))
    }
}

wire!(struct Error { message, site });
wire!(enum Mark { 0 => Value, 1 => Null, 2 => Error });

impl Wire for Value {
    fn put(&self, out: &mut Vec<u8>) {
        fn tagged(tag: u8, out: &mut Vec<u8>) -> &mut Vec<u8> {
            out.push(tag);
            out
        }
        match self {
            Value::Null => out.push(0),
            Value::Bool(flag) => flag.put(tagged(1, out)),
            Value::Int(n) => n.put(tagged(2, out)),
            Value::Float(x) => x.put(tagged(3, out)),
            Value::Text(text) => text.put(tagged(4, out)),
            Value::Bytes(bytes) => bytes.put(tagged(5, out)),
            Value::Id(id) => id.put(tagged(6, out)),
            Value::List(items) => put_all(items, tagged(7, out)),
            Value::Object(entries) => put_all(entries, tagged(8, out)),
            Value::Error => out.push(9),
        }
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        take_value(bytes, MAX_NESTING)
    }
}

fn take_value(bytes: &mut &[u8], depth: usize) -> Option<Value> {
    let inner = |bytes: &mut &[u8]| take_value(bytes, depth.checked_sub(1)?);
    Some(match bytes.split_off_first()? {
        0 => Value::Null,
        1 => Value::Bool(Wire::take(bytes)?),
        2 => Value::Int(Wire::take(bytes)?),
        3 => Value::float(Wire::take(bytes)?),
        4 => Value::Text(Wire::take(bytes)?),
        5 => Value::Bytes(Wire::take(bytes)?),
        6 => Value::Id(Wire::take(bytes)?),
        7 => Value::List((0..usize::take(bytes)?).map(|_| inner(bytes)).collect::<Option<_>>()?),
        8 => {
            let entries = (0..usize::take(bytes)?).map(|_| Some((Wire::take(bytes)?, inner(bytes)?)));
            Value::Object(entries.collect::<Option<_>>()?)
        }
        9 => Value::Error,
        _ => return None,
    })
}

fn put_array<const N: usize>(cells: impl ExactSizeIterator<Item = [u8; N]>, out: &mut Vec<u8>) {
    (N * cells.len()).put(out);
    let start = out.len();
    out.resize(start + N * cells.len(), 0);
    out[start..].as_chunks_mut().0.iter_mut().zip(cells).for_each(|(place, cell)| *place = cell);
}

fn take_array<const N: usize, T>(bytes: &mut &[u8], cell: impl Fn([u8; N]) -> T) -> Option<Vec<T>> {
    Some(take_bytes(bytes)?.as_chunks().0.iter().copied().map(cell).collect())
}

fn put_ints(cells: impl ExactSizeIterator<Item = i64> + Clone, out: &mut Vec<u8>) {
    let (least, most) = cells.clone().fold((i64::MAX, i64::MIN), |(a, b), n| (a.min(n), b.max(n)));
    let distances = cells.map(|n| n.wrapping_sub(least));
    let width = (most.abs_diff(least).max(1).ilog2() as usize / 8 + 1).next_power_of_two();
    (least, width).put(out);
    match width {
        1 => put_array(distances.map(|n| [n as u8]), out),
        2 => put_array(distances.map(|n| (n as u16).to_le_bytes()), out),
        4 => put_array(distances.map(|n| (n as u32).to_le_bytes()), out),
        _ => put_array(distances.map(i64::to_le_bytes), out),
    }
}

fn take_ints(bytes: &mut &[u8]) -> Option<Vec<i64>> {
    let (least, width) = <(i64, usize)>::take(bytes)?;
    match width {
        1 => take_array(bytes, |[n]| least.wrapping_add(n.into())),
        2 => take_array(bytes, |n| least.wrapping_add(u16::from_le_bytes(n).into())),
        4 => take_array(bytes, |n| least.wrapping_add(u32::from_le_bytes(n).into())),
        8 => take_array(bytes, |n| least.wrapping_add(i64::from_le_bytes(n))),
        _ => None,
    }
}

impl Wire for Column {
    fn put(&self, out: &mut Vec<u8>) {
        match self.data() {
            Data::Bool(cells) => {
                out.push(0);
                put_array(cells.iter().map(|flag| [u8::from(*flag)]), out);
            }
            Data::Int(cells) => {
                out.push(1);
                put_ints(cells.iter().copied(), out);
            }
            Data::Float(cells) => {
                out.push(2);
                put_array(cells.iter().map(|x| x.to_le_bytes()), out);
            }
            Data::Id(cells) => {
                out.push(3);
                // Pairs of counts are saved as ids too, and are small.
                [0, 1].into_iter().for_each(|half| put_ints(cells.iter().map(|id| id.0[half] as i64), out));
            }
            Data::Text(texts) => {
                out.push(4);
                let (text, offsets) = texts.parts();
                put_bytes(text.as_bytes(), out);
                put_ints(offsets.windows(2).map(|span| (span[1] - span[0]) as i64), out);
            }
            Data::Values(cells) => {
                out.push(5);
                cells.put(out);
            }
        }
        put_all(self.marks(), out);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let data = match bytes.split_off_first()? {
            0 => Data::Bool(take_array(bytes, |[flag]| flag != 0)?),
            1 => Data::Int(take_ints(bytes)?),
            2 => Data::Float(take_array(bytes, f64::from_le_bytes)?),
            3 => {
                let halves = take_ints(bytes)?.into_iter().zip(take_ints(bytes)?);
                Data::Id(halves.map(|(first, second)| Id([first as u64, second as u64])).collect())
            }
            4 => {
                let (text, mut end) = (String::take(bytes)?, 0usize);
                let offsets = [0].into_iter().chain(take_ints(bytes)?).map(|length| {
                    end = end.wrapping_add(length as usize);
                    end
                });
                Data::Text(Texts::from_parts(text, offsets.collect())?)
            }
            5 => Data::Values(Wire::take(bytes)?),
            _ => return None,
        };
        let (column, marks) = (Column::new(data, Vec::new()), Vec::<Mark>::take(bytes)?);
        match marks.len() {
            0 => Some(column),
            rows => (rows == column.len()).then(|| Column::new(column.into_parts().0, marks)),
        }
    }
}

impl Wire for Batch {
    fn put(&self, out: &mut Vec<u8>) {
        self.columns.put(out);
        put_ints(self.diffs.iter().copied(), out);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let batch = Batch { columns: Wire::take(bytes)?, diffs: Arc::new(take_ints(bytes)?) };
        batch.columns.iter().all(|column| column.len() == batch.len()).then_some(batch)
    }
}
