//! The files that a path stands for: itself, those in a folder and below it, or those that match a glob.

use std::collections::BTreeSet;
use std::io::ErrorKind;

use glob::MatchOptions;
use rillway_data::{Result, bail};

use crate::files::{failed, or_here};
use crate::{FileKind, Files, Stat};

const WILD: [char; 3] = ['*', '?', '['];

#[derive(Clone)]
pub struct Pattern {
    pub given: String,
    /// A file or a folder, or the part of a glob before its first wildcard, with the `/`.
    base: String,
    glob: Option<glob::Pattern>,
}

impl Pattern {
    /// Fails if nothing is at the path, so that a mistyped one is not watched for ever.
    pub fn new(files: &dyn Files, path: &str) -> Result<Pattern> {
        let stat = |path: &str| files.stat(path).map_err(failed("read", path));
        let mut pattern = Pattern { given: path.into(), base: path.into(), glob: None };
        if let (None, Some(wild)) = (stat(path)?, path.find(WILD)) {
            let (base, rest) = path.split_at(path[..wild].rfind('/').map_or(0, |slash| slash + 1));
            let glob = glob::Pattern::new(rest).or_else(|error| bail!("{path} is no glob: {}", error.msg))?;
            pattern = Pattern { base: base.into(), glob: Some(glob), ..pattern };
        }
        if stat(or_here(&pattern.base))?.is_none() {
            bail!("cannot read {path}: there is no file or folder {}", pattern.base);
        }
        Ok(pattern)
    }

    /// For files that are read once, a glob without a match is a mistake.
    pub fn check_matches(&self, found: &[(String, Stat)]) -> Result<()> {
        if found.is_empty() && self.glob.is_some() {
            bail!("cannot read {}: no file matches", self.given);
        }
        Ok(())
    }

    /// In the order of their names, and each file once.
    pub fn find(&self, files: &dyn Files) -> Result<Vec<(String, Stat)>> {
        let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
        let mut paths = vec![self.base.clone()];
        while let Some(path) = paths.pop() {
            let below = path[self.base.len()..].trim_start_matches('/');
            let (is_wanted, may_lead) = (self.holds(below), self.may_hold_below(below));
            if !is_wanted && !may_lead {
                continue;
            }
            let Some(stat) = files.stat(or_here(&path)).map_err(failed("read", &path))? else { continue };
            match stat.kind {
                FileKind::Folder if may_lead && seen.insert(stat.identity) => {
                    let mut names = match files.list(or_here(&path)) {
                        Err(error) if error.kind() == ErrorKind::NotFound => continue,
                        names => names.map_err(failed("read", &path))?,
                    };
                    names.sort_unstable();
                    let slash = if path.is_empty() || path.ends_with('/') { "" } else { "/" };
                    paths.extend(names.iter().rev().map(|name| format!("{path}{slash}{name}")));
                }
                FileKind::File if is_wanted && seen.insert(stat.identity) => found.push((path, stat)),
                FileKind::Other if below.is_empty() => found.push((path, stat)),
                _ => {}
            }
        }
        Ok(found)
    }

    fn holds(&self, below: &str) -> bool {
        let options = MatchOptions {
            case_sensitive: true,
            require_literal_separator: true,
            require_literal_leading_dot: true,
        };
        match &self.glob {
            Some(glob) => {
                glob.matches_with(below, options) && (!is_scratch(below) || !glob.as_str().ends_with('*'))
            }
            None => !below.split('/').any(is_scratch),
        }
    }

    fn may_hold_below(&self, folder: &str) -> bool {
        let Some(glob) = self.glob.as_ref().map(glob::Pattern::as_str) else { return self.holds(folder) };
        folder.is_empty() || glob.contains("**") || folder.matches('/').count() < glob.matches('/').count()
    }

    /// Whether a file made at `path` would be one of them.
    pub fn would_hold(&self, files: &dyn Files, path: &str) -> bool {
        let (Some(base), Some(path)) = (real_path(files, &self.base), real_path(files, path)) else {
            return false;
        };
        let below = path.strip_prefix(base.trim_end_matches('/')).and_then(|rest| rest.strip_prefix('/'));
        below.is_some_and(|below| !below.contains("../") && self.holds(below))
    }
}

/// Hidden files, and what editors and downloads leave while they work.
fn is_scratch(name: &str) -> bool {
    name.starts_with('.')
        || name.starts_with("~$")
        || ["~", ".tmp", ".part", ".crdownload"].iter().any(|end| name.ends_with(end))
}

/// Also of what does not exist yet.
fn real_path(files: &dyn Files, path: &str) -> Option<String> {
    let mut cuts = [path.len()].into_iter().chain(path.rmatch_indices('/').map(|(at, _)| at + 1)).chain([0]);
    cuts.find_map(|cut| {
        let real = files.real_path(or_here(&path[..cut])).ok()?;
        Some(if cut == path.len() {
            real
        } else {
            format!("{}/{}", real.trim_end_matches('/'), &path[cut..])
        })
    })
}
