//! Turns an epoch's changes into what an output that is kept by key must do.

use std::collections::HashSet;

use rillway_data::{Batch, Column, Id, Result, Value, bail};

/// The keys that have a row. A second row for one is refused, as the output could only lose one of them.
#[derive(Default)]
pub struct LiveKeys(HashSet<Id>);

impl LiveKeys {
    /// The deletions whose key is gone, and the insertions.
    pub fn net(&mut self, batches: &[Batch], key: &[usize]) -> Result<(Vec<Batch>, Vec<Batch>)> {
        let (deleted, inserted) = by_sign(batches);
        let ids = |batch: &Batch| Id::of_rows(&key_columns(batch, key), batch.len());
        let deleted_ids: Vec<Vec<Id>> = deleted.iter().map(ids).collect();
        for id in deleted_ids.iter().flatten() {
            self.0.remove(id);
        }
        for batch in &inserted {
            if let Some(row) = ids(batch).into_iter().position(|id| !self.0.insert(id)) {
                let key =
                    Value::List(key_columns(batch, key).iter().map(|column| column.value(row)).collect());
                bail!("more than one row has the key {key}");
            }
        }
        let gone = deleted
            .iter()
            .zip(&deleted_ids)
            .map(|(batch, ids)| batch.filter(|row| !self.0.contains(&ids[row])));
        Ok((gone.collect(), inserted))
    }
}

/// The deletions, and the insertions.
pub fn by_sign(batches: &[Batch]) -> (Vec<Batch>, Vec<Batch>) {
    let with =
        |sign| batches.iter().map(|batch| batch.filter(|row| batch.diffs[row].signum() == sign)).collect();
    (with(-1), with(1))
}

fn key_columns<'a>(batch: &'a Batch, key: &[usize]) -> Vec<&'a Column> {
    key.iter().map(|&at| &*batch.columns[at]).collect()
}
