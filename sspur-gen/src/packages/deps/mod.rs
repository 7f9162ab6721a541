//! The work of `sspur deps`: fetching dependencies, listing them and moving their pins.

mod add;
mod browse;
mod exports;

pub use add::{Added, add};
pub use browse::{search, source};
pub use exports::ExportChange;

use super::manifest::Source;
use super::registry::{parse_requirement, printable};
use super::remotes::Remotes;
use super::resolve::{Policy, resolve};
use super::{Package, PackageError, PackageId, Packages};
use crate::session::{Error, Notice, Notify, Session};
use sspur_graph::Digest;
use std::collections::{BTreeMap, BTreeSet};

/// One package as these commands show it.
#[derive(Clone, Debug, PartialEq)]
pub struct Release {
    /// The full name.
    pub name: String,
    pub version: String,
    /// Twelve characters that stand for its source.
    pub hash: String,
    /// `path+DIR`, `git+URL`, `registry`, or `module` for a module of a published package.
    pub source: String,
    pub commit: Option<String>,
}

pub struct TreeLine {
    pub depth: usize,
    /// What its dependent calls a published package, if that is not its full name.
    pub key: Option<String>,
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
    remotes: Remotes,
}

/// Gets and pins what is missing. Gives the number of dependencies, and the names of those fetched.
pub fn fetch(session: &mut Session, notify: Notify) -> Result<(usize, Vec<String>), Error> {
    let (packages, remotes) = resolve(session, Policy::Pinned, None)?;
    notify(&packages.warnings());
    remotes.save_pins()?;
    Ok((packages.iter().len() - 1, remotes.fetched))
}

/// The root, then its dependencies depth first.
pub fn tree(session: &mut Session, notify: Notify) -> Result<Vec<TreeLine>, Error> {
    let (packages, remotes) = resolve(session, Policy::Pinned, None)?;
    notify(&packages.warnings());
    remotes.save_pins()?;
    let (mut lines, mut shown) = (Vec::new(), BTreeSet::new());
    let mut pending = vec![(packages.root_id(), 0, None)];
    while let Some((id, depth, key)) = pending.pop() {
        let repeated = !shown.insert(id);
        lines.push(TreeLine {
            depth,
            key,
            release: release(&packages, id),
            repeated,
        });
        if !repeated {
            let mut dependencies: Vec<_> = packages[id].dependencies.iter().collect();
            dependencies.sort_by_key(|it| &packages[it.package].full_name);
            pending.extend(dependencies.iter().rev().map(|it| {
                let package = &packages[it.package];
                let is_renamed = matches!(package.origin, Some(Source::Registry { .. }))
                    && it.key != package.full_name;
                (
                    it.package,
                    depth + 1,
                    is_renamed.then(|| it.key.to_string()),
                )
            }));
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
    let (packages, remotes) = resolve(session, Policy::Refresh(names), None)?;
    notify(&packages.warnings());
    let new = by_name(&packages, &[]);
    let is_key = |name: &str| packages.root().dependencies.iter().any(|it| it.key == name);
    if let Some(name) = names
        .iter()
        .find(|name| !new.contains_key(name.as_str()) && !is_key(name))
    {
        return Err(PackageError::NoDependency(name.clone()).into());
    }
    // The old pins may no longer be fetchable. An update must work then too.
    let previous = resolve(session, Policy::Previous, None).ok();
    let old = previous
        .as_ref()
        .map(|(packages, remotes)| by_name(packages, &remotes.unpinned))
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
        remotes,
    })
}

impl Update {
    pub fn save(&self) -> Result<(), Error> {
        self.remotes.save_pins()
    }
}

/// Splits `NAME@REQUIREMENT` as typed in a command, where three bare numbers are exact.
fn typed_requirement(spec: &str) -> Result<(&str, Option<String>), PackageError> {
    let Some((name, text)) = spec.split_once('@') else {
        return Ok((spec, None));
    };
    parse_requirement(name, text)?;
    let sign = if semver::Version::parse(text).is_ok() {
        "="
    } else {
        ""
    };
    Ok((name, Some(format!("{sign}{text}"))))
}

fn by_name<'a>(
    packages: &'a Packages,
    except: &[String],
) -> BTreeMap<&'a str, (Release, &'a Package)> {
    let is_wanted = |(id, package): &(PackageId, &Package)| {
        *id != packages.root_id() && !except.iter().any(|name| *name == package.full_name)
    };
    packages
        .iter()
        .filter(is_wanted)
        .map(|(id, package)| (package.full_name.as_str(), (release(packages, id), package)))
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
        Some(origin @ Source::Registry { .. }) => origin.to_string(),
        _ if package.published.is_some() => "module".into(),
        Some(origin) if matches!(origin, Source::Git { .. }) || is_direct() => origin.to_string(),
        _ => format!("path+{}", package.folder.display()),
    };
    let letter =
        |byte: &u8| char::from(b"abcdefghijklmnopqrstuvwxyz234567"[usize::from(byte % 32)]);
    let hash = match &package.published {
        Some(published) if source == "registry" => format!("{:.12}", printable(&published.hash)),
        _ => Digest::of(&package.source).0[..12]
            .iter()
            .map(letter)
            .collect(),
    };
    Release {
        name: package.full_name.to_string(),
        version: package.version.clone(),
        hash,
        source,
        commit: package.commit.clone(),
    }
}
