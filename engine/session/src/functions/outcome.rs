//! What a host runs, and what it brings back.

use std::sync::Arc;

use rillway_core::Fault;
use rillway_data::connector::Millis;
use rillway_data::{Column, Error, Type, Value};

/// Rows to call a function on: once for each, or if `batched` once with whole columns.
#[derive(Clone, Debug)]
pub struct Call {
    pub id: u64,
    /// The script's number for the function.
    pub function: i64,
    pub arguments: Vec<Arc<Column>>,
    pub types: Arc<[Type]>,
    pub returns: Type,
    pub rows: usize,
    pub batched: bool,
    /// When it times out. Its time is running, so start it before asking for the next call.
    pub deadline: Option<Millis>,
    /// Whether a failure will end the run. The host may then leave out the rows after one.
    pub fatal: bool,
}

/// One cell for each row of a call, and a fault for each cell that is an error.
pub struct Outcome {
    pub results: Column,
    pub faults: Vec<Fault>,
}

impl Outcome {
    pub fn new(returns: &Type) -> Outcome {
        Outcome { results: Column::empty(returns), faults: Vec::new() }
    }

    pub fn failed(returns: &Type, rows: usize, message: &str) -> Outcome {
        let mut outcome = Outcome::new(returns);
        (0..rows).for_each(|_| outcome.push_failure(message.into()));
        outcome
    }

    /// Adds a result as JavaScript holds it. One of the wrong type is a failure.
    pub fn push_plain(&mut self, returns: &Type, plain: &Value) {
        match returns.admit(plain) {
            Ok(value) => self.results.push(value),
            Err(error) => self.push_failure(format!("the function's result is wrong: {error}")),
        }
    }

    pub fn push_failure(&mut self, message: String) {
        self.faults.push(Fault { row: self.results.len() as _, message });
        self.results.push(Value::Error);
    }

    /// Adds the outcome of the next rows.
    pub fn append(&mut self, next: Outcome) {
        let before = self.results.len() as u32;
        self.faults.extend(next.faults.into_iter().map(|fault| Fault { row: before + fault.row, ..fault }));
        if before == 0 { self.results = next.results } else { self.results.append(&next.results) }
    }

    /// The first failure, as the cause of a run's end.
    pub(crate) fn cause(&self, arguments: &[Arc<Column>], types: &[Type]) -> Option<Error> {
        let Fault { row, message } = self.faults.first()?;
        let cells = arguments.iter().zip(types).filter(|(column, _)| (*row as usize) < column.len());
        let cells: Vec<Value> = cells.map(|(column, ty)| ty.plain(&column.value(*row as usize))).collect();
        Some(format!("the function failed: {message}, for the arguments {}", Value::from(cells)).into())
    }

    /// A reply of the wrong length says nothing about any row.
    pub(super) fn of_length(self, returns: &Type, rows: usize) -> Outcome {
        match self.results.len() {
            given if given == rows => self,
            given => {
                Outcome::failed(returns, rows, &format!("the function gave {given} results for {rows} rows"))
            }
        }
    }

    pub(super) fn into_cells(self) -> Vec<Result<Value, String>> {
        let mut cells: Vec<_> = self.results.values().map(Ok).collect();
        for fault in self.faults {
            cells[fault.row as usize] = Err(fault.message);
        }
        cells
    }
}
