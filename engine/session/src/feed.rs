//! An input that the script fills, as `rw.io.fromIterable` does. Each item is one epoch.
//!
//! The script sends only so many rows ahead, and hears how many have been taken. A feed that replays a table
//! also gives each epoch's time, and each row's id and diff.

use std::sync::Arc;

use rillway_data::connector::{
    Changes, Declared, Description, Input, Millis, Reader, Ready, Reject, Saved, Wanted, from_saved,
    on_first_worker, to_saved, wanted_of,
};
use rillway_data::{BATCH_ROWS, Batch, Field, Id, Result, Type, Value};

use crate::Event;
use crate::bookmark::Bookmark;
use crate::link::Link;
use crate::queue::{Epoch, Queue};

/// Taken rows are reported in lots of this many, or when no more wait.
const REPORT_ROWS: usize = 1024;

/// What an input with these options looks like, if its rows come from the script.
pub fn describe(label: &str, declared: Declared, changes: Changes) -> Result<Description> {
    let fields = declared.fields()?;
    let key = rillway_io::primary_key(&fields, declared.primary_key)?;
    Ok(Description { label: label.into(), fields, hidden: Vec::new(), key, changes, once: false })
}

#[derive(Clone)]
pub struct Feed {
    pub link: Arc<Link>,
    pub number: usize,
    /// What the ids of keyless rows derive from.
    pub source: Id,
    pub description: Description,
    /// Whether the iterable starts over after a restart.
    pub repeats: bool,
}

impl Input for Feed {
    fn describe(&self) -> Description {
        self.description.clone()
    }

    fn size_hint(&self) -> u64 {
        0
    }

    fn open(&self, wanted: &[Wanted], workers: usize) -> Result<Vec<Box<dyn Reader>>> {
        Ok(on_first_worker(self.reader(wanted), workers))
    }

    fn resume(&self, wanted: &[Wanted], workers: usize, saved: &Saved) -> Result<Vec<Box<dyn Reader>>> {
        let (position, mark): (u64, Bookmark) =
            saved.positions.first().map_or(Ok(Default::default()), from_saved)?;
        let skipped = (self.repeats && !mark.is_start()).then(Bookmark::default);
        Ok(on_first_worker(
            FeedReader { position, mark: Some(mark), skipped, ..self.reader(wanted) },
            workers,
        ))
    }
}

impl Feed {
    fn reader(&self, wanted: &[Wanted]) -> FeedReader {
        let (feed, mut wanted, mut fields) = (self.clone(), wanted.to_vec(), self.description.fields.clone());
        if self.description.changes == Changes::Retracts {
            wanted
                .iter_mut()
                .filter(|one| **one == Wanted::Origin)
                .for_each(|id| *id = Wanted::Field(fields.len()));
            fields.extend(
                [("id", Type::Pointer), ("diff", Type::Int)]
                    .map(|(name, ty)| Field { name: name.into(), ty }),
            );
        } else {
            self.link.emit(Event::new("feedStart", self.number, Value::Null));
        }
        self.link.lock().feeds.insert(self.number, Box::new(Queue::new(fields)));
        FeedReader { feed, wanted, epoch: None, given: 0, position: 0, taken: 0, mark: None, skipped: None }
    }
}

struct FeedReader {
    feed: Feed,
    wanted: Vec<Wanted>,
    epoch: Option<Epoch>,
    /// How many of the epoch's rows have been read.
    given: usize,
    position: u64,
    /// The weight that the script has not heard of yet.
    taken: usize,
    mark: Option<Bookmark>,
    /// After a restart, until the iterable has caught up with the mark.
    skipped: Option<Bookmark>,
}

impl Reader for FeedReader {
    fn poll(&mut self, now: Millis) -> Result<Ready> {
        if let Some(epoch) = &self.epoch {
            return Ok(epoch.time.map_or(Ready::Now, Ready::At));
        }
        let mut shared = self.feed.link.lock();
        let queue = shared.feeds.entry(self.feed.number).or_default();
        let Some(epoch) = queue.epochs.pop_front() else {
            if let (true, Some(skipped), Some(mark)) = (queue.ended, &mut self.skipped, &self.mark) {
                skipped.catch_up(None, mark)?;
            }
            return Ok(if queue.ended { Ready::Ended } else { Ready::Idle(None) });
        };
        let is_drained = queue.epochs.is_empty();
        drop(shared);
        self.taken += epoch.weight;
        if is_drained || self.taken >= REPORT_ROWS {
            self.feed.link.emit(Event::new(
                "taken",
                self.feed.number,
                std::mem::take(&mut self.taken) as i64,
            ));
        }
        if let (Some(skipped), Some(mark)) = (&mut self.skipped, &self.mark) {
            if skipped.catch_up(Some(&epoch.batch), mark)? {
                self.skipped = None;
            }
            return Ok(Ready::Idle(Some(now)));
        }
        (self.epoch, self.given) = (Some(epoch), 0);
        self.poll(now)
    }

    fn read(&mut self, rejects: &mut Vec<Reject>) -> Result<Option<Batch>> {
        let Some(epoch) = &mut self.epoch else { return Ok(None) };
        rejects.append(&mut epoch.rejects);
        let rows = self.given..epoch.batch.len().min(self.given + BATCH_ROWS);
        if rows.is_empty() {
            self.mark.iter_mut().for_each(|mark| mark.add(&epoch.batch));
            self.epoch = None;
            return Ok(None);
        }
        let batch =
            wanted_of(&epoch.batch.slice(rows.clone()), &self.wanted, self.feed.source, self.position);
        self.given = rows.end;
        self.position += rows.len() as u64;
        Ok(Some(batch))
    }

    fn position(&mut self) -> Value {
        to_saved(&(self.position, self.mark.unwrap_or_default()))
    }
}
