//! An epoch's rows, for an output that can publish nothing before the epoch is committed. One epoch may be a whole
//! file, so what passes a bound waits in a temporary file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};

use rillway_data::{Batch, Data, Error, Result, Value, Wire};

const IN_MEMORY: usize = 16 << 20;

#[derive(Default)]
pub struct Spool {
    file: Option<File>,
    /// The length of each group of batches in the file.
    groups: Vec<usize>,
    recent: Vec<Batch>,
    recent_bytes: usize,
    pub rows: usize,
}

impl Spool {
    pub fn push(&mut self, batch: Batch) -> Result<()> {
        self.rows += batch.len();
        self.recent_bytes += size(&batch);
        self.recent.extend((!batch.is_empty()).then_some(batch));
        if self.recent_bytes > IN_MEMORY {
            let group = std::mem::take(&mut self.recent).to_bytes();
            let file = self.file.take().map_or_else(nameless_file, Ok).map_err(failed)?;
            self.file.insert(file).write_all(&group).map_err(failed)?;
            self.groups.push(group.len());
            self.recent_bytes = 0;
        }
        Ok(())
    }

    /// All batches in order, as many at a time as may be in memory.
    pub fn groups(&self) -> impl Iterator<Item = Result<Vec<Batch>>> {
        let spilled = self.file.iter().flat_map(|file| {
            self.groups.iter().scan(0, move |offset, &length| {
                let mut bytes = vec![0; length];
                let read = file.read_exact_at(&mut bytes, *offset);
                *offset += length as u64;
                let group =
                    read.and_then(|()| Vec::from_bytes(&bytes).ok_or(io::ErrorKind::InvalidData.into()));
                Some(group.map_err(failed))
            })
        });
        spilled.chain([Ok(self.recent.clone())])
    }

    pub fn each(&self, mut see: impl FnMut(&Batch) -> Result<()>) -> Result<()> {
        self.groups().try_for_each(|group| group?.iter().try_for_each(&mut see))
    }
}

/// An epoch's changes, by their sign.
#[derive(Default)]
pub struct Held {
    pub deleted: Spool,
    pub inserted: Spool,
}

impl Held {
    pub fn push(&mut self, batch: &Batch) -> Result<()> {
        self.deleted.push(batch.filter(|row| batch.diffs[row] < 0))?;
        self.inserted.push(batch.filter(|row| batch.diffs[row] > 0))
    }
}

/// Roughly, in bytes.
fn size(batch: &Batch) -> usize {
    fn of_value(value: &Value) -> usize {
        size_of::<Value>()
            + match value {
                Value::Text(text) => text.len(),
                Value::Bytes(bytes) => bytes.len(),
                Value::List(items) => items.iter().map(of_value).sum(),
                Value::Object(entries) => {
                    entries.iter().map(|(name, value)| name.len() + of_value(value)).sum()
                }
                _ => 0,
            }
    }
    let beyond_slots = batch.columns.iter().map(|column| match column.data() {
        Data::Text(texts) => texts.parts().0.len(),
        Data::Values(values) => values.iter().map(of_value).sum(),
        _ => 0,
    });
    8 * batch.len() * (batch.columns.len() + 1) + beyond_slots.sum::<usize>()
}

fn nameless_file() -> io::Result<File> {
    let path = std::env::temp_dir().join(format!("rillway-{:032x}", fastrand::u128(..)));
    let file = File::options().read(true).write(true).create_new(true).mode(0o600).open(&path)?;
    fs::remove_file(path).map(|()| file)
}

fn failed(error: io::Error) -> Error {
    format!("cannot keep a large epoch in {} (TMPDIR): {error}", std::env::temp_dir().display()).into()
}
