//! What the calls of one function share: its cache, its capacity and its rate limit.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use rillway_core::Function;
use rillway_data::connector::Millis;
use rillway_data::{Id, Result, bail};

use super::cache::{Cache, MemoryCache, Store};
use super::policy::Policy;
use super::requests::Cell;

pub(super) struct Lane {
    pub policy: Policy,
    /// Where the function is first used.
    pub site: Arc<str>,
    pub cache: Option<Box<dyn Cache>>,
    /// The cells that wait for each uncached key, so that equal arguments share one call.
    pub waiting: HashMap<Id, Vec<Cell>>,
    /// Jobs that have not started.
    pub fresh: VecDeque<u64>,
    /// Jobs whose pause before a retry is over. They have kept their share of the capacity.
    pub again: VecDeque<u64>,
    /// Jobs that have started and not ended.
    pub running: usize,
    /// When the calls within the rate limit's span started.
    starts: VecDeque<Millis>,
}

impl Lane {
    pub fn new(function: &Function, policy: Policy, disk: Option<&dyn Store>) -> Result<Lane> {
        let cache: Option<Box<dyn Cache>> = match (&policy.cache, disk) {
            (None, _) => None,
            (Some(cache), _) if !cache.on_disk => Some(Box::new(MemoryCache::new(cache.clone()))),
            (Some(cache), Some(disk)) => Some(disk.open(function.id, cache)?),
            (Some(_), None) => bail!(
                "a cache on disk needs the rillway command and rw.run({{ persistence: {{ path, mode: \"cache\" }} }})"
            ),
        };
        let (fresh, again, starts) = Default::default();
        Ok(Lane {
            policy,
            site: function.site.clone(),
            cache,
            waiting: HashMap::new(),
            fresh,
            again,
            running: 0,
            starts,
        })
    }

    /// When the next job may start, if only time holds it back.
    pub fn next_start(&self) -> Option<Millis> {
        let has_room = self.policy.capacity.is_none_or(|capacity| self.running < capacity);
        if self.again.is_empty() && (self.fresh.is_empty() || !has_room) {
            return None;
        }
        Some(match self.policy.rate {
            // One more millisecond, as the clock's fractions are cut off.
            Some(rate) if self.starts.len() >= rate.calls => self.starts[0] + rate.per + 1,
            _ => 0,
        })
    }

    /// Takes the job that may start now.
    pub fn start(&mut self, now: Millis) -> Option<u64> {
        self.next_start().filter(|at| *at <= now)?;
        if let Some(rate) = self.policy.rate {
            while self.starts.pop_front_if(|start| *start + rate.per < now).is_some() {}
            self.starts.push_back(now);
        }
        self.again.pop_front().or_else(|| {
            self.running += 1;
            self.fresh.pop_front()
        })
    }
}
