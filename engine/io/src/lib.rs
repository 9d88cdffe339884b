//! Inline tables, file formats and file connectors, for every host.

mod builtin;
pub mod cell;
mod claims;
pub mod encode;
mod files;
mod inline;
pub mod parse;
mod pattern;
pub mod print;
mod sink;
mod source;
mod window;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use builtin::{Builtin, Fileless};
pub use claims::Claim;
pub use files::{File, FileKind, Files, Stat, path};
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

/// The same for an input's option, which may be left out or empty.
pub fn primary_key(fields: &[Field], key: Option<Vec<String>>) -> Result<Option<Vec<usize>>> {
    key.filter(|key| !key.is_empty()).map(|key| key_positions(fields, &key)).transpose()
}

/// Spins briefly first: these locks are held for microseconds, less than falling asleep takes.
/// A panic elsewhere ends the run with its own message, so poison is ignored.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    for _ in 0..200 {
        if let Ok(guard) = mutex.try_lock() {
            return guard;
        }
        (0..8).for_each(|_| std::hint::spin_loop());
    }
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
