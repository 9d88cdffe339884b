//! What log rotation does besides renaming a file within the path: it moves one out of it, or makes a copy, by
//! compressing a file or before it empties one.
//!
//! With `appendOnly`, such a copy is no new file. While it grows, and for a while after, neither it nor its original
//! is read. Once the original is gone, reading goes on in the copy, if the names agree and the copy starts with all
//! that was read.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;

use rillway_data::connector::Millis;

use super::followed::{Followed, HEAD};
use crate::files::{is_gzip, or_here};
use crate::source::{Settings, bytes};
use crate::{File, Stat};

/// How long an original may outlast the growth of its copy, which has to reach the disk first.
const PATIENCE: Millis = 10_000;

pub type Found = (String, Stat);

/// The size of each unfinished copy at the last look, and since when it has had that.
pub type Growing = BTreeMap<(u64, u64), (u64, Millis)>;

/// The new files of one look that are named like copies.
pub struct Copies<'a> {
    by_family: BTreeMap<&'a str, Vec<&'a Found>>,
    before: Growing,
    pub growing: Growing,
}

/// `app.log` for itself, `app.log.1`, `app.log.2.gz`, `app.log-20250314` and `app.log-2025-03-14`.
fn family(path: &str) -> &str {
    let name = if is_gzip(path) { &path[..path.len() - ".gz".len()] } else { path };
    let undated = name.trim_end_matches(|c: char| c.is_ascii_digit() || "-_.".contains(c));
    if name[undated.len()..].bytes().filter(u8::is_ascii_digit).count() >= "20250314".len()
        && !undated.ends_with('/')
    {
        return undated;
    }
    name.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix('.').unwrap_or(name)
}

/// Of a log that was rotated several times between two looks, the older parts must be read first.
pub fn put_in_order(new: &mut [&Found], logs: &BTreeSet<Arc<str>>) {
    let is_part = |path: &str| family(path) != path && logs.contains(family(path));
    new.sort_by_key(|&file| {
        let age = is_part(&file.0).then(|| age(file));
        (age.is_none(), age)
    });
}

/// Orders parts oldest first. Of those within one tick of the clock, that has the highest number.
fn age((path, stat): &Found) -> (i64, Reverse<&str>) {
    (stat.modified, Reverse(path))
}

/// By folder and identity, the files that are named like the parts of a log. They may be outside the path.
#[derive(Default)]
pub struct Strays(BTreeMap<String, BTreeMap<(u64, u64), String>>);

impl Strays {
    /// A file that was not open when it was rotated out of the path, if it has grown since it was read.
    pub fn open(&mut self, file: &Followed, settings: &Settings) -> Option<Box<dyn File>> {
        let (files, raw) = (&settings.files, &file.records.bytes.raw);
        let folder = &file.path[..file.path.rfind('/').map_or(0, |slash| slash + 1)];
        let parts = self.0.entry(folder.into()).or_insert_with(|| {
            let names = files.list(or_here(folder)).unwrap_or_default();
            let paths =
                names.iter().filter(|name| family(name) != *name).map(|name| format!("{folder}{name}"));
            paths.filter_map(|path| Some((files.stat(&path).ok()??.identity, path))).collect()
        });
        let is_own = |path: &&String| family(path) == family(&file.path) && file.may_be_at(settings, path);
        let handle = files.open(parts.get(&file.stat.identity).filter(is_own)?).ok()?;
        let has_grown = handle.stat().ok()?.size > raw.offset;
        (has_grown && raw.is_start_of(&*handle, true).ok()?).then_some(handle)
    }
}

impl<'a> Copies<'a> {
    pub fn among(new: impl Iterator<Item = &'a Found>, before: Growing) -> Copies<'a> {
        let mut by_family = BTreeMap::<_, Vec<_>>::new();
        for found in new.filter(|(path, _)| family(path) != path) {
            by_family.entry(family(&found.0)).or_default().push(found);
        }
        by_family.values_mut().for_each(|copies| copies.sort_by_key(|&copy| age(copy)));
        Copies { by_family, before, growing: Growing::new() }
    }

    /// Takes the first of the file's possible copies that `is_one`.
    fn take(&mut self, file: &Followed, is_one: impl Fn(&Found) -> io::Result<bool>) -> Option<&'a Found> {
        let has_begun = !is_gzip(&file.path) && file.records.bytes.raw.offset > 0;
        let copies = self.by_family.get_mut(family(&file.path)).filter(|_| has_begun)?;
        // One that cannot be read is no copy, and gets its error as a new file.
        let at = copies.iter().position(|copy| *copy.0 != *file.path && is_one(copy).unwrap_or(false))?;
        Some(copies.remove(at))
    }

    /// A copy that is being made of a file which is still there.
    pub fn unfinished(&mut self, file: &Followed, settings: &Settings, now: Millis) -> Option<&'a Found> {
        let head = |path: &str| bytes::head(&*settings.files, path, HEAD);
        let is_alike = |(path, _): &Found| {
            let is_named_so = is_gzip(path) || family(path) == &*file.path;
            Ok(settings.watches && is_named_so && head(&file.path)?.starts_with(&head(path)?))
        };
        let copy @ (_, stat) = self.take(file, is_alike)?;
        let since =
            self.before.get(&stat.identity).filter(|seen| seen.0 == stat.size).map_or(now, |seen| seen.1);
        self.growing.insert(stat.identity, (stat.size, since));
        (now < since + PATIENCE).then_some(copy)
    }

    /// Lets a file that is gone, or `was_emptied`, go on in its copy.
    pub fn adopt(
        &mut self,
        file: &mut Followed,
        settings: &Settings,
        was_emptied: bool,
    ) -> Option<&'a Found> {
        let holds_all = |(path, _): &Found| {
            let (read, is_gzip) = (&file.records.bytes.raw, is_gzip(path));
            let may_be_copy = was_emptied || is_gzip || family(path) == &*file.path;
            Ok(may_be_copy && read.is_unpacked_from(&*settings.files.open(path)?, is_gzip)?)
        };
        let copy @ (path, stat) = self.take(file, holds_all)?;
        if is_gzip(path) {
            file.records.go_on_in_gzip();
        }
        (file.path, file.stat, file.handle) = (path.as_str().into(), *stat, None);
        file.birth = settings.files.birth(path, stat.identity);
        Some(copy)
    }
}
