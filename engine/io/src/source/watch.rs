//! Follows the files of one input, and supplies their new records and those that must be taken back.
//!
//! A file is known by its identity, so a renamed one is not read again. It has grown if it still starts
//! with what was read; otherwise it was replaced. Each look at the files fixes how far they are read,
//! so a replacement is taken back and read in one epoch.

mod followed;
mod ledger;
mod rotation;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use rillway_data::connector::{Backlog, Changes, Millis, Ready, Reject};
use rillway_data::{Id, Result, bail};

use self::followed::{Followed, compare_time};
use self::ledger::Ledger;
pub use self::ledger::Position;
use self::rotation::{Copies, Growing, Strays};
use super::piece::Piece;
use super::records::Records;
use super::{Pattern, Settings};
use crate::files::is_gzip;
use crate::{FileKind, Stat};

/// With `appendOnly`: how many files stay open, and how long one is still read after it was rotated away.
const KEPT_OPEN: usize = 64;
const LINGER: Millis = 5_000;
/// A file that has been quiet for this long in the middle of a record gets a warning, as do the next few.
const QUIET: Millis = 2_000;
const WARNED_FILES: usize = 10;

pub struct Watch {
    settings: Arc<Settings>,
    pattern: Pattern,
    /// Oldest first.
    followed: Vec<Followed>,
    /// What the last look left to do: pieces to take back, then numbers among `followed`.
    retractions: VecDeque<Piece>,
    unread: VecDeque<usize>,
    /// How many files have had each path, so that their records have different ids.
    generations: BTreeMap<String, u64>,
    position: i64,
    next_look: Millis,
    serials: u64,
    /// The serials of the files that have had a warning.
    warned: Vec<u64>,
    copies: Growing,
    ledger: Ledger,
    /// Whether it was restored from a checkpoint, and has not looked since.
    pub is_stale: bool,
    /// Whether a file was renamed, replaced or deleted since the last checkpoint.
    pub has_unsaved_moves: bool,
}

impl Watch {
    pub fn new(settings: Arc<Settings>, pattern: Pattern, is_resumed: bool) -> Result<Watch> {
        let found = pattern.find(&*settings.files)?;
        if settings.watches && found.iter().any(|(_, stat)| stat.kind == FileKind::Other) {
            bail!("cannot watch {}, which is no ordinary file; read it with mode: \"static\"", pattern.given);
        }
        if settings.is_durable && found.iter().any(|(_, stat)| stat.kind == FileKind::Other) {
            bail!("cannot read {} with persistence, as it is no ordinary file", pattern.given);
        }
        if !settings.watches && !is_resumed {
            pattern.check_matches(&found)?;
        }
        let mut watch = Watch {
            settings,
            pattern,
            followed: Vec::new(),
            retractions: VecDeque::new(),
            unread: VecDeque::new(),
            generations: BTreeMap::new(),
            position: 0,
            next_look: Millis::MIN,
            serials: 0,
            warned: Vec::new(),
            copies: Growing::new(),
            ledger: Ledger::default(),
            is_stale: false,
            has_unsaved_moves: false,
        };
        if !watch.settings.watches {
            found.into_iter().for_each(|(path, stat)| watch.follow(path, stat, None, 0));
        }
        Ok(watch)
    }

    /// What to say when nothing is left to supply.
    pub fn idle(&self) -> Ready {
        if self.settings.watches { Ready::Idle(Some(self.next_look)) } else { Ready::Ended }
    }

    pub fn backlog(&self) -> Backlog {
        let unread = |file: &Followed| file.stat.size.saturating_sub(file.records.bytes.raw.offset);
        let bytes = self.unread.iter().map(|&number| unread(&self.followed[number])).sum();
        Backlog { messages: 0, bytes, of_bytes: self.followed.iter().map(|file| file.stat.size).sum() }
    }

    fn follow(&mut self, path: String, stat: Stat, origin: Option<Id>, now: Millis) {
        let origin = origin.unwrap_or_else(|| {
            let generation = self.generations.entry(path.clone()).or_default();
            *generation += 1;
            Id::of(&[path.as_str().into()]).child(*generation)
        });
        self.unread.push_back(self.followed.len());
        self.serials += 1;
        self.followed.push(Followed {
            serial: self.serials,
            records: Records::new(&self.settings, is_gzip(&path)),
            birth: self.settings.files.birth(&path, stat.identity),
            path: path.into(),
            stat,
            origin,
            handle: None,
            kept: Vec::new(),
            compare_at: Some(compare_time(stat, now)),
            seen_at: now,
            settled_at: Some(now + QUIET),
            is_broken: false,
        });
    }

    /// Looks for changes, if it is time to. Everything from the last look must have been supplied.
    pub fn look(&mut self, now: Millis) -> Result<()> {
        if !std::mem::take(&mut self.is_stale) && (!self.settings.watches || now < self.next_look) {
            return Ok(());
        }
        let settings = self.settings.clone();
        let found = self.pattern.find(&*settings.files)?;
        // Many files take longer to look at, and an idle run should cost next to nothing.
        self.next_look = now.saturating_add(settings.autocommit.unwrap_or(50.max(found.len() as Millis / 2)));
        let mut unclaimed: BTreeMap<_, _> = found.iter().map(|entry| (entry.1.identity, entry)).collect();
        let mut old = std::mem::take(&mut self.followed);
        // For each file: how it stood, and whether it goes on, if its identity is still there.
        let (mut fates, mut vacated) = (Vec::new(), BTreeSet::new());
        for file in &mut old {
            let (before, name, birth) = (file.stat, file.path.clone(), file.birth);
            let same = unclaimed.get(&before.identity).filter(|(path, _)| file.may_be_at(&settings, path));
            let goes_on =
                same.map(|(path, stat)| file.continues_in(&settings, path, *stat, now)).transpose()?;
            if goes_on == Some(true) {
                unclaimed.remove(&before.identity);
            }
            vacated.extend((goes_on != Some(true) || file.path != name).then_some(name));
            self.has_unsaved_moves |= file.birth != birth;
            fates.push((before, goes_on));
        }
        let mut by_path: BTreeMap<&str, _> =
            unclaimed.into_values().map(|entry| (&*entry.0, entry)).collect();
        let new = by_path.values().copied().filter(|_| settings.append_only);
        let mut copies = Copies::among(new, std::mem::take(&mut self.copies));
        let (mut freed, mut strays) = (BTreeMap::new(), Strays::default());
        let mut open = old.iter().filter(|file| file.handle.is_some()).count();
        for (mut file, (before, goes_on)) in old.into_iter().zip(fates) {
            let is_there = goes_on.is_some();
            if settings.append_only && !is_there && file.handle.is_none() {
                file.handle = strays.open(&file, &settings);
                open += usize::from(file.handle.is_some());
            }
            let tail = if is_there { None } else { file.unread_tail() };
            let successor = by_path.get(&*file.path).copied().filter(|(_, stat)| {
                let has_all = || tail.is_none() || file.tail_is_in_successor(&settings).unwrap_or(false);
                goes_on != Some(true) && stat.identity != before.identity && has_all()
            });
            let goes_on = match successor {
                Some((path, stat)) => file.continues_in(&settings, path, *stat, now)?,
                None => goes_on == Some(true),
            };
            match goes_on {
                true => {
                    successor.and_then(|(path, _)| by_path.remove(&**path));
                    if let Some((copy, _)) = copies.unfinished(&file, &settings, now) {
                        by_path.remove(&**copy);
                        (file.stat.size, file.stat.modified) = (before.size, before.modified);
                    }
                }
                _ if let Some((copy, _)) = copies.adopt(&mut file, &settings, is_there) => {
                    by_path.remove(&**copy);
                }
                _ if settings.append_only && !is_there && (tail.is_some() || now < file.seen_at + LINGER) => {
                    (file.stat, file.seen_at) = tail.map_or((file.stat, file.seen_at), |stat| (stat, now));
                }
                _ => {
                    if settings.changes() == Changes::Retracts {
                        self.retractions
                            .extend(file.kept.into_iter().map(|piece| Piece { sign: -1, ..piece }));
                        // Its successor takes over its ids, so that the rows which stay do not change.
                        freed.insert(file.path, file.origin);
                    } else if !settings.append_only && file.records.bytes.raw.offset > 0 {
                        bail!(
                            "{} was replaced or deleted, but the rows read from it cannot be taken back; set appendOnly to read on",
                            file.path
                        );
                    }
                    continue;
                }
            }
            if file.stat != before {
                self.unread.push_back(self.followed.len());
                file.settled_at = Some(now + QUIET);
            } else if file.settled_at.take_if(|time| *time <= now).is_some() {
                self.warn_of_holdup(&file);
            } else if open > KEPT_OPEN && file.handle.take().is_some() {
                open -= 1;
            }
            self.followed.push(file);
        }
        self.copies = copies.growing;
        self.has_unsaved_moves |= !vacated.is_empty();
        let mut new: Vec<_> = found.iter().filter(|(path, _)| by_path.contains_key(&**path)).collect();
        rotation::put_in_order(&mut new, &vacated);
        for (path, stat) in new {
            self.follow(path.clone(), *stat, freed.remove(&**path), now);
        }
        Ok(())
    }

    fn warn_of_holdup(&mut self, file: &Followed) {
        if !file.is_broken
            && self.warned.len() < WARNED_FILES
            && !self.warned.contains(&file.serial)
            && let Some(cause) = file.records.holdup(&self.settings)
        {
            self.warned.push(file.serial);
            self.settings
                .files
                .warn(&format!("{}, line {} is not read yet: {cause}", file.path, file.records.line));
        }
    }

    /// The next piece of the last look. A file that cannot be read is rejected from there on.
    pub fn supply(&mut self, rejects: &mut Vec<Reject>) -> Option<Piece> {
        if let Some(piece) = self.retractions.pop_front() {
            return Some(piece);
        }
        while let Some(&number) = self.unread.front() {
            let file = &mut self.followed[number];
            match file.read(&self.settings, self.position) {
                Ok(Some(piece)) => {
                    self.position += piece.block.lines as i64;
                    return Some(piece);
                }
                Ok(None) => {}
                Err(error) => {
                    file.is_broken = true;
                    let message = format!("{}, line {}: {error}", file.path, file.records.line);
                    rejects.push(Reject { message, record: String::new() });
                }
            }
            self.unread.pop_front();
            if !(self.settings.watches && self.settings.append_only && self.unread.len() < KEPT_OPEN) {
                file.handle = None;
            }
        }
        None
    }
}
