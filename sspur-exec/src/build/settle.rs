//! Makes stamps trustworthy once the tick of their writing has passed, and lists a build's witnesses.

use super::workspace::Workspace;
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
    pub fn witnesses(&mut self, targets: &[FileId]) -> Option<Vec<Witness>> {
        let (index, folder) = (self.index, self.folder);
        let witness = |path: &str, snapshot: &mut Snapshot| {
            snapshot.stamp.wait_until_settled();
            folder.settle(path, snapshot);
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
        let mut witnesses = Vec::new();
        for &file in sources.iter().chain(targets) {
            if let Some(snapshot) = &mut self.files[file.index()].disk {
                witnesses.push(witness(index.path(file), snapshot)?);
            }
        }
        for (path, snapshot) in &mut self.discovered {
            if let Some(snapshot) = snapshot {
                witnesses.push(witness(path, snapshot)?);
            }
        }
        for tool in &self.tools.used {
            witnesses.extend(tool.settled.then_some(&tool.witnesses)?.iter().cloned());
        }
        // Tools share libraries. Two different stamps of one path both stay, and one of them fails.
        witnesses.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        witnesses.dedup();
        Some(witnesses)
    }
}
