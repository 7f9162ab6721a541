//! What can go wrong in finding and reading packages.

use super::manifest::ManifestError;
use crate::session::Error;
use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum PackageError {
    #[error("cannot read {}: {source}", path.display())]
    UnreadableFile { path: PathBuf, source: io::Error },
    #[error("no sspur.toml here or above; name a file, or make a package with 'sspur new NAME'")]
    NoPackage,
    #[error("{}: {source}", path.display())]
    Manifest {
        path: PathBuf,
        source: ManifestError,
    },
    #[error("cannot open {}: {source}", path.display())]
    Open { path: PathBuf, source: io::Error },
    #[error("cannot open {}: {source} (dependency {key} of {})", path.display(), manifest.display())]
    MissingDependency {
        path: PathBuf,
        key: String,
        manifest: PathBuf,
        source: io::Error,
    },
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("{}: no sspur.toml, so it is not a package", .0.display())]
    NotAPackage(PathBuf),
    #[error("{}: no source; set src in sspur.toml or add lib.ssp", .0.display())]
    NoSource(PathBuf),
    #[error("the package at {} is named {name}, not {key}; list it under its own name", folder.display())]
    Misnamed {
        folder: PathBuf,
        name: String,
        key: String,
    },
    #[error("E_DEP dependency cycle: {}", .0.join(" -> "))]
    Cycle(Vec<String>),
    #[error(
        "E_DEP_CONFLICT two versions of {name}: {first} and {second}; a graph holds one version of each package"
    )]
    Conflict {
        name: String,
        first: String,
        second: String,
    },
    #[error(
        "E_DEP_STALE {name}: sspur.toml asks for {want} but {file} pins {have}; run 'sspur deps update {name}' to review the change"
    )]
    Stale {
        name: String,
        want: String,
        file: &'static str,
        have: String,
    },
    #[error("E_DEP cannot fetch {url}: {reason}")]
    Fetch { url: String, reason: String },
    #[error("{url}: no revision '{revision}' ({reason})")]
    NoRevision {
        url: String,
        revision: String,
        reason: String,
    },
    #[error("{}: format version {version} is newer than this sspur", path.display())]
    PinsVersion { path: PathBuf, version: u32 },
    #[error("E_DEP {0}")]
    Registry(String),
    #[error("E_DEP_CONFLICT {0}")]
    Unsatisfied(String),
    #[error(
        "E_DEP_HASH {release}: the snapshot from {origin} has SHA-256 {found}, but {recorded} is recorded; nothing was unpacked"
    )]
    WrongDigest {
        release: String,
        origin: String,
        found: String,
        recorded: String,
    },
    #[error("a module must be in a folder inside its package, {}", .0.display())]
    NotInside(PathBuf),
    /// A command's arguments cannot be followed.
    #[error("{0}")]
    Refused(String),
    #[error("no dependency '{0}'")]
    NoDependency(String),
}

impl PackageError {
    pub(super) fn writing(path: &Path) -> impl Fn(io::Error) -> PackageError {
        move |source| PackageError::Write {
            path: path.into(),
            source,
        }
    }

    pub(super) fn opening(path: &Path) -> impl Fn(io::Error) -> PackageError {
        move |source| PackageError::Open {
            path: path.into(),
            source,
        }
    }
}

impl From<PackageError> for Error {
    fn from(error: PackageError) -> Error {
        let is_usage = matches!(error, PackageError::UnreadableFile { .. });
        Error::Package {
            cause: error.into(),
            exit_code: if is_usage { 2 } else { 1 },
        }
    }
}
