//! What one build knows of its files: what each holds on disk, and what it should hold.

use super::last_result::{Basis, Kept, LastResult};
use super::spellings::Spellings;
use super::tools::Tools;
use super::undeclared::Learned;
use super::{Error, Executor, Host, Observe, Options};
use crate::folder::{FileStatus, Folder, FolderLock, Journal, Snapshot, table};
use crate::footprint::Roots;
use crate::process::Transcript;
use crate::results::observed::Footprint;
use crate::results::{Artifact, NodeResult, ObservedCache, Printed, ResultCache, Store};
use rustc_hash::FxHashMap;
use sspur_graph::{Content, Digest, FileId, Index, Key, NodeId, Text};
use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone, Copy, Default)]
pub(super) struct FileState {
    pub disk: Option<Snapshot>,
    /// What readers are keyed on: a source's content, or that of its producer's result once known.
    pub expected: Option<Artifact>,
    /// It must be on disk when the build ends. Other outputs are unpacked only for a command that reads them.
    pub wanted: bool,
    pub provided: bool,
    /// Its producer's result can be unpacked from the store.
    pub restorable: bool,
    /// A directory or device is in its place.
    pub is_not_a_file: bool,
    is_scanned: bool,
}

impl FileState {
    pub fn is_in_place(&self) -> bool {
        matches!((&self.disk, &self.expected), (Some(disk), Some(expected)) if disk.content == expected.content)
    }

    pub fn content(&self) -> Content {
        self.expected.unwrap_or_default().content
    }
}

/// How a build learns what a node reads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Watch {
    Vouched,
    Observed,
    /// Observing is switched off.
    Off,
}

pub(super) struct Workspace<'a> {
    pub index: &'a Index<'a>,
    pub spellings: &'a Spellings,
    pub observed: Arc<ObservedCache<'a>>,
    pub learned: Learned,
    pub folder: &'a Folder,
    pub store: &'a Store,
    pub journal: &'a mut Journal,
    pub lock: &'a FolderLock,
    pub host: &'a dyn Host,
    pub options: &'a Options,
    pub tools: Tools<'a>,
    pub files: Vec<FileState>,
    /// For each node, whether the targets need it.
    pub needed: Vec<bool>,
    /// Files that depfiles name and that no needed node produces.
    pub discovered: FxHashMap<Text, Option<Snapshot>>,
    /// Files that were hashed in the tick of their writing, oldest first.
    pub unsettled: VecDeque<FileId>,
    /// The recipe of the node that was last looked up.
    pub recipe: Vec<u8>,
    /// Whether results that the folder remembers are to be marked as used in the store.
    pub renew: bool,
}

impl<'a> Workspace<'a> {
    pub fn new(
        executor: &'a mut Executor,
        index: &'a Index<'a>,
        spellings: &'a Spellings,
        host: &'a dyn Host,
    ) -> Self {
        let (store, folder) = (executor.store, &executor.folder);
        let roots = Roots::new(folder.path(), None);
        Self {
            index,
            spellings,
            observed: ObservedCache::new(ResultCache { store, folder }, roots).into(),
            learned: Learned::default(),
            folder: &executor.folder,
            store: executor.store,
            journal: &mut executor.journal,
            lock: &executor.lock,
            host,
            options: &executor.options,
            tools: Tools::new(index.graph, executor.folder.path(), executor.store),
            files: vec![FileState::default(); index.file_count()],
            needed: vec![false; index.graph.nodes.len()],
            discovered: FxHashMap::default(),
            unsettled: VecDeque::new(),
            recipe: Vec::new(),
            renew: false,
        }
    }

    pub fn cache(&self) -> ResultCache<'a> {
        let Self { store, folder, .. } = *self;
        ResultCache { store, folder }
    }

    pub fn watch(&self, id: NodeId) -> Watch {
        let (node, observe) = (self.index.node(id), self.options.observe);
        let is_off = node.observe == Some(false) || observe == Observe::None;
        if node.vouched && (is_off || observe != Observe::All) || self.host.runs(node) {
            Watch::Vouched
        } else if is_off {
            Watch::Off
        } else {
            Watch::Observed
        }
    }

    /// Whether nodes that are not vouched for may take results that rest on their declared inputs alone.
    pub fn has_cluster(&self) -> bool {
        (self.options.remote.as_ref()).is_some_and(|remote| remote.has_cluster())
    }

    pub fn lacks_no_side_file(&self, id: NodeId, footprint: &Footprint) -> bool {
        let lacking = self.with_declared(id, |declared| {
            self.observed.lacking_side_files(footprint, declared)
        });
        lacking.is_ok_and(|lacking| lacking.is_empty())
    }

    /// The needed nodes, each after its dependencies.
    pub fn needed_nodes(&self) -> impl DoubleEndedIterator<Item = NodeId> {
        (self.index.order().iter().copied()).filter(|id| self.needed[id.index()])
    }

    pub fn last_result(&self, id: NodeId) -> Option<LastResult<'_>> {
        LastResult::load(self.journal, self.index, id)
    }

    fn want(&mut self, files: &[FileId]) {
        for file in files {
            self.files[file.index()].wanted = true;
        }
    }

    /// Finds the nodes that `roots` need and looks at all their files.
    pub fn scan(&mut self, roots: Vec<NodeId>, targets: &[FileId]) -> Result<(), Error> {
        self.mark_needed(roots);
        self.want_undeclared_inputs();
        self.want(targets);
        self.observe_files(&Vec::from_iter(self.needed_nodes()))
    }

    /// Returns the nodes that were not needed before.
    pub fn mark_needed(&mut self, mut stack: Vec<NodeId>) -> Vec<NodeId> {
        let (index, mut added) = (self.index, Vec::new());
        while let Some(id) = stack.pop() {
            if std::mem::replace(&mut self.needed[id.index()], true) {
                continue;
            }
            added.push(id);
            stack.extend(index.dependencies(id));
            if index.node(id).depfile.is_some()
                && let Some(LastResult { kept, .. }) = self.last_result(id)
            {
                for file in (kept.result.discovered.iter()).filter_map(|(path, _)| index.file(path))
                {
                    self.files[file.index()].wanted = true;
                    stack.extend(index.producer(file));
                }
            }
        }
        added
    }

    /// Two kinds of node can read more than they declare: one with a depfile, and one whose tool the
    /// graph builds, since that tool may load built libraries. All that is built before such a node
    /// must therefore be on disk.
    fn want_undeclared_inputs(&mut self) {
        let index = self.index;
        let mut exposed = vec![false; self.needed.len()];
        for id in self.needed_nodes().rev().collect::<Vec<_>>() {
            let node = index.node(id);
            if exposed[id.index()] {
                self.want(index.outputs(id));
            }
            let has_built_tool = index.inputs(id).len() > node.inputs.len();
            if exposed[id.index()] || node.depfile.is_some() || has_built_tool {
                (index.dependencies(id)).for_each(|producer| exposed[producer.index()] = true);
            }
        }
    }

    /// Looks at the files of `nodes` that have not been looked at.
    pub fn observe_files(&mut self, nodes: &[NodeId]) -> Result<(), Error> {
        let index = self.index;
        let mut files = Vec::with_capacity(2 * nodes.len());
        for &id in nodes {
            for &file in index.inputs(id).iter().chain(index.outputs(id)) {
                if !std::mem::replace(&mut self.files[file.index()].is_scanned, true)
                    && !self.accept_provided(file)
                {
                    files.push((file, id));
                }
            }
        }
        let mut observations: Vec<_> = files.iter().map(|_| Ok(FileStatus::Missing)).collect();
        let path = |place: usize, _: &_| Some(index.path(files[place].0).as_ref());
        (self.folder).observe_all(self.journal, &mut observations, path, |_, slot, status| {
            *slot = status
        });
        for ((file, user), observed) in files.into_iter().zip(observations) {
            let (path, node) = (index.path(file), &index.node(user).name);
            if let Ok(FileStatus::File(snapshot)) = observed {
                self.set_disk(file, snapshot);
            }
            let state = &mut self.files[file.index()];
            if index.producer(file).is_some() {
                // An output that this folder has, or had, is put right even if no target needs it.
                state.wanted |= state.disk.is_some()
                    || self.journal.get(table::FILES, path.as_bytes()).is_some();
                state.is_not_a_file = matches!(observed, Ok(FileStatus::Other(_)));
                continue;
            }
            let (path, node) = match &observed {
                Ok(FileStatus::File(snapshot)) => {
                    state.expected = Some(snapshot.into());
                    continue;
                }
                _ => (path.into(), node.clone()),
            };
            return Err(match observed {
                Ok(FileStatus::Missing) => Error::MissingInput { path, node },
                Ok(_) => Error::NotAFile { path, node },
                Err(cause) => Error::UnreadableInput { path, node, cause },
            });
        }
        Ok(())
    }

    fn accept_provided(&mut self, file: FileId) -> bool {
        let (path, state) = (self.index.path(file), &mut self.files[file.index()]);
        if self.index.producer(file).is_none()
            && self.host.provides(path)
            && let Some(&digest) = self.index.graph.digests.get(path)
        {
            state.provided = true;
            let mut expected = Artifact::default();
            (expected.content.digest, expected.mode) = (digest, 0o666);
            state.expected = Some(expected);
        }
        state.provided
    }

    pub fn set_disk(&mut self, file: FileId, snapshot: Snapshot) {
        self.files[file.index()].disk = Some(snapshot);
        if snapshot.settled {
            snapshot.remember(self.index.path(file), self.journal);
        } else {
            self.unsettled.push_back(file);
        }
    }

    /// This build has just written an output, which may also be part of a tool.
    pub fn set_written(&mut self, file: FileId, snapshot: Snapshot) {
        self.set_disk(file, snapshot);
        self.tools.note_written(self.index.path(file));
    }

    /// Makes `kept` the node's last result in this folder.
    pub fn save(&mut self, id: NodeId, recipe: &[u8], kept: &Kept) {
        if let Some(footprint) = kept.footprint() {
            self.observed.remember(footprint, self.journal);
        }
        LastResult::save(self.journal, self.index, id, recipe, kept);
    }

    /// Files a result in the store, unless caching is off.
    pub fn publish(&self, id: NodeId, key: Key, kept: &Kept) {
        if !kept.result.restorable || self.options.no_cache {
        } else if let Some(observed) = kept.to_observed() {
            self.observed.file(key, &observed);
        } else if !matches!(kept.basis, Basis::Unobserved) {
            (self.cache()).publish(key, self.index.node(id).depfile.is_some(), &kept.result);
        }
    }

    /// Whether a node that was made again for a lost output has come out differently. Its readers may
    /// have been served for the old contents, and the next build must then look them up again.
    pub fn contradicts(&self, id: NodeId, result: &NodeResult) -> bool {
        let mut outputs = self.index.outputs(id).iter().zip(&result.outputs);
        let expected = |file: &FileId| self.files[file.index()].expected;
        outputs.any(|(file, new)| expected(file).is_some_and(|old| old.content != new.content))
    }

    /// Where the folder keeps a long text that the node printed.
    fn printed_file(&self, id: NodeId) -> PathBuf {
        let output = Digest::of(self.index.node(id).outputs[0].as_bytes());
        self.lock.state_dir().join(format!("printed-{output:.16}"))
    }

    pub fn keep_printed(&self, id: NodeId, text: &Transcript) -> Printed {
        let store = Some(self.store).filter(|_| !self.options.no_cache);
        Printed::keep(text, store, Some(&self.printed_file(id)))
    }

    pub fn open_printed(&self, id: NodeId, printed: &Printed) -> Option<Transcript> {
        printed.open(
            self.store,
            || Some(self.printed_file(id)),
            self.lock.state_dir(),
        )
    }

    /// Takes `result` as what the node's outputs should hold.
    pub fn expect(&mut self, id: NodeId, result: &NodeResult) {
        for (file, &output) in self.index.outputs(id).iter().zip(&result.outputs) {
            let state = &mut self.files[file.index()];
            state.expected = Some(output);
            state.restorable = result.restorable && !state.is_not_a_file;
        }
    }

    /// Makes a built file hold what it should, from the store if need be. Returns whether it does.
    pub fn put_in_place(&mut self, file: FileId) -> bool {
        let (path, state) = (self.index.path(file), self.files[file.index()]);
        if state.is_in_place() {
            return true;
        }
        let expected = state.expected.filter(|_| state.restorable);
        let restored = expected.and_then(|expected| self.cache().restore(path, &expected));
        restored
            .map(|snapshot| self.set_written(file, snapshot))
            .is_some()
    }

    /// Writes a provided input, unless the disk has it already.
    pub fn write_provided(&mut self, file: FileId) -> Result<(), String> {
        let path = self.index.path(file);
        if !self.files[file.index()].is_in_place()
            && let Ok(FileStatus::File(snapshot)) = self.folder.observe(path, self.journal)
        {
            self.set_disk(file, snapshot);
        }
        let state = self.files[file.index()];
        let Some(expected) = state.expected.filter(|_| !state.is_in_place()) else {
            return Ok(());
        };
        let failed = |cause: io::Error| format!("cannot write its input `{path}`: {cause}");
        let bytes = self.host.provide(path).map_err(failed)?;
        if Digest::of(&bytes) != expected.content.digest {
            return Err(format!(
                "the bytes provided for `{path}` do not have the digest that the graph states"
            ));
        }
        let written = expected.write(self.folder, path, |sink| sink.write_all(&bytes));
        self.set_disk(file, written.map_err(failed)?);
        Ok(())
    }
}
