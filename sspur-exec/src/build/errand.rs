//! What a worker thread does for nodes on other machines: asks for results, fetches files, or waits for a command.

use super::job::Worker;
use super::outputs;
use crate::files::Snapshot;
use crate::remote::{Found, Held, Input, Local, Question, Remote, Task};
use sspur_graph::{FileId, NodeId};
use std::io::Write;

pub(super) enum Errand<'a> {
    LookUp(Vec<NodeId>, Vec<Question<'a>>),
    Download(Vec<NodeId>, Vec<(FileId, Held)>),
    Execute(NodeId, Box<Task<'a>>),
}

/// What an errand brought back.
pub(super) struct Haul {
    /// The nodes that waited for it.
    pub nodes: Vec<NodeId>,
    /// For as many of them as got an answer.
    pub found: Vec<Option<Found>>,
    pub executed: bool,
    /// Outputs that are now in place.
    pub placed: Vec<(FileId, Snapshot)>,
}

impl Worker<'_> {
    pub fn run_errand(
        &self,
        remote: &Remote,
        errand: Errand,
        interrupted: &dyn Fn() -> bool,
    ) -> Haul {
        let read = &|input: &Input| self.read(input);
        let local = Local { read, interrupted };
        let executed = matches!(errand, Errand::Execute(..));
        let (nodes, found, placed) = match errand {
            Errand::LookUp(nodes, questions) => {
                (nodes, remote.look_up(&questions, local), Vec::new())
            }
            Errand::Download(nodes, files) => {
                (nodes, Vec::new(), self.download(remote, files, local))
            }
            Errand::Execute(id, task) => (vec![id], vec![remote.execute(&task, local)], Vec::new()),
        };
        Haul {
            nodes,
            found,
            executed,
            placed,
        }
    }

    /// A file's bytes, from wherever this machine has them.
    pub fn read(&self, input: &Input) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        if self.host.provides(input.path) {
            return Some(self.host.provide(input.path).ok()?.into_owned());
        }
        if (self.store).is_some_and(|store| store.read_blob(input.content.digest, &mut bytes)) {
            return Some(bytes);
        }
        let path = self.folder.path().join(input.path);
        path.is_file().then(|| std::fs::read(path).ok())?
    }

    /// Each file goes to the path that the graph declares, whatever the server calls it.
    fn download(
        &self,
        remote: &Remote,
        files: Vec<(FileId, Held)>,
        local: Local,
    ) -> Vec<(FileId, Snapshot)> {
        let (files, held): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        let mut placed = Vec::new();
        remote.download(&held, local, |position, bytes| {
            let (file, output) = (files[position], held[position].output());
            if let Some(store) = self.store {
                let private = output.mode & 0o004 == 0;
                store.put_blob(output.content.digest, output.size, private, &mut &bytes[..]);
            }
            // If it cannot be written, its command runs here and reports why.
            let path = self.index.path(file);
            let written = outputs::replace(self.folder, path, output, |sink| sink.write_all(bytes));
            placed.extend(written.ok().map(|snapshot| (file, snapshot)));
        });
        self.store.inspect(|store| store.flush());
        placed
    }
}
