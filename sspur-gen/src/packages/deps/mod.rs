//! The work of `sspur deps`: fetching dependencies, listing them and moving their pins.

mod exports;

pub use exports::ExportChange;

use super::manifest::Source;
use super::resolve::{GitDependencies, GitPolicy, resolve};
use super::{Package, PackageError, PackageId, Packages};
use crate::session::{Error, Notice, Notify, Session};
use sspur_graph::Digest;
use std::collections::{BTreeMap, BTreeSet};

/// One package as these commands show it.
#[derive(Clone, Debug, PartialEq)]
pub struct Release {
    pub name: String,
    pub version: String,
    /// Twelve characters that stand for its source.
    pub hash: String,
    /// `path+DIR` or `git+URL`.
    pub source: String,
    pub commit: Option<String>,
}

pub struct TreeLine {
    pub depth: usize,
    pub release: Release,
    /// Whether an earlier line shows it, with its dependencies.
    pub repeated: bool,
}

/// A package that an update adds, removes or moves.
pub struct Change {
    pub name: String,
    pub old: Option<Release>,
    pub new: Option<Release>,
    pub exports: Vec<ExportChange>,
    pub unchanged: usize,
}

/// An update that has been worked out and not yet saved.
pub struct Update {
    pub root: String,
    pub dependencies: usize,
    pub changes: Vec<Change>,
    /// The errors that the update would bring.
    pub errors: Vec<Notice>,
    /// How many errors are there with or without it.
    pub old_errors: usize,
    git: GitDependencies,
}

/// Gets and pins what is missing. Gives the number of dependencies, and the names of those fetched.
pub fn fetch(session: &mut Session, notify: Notify) -> Result<(usize, Vec<String>), Error> {
    let (packages, git) = resolve(session, None, GitPolicy::Pinned)?;
    notify(&packages.warnings());
    git.save_pins()?;
    Ok((packages.iter().len() - 1, git.fetched))
}

/// The root, then its dependencies depth first.
pub fn tree(session: &mut Session, notify: Notify) -> Result<Vec<TreeLine>, Error> {
    let packages = super::load(session, None)?;
    notify(&packages.warnings());
    let (mut lines, mut shown) = (Vec::new(), BTreeSet::new());
    let mut pending = vec![(packages.root_id(), 0)];
    while let Some((id, depth)) = pending.pop() {
        let repeated = !shown.insert(id);
        lines.push(TreeLine {
            depth,
            release: release(&packages, id),
            repeated,
        });
        if !repeated {
            pending.extend(
                packages[id]
                    .dependencies
                    .iter()
                    .rev()
                    .map(|dependency| (dependency.package, depth + 1)),
            );
        }
    }
    Ok(lines)
}

/// Resolves the packages `names`, or all, afresh, and checks the root against the result
/// with `errors_of`.
pub fn update(
    session: &mut Session,
    names: &[String],
    errors_of: impl Fn(&mut Session, &Packages) -> Result<Vec<Notice>, Error>,
    notify: Notify,
) -> Result<Update, Error> {
    let (packages, git) = resolve(session, None, GitPolicy::Refresh(names))?;
    notify(&packages.warnings());
    let new = by_name(&packages, &[]);
    if let Some(name) = names.iter().find(|name| !new.contains_key(name.as_str())) {
        return Err(PackageError::NoDependency(name.clone()).into());
    }
    // The old pins may no longer be fetchable. An update must work then too.
    let previous = resolve(session, None, GitPolicy::Previous).ok();
    let old = previous
        .as_ref()
        .map(|(packages, git)| by_name(packages, &git.unpinned))
        .unwrap_or_default();

    let mut changes = Vec::new();
    for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let [old, new] = [&old, &new].map(|side| side.get(name));
        let [before, after] = [old, new].map(|side| {
            side.map(|(release, _)| (&release.hash, &release.version, &release.commit))
        });
        if before != after {
            let [before, after] =
                [old, new].map(|side| side.map_or(&[][..], |(_, package)| &package.source));
            let (exports, unchanged) = session
                .threads()?
                .install(|| exports::compare(before, after));
            let [old, new] = [old, new].map(|side| side.map(|(release, _)| release.clone()));
            changes.push(Change {
                name: name.to_string(),
                old,
                new,
                exports,
                unchanged,
            });
        }
    }
    let (mut errors, mut old_errors) = (Vec::new(), 0);
    if !changes.is_empty() {
        errors = errors_of(session, &packages)?;
    }
    if let Some((previous, _)) = previous.as_ref().filter(|_| !errors.is_empty()) {
        let place = |it: &Notice| {
            (
                it.path.clone(),
                it.diagnostic.span.start,
                it.diagnostic.code.to_string(),
            )
        };
        let before: BTreeSet<_> = errors_of(session, previous)?.iter().map(place).collect();
        old_errors = errors
            .extract_if(.., |it| before.contains(&place(it)))
            .count();
    }
    Ok(Update {
        root: packages.root().name.to_string(),
        dependencies: new.len(),
        changes,
        errors,
        old_errors,
        git,
    })
}

impl Update {
    pub fn save(&self) -> Result<(), Error> {
        self.git.save_pins()
    }
}

fn by_name<'a>(
    packages: &'a Packages,
    except: &[String],
) -> BTreeMap<&'a str, (Release, &'a Package)> {
    let is_wanted = |(id, package): &(PackageId, &Package)| {
        *id != packages.root_id() && !except.iter().any(|name| *name == package.name)
    };
    packages
        .iter()
        .filter(is_wanted)
        .map(|(id, package)| (package.name.as_str(), (release(packages, id), package)))
        .collect()
}

fn release(packages: &Packages, id: PackageId) -> Release {
    let package = &packages[id];
    let is_direct = || {
        packages
            .root()
            .dependencies
            .iter()
            .any(|dependency| dependency.package == id)
    };
    let source = match &package.origin {
        Some(origin) if matches!(origin, Source::Git { .. }) || is_direct() => origin.to_string(),
        _ => format!("path+{}", package.folder.display()),
    };
    let letter =
        |byte: &u8| char::from(b"abcdefghijklmnopqrstuvwxyz234567"[usize::from(byte % 32)]);
    Release {
        name: package.name.to_string(),
        version: package.version.clone(),
        hash: Digest::of(&package.source).0[..12]
            .iter()
            .map(letter)
            .collect(),
        source,
        commit: package.commit.clone(),
    }
}
