//! Checkpoints: a run's state, saved between epochs so that a restart goes on as if nothing had happened.
//!
//! ```text
//! every worker ── share ──► parts thread (one per process) ── receipt ──┐
//! first worker ── draft: the connectors' positions ─────────────────────┴─► commit thread ──► manifest
//! first worker ◄─ durable: acknowledge inputs, release held-back changes ───┘
//! ```
//!
//! The workers only hand over shared columns, and go on. One checkpoint is written at a time. It holds the
//! changes since the one before, or now and then the whole state, after which the older objects are removed.

mod commit;
mod inputs;
mod keeper;
mod lock;
mod manifest;
mod outputs;
mod parts;
mod ports;
mod resumed;
mod sizes;
mod store;

use std::collections::BTreeSet;
use std::mem::take;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread::JoinHandle;

use rillway_core::Piece;
use rillway_data::connector::Millis;
use rillway_data::{Options, Result, Value, bail};
use rillway_session::Relay;

use self::commit::{Committer, Note};
use self::keeper::{Schedule, Stage};
use self::lock::Lock;
use self::manifest::Manifest;
pub use self::manifest::Past;
use self::parts::Entry;
pub use self::parts::Receipt;
pub use self::ports::Ports;
use self::store::Store;
use crate::workers::Setup;
use crate::{clock, threads};

/// The option `persistence` of a run.
pub struct Persistence {
    pub path: String,
    /// Otherwise only the results of functions are kept.
    pub saves_state: bool,
    interval: Option<Millis>,
}

impl Persistence {
    pub fn of(program: &Value) -> Result<Option<Persistence>> {
        let given = program.get("options").and_then(|options| options.get("persistence"));
        let parsed = given.filter(|given| !given.is_null()).map(Persistence::parse).transpose();
        parsed.map_err(|error| error.within("persistence"))
    }

    fn parse(given: &Value) -> Result<Persistence> {
        let options = Options::new(given)?;
        let path = options
            .read("path", "a folder or an S3 URL", |path| path.as_str().filter(|path| !path.is_empty()))?;
        let saves_state = options.choice("mode", &[("cache", ())])?.is_none();
        let interval = options.duration("interval")?.map(|nanos| nanos / 1_000_000);
        options.finish()?;
        let Some(path) = path else { bail!("the option \"path\" is missing") };
        Ok(Persistence { path: path.into(), saves_state, interval })
    }

    pub fn is_folder(&self) -> bool {
        !store::is_url(&self.path)
    }

    /// Takes the lock and reads the last checkpoint. Nothing is changed unless it is whole and fits the plan.
    pub fn recover(&self, outline: &[String], ports: Ports) -> Result<Recovered> {
        let store = Arc::new(Store::open(&self.path)?);
        let lock = Lock::take(&store)?;
        let names = store.list()?;
        let first = || Manifest { identity: unique(), outline: outline.to_vec(), ..Manifest::default() };
        let manifest = Manifest::latest(&store, &names)?.unwrap_or_else(first);
        manifest.check(&store, outline)?;
        let saves = ports.restore(&manifest, parts::read(&store, &manifest.past.chain)?);
        let needed: BTreeSet<String> = manifest.objects().collect();
        let is_ours = |name: &String| manifest::is_manifest(name) || name.ends_with(parts::SUFFIX);
        let litter = names.into_iter().filter(|name| is_ours(name) && !needed.contains(name)).collect();
        Ok(Recovered { store, lock, manifest, saves, litter, ports, interval: self.interval })
    }
}

pub struct Recovered {
    store: Arc<Store>,
    lock: Lock,
    manifest: Manifest,
    saves: Vec<Vec<Piece>>,
    /// What a crash has left of older or unfinished checkpoints.
    litter: Vec<String>,
    ports: Ports,
    interval: Option<Millis>,
}

impl Recovered {
    /// Starts saving, once the connectors are open. `wake` rouses this process's workers.
    pub fn start(
        self,
        processes: usize,
        workers: usize,
        relay: Relay,
        wake: Arc<dyn Fn() + Send + Sync>,
    ) -> Result<(Checkpoints, Vec<Setup>)> {
        let Recovered { store, lock, manifest, saves, litter, ports, interval } = self;
        store.remove(litter);
        store.remove_unfinished();
        let ((notes, noted), (committed, done)) = (mpsc::channel(), mpsc::channel());
        let inputs = take(&mut ports.lock().inputs);
        let (outputs, synced) = take(&mut ports.lock().outputs).into_iter().unzip();
        let (wants_whole, began, stage) = (manifest.sizes.want_whole(), clock::now(), Stage::Resumed);
        let schedule = Schedule {
            inputs,
            outputs,
            notes: notes.clone(),
            done,
            wants_whole,
            interval,
            began,
            stage,
            has_news: false,
        };
        let (receipts, failing) = (Receipts(notes.clone()), relay.clone());
        let report = move |written: Result<Receipt>| match written {
            Ok(receipt) => receipts.add(0, receipt),
            Err(error) => failing.fail(error),
        };
        let shares = parts::start_writing(store.clone(), workers, report)?;
        let setups = keeper::setups(saves, manifest.past.last_epoch, &shares, Some(schedule), workers);
        let (path, past) = (store.location.clone(), manifest.past.clone());
        let mut committer = Committer { store, lock, manifest, outputs: synced, processes };
        let thread = threads::spawn("checkpoint commits", move || {
            let done = |wants_whole| committed.send(wants_whole).into_iter().for_each(|()| wake());
            if let Err(error) = committer.run(&noted, done) {
                relay.fail(error);
                // The lock must outlast the workers.
                noted.iter().find(|note| matches!(note, Note::Close));
            }
        })?;
        Ok((Checkpoints { path, past, receipts: Receipts(notes), thread: Some(thread) }, setups))
    }
}

/// Dropping it waits for a manifest that is being written, and releases the lock.
pub struct Checkpoints {
    pub path: String,
    /// What the run resumed from.
    pub past: Past,
    pub receipts: Receipts,
    thread: Option<JoinHandle<()>>,
}

impl Drop for Checkpoints {
    fn drop(&mut self) {
        let _ = self.receipts.0.send(Note::Close);
        self.thread.take().map(JoinHandle::join);
    }
}

#[derive(Clone)]
pub struct Receipts(Sender<Note>);

impl Receipts {
    /// One that comes after the run has closed is of no use.
    pub fn add(&self, process: usize, receipt: Receipt) {
        let _ = self.0.send(Note::Receipt(process, receipt));
    }
}

/// The side of a process other than the first, which restores and writes parts, and reports on them.
pub fn follow(
    path: &str,
    past: &Past,
    workers: usize,
    report: impl Fn(Result<Receipt>) + Send + 'static,
) -> Result<Vec<Setup>> {
    let store = Arc::new(Store::open(path)?);
    let piece = |entry| if let Entry::State(piece) = entry { Some(piece) } else { None };
    let chain = parts::read(&store, &past.chain)?;
    let saves = chain.into_iter().map(|entries| entries.into_iter().filter_map(piece).collect()).collect();
    Ok(keeper::setups(saves, past.last_epoch, &parts::start_writing(store, workers, report)?, None, workers))
}

/// A name that no process makes twice, seeded as the standard library's hash maps are.
fn unique() -> String {
    use std::hash::{BuildHasher, RandomState};
    format!("{:016x}{:016x}", RandomState::new().hash_one(0), RandomState::new().hash_one(1))
}
