//! The objects that hold a checkpoint's rows. Each process writes its own, on a thread beside its workers.

use std::sync::Arc;
use std::sync::mpsc::{self, Sender};

use object_store::PutMode;
use rillway_core::Piece;
use rillway_data::connector::Time;
use rillway_data::{Batch, Result, Value, Wire, wire};
use xxhash_rust::xxh3::xxh3_64;

use super::store::Store;
use crate::threads::spawn;

/// A part ends with the first entry past this size, so that a restart can decode several at once.
const PART_BYTES: usize = 8 << 20;

pub const SUFFIX: &str = ".part";

/// Connectors are known by their names.
pub enum Entry {
    State(Piece),
    /// What an input keeps of its records.
    Kept(String, Value),
    /// Changes for an output.
    Changes(String, Time, Batch),
}

wire!(enum Entry { 0 => State(piece), 1 => Kept(name, value), 2 => Changes(name, time, batch) });

#[derive(Clone)]
pub struct Part {
    pub name: String,
    checksum: u64,
}

wire!(struct Part { name, checksum });

/// One worker's entries, and the size that they would have in a whole checkpoint.
pub struct Share {
    pub entries: Vec<Entry>,
    pub state_rows: usize,
}

/// What one process has written of a checkpoint.
#[derive(Default)]
pub struct Receipt {
    pub parts: Vec<Part>,
    pub bytes: usize,
    pub state_rows: usize,
}

wire!(struct Receipt { parts, bytes, state_rows });

/// Starts the thread that writes whenever it has a share from each of `workers`. It ends with its senders.
pub fn start_writing(
    store: Arc<Store>,
    workers: usize,
    report: impl Fn(Result<Receipt>) + Send + 'static,
) -> Result<Sender<Share>> {
    let (sender, receiver) = mpsc::channel();
    spawn("checkpoint parts", move || {
        while let Some(shares) = (0..workers).map(|_| receiver.recv().ok()).collect() {
            let mut receipt = Receipt::default();
            match write(&store, shares, &mut receipt) {
                Ok(()) => report(Ok(receipt)),
                Err(error) => {
                    store.remove(receipt.parts.into_iter().map(|part| part.name));
                    report(Err(error));
                }
            }
        }
    })?;
    Ok(sender)
}

/// Writes a new object of a checkpoint.
pub fn put(store: &Store, name: &str, bytes: Vec<u8>) -> Result<()> {
    store.put(name, bytes, PutMode::Create).map(drop).map_err(|error| {
        store.cannot(
            "write a checkpoint to",
            format!("{error}. The last one is intact, and a restart resumes from it"),
        )
    })
}

fn write(store: &Store, shares: Vec<Share>, receipt: &mut Receipt) -> Result<()> {
    receipt.state_rows = shares.iter().map(|share| share.state_rows).sum();
    let mut entries = shares.into_iter().flat_map(|share| share.entries).peekable();
    while entries.peek().is_some() {
        let mut bytes = Vec::with_capacity(PART_BYTES + PART_BYTES / 8);
        while let Some(entry) = entries.next_if(|_| bytes.len() < PART_BYTES) {
            entry.put(&mut bytes);
        }
        let part = Part { name: format!("{}{SUFFIX}", super::unique()), checksum: xxh3_64(&bytes) };
        receipt.bytes += bytes.len();
        put(store, &part.name, bytes)?;
        receipt.parts.push(part);
    }
    Ok(())
}

/// The entries of each checkpoint in a chain.
pub fn read(store: &Store, chain: &[Vec<Part>]) -> Result<Vec<Vec<Entry>>> {
    let decoders = chain
        .iter()
        .flatten()
        .cloned()
        .map(|Part { name, checksum }| (name, move |bytes: &[u8]| decode(bytes, checksum)));
    let mut decoded = store.read(decoders)?.into_iter();
    Ok(chain.iter().map(|parts| decoded.by_ref().take(parts.len()).flatten().collect()).collect())
}

fn decode(mut bytes: &[u8], checksum: u64) -> Result<Vec<Entry>, &'static str> {
    if xxh3_64(bytes) != checksum {
        return Err("fails its checksum");
    }
    std::iter::from_fn(|| (!bytes.is_empty()).then(|| Entry::take(&mut bytes).ok_or("cannot be decoded")))
        .collect()
}
