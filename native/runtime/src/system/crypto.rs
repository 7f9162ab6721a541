//! `crypto` and `uuid`. The algorithms are in the part `crypto`.

use sspur_parts::crypto::{self, Key};

use crate::formats::encodings::ss_bytes_base64url;
use crate::machine::trap::{ss_trap_memory, trap};
use crate::memory;
use crate::system::process::ss_now_ms;
use crate::values::{Bytes, Str, W, object, opt};

/// As many as `repeat` may give.
const MOST_RANDOM_BYTES: W = 1 << 28;

fn fill(bytes: &mut [u8]) {
    if !memory::parked(|| crypto::fill_randomly(bytes)) {
        trap("the system gives no random numbers");
    }
}

fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    fill(&mut bytes);
    bytes
}

fn random_bytes(function: &str, count: W) -> Bytes {
    if count < 0 {
        trap(format_args!(
            "crypto.{function}: the size must be >= 0, got {count}"
        ));
    } else if count > MOST_RANDOM_BYTES {
        ss_trap_memory();
    }
    let mut bytes = vec![0; count as usize];
    fill(&mut bytes);
    Bytes::new(&bytes)
}

fn key_for(function: &str, key: Bytes) -> &'static Key {
    key.as_slice().try_into().unwrap_or_else(|_| {
        let length = key.as_slice().len();
        trap(format_args!(
            "crypto.{function}: the key must be 32 bytes, got {length}"
        ))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_crypto_sha256(data: Bytes) -> Bytes {
    Bytes::new(&crypto::sha256(data.as_slice()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_crypto_sha512(data: Bytes) -> Bytes {
    Bytes::new(&crypto::sha512(data.as_slice()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_crypto_blake2b(data: Bytes) -> Bytes {
    Bytes::new(&crypto::blake2b(data.as_slice()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_crypto_hmac256(key: Bytes, data: Bytes) -> Bytes {
    Bytes::new(&crypto::hmac256(key.as_slice(), data.as_slice()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_crypto_hmac512(key: Bytes, data: Bytes) -> Bytes {
    Bytes::new(&crypto::hmac512(key.as_slice(), data.as_slice()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_crypto_equal(a: Bytes, b: Bytes) -> W {
    crypto::equal(a.as_slice(), b.as_slice()).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_crypto_random(count: W) -> Bytes {
    random_bytes("random", count)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_crypto_token(count: W) -> Str {
    ss_bytes_base64url(random_bytes("token", count))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_crypto_key() -> Bytes {
    Bytes::new(&random::<{ size_of::<Key>() }>())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_crypto_seal(key: Bytes, data: Bytes) -> Bytes {
    let sealed = crypto::seal(key_for("seal", key), &random(), data.as_slice());
    Bytes::new(&sealed.unwrap_or_else(|| ss_trap_memory()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_crypto_open(key: Bytes, sealed: Bytes) -> W {
    let data = crypto::open(key_for("open", key), sealed.as_slice());
    opt(data.map(|data| Bytes::new(&data).word()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_crypto_hash_password(password: Str) -> Str {
    let hash = crypto::hash_password(password.as_bytes(), &random());
    Str::new(&hash.unwrap_or_else(|| ss_trap_memory()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_crypto_verify_password(password: Str, hash: Str) -> W {
    crypto::verify_password(password.as_bytes(), hash.as_str()).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_crypto_keypair() -> W {
    let seed = ss_crypto_key();
    object([seed.word(), ss_crypto_public_key(seed).word()])
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_crypto_public_key(seed: Bytes) -> Bytes {
    Bytes::new(&crypto::public_key(key_for("public_key", seed)))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_crypto_sign(seed: Bytes, data: Bytes) -> Bytes {
    Bytes::new(&crypto::sign(key_for("sign", seed), data.as_slice()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_crypto_verify(public_key: Bytes, data: Bytes, signature: Bytes) -> W {
    crypto::verify(public_key.as_slice(), data.as_slice(), signature.as_slice()).into()
}

/// Sets the version and the variant of RFC 9562, and writes the five groups.
fn uuid(mut bytes: [u8; 16], version: u8) -> Str {
    bytes[6] = version << 4 | bytes[6] & 0x0f;
    bytes[8] = 0x80 | bytes[8] & 0x3f;
    let groups = [0..4, 4..6, 6..8, 8..10, 10..16];
    Str::new(&groups.map(|group| hex::encode(&bytes[group])).join("-"))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_uuid_v4() -> Str {
    uuid(random(), 4)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_uuid_v7() -> Str {
    let mut bytes = random();
    bytes[..6].copy_from_slice(&ss_now_ms().to_be_bytes()[2..]);
    uuid(bytes, 7)
}
