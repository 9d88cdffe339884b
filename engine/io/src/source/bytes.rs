//! A file's bytes, unpacked if its name ends in `.gz`. It can stop at any offset and go on when the file has grown.

use std::io::{self, BufRead, ErrorKind, Read};

use flate2::bufread::GzDecoder;
use rillway_data::wire;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::files::is_gzip;
use crate::{File, Files};

const CHUNK: usize = 32 << 10;
const TAIL: usize = 256;
/// The digest goes a page at a time, so that a checkpoint can hold it. The tail covers the open page.
const PAGE: usize = 240;

/// The first `len` bytes of a file's content, or all of them if it has fewer.
pub fn head(files: &dyn Files, path: &str, len: usize) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    Bytes::new(is_gzip(path), false).read(&*files.open(path)?, u64::MAX, len, &mut head)?;
    Ok(head)
}

pub struct Bytes {
    pub raw: Raw,
    gzip: Option<Gzip>,
}

impl Bytes {
    pub fn new(gzip: bool, watched: bool) -> Bytes {
        Bytes { raw: Raw { offset: 0, seen: watched.then(Seen::default) }, gzip: gzip.then(Gzip::default) }
    }

    /// Appends `wanted` bytes, or fewer if the file ends or reaches `limit`.
    pub fn read(
        &mut self,
        file: &dyn File,
        limit: u64,
        wanted: usize,
        out: &mut Vec<u8>,
    ) -> io::Result<usize> {
        let Some(gzip) = &mut self.gzip else { return self.raw.read(file, limit, wanted, out) };
        let start = out.len();
        loop {
            gzip.unpack(start + wanted, out)
                .map_err(|error| io::Error::other(format!("bad gzip data: {error}")))?;
            if out.len() == start + wanted || self.raw.read(file, limit, CHUNK, &mut gzip.feed().bytes)? == 0
            {
                return Ok(out.len() - start);
            }
        }
    }

    /// For gzip, whether it stands at a proper end.
    pub fn is_sealed(&self) -> Option<bool> {
        self.gzip.as_ref().map(|gzip| gzip.member.is_none())
    }

    /// Whether some of the file has been read and not yet been unpacked.
    pub fn holds_back(&self) -> bool {
        self.gzip
            .as_ref()
            .is_some_and(|gzip| gzip.member.is_some() || gzip.between.used < gzip.between.bytes.len())
    }
}

#[derive(Clone)]
pub struct Raw {
    pub offset: u64,
    seen: Option<Seen>,
}

/// Enough to tell a file that has grown from one that was written anew.
#[derive(Clone, Default, PartialEq)]
struct Seen {
    digest: u64,
    tail: Vec<u8>,
}

wire!(struct Raw { offset, seen });
wire!(struct Seen { digest, tail });

impl Seen {
    fn extend(&mut self, offset: u64, new: &[u8]) {
        let missing = (offset.next_multiple_of(PAGE as u64) - offset) as usize;
        let (head, rest) = new.split_at(missing.min(new.len()));
        self.tail.extend_from_slice(head);
        let completed = self.tail.last_chunk::<PAGE>().filter(|_| missing > 0 && head.len() == missing);
        let pages = completed.into_iter().chain(rest.as_chunks().0);
        self.digest = pages.fold(self.digest, |digest, page| xxh3_64_with_seed(page, digest));
        self.tail.extend_from_slice(&rest[rest.len().saturating_sub(TAIL)..]);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL));
    }
}

impl Raw {
    fn read(&mut self, file: &dyn File, limit: u64, wanted: usize, out: &mut Vec<u8>) -> io::Result<usize> {
        let start = out.len();
        append(file, self.offset, limit.saturating_sub(self.offset).min(wanted as u64) as usize, out)?;
        let new = &out[start..];
        if let Some(seen) = &mut self.seen {
            seen.extend(self.offset, new);
        }
        self.offset += new.len() as u64;
        Ok(new.len())
    }

    /// Whether `file` starts with what was read. Unless `thorough`, only the last bytes are compared.
    pub fn is_start_of(&self, file: &dyn File, thorough: bool) -> io::Result<bool> {
        let Some(seen) = &self.seen else { return Ok(false) };
        let mut bytes = Vec::new();
        append(file, self.offset - seen.tail.len() as u64, seen.tail.len(), &mut bytes)?;
        if bytes != seen.tail || !thorough {
            return Ok(bytes == seen.tail);
        }
        self.is_unpacked_from(file, false)
    }

    /// Whether the content of `file`, which may be `gzip`, starts with what was read.
    pub fn is_unpacked_from(&self, file: &dyn File, gzip: bool) -> io::Result<bool> {
        let (mut source, mut seen, mut offset, mut bytes) =
            (Bytes::new(gzip, false), Seen::default(), 0, Vec::new());
        while source.read(
            file,
            u64::MAX,
            (self.offset - offset).min(4 * CHUNK as u64) as usize,
            &mut bytes,
        )? > 0
        {
            seen.extend(offset, &bytes);
            offset += bytes.len() as u64;
            bytes.clear();
        }
        Ok(offset == self.offset && self.seen == Some(seen))
    }
}

fn append(file: &dyn File, offset: u64, wanted: usize, out: &mut Vec<u8>) -> io::Result<()> {
    let (start, mut filled) = (out.len(), 0);
    out.resize(start + wanted, 0);
    while filled < wanted {
        match file.read_at(&mut out[start + filled..], offset + filled as u64) {
            Ok(0) => break,
            Ok(read) => filled += read,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    out.truncate(start + filled);
    Ok(())
}

/// Holds a decoder only inside a member, so that a finished file in a watched folder costs no memory.
#[derive(Default)]
struct Gzip {
    member: Option<Box<GzDecoder<Feed>>>,
    between: Feed,
}

impl Gzip {
    fn feed(&mut self) -> &mut Feed {
        self.member.as_mut().map_or(&mut self.between, |member| member.get_mut())
    }

    /// Fills `out` up to the length `goal`, or as far as the feed goes.
    fn unpack(&mut self, goal: usize, out: &mut Vec<u8>) -> io::Result<()> {
        while out.len() < goal {
            if self.member.is_none() && self.between.fill_buf().is_err() {
                break;
            }
            let between = &mut self.between;
            let member = self.member.get_or_insert_with(|| Box::new(GzDecoder::new(std::mem::take(between))));
            match member.by_ref().take((goal - out.len()) as u64).read_to_end(out) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) => return Err(error),
                Ok(_) if out.len() == goal => {}
                Ok(_) => {
                    self.between = self.member.take().map(|member| member.into_inner()).unwrap_or_default()
                }
            }
        }
        Ok(())
    }
}

/// Compressed bytes. Running out of them is not their end.
#[derive(Default)]
struct Feed {
    bytes: Vec<u8>,
    used: usize,
}

impl BufRead for Feed {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.used == self.bytes.len() {
            *self = Feed::default();
            return Err(ErrorKind::WouldBlock.into());
        }
        Ok(&self.bytes[self.used..])
    }

    fn consume(&mut self, amount: usize) {
        self.used += amount;
    }
}

impl Read for Feed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.fill_buf()?.read(buffer)?;
        self.consume(read);
        Ok(read)
    }
}
