//! The options of `rw.udf` that say when and how often a function is called.

use std::sync::Arc;

use rillway_data::connector::Millis;
use rillway_data::{Options, Result, Type, Value, bail};

/// What a cache keeps unless told otherwise, so that an endless stream cannot fill the memory.
const MEMORY_ENTRIES: usize = 1_000_000;

#[derive(Clone, Debug)]
pub(super) struct Policy {
    pub cache: Option<CachePolicy>,
    pub rate: Option<Rate>,
    pub capacity: Option<usize>,
    pub timeout: Option<Millis>,
    pub retry: Option<Retry>,
    pub max_batch: Option<usize>,
    fully_async: bool,
}

#[derive(Clone, Debug)]
pub struct CachePolicy {
    pub on_disk: bool,
    pub max_entries: usize,
    pub ttl: Option<Millis>,
    /// The user's word that the results stay valid while the script around the function changes.
    pub version: Option<String>,
    /// The function's text, which the builder adds to the options.
    pub source: String,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Rate {
    pub calls: usize,
    pub per: Millis,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Retry {
    pub max_retries: usize,
    delay: Millis,
    factor: f64,
    jitter: Millis,
}

impl Policy {
    pub fn parse(all: &Value) -> Result<Policy> {
        // The builder adds these two, so no message should offer them.
        let is_users = |(name, _): &(Arc<str>, Value)| !["parameters", "source"].contains(&&**name);
        let users = match all {
            Value::Object(entries) => {
                Value::Object(entries.iter().filter(|entry| is_users(entry)).cloned().collect())
            }
            other => other.clone(),
        };
        let options = Options::new(&users)?;
        options.get("returns").map(Type::parse).transpose()?;
        options.flag("deterministic")?;
        options.flag("propagateNull")?;
        let source = all.get("source").and_then(Value::as_str).unwrap_or_default().into();
        let policy = Policy {
            cache: nested(&options, "cache", CachePolicy::parse)?
                .map(|cache| CachePolicy { source, ..cache }),
            rate: nested(&options, "rateLimit", Rate::parse)?,
            capacity: options.count("capacity", 1)?,
            timeout: positive(&options, "timeout")?,
            retry: nested(&options, "retry", Retry::parse)?,
            max_batch: options.count("maxBatchSize", 1)?,
            fully_async: options.flag("fullyAsync")?.unwrap_or(false),
        };
        options.finish()?;
        Ok(policy)
    }

    /// The most rows that the host gets at once. What is counted, timed or repeated must be one call.
    pub fn rows_per_call(&self) -> usize {
        let counted = self.rate.is_some() || self.capacity.is_some();
        let alone = counted || self.timeout.is_some() || self.retry.is_some() || self.fully_async;
        self.max_batch.unwrap_or(if alone { 1 } else { usize::MAX })
    }

    /// Whether requests can go to the function as they are.
    pub fn is_direct(&self) -> bool {
        self.cache.is_none() && self.max_batch.is_none() && self.rows_per_call() > 1
    }
}

impl CachePolicy {
    fn parse(value: &Value) -> Result<CachePolicy> {
        let short = value.as_str().map(|_| Value::object([("store", value.clone())]));
        let options = Options::new(short.as_ref().unwrap_or(value))?;
        let on_disk = options.choice("store", &[("memory", false), ("disk", true)])?.unwrap_or(false);
        let policy = CachePolicy {
            on_disk,
            max_entries: options.count("maxEntries", 1)?.unwrap_or(match on_disk {
                true => usize::MAX,
                false => MEMORY_ENTRIES,
            }),
            ttl: positive(&options, "ttl")?,
            version: options.text("version")?.map(String::from),
            source: String::new(),
        };
        options.finish()?;
        Ok(policy)
    }

    /// Whether a result that was stored at `written` may still be used.
    pub fn is_fresh(&self, written: Millis, now: Millis) -> bool {
        self.ttl.is_none_or(|ttl| now - written < ttl)
    }
}

impl Rate {
    fn parse(value: &Value) -> Result<Rate> {
        let options = Options::new(value)?;
        let (calls, per) = (options.count("calls", 1)?, positive(&options, "per")?);
        options.finish()?;
        let Some((calls, per)) = calls.zip(per) else { bail!("it needs both \"calls\" and \"per\"") };
        Ok(Rate { calls, per })
    }
}

impl Retry {
    fn parse(value: &Value) -> Result<Retry> {
        let short = value.as_str().map(|_| Value::object([("strategy", value.clone())]));
        let options = Options::new(short.as_ref().unwrap_or(value))?;
        let grows = options.choice("strategy", &[("exponential", true), ("fixed", false)])?.unwrap_or(true);
        let at_least_one = |value: &Value| value.as_float().filter(|x| x.is_finite() && *x >= 1.0);
        let factor = options.read("backoffFactor", "a number of at least 1", at_least_one)?;
        if !grows && factor.is_some() {
            bail!("the strategy \"fixed\" has no \"backoffFactor\"");
        }
        let retry = Retry {
            max_retries: options.count("maxRetries", 0)?.unwrap_or(3),
            delay: millis(&options, "delay")?.unwrap_or(1000),
            factor: factor.unwrap_or(if grows { 2.0 } else { 1.0 }),
            jitter: millis(&options, "jitter")?.unwrap_or(0),
        };
        options.finish()?;
        Ok(retry)
    }

    /// How long to wait when a call has already been repeated `retries` times.
    pub fn pause(&self, retries: usize, random: &mut fastrand::Rng) -> Millis {
        let grown = self.delay as f64 * self.factor.powi(retries.try_into().unwrap_or(i32::MAX));
        (grown as Millis).saturating_add(random.i64(0..=self.jitter))
    }
}

fn nested<T>(options: &Options, name: &'static str, parse: fn(&Value) -> Result<T>) -> Result<Option<T>> {
    options.get(name).map(parse).transpose().map_err(|error| error.within(name))
}

fn millis(options: &Options, name: &'static str) -> Result<Option<Millis>> {
    Ok(options.duration(name)?.map(|nanos| nanos.unsigned_abs().div_ceil(1_000_000) as Millis))
}

pub(super) fn positive(options: &Options, name: &'static str) -> Result<Option<Millis>> {
    match millis(options, name)? {
        Some(0) => bail!("the option \"{name}\" must be longer than zero"),
        span => Ok(span),
    }
}
