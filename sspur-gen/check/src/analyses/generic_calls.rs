//! Checks that need all of a package's calls of generic functions at once.

use super::tables::Rules;
use crate::hir::interface::{Generic, Head, Interface};
use crate::reporter::Reporter;
use crate::resolve::Names;
use crate::types::{Contents, Name, Ty};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use sspur_syntax::Span;

/// A definition that has type parameters.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum GenericOwner {
    Function(Name),
    /// A method of a trait. This stands for its default body, and for any impl that a call through
    /// a bound may reach.
    TraitMethod(Name, SmolStr),
    /// The impl of a trait for a type.
    Impl(Name, Head),
    /// A method of such an impl, for the type parameters that are the method's own.
    ImplMethod(Name, Head, SmolStr),
}

/// A type parameter, by its position.
pub(crate) type Parameter = (GenericOwner, u32);

/// What receives a type argument.
pub(crate) enum GenericTarget {
    Parameter(Parameter),
    /// A built-in function, which refuses any type that contains one of these things.
    Builtin(Contents),
}

/// A type argument at one call.
pub(crate) struct GenericUse {
    /// The definition that contains the call. `ty` may mention its type parameters.
    pub def: SmolStr,
    pub owner: Option<GenericOwner>,
    pub target: GenericTarget,
    pub ty: Ty,
    pub span: Span,
}

impl GenericOwner {
    fn generics<'a>(&self, names: Names<'a>) -> Option<&'a [Generic]> {
        Some(match self {
            GenericOwner::Function(name) => {
                &names
                    .package(&name.package)?
                    .functions
                    .get(&name.name)?
                    .generics
            }
            GenericOwner::TraitMethod(of_trait, name) => {
                let at = names.package(&of_trait.package)?.methods.get(name)?.index;
                &names
                    .trait_def(of_trait)?
                    .methods
                    .get(at as usize)?
                    .signature
                    .generics
            }
            GenericOwner::Impl(of_trait, head) => &names.written_impl(of_trait, head)?.0.generics,
            GenericOwner::ImplMethod(of_trait, head, name) => {
                let mut methods = names.written_impl(of_trait, head)?.0.methods.iter();
                &methods.find(|(method, _)| method == name)?.1.generics
            }
        })
    }

    /// The type parameters of a definition of the package `own`.
    pub fn generics_mut<'a>(&self, own: &'a mut Interface) -> Option<&'a mut [Generic]> {
        Some(match self {
            GenericOwner::Function(name) => &mut own.functions.get_mut(&name.name)?.generics,
            GenericOwner::TraitMethod(of_trait, name) => {
                let at = own.methods.get(name)?.index as usize;
                &mut own
                    .traits
                    .get_mut(&of_trait.name)?
                    .methods
                    .get_mut(at)?
                    .signature
                    .generics
            }
            GenericOwner::Impl(of_trait, head) | GenericOwner::ImplMethod(of_trait, head, _) => {
                let mut impls = own.impls.get_mut(head)?.iter_mut();
                let found = impls.find(|each| each.implements.name == *of_trait)?;
                let GenericOwner::ImplMethod(.., name) = self else {
                    return Some(&mut found.generics);
                };
                &mut found
                    .methods
                    .iter_mut()
                    .find(|(method, _)| method == name)?
                    .1
                    .generics
            }
        })
    }
}

impl GenericUse {
    /// Which parameter `Ty::Param(index)` means in the definition that contains the call.
    fn source(&self, index: u32, names: Names) -> Option<Parameter> {
        let owner = self.owner.as_ref()?;
        if let GenericOwner::ImplMethod(of_trait, head, _) = owner
            && (index as usize) < names.written_impl(of_trait, head)?.0.generics.len()
        {
            return Some((GenericOwner::Impl(of_trait.clone(), head.clone()), index));
        }
        Some((owner.clone(), index))
    }

    /// What the target's declaration forbids its type argument to contain.
    fn forbidden(&self, names: Names) -> Option<Contents> {
        match &self.target {
            GenericTarget::Builtin(forbidden) => Some(*forbidden),
            GenericTarget::Parameter((owner, index)) => {
                Some(owner.generics(names)?.get(*index as usize)?.forbids)
            }
        }
    }
}

/// Given that `ty` must not contain `forbidden`, calls `visit` on each type parameter in `ty` with
/// what that parameter must not contain.
fn forbid_parameters(ty: &Ty, forbidden: Contents, visit: &mut impl FnMut(u32, Contents)) {
    let ty = ty.bare();
    if let Ty::Param(index) = ty {
        visit(*index, forbidden);
    }
    for part in ty.args() {
        forbid_parameters(part, forbidden.forbidden_inside(ty), visit);
    }
}

/// Reports each type that would be encoded or decoded and cannot be. A type may reach the
/// encoder or decoder through any number of generic functions. Returns what each type parameter of
/// this package must not contain, so that dependents can be held to it.
pub(crate) fn check_json(
    uses: &[GenericUse],
    names: Names,
    report: &mut Reporter,
) -> FxHashMap<Parameter, Contents> {
    let mut pending: Vec<_> = uses
        .iter()
        .filter_map(|each| Some((each, each.forbidden(names)?)))
        .filter(|(_, forbidden)| *forbidden != Contents::NOTHING)
        .collect();
    let mut forbids = FxHashMap::default();
    if pending.is_empty() {
        return forbids;
    }
    let mut given: FxHashMap<&Parameter, Vec<&GenericUse>> = FxHashMap::default();
    for each in uses {
        if let GenericTarget::Parameter(parameter) = &each.target {
            given.entry(parameter).or_default().push(each);
        }
    }
    let mut refused = Vec::new();
    while let Some((each, forbidden)) = pending.pop() {
        let mut pass_on = |index, forbidden| {
            let Some(source) = each.source(index, names) else {
                return;
            };
            let users = given.get(&source).into_iter().flatten();
            let known: &mut Contents = forbids.entry(source).or_default();
            if *known | forbidden != *known {
                *known = *known | forbidden;
                pending.extend(users.map(|user| (*user, forbidden)));
            }
        };
        let forbid = &mut |ty: &Ty, forbidden| forbid_parameters(ty, forbidden, &mut pass_on);
        forbid(&each.ty, forbidden.containable());
        let misfit = Rules { names, forbid }.misfit(&each.ty, forbidden);
        if misfit.is_some() || names.contents(&each.ty).any_of(forbidden) {
            refused.push((each, forbidden, misfit));
        }
    }
    refused.sort_by_key(|(each, ..)| each.span);
    refused.dedup_by_key(|(each, ..)| each.span);
    for (each, forbidden, misfit) in refused {
        report.def = Some(each.def.clone());
        if let Some([code, message, hint]) = misfit {
            report.error(code, each.span, message).hint(hint);
        } else if forbidden.any_of(Contents::NOT_DECODED) {
            report.error("E_JSON", each.span, "JSON cannot be decoded into this type").hint(
                "functions, secrets, Res and Ratio cannot be decoded, and refinements only within records, newtypes, lists and Opt",
            );
        } else {
            report
                .error(
                    "E_JSON",
                    each.span,
                    "this encodes a type that has no JSON form",
                )
                .hint("a written impl of Json is used only by '.to_json' on the value itself");
        }
    }
    forbids
}

/// Reports a function with bounds that calls itself, directly or not, at a larger type. For
/// example, `f[T: Show]` may not call `f[List[T]]`.
pub(crate) fn check_recursion(uses: &[GenericUse], names: Names, report: &mut Reporter) {
    let mut ids: FxHashMap<(&SmolStr, u32), usize> = FxHashMap::default();
    let mut edges = Vec::new();
    for each in uses {
        let (
            Some(GenericOwner::Function(caller)),
            GenericTarget::Parameter((GenericOwner::Function(callee), position)),
        ) = (&each.owner, &each.target)
        else {
            continue;
        };
        each.ty.any(&mut |part| {
            if let Ty::Param(index) = part
                && callee.package == caller.package
            {
                let mut id = |parameter| {
                    let next = ids.len();
                    *ids.entry(parameter).or_insert(next)
                };
                edges.push((
                    id((&caller.name, *index)),
                    id((&callee.name, *position)),
                    &callee.name,
                    each,
                ));
            }
            false
        });
    }
    let components = components(ids.len(), edges.iter().map(|(from, to, ..)| (*from, *to)));
    let mut reported = FxHashSet::default();
    for (from, to, callee, each) in edges {
        let grows = !matches!(each.ty, Ty::Param(_)) && components[from] == components[to];
        let bounded = || {
            names.own.functions[callee]
                .generics
                .iter()
                .any(|generic| !generic.bounds.is_empty())
        };
        if grows && bounded() && reported.insert(callee) {
            report.def = Some(each.def.clone());
            report.error(
                "E_TRAIT_RECURSION",
                each.span,
                format!("'{callee}' has bounds, and this call needs it at ever larger types"),
            );
        }
    }
}

/// Numbers the strongly connected components of a directed graph, and returns each node's number.
fn components(nodes: usize, edges: impl Iterator<Item = (usize, usize)>) -> Vec<usize> {
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<_> = (0..nodes).map(|_| graph.add_node(())).collect();
    graph.extend_with_edges(edges.map(|(from, to)| (nodes[from], nodes[to])));
    let mut components = vec![0; nodes.len()];
    for (number, members) in kosaraju_scc(&graph).into_iter().enumerate() {
        for member in members {
            components[member.index()] = number;
        }
    }
    components
}
