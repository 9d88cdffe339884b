//! When a whole checkpoint is due: once the chain is about twice what that would take. So saving costs a
//! constant for each change, and restoring a constant for each byte of state.

use rillway_data::wire;

/// What a row of state is taken to weigh until a whole checkpoint has weighed it.
pub const ROW_BYTES: usize = 32;
/// What a checkpoint adds to a restart just by being there. It bounds the length of a chain.
const FEE: usize = 1 << 20;

#[derive(Clone, Copy, Default)]
pub struct Sizes {
    chain_bytes: usize,
    state_rows: usize,
    /// Of the chain's first checkpoint.
    whole_bytes: usize,
    whole_rows: usize,
}

wire!(struct Sizes { chain_bytes, state_rows, whole_bytes, whole_rows });

impl Sizes {
    pub fn add(&mut self, is_whole: bool, bytes: usize, state_rows: usize) {
        if is_whole || self.chain_bytes == 0 {
            *self = Sizes { whole_bytes: bytes, whole_rows: state_rows, ..Sizes::default() };
        }
        (self.chain_bytes, self.state_rows) = (self.chain_bytes + bytes + FEE, state_rows);
    }

    pub fn want_whole(&self) -> bool {
        let estimate = match self.state_rows.checked_sub(self.whole_rows) {
            Some(new_rows) => self.whole_bytes + new_rows * ROW_BYTES,
            None => self.whole_bytes / self.whole_rows * self.state_rows,
        };
        self.chain_bytes > 2 * estimate + 8 * FEE
    }
}
