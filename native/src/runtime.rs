//! The runtime that every program links, as built with this compiler.

/// The static library.
pub static ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libsspur_runtime.a"));

/// The BLAKE3 digest of `ARCHIVE`, in hex.
pub const DIGEST: &str = env!("RUNTIME_DIGEST");

/// What follows the archive on a link line. All are parts of the C library.
pub const LINK_FLAGS: &[&str] = &["-lm", "-lpthread", "-ldl"];
