//! The build folder: what its files hold, whether they have changed, and what it keeps between builds.

pub mod depfile;
pub(crate) mod journal;
mod lock;
mod observed;
pub(crate) mod outputs;
pub mod renewal;
pub(crate) mod shortcut;
mod snapshot;
pub mod stamp;

pub(crate) use journal::{Journal, table};
pub(crate) use lock::FolderLock;
pub use observed::{Freshness, Observed};
pub(crate) use snapshot::{FileStatus, Folder, Snapshot};
pub(crate) use stamp::{FileTime, Stamp};

/// Where a build folder keeps its state.
pub const STATE_DIR: &str = ".sspur-exec";

/// The digest and the length of all that `source` yields.
pub(crate) fn digest_and_size(
    source: impl std::io::Read,
) -> std::io::Result<(sspur_graph::Digest, u64)> {
    let mut hasher = blake3::Hasher::new();
    hasher.update_reader(source)?;
    Ok((hasher.finalize().into(), hasher.count()))
}

/// The first eight bytes of a digest.
pub(crate) fn short(digest: sspur_graph::Digest) -> u64 {
    u64::from_le_bytes(digest.0.as_chunks().0[0])
}
