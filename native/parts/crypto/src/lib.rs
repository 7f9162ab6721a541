//! Hashes, ciphers and signatures, from ring and, where ring has none, from RustCrypto.

mod password;

use blake2::{Blake2b512, Digest};
use chacha20poly1305::{AeadInOut, KeyInit, XChaCha20Poly1305};
use password::{hash_password, verify_password};
use ring::rand::{SecureRandom, SystemRandom};
use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use ring::{digest, hmac};
use sspur_parts::crypto::{Key, Nonce};
use subtle::ConstantTimeEq;

sspur_parts::export_crypto!();

const TAG_BYTES: usize = 16;

fn sha256(data: &[u8]) -> Vec<u8> {
    digest::digest(&digest::SHA256, data).as_ref().into()
}

fn sha512(data: &[u8]) -> Vec<u8> {
    digest::digest(&digest::SHA512, data).as_ref().into()
}

fn blake2b(data: &[u8]) -> Vec<u8> {
    Blake2b512::digest(data).to_vec()
}

fn hmac256(key: &[u8], data: &[u8]) -> Vec<u8> {
    hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), data)
        .as_ref()
        .into()
}

fn hmac512(key: &[u8], data: &[u8]) -> Vec<u8> {
    hmac::sign(&hmac::Key::new(hmac::HMAC_SHA512, key), data)
        .as_ref()
        .into()
}

fn equal(a: &[u8], b: &[u8]) -> bool {
    a.ct_eq(b).into()
}

fn fill_randomly(bytes: &mut [u8]) -> bool {
    SystemRandom::new().fill(bytes).is_ok()
}

fn seal(key: &Key, nonce: &Nonce, data: &[u8]) -> Option<Vec<u8>> {
    let mut sealed = Vec::with_capacity(nonce.len() + data.len() + TAG_BYTES);
    sealed.extend_from_slice(nonce);
    sealed.extend_from_slice(data);
    let text = &mut sealed[nonce.len()..];
    let tag =
        XChaCha20Poly1305::new(key.into()).encrypt_inout_detached(nonce.into(), &[], text.into());
    sealed.extend_from_slice(&tag.ok()?);
    Some(sealed)
}

fn open(key: &Key, sealed: &[u8]) -> Option<Vec<u8>> {
    let (nonce, rest): (&Nonce, _) = sealed.split_first_chunk()?;
    let (text, tag) = rest.split_last_chunk::<TAG_BYTES>()?;
    let mut data = text.to_vec();
    XChaCha20Poly1305::new(key.into())
        .decrypt_inout_detached(nonce.into(), &[], data.as_mut_slice().into(), tag.into())
        .ok()?;
    Some(data)
}

fn key_pair(seed: &Key) -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(seed).expect("any 32 bytes are a seed")
}

fn public_key(seed: &Key) -> Vec<u8> {
    key_pair(seed).public_key().as_ref().into()
}

fn sign(seed: &Key, data: &[u8]) -> Vec<u8> {
    key_pair(seed).sign(data).as_ref().into()
}

fn verify(public_key: &[u8], data: &[u8], signature: &[u8]) -> bool {
    UnparsedPublicKey::new(&ED25519, public_key)
        .verify(data, signature)
        .is_ok()
}
