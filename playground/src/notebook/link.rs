//! A notebook inside a link. It stands in the fragment, which browsers send to no server.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;

const MAX_TEXT: usize = 8 << 20;
/// Firefox opens no longer address.
const MAX_LINK: usize = 1_000_000;

pub fn encode(text: &str) -> Result<String, String> {
    let packed = BASE64.encode(compress_to_vec_zlib(text.as_bytes(), 6));
    if packed.len() > MAX_LINK || text.len() > MAX_TEXT {
        return Err("This notebook is too large for a link. Export it as a file instead.".into());
    }
    Ok(packed)
}

pub fn decode(packed: &str) -> Result<String, String> {
    let bytes =
        BASE64.decode(packed).ok().and_then(|bytes| decompress_to_vec_zlib_with_limit(&bytes, MAX_TEXT).ok());
    let text = bytes.and_then(|bytes| String::from_utf8(bytes).ok());
    text.ok_or_else(|| "This link is cut short, damaged, or holds more than 8 MiB.".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_gives_all_its_text_or_an_error() {
        let packed = encode("const größe = \"🙂\";").unwrap();
        assert_eq!(decode(&packed).unwrap(), "const größe = \"🙂\";");
        assert!((0..packed.len()).all(|length| decode(&packed[..length]).is_err()));
    }

    #[test]
    fn a_link_that_unpacks_to_too_much_is_refused() {
        assert!(decode(&BASE64.encode(compress_to_vec_zlib(&vec![b' '; MAX_TEXT + 1], 1))).is_err());
    }
}
