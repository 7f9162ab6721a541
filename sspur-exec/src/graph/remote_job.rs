//! What a worker thread does for nodes on other machines: asks for results, fetches files, or waits for a command.

use super::job::Worker;
use crate::folder::Snapshot;
use crate::process::Runner;
use crate::results::remote::{
    CacheQuery, Input, LocalSide, Remote, RemoteFile, RemoteResult, Task,
};
use sspur_graph::FileId;
use std::io::Write;

pub(super) enum RemoteJob<'a> {
    LookUp(Vec<CacheQuery<'a>>),
    /// A side file has no id, and goes only to the store.
    Download(Vec<(Option<FileId>, RemoteFile)>),
    Execute(Box<Task<'a>>),
}

/// What a [`RemoteJob`] brought back.
pub(super) enum RemoteDone {
    /// An answer for each query, or none at all if the server failed.
    LookedUp(Vec<Option<RemoteResult>>),
    /// The outputs that are now in place.
    Downloaded(Vec<(FileId, Snapshot)>),
    Executed(Option<Box<RemoteResult>>),
}

impl Worker<'_> {
    pub fn run_remote(&self, remote: &Remote, job: RemoteJob, runner: &Runner) -> RemoteDone {
        let (read, interrupted) = (&|input: &Input| self.read(input), &|| runner.interrupted());
        let local = LocalSide { read, interrupted };
        match job {
            RemoteJob::LookUp(queries) => RemoteDone::LookedUp(remote.look_up(&queries, local)),
            RemoteJob::Download(files) => RemoteDone::Downloaded(self.fetch(remote, files, local)),
            RemoteJob::Execute(task) => {
                RemoteDone::Executed(remote.execute(&task, local).map(Box::new))
            }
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
    fn fetch(
        &self,
        remote: &Remote,
        files: Vec<(Option<FileId>, RemoteFile)>,
        local: LocalSide,
    ) -> Vec<(FileId, Snapshot)> {
        let (files, held): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        let mut placed = Vec::new();
        remote.download(&held, local, |position, bytes| {
            let (file, output) = (files[position], held[position].output());
            self.cache
                .inspect(|cache| cache.put_bytes(output, &mut &bytes[..]));
            let Some(file) = file else { return };
            // If it cannot be written, its command runs here and reports why.
            let path = self.index.path(file);
            let written = output.write(self.folder, path, |sink| sink.write_all(bytes));
            placed.extend(written.ok().map(|snapshot| (file, snapshot)));
        });
        self.cache.inspect(|cache| cache.store.flush());
        placed
    }
}
