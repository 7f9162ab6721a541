//! The table that gives the file and line of each site of a program.

use crate::packages::{Package, Packages};
use std::path::Path;

/// Joins the rows of definitions, under the file of each one's package.
pub(super) fn table<'a>(
    packages: &Packages,
    rows: impl Iterator<Item = (&'a Package, &'a [u8])>,
) -> Vec<u8> {
    // By name, so that the program does not depend on the order in which packages were met.
    let mut rows: Vec<_> = rows.filter(|(_, row)| !row.is_empty()).collect();
    rows.sort_by_key(|(package, _)| &package.name);
    let mut table = Vec::new();
    for rows in rows.chunk_by(|a, b| std::ptr::eq(a.0, b.0)) {
        let file = file(packages.root(), rows[0].0).replace(char::is_control, "?");
        table.extend(format!("\t{file}\n").bytes());
        rows.iter().for_each(|(_, row)| table.extend(*row));
    }
    table
}

/// The source's path from the root's folder or, for a package outside that, from the package's
/// name. So a program is the same wherever its packages lie.
fn file(root: &Package, package: &Package) -> String {
    let name = package.path.file_name().unwrap_or_default();
    let folder = package.path.parent().unwrap_or(Path::new(""));
    let folder = Path::new(".").join(folder).canonicalize();
    let source = folder.as_ref().unwrap_or(&package.folder).join(name);
    let is_fetched = package.commit.is_some() || package.published.is_some();
    match source.strip_prefix(&root.folder) {
        Ok(path) if !is_fetched => path.display().to_string(),
        _ => {
            let inner = source.strip_prefix(&package.folder);
            format!(
                "{}/{}",
                package.name,
                inner.unwrap_or(name.as_ref()).display()
            )
        }
    }
}
