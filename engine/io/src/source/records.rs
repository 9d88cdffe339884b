//! Cuts one file into blocks of whole records. The cuts depend on the file alone, never on the workers.

mod place;

use std::sync::Arc;

use memchr::{memchr, memchr2, memrchr};
use rillway_data::{BATCH_ROWS, Result, bail};
use serde::de::IgnoredAny;

pub use self::place::{Place, layout};
use super::bytes::Bytes;
use super::charset::Transcoder;
use super::{Format, Settings};
use crate::File;
use crate::parse::header::Search;
use crate::parse::scan::{self, count_lines};
use crate::parse::{Layout, MAX_RECORD};

const SMALLEST: usize = 16 << 10;
const LARGEST: usize = 512 << 10;

pub struct Block {
    pub text: Vec<u8>,
    pub layout: Arc<Layout>,
    /// What a checkpoint can make the layout from again.
    pub header: Arc<[u8]>,
    /// Where the records start, if that may not be after every line feed.
    pub starts: Option<Vec<u32>>,
    /// The number of its first line, from 1, and how many it has.
    pub line: u64,
    pub lines: usize,
}

pub struct Records {
    pub bytes: Bytes,
    /// How many bytes those have given.
    pub unpacked: u64,
    must_decode_again: bool,
    header: Arc<[u8]>,
    transcoder: Option<Transcoder>,
    layout: Option<Arc<Layout>>,
    /// Whether lines end with a lone carriage return, once the start of the file has shown it.
    lone_returns: Option<bool>,
    /// What follows the last whole record.
    rest: Vec<u8>,
    /// The last record was whole without its line feed, which may yet come.
    feed_may_follow: bool,
    pub line: u64,
    /// The size of about one batch.
    block_size: usize,
    ended: bool,
}

impl Records {
    pub fn new(settings: &Settings, gzip: bool) -> Records {
        let layout = match settings.format {
            Format::Csv(_) => None,
            Format::JsonLines => Some(Arc::new(Layout::JsonLines)),
            Format::Lines => Some(Arc::new(Layout::Lines)),
        };
        Records {
            bytes: Bytes::new(gzip, settings.watches || settings.is_durable),
            unpacked: 0,
            must_decode_again: false,
            header: Arc::default(),
            transcoder: None,
            lone_returns: None,
            layout,
            rest: Vec::new(),
            feed_may_follow: false,
            line: 1,
            block_size: SMALLEST,
            ended: false,
        }
    }

    /// The next block, unless no whole record is left before the offset `limit`.
    pub fn next(&mut self, settings: &Settings, file: &dyn File, limit: u64) -> Result<Option<Block>> {
        if std::mem::take(&mut self.must_decode_again) {
            self.decode_again(settings, file, limit)?;
        }
        while !self.ended {
            if self.rest.len() > MAX_RECORD {
                bail!("the record is longer than {} MiB; is a quote never closed?", MAX_RECORD >> 20);
            }
            let more = self.read(settings, file, limit)?;
            let block = if self.find_header(settings, more)? { self.cut() } else { None };
            if block.is_some() || !more {
                return Ok(block);
            }
        }
        Ok(None)
    }

    /// Once the file has been read to its end: why some of it has given neither rows nor an error.
    pub fn holdup(&self, settings: &Settings) -> Option<String> {
        let text = &self.rest[..];
        if text.trim_ascii().is_empty() {
            return None;
        }
        let search = match (&self.layout, &settings.format) {
            (None, Format::Csv(dialect)) => dialect.search(&settings.slots, text, true).ok(),
            _ => None,
        };
        Some(match search {
            Some(Search::Found(_, end)) if end == text.len() => return None,
            Some(Search::Pending(Some(complaint))) => complaint,
            None if text.contains(&b'\n') => "it waits for a closing quote".into(),
            _ => {
                "it has no line ending, so it counts as half written; end it, or use mode: \"static\"".into()
            }
        })
    }

    /// Extends `rest`, and tells whether there may be more.
    fn read(&mut self, settings: &Settings, file: &dyn File, limit: u64) -> Result<bool> {
        // A long record doubles the size, so that searching for its end takes linear time.
        let wanted = if settings.time.is_some() { LARGEST } else { self.block_size }.max(self.rest.len());
        let (mut from, wanted) = (self.rest.len(), wanted.min(MAX_RECORD + 1 - self.rest.len()));
        let more = self.bytes.read(file, limit, wanted, &mut self.rest).map_err(|error| error.to_string())?
            == wanted;
        self.unpacked += (self.rest.len() - from) as u64;
        self.ended = !more && !settings.watches;
        if self.ended && self.bytes.is_sealed() == Some(false) {
            bail!("the gzip data is cut short");
        }
        let text = &mut self.rest;
        let transcoder = match &mut self.transcoder {
            Some(transcoder) => transcoder,
            // It may yet turn out to be a byte-order mark.
            None if matches!(text[..], [] | [0xef | 0xfe | 0xff] | [0xef, 0xbb]) && !self.ended => {
                return Ok(more);
            }
            none => {
                from = 0;
                none.insert(settings.charset.start(text))
            }
        };
        transcoder.convert(text, from, self.ended);

        if self.lone_returns.is_none() {
            self.lone_returns = match memchr2(b'\r', b'\n', text).map(|at| &text[at..]) {
                None | Some([b'\r']) => None,
                Some([b'\n', ..] | [b'\r', b'\n', ..] | [b'\r', b'\r', b'\n', ..]) => Some(false),
                Some(_) if matches!(settings.format, Format::Csv(_)) => Some(true),
                // A log's first line may redraw a progress bar, and JSON may have it as white space.
                Some(rest) if rest.contains(&b'\n') => Some(false),
                Some(_) => (self.ended || text.len() >= SMALLEST).then_some(true),
            };
            from = 0;
        }
        if self.lone_returns == Some(true) {
            text[from..].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        if self.feed_may_follow && !matches!(text[..], [] | [b'\r']) {
            self.feed_may_follow = false;
            match [&b"\n"[..], b"\r\n"].iter().find(|feed| text.starts_with(feed)) {
                Some(feed) => drop(text.drain(..feed.len())),
                None if settings.watches || matches!(settings.format, Format::JsonLines) => {}
                None => bail!(
                    "the line before was read while it had no ending, and has grown since; start over, \
                     and read a file that is still being written with mode: \"streaming\""
                ),
            }
        }
        let last_line = || &text[memrchr(b'\n', text).map_or(0, |at| at + 1)..];
        let is_object =
            |line: &[u8]| line.ends_with(b"}") && serde_json::from_slice::<IgnoredAny>(line).is_ok();
        if !more
            && !last_line().is_empty()
            && (self.ended
                || self.bytes.is_sealed() == Some(true)
                || (matches!(settings.format, Format::JsonLines) && is_object(last_line())))
        {
            text.push(b'\n');
            self.feed_may_follow = true;
        }
        Ok(more)
    }

    fn find_header(&mut self, settings: &Settings, more: bool) -> Result<bool> {
        if let (None, Some(_), Format::Csv(dialect)) = (&self.layout, &self.transcoder, &settings.format) {
            match dialect.search(&settings.slots, &self.rest, !more)? {
                // A line that lacks some of the names may yet turn out to be a title.
                Search::Found(csv, end)
                    if csv.places.len() < settings.slots.len()
                        && !self.ended
                        && !self.rest[end..].contains(&b'\n') => {}
                Search::Found(csv, end) => {
                    self.line += count_lines(&self.rest[..end]) as u64;
                    self.header = self.rest.drain(..end).collect();
                    self.layout = Some(Arc::new(Layout::Csv(csv)));
                }
                Search::Pending(Some(complaint)) if self.ended => return Err(complaint.into()),
                Search::Pending(_) => {}
            }
        }
        Ok(self.transcoder.is_some())
    }

    fn cut(&mut self) -> Option<Block> {
        let layout = self.layout.clone()?;
        let starts = match &*layout {
            Layout::Csv(csv) if memchr(b'"', &self.rest).is_some() => {
                Some(scan::records(&self.rest, csv.separator()).starts)
            }
            _ => None,
        };
        let end = match &starts {
            _ if self.ended => self.rest.len(),
            Some(starts) => *starts.last()? as usize,
            None => memrchr(b'\n', &self.rest)? + 1,
        };
        if end == 0 {
            return None;
        }
        let rest = self.rest.split_off(end);
        let text = std::mem::replace(&mut self.rest, rest);
        let (line, lines) = (self.line, count_lines(&text));
        self.line += lines as u64;
        self.block_size = (end / lines.max(1)).saturating_mul(BATCH_ROWS).clamp(SMALLEST, LARGEST);
        Some(Block { text, layout, header: self.header.clone(), starts, line, lines })
    }
}
