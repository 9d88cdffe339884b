//! The thread that makes a checkpoint count, once every process has written its parts.

use std::sync::Arc;
use std::sync::mpsc::Receiver;

use rillway_data::connector::{Output, Time};
use rillway_data::{Result, bail};

use super::lock::Lock;
use super::manifest::{Manifest, Positions};
use super::parts::{self, Receipt};
use super::store::Store;

/// What each checkpoint adds to a restart just by being there, in rows. It bounds the length of a chain.
const FEE: usize = 1 << 15;

pub enum Note {
    Draft(Draft),
    /// With the number of the process that wrote it.
    Receipt(usize, Receipt),
    Close,
}

/// What the first worker knows of a checkpoint.
pub struct Draft {
    pub is_whole: bool,
    pub last_epoch: Option<(i64, Time)>,
    pub positions: Positions,
}

/// A whole checkpoint is due once the chain is twice the state. So saving costs a constant for each change,
/// and restoring a constant for each row of state.
pub fn wants_whole(manifest: &Manifest) -> bool {
    manifest.chain_rows > 2 * manifest.state_rows + 8 * FEE
}

pub struct Committer {
    pub store: Arc<Store>,
    pub lock: Lock,
    pub manifest: Manifest,
    pub outputs: Vec<Arc<dyn Output>>,
    pub processes: usize,
}

impl Committer {
    /// Calls `done` after each checkpoint, with whether the next should be whole.
    pub fn run(&mut self, notes: &Receiver<Note>, done: impl Fn(bool)) -> Result<()> {
        let (mut draft, mut receipts) = (None, Vec::new());
        for note in notes {
            match note {
                Note::Draft(new) => {
                    self.outputs.iter().try_for_each(|output| output.sync())?;
                    draft = Some(new);
                }
                Note::Receipt(process, receipt) => {
                    self.check_visible(process, &receipt)?;
                    receipts.push(receipt);
                }
                Note::Close => break,
            }
            if let Some(draft) = draft.take_if(|_| receipts.len() == self.processes) {
                let obsolete = self.commit(draft, std::mem::take(&mut receipts))?;
                done(wants_whole(&self.manifest));
                self.store.remove(obsolete);
            }
        }
        Ok(())
    }

    fn check_visible(&self, process: usize, receipt: &Receipt) -> Result<()> {
        if let Some(part) = receipt.parts.last().filter(|_| process > 0)
            && self.store.head(&part.name)?.is_none()
        {
            let location = &self.store.location;
            bail!(
                "process {process} sees another {location} than process 0; use a shared file system, or S3"
            );
        }
        Ok(())
    }

    /// Gives the objects that no restart needs any more.
    fn commit(&mut self, draft: Draft, receipts: Vec<Receipt>) -> Result<Vec<String>> {
        let manifest = &mut self.manifest;
        let former = if draft.is_whole { usize::MAX } else { 1 };
        let obsolete = manifest.objects().take(former).collect();
        if draft.is_whole {
            (manifest.past.chain, manifest.chain_rows) = (Vec::new(), 0);
        }
        manifest.number += 1;
        manifest.chain_rows += FEE + receipts.iter().map(|receipt| receipt.rows).sum::<usize>();
        manifest.state_rows = receipts.iter().map(|receipt| receipt.state_rows).sum();
        manifest.past.chain.push(receipts.into_iter().flat_map(|receipt| receipt.parts).collect());
        (manifest.past.last_epoch, manifest.positions) = (draft.last_epoch, draft.positions);
        self.lock.confirm()?;
        parts::put(&self.store, &manifest.name(), manifest.seal())?;
        Ok(obsolete)
    }
}
