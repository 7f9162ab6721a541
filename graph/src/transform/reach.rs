//! Marks the items that the target can reach, and drops the units that hold none.

use crate::plan::Plan;

pub fn reach(mut plan: Plan) -> Plan {
    let mut pending = plan.roots.clone();
    while let Some(id) = pending.pop() {
        let item = &mut plan.items[id.index()];
        if !std::mem::replace(&mut item.reached, true) {
            pending.extend(&item.references);
        }
    }
    let items = &plan.items;
    plan.units.retain(|unit| {
        unit.members
            .iter()
            .any(|member| items[member.index()].reached)
    });
    plan
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::ItemId;

    #[test]
    fn a_unit_stays_whole_if_one_member_is_reached_and_its_others_reach_nothing() {
        let mut plan = Plan::sample();
        let far = plan.add(1, "far", 1, &[]);
        let idle = plan.add(1, "idle", 1, &[far]);
        let recursive = plan.add(1, "recursive", 1, &[ItemId(2)]);
        let main = plan.add(0, "main", 1, &[recursive]);
        plan.add_unit("far", &[far]);
        plan.add_unit("mixed", &[idle, recursive]);
        plan.add_unit("main", &[main]);
        plan.roots = vec![main];
        let plan = reach(plan);
        let members: Vec<_> = plan.units.iter().map(|unit| unit.members.clone()).collect();
        assert_eq!(members, [vec![idle, recursive], vec![main]]);
        assert!(plan[recursive].reached && !plan[idle].reached);
    }
}
