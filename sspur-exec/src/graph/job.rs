//! What a worker thread does: runs one command for one or more nodes, and checks and stores what it made.

use super::Host;
use super::spellings::Spellings;
use super::workspace::Watch;
use crate::folder::outputs::{SetAside, UndoLog};
use crate::folder::{FileStatus, FileTime, Folder, Snapshot, depfile, outputs};
use crate::footprint::{Binding, Declared, Decline, Findings, Sharing, Trace};
use crate::process::{Attempt, Failure, Runner, run_in_thread};
use crate::results::{ObservedCache, ResultCache};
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
    pub watch: Watch,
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

pub(super) struct Done {
    /// What each member left. It is `None` for a batch that printed something or did something else of
    /// which no one can tell which member it belongs to.
    pub attempt: Attempt<Option<Vec<Produced>>>,
    /// Present if the command was to be observed, also when it failed.
    pub findings: Option<Findings>,
}

/// Gives `work` what the graph says of the command that does the work of `ids`, and reads as `text`.
pub(super) fn with_declared<T>(
    index: &Index,
    spellings: &Spellings,
    ids: &[NodeId],
    text: &[u8],
    work: impl FnOnce(&Declared) -> T,
) -> T {
    let outputs: Vec<_> = ids.iter().flat_map(|&id| index.output_paths(id)).collect();
    let depfiles = ids
        .iter()
        .filter_map(|&id| index.node(id).depfile.as_deref());
    let depfiles: Vec<_> = depfiles.map(normalize).collect();
    work(&Declared {
        outputs: &outputs,
        scratch: &Vec::from_iter(depfiles.iter().map(|path| &**path)),
        ignored: &[],
        text,
        roots_hidden: false,
        is_claimed: &|path| spellings.file(index, path).is_some(),
    })
}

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
    pub spellings: &'a Spellings,
    pub folder: &'a Folder,
    pub observed: Arc<ObservedCache<'a>>,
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
        let mut done = done.unwrap_or_else(|cause| Done {
            attempt: Attempt::without_process(Err(cause)),
            findings: None,
        });
        let measurement = &mut done.attempt.measurement;
        (measurement.started, measurement.wall) = (started, started.elapsed());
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
        let mut trace = (job.watch == Watch::Observed).then(|| self.observed.trace());
        let mut attempt = self.execute(&job, runner, trace.as_mut())?;
        if runner.interrupted() {
            attempt.result = Err(Failure::Interrupted);
        }
        let ids: Vec<_> = job.members.iter().map(|member| member.id).collect();
        let is_batch = ids.len() > 1;
        let is_ambiguous = is_batch && !attempt.printed.is_empty();
        let attempt = attempt.and_then(|()| {
            if is_ambiguous {
                return Ok(None);
            }
            let changed_tool = job.tool.observed.first_rewritten();
            let changed_tool =
                changed_tool.map(|path| format!("`{}` changed while it ran", path.display()));
            let inspect = |member| self.inspect(member, tick, changed_tool.clone(), trace.as_mut());
            job.members
                .into_iter()
                .map(inspect)
                .collect::<Result<_, _>>()
                .map(Some)
        });
        let findings = trace.map(|trace| self.findings(trace, &ids, &attempt));
        let attempt = attempt.and_then(|made: Option<Vec<Produced>>| {
            let is_entangled =
                |findings: &Findings| !findings.side_files.is_empty() || findings.read_output;
            let Some(mut made) =
                made.filter(|_| !is_batch || !findings.as_ref().is_some_and(is_entangled))
            else {
                return Ok(None);
            };
            set_aside.into_iter().for_each(SetAside::keep);
            let is_shared = match &findings {
                Some(findings) => !matches!(findings.sharing, Sharing::Never(_)),
                None => job.watch == Watch::Vouched,
            };
            for made in &mut made {
                let unsteady = findings
                    .as_ref()
                    .and_then(|findings| findings.unsteady.clone());
                let unsteady = unsteady.map(|path| Decline::Unsteady(path).to_string());
                made.uncacheable = made.uncacheable.take().or(unsteady);
                made.restorable &= is_shared;
                self.store_outputs(made, findings.as_ref());
            }
            Ok(Some(made))
        });
        Ok(Done { attempt, findings })
    }

    fn findings<T>(&self, trace: Trace, ids: &[NodeId], attempt: &Attempt<T>) -> Findings {
        let variables = self.index.node(ids[0]).env.values();
        let text: Vec<_> = words(self.index, ids.iter().copied())
            .chain(variables)
            .map(|word| word.as_bytes())
            .collect();
        let finish = |declared: &Declared| trace.finish(declared);
        let mut findings =
            with_declared(self.index, self.spellings, ids, &text.join(&b' '), finish);
        if !attempt.printed.is_empty() && self.observed.roots().may_be_named_in(&attempt.printed) {
            findings.sharing.bind(Binding::Printed);
        }
        findings
    }

    fn execute(
        &self,
        job: &Job,
        runner: &Runner,
        trace: Option<&mut Trace>,
    ) -> Result<Attempt, String> {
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
        let attempt = match trace {
            Some(trace) => trace.run(runner, command),
            None => (runner.run(command, false)).inspect(|_| self.observed.files_changed()),
        };
        attempt.map_err(cannot_start)
    }

    fn inspect(
        &self,
        member: Member,
        tick: FileTime,
        mut uncacheable: Option<String>,
        trace: Option<&mut Trace>,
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
        let discovered = self
            .read_depfile(member.id, trace)
            .unwrap_or_else(|problem| {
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

    /// The inputs that the depfile adds to the declared and the observed ones.
    fn read_depfile(&self, id: NodeId, mut trace: Option<&mut Trace>) -> Result<Vec<Text>, String> {
        let (index, folder) = (self.index, self.folder.path());
        let Some(depfile) = &index.node(id).depfile else {
            return Ok(Vec::new());
        };
        let listed = depfile::read(&folder.join(depfile))
            .map_err(|cause| format!("cannot read its depfile `{depfile}`: {cause}"))?;
        let own: FxHashSet<_> = index.inputs(id).iter().chain(index.outputs(id)).collect();
        let mut discovered = Vec::new();
        let unseen = listed
            .iter()
            .filter(|path| !trace.as_mut().is_some_and(|trace| trace.covers(path)));
        for path in unseen.map(|path| depfile::spell(path)) {
            // Another checkout that gets this result must check its own files, not ours.
            let inside = Path::new(&path).strip_prefix(folder).ok();
            let path = normalize(inside.and_then(Path::to_str).unwrap_or(&path));
            if index.file(&path).is_none_or(|file| !own.contains(&file)) {
                discovered.push(path.into());
            }
        }
        Ok(discovered)
    }

    fn store_outputs(&self, made: &Produced, findings: Option<&Findings>) {
        if let Some(cache) = (self.cache).filter(|_| made.restorable && made.uncacheable.is_none())
        {
            for (path, output) in self.index.output_paths(made.member.id).zip(&made.outputs) {
                cache.put_file(path, &output.into());
            }
            findings.inspect(|findings| self.observed.put_side_files(findings));
        }
    }
}
