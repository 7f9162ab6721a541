//! Chooses the small callees that a unit holds a copy of, so that its compiler can inline them.

use super::{ItemId, ItemKind, Plan, Unit};
use rustc_hash::FxHashSet;

/// The most copies that one member brings into its unit.
const PER_MEMBER: usize = 24;

/// The most calls between a member and one of its copies. Without it, each function of a long
/// chain would be compiled again for every one of its many callers, and after each edit below it.
const MAX_DEPTH: usize = 4;

/// Limits on copying. The default copies nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Copying {
    /// The size of the largest callee to copy.
    pub callee: u32,
    /// The most that a member and its copies may add up to.
    pub total: u32,
}

impl Plan {
    /// The copies of `unit`, nearest callee first. They follow from its members and from what
    /// those call, so the unit comes out the same in every program.
    pub fn copies(&self, unit: &Unit) -> Vec<ItemId> {
        let mut present: FxHashSet<ItemId> = unit.members.iter().copied().collect();
        let mut copies = Vec::new();
        // A test runs once, and would only be compiled again whenever a copy changed.
        let gains =
            |&&member: &&ItemId| self[member].kind == ItemKind::Function && !self[member].huge;
        for &member in unit.members.iter().filter(gains) {
            let first = copies.len();
            let mut total = self[member].size;
            let mut callers = vec![member];
            for _ in 0..MAX_DEPTH {
                let nearer = copies.len();
                for &id in callers.iter().flat_map(|&caller| &self[caller].references) {
                    let callee = &self[id];
                    let fits = callee.size <= self.copying.callee
                        && total.saturating_add(callee.size) <= self.copying.total
                        && copies.len() - first < PER_MEMBER;
                    if fits && callee.copyable && !callee.huge && present.insert(id) {
                        total += callee.size;
                        copies.push(id);
                    }
                }
                callers = copies[nearer..].to_vec();
            }
        }
        copies
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan() -> Plan {
        Plan {
            copying: Copying {
                callee: 10,
                total: 1000,
            },
            ..Plan::sample()
        }
    }

    #[test]
    fn small_callees_are_copied_through_each_other_but_not_through_a_big_one() {
        let mut plan = plan();
        let [leaf, hidden, neighbour] =
            ["leaf", "hidden", "neighbour"].map(|name| plan.add(1, name, 5, &[]));
        let small = plan.add(1, "small", 10, &[leaf]);
        let big = plan.add(1, "big", 11, &[hidden]);
        let caller = plan.add(0, "caller", 5, &[big, neighbour, small]);
        plan.add_unit("u", &[caller, neighbour]);
        assert_eq!(plan.copies(&plan.units[0]), [small, leaf]);
    }

    #[test]
    fn only_the_near_end_of_a_long_chain_is_copied() {
        let mut plan = plan();
        let mut chain = vec![plan.add(1, "f0", 1, &[])];
        for n in 1..20 {
            chain.insert(0, plan.add(1, &format!("f{n}"), 1, &chain[..1]));
        }
        plan.add_unit("u", &chain[..1]);
        assert_eq!(plan.copies(&plan.units[0]), chain[1..=MAX_DEPTH]);
    }

    #[test]
    fn copies_are_bounded_in_number_and_never_make_a_caller_huge() {
        let mut plan = plan();
        let callees: Vec<_> = (0..100)
            .map(|n| plan.add(1, &format!("f{n}"), 10, &[]))
            .collect();
        for size in [1, 975] {
            let caller = plan.add(0, "caller", size, &callees);
            plan.add_unit("u", &[caller]);
        }
        assert_eq!(plan.copies(&plan.units[0]).len(), PER_MEMBER);
        assert_eq!(plan.copies(&plan.units[1]).len(), 2);
    }
}
