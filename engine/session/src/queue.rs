//! The rows that the script has sent to an input, checked and waiting for their epochs.

use std::collections::{BTreeMap, VecDeque};

use rillway_data::connector::{Reject, Time};
use rillway_data::{Batch, Column, Field, Result, Value};

use crate::Request;
use crate::message::{faults, items, number};

/// The columns of a request as `fields`, and the first fault of each row that has one.
pub fn admit(request: Request, fields: &[Field]) -> (Vec<Column>, BTreeMap<usize, String>) {
    let mut failed = faults(&request.detail);
    let columns = request.columns.into_iter().zip(fields).map(|(cells, field)| {
        cells.admit(&field.ty, |row, message| {
            failed.entry(row).or_insert_with(|| format!("field {:?}: {message}", field.name));
        })
    });
    (columns.collect(), failed)
}

#[derive(Default)]
pub struct Epoch {
    pub batch: Batch,
    pub rejects: Vec<Reject>,
    pub time: Option<Time>,
    /// As the script counts it.
    pub weight: usize,
}

#[derive(Default)]
pub struct Queue {
    fields: Vec<Field>,
    pub epochs: VecDeque<Epoch>,
    received: usize,
    pub ended: bool,
}

impl Queue {
    pub fn new(fields: Vec<Field>) -> Queue {
        Queue { fields, ..Queue::default() }
    }

    /// Takes a `feed` request.
    pub fn push(&mut self, request: Request) -> Result<()> {
        let sizes: Vec<usize> = items(&request.detail, "sizes").iter().map(number).collect::<Result<_>>()?;
        let time = request.detail.get("time").and_then(Value::as_int);
        let (mut columns, failed) = admit(request, &self.fields);
        let diffs = columns.pop_if(|_| time.is_some()).map(|diffs| diffs.as_ints().to_vec());
        let rows = Batch::new(columns, diffs.unwrap_or_else(|| vec![1; sizes.iter().sum()]));
        let mut start = 0;
        for size in sizes {
            let reject = |(row, message): (&usize, &String)| Reject {
                message: format!("fromIterable, row {}: {message}", self.received + row + 1),
                record: self.show(&rows, *row),
            };
            let rejects: Vec<Reject> = failed.range(start..start + size).map(reject).collect();
            let mut batch = rows.slice(start..start + size);
            if !rejects.is_empty() {
                batch = batch.filter(|row| !failed.contains_key(&(start + row)));
            }
            self.epochs.push_back(Epoch { batch, rejects, time, weight: size.max(1) });
            start += size;
        }
        self.received += start;
        Ok(())
    }

    pub fn end(&mut self) {
        self.ended = true;
    }

    fn show(&self, rows: &Batch, row: usize) -> String {
        let cells = self.fields.iter().zip(&rows.columns);
        Value::object(cells.map(|(field, column)| (&*field.name, field.ty.plain(&column.value(row)))))
            .to_string()
    }
}
