//! A consumer's own thread: it hears of errors, and keeps the partitions and their ends up to date.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::{Offset, TopicPartitionList};
use rillway_data::{Result, bail};
use rillway_io::lock;

use super::bulk::Inbox;
use super::client::{self, Context, Settings};
use super::partitions::{Partition, Partitions};
use crate::clock;
use crate::connectors::Wake;
use crate::connectors::outage::{Outage, Patience};

const DEFAULTS: [(&str, &str); 5] = [
    ("group.id", "rillway"),
    ("fetch.wait.max.ms", "100"),
    ("fetch.queue.backoff.ms", "5"),
    ("queued.max.messages.kbytes", "8192"),
    ("queued.min.messages", "10000"),
];
/// Where to start follows from the state, never from a group's offsets. Messages that expire unread are an error.
const FIXED: [(&str, &str); 4] = [
    ("enable.auto.commit", "false"),
    ("enable.auto.offset.store", "false"),
    ("enable.partition.eof", "true"),
    ("auto.offset.reset", "error"),
];
const REFRESH: Duration = Duration::from_secs(2);

pub struct Keeper {
    pub consumer: Arc<BaseConsumer<Context>>,
    topics: Vec<Arc<str>>,
    wake: Wake,
}

impl Keeper {
    pub fn connect(
        settings: &Settings,
        topics: &[Arc<str>],
        wake: Wake,
        partitions: &Partitions,
    ) -> Result<Keeper> {
        let keeper =
            Keeper { consumer: Arc::new(settings.connect(&DEFAULTS, &FIXED)?), topics: topics.into(), wake };
        let skips_backlog = matches!(settings.get("auto.offset.reset"), Some("latest" | "largest" | "end"))
            && lock(&partitions.released).read.offsets.is_empty();
        client::first_contact(keeper.consumer.context(), || {
            let found = keeper.find_partitions(partitions, skips_backlog);
            keeper.hear(Duration::ZERO)?;
            found
        })?;
        Ok(keeper)
    }

    /// Lets the context hear of errors.
    fn hear(&self, mut wait: Duration) -> Result<()> {
        while let Some(event) = self.consumer.poll(std::mem::take(&mut wait)) {
            if event.is_ok() {
                bail!("a message came outside its partition's queue");
            }
        }
        self.consumer.context().check()
    }

    fn offsets(&self, of: &[(Arc<str>, i32)], which: Offset) -> Option<Vec<i64>> {
        let mut list = TopicPartitionList::new();
        of.iter().try_for_each(|(topic, number)| list.add_partition_offset(topic, *number, which)).ok()?;
        let list = self.consumer.offsets_for_times(list, REFRESH).ok()?;
        let offset = |(topic, number): &(Arc<str>, i32)| {
            let found = list.find_partition(topic, *number)?;
            found.error().ok().and(found.offset().to_raw()).filter(|offset| *offset >= 0)
        };
        of.iter().map(offset).collect()
    }

    /// Starts to read those that are new. None if the brokers do not answer.
    fn find_partitions(&self, partitions: &Partitions, skips_backlog: bool) -> Result<Option<()>> {
        let (known, mut new) = (names(partitions), Vec::new());
        for topic in &self.topics {
            let Some(numbers) = client::partitions(self.consumer.client(), topic)? else { return Ok(None) };
            new.extend(
                numbers
                    .into_iter()
                    .map(|number| (topic.clone(), number))
                    .filter(|name| !known.contains(name)),
            );
        }
        if new.is_empty() {
            return Ok(Some(()));
        }
        let start = if skips_backlog { Offset::End } else { Offset::Beginning };
        let (Some(starts), Some(ends)) = (self.offsets(&new, start), self.offsets(&new, Offset::End)) else {
            return Ok(None);
        };
        let mut list = TopicPartitionList::new();
        for ((topic, number), (start, end)) in new.into_iter().zip(starts.into_iter().zip(ends)) {
            let Some(inbox) = Inbox::new(&self.consumer, &topic, number, self.wake.clone()) else {
                bail!("cannot read partition {number} of \"{topic}\"");
            };
            let start =
                *lock(&partitions.released).read.offsets.entry((topic.clone(), number)).or_insert(start);
            list.add_partition_offset(&topic, number, Offset::Offset(start))
                .map_err(|error| error.to_string())?;
            partitions.add(Partition::new(topic, number, inbox, [start, end], partitions.is_static));
        }
        self.consumer.incremental_assign(&list).map_err(|error| error.to_string())?;
        Ok(Some(()))
    }

    /// Runs for as long as someone reads the partitions.
    pub fn keep(self, partitions: Weak<Partitions>, label: &str, patience: &Patience) {
        let (context, mut refreshed) = (self.consumer.context(), Instant::now());
        let mut round = || -> Result<()> {
            self.hear(Duration::from_millis(250))?;
            let is_troubled = context.take_trouble();
            if !is_troubled && refreshed.elapsed() < REFRESH {
                return Ok(());
            }
            let mut outage = Outage::new(label, patience);
            while let Some(partitions) = partitions.upgrade() {
                if is_troubled {
                    lock(&partitions.released).doubts_until = clock::now() + 3000;
                }
                let found =
                    if partitions.is_static { Some(()) } else { self.find_partitions(&partitions, false)? };
                if let Some(ends) = found.and_then(|()| self.offsets(&names(&partitions), Offset::End)) {
                    for (partition, end) in partitions.all().iter().zip(ends) {
                        lock(partition).end = end;
                    }
                    outage.end();
                    break;
                }
                self.hear(Duration::ZERO)?;
                outage.back_off(&context.complaint())?;
            }
            refreshed = Instant::now();
            Ok(())
        };
        while partitions.strong_count() > 0 {
            if let Err(error) = round() {
                context.fail(error.message);
                return (self.wake)();
            }
        }
    }
}

fn names(partitions: &Partitions) -> Vec<(Arc<str>, i32)> {
    let name = |partition: &Partition| (partition.topic.clone(), partition.number);
    partitions.all().iter().map(|partition| name(&lock(partition))).collect()
}
