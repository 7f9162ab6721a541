//! Makes stamps trustworthy once the tick of their writing has passed, and lists a build's witnesses.

use super::workspace::Workspace;
use crate::depfile::path_of;
use crate::files::Snapshot;
use crate::stamp::Witness;
use sspur_graph::FileId;

impl Workspace<'_> {
    /// Hashes again the files whose tick has passed. With `all`, the others are noted as present.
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

    /// The tools, sources and targets of a finished build, or `None` if a change to one could go unseen.
    /// For the executor's own shortcut, which must put any output right, they include all outputs.
    pub fn witnesses(&mut self, targets: &[FileId]) -> Option<Vec<Witness>> {
        let (index, folder) = (self.index, self.folder);
        let witness = |path: &str, snapshot: &mut Snapshot| {
            let path = &*path_of(path);
            if !snapshot.settled && snapshot.stamp.wait_until_settled() {
                folder.settle(path, snapshot);
            }
            snapshot.settled.then(|| Witness {
                path: folder.path().join(path),
                stamp: Some(snapshot.stamp),
            })
        };
        let is_source =
            |file: &FileId| index.producer(*file).is_none() && !self.files[file.index()].provided;
        let sources: Vec<_> = (0..self.files.len() as u32)
            .map(FileId)
            .filter(is_source)
            .collect();
        let outputs: Vec<_> = match self.options.request {
            Some(_) => self
                .needed_nodes()
                .flat_map(|id| index.outputs(id))
                .copied()
                .collect(),
            None => targets.into(),
        };
        let mut witnesses = Vec::new();
        for file in sources.into_iter().chain(outputs) {
            match &mut self.files[file.index()].disk {
                Some(snapshot) => witnesses.push(witness(index.path(file), snapshot)?),
                None if index.producer(file).is_some() => {
                    witnesses.push(Witness {
                        path: folder.path().join(index.path(file)),
                        stamp: None,
                    });
                }
                None => {}
            }
        }
        for (path, snapshot) in &mut self.discovered {
            if let Some(snapshot) = snapshot {
                witnesses.push(witness(path, snapshot)?);
            }
        }
        let mut of_tools = Vec::new();
        for tool in &self.tools.used {
            of_tools.extend(tool.settled.then_some(&tool.witnesses)?);
        }
        // Tools share libraries. Two different stamps of one path both stay, and one of them fails.
        of_tools.sort_by_key(|witness| witness.path.as_os_str());
        of_tools.dedup();
        witnesses.extend(of_tools.into_iter().cloned());
        Some(witnesses)
    }
}
