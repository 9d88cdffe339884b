//! The connectors that every host has, by name.

use std::sync::Arc;

use rillway_data::connector::{Connectors, Declared, Input, Output, Recovery, Time, Writer};
use rillway_data::{Batch, Field, Options, Result, Value, bail};

use crate::claims::{Claim, Claims};
use crate::inline::Inline;
use crate::pattern::Pattern;
use crate::sink::FileOutput;
use crate::source::FileInput;
use crate::{File, Files, Stat};

type Found = Vec<(String, Stat)>;

/// Serves one run, whose outputs it keeps from overwriting its inputs or each other.
#[derive(Clone)]
pub struct Builtin {
    files: Option<Arc<dyn Files>>,
    claims: Arc<Claims>,
}

impl Builtin {
    pub fn new(files: Option<Arc<dyn Files>>) -> Builtin {
        Builtin { files, claims: Arc::default() }
    }

    /// For a host's own file format: the files at `path`, which no output may touch while the claim is held.
    pub fn claim_input(&self, path: &str, is_resumed: bool) -> Result<(Found, Arc<Claim>)> {
        let files = self.files("file")?;
        let pattern = Pattern::new(&*files, path)?;
        let found = pattern.find(&*files)?;
        if !is_resumed {
            pattern.check_matches(&found)?;
        }
        Ok((found, self.claims.add(Claim::Read(pattern))))
    }

    /// For a host's own file format: opens a file to write, and leaves its content as it is.
    pub fn claim_output(&self, path: &str) -> Result<(Box<dyn File>, Arc<Claim>)> {
        self.claims.create(&*self.files("file")?, path)
    }

    /// The path of the open input that would read a file made at `path`.
    pub fn reader_of(&self, path: &str) -> Option<String> {
        self.claims.reader_of(&**self.files.as_ref()?, path)
    }

    fn files(&self, kind: &str) -> Result<Arc<dyn Files>> {
        self.files
            .clone()
            .ok_or_else(|| format!("this host has no files, so it has no {kind} connector").into())
    }
}

impl Connectors for Builtin {
    fn input(
        &self,
        kind: &str,
        target: &Value,
        options: &Options,
        declared: Declared,
    ) -> Result<Arc<dyn Input>> {
        match kind {
            "csv" | "jsonlines" | "plaintext" => Ok(Arc::new(FileInput::new(
                kind,
                target,
                options,
                declared,
                self.files(kind)?,
                self.claims.clone(),
            )?)),
            _ => Fileless.input(kind, target, options, declared),
        }
    }

    fn output(
        &self,
        kind: &str,
        target: &Value,
        options: &Options,
        fields: &[Field],
    ) -> Result<Arc<dyn Output>> {
        match kind {
            "csv" | "jsonlines" | "plaintext" => Ok(Arc::new(FileOutput::new(
                kind,
                target,
                options,
                fields,
                self.files(kind)?,
                self.claims.clone(),
            )?)),
            _ => Fileless.output(kind, target, options, fields),
        }
    }
}

/// Those that need no files. A program that names only this carries none of the formats.
pub struct Fileless;

impl Connectors for Fileless {
    fn input(&self, kind: &str, target: &Value, _: &Options, declared: Declared) -> Result<Arc<dyn Input>> {
        match kind {
            "markdown" => Ok(Arc::new(Inline::markdown(target, declared)?)),
            "rows" => Ok(Arc::new(Inline::rows(target, declared)?)),
            _ => bail!("this host has no {kind} connector"),
        }
    }

    fn output(&self, kind: &str, _: &Value, _: &Options, _: &[Field]) -> Result<Arc<dyn Output>> {
        match kind {
            "null" => Ok(Arc::new(Discard)),
            _ => bail!("this host has no {kind} connector"),
        }
    }
}

struct Discard;

impl Output for Discard {
    fn label(&self) -> String {
        "null".into()
    }

    fn wants_ids(&self) -> bool {
        false
    }

    fn gathers(&self) -> bool {
        false
    }

    fn recovery(&self) -> Recovery {
        Recovery::Rewinds
    }

    fn open(&self, writers: usize) -> Result<Vec<Box<dyn Writer>>> {
        Ok((0..writers).map(|_| Box::new(Discard) as Box<dyn Writer>).collect())
    }
}

impl Writer for Discard {
    fn write(&mut self, _: &Batch, _: Time) -> Result<()> {
        Ok(())
    }

    fn commit(&mut self, _: Time) -> Result<()> {
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}
