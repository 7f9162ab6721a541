//! The rows of `crypto` and `uuid`.

use crate::builtin::{Builtin, GLOBAL, call};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "crypto.sha256(data: Bytes) -> Bytes", "ss_crypto_sha256")
        .doc("The SHA-256 digest, of 32 bytes."),
    call(GLOBAL, "crypto.sha512(data: Bytes) -> Bytes", "ss_crypto_sha512")
        .doc("The SHA-512 digest, of 64 bytes."),
    call(GLOBAL, "crypto.blake2b(data: Bytes) -> Bytes", "ss_crypto_blake2b")
        .doc("The BLAKE2b digest, of 64 bytes."),
    call(GLOBAL, "crypto.hmac256(key: Secret[Bytes], data: Bytes) -> Bytes", "ss_crypto_hmac256")
        .doc("The HMAC of the data with SHA-256, under a key of any length."),
    call(GLOBAL, "crypto.hmac512(key: Secret[Bytes], data: Bytes) -> Bytes", "ss_crypto_hmac512")
        .doc("The HMAC of the data with SHA-512, under a key of any length."),
    call(GLOBAL, "crypto.equal(a: Bytes, b: Bytes) -> Bool", "ss_crypto_equal")
        .doc("Whether the two are the same, in a time that does not depend on where they differ."),
    call(GLOBAL, "crypto.random(n: Int) -> Bytes ! rand", "ss_crypto_random")
        .doc("`n` random bytes from the operating system."),
    call(GLOBAL, "crypto.token(n: Int) -> Str ! rand", "ss_crypto_token")
        .doc("`n` random bytes as text that is safe in a URL."),
    call(GLOBAL, "crypto.key() -> Secret[Bytes] ! rand", "ss_crypto_key")
        .doc("A new random key of 32 bytes."),
    call(GLOBAL, "crypto.seal(key: Secret[Bytes], data: Bytes) -> Bytes ! rand", "ss_crypto_seal")
        .doc("Encrypts and authenticates with XChaCha20-Poly1305 under a key of 32 bytes, which adds 40 bytes."),
    call(GLOBAL, "crypto.open(key: Secret[Bytes], sealed: Bytes) -> Opt[Bytes]", "ss_crypto_open")
        .doc("What `crypto.seal` was given, or `none` if the key is another or the bytes were changed."),
    call(GLOBAL, "crypto.hash_password(pw: Secret[Str]) -> Str ! rand", "ss_crypto_hash_password")
        .doc("A salted Argon2id hash to store in place of the password."),
    call(GLOBAL, "crypto.verify_password(pw: Secret[Str], hash: Str) -> Bool", "ss_crypto_verify_password")
        .doc("Whether the Argon2 hash was made from this password."),
    call(GLOBAL, "crypto.keypair() -> (Secret[Bytes], Bytes) ! rand", "ss_crypto_keypair")
        .doc("A new Ed25519 secret key and its public key."),
    call(GLOBAL, "crypto.public_key(sk: Secret[Bytes]) -> Bytes", "ss_crypto_public_key")
        .doc("The Ed25519 public key of a secret key."),
    call(GLOBAL, "crypto.sign(sk: Secret[Bytes], data: Bytes) -> Bytes", "ss_crypto_sign")
        .doc("The Ed25519 signature of the data, of 64 bytes."),
    call(GLOBAL, "crypto.verify(pk: Bytes, data: Bytes, sig: Bytes) -> Bool", "ss_crypto_verify")
        .doc("Whether the owner of the public key signed the data."),
    call(GLOBAL, "uuid.v4() -> Str ! rand", "ss_uuid_v4")
        .doc("A random UUID."),
    call(GLOBAL, "uuid.v7() -> Str ! rand, time", "ss_uuid_v7")
        .doc("A random UUID that starts with the time, so that later ones sort later."),
];
