//! Loads the packages around a file that is open in an editor, where it may not be saved yet.

use super::resolve::load_from;
use super::root::{Pending, enclosing_package, nearest_manifest, open_package};
use super::{PackageId, Packages, Role};
use crate::session::{Error, Session};
use std::path::Path;

/// The packages that `check FILE` would read if the file held `source`. The file's path is absolute
/// and has no links. With `outermost`, the root is the package that has the file's as a module, if
/// there is one.
pub fn load_around(
    session: &mut Session,
    file: &Path,
    source: &[u8],
    outermost: bool,
) -> Result<Packages, Error> {
    let observed = &mut session.observed;
    observed.note(file);
    let folder = file.parent().unwrap_or(file);
    let Some(folder) = nearest_manifest(folder, observed) else {
        return Ok(Packages::lone(file, source));
    };
    let mut root = open_package(folder, Some((file, source.into())), observed)?;
    if outermost
        && root.package.role == Role::Root
        && let Some(outer) = enclosing_package(&root.package.folder, observed)
    {
        root = open_package(outer, None, observed)?;
    }
    load_from(session, root)
}

impl Packages {
    /// A file with no manifest. It need not exist, and nor need its folder.
    pub fn lone(file: &Path, source: &[u8]) -> Packages {
        let folder = file.parent().unwrap_or(file);
        let root = Pending::lone_package(folder.into(), file.into(), source.into());
        Packages(vec![root])
    }

    pub(crate) fn replace_source(&mut self, id: PackageId, source: &[u8]) {
        self.0[id.index()].source = source.into();
    }
}
