//! What operators keep between epochs.
//!
//! Rows live in flat columns and are known by a dense `u32` slot, so that everything else about a row or a
//! key is a plain vector indexed by that slot.

mod bag;
mod direct;
mod exact_sum;
mod history;
mod ordered;
mod payloads;
mod peak;
mod row_set;
mod store;
mod tally;

pub use bag::{Bag, Entry};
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

/// Pulls the cells at `slots` into the cache, unless all of `cells` fits there anyway.
///
/// A loop without branches has many misses in flight at once, and the loop that does the real work has few.
#[inline]
pub(crate) fn warm<T>(cells: &[T], slots: &[u32], touch: impl Fn(&T) -> i64) {
    const CACHE: usize = 1 << 19;
    if size_of_val(cells) > CACHE && slots.len() > 1 {
        let touched = slots.iter().map(|&slot| cells.get(slot as usize).map_or(0, &touch));
        std::hint::black_box(touched.fold(0, |all, one| all ^ one));
    }
}
