//! Results of a function by the hash of its arguments. Failures never get here.

use lru::LruCache;
use rillway_data::connector::Millis;
use rillway_data::{Id, Result, Type, Value};

use super::CachePolicy;

pub trait Cache {
    /// The fresh result for each key that has one.
    fn get(&mut self, keys: &[Id], ty: &Type, now: Millis) -> Result<Vec<Option<Value>>>;

    /// Unless `more` results are on their way, it is time to make them last.
    fn put(&mut self, results: Vec<(Id, Value)>, ty: &Type, more: bool, now: Millis) -> Result<()>;
}

/// A host's place for caches that outlive the process.
pub trait Store {
    /// The cache of the script's function with this number. A changed function gets an empty one.
    fn open(&self, function: i64, policy: &CachePolicy) -> Result<Box<dyn Cache>>;
}

/// When it is full, the entry that was used longest ago goes.
pub(super) struct MemoryCache {
    policy: CachePolicy,
    entries: LruCache<Id, (Value, Millis)>,
}

impl MemoryCache {
    pub fn new(policy: CachePolicy) -> Self {
        Self { policy, entries: LruCache::unbounded() }
    }
}

impl Cache for MemoryCache {
    fn get(&mut self, keys: &[Id], _: &Type, now: Millis) -> Result<Vec<Option<Value>>> {
        let fresh = |key| {
            let (value, written) = self.entries.get(key)?;
            self.policy.is_fresh(*written, now).then(|| value.clone())
        };
        Ok(keys.iter().map(fresh).collect())
    }

    fn put(&mut self, results: Vec<(Id, Value)>, _: &Type, _: bool, now: Millis) -> Result<()> {
        for (key, value) in results {
            self.entries.put(key, (value, now));
        }
        while self.entries.len() > self.policy.max_entries
            || self.entries.peek_lru().is_some_and(|(_, (_, written))| !self.policy.is_fresh(*written, now))
        {
            self.entries.pop_lru();
        }
        Ok(())
    }
}
