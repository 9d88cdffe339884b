//! The data that every other part passes around: types, values, columns and batches of changes,
//! and the interface behind which connectors read and write them.

mod batch;
mod column;
pub mod connector;
mod error;
mod hash;
mod id;
mod options;
mod plain;
pub mod sort;
mod texts;
pub mod time;
mod types;
mod value;
mod wire;

pub use batch::{BATCH_ROWS, Batch, Diff};
pub use column::{Column, Data, Mark};
pub use error::{Error, Result, nearest};
pub use hash::hash_rows;
pub use id::Id;
pub use options::Options;
pub use texts::Texts;
pub use types::{Field, Type, limit_columns};
pub use value::{MAX_DEPTH, Value, canonical_float, ordered_float};
pub use wire::Wire;
