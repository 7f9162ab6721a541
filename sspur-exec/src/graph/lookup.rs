//! Decides whether a node's result is known already, and if it is not, says why.

use super::last_result::{Basis, Kept, LastResult, remembered_edges};
use super::undeclared::Verdict;
use super::workspace::{Watch, Workspace};
use super::{Error, Observe};
use crate::folder::depfile::path_of;
use crate::footprint::{Decline, Sharing};
use crate::process::observe;
use crate::report::Reason;
use crate::results::{Artifact, NodeResult};
use crate::tool::Identity;
use rustc_hash::FxHashSet;
use sspur_graph::key::{self, Change};
use sspur_graph::{Content, FileId, Key, NodeId, Text};
use std::sync::Arc;

pub(super) enum Lookup {
    /// The folder's last result still holds, though its outputs may not be in place.
    Remembered(Kept),
    Stored(Kept, Vec<Reason>),
    Unknown(Vec<Reason>),
    /// It may read an output of this node, which has no result yet, without declaring it.
    After(NodeId),
    /// These outputs must be unpacked first.
    Needs(Vec<FileId>),
}

impl Workspace<'_> {
    /// Leaves the node's recipe in `self.recipe`. Its inputs must have their expected contents.
    pub fn write_recipe(&mut self, id: NodeId) -> Result<Arc<Identity>, Error> {
        let tool = self.tools.identity(self.index.node(id), self.journal)?;
        key::write_recipe(&mut self.recipe, self.index, id, tool.digest, |file| {
            self.files[file.index()].content()
        });
        Ok(tool)
    }

    /// Unless it `may_wait`, a result that rests on an output which is yet to be made counts as none.
    pub fn look_up(&mut self, id: NodeId, may_wait: bool) -> Result<Lookup, Error> {
        self.write_recipe(id)?;
        if let Some(producer) = self.remembered_producer(id).filter(|_| may_wait) {
            return Ok(Lookup::After(producer));
        }
        let mut reasons = Vec::new();
        if let Some(LastResult { recipe, kept }) = self.last_result(id) {
            let same_recipe = recipe == self.recipe;
            let changes = (!same_recipe).then(|| key::changes(recipe, &self.recipe));
            reasons = changes.into_iter().flatten().map(Reason::Changed).collect();
            match self.check(id, &kept, may_wait, &mut reasons) {
                Some(wait) if same_recipe || kept.footprint().is_none() => return Ok(wait),
                _ => {}
            }
            if !self.may_keep(id, &kept.basis) {
                reasons.push(Reason::NotObserved);
            }
            if same_recipe && reasons.is_empty() && !self.options.no_cache {
                if self.renew {
                    let key = Key::of(&self.recipe);
                    self.cache().mark_as_used(key, &kept.result);
                    kept.footprint()
                        .inspect(|footprint| self.observed.mark_as_used(key, footprint));
                }
                return Ok(Lookup::Remembered(kept));
            }
        } else {
            reasons.push(Reason::NeverBuilt);
        }
        if self.options.no_cache {
            return Ok(Lookup::Unknown(vec![Reason::CacheOff]));
        }
        Ok(self.fetch(id, may_wait, reasons))
    }

    /// A node that has no result yet, and whose output this one has used before.
    fn remembered_producer(&self, id: NodeId) -> Option<NodeId> {
        let edges = (self.watch(id) != Watch::Vouched)
            .then(|| remembered_edges(self.journal, self.index, id));
        let built = edges
            .iter()
            .flatten()
            .filter_map(|path| self.built_here(path));
        let mut pending = built.filter(|(file, producer)| {
            *producer != id && self.files[file.index()].expected.is_none()
        });
        Some(pending.next()?.1)
    }

    /// Whether a last result that rests on `basis` is as sure as a run would be now.
    fn may_keep(&self, id: NodeId, basis: &Basis) -> bool {
        match (basis, self.watch(id)) {
            (Basis::Cluster, Watch::Observed) => self.options.observe != Observe::All,
            (Basis::Vouched | Basis::Unobserved, Watch::Observed) => observe::probe().is_err(),
            (Basis::Observed(footprint), Watch::Off) => {
                !matches!(footprint.sharing, Sharing::Never(Decline::Setuid(_)))
            }
            (Basis::Observed(footprint), Watch::Observed) => {
                !footprint.is_of_batch || self.options.observe != Observe::All
            }
            _ => true,
        }
    }

    /// Adds to `reasons` what has changed of the files that a result rests on besides its recipe, or
    /// says what has to be waited for.
    pub fn check(
        &mut self,
        id: NodeId,
        kept: &Kept,
        may_wait: bool,
        reasons: &mut Vec<Reason>,
    ) -> Option<Lookup> {
        let index = self.index;
        let pending = |producer| Reason::InputPending(index.node(producer).outputs[0].clone());
        for (path, content) in &kept.result.discovered {
            match self.discovered_content(path) {
                Err(producer) if may_wait => return Some(Lookup::After(producer)),
                Err(producer) => reasons.push(pending(producer)),
                Ok(now) if now != Some(*content) => reasons.push(Reason::Changed(Change::Input(
                    path.replace('\0', "").into(),
                ))),
                Ok(_) => {}
            }
        }
        match self.judge(id, kept.footprint()?) {
            Verdict::Holds => {}
            Verdict::After(producer) if may_wait => return Some(Lookup::After(producer)),
            Verdict::After(producer) => reasons.push(pending(producer)),
            Verdict::Needs(files) => return Some(Lookup::Needs(files)),
            Verdict::Differs(changes) if changes.is_empty() => reasons.push(Reason::NotObserved),
            Verdict::Differs(changes) => {
                let named: FxHashSet<_> = (reasons.iter())
                    .filter_map(|reason| match reason {
                        Reason::Changed(Change::Input(path) | Change::InputMode(path)) => {
                            Some(path.clone())
                        }
                        _ => None,
                    })
                    .collect();
                let further = changes
                    .iter()
                    .filter(|(fact, _)| !named.contains(&fact.path));
                reasons.extend(further.map(|(fact, now)| fact.reason(now)));
            }
        }
        None
    }

    fn fetch(&mut self, id: NodeId, may_wait: bool, reasons: Vec<Reason>) -> Lookup {
        let (key, watch, index) = (Key::of(&self.recipe), self.watch(id), self.index);
        let fits = |result: &NodeResult| result.outputs.len() == index.outputs(id).len();
        let candidates = (watch == Watch::Observed).then(|| self.observed.candidates(key));
        for kept in candidates.into_iter().flatten().map(Kept::from) {
            let mut changes = Vec::new();
            match self.check(id, &kept, may_wait, &mut changes) {
                Some(wait) if changes.is_empty() => return wait,
                None if changes.is_empty()
                    && fits(&kept.result)
                    && self.may_keep(id, &kept.basis) =>
                {
                    return Lookup::Stored(kept, reasons);
                }
                _ => {}
            }
        }
        let basis = match watch {
            Watch::Vouched => Basis::Vouched,
            _ if self.has_cluster() => Basis::Cluster,
            _ => return Lookup::Unknown(reasons),
        };
        let has_depfile = index.node(id).depfile.is_some();
        let found = (self.cache()).look_up(key, has_depfile, |path| {
            self.discovered_content(path).ok()?
        });
        match found.filter(fits) {
            Some(result) => Lookup::Stored(Kept { result, basis }, reasons),
            None => Lookup::Unknown(reasons),
        }
    }

    /// What a discovered input holds now, or the node that has yet to produce it.
    pub fn discovered_content(&mut self, path: &Text) -> Result<Option<Content>, NodeId> {
        if let Some((file, producer)) = self.built_here(path) {
            let expected = self.files[file.index()].expected.ok_or(producer)?;
            return Ok(Some(expected.content));
        }
        if !self.discovered.contains_key(path) {
            let status = self.folder.observe(path_of(path), self.journal);
            let snapshot = status.ok().and_then(|status| status.file().copied());
            snapshot.inspect(|snapshot| snapshot.remember(path_of(path), self.journal));
            self.discovered.insert(path.clone(), snapshot);
        }
        Ok(self.discovered[path].map(|snapshot| snapshot.content))
    }

    /// The file at `path` and its producer, if this build has one for it.
    pub fn built_here(&self, path: &str) -> Option<(FileId, NodeId)> {
        let file = self.index.file(path)?;
        let producer = self.index.producer(file)?;
        self.needed[producer.index()].then_some((file, producer))
    }

    /// Whether a built file is in place or the store lists it.
    pub fn is_obtainable(&self, file: FileId) -> bool {
        let state = &self.files[file.index()];
        let stored =
            |output: Artifact| output.size == 0 || self.store.has_blob(output.content.digest);
        state.is_in_place() || state.restorable && state.expected.is_some_and(stored)
    }

    /// For each node, whether it and all before it have results whose outputs can be had.
    pub fn probe(&mut self) -> Vec<bool> {
        let index = self.index;
        let mut held = vec![false; self.needed.len()];
        for &id in index.order() {
            if (index.dependencies(id)).all(|producer| held[producer.index()])
                && let Ok(Lookup::Remembered(kept) | Lookup::Stored(kept, _)) =
                    self.look_up(id, false)
            {
                self.expect(id, &kept.result);
                held[id.index()] = (index.outputs(id).iter()).all(|&file| self.is_obtainable(file));
            }
        }
        held
    }
}
