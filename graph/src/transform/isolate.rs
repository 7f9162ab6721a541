//! Gives each huge item a unit of its own, so that it holds up no other.

use crate::plan::{ItemId, Plan, Unit};

/// The size past which an item is huge, unless the user says otherwise.
/// About here optimising one function comes to two seconds, and starts to grow faster than its size.
pub const DEFAULT_THRESHOLD: u32 = 8_000;

/// Marks the items bigger than `threshold`, which sends them to the fast generator, and isolates them.
pub fn isolate(mut plan: Plan, threshold: u32) -> Plan {
    for (index, item) in plan
        .items
        .iter_mut()
        .enumerate()
        .filter(|(_, item)| item.size > threshold)
    {
        item.huge = true;
        plan.units.push(Unit {
            name: item.name.clone(),
            package: item.package,
            members: vec![ItemId(index as u32)],
        });
    }
    plan.copying.total = threshold;
    plan
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_item_past_the_threshold_is_isolated() {
        let mut plan = Plan::sample();
        let at = plan.add(1, "at", 100, &[]);
        let past = plan.add(1, "past", 101, &[]);
        let plan = isolate(plan, 100);
        assert_eq!(
            plan.units,
            [Unit {
                name: "past".into(),
                package: 1,
                members: vec![past]
            }]
        );
        assert!(plan[past].huge && !plan[at].huge);
    }
}
