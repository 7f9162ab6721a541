//! Finds the package that a command is about, and every package that it depends on.

mod c_sources;
mod checkouts;
pub mod deps;
mod edited;
mod error;
mod git;
pub mod manifest;
mod manifest_edit;
mod naming;
mod own;
mod pins;
pub mod registry;
mod remotes;
mod resolve;
mod root;
mod unknown_keys;

pub use c_sources::CSources;
pub use edited::load_around;
pub use manifest_edit::ManifestEdit;
pub use own::own_packages;
pub use resolve::load;

use crate::session::Notice;
use error::PackageError;
use manifest::Source;
use pins::Pins;
use smol_str::SmolStr;
use sspur_syntax::Diagnostic;
use std::path::{Path, PathBuf};

/// A package's place in [`Packages`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PackageId(pub u32);

#[derive(Clone, Debug)]
pub struct Package {
    /// A plain name that no other package of the graph has.
    pub name: SmolStr,
    /// As a lock has it: `north/units` if it is published so, and `north/units:core` for its module.
    pub full_name: SmolStr,
    /// The published version that it is, or is a module of.
    pub published: Option<registry::Published>,
    pub c: CSources,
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
    /// Sorted by key.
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependency {
    /// What the dependent's source calls it.
    pub key: SmolStr,
    pub package: PackageId,
    pub public: bool,
}

/// A root package and all that it reaches. Each comes after its dependencies, so the root is last.
#[derive(Debug)]
pub struct Packages(Vec<Package>);

impl Package {
    /// Whether the command is about this package, as opposed to one that it depends on.
    pub fn is_root(&self) -> bool {
        !matches!(self.role, Role::Module | Role::Dependency)
    }

    pub(crate) fn has_c(&self) -> bool {
        !self.c.sources.is_empty()
    }

    /// Its folder, if the command is about the source that its manifest names.
    pub(crate) fn own_folder(&self) -> Option<&Path> {
        (self.role == Role::Root).then_some(&self.folder)
    }

    /// The package's name or, for a file that is built on its own, the file's stem.
    pub(crate) fn program_name(&self) -> String {
        match self.path.file_stem() {
            Some(stem) if self.role != Role::Root && stem != "." && stem != ".." => {
                stem.to_string_lossy().into()
            }
            _ => self.name.to_string(),
        }
    }

    /// Places diagnostics in its source.
    pub(crate) fn locate<'a>(
        &self,
        diagnostics: impl IntoIterator<Item = &'a Diagnostic>,
    ) -> Vec<Notice> {
        Notice::locate(&self.path, &self.source, self.is_root(), diagnostics)
    }
}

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
        for Dependency { key, package, .. } in &self[id].dependencies {
            let direct = &self[*package];
            visible.push((key.clone(), direct.name.clone()));
            for module in direct.dependencies.iter().filter(|it| it.public) {
                let name = self[module.package].name.clone();
                visible.push((format!("{key}.{}", module.key).into(), name));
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
