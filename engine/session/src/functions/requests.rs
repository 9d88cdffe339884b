//! Requests whose rows are answered one by one, and the answers that are whole.

use std::collections::{HashMap, VecDeque};

use rillway_core::{CallAnswer, Ticket};
use rillway_data::{Type, Value};

use super::Outcome;

/// Who gets an answer.
#[derive(Clone, Copy)]
pub(super) struct Asker {
    pub origin: usize,
    pub ticket: Ticket,
}

/// One row of an open request.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub request: u64,
    pub row: usize,
}

struct Open {
    asker: Asker,
    returns: Type,
    cells: Vec<Result<Value, String>>,
    missing: usize,
}

#[derive(Default)]
pub(super) struct Requests {
    open: HashMap<u64, Open>,
    pub answers: VecDeque<(usize, CallAnswer)>,
}

impl Requests {
    pub fn open(&mut self, request: u64, asker: Asker, returns: Type, rows: usize) {
        self.open.insert(request, Open { asker, returns, cells: vec![Ok(Value::Null); rows], missing: rows });
    }

    /// Forgets the requests of `origin`, and tells whether it had any.
    pub fn abandon(&mut self, origin: usize) -> bool {
        let before = self.open.len();
        self.open.retain(|_, open| open.asker.origin != origin);
        self.open.len() < before
    }

    pub fn awaits(&self, cells: &[Cell]) -> bool {
        cells.iter().any(|cell| self.open.contains_key(&cell.request))
    }

    pub fn fill(&mut self, cell: Cell, result: Result<Value, String>) {
        let Some(open) = self.open.get_mut(&cell.request) else { return };
        open.cells[cell.row] = result;
        open.missing -= 1;
        if open.missing == 0
            && let Some(whole) = self.open.remove(&cell.request)
        {
            let mut outcome = Outcome::new(&whole.returns);
            for cell in whole.cells {
                match cell {
                    Ok(value) => outcome.results.push(value),
                    Err(message) => outcome.push_failure(message),
                }
            }
            self.answer(whole.asker, outcome);
        }
    }

    pub fn answer(&mut self, asker: Asker, Outcome { results, faults }: Outcome) {
        self.answers.push_back((asker.origin, CallAnswer { ticket: asker.ticket, results, faults }));
    }
}
