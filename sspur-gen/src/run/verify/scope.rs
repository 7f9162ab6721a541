//! Chooses the definitions that `verify` looks at.
//!
//! A clause is proved only if no call in the program can break it. So besides the packages that are
//! reported on, it takes the code that they reach elsewhere, where that calls the same functions.

use crate::front::Front;
use crate::packages::{Package, Packages, Role};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use sspur_check::interface::{Interface, Signature};
use sspur_ir::{Definition, DefinitionKind, Place, Subject};
use std::sync::Arc;

pub(super) struct Examined<'a> {
    pub package: &'a Package,
    /// Whether the report is on its package. If not, only its calls matter.
    pub covered: bool,
    pub definition: &'a Definition,
    pub code: &'a [u8],
    interface: Arc<Option<Interface>>,
}

impl Examined<'_> {
    /// Its signature, if it is a function that is no method.
    pub fn signature(&self) -> Option<&Signature> {
        let signature = (*self.interface)
            .as_ref()?
            .functions
            .get(&self.definition.name);
        signature.filter(|_| self.definition.kind == DefinitionKind::Function)
    }

    /// The package and name of the function of each of its claims at a place that is `wanted`.
    fn claimed(&self, wanted: fn(Place) -> bool) -> impl Iterator<Item = (SmolStr, SmolStr)> {
        let claims = self.definition.claims.iter();
        claims.filter_map(move |claim| match &claim.subject {
            Subject::Clause {
                package,
                function,
                place,
                ..
            } if wanted(*place) => Some((package.clone(), function.clone())),
            _ => None,
        })
    }
}

/// The root's definitions, then those of the other packages by name. `all` covers the modules too.
pub(super) fn examined<'a>(
    packages: &'a Packages,
    front: &'a Front,
    all: bool,
) -> Vec<Examined<'a>> {
    let mut ordered: Vec<_> = packages.iter().collect();
    ordered.sort_by_key(|(id, package)| (*id != packages.root_id(), &package.name));
    let mut examined = Vec::new();
    for (id, package) in ordered {
        let Some(code) = front.code(id) else { continue };
        let interface = Arc::new(front.interface(id));
        let definitions = code.definitions.iter().enumerate();
        examined.extend(definitions.map(|(index, definition)| Examined {
            package,
            covered: id == packages.root_id() || all && package.role == Role::Module,
            definition,
            code: code.bytes(index),
            interface: interface.clone(),
        }));
    }
    let covered = examined.iter().filter(|each| each.covered);
    let reported: FxHashSet<_> = covered
        .flat_map(|each| each.claimed(|place| place != Place::Exit))
        .collect();
    let reached = reached(&examined);
    examined.retain(|each| {
        each.covered
            || reached.contains(&each.definition.symbol)
                && (each.claimed(|place| place == Place::Call))
                    .any(|callee| reported.contains(&callee))
    });
    examined
}

/// The symbols that the covered definitions need, directly or not.
fn reached<'a>(examined: &[Examined<'a>]) -> FxHashSet<&'a SmolStr> {
    let definitions = examined.iter().map(|each| each.definition);
    let by_symbol: FxHashMap<_, _> = definitions.map(|each| (&each.symbol, each)).collect();
    let covered = examined.iter().filter(|each| each.covered);
    let mut waiting: Vec<_> = covered.map(|each| each.definition).collect();
    let mut reached = FxHashSet::default();
    while let Some(definition) = waiting.pop() {
        let new = definition
            .references
            .iter()
            .filter(|symbol| reached.insert(*symbol));
        waiting.extend(new.filter_map(|symbol| by_symbol.get(symbol)));
    }
    reached
}
