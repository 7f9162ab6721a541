//! What is kept of a successful run, in the folder's journal and in the store.

use crate::journal::{Journal, table};
use crate::store::Store;
use serde::{Deserialize, Serialize};
use sspur_graph::{Content, Digest, Index, Key, NodeId, Text, binary};

/// How many different lists of discovered inputs the store keeps for one key.
const MAX_INPUT_LISTS: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Output {
    pub content: Content,
    pub size: u64,
    /// Permission bits.
    pub mode: u32,
}

/// What a run took.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Cost {
    pub micros: u64,
    /// The node's `size` at the time.
    pub size: u64,
    /// The least and the most that its peak memory can have been, if it had a process.
    pub peak: Option<(u64, u64)>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct NodeResult {
    pub cost: Cost,
    /// In the order of the node's outputs.
    pub outputs: Vec<Output>,
    /// What the command printed.
    pub printed: Vec<u8>,
    /// The inputs that its depfile added.
    pub discovered: Vec<(Text, Content)>,
    /// False if an output is a symbolic link, which its contents cannot stand for.
    pub restorable: bool,
}

/// The last result that a node had in this folder, and the recipe that gave it.
pub(super) struct Memo<'a> {
    pub recipe: &'a [u8],
    pub result: NodeResult,
}

/// Memos go by a node's first output, so they outlast a change of its name.
fn memo_key<'a>(index: &'a Index, id: NodeId) -> &'a [u8] {
    index.path(index.outputs(id)[0]).as_bytes()
}

impl<'a> Memo<'a> {
    pub fn load(journal: &'a Journal, index: &Index, id: NodeId) -> Option<Self> {
        let (length, rest) = journal
            .get(table::NODES, memo_key(index, id))?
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
        journal.put(table::NODES, memo_key(index, id), &bytes);
    }
}

/// A result is filed under its key and what it discovered, so each version of a header keeps its own.
fn result_address(key: Key, discovered: &[(Text, Content)]) -> Digest {
    Digest::of(&binary::encode(&("result", key, discovered)))
}

fn lists_address(key: Key) -> Digest {
    Digest::of(&binary::encode(&("discovered inputs", key)))
}

/// The lists of inputs that runs with this key have discovered, latest first.
pub(crate) fn input_lists(store: &Store, key: Key) -> Vec<Vec<Text>> {
    store
        .get(lists_address(key))
        .and_then(|bytes| binary::decode(&bytes).ok())
        .unwrap_or_default()
}

impl NodeResult {
    pub fn fetch(store: &Store, key: Key, discovered: &[(Text, Content)]) -> Option<Self> {
        binary::decode(&store.get(result_address(key, discovered))?).ok()
    }

    /// Looking an entry up is what marks it.
    pub fn mark_as_used(&self, store: &Store, key: Key) {
        let outputs = self.outputs.iter().map(|output| output.content.digest);
        let lists = (!self.discovered.is_empty()).then(|| lists_address(key));
        for entry in outputs
            .chain(lists)
            .chain([result_address(key, &self.discovered)])
        {
            store.has_blob(entry);
        }
    }

    /// The outputs' blobs must have been put before.
    pub fn publish(&self, store: &Store, key: Key, has_depfile: bool) {
        store.put(result_address(key, &self.discovered), &binary::encode(self));
        if has_depfile {
            let paths: Vec<_> = self
                .discovered
                .iter()
                .map(|(path, _)| path.clone())
                .collect();
            let mut lists = input_lists(store, key);
            if !lists.contains(&paths) {
                lists.insert(0, paths);
                lists.truncate(MAX_INPUT_LISTS);
                store.put(lists_address(key), &binary::encode(&lists));
            }
        }
    }
}
