//! Finds the package that a command is about, and every package that it depends on.

mod checkouts;
mod git;
pub mod manifest;
mod pins;
mod resolve;
mod root;
mod unknown_keys;

pub use pins::Pins;
pub use resolve::{GitPolicy, Resolved, resolve};

use crate::Notice;
use manifest::{ManifestError, Source};
use smol_str::SmolStr;
use std::io;
use std::path::PathBuf;

/// The files of a package besides its source.
pub(crate) const OWN_FILES: [&str; 3] = [manifest::FILE_NAME, pins::LOCK, pins::PINS];

/// A package's place in [`Packages`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PackageId(pub u32);

#[derive(Debug)]
pub struct Package {
    pub name: SmolStr,
    pub version: String,
    /// The folder of its manifest, or of a file that has none, with links resolved.
    pub folder: PathBuf,
    /// Its source file, as diagnostics show it.
    pub path: PathBuf,
    pub source: Vec<u8>,
    pub role: Role,
    /// How the root's manifest asks for it, or else the first that does. The root has none.
    pub origin: Option<Source>,
    /// For a git dependency, the commit in use.
    pub commit: Option<String>,
    /// Sorted by name.
    pub dependencies: Vec<Dependency>,
    /// About its manifest, unless that was fetched.
    pub warnings: Vec<Notice>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The root, when it is a file with no manifest.
    LoneFile,
    /// The root, when it is a file under a manifest that names another as its source.
    OtherFile,
    Root,
    /// A path dependency inside the root's folder.
    Module,
    Dependency,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dependency {
    pub package: PackageId,
    pub public: bool,
}

/// A root package and all that it reaches. Each comes after its dependencies, so the root is last.
#[derive(Debug)]
pub struct Packages(Vec<Package>);

impl Packages {
    pub fn root_id(&self) -> PackageId {
        PackageId(self.0.len() as u32 - 1)
    }

    pub fn root(&self) -> &Package {
        &self[self.root_id()]
    }

    /// About the manifests that the user can edit.
    pub fn warnings(&self) -> Vec<Notice> {
        self.0
            .iter()
            .flat_map(|package| package.warnings.clone())
            .collect()
    }

    pub fn replace_root_source(&mut self, source: &str) {
        let root = self.root_id().index();
        self.0[root].source = source.into();
    }

    pub fn iter(
        &self,
    ) -> impl ExactSizeIterator<Item = (PackageId, &Package)> + DoubleEndedIterator {
        self.0
            .iter()
            .enumerate()
            .map(|(index, package)| (PackageId(index as u32), package))
    }

    /// What a package's source can write before a dot, and the package so named: its dependencies
    /// and their public modules.
    pub fn visible_from(&self, id: PackageId) -> Vec<(SmolStr, SmolStr)> {
        let mut visible = Vec::new();
        for direct in self[id]
            .dependencies
            .iter()
            .map(|dependency| &self[dependency.package])
        {
            visible.push((direct.name.clone(), direct.name.clone()));
            for module in direct
                .dependencies
                .iter()
                .filter(|dependency| dependency.public)
            {
                let module = &self[module.package].name;
                visible.push((format!("{}.{module}", direct.name).into(), module.clone()));
            }
        }
        visible
    }
}

impl std::ops::Index<PackageId> for Packages {
    type Output = Package;

    fn index(&self, id: PackageId) -> &Package {
        &self.0[id.index()]
    }
}

impl PackageId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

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
    #[error("no dependency '{0}'")]
    NoDependency(String),
}
