//! The machine's file system, as the file connectors see it.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt};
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

    fn birth(&self, path: &str, identity: (u64, u64)) -> Option<i64> {
        let metadata = fs::metadata(path).ok().filter(|metadata| stat(metadata).identity == identity)?;
        metadata.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_nanos().try_into().ok()
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        fs::read_dir(folder)?.map(|entry| text(entry?.file_name())).collect()
    }

    fn real_path(&self, path: &str) -> io::Result<String> {
        text(fs::canonicalize(path)?.into_os_string())
    }

    fn open(&self, path: &str) -> io::Result<Box<dyn File>> {
        Ok(Box::new(Handle { file: fs::File::open(path)?, is_stdout: false }))
    }

    fn create(&self, path: &str) -> io::Result<Box<dyn File>> {
        let is_stdout = matches!(path, "/dev/stdout" | "/dev/fd/1");
        let standard = match path {
            _ if is_stdout => shared(io::stdout())?,
            "/dev/stderr" | "/dev/fd/2" => shared(io::stderr())?,
            _ => None,
        };
        let open = || {
            Path::new(path).parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::File::options().append(true).create(true).open(path)
        };
        Ok(Box::new(Handle { file: standard.map_or_else(open, Ok)?, is_stdout }))
    }

    fn warn(&self, message: &str) {
        crate::monitor::log(&format!("warning: {message}"));
    }

    fn sync(&self, path: &str) -> io::Result<()> {
        fs::canonicalize(path)?.ancestors().take(2).try_for_each(|path| fs::File::open(path)?.sync_data())
    }
}

struct Handle {
    file: fs::File,
    is_stdout: bool,
}

impl File for Handle {
    fn stat(&self) -> io::Result<Stat> {
        Ok(stat(&self.file.metadata()?))
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        match self.file.read_at(buffer, offset) {
            // A pipe is read once, from start to end.
            Err(error) if error.kind() == io::ErrorKind::NotSeekable => (&self.file).read(buffer),
            read => read,
        }
    }

    fn append(&self, bytes: &[u8]) -> io::Result<()> {
        (&self.file).write_all(bytes).inspect_err(|error| {
            if self.is_stdout && error.kind() == io::ErrorKind::BrokenPipe {
                crate::interrupt::output_closed();
            }
        })
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        self.file.set_len(size)?;
        (&self.file).seek(SeekFrom::End(0)).map(drop)
    }
}

/// Opened anew, a file that the shell has redirected to would have two offsets, and a socket cannot be. A pipe is
/// better opened anew, since the one at hand may be set not to block.
fn shared(stream: impl AsFd) -> io::Result<Option<fs::File>> {
    let file = fs::File::from(stream.as_fd().try_clone_to_owned()?);
    let kind = file.metadata()?.file_type();
    Ok((kind.is_file() || kind.is_socket()).then_some(file))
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
