//! What operators keep, in the form in which it is saved.
//!
//! Every operator's state is rows with their keys first, in a few lanes of its own choosing. While a durable plan
//! runs, each operator notes its changes to that state in the journal, in the form in which it would save the
//! whole. Restoring is therefore one thing for both, and any number of workers can share the rows out anew.

use rillway_data::Batch;

/// The lane of what all workers know alike, such as a watermark. Every worker restores all of it.
pub(crate) const COMMON: usize = 100;
/// The lane of input that has yet to be dealt with. Each save has all of it, and only the last one counts.
pub(crate) const UNFINISHED: usize = 101;

#[derive(Clone, Debug)]
pub struct Piece {
    /// Its line in [`crate::Plan::outline`].
    pub operator: usize,
    pub lane: usize,
    pub batch: Batch,
}

rillway_data::wire!(struct Piece { operator, lane, batch });

#[derive(Default)]
pub(crate) struct Journal {
    pub pieces: Vec<Piece>,
    pub rows: usize,
}

impl Journal {
    pub fn add(&mut self, piece: Piece) {
        // Small epochs would each leave a piece, and a piece costs more than a few rows.
        const SMALL: usize = 64;
        self.rows += piece.batch.len();
        let last = self.pieces.iter_mut().rev().take(SMALL).find(|last| last.operator == piece.operator);
        match last {
            Some(last) if last.continues_with(&piece) && piece.batch.len() < SMALL => {
                last.batch.append(&piece.batch)
            }
            _ => self.pieces.push(piece),
        }
    }
}

impl Piece {
    fn continues_with(&self, next: &Piece) -> bool {
        let (own, other) = (&self.batch, &next.batch);
        self.lane == next.lane
            && own.columns.len() == other.columns.len()
            && own.len() < rillway_data::BATCH_ROWS
    }
}
