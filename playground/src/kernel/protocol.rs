//! What the page and the worker say to each other, as JSON.
//!
//! After each [`Command::Run`] the worker sends an [`Outline`]. From then on it sends a [`Frame`] whenever something
//! has changed and the page has drawn the last one. A frame holds only the rows in sight.
//!
//! The notebook's code can forge any report. So none may make the page fail, and none is ever read as markup.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::notebook::{CellId, Mode, Place};

/// A table keeps its number until its cell runs again.
pub type TableId = u32;
pub type ViewerId = u32;

#[derive(Clone, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Command {
    /// With `afresh`, every cell runs again, the timeline starts over, and edits to tables are undone.
    Run {
        cells: Vec<Code>,
        afresh: bool,
    },
    Play {
        playing: bool,
        speed: f64,
    },
    Step,
    Seek {
        position: u32,
    },
    End,
    Watch {
        viewer: ViewerId,
        watch: Option<Watch>,
    },
    Tune {
        table: TableId,
        pace: Pace,
    },
    /// Without an id it adds a row, and without cells it deletes one. The cells are texts by column name.
    Edit {
        table: TableId,
        id: Option<String>,
        cells: Option<Vec<(String, String)>>,
    },
    Download {
        table: TableId,
    },
    Check,
    Drawn,
}

#[derive(Clone, PartialEq, Serialize)]
pub struct Code {
    pub id: CellId,
    pub source: Rc<str>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
pub struct Watch {
    pub table: TableId,
    pub mode: Mode,
    pub first: u32,
    pub count: u32,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Pace {
    pub rate: f64,
    pub disorder: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Report {
    /// Asks for one of the npm package's files.
    File(String),
    Vocabulary(BTreeMap<String, Vec<String>>),
    /// Shows that the worker is not stuck.
    Received(()),
    Outline(Outline),
    Frame(Frame),
    Sheet {
        columns: Vec<Column>,
        rows: Vec<Vec<String>>,
    },
    Checked(Check),
    Refused(String),
    Crashed(String),
}

#[derive(Default, PartialEq, Deserialize)]
pub struct Outline {
    pub cells: Vec<Evaluated>,
    pub tables: Vec<Rc<Card>>,
    pub graph: Graph,
}

impl Outline {
    pub fn table(&self, number: TableId) -> Option<&Rc<Card>> {
        self.tables.iter().find(|card| card.number == number)
    }
}

#[derive(PartialEq, Deserialize)]
pub struct Evaluated {
    pub id: CellId,
    pub declares: Vec<String>,
    pub outputs: Vec<Output>,
}

#[derive(PartialEq, Deserialize)]
pub struct Output {
    pub table: TableId,
    /// Whether it came from `printUpdates`.
    pub updates: bool,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub number: TableId,
    pub name: Option<String>,
    /// The method that made it.
    pub call: String,
    pub columns: Vec<Column>,
    /// A table inside a loop has no rows to show.
    pub watched: bool,
    pub editable: bool,
    pub temporal: bool,
    pub pace: Option<Pace>,
}

impl Card {
    pub fn title(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.call)
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub r#type: String,
    pub numeric: bool,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Graph {
    pub is_sideways: bool,
    pub width: f64,
    pub height: f64,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

/// `x` and `y` are its middle.
#[derive(PartialEq, Deserialize)]
pub struct Node {
    pub table: TableId,
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

/// `x` and `y` are the middle of its label.
#[derive(PartialEq, Deserialize)]
pub struct Edge {
    pub from: TableId,
    pub points: Vec<Point>,
    pub x: f64,
    pub y: f64,
}

#[derive(PartialEq, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(Default, PartialEq, Deserialize)]
pub struct Frame {
    pub timeline: Timeline,
    pub views: BTreeMap<ViewerId, View>,
    pub activity: BTreeMap<TableId, Activity>,
    pub logs: BTreeMap<CellId, Vec<String>>,
    pub problems: Vec<Problem>,
}

/// Epochs are numbered from 1. Those before `first` are no longer kept.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Timeline {
    pub first: u32,
    pub last: u32,
    pub position: u32,
    pub time: Option<f64>,
    pub inputs: Inputs,
    pub late_rows: f64,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Inputs {
    #[default]
    Flowing,
    Waiting,
    Ended,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
pub struct Activity {
    /// The updates that left the table in this epoch.
    pub crossed: f64,
    pub state: f64,
}

#[derive(Clone, PartialEq, Deserialize)]
pub struct Problem {
    pub cell: Option<CellId>,
    pub line: Option<u32>,
    pub message: String,
}

#[derive(Clone, PartialEq, Deserialize)]
pub struct View {
    pub mode: Mode,
    pub content: Content,
}

#[derive(Clone, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    Grid(Rc<Grid>),
    Plot(Rc<Plot>),
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Grid {
    /// The times of lines are the epochs' times in a recording, and else their numbers.
    pub is_recorded: bool,
    pub columns: Vec<Column>,
    /// How many rows the table has, and how many of those the worker keeps.
    pub rows: f64,
    pub kept: f64,
    /// How many lines there are, and the first of those in `lines`.
    pub total: u32,
    pub first: u32,
    pub lines: Vec<Line>,
}

/// A row, or what became of it at `time`.
#[derive(Clone, PartialEq, Deserialize)]
pub struct Line {
    pub id: String,
    pub old: Option<Vec<Datum>>,
    pub new: Option<Vec<Datum>>,
    pub time: Option<f64>,
}

#[derive(Clone, PartialEq, Deserialize)]
#[serde(untagged)]
pub enum Datum {
    Null,
    Text(String),
    Error { error: String },
}

impl Datum {
    pub fn text(&self) -> Option<&str> {
        if let Datum::Text(text) = self { Some(text) } else { None }
    }
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plot {
    pub column: String,
    /// Datetimes are given in seconds.
    pub is_datetime: bool,
    /// Arrivals are the epochs' times in a recording, and else their numbers.
    pub is_recorded: bool,
    pub arrivals: Vec<f64>,
    pub events: Vec<Event>,
    pub windows: Vec<Window>,
    /// For each input that has one: its value after each arrival.
    pub watermarks: Vec<Vec<(f64, f64)>>,
}

#[derive(PartialEq, Deserialize)]
pub struct Event {
    pub arrival: f64,
    pub time: f64,
    /// 1 for the right side of a join.
    pub side: u8,
    pub label: String,
    /// A short name.
    pub tag: Option<String>,
    pub fate: Fate,
    /// Where its arrival is written, if it can be moved.
    pub place: Option<Place>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Counted,
    Held,
    Late,
    Forgotten,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Window {
    pub start: f64,
    pub end: f64,
    pub closed_at: Option<f64>,
}

#[derive(PartialEq, Deserialize)]
pub struct Check {
    pub epoch: u32,
    pub verdicts: Vec<Verdict>,
}

#[derive(PartialEq, Deserialize)]
pub struct Verdict {
    pub name: String,
    pub outcome: Outcome,
    pub detail: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Same,
    Differs,
    Skipped,
}
