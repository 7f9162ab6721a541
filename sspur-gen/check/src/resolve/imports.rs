//! Reads a file's `use` lines.

use crate::hir::interface::{Interface, Interfaces};
use crate::reporter::Reporter;
use crate::resolve::ImportScope;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use sspur_syntax::{Namespace, ast};

/// One package to check, and what it can see.
pub struct Package<'a> {
    pub name: &'a str,
    /// Whether it has a manifest. A file on its own has no dependencies and may use `__` in names.
    pub has_manifest: bool,
    /// What source code can write before a dot (`units`, `geo.shapes`), and the package so named.
    pub dependencies: &'a [(SmolStr, SmolStr)],
    pub interfaces: &'a dyn Interfaces,
}

pub(crate) fn import<'a>(
    file: &'a ast::File,
    package: &Package<'a>,
    report: &mut Reporter,
) -> ImportScope<'a> {
    let mut imported = ImportScope::new(package.interfaces);
    let dependencies = package.dependencies.iter();
    imported.dependencies = dependencies
        .filter_map(|(path, name)| Some((path.as_str(), package.interfaces.get(name)?)))
        .collect();
    let mut used = FxHashSet::default();
    for item in &file.items {
        let ast::ItemKind::Use(line) = &item.kind else {
            continue;
        };
        let (path, names) = imported.names_in(line);
        if let Some(home) = imported.dependency(&path, item.span, report) {
            for name in names {
                if home
                    .export(&name.name, &Namespace::ALL, name.span, report)
                    .is_some()
                {
                    import_name(&mut imported, home, &name.name);
                }
            }
        }
        used.insert(path);
    }
    imported.used_packages = used.len();
    imported
}

impl ImportScope<'_> {
    /// The dependency that a `use` line names, and the names that it takes from there.
    pub fn names_in<'l>(&self, line: &'l ast::Use) -> (String, &'l [ast::Ident]) {
        let joined = |path: &[ast::Ident]| {
            path.iter()
                .map(|part| part.name.as_str())
                .collect::<Vec<_>>()
                .join(".")
        };
        match &line.names {
            Some(names) => (joined(&line.path), &names[..]),
            None if line.path.len() < 2
                || self.dependencies.contains_key(joined(&line.path).as_str()) =>
            {
                (joined(&line.path), &[][..])
            }
            None => {
                let (path, name) = line.path.split_at(line.path.len() - 1);
                (joined(path), name)
            }
        }
    }
}

/// Imports all that is public under `name`, with its variants, operations or methods.
fn import_name<'a>(imported: &mut ImportScope<'a>, home: &'a Interface, name: &'a str) {
    for kind in Namespace::ALL
        .into_iter()
        .filter(|kind| home.is_public(*kind, name) == Some(true))
    {
        let earlier = imported.imports[kind as usize].insert(name, home);
        if earlier.is_some_and(|earlier| earlier.package == home.package) {
            continue;
        }
        let (member_kind, members): (_, Vec<_>) = match kind {
            Namespace::Type => (
                Namespace::Variant,
                home.types[name]
                    .shape
                    .variants()
                    .iter()
                    .map(|variant| &variant.name)
                    .collect(),
            ),
            Namespace::Effect => (
                Namespace::Operation,
                home.effects[name]
                    .operations
                    .iter()
                    .map(|(name, _)| name)
                    .collect(),
            ),
            Namespace::Trait => (
                Namespace::Method,
                home.traits[name]
                    .methods
                    .iter()
                    .map(|method| &method.name)
                    .collect(),
            ),
            _ => continue,
        };
        let members = members
            .into_iter()
            .filter(|member| home.is_public(member_kind, member).is_some());
        imported.imports[member_kind as usize]
            .extend(members.map(|member| (member.as_str(), home)));
    }
}
