//! Compares two graphs, node by node.

use crate::key::{self, Change, planned_keys, planned_recipe};
use crate::{Index, Text};
use std::collections::BTreeMap;
use std::fmt;

#[derive(Debug, PartialEq)]
pub enum Difference {
    Added(Text),
    Removed(Text),
    Changed(Text, Vec<Change>),
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Added(name) => write!(f, "+ {name}"),
            Self::Removed(name) => write!(f, "- {name}"),
            Self::Changed(name, changes) => {
                write!(f, "~ {name}")?;
                changes
                    .iter()
                    .try_for_each(|change| write!(f, "\n    {change}"))
            }
        }
    }
}

/// The nodes, matched by name, that only one graph has or whose keys differ.
pub fn diff(old: &Index, new: &Index) -> Vec<Difference> {
    let (old_keys, new_keys) = (planned_keys(old), planned_keys(new));
    let mut unmatched: BTreeMap<_, _> = old.node_ids().map(|id| (&old.node(id).name, id)).collect();
    let mut differences = Vec::new();
    for &id in new.order() {
        let name = &new.node(id).name;
        match unmatched.remove(name) {
            None => differences.push(Difference::Added(name.clone())),
            Some(was) if old_keys[was.index()] != new_keys[id.index()] => {
                let before = planned_recipe(old, was, &old_keys);
                let after = planned_recipe(new, id, &new_keys);
                differences.push(Difference::Changed(
                    name.clone(),
                    key::changes(&before, &after),
                ));
            }
            Some(_) => {}
        }
    }
    differences.extend(unmatched.into_keys().cloned().map(Difference::Removed));
    differences
}
