//! How long to go on trying when a server has gone away, and how long to wait in between.

use std::time::{Duration, Instant};

use rillway_data::{Options, Result, bail};

use crate::{interrupt, monitor};

/// For the first connection, where a failure is more likely a mistake than an outage.
pub const FIRST_CONTACT: Duration = Duration::from_secs(10);

/// The option `retryFor`.
pub fn patience(options: &Options) -> Result<Duration> {
    Ok(options
        .duration("retryFor")?
        .map_or(Duration::from_secs(600), |nanos| Duration::from_nanos(nanos as u64)))
}

pub struct Outage<'a> {
    label: &'a str,
    patience: Duration,
    since: Option<Instant>,
    delay: Duration,
}

impl<'a> Outage<'a> {
    pub fn new(label: &'a str, patience: Duration) -> Self {
        Outage { label, patience, since: None, delay: Duration::from_millis(50) }
    }

    /// After a failed try: waits until the next one is due, or gives up.
    pub fn back_off(&mut self, cause: &str) -> Result<()> {
        let label = self.label;
        let since = *self.since.get_or_insert_with(|| {
            monitor::log(&format!("warning: {label}: {cause}; trying again"));
            Instant::now()
        });
        if since.elapsed() >= self.patience {
            bail!("{label}: gave up after {:.0?} (the option retryFor): {cause}", self.patience);
        }
        if interrupt::exit_code().is_some() && since.elapsed() >= Duration::from_secs(3) {
            bail!("{label}: stopped while the server was away: {cause}");
        }
        std::thread::sleep(self.delay.mul_f64(0.5 + fastrand::f64() / 2.0));
        self.delay = (2 * self.delay).min(Duration::from_secs(3));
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
