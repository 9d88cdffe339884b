//! `rw.io.kafka.write`: one message for each change, or in upsert mode for each key that changed.
//!
//! An epoch is handed to librdkafka when it is committed, since what is sent cannot be taken back.

use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use rdkafka::message::{Header, OwnedHeaders};
use rillway_data::connector::{Output, Resumption, Time, Writer};
use rillway_data::{Batch, Field, Id, Options, Result, Type, Value, bail};
use rillway_io::cell;
use rillway_io::encode::{self, Encoder, Style};

use super::Format;
use super::bulk::Letter;
use super::client::Settings;
use super::outbox::Outbox;
use crate::connectors::Native;
use crate::connectors::live_keys::LiveKeys;
use crate::connectors::outage::Patience;
use crate::connectors::sound_rows::SoundRows;
use crate::connectors::spool::Held;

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
    patience: Patience,
}

#[derive(Clone)]
enum Body {
    Json(Encoder),
    /// The time and the diff travel as headers with these names.
    Column(usize, [String; 2]),
}

impl KafkaOutput {
    pub fn new(target: &Value, options: &Options, fields: &[Field], native: &Native) -> Result<KafkaOutput> {
        let Some(topic) = options.text("topic")? else { bail!("the option \"topic\" is missing") };
        super::check_topic(topic)?;
        let columns = |option| -> Result<Vec<usize>> {
            let find = |name| {
                Field::position(fields, name)
                    .or_else(|hint| bail!("the option {option} names \"{name}\", which is no column; {hint}"))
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
            patience: Patience::new(options, &native.abandoned)?,
        })
    }

    /// Text and bytes as they are, and anything else as JSON.
    fn column(&self, batch: &Batch, at: usize) -> Parts {
        Parts::of(batch.columns[at].values(), |value, out| match value {
            Value::Null | Value::Error => None,
            Value::Bytes(bytes) => out.write_all(&bytes).ok(),
            value => match cell::to_json(&self.fields[at].ty, &value) {
                Value::Text(text) => out.write_all(text.as_bytes()).ok(),
                json => serde_json::to_writer(out, &json).ok(),
            },
        })
    }

    fn keys(&self, batch: &Batch) -> Parts {
        let object = |row| {
            let cell = |at: usize| cell::to_json(&self.fields[at].ty, &batch.columns[at].value(row));
            Value::object(self.key.iter().map(|&at| (&*self.fields[at].name, cell(at))))
        };
        match self.key[..] {
            [] => Parts::of(self.ids(batch), |id, out| out.write_all(&id.text()).ok()),
            [at] => self.column(batch, at),
            _ => Parts::of(0..batch.len(), |row, out| serde_json::to_writer(out, &object(row)).ok()),
        }
    }

    fn values(&self, batch: &Batch, time: Time) -> Parts {
        let mut values = match &self.body {
            Body::Column(at, _) => self.column(batch, *at),
            Body::Json(encoder) => {
                let (mut bytes, mut next) = (Vec::new(), 0);
                encoder.encode(batch, time, &mut bytes);
                let line = |end: usize| Some(std::mem::replace(&mut next, end + 1)..end);
                Parts { ranges: memchr::memchr_iter(b'\n', &bytes).map(line).collect(), bytes }
            }
        };
        if self.upserts {
            values
                .ranges
                .iter_mut()
                .zip(&*batch.diffs)
                .filter(|row| *row.1 < 0)
                .for_each(|row| *row.0 = None);
        }
        values
    }

    /// With persistence, where an epoch may be sent twice, `name` starts the header that tells repeats.
    fn headers(&self, batch: &Batch, time: Time, name: Option<&str>) -> Vec<(&str, Parts)> {
        let mut headers: Vec<_> =
            self.headers.iter().map(|&at| (&*self.fields[at].name, self.column(batch, at))).collect();
        if let Some(name) = name {
            let changes = self.ids(batch).iter().zip(&*batch.diffs);
            let texts = Parts::of(changes, |(id, diff), out| write!(out, "{name}/{time}/{id}/{diff}").ok());
            headers.push(("rillway-change", texts));
        }
        if let Body::Column(_, [time_name, diff_name]) = &self.body {
            headers.push((time_name, Parts::of(0..batch.len(), |_, out| write!(out, "{time}").ok())));
            headers.push((diff_name, Parts::of(&*batch.diffs, |diff, out| write!(out, "{diff}").ok())));
        }
        headers
    }

    fn ids<'a>(&self, batch: &'a Batch) -> &'a [Id] {
        batch.columns[self.fields.len()].as_ids()
    }
}

/// One part, such as the key, of each of a batch's messages.
struct Parts {
    bytes: Vec<u8>,
    ranges: Vec<Option<Range<usize>>>,
}

impl Parts {
    /// `write` gives `None` for a null.
    fn of<T>(rows: impl IntoIterator<Item = T>, write: impl Fn(T, &mut Vec<u8>) -> Option<()>) -> Parts {
        let mut bytes = Vec::new();
        let range = |row| {
            let start = bytes.len();
            write(row, &mut bytes).map(|()| start..bytes.len())
        };
        Parts { ranges: rows.into_iter().map(range).collect(), bytes }
    }

    fn get(&self, row: usize) -> Option<&[u8]> {
        self.ranges[row].clone().map(|range| &self.bytes[range])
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

    fn resume(&self, writers: usize, from: &Resumption) -> Result<Vec<Box<dyn Writer>>> {
        self.writers(writers, Some(&from.name))
    }
}

impl KafkaOutput {
    fn writers(&self, writers: usize, name: Option<&str>) -> Result<Vec<Box<dyn Writer>>> {
        let outbox = Outbox::connect(&self.settings, &self.topic, self.label(), self.patience.clone());
        let outbox = Arc::new(outbox.map_err(|error| error.within(self.label()))?);
        let writer = |_| -> Box<dyn Writer> {
            Box::new(KafkaWriter {
                output: self.clone(),
                label: self.label(),
                name: name.map(Into::into),
                outbox: outbox.clone(),
                held: Held::default(),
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
    /// Only with persistence.
    name: Option<String>,
    outbox: Arc<Outbox>,
    held: Held,
    sound_rows: SoundRows,
    live_keys: LiveKeys,
}

impl KafkaWriter {
    fn send_rows(&self, batch: &Batch, time: Time) -> Result<()> {
        let (keys, values) = (self.output.keys(batch), self.output.values(batch, time));
        let (headers, mut rows) = (self.output.headers(batch, time, self.name.as_deref()), 0..batch.len());
        if headers.is_empty() {
            let mut letters: Vec<_> = rows.map(|row| Letter::new(keys.get(row), values.get(row))).collect();
            return self.outbox.send_all(&mut letters);
        }
        rows.try_for_each(|row| {
            let add = |all: OwnedHeaders, (key, parts): &(&str, Parts)| {
                all.insert(Header { key, value: parts.get(row) })
            };
            self.outbox.send(keys.get(row), values.get(row), headers.iter().fold(OwnedHeaders::new(), add))
        })
    }
}

impl Writer for KafkaWriter {
    fn write(&mut self, batch: &Batch, _: Time) -> Result<()> {
        let holds_errors = matches!(self.output.body, Body::Json(_)) && self.output.key.is_empty();
        let batch = if holds_errors { batch.clone() } else { self.sound_rows.of(batch, &self.label) };
        self.held.push(&batch).map_err(|error| error.within(&self.label))
    }

    fn commit(&mut self, time: Time) -> Result<()> {
        self.outbox.check()?;
        let (held, output) = (std::mem::take(&mut self.held), &self.output);
        let deletions_first = if output.upserts {
            let key = if output.key.is_empty() { vec![output.fields.len()] } else { output.key.clone() };
            let net = self.live_keys.net(held, &key).map_err(|error| error.within(&self.label))?;
            vec![net.gone, net.changed, net.new]
        } else {
            vec![held.deleted, held.inserted]
        };
        deletions_first.iter().try_for_each(|spool| spool.each(|batch| self.send_rows(batch, time)))?;
        // The next checkpoint forgets this epoch, so it must have arrived.
        if self.name.is_some() { self.finish() } else { Ok(()) }
    }

    fn catch_up(&mut self) {
        self.outbox.catch_up();
    }

    fn finish(&mut self) -> Result<()> {
        self.outbox.flush()
    }
}
