//! Joining the paths that meet after a branch or a block.

use crate::path::{Bounds, Change, Fact, Mark, Path};
use crate::range::Range;
use crate::term::{Node, Term};
use sspur_ir::code::Var;

/// Where more paths than this meet, only bounds survive, and not which path gave what.
pub(crate) const MAX_DISTINCT_EDGES: usize = 8;

/// How one path differs from the point that it set out from. The first two lists are sorted.
pub(crate) struct Edge {
    vars: Vec<(Var, Option<Term>)>,
    bounds: Vec<(Term, Bounds)>,
    facts: Vec<Fact>,
}

fn find<K: Ord, V: Copy>(sorted: &[(K, V)], key: K) -> Option<V> {
    let index = sorted.binary_search_by(|entry| entry.0.cmp(&key)).ok()?;
    Some(sorted[index].1)
}

impl Path {
    pub fn edge_since(&self, mark: Mark) -> Edge {
        sspur_counters::count!("smt.changes_carried", self.changes.len() - mark.changes);
        let (mut vars, mut bounds) = (Vec::new(), Vec::new());
        for change in &self.changes[mark.changes..] {
            match *change {
                Change::Var(var, _) => vars.push((var, self.vars[var.0 as usize])),
                Change::Bounds(term, _) => bounds.push((term, self.bounds[term.index()])),
                Change::Fact => {}
            }
        }
        vars.sort_unstable_by_key(|entry| entry.0);
        vars.dedup_by_key(|entry| entry.0);
        bounds.sort_unstable_by_key(|entry| entry.0);
        bounds.dedup_by_key(|entry| entry.0);
        Edge {
            vars,
            bounds,
            facts: self.facts[mark.facts..].to_vec(),
        }
    }

    /// This path, in only the variables and terms that `model` lists. Whoever joins it has to
    /// forget the other variables that it overwrote.
    pub fn edge_like(&self, model: &Edge) -> Edge {
        sspur_counters::count!("smt.changes_carried", model.vars.len() + model.bounds.len());
        let value = |&(var, _): &(Var, _)| (var, self.vars[var.0 as usize]);
        let vars: Vec<_> = model.vars.iter().map(value).collect();
        let mut terms: Vec<_> = model.bounds.iter().map(|entry| entry.0).collect();
        terms.extend(vars.iter().filter_map(|entry| entry.1));
        terms.sort_unstable();
        terms.dedup();
        let bounded = |term: Term| (term, self.bounds[term.index()]);
        Edge {
            vars,
            bounds: terms.into_iter().map(bounded).collect(),
            facts: Vec::new(),
        }
    }

    /// Goes back to the mark, and gives the path that it leaves if a run can take that.
    pub fn leave(&mut self, mark: Mark) -> Option<Edge> {
        let edge = self.live.then(|| self.edge_since(mark));
        self.rewind(mark);
        edge
    }

    /// From the point that the edges set out from, goes to where they meet. `condition` tells the
    /// first of two edges from the second.
    pub fn join(&mut self, edges: &[Edge], condition: Option<Term>) {
        match edges {
            [] => self.live = false,
            [only] => self.follow(only),
            _ => {
                let selectors = match condition {
                    Some(condition) => vec![condition],
                    None if edges.len() > MAX_DISTINCT_EDGES => Vec::new(),
                    None => edges[1..].iter().map(|_| self.fresh(Range::BOOL)).collect(),
                };
                self.join_vars(edges, &selectors);
                self.join_bounds(edges);
                self.join_facts(edges, &selectors);
            }
        }
    }

    fn follow(&mut self, edge: &Edge) {
        edge.vars
            .iter()
            .for_each(|&(var, term)| self.bind(var, term));
        edge.bounds
            .iter()
            .for_each(|&(term, bounds)| self.narrow(term, bounds));
        edge.facts.iter().for_each(|&fact| self.record(fact));
    }

    fn bounds_on(&self, edge: &Edge, term: Term) -> Bounds {
        find(&edge.bounds, term).unwrap_or(self.bounds[term.index()])
    }

    fn join_vars(&mut self, edges: &[Edge], selectors: &[Term]) {
        let mut changed: Vec<_> = edges.iter().flat_map(Edge::assignments).collect();
        changed.sort_by_key(|entry| entry.0);
        for group in changed.chunk_by(|a, b| a.0 == b.0) {
            let var = group[0].0;
            let before = self.vars[var.0 as usize];
            let on = |edge, term: Option<Term>| term.map(|term| (term, self.bounds_on(edge, term)));
            let values: Option<Vec<_>> = if before.is_none() && group.len() < edges.len() {
                continue;
            } else if selectors.is_empty() {
                let unchanged = before.filter(|_| group.len() < edges.len());
                let unchanged = unchanged.map(|term| Some((term, self.bounds[term.index()])));
                let assigned = group.iter().map(|&(_, term, edge)| on(edge, term));
                assigned.chain(unchanged).collect()
            } else {
                let value = |edge| on(edge, find(&edge.vars, var).unwrap_or(before));
                edges.iter().map(value).collect()
            };
            match values.and_then(|values| self.one_of(&values, selectors)) {
                Some(term) => self.assign(var, term),
                None => self.bind(var, None),
            }
        }
    }

    /// The first value whose selector holds, or else the last. With no selectors, any of them.
    fn one_of(&mut self, values: &[(Term, Bounds)], selectors: &[Term]) -> Option<Term> {
        let bounds = values.iter().map(|value| value.1).reduce(Bounds::hull)?;
        let (&(last, _), others) = values.split_last()?;
        if selectors.is_empty() {
            return Some(self.fresh(bounds));
        }
        // Only the whole chain is within the bounds: on the first path, the rest was not computed.
        let rest = others.iter().zip(selectors).skip(1).rev();
        let rest = rest.fold(last, |rest, (&(term, _), &selector)| match term == rest {
            true => term,
            false => self.make(Node::If(selector, term, rest)),
        });
        Some(self.choose(selectors[0], others[0].0, rest, bounds))
    }

    fn join_bounds(&mut self, edges: &[Edge]) {
        for &(term, first) in &edges[0].bounds {
            let widen = |hull: Bounds, edge: &Edge| Some(hull.hull(find(&edge.bounds, term)?));
            if let Some(hull) = edges[1..].iter().try_fold(first, widen) {
                self.narrow(term, hull);
            }
        }
    }

    fn join_facts(&mut self, edges: &[Edge], selectors: &[Term]) {
        if selectors.is_empty() || edges.iter().all(|edge| edge.facts.is_empty()) {
            return;
        }
        let room = self.effort.question / (edges.len() as u32 + 1);
        let mut term = self.conjunction(&edges[edges.len() - 1].facts, room);
        for (edge, &selector) in edges.iter().zip(selectors).rev() {
            let facts = self.conjunction(&edge.facts, room);
            term = self.make(Node::If(selector, facts, term));
        }
        self.record(Fact {
            term,
            relates: true,
        });
    }

    /// As many of the facts as fit in a term of that size.
    fn conjunction(&mut self, facts: &[Fact], room: u32) -> Term {
        let mut all = self.constant(1);
        for fact in facts {
            if self.terms[all].size + self.terms[fact.term].size < room {
                all = self.make(Node::And(all, fact.term));
            }
        }
        all
    }
}

impl Edge {
    fn assignments(&self) -> impl Iterator<Item = (Var, Option<Term>, &Edge)> {
        self.vars.iter().map(move |&(var, term)| (var, term, self))
    }

    pub fn lists(&self, var: Var) -> bool {
        find(&self.vars, var).is_some()
    }

    /// The same edge without its first few facts.
    pub fn without_facts(mut self, count: usize) -> Edge {
        self.facts.drain(..count);
        self
    }
}
