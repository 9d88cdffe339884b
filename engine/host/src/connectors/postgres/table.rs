//! The SQL for one table. Names are always quoted, and values are always parameters: one array for each column.

use postgres::types::{ToSql, Type as SqlType};
use postgres::{Client, Transaction};
use rillway_data::connector::Time;
use rillway_data::{Batch, Field, Result, bail, nearest};

use super::cells::{self, Form};
use super::server::describe;

/// A statement is sent once it has this many rows or bytes.
const ROWS: usize = 20_000;
const BYTES: usize = 16 << 20;

#[derive(Clone)]
pub struct Table {
    /// Quoted. The schema is empty, or ends with its dot.
    schema: String,
    name: String,
    fields: Vec<Field>,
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
    fn existing(&self, client: &mut Client) -> Result<Vec<(String, String)>, postgres::Error> {
        // Without its length: a cast to varchar(5) would cut a text short, where an assignment refuses it.
        let query = "SELECT attname::text, format_type(atttypid, -1) FROM pg_attribute \
                     WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped";
        client.query(query, &[&self.name])?.iter().map(|row| Ok((row.try_get(0)?, row.try_get(1)?))).collect()
    }

    /// Creates the table if it is missing, and checks that it can be written.
    pub fn prepare(&self, client: &mut Client) -> Result<Statements> {
        let (table, failed) = (&self.name, |error| describe(&error));
        let all: Vec<usize> = (0..self.fields.len()).collect();
        let key = self.list(&self.key, |_, name| name);
        if self.existing(client).map_err(failed)?.is_empty() {
            let columns =
                self.list(&all, |at, name| format!("{name} {}", cells::sql_type(&self.fields[at].ty)));
            let key = if key.is_empty() { String::new() } else { format!(", PRIMARY KEY ({key})") };
            client
                .batch_execute(&format!("CREATE TABLE IF NOT EXISTS {table} ({columns}{key})"))
                .map_err(failed)?;
        }
        let existing = self.existing(client).map_err(failed)?;
        let type_of = |field: &Field| match existing.iter().find(|column| column.0 == field.name) {
            Some(column) => Ok(&*column.1),
            None => bail!(
                "the table has no column \"{}\"; {}",
                field.name,
                nearest(&field.name, existing.iter().map(|column| &*column.0))
            ),
        };
        let types = self.fields.iter().map(type_of).collect::<Result<Vec<&str>>>()?;
        let select = |columns: &[usize]| {
            let arrays =
                (1..=columns.len()).map(|number| format!("${number}::text[]")).collect::<Vec<_>>().join(", ");
            let casts = self.list(columns, |at, name| format!("{name}::{}", types[at]));
            format!("SELECT {casts} FROM unnest({arrays}) AS given ({})", self.list(columns, |_, name| name))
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
        let statements = Statements {
            insert: format!(
                "INSERT INTO {table} ({}) {} {on_conflict}",
                self.list(&all, |_, name| name),
                select(&all)
            ),
            delete: format!("DELETE FROM {table} WHERE ({key}) IN ({})", select(&self.key)),
            clear: format!("DELETE FROM {table}"),
            forms: types.iter().map(|ty| Form::of(ty)).collect(),
            table: self.clone(),
        };
        let mut trial = client.transaction().map_err(failed)?;
        execute(&mut trial, &statements.insert, &mut vec![Vec::new(); all.len()]).map_err(failed)?;
        Ok(statements)
    }
}

pub struct Statements {
    table: Table,
    forms: Vec<Form>,
    insert: String,
    delete: String,
    pub clear: String,
}

impl Statements {
    pub fn apply(
        &self,
        transaction: &mut Transaction,
        gone: &[Batch],
        new: &[Batch],
    ) -> Result<(), postgres::Error> {
        self.send(transaction, &self.delete, gone, &self.table.key)?;
        self.send(transaction, &self.insert, new, &(0..self.forms.len()).collect::<Vec<_>>())
    }

    fn send(
        &self,
        transaction: &mut Transaction,
        sql: &str,
        batches: &[Batch],
        columns: &[usize],
    ) -> Result<(), postgres::Error> {
        let (mut arrays, mut rows, mut bytes) = (vec![Vec::new(); columns.len()], 0, 0);
        for (number, batch) in batches.iter().enumerate() {
            for (array, &at) in arrays.iter_mut().zip(columns) {
                let texts = batch.columns[at]
                    .values()
                    .map(|value| self.forms[at].text(&self.table.fields[at].ty, &value));
                array.extend(texts.inspect(|text| bytes += text.as_ref().map_or(0, String::len)));
            }
            rows += batch.len();
            if rows >= ROWS || bytes >= BYTES || (rows > 0 && number + 1 == batches.len()) {
                execute(transaction, sql, &mut arrays)?;
                (rows, bytes) = (0, 0);
            }
        }
        Ok(())
    }

    /// Whether the transaction `id`, which wrote the log's rows of `time`, was committed.
    pub fn was_committed(&self, client: &mut Client, id: i64, time: Time) -> Result<bool, postgres::Error> {
        let (table, column) = (&self.table.name, quoted(&self.table.fields[self.forms.len() - 2].name));
        let mut transaction = client.transaction()?;
        // Waits for that transaction, if the server has not yet noticed that its client is gone.
        transaction.batch_execute(&format!("LOCK TABLE {table} IN SHARE MODE"))?;
        let query = format!(
            "SELECT EXISTS (SELECT FROM {table} WHERE {column} = $1::bigint AND xmin::text::bigint = $2)"
        );
        transaction.query_one(&query, &[&time, &(id & 0xffff_ffff)])?.try_get(0)
    }
}

/// Empties the arrays. An unnamed statement takes one round trip, and works through a pooler.
fn execute(
    transaction: &mut Transaction,
    sql: &str,
    arrays: &mut [Vec<Option<String>>],
) -> Result<(), postgres::Error> {
    let parameters: Vec<_> =
        arrays.iter().map(|array| (array as &(dyn ToSql + Sync), SqlType::TEXT_ARRAY)).collect();
    transaction.query_typed(sql, &parameters)?;
    arrays.iter_mut().for_each(Vec::clear);
    Ok(())
}
