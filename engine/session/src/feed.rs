//! An input that the script fills, as `rw.io.fromIterable` does. Each item is one epoch.
//!
//! The script sends only so many rows ahead, and hears how many have been taken. A feed that replays a table
//! also gives each epoch's time, and each row's id and diff.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use rillway_data::connector::{
    Changes, Declared, Description, Input, Millis, Reader, Ready, Reject, Saved, Time, Wanted, from_saved,
    on_first_worker, to_saved,
};
use rillway_data::{BATCH_ROWS, Batch, Column, Field, Id, Result, Type, Value, bail};

use crate::bookmark::Bookmark;
use crate::link::Link;
use crate::message::{faults, items, number};
use crate::{Event, Request};

/// Taken rows are reported in lots of this many, or when no more wait.
const REPORT_ROWS: usize = 1024;

/// What an input with these options looks like, if its rows come from the script.
pub fn describe(label: &str, declared: Declared, changes: Changes) -> Result<Description> {
    let Some(fields) = declared.schema else { bail!("the option \"schema\" is missing") };
    let key = declared.primary_key.map(|key| rillway_io::key_positions(&fields, &key)).transpose()?;
    Ok(Description { label: label.into(), fields, hidden: Vec::new(), key, changes, once: false })
}

/// The columns that a plan wants of the records from position `start` on.
pub fn wanted_of(batch: &Batch, wanted: &[Wanted], source: Id, start: u64) -> Batch {
    let positions = start..start + batch.len() as u64;
    let column = |wanted: &Wanted| match wanted {
        Wanted::Field(field) => batch.columns[*field].clone(),
        Wanted::Origin => Column::ids(positions.clone().map(|at| source.child(at)).collect()).into(),
        Wanted::Position => Column::ints(positions.clone().map(|at| at as i64).collect()).into(),
    };
    batch.with_columns(wanted.iter().map(column).collect())
}

/// The columns of a request as `fields`, and the first fault of each row that has one.
pub fn admit(request: Request, fields: &[Field]) -> (Vec<Column>, BTreeMap<usize, String>) {
    let mut failed = faults(&request.detail);
    let columns = request.columns.into_iter().zip(fields).map(|(cells, field)| {
        cells.admit(&field.ty, |row, message| {
            failed.entry(row).or_insert_with(|| format!("field {:?}: {message}", field.name));
        })
    });
    (columns.collect(), failed)
}

#[derive(Default)]
struct Epoch {
    batch: Batch,
    rejects: Vec<Reject>,
    time: Option<Time>,
    /// As the script counts it.
    weight: usize,
}

#[derive(Default)]
pub struct Queue {
    fields: Vec<Field>,
    epochs: VecDeque<Epoch>,
    received: usize,
    ended: bool,
}

impl Queue {
    /// Takes a `feed` request.
    pub fn push(&mut self, request: Request) -> Result<()> {
        let sizes: Vec<usize> = items(&request.detail, "sizes").iter().map(number).collect::<Result<_>>()?;
        let time = request.detail.get("time").and_then(Value::as_int);
        let (mut columns, failed) = admit(request, &self.fields);
        let diffs = columns.pop_if(|_| time.is_some()).map(|diffs| diffs.as_ints().to_vec());
        let rows = Batch::new(columns, diffs.unwrap_or_else(|| vec![1; sizes.iter().sum()]));
        let mut start = 0;
        for size in sizes {
            let reject = |(row, message): (&usize, &String)| Reject {
                message: format!("fromIterable, row {}: {message}", self.received + row + 1),
                record: self.show(&rows, *row),
            };
            let rejects: Vec<Reject> = failed.range(start..start + size).map(reject).collect();
            let mut batch = rows.slice(start..start + size);
            if !rejects.is_empty() {
                batch = batch.filter(|row| !failed.contains_key(&(start + row)));
            }
            self.epochs.push_back(Epoch { batch, rejects, time, weight: size.max(1) });
            start += size;
        }
        self.received += start;
        Ok(())
    }

    pub fn end(&mut self) {
        self.ended = true;
    }

    fn show(&self, rows: &Batch, row: usize) -> String {
        let cells = self.fields.iter().zip(&rows.columns);
        Value::object(cells.map(|(field, column)| (&*field.name, field.ty.plain(&column.value(row)))))
            .to_string()
    }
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
        self.link.lock().feeds.insert(self.number, Box::new(Queue { fields, ..Queue::default() }));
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
