//! The dependencies of a graph that come from elsewhere: the commit of each git dependency, and the
//! version of each published one.

use super::checkouts::{self, Checkout};
use super::git::Remote;
use super::manifest::{Requirement, Source};
use super::registry::{self, Chosen, Demand, Published, Snapshots};
use super::resolve::Policy;
use super::{PackageError, Pins};
use crate::session::Error;
use rustc_hash::FxHashMap;
use sspur_exec::Observed;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub struct Remotes {
    root_folder: PathBuf,
    store: PathBuf,
    checkouts: PathBuf,
    /// By name.
    commits: FxHashMap<String, Commit>,
    /// By full name.
    versions: BTreeMap<String, Chosen>,
    /// Read when the first such dependency is met.
    pins: Option<Pins>,
    /// Those that were not in the cache.
    pub fetched: Vec<String>,
    /// Those that had no commit or version to keep to.
    pub unpinned: Vec<String>,
}

/// The one commit that a graph has of a git dependency.
struct Commit {
    /// How it was first asked for.
    source: Source,
    /// Every repository and revision that is known to mean this commit.
    requests: Vec<(OsString, Option<String>)>,
    checkout: Checkout,
}

fn read_once<'a>(
    pins: &'a mut Option<Pins>,
    folder: &Path,
    observed: &mut Observed,
) -> Result<&'a mut Pins, PackageError> {
    Ok(match pins {
        Some(pins) => pins,
        unread => unread.insert(Pins::read(folder, observed)?),
    })
}

impl Remotes {
    pub(super) fn new(root_folder: &Path, store: &Path) -> Remotes {
        Remotes {
            root_folder: root_folder.into(),
            store: store.into(),
            checkouts: store.join("git"),
            commits: FxHashMap::default(),
            versions: BTreeMap::new(),
            pins: None,
            fetched: Vec::new(),
            unpinned: Vec::new(),
        }
    }

    pub fn save_pins(&self) -> Result<(), Error> {
        Ok(self.pins.iter().try_for_each(Pins::save)?)
    }

    pub(super) fn is_untouched(&self) -> bool {
        self.pins.is_none()
    }

    /// What the index says against a version that was just chosen from it.
    pub(super) fn deprecation(&self, name: &str) -> Option<&str> {
        self.versions.get(name)?.deprecated.as_deref()
    }

    /// Whether the package in `folder`, a path without links, came from a repository.
    pub(super) fn is_checked_out(&self, folder: &Path) -> bool {
        let checkouts = || self.checkouts.canonicalize();
        !self.commits.is_empty() && checkouts().is_ok_and(|checkouts| folder.starts_with(checkouts))
    }

    /// Chooses and installs the published packages, unless the package around the root has.
    pub(super) fn choose_versions(
        &mut self,
        demands: &[Demand],
        policy: Policy,
        observed: &mut Observed,
    ) -> Result<(), PackageError> {
        if !self.versions.is_empty() {
            return Ok(());
        }
        let pins = read_once(&mut self.pins, &self.root_folder, observed)?;
        let mut snapshots = Snapshots::new(&self.store, &self.root_folder);
        self.versions = registry::solve(demands, &mut snapshots, pins, policy, observed)?;
        for (name, chosen) in &self.versions {
            self.fetched.extend(chosen.fetched.then(|| name.clone()));
            self.unpinned
                .extend((!chosen.was_pinned).then(|| name.clone()));
        }
        Ok(())
    }

    /// The folder and version of a published package that the graph has reached.
    pub(super) fn version(&mut self, name: &str) -> Result<(PathBuf, Published), PackageError> {
        let (Some(chosen), Some(pins)) = (self.versions.get(name), &mut self.pins) else {
            return Err(PackageError::Registry(format!(
                "{name}: a manifest changed while it was read"
            )));
        };
        pins.hold_published(chosen);
        Ok((chosen.folder.clone(), chosen.published.clone()))
    }

    /// The folder and commit of a git dependency that asks for `reference` of `remote`.
    pub(super) fn commit(
        &mut self,
        Requirement { key, source, .. }: &Requirement,
        remote: Remote,
        reference: Option<&str>,
        policy: Policy,
        observed: &mut Observed,
    ) -> Result<(PathBuf, Option<String>), PackageError> {
        let url = remote.url;
        let request = (remote.address(), reference.map(String::from));
        if let Some(chosen) = self.commits.get_mut(key) {
            // A name has one pin, so another request for it must come to the same commit.
            if !chosen.requests.contains(&request) {
                let revision = reference.unwrap_or("HEAD");
                if checkouts::fetch(&self.checkouts, remote, revision)?.commit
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
        let pins = read_once(&mut self.pins, &self.root_folder, observed)?;
        let (url, pinned) = match (policy, pins.previous(key)) {
            _ if policy.refreshes(key) => (url, None),
            (Policy::Previous, Some((url, commit))) => (url, Some(commit.to_string())),
            (Policy::Previous, None) => (url, None),
            _ => (url, pins.commit(key, &source.to_string(), reference)?),
        };
        let revision = pinned.as_deref().or(reference).unwrap_or("HEAD");
        let cached = pinned
            .as_ref()
            .and_then(|commit| checkouts::cached(&self.checkouts, commit));
        let fetch = || checkouts::fetch(&self.checkouts, Remote { url, ..remote }, revision);
        let checkout = cached.map_or_else(fetch, Ok)?;
        if checkout.fetched {
            self.fetched.push(key.clone());
        }
        if pinned.is_none() {
            self.unpinned.push(key.clone());
        }
        pins.hold(key, source, reference, &checkout.commit);
        let place = checkout.place();
        let chosen = Commit {
            source: source.clone(),
            requests: vec![request],
            checkout,
        };
        self.commits.insert(key.clone(), chosen);
        Ok(place)
    }
}
