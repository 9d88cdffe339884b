//! The thread that makes a checkpoint count, once every process has written its parts.

use std::sync::Arc;
use std::sync::mpsc::Receiver;

use rillway_data::connector::{Output, Time};
use rillway_data::{Result, bail};

use super::lock::Lock;
use super::manifest::{Manifest, Positions};
use super::parts::{self, Receipt};
use super::store::Store;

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
                done(self.manifest.sizes.want_whole());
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
            manifest.past.chain.clear();
        }
        manifest.number += 1;
        let total = |size: fn(&Receipt) -> usize| receipts.iter().map(size).sum();
        manifest.sizes.add(
            draft.is_whole,
            total(|receipt| receipt.bytes),
            total(|receipt| receipt.state_rows),
        );
        manifest.past.chain.push(receipts.into_iter().flat_map(|receipt| receipt.parts).collect());
        (manifest.past.last_epoch, manifest.positions) = (draft.last_epoch, draft.positions);
        self.lock.confirm()?;
        parts::put(&self.store, &manifest.name(), manifest.seal())?;
        Ok(obsolete)
    }
}
