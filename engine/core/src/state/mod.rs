//! What operators keep between epochs.
//!
//! Rows live in flat columns and are known by a dense `u32` slot, so that everything else about a row or a
//! key is a plain vector indexed by that slot.

mod bag;
mod cache;
mod chains;
mod direct;
mod exact_sum;
mod hashed;
mod history;
mod ordered;
mod payloads;
mod peak;
mod row_set;
mod store;
mod tally;

pub use bag::{Bag, Entry};
pub(crate) use cache::warm;
pub(crate) use chains::Chains;
pub(crate) use exact_sum::ExactSums;
pub(crate) use history::{History, OPEN};
pub(crate) use ordered::{Change, Ordered, Rank, net};
pub(crate) use payloads::Payloads;
pub(crate) use peak::Peak;
pub use row_set::RowSet;
pub use store::Store;
pub use tally::Tally;

/// The slot of no row. It reads as nulls.
pub const NONE: u32 = u32::MAX;
