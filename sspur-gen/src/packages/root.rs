//! Reads one package from its folder, and finds the package that a command is about.

use super::manifest::{Manifest, Requirement, Source};
use super::{Dependency, Package, PackageError, PackageId, Role, unknown_keys};
use crate::session::Notice;
use crate::session::files::{FileId, file_id};
use crate::session::outputs::MANIFEST;
use rustc_hash::FxHashSet;
use sspur_counters::count;
use sspur_exec::Observed;
use std::path::{Path, PathBuf};

/// A package whose dependencies are being visited.
#[derive(Clone)]
pub(super) struct Pending {
    pub package: Package,
    pub identity: FileId,
    pub requirements: Vec<Requirement>,
}

impl Pending {
    /// A file with no manifest. One that has a manifest starts from this too.
    fn lone(folder: PathBuf, path: PathBuf, source: Vec<u8>) -> Result<Pending, PackageError> {
        Ok(Pending {
            identity: file_id(&folder).map_err(PackageError::opening(&folder))?,
            package: Pending::lone_package(folder, path, source),
            requirements: Vec::new(),
        })
    }

    pub fn lone_package(folder: PathBuf, path: PathBuf, source: Vec<u8>) -> Package {
        Package {
            name: "main".into(),
            full_name: "main".into(),
            published: None,
            c: Default::default(),
            version: "0.0.0".into(),
            folder,
            path,
            source,
            role: Role::LoneFile,
            origin: None,
            commit: None,
            dependencies: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Records the package that the next requirement came to.
    pub fn add(&mut self, package: PackageId) {
        let requirement = &self.requirements[self.package.dependencies.len()];
        let (key, public) = (requirement.key.as_str().into(), requirement.public);
        self.package.dependencies.push(Dependency {
            key,
            package,
            public,
        });
    }
}

pub(super) fn read(observed: &mut Observed, path: &Path) -> std::io::Result<Vec<u8>> {
    count!("files.opened");
    observed.read(path)
}

/// The folder of the nearest manifest in `folder` or above it.
pub(super) fn nearest_manifest(folder: &Path, observed: &mut Observed) -> Option<PathBuf> {
    let mut folders = folder.ancestors();
    folders
        .find(|folder| observed.exists(&folder.join(MANIFEST)))
        .map(Path::to_path_buf)
}

/// The folder of the package around the current one.
pub(super) fn package_here(observed: &mut Observed) -> Result<PathBuf, PackageError> {
    let here = std::env::current_dir().map_err(PackageError::opening(".".as_ref()))?;
    nearest_manifest(&here, observed).ok_or(PackageError::NoPackage)
}

/// The manifest in `folder`, and its text.
pub(super) fn read_manifest(
    folder: &Path,
    observed: &mut Observed,
) -> Result<(Manifest, Vec<u8>), PackageError> {
    let path = folder.join(MANIFEST);
    let bytes = read(observed, &path).map_err(|error| match error.kind() {
        std::io::ErrorKind::NotFound => PackageError::NotAPackage(folder.into()),
        _ => PackageError::opening(&path)(error),
    })?;
    let manifest =
        Manifest::parse(&bytes).map_err(|source| PackageError::Manifest { path, source })?;
    Ok((manifest, bytes))
}

/// The folder of the outermost package that has the one in `folder` as a module.
pub(super) fn enclosing_package(folder: &Path, observed: &mut Observed) -> Option<PathBuf> {
    let above: Vec<_> = folder.ancestors().skip(1).collect();
    above
        .into_iter()
        .rev()
        .find(|outer| reaches(outer, folder, observed))
        .map(Path::to_path_buf)
}

/// Whether path dependencies lead from the package in `outer` to the one in `inner`.
fn reaches(outer: &Path, inner: &Path, observed: &mut Observed) -> bool {
    let (mut pending, mut seen) = (vec![outer.to_path_buf()], FxHashSet::default());
    while let Some(folder) = pending.pop() {
        if folder == inner {
            return true;
        }
        let bytes = read(observed, &folder.join(MANIFEST)).ok();
        let manifest = bytes.and_then(|bytes| Manifest::parse(&bytes).ok());
        for requirement in manifest.into_iter().flat_map(|it| it.dependencies) {
            if let Source::Path(path) = requirement.source
                && let Ok(next) = folder.join(path).canonicalize()
                && seen.insert(next.clone())
            {
                pending.push(next);
            }
        }
    }
    false
}

/// Reads `file` with the manifest above it, or else the package around the current folder.
pub(super) fn open_root(
    file: Option<&Path>,
    observed: &mut Observed,
) -> Result<Pending, PackageError> {
    let Some(file) = file else {
        return open_package(package_here(observed)?, None, observed);
    };
    let unreadable = |source| PackageError::UnreadableFile {
        path: file.into(),
        source,
    };
    let source = read(observed, file).map_err(unreadable)?;
    let typed_folder = file
        .parent()
        .filter(|folder| *folder != Path::new(""))
        .unwrap_or(Path::new("."));
    observed.note(typed_folder);
    let folder = typed_folder.canonicalize().map_err(unreadable)?;
    match nearest_manifest(&folder, observed) {
        Some(folder) => open_package(folder, Some((file, source)), observed),
        None => Pending::lone(folder, file.into(), source),
    }
}

/// Reads the package in `folder` as a root, with `file` in place of its own source if given.
pub(super) fn open_package(
    folder: PathBuf,
    file: Option<(&Path, Vec<u8>)>,
    observed: &mut Observed,
) -> Result<Pending, PackageError> {
    count!("packages.manifests");
    let manifest_path = folder.join(MANIFEST);
    let (manifest, bytes) = read_manifest(&folder, observed)?;
    let c = manifest
        .c
        .locate(&folder, observed)
        .map_err(|source| PackageError::Manifest {
            path: manifest_path.clone(),
            source,
        })?;
    let unknown_keys = unknown_keys::warnings(&String::from_utf8_lossy(&bytes));
    let own_source = match &manifest.src {
        Some(src) => Some(folder.join(src)),
        None => ["lib.ssp", "main.ssp"]
            .iter()
            .map(|name| folder.join(name))
            .find(|path| observed.exists(path)),
    };
    let (path, source, role) = match (file, own_source) {
        (Some((file, source)), own) => {
            let is_own = own.is_some_and(|own| {
                observed.note(&own) && own.canonicalize().ok() == file.canonicalize().ok()
            });
            let role = if is_own { Role::Root } else { Role::OtherFile };
            (file.into(), source, role)
        }
        (None, Some(path)) => {
            let source = read(observed, &path).map_err(PackageError::opening(&path))?;
            (path, source, Role::Root)
        }
        (None, None) => return Err(PackageError::NoSource(folder)),
    };
    let mut pending = Pending::lone(folder, path, source)?;
    let package = &mut pending.package;
    (package.name, package.version, package.role) = (manifest.name.into(), manifest.version, role);
    (package.full_name, package.c) = (package.name.clone(), c);
    package.warnings = Notice::locate(&manifest_path, &bytes, false, &unknown_keys);
    pending.requirements = manifest.dependencies;
    Ok(pending)
}
