//! Messages as rows: their values in one of the formats, and their metadata as further columns.

use rillway_data::connector::{Declared, Reject, Wanted};
use rillway_data::{Batch, Column, Field, Id, Options, Result, Type, Value, bail};
use rillway_io::cell;
use rillway_io::parse::{self, Fault, Layout, Parsed, Slot};

use super::Format;
use super::messages::{Entry, Needs, Piece};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Metadata {
    Key,
    Headers,
    Topic,
    Partition,
    Offset,
    Timestamp,
}

pub struct Decoder {
    format: Format,
    /// Those of the value, then those of the metadata.
    pub fields: Vec<Field>,
    slots: Vec<Slot>,
    metadata: Vec<Metadata>,
    pub key: Option<Vec<usize>>,
}

impl Decoder {
    pub fn new(options: &Options, declared: Declared) -> Result<Decoder> {
        let format = Format::new(options)?;
        let whole = if format == Format::Raw { Type::Bytes } else { Type::String };
        let mut fields = match (format, declared.schema) {
            (Format::Json, None) => bail!("the option \"schema\" is missing"),
            (Format::Json, Some(fields)) => fields,
            (_, None) => vec![Field { name: "data".into(), ty: whole.clone() }],
            (_, Some(fields)) if fields.len() == 1 && (format != Format::Raw || fields[0].ty == whole) => {
                fields
            }
            _ => bail!("plaintext has one column, and raw has one of type bytes"),
        };
        let mut slots = Slot::all(&fields, options)?;
        if format == Format::Json {
            Slot::nest(&mut slots, options)?;
        }
        let primary_key = declared.primary_key;
        let (names, mut metadata) =
            (Options::new(options.get("metadata").unwrap_or(&Value::Null))?, Vec::new());
        for (option, kind, ty) in [
            ("key", Metadata::Key, whole.optional()),
            ("headers", Metadata::Headers, Type::Json),
            ("topic", Metadata::Topic, Type::String),
            ("partition", Metadata::Partition, Type::Int),
            ("offset", Metadata::Offset, Type::Int),
            ("timestamp", Metadata::Timestamp, Type::DatetimeUtc),
        ] {
            let Some(name) = names.text(option)? else { continue };
            if fields.iter().any(|field| field.name == name) {
                bail!("metadata adds the column \"{name}\", so leave it out of the schema");
            }
            let is_in_key = primary_key.iter().flatten().any(|part| part == name);
            fields.push(Field { name: name.into(), ty: if is_in_key { ty.required().clone() } else { ty } });
            metadata.push(kind);
        }
        names.finish().map_err(|error| error.within("metadata"))?;
        let key = rillway_io::primary_key(&fields, primary_key)?;
        Ok(Decoder { format, fields, slots, metadata, key })
    }

    fn metadata_of(&self, field: usize) -> Option<Metadata> {
        field.checked_sub(self.slots.len()).map(|at| self.metadata[at])
    }

    pub fn needs(&self, wanted: &[Wanted]) -> Needs {
        let is_headers = |wanted: &Wanted| matches!(*wanted, Wanted::Field(at) if self.metadata_of(at) == Some(Metadata::Headers));
        Needs { headers: wanted.iter().any(is_headers), one_line: self.format == Format::Json }
    }

    pub fn decode(&self, piece: &Piece, wanted: &[Wanted], rejects: &mut Vec<Reject>) -> Batch {
        let (entries, messages) = (piece.entries(), &*piece.messages);
        let fields: Vec<usize> = wanted
            .iter()
            .filter_map(|wanted| if let Wanted::Field(at) = *wanted { Some(at) } else { None })
            .collect();
        let slots: Vec<Slot> = fields.iter().filter_map(|&at| self.slots.get(at)).cloned().collect();
        let Parsed { columns, lines, mut faults } = self.values(piece, &slots);
        // For each message, its row among the parsed ones.
        let mut rows = vec![None; entries.len()];
        lines.iter().zip(0..).for_each(|(&line, row)| rows[line as usize] = Some(row));
        faults.retain(|fault| !entries[fault.line as usize].is_tombstone);

        let mut columns = columns.into_iter();
        let mut cells: Vec<(usize, Column)> = Vec::new();
        cells.extend(
            fields.iter().filter(|&&at| at < self.slots.len()).filter_map(|&at| Some((at, columns.next()?))),
        );
        let mut parsed = lines.len() as u32;
        let mut fault = |line: usize, message| {
            faults.push(Fault::new(
                line as u32,
                None,
                message,
                &messages.values[entries[line].value.clone()],
            ));
        };
        for (line, entry) in entries.iter().enumerate().filter(|(_, entry)| entry.is_tombstone) {
            let key: Result<Vec<Value>> =
                cells.iter().map(|(at, _)| self.deleted_cell(*at, messages.key(entry))).collect();
            rows[line] = None;
            match key {
                _ if self.key.is_none() => {
                    fault(line, "a tombstone deletes by key, so it needs the option primaryKey".into())
                }
                Err(error) => fault(line, error.within("the key of a tombstone").message),
                Ok(key) => {
                    cells.iter_mut().zip(key).for_each(|((_, column), cell)| column.push(cell));
                    rows[line] = Some(parsed);
                    parsed += 1;
                }
            }
        }
        let mut extras: Vec<(usize, Column)> = Vec::new();
        for (at, kind) in fields.iter().filter_map(|&at| Some((at, self.metadata_of(at)?))) {
            let Field { name, ty } = &self.fields[at];
            let cell = |line: usize| {
                metadata(kind, ty, piece, line).unwrap_or_else(|error| {
                    rows[line].take().inspect(|_| fault(line, format!("column \"{name}\": {error}")));
                    Value::Null
                })
            };
            extras.push((at, Column::from_values(ty, (0..entries.len()).map(cell))));
        }
        faults.sort_by_key(|fault| fault.line);
        for fault in faults {
            let place = messages.place(&entries[fault.line as usize]);
            rejects.push(fault.reject(place));
        }

        let lines = Batch::rows_where(entries.len(), |line| rows[line].is_some());
        let rows: Vec<u32> = rows.into_iter().flatten().collect();
        let good = || lines.iter().map(|&line| &entries[line as usize]);
        let pick = |from: &[(usize, Column)], at, rows| {
            from.iter().find(|entry| entry.0 == at).map(|entry| entry.1.take(rows))
        };
        let column = |wanted: &Wanted| match *wanted {
            Wanted::Field(at) => {
                pick(&cells, at, &rows).or_else(|| pick(&extras, at, &lines)).expect("it was read above")
            }
            Wanted::Origin => {
                let partition =
                    Id::of(&[Value::Text(messages.topic.clone()), i64::from(messages.partition).into()]);
                Column::ids(good().map(|entry| partition.child(entry.offset as u64)).collect())
            }
            Wanted::Position => Column::ints(lines.iter().map(|&line| piece.rank(line as usize)).collect()),
        };
        Batch::new(
            wanted.iter().map(column),
            good().map(|entry| if entry.is_tombstone { -1 } else { 1 }).collect(),
        )
    }

    /// Each message counts as a line.
    fn values(&self, piece: &Piece, slots: &[Slot]) -> Parsed {
        let (entries, values) = (piece.entries(), &piece.messages.values);
        match self.format {
            Format::Json => Layout::JsonLines
                .parse(slots, &values[entries[0].value.start..=entries[entries.len() - 1].value.end]),
            Format::Plaintext => parse::parse_cells(
                slots,
                values,
                &entries.iter().map(|entry| entry.value.clone()).collect::<Vec<_>>(),
            ),
            Format::Raw => {
                let bytes = |entry: &Entry| Value::Bytes(values[entry.value.clone()].into());
                let columns = slots
                    .iter()
                    .map(|_| Column::from_values(&Type::Bytes, entries.iter().map(bytes)))
                    .collect();
                Parsed { columns, lines: (0..entries.len() as u32).collect(), faults: Vec::new() }
            }
        }
    }

    /// A tombstone has only its key: a JSON object with the primary key's columns, perhaps in Kafka Connect's
    /// envelope, or else its one column.
    fn deleted_cell(&self, field: usize, key: Option<&[u8]>) -> Result<Value> {
        let Some(parts) = self.key.as_ref().filter(|parts| parts.contains(&field)) else {
            return Ok(Value::Null);
        };
        let Slot { field: Field { name, ty }, spelling, nesting, .. } = &self.slots[field];
        let Some(Ok(text)) = key.map(str::from_utf8) else { bail!("it is missing, or not UTF-8") };
        let whole = serde_json::from_str::<Value>(text).unwrap_or_default();
        let json = whole.get("schema").and(whole.get("payload")).unwrap_or(&whole);
        let named = |object| {
            let nested = || nesting.iter().try_fold(object, |object: &Value, name| object.get(name));
            Value::get(object, name).or_else(|| nested().filter(|_| !nesting.is_empty()))
        };
        let is_json = self.format == Format::Json;
        match named(json).or_else(|| named(&whole)) {
            Some(cell) => cell::from_json(ty, cell, *spelling),
            None if parts.len() > 1
                || is_json && json.as_object().is_some() && *ty.required() == Type::String =>
            {
                bail!("expected a JSON object with \"{name}\", got {}", Value::from(text))
            }
            None if is_json && (json.as_str().is_some() || *json != whole) => {
                cell::from_json(ty, json, *spelling)
            }
            None => cell::parse(ty, text, *spelling),
        }
    }
}

fn metadata(kind: Metadata, ty: &Type, piece: &Piece, line: usize) -> Result<Value> {
    let (messages, entry) = (&piece.messages, &piece.entries()[line]);
    Ok(match kind {
        Metadata::Key => match messages.key(entry) {
            None if ty.is_optional() => Value::Null,
            None => bail!("the message has no key"),
            Some(key) if *ty.required() == Type::Bytes => Value::Bytes(key.into()),
            Some(key) => str::from_utf8(key).or_else(|_| bail!("the key is not UTF-8"))?.into(),
        },
        Metadata::Headers => messages.headers[piece.range.start + line].clone(),
        Metadata::Topic => Value::Text(messages.topic.clone()),
        Metadata::Partition => Value::Int(messages.partition.into()),
        Metadata::Offset => Value::Int(entry.offset),
        Metadata::Timestamp => match entry.timestamp.and_then(|millis| millis.checked_mul(1_000_000)) {
            Some(nanos) => Value::Int(nanos),
            None => bail!("the message has no timestamp, or one after the year 2261"),
        },
    })
}
