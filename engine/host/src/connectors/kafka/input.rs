//! `rw.io.kafka.read` and `rw.io.debezium.read`.

use std::sync::{Arc, Mutex};

use rillway_data::connector::{
    Backlog, Changes, Declared, Description, Input, Millis, Reader, Ready, Reject, Saved, Wanted,
};
use rillway_data::{Batch, Options, Result, Value, bail};
use rillway_io::lock;

use super::client::{Context, Settings};
use super::debezium::Debezium;
use super::decode::Decoder;
use super::keeper::Keeper;
use super::messages::Needs;
use super::partitions::{Bookmark, Partitions};
use super::replica::Replica;
use crate::connectors::outage::Patience;
use crate::connectors::{Native, Wake};

#[derive(Clone)]
enum Content {
    Rows(Arc<Decoder>),
    Changes(Arc<Debezium>),
}

#[derive(Clone)]
pub struct KafkaInput {
    settings: Settings,
    topics: Vec<Arc<str>>,
    label: String,
    content: Content,
    is_static: bool,
    autocommit: Millis,
    patience: Patience,
    wake: Wake,
}

impl KafkaInput {
    pub fn new(
        kind: &str,
        target: &Value,
        options: &Options,
        declared: Declared,
        native: &Native,
    ) -> Result<KafkaInput> {
        let mut topics = options.names("topic")?.unwrap_or_default();
        topics.sort_unstable();
        topics.dedup();
        if topics.is_empty() {
            bail!("the option \"topic\" is missing");
        }
        topics.iter().try_for_each(|topic| super::check_topic(topic))?;
        let topics: Vec<Arc<str>> = topics.into_iter().map(Arc::from).collect();
        Ok(KafkaInput {
            settings: Settings::new(target)?,
            label: format!("{kind} {}", topics.join(", ")),
            topics: topics.clone(),
            content: match kind {
                "debezium" => Content::Changes(Arc::new(Debezium::new(options, declared, topics)?)),
                _ => Content::Rows(Arc::new(Decoder::new(options, declared)?)),
            },
            is_static: options.choice("mode", &[("streaming", false), ("static", true)])?.unwrap_or(false),
            autocommit: options.duration("autocommit")?.unwrap_or(0) / 1_000_000,
            patience: Patience::new(options, &native.abandoned)?,
            wake: native.wake.clone(),
        })
    }
}

impl Input for KafkaInput {
    fn describe(&self) -> Description {
        let (fields, key, keyless) = match &self.content {
            Content::Rows(decoder) => (decoder.fields.clone(), decoder.key.clone(), Changes::Appends),
            Content::Changes(debezium) => (debezium.fields(), debezium.key.clone(), Changes::Edits),
        };
        let changes = if key.is_some() { Changes::Upserts } else { keyless };
        Description { label: self.label.clone(), fields, hidden: Vec::new(), key, changes, once: false }
    }

    fn size_hint(&self) -> u64 {
        u64::MAX
    }

    fn open(&self, wanted: &[Wanted], workers: usize) -> Result<Vec<Box<dyn Reader>>> {
        self.readers(wanted, workers, Bookmark::default(), Replica::default())
    }

    fn resume(&self, wanted: &[Wanted], workers: usize, saved: &Saved) -> Result<Vec<Box<dyn Reader>>> {
        let restored = match saved.positions.first().map(Value::as_list) {
            None => Some((Bookmark::default(), Replica::durable())),
            Some(Some([bookmark, replica])) => {
                Bookmark::from_value(bookmark).zip(Replica::restore(replica, &saved.kept))
            }
            Some(_) => None,
        };
        let Some((bookmark, replica)) = restored else {
            bail!("the checkpoint holds the position of another kind of connector")
        };
        self.readers(wanted, workers, bookmark, replica)
    }
}

impl KafkaInput {
    fn readers(
        &self,
        wanted: &[Wanted],
        workers: usize,
        bookmark: Bookmark,
        replica: Replica,
    ) -> Result<Vec<Box<dyn Reader>>> {
        let partitions = Arc::new(Partitions::new(self.is_static, bookmark));
        let keeper = Keeper::connect(&self.settings, &self.topics, self.wake.clone(), &partitions);
        let keeper = keeper.map_err(|error| error.within(&self.label))?;
        let context = rdkafka::consumer::Consumer::context(&*keeper.consumer).clone();
        let (kept, input) = (Arc::downgrade(&partitions), self.clone());
        let keep = move || keeper.keep(kept, &input.label, &input.patience);
        crate::threads::spawn("kafka", keep)?;

        let needs = match &self.content {
            Content::Rows(decoder) => decoder.needs(wanted),
            Content::Changes(_) => Needs { headers: false, one_line: false },
        };
        let (replica, next_epoch) = (Arc::new(Mutex::new(replica)), Arc::default());
        let reader = |worker| -> Box<dyn Reader> {
            Box::new(KafkaReader {
                input: self.clone(),
                context: context.clone(),
                partitions: partitions.clone(),
                replica: Arc::clone(&replica),
                next_epoch: Arc::clone(&next_epoch),
                wanted: wanted.to_vec(),
                needs,
                worker,
                workers,
            })
        };
        Ok((0..workers).map(reader).collect())
    }
}

struct KafkaReader {
    input: KafkaInput,
    context: Arc<Context>,
    partitions: Arc<Partitions>,
    replica: Arc<Mutex<Replica>>,
    /// The earliest time for it, by the option `autocommit`.
    next_epoch: Arc<Mutex<Millis>>,
    wanted: Vec<Wanted>,
    needs: Needs,
    worker: usize,
    workers: usize,
}

impl Reader for KafkaReader {
    fn poll(&mut self, now: Millis) -> Result<Ready> {
        self.partitions.drain(self.worker, self.workers, self.needs);
        self.context.check().map_err(|error| error.within(&self.input.label))?;
        let (mut released, mut next_epoch) = (lock(&self.partitions.released), lock(&self.next_epoch));
        if released.pieces.is_empty() && now < *next_epoch {
            return Ok(Ready::Idle(Some(*next_epoch)));
        }
        let ranks = matches!(&self.input.content, Content::Rows(decoder) if decoder.key.is_some());
        let is_behind = self.partitions.release(&mut released, now, ranks);
        Ok(if !released.pieces.is_empty() {
            *next_epoch =
                if is_behind || self.input.autocommit == 0 { 0 } else { now + self.input.autocommit };
            Ready::Now
        } else if self.input.is_static && !is_behind {
            Ready::Ended
        } else {
            Ready::Idle(Some(released.doubts_until).filter(|until| *until > now))
        })
    }

    fn read(&mut self, rejects: &mut Vec<Reject>) -> Result<Option<Batch>> {
        let take = || self.partitions.take();
        Ok(match &self.input.content {
            Content::Rows(decoder) => take().map(|piece| decoder.decode(&piece, &self.wanted, rejects)),
            Content::Changes(debezium) => {
                // An event's meaning depends on those before it, so the workers take turns.
                let mut replica = lock(&self.replica);
                take().map(|piece| debezium.apply(&piece, &mut replica, &self.wanted, rejects))
            }
        })
    }

    fn position(&mut self) -> Value {
        let both = || vec![lock(&self.partitions.released).read.to_value(), lock(&self.replica).position()];
        if self.worker == 0 { both().into() } else { Value::Null }
    }

    fn save_kept(&mut self, whole: bool) -> Vec<Value> {
        if self.worker == 0 { lock(&self.replica).save(whole) } else { Vec::new() }
    }

    fn kept_bytes(&self) -> usize {
        if self.worker == 0 { lock(&self.replica).bytes() } else { 0 }
    }

    fn backlog(&self) -> Backlog {
        Backlog { messages: self.partitions.lag(), ..Backlog::default() }
    }
}
