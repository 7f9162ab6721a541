//! Finds a record by the names of its fields, and a field by its name.

use crate::hir::interface::{Interface, Shape, Variant};
use crate::resolve::Names;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use sspur_syntax::Namespace;
use std::cell::OnceCell;

/// Finds records by their fields. Each part is built only if a program needs it.
#[derive(Default)]
pub(super) struct RecordIndex<'a> {
    own_and_imported: OnceCell<ByFields<'a>>,
    of_dependencies: OnceCell<ByFields<'a>>,
    /// The positions of fields, for variants too wide to search.
    wide: FxHashMap<*const Variant, FxHashMap<&'a str, u32>>,
}

type Record<'a> = (&'a Interface, &'a str);

#[derive(Default)]
pub(super) struct ByFields<'a> {
    pub with_field: FxHashMap<&'a str, Vec<Record<'a>>>,
    /// By all their field names, sorted.
    pub with_exactly: FxHashMap<Vec<SmolStr>, Vec<Record<'a>>>,
}

impl<'a> ByFields<'a> {
    fn new(types: impl Iterator<Item = Record<'a>>) -> Self {
        let mut index = ByFields::default();
        for (home, name) in types {
            let Shape::Record(record) = &home.types[name].shape else {
                continue;
            };
            record.fields.iter().for_each(|field| {
                index
                    .with_field
                    .entry(&field.name)
                    .or_default()
                    .push((home, name))
            });
            index
                .with_exactly
                .entry(sorted(record.fields.iter().map(|field| &field.name)))
                .or_default()
                .push((home, name));
        }
        index
    }
}

pub(super) fn sorted<'n>(names: impl Iterator<Item = &'n SmolStr>) -> Vec<SmolStr> {
    let mut names: Vec<_> = names.cloned().collect();
    names.sort();
    names.dedup();
    names
}

/// Where to look for a record by its fields.
#[derive(Clone, Copy)]
pub(super) enum RecordScope {
    OwnAndImported,
    Dependencies,
}

impl<'a> RecordIndex<'a> {
    pub fn field_position(&mut self, variant: &'a Variant, name: &str) -> Option<u32> {
        const SEARCHED: usize = 16;
        let mut positions = variant
            .fields
            .iter()
            .map(|field| field.name.as_str())
            .zip(0..);
        if variant.fields.len() <= SEARCHED {
            return positions
                .find(|(other, _)| *other == name)
                .map(|(_, at)| at);
        }
        self.wide
            .entry(variant)
            .or_insert_with(|| positions.collect())
            .get(name)
            .copied()
    }

    pub fn scope(&self, scope: RecordScope, names: Names<'a>) -> &ByFields<'a> {
        match scope {
            RecordScope::OwnAndImported => self.own_and_imported.get_or_init(|| {
                let imported = names.imported.imports[Namespace::Type as usize]
                    .iter()
                    .map(|(name, home)| (*home, *name));
                ByFields::new(
                    names
                        .own
                        .types
                        .keys()
                        .map(|name| (names.own, name.as_str()))
                        .chain(imported),
                )
            }),
            RecordScope::Dependencies => self.of_dependencies.get_or_init(|| {
                let packages: FxHashMap<_, _> = names
                    .imported
                    .dependencies
                    .values()
                    .map(|home| (&home.package, *home))
                    .collect();
                let public = |home: &'a Interface| {
                    home.types
                        .iter()
                        .filter(|(_, ty)| ty.public)
                        .map(move |(name, _)| (home, name.as_str()))
                };
                ByFields::new(packages.into_values().flat_map(public))
            }),
        }
    }
}
