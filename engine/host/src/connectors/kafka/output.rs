//! `rw.io.kafka.write`: one message for each change, or in upsert mode for each key that changed.
//!
//! An epoch is handed to librdkafka when it is committed. Its idempotent producer retries without repeating
//! or reordering, and its bounded queue holds the workers back while the brokers are slow.

use std::sync::Arc;
use std::time::Duration;

use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{BaseRecord, Producer, ThreadedProducer};
use rillway_data::connector::{Output, Time, Writer};
use rillway_data::{Batch, Field, Options, Result, Type, Value, bail, nearest};
use rillway_io::cell;
use rillway_io::encode::{self, Encoder, Style};

use super::Format;
use super::client::{self, Context, Settings};
use crate::connectors::live_keys::{LiveKeys, by_sign};
use crate::connectors::outage::{self, Outage};
use crate::connectors::sound_rows::SoundRows;

#[derive(Clone)]
pub struct KafkaOutput {
    settings: Settings,
    topic: String,
    fields: Vec<Field>,
    body: Body,
    /// Empty for the row's id.
    key: Vec<usize>,
    headers: Vec<usize>,
    upserts: bool,
    patience: Duration,
}

#[derive(Clone)]
enum Body {
    Json(Encoder),
    /// The time and the diff travel as headers with these names.
    Column(usize, [String; 2]),
}

impl KafkaOutput {
    pub fn new(target: &Value, options: &Options, fields: &[Field]) -> Result<KafkaOutput> {
        let Some(topic) = options.text("topic")? else { bail!("the option \"topic\" is missing") };
        super::check_topic(topic)?;
        let columns = |option| -> Result<Vec<usize>> {
            let names = || fields.iter().map(|field| field.name.as_str());
            let find = |name| match names().position(|other| other == name) {
                Some(at) => Ok(at),
                None => bail!(
                    "the option {option} names \"{name}\", which is no column; {}",
                    nearest(name, names())
                ),
            };
            options.names(option)?.unwrap_or_default().into_iter().map(find).collect()
        };
        let (key, headers, change_columns) =
            (columns("key")?, columns("headers")?, encode::change_columns(fields, options)?);
        let body = match Format::new(options)? {
            Format::Json => Body::Json(Encoder::new(Style::Json, fields, change_columns)),
            format => {
                let ty = if format == Format::Raw { Type::Bytes } else { Type::String };
                match (0..fields.len())
                    .filter(|at| !key.contains(at) && !headers.contains(at))
                    .collect::<Vec<_>>()[..]
                {
                    [at] if fields[at].ty == ty => Body::Column(at, change_columns),
                    _ => {
                        bail!("besides those of key and headers, this format takes one column, of type {ty}")
                    }
                }
            }
        };
        Ok(KafkaOutput {
            settings: Settings::new(target)?,
            topic: topic.into(),
            fields: fields.to_vec(),
            body,
            key,
            headers,
            upserts: options.choice("mode", &[("log", false), ("upsert", true)])?.unwrap_or(false),
            patience: outage::patience(options)?,
        })
    }

    /// Text and bytes as they are, and anything else as JSON.
    fn bytes(&self, batch: &Batch, column: usize, row: usize) -> Option<Vec<u8>> {
        match batch.columns[column].value(row) {
            Value::Null | Value::Error => None,
            Value::Bytes(bytes) => Some(bytes.to_vec()),
            value => match cell::to_json(&self.fields[column].ty, &value) {
                Value::Text(text) => Some(text.as_bytes().into()),
                json => serde_json::to_vec(&json).ok(),
            },
        }
    }

    fn key(&self, batch: &Batch, row: usize) -> Option<Vec<u8>> {
        let entry = |&at: &usize| {
            (&*self.fields[at].name, cell::to_json(&self.fields[at].ty, &batch.columns[at].value(row)))
        };
        match self.key[..] {
            [] => Some(batch.columns[self.fields.len()].as_ids()[row].text().into()),
            [column] => self.bytes(batch, column, row),
            _ => serde_json::to_vec(&Value::object(self.key.iter().map(entry))).ok(),
        }
    }
}

impl Output for KafkaOutput {
    fn label(&self) -> String {
        format!("kafka {}", self.topic)
    }

    fn wants_ids(&self) -> bool {
        true
    }

    /// The changes of one key, unlike those of one id, may be on several workers, and must go out in order.
    fn gathers(&self) -> bool {
        !self.key.is_empty()
    }

    fn open(&self, writers: usize) -> Result<Vec<Box<dyn Writer>>> {
        self.writers(writers, None)
    }

    fn resume(&self, writers: usize, name: &str, _: &Value) -> Result<Vec<Box<dyn Writer>>> {
        self.writers(writers, Some(name))
    }
}

impl KafkaOutput {
    fn writers(&self, writers: usize, name: Option<&str>) -> Result<Vec<Box<dyn Writer>>> {
        let timeout = self.patience.as_millis().clamp(1000, i32::MAX as u128).to_string();
        let defaults = [
            ("enable.idempotence", "true"),
            ("linger.ms", "1"),
            ("message.timeout.ms", &timeout),
            ("partitioner", "murmur2_random"),
            ("queue.buffering.max.kbytes", "65536"),
        ];
        let connect = || {
            let producer: ThreadedProducer<Context> =
                self.settings.connect(&defaults, &[("delivery.report.only.error", "true")])?;
            client::first_contact(producer.context(), || client::partitions(producer.client(), &self.topic))?;
            producer.context().warn_as(self.label());
            Ok(Arc::new(producer))
        };
        let producer = connect().map_err(|error: rillway_data::Error| error.within(self.label()))?;
        let writer = |_| -> Box<dyn Writer> {
            Box::new(KafkaWriter {
                output: self.clone(),
                label: self.label(),
                name: name.map(Into::into),
                producer: producer.clone(),
                batches: Vec::new(),
                sound_rows: SoundRows::default(),
                live_keys: LiveKeys::default(),
            })
        };
        Ok((0..writers).map(writer).collect())
    }
}

struct KafkaWriter {
    output: KafkaOutput,
    label: String,
    /// With persistence, where an epoch may be sent twice: the start of the header that tells repeats.
    name: Option<String>,
    producer: Arc<ThreadedProducer<Context>>,
    batches: Vec<Batch>,
    sound_rows: SoundRows,
    live_keys: LiveKeys,
}

impl KafkaWriter {
    fn send_rows(&self, batch: &Batch, time: Time) -> Result<()> {
        let (output, mut text) = (&self.output, Vec::new());
        if let Body::Json(encoder) = &output.body {
            encoder.encode(batch, time, &mut text);
        }
        let mut lines = text.split(|byte| *byte == b'\n');
        for (row, &diff) in batch.diffs.iter().enumerate() {
            let mut headers: Vec<(&str, Option<Vec<u8>>)> = output
                .headers
                .iter()
                .map(|&at| (&*output.fields[at].name, output.bytes(batch, at, row)))
                .collect();
            if let Some(name) = &self.name {
                let id = batch.columns[output.fields.len()].as_ids()[row];
                headers.push(("rillway-change", Some(format!("{name}/{time}/{id}/{diff}").into())));
            }
            let cell;
            let value = match &output.body {
                Body::Json(_) => lines.next(),
                Body::Column(column, names) => {
                    headers.extend(
                        names.iter().zip([time, diff]).map(|(name, n)| (&**name, Some(n.to_string().into()))),
                    );
                    cell = output.bytes(batch, *column, row);
                    cell.as_deref()
                }
            };
            let key = output.key(batch, row);
            let mut record = BaseRecord::to(&output.topic);
            (record.key, record.payload) = (key.as_deref(), value.filter(|_| diff > 0 || !output.upserts));
            record.headers = (!headers.is_empty()).then(|| {
                headers.iter().fold(OwnedHeaders::new(), |all, (key, value)| {
                    all.insert(Header { key, value: value.as_deref() })
                })
            });
            self.send(record)?;
        }
        Ok(())
    }

    fn send(&self, record: BaseRecord<[u8], [u8]>) -> Result<()> {
        let mut record = Some(record);
        self.wait_until(|| {
            let Some(unsent) = record.take() else { return Ok(true) };
            match self.producer.send(unsent) {
                Ok(()) => {}
                Err((KafkaError::MessageProduction(RDKafkaErrorCode::QueueFull), refused)) => {
                    record = Some(refused)
                }
                Err((error, _)) => return self.check().and(Err(format!("{}: {error}", self.label).into())),
            }
            Ok(record.is_none())
        })
    }

    fn check(&self) -> Result<()> {
        self.producer.context().check().map_err(|error| error.within(&self.label))
    }

    fn wait_until(&self, mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
        let (context, mut outage) = (self.producer.context(), Outage::new(&self.label, self.output.patience));
        while !is_done()? {
            self.check()?;
            if context.take_trouble() || outage.has_begun() {
                outage.back_off(&context.complaint())?;
            } else {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
        outage.end();
        Ok(())
    }
}

impl Writer for KafkaWriter {
    fn write(&mut self, batch: &Batch, _: Time) -> Result<()> {
        let holds_errors = matches!(self.output.body, Body::Json(_)) && self.output.key.is_empty();
        self.batches.push(if holds_errors { batch.clone() } else { self.sound_rows.of(batch, &self.label) });
        Ok(())
    }

    fn commit(&mut self, time: Time) -> Result<()> {
        self.check()?;
        let (batches, output) = (std::mem::take(&mut self.batches), &self.output);
        let (deletions, insertions) = if output.upserts {
            let key = if output.key.is_empty() { vec![output.fields.len()] } else { output.key.clone() };
            self.live_keys.net(&batches, &key).map_err(|error| error.within(&self.label))?
        } else {
            by_sign(&batches)
        };
        deletions.iter().chain(&insertions).try_for_each(|batch| self.send_rows(batch, time))?;
        // The next checkpoint forgets this epoch, so it must have arrived.
        if self.name.is_some() { self.finish() } else { Ok(()) }
    }

    fn finish(&mut self) -> Result<()> {
        self.wait_until(|| Ok(self.producer.in_flight_count() == 0))?;
        self.check()
    }
}

impl Drop for KafkaWriter {
    /// When the run fails, the epochs that it did commit still get a moment to arrive.
    fn drop(&mut self) {
        if self.check().is_ok() && self.producer.flush(Duration::from_secs(3)).is_err() {
            crate::monitor::log(&format!(
                "warning: {}: {} messages were not delivered",
                self.label,
                self.producer.in_flight_count()
            ));
        }
    }
}
