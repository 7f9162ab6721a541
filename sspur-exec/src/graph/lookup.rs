//! Decides whether a node's result is known already, and if it is not, says why.

use super::Error;
use super::last_result::LastResult;
use super::workspace::Workspace;
use crate::folder::depfile::path_of;
use crate::report::Reason;
use crate::results::{Artifact, NodeResult};
use crate::tool::Identity;
use sspur_graph::key::{self, Change};
use sspur_graph::{Content, FileId, Key, NodeId, Text};
use std::sync::Arc;

pub(super) enum Lookup {
    /// The folder's last result still holds, though its outputs may not be in place.
    Remembered(NodeResult),
    Stored(NodeResult, Vec<Reason>),
    Unknown(Vec<Reason>),
    /// A depfile named an output of this node, which has no result yet.
    After(NodeId),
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

    pub fn look_up(&mut self, id: NodeId) -> Result<Lookup, Error> {
        self.write_recipe(id)?;
        let mut reasons = Vec::new();
        if let Some(LastResult {
            recipe,
            result: last,
        }) = self.last_result(id)
        {
            let same_recipe = recipe == self.recipe;
            let changes = (!same_recipe).then(|| key::changes(recipe, &self.recipe));
            reasons = changes.into_iter().flatten().map(Reason::Changed).collect();
            for (path, content) in &last.discovered {
                match self.discovered_content(path) {
                    Err(producer) => return Ok(Lookup::After(producer)),
                    Ok(now) if now != Some(*content) => reasons.push(Reason::Changed(
                        Change::Input(path.replace('\0', "").into()),
                    )),
                    Ok(_) => {}
                }
            }
            if same_recipe && reasons.is_empty() && !self.options.no_cache {
                if self.renew {
                    self.cache().mark_as_used(Key::of(&self.recipe), &last);
                }
                return Ok(Lookup::Remembered(last));
            }
        } else {
            reasons.push(Reason::NeverBuilt);
        }
        if self.options.no_cache {
            return Ok(Lookup::Unknown(vec![Reason::CacheOff]));
        }
        Ok(match self.fetch(id) {
            Some(result) => Lookup::Stored(result, reasons),
            None => Lookup::Unknown(reasons),
        })
    }

    fn fetch(&mut self, id: NodeId) -> Option<NodeResult> {
        let (key, has_depfile) = (Key::of(&self.recipe), self.index.node(id).depfile.is_some());
        let found = self.cache().look_up(key, has_depfile, |path| {
            self.discovered_content(path).ok()?
        });
        found.filter(|result| result.outputs.len() == self.index.outputs(id).len())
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
                && let Ok(Lookup::Remembered(result) | Lookup::Stored(result, _)) = self.look_up(id)
            {
                self.expect(id, &result);
                held[id.index()] = (index.outputs(id).iter()).all(|&file| self.is_obtainable(file));
            }
        }
        held
    }
}
