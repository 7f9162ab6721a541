//! Walks manifests from the root, visiting each package once.

use super::git::Remote;
use super::manifest::{Requirement, Source};
use super::registry::{Demand, Published};
use super::remotes::Remotes;
use super::root::{Pending, enclosing_package, open_package, open_root, package_here};
use super::{ManifestEdit, Package, PackageError, PackageId, Packages, Role, naming};
use crate::session::files::{FileId, file_id};
use crate::session::outputs::MANIFEST;
use crate::session::{Error, Session};
use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};
use sspur_counters::count;
use sspur_exec::Observed;
use std::path::{Path, PathBuf};

/// Which commit of a git dependency to take, and which version of a published one.
#[derive(Clone, Copy)]
pub enum Policy<'a> {
    /// The pinned one. A pin that disagrees with the manifest is an error.
    Pinned,
    /// The pinned one, even where the manifest has moved on.
    Previous,
    /// What the manifest means today, for these packages or, with none, for all.
    Refresh(&'a [String]),
}

impl Policy<'_> {
    pub(super) fn refreshes(self, name: &str) -> bool {
        matches!(self, Policy::Refresh(names) if names.is_empty() || names.iter().any(|it| it == name))
    }
}

/// Reads `file`, or else the package around the current folder, and all that it depends on.
pub fn load(session: &mut Session, file: Option<&Path>) -> Result<Packages, Error> {
    let root = open_root(file, &mut session.observed)?;
    load_from(session, root)
}

/// Like [`load`], for a root that has been read.
pub(super) fn load_from(session: &mut Session, root: Pending) -> Result<Packages, Error> {
    let (store, observed) = (session.store.folder(), &mut session.observed);
    let resolver = Resolver::run(root, store, Policy::Pinned, None, observed)?;
    resolver.remotes.save_pins()?;
    Ok(Packages(resolver.done))
}

/// Reads the package around the current folder, as it would be after `edit`, and saves no pins.
/// It need not have a source yet.
pub(super) fn resolve(
    session: &mut Session,
    policy: Policy,
    edit: Option<&ManifestEdit>,
) -> Result<(Packages, Remotes), Error> {
    let (store, observed) = (session.store.folder(), &mut session.observed);
    let mut folder = package_here(observed)?;
    // An update moves the pins of the package around a module, so it has to judge that package.
    if !matches!(policy, Policy::Pinned) {
        folder = enclosing_package(&folder, observed).unwrap_or(folder);
    }
    let root = match open_package(folder, None, observed) {
        Err(PackageError::NoSource(folder)) => {
            let source = folder.join("main.ssp");
            open_package(folder, Some((&source, Vec::new())), observed)
        }
        opened => opened,
    }?;
    let resolver = Resolver::run(root, store, policy, edit, observed)?;
    Ok((Packages(resolver.done), resolver.remotes))
}

struct Resolver<'a> {
    root_folder: PathBuf,
    store: &'a Path,
    policy: Policy<'a>,
    edit: Option<&'a ManifestEdit>,
    observed: &'a mut Observed,
    done: Vec<Package>,
    /// `None` while the package is open.
    by_folder: FxHashMap<FileId, Option<PackageId>>,
    by_name: FxHashMap<SmolStr, PackageId>,
    remotes: Remotes,
    /// On the first walk, what is asked of the registry. That walk leaves published packages out.
    demands: Option<Vec<Demand>>,
}

/// Where a dependency was found.
#[derive(Default)]
struct Place {
    folder: PathBuf,
    commit: Option<String>,
    published: Option<Published>,
}

impl<'a> Resolver<'a> {
    /// A version must suit every manifest, so a graph with published packages is walked twice.
    fn run(
        root: Pending,
        store: &'a Path,
        policy: Policy<'a>,
        edit: Option<&'a ManifestEdit>,
        observed: &'a mut Observed,
    ) -> Result<Resolver<'a>, PackageError> {
        let mut resolver = Resolver {
            remotes: Remotes::new(&root.package.folder, store),
            root_folder: root.package.folder.clone(),
            store,
            policy,
            edit,
            observed,
            done: Vec::new(),
            by_folder: FxHashMap::default(),
            by_name: FxHashMap::default(),
            demands: Some(Vec::new()),
        };
        resolver.walk(root.clone())?;
        if let Some(demands) = resolver.demands.take().filter(|it| !it.is_empty()) {
            resolver.inherit_remotes()?;
            resolver
                .remotes
                .choose_versions(&demands, policy, resolver.observed)?;
            resolver.walk(root)?;
            naming::name_published(&mut resolver.done);
        }
        Ok(resolver)
    }

    /// If the root is a module, takes over the commits, versions and pins of the package around it.
    fn inherit_remotes(&mut self) -> Result<(), PackageError> {
        if self.remotes.is_untouched()
            && let Some(folder) = enclosing_package(&self.root_folder, self.observed)
        {
            let root = open_package(folder, None, self.observed)?;
            self.remotes =
                Resolver::run(root, self.store, self.policy, self.edit, self.observed)?.remotes;
        }
        Ok(())
    }

    /// Marks a package as open, and settles which of its requirements this walk follows.
    fn enter(&mut self, mut pending: Pending) -> Pending {
        self.by_folder.insert(pending.identity, None);
        if let Some(edit) = self.edit.filter(|it| it.folder == pending.package.folder) {
            pending.requirements = edit.manifest.dependencies.clone();
        }
        if let Some(demands) = &mut self.demands {
            pending.requirements.retain(|requirement| {
                let Source::Registry { package, version } = &requirement.source else {
                    return true;
                };
                demands.push(Demand {
                    by: pending.package.name.to_string(),
                    name: package.clone(),
                    requirement: version.clone(),
                    root_key: pending.package.is_root().then(|| requirement.key.clone()),
                });
                false
            });
        }
        pending
    }

    fn walk(&mut self, root: Pending) -> Result<(), PackageError> {
        self.done.clear();
        self.by_folder.clear();
        self.by_name.clear();
        let mut stack = vec![self.enter(root)];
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
            let place = self.locate(&pending.package, requirement)?;
            self.observed.note(&place.folder);
            let identity =
                file_id(&place.folder).map_err(|source| PackageError::MissingDependency {
                    path: place.folder.clone(),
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
                    let child = self.open_dependency(place, requirement)?;
                    stack.extend([pending, self.enter(child)]);
                }
            }
        }
        Ok(())
    }

    fn open_dependency(
        &mut self,
        place: Place,
        requirement: &Requirement,
    ) -> Result<Pending, PackageError> {
        let folder = place
            .folder
            .canonicalize()
            .map_err(PackageError::opening(&place.folder))?;
        let was_fetched = place.published.is_some() || self.remotes.is_checked_out(&folder);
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
        if let Some(published) = &place.published {
            let package = &mut pending.package;
            package.full_name = format_smolstr!("{}:{}", published.name, package.name);
            if matches!(requirement.source, Source::Registry { .. }) {
                package.full_name = published.name.as_str().into();
                package.version = published.version.to_string();
            }
        }
        (pending.package.commit, pending.package.published) = (place.commit, place.published);
        Ok(pending)
    }

    /// Adds a package whose dependencies are all known. Two equal copies of one count once.
    fn close(
        &mut self,
        Pending {
            package, identity, ..
        }: Pending,
    ) -> Result<PackageId, PackageError> {
        let id = match self.by_name.get(&package.full_name) {
            Some(&id) => {
                let first = &self.done[id.index()];
                if first.source != package.source
                    || first.c != package.c
                    || first.dependencies != package.dependencies
                {
                    let place = |package: &Package| match &package.origin {
                        Some(origin @ Source::Git { .. }) => origin.to_string(),
                        Some(Source::Registry { .. }) => {
                            format!("{} from the registry", package.version)
                        }
                        _ => format!("path+{}", package.folder.display()),
                    };
                    let name = package.full_name.to_string();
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
                self.by_name.insert(package.full_name.clone(), id);
                self.done.push(package);
                id
            }
        };
        self.by_folder.insert(identity, Some(id));
        Ok(id)
    }

    fn locate(
        &mut self,
        parent: &Package,
        requirement: &Requirement,
    ) -> Result<Place, PackageError> {
        let mut place = Place::default();
        match &requirement.source {
            Source::Path(path) => {
                (place.folder, place.published) =
                    (parent.folder.join(path), parent.published.clone());
            }
            Source::Registry { package, .. } => {
                let (folder, published) = self.remotes.version(package)?;
                (place.folder, place.commit) = (folder, Some(published.commit.clone()));
                place.published = Some(published);
            }
            Source::Git { url, rev } => {
                self.inherit_remotes()?;
                let remote = Remote {
                    url,
                    base: &parent.folder,
                    from_user: !self.remotes.is_checked_out(&parent.folder),
                };
                (place.folder, place.commit) = self.remotes.commit(
                    requirement,
                    remote,
                    rev.as_deref(),
                    self.policy,
                    self.observed,
                )?;
            }
        }
        Ok(place)
    }
}

fn check_name(package: &Package, requirement: &Requirement) -> Result<(), PackageError> {
    if requirement.full_name().rsplit('/').next() == Some(&package.name) {
        return Ok(());
    }
    Err(PackageError::Misnamed {
        folder: package.folder.clone(),
        name: package.name.to_string(),
        key: requirement.key.clone(),
    })
}
