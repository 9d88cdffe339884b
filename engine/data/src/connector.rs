//! The interface between the runner and the world. The runner knows no more of a connector than this.
//!
//! Declaring an [`Input`] or an [`Output`] checks its options and touches nothing. Opening it gives one
//! [`Reader`] or [`Writer`] to each worker.

use std::sync::Arc;

use crate::{Batch, Column, Field, Id, Options, Result, Type, Value, Wire};

/// The time of an epoch, as users see it. Never negative.
pub type Time = i64;

/// The host's clock, in milliseconds since 1970.
pub type Millis = i64;

/// The connectors that a host has, by names such as `"csv"`.
pub trait Connectors {
    /// Reads its own options; the caller refuses what is left. `target` is the connector's first argument.
    fn input(
        &self,
        kind: &str,
        target: &Value,
        options: &Options,
        declared: Declared,
    ) -> Result<Arc<dyn Input>>;

    fn output(
        &self,
        kind: &str,
        target: &Value,
        options: &Options,
        fields: &[Field],
    ) -> Result<Arc<dyn Output>>;
}

/// The options that all inputs share.
#[derive(Clone, Debug, Default)]
pub struct Declared {
    pub schema: Option<Vec<Field>>,
    pub primary_key: Option<Vec<String>>,
}

impl Declared {
    /// For an input that cannot do without them.
    pub fn fields(&self) -> Result<Vec<Field>> {
        self.schema.clone().ok_or_else(|| String::from("the option \"schema\" is missing").into())
    }
}

/// Which changes an input makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Changes {
    /// It only inserts.
    Appends,
    /// It also takes back its own records, with the same cells, origin and position, and on any worker.
    Retracts,
    /// Its records say whether they insert or delete. Without a key, a row is known by its content.
    Edits,
    /// It has a key, and a deletion removes whichever row has that key, whatever its other cells.
    Upserts,
}

#[derive(Clone, Debug)]
pub struct Description {
    /// For plans and messages. Never holds a secret.
    pub label: String,
    pub fields: Vec<Field>,
    /// Further columns after `fields`, which a key can use but the table does not show.
    pub hidden: Vec<Type>,
    /// The primary key, as positions among `fields` and `hidden`. The core applies it, not the reader.
    pub key: Option<Vec<usize>>,
    pub changes: Changes,
    /// Whether all its rows come at time 0.
    pub once: bool,
}

/// A column that the plan wants from a reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wanted {
    /// By position among `fields` and `hidden`.
    Field(usize),
    /// An id for each record, from where it stands in its source, whichever worker reads it.
    Origin,
    /// An int that grows from each record to the later ones, within a batch too. Batches overlap in it only with
    /// [`Changes::Upserts`].
    Position,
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

pub trait Input: Send + Sync {
    fn describe(&self) -> Description;

    /// Roughly how many bytes it holds, so that small inputs can run first.
    fn size_hint(&self) -> u64;

    /// One reader per worker. Together they give each record once, with the columns `wanted`.
    fn open(&self, wanted: &[Wanted], workers: usize) -> Result<Vec<Box<dyn Reader>>>;

    /// Takes the place of `open` in a run with persistence. Origins and positions go on where they left off.
    fn resume(&self, _wanted: &[Wanted], _workers: usize, _saved: &Saved) -> Result<Vec<Box<dyn Reader>>> {
        Err(format!("{} cannot be read with persistence", self.describe().label).into())
    }
}

/// What the readers of one input left in the last checkpoint. Empty on the first run.
#[derive(Clone, Debug, Default)]
pub struct Saved {
    /// Each [`Reader::position`] that was not null. There may have been more readers then, or fewer.
    pub positions: Vec<Value>,
    /// All that [`Reader::save_kept`] gave since it last gave the whole, oldest first.
    pub kept: Vec<Value>,
}

/// A position, or something kept, in its binary form.
pub fn to_saved(state: &impl Wire) -> Value {
    Value::Bytes(state.to_bytes().into())
}

pub fn from_saved<T: Wire>(saved: &Value) -> Result<T> {
    let state = saved.as_bytes().and_then(T::from_bytes);
    state.ok_or_else(|| String::from("the checkpoint holds the position of another kind of connector").into())
}

/// What a reader has for the next epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ready {
    /// Rows with a time of their own. The least such time of all readers is the next epoch.
    At(Time),
    /// Rows that join whichever epoch comes next.
    Now,
    /// Nothing yet. It is asked again by that time, or when the host wakes the workers.
    Idle(Option<Millis>),
    Ended,
}

/// A record that could not be read. The run's `onError` decides what follows.
#[derive(Clone, Debug)]
pub struct Reject {
    /// Names the source, the position and the column.
    pub message: String,
    pub record: String,
}

crate::wire!(struct Reject { message, record });

/// What an input knows to be waiting, for progress displays.
#[derive(Clone, Copy, Debug, Default)]
pub struct Backlog {
    pub messages: u64,
    /// Unread, and in all.
    pub bytes: u64,
    pub of_bytes: u64,
}

pub trait Reader: Send {
    /// Asked before each epoch, on every worker. Never waits for data.
    fn poll(&mut self, now: Millis) -> Result<Ready>;

    /// The next batch of the epoch that the last `poll` announced, until there is none. It is called
    /// only after `Ready::Now`, or after `Ready::At` with the epoch's time.
    fn read(&mut self, rejects: &mut Vec<Reject>) -> Result<Option<Batch>>;

    /// Of the whole input, not this reader's share.
    fn backlog(&self) -> Backlog {
        Backlog::default()
    }

    /// For a checkpoint: the place after the last record that `read` has given, whatever `poll` has
    /// announced since. It is asked between epochs, while no reader of its input does anything else.
    fn position(&mut self) -> Value {
        Value::Null
    }

    /// For a checkpoint: the records that it keeps, either all or those since the last call.
    fn save_kept(&mut self, _whole: bool) -> Vec<Value> {
        Vec::new()
    }

    /// Whether a checkpoint is needed even if no epoch comes, as when a file was renamed.
    fn has_news(&self) -> bool {
        false
    }

    /// About how much a whole `save_kept` would give.
    fn kept_bytes(&self) -> usize {
        0
    }

    /// The last `position` is durable, so what came before it can be acknowledged.
    fn acknowledge(&mut self) {}

    /// Whether someone waits for `acknowledge`, so that the next checkpoint should not wait for its time.
    fn owes_acknowledgement(&self) -> bool {
        false
    }
}

/// The reader of a worker that has no share in an input.
pub struct NoShare;

impl Reader for NoShare {
    fn poll(&mut self, _: Millis) -> Result<Ready> {
        Ok(Ready::Ended)
    }

    fn read(&mut self, _: &mut Vec<Reject>) -> Result<Option<Batch>> {
        Ok(None)
    }
}

/// The readers of an input that the first worker reads alone.
pub fn on_first_worker(reader: impl Reader + 'static, workers: usize) -> Vec<Box<dyn Reader>> {
    let mut readers: Vec<Box<dyn Reader>> = vec![Box::new(reader)];
    readers.resize_with(workers, || Box::new(NoShare));
    readers
}

pub trait Output: Send + Sync {
    /// For plans and messages. Never holds a secret.
    fn label(&self) -> String;

    /// Whether batches carry the row ids, after the table's columns.
    fn wants_ids(&self) -> bool;

    /// Whether a deletion and an insertion of equal cells may cancel though their ids differ. A plan can then do
    /// without the ids.
    fn nets_across_ids(&self) -> bool {
        false
    }

    /// Whether all rows go to the first worker, which then has the only writer.
    fn gathers(&self) -> bool;

    fn open(&self, writers: usize) -> Result<Vec<Box<dyn Writer>>>;

    fn recovery(&self) -> Recovery {
        Recovery::Repeats
    }

    /// Takes the place of `open` in a run with persistence.
    fn resume(&self, writers: usize, _from: &Resumption) -> Result<Vec<Box<dyn Writer>>> {
        self.open(writers)
    }

    /// Makes what was committed survive a power failure. Called beside the writers, on another thread.
    fn sync(&self) -> Result<()> {
        Ok(())
    }
}

/// What the last checkpoint has of an output.
#[derive(Default)]
pub struct Resumption {
    /// This output's for as long as the saved state lives, and no other's.
    pub name: String,
    /// Null on the first run.
    pub position: Value,
    /// The last of the epochs that waited for that checkpoint, and may have been written since.
    pub last_due: Option<Time>,
}

/// How an output comes to agree with the last checkpoint after a restart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recovery {
    /// It gets each epoch at once, and `resume` takes back what followed its [`Writer::position`].
    Rewinds,
    /// It has one writer, which gets an epoch only once a checkpoint holds it. After a crash the last epochs
    /// may come again, with the same times and changes. Skipping the times it has seen makes it exactly once.
    Repeats,
    /// It remembers nothing, and is given the table's rows again.
    Restates,
    /// It remembers nothing, and is given all epochs again.
    Retells,
}

/// Gets each epoch's consolidated changes, those of one id on one worker and deletions first.
/// A writer that is dropped without a `commit` must leave nothing of that epoch behind.
pub trait Writer: Send {
    fn write(&mut self, batch: &Batch, time: Time) -> Result<()>;

    /// Publishes the epoch. Called for every epoch, and on all workers before any starts the next.
    fn commit(&mut self, time: Time) -> Result<()>;

    /// Follows `commit` unless an input gave the epoch its time. It may wait a moment for what is still on its way,
    /// so that the rows that come meanwhile make one epoch.
    fn catch_up(&mut self) {}

    /// The run has ended well.
    fn finish(&mut self) -> Result<()>;

    /// For a checkpoint. Asked of the first writer, once all have committed.
    fn position(&mut self) -> Value {
        Value::Null
    }
}
