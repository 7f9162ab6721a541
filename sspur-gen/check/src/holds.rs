//! What a type contains at any depth, for the rules on secrets, tasks and JSON.
//!
//! Each declared type records this once, so no question has to walk through other declarations.

use crate::interface::{Interface, Shape, TypeDef};
use crate::ty::{Name, Ty};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
use std::collections::VecDeque;
use std::ops::BitOr;

/// A set of the things that a type may contain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holds(u8);

impl BitOr for Holds {
    type Output = Holds;

    fn bitor(self, other: Holds) -> Holds {
        Holds(self.0 | other.0)
    }
}

impl Holds {
    pub(crate) const NOTHING: Holds = Holds(0);
    pub(crate) const FUNCTION: Holds = Holds(1);
    pub(crate) const SECRET: Holds = Holds(2);
    pub(crate) const UNTRUSTED: Holds = Holds(4);
    /// Something with no JSON form.
    pub(crate) const NOT_JSON: Holds = Holds(8);
    /// Something that JSON can be made from but not decoded into.
    pub(crate) const NOT_DECODED: Holds = Holds(16);
    pub(crate) const REFINED: Holds = Holds(32);
    /// All that stands in the way of decoding.
    pub(crate) const UNDECODABLE: Holds = Holds(Holds::NOT_JSON.0 | Holds::NOT_DECODED.0);

    pub(crate) fn any_of(self, things: Holds) -> bool {
        self.0 & things.0 != 0
    }

    /// What the parts of `ty` may not hold, if `ty` may not hold these things.
    pub(crate) fn forbidden_inside(self, ty: &Ty) -> Holds {
        let hides_refinements = match ty {
            Ty::Library(name, _) => !matches!(name.as_str(), "List" | "Opt" | "Pii"),
            other => matches!(other, Ty::Tuple(_) | Ty::Named(..)),
        };
        if hides_refinements && self.any_of(Holds::NOT_DECODED) {
            self | Holds::REFINED
        } else {
            self
        }
    }

    /// The language decodes refinements only within records, newtypes, lists and `Opt`.
    fn hiding_refinements(self) -> Holds {
        if self.any_of(Holds::REFINED) {
            self | Holds::NOT_DECODED
        } else {
            self
        }
    }

    /// `declared` gives the [`TypeDef::holds`] of a program's type.
    pub(crate) fn of(ty: &Ty, declared: &impl Fn(&Name) -> Holds) -> Holds {
        let inside = |args: &[Ty]| {
            args.iter()
                .fold(Holds::NOTHING, |all, arg| all | Holds::of(arg, declared))
        };
        match ty {
            Ty::Function(_) => Holds::FUNCTION | Holds::NOT_JSON,
            Ty::Refined(refined) => Holds::REFINED | Holds::of(&refined.base, declared),
            Ty::Tuple(parts) => inside(parts).hiding_refinements(),
            Ty::Named(name, args) => declared(name) | inside(args).hiding_refinements(),
            Ty::Library(name, args) => match name.as_str() {
                "List" | "Opt" | "Pii" => inside(args),
                "Secret" => inside(args) | Holds::SECRET | Holds::NOT_JSON,
                "Untrusted" => inside(args) | Holds::UNTRUSTED | Holds::NOT_JSON,
                "Res" | "Guess" | "Regex" | "File" | "Atomic" | "Chan" => {
                    inside(args) | Holds::NOT_JSON
                }
                "Ratio" => Holds::NOT_DECODED,
                _ => inside(args).hiding_refinements(),
            },
            _ => Holds::NOTHING,
        }
    }

    fn of_definition(definition: &TypeDef, declared: &impl Fn(&Name) -> Holds) -> Holds {
        let own_clause = if definition
            .shape
            .variants()
            .iter()
            .flat_map(|variant| &variant.fields)
            .any(|field| field.clause.is_some())
        {
            Holds::REFINED
        } else {
            Holds::NOTHING
        };
        let holds = definition
            .shape
            .parts()
            .fold(own_clause, |all, ty| all | Holds::of(ty, declared));
        if matches!(definition.shape, Shape::Sum(_)) || !definition.generics.is_empty() {
            holds.hiding_refinements()
        } else {
            holds
        }
    }
}

/// Fills in [`TypeDef::holds`] for the types of `own`, which may refer to each other in cycles.
pub(crate) fn record(own: &mut Interface, foreign: impl Fn(&Name) -> Holds) {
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
    let mut found: FxHashMap<SmolStr, Holds> = FxHashMap::default();
    let mut queue: VecDeque<usize> = (0..definitions.len()).collect();
    let mut queued = vec![true; definitions.len()];
    while let Some(at) = queue.pop_front() {
        queued[at] = false;
        let (name, definition) = definitions[at];
        let declared = |name: &Name| match name.package == own.package {
            true => found.get(&name.name).copied().unwrap_or_default(),
            false => foreign(name),
        };
        let holds = Holds::of_definition(definition, &declared);
        if found.insert(name.clone(), holds).unwrap_or_default() != holds {
            queue.extend(
                users[name]
                    .iter()
                    .filter(|user| !std::mem::replace(&mut queued[**user], true)),
            );
        }
    }
    for (name, definition) in &mut own.types {
        definition.holds = found[name];
    }
}
