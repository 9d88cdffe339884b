//! The engine for Node, with the file connectors on its file system.

use std::io;
use std::sync::Arc;

use rillway_io::{Builtin, File, FileKind, Files, Stat};
use rillway_wasm::{lend_connectors, with_host};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// The host, which in Node has these methods too.
    type NodeFiles;

    /// The kind, device, inode, size and time of change, or nothing.
    #[wasm_bindgen(method, catch)]
    fn stat(this: &NodeFiles, path: &str) -> Result<Vec<i64>, Failure>;
    #[wasm_bindgen(method, catch, js_name = statOpen)]
    fn stat_open(this: &NodeFiles, file: i32) -> Result<Vec<i64>, Failure>;
    #[wasm_bindgen(method, catch)]
    fn list(this: &NodeFiles, folder: &str) -> Result<Vec<String>, Failure>;
    #[wasm_bindgen(method, catch, js_name = realPath)]
    fn real_path(this: &NodeFiles, path: &str) -> Result<String, Failure>;
    #[wasm_bindgen(method, catch)]
    fn open(this: &NodeFiles, path: &str) -> Result<i32, Failure>;
    #[wasm_bindgen(method, catch)]
    fn create(this: &NodeFiles, path: &str) -> Result<i32, Failure>;
    #[wasm_bindgen(method, catch)]
    fn read(this: &NodeFiles, file: i32, buffer: &mut [u8], offset: f64) -> Result<usize, Failure>;
    #[wasm_bindgen(method, catch)]
    fn append(this: &NodeFiles, file: i32, bytes: &[u8]) -> Result<(), Failure>;
    #[wasm_bindgen(method, catch)]
    fn truncate(this: &NodeFiles, file: i32, size: f64) -> Result<(), Failure>;
    #[wasm_bindgen(method, catch)]
    fn close(this: &NodeFiles, file: i32) -> Result<(), Failure>;

    #[wasm_bindgen(js_namespace = console)]
    fn warn(message: &str);

    type Failure;

    #[wasm_bindgen(method, getter)]
    fn code(this: &Failure) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn message(this: &Failure) -> String;
}

fn main() {
    lend_connectors(|| Box::new(Builtin::new(Some(Arc::new(HostFiles)))));
}

fn ask<T>(work: impl FnOnce(&NodeFiles) -> Result<T, Failure>) -> io::Result<T> {
    with_host(|host| work(host.unchecked_ref())).map_err(|failure| {
        let is_missing = failure.code().is_some_and(|code| code == "ENOENT");
        io::Error::new(
            if is_missing { io::ErrorKind::NotFound } else { io::ErrorKind::Other },
            failure.message(),
        )
    })
}

fn stat_of(numbers: &[i64]) -> Option<Stat> {
    let &[kind, device, inode, size, modified] = numbers else { return None };
    let kind = *[FileKind::File, FileKind::Folder, FileKind::Other].get(kind as usize)?;
    Some(Stat { kind, identity: (device as u64, inode as u64), size: size as u64, modified })
}

struct HostFiles;

impl Files for HostFiles {
    fn warn(&self, message: &str) {
        warn(&format!("warning: {message}"));
    }

    fn stat(&self, path: &str) -> io::Result<Option<Stat>> {
        Ok(stat_of(&ask(|files| files.stat(path))?))
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        ask(|files| files.list(folder))
    }

    fn real_path(&self, path: &str) -> io::Result<String> {
        ask(|files| files.real_path(path))
    }

    fn open(&self, path: &str) -> io::Result<Box<dyn File>> {
        Ok(Box::new(Descriptor(ask(|files| files.open(path))?)))
    }

    fn create(&self, path: &str) -> io::Result<Box<dyn File>> {
        Ok(Box::new(Descriptor(ask(|files| files.create(path))?)))
    }
}

struct Descriptor(i32);

impl File for Descriptor {
    fn stat(&self) -> io::Result<Stat> {
        Ok(stat_of(&ask(|files| files.stat_open(self.0))?).ok_or(io::ErrorKind::NotFound)?)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        ask(|files| files.read(self.0, buffer, offset as f64))
    }

    fn append(&self, bytes: &[u8]) -> io::Result<()> {
        ask(|files| files.append(self.0, bytes))
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        ask(|files| files.truncate(self.0, size as f64))
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        ask(|files| files.close(self.0)).ok();
    }
}
