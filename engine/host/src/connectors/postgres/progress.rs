//! With persistence: the last epoch that an output has written, kept in the database by that epoch's own
//! transaction. An epoch that comes again after a crash is skipped.
//!
//! The checkpoint keeps that time too, which shows when only one of the two was restored from a backup.

use std::ops::RangeInclusive;

use rillway_data::connector::{Resumption, Time};
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Error, Transaction};

use super::server::Failure;

pub const BEFORE_ALL: Time = -1;
pub const START_OVER: &str =
    "restore both to one moment, or start over with another path and the option replace";

pub struct Progress {
    /// Quoted.
    table: String,
    output: String,
    /// Where the database may stand, if the checkpoint tells.
    expected: Option<RangeInclusive<Time>>,
    pub written: Time,
}

impl Progress {
    pub fn new(table: String, from: &Resumption) -> Progress {
        let expected = from.position.as_int().map(|least| least..=least.max(from.last_due.unwrap_or(least)));
        Progress { table, output: from.name.clone(), expected, written: BEFORE_ALL }
    }

    /// Whether the output has written before.
    pub async fn prepare(&mut self, client: &Client) -> Result<bool, Failure> {
        let table = &self.table;
        if client.query_one("SELECT to_regclass($1) IS NULL", &[table]).await?.try_get(0)? {
            client
                .batch_execute(&format!(
                    "CREATE TABLE IF NOT EXISTS {table} (output text PRIMARY KEY, time bigint NOT NULL)"
                ))
                .await?;
        }
        let row =
            client.query_opt(&format!("SELECT time FROM {table} WHERE output = $1"), &[&self.output]).await?;
        self.written = row.as_ref().map_or(Ok(BEFORE_ALL), |row| row.try_get(0))?;
        if let Some(expected) = self.expected.as_ref().filter(|expected| !expected.contains(&self.written)) {
            let age = if self.written < *expected.start() { "older" } else { "newer" };
            return Err(Failure::lasting(format!(
                "by {table}, the database is {age} than the checkpoint; {START_OVER}"
            )));
        }
        Ok(row.is_some())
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
