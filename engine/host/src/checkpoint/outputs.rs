//! The outputs of a run with persistence, each kept in step with the checkpoints as its [`Recovery`] says.

use std::mem::take;
use std::sync::{Arc, Mutex};

use rillway_data::connector::{Recovery, Time, Writer};
use rillway_data::{Batch, Result, Value};

use super::manifest::Positions;
use super::parts::{Entry, Share};
use crate::threads::lock;

#[derive(Default)]
pub struct SavedOutput {
    pub position: Value,
    /// Of the whole chain, and of its last checkpoint.
    pub all_changes: Vec<(Time, Batch)>,
    pub last_changes: Vec<(Time, Batch)>,
}

/// The first writer, which is the only one unless the output rewinds.
struct First {
    recovery: Recovery,
    writer: Box<dyn Writer>,
    /// The changes since the last checkpoint.
    fresh: Vec<(Time, Batch)>,
    /// Those in checkpoints: all of them, or for an output that repeats, those that it has yet to get.
    saved: Vec<(Time, Batch)>,
}

fn tell(writer: &mut dyn Writer, changes: &[(Time, Batch)]) -> Result<()> {
    changes.chunk_by(|a, b| a.0 == b.0).try_for_each(|epoch| {
        epoch.iter().try_for_each(|(time, batch)| writer.write(batch, *time))?;
        writer.commit(epoch[0].0)
    })
}

#[derive(Clone)]
pub struct OpenOutput {
    name: String,
    first: Arc<Mutex<First>>,
}

impl Writer for OpenOutput {
    fn write(&mut self, batch: &Batch, time: Time) -> Result<()> {
        let mut first = lock(&self.first);
        if first.recovery != Recovery::Rewinds {
            first.fresh.push((time, batch.clone()));
        }
        if first.recovery == Recovery::Repeats { Ok(()) } else { first.writer.write(batch, time) }
    }

    fn commit(&mut self, time: Time) -> Result<()> {
        let mut first = lock(&self.first);
        if first.recovery == Recovery::Repeats { Ok(()) } else { first.writer.commit(time) }
    }

    fn finish(&mut self) -> Result<()> {
        lock(&self.first).writer.finish()
    }
}

impl OpenOutput {
    pub fn new(
        name: String,
        recovery: Recovery,
        mut writer: Box<dyn Writer>,
        saved: SavedOutput,
    ) -> Result<OpenOutput> {
        let saved = if recovery == Recovery::Repeats { saved.last_changes } else { saved.all_changes };
        if recovery != Recovery::Repeats {
            tell(&mut *writer, &saved)?;
        }
        Ok(OpenOutput {
            name,
            first: Arc::new(Mutex::new(First { recovery, writer, fresh: Vec::new(), saved })),
        })
    }

    /// Whether its changes wait for a checkpoint.
    pub fn is_held_back(&self) -> bool {
        let first = lock(&self.first);
        first.recovery == Recovery::Repeats && !first.fresh.is_empty()
    }

    pub fn save(&self, whole: bool, positions: &mut Positions, share: &mut Share) {
        let first = &mut *lock(&self.first);
        positions.outputs.insert(self.name.clone(), first.writer.position());
        let start = if whole { 0 } else { first.saved.len() };
        first.saved.append(&mut first.fresh);
        if whole && first.recovery == Recovery::Restates {
            let mut all = Batch::default();
            take(&mut first.saved).iter().for_each(|(_, batch)| all.append(batch));
            first.saved = rillway_session::net(&all).pieces().map(|rows| (0, rows)).collect();
        }
        let entry = |(time, batch): &(Time, Batch)| Entry::Changes(self.name.clone(), *time, batch.clone());
        share.entries.extend(first.saved[start..].iter().map(entry));
        share.state_rows += match first.recovery {
            // The diffs add up to the size of the table.
            Recovery::Restates => {
                first.saved.iter().flat_map(|(_, rows)| &*rows.diffs).sum::<i64>().max(0) as usize
            }
            Recovery::Retells => first.saved.iter().map(|(_, batch)| batch.len()).sum(),
            Recovery::Rewinds | Recovery::Repeats => 0,
        };
    }

    /// The last checkpoint is durable: lets out what waited for it. False if nothing did.
    pub fn release(&self) -> Result<bool> {
        let first = &mut *lock(&self.first);
        let due = if first.recovery == Recovery::Repeats { take(&mut first.saved) } else { Vec::new() };
        tell(&mut *first.writer, &due).map(|()| !due.is_empty())
    }
}
