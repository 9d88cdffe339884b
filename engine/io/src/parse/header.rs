//! Finds a CSV file's header, and with it the delimiter, by looking for the schema's names.

use std::collections::BTreeMap;

use rillway_data::{Options, Result, Value, bail, nearest};

use super::csv::{self, Csv};
use super::scan::Separator;
use super::{Slot, scan};
use crate::cell::{Decimal, Spelling};
use crate::encode;

/// How many lines of titles may stand above the header without `skipRows`.
const TITLE_LINES: usize = 20;

/// What the user said of a CSV source.
#[derive(Clone, Debug)]
pub struct Dialect {
    delimiter: Option<u8>,
    spelling: Spelling,
    skip_rows: Option<usize>,
    escape_formulas: bool,
}

pub enum Search {
    /// With the offset of the first record.
    Found(Csv, usize),
    /// More lines may still bring it. Holds what to say if none come, unless the file is blank.
    Pending(Option<String>),
}

/// A line that may be the header.
#[derive(Default)]
struct Candidate {
    names: Vec<String>,
    delimiter: u8,
    end: usize,
    /// How many of the schema's names it has, and whether the others have defaults.
    found: usize,
    fits: bool,
}

impl Dialect {
    pub fn new(options: &Options) -> Result<Dialect> {
        Ok(Dialect {
            delimiter: encode::delimiter(options)?,
            spelling: Spelling::new(options)?,
            skip_rows: options.count("skipRows", 0)?,
            escape_formulas: options.flag("escapeFormulas")?.unwrap_or(true),
        })
    }

    /// Searches the start of a file. `complete` says that no more of it is there for now.
    pub fn search(&self, slots: &[Slot], text: &[u8], complete: bool) -> Result<Search> {
        let usual = if self.spelling.decimal == Decimal::Comma { b";,\t|" } else { b",;\t|" };
        let delimiters = self.delimiter.as_ref().map_or(&usual[..], std::slice::from_ref);
        let most = if self.skip_rows.is_some() { 1 } else { TITLE_LINES + 1 };
        let mut lines = text.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"));
        let mut start: usize = lines.by_ref().take(self.skip_rows.unwrap_or(0)).map(<[u8]>::len).sum();
        let (mut best, mut tried) = (Candidate::default(), 0);
        for line in lines {
            let at = start;
            start += line.len();
            if line.iter().all(|byte| byte.is_ascii_whitespace() || delimiters.contains(byte)) {
                continue;
            }
            // A line that fits only thanks to defaults may be a title, so a brief look at the next ones follows.
            let record = if best.fits { line } else { &text[at..] };
            for &delimiter in delimiters {
                let Some((names, end)) = self.names(record, delimiter) else { continue };
                let matches = matches(slots, &names);
                let found = matches.iter().filter(|(_, places)| !places.is_empty()).count();
                let fits = found > 0
                    && matches.iter().all(|(slot, places)| !places.is_empty() || slot.default.is_some());
                if (fits, found) > (best.fits, best.found)
                    || (tried == 0 && best.found == 0 && names.len() > best.names.len())
                {
                    best = Candidate { names, delimiter, end: at + end, found, fits };
                }
            }
            tried += 1;
            if tried == most || (best.fits && best.found == slots.len()) {
                break;
            }
        }
        let Candidate { names, delimiter, end, found, fits } = best;
        if fits {
            return Ok(Search::Found(self.layout(&matches(slots, &names), &names, delimiter)?, end));
        } else if tried == 0 {
            let is_skipped = text.ends_with(b"\n") && !text.trim_ascii().is_empty();
            let rows = self.skip_rows.filter(|_| is_skipped);
            return Ok(Search::Pending(
                rows.map(|rows| format!("no header follows the {rows} lines of skipRows")),
            ));
        }
        match missing(slots, &names) {
            message if tried == most || (complete && (tried > 1 || 2 * found > slots.len())) => {
                Err(message.into())
            }
            message => Ok(Search::Pending(Some(message))),
        }
    }

    /// The cells of the first record, and where it ends.
    fn names(&self, text: &[u8], delimiter: u8) -> Option<(Vec<String>, usize)> {
        let split = |is_padded| self.split(text, Separator { delimiter, is_padded });
        split(true).filter(|(names, _)| is_padded(names)).or_else(|| split(false))
    }

    fn split(&self, text: &[u8], separator: Separator) -> Option<(Vec<String>, usize)> {
        let starts = scan::cells(text, separator).starts;
        let cells = 1 + starts[1..].iter().position(|&start| text[start as usize - 1] == b'\n')?;
        let name = |number| {
            let cell = String::from_utf8_lossy(&text[csv::cell(text, &starts, number).range()]);
            let bare = if separator.is_padded { cell.trim_start_matches(' ') } else { &cell };
            let name = csv::unquote(bare, self.escape_formulas).unwrap_or(bare.into());
            [&cell[..cell.len() - bare.len()], &name].concat()
        };
        Some(((0..cells).map(name).collect(), starts[cells] as usize))
    }

    fn layout(&self, matches: &[(&Slot, Vec<usize>)], names: &[String], delimiter: u8) -> Result<Csv> {
        let mut places: Vec<(String, usize)> = Vec::new();
        for (slot, found) in matches {
            let name = &slot.field.name;
            match found[..] {
                [] => {}
                [place] => match places.iter().find(|other| other.1 == place) {
                    Some((other, _)) => {
                        bail!("the header has one column for both \"{other}\" and \"{name}\"")
                    }
                    None => places.push((name.clone(), place)),
                },
                _ => bail!("the header has more than one column \"{name}\""),
            }
        }
        // Semicolons are the habit where commas mark decimals.
        let decimal = match self.spelling.decimal {
            Decimal::LikelyPoint if delimiter == b';' => Decimal::Unknown,
            given => given,
        };
        let last_name = names.iter().rposition(|name| !name.trim().is_empty());
        Ok(Csv {
            delimiter,
            named: 1 + places.iter().map(|place| place.1).chain(last_name).max().unwrap_or(0),
            places,
            width: names.len(),
            is_padded: is_padded(names),
            spelling: Spelling { decimal, ..self.spelling },
            escape_formulas: self.escape_formulas,
        })
    }
}

fn is_padded(names: &[String]) -> bool {
    names.len() > 1 && names[1..].iter().all(|name| name.starts_with(' '))
}

/// Each slot's first two columns: those with exactly its name, or else those that differ in case, spaces, `_` and `-`.
fn matches<'a>(slots: &'a [Slot], names: &[String]) -> Vec<(&'a Slot, Vec<usize>)> {
    let places = |spell: fn(&str) -> String| {
        let mut wanted: BTreeMap<_, _> =
            slots.iter().map(|slot| (spell(&slot.field.name), Vec::new())).collect();
        for (place, name) in names.iter().enumerate() {
            if let Some(places) = wanted.get_mut(&spell(name)).filter(|places| places.len() < 2) {
                places.push(place);
            }
        }
        slots.iter().map(move |slot| wanted[&spell(&slot.field.name)].clone())
    };
    let fold = |name: &str| {
        name.chars()
            .filter(|c| !c.is_whitespace() && !"_-\"".contains(*c))
            .flat_map(char::to_lowercase)
            .collect()
    };
    let both = places(str::to_owned).zip(places(fold));
    slots.iter().zip(both.map(|(exact, near)| if exact.is_empty() { near } else { exact })).collect()
}

fn missing(slots: &[Slot], names: &[String]) -> String {
    if names.iter().any(|name| name.contains(|c: char| c.is_control() && !c.is_whitespace())) {
        return "the file is not text; save a spreadsheet as CSV, end a gzip file's name with .gz, or set the option encoding".into();
    }
    let lacking = matches(slots, names).into_iter().filter(|(_, places)| places.is_empty());
    let slot = lacking.map(|(slot, _)| slot).min_by_key(|slot| slot.default.is_some());
    let name = slot.map_or("", |slot| &slot.field.name);
    let shown = Value::List(names.iter().map(|name| name.as_str().into()).collect());
    let hint = nearest(name, names.iter().map(String::as_str).filter(|name| name.len() < 200));
    let hint = if names.iter().any(|name| name.contains(char::REPLACEMENT_CHARACTER)) {
        "it is not UTF-8, so set the option encoding, such as to \"windows-1252\""
    } else if hint.starts_with("did") {
        &hint
    } else {
        "see the options delimiter, skipRows, encoding and defaults"
    };
    format!("the header {shown} has no column \"{name}\"; {hint}")
}
