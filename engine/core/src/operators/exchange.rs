//! Sends each row to the worker that owns its key. Without keys, that is the first worker.
//!
//! Before a reduce it can combine: each worker reduces its own rows and sends only the groups, on lane 1. That
//! pays when groups are few, so it is tried, and given up while it does not shrink the rows.

use rillway_data::{BATCH_ROWS, Batch, hash_rows};

use super::Blueprint;
use super::reduce::Groups;
use crate::context::{Context, Operator, Progress};

pub struct Exchange {
    router: Router,
    combiner: Option<Combiner>,
}

struct Router {
    keys: usize,
    seed: u64,
    hashes: Vec<u64>,
}

struct Combiner {
    groups: Groups,
    rows: usize,
    /// How many more rows go uncombined.
    pause: usize,
}

/// After this many rows in one pass, combining must have shown its worth.
const TRIAL: usize = 16 * BATCH_ROWS;
/// The groups are sent on at this size, to bound the memory.
const MOST_GROUPS: usize = 1 << 17;

/// The worker for a key's hash. Hash tables use the other half of it.
#[inline]
pub fn owner(hash: u64, workers: usize) -> usize {
    (((hash >> 32) * workers as u64) >> 32) as usize
}

impl Exchange {
    pub fn new(blueprint: &Blueprint, reduce: Option<&Blueprint>) -> Exchange {
        Exchange {
            router: Router { keys: blueprint.node.key_count(), seed: blueprint.seed, hashes: Vec::new() },
            combiner: reduce.map(|reduce| Combiner { groups: Groups::new(reduce), rows: 0, pause: 0 }),
        }
    }
}

impl Router {
    fn route(&mut self, lane: usize, batch: Batch, cx: &mut Context) {
        if self.keys == 0 {
            return cx.send(0, lane, batch);
        }
        hash_rows(&batch.columns[..self.keys], batch.len(), self.seed, &mut self.hashes);
        let workers = cx.workers();
        let mut rows = vec![vec![0; batch.len()]; workers];
        let mut counts = vec![0; workers];
        for (row, hash) in self.hashes.iter().enumerate() {
            let worker = owner(*hash, workers);
            rows[worker][counts[worker]] = row as u32;
            counts[worker] += 1;
        }
        // The own share goes last, so that the others have theirs while this worker deals with it.
        for worker in (1..=workers).map(|step| (cx.worker() + step) % workers).collect::<Vec<_>>() {
            cx.send(worker, lane, batch.take(&rows[worker][..counts[worker]]));
        }
    }
}

impl Combiner {
    fn drain(&mut self, router: &mut Router, cx: &mut Context) {
        let groups = self.groups.len();
        if 2 * groups > self.rows {
            self.pause = 32 * self.rows;
        }
        let slots: Vec<u32> = (0..groups as u32).collect();
        slots.chunks(BATCH_ROWS).for_each(|slots| router.route(1, self.groups.export(slots), cx));
        self.groups.clear();
        self.rows = 0;
    }
}

impl Operator for Exchange {
    fn push(&mut self, _: usize, batch: Batch, cx: &mut Context) {
        let Some(combiner) = &mut self.combiner else { return self.router.route(0, batch, cx) };
        if combiner.pause > 0 {
            combiner.pause = combiner.pause.saturating_sub(batch.len());
            return self.router.route(0, batch, cx);
        }
        let slots = combiner.groups.locate(&batch);
        combiner.groups.update(&slots, &batch, cx.moment());
        combiner.rows += batch.len();
        let groups = combiner.groups.len();
        if groups >= MOST_GROUPS || combiner.rows >= TRIAL && 4 * groups > 3 * combiner.rows {
            combiner.drain(&mut self.router, cx);
        }
    }

    fn flush(&mut self, cx: &mut Context) -> Progress {
        if let Some(combiner) = self.combiner.as_mut().filter(|combiner| combiner.rows > 0) {
            combiner.drain(&mut self.router, cx);
        }
        // A worker's word follows all its rows, so when all have spoken, all rows are here.
        if cx.agree([0; 2]).is_some() { Progress::Done } else { Progress::Waiting }
    }
}
