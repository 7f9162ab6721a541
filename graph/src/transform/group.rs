//! Fuses items into units: few enough to spare the compiler's start-up, and small enough that an
//! edit recompiles little.

use crate::plan::{Item, ItemId, ItemKind, Plan, Unit};
use smol_str::{SmolStr, format_smolstr};
use std::collections::BTreeMap;

/// A library with fewer functions keeps a unit for each.
const SMALL_LIBRARY: usize = 16;
/// A hashed unit holds between half this many items and this many, on average.
const UNIT_TARGET: usize = 32;
/// The size of the largest callee worth copying into a caller's unit.
const SMALL_CALLEE: u32 = 120;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub enum Grouping {
    /// A unit for each item, with no copies, so that a debugger finds every function in one place.
    Debug,
    /// A unit for each function and test.
    Function,
    /// A unit for each of the program's own functions; libraries spread by a hash of each name.
    #[default]
    Hash,
    Package,
    Program,
}

/// Puts every item that `isolate` left into a unit.
pub fn group(mut plan: Plan, grouping: Grouping) -> Plan {
    let mut counts = vec![Counts::default(); plan.packages.len()];
    for item in &plan.items {
        let counts = &mut counts[item.package as usize];
        counts.functions += usize::from(item.kind == ItemKind::Function);
        counts.tests += usize::from(item.kind == ItemKind::Test);
    }
    let root = plan.roots.last().map_or(0, |&root| plan[root].package);
    let mut units: BTreeMap<(u32, SmolStr), Vec<ItemId>> = BTreeMap::new();
    for id in plan.ids().filter(|&id| !plan[id].huge) {
        let item = &plan[id];
        let package = item.package as usize;
        let name = unit_name(
            item,
            grouping,
            plan.packages[package].is_library,
            counts[package],
        );
        let home = if grouping == Grouping::Program {
            root
        } else {
            item.package
        };
        units.entry((home, name)).or_default().push(id);
    }
    for ((package, name), mut members) in units {
        members.sort_by_key(|&id| (plan[id].package, &plan[id].name));
        plan.units.push(Unit {
            name,
            package,
            members,
        });
    }
    plan.copying.callee = SMALL_CALLEE;
    if grouping == Grouping::Debug {
        plan.copying.total = 0;
    }
    plan
}

#[derive(Clone, Copy, Default)]
struct Counts {
    functions: usize,
    tests: usize,
}

/// Shared units have a `-` in their names, which no function has.
fn unit_name(item: &Item, grouping: Grouping, is_library: bool, counts: Counts) -> SmolStr {
    let hashed = is_library && counts.functions >= SMALL_LIBRARY;
    match (grouping, item.kind) {
        (Grouping::Debug, _) | (_, ItemKind::Entry) => item.name.clone(),
        (Grouping::Package | Grouping::Program, ItemKind::Test) => "all-tests".into(),
        (Grouping::Package | Grouping::Program, _) => "all-code".into(),
        (Grouping::Hash, ItemKind::Test) => format_smolstr!("tests-{}", bucket(item, counts.tests)),
        (Grouping::Hash, _) if hashed => format_smolstr!("part-{}", bucket(item, counts.functions)),
        (_, ItemKind::Data) => "all-types".into(),
        (Grouping::Hash | Grouping::Function, _) => item.name.clone(),
    }
}

/// Which of the units for `count` items this one goes to.
pub(super) fn bucket(item: &Item, count: usize) -> u32 {
    let buckets = count.div_ceil(UNIT_TARGET).next_power_of_two() as u32;
    let [a, b, c, d, ..] = *blake3::hash(item.name.as_bytes()).as_bytes();
    u32::from_le_bytes([a, b, c, d]) % buckets
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Three functions of the program, and so many of the library, with a test and a type.
    fn plan(functions: usize) -> Plan {
        let mut plan = Plan::sample();
        for (package, count) in [(0, 3), (1, functions)] {
            for n in 0..count {
                plan.add(package, &format!("f{n}"), 1, &[]);
            }
        }
        for (name, kind) in [("t", ItemKind::Test), ("T", ItemKind::Data)] {
            let id = plan.add(1, name, 1, &[]);
            plan.items[id.index()].kind = kind;
        }
        plan
    }

    fn homes(plan: &Plan) -> BTreeMap<String, String> {
        let members = plan
            .units
            .iter()
            .flat_map(|unit| unit.members.iter().map(move |&id| (id, unit)));
        members
            .map(|(id, unit)| (plan.item_label(id), plan.unit_label(unit)))
            .collect()
    }

    #[test]
    fn each_mode_makes_its_number_of_units() {
        use Grouping::*;
        for (grouping, functions, units) in [
            (Debug, 100, 105),
            (Function, 100, 105),
            (Hash, 15, 20),
            (Hash, 16, 5),
            (Hash, 100, 8),
            (Package, 100, 3),
            (Program, 100, 2),
        ] {
            let plan = group(plan(functions), grouping);
            assert_eq!(plan.units.len(), units, "{grouping:?} of {functions}");
            assert_eq!(homes(&plan).len(), plan.items.len());
        }
    }

    #[test]
    fn adding_functions_moves_no_other_until_a_power_of_two() {
        let before = homes(&group(plan(65), Grouping::Hash));
        let moved = |functions| {
            let after = homes(&group(plan(functions), Grouping::Hash));
            before
                .iter()
                .filter(|(item, unit)| after[*item] != **unit)
                .count()
        };
        assert_eq!(moved(128), 0);
        assert!(moved(129) > 0);
    }
}
