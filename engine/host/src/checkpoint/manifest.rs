//! The object that makes a checkpoint count. It is written last, and names every part that a restart needs.
//!
//! Its bytes are a magic word, the format's version, the fields, and a checksum of all that.

use std::collections::BTreeMap;

use rillway_data::connector::Time;
use rillway_data::{Result, Value, Wire, bail, wire};
use xxhash_rust::xxh3::xxh3_64;

use super::parts::Part;
use super::sizes::Sizes;
use super::store::Store;

const MAGIC: &[u8; 8] = b"RILLWAY\n";
/// Raise it with any change to the bytes, to what an operator saves, or to how ids are made.
const VERSION: u32 = 1;
const SUFFIX: &str = ".manifest";

#[derive(Clone, Default)]
pub struct Manifest {
    /// Made up by the first run, to tell this state from any other.
    pub identity: String,
    /// Counts checkpoints from 1.
    pub number: u64,
    pub outline: Vec<String>,
    pub past: Past,
    pub sizes: Sizes,
    pub positions: Positions,
}

/// All that a worker needs to restore its state.
#[derive(Clone, Default)]
pub struct Past {
    /// The parts of the last whole checkpoint, and of each one since.
    pub chain: Vec<Vec<Part>>,
    pub last_epoch: Option<(i64, Time)>,
}

/// By the connectors' names.
#[derive(Clone, Default)]
pub struct Positions {
    pub inputs: BTreeMap<String, Vec<Value>>,
    pub outputs: BTreeMap<String, Value>,
}

wire!(struct Manifest { identity, number, outline, past, sizes, positions });
wire!(struct Past { chain, last_epoch });
wire!(struct Positions { inputs, outputs });

pub fn is_manifest(name: &str) -> bool {
    name.strip_suffix(SUFFIX).is_some_and(|number| number.len() == 20 && number.parse::<u64>().is_ok())
}

impl Manifest {
    pub fn name(&self) -> String {
        format!("{:020}{SUFFIX}", self.number)
    }

    /// Its own name, and those of its parts.
    pub fn objects(&self) -> impl Iterator<Item = String> {
        [self.name()].into_iter().chain(self.past.chain.iter().flatten().map(|part| part.name.clone()))
    }

    pub fn seal(&self) -> Vec<u8> {
        let mut bytes = [&MAGIC[..], &VERSION.to_bytes(), &self.to_bytes()].concat();
        xxh3_64(&bytes).put(&mut bytes);
        bytes
    }

    /// The newest of the manifests among `names`.
    pub fn latest(store: &Store, names: &[String]) -> Result<Option<Manifest>> {
        let Some(name) = names.iter().filter(|name| is_manifest(name)).max() else { return Ok(None) };
        let Some((version, fields)) = store.read([(name.clone(), unseal)].into_iter())?.pop() else {
            return Ok(None);
        };
        if version != VERSION {
            bail!(
                "the checkpoint in {0} has format {version}, and this version of Rillway reads format {VERSION}. \
                 Nothing was changed; run the version that wrote it, or remove {0} to start over",
                store.location
            );
        }
        let manifest = Manifest::from_bytes(&fields).filter(|manifest| manifest.name() == *name);
        manifest.map(Some).ok_or_else(|| store.damaged(name, "is not the manifest of that name"))
    }

    /// Refuses another pipeline than the one that saved this.
    pub fn check(&self, store: &Store, outline: &[String]) -> Result<()> {
        if self.outline == outline {
            return Ok(());
        }
        let at = self.outline.iter().zip(outline).take_while(|(saved, now)| saved == now).count();
        let [saved, now] =
            [&self.outline[..], outline].map(|lines| lines.get(at).map_or("nothing", |line| line));
        bail!(
            "{0} holds the state of a different pipeline. The first difference is at operator #{at}:\n  \
             saved: {saved}\n  now:   {now}\n\
             Nothing was changed; undo the edit, use another path, or remove {0} to start over",
            store.location
        )
    }
}

fn unseal(bytes: &[u8]) -> Result<(u32, Vec<u8>), &'static str> {
    let sealed =
        bytes.split_last_chunk().filter(|(sealed, sum)| xxh3_64(sealed) == u64::from_le_bytes(**sum));
    let mut fields = sealed.and_then(|(sealed, _)| sealed.strip_prefix(MAGIC)).ok_or("fails its checksum")?;
    Ok((u32::take(&mut fields).ok_or("has no version")?, fields.to_vec()))
}
