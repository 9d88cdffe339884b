//! The SQL for one table. Names are always quoted, and values are always parameters: one array for each column.

use futures_util::{StreamExt, TryStreamExt, stream};
use rillway_data::connector::Time;
use rillway_data::{Batch, Column, Field, Result, bail, nearest};
use tokio_postgres::{Client, Error, Transaction};

use super::cells::{self, Form};
use super::server::Failure;
use crate::connectors::live_keys::Net;
use crate::connectors::spool::Spool;

const STATEMENT_ROWS: usize = 16_384;
/// The next ones are encoded and sent while the server works.
const STATEMENTS_AHEAD: usize = 3;
/// From this many rows on, updating them saves more than the round trip of `BY_INDEX` costs.
const MANY_ROWS: usize = 256;
/// The planner would read the whole table for each statement: it cannot know that the keys come in order.
const BY_INDEX: &str =
    "SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; SET LOCAL jit = off";

#[derive(Clone)]
pub struct Table {
    /// Quoted. The schema is empty, or ends with its dot.
    schema: String,
    name: String,
    pub fields: Vec<Field>,
    /// Empty for a log, whose last two columns are the time and the diff.
    pub key: Vec<usize>,
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

impl Table {
    pub fn new(name: &str, fields: Vec<Field>, key: Vec<usize>) -> Result<Table> {
        let parts: Vec<&str> = name.splitn(2, '.').collect();
        for name in parts.iter().copied().chain(fields.iter().map(|field| &*field.name)) {
            // PostgreSQL would cut a longer one short without a word.
            if !(1..=63).contains(&name.len()) || name.contains('\0') {
                bail!("{name:?} cannot be a name in PostgreSQL, where it has 1 to 63 bytes");
            }
        }
        let schema = if let [schema, _] = parts[..] { quoted(schema) + "." } else { String::new() };
        Ok(Table { name: schema.clone() + &quoted(parts[parts.len() - 1]), schema, fields, key })
    }

    /// The quoted name of another table in the same schema.
    pub fn beside(&self, name: &str) -> String {
        self.schema.clone() + &quoted(name)
    }

    fn list(&self, columns: &[usize], each: impl Fn(usize, String) -> String) -> String {
        columns.iter().map(|&at| each(at, quoted(&self.fields[at].name))).collect::<Vec<_>>().join(", ")
    }

    /// The names and types of the columns in the database.
    async fn existing(&self, client: &Client) -> Result<Vec<(String, String)>, Error> {
        // A cast to varchar(5), or to a domain over it, would cut a text short, where an assignment refuses it.
        // Numbers and times keep their precision, so that a key is rounded alike to store it and to find it.
        let query = "WITH RECURSIVE columns (name, type, modifier) AS ( \
                         SELECT attname::text, atttypid, atttypmod FROM pg_attribute \
                         WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped \
                         UNION ALL SELECT name, typbasetype, typtypmod \
                         FROM columns JOIN pg_type ON pg_type.oid = type WHERE typtype = 'd') \
                     SELECT name, format_type(type, CASE WHEN typcategory IN ('N', 'D', 'T') THEN modifier ELSE -1 END) \
                     FROM columns JOIN pg_type ON pg_type.oid = type WHERE typtype <> 'd'";
        client
            .query(query, &[&self.name])
            .await?
            .iter()
            .map(|row| Ok((row.try_get(0)?, row.try_get(1)?)))
            .collect()
    }

    pub async fn exists(&self, client: &Client) -> Result<bool, Error> {
        Ok(!self.existing(client).await?.is_empty())
    }

    /// Creates the table if it is missing, and checks that it can be written.
    pub async fn prepare(&self, client: &mut Client) -> Result<Statements, Failure> {
        let table = &self.name;
        let all: Vec<usize> = (0..self.fields.len()).collect();
        let key = self.list(&self.key, |_, name| name);
        if !self.exists(client).await? {
            let columns =
                self.list(&all, |at, name| format!("{name} {}", cells::sql_type(&self.fields[at].ty)));
            let key = if key.is_empty() { String::new() } else { format!(", PRIMARY KEY ({key})") };
            client.batch_execute(&format!("CREATE TABLE IF NOT EXISTS {table} ({columns}{key})")).await?;
        }
        let existing = self.existing(client).await?;
        let type_of = |field: &Field| match existing.iter().find(|column| column.0 == field.name) {
            Some(column) => Ok(&*column.1),
            None => Err(Failure::lasting(format!(
                "the table has no column \"{}\"; {}",
                field.name,
                nearest(&field.name, existing.iter().map(|column| &*column.0))
            ))),
        };
        let types = self.fields.iter().map(type_of).collect::<Result<Vec<&str>, _>>()?;
        let select = |columns: &[usize]| {
            let cast = |(number, &at): (usize, &usize)| {
                format!("unnest(${number})::{} AS {}", types[at], quoted(&self.fields[at].name))
            };
            format!("SELECT {}", (1..).zip(columns).map(cast).collect::<Vec<_>>().join(", "))
        };
        let others: Vec<usize> = all.iter().copied().filter(|at| !self.key.contains(at)).collect();
        let on_conflict = match (&self.key[..], &others[..]) {
            ([], _) => String::new(),
            (_, []) => format!("ON CONFLICT ({key}) DO NOTHING"),
            _ => format!(
                "ON CONFLICT ({key}) DO UPDATE SET {}",
                self.list(&others, |_, name| format!("{name} = excluded.{name}"))
            ),
        };
        let insert = format!("INSERT INTO {table} ({}) {}", self.list(&all, |_, name| name), select(&all));
        let has_rows = format!("SELECT FROM {table} LIMIT 1");
        let statements = Statements {
            has_only_our_rows: !key.is_empty() && client.execute_typed(&has_rows, &[]).await? == 0,
            upsert: format!("{insert} {on_conflict}"),
            insert,
            update: (!others.is_empty()).then(|| {
                format!(
                    "UPDATE {table} AS kept SET {} FROM ({}) AS given WHERE ({}) = ({})",
                    self.list(&others, |_, name| format!("{name} = given.{name}")),
                    select(&all),
                    self.list(&self.key, |_, name| format!("kept.{name}")),
                    self.list(&self.key, |_, name| format!("given.{name}")),
                )
            }),
            delete: format!("DELETE FROM {table} WHERE ({key}) IN ({})", select(&self.key)),
            clear: format!("DELETE FROM {table}"),
            forms: self.fields.iter().zip(types.iter()).map(|(field, ty)| Form::of(&field.ty, ty)).collect(),
            table: self.clone(),
        };
        let trial = client.transaction().await?;
        let no_rows = Batch::new(self.fields.iter().map(|field| Column::empty(&field.ty)), Vec::new());
        statements.execute(&trial, &statements.upsert, &[no_rows], &all).await?;
        trial.rollback().await?;
        Ok(statements)
    }
}

pub struct Statements {
    table: Table,
    forms: Vec<Form>,
    /// As far as is known. A new row then needs no check for a conflict, which costs a third of inserting it.
    pub has_only_our_rows: bool,
    insert: String,
    upsert: String,
    update: Option<String>,
    delete: String,
    pub clear: String,
}

impl Statements {
    pub async fn apply(
        &self,
        transaction: &Transaction<'_>,
        Net { gone, changed, new }: &Net,
    ) -> Result<(), Failure> {
        let all = Vec::from_iter(0..self.forms.len());
        if gone.rows.max(changed.rows) >= MANY_ROWS {
            transaction.batch_execute(BY_INDEX).await?;
        }
        self.send(transaction, &self.delete, gone, &self.table.key).await?;
        // An update costs the server less than an upsert, but misses a row that others have deleted.
        let updated = match self.update.as_ref().filter(|_| changed.rows >= MANY_ROWS) {
            Some(update) => self.send(transaction, update, changed, &all).await?,
            None => 0,
        };
        if updated < changed.rows {
            self.send(transaction, &self.upsert, changed, &all).await?;
        }
        let insert = if self.has_only_our_rows { &self.insert } else { &self.upsert };
        self.send(transaction, insert, new, &all).await.map(drop)
    }

    /// Counts the rows that were changed.
    async fn send(
        &self,
        transaction: &Transaction<'_>,
        sql: &str,
        rows: &Spool,
        columns: &[usize],
    ) -> Result<usize, Failure> {
        let mut count = 0;
        for group in rows.groups() {
            let batches = self.rebatched(&group.map_err(|error| Failure::lasting(error.message))?);
            count += self.execute(transaction, sql, &batches, columns).await?;
        }
        Ok(count)
    }

    /// One for each statement. In the order of its index, the server finds each row's page still in its cache.
    fn rebatched(&self, batches: &[Batch]) -> Vec<Batch> {
        let mut all = Batch::default();
        batches.iter().for_each(|batch| all.append(batch));
        let mut rows: Vec<u32> = (0..all.len() as u32).collect();
        if let Some(&column) = self.table.key.first() {
            rows.sort_by_cached_key(|&row| all.columns[column].value(row as usize));
        }
        rows.chunks(STATEMENT_ROWS).map(|rows| all.take(rows)).collect()
    }

    /// An unnamed statement takes one round trip, and works through a pooler.
    async fn execute(
        &self,
        transaction: &Transaction<'_>,
        sql: &str,
        batches: &[Batch],
        columns: &[usize],
    ) -> Result<usize, Error> {
        let execute = async |batch: &Batch| {
            let array = |&at: &usize| self.forms[at].parameter(&self.table.fields[at].ty, &batch.columns[at]);
            let arrays: Vec<_> = columns.iter().map(array).collect();
            let parameters: Vec<_> = arrays.iter().map(|(cells, ty)| (&**cells, ty.clone())).collect();
            transaction.execute_typed(sql, &parameters).await
        };
        let counts = stream::iter(batches).map(&execute).buffered(STATEMENTS_AHEAD);
        counts.try_fold(0, async |sum, count| Ok(sum + count as usize)).await
    }

    /// Whether the transaction `id`, which wrote the log's rows of `time`, was committed.
    pub async fn was_committed(&self, client: &mut Client, id: i64, time: Time) -> Result<bool, Error> {
        let (table, column) = (&self.table.name, quoted(&self.table.fields[self.forms.len() - 2].name));
        let transaction = client.transaction().await?;
        // Waits for that transaction, if the server has not yet noticed that its client is gone.
        transaction.batch_execute(&format!("LOCK TABLE {table} IN SHARE MODE")).await?;
        let query = format!(
            "SELECT EXISTS (SELECT FROM {table} WHERE {column} = $1::bigint AND xmin::text::bigint = $2)"
        );
        let found = transaction.query_one(&query, &[&time, &(id & 0xffff_ffff)]).await?.try_get(0);
        transaction.rollback().await.and(found)
    }
}
