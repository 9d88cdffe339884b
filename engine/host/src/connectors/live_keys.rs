//! Turns an epoch's changes into what an output that is kept by key must do.

use std::collections::hash_map::{Entry, HashMap};

use rillway_data::{Batch, Column, Id, Result, Value, bail};

use super::spool::{Held, Spool};

/// An epoch's deletions whose key is gone, and its insertions by whether they replace a row.
#[derive(Default)]
pub struct Net {
    pub gone: Spool,
    pub changed: Spool,
    pub new: Spool,
}

/// The keys that have a row. A second row for one is refused, as the output could only lose one of them.
/// During an epoch, a key whose row was deleted has `false`.
#[derive(Default)]
pub struct LiveKeys(HashMap<Id, bool, foldhash::fast::RandomState>);

impl LiveKeys {
    pub fn net(&mut self, Held { deleted, inserted }: Held, key: &[usize]) -> Result<Net> {
        let (ids, mut net) =
            (|batch: &Batch| Id::of_rows(&key_columns(batch, key), batch.len()), Net::default());
        deleted.each(|batch| {
            self.0.extend(ids(batch).into_iter().map(|id| (id, false)));
            Ok(())
        })?;
        inserted.each(|batch| {
            let before: Vec<_> = ids(batch).into_iter().map(|id| self.0.insert(id, true)).collect();
            if let Some(row) = before.iter().position(|had_row| *had_row == Some(true)) {
                let key =
                    Value::List(key_columns(batch, key).iter().map(|column| column.value(row)).collect());
                bail!("more than one row has the key {key}");
            }
            net.changed.push(batch.filter(|row| before[row].is_some()))?;
            net.new.push(batch.filter(|row| before[row].is_none()))
        })?;
        if net.changed.rows == deleted.rows {
            return Ok(net);
        }
        deleted.each(|batch| {
            let ids = ids(batch);
            net.gone.push(batch.filter(|row| match self.0.entry(ids[row]) {
                Entry::Occupied(entry) if !entry.get() => !entry.remove(),
                _ => false,
            }))
        })?;
        Ok(net)
    }
}

fn key_columns<'a>(batch: &'a Batch, key: &[usize]) -> Vec<&'a Column> {
    key.iter().map(|&at| &*batch.columns[at]).collect()
}
