//! The peak memory of large commands, kept in the store so that a new checkout knows it too.

use super::Store;
use sspur_graph::Digest;

/// A command that needs less is not worth an entry.
const LARGE: u64 = 32 << 20;

/// Stands for a command in any checkout and after any edit. A false match only costs parallelism.
pub fn key(tool: &str, first_output: &[u8]) -> Digest {
    Digest::of_parts([b"peak", tool.as_bytes(), first_output])
}

pub fn recall(store: &Store, key: Digest) -> Option<u64> {
    Some(u64::from_le_bytes(store.get(key)?.try_into().ok()?))
}

pub fn remember(store: &Store, key: Digest, peak: u64) {
    let is_news = || recall(store, key).is_none_or(|known| known.abs_diff(peak) > peak / 16);
    if peak >= LARGE && is_news() {
        store.put(key, &peak.to_le_bytes());
    }
}
