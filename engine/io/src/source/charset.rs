//! Turns a file's bytes into UTF-8. A byte-order mark overrules the option `encoding`.

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use rillway_data::{Options, Result};

#[derive(Clone, Copy)]
pub struct Charset(&'static Encoding);

/// None for UTF-8, which the parsers validate where they need it.
pub struct Transcoder(Option<Decoder>);

impl Charset {
    pub fn new(options: &Options) -> Result<Charset> {
        let named = options.read("encoding", "a label such as \"windows-1252\" or \"utf-16le\"", |label| {
            Encoding::for_label_no_replacement(label.as_str()?.as_bytes())
        });
        Ok(Charset(named?.unwrap_or(UTF_8)))
    }

    /// Takes the mark off the start of a file.
    pub fn start(self, head: &mut Vec<u8>) -> Transcoder {
        let (encoding, mark) = Encoding::for_bom(head).unwrap_or((self.0, 0));
        head.drain(..mark);
        Transcoder((encoding != UTF_8).then(|| encoding.new_decoder_without_bom_handling()))
    }
}

impl Transcoder {
    pub const NONE: Transcoder = Transcoder(None);

    pub fn converts(&self) -> bool {
        self.0.is_some()
    }

    /// Converts `text[from..]`. A bad sequence becomes bad UTF-8, so that only its own record is refused.
    pub fn convert(&mut self, text: &mut Vec<u8>, from: usize, is_last: bool) {
        let Some(decoder) = &mut self.0 else { return };
        let bytes = text.split_off(from);
        let (mut rest, mut buffer) = (&bytes[..], [0; 4096]);
        loop {
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(rest, &mut buffer, is_last);
            text.extend_from_slice(&buffer[..written]);
            rest = &rest[read..];
            match result {
                DecoderResult::InputEmpty => return,
                DecoderResult::Malformed(..) => text.push(0xff),
                DecoderResult::OutputFull => {}
            }
        }
    }
}
