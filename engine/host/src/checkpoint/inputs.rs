//! The inputs of a run with persistence: kept within the first worker's reach.

use std::sync::{Arc, Mutex};

use rillway_data::connector::{Backlog, Millis, Reader, Ready, Reject};
use rillway_data::{Batch, Result};

use super::manifest::Positions;
use super::parts::{Entry, Share};
use super::sizes::ROW_BYTES;
use crate::threads::lock;

type Shared = Arc<Mutex<Box<dyn Reader>>>;

struct Lent(Shared);

impl Reader for Lent {
    fn poll(&mut self, now: Millis) -> Result<Ready> {
        lock(&self.0).poll(now)
    }

    fn read(&mut self, rejects: &mut Vec<Reject>) -> Result<Option<Batch>> {
        lock(&self.0).read(rejects)
    }

    fn backlog(&self) -> Backlog {
        lock(&self.0).backlog()
    }
}

pub struct OpenInput {
    name: String,
    readers: Vec<Shared>,
}

impl OpenInput {
    pub fn new(name: String, readers: Vec<Box<dyn Reader>>) -> OpenInput {
        OpenInput { name, readers: readers.into_iter().map(|reader| Arc::new(Mutex::new(reader))).collect() }
    }

    /// The same readers, for the workers.
    pub fn lend(&self) -> Vec<Box<dyn Reader>> {
        self.readers.iter().map(|reader| Box::new(Lent(reader.clone())) as Box<dyn Reader>).collect()
    }

    pub fn save(&self, whole: bool, positions: &mut Positions, share: &mut Share) {
        // All at once, since a poll of one could move the others.
        let mut readers: Vec<_> = self.readers.iter().map(|reader| lock(reader)).collect();
        let own = readers.iter_mut().map(|reader| reader.position()).filter(|position| !position.is_null());
        positions.inputs.insert(self.name.clone(), own.collect());
        for reader in &mut readers {
            share
                .entries
                .extend(reader.save_kept(whole).into_iter().map(|kept| Entry::Kept(self.name.clone(), kept)));
            share.state_rows += reader.kept_bytes() / ROW_BYTES;
        }
    }

    pub fn has_news(&self) -> bool {
        self.readers.iter().any(|reader| lock(reader).has_news())
    }

    pub fn owes_acknowledgement(&self) -> bool {
        self.readers.iter().any(|reader| lock(reader).owes_acknowledgement())
    }

    pub fn acknowledge(&self) {
        self.readers.iter().for_each(|reader| lock(reader).acknowledge());
    }
}
