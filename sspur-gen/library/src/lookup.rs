//! Finds rows of the table by name.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::Builtin;
use crate::rows::SECTIONS;

/// A row's position in the table. It holds only for this build of the compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct BuiltinId(pub u16);

static ROWS: LazyLock<Vec<&'static Builtin>> =
    LazyLock::new(|| SECTIONS.iter().copied().flatten().collect());

/// The rows by receiver and name.
type Index<'a> = HashMap<(Option<&'a str>, &'a str), Vec<BuiltinId>>;

static INDEX: LazyLock<Index<'static>> = LazyLock::new(|| {
    let mut index = Index::with_capacity(ROWS.len());
    for (id, row) in all() {
        index
            .entry((row.receiver_name(), row.name()))
            .or_default()
            .push(id);
    }
    index
});

/// Every row.
pub fn all() -> impl Iterator<Item = (BuiltinId, &'static Builtin)> {
    (0..).map(BuiltinId).zip(ROWS.iter().copied())
}

/// The row that `id` stands for.
pub fn get(id: BuiltinId) -> &'static Builtin {
    ROWS[usize::from(id.0)]
}

/// The methods of that name on a library type. Their receivers differ in their type arguments.
pub fn methods<'a>(type_name: &'a str, method: &'a str) -> &'a [BuiltinId] {
    let index: &Index<'a> = &INDEX;
    index
        .get(&(Some(type_name), method))
        .map_or(&[], Vec::as_slice)
}

/// The global function of that name, which includes its namespace: `range`, `log.info`.
pub fn function(name: &str) -> Option<BuiltinId> {
    let index: &Index = &INDEX;
    index.get(&(None, name)).map(|ids| ids[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_rows_share_a_receiver_and_a_name() {
        let mut seen = std::collections::HashSet::new();
        for (_, row) in all() {
            assert!(seen.insert((row.receiver, row.name())), "{row:?}");
        }
    }

    #[test]
    fn every_receiver_is_a_library_type() {
        for name in all().filter_map(|(_, row)| row.receiver_name()) {
            assert!(crate::abi::Kind::of(name).is_some(), "{name}");
        }
    }

    #[test]
    fn a_row_unwinds_when_its_effects_can() {
        let unwinds = |of, name| get(methods(of, name)[0]).unwinds();
        assert!(unwinds("List", "sort_by") && unwinds("Opt", "ok_or"));
        assert!(!unwinds("List", "sort") && !unwinds("Guess", "map") && !unwinds("Chan", "recv"));
        assert!(get(function("log.info").unwrap()).unwinds());
    }
}
