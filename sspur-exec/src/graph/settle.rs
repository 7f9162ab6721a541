//! Hashes again the files that were first hashed in the clock tick of their writing, so that their
//! stamps can be trusted from then on. Also lists the files that a finished build depends on.

use super::workspace::Workspace;
use crate::folder::depfile::path_of;
use crate::folder::{Observed, Snapshot};
use sspur_graph::FileId;
use std::path::Path;

impl Workspace<'_> {
    /// Settles the files whose tick has passed. With `all`, the journal also learns that the others exist.
    pub fn settle(&mut self, all: bool) {
        while let Some(&file) = self.unsettled.front() {
            if let Some(snapshot) = &mut self.files[file.index()].disk {
                if !all && !snapshot.stamp.is_settled() {
                    return;
                }
                self.folder.settle(self.index.path(file), snapshot);
                snapshot.remember(self.index.path(file), self.journal);
            }
            self.unsettled.pop_front();
        }
    }

    /// The tools, sources and targets of a finished build. For the executor's own shortcut they
    /// include every output, since the next build must restore any that was changed.
    pub fn observed(&mut self, targets: &[FileId]) -> Observed {
        let (index, folder) = (self.index, self.folder);
        let is_source =
            |file: &FileId| index.producer(*file).is_none() && !self.files[file.index()].provided;
        let mut files: Vec<_> = (0..self.files.len() as u32)
            .map(FileId)
            .filter(is_source)
            .collect();
        match self.options.request {
            Some(_) => files.extend(self.needed_nodes().flat_map(|id| index.outputs(id))),
            None => files.extend(targets),
        }
        let mut observed = Observed::default();
        for tool in &self.tools.used {
            observed.extend(&tool.observed);
        }
        // Tools share libraries.
        observed.forget_repeats();
        let mut add = |path: &Path, mut snapshot: Option<&mut Snapshot>| {
            if let Some(snapshot) = &mut snapshot
                && !snapshot.settled
                && snapshot.stamp.wait_until_settled()
            {
                folder.settle(path, snapshot);
            }
            observed.add(folder.path().join(path), snapshot.as_deref());
        };
        for file in files {
            let disk = self.files[file.index()].disk.as_mut();
            if disk.is_some() || index.producer(file).is_some() {
                add(index.path(file).as_ref(), disk);
            }
        }
        for (path, snapshot) in &mut self.discovered {
            if snapshot.is_some() {
                add(&path_of(path), snapshot.as_mut());
            }
        }
        self.observed.report(&mut observed);
        for &alias in self.spellings.aliases.keys() {
            observed.note_settled(&folder.path().join(index.path(alias)));
        }
        observed
    }
}
