//! One row group of a file, and the reading of some of its columns.

use std::fs::File;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, FieldRef, Schema, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Type as Physical;
use parquet::errors::Result;
use rillway_data::BATCH_ROWS;

pub struct Group {
    pub path: Arc<str>,
    pub metadata: ArrowReaderMetadata,
    pub number: usize,
    pub bytes: u64,
    /// Of its next row: in its file, and in the input.
    pub row: i64,
    pub position: i64,
}

/// Spark's INT96 timestamps reach further than nanoseconds do, and the library lets them wrap around. So they are
/// also read as seconds, which shows those that are out of range.
pub struct Records {
    exact: ParquetRecordBatchReader,
    in_seconds: Option<ParquetRecordBatchReader>,
}

impl Group {
    pub fn open<'a>(&self, names: impl Iterator<Item = &'a str>) -> Result<Records> {
        let (schema, stored) =
            (self.metadata.schema(), self.metadata.parquet_schema().root_schema().get_fields());
        let roots: Vec<usize> = names.filter_map(|name| schema.index_of(name).ok()).collect();
        let is_int96 =
            |at: &usize| stored[*at].is_primitive() && stored[*at].get_physical_type() == Physical::INT96;
        let in_seconds = |(at, field): (usize, &FieldRef)| match field.data_type() {
            DataType::Timestamp(_, zone) if is_int96(&at) => Arc::new(
                (**field).clone().with_data_type(DataType::Timestamp(TimeUnit::Second, zone.clone())),
            ),
            _ => field.clone(),
        };
        let second_reader = || {
            let schema = Schema::new(schema.fields().iter().enumerate().map(in_seconds).collect::<Vec<_>>());
            let options = ArrowReaderOptions::new().with_schema(Arc::new(schema));
            let metadata = ArrowReaderMetadata::try_new(self.metadata.metadata().clone(), options)?;
            self.reader(metadata, roots.iter().copied().filter(is_int96))
        };
        Ok(Records {
            exact: self.reader(self.metadata.clone(), roots.iter().copied())?,
            in_seconds: roots.iter().any(is_int96).then(second_reader).transpose()?,
        })
    }

    fn reader(
        &self,
        metadata: ArrowReaderMetadata,
        roots: impl Iterator<Item = usize>,
    ) -> Result<ParquetRecordBatchReader> {
        let columns = ProjectionMask::roots(metadata.parquet_schema(), roots);
        ParquetRecordBatchReaderBuilder::new_with_metadata(File::open(&*self.path)?, metadata)
            .with_row_groups(vec![self.number])
            .with_projection(columns)
            .with_batch_size(BATCH_ROWS)
            .build()
    }
}

impl Records {
    /// The next rows, and any INT96 columns of theirs in seconds.
    pub fn next(&mut self) -> Result<Option<(RecordBatch, Option<RecordBatch>)>> {
        let in_seconds = self.in_seconds.as_mut().and_then(Iterator::next).transpose()?;
        Ok(self.exact.next().transpose()?.map(|exact| (exact, in_seconds)))
    }
}
