//! Shrinks each unit that would have to be compiled to the members that the target reaches.

use crate::plan::{Plan, Unit};

/// `are_cached` is given the units that could shrink, and says of each whether the store holds it
/// whole. Such a unit costs nothing as it is, so it stays.
pub fn narrow<E>(
    mut plan: Plan,
    are_cached: impl FnOnce(&Plan, &[&Unit]) -> Result<Vec<bool>, E>,
) -> Result<Plan, E> {
    let could_shrink =
        |(_, unit): &(usize, &Unit)| unit.members.iter().any(|&member| !plan[member].reached);
    let (places, units): (Vec<usize>, Vec<&Unit>) =
        plan.units.iter().enumerate().filter(could_shrink).unzip();
    let cached = are_cached(&plan, &units)?;
    for (place, _) in places.into_iter().zip(cached).filter(|(_, cached)| !cached) {
        let items = &plan.items;
        plan.units[place]
            .members
            .retain(|member| items[member.index()].reached);
    }
    Ok(plan)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unit_shrinks_unless_it_is_cached_whole() {
        let mut plan = Plan::sample();
        let ids = ["a", "b", "c", "d", "e"].map(|name| plan.add(1, name, 1, &[]));
        [0, 2, 4]
            .into_iter()
            .for_each(|index| plan.items[index].reached = true);
        plan.add_unit("cached", &ids[..2]);
        plan.add_unit("new", &ids[2..4]);
        plan.add_unit("all reached", &ids[4..]);
        let plan = narrow(plan, |_, units| {
            assert_eq!(units.len(), 2);
            Ok::<_, ()>(units.iter().map(|unit| unit.name == "cached").collect())
        })
        .unwrap();
        let sizes: Vec<_> = plan.units.iter().map(|unit| unit.members.len()).collect();
        assert_eq!(sizes, [2, 1, 1]);
    }
}
