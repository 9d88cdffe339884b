//! For outputs whose typed columns cannot hold an error.

use rillway_data::{Batch, Mark};

use crate::monitor;

/// Leaves out a row while one of its cells is an error, and says so once.
#[derive(Default)]
pub struct SoundRows {
    has_warned: bool,
}

impl SoundRows {
    pub fn of(&mut self, batch: &Batch, label: &str) -> Batch {
        if !batch.columns.iter().any(|column| column.has_errors()) {
            return batch.clone();
        }
        if !std::mem::replace(&mut self.has_warned, true) {
            monitor::log(&format!(
                "warning: {label}: rows that hold an error are left out; rw.fillError keeps them"
            ));
        }
        batch.filter(|row| batch.columns.iter().all(|column| column.mark(row) != Mark::Error))
    }
}
