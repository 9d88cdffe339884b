//! The order in which a script gets changes. It depends on their content alone, never on the workers.

use std::cmp::Ordering;

use rillway_data::{Batch, sort};

/// Adds up the changes of equal rows, and sorts what is left: deletions first, then by id, which is the last
/// column.
pub fn net(batch: &Batch) -> Batch {
    let Some(ids) = batch.columns.last().filter(|_| batch.len() > 1) else { return batch.clone() };
    let ids = ids.as_ids();
    let compare = |a: &u32, b: &u32| {
        let (a, b) = (*a as usize, *b as usize);
        let cells = || batch.columns.iter().map(|column| column.value(a).cmp(&column.value(b)));
        ids[a].cmp(&ids[b]).then_with(|| cells().find(|order| order.is_ne()).unwrap_or(Ordering::Equal))
    };
    let mut rows: Vec<u32> = (0..batch.len() as u32).collect();
    sort::unstable(&mut rows, compare);
    let total = |same: &[u32]| (same[0], same.iter().map(|row| batch.diffs[*row as usize]).sum::<i64>());
    let (deleted, inserted): (Vec<_>, Vec<_>) = rows
        .chunk_by(|a, b| compare(a, b).is_eq())
        .map(total)
        .filter(|(_, diff)| *diff != 0)
        .partition(|(_, diff)| *diff < 0);
    let (rows, diffs): (Vec<u32>, Vec<i64>) = deleted.into_iter().chain(inserted).unzip();
    Batch::new(batch.columns.iter().map(|column| column.take(&rows)), diffs)
}

#[cfg(test)]
mod tests {
    use rillway_data::{Column, Id};

    use super::*;

    #[test]
    fn equal_rows_cancel_and_deletions_come_first() {
        let ids = Column::ids([2, 1, 1, 2, 3].map(Id::from_bits).into());
        let netted = net(&Batch::new([Column::ints(vec![20, 10, 10, 21, 30]), ids], vec![1, 1, -1, 1, -1]));
        assert_eq!(netted.columns[0].as_ints(), [30, 20, 21]);
        assert_eq!(*netted.diffs, [-1, 1, 1]);
    }
}
