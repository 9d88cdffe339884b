//! Writes changes to a file. Each worker encodes its own rows, and appends them when the epoch is committed.
//!
//! A large epoch is appended as it comes, and cut off again if the run fails before it is committed.

use std::io::Write;
use std::sync::{Arc, Mutex};

use rillway_data::connector::{Output, Time, Writer};
use rillway_data::{Batch, Field, Options, Result, Type, Value, bail};

use crate::claims::{Claim, Claims};
use crate::encode::{self, Encoder, Style};
use crate::files::{failed, is_gzip};
use crate::{File, FileKind, Files, lock};

/// How many bytes a worker holds back.
const HELD: usize = 256 << 10;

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

    fn open(&self, writers: usize) -> Result<Vec<Box<dyn Writer>>> {
        let (file, claim) = self.claims.create(&*self.files, &self.path)?;
        let cannot = failed("write", &self.path);
        let can_cut = file.stat().map_err(&cannot)?.kind == FileKind::File && !self.path.starts_with("/dev/");
        if can_cut {
            file.truncate(0).map_err(&cannot)?;
        }
        let mut header = self.encoder.as_ref().map(Encoder::header).unwrap_or_default();
        pack(&self.path, &mut header).and_then(|()| file.append(&header)).map_err(&cannot)?;
        let size = header.len() as u64;
        let target =
            Target { file, _claim: claim, can_cut, size, committed: size, commits: 0, abandoned: false };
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
