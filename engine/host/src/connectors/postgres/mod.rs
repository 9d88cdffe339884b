//! `rw.io.postgres.write`: keeps a table current by its primary key, or appends the changes to it.
//!
//! Each epoch is one transaction, which is tried again if the connection fails. The run waits for it,
//! so a slow database slows the inputs.

mod cells;
mod link;
mod progress;
mod server;
mod storable;
mod table;

use rillway_data::connector::{Output, Resumption, Time, Writer};
use rillway_data::{Batch, Field, Options, Result, Type, Value, bail};
use rillway_io::encode;
use tokio_postgres::Client;

use self::link::Link;
use self::progress::{BEFORE_ALL, Progress, START_OVER};
use self::server::{Failure, Server};
use self::table::{Statements, Table};
use super::Native;
use super::live_keys::{LiveKeys, Net};
use super::outage::{Outage, Patience};
use super::sound_rows::SoundRows;
use super::spool::Held;

#[derive(Clone)]
pub struct PostgresOutput {
    server: Server,
    table: Table,
    label: String,
    replaces: bool,
    for_nul: Option<String>,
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
        if name.contains("://") {
            bail!("give the URL first, and then the name of a table");
        }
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
            for_nul: options.text("replaceNul")?.map(Into::into),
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

    fn resume(&self, _: usize, from: &Resumption) -> Result<Vec<Box<dyn Writer>>> {
        self.writer(Some(Progress::new(self.table.beside("rillway_progress"), from)))
    }
}

impl PostgresOutput {
    fn writer(&self, mut progress: Option<Progress>) -> Result<Vec<Box<dyn Writer>>> {
        let label = &self.label;
        let link = Link::connect(&self.server, &self.patience);
        let mut link = link.map_err(|failure| format!("{label}: cannot connect: {}", failure.message))?;
        let prepared = link.run(async |client| {
            let has_begun = match &mut progress {
                Some(progress) => progress.prepare(client).await?,
                None => false,
            };
            if has_begun && !self.table.key.is_empty() && !self.table.exists(client).await? {
                return Err(Failure::lasting(format!(
                    "the table is gone, but not the checkpoint; {START_OVER}"
                )));
            }
            Ok((self.table.prepare(client).await?, has_begun))
        });
        let (statements, has_begun) = prepared.map_err(|failure| format!("{label}: {}", failure.message))?;
        Ok(vec![Box::new(PostgresWriter {
            must_clear: self.replaces && !has_begun,
            progress,
            output: self.clone(),
            statements,
            link: Some(link),
            held: Held::default(),
            sound_rows: SoundRows::default(),
            live_keys: LiveKeys::default(),
            in_doubt: None,
        })])
    }
}

struct PostgresWriter {
    output: PostgresOutput,
    statements: Statements,
    link: Option<Link>,
    held: Held,
    sound_rows: SoundRows,
    live_keys: LiveKeys,
    /// The rows from before the run go in its first transaction, so readers never see the table empty.
    must_clear: bool,
    /// A transaction of the log whose commit got no answer. Writing a table by key twice does no harm.
    in_doubt: Option<i64>,
    progress: Option<Progress>,
}

impl PostgresWriter {
    /// One try, on a new connection if the last try failed.
    fn attempt(&mut self, net: &Net, time: Time) -> Result<(), Failure> {
        let connect = || Link::connect(&self.output.server, &self.output.patience);
        let mut link = self.link.take().map_or_else(connect, Ok)?;
        link.run(async |client| self.transact(client, net, time).await)?;
        (self.link, self.must_clear, self.in_doubt) = (Some(link), false, None);
        self.progress.iter_mut().for_each(|progress| progress.written = progress.written.max(time));
        Ok(())
    }

    async fn transact(&mut self, client: &mut Client, net: &Net, time: Time) -> Result<(), Failure> {
        if let Some(id) = self.in_doubt
            && self.statements.was_committed(client, id, time).await?
        {
            return Ok(());
        }
        let transaction = client.transaction().await?;
        if let Some(progress) = &self.progress
            && !progress.advance(&transaction, time).await?
        {
            return Ok(transaction.rollback().await?);
        }
        if self.must_clear {
            transaction.batch_execute(&self.statements.clear).await?;
        }
        self.statements.apply(&transaction, net).await?;
        if self.output.table.key.is_empty() && self.progress.is_none() {
            self.in_doubt =
                Some(transaction.query_typed_one("SELECT txid_current()", &[]).await?.try_get(0)?);
        }
        Ok(transaction.commit().await?)
    }
}

impl Writer for PostgresWriter {
    fn write(&mut self, batch: &Batch, time: Time) -> Result<()> {
        let PostgresOutput { label, table, for_nul, .. } = &self.output;
        let batch = storable::rows(self.sound_rows.of(batch, label), table, for_nul.as_deref());
        let mut batch = batch.map_err(|error| error.within(label))?;
        if !table.key.is_empty() {
            return self.held.push(&batch).map_err(|error| error.within(label));
        }
        // To a log, each change is a new row.
        encode::add_change_columns(&mut batch, time);
        self.held.inserted.push(batch).map_err(|error| error.within(label))
    }

    fn commit(&mut self, time: Time) -> Result<()> {
        let held = std::mem::take(&mut self.held);
        if held.deleted.rows + held.inserted.rows == 0 && !self.must_clear {
            return Ok(());
        }
        let label = self.output.label.clone();
        let net = match &self.output.table.key[..] {
            [] => Net { new: held.inserted, ..Net::default() },
            key => self.live_keys.net(held, key).map_err(|error| error.within(&label))?,
        };
        let patience = self.output.patience.clone();
        let mut outage = Outage::new(&label, &patience);
        while let Err(Failure { message, is_transient, is_duplicate }) = self.attempt(&net, time) {
            if is_duplicate && std::mem::take(&mut self.statements.has_only_our_rows) {
                continue;
            } else if !is_transient {
                bail!("{label}: {message}");
            }
            outage.back_off(&message)?;
        }
        outage.end();
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        // A run without rows has had no epoch in which to clear the table.
        self.commit(BEFORE_ALL)
    }

    fn position(&mut self) -> Value {
        self.progress.as_ref().map_or(Value::Null, |progress| progress.written.into())
    }
}
