//! Results of user functions that outlive the process, in a redb file.
//!
//! A closure can depend on anything in its script, so its cache is named after all of that: the text of
//! every imported file, and the arguments. With a `version`, only that and the function's own text count.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use redb::{
    Database, DatabaseError, Durability, ReadableDatabase, ReadableTable, ReadableTableMetadata,
    TableDefinition,
};
use rillway_data::connector::Millis;
use rillway_data::{Error, Id, Result, Type, Value, bail};
use rillway_session::functions::{Cache, CachePolicy, Store};

use crate::clock;
use crate::threads::lock;

/// While more results are coming, the disk is waited for only this often: that is slower than most calls.
const SYNC_EVERY: Duration = Duration::from_millis(100);

/// Every edit of a script leaves a cache behind. One that has not been used for 30 days is deleted.
const KEEP_UNUSED: Millis = 30 * 24 * 3_600_000;

/// When each cache was last used.
const USED: TableDefinition<u128, Millis> = TableDefinition::new("used");

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

/// Touches the disk only once a function asks for its cache.
pub struct DiskStore {
    path: String,
    script: Id,
    /// The function that has each cache.
    owners: Mutex<BTreeMap<Id, i64>>,
}

impl DiskStore {
    pub fn new(path: &str, script: &[Value]) -> DiskStore {
        DiskStore { path: path.into(), script: Id::of(script), owners: Mutex::default() }
    }

    fn database(&self) -> Result<Arc<Database>> {
        let path = &self.path;
        database(Path::new(path)).map_err(|error| match error {
            DatabaseError::DatabaseAlreadyOpen => format!("another process is using {path}").into(),
            other => format!("cannot open the cache in {path}: {other}").into(),
        })
    }
}

/// Runs that overlap share the file, which can be opened only once.
fn database(folder: &Path) -> Result<Arc<Database>, DatabaseError> {
    static OPEN: Mutex<BTreeMap<PathBuf, Weak<Database>>> = Mutex::new(BTreeMap::new());
    std::fs::create_dir_all(folder)?;
    let path = folder.canonicalize()?.join("functions.redb");
    let mut open = lock(&OPEN);
    if let Some(database) = open.get(&path).and_then(Weak::upgrade) {
        return Ok(database);
    }
    let database = Arc::new(Database::builder().set_cache_size(64 << 20).create(&path)?);
    open.insert(path, Arc::downgrade(&database));
    Ok(database)
}

impl Store for DiskStore {
    fn open(&self, function: i64, policy: &CachePolicy) -> Result<Box<dyn Cache>> {
        let source = policy.source.as_str().into();
        let id = match &policy.version {
            Some(version) => Id::of(&[source, version.as_str().into()]),
            None => Id::of(&[source, self.script.into(), function.into()]),
        };
        if *lock(&self.owners).entry(id).or_insert(function) != function {
            bail!(
                "two functions have the same text and version, so they would share results; give each a new version of its own"
            );
        }
        let mut cache = DiskCache {
            database: self.database()?,
            tables: Tables::of(id),
            policy: policy.clone(),
            synced: None,
        };
        cache.write(Vec::new(), &Type::Any, clock::now()).map_err(failure)?;
        Ok(Box::new(cache))
    }
}

/// The two tables of one cache.
struct Tables {
    id: Id,
    results: String,
    ages: String,
}

impl Tables {
    fn of(id: Id) -> Tables {
        Tables { id, results: format!("results {id}"), ages: format!("ages {id}") }
    }

    /// For each key, when it was written and its plain value in MessagePack.
    fn results(&self) -> TableDefinition<'_, u128, (Millis, &'static [u8])> {
        TableDefinition::new(&self.results)
    }

    /// The keys in the order in which they were written, which is the order in which they go.
    fn ages(&self) -> TableDefinition<'_, (Millis, u128), ()> {
        TableDefinition::new(&self.ages)
    }
}

struct DiskCache {
    database: Arc<Database>,
    tables: Tables,
    policy: CachePolicy,
    synced: Option<Instant>,
}

impl DiskCache {
    fn read(&self, keys: &[Id], ty: &Type, now: Millis) -> Fallible<Vec<Option<Value>>> {
        let results = self.database.begin_read()?.open_table(self.tables.results())?;
        let read = |key: &Id| match results.get(key.bits())?.as_ref().map(|found| found.value()) {
            Some((written, bytes)) if self.policy.is_fresh(written, now) => {
                Ok(Some(ty.admit(&rmp_serde::from_slice(bytes)?)?))
            }
            _ => Ok(None),
        };
        keys.iter().map(read).collect()
    }

    fn write(&mut self, fresh: Vec<(Id, Value)>, ty: &Type, now: Millis) -> Fallible<()> {
        let mut transaction = self.database.begin_write()?;
        if self.synced.is_some_and(|synced| synced.elapsed() < SYNC_EVERY) {
            transaction.set_durability(Durability::None)?;
        } else {
            self.synced = Some(Instant::now());
            let mut used = transaction.open_table(USED)?;
            used.insert(self.tables.id.bits(), now)?;
            for unused in used.extract_if(.., |_, at| now - at > KEEP_UNUSED)? {
                let tables = Tables::of(Id::from_bits(unused?.0.value()));
                transaction.delete_table(tables.results())?;
                transaction.delete_table(tables.ages())?;
            }
        }
        let mut results = transaction.open_table(self.tables.results())?;
        let mut ages = transaction.open_table(self.tables.ages())?;
        for (key, value) in fresh {
            if let Some(old) = results.insert(key.bits(), (now, &*rmp_serde::to_vec(&ty.plain(&value))?))? {
                ages.remove((old.value().0, key.bits()))?;
            }
            ages.insert((now, key.bits()), ())?;
        }
        while let Some((written, key)) = { ages.first()?.map(|(oldest, _)| oldest.value()) } {
            if results.len()? <= self.policy.max_entries as u64 && self.policy.is_fresh(written, now) {
                break;
            }
            ages.remove((written, key))?;
            results.remove(key)?;
        }
        drop((results, ages));
        Ok(transaction.commit()?)
    }
}

impl Cache for DiskCache {
    fn get(&mut self, keys: &[Id], ty: &Type, now: Millis) -> Result<Vec<Option<Value>>> {
        self.read(keys, ty, now).map_err(failure)
    }

    fn put(&mut self, results: Vec<(Id, Value)>, ty: &Type, more: bool, now: Millis) -> Result<()> {
        self.synced = self.synced.filter(|_| more);
        self.write(results, ty, now).map_err(failure)
    }
}

fn failure(error: Box<dyn std::error::Error>) -> Error {
    Error::new(format!("the cache on disk failed: {error}"))
}
