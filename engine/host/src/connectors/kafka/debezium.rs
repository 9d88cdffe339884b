//! Debezium's change events, as changes to a table.

use std::collections::BTreeMap;
use std::sync::Arc;

use rillway_data::connector::{Declared, Reject, Wanted};
use rillway_data::{Batch, Column, Field, Id, Options, Result, Value, bail};
use rillway_io::parse::{Fault, Slot};
use serde_json::value::RawValue;

use super::encodings::Encoding;
use super::messages::{Entry, Messages, Piece};
use super::replica::{Changes, Moment, Replica};

/// What stands for a value that is left out, in a text column and in base64.
const UNAVAILABLE: [&str; 2] = ["__debezium_unavailable_value", "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="];

/// The last schema that came with an event, and the encodings that it names.
type Schema = (String, Vec<Encoding>);

pub struct Debezium {
    slots: Vec<Slot>,
    encodings: Vec<Encoding>,
    topics: Vec<Arc<str>>,
    pub key: Option<Vec<usize>>,
}

impl Debezium {
    pub fn new(options: &Options, declared: Declared, topics: Vec<Arc<str>>) -> Result<Debezium> {
        let fields = declared.fields()?;
        let mut encodings = vec![Encoding::Unknown; fields.len()];
        for (name, given) in options.read("encodings", "an object", Value::as_object)?.unwrap_or_default() {
            let at = Field::position(&fields, name)
                .or_else(|hint| bail!("there is an encoding for \"{name}\", which is no column; {hint}"))?;
            encodings[at] = Encoding::from_option(given)?;
        }
        let key = rillway_io::primary_key(&fields, declared.primary_key)?;
        Ok(Debezium { slots: Slot::all(&fields, options)?, encodings, topics, key })
    }

    pub fn fields(&self) -> Vec<Field> {
        self.slots.iter().map(|slot| slot.field.clone()).collect()
    }

    pub fn apply(
        &self,
        piece: &Piece,
        replica: &mut Replica,
        wanted: &[Wanted],
        rejects: &mut Vec<Reject>,
    ) -> Batch {
        let (messages, mut changes) = (&*piece.messages, Changes::new());
        let mut schema = Schema::default();
        for entry in piece.entries() {
            if let Err(error) = self.event(messages, entry, replica, &mut schema, &mut changes) {
                let record = &messages.values[entry.value.clone()];
                rejects.push(Fault::new(0, None, error.message, record).reject(messages.place(entry)));
            }
        }
        let positions = replica.position..replica.position + changes.len() as i64;
        replica.position = positions.end;
        let column = |wanted: &Wanted| match *wanted {
            Wanted::Field(at) => Column::from_values(
                &self.slots[at].field.ty,
                changes.iter().map(|change| change.0[at].clone()),
            ),
            Wanted::Origin => Column::ids(changes.iter().map(|change| self.id(&change.0)).collect()),
            Wanted::Position => Column::ints(positions.clone().collect()),
        };
        Batch::new(wanted.iter().map(column), changes.iter().map(|change| change.1).collect())
    }

    fn id(&self, cells: &[Value]) -> Id {
        match &self.key {
            Some(key) => Id::of(&key.iter().map(|&at| cells[at].clone()).collect::<Vec<_>>()),
            None => Id::of(cells),
        }
    }

    /// Changes nothing if it fails.
    fn event(
        &self,
        messages: &Messages,
        entry: &Entry,
        replica: &mut Replica,
        schema: &mut Schema,
        changes: &mut Changes,
    ) -> Result<()> {
        let id_in_message_key = || {
            let mut schema = Default::default();
            let (key, encodings) = self.unwrap(messages.key(entry).unwrap_or_default(), &mut schema)?;
            self.id_in(&key, encodings)
        };
        let value = if entry.is_tombstone { b"null" } else { &messages.values[entry.value.clone()] };
        let (event, encodings) = self.unwrap(value, schema)?;
        let part = |name| event.get(name).filter(|part| !part.is_null());
        let rank = part("source").and_then(|source| source.get("lsn")?.as_int()).unwrap_or(entry.reach);
        let topic = self.topics.partition_point(|topic| *topic <= messages.topic) as i32;
        let now = Moment { topic, partition: messages.partition, rank };

        let (old, new) = match (part("op").and_then(Value::as_str), part("after"), &self.key) {
            // It follows the deletion that it stands for, so it does no harm if its key cannot be read.
            (None, ..) if event.is_null() => (id_in_message_key().ok().filter(|_| self.key.is_some()), None),
            (Some("r" | "c"), Some(after), _) => (None, Some(after)),
            (Some("u"), Some(after), Some(_)) => {
                (part("before").and_then(|row| self.id_in(row, encodings).ok()), Some(after))
            }
            (Some("d"), _, Some(_)) => {
                (Some(part("before").map_or_else(id_in_message_key, |row| self.id_in(row, encodings))?), None)
            }
            (Some("u"), after @ Some(_), None) | (Some("d"), after, None) => {
                let old = part("before").and_then(|row| self.id_in(row, encodings).ok());
                if old.and_then(|id| replica.get(id)).is_none() && !replica.is_truncated(now) {
                    bail!(
                        "the event's \"before\" does not hold a row of the table, so it is unknown which row changes; give the option primaryKey, or set REPLICA IDENTITY FULL in the database"
                    );
                }
                (old, after)
            }
            (Some("t"), ..) => {
                replica.truncate(now, changes);
                return Ok(());
            }
            (Some("m"), ..) => return Ok(()),
            _ => bail!("expected a Debezium event, with \"op\" and \"after\""),
        };
        if replica.is_truncated(now) && !event.is_null() {
            return Ok(());
        }
        let previous = |after| replica.get(old.or_else(|| self.id_in(after, encodings).ok())?);
        let new = new.map(|after| self.cells(after, encodings, || previous(after))).transpose()?;
        let new = new.map(|cells| (self.id(&cells), cells));
        let is_replaced = |id: &Id| self.key.is_some() && new.as_ref().is_some_and(|new| new.0 == *id);
        if let Some(id) = old.filter(|id| !is_replaced(id)) {
            replica.delete(id, changes);
        }
        if let Some((id, cells)) = new {
            replica.insert(id, cells, now, self.key.is_some(), changes);
        }
        Ok(())
    }

    /// The payload of a key or a value, with or without the envelope that carries its schema.
    fn unwrap<'a>(&'a self, text: &[u8], known: &'a mut Schema) -> Result<(Value, &'a [Encoding])> {
        let not_json = |error| format!("not JSON: {error}");
        let parts: BTreeMap<&str, &RawValue> = serde_json::from_slice(text).unwrap_or_default();
        let (Some(schema), Some(payload)) = (parts.get("schema"), parts.get("payload")) else {
            return Ok((serde_json::from_slice(text).map_err(not_json)?, &self.encodings));
        };
        if known.0 != schema.get() {
            let parsed: Value = serde_json::from_str(schema.get()).map_err(not_json)?;
            let row = field_of(&parsed, "after").unwrap_or(&parsed);
            let encoding = |(slot, given): (&Slot, &Encoding)| match (
                field_of(row, &slot.field.name).map(Encoding::from_schema),
                given,
            ) {
                (Some(Encoding::Plain), Encoding::Instant(_) | Encoding::Span(_)) | (None, _) => {
                    given.clone()
                }
                (Some(named), _) => named,
            };
            *known = (schema.get().into(), self.slots.iter().zip(&self.encodings).map(encoding).collect());
        }
        Ok((serde_json::from_str(payload.get()).map_err(not_json)?, &known.1))
    }

    fn id_in(&self, row: &Value, encodings: &[Encoding]) -> Result<Id> {
        let all: Vec<usize> = self.key.clone().unwrap_or_else(|| (0..self.slots.len()).collect());
        Ok(Id::of(&all.into_iter().map(|at| self.cell(at, row, encodings)).collect::<Result<Vec<_>>>()?))
    }

    fn cells<'a>(
        &self,
        row: &Value,
        encodings: &[Encoding],
        previous: impl Fn() -> Option<&'a [Value]>,
    ) -> Result<Vec<Value>> {
        let is_placeholder = |json: &Value| json.as_str().is_some_and(|text| UNAVAILABLE.contains(&text));
        let cell = |(at, slot): (usize, &Slot)| match row.get(&slot.field.name) {
            Some(json)
                if is_placeholder(json)
                    || json.as_list().and_then(<[Value]>::first).is_some_and(is_placeholder) =>
            {
                let lost = || {
                    format!(
                        "column \"{}\": the event leaves out its value, and no earlier one had it",
                        slot.field.name
                    )
                };
                Ok(previous().ok_or_else(lost)?[at].clone())
            }
            _ => self.cell(at, row, encodings),
        };
        self.slots.iter().enumerate().map(cell).collect()
    }

    fn cell(&self, at: usize, row: &Value, encodings: &[Encoding]) -> Result<Value> {
        let Slot { field: Field { name, ty }, default, .. } = &self.slots[at];
        let value = match (row.get(name), default) {
            (None, Some(default)) => Ok(default.clone()),
            (None, None) => Err("it is missing; correct its name, or give it a default".to_string().into()),
            (Some(Value::Null), Some(default)) if !ty.admits_null() => Ok(default.clone()),
            (Some(json), _) => encodings[at].decode(ty, json, self.slots[at].spelling),
        };
        value.map_err(|error| error.within(format!("column \"{name}\"")))
    }
}

fn field_of<'a>(schema: &'a Value, name: &str) -> Option<&'a Value> {
    schema
        .get("fields")?
        .as_list()?
        .iter()
        .find(|field| field.get("field").and_then(Value::as_str) == Some(name))
}
