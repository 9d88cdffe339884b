//! `rw.io.postgres.write`: keeps a table current by its primary key, or appends the changes to it.
//!
//! Each epoch is one transaction. The run is at most one epoch ahead of it, so a slow database slows the inputs.

mod cells;
mod link;
mod progress;
mod server;
mod table;
mod transactions;

use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use rillway_data::connector::{Output, Time, Writer};
use rillway_data::{Batch, Column, Field, Options, Result, Type, Value, bail};
use rillway_io::encode;

use self::progress::Progress;
use self::server::Server;
use self::table::Table;
use self::transactions::Transactions;
use super::Native;
use super::live_keys::{LiveKeys, Net};
use super::outage::Patience;
use super::sound_rows::SoundRows;
use super::spool::Held;
use crate::threads::{STACK_BYTES, lock};

/// The run goes ahead only of an epoch that would be written within the grace that a failure leaves it.
const BRIEF_ROWS: usize = 50_000;

#[derive(Clone)]
pub struct PostgresOutput {
    server: Server,
    table: Table,
    label: String,
    replaces: bool,
    patience: Patience,
}

impl PostgresOutput {
    pub fn new(
        target: &Value,
        options: &Options,
        fields: &[Field],
        native: &Native,
    ) -> Result<PostgresOutput> {
        let Some([Value::Text(url), Value::Text(name)]) = target.as_list() else {
            bail!("postgres.write takes the table, a URL and the name of a table");
        };
        let is_log = options.choice("mode", &[("current", false), ("log", true)])?.unwrap_or(false);
        let key: Vec<String> =
            options.names("primaryKey")?.unwrap_or_default().into_iter().map(Into::into).collect();
        if key.is_empty() != is_log {
            bail!("give either the option primaryKey, to keep the table current, or mode: \"log\"");
        }
        let (key, mut fields) = (rillway_io::key_positions(fields, &key)?, fields.to_vec());
        if is_log {
            fields
                .extend(encode::change_columns(&fields, options)?.map(|name| Field { name, ty: Type::Int }));
        }
        Ok(PostgresOutput {
            server: Server::new(url)?,
            table: Table::new(name, fields, key)?,
            label: format!("postgres {name}"),
            replaces: options.flag("replace")?.unwrap_or(false),
            patience: Patience::new(options, &native.abandoned)?,
        })
    }
}

impl Output for PostgresOutput {
    fn label(&self) -> String {
        self.label.clone()
    }

    fn wants_ids(&self) -> bool {
        false
    }

    fn gathers(&self) -> bool {
        true
    }

    fn open(&self, _: usize) -> Result<Vec<Box<dyn Writer>>> {
        self.writer(None)
    }

    fn resume(&self, _: usize, name: &str, _: &Value) -> Result<Vec<Box<dyn Writer>>> {
        self.writer(Some(Progress::new(self.table.beside("rillway_progress"), name)))
    }
}

impl PostgresOutput {
    fn writer(&self, progress: Option<Progress>) -> Result<Vec<Box<dyn Writer>>> {
        let is_durable = progress.is_some();
        let (server, patience) = (self.server.clone(), self.patience.clone());
        let transactions =
            Transactions::open(server, &self.table, self.label(), patience, progress, self.replaces)?;
        Ok(vec![Box::new(PostgresWriter {
            output: self.clone(),
            held: Held::default(),
            sound_rows: SoundRows::default(),
            live_keys: LiveKeys::default(),
            must_write: transactions.must_clear,
            transactions: Arc::new(Mutex::new(transactions)),
            writing: None,
            is_durable,
        })])
    }
}

struct PostgresWriter {
    output: PostgresOutput,
    held: Held,
    sound_rows: SoundRows,
    live_keys: LiveKeys,
    transactions: Arc<Mutex<Transactions>>,
    writing: Option<JoinHandle<Result<()>>>,
    /// Even if the epoch is empty, to clear the table.
    must_write: bool,
    /// The next checkpoint then forgets an epoch, so that must have arrived.
    is_durable: bool,
}

impl Writer for PostgresWriter {
    fn write(&mut self, batch: &Batch, time: Time) -> Result<()> {
        let (mut batch, label) = (self.sound_rows.of(batch, &self.output.label), &self.output.label);
        if !self.output.table.key.is_empty() {
            return self.held.push(&batch).map_err(|error| error.within(label));
        }
        // To a log, each change is a new row.
        batch
            .columns
            .extend([vec![time; batch.len()], batch.diffs.to_vec()].map(|cells| Column::ints(cells).into()));
        self.held.inserted.push(batch).map_err(|error| error.within(label))
    }

    fn commit(&mut self, time: Time) -> Result<()> {
        let (held, label) = (std::mem::take(&mut self.held), self.output.label.clone());
        let rows = held.deleted.rows + held.inserted.rows;
        if !std::mem::take(&mut self.must_write) && rows == 0 {
            return Ok(());
        }
        let net = match &self.output.table.key[..] {
            [] => Net { new: held.inserted, ..Net::default() },
            key => self.live_keys.net(held, key).map_err(|error| error.within(&label))?,
        };
        self.catch_up()?;
        let transactions = self.transactions.clone();
        let thread = thread::Builder::new().name("postgres".into()).stack_size(STACK_BYTES);
        let writing = thread.spawn(move || lock(&transactions).write(&net, time));
        self.writing = Some(writing.map_err(|error| format!("{label}: {error}"))?);
        if self.is_durable || rows > BRIEF_ROWS { self.catch_up() } else { Ok(()) }
    }

    fn catch_up(&mut self) -> Result<()> {
        let outcome = self.writing.take().map_or(Ok(Ok(())), JoinHandle::join);
        outcome.unwrap_or_else(|_| bail!("{}: the writer stopped unexpectedly", self.output.label))
    }

    fn finish(&mut self) -> Result<()> {
        // A run without rows has had no epoch in which to clear the table.
        self.commit(-1)?;
        self.catch_up()
    }
}

impl Drop for PostgresWriter {
    /// When the run fails, the epoch before is still written.
    fn drop(&mut self) {
        if let Err(error) = self.catch_up() {
            crate::monitor::log(&format!("warning: {}", error.message));
        }
    }
}
