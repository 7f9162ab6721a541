//! The last result that a node had in this folder, and the recipe that gave it, as the journal keeps them.

use crate::folder::{Journal, table};
use crate::results::NodeResult;
use sspur_graph::{Index, NodeId, binary};

pub(super) struct LastResult<'a> {
    pub recipe: &'a [u8],
    pub result: NodeResult,
}

/// A node's entry goes by its first output, so it outlasts a change of the node's name.
fn journal_key<'a>(index: &'a Index, id: NodeId) -> &'a [u8] {
    index.path(index.outputs(id)[0]).as_bytes()
}

impl<'a> LastResult<'a> {
    pub fn load(journal: &'a Journal, index: &Index, id: NodeId) -> Option<Self> {
        let (length, rest) = journal
            .get(table::NODES, journal_key(index, id))?
            .split_first_chunk()?;
        let (recipe, result) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        Some(Self {
            recipe,
            result: binary::decode(result).ok()?,
        })
    }

    pub fn save(
        journal: &mut Journal,
        index: &Index,
        id: NodeId,
        recipe: &[u8],
        result: &NodeResult,
    ) {
        let mut bytes = [&(recipe.len() as u32).to_le_bytes(), recipe].concat();
        binary::encode_into(result, &mut bytes);
        journal.put(table::NODES, journal_key(index, id), &bytes);
    }
}
