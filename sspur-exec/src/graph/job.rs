//! What a worker thread does: runs one command for one or more nodes, and checks and stores what it made.

use super::Host;
use crate::folder::outputs::{SetAside, UndoLog};
use crate::folder::{FileStatus, FileTime, Folder, Snapshot, depfile, outputs};
use crate::process::{Attempt, Failure, Runner, run_in_thread};
use crate::results::ResultCache;
use crate::tool::Identity;
use rustc_hash::FxHashSet;
use sspur_graph::{FIXED_PATH, FileId, Index, NodeId, Text, normalize};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Instant;

pub(super) struct Member {
    pub id: NodeId,
    pub recipe: Vec<u8>,
    /// The inputs on disk, as the recipe has them.
    pub inputs: Vec<(FileId, Snapshot)>,
}

pub(super) struct Job {
    pub members: Vec<Member>,
    pub tool: Arc<Identity>,
    /// When its inputs were last written. A command with a depfile starts in a later clock tick, so
    /// that a discovered input's change time tells whether it was written during the run.
    pub inputs_written: FileTime,
}

/// What a member's successful command left.
pub(super) struct Produced {
    pub member: Member,
    pub outputs: Vec<Snapshot>,
    pub restorable: bool,
    pub discovered: Vec<Text>,
    /// The clock tick in which the command began.
    pub tick: FileTime,
    /// Why the outputs cannot be taken as the result of the recipe.
    pub uncacheable: Option<String>,
}

/// What each member left. It is `None` for a batch that printed something, since no one can tell
/// which member the text belongs to.
pub(super) type Done = Attempt<Option<Vec<Produced>>>;

/// The words of the one command that does the work of all of `ids`.
pub(super) fn words<'a>(
    index: &Index<'a>,
    ids: impl Iterator<Item = NodeId>,
) -> impl Iterator<Item = &'a Text> {
    ids.enumerate().flat_map(|(position, id)| {
        let node = index.node(id);
        let shared = node.batch.map_or(0, |batch| batch.shared);
        &node.command[if position > 0 { shared } else { 0 }..]
    })
}

pub(super) struct Worker<'a> {
    pub index: &'a Index<'a>,
    pub folder: &'a Folder,
    /// Absent if results are not to be stored.
    pub cache: Option<ResultCache<'a>>,
    pub host: &'a dyn Host,
    pub undo: UndoLog,
}

impl Worker<'_> {
    /// A job that could not be prepared fails with the reason.
    pub fn work(&self, job: Result<Job, String>, runner: &Runner) -> Done {
        let started = Instant::now();
        let done = job.and_then(|job| self.attempt(job, runner));
        let mut done = done.unwrap_or_else(|cause| Attempt::without_process(Err(cause)));
        (done.measurement.started, done.measurement.wall) = (started, started.elapsed());
        done
    }

    fn attempt(&self, job: Job, runner: &Runner) -> Result<Done, String> {
        let mut set_aside = Vec::new();
        for member in &job.members {
            let outputs = self.index.output_paths(member.id);
            let depfile = self.index.node(member.id).depfile.as_deref();
            for path in outputs.chain(depfile.filter(|path| self.index.file(path).is_none())) {
                let cleared = SetAside::new(self.folder, &self.undo, path);
                set_aside
                    .push(cleared.map_err(|cause| format!("cannot replace `{path}`: {cause}"))?);
            }
            if depfile.is_some() {
                job.inputs_written.wait_until_past();
            }
        }
        let tick = FileTime::tick();
        let mut attempt = self.execute(&job, runner)?;
        if runner.interrupted() {
            attempt.result = Err(Failure::Interrupted);
        }
        let is_ambiguous = job.members.len() > 1 && !attempt.printed.is_empty();
        Ok(attempt.and_then(|()| {
            if is_ambiguous {
                return Ok(None);
            }
            let changed_tool = job.tool.observed.first_rewritten();
            let changed_tool =
                changed_tool.map(|path| format!("`{}` changed while it ran", path.display()));
            let members = job.members.into_iter();
            let made = members.map(|member| self.inspect(member, tick, changed_tool.clone()));
            let made = made.collect::<Result<Vec<_>, _>>()?;
            set_aside.into_iter().for_each(SetAside::keep);
            made.iter().for_each(|made| self.store_outputs(made));
            Ok(Some(made))
        }))
    }

    fn execute(&self, job: &Job, runner: &Runner) -> Result<Attempt, String> {
        let node = self.index.node(job.members[0].id);
        if self.host.runs(node) {
            return Ok(run_in_thread(|| self.host.run(node, self.folder.path())));
        }
        let mut command = Command::new(&job.tool.path);
        command.args(words(self.index, job.members.iter().map(|member| member.id)).skip(1));
        command
            .current_dir(self.folder.path())
            .env_clear()
            .env("PATH", FIXED_PATH)
            .envs(&node.env);
        let cannot_start = |cause| format!("cannot start {}: {cause}", job.tool.path.display());
        runner.run(command, false).map_err(cannot_start)
    }

    fn inspect(
        &self,
        member: Member,
        tick: FileTime,
        mut uncacheable: Option<String>,
    ) -> Result<Produced, String> {
        let (mut outputs, mut restorable) = (Vec::new(), true);
        for path in self.index.output_paths(member.id) {
            outputs.push(match self.folder.observe_afresh(path) {
                Ok(FileStatus::File(snapshot)) => snapshot,
                Ok(FileStatus::Missing) => {
                    return Err(format!(
                        "it exited with 0 but did not write its output `{path}`"
                    ));
                }
                Ok(FileStatus::Other(_)) => {
                    return Err(format!("its output `{path}` is not a regular file"));
                }
                Err(cause) => return Err(format!("cannot read its output `{path}`: {cause}")),
            });
            restorable &= !outputs::is_link(self.folder, path);
        }
        let mut inputs = member.inputs.iter();
        if let Some(&(file, _)) =
            inputs.find(|(file, before)| !self.folder.unchanged(self.index.path(*file), before))
        {
            let path = self.index.path(file);
            uncacheable = Some(format!("input `{path}` changed while it ran"));
        }
        let discovered = self.read_depfile(member.id).unwrap_or_else(|problem| {
            uncacheable = Some(problem);
            Vec::new()
        });
        Ok(Produced {
            member,
            outputs,
            restorable,
            discovered,
            tick,
            uncacheable,
        })
    }

    /// The inputs that the depfile adds to the declared ones.
    fn read_depfile(&self, id: NodeId) -> Result<Vec<Text>, String> {
        let (index, folder) = (self.index, self.folder.path());
        let Some(depfile) = &index.node(id).depfile else {
            return Ok(Vec::new());
        };
        let listed = depfile::read(&folder.join(depfile))
            .map_err(|cause| format!("cannot read its depfile `{depfile}`: {cause}"))?;
        let own: FxHashSet<_> = index.inputs(id).iter().chain(index.outputs(id)).collect();
        let mut discovered = Vec::new();
        for path in listed.iter().map(|path| depfile::spell(path)) {
            // Another checkout that gets this result must check its own files, not ours.
            let inside = Path::new(&path).strip_prefix(folder).ok();
            let path = normalize(inside.and_then(Path::to_str).unwrap_or(&path));
            if index.file(&path).is_none_or(|file| !own.contains(&file)) {
                discovered.push(path.into());
            }
        }
        Ok(discovered)
    }

    fn store_outputs(&self, made: &Produced) {
        if let Some(cache) = (self.cache).filter(|_| made.restorable && made.uncacheable.is_none())
        {
            for (path, output) in self.index.output_paths(made.member.id).zip(&made.outputs) {
                cache.put_file(path, &output.into());
            }
        }
    }
}
