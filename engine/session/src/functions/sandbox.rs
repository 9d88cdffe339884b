//! The options of `rw.component`: what a component may use and reach.

use rillway_data::connector::Millis;
use rillway_data::{Options, Result, Value};

use super::policy::positive;

const UNITS: [(&str, u64); 6] = [
    ("KiB", 1 << 10),
    ("MiB", 1 << 20),
    ("GiB", 1 << 30),
    ("kB", 1_000),
    ("MB", 1_000_000),
    ("GB", 1_000_000_000),
];

#[derive(Clone, Debug)]
pub struct Sandbox {
    /// In bytes, for each instance.
    pub memory_limit: u64,
    /// For each row.
    pub time_limit: Millis,
    /// Each is `name` or `name:port`, in small letters.
    pub hosts: Vec<String>,
}

impl Sandbox {
    pub fn parse(options: &Value) -> Result<Sandbox> {
        let options = Options::new(options)?;
        let hosts = |value: &Value| value.as_list()?.iter().map(host).collect();
        let sandbox = Sandbox {
            memory_limit: options.read("memoryLimit", "a size such as \"64MiB\"", size)?.unwrap_or(256 << 20),
            time_limit: positive(&options, "timeLimit")?.unwrap_or(5_000),
            hosts: options
                .read(
                    "allowHttp",
                    "an array of hosts such as \"api.example.com\" or \"localhost:8080\"",
                    hosts,
                )?
                .unwrap_or_default(),
        };
        options.finish()?;
        Ok(sandbox)
    }

    /// For a host that runs components in JavaScript.
    pub fn plain(&self) -> Value {
        Value::object([
            ("memoryLimit", Value::number(self.memory_limit as f64)),
            ("timeLimit", self.time_limit.into()),
            ("hosts", Value::List(self.hosts.iter().map(|host| host.as_str().into()).collect())),
        ])
    }
}

fn size(value: &Value) -> Option<u64> {
    let text = value.as_str()?;
    let in_unit = |(unit, bytes): &(&str, u64)| {
        text.strip_suffix(unit)?.trim().parse::<u64>().ok()?.checked_mul(*bytes)
    };
    UNITS.iter().find_map(in_unit)
}

fn host(value: &Value) -> Option<String> {
    let plain = |letter: char| letter.is_ascii_alphanumeric() || "-_.:[]".contains(letter);
    value.as_str().filter(|host| !host.is_empty() && host.chars().all(plain)).map(str::to_ascii_lowercase)
}
