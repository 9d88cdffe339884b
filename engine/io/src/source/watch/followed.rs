//! One file of a watch: how far it has been read, and whether a file that is found is still the same one.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use rillway_data::connector::{Changes, Millis};
use rillway_data::{Id, Result, bail};

use crate::files::{failed, is_gzip};
use crate::source::Settings;
use crate::source::piece::Piece;
use crate::source::records::Records;
use crate::{File, Stat};

/// Up to this size a file is compared whole at each change. A larger one that grows is compared
/// at its end at once, and whole at this many bytes per millisecond that passes.
const SMALL: u64 = 1 << 20;
const COMPARED_PER_MILLI: u64 = 20_000;
/// How many bytes tell a copy from another file.
pub const HEAD: usize = 4096;

pub struct Followed {
    /// Counts the files that were ever followed.
    pub serial: u64,
    pub path: Arc<str>,
    pub stat: Stat,
    pub birth: Option<i64>,
    pub origin: Id,
    pub records: Records,
    pub handle: Option<Box<dyn File>>,
    /// What was read, if it may have to be taken back.
    pub kept: Vec<Piece>,
    /// When to compare it whole. That also catches a rewrite within one tick of the file system's clock.
    pub compare_at: Option<Millis>,
    /// When it was last found, or seen to grow.
    pub seen_at: Millis,
    /// When to see whether it ends in the middle of a record, unless it changes before.
    pub settled_at: Option<Millis>,
    pub is_broken: bool,
}

pub fn compare_time(stat: Stat, now: Millis) -> Millis {
    now + 20 + (stat.size / COMPARED_PER_MILLI) as Millis
}

impl Followed {
    /// Whether the file at `path`, which has its identity, was not made after it was deleted.
    pub fn may_be_at(&self, settings: &Settings, path: &str) -> bool {
        let birth = || settings.files.birth(path, self.stat.identity);
        *self.path == *path
            || (is_gzip(path) == is_gzip(&self.path)
                && self.birth.zip(birth()).is_none_or(|(own, its)| own == its))
    }

    /// How it stands now, if it is still open and has more than was read.
    pub fn unread_tail(&self) -> Option<Stat> {
        let stat = self.handle.as_ref()?.stat().ok()?;
        (!self.is_broken && stat.size > self.records.bytes.raw.offset).then_some(stat)
    }

    /// Whether the file that has taken its path was copied from it, by how its unread bytes begin.
    pub fn tail_is_in_successor(&self, settings: &Settings) -> io::Result<bool> {
        let (Some(own), offset) = (&self.handle, self.records.bytes.raw.offset) else { return Ok(false) };
        let (mut tail, mut other) = ([0; HEAD], [0; HEAD]);
        let len = own.read_at(&mut tail, offset)?;
        Ok(settings.files.open(&self.path)?.read_at(&mut other[..len], offset)? == len && tail == other)
    }

    /// Whether the file at `path` starts with what was read. If so, that is this file from now on.
    pub fn continues_in(&mut self, settings: &Settings, path: &str, stat: Stat, now: Millis) -> Result<bool> {
        let (raw, is_due) = (&self.records.bytes.raw, self.compare_at.is_some_and(|time| time <= now));
        let is_changed = stat != self.stat;
        let is_unstarted = raw.offset == 0 && (stat.identity != self.stat.identity || self.is_broken);
        if is_changed && (is_unstarted || (self.is_broken && !settings.append_only)) {
            return Ok(false);
        }
        if (is_changed || is_due) && raw.offset > 0 {
            let has_grown = stat.identity == self.stat.identity && stat.size > self.stat.size;
            let thorough = is_due || !has_grown || raw.offset <= SMALL;
            match settings.files.open(path).and_then(|file| raw.is_start_of(&*file, thorough)) {
                Ok(true) => {}
                Ok(false) => return Ok(false),
                // It has moved since it was found. The next look tells where.
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(true),
                Err(error) => return Err(failed("read", path)(error)),
            }
        }
        self.compare_at = self.compare_at.filter(|_| !is_due).or(is_changed.then(|| compare_time(stat, now)));
        if stat.identity != self.stat.identity {
            self.handle = None;
        }
        // A file that was restored from a backup during a stop may differ in nothing else.
        if is_changed || self.seen_at == Millis::MIN {
            self.birth = settings.files.birth(path, stat.identity);
        }
        if *self.path != *path {
            self.path = path.into();
        }
        (self.stat, self.seen_at) = (stat, now);
        Ok(true)
    }

    pub fn read(&mut self, settings: &Settings, position: i64) -> Result<Option<Piece>> {
        if self.is_broken {
            return Ok(None);
        }
        let handle = match &mut self.handle {
            Some(handle) => handle,
            none => match settings.files.open(&self.path).and_then(|file| Ok((file.stat()?, file))) {
                Ok((stat, file)) if stat.identity == self.stat.identity || !settings.watches => {
                    none.insert(file)
                }
                Err(error) if error.kind() != ErrorKind::NotFound || !settings.watches => bail!("{error}"),
                // It has moved since it was found. This makes the next look see a change.
                _ => {
                    self.stat.modified = i64::MIN;
                    return Ok(None);
                }
            },
        };
        let limit = if settings.watches { self.stat.size } else { u64::MAX };
        let Some(mut block) = self.records.next(settings, &**handle, limit)? else { return Ok(None) };
        let keeps = settings.changes() == Changes::Retracts;
        if keeps {
            block.text.shrink_to_fit();
            block.starts = None;
        }
        let (range, line, path) = (0..block.text.len(), block.line, self.path.clone());
        let piece =
            Piece { block: Arc::new(block), range, path, origin: self.origin, line, position, sign: 1 };
        self.kept.extend(keeps.then(|| piece.clone()));
        Ok(Some(piece))
    }
}
