//! Turns the pairs that a join finds into batches.

use std::collections::BTreeMap;

use rillway_data::{BATCH_ROWS, Batch, Column, Diff, Error, sort};

use crate::context::Context;
use crate::plan::Origin;
use crate::state::{NONE, Store};

/// Equal rows travel as one, so a product of products could overflow their count.
const MAX_COPIES: u64 = 1 << 44;

/// Output in the making: rows of one side, each with a stored row of the other or [`NONE`].
pub struct Matches {
    outputs: Vec<Origin>,
    pairs: Vec<Pair>,
    /// By iteration.
    pub later: BTreeMap<u32, Batch>,
}

pub struct Pair {
    pub own: u32,
    other: u32,
    iteration: u32,
    diff: Diff,
}

impl Matches {
    pub fn new(outputs: Vec<Origin>) -> Matches {
        Matches { outputs, pairs: Vec::new(), later: BTreeMap::new() }
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.pairs.len() >= BATCH_ROWS
    }

    #[inline]
    pub fn add(&mut self, own: u32, other: u32, iteration: u32, diff: Diff, copies: Diff) {
        self.pairs.push(Pair { own, other, iteration, diff: diff.saturating_mul(copies) });
    }

    /// `own(column, rows)` and `other(column, slots)` fetch the cells; the other side's columns count from its
    /// payload.
    pub fn emit(
        &mut self,
        side: usize,
        own: &dyn Fn(usize, &[Pair]) -> Column,
        other: &Store,
        cx: &mut Context,
    ) {
        if self.pairs.is_empty() {
            return;
        }
        if self.pairs.iter().any(|pair| pair.diff.unsigned_abs() > MAX_COPIES) {
            cx.abort(Error::new(format!("the join makes more than {MAX_COPIES} copies of one row")));
        }
        let (keys, now) = (cx.node().key_count(), cx.moment().iteration);
        let in_loop = cx.node().scope.is_some();
        if in_loop && self.pairs.iter().any(|pair| pair.iteration != now) {
            sort::unstable(&mut self.pairs, |a, b| a.iteration.cmp(&b.iteration));
        }
        for pairs in self.pairs.chunk_by(|a, b| a.iteration == b.iteration) {
            let others: Vec<u32> = pairs.iter().map(|pair| pair.other).collect();
            let column = |origin: &Origin| match *origin {
                Origin::Carried { role, column } if role == side || column < keys => own(column, pairs),
                Origin::Carried { column, .. } => other.gather(column - keys, &others),
                _ => Column::bools(
                    others.iter().map(|&slot| *origin == Origin::Own(side) || slot != NONE).collect(),
                ),
            };
            let batch =
                Batch::new(self.outputs.iter().map(column), pairs.iter().map(|pair| pair.diff).collect());
            match pairs[0].iteration {
                later if later != now => self.later.entry(later).or_default().append(&batch),
                _ => cx.emit(batch),
            }
        }
        self.pairs.clear();
    }
}
