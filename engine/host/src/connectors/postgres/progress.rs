//! With persistence: the last epoch that an output has written, kept in the database by that epoch's own
//! transaction. An epoch that comes again after a crash is skipped.

use rillway_data::connector::Time;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Error, Transaction};

pub struct Progress {
    /// Quoted.
    table: String,
    output: String,
}

impl Progress {
    pub fn new(table: String, output: &str) -> Progress {
        Progress { table, output: output.into() }
    }

    /// Whether the output has written before.
    pub async fn prepare(&self, client: &Client) -> Result<bool, Error> {
        let table = &self.table;
        if client.query_one("SELECT to_regclass($1) IS NULL", &[table]).await?.try_get(0)? {
            client
                .batch_execute(&format!(
                    "CREATE TABLE IF NOT EXISTS {table} (output text PRIMARY KEY, time bigint NOT NULL)"
                ))
                .await?;
        }
        Ok(client.execute(&format!("SELECT FROM {table} WHERE output = $1"), &[&self.output]).await? > 0)
    }

    /// Whether the epoch is new.
    pub async fn advance(&self, transaction: &Transaction<'_>, time: Time) -> Result<bool, Error> {
        let sql = format!(
            "INSERT INTO {} AS known VALUES ($1, $2) ON CONFLICT (output) DO UPDATE SET time = $2 WHERE known.time < $2",
            self.table
        );
        Ok(transaction.execute_typed(&sql, &[(&self.output, Type::TEXT), (&time, Type::INT8)]).await? > 0)
    }
}
