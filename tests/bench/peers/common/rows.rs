//! Reads a table's rows in the form that the input folder's `layout.json` gives.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Take};
use std::path::Path;

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

pub const BUFFER_BYTES: usize = 1 << 16;

#[derive(Deserialize)]
pub struct Table {
    file: String,
    nested: bool,
    padding: Vec<String>,
    #[allow(dead_code, reason = "only one of the peers has the long plan")]
    pub chained: Option<String>,
}

/// Slice `index` of a file cut at line ends into `of` slices.
#[derive(Clone, Copy)]
pub struct Part {
    pub index: usize,
    pub of: usize,
}

/// The cells of a row, numbered as in the plain file. A null is empty text, or the number 0.
pub struct Row {
    cells: csv::ByteRecord,
    first: usize,
}

impl Row {
    pub fn text(&self, column: usize) -> &str {
        std::str::from_utf8(&self.cells[self.first + column]).unwrap()
    }

    pub fn float(&self, column: usize) -> f64 {
        match self.text(column) {
            "" => 0.0,
            text => text.parse().unwrap(),
        }
    }

    pub fn int(&self, column: usize) -> i64 {
        let (sign, digits) = match &self.cells[self.first + column] {
            [b'-', digits @ ..] => (-1, digits),
            digits => (1, digits),
        };
        sign * digits.iter().fold(0, |value, digit| {
            assert!(digit.is_ascii_digit());
            value * 10 + i64::from(digit - b'0')
        })
    }
}

pub struct Rows {
    pub row: Row,
    format: Format,
}

enum Format {
    Csv(csv::Reader<Take<File>>),
    Nested(JsonLines),
}

impl Rows {
    pub fn open(folder: &Path, table: &Table, part: Part) -> Self {
        let format = if table.nested {
            Format::Nested(JsonLines::open(folder, table, part))
        } else {
            let mut csv = csv::ReaderBuilder::new();
            csv.has_headers(part.index == 0).buffer_capacity(BUFFER_BYTES);
            Format::Csv(csv.from_reader(slice(folder, table, part)))
        };
        Self { row: Row { cells: csv::ByteRecord::new(), first: table.padding.len() / 2 }, format }
    }

    /// Reads the next row, if there is one.
    pub fn advance(&mut self) -> bool {
        let cells = &mut self.row.cells;
        match &mut self.format {
            Format::Csv(reader) => reader.read_byte_record(cells).unwrap(),
            Format::Nested(lines) => {
                let Some(Envelope { epoch, diff, payload }) = lines.next::<Envelope<Values>>() else {
                    return false;
                };
                cells.clear();
                for value in epoch.into_iter().chain(payload.record.0).chain(diff).map(RawValue::get) {
                    let text = value.starts_with('"').then(|| serde_json::from_str(value).unwrap());
                    cells.push_field(text.unwrap_or(value).as_bytes());
                }
                true
            }
        }
    }
}

pub fn words<T>(
    folder: &Path,
    table: &Table,
    part: Part,
    own: impl Fn(&str) -> T,
) -> impl FnMut() -> Option<T> {
    #[derive(Deserialize)]
    struct Record<'a> {
        word: Option<&'a str>,
    }
    let (mut lines, nested) = (JsonLines::open(folder, table, part), table.nested);
    move || {
        let record: Record =
            if nested { lines.next::<Envelope<_>>()?.payload.record } else { lines.next()? };
        Some(own(record.word.unwrap_or_default()))
    }
}

struct JsonLines {
    reader: BufReader<Take<File>>,
    line: String,
}

impl JsonLines {
    fn open(folder: &Path, table: &Table, part: Part) -> Self {
        Self {
            reader: BufReader::with_capacity(BUFFER_BYTES, slice(folder, table, part)),
            line: String::new(),
        }
    }

    fn next<'a, T: Deserialize<'a>>(&'a mut self) -> Option<T> {
        self.line.clear();
        (self.reader.read_line(&mut self.line).unwrap() > 0)
            .then(|| serde_json::from_str(&self.line).unwrap())
    }
}

#[derive(Deserialize)]
struct Envelope<'a, R> {
    #[serde(borrow)]
    epoch: Option<&'a RawValue>,
    #[serde(borrow)]
    diff: Option<&'a RawValue>,
    payload: Payload<R>,
}

#[derive(Deserialize)]
struct Payload<R> {
    record: R,
}

/// The values of an object, in order and not yet parsed.
struct Values<'a>(Vec<&'a RawValue>);

impl<'a> Deserialize<'a> for Values<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Values(Vec::with_capacity(16)))
    }
}

impl<'a> Visitor<'a> for Values<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut object: A) -> Result<Self, A::Error> {
        while let Some((IgnoredAny, value)) = object.next_entry()? {
            self.0.push(value);
        }
        Ok(self)
    }
}

fn slice(folder: &Path, table: &Table, part: Part) -> Take<File> {
    let mut file = File::open(folder.join(&table.file)).expect(&table.file);
    let size = file.metadata().unwrap().len();
    let mut boundary = |index: usize| {
        if index == 0 {
            return 0;
        }
        let near = file.seek(SeekFrom::Start(size * index as u64 / part.of as u64)).unwrap();
        near + BufReader::new(&file).skip_until(b'\n').unwrap() as u64
    };
    let (start, end) = (boundary(part.index), boundary(part.index + 1));
    file.seek(SeekFrom::Start(start)).unwrap();
    file.take(end - start)
}
