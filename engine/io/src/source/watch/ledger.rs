//! A watch, as checkpoints keep it: a journal of its files and of the text that it may have to take back,
//! and a position with the work that is under way.

use std::collections::BTreeMap;
use std::sync::Arc;

use rillway_data::connector::{Millis, from_saved, to_saved};
use rillway_data::{Diff, Id, Result, Value, wire};

use super::Watch;
use super::followed::Followed;
use crate::files::is_gzip;
use crate::parse::Layout;
use crate::parse::scan::{self, count_lines};
use crate::source::Settings;
use crate::source::piece::Piece;
use crate::source::records::{Block, Place, Records, layout};
use crate::{FileKind, Stat};

/// About what a file's entry takes.
const FILE_BYTES: usize = 400;

/// Files are known by their serial numbers.
enum Entry {
    File(u64, Summary, Place),
    Kept(u64, SavedPiece),
    Gone(u64),
    Generation(String, u64),
    /// Follows the file's entry, if it is known.
    Birth(u64, i64),
}

wire!(enum Entry { 0 => File(a, b, c), 1 => Kept(a, b), 2 => Gone(a), 3 => Generation(a, b), 4 => Birth(a, b) });

/// What tells whether a file's entry must be written again.
#[derive(Clone, PartialEq)]
struct Summary {
    path: Arc<str>,
    stat: Stat,
    origin: Id,
    unpacked: u64,
    is_unread: bool,
    is_broken: bool,
}

wire!(struct Summary { path, stat, origin, unpacked, is_unread, is_broken });
wire!(struct Stat { kind, identity, size, modified });
wire!(enum FileKind { 0 => File, 1 => Folder, 2 => Other });

pub struct SavedPiece {
    text: Vec<u8>,
    header: Arc<[u8]>,
    path: Arc<str>,
    origin: Id,
    line: u64,
    position: i64,
    sign: Diff,
}

wire!(struct SavedPiece { text, header, path, origin, line, position, sign });

impl SavedPiece {
    pub fn of(piece: &Piece) -> SavedPiece {
        let Piece { origin, line, position, sign, .. } = *piece;
        let (header, path) = (piece.block.header.clone(), piece.path.clone());
        SavedPiece { text: piece.text().to_vec(), header, path, origin, line, position, sign }
    }

    fn restore(self, settings: &Settings) -> Result<Piece> {
        let SavedPiece { text, header, path, origin, line, position, sign } = self;
        let layout =
            layout(settings, &header)?.ok_or_else(|| format!("{path} was saved without a header"))?;
        let starts = match &*layout {
            Layout::Csv(csv) if settings.time.is_some() => Some(scan::records(&text, csv.separator()).starts),
            _ => None,
        };
        let (range, lines) = (0..text.len(), count_lines(&text));
        let block = Arc::new(Block { text, layout, header, starts, line, lines });
        Ok(Piece { block, range, path, origin, line, position, sign })
    }
}

pub struct Position {
    /// Supplied, and not yet read.
    next: Option<SavedPiece>,
    retractions: Vec<SavedPiece>,
    lines: i64,
    serials: u64,
}

wire!(struct Position { next, retractions, lines, serials });

/// What the journal holds already.
#[derive(Default)]
pub struct Ledger {
    /// With the birth, and the number of kept pieces.
    files: BTreeMap<u64, ((Summary, Option<i64>), usize)>,
    generations: BTreeMap<String, u64>,
}

impl Watch {
    pub fn position(&self, next: Option<&Piece>) -> Position {
        Position {
            next: next.filter(|piece| !piece.range.is_empty()).map(SavedPiece::of),
            retractions: self.retractions.iter().map(SavedPiece::of).collect(),
            lines: self.position,
            serials: self.serials,
        }
    }

    pub fn kept_bytes(&self) -> usize {
        let text = self.followed.iter().flat_map(|file| &file.kept).map(|piece| piece.range.len());
        text.sum::<usize>() + FILE_BYTES * (self.followed.len() + self.generations.len())
    }

    pub fn save(&mut self, whole: bool) -> Vec<Value> {
        self.has_unsaved_moves = false;
        if whole {
            self.ledger = Ledger::default();
        }
        let (mut before, mut entries) = (std::mem::take(&mut self.ledger.files), Vec::new());
        let mut write = |entry: Entry| entries.push(to_saved(&entry));
        for (number, file) in self.followed.iter().enumerate() {
            let Followed { serial, stat, origin, is_broken, .. } = *file;
            let (path, is_unread) = (file.path.clone(), self.unread.binary_search(&number).is_ok());
            let summary =
                Summary { path, stat, origin, unpacked: file.records.unpacked, is_unread, is_broken };
            let (old, kept) = before.remove(&serial).unzip();
            if old.is_none_or(|(old, birth)| old != summary || birth != file.birth) {
                write(Entry::File(serial, summary.clone(), file.records.place()));
                file.birth.into_iter().for_each(|birth| write(Entry::Birth(serial, birth)));
            }
            let new = &file.kept[kept.unwrap_or(0)..];
            new.iter().for_each(|piece| write(Entry::Kept(serial, SavedPiece::of(piece))));
            self.ledger.files.insert(serial, ((summary, file.birth), file.kept.len()));
        }
        before.into_keys().for_each(|serial| write(Entry::Gone(serial)));
        for (path, &generation) in &self.generations {
            if self.ledger.generations.get(path) != Some(&generation) {
                self.ledger.generations.insert(path.clone(), generation);
                write(Entry::Generation(path.clone(), generation));
            }
        }
        entries
    }

    /// Goes back to a checkpoint, and gives the piece that was supplied but not read. The next look, which
    /// even files that are not watched get, finds what has happened since.
    pub fn restore(&mut self, position: Position, journal: &[Value]) -> Result<Option<Piece>> {
        let settings = self.settings.clone();
        let (mut files, mut kept) = (BTreeMap::new(), BTreeMap::<u64, Vec<Piece>>::new());
        self.generations.clear();
        for entry in journal {
            match from_saved(entry)? {
                Entry::File(serial, summary, place) => drop(files.insert(serial, (summary, place, None))),
                Entry::Birth(serial, birth) => {
                    _ = files.entry(serial).and_modify(|file| file.2 = Some(birth))
                }
                Entry::Kept(serial, piece) => kept.entry(serial).or_default().push(piece.restore(&settings)?),
                Entry::Gone(serial) => drop((files.remove(&serial), kept.remove(&serial))),
                Entry::Generation(path, generation) => drop(self.generations.insert(path, generation)),
            }
        }
        self.ledger.generations = self.generations.clone();
        self.followed.clear();
        self.unread.clear();
        for (serial, (summary, place, birth)) in files {
            let kept = kept.remove(&serial).unwrap_or_default();
            self.ledger.files.insert(serial, ((summary.clone(), birth), kept.len()));
            let Summary { path, mut stat, origin, is_unread, is_broken, .. } = summary;
            let records = Records::at(&settings, is_gzip(&path), place)?;
            if is_unread {
                // To the look, it has grown.
                (stat.size, stat.modified) = (records.bytes.raw.offset, i64::MIN);
            }
            let (handle, compare_at, seen_at) = (None, None, Millis::MIN);
            let file = Followed {
                serial,
                path,
                stat,
                birth,
                origin,
                records,
                handle,
                kept,
                compare_at,
                seen_at,
                settled_at: Some(Millis::MIN),
                is_broken,
            };
            self.followed.push(file);
        }
        let retractions = position.retractions.into_iter().map(|piece| piece.restore(&settings));
        self.retractions = retractions.collect::<Result<_>>()?;
        (self.position, self.serials, self.is_stale) = (position.lines, position.serials, true);
        position.next.map(|piece| piece.restore(&settings)).transpose()
    }
}
