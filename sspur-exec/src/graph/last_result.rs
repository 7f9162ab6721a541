//! The last result that a node had in this folder, and the recipe that gave it, as the journal keeps them.

use crate::folder::{Journal, table};
use crate::results::NodeResult;
use crate::results::observed::{Footprint, ObservedResult};
use serde::{Deserialize, Serialize};
use sspur_graph::{Index, NodeId, Text, binary};

/// What tells which files a result rests on, besides its recipe and depfile.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Basis {
    /// The graph says that there are none.
    Vouched,
    /// It ran on a worker that was given no others.
    Cluster,
    /// Nothing does.
    Unobserved,
    Observed(Box<Footprint>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Kept {
    pub result: NodeResult,
    pub basis: Basis,
}

impl Kept {
    pub fn footprint(&self) -> Option<&Footprint> {
        match &self.basis {
            Basis::Observed(footprint) => Some(footprint),
            _ => None,
        }
    }

    pub fn to_observed(&self) -> Option<ObservedResult> {
        Some(ObservedResult {
            footprint: self.footprint()?.clone(),
            result: self.result.clone(),
        })
    }
}

impl From<ObservedResult> for Kept {
    fn from(ObservedResult { result, footprint }: ObservedResult) -> Self {
        let basis = Basis::Observed(footprint.into());
        Self { result, basis }
    }
}

pub(super) struct LastResult<'a> {
    pub recipe: &'a [u8],
    pub kept: Kept,
}

/// A node's entry goes by its first output, so it outlasts a change of the node's name.
fn journal_key<'a>(index: &'a Index, id: NodeId) -> &'a [u8] {
    index.path(index.outputs(id)[0]).as_bytes()
}

impl<'a> LastResult<'a> {
    pub fn load(journal: &'a Journal, index: &Index, id: NodeId) -> Option<Self> {
        Self::decode(journal.get(table::NODES, journal_key(index, id))?)
    }

    pub fn decode(entry: &'a [u8]) -> Option<Self> {
        let (length, rest) = entry.split_first_chunk()?;
        let (recipe, kept) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        let kept = binary::decode(kept).ok()?;
        Some(Self { recipe, kept })
    }

    pub fn save(journal: &mut Journal, index: &Index, id: NodeId, recipe: &[u8], kept: &Kept) {
        let mut bytes = [&(recipe.len() as u32).to_le_bytes(), recipe].concat();
        binary::encode_into(kept, &mut bytes);
        journal.put(table::NODES, journal_key(index, id), &bytes);
    }
}

/// The outputs of other nodes that the node last had to wait for, though it does not declare them.
pub(super) fn remembered_edges(journal: &Journal, index: &Index, id: NodeId) -> Vec<Text> {
    let entry = journal.get(table::EDGES, journal_key(index, id));
    (entry.and_then(|bytes| binary::decode(bytes).ok())).unwrap_or_default()
}

pub(super) fn remember_edges(journal: &mut Journal, index: &Index, id: NodeId, outputs: &[&str]) {
    match outputs {
        [] => journal.remove(table::EDGES, journal_key(index, id)),
        _ => journal.put(
            table::EDGES,
            journal_key(index, id),
            &binary::encode(outputs),
        ),
    }
}
