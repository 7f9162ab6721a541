//! Chooses a code generator for each item, and splits the units whose members differ.

use super::group::bucket;
use crate::plan::{ItemId, ItemKind, Plan, Reason, Repetition, Unit};
use smol_str::format_smolstr;
use std::collections::BTreeMap;

/// What a build asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub enum Tier {
    Fast,
    Mixed,
    Full,
    /// As `Full`, with the huge items too, because only that generator can serve.
    OnlyFull,
}

/// An item's generator follows from its own code, so it is the same in every program.
pub fn tier(mut plan: Plan, tier: Tier) -> Plan {
    for item in &mut plan.items {
        item.tier = Some(match (tier, item.repetition) {
            (Tier::OnlyFull, _) => Reason::OnlyFull,
            _ if item.huge => Reason::Huge,
            (Tier::Fast, _) => Reason::AllFast,
            (Tier::Full, _) => Reason::AllFull,
            _ if item.kind != ItemKind::Function => Reason::NoFunction,
            (_, Repetition::None) => Reason::NoLoop,
            (_, Repetition::InRuntime) => Reason::InRuntime,
            (_, Repetition::FloatSum) => Reason::FloatSum,
            (_, Repetition::Recursion) => Reason::Recursion,
            (_, Repetition::Loop) => Reason::Loop,
        });
    }
    // For each package, the members that left its units, and how many units those were.
    let mut left: BTreeMap<u32, (Vec<ItemId>, usize)> = BTreeMap::new();
    for unit in &mut plan.units {
        let members = unit.members.iter();
        let (fast, full): (Vec<_>, Vec<_>) =
            members.partition(|id| plan.items[id.index()].is_fast());
        if !fast.is_empty() && !full.is_empty() {
            unit.members = fast;
            let (members, units) = left.entry(unit.package).or_default();
            members.extend(full);
            *units += 1;
        }
    }
    for (package, (members, units)) in left {
        regroup(&mut plan, package, members, units > 1);
    }
    plan
}

/// Gathers `members` into units of the usual size, since the C compiler has a cost for each unit.
fn regroup(plan: &mut Plan, package: u32, mut members: Vec<ItemId>, may_spread: bool) {
    members.sort_by_key(|&id| (plan[id].package, &plan[id].name));
    let count = if may_spread { members.len() } else { 1 };
    let mut units: BTreeMap<u32, Vec<ItemId>> = BTreeMap::new();
    for id in members {
        units.entry(bucket(&plan[id], count)).or_default().push(id);
    }
    plan.units
        .extend(units.into_iter().map(|(bucket, members)| Unit {
            name: format_smolstr!("full-{bucket}"),
            package,
            members,
        }));
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The members of each unit, after `tier`, with `*` on those of the optimising generator.
    fn units(asked: Tier) -> Vec<String> {
        let mut plan = Plan::sample();
        let ids = ["flat", "joins", "sums", "huge"].map(|name| plan.add(1, name, 1, &[]));
        plan.items[1].repetition = Repetition::InRuntime;
        plan.items[2].repetition = Repetition::Loop;
        (plan.items[3].repetition, plan.items[3].huge) = (Repetition::Loop, true);
        plan.add_unit("u", &ids[..3]);
        plan.add_unit("huge", &ids[3..]);
        let plan = tier(plan, asked);
        let member = |&id: &ItemId| {
            format!(
                " {}{}",
                plan[id].name,
                if plan[id].is_fast() { "" } else { "*" }
            )
        };
        let unit = |unit: &Unit| {
            format!(
                "{}:{}",
                unit.name,
                String::from_iter(unit.members.iter().map(member))
            )
        };
        plan.units.iter().map(unit).collect()
    }

    #[test]
    fn only_mixed_splits_a_unit() {
        assert_eq!(units(Tier::Fast), ["u: flat joins sums", "huge: huge"]);
        assert_eq!(
            units(Tier::Mixed),
            ["u: flat joins", "huge: huge", "full-0: sums*"]
        );
    }

    #[test]
    fn what_leaves_several_units_is_gathered_again() {
        let mut plan = Plan::sample();
        for unit in ["a", "b", "c"] {
            let ids = ["flat", "sums"].map(|name| plan.add(1, &format!("{name}_{unit}"), 1, &[]));
            plan.items[ids[1].index()].repetition = Repetition::Loop;
            plan.add_unit(unit, &ids);
        }
        let units = tier(plan, Tier::Mixed).units;
        let sizes: Vec<_> = units.iter().map(|unit| unit.members.len()).collect();
        assert_eq!(sizes, [1, 1, 1, 3]);
    }

    #[test]
    fn a_huge_item_is_fast_unless_only_the_other_generator_can_serve() {
        assert_eq!(units(Tier::Full), ["u: flat* joins* sums*", "huge: huge"]);
        assert_eq!(units(Tier::OnlyFull)[1], "huge: huge*");
    }
}
