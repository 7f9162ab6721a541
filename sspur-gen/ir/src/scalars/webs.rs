//! Chooses the webs that are worth splitting.

use super::callees::Callee;
use super::flow::{Facts, Flow};
use crate::code::{Call, Value, Var};
use crate::edit;
use petgraph::unionfind::UnionFind;

/// The place of one variable in a web that is worth splitting.
#[derive(Clone, Copy)]
pub(super) struct Member {
    /// The same for all members of the web.
    pub web: u32,
    /// The most words of an object that the web builds.
    pub size: u32,
    /// How many words each member keeps in variables.
    pub width: u32,
    /// Whether this member may hold an object that the web did not build.
    pub may_be_opaque: bool,
    /// Whether some member must at times be an object in the heap.
    pub escapes: bool,
}

pub(super) struct Webs {
    /// By variable.
    pub members: Vec<Option<Member>>,
    /// Whether calls must be inlined before the webs can be split.
    pub has_calls: bool,
}

impl Webs {
    /// `None` if no web is worth it. One with a variable that `is_split` already is not.
    pub fn choose(flow: &Flow, params: u32, is_split: &[bool]) -> Option<Webs> {
        let count = flow.vars.len();
        let mut is_built = flow.marks(|facts| facts.gain > 0);
        edit::spread(&mut is_built, flow.copies.iter().copied());
        let mut sets = UnionFind::new(count);
        let mut is_opaque = flow.marks(|facts| facts.is_opaque);
        for &(from, to) in &flow.copies {
            match is_built[from as usize] {
                true => drop(sets.union(from, to)),
                false => is_opaque[to as usize] = true,
            }
        }
        let web_of = sets.into_labeling();
        let built = || (0..count).filter(|&var| is_built[var]);
        let mut totals = vec![Facts::default(); count];
        for var in built() {
            let (total, facts) = (&mut totals[web_of[var] as usize], &flow.vars[var]);
            total.gain = total.gain.max(facts.gain);
            total.cost = total.cost.saturating_add(facts.cost);
            total.size = total.size.max(facts.size);
            total.width = total.width.max(facts.width);
            total.escapes |= facts.escapes || facts.is_returned;
            total.meets_call |= facts.meets_call;
            total.is_pinned |=
                facts.is_pinned || var < params as usize || is_split.get(var) == Some(&true);
        }
        let total = |var: usize| &totals[web_of[var] as usize];
        let pays = |&var: &usize| !total(var).is_pinned && total(var).cost < total(var).gain;
        built().find(pays)?;

        edit::spread(&mut is_opaque, flow.copies.iter().copied());
        let mut members = vec![None; count];
        for var in built().filter(pays) {
            members[var] = Some(Member {
                web: web_of[var],
                size: total(var).size,
                width: total(var).width,
                may_be_opaque: is_opaque[var],
                escapes: total(var).escapes,
            });
        }
        let has_calls = built().filter(pays).any(|var| total(var).meets_call);
        Some(Webs { members, has_calls })
    }

    pub fn member(&self, var: Var) -> Option<Member> {
        *self.members.get(var.0 as usize)?
    }

    /// Whether `call` stands in the way of splitting a web.
    pub fn meets(&self, call: &Call, callee: &Callee) -> bool {
        let is_member = |var| self.member(var).is_some();
        let mut args = call.args.iter().enumerate();
        (callee.builds_result && call.result.is_some_and(is_member))
            || args.any(|(param, arg)| {
                callee.contains(param) && matches!(*arg, Value::Var(var) if is_member(var))
            })
    }

    /// Sets the mark of each member.
    pub fn mark(&self, marks: &mut Vec<bool>) {
        marks.resize(self.members.len(), false);
        for (mark, member) in marks.iter_mut().zip(&self.members) {
            *mark |= member.is_some();
        }
    }
}
