//! Passes on the rows of all its ports. It keeps nothing between passes.
//!
//! Small batches are put together. Otherwise each split that is joined up again would halve them, and a long plan
//! would end up working row by row.

use rillway_data::{BATCH_ROWS, Batch};

use crate::context::{Context, Operator, Progress};

#[derive(Default)]
pub struct Concat {
    gathered: Batch,
}

impl Operator for Concat {
    fn push(&mut self, _: usize, batch: Batch, cx: &mut Context) {
        if batch.len() >= BATCH_ROWS / 2 {
            return cx.emit(batch);
        }
        self.gathered.append(&batch);
        if self.gathered.len() >= BATCH_ROWS {
            self.flush(cx);
        }
    }

    fn flush(&mut self, cx: &mut Context) -> Progress {
        cx.emit(std::mem::take(&mut self.gathered));
        Progress::Done
    }
}
