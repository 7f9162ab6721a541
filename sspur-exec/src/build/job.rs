//! What a worker thread does: runs one command for one or more nodes, and checks and stores what it made.

use super::Host;
use super::outputs::{self, SetAside, UndoLog};
use crate::files::{Folder, Observed, Snapshot};
use crate::process::{self, Runner, Transcript};
use crate::stamp::FileTime;
use crate::store::Store;
use crate::tool::Identity;
use sspur_graph::{FIXED_PATH, FileId, Index, NodeId, Text, normalize};
use std::os::unix::process::ExitStatusExt;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(super) struct Member {
    pub id: NodeId,
    pub recipe: Vec<u8>,
    /// The inputs on disk, as the recipe has them.
    pub inputs: Vec<(FileId, Snapshot)>,
}

pub(super) struct Job {
    pub members: Vec<Member>,
    pub tool: Arc<Identity>,
    /// Files that changed before this time did so before the job.
    pub fence: FileTime,
}

/// What a member's successful command left.
pub(super) struct Made {
    pub member: Member,
    pub outputs: Vec<Snapshot>,
    pub restorable: bool,
    pub discovered: Vec<Text>,
    /// Why the outputs cannot be taken as the result of the recipe.
    pub doubt: Option<String>,
}

pub(super) enum Failure {
    Interrupted,
    OutOfMemory(String),
    /// A batch printed something, and no one can tell for which member.
    Unattributed,
    Other(String),
}

/// What running a job took and printed.
pub(super) struct Measured {
    pub started: Instant,
    pub tick: FileTime,
    pub wall: Duration,
    pub cpu: Duration,
    /// The least and the most that the peak can have been, if there was a process.
    pub peak: Option<(u64, u64)>,
    pub printed: Transcript,
}

pub(super) struct Done {
    pub measured: Measured,
    pub made: Result<Vec<Made>, Failure>,
}

/// The words of the one command that does the work of all of `ids`.
pub(super) fn words<'a>(
    index: &Index<'a>,
    ids: impl Iterator<Item = NodeId>,
) -> impl Iterator<Item = &'a Text> {
    ids.enumerate().flat_map(|(position, id)| {
        let node = index.node(id);
        &node.command[node
            .batch
            .filter(|_| position > 0)
            .map_or(0, |batch| batch.shared)..]
    })
}

pub(super) struct Worker<'a> {
    pub index: &'a Index<'a>,
    pub folder: &'a Folder,
    /// Absent if results are not to be stored.
    pub store: Option<&'a Store>,
    pub host: &'a dyn Host,
    pub undo: &'a UndoLog,
}

impl Worker<'_> {
    /// A job that could not be prepared fails with the reason.
    pub fn work(&self, job: Result<Job, String>, runner: &Runner) -> Done {
        let mut measured = Measured {
            started: Instant::now(),
            tick: FileTime::tick(),
            wall: Duration::ZERO,
            cpu: Duration::ZERO,
            peak: None,
            printed: Transcript::default(),
        };
        let made = job
            .map_err(Failure::Other)
            .and_then(|job| self.attempt(job, runner, &mut measured));
        measured.wall = measured.started.elapsed();
        Done { measured, made }
    }

    fn attempt(
        &self,
        job: Job,
        runner: &Runner,
        measured: &mut Measured,
    ) -> Result<Vec<Made>, Failure> {
        let mut set_aside = Vec::new();
        for member in &job.members {
            let outputs = self
                .index
                .outputs(member.id)
                .iter()
                .map(|&file| self.index.path(file));
            let depfile = self.index.node(member.id).depfile.as_deref();
            for path in outputs.chain(depfile.filter(|path| self.index.file(path).is_none())) {
                let cleared = SetAside::new(self.folder, self.undo, path);
                set_aside.push(cleared.map_err(|cause| {
                    Failure::Other(format!("cannot replace `{path}`: {cause}"))
                })?);
            }
            if depfile.is_some() {
                job.fence.wait_until_past();
                measured.tick = FileTime::tick();
            }
        }
        let ran = self.execute(&job, runner, measured);
        // A command may answer a signal by tidying up half-way and exiting with 0.
        if runner.interrupted() {
            return Err(Failure::Interrupted);
        }
        ran?;
        if job.members.len() > 1 && !measured.printed.is_empty() {
            return Err(Failure::Unattributed);
        }
        let changed_tool = job
            .tool
            .witnesses
            .iter()
            .find(|witness| witness.stamp.is_some() && !witness.holds());
        let changed_tool = changed_tool
            .map(|witness| format!("`{}` changed while it ran", witness.path.display()));
        let made = job
            .members
            .into_iter()
            .map(|member| self.inspect(member, changed_tool.clone()));
        let made = made
            .collect::<Result<Vec<_>, _>>()
            .map_err(Failure::Other)?;
        set_aside.into_iter().for_each(SetAside::keep);
        made.iter().for_each(|made| self.store_outputs(made));
        Ok(made)
    }

    fn execute(&self, job: &Job, runner: &Runner, measured: &mut Measured) -> Result<(), Failure> {
        let node = self.index.node(job.members[0].id);
        if self.host.runs(node) {
            let before = process::thread_cpu_time();
            let result =
                panic::catch_unwind(AssertUnwindSafe(|| self.host.run(node, self.folder.path())));
            measured.cpu = process::thread_cpu_time() - before;
            return result
                .unwrap_or_else(|_| Err("it panicked".into()))
                .map_err(Failure::Other);
        }
        let mut command = Command::new(&job.tool.path);
        command.args(words(self.index, job.members.iter().map(|member| member.id)).skip(1));
        command
            .current_dir(self.folder.path())
            .env_clear()
            .env("PATH", FIXED_PATH)
            .envs(&node.env);
        let cannot_start =
            |cause| Failure::Other(format!("cannot start {}: {cause}", job.tool.path.display()));
        let finished = runner.run(command, false).map_err(cannot_start)?;
        measured.cpu = finished.cpu;
        measured.peak = Some((finished.peak, finished.peak_ceiling));
        measured.printed = finished.output;
        match finished.status {
            status if status.success() => Ok(()),
            _ if finished.out_of_memory => Err(Failure::OutOfMemory(describe(finished.status))),
            status => Err(Failure::Other(describe(status))),
        }
    }

    fn inspect(&self, member: Member, mut doubt: Option<String>) -> Result<Made, String> {
        let (mut outputs, mut restorable) = (Vec::new(), true);
        for &file in self.index.outputs(member.id) {
            let path = self.index.path(file);
            outputs.push(match self.folder.observe_afresh(path) {
                Ok(Observed::File(snapshot)) => snapshot,
                Ok(Observed::Missing) => {
                    return Err(format!(
                        "it exited with 0 but did not write its output `{path}`"
                    ));
                }
                Ok(Observed::Directory(_)) => {
                    return Err(format!("its output `{path}` is not a regular file"));
                }
                Err(cause) => return Err(format!("cannot read its output `{path}`: {cause}")),
            });
            restorable &= !outputs::is_link(self.folder, path);
        }
        let mut inputs = member
            .inputs
            .iter()
            .map(|(file, before)| (self.index.path(*file), before));
        if let Some((path, _)) = inputs.find(|(path, before)| !self.folder.unchanged(path, before))
        {
            doubt = Some(format!("input `{path}` changed while it ran"));
        }
        let discovered = self.read_depfile(member.id).unwrap_or_else(|problem| {
            doubt = Some(problem);
            Vec::new()
        });
        Ok(Made {
            member,
            outputs,
            restorable,
            discovered,
            doubt,
        })
    }

    /// The inputs that the depfile adds to the declared ones.
    fn read_depfile(&self, id: NodeId) -> Result<Vec<Text>, String> {
        let Some(depfile) = &self.index.node(id).depfile else {
            return Ok(Vec::new());
        };
        let unreadable =
            |cause: &dyn std::fmt::Display| format!("cannot read its depfile `{depfile}`: {cause}");
        let text =
            std::fs::read(self.folder.path().join(depfile)).map_err(|cause| unreadable(&cause))?;
        let own: rustc_hash::FxHashSet<_> = self
            .index
            .inputs(id)
            .iter()
            .chain(self.index.outputs(id))
            .collect();
        let mut discovered = Vec::new();
        for path in crate::depfile::parse(&text)
            .map_err(|cause| unreadable(&cause))?
            .inputs
        {
            let path = &*crate::depfile::spell(&path);
            // Another checkout that gets this result must check its own files, not ours.
            let inside = Path::new(path)
                .strip_prefix(self.folder.path())
                .ok()
                .and_then(Path::to_str);
            let path = normalize(inside.unwrap_or(path));
            if self
                .index
                .file(&path)
                .is_none_or(|file| !own.contains(&file))
            {
                discovered.push(path.into());
            }
        }
        Ok(discovered)
    }

    fn store_outputs(&self, made: &Made) {
        let Some(store) = self
            .store
            .filter(|_| made.restorable && made.doubt.is_none())
        else {
            return;
        };
        for (&file, output) in self.index.outputs(made.member.id).iter().zip(&made.outputs) {
            if let Ok(mut source) = self.folder.open_file(self.index.path(file)) {
                let private = output.stamp.mode & 0o004 == 0;
                store.put_blob(
                    output.content.digest,
                    output.stamp.size,
                    private,
                    &mut source,
                );
            }
        }
    }
}

fn describe(status: ExitStatus) -> String {
    match (
        status.code(),
        status
            .signal()
            .and_then(signal_hook::low_level::signal_name),
    ) {
        (Some(code), _) => format!("exit code {code}"),
        (_, Some(signal)) => format!("killed by {signal}"),
        _ => status.to_string(),
    }
}
