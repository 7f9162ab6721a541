//! Computes what each type declared in a package contains, by iterating to a fixed point.

use crate::hir::interface::{Interface, Shape, TypeDef};
use crate::types::{Contents, Name, Ty};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use std::collections::VecDeque;

/// Fills in [`TypeDef::contents`] for the types of `own`, which may refer to each other in cycles.
pub(crate) fn compute(own: &mut Interface, of_dependency: impl Fn(&Name) -> Contents) {
    let mut users: FxHashMap<&SmolStr, Vec<usize>> =
        own.types.keys().map(|name| (name, Vec::new())).collect();
    let definitions: Vec<_> = own.types.iter().collect();
    for (at, (_, definition)) in definitions.iter().enumerate() {
        for ty in definition.shape.parts() {
            ty.any(&mut |part| {
                if let Ty::Named(name, _) = part
                    && name.package == own.package
                    && let Some(users) = users.get_mut(&name.name)
                {
                    users.push(at);
                }
                false
            });
        }
    }
    let mut found: FxHashMap<SmolStr, Contents> = FxHashMap::default();
    let mut queue: VecDeque<usize> = (0..definitions.len()).collect();
    let mut queued = vec![true; definitions.len()];
    while let Some(at) = queue.pop_front() {
        queued[at] = false;
        let (name, definition) = definitions[at];
        let declared = |name: &Name| match name.package == own.package {
            true => found.get(&name.name).copied().unwrap_or_default(),
            false => of_dependency(name),
        };
        let contents = of_definition(definition, &declared);
        if found.insert(name.clone(), contents).unwrap_or_default() != contents {
            queue.extend(
                users[name]
                    .iter()
                    .filter(|user| !std::mem::replace(&mut queued[**user], true)),
            );
        }
    }
    for (name, definition) in &mut own.types {
        definition.contents = found[name];
    }
}

fn of_definition(definition: &TypeDef, declared: &impl Fn(&Name) -> Contents) -> Contents {
    let own_clause = if definition
        .shape
        .variants()
        .iter()
        .flat_map(|variant| &variant.fields)
        .any(|field| field.clause.is_some())
    {
        Contents::REFINED
    } else {
        Contents::NOTHING
    };
    let contents = definition
        .shape
        .parts()
        .fold(own_clause, |all, ty| all | Contents::of(ty, declared));
    if matches!(definition.shape, Shape::Sum(_)) || !definition.generics.is_empty() {
        contents.hiding_refinements()
    } else {
        contents
    }
}
