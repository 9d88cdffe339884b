//! With persistence: the files that have been read, so that a later run reads only those that were added.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use rillway_data::connector::{Saved, from_saved, to_saved};
use rillway_data::{Result, Value, bail};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The end of a file has its row counts and statistics.
const DIGESTED_BYTES: u64 = 4096;

/// A path, and a digest of its file.
type Entry = (String, u64);

#[derive(Default)]
pub struct Ledger {
    read: BTreeMap<String, u64>,
    /// The files of this run, until a checkpoint has their rows.
    fresh: Vec<Entry>,
    /// The rows in the files that have been read, and in all.
    rows_read: i64,
    pub rows: i64,
    /// Whether the checkpoint names no files, and says only that all were read.
    pub has_all: bool,
}

impl Ledger {
    pub fn new(saved: &Saved) -> Result<Ledger> {
        let read = saved.kept.iter().map(from_saved::<Entry>).collect::<Result<_>>()?;
        let rows = saved.positions.first().and_then(Value::as_int).unwrap_or(0);
        let has_all = saved.positions.first() == Some(&Value::Bool(true));
        Ok(Ledger { read, fresh: Vec::new(), rows_read: rows, rows, has_all })
    }

    /// `paths` are in order.
    pub fn check_none_is_gone(&self, paths: &[&str]) -> Result<()> {
        match self.read.keys().find(|path| paths.binary_search(&path.as_str()).is_err()) {
            Some(path) => {
                bail!("{path} was deleted, but its rows cannot be taken back; set appendOnly to read on")
            }
            None => Ok(()),
        }
    }

    /// Enters a file, unless it is there already.
    pub fn enter(&mut self, path: &str, file: &File) -> Result<bool> {
        let digest = digest(file).map_err(|error| error.to_string())?;
        match self.read.get(path) {
            Some(&known) if known == digest => return Ok(false),
            Some(_) => {
                bail!("it was replaced, but its rows cannot be taken back; put it back, or start over")
            }
            None => self.fresh.push((path.into(), digest)),
        }
        Ok(true)
    }

    /// All rows of a run come in one epoch, so a checkpoint has all of them or none.
    pub fn position(&self, has_read: bool) -> Value {
        if has_read { self.rows } else { self.rows_read }.into()
    }

    pub fn save(&mut self, has_read: bool, whole: bool) -> Vec<Value> {
        let fresh = if has_read { std::mem::take(&mut self.fresh) } else { Vec::new() };
        self.read.extend(fresh.iter().cloned());
        let entries = if whole { self.read.clone().into_iter().collect() } else { fresh };
        entries.iter().map(to_saved).collect()
    }
}

fn digest(file: &File) -> io::Result<u64> {
    let size = file.metadata()?.len();
    let mut end = vec![0; size.min(DIGESTED_BYTES) as usize];
    file.read_exact_at(&mut end, size.saturating_sub(DIGESTED_BYTES))?;
    Ok(xxh3_64_with_seed(&end, size))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checkpoint_that_names_no_files_gets_their_names() {
        let file = tempfile::tempfile().unwrap();
        let mut ledger = Ledger::new(&Saved { positions: vec![true.into()], kept: Vec::new() }).unwrap();
        assert!(ledger.has_all && ledger.enter("a", &file).unwrap());
        let saved = Saved { positions: vec![ledger.position(true)], kept: ledger.save(true, false) };
        let mut ledger = Ledger::new(&saved).unwrap();
        assert!(!ledger.has_all);
        assert_eq!(["a", "b"].map(|path| ledger.enter(path, &file).unwrap()), [false, true]);
    }
}
