//! All that the file connectors need of their host. Paths are the user's, with `/` between the parts.

use std::io;

use rillway_data::{Error, Result, Value, bail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Folder,
    /// A pipe, a terminal or a device: it can be written, but not cut short.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stat {
    pub kind: FileKind,
    /// The device and the inode: equal under all names of one file.
    pub identity: (u64, u64),
    pub size: u64,
    /// In nanoseconds since 1970.
    pub modified: i64,
}

pub trait Files: Send + Sync {
    /// Follows links. `None` if nothing is there.
    fn stat(&self, path: &str) -> io::Result<Option<Stat>>;

    /// When the file at `path` was made, if it has that identity and the host can tell. A new file often gets
    /// the identity of one that was deleted.
    fn birth(&self, _path: &str, _identity: (u64, u64)) -> Option<i64> {
        None
    }

    /// The names in a folder, in any order.
    fn list(&self, folder: &str) -> io::Result<Vec<String>>;

    /// The absolute path, without links, of something that exists.
    fn real_path(&self, path: &str) -> io::Result<String>;

    /// Opens a file for reading.
    fn open(&self, path: &str) -> io::Result<Box<dyn File>>;

    /// Opens a file for appending and leaves it as it is. Makes it, and its folders, if they are missing.
    fn create(&self, path: &str) -> io::Result<Box<dyn File>>;

    /// Tells the user of something that is no error.
    fn warn(&self, message: &str);

    /// Waits until a file and its name are on the disk. Only a host with persistence is asked.
    fn sync(&self, _path: &str) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// An open file, which dropping closes.
pub trait File: Send + Sync {
    fn stat(&self) -> io::Result<Stat>;

    /// Reads some bytes, and none only at the end.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;

    /// Writes all of `bytes` at the end.
    fn append(&self, bytes: &[u8]) -> io::Result<()>;

    fn truncate(&self, size: u64) -> io::Result<()>;
}

/// A connector's first argument. What was meant for another connector may hold a password, so it is not shown.
pub fn path(target: &Value) -> Result<String> {
    match target.as_str() {
        Some(path) if path.contains("://") => bail!("expected a path on this machine, not a URL"),
        Some(path) if !path.is_empty() => Ok(path.into()),
        _ => bail!("expected a path, as a string that is not empty"),
    }
}

pub(crate) fn is_gzip(path: &str) -> bool {
    path.ends_with(".gz") || path.ends_with(".GZ")
}

pub(crate) fn or_here(path: &str) -> &str {
    if path.is_empty() { "." } else { path }
}

pub(crate) fn failed<'a>(verb: &'a str, path: &'a str) -> impl Fn(io::Error) -> Error + 'a {
    move |error| Error::new(format!("cannot {verb} {path}: {error}"))
}
