//! The binary encoding of graphs and of records in the store: bincode, with or without a checksum.

use serde::{Deserialize, Serialize};

/// Bytes that are not the encoding of the type that was asked for.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct DecodeError(String);

pub fn encode<T: Serialize + ?Sized>(value: &T) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode_into(value, &mut bytes);
    bytes
}

pub fn encode_into<T: Serialize + ?Sized>(value: &T, bytes: &mut Vec<u8>) {
    bincode::serde::encode_into_std_write(value, bytes, bincode::config::standard())
        .expect("plain data encodes into memory");
}

/// Decodes all of `bytes`. A false length cannot cause a large allocation as long as the type
/// holds its text as `Text` or `&str`, which are checked against the input before they are copied.
pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, DecodeError> {
    match bincode::serde::borrow_decode_from_slice(bytes, bincode::config::standard()) {
        Ok((value, used)) if used == bytes.len() => Ok(value),
        Ok(_) => Err(DecodeError("bytes follow the end of the data".into())),
        Err(error) => Err(DecodeError(error.to_string())),
    }
}

/// Encodes `value` behind a magic number and a checksum, for a file of its own.
pub fn seal<T: Serialize + ?Sized>(magic: &[u8], value: &T) -> Vec<u8> {
    let mut bytes = magic.to_vec();
    encode_into(value, &mut bytes);
    let checksum = blake3::hash(&bytes);
    bytes.extend_from_slice(checksum.as_bytes());
    bytes
}

/// The inverse of [`seal`].
pub fn unseal<'a, T: Deserialize<'a>>(magic: &[u8], bytes: &'a [u8]) -> Result<T, DecodeError> {
    let body = bytes
        .split_last_chunk::<32>()
        .filter(|(body, checksum)| blake3::hash(body) == **checksum)
        .ok_or_else(|| DecodeError("its checksum does not match".into()))?
        .0;
    let payload = body
        .strip_prefix(magic)
        .ok_or_else(|| DecodeError("it is in another format".into()))?;
    decode(payload)
}
