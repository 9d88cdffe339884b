//! Reads an options object, so that a wrong or unknown option gets the same clear error everywhere.

use std::cell::RefCell;

use crate::{Result, Value, bail, nearest, sort, time};

/// Remembers which names were asked for: those are the valid ones. A null counts as left out.
pub struct Options<'a> {
    object: &'a Value,
    asked: RefCell<Vec<&'static str>>,
}

impl<'a> Options<'a> {
    pub fn new(object: &'a Value) -> Result<Self> {
        match object {
            Value::Object(_) | Value::Null => Ok(Self { object, asked: RefCell::default() }),
            other => bail!("options are an object, not {other}"),
        }
    }

    pub fn get(&self, name: &'static str) -> Option<&'a Value> {
        self.asked.borrow_mut().push(name);
        self.object.get(name).filter(|value| !value.is_null())
    }

    pub fn required(&self, name: &'static str) -> Result<&'a Value> {
        self.get(name).ok_or_else(|| format!("the option \"{name}\" is missing").into())
    }

    /// The option as `read` understands it, which `expected` puts in words.
    pub fn read<T>(
        &self,
        name: &'static str,
        expected: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let wrong = |value: &Value| {
            // An object in the wrong place may be a connector's settings, with their password.
            let given = if let Value::Object(_) = value { "an object".into() } else { value.to_string() };
            format!("the option \"{name}\" must be {expected}, not {given}").into()
        };
        self.get(name).map(|value| read(value).ok_or_else(|| wrong(value))).transpose()
    }

    pub fn flag(&self, name: &'static str) -> Result<Option<bool>> {
        self.read(name, "true or false", Value::as_bool)
    }

    pub fn text(&self, name: &'static str) -> Result<Option<&'a str>> {
        self.read(name, "text", Value::as_str)
    }

    /// A whole number of at least `least`. One that is beyond this host's range counts as its largest.
    pub fn count(&self, name: &'static str, least: usize) -> Result<Option<usize>> {
        self.read(name, &format!("a whole number of at least {least}"), |value| {
            let count = u64::try_from(value.as_int()?).ok()?;
            Some(usize::try_from(count).unwrap_or(usize::MAX)).filter(|count| *count >= least)
        })
    }

    /// A duration that is not negative, in nanoseconds.
    pub fn duration(&self, name: &'static str) -> Result<Option<i64>> {
        self.read(name, "a duration such as \"100ms\"", |value| {
            time::parse_duration(value.as_str()?).ok().filter(|nanos| *nanos >= 0)
        })
    }

    /// One name or an array of them.
    pub fn names(&self, name: &'static str) -> Result<Option<Vec<&'a str>>> {
        self.read(name, "an array of names", |value| {
            value.as_list().unwrap_or(std::slice::from_ref(value)).iter().map(Value::as_str).collect()
        })
    }

    pub fn choice<T: Copy>(&self, name: &'static str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let Some(text) = self.text(name)? else { return Ok(None) };
        match choices.iter().find(|(word, _)| *word == text) {
            Some((_, choice)) => Ok(Some(*choice)),
            None => {
                bail!("\"{text}\" is no value of \"{name}\"; {}", nearest(text, choices.iter().map(|c| c.0)))
            }
        }
    }

    /// Refuses an option that nothing asked for.
    pub fn finish(&self) -> Result<()> {
        let Value::Object(entries) = self.object else { return Ok(()) };
        let mut asked = self.asked.borrow_mut();
        sort::unstable(&mut asked, Ord::cmp);
        asked.dedup();
        match entries.iter().find(|(name, _)| !asked.contains(&&**name)) {
            Some((name, _)) => bail!("unknown option \"{name}\"; {}", nearest(name, asked.iter().copied())),
            None => Ok(()),
        }
    }
}
