//! The package registry: static files that list versions, and an archive of each version.

mod download;
mod index;
mod snapshot;
mod solve;

pub(super) use index::Index;
pub use index::Summary;
pub(super) use snapshot::{Snapshots, write_files};
pub(super) use solve::{Chosen, Demand, solve};

use super::PackageError;
use semver::{Version, VersionReq};

/// One version of a package, with all that is needed to fetch it without the index.
#[derive(Clone, Debug, PartialEq)]
pub struct Published {
    /// With its scope.
    pub name: String,
    pub version: Version,
    /// Stands for its exports. It is shown, and never computed.
    pub hash: String,
    pub git: String,
    pub commit: String,
    pub snapshot: Option<String>,
    pub sha256: Option<String>,
}

pub(super) fn is_offline() -> bool {
    std::env::var_os("SSPUR_OFFLINE").is_some_and(|value| value == "1")
}

pub(super) fn parse_requirement(name: &str, text: &str) -> Result<VersionReq, PackageError> {
    VersionReq::parse(text).map_err(|cause| {
        PackageError::Registry(format!(
            "{name}: '{}' is no version requirement ({cause})",
            text.escape_debug()
        ))
    })
}

/// Text from an index, without the characters that would drive a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
