//! The digest functions by which a server may name blobs.

use super::api::{self, digest_function::Value};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, SHA384, SHA512};

/// Those that we can compute, the most widely deployed first.
const KNOWN: [Value; 5] = [
    Value::Sha256,
    Value::Blake3,
    Value::Sha512,
    Value::Sha384,
    Value::Sha1,
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Function(Value);

impl Function {
    pub fn choose(offered: impl Fn(i32) -> bool) -> Option<Self> {
        KNOWN
            .into_iter()
            .find(|&value| offered(value.into()))
            .map(Self)
    }

    /// For the `digest_function` field of a request.
    pub fn number(self) -> i32 {
        self.0.into()
    }

    pub fn digest(self, bytes: &[u8]) -> api::Digest {
        let by = |algorithm| hex::encode(ring::digest::digest(algorithm, bytes));
        let hash = match self.0 {
            Value::Blake3 => blake3::hash(bytes).to_string(),
            Value::Sha512 => by(&SHA512),
            Value::Sha384 => by(&SHA384),
            Value::Sha1 => by(&SHA1_FOR_LEGACY_USE_ONLY),
            _ => by(&SHA256),
        };
        api::Digest {
            hash,
            size_bytes: bytes.len() as i64,
        }
    }

    /// The end of a blob's resource name. The older functions must go unnamed in it.
    pub fn resource(self, digest: &api::Digest) -> String {
        let name = if self.0 == Value::Blake3 {
            "blake3/"
        } else {
            ""
        };
        format!("blobs/{name}{}/{}", digest.hash, digest.size_bytes)
    }
}
