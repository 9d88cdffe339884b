//! Keeps a second run away from the same checkpoints.
//!
//! A folder has the system's file lock, which a crash releases. A bucket has a lease: its holder rewrites an
//! object every two seconds, and a newcomer that sees no change for a while takes it over. No clocks are compared.

use std::fs::{File, TryLockError};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use object_store::{PutMode, UpdateVersion};
use rillway_data::{Error, Result};

use super::store::Store;
use crate::threads::{lock, spawn};

const NAME: &str = "lock";
const RENEWAL: Duration = Duration::from_secs(2);
const EXPIRY: Duration = Duration::from_secs(7);

/// Dropping it releases it.
pub enum Lock {
    Folder { _file: File },
    Bucket { lease: Arc<Lease>, _renewing: mpsc::Sender<()> },
}

pub struct Lease {
    store: Arc<Store>,
    /// How to write the object next. `None` once it is released.
    mode: Mutex<Option<PutMode>>,
}

fn in_use(store: &Store) -> Error {
    format!("another run is using {}; stop it, or give this one another path", store.location).into()
}

impl Lock {
    pub fn take(store: &Arc<Store>) -> Result<Lock> {
        let Some(folder) = &store.folder else { return Lock::lease(store) };
        let opened = File::options().append(true).create(true).open(folder.join(NAME));
        let file = opened.map_err(|error| store.cannot("lock", error))?;
        match file.try_lock() {
            Ok(()) => Ok(Lock::Folder { _file: file }),
            Err(TryLockError::WouldBlock) => Err(in_use(store)),
            Err(TryLockError::Error(error)) => Err(store.cannot("lock", error)),
        }
    }

    fn lease(store: &Arc<Store>) -> Result<Lock> {
        let mode = store.head(NAME)?.map_or(PutMode::Create, |held| {
            std::thread::sleep(EXPIRY);
            PutMode::Update(UpdateVersion { e_tag: held.e_tag, version: held.version })
        });
        let lease = Arc::new(Lease { store: store.clone(), mode: Mutex::new(Some(mode)) });
        lease.renew()?;
        let ((renewing, released), renewed) = (mpsc::channel(), lease.clone());
        spawn("lease", move || {
            while released.recv_timeout(RENEWAL) == Err(RecvTimeoutError::Timeout) {
                // A failure that lasts stops the next checkpoint.
                let _ = renewed.renew();
            }
        })?;
        Ok(Lock::Bucket { lease, _renewing: renewing })
    }

    /// Fails if another run has taken over, as after this one was frozen.
    pub fn confirm(&self) -> Result<()> {
        match self {
            Lock::Folder { .. } => Ok(()),
            Lock::Bucket { lease, .. } => lease.renew(),
        }
    }
}

impl Lease {
    fn renew(&self) -> Result<()> {
        use object_store::Error::{AlreadyExists, Precondition};
        let Some(mode) = &mut *lock(&self.mode) else { return Ok(()) };
        // An object's version is a digest of its content.
        match self.store.put(NAME, super::unique().into(), mode.clone()) {
            Ok(written) => *mode = PutMode::Update(written.into()),
            Err(AlreadyExists { .. } | Precondition { .. }) => return Err(in_use(&self.store)),
            Err(error) => return Err(self.store.cannot("lock", error)),
        }
        Ok(())
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if let Lock::Bucket { lease, .. } = self
            && lease.renew().is_ok()
        {
            lock(&lease.mode).take();
            lease.store.remove([NAME.into()]);
        }
    }
}
