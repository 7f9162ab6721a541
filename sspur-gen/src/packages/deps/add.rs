//! The work of `sspur add`: a path, a repository or a published package becomes a dependency.

use super::{Release, exports, release};
use crate::packages::git::Remote;
use crate::packages::manifest::{Source, check_plain_name};
use crate::packages::registry::{Index, printable};
use crate::packages::resolve::{Policy, resolve};
use crate::packages::root::read_manifest;
use crate::packages::{ManifestEdit, PackageError, Packages, Role, checkouts};
use crate::session::{Error, Notice, Notify, Session};
use semver::VersionReq;
use std::path::Path;

pub struct Added {
    pub key: String,
    pub release: Release,
    pub source: Source,
    /// Sorted by bytes.
    pub exports: Vec<String>,
    /// What its author says to those who still use it.
    pub deprecated: Option<String>,
}

/// Fetches what `spec` names and checks it with `errors_of`. Only if all is well does it write the
/// manifest and the pins.
pub fn add(
    session: &mut Session,
    spec: &str,
    key: Option<&str>,
    errors_of: impl Fn(&mut Session, &Packages) -> Result<Vec<Notice>, Error>,
    notify: Notify,
) -> Result<Added, Error> {
    let mut edit = ManifestEdit::open()?;
    let (name, source) = identify(session, spec, &edit.folder)?;
    let key = choose_key(&edit, &name, &source, key)?;
    edit.set(&key, &source)?;
    let names = [name];
    let (packages, remotes) = resolve(session, Policy::Refresh(&names), Some(&edit))?;
    let [name] = names;
    let added = packages.iter().find(|(_, it)| it.full_name == name);
    let (id, package) = added.ok_or_else(|| PackageError::NoDependency(name.clone()))?;

    // The user's own code may be in the middle of a change.
    let modules = packages
        .iter()
        .filter(|(other, it)| *other != id && it.role == Role::Module);
    let modules: Vec<&Path> = modules.map(|(_, it)| it.path.as_path()).collect();
    let mut errors = errors_of(session, &packages)?;
    errors.retain(|error| !error.in_root && !modules.contains(&Path::new(&error.path)));
    if !errors.is_empty() {
        notify(&errors);
        return Err(Error::Source);
    }
    // A pin that no manifest asks for does no harm, so it comes first.
    remotes.save_pins()?;
    edit.save()?;
    let list = || exports::names(&package.source, &key);
    let exports = session.threads()?.install(list);
    let deprecated = remotes.deprecation(&name).map(printable);
    Ok(Added {
        release: release(&packages, id),
        key,
        source,
        exports,
        deprecated,
    })
}

/// The full name of the package that `spec` means, and how the manifest in `home` is to name it.
fn identify(
    session: &mut Session,
    spec: &str,
    home: &Path,
) -> Result<(String, Source), PackageError> {
    let (store, observed) = (session.store.folder(), &mut session.observed);
    let typed = Path::new(spec);
    if typed.exists() {
        let folder = typed.parent().filter(|_| typed.is_file()).unwrap_or(typed);
        let path = seen_from(home, folder)?;
        let (manifest, _) = read_manifest(&home.join(&path), observed)?;
        return Ok((manifest.name, Source::Path(path)));
    }
    let (address, rev) = split_revision(spec);
    let is_folder = address.starts_with(['.', '/']);
    if is_folder || address.contains(':') || address.ends_with(".git") {
        let url = match is_folder || Path::new(address).is_dir() {
            true => seen_from(home, Path::new(address))?,
            false => address.into(),
        };
        let remote = Remote {
            url: &url,
            base: home,
            from_user: true,
        };
        let checkout = checkouts::fetch(&store.join("git"), remote, rev.unwrap_or("HEAD"))?;
        let (manifest, _) = read_manifest(&checkout.folder, observed)?;
        let rev = rev.map(String::from);
        return Ok((manifest.name, Source::Git { url, rev }));
    }
    let version = match super::typed_requirement(spec)? {
        (_, Some(requirement)) => requirement,
        (name, None) => {
            let mut index = Index::from_env(store);
            format!(
                "^{}",
                index.highest(name, &VersionReq::STAR)?.published.version
            )
        }
    };
    let package = address.into();
    Ok((address.into(), Source::Registry { package, version }))
}

/// Splits `ADDRESS@REV`. An `@` before the host's name belongs to the address.
fn split_revision(spec: &str) -> (&str, Option<&str>) {
    let path = match spec.find("://").map(|scheme| scheme + 3) {
        Some(host) => spec[host..].find('/').map_or(spec.len(), |at| host + at),
        None => spec.find(':').unwrap_or(0),
    };
    match spec[path..].find('@').map(|at| path + at) {
        Some(at) => (&spec[..at], Some(&spec[at + 1..])),
        None => (spec, None),
    }
}

/// A path from the current folder, as a manifest in `home` has to spell it.
fn seen_from(home: &Path, typed: &Path) -> Result<String, PackageError> {
    let real = Path::new(".").join(typed).canonicalize();
    let real = real.map_err(PackageError::opening(typed))?;
    let relative = pathdiff::diff_paths(&real, home).filter(|_| typed.is_relative());
    Ok(relative
        .as_deref()
        .unwrap_or(typed)
        .to_string_lossy()
        .into())
}

fn choose_key(
    edit: &ManifestEdit,
    name: &str,
    source: &Source,
    asked: Option<&str>,
) -> Result<String, PackageError> {
    let listed = || edit.manifest.dependencies.iter();
    let present = listed().find(|it| it.full_name() == name);
    let plain = name.rsplit('/').next().unwrap_or(name);
    let key = asked.or(present.map(|it| it.key.as_str())).unwrap_or(plain);
    check_plain_name(key).map_err(|cause| PackageError::Refused(cause.to_string()))?;
    let is_published = matches!(source, Source::Registry { .. });
    let holder = listed().find(|it| it.key == key && it.full_name() != name);
    Err(PackageError::Refused(
        match holder.map(|it| it.full_name()) {
            _ if !is_published && key != name => {
                format!("only a published package can be renamed; this one's key is {name}")
            }
            Some(holder) if is_published => format!(
                "the key {key} is taken (by {holder}); add {name} under another key with 'sspur add {name} --as NAME'"
            ),
            Some(holder) => {
                format!("the key {key} is taken (by {holder}); give that another key first")
            }
            None => return Ok(key.into()),
        },
    ))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_user_name_is_no_revision() {
        for (spec, parts) in [
            ("git@host:a/b.git", ("git@host:a/b.git", None)),
            ("git@host:b@fix/x", ("git@host:b", Some("fix/x"))),
            ("ssh://me@host/b@v1", ("ssh://me@host/b", Some("v1"))),
            ("north/units@^1", ("north/units", Some("^1"))),
        ] {
            assert_eq!(super::split_revision(spec), parts);
        }
    }
}
