//! What a worker thread does for nodes on other machines: asks for results, fetches files, or waits for a command.

use super::job::Worker;
use crate::folder::{Snapshot, outputs};
use crate::results::remote::{
    CacheQuery, Input, LocalSide, Remote, RemoteFile, RemoteResult, Task,
};
use sspur_graph::{FileId, NodeId};
use std::io::Write;

pub(super) enum RemoteJob<'a> {
    LookUp(Vec<NodeId>, Vec<CacheQuery<'a>>),
    Download(Vec<NodeId>, Vec<(FileId, RemoteFile)>),
    Execute(NodeId, Box<Task<'a>>),
}

/// What a [`RemoteJob`] brought back.
pub(super) struct RemoteDone {
    /// The nodes that waited for it.
    pub nodes: Vec<NodeId>,
    /// For as many of them as got an answer.
    pub found: Vec<Option<RemoteResult>>,
    pub executed: bool,
    /// Outputs that are now in place.
    pub placed: Vec<(FileId, Snapshot)>,
}

impl Worker<'_> {
    pub fn run_remote(
        &self,
        remote: &Remote,
        remote_job: RemoteJob,
        interrupted: &dyn Fn() -> bool,
    ) -> RemoteDone {
        let read = &|input: &Input| self.read(input);
        let local = LocalSide { read, interrupted };
        let executed = matches!(remote_job, RemoteJob::Execute(..));
        let (nodes, found, placed) = match remote_job {
            RemoteJob::LookUp(nodes, queries) => {
                (nodes, remote.look_up(&queries, local), Vec::new())
            }
            RemoteJob::Download(nodes, files) => {
                (nodes, Vec::new(), self.download(remote, files, local))
            }
            RemoteJob::Execute(id, task) => {
                (vec![id], vec![remote.execute(&task, local)], Vec::new())
            }
        };
        RemoteDone {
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
        if (self.cache).is_some_and(|cache| cache.store.read_blob(input.content.digest, &mut bytes))
        {
            return Some(bytes);
        }
        let path = self.folder.path().join(input.path);
        path.is_file().then(|| std::fs::read(path).ok())?
    }

    /// Each file goes to the path that the graph declares, whatever the server calls it.
    fn download(
        &self,
        remote: &Remote,
        files: Vec<(FileId, RemoteFile)>,
        local: LocalSide,
    ) -> Vec<(FileId, Snapshot)> {
        let (files, held): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        let mut placed = Vec::new();
        remote.download(&held, local, |position, bytes| {
            let (file, output) = (files[position], held[position].output());
            self.cache
                .inspect(|cache| cache.put_bytes(output, &mut &bytes[..]));
            // If it cannot be written, its command runs here and reports why.
            let path = self.index.path(file);
            let written = outputs::replace(
                self.folder,
                path,
                output.content.digest,
                output.mode,
                |sink| sink.write_all(bytes),
            );
            placed.extend(written.ok().map(|snapshot| (file, snapshot)));
        });
        self.cache.inspect(|cache| cache.store.flush());
        placed
    }
}
