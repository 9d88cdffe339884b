//! How one thread waits for news from the others.
//!
//! The owner notes [`Bell::rings`], does all the work that it can find, and then waits for a further ring.
//! Whoever leaves it work rings afterwards, so no news is missed.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// Waking a parked thread takes tens of microseconds, and a short epoch waits several times.
const PATIENCE: Duration = Duration::from_micros(200);

/// What a thread does with its core before it parks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Linger {
    Spin,
    /// For when the thread that it waits for may need this core.
    Yield,
    No,
}

/// On a cache line of its own, since its owner spins on it.
#[derive(Default)]
#[repr(align(128))]
pub struct Bell {
    rings: AtomicU64,
    /// One more than the rings that the owner had seen when it last parked without a deadline.
    parked_after: AtomicU64,
    owner: OnceLock<Thread>,
}

impl Bell {
    pub fn rings(&self) -> u64 {
        self.rings.load(SeqCst)
    }

    pub fn ring(&self) {
        self.rings.fetch_add(1, SeqCst);
        if let Some(owner) = self.owner.get() {
            owner.unpark();
        }
    }

    /// Makes this thread the owner, before it first looks for work.
    pub fn claim(&self) {
        self.owner.get_or_init(thread::current);
        std::sync::atomic::fence(SeqCst);
    }

    /// Returns once there are more rings than `seen`, or at `until`.
    pub fn wait(&self, seen: u64, until: Option<Instant>, linger: Linger) {
        let start = Instant::now();
        while self.rings() == seen {
            let now = Instant::now();
            match (until, linger) {
                (Some(until), _) if until <= now => return,
                (_, Linger::Spin) if now < start + PATIENCE => std::hint::spin_loop(),
                (_, Linger::Yield) if now < start + PATIENCE => thread::yield_now(),
                (Some(until), _) => thread::park_timeout(until - now),
                (None, _) => {
                    self.parked_after.store(seen + 1, SeqCst);
                    thread::park();
                }
            }
        }
    }

    /// The rings so far, if only another one can wake the owner.
    pub fn asleep(&self) -> Option<u64> {
        let parked_after = self.parked_after.load(SeqCst);
        Some(self.rings()).filter(|rings| rings + 1 == parked_after)
    }
}
