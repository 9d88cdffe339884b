//! A small module that decompresses the browser's engine. The browser's own decompression is asynchronous.

use std::io::Read;

use lzma_rust2::LzmaReader;
use wasm_bindgen::prelude::*;

/// A browser swaps in optimised code only between calls, so the work is done in many short ones.
const PIECE: usize = 1 << 14;

#[wasm_bindgen]
pub fn expand(compressed: &[u8]) -> Option<Vec<u8>> {
    let mut reader = LzmaReader::new_mem_limit(compressed, u32::MAX, None).ok()?;
    let (mut bytes, mut piece) = (Vec::new(), [0; PIECE]);
    loop {
        match reader.read(&mut piece).ok()? {
            0 => return Some(bytes),
            count => bytes.extend_from_slice(&piece[..count]),
        }
    }
}

fn main() {}
