//! Keeps a run from writing a file that it reads, or that it writes already, under whatever name.

use std::sync::{Arc, Mutex, Weak};

use rillway_data::{Result, bail};

use crate::files::failed;
use crate::pattern::Pattern;
use crate::{File, FileKind, Files, lock};

/// Holds for as long as someone keeps it.
pub enum Claim {
    Read(Pattern),
    Written((u64, u64)),
}

#[derive(Default)]
pub struct Claims(Mutex<Vec<Weak<Claim>>>);

impl Claims {
    pub fn add(&self, claim: Claim) -> Arc<Claim> {
        let (claim, mut claims) = (Arc::new(claim), lock(&self.0));
        claims.retain(|claim| claim.strong_count() > 0);
        claims.push(Arc::downgrade(&claim));
        claim
    }

    fn held(&self) -> Vec<Arc<Claim>> {
        lock(&self.0).iter().filter_map(Weak::upgrade).collect()
    }

    /// The path of the input that would read a file made at `path`.
    pub fn reader_of(&self, files: &dyn Files, path: &str) -> Option<String> {
        self.held().iter().find_map(|claim| match &**claim {
            Claim::Read(pattern) if pattern.would_hold(files, path) => Some(pattern.given.clone()),
            _ => None,
        })
    }

    /// Opens a file for writing, with its content still untouched.
    pub fn create(&self, files: &dyn Files, path: &str) -> Result<(Box<dyn File>, Arc<Claim>)> {
        let overlap = |input: &str| {
            bail!("cannot write {path}: this pipeline reads it as part of {input}; write somewhere else")
        };
        // By name first, so that a refusal leaves no new file among the inputs.
        if let Some(input) = self.reader_of(files, path) {
            return overlap(&input);
        }
        let file = files.create(path).map_err(failed("write", path))?;
        let stat = file.stat().map_err(failed("write", path))?;
        for claim in self.held().iter().filter(|_| stat.kind == FileKind::File) {
            match &**claim {
                Claim::Read(pattern)
                    if pattern.find(files)?.iter().any(|found| found.1.identity == stat.identity) =>
                {
                    return overlap(&pattern.given);
                }
                Claim::Written(identity) if *identity == stat.identity => {
                    bail!("cannot write {path}: this pipeline writes that file already")
                }
                _ => {}
            }
        }
        Ok((file, self.add(Claim::Written(stat.identity))))
    }
}
