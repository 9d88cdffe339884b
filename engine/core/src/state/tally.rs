//! Nets the changes of an epoch, so that an insertion and its deletion cancel.
//!
//! Until a deletion arrives nothing can cancel, and batches are only queued.

use rillway_data::{BATCH_ROWS, Batch, Diff, Type};

use super::RowSet;

pub struct Tally {
    queued: Vec<Batch>,
    rows: RowSet,
    counts: Vec<Diff>,
    /// When the set has grown to this size, the rows that have cancelled are removed.
    sweep_at: usize,
}

const FIRST_SWEEP: usize = 1 << 16;

impl Tally {
    pub fn new<'a>(types: impl IntoIterator<Item = &'a Type>, seed: u64) -> Tally {
        Tally {
            queued: Vec::new(),
            rows: RowSet::new(types, seed),
            counts: Vec::new(),
            sweep_at: FIRST_SWEEP,
        }
    }

    pub fn add(&mut self, batch: Batch) {
        if self.counts.is_empty() && !batch.has_deletions() {
            return self.queued.push(batch);
        }
        for batch in std::mem::take(&mut self.queued).iter().chain([&batch]) {
            let slots = self.rows.intern(&batch.columns, batch.len());
            self.counts.resize(self.rows.capacity(), 0);
            slots.iter().zip(batch.diffs.iter()).for_each(|(&slot, diff)| self.counts[slot as usize] += diff);
        }
        if self.rows.len() >= self.sweep_at {
            let cancelled = Batch::rows_where(self.counts.len(), |slot| self.counts[slot] == 0);
            cancelled.into_iter().for_each(|slot| self.rows.remove(slot));
            self.sweep_at = FIRST_SWEEP.max(2 * self.rows.len());
        }
    }

    /// Hands over what is left, deletions first, and starts anew.
    pub fn drain(&mut self, emit: &mut dyn FnMut(Batch)) {
        self.queued.drain(..).for_each(&mut *emit);
        if self.counts.is_empty() {
            return;
        }
        let mut slots = Batch::rows_where(self.counts.len(), |slot| self.counts[slot] < 0);
        slots.extend(Batch::rows_where(self.counts.len(), |slot| self.counts[slot] > 0));
        for slots in slots.chunks(BATCH_ROWS) {
            let diffs = slots.iter().map(|&slot| self.counts[slot as usize]).collect();
            emit(Batch::new(self.rows.store().gather_all(slots), diffs));
        }
        self.rows.clear();
        self.counts.clear();
        self.sweep_at = FIRST_SWEEP;
    }
}
