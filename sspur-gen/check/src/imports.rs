//! Reads a file's `use` lines.

use crate::Package;
use crate::interface::Interface;
use crate::names::Outside;
use crate::report::Report;
use rustc_hash::FxHashSet;
use sspur_syntax::{Namespace, ast};

pub(crate) fn import<'a>(
    file: &'a ast::File,
    package: &Package<'a>,
    report: &mut Report,
) -> Outside<'a> {
    let mut outside = Outside::new(package.interfaces);
    let dependencies = package.dependencies.iter();
    outside.dependencies = dependencies
        .filter_map(|(path, name)| Some((path.as_str(), package.interfaces.get(name)?)))
        .collect();
    let mut used = FxHashSet::default();
    for item in &file.items {
        let ast::ItemKind::Use(line) = &item.kind else {
            continue;
        };
        let joined = |path: &[ast::Ident]| {
            path.iter()
                .map(|part| part.name.as_str())
                .collect::<Vec<_>>()
                .join(".")
        };
        let (path, names) = match &line.names {
            Some(names) => (joined(&line.path), &names[..]),
            None if line.path.len() < 2
                || outside
                    .dependencies
                    .contains_key(joined(&line.path).as_str()) =>
            {
                (joined(&line.path), &[][..])
            }
            None => {
                let (path, name) = line.path.split_at(line.path.len() - 1);
                (joined(path), name)
            }
        };
        if let Some(home) = outside.dependency(&path, item.span, report) {
            for name in names {
                if home
                    .export(&name.name, &Namespace::ALL, name.span, report)
                    .is_some()
                {
                    bring_in(&mut outside, home, &name.name);
                }
            }
        }
        used.insert(path);
    }
    outside.used_packages = used.len();
    outside
}

/// Imports all that is public under `name`, with its variants, operations or methods.
fn bring_in<'a>(outside: &mut Outside<'a>, home: &'a Interface, name: &'a str) {
    for kind in Namespace::ALL
        .into_iter()
        .filter(|kind| home.is_public(*kind, name) == Some(true))
    {
        let earlier = outside.imports[kind as usize].insert(name, home);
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
        outside.imports[member_kind as usize].extend(members.map(|member| (member.as_str(), home)));
    }
}
