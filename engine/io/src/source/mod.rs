//! CSV, JSON Lines and plain text files as inputs, read once or watched.

mod bytes;
mod charset;
mod piece;
mod reader;
mod records;
mod watch;

use std::sync::Arc;

use rillway_data::connector::{Changes, Declared, Description, Input, Millis, Reader, Saved, Wanted};
use rillway_data::{Field, Options, Result, Type, Value, bail};

pub use self::bytes::head;
use self::charset::Charset;
use self::watch::Watch;
use crate::claims::{Claim, Claims};
use crate::parse::header::Dialect;
use crate::parse::{Rule, Slot};
use crate::pattern::Pattern;
use crate::{Files, primary_key};

#[derive(Clone)]
enum Format {
    Csv(Dialect),
    JsonLines,
    Lines,
}

#[derive(Clone)]
struct Settings {
    files: Arc<dyn Files>,
    format: Format,
    charset: Charset,
    /// The schema's columns, then those of the time and the diff.
    slots: Vec<Slot>,
    time: Option<usize>,
    diff: Option<usize>,
    watches: bool,
    append_only: bool,
    autocommit: Option<Millis>,
    is_durable: bool,
}

impl Settings {
    fn changes(&self) -> Changes {
        match self {
            Settings { diff: Some(_), .. } => Changes::Edits,
            Settings { watches: true, append_only: false, time: None, .. } => Changes::Retracts,
            _ => Changes::Appends,
        }
    }
}

pub struct FileInput {
    path: String,
    description: Description,
    settings: Arc<Settings>,
    claims: Arc<Claims>,
}

impl FileInput {
    pub fn new(
        kind: &str,
        target: &Value,
        options: &Options,
        declared: Declared,
        files: Arc<dyn Files>,
        claims: Arc<Claims>,
    ) -> Result<FileInput> {
        let path = crate::files::path(target)?;
        let format = match kind {
            "csv" => Format::Csv(Dialect::new(options)?),
            "jsonlines" => Format::JsonLines,
            _ => Format::Lines,
        };
        let fields = match (&format, declared.schema) {
            (Format::Lines, None) => vec![Field { name: "data".into(), ty: Type::String }],
            (Format::Lines, Some(fields)) if fields.len() != 1 => bail!("plain text has exactly one column"),
            (_, Some(fields)) => fields,
            (_, None) => {
                bail!("the option \"schema\" is missing, such as {{ name: \"string\", age: \"int\" }}")
            }
        };
        let mut slots = Slot::all(&fields, options)?;
        let mut special = |option, rule| {
            let is_tabular = !matches!(format, Format::Lines);
            let Some(name) = (if is_tabular { options.text(option)? } else { None }) else { return Ok(None) };
            if slots.iter().any(|slot| slot.field.name == name) {
                bail!("the {option} \"{name}\" cannot be another column too; leave it out of the schema");
            }
            slots.push(Slot {
                spelling: Default::default(),
                field: Field { name: name.into(), ty: Type::Int },
                default: None,
                rule: Some(rule),
                nesting: Vec::new(),
            });
            Ok(Some(slots.len() - 1))
        };
        let (time, diff) = (special("timeColumn", Rule::Time)?, special("diffColumn", Rule::Diff)?);
        if matches!(format, Format::JsonLines) {
            Slot::nest(&mut slots, options)?;
        }
        let settings = Settings {
            files,
            format,
            charset: Charset::new(options)?,
            slots,
            time,
            diff,
            watches: options.choice("mode", &[("streaming", true), ("static", false)])?.unwrap_or(true),
            is_durable: false,
            append_only: options.flag("appendOnly")?.unwrap_or(false),
            autocommit: options.duration("autocommit")?.map(|nanos| (nanos / 1_000_000).max(1)),
        };
        let description = Description {
            label: format!("{kind} {path}"),
            key: primary_key(&fields, declared.primary_key)?,
            fields,
            hidden: Vec::new(),
            changes: settings.changes(),
            once: !settings.watches && time.is_none(),
        };
        Ok(FileInput { path, description, settings: Arc::new(settings), claims })
    }

    fn readers(
        &self,
        settings: &Arc<Settings>,
        wanted: &[Wanted],
        workers: usize,
        saved: &Saved,
    ) -> Result<Vec<Box<dyn Reader>>> {
        let pattern = Pattern::new(&*settings.files, &self.path)?;
        let claim = self.claims.add(Claim::Read(pattern.clone()));
        let watch = Watch::new(settings.clone(), pattern, !saved.positions.is_empty())?;
        reader::readers(settings, watch, claim, wanted, workers, saved)
    }
}

impl Input for FileInput {
    fn describe(&self) -> Description {
        self.description.clone()
    }

    fn size_hint(&self) -> u64 {
        let files = &*self.settings.files;
        let found = Pattern::new(files, &self.path).and_then(|pattern| pattern.find(files));
        found.unwrap_or_default().iter().map(|(_, stat)| stat.size).sum()
    }

    fn open(&self, wanted: &[Wanted], workers: usize) -> Result<Vec<Box<dyn Reader>>> {
        self.readers(&self.settings, wanted, workers, &Saved::default())
    }

    fn resume(&self, wanted: &[Wanted], workers: usize, saved: &Saved) -> Result<Vec<Box<dyn Reader>>> {
        let settings = Settings { is_durable: true, ..Settings::clone(&self.settings) };
        self.readers(&Arc::new(settings), wanted, workers, saved)
    }
}
