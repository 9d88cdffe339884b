//! The producer that an output's writers share, and their waiting for it.
//!
//! It is idempotent, so it retries without repeating or reordering. Its queue is bounded, and holds the workers
//! back while the brokers are slow.

use std::time::{Duration, Instant};

use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::message::OwnedHeaders;
use rdkafka::producer::{BaseRecord, Producer, ThreadedProducer};
use rillway_data::{Result, bail};

use super::bulk::{Letter, Topic};
use super::client::{self, Context, Settings};
use crate::connectors::outage::{GLANCE, GRACE, Outage, Patience};

/// Trouble counts as an outage once no message has been delivered for this long.
const STANDSTILL: Duration = Duration::from_secs(1);
/// Enough messages to keep the producer busy until the next epoch has some.
const SHORT_QUEUE: i32 = 8000;
/// Distant brokers always have more than that in flight.
const LONGEST_PAUSE: Duration = Duration::from_millis(10);

pub struct Outbox {
    topic: Topic,
    name: String,
    label: String,
    patience: Patience,
}

impl Outbox {
    pub fn connect(settings: &Settings, name: &str, label: String, patience: Patience) -> Result<Outbox> {
        let timeout = patience.retry_for.as_millis().clamp(1000, i32::MAX as u128).to_string();
        let defaults = [
            ("enable.idempotence", "true"),
            ("linger.ms", "1"),
            ("message.timeout.ms", &timeout),
            ("partitioner", "murmur2_random"),
            ("queue.buffering.max.kbytes", "65536"),
        ];
        let producer: ThreadedProducer<Context> =
            settings.connect(&defaults, &[("delivery.report.only.error", "true")])?;
        // Only the second answer makes librdkafka ask for its producer id at once, and not after half a second.
        for _ in 0..2 {
            client::first_contact(producer.context(), || client::partitions(producer.client(), name))?;
        }
        producer.context().warn_as(label.clone());
        let Some(topic) = Topic::new(producer, name) else { bail!("cannot write to the topic \"{name}\"") };
        Ok(Outbox { topic, name: name.into(), label, patience })
    }

    pub fn send_all(&self, letters: &mut [Letter]) -> Result<()> {
        let mut sent = 0;
        self.wait_until(|| {
            sent += self.topic.post(&mut letters[sent..])?;
            Ok(sent == letters.len())
        })
    }

    pub fn send(&self, key: Option<&[u8]>, payload: Option<&[u8]>, headers: OwnedHeaders) -> Result<()> {
        let mut unsent = Some(BaseRecord { key, payload, ..BaseRecord::to(&self.name).headers(headers) });
        self.wait_until(|| {
            let Some(record) = unsent.take() else { return Ok(true) };
            match self.topic.producer.send(record) {
                Ok(()) => {}
                Err((KafkaError::MessageProduction(RDKafkaErrorCode::QueueFull), refused)) => {
                    unsent = Some(refused)
                }
                Err((error, _)) => return Err(error),
            }
            Ok(unsent.is_none())
        })
    }

    /// Waits until the brokers have all that was sent.
    pub fn flush(&self) -> Result<()> {
        self.wait_until(|| Ok(self.undelivered() == 0))?;
        self.check()
    }

    /// Without this pause, a busy worker fills the queue with epochs that the next ones have already outdated.
    pub fn catch_up(&self) {
        let start = Instant::now();
        while self.undelivered() > SHORT_QUEUE && start.elapsed() < LONGEST_PAUSE {
            std::thread::sleep(Duration::from_micros(100));
        }
    }

    pub fn check(&self) -> Result<()> {
        self.topic.producer.context().check().map_err(|error| error.within(&self.label))
    }

    fn undelivered(&self) -> i32 {
        self.topic.producer.in_flight_count()
    }

    fn wait_until(&self, mut is_done: impl FnMut() -> Result<bool, KafkaError>) -> Result<()> {
        let (context, label) = (self.topic.producer.context(), &self.label);
        let (mut outage, mut unchanged) = (Outage::new(label, &self.patience), None);
        while !is_done().or_else(|error| self.check().and(Err(format!("{label}: {error}").into())))? {
            self.check()?;
            let before = self.undelivered();
            std::thread::sleep(if outage.has_begun() { GLANCE } else { Duration::from_millis(1) });
            if self.undelivered() < before {
                unchanged = None;
                std::mem::replace(&mut outage, Outage::new(label, &self.patience)).end();
                continue;
            }
            let since = *unchanged.get_or_insert_with(Instant::now);
            if self.patience.is_futile(since) {
                bail!("{label}: stopped while waiting for the brokers");
            } else if outage.has_begun() || (since.elapsed() >= STANDSTILL && context.take_trouble()) {
                outage.bear(&context.complaint())?;
            }
        }
        outage.end();
        Ok(())
    }
}

impl Drop for Outbox {
    /// When the run fails, the epochs that it did commit still get a moment to arrive.
    fn drop(&mut self) {
        if self.check().is_ok() && self.topic.producer.flush(GRACE).is_err() {
            let (label, count) = (&self.label, self.undelivered());
            crate::monitor::log(&format!("warning: {label}: {count} messages were not delivered"));
        }
    }
}
