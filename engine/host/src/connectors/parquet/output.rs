//! `rw.io.parquet.write`: a table's changes in one file, which can be read once the run has ended.

use std::io;
use std::sync::Arc;

use arrow_array::builder::OffsetBufferBuilder;
use arrow_array::*;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use rillway_data::connector::{Output, Recovery, Time, Writer};
use rillway_data::{Batch, Column, Field, Options, Result, Type, Value};
use rillway_io::{Builtin, Claim, File, cell, encode};

use crate::connectors::sound_rows::SoundRows;

const GROUP_ROWS: usize = 128 << 10;

#[derive(Clone)]
pub struct ParquetOutput {
    builtin: Builtin,
    path: String,
    /// With the time and the diff.
    fields: Vec<Field>,
}

impl ParquetOutput {
    pub fn new(
        target: &Value,
        options: &Options,
        fields: &[Field],
        builtin: Builtin,
    ) -> Result<ParquetOutput> {
        let added = encode::change_columns(fields, options)?.map(|name| Field { name, ty: Type::Int });
        Ok(ParquetOutput { builtin, path: rillway_io::path(target)?, fields: [fields, &added].concat() })
    }

    fn records(&self, columns: &[Arc<Column>]) -> Result<RecordBatch> {
        let named = |(field, column): (&Field, &Arc<Column>)| {
            (field.name.clone(), array(&field.ty, column), field.ty.admits_null())
        };
        RecordBatch::try_from_iter_with_nullable(self.fields.iter().zip(columns).map(named))
            .map_err(|error| self.failed(error))
    }

    fn failed(&self, error: impl std::fmt::Display) -> rillway_data::Error {
        format!("cannot write {}: {error}", self.path).into()
    }
}

/// What Arrow has no type for is JSON text.
fn array(ty: &Type, column: &Column) -> ArrayRef {
    let ints = || column.values().map(|value| value.as_int());
    let texts = |text: &dyn Fn(&Value) -> Option<String>| -> ArrayRef {
        Arc::new(
            column
                .values()
                .map(|value| text(Some(&value).filter(|value| !value.is_null())?))
                .collect::<StringArray>(),
        )
    };
    match ty.required() {
        Type::Bool => Arc::new(column.values().map(|value| value.as_bool()).collect::<BooleanArray>()),
        Type::Int => Arc::new(ints().collect::<Int64Array>()),
        Type::Float => Arc::new(column.values().map(|value| value.as_float()).collect::<Float64Array>()),
        Type::Datetime => Arc::new(ints().collect::<TimestampNanosecondArray>()),
        Type::DatetimeUtc => Arc::new(ints().collect::<TimestampNanosecondArray>().with_timezone("UTC")),
        Type::Duration => Arc::new(ints().collect::<DurationNanosecondArray>()),
        Type::String => {
            let cells = column.as_texts().iter().enumerate();
            Arc::new(cells.map(|(row, text)| column.is_value(row).then_some(text)).collect::<StringArray>())
        }
        Type::Bytes => Arc::new(
            column
                .values()
                .map(|value| if let Value::Bytes(bytes) = value { Some(bytes) } else { None })
                .collect::<BinaryArray>(),
        ),
        Type::Pointer => texts(&|id| Some(id.to_string())),
        Type::List(item) => {
            let lists: Vec<Value> = column.values().collect();
            let mut offsets = OffsetBufferBuilder::new(lists.len());
            lists.iter().for_each(|list| offsets.push_length(list.as_list().map_or(0, <[Value]>::len)));
            let items = array(
                item,
                &Column::from_values(item, lists.iter().filter_map(Value::as_list).flatten().cloned()),
            );
            let field = arrow_schema::Field::new_list_field(items.data_type().clone(), true);
            Arc::new(ListArray::new(
                field.into(),
                offsets.finish(),
                items,
                Some(lists.iter().map(|list| !list.is_null()).collect()),
            ))
        }
        _ => texts(&|value| serde_json::to_string(&cell::to_json(ty, value)).ok()),
    }
}

impl Output for ParquetOutput {
    fn label(&self) -> String {
        format!("parquet {}", self.path)
    }

    fn wants_ids(&self) -> bool {
        false
    }

    fn gathers(&self) -> bool {
        true
    }

    /// The file cannot be appended to, so it is written anew.
    fn recovery(&self) -> Recovery {
        Recovery::Retells
    }

    fn open(&self, _: usize) -> Result<Vec<Box<dyn Writer>>> {
        let (file, claim) = self.builtin.claim_output(&self.path)?;
        file.truncate(0).map_err(|error| self.failed(error))?;
        let schema = self
            .records(&self.fields.iter().map(|field| Column::empty(&field.ty).into()).collect::<Vec<_>>())?
            .schema();
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_max_row_group_row_count(Some(GROUP_ROWS));
        let writer = ArrowWriter::try_new(Appender(file), schema, Some(properties.build()))
            .map_err(|error| self.failed(error))?;
        Ok(vec![Box::new(ParquetWriter {
            output: self.clone(),
            writer: Some(writer),
            held: Vec::new(),
            has_committed: false,
            sound_rows: SoundRows::default(),
            _claim: claim,
        })])
    }
}

struct Appender(Box<dyn File>);

impl io::Write for Appender {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.append(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The first epoch, often by far the largest, is written as it comes: without a footer the file shows nothing
/// of it. Later ones are held until they are committed, so that a failed run can still close the file.
struct ParquetWriter {
    output: ParquetOutput,
    writer: Option<ArrowWriter<Appender>>,
    held: Vec<RecordBatch>,
    has_committed: bool,
    sound_rows: SoundRows,
    _claim: Arc<Claim>,
}

impl ParquetWriter {
    fn pass_on(&mut self) -> Result<()> {
        let Some(writer) = &mut self.writer else { return Ok(()) };
        self.held
            .drain(..)
            .try_for_each(|records| writer.write(&records))
            .map_err(|error| self.output.failed(error))
    }
}

impl Writer for ParquetWriter {
    fn write(&mut self, batch: &Batch, time: Time) -> Result<()> {
        let mut batch = self.sound_rows.of(batch, &self.output.path);
        encode::add_change_columns(&mut batch, time);
        self.held.push(self.output.records(&batch.columns)?);
        if self.has_committed { Ok(()) } else { self.pass_on() }
    }

    fn commit(&mut self, _: Time) -> Result<()> {
        self.has_committed = true;
        self.pass_on()
    }

    fn finish(&mut self) -> Result<()> {
        self.writer
            .take()
            .map_or(Ok(()), |writer| writer.close().map(drop).map_err(|error| self.output.failed(error)))
    }
}

impl Drop for ParquetWriter {
    fn drop(&mut self) {
        if self.has_committed {
            // The run is failing already, and its first cause is the one to report.
            let _ = self.finish();
        }
    }
}
