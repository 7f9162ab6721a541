//! Bytes as text: hex and base64.

use base64::Engine;
use base64::alphabet::{Alphabet, STANDARD, URL_SAFE};
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use crate::values::{Bytes, Str, W, opt};

const fn engine(alphabet: &Alphabet, padded: bool) -> GeneralPurpose {
    let config = GeneralPurposeConfig::new().with_encode_padding(padded);
    GeneralPurpose::new(
        alphabet,
        config.with_decode_padding_mode(DecodePaddingMode::Indifferent),
    )
}

const BASE64: GeneralPurpose = engine(&STANDARD, true);
const BASE64_URL: GeneralPurpose = engine(&URL_SAFE, false);

pub fn base64(bytes: Bytes) -> String {
    BASE64.encode(bytes.as_slice())
}

/// Padding must be complete or absent. The engine alone would also take half of it.
fn decode(engine: &GeneralPurpose, text: &str) -> Option<Bytes> {
    if text.ends_with('=') && !text.len().is_multiple_of(4) {
        return None;
    }
    engine.decode(text).ok().map(|bytes| Bytes::new(&bytes))
}

pub fn from_base64(text: &str) -> Option<Bytes> {
    decode(&BASE64, text)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bytes_hex(bytes: Bytes) -> Str {
    Str::new(&hex::encode(bytes.as_slice()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bytes_base64(bytes: Bytes) -> Str {
    Str::new(&base64(bytes))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bytes_base64url(bytes: Bytes) -> Str {
    Str::new(&BASE64_URL.encode(bytes.as_slice()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_from_hex(text: Str) -> W {
    opt(hex::decode(text.as_str())
        .ok()
        .map(|bytes| Bytes::new(&bytes).word()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_from_base64(text: Str) -> W {
    opt(from_base64(text.as_str()).map(Bytes::word))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_from_base64url(text: Str) -> W {
    opt(decode(&BASE64_URL, text.as_str()).map(Bytes::word))
}
