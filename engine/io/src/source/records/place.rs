//! Where the reading of one file stands, as a checkpoint keeps it.
//!
//! A decoder's state cannot be saved. So a file that stands inside a gzip member, or is not in UTF-8, is
//! decoded again up to its place if more of it is ever needed. Any other goes on from its offset.

use std::sync::Arc;

use rillway_data::{Result, bail, wire};

use super::{LARGEST, Records};
use crate::File;
use crate::parse::Layout;
use crate::parse::header::Search;
use crate::source::bytes::{Bytes, Raw};
use crate::source::charset::Transcoder;
use crate::source::{Format, Settings};

pub struct Place {
    raw: Raw,
    unpacked: u64,
    must_decode_again: bool,
    has_started: bool,
    header: Arc<[u8]>,
    lone_returns: Option<bool>,
    rest: Vec<u8>,
    feed_may_follow: bool,
    line: u64,
    block_size: usize,
}

wire!(struct Place {
    raw, unpacked, must_decode_again, has_started, header, lone_returns, rest, feed_may_follow, line, block_size
});

/// The layout of a file that starts with `header`, which is empty for CSV until it has been found.
pub fn layout(settings: &Settings, header: &[u8]) -> Result<Option<Arc<Layout>>> {
    match &settings.format {
        Format::Csv(dialect) if !header.is_empty() => match dialect.search(&settings.slots, header, true)? {
            Search::Found(csv, _) => Ok(Some(Arc::new(Layout::Csv(csv)))),
            Search::Pending(_) => bail!("the header that was read no longer fits the options"),
        },
        _ => Ok(Records::new(settings, false).layout),
    }
}

impl Records {
    pub fn place(&self) -> Place {
        let is_transcoded = self.transcoder.as_ref().is_some_and(Transcoder::converts);
        Place {
            raw: self.bytes.raw.clone(),
            unpacked: self.unpacked,
            must_decode_again: self.must_decode_again || is_transcoded || self.bytes.holds_back(),
            has_started: self.transcoder.is_some(),
            header: self.header.clone(),
            lone_returns: self.lone_returns,
            rest: self.rest.clone(),
            feed_may_follow: self.feed_may_follow,
            line: self.line,
            block_size: self.block_size,
        }
    }

    pub fn at(settings: &Settings, gzip: bool, place: Place) -> Result<Records> {
        let mut bytes = Bytes::new(gzip, true);
        bytes.raw = place.raw;
        Ok(Records {
            bytes,
            unpacked: place.unpacked,
            must_decode_again: place.must_decode_again,
            transcoder: place.has_started.then_some(Transcoder::NONE),
            layout: layout(settings, &place.header)?,
            header: place.header,
            lone_returns: place.lone_returns,
            rest: place.rest,
            feed_may_follow: place.feed_may_follow,
            line: place.line,
            block_size: place.block_size,
            ended: false,
        })
    }

    /// The same content now stands in a compressed file.
    pub fn go_on_in_gzip(&mut self) {
        (self.bytes, self.must_decode_again) = (Bytes::new(true, true), true);
    }

    pub(super) fn decode_again(&mut self, settings: &Settings, file: &dyn File, limit: u64) -> Result<()> {
        self.bytes = Bytes::new(self.bytes.is_sealed().is_some(), true);
        let mut done = 0;
        while done < self.unpacked {
            let (mut text, wanted) = (Vec::new(), (self.unpacked - done).min(LARGEST as u64) as usize);
            if self.bytes.read(file, limit, wanted, &mut text).map_err(|error| error.to_string())? < wanted {
                bail!("the file is shorter than it was at the last checkpoint");
            }
            if let Some(transcoder) = &mut self.transcoder {
                if done == 0 {
                    *transcoder = settings.charset.start(&mut text);
                }
                transcoder.convert(&mut text, 0, false);
            }
            done += wanted as u64;
        }
        Ok(())
    }
}
