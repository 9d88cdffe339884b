//! The machine's file system, as the file connectors see it.

use std::io::{self, Read, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::{fs, path::Path};

use rillway_io::{File, FileKind, Files, Stat};

pub struct Disk;

impl Files for Disk {
    fn stat(&self, path: &str) -> io::Result<Option<Stat>> {
        match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            metadata => Ok(Some(stat(&metadata?))),
        }
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        fs::read_dir(folder)?.map(|entry| text(entry?.file_name())).collect()
    }

    fn real_path(&self, path: &str) -> io::Result<String> {
        text(fs::canonicalize(path)?.into_os_string())
    }

    fn open(&self, path: &str) -> io::Result<Box<dyn File>> {
        Ok(Box::new(Handle(fs::File::open(path)?)))
    }

    fn create(&self, path: &str) -> io::Result<Box<dyn File>> {
        Path::new(path).parent().map_or(Ok(()), fs::create_dir_all)?;
        Ok(Box::new(Handle(fs::File::options().append(true).create(true).open(path)?)))
    }

    fn warn(&self, message: &str) {
        crate::monitor::log(&format!("warning: {message}"));
    }

    fn sync(&self, path: &str) -> io::Result<()> {
        fs::canonicalize(path)?.ancestors().take(2).try_for_each(|path| fs::File::open(path)?.sync_data())
    }
}

struct Handle(fs::File);

impl File for Handle {
    fn stat(&self) -> io::Result<Stat> {
        Ok(stat(&self.0.metadata()?))
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        match self.0.read_at(buffer, offset) {
            // A pipe is read once, from start to end.
            Err(error) if error.kind() == io::ErrorKind::NotSeekable => (&self.0).read(buffer),
            read => read,
        }
    }

    fn append(&self, bytes: &[u8]) -> io::Result<()> {
        (&self.0).write_all(bytes)
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        self.0.set_len(size)
    }
}

fn text(name: std::ffi::OsString) -> io::Result<String> {
    name.into_string().map_err(|name| io::Error::other(format!("the name {name:?} is not UTF-8")))
}

fn stat(metadata: &fs::Metadata) -> Stat {
    let kind = match metadata.file_type() {
        kind if kind.is_file() => FileKind::File,
        kind if kind.is_dir() => FileKind::Folder,
        _ => FileKind::Other,
    };
    let modified = metadata.mtime().wrapping_mul(1_000_000_000).wrapping_add(metadata.mtime_nsec());
    Stat { kind, identity: (metadata.dev(), metadata.ino()), size: metadata.len(), modified }
}
