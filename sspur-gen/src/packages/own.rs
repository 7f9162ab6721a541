//! The packages that the user edits, found without fetching any other.

use super::manifest::Source;
use super::root::{open_package, open_root};
use super::{Package, PackageError};
use crate::session::{Error, Session};
use rustc_hash::FxHashSet;

/// The package around the current folder, and then its modules if `with_modules`.
pub fn own_packages(session: &mut Session, with_modules: bool) -> Result<Vec<Package>, Error> {
    let root = open_root(None, &mut session.observed)?;
    let root_folder = root.package.folder.clone();
    let mut seen = FxHashSet::from_iter([root_folder.clone()]);
    let (mut pending, mut packages) = (vec![root], Vec::new());
    while let Some(next) = pending.pop() {
        for requirement in next.requirements.iter().filter(|_| with_modules) {
            let Source::Path(path) = &requirement.source else {
                continue;
            };
            let path = next.package.folder.join(path);
            let folder = path.canonicalize().map_err(PackageError::opening(&path))?;
            if folder.starts_with(&root_folder) && seen.insert(folder.clone()) {
                pending.push(open_package(folder, None, &mut session.observed)?);
            }
        }
        packages.push(next.package);
    }
    packages[1..].sort_by(|a, b| a.path.cmp(&b.path));
    Ok(packages)
}
