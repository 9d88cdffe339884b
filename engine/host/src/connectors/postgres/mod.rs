//! `rw.io.postgres.write`: keeps a table current by its primary key, or appends the changes to it.
//!
//! Each epoch is one transaction, which is tried again if the connection fails. The run waits for it,
//! so a slow database slows the inputs.

mod cells;
mod progress;
mod server;
mod table;

use std::time::Duration;

use postgres::Client;
use rillway_data::connector::{Output, Time, Writer};
use rillway_data::{BATCH_ROWS, Batch, Column, Field, Options, Result, Type, Value, bail};
use rillway_io::encode;

use self::progress::Progress;
use self::server::{Server, describe, is_transient};
use self::table::{Statements, Table};
use super::live_keys::LiveKeys;
use super::outage::{self, Outage};
use super::sound_rows::SoundRows;

#[derive(Clone)]
pub struct PostgresOutput {
    server: Server,
    table: Table,
    label: String,
    replaces: bool,
    patience: Duration,
}

impl PostgresOutput {
    pub fn new(target: &Value, options: &Options, fields: &[Field]) -> Result<PostgresOutput> {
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
            patience: outage::patience(options)?,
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
        let connect = || {
            let mut client =
                self.server.connect()?.map_err(|error| format!("cannot connect: {}", describe(&error)))?;
            let has_begun = progress.as_ref().map(|progress| progress.prepare(&mut client)).transpose();
            let has_begun = has_begun.map_err(|error| describe(&error))? == Some(true);
            Ok((self.table.prepare(&mut client)?, client, has_begun))
        };
        let (statements, client, has_begun) =
            connect().map_err(|error: rillway_data::Error| error.within(&self.label))?;
        Ok(vec![Box::new(PostgresWriter {
            must_clear: self.replaces && !has_begun,
            progress,
            output: self.clone(),
            statements,
            client: Some(client),
            batches: Vec::new(),
            sound_rows: SoundRows::default(),
            live_keys: LiveKeys::default(),
            in_doubt: None,
        })])
    }
}

struct PostgresWriter {
    output: PostgresOutput,
    statements: Statements,
    client: Option<Client>,
    batches: Vec<Batch>,
    sound_rows: SoundRows,
    live_keys: LiveKeys,
    /// The rows from before the run go in its first transaction, so readers never see the table empty.
    must_clear: bool,
    /// A transaction of the log whose commit got no answer. Writing a table by key twice does no harm.
    in_doubt: Option<i64>,
    progress: Option<Progress>,
}

impl PostgresWriter {
    fn transact(
        &mut self,
        client: &mut Client,
        gone: &[Batch],
        new: &[Batch],
        time: Time,
    ) -> Result<(), postgres::Error> {
        if let Some(id) = self.in_doubt
            && self.statements.was_committed(client, id, time)?
        {
            return Ok(());
        }
        let mut transaction = client.transaction()?;
        if let Some(progress) = &self.progress
            && !progress.advance(&mut transaction, time)?
        {
            return Ok(());
        }
        if self.must_clear {
            transaction.batch_execute(&self.statements.clear)?;
        }
        self.statements.apply(&mut transaction, gone, new)?;
        if self.output.table.key.is_empty() && self.progress.is_none() {
            self.in_doubt = Some(transaction.query_one("SELECT txid_current()", &[])?.try_get(0)?);
        }
        transaction.commit()
    }
}

impl Writer for PostgresWriter {
    fn write(&mut self, batch: &Batch, time: Time) -> Result<()> {
        let mut batch = self.sound_rows.of(batch, &self.output.label);
        if self.output.table.key.is_empty() {
            batch.columns.extend(
                [vec![time; batch.len()], batch.diffs.to_vec()].map(|cells| Column::ints(cells).into()),
            );
        }
        self.batches.extend((!batch.is_empty()).then_some(batch));
        Ok(())
    }

    fn commit(&mut self, time: Time) -> Result<()> {
        if self.batches.is_empty() && !self.must_clear {
            return Ok(());
        }
        let (batches, label) = (std::mem::take(&mut self.batches), self.output.label.clone());
        let (gone, new) = match &self.output.table.key[..] {
            [] => (Vec::new(), batches),
            key => {
                let (gone, new) = self.live_keys.net(&batches, key).map_err(|error| error.within(&label))?;
                (gone, sorted(&new, key[0]))
            }
        };
        let mut outage = Outage::new(&label, self.output.patience);
        loop {
            let client =
                self.client.take().map_or_else(|| self.output.server.connect(), |client| Ok(Ok(client)))?;
            match client.and_then(|mut client| self.transact(&mut client, &gone, &new, time).map(|()| client))
            {
                Ok(client) => {
                    (self.client, self.must_clear, self.in_doubt) = (Some(client), false, None);
                    outage.end();
                    return Ok(());
                }
                Err(error) if is_transient(&error) => outage.back_off(&describe(&error))?,
                Err(error) => bail!("{label}: {}", describe(&error)),
            }
        }
    }

    fn finish(&mut self) -> Result<()> {
        // A run without rows has had no epoch in which to clear the table.
        self.commit(-1)
    }
}

/// In the order of its index, the server finds each row's page still in its cache.
fn sorted(batches: &[Batch], column: usize) -> Vec<Batch> {
    let mut all = Batch::default();
    batches.iter().for_each(|batch| all.append(batch));
    let mut rows: Vec<u32> = (0..all.len() as u32).collect();
    rows.sort_by_cached_key(|&row| all.columns[column].value(row as usize));
    rows.chunks(BATCH_ROWS).map(|rows| all.take(rows)).collect()
}
