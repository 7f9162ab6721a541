//! Walks manifests from the root, visiting each package once.

use super::checkouts::Checkout;
use super::git::Remote;
use super::manifest::{Requirement, Source};
use super::root::{Pending, enclosing_package, open_package, open_root};
use super::{Package, PackageError, PackageId, Packages, Pins, Role, checkouts};
use crate::session::files::{FileId, file_id};
use crate::session::outputs::MANIFEST;
use crate::session::{Error, Session};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use sspur_counters::count;
use sspur_exec::Observed;
use std::ffi::OsString;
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

#[derive(Default)]
pub struct GitDependencies {
    /// By name.
    chosen: FxHashMap<String, Chosen>,
    /// Read when the first git dependency is met.
    pins: Option<Pins>,
    /// Those that were not in the cache.
    pub fetched: Vec<String>,
    /// Those that had no commit to keep to.
    pub unpinned: Vec<String>,
}

impl GitDependencies {
    pub fn save_pins(&self) -> Result<(), Error> {
        Ok(self.pins.iter().try_for_each(Pins::save)?)
    }
}

/// Reads `file`, or else the package around the current folder, and all that it depends on.
pub fn load(session: &mut Session, file: Option<&Path>) -> Result<Packages, Error> {
    let root = open_root(file, &mut session.observed)?;
    load_from(session, root)
}

/// Like [`load`], for a root that has been read.
pub(super) fn load_from(session: &mut Session, root: Pending) -> Result<Packages, Error> {
    let checkouts = session.store.folder().join("git");
    let resolver = Resolver::run(root, &checkouts, GitPolicy::Pinned, &mut session.observed)?;
    resolver.git.save_pins()?;
    Ok(Packages(resolver.done))
}

/// Like [`load`], but saves no pins.
pub fn resolve(
    session: &mut Session,
    file: Option<&Path>,
    policy: GitPolicy,
) -> Result<(Packages, GitDependencies), Error> {
    let (checkouts, observed) = (&session.store.folder().join("git"), &mut session.observed);
    let mut root = open_root(file, observed)?;
    // An update moves the pins of the package around a module, so it has to judge that package.
    if !matches!(policy, GitPolicy::Pinned)
        && let Some(outer) = enclosing_package(&root.package.folder, observed)
    {
        root = open_package(outer, None, observed)?;
    }
    let resolver = Resolver::run(root, checkouts, policy, observed)?;
    Ok((Packages(resolver.done), resolver.git))
}

struct Resolver<'a> {
    root_folder: PathBuf,
    checkouts: &'a Path,
    policy: GitPolicy<'a>,
    observed: &'a mut Observed,
    done: Vec<Package>,
    /// `None` while the package is open.
    by_folder: FxHashMap<FileId, Option<PackageId>>,
    by_name: FxHashMap<SmolStr, PackageId>,
    git: GitDependencies,
}

/// The one commit that a graph has of a git dependency.
struct Chosen {
    /// How it was first asked for.
    source: Source,
    /// Every repository and revision that is known to mean this commit.
    requests: Vec<(OsString, Option<String>)>,
    checkout: Checkout,
}

impl<'a> Resolver<'a> {
    fn run(
        root: Pending,
        checkouts: &'a Path,
        policy: GitPolicy<'a>,
        observed: &'a mut Observed,
    ) -> Result<Resolver<'a>, PackageError> {
        let mut resolver = Resolver {
            root_folder: root.package.folder.clone(),
            checkouts,
            policy,
            observed,
            done: Vec::new(),
            by_folder: FxHashMap::from_iter([(root.identity, None)]),
            by_name: FxHashMap::default(),
            git: GitDependencies::default(),
        };
        resolver.walk(root)?;
        Ok(resolver)
    }

    /// Whether the package in `folder`, a path without links, came from a repository.
    fn was_fetched(&self, folder: &Path) -> bool {
        let checkouts = || self.checkouts.canonicalize();
        !self.git.chosen.is_empty()
            && checkouts().is_ok_and(|checkouts| folder.starts_with(checkouts))
    }

    /// If the root is a module, takes over the commits and pins of the package around it.
    fn inherit_commits(&mut self) -> Result<(), PackageError> {
        if let Some(folder) = enclosing_package(&self.root_folder, self.observed) {
            let root = open_package(folder, None, self.observed)?;
            self.git = Resolver::run(root, self.checkouts, self.policy, self.observed)?.git;
        }
        Ok(())
    }

    fn walk(&mut self, root: Pending) -> Result<(), PackageError> {
        let mut stack = vec![root];
        while let Some(mut pending) = stack.pop() {
            let Some(requirement) = pending.requirements.get(pending.package.dependencies.len())
            else {
                let id = self.close(pending)?;
                if let Some(parent) = stack.last_mut() {
                    parent.add(id);
                }
                continue;
            };
            count!("packages.edges");
            let (folder, commit) = self.locate(&pending.package, requirement)?;
            self.observed.note(&folder);
            let identity = file_id(&folder).map_err(|source| PackageError::MissingDependency {
                path: folder.clone(),
                key: requirement.key.clone(),
                manifest: pending.package.folder.join(MANIFEST),
                source,
            })?;
            match self.by_folder.get(&identity) {
                Some(&Some(id)) => {
                    check_name(&self.done[id.index()], requirement)?;
                    if stack.is_empty() {
                        self.done[id.index()].origin = Some(requirement.source.clone());
                    }
                    pending.add(id);
                    stack.push(pending);
                }
                Some(None) => {
                    stack.push(pending);
                    let cycle: Vec<_> = stack
                        .iter()
                        .skip_while(|pending| pending.identity != identity)
                        .collect();
                    let names = cycle
                        .iter()
                        .chain(cycle.first())
                        .map(|pending| pending.package.name.to_string());
                    return Err(PackageError::Cycle(names.collect()));
                }
                None => {
                    let child = self.open_dependency(&folder, requirement, commit)?;
                    self.by_folder.insert(identity, None);
                    stack.extend([pending, child]);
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
    ) -> Result<Pending, PackageError> {
        let folder = folder
            .canonicalize()
            .map_err(PackageError::opening(folder))?;
        let was_fetched = self.was_fetched(&folder);
        let is_module = folder.starts_with(&self.root_folder) && !was_fetched;
        let mut pending = open_package(folder, None, self.observed)?;
        if was_fetched {
            pending.package.warnings.clear();
        }
        check_name(&pending.package, requirement)?;
        pending.package.role = if is_module {
            Role::Module
        } else {
            Role::Dependency
        };
        pending.package.origin = Some(requirement.source.clone());
        pending.package.commit = commit;
        Ok(pending)
    }

    /// Adds a package whose dependencies are all known. Two equal copies of one count once.
    fn close(
        &mut self,
        Pending {
            package, identity, ..
        }: Pending,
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
            Source::Git { url, rev } => (url.as_str(), rev.as_deref()),
        };
        if self.git.pins.is_none() {
            self.inherit_commits()?;
        }
        let from_user = !self.was_fetched(&parent.folder);
        let remote = Remote {
            url,
            base: &parent.folder,
            from_user,
        };
        let request = (remote.address(), reference.map(String::from));
        if let Some(chosen) = self.git.chosen.get_mut(key) {
            // A name has one pin, so another request for it must come to the same commit.
            if !chosen.requests.contains(&request) {
                let revision = reference.unwrap_or("HEAD");
                if checkouts::fetch(self.checkouts, remote, revision)?.commit
                    != chosen.checkout.commit
                {
                    return Err(PackageError::Conflict {
                        name: key.clone(),
                        first: format!("{}@{}", chosen.source, chosen.checkout.commit),
                        second: format!("{source}@{revision}"),
                    });
                }
                chosen.requests.push(request);
            }
            return Ok(chosen.checkout.place());
        }
        let pins = match &mut self.git.pins {
            Some(pins) => pins,
            unread => unread.insert(Pins::read(&self.root_folder, self.observed)?),
        };
        let (url, pinned) = match (self.policy, pins.previous(key)) {
            (GitPolicy::Refresh(names), _) if names.is_empty() || names.contains(key) => {
                (url, None)
            }
            (GitPolicy::Previous, Some((url, commit))) => (url, Some(commit.to_string())),
            (GitPolicy::Previous, None) => (url, None),
            _ => (url, pins.commit(key, &source.to_string(), reference)?),
        };
        let revision = pinned.as_deref().or(reference).unwrap_or("HEAD");
        let cached = pinned
            .as_ref()
            .and_then(|commit| checkouts::cached(self.checkouts, commit));
        let fetch = || checkouts::fetch(self.checkouts, Remote { url, ..remote }, revision);
        let checkout = cached.map_or_else(fetch, Ok)?;
        if checkout.fetched {
            self.git.fetched.push(key.clone());
        }
        if pinned.is_none() {
            self.git.unpinned.push(key.clone());
        }
        pins.hold(key, source, reference, &checkout.commit);
        let place = checkout.place();
        let chosen = Chosen {
            source: source.clone(),
            requests: vec![request],
            checkout,
        };
        self.git.chosen.insert(key.clone(), chosen);
        Ok(place)
    }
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
