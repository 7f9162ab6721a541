//! What is kept of a successful run, in the folder's journal and in the store.

use crate::journal::{Journal, table};
use crate::process::Transcript;
use crate::store::Store;
use serde::{Deserialize, Serialize};
use sspur_graph::{Content, Digest, Index, Key, NodeId, Text, binary};
use std::fs::{self, File};
use std::io;
use std::path::Path;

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

/// What a command printed, as its result holds it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Printed {
    Short(Vec<u8>),
    /// The digest of a text that is kept apart, so that reading results does not load it.
    Long(Digest),
}

fn digest_and_size(text: impl io::Read) -> io::Result<(Digest, u64)> {
    let mut hasher = blake3::Hasher::new();
    hasher.update_reader(text)?;
    Ok((hasher.finalize().into(), hasher.count()))
}

impl Printed {
    /// Puts a long text in the store and in the file `copy`. If neither works, the command runs again.
    pub fn keep(text: &Transcript, store: Option<&Store>, copy: Option<&Path>) -> Self {
        copy.inspect(|copy| drop(fs::remove_file(copy)));
        match text {
            Transcript::Short(text, _) if text.len() <= Transcript::MAX_SHORT => {
                return Self::Short(text.clone());
            }
            _ => {}
        }
        let (digest, size) = text.reader().and_then(digest_and_size).unwrap_or_default();
        if let Some((store, mut text)) = store.zip(text.reader().ok()) {
            store.put_blob(digest, size, false, &mut text);
        }
        if let Some((copy, mut text)) = copy.zip(text.reader().ok()) {
            let _ = File::create(copy).and_then(|mut file| io::copy(&mut text, &mut file));
        }
        Self::Long(digest)
    }

    /// The text, if `copy` or the store has it whole. One from the store is unpacked in `folder`.
    pub fn open(
        &self,
        store: &Store,
        copy: impl FnOnce() -> Option<std::path::PathBuf>,
        folder: &Path,
    ) -> Option<Transcript> {
        let digest = match self {
            Self::Short(text) => return Some(text.clone().into()),
            Self::Long(digest) => *digest,
        };
        if let Some(Ok(file)) = copy().map(File::open)
            && digest_and_size(&file).is_ok_and(|(found, _)| found == digest)
        {
            return Some(Transcript::Long(file));
        }
        let mut text = Transcript::new(folder);
        store.read_blob(digest, &mut text).then_some(text)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct NodeResult {
    pub cost: Cost,
    /// In the order of the node's outputs.
    pub outputs: Vec<Output>,
    pub printed: Printed,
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
    Digest::of(&binary::encode(&("result 2", key, discovered)))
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
        let printed = match self.printed {
            Printed::Long(digest) => Some(digest),
            Printed::Short(_) => None,
        };
        for entry in outputs
            .chain(printed)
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
