//! Hashes, ciphers and signatures.

/// A key of XChaCha20-Poly1305, or the seed of an Ed25519 key.
pub type Key = [u8; 32];
pub type Nonce = [u8; 24];

part! {
    crypto, export_crypto;
    fn sha256(data: &[u8]) -> Vec<u8>;
    fn sha512(data: &[u8]) -> Vec<u8>;
    fn blake2b(data: &[u8]) -> Vec<u8>;
    fn hmac256(key: &[u8], data: &[u8]) -> Vec<u8>;
    fn hmac512(key: &[u8], data: &[u8]) -> Vec<u8>;
    /// Takes the same time for any contents.
    fn equal(a: &[u8], b: &[u8]) -> bool;
    /// From the operating system's generator. Says whether that answered.
    fn fill_randomly(bytes: &mut [u8]) -> bool;
    /// The nonce, the cipher text and the tag, or `None` if the data is too long for the cipher.
    fn seal(key: &Key, nonce: &Nonce, data: &[u8]) -> Option<Vec<u8>>;
    fn open(key: &Key, sealed: &[u8]) -> Option<Vec<u8>>;
    /// A PHC string, or `None` if there is not enough memory.
    fn hash_password(password: &[u8], salt: &[u8; 16]) -> Option<String>;
    fn verify_password(password: &[u8], hash: &str) -> bool;
    fn public_key(seed: &Key) -> Vec<u8>;
    fn sign(seed: &Key, data: &[u8]) -> Vec<u8>;
    fn verify(public_key: &[u8], data: &[u8], signature: &[u8]) -> bool;
}
