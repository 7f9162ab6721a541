//! Checks a footprint within a build, where some of its paths are outputs that may not be made or unpacked yet.

use super::spellings::parent;
use super::workspace::Workspace;
use crate::footprint::{Declared, Fact, State};
use crate::results::observed::{Footprint, Hints};
use rustc_hash::{FxHashMap, FxHashSet};
use sspur_graph::{FileId, NodeId, Text};

/// What a build has found out about edges that the graph lacks.
#[derive(Default)]
pub(super) struct Learned {
    /// For each node, the outputs that must be in place before it runs, besides its inputs.
    pub inputs: FxHashMap<NodeId, Vec<FileId>>,
    /// The pairs of a node and such an output.
    pub pairs: FxHashSet<(NodeId, FileId)>,
    /// Which node made each side file, of those that have a result.
    pub side_files: FxHashMap<Text, NodeId>,
    /// Pairs of a node and one that it is known to come after.
    follows: FxHashSet<(NodeId, NodeId)>,
    outputs_by_folder: Option<FxHashMap<Text, Vec<FileId>>>,
}

impl Learned {
    /// Says whether this is news.
    pub fn add(&mut self, id: NodeId, file: FileId) -> bool {
        let is_new = self.pairs.insert((id, file));
        if is_new {
            self.inputs.entry(id).or_default().push(file);
        }
        is_new
    }
}

pub(super) enum Verdict {
    Holds,
    /// The facts that do not hold, each with what is there instead. Empty if facts have been lost.
    Differs(Vec<(Fact, State)>),
    /// All else holds, but this node has yet to make a file that was read.
    After(NodeId),
    /// These outputs must be unpacked first, as their folder was listed.
    Needs(Vec<FileId>),
}

/// Whether a command has to come after the node that makes a file. Listing a folder often means
/// asking about each file in it, and neither makes an edge.
pub(super) fn makes_edge(fact: &Fact, listed: &FxHashSet<Text>) -> bool {
    !matches!(fact.state, State::Metadata(..))
        && (fact.opened || !listed.contains(parent(&fact.path)))
}

impl Workspace<'_> {
    /// Gives `work` what the graph says of node `id`.
    pub fn with_declared<T>(&self, id: NodeId, work: impl FnOnce(&Declared) -> T) -> T {
        super::job::with_declared(self.index, self.spellings, &[id], &[], work)
    }

    pub fn judge(&mut self, id: NodeId, footprint: &Footprint) -> Verdict {
        let (index, spellings, files) = (self.index, self.spellings, &self.files);
        let (mut pending, mut listed) = (Vec::new(), FxHashSet::default());
        let state = &mut |fact: &Fact| {
            if let State::Listed(_) = fact.state {
                listed.insert(fact.path.clone());
                return None;
            }
            let file = spellings.file(index, &fact.path)?;
            let known = &files[file.index()];
            if let State::Metadata(..) = fact.state {
                // An output has whatever time it was made or restored at.
                return index.producer(file).map(|_| fact.state.clone());
            }
            match (known.expected, index.producer(file)) {
                (None, Some(producer)) if producer != id => {
                    pending.push((fact.clone(), producer));
                    Some(fact.state.clone())
                }
                (Some(expected), producer) if producer.is_some() || known.provided => {
                    (!matches!(fact.state, State::Link(_))).then_some(State::File(expected.content))
                }
                _ => None,
            }
        };
        let journal = Some(&mut *self.journal);
        let check = |declared: &Declared| {
            self.observed
                .changes(footprint, declared, &mut Hints { journal, state })
        };
        let Some(mut changes) = super::job::with_declared(index, spellings, &[id], &[], check)
        else {
            return Verdict::Differs(Vec::new());
        };
        let mut unpacked = self.unpacked_in(id, &listed);
        unpacked.retain(|&file| !self.learned.pairs.contains(&(id, file)));
        if !unpacked.is_empty() && !self.options.dry_run {
            return Verdict::Needs(unpacked);
        }
        let mut after = None;
        for (fact, producer) in pending {
            if makes_edge(&fact, &listed) && !self.comes_after(producer, id, true) {
                after.get_or_insert(producer);
                continue;
            }
            // A read that closes a cycle is reported when the command has made it again.
            let now = self.observed.state(&fact.path);
            if fact.opened || now != fact.state {
                changes.push((fact, now));
            }
        }
        match after {
            _ if !changes.is_empty() => Verdict::Differs(changes),
            Some(producer) => Verdict::After(producer),
            None => Verdict::Holds,
        }
    }

    /// The outputs in these folders that other nodes have as results, and that are not on disk.
    pub fn unpacked_in(&mut self, id: NodeId, folders: &FxHashSet<Text>) -> Vec<FileId> {
        if folders.is_empty() {
            return Vec::new();
        }
        let outputs = (self.learned.outputs_by_folder)
            .get_or_insert_with(|| self.spellings.outputs_by_folder(self.index));
        let is_absent = |file: &FileId| {
            let state = &self.files[file.index()];
            state.expected.is_some()
                && state.disk.is_none()
                && self.index.producer(*file) != Some(id)
        };
        let files = folders
            .iter()
            .filter_map(|folder| outputs.get(folder))
            .flatten();
        files.copied().filter(is_absent).collect()
    }

    /// Whether a folder that the node was found to list holds an output of one that does not wait for it.
    pub fn has_unordered_output(&mut self, id: NodeId, folder: &str) -> bool {
        let outputs = self
            .learned
            .outputs_by_folder
            .as_ref()
            .and_then(|all| all.get(folder));
        let producers = outputs
            .into_iter()
            .flatten()
            .filter_map(|&file| self.index.producer(file));
        (Vec::from_iter(producers).into_iter())
            .any(|producer| !self.comes_after(producer, id, true))
    }

    /// Whether `later` waits for `earlier` by the graph's edges, and with `learned` by those found in this build.
    pub fn comes_after(&mut self, later: NodeId, earlier: NodeId, learned: bool) -> bool {
        let (mut stack, mut seen) = (vec![later], FxHashSet::default());
        while let Some(id) = stack.pop() {
            if id == earlier || self.learned.follows.contains(&(id, earlier)) {
                self.learned
                    .follows
                    .extend((!learned).then_some((later, earlier)));
                return true;
            }
            let more = self
                .learned
                .inputs
                .get(&id)
                .filter(|_| learned)
                .into_iter()
                .flatten();
            let more = more.filter_map(|&file| self.index.producer(file));
            stack.extend(
                self.index
                    .dependencies(id)
                    .chain(more)
                    .filter(|&next| seen.insert(next)),
            );
        }
        false
    }
}
