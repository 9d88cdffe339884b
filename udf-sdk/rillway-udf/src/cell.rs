//! Rust's types as column types, and their cells as the layers of `wit/udf.wit`.

use jiff::civil::DateTime;
use jiff::{SignedDuration, Timestamp};

use crate::bindings::rillway::udf::types::{Layer, Spans};

pub type Layers<'a> = std::slice::Iter<'a, Layer>;

/// A type that a column can have.
///
/// | Rust | column |
/// | --- | --- |
/// | `bool`, `i64`, `f64` | `bool`, `int`, `float` |
/// | `&str`, `String` | `string` |
/// | `&[u8]`, `Vec<u8>` | `bytes` |
/// | `jiff::civil::DateTime`, `jiff::Timestamp`, `jiff::SignedDuration` | `datetime`, `datetimeUtc`, `duration` |
/// | `serde_json::Value` | `json` |
/// | `Option<T>`, `Vec<T>`, `(A, B)` | `T?`, `T[]`, `[A, B]` |
#[diagnostic::on_unimplemented(
    message = "no column has the type `{Self}`",
    note = "whole numbers are `i64` and fractions `f64`; `rillway_udf::Cell` lists all types"
)]
pub trait Cell<'a>: Sized {
    #[doc(hidden)]
    const OPTIONAL: bool = false;

    #[doc(hidden)]
    fn spelling() -> String;

    #[doc(hidden)]
    fn read(rows: usize, layers: &mut Layers<'a>) -> impl Iterator<Item = Self> + use<'a, Self>;

    #[doc(hidden)]
    fn write(cells: impl Iterator<Item = Self>, layers: &mut Vec<Layer>);
}

/// A tuple of cells: the arguments of one call.
pub trait Row<'a>: Cell<'a> {
    #[doc(hidden)]
    fn spellings() -> Vec<String>;
}

const MISMATCH: &str = "the host's arguments do not fit the signature";

macro_rules! next {
    ($layers:ident, $kind:ident) => {
        if let Some(Layer::$kind(cells)) = $layers.next() { cells } else { panic!("{MISMATCH}") }
    };
}

fn slices(spans: &Spans) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    spans.ends.iter().map(move |&end| &spans.bytes[std::mem::replace(&mut start, end as usize)..end as usize])
}

fn texts(spans: &Spans) -> impl Iterator<Item = &str> {
    let (all, mut start) = (str::from_utf8(&spans.bytes).expect(MISMATCH), 0);
    spans.ends.iter().map(move |&end| &all[std::mem::replace(&mut start, end as usize)..end as usize])
}

fn spans(cells: impl Iterator<Item = impl AsRef<[u8]>>) -> Spans {
    let mut bytes = Vec::new();
    let append = |cell: &[u8], bytes: &mut Vec<u8>| {
        bytes.extend_from_slice(cell);
        bytes.len() as u32
    };
    let ends = cells.map(|cell| append(cell.as_ref(), &mut bytes)).collect();
    Spans { bytes, ends }
}

fn parsed<T: std::str::FromStr>(spans: &Spans) -> impl Iterator<Item = T> {
    texts(spans).map(|text| text.parse().ok().expect(MISMATCH))
}

fn shown(cells: impl Iterator<Item = impl ToString>) -> Spans {
    spans(cells.map(|cell| cell.to_string()))
}

macro_rules! simple {
    ($lifetime:lifetime: $($ty:ty, $name:literal, $kind:ident, |$layer:ident| $read:expr, |$cells:ident| $write:expr;)*) => {$(
        impl<$lifetime> Cell<$lifetime> for $ty {
            fn spelling() -> String {
                $name.into()
            }

            fn read(_: usize, layers: &mut Layers<$lifetime>) -> impl Iterator<Item = Self> + use<$lifetime> {
                let $layer = next!(layers, $kind);
                $read
            }

            fn write($cells: impl Iterator<Item = Self>, layers: &mut Vec<Layer>) {
                layers.push(Layer::$kind($write));
            }
        }
    )*};
}

simple! { 'a:
    bool, "bool", Bools, |layer| layer.iter().map(|flag| *flag != 0), |cells| cells.map(u8::from).collect();
    i64, "int", Ints, |layer| layer.iter().copied(), |cells| cells.collect();
    f64, "float", Floats, |layer| layer.iter().copied(), |cells| cells.collect();
    &'a str, "string", Texts, |layer| texts(layer), |cells| spans(cells);
    String, "string", Texts, |layer| texts(layer).map(String::from), |cells| spans(cells);
    &'a [u8], "bytes", Bytes, |layer| slices(layer), |cells| spans(cells);
    Vec<u8>, "bytes", Bytes, |layer| slices(layer).map(Vec::from), |cells| spans(cells);
    DateTime, "datetime", Texts, |layer| parsed(layer), |cells| shown(cells);
    Timestamp, "datetimeUtc", Texts, |layer| parsed(layer), |cells| shown(cells);
    SignedDuration, "duration", Texts, |layer| parsed(layer), |cells| shown(cells);
    serde_json::Value, "json", Texts, |layer| parsed(layer), |cells| shown(cells);
}

impl<'a, T: Cell<'a>> Cell<'a> for Option<T> {
    const OPTIONAL: bool = true;

    fn spelling() -> String {
        const { assert!(!T::OPTIONAL, "no column has the type `Option<Option<_>>`") };
        T::spelling() + "?"
    }

    fn read(_: usize, layers: &mut Layers<'a>) -> impl Iterator<Item = Self> + use<'a, T> {
        let present = next!(layers, Present);
        let mut cells = T::read(present.iter().filter(|flag| **flag != 0).count(), layers);
        present.iter().map(move |flag| if *flag == 0 { None } else { cells.next() })
    }

    fn write(cells: impl Iterator<Item = Self>, layers: &mut Vec<Layer>) {
        let (at, mut present) = (layers.len(), Vec::new());
        T::write(cells.inspect(|cell| present.push(cell.is_some().into())).flatten(), layers);
        layers.insert(at, Layer::Present(present));
    }
}

impl<'a, T: Cell<'a>> Cell<'a> for Vec<T> {
    fn spelling() -> String {
        T::spelling() + "[]"
    }

    fn read(_: usize, layers: &mut Layers<'a>) -> impl Iterator<Item = Self> + use<'a, T> {
        let lengths = next!(layers, Lengths);
        let mut items = T::read(lengths.iter().sum::<u32>() as usize, layers);
        lengths.iter().map(move |length| items.by_ref().take(*length as usize).collect())
    }

    fn write(cells: impl Iterator<Item = Self>, layers: &mut Vec<Layer>) {
        let (at, mut lengths) = (layers.len(), Vec::new());
        T::write(cells.inspect(|cell| lengths.push(cell.len() as u32)).flatten(), layers);
        layers.insert(at, Layer::Lengths(lengths));
    }
}

macro_rules! tuples {
    () => { tuples!(@); };
    ($first:ident $first_column:ident $first_cell:ident $($rest:ident)*) => {
        tuples!(@ $first $first_column $first_cell $($rest)*);
        tuples!($($rest)*);
    };
    (@ $($ty:ident $column:ident $cell:ident)*) => {
        impl<'a, $($ty: Cell<'a>),*> Row<'a> for ($($ty,)*) {
            fn spellings() -> Vec<String> {
                vec![$($ty::spelling()),*]
            }
        }

        impl<'a, $($ty: Cell<'a>),*> Cell<'a> for ($($ty,)*) {
            fn spelling() -> String {
                format!("[{}]", Self::spellings().join(", "))
            }

            fn read(rows: usize, _layers: &mut Layers<'a>) -> impl Iterator<Item = Self> + use<'a, $($ty),*> {
                $(let mut $column = $ty::read(rows, _layers);)*
                (0..rows).map(move |_| ($($column.next().expect(MISMATCH),)*))
            }

            fn write(cells: impl Iterator<Item = Self>, _layers: &mut Vec<Layer>) {
                $(let mut $column = Vec::new();)*
                for ($($cell,)*) in cells {
                    $($column.push($cell);)*
                }
                $($ty::write($column.into_iter(), _layers);)*
            }
        }
    };
}

tuples!(A as_ a B bs b C cs c D ds d E es e F fs f G gs g H hs h I is i J js j K ks k L ls l);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_cells_round_trip() {
        type Nested = (Option<Vec<Option<String>>>, Vec<(i64, Vec<u8>)>);
        let cells: Vec<Nested> =
            vec![(None, vec![(1, vec![7]), (2, vec![])]), (Some(vec![None, Some("é".into())]), vec![])];
        let mut layers = Vec::new();
        Nested::write(cells.clone().into_iter(), &mut layers);
        assert_eq!(Nested::read(2, &mut layers.iter()).collect::<Vec<_>>(), cells);
        assert_eq!(Nested::spelling(), "[string?[]?, [int, bytes][]]");
    }
}
