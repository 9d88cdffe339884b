//! Inline tables, file formats and file connectors, for every host.

mod builtin;
pub mod cell;
mod claims;
pub mod encode;
mod files;
mod inline;
mod lock;
pub mod parse;
mod pattern;
pub mod print;
mod sink;
mod source;
mod window;

pub use builtin::{Builtin, Fileless};
pub use claims::Claim;
pub use files::{File, FileKind, Files, Stat, path};
pub use lock::lock;
use rillway_data::{Field, Result};

/// Where the columns of a primary key stand among `fields`.
pub fn key_positions(fields: &[Field], key: &[String]) -> Result<Vec<usize>> {
    let missing = |name, hint| format!("the primary key names \"{name}\", which is no column; {hint}").into();
    key.iter().map(|name| Field::position(fields, name).map_err(|hint| missing(name, hint))).collect()
}

/// The same for an input's option, which may be left out or empty.
pub fn primary_key(fields: &[Field], key: Option<Vec<String>>) -> Result<Option<Vec<usize>>> {
    key.filter(|key| !key.is_empty()).map(|key| key_positions(fields, &key)).transpose()
}
