//! Changes to a table: columns, and how many copies of each row arrive (above 0) or leave (below 0).

use std::ops::Range;
use std::sync::Arc;

use crate::Column;

pub type Diff = i64;

/// The size that producers aim for: large enough to spread the cost of dispatch, small enough for the cache.
pub const BATCH_ROWS: usize = 2048;

/// Cloning shares the columns. No diff is zero.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub columns: Vec<Arc<Column>>,
    pub diffs: Arc<Vec<Diff>>,
}

impl Batch {
    pub fn new(columns: impl IntoIterator<Item = Column>, diffs: Vec<Diff>) -> Batch {
        Batch { columns: columns.into_iter().map(Arc::new).collect(), diffs: Arc::new(diffs) }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.diffs.len()
    }

    pub fn is_empty(&self) -> bool {
        self.diffs.is_empty()
    }

    pub fn has_deletions(&self) -> bool {
        self.diffs.iter().fold(0, |signs, diff| signs | diff) < 0
    }

    /// The same rows with other columns.
    pub fn with_columns(&self, columns: Vec<Arc<Column>>) -> Batch {
        Batch { columns, diffs: self.diffs.clone() }
    }

    pub fn project(&self, columns: &[usize]) -> Batch {
        self.with_columns(columns.iter().map(|&column| self.columns[column].clone()).collect())
    }

    pub fn negated(&self) -> Batch {
        Batch {
            columns: self.columns.clone(),
            diffs: Arc::new(self.diffs.iter().map(|diff| -diff).collect()),
        }
    }

    /// The rows at `rows`, in that order.
    pub fn take(&self, rows: &[u32]) -> Batch {
        let diffs = rows.iter().map(|&row| self.diffs[row as usize]).collect();
        Batch::new(self.columns.iter().map(|column| column.take(rows)), diffs)
    }

    pub fn slice(&self, rows: Range<usize>) -> Batch {
        if rows.len() == self.len() {
            return self.clone();
        }
        let diffs = self.diffs[rows.clone()].to_vec();
        Batch::new(self.columns.iter().map(|column| column.slice(rows.clone())), diffs)
    }

    /// The rows for which `keep` holds.
    pub fn filter(&self, keep: impl FnMut(usize) -> bool) -> Batch {
        let rows = Batch::rows_where(self.len(), keep);
        if rows.len() == self.len() { self.clone() } else { self.take(&rows) }
    }

    /// The numbers below `len` for which `keep` holds, found without a branch per row.
    pub fn rows_where(len: usize, mut keep: impl FnMut(usize) -> bool) -> Vec<u32> {
        let mut rows = vec![0; len];
        let mut kept = 0;
        for row in 0..len {
            rows[kept] = row as u32;
            kept += usize::from(keep(row));
        }
        rows.truncate(kept);
        rows
    }

    pub fn append(&mut self, other: &Batch) {
        if self.is_empty() {
            return self.clone_from(other);
        }
        Arc::make_mut(&mut self.diffs).extend_from_slice(&other.diffs);
        for (column, more) in self.columns.iter_mut().zip(&other.columns) {
            Arc::make_mut(column).append(more);
        }
    }

    /// The rows in pieces of at most [`BATCH_ROWS`].
    pub fn pieces(&self) -> impl Iterator<Item = Batch> {
        (0..self.len()).step_by(BATCH_ROWS).map(|start| self.slice(start..self.len().min(start + BATCH_ROWS)))
    }
}
