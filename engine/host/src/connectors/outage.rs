//! How long to go on trying when a server has gone away, and how long to wait in between.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rillway_data::{Options, Result, bail};

use crate::{interrupt, monitor};

/// For the first connection, where a failure is more likely a mistake than an outage.
pub const FIRST_CONTACT: Duration = Duration::from_secs(10);
/// What a server gets for the last epoch, once the run has failed or was told to stop.
pub const GRACE: Duration = Duration::from_secs(3);
/// How often a wait looks whether it should end.
pub const GLANCE: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub struct Patience {
    pub retry_for: Duration,
    /// Set when the run has failed, or its script has.
    abandoned: Arc<AtomicBool>,
}

impl Patience {
    pub fn new(options: &Options, abandoned: &Arc<AtomicBool>) -> Result<Patience> {
        let given = options.duration("retryFor")?.map(|nanos| Duration::from_nanos(nanos as u64));
        Ok(Patience { retry_for: given.unwrap_or(Duration::from_secs(600)), abandoned: abandoned.clone() })
    }

    /// Whether a wait that began at `since` only keeps a failed run from ending.
    pub fn is_futile(&self, since: Instant) -> bool {
        self.abandoned.load(Ordering::Relaxed) && since.elapsed() >= GRACE
    }
}

pub struct Outage<'a> {
    label: &'a str,
    patience: &'a Patience,
    since: Option<Instant>,
    delay: Duration,
}

impl<'a> Outage<'a> {
    pub fn new(label: &'a str, patience: &'a Patience) -> Self {
        Outage { label, patience, since: None, delay: GLANCE }
    }

    /// Notes that the server is still away, and fails if it is time to give up.
    pub fn bear(&mut self, cause: &str) -> Result<()> {
        let (label, retry_for) = (self.label, self.patience.retry_for);
        let since = *self.since.get_or_insert_with(|| {
            monitor::log(&format!("warning: {label}: {cause}; trying again"));
            Instant::now()
        });
        if since.elapsed() >= retry_for {
            bail!("{label}: gave up after {retry_for:.0?} (the option retryFor): {cause}");
        }
        if self.patience.is_futile(since) || (interrupt::exit_code().is_some() && since.elapsed() >= GRACE) {
            bail!("{label}: stopped while the server was away: {cause}");
        }
        Ok(())
    }

    /// After a failed try: waits until the next one is due, or gives up.
    pub fn back_off(&mut self, cause: &str) -> Result<()> {
        let due = Instant::now() + self.delay.mul_f64(0.5 + fastrand::f64() / 2.0);
        self.delay = (2 * self.delay).min(Duration::from_secs(3));
        self.bear(cause)?;
        while let Some(rest) = due.checked_duration_since(Instant::now()) {
            std::thread::sleep(rest.min(GLANCE));
            self.bear(cause)?;
        }
        Ok(())
    }

    #[cfg(feature = "kafka")]
    pub fn has_begun(&self) -> bool {
        self.since.is_some()
    }

    pub fn end(self) {
        if let Some(since) = self.since {
            monitor::log(&format!("{}: back after {:.1?}", self.label, since.elapsed()));
        }
    }
}
