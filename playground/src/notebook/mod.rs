//! A notebook is a list of cells, and nothing else: dropped data and components become code.

pub mod document;
mod dropped;
pub mod file;
pub mod guides;
pub mod link;
pub mod route;
pub mod sheet;
pub mod shelf;

use std::rc::Rc;

use serde::{Deserialize, Serialize};

pub use dropped::{Dropped, check_size};

pub type CellId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Code,
    Markdown,
}

/// A way to look at a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Rows,
    Updates,
    Chart,
    Time,
}

impl Mode {
    pub const ALL: [Mode; 4] = [Mode::Rows, Mode::Updates, Mode::Chart, Mode::Time];

    pub fn name(self) -> &'static str {
        match self {
            Mode::Rows => "rows",
            Mode::Updates => "updates",
            Mode::Chart => "chart",
            Mode::Time => "time",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    pub id: CellId,
    pub kind: Kind,
    pub source: Rc<str>,
    /// How its tables are shown at first, in order.
    pub modes: Vec<Mode>,
}

/// A field of a markdown table in a cell's text. Both count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Place {
    pub cell: CellId,
    pub line: usize,
    pub field: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Write(CellId, Rc<str>),
    Insert {
        at: usize,
        kind: Kind,
        source: Rc<str>,
    },
    Restore {
        at: usize,
        cell: Cell,
    },
    Remove(CellId),
    Move {
        cell: CellId,
        by: isize,
    },
    /// Gives a recorded event another time of arrival.
    Retime(Place, u64),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Notebook {
    pub cells: Vec<Cell>,
    next_id: CellId,
}

impl Notebook {
    /// Its first heading.
    pub fn title(&self) -> &str {
        let prose = self.cells.iter().filter(|cell| cell.kind == Kind::Markdown);
        let heading = prose.flat_map(|cell| cell.source.lines()).find_map(|line| line.strip_prefix("# "));
        heading.map(str::trim).filter(|title| !title.is_empty()).unwrap_or("Untitled")
    }

    pub fn code(&self) -> impl Iterator<Item = &Cell> {
        self.cells.iter().filter(|cell| cell.kind == Kind::Code)
    }

    /// The id that the next new cell will get.
    pub fn next_id(&self) -> CellId {
        self.next_id
    }

    pub fn position(&self, id: CellId) -> Option<usize> {
        self.cells.iter().position(|cell| cell.id == id)
    }

    /// A change to a cell that is gone does nothing.
    pub fn apply(&mut self, change: Change) -> Option<()> {
        match change {
            Change::Write(id, source) => self.cell(id)?.source = source,
            Change::Insert { at, kind, source } => self.insert(at, kind, source, Vec::new()),
            Change::Restore { at, cell } => self.insert(at, cell.kind, cell.source, cell.modes),
            Change::Remove(id) => drop(self.cells.remove(self.position(id)?)),
            Change::Move { cell, by } => {
                let from = self.position(cell)?;
                let to = from.checked_add_signed(by).filter(|&to| to < self.cells.len())?;
                self.cells.swap(from, to);
            }
            Change::Retime(place, time) => {
                let cell = self.cell(place.cell)?;
                cell.source = retimed(&cell.source, place, time)?.into();
            }
        }
        Some(())
    }

    fn cell(&mut self, id: CellId) -> Option<&mut Cell> {
        self.cells.iter_mut().find(|cell| cell.id == id)
    }

    fn insert(&mut self, at: usize, kind: Kind, source: Rc<str>, modes: Vec<Mode>) {
        self.cells.insert(at.min(self.cells.len()), Cell { id: self.next_id, kind, source, modes });
        self.next_id += 1;
    }
}

fn retimed(source: &str, place: Place, time: u64) -> Option<String> {
    let mut lines: Vec<String> = source.split('\n').map(String::from).collect();
    let line = lines.get_mut(place.line)?;
    let mut fields: Vec<String> = line.split('|').map(String::from).collect();
    let field = fields.get_mut(place.field)?;
    let old = field.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?;
    *field = field.replacen(old, &time.to_string(), 1);
    *line = fields.join("|");
    Some(lines.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retiming_touches_one_field_and_a_stale_place_touches_nothing() {
        let mut notebook = file::parse("f(`\n t | __time__\n 4 | 4`);");
        notebook.apply(Change::Retime(Place { cell: 0, line: 2, field: 1 }, 12));
        notebook.apply(Change::Retime(Place { cell: 0, line: 1, field: 1 }, 14));
        notebook.apply(Change::Retime(Place { cell: 0, line: 9, field: 1 }, 16));
        assert_eq!(&*notebook.cells[0].source, "f(`\n t | __time__\n 4 | 12`);");
    }
}
