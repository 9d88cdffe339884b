//! Reads a topic's partitions in step by timestamp, so that catching up makes no row late.
//!
//! Each worker empties its own partitions' queues. A partition that has more to come holds back the later
//! messages of all the others. One that is read to its end holds back nothing.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

use rillway_data::connector::Millis;
use rillway_data::{BATCH_ROWS, Value};
use rillway_io::lock;

use super::bulk::{Inbox, News};
use super::messages::{Messages, Needs, Piece};

/// A partition that holds its share of this takes no more from librdkafka, whose own queues are bounded too.
const HELD_MESSAGES: usize = 256 << 10;
const HELD_BYTES: usize = 32 << 20;

pub struct Partition {
    pub topic: Arc<str>,
    pub number: i32,
    inbox: Inbox,
    /// Taken from the queue and not yet released, each with its first such message.
    held: VecDeque<(Arc<Messages>, usize)>,
    /// The offset after the last message that was taken, and the end that the broker last named.
    next: i64,
    pub end: i64,
    reach: i64,
    is_full: bool,
    /// Whether the last news was that nothing more is there.
    is_at_end: bool,
    /// Whether it stops the first time that it is there.
    is_static: bool,
}

impl Partition {
    pub fn new(topic: Arc<str>, number: i32, inbox: Inbox, offsets: [i64; 2], is_static: bool) -> Partition {
        let ([next, end], held) = (offsets, VecDeque::new());
        Partition {
            topic,
            number,
            inbox,
            held,
            next,
            end,
            reach: i64::MIN,
            is_full: false,
            is_at_end: false,
            is_static,
        }
    }

    /// An end can lie beyond the last message, as the markers of transactions have offsets too.
    fn is_behind(&self, trusts_end: bool) -> bool {
        if self.is_static {
            return !self.is_at_end;
        }
        self.is_full || (self.next < self.end && !(self.is_at_end && trusts_end))
    }

    fn holds_its_share(&self, shares: usize) -> bool {
        let count: usize = self.held.iter().map(|(messages, first)| messages.entries.len() - first).sum();
        let bytes: usize = self.held.iter().map(|(messages, _)| messages.bytes()).sum();
        count > HELD_MESSAGES / shares || bytes > HELD_BYTES / shares
    }

    fn drain(&mut self, shares: usize, needs: Needs) {
        let is_done = self.is_static && self.is_at_end;
        if !is_done && !self.holds_its_share(shares) {
            let fresh = || Messages::new(self.topic.clone(), self.number);
            let mut messages = fresh();
            self.inbox.empty(|news| match news {
                _ if self.is_static && self.is_at_end => {}
                News::End => self.is_at_end = true,
                News::Message(message) => {
                    (self.next, self.is_at_end) = (message.offset() + 1, false);
                    messages.push(&message, &mut self.reach, needs);
                    if messages.entries.len() == BATCH_ROWS {
                        self.held.push_back((Arc::new(std::mem::replace(&mut messages, fresh())), 0));
                    }
                }
            });
            self.held.extend((!messages.entries.is_empty()).then(|| (Arc::new(messages), 0)));
        }
        self.is_full = self.holds_its_share(shares);
    }

    fn release(&mut self, horizon: i64, released: &mut Released) {
        while let Some((messages, first)) = self.held.front_mut() {
            let end = messages.entries.partition_point(|entry| entry.reach <= horizon).max(*first);
            if end > *first {
                released.pieces.push_back(Piece {
                    messages: messages.clone(),
                    range: *first..end,
                    position: released.position,
                    ranks: Vec::new(),
                });
                released.position += (end - std::mem::replace(first, end)) as i64;
            }
            if end < messages.entries.len() {
                return;
            }
            self.held.pop_front();
        }
    }
}

/// Lets the newest of a key's messages win, though they are in different partitions.
fn rank_by_timestamp(pieces: &mut [Piece]) {
    let [first, _, ..] = &*pieces else { return };
    let start = first.position;
    let mut order: Vec<(i64, usize)> =
        pieces.iter().flat_map(Piece::entries).map(|entry| entry.reach).zip(0..).collect();
    // Unlike `sort_unstable`, this merges the runs that are in order already.
    order.sort();
    let mut ranks = vec![0; order.len()];
    order.iter().zip(start..).for_each(|(&(_, at), rank)| ranks[at] = rank);
    for piece in pieces {
        piece.ranks = ranks[(piece.position - start) as usize..][..piece.range.len()].to_vec();
    }
}

/// How far the pieces that workers have taken go: the next position, and each partition's next offset.
#[derive(Clone, Default)]
pub struct Bookmark {
    pub position: i64,
    pub offsets: BTreeMap<(Arc<str>, i32), i64>,
}

impl Bookmark {
    pub fn to_value(&self) -> Value {
        let offset = |((topic, number), offset): (&(Arc<str>, i32), &i64)| {
            Value::from(vec![Value::Text(topic.clone()), i64::from(*number).into(), (*offset).into()])
        };
        vec![self.position.into(), Value::List(self.offsets.iter().map(offset).collect())].into()
    }

    pub fn from_value(saved: &Value) -> Option<Bookmark> {
        let [Value::Int(position), Value::List(offsets)] = saved.as_list()? else { return None };
        let offset = |entry: &Value| match entry.as_list()? {
            [Value::Text(topic), Value::Int(number), Value::Int(offset)] => {
                Some(((topic.clone(), *number as i32), *offset))
            }
            _ => None,
        };
        Some(Bookmark { position: *position, offsets: offsets.iter().map(offset).collect::<Option<_>>()? })
    }
}

#[derive(Default)]
pub struct Released {
    pub pieces: VecDeque<Piece>,
    position: i64,
    pub read: Bookmark,
    /// After an outage: until then, a partition that was at its end may not have fetched what came meanwhile.
    pub doubts_until: Millis,
}

pub struct Partitions {
    pub is_static: bool,
    all: Mutex<Vec<Arc<Mutex<Partition>>>>,
    pub released: Mutex<Released>,
}

impl Partitions {
    pub fn new(is_static: bool, read: Bookmark) -> Partitions {
        let released = Released { position: read.position, read, ..Released::default() };
        Partitions { is_static, all: Mutex::default(), released: Mutex::new(released) }
    }

    pub fn all(&self) -> Vec<Arc<Mutex<Partition>>> {
        lock(&self.all).clone()
    }

    /// The next piece of the epoch.
    pub fn take(&self) -> Option<Piece> {
        let mut released = lock(&self.released);
        let piece = released.pieces.pop_front()?;
        released.read.position = piece.position + piece.range.len() as i64;
        let name = (piece.messages.topic.clone(), piece.messages.partition);
        released.read.offsets.insert(name, piece.entries().last()?.offset + 1);
        Some(piece)
    }

    pub fn add(&self, partition: Partition) {
        lock(&self.all).push(Arc::new(Mutex::new(partition)));
    }

    pub fn drain(&self, worker: usize, workers: usize, needs: Needs) {
        let all = self.all();
        for partition in all.iter().skip(worker).step_by(workers) {
            lock(partition).drain(all.len(), needs);
        }
    }

    /// Lets go of what no partition holds back, and tells whether any is behind.
    pub fn release(&self, released: &mut Released, now: Millis, ranks: bool) -> bool {
        let earlier = released.pieces.len();
        let all = self.all();
        let mut all: Vec<_> = all.iter().map(|partition| lock(partition)).collect();
        let behind = all.iter().filter(|partition| partition.is_behind(now >= released.doubts_until));
        let horizon = behind.map(|partition| partition.reach).min();
        all.iter_mut().for_each(|partition| partition.release(horizon.unwrap_or(i64::MAX), released));
        if ranks {
            rank_by_timestamp(&mut released.pieces.make_contiguous()[earlier..]);
        }
        horizon.is_some()
    }

    /// How many messages are known to wait.
    pub fn lag(&self) -> u64 {
        let lag = |partition: &Partition| {
            if partition.is_at_end { 0 } else { (partition.end - partition.next).max(0) }
        };
        self.all().iter().map(|partition| lag(&lock(partition)) as u64).sum()
    }
}
