//! What is kept of a successful run, and how both kinds of build look it up, restore it and publish it.

use super::{Printed, Store};
use crate::folder::{Folder, Snapshot, outputs};
use serde::{Deserialize, Serialize};
use sspur_graph::{Content, Digest, Key, Text, binary};
use std::fs::File;
use std::io;

/// How many different lists of discovered inputs the store keeps for one key.
const MAX_INPUT_LISTS: usize = 8;

/// An output file, as a result holds it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Artifact {
    pub content: Content,
    pub size: u64,
    /// Permission bits.
    pub mode: u32,
}

impl Artifact {
    /// Puts this file, whose bytes `fill` writes, at `path`.
    pub fn write(
        &self,
        folder: &Folder,
        path: &str,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<Snapshot> {
        outputs::replace(folder, path, self.content.digest, self.mode, fill)
    }
}

impl From<&Snapshot> for Artifact {
    fn from(snapshot: &Snapshot) -> Self {
        Self {
            content: snapshot.content,
            size: snapshot.stamp.size,
            mode: snapshot.stamp.mode & 0o777,
        }
    }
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

impl Cost {
    pub fn least_peak(&self) -> u64 {
        self.peak.map_or(0, |(least, _)| least)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct NodeResult {
    pub cost: Cost,
    /// In the order of the node's outputs.
    pub outputs: Vec<Artifact>,
    pub printed: Printed,
    /// The inputs that its depfile added.
    pub discovered: Vec<(Text, Content)>,
    /// False if an output is a symbolic link, which its contents cannot stand for.
    pub restorable: bool,
}

/// A result is filed under its key and what it discovered, so each version of a header keeps its own.
fn result_address(key: Key, discovered: &[(Text, Content)]) -> Digest {
    Digest::of(&binary::encode(&("result 2", key, discovered)))
}

fn lists_address(key: Key) -> Digest {
    Digest::of(&binary::encode(&("discovered inputs", key)))
}

/// The store's results, as one build folder uses them.
#[derive(Clone, Copy)]
pub(crate) struct ResultCache<'a> {
    pub store: &'a Store,
    pub folder: &'a Folder,
}

impl ResultCache<'_> {
    /// The lists of inputs that runs with this key have discovered, latest first.
    fn input_lists(self, key: Key) -> Vec<Vec<Text>> {
        let bytes = self.store.get(lists_address(key));
        bytes
            .and_then(|bytes| binary::decode(&bytes).ok())
            .unwrap_or_default()
    }

    /// A result of `key` whose discovered inputs still hold what they held. `content` says what a file holds.
    pub fn look_up(
        self,
        key: Key,
        has_depfile: bool,
        mut content: impl FnMut(&Text) -> Option<Content>,
    ) -> Option<NodeResult> {
        let lists = if has_depfile {
            self.input_lists(key)
        } else {
            vec![Vec::new()]
        };
        lists.into_iter().find_map(|paths| {
            let current = |path: Text| content(&path).map(|content| (path, content));
            let discovered: Vec<_> = paths.into_iter().map(current).collect::<Option<_>>()?;
            binary::decode(&self.store.get(result_address(key, &discovered))?).ok()
        })
    }

    /// Puts the stored file at `path`, if the store has it whole.
    pub fn restore(self, path: &str, output: &Artifact) -> Option<Snapshot> {
        let digest = output.content.digest;
        let unpack = |sink: &mut File| match self.store.read_blob(digest, sink) {
            true => Ok(()),
            false => Err(io::ErrorKind::NotFound.into()),
        };
        output.write(self.folder, path, unpack).ok()
    }

    /// Stores the file at `path`, which `output` describes.
    pub fn put_file(self, path: &str, output: &Artifact) {
        if let Ok(mut file) = self.folder.open_file(path) {
            self.put_bytes(output, &mut file);
        }
    }

    pub fn put_bytes(self, output: &Artifact, bytes: &mut dyn io::Read) {
        let is_private = output.mode & 0o004 == 0;
        self.store
            .put_blob(output.content.digest, output.size, is_private, bytes);
    }

    /// Files a result whose outputs have been put.
    pub fn publish(self, key: Key, has_depfile: bool, result: &NodeResult) {
        self.store.put(
            result_address(key, &result.discovered),
            &binary::encode(result),
        );
        if has_depfile {
            let paths: Vec<_> = result
                .discovered
                .iter()
                .map(|(path, _)| path.clone())
                .collect();
            let mut lists = self.input_lists(key);
            if !lists.contains(&paths) {
                lists.insert(0, paths);
                lists.truncate(MAX_INPUT_LISTS);
                self.store.put(lists_address(key), &binary::encode(&lists));
            }
        }
    }

    /// Keeps a result from being evicted soon. The store counts any look-up of an entry as a use.
    pub fn mark_as_used(self, key: Key, result: &NodeResult) {
        let mut entries = vec![result_address(key, &result.discovered)];
        entries.extend(result.outputs.iter().map(|output| output.content.digest));
        entries.extend((!result.discovered.is_empty()).then(|| lists_address(key)));
        if let Printed::Long(digest) = result.printed {
            entries.push(digest);
        }
        for entry in entries {
            self.store.has_blob(entry);
        }
    }
}
