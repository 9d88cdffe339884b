//! Writes changes to a file. Each worker encodes its own rows, and appends them when the epoch is committed.
//!
//! A large epoch is appended as it comes, and cut off again if the run fails before it is committed.

use std::io::Write;
use std::sync::{Arc, Mutex};

use rillway_data::connector::{Output, Recovery, Resumption, Time, Writer, from_saved, to_saved};
use rillway_data::{Batch, Field, Options, Result, Type, Value, bail};

use crate::claims::{Claim, Claims};
use crate::encode::{self, Encoder, Style};
use crate::files::{failed, is_gzip};
use crate::source::head;
use crate::{File, FileKind, Files, lock};

/// How many bytes a worker holds back.
const HELD: usize = 256 << 10;
/// By how many of its last bytes a restart knows the file again.
const TAIL: usize = 64;

#[derive(Clone)]
pub struct FileOutput {
    kind: String,
    path: String,
    /// None for plain text.
    encoder: Option<Encoder>,
    files: Arc<dyn Files>,
    claims: Arc<Claims>,
}

impl FileOutput {
    pub fn new(
        kind: &str,
        target: &Value,
        options: &Options,
        fields: &[Field],
        files: Arc<dyn Files>,
        claims: Arc<Claims>,
    ) -> Result<FileOutput> {
        let encoder =
            |style| encode::change_columns(fields, options).map(|names| Encoder::new(style, fields, names));
        let encoder = match (kind, fields) {
            ("csv", _) => Some(encoder(Style::Csv {
                delimiter: encode::delimiter(options)?.unwrap_or(b','),
                escape_formulas: options.flag("escapeFormulas")?.unwrap_or(true),
            })?),
            ("jsonlines", _) => Some(encoder(Style::Json)?),
            (_, [Field { ty: Type::String, .. }]) => None,
            _ => bail!("plain text is written from a table with one column, of type string"),
        };
        Ok(FileOutput { kind: kind.into(), path: crate::files::path(target)?, encoder, files, claims })
    }

    fn can_cut(&self, kind: FileKind) -> bool {
        kind == FileKind::File && !is_inherited(&self.path)
    }

    fn is_ordinary(&self) -> bool {
        matches!(self.files.stat(&self.path), Ok(Some(stat)) if stat.kind == FileKind::File)
    }

    /// Refuses to cut a file other than the one that was written.
    fn recognise(&self, size: u64, tail: &[u8]) -> Result<()> {
        let mut found = vec![0; tail.len()];
        let read =
            self.files.open(&self.path).and_then(|file| file.read_at(&mut found, size - tail.len() as u64));
        if read.is_ok_and(|read| found[..read] == *tail) {
            return Ok(());
        }
        bail!(
            "{} no longer starts with the {size} bytes that it had at the last checkpoint; \
             put the file back, or remove the saved state to start over",
            self.path
        )
    }

    fn header(&self) -> Vec<u8> {
        self.encoder.as_ref().map(Encoder::header).unwrap_or_default()
    }

    /// Refuses to add rows of another shape than those that are there.
    fn check_header(&self) -> Result<()> {
        let header = self.header();
        if head(&*self.files, &self.path, header.len()).map_err(failed("read", &self.path))? != header {
            bail!(
                "{} was begun with another header; undo the change to delimiter, timeColumn or diffColumn, \
                 or remove the saved state to start over",
                self.path
            );
        }
        Ok(())
    }
}

impl Output for FileOutput {
    fn label(&self) -> String {
        format!("{} {}", self.kind, self.path)
    }

    fn wants_ids(&self) -> bool {
        false
    }

    fn gathers(&self) -> bool {
        self.encoder.is_none()
    }

    fn recovery(&self) -> Recovery {
        let is_stream = matches!(self.files.stat(&self.path), Ok(Some(stat)) if !self.can_cut(stat.kind));
        if is_stream { Recovery::Repeats } else { Recovery::Rewinds }
    }

    fn sync(&self) -> Result<()> {
        match self.recovery() {
            Recovery::Rewinds => self.files.sync(&self.path).map_err(failed("write", &self.path)),
            _ => Ok(()),
        }
    }

    fn open(&self, writers: usize) -> Result<Vec<Box<dyn Writer>>> {
        self.resume(writers, &Resumption::default())
    }

    fn resume(
        &self,
        writers: usize,
        Resumption { position, .. }: &Resumption,
    ) -> Result<Vec<Box<dyn Writer>>> {
        let (mut size, mut tail) = if position.is_null() { (0, Vec::new()) } else { from_saved(position)? };
        if size > 0 && self.recovery() == Recovery::Rewinds {
            self.recognise(size, &tail)?;
            self.check_header()?;
        } else if size > 0 && !(self.is_ordinary() && self.recognise(size, &tail).is_ok()) {
            // The stream now leads somewhere else, which has not had the header.
            (size, tail) = (0, Vec::new());
        }
        let (file, claim) = self.claims.create(&*self.files, &self.path)?;
        let cannot = failed("write", &self.path);
        let can_cut = self.can_cut(file.stat().map_err(&cannot)?.kind);
        if can_cut {
            file.truncate(size).map_err(&cannot)?;
        }
        if size == 0 {
            let mut header = self.header();
            pack(&self.path, &mut header).and_then(|()| file.append(&header)).map_err(&cannot)?;
            size = header.len() as u64;
            extend_tail(&mut tail, &header);
        }
        let target = Target {
            file,
            _claim: claim,
            can_cut,
            size,
            tail,
            committed: size,
            commits: 0,
            abandoned: false,
        };
        let target = Arc::new(Mutex::new(target));
        let writer = |_| -> Box<dyn Writer> {
            Box::new(FileWriter {
                output: self.clone(),
                target: target.clone(),
                held: Vec::new(),
                writers,
                epochs: 0,
            })
        };
        Ok((0..writers).map(writer).collect())
    }
}

fn extend_tail(tail: &mut Vec<u8>, bytes: &[u8]) {
    tail.extend_from_slice(&bytes[bytes.len().saturating_sub(TAIL)..]);
    tail.drain(..tail.len().saturating_sub(TAIL));
}

/// What the shell has opened for the process, and may be appending to.
fn is_inherited(path: &str) -> bool {
    ["/dev/stdout", "/dev/stderr"].contains(&path) || path.starts_with("/dev/fd/")
}

/// A gzip file may consist of many members, so each worker compresses its own.
fn pack(path: &str, bytes: &mut Vec<u8>) -> std::io::Result<()> {
    if is_gzip(path) {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes)?;
        *bytes = encoder.finish()?;
    }
    Ok(())
}

struct Target {
    file: Box<dyn File>,
    _claim: Arc<Claim>,
    can_cut: bool,
    size: u64,
    tail: Vec<u8>,
    /// The size after the last epoch that all writers committed.
    committed: u64,
    /// Of all writers together.
    commits: usize,
    abandoned: bool,
}

struct FileWriter {
    output: FileOutput,
    target: Arc<Mutex<Target>>,
    held: Vec<u8>,
    writers: usize,
    epochs: usize,
}

impl FileWriter {
    fn flush(&mut self) -> Result<()> {
        if self.held.is_empty() {
            return Ok(());
        }
        let cannot = failed("write", &self.output.path);
        pack(&self.output.path, &mut self.held).map_err(&cannot)?;
        let mut target = lock(&self.target);
        if !target.abandoned {
            target.size += self.held.len() as u64;
            extend_tail(&mut target.tail, &self.held);
            target.file.append(&self.held).map_err(&cannot)?;
        }
        self.held.clear();
        Ok(())
    }

    fn write_lines(&mut self, batch: &Batch) -> Result<()> {
        let lines = batch.columns[0].as_texts();
        if batch.has_deletions() || batch.columns[0].has_errors() || lines.parts().0.contains('\n') {
            let path = &self.output.path;
            bail!(
                "{path}: plain text cannot hold a deletion, an error or a line break; write CSV or JSON Lines"
            );
        }
        for (line, &copies) in lines.iter().zip(batch.diffs.iter()) {
            (0..copies).for_each(|_| self.held.extend(line.bytes().chain([b'\n'])));
        }
        Ok(())
    }
}

impl Writer for FileWriter {
    fn write(&mut self, batch: &Batch, time: Time) -> Result<()> {
        match &self.output.encoder {
            Some(encoder) => encoder.encode(batch, time, &mut self.held),
            None => self.write_lines(batch)?,
        }
        if self.held.len() < HELD { Ok(()) } else { self.flush() }
    }

    fn commit(&mut self, _: Time) -> Result<()> {
        self.flush()?;
        self.epochs += 1;
        let mut target = lock(&self.target);
        target.commits += 1;
        if target.commits == self.epochs * self.writers {
            target.committed = target.size;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }

    fn position(&mut self) -> Value {
        let target = lock(&self.target);
        to_saved(&(target.size, target.tail.clone()))
    }
}

impl Drop for FileWriter {
    fn drop(&mut self) {
        let mut target = lock(&self.target);
        // A writer that has committed the open epoch leaves the decision to those that have not.
        if self.epochs * self.writers <= target.commits {
            target.abandoned = true;
            if target.can_cut && target.size > target.committed {
                // The run is failing already, and its first cause is the one to report.
                let _ = target.file.truncate(target.committed);
            }
        }
    }
}
