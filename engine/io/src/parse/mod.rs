//! Whole records in, columns out.
//!
//! A format first finds where the wanted cells stand, and then converts them a column at a time.
//! Cells that nobody wants are not looked at.

mod columns;
mod csv;
mod digits;
pub(crate) mod header;
mod instants;
mod json;
pub(crate) mod scan;
mod span;

use std::ops::Range;

use rillway_data::connector::Reject;
use rillway_data::{Batch, Column, Field, Options, Result, Value, bail, nearest};

use self::columns::Notation;
pub use self::csv::Csv;
use self::span::Span;
use crate::cell::{self, Spelling};

/// The longest record, in bytes.
pub const MAX_RECORD: usize = 64 << 20;

/// A column to read.
#[derive(Clone, Debug)]
pub struct Slot {
    pub field: Field,
    /// For a cell that is missing or empty.
    pub default: Option<Value>,
    pub rule: Option<Rule>,
    /// In JSON, the names that lead to it. Empty if that is its own name.
    pub nesting: Vec<String>,
    /// Of a cell that comes as text. A CSV file's layout has its own.
    pub spelling: Spelling,
}

/// What an int stands for, which limits its values.
#[derive(Clone, Copy, Debug)]
pub enum Rule {
    Time,
    Diff,
}

impl Rule {
    #[inline]
    fn holds(self, n: i64) -> bool {
        match self {
            Rule::Time => n >= 0,
            Rule::Diff => n.wrapping_add(1) & !2 == 0,
        }
    }

    fn words(self) -> &'static str {
        match self {
            Rule::Time => "a time is at least 0",
            Rule::Diff => "a diff is 1 or -1",
        }
    }
}

impl Slot {
    /// One for each field, with the options `defaults`, `decimal` and `dateOrder`.
    pub fn all(fields: &[Field], options: &Options) -> Result<Vec<Slot>> {
        let spelling = Spelling::new(options)?;
        let slot = |field: &Field| Slot {
            field: field.clone(),
            default: None,
            rule: None,
            nesting: Vec::new(),
            spelling,
        };
        let mut slots: Vec<Slot> = fields.iter().map(slot).collect();
        Slot::set(&mut slots, options, ["defaults", "default"], |slot, value| {
            slot.default = Some(slot.field.ty.admit(value)?);
            Ok(())
        })?;
        Ok(slots)
    }

    /// Applies the option `paths`, which a JSON source has.
    pub fn nest(slots: &mut [Slot], options: &Options) -> Result<()> {
        Slot::set(slots, options, ["paths", "path"], |slot, path| {
            let names = match path {
                Value::Text(dotted) => {
                    dotted.split('.').map(|name| (!name.is_empty()).then(|| name.into())).collect()
                }
                Value::List(names) if !names.is_empty() => {
                    names.iter().map(|name| Some(name.as_str()?.into())).collect()
                }
                _ => None,
            };
            let Some(names) = names else {
                bail!("expected names as \"user.id\" or [\"user\", \"id\"], got {path}")
            };
            slot.nesting = names;
            Ok(())
        })
    }

    /// Reads an option that has an entry for some of the columns.
    fn set(
        slots: &mut [Slot],
        options: &Options,
        [option, entry]: [&'static str; 2],
        set: fn(&mut Slot, &Value) -> Result<()>,
    ) -> Result<()> {
        for (name, value) in options.read(option, "an object", Value::as_object)?.unwrap_or_default() {
            let Some(slot) = slots.iter_mut().find(|slot| slot.field.name == **name) else {
                let hint = nearest(name, slots.iter().map(|slot| slot.field.name.as_str()));
                bail!("there is a {entry} for \"{name}\", which is no column; {hint}");
            };
            set(slot, value).map_err(|error| error.within(format!("the {entry} of \"{name}\"")))?;
        }
        Ok(())
    }

    fn path(&self) -> &[String] {
        if self.nesting.is_empty() { std::slice::from_ref(&self.field.name) } else { &self.nesting }
    }
}

#[derive(Debug)]
pub enum Layout {
    Csv(Csv),
    JsonLines,
    /// Each line is one cell.
    Lines,
}

impl Layout {
    /// Reads records that each end with a line feed. `text` is shorter than 4 GiB.
    pub fn parse(&self, slots: &[Slot], text: &[u8]) -> Parsed {
        match self {
            Layout::Csv(csv) => csv.parse(slots, text),
            Layout::JsonLines => json::parse(slots, text),
            Layout::Lines => parse_lines(slots, text),
        }
    }
}

/// The good records as columns, one for each slot, and what is wrong with the others.
#[derive(Debug, Default)]
pub struct Parsed {
    pub columns: Vec<Column>,
    /// The line on which each row starts, from 0.
    pub lines: Vec<u32>,
    /// In the order of their lines.
    pub faults: Vec<Fault>,
}

#[derive(Debug)]
pub struct Fault {
    pub line: u32,
    pub column: Option<String>,
    pub message: String,
    pub record: String,
}

impl Fault {
    pub fn new(line: u32, column: Option<&Slot>, message: String, record: &[u8]) -> Fault {
        const SHOWN: usize = 64 << 10;
        let record = String::from_utf8_lossy(record[..record.len().min(SHOWN)].trim_ascii_end()).into();
        Fault { line, column: column.map(|slot| slot.field.name.clone()), message, record }
    }

    /// `place` names the source, and the record's position in it.
    pub fn reject(self, place: impl std::fmt::Display) -> Reject {
        let column = self.column.map(|name| format!(", column \"{name}\"")).unwrap_or_default();
        Reject { message: format!("{place}{column}: {}", self.message), record: self.record }
    }
}

/// A row, one of its slots, and what is wrong there.
type BadCell<'a> = (u32, &'a Slot, String);

impl Parsed {
    /// Turns each row that has a bad cell into one fault.
    fn without<'a>(mut self, mut bad: Vec<BadCell>, record: impl Fn(usize) -> &'a [u8]) -> Parsed {
        if bad.is_empty() {
            return self;
        }
        bad.sort_by_key(|cell| cell.0);
        bad.dedup_by_key(|cell| cell.0);
        let mut good = vec![true; self.lines.len()];
        for (row, slot, message) in bad {
            good[row as usize] = false;
            self.faults.push(Fault::new(self.lines[row as usize], Some(slot), message, record(row as usize)));
        }
        self.faults.sort_by_key(|fault| fault.line);
        let rows = Batch::rows_where(good.len(), |row| good[row]);
        self.columns.iter_mut().for_each(|column| *column = column.take(&rows));
        self.lines = rows.iter().map(|&row| self.lines[row as usize]).collect();
        self
    }
}

/// Puts a JSON text on one line. A carriage return is white space, and no more valid in a string than a line feed.
pub fn join_lines(json: &mut [u8]) {
    json.iter_mut().for_each(|byte| *byte = if *byte == b'\n' { b'\r' } else { *byte });
}

/// Where each line stands, without its ending.
fn line_ranges(text: &[u8]) -> Vec<Range<usize>> {
    let mut next = 0;
    let line = |end: usize| {
        let start = std::mem::replace(&mut next, end + 1);
        start..end - usize::from(text[start..end].ends_with(b"\r"))
    };
    memchr::memchr_iter(b'\n', text).map(line).collect()
}

fn parse_lines(slots: &[Slot], text: &[u8]) -> Parsed {
    parse_cells(slots, text, &line_ranges(text))
}

/// Reads records that are one cell each, and stand at `ranges`. Each counts as one line.
pub fn parse_cells(slots: &[Slot], text: &[u8], ranges: &[Range<usize>]) -> Parsed {
    let spans: Vec<Span> = ranges.iter().map(|range| Span::new(range.start, range.end)).collect();
    let mut bad = Vec::new();
    let columns = slots.iter().map(|slot| columns::read(&Bare, slot, text, &spans, &mut bad)).collect();
    let parsed = Parsed { columns, lines: (0..ranges.len() as u32).collect(), faults: Vec::new() };
    parsed.without(bad, |row| &text[ranges[row].clone()])
}

struct Bare;

impl Notation for Bare {
    fn verbatim(&self, _: &[u8], span: Span) -> Option<Span> {
        Some(span).filter(|span| span.len() > 0)
    }

    fn value(&self, slot: &Slot, cell: &[u8]) -> Result<Value> {
        match &slot.default {
            Some(default) if cell.is_empty() => Ok(default.clone()),
            _ => cell::parse(&slot.field.ty, utf8(cell)?, slot.spelling),
        }
    }
}

fn utf8(cell: &[u8]) -> Result<&str> {
    str::from_utf8(cell)
        .or_else(|_| bail!("the text is not valid in its encoding, which is UTF-8 unless the option encoding names another, such as \"windows-1252\""))
}
