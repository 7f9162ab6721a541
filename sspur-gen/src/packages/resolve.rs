//! Walks manifests from the root, visiting each package once.

use super::manifest::{self, Manifest, Requirement, Source};
use super::{
    Dependency, Package, PackageError, PackageId, Packages, Pins, Role, git, nearest_manifest,
};
use crate::observed::Observed;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use sspur_counters::count;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Which commit of a git dependency to take.
#[derive(Clone, Copy)]
pub enum GitPolicy<'a> {
    /// The pinned one. A pin that disagrees with the manifest is an error.
    Pinned,
    /// The pinned one, even where the manifest has moved on.
    Previous,
    /// What the manifest means today, for these packages or, with none, for all.
    Refresh(&'a [String]),
}

pub struct Resolved {
    pub packages: Packages,
    /// Present if the graph has a git dependency. Nothing is written until they are saved.
    pub pins: Option<Pins>,
    /// The git dependencies that were not in the cache.
    pub fetched: Vec<String>,
    /// Those that had no commit to keep to.
    pub unpinned: Vec<String>,
}

/// Loads `file`, or else the package around the current folder, with its dependencies.
/// `checkouts` is the cache's folder for git dependencies.
pub fn resolve(
    file: Option<&Path>,
    checkouts: &Path,
    policy: GitPolicy,
    observed: &mut Observed,
) -> Result<Resolved, PackageError> {
    let root = open_root(file, observed)?;
    let mut resolver = Resolver {
        root_folder: root.package.folder.clone(),
        checkouts,
        policy,
        observed,
        done: Vec::new(),
        by_folder: FxHashMap::from_iter([(root.identity, None)]),
        by_name: FxHashMap::default(),
        by_repository: FxHashMap::default(),
        pins: None,
        fetched: Vec::new(),
        unpinned: Vec::new(),
    };
    resolver.walk(root)?;
    Ok(Resolved {
        packages: Packages(resolver.done),
        pins: resolver.pins,
        fetched: resolver.fetched,
        unpinned: resolver.unpinned,
    })
}

/// A folder's device and inode, which every path to it shares.
type FolderIdentity = (u64, u64);

/// A package whose dependencies are being visited.
struct Open {
    package: Package,
    identity: FolderIdentity,
    requirements: Vec<Requirement>,
}

struct Resolver<'a> {
    root_folder: PathBuf,
    checkouts: &'a Path,
    policy: GitPolicy<'a>,
    observed: &'a mut Observed,
    done: Vec<Package>,
    /// `None` while the package is open.
    by_folder: FxHashMap<FolderIdentity, Option<PackageId>>,
    by_name: FxHashMap<SmolStr, PackageId>,
    /// For each git dependency: how it was first asked for, its checkout and its commit.
    by_repository: FxHashMap<String, (Source, PathBuf, String)>,
    pins: Option<Pins>,
    fetched: Vec<String>,
    unpinned: Vec<String>,
}

impl Resolver<'_> {
    fn walk(&mut self, root: Open) -> Result<(), PackageError> {
        let mut stack = vec![root];
        while let Some(mut open) = stack.pop() {
            let Some(requirement) = open.requirements.get(open.package.dependencies.len()) else {
                let id = self.close(open)?;
                if let Some(parent) = stack.last_mut() {
                    parent.add(id);
                }
                continue;
            };
            count!("packages.edges");
            let (folder, commit) = self.locate(&open.package, requirement)?;
            self.observed.note(&folder);
            let identity = identity(&folder).map_err(|source| PackageError::MissingDependency {
                path: folder.clone(),
                key: requirement.key.clone(),
                manifest: open.package.folder.join(manifest::FILE_NAME),
                source,
            })?;
            match self.by_folder.get(&identity) {
                Some(&Some(id)) => {
                    check_name(&self.done[id.index()], requirement)?;
                    if stack.is_empty() {
                        self.done[id.index()].origin = Some(requirement.source.clone());
                    }
                    open.add(id);
                    stack.push(open);
                }
                Some(None) => {
                    stack.push(open);
                    let cycle: Vec<_> = stack
                        .iter()
                        .skip_while(|open| open.identity != identity)
                        .collect();
                    let names = cycle
                        .iter()
                        .chain(cycle.first())
                        .map(|open| open.package.name.to_string());
                    return Err(PackageError::Cycle(names.collect()));
                }
                None => {
                    let child = self.open_dependency(&folder, requirement, commit)?;
                    self.by_folder.insert(identity, None);
                    stack.extend([open, child]);
                }
            }
        }
        Ok(())
    }

    fn open_dependency(
        &mut self,
        folder: &Path,
        requirement: &Requirement,
        commit: Option<String>,
    ) -> Result<Open, PackageError> {
        let folder = folder.canonicalize().map_err(|source| PackageError::Open {
            path: folder.into(),
            source,
        })?;
        let is_module =
            folder.starts_with(&self.root_folder) && !folder.starts_with(self.checkouts);
        let mut open = open_package(folder, None, self.observed)?;
        check_name(&open.package, requirement)?;
        open.package.role = if is_module && commit.is_none() {
            Role::Module
        } else {
            Role::Dependency
        };
        open.package.origin = Some(requirement.source.clone());
        open.package.commit = commit;
        Ok(open)
    }

    /// Adds a package whose dependencies are all known. Two equal copies of one count once.
    fn close(
        &mut self,
        Open {
            package, identity, ..
        }: Open,
    ) -> Result<PackageId, PackageError> {
        let id = match self.by_name.get(&package.name) {
            Some(&id) => {
                let first = &self.done[id.index()];
                if first.source != package.source || first.dependencies != package.dependencies {
                    let place = |package: &Package| match &package.origin {
                        Some(origin @ Source::Git { .. }) => origin.to_string(),
                        _ => format!("path+{}", package.folder.display()),
                    };
                    let name = package.name.to_string();
                    return Err(PackageError::Conflict {
                        name,
                        first: place(first),
                        second: place(&package),
                    });
                }
                id
            }
            None => {
                let id = PackageId(self.done.len() as u32);
                self.by_name.insert(package.name.clone(), id);
                self.done.push(package);
                id
            }
        };
        self.by_folder.insert(identity, Some(id));
        Ok(id)
    }

    /// The folder of a dependency, and its commit if it comes from git.
    fn locate(
        &mut self,
        parent: &Package,
        requirement: &Requirement,
    ) -> Result<(PathBuf, Option<String>), PackageError> {
        let Requirement { key, source, .. } = requirement;
        let (url, reference) = match source {
            Source::Path(path) => return Ok((parent.folder.join(path), None)),
            Source::Git { url, rev } => (url, rev.as_deref()),
        };
        if let Some((first, folder, commit)) = self.by_repository.get(key) {
            if first == source {
                return Ok((folder.clone(), Some(commit.clone())));
            }
            // A name has one pin, so another request for it must come to the same commit.
            if git::fetch(
                self.checkouts,
                url,
                &parent.folder,
                reference.unwrap_or("HEAD"),
            )?
            .commit
                == *commit
            {
                return Ok((folder.clone(), Some(commit.clone())));
            }
            let (first, second) = (
                format!("{first}@{commit}"),
                format!("{source}@{}", reference.unwrap_or("HEAD")),
            );
            return Err(PackageError::Conflict {
                name: key.clone(),
                first,
                second,
            });
        }
        let pins = match &mut self.pins {
            Some(pins) => pins,
            None => self
                .pins
                .insert(Pins::read(&self.root_folder, self.observed)?),
        };
        let (url, pinned) = match (self.policy, pins.previous(key)) {
            (GitPolicy::Refresh(names), _) if names.is_empty() || names.contains(key) => {
                (url.as_str(), None)
            }
            (GitPolicy::Previous, Some((url, commit))) => (url, Some(commit.to_string())),
            (GitPolicy::Previous, None) => (url.as_str(), None),
            _ => (
                url.as_str(),
                pins.commit(key, &source.to_string(), reference)?,
            ),
        };
        let checkout = match pinned
            .as_ref()
            .and_then(|commit| git::cached(self.checkouts, commit))
        {
            Some(checkout) => checkout,
            None => git::fetch(
                self.checkouts,
                url,
                &parent.folder,
                pinned.as_deref().or(reference).unwrap_or("HEAD"),
            )?,
        };
        if checkout.fetched {
            self.fetched.push(key.clone());
        }
        if pinned.is_none() {
            self.unpinned.push(key.clone());
        }
        pins.hold(
            key,
            source.to_string(),
            reference.map(String::from),
            checkout.commit.clone(),
        );
        self.by_repository.insert(
            key.clone(),
            (
                source.clone(),
                checkout.folder.clone(),
                checkout.commit.clone(),
            ),
        );
        Ok((checkout.folder, Some(checkout.commit)))
    }
}

impl Open {
    fn add(&mut self, package: PackageId) {
        let public = self.requirements[self.package.dependencies.len()].public;
        self.package
            .dependencies
            .push(Dependency { package, public });
    }
}

fn identity(folder: &Path) -> std::io::Result<FolderIdentity> {
    std::fs::metadata(folder).map(|metadata| (metadata.dev(), metadata.ino()))
}

fn check_name(package: &Package, requirement: &Requirement) -> Result<(), PackageError> {
    if package.name == requirement.key {
        return Ok(());
    }
    Err(PackageError::Misnamed {
        folder: package.folder.clone(),
        name: package.name.to_string(),
        key: requirement.key.clone(),
    })
}

fn open_root(file: Option<&Path>, observed: &mut Observed) -> Result<Open, PackageError> {
    let Some(file) = file else {
        let here = std::env::current_dir().map_err(|source| PackageError::Open {
            path: ".".into(),
            source,
        })?;
        let folder = nearest_manifest(&here, observed).ok_or(PackageError::NoPackage)?;
        return open_package(folder, None, observed);
    };
    let unreadable = |source| PackageError::UnreadableFile {
        path: file.into(),
        source,
    };
    let source = observed.read(file).map_err(unreadable)?;
    let typed_folder = file
        .parent()
        .filter(|folder| *folder != Path::new(""))
        .unwrap_or(Path::new("."));
    observed.note(typed_folder);
    let folder = typed_folder.canonicalize().map_err(unreadable)?;
    if let Some(folder) = nearest_manifest(&folder, observed) {
        return open_package(folder, Some((file, source)), observed);
    }
    Ok(Open {
        identity: identity(&folder).map_err(unreadable)?,
        package: Package {
            name: "main".into(),
            version: "0.0.0".into(),
            folder,
            path: file.into(),
            source,
            role: Role::LoneFile,
            origin: None,
            commit: None,
            dependencies: Vec::new(),
        },
        requirements: Vec::new(),
    })
}

/// Reads the package in `folder` as a root, with `file` in place of its own source if given.
fn open_package(
    folder: PathBuf,
    file: Option<(&Path, Vec<u8>)>,
    observed: &mut Observed,
) -> Result<Open, PackageError> {
    count!("packages.manifests");
    let cannot_open = |path: &Path, source| PackageError::Open {
        path: path.into(),
        source,
    };
    let manifest_path = folder.join(manifest::FILE_NAME);
    let bytes = observed
        .read(&manifest_path)
        .map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => PackageError::NotAPackage(folder.clone()),
            _ => cannot_open(&manifest_path, error),
        })?;
    let manifest = Manifest::parse(&bytes).map_err(|source| PackageError::Manifest {
        path: manifest_path,
        source,
    })?;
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
            (
                file.into(),
                source,
                if is_own { Role::Root } else { Role::OtherFile },
            )
        }
        (None, Some(path)) => {
            let source = observed
                .read(&path)
                .map_err(|error| cannot_open(&path, error))?;
            (path, source, Role::Root)
        }
        (None, None) => return Err(PackageError::NoSource(folder)),
    };
    Ok(Open {
        identity: identity(&folder).map_err(|error| cannot_open(&folder, error))?,
        package: Package {
            name: manifest.name.into(),
            version: manifest.version,
            folder,
            path,
            source,
            role,
            origin: None,
            commit: None,
            dependencies: Vec::new(),
        },
        requirements: manifest.dependencies,
    })
}
