//! Checks that need all of a package's calls of generic functions at once.

use crate::holds::Holds;
use crate::names::Names;
use crate::report::{Advise, Report};
use crate::ty::{Name, Ty};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use sspur_syntax::Span;

/// A type given for a type parameter of a top-level function or of `json.decode`.
pub(crate) struct GenericUse {
    /// The definition that it stands in, and whether that is a top-level function.
    pub def: SmolStr,
    pub in_function: bool,
    /// `None` for `json.decode`.
    pub callee: Option<(Name, u32)>,
    pub ty: Ty,
    pub span: Span,
}

/// A type parameter of one of this package's functions.
type Parameter<'a> = (&'a SmolStr, u32);

impl GenericUse {
    fn own_callee(&self, names: Names) -> Option<Parameter<'_>> {
        let (name, index) = self.callee.as_ref()?;
        (name.package == names.own.package).then_some((&name.name, *index))
    }

    /// The caller's parameters that the type mentions.
    fn sources(&self) -> Vec<Parameter<'_>> {
        let mut found = Vec::new();
        self.ty.any(&mut |part| {
            if let (Ty::Param(index), true) = (part, self.in_function) {
                found.push((&self.def, *index));
            }
            false
        });
        found
    }
}

/// Reports types that reach `json.decode`, directly or through generic functions, and cannot be
/// decoded. Gives the type parameters of this package's functions that reach it.
pub(crate) fn check_decoding(
    uses: &[GenericUse],
    names: Names,
    report: &mut Report,
) -> Vec<(SmolStr, u32)> {
    let is_decoded = |(name, index): &(Name, u32)| {
        let signature = names
            .package(&name.package)
            .and_then(|home| home.functions.get(&name.name));
        signature.is_some_and(|signature| signature.generics[*index as usize].decoded)
    };
    let mut pending: Vec<_> = uses
        .iter()
        .filter(|each| each.callee.as_ref().is_none_or(is_decoded))
        .collect();
    if pending.is_empty() {
        return Vec::new();
    }
    let mut callers: FxHashMap<Parameter, Vec<&GenericUse>> = FxHashMap::default();
    for (callee, each) in uses
        .iter()
        .filter_map(|each| Some((each.own_callee(names)?, each)))
    {
        callers.entry(callee).or_default().push(each);
    }
    let (mut decoded, mut refused) = (FxHashSet::default(), Vec::new());
    while let Some(each) = pending.pop() {
        let holds = Holds::of(&each.ty, &|name| {
            names
                .type_def(name)
                .map_or(Holds::NOTHING, |definition| definition.holds)
        });
        if holds.any_of(Holds::NOT_JSON | Holds::NOT_DECODED) {
            refused.push(each);
        }
        for source in each
            .sources()
            .into_iter()
            .filter(|source| decoded.insert(*source))
        {
            pending.extend(callers.remove(&source).unwrap_or_default());
        }
    }
    refused.sort_by_key(|each| each.span);
    for each in refused {
        report.def = Some(each.def.clone());
        report.error("E_JSON", each.span, "JSON cannot be decoded into this type").hint(
            "functions, secrets, Res and Ratio cannot be decoded, and refinements only within records, newtypes, lists and Opt",
        );
    }
    decoded
        .into_iter()
        .map(|(function, index)| (function.clone(), index))
        .collect()
}

/// Reports a bounded function whose type parameter comes back to it inside a larger type.
pub(crate) fn check_recursion(uses: &[GenericUse], names: Names, report: &mut Report) {
    let mut ids: FxHashMap<Parameter, usize> = FxHashMap::default();
    let mut edges = Vec::new();
    for (callee, each) in uses
        .iter()
        .filter_map(|each| Some((each.own_callee(names)?, each)))
    {
        for source in each.sources() {
            let mut id = |parameter| {
                let next = ids.len();
                *ids.entry(parameter).or_insert(next)
            };
            edges.push((id(source), id(callee), callee.0, each));
        }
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

/// For each node of a directed graph, a number that it shares with the nodes on a cycle with it.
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
