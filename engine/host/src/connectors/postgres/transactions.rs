//! Writes each epoch exactly once, in a transaction that is tried again if the connection fails.

use rillway_data::connector::Time;
use rillway_data::{Result, bail};
use tokio_postgres::Client;

use super::link::Link;
use super::progress::Progress;
use super::server::{Failure, Server};
use super::table::{Statements, Table};
use crate::connectors::live_keys::Net;
use crate::connectors::outage::{Outage, Patience};

pub struct Transactions {
    server: Server,
    label: String,
    patience: Patience,
    statements: Statements,
    link: Option<Link>,
    is_log: bool,
    /// The rows from before the run go in its first transaction, so readers never see the table empty.
    pub must_clear: bool,
    /// A transaction of the log whose commit got no answer. Writing a table by key twice does no harm.
    in_doubt: Option<i64>,
    progress: Option<Progress>,
}

impl Transactions {
    pub fn open(
        server: Server,
        table: &Table,
        label: String,
        patience: Patience,
        progress: Option<Progress>,
        replaces: bool,
    ) -> Result<Transactions> {
        let link = Link::connect(&server, &patience);
        let mut link = link.map_err(|failure| format!("{label}: cannot connect: {}", failure.message))?;
        let prepared = link.run(async |client| {
            let has_begun = match &progress {
                Some(progress) => progress.prepare(client).await?,
                None => false,
            };
            Ok((table.prepare(client).await?, has_begun))
        });
        let (statements, has_begun) = prepared.map_err(|failure| format!("{label}: {}", failure.message))?;
        Ok(Transactions {
            server,
            label,
            patience,
            statements,
            link: Some(link),
            is_log: table.key.is_empty(),
            must_clear: replaces && !has_begun,
            in_doubt: None,
            progress,
        })
    }

    pub fn write(&mut self, net: &Net, time: Time) -> Result<()> {
        let (label, patience) = (self.label.clone(), self.patience.clone());
        let mut outage = Outage::new(&label, &patience);
        while let Err(Failure { message, is_transient, is_duplicate }) = self.attempt(net, time) {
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

    /// One try, on a new connection if the last try failed.
    fn attempt(&mut self, net: &Net, time: Time) -> Result<(), Failure> {
        let connect = || Link::connect(&self.server, &self.patience);
        let mut link = self.link.take().map_or_else(connect, Ok)?;
        link.run(async |client| self.transact(client, net, time).await)?;
        (self.link, self.must_clear, self.in_doubt) = (Some(link), false, None);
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
        if self.is_log && self.progress.is_none() {
            self.in_doubt =
                Some(transaction.query_typed_one("SELECT txid_current()", &[]).await?.try_get(0)?);
        }
        Ok(transaction.commit().await?)
    }
}
