//! Inline tables, file formats and file connectors, for every host.

mod builtin;
pub mod cell;
mod files;
mod inline;
pub mod print;

pub use builtin::Builtin;
pub use files::{File, FileKind, Files, Stat};
use rillway_data::{Field, Result, nearest};

/// Where the columns of a primary key stand among `fields`.
pub fn key_positions(fields: &[Field], key: &[String]) -> Result<Vec<usize>> {
    let names = || fields.iter().map(|field| field.name.as_str());
    let missing =
        |name| format!("the primary key names \"{name}\", which is no column; {}", nearest(name, names()));
    key.iter()
        .map(|name| names().position(|other| other == name).ok_or_else(|| missing(name).into()))
        .collect()
}
