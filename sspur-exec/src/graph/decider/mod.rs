//! Decides what is dirty in a graph. Each node waits for its inputs, is looked up, and runs on a miss.

mod edges;
mod finish;
mod ready;
mod remote;

use super::estimate::{Estimates, Readers};
use super::job::{Done, Job, Member, Worker};
use super::remote_job::{RemoteDone, RemoteJob};
use super::workspace::{Watch, Workspace};
use super::{Error, job};
use crate::engine::{
    Decider, Launch, NodeReport, Outcome, QueueId, Recorder, Report, Scheduler, Status, dispatch,
};
use crate::folder::{FileTime, outputs};
use crate::process::Runner;
use crate::report::{CommandInfo, Event, Observer};
use crate::results::remote::Remote;
use rustc_hash::{FxHashMap, FxHashSet};
use sspur_graph::{FileId, NodeId, Text, shell_quote};
use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

/// The journal is saved this often while commands run, so that `kill -9` loses little.
const SAVE_INTERVAL: Duration = Duration::from_millis(200);
/// The stack for nodes that run inside the executor, since a compiler's passes may recurse deeply.
const HOST_STACK: usize = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum NodeState {
    /// It needs this many more results. At 0 it is ready to be looked up.
    Waiting(u32),
    /// With the scheduler or a worker.
    Queued,
    /// Its outputs' contents are known. It waits again if a reader finds one lost from the store.
    Resolved,
    Failed,
}

#[derive(Clone, Copy)]
struct Progress {
    state: NodeState,
    /// Its readers have been told of a result.
    readers_notified: bool,
    /// It was in a batch that failed.
    unbatched: bool,
    /// It has stopped waiting for the outputs that it used before without declaring them.
    ignores_old_edges: bool,
}

/// What the nodes of one batch have in common.
type BatchKind<'a> = (&'a [Text], &'a BTreeMap<Text, Text>, Watch);

/// What goes to a worker thread or comes back: for this machine, or for the nodes that wait for a server.
enum Work<L, R> {
    Local(L),
    Remote(Vec<NodeId>, R),
}

struct GraphDecider<'a, 'o> {
    workspace: Workspace<'a>,
    recorder: Recorder<'o>,
    progress: Vec<Progress>,
    readers: Readers,
    /// For a producer, the nodes that wait for it to run again or that have no edge to it.
    late_readers: FxHashMap<NodeId, Vec<NodeId>>,
    /// Nodes that wait for a producer whose output they once used without declaring it.
    undeclared_waits: Vec<(NodeId, NodeId)>,
    ready: VecDeque<NodeId>,
    queued: usize,
    /// Worked out when the first node has to run.
    estimates: Option<Estimates>,
    batch_queues: FxHashMap<BatchKind<'a>, QueueId>,
    created_folders: FxHashSet<&'a str>,
    remote: Option<&'a Remote>,
    /// Begun at the first local miss.
    queues: Option<remote::RemoteQueues<'a>>,
    /// The nodes that were not up to date, and got their result without running.
    restored: Vec<NodeId>,
    /// The causes for which a result was not kept. Each is warned of once.
    warned_causes: FxHashSet<String>,
    /// The nodes whose results were observed.
    with_footprints: Vec<NodeId>,
    /// What each node had come to in an earlier pass of this build.
    earlier: Vec<NodeReport>,
    resolved: usize,
    total: usize,
    started_at: FileTime,
    saved: Instant,
}

/// How one pass over the graph has ended.
pub(super) enum Pass {
    Last(Report),
    /// A node came before a side file that it used, or an output that it listed. The record goes on from this one.
    Again((Report, Instant)),
}

pub(super) fn run(
    workspace: Workspace,
    targets: &[FileId],
    earlier: Option<(Report, Instant)>,
    observer: &mut dyn Observer,
) -> Result<Pass, Error> {
    let (options, lock) = (workspace.options, workspace.lock);
    let worker = Worker {
        index: workspace.index,
        spellings: workspace.spellings,
        folder: workspace.folder,
        observed: workspace.observed.clone(),
        cache: Some(workspace.cache()).filter(|_| !options.no_cache),
        host: workspace.host,
        undo: outputs::UndoLog::new(lock),
    };
    let remote = options.remote.as_ref().map(Remote::new);
    let mut decider = GraphDecider::new(workspace, remote.as_ref(), observer);
    if let Some((report, started)) = earlier {
        (
            decider.recorder.report.processes,
            decider.recorder.report.remote,
        ) = (report.processes, report.remote);
        (decider.earlier, decider.recorder.started) = (report.nodes, started);
    }
    decider.find_tools()?;
    decider.create_output_folders();
    let work = |job, runner: &Runner| match job {
        Work::Local(job) => Work::Local(worker.work(job, runner).into()),
        Work::Remote(nodes, (remote, job)) => {
            Work::Remote(nodes, worker.run_remote(remote, job, runner))
        }
    };
    let started = decider.recorder.started;
    dispatch::run(&mut decider, &work, &options.budget, Some(lock), started)
        .map_err(Error::Dispatch)?;
    if !matches!(decider.recorder.report.outcome, Outcome::Interrupted(_)) {
        decider.upload(&worker);
    }
    Ok(decider.conclude(targets))
}

impl<'a, 'o> GraphDecider<'a, 'o> {
    fn new(
        workspace: Workspace<'a>,
        remote: Option<&'a Remote>,
        observer: &'o mut dyn Observer,
    ) -> Self {
        let index = workspace.index;
        let (mut progress, mut edges, mut ready) = (Vec::new(), Vec::new(), VecDeque::new());
        let mut recorder = Recorder::new(workspace.options.failures_allowed, observer);
        let report = &mut recorder.report;
        report.repeatable = true;
        report.nodes.reserve_exact(index.graph.nodes.len());
        for (id, node) in index.node_ids().zip(&index.graph.nodes) {
            let mut dependencies: Vec<_> =
                index.dependencies(id).map(|producer| producer.0).collect();
            dependencies.sort_unstable();
            dependencies.dedup();
            let needed = workspace.needed[id.index()];
            if needed {
                edges.extend(dependencies.iter().map(|&producer| (NodeId(producer), id)));
                ready.extend(dependencies.is_empty().then_some(id));
            }
            let state = NodeState::Waiting(dependencies.len() as u32);
            progress.push(Progress {
                state,
                readers_notified: false,
                unbatched: false,
                ignores_old_edges: false,
            });
            report.nodes.push(NodeReport {
                name: node.name.clone(),
                kind: node.kind.clone(),
                package: node.package.clone(),
                members: node.members.clone(),
                output: node.outputs[0].clone(),
                size: node.size,
                dependencies,
                status: if needed {
                    Status::Skipped
                } else {
                    Status::NotNeeded
                },
                ..NodeReport::default()
            });
        }
        edges.sort_unstable();
        Self {
            total: workspace.needed_nodes().count(),
            workspace,
            recorder,
            progress,
            readers: Readers(edges),
            late_readers: FxHashMap::default(),
            undeclared_waits: Vec::new(),
            ready,
            queued: 0,
            estimates: None,
            batch_queues: FxHashMap::default(),
            created_folders: FxHashSet::default(),
            remote,
            queues: None,
            restored: Vec::new(),
            warned_causes: FxHashSet::default(),
            with_footprints: Vec::new(),
            earlier: Vec::new(),
            resolved: 0,
            started_at: FileTime::now(),
            saved: Instant::now(),
        }
    }

    /// A missing tool is one error before anything runs, rather than a failure of each of its nodes.
    fn find_tools(&mut self) -> Result<(), Error> {
        let (index, workspace) = (self.workspace.index, &mut self.workspace);
        for (node, &needed) in index.graph.nodes.iter().zip(&workspace.needed) {
            if needed && index.built_tool(node).is_none() {
                workspace.tools.identity(node, workspace.journal)?;
            }
        }
        Ok(())
    }

    /// An observed command then looks for each output by its whole path, which shows a missing edge,
    /// and finds the same folders whichever nodes have run.
    fn create_output_folders(&mut self) {
        let workspace = &self.workspace;
        if workspace.options.dry_run
            || !workspace
                .needed_nodes()
                .any(|id| workspace.watch(id) == Watch::Observed)
        {
            return;
        }
        let mut seen = FxHashSet::default();
        for path in workspace
            .index
            .graph
            .nodes
            .iter()
            .flat_map(|node| &node.outputs)
        {
            if let Some((parent, _)) = path.rsplit_once('/')
                && seen.insert(parent)
                // A node reports the failure when it runs.
                && outputs::create_parent(workspace.folder, path).is_ok()
            {
                self.created_folders.insert(parent);
            }
        }
    }

    fn warn(&mut self, id: NodeId, message: &str) {
        let name = &self.workspace.index.node(id).name;
        self.recorder.warn(&format!("{name}: {message}"));
    }

    /// Tells the observer of the command for node `id`, with one of the events that take a command.
    fn announce<'e>(&mut self, event: fn(CommandInfo<'e>) -> Event<'e>, id: NodeId, line: &'e str)
    where
        'a: 'e,
    {
        self.recorder.emit(event(CommandInfo {
            label: self.workspace.index.node(id).name.as_bytes(),
            line: line.as_bytes(),
            console: false,
            done: self.resolved,
            total: self.total,
        }));
    }

    /// The node's priority and the memory to reserve for it.
    fn estimate(&mut self, id: NodeId) -> (u64, u64) {
        let (workspace, readers) = (&self.workspace, &self.readers);
        let estimates = (self.estimates).get_or_insert_with(|| Estimates::new(workspace, readers));
        let priority = estimates.priorities[id.index()];
        (priority, estimates.memory(workspace, id))
    }

    /// Gets a job ready. Recipes are written again here, since an input may have been remade while
    /// the node was queued, and the key must be that of what the command will read.
    fn prepare(&mut self, ids: &[NodeId]) -> Result<Job, String> {
        let index = self.workspace.index;
        let (mut members, mut tool, mut inputs_written) = (Vec::new(), None, self.started_at);
        for &id in ids {
            let node = index.node(id);
            let hosted = self.workspace.host.runs(node);
            let mut inputs = Vec::new();
            for &file in index.inputs(id) {
                match self.workspace.files[file.index()].provided {
                    true if hosted => continue,
                    true => self.workspace.write_provided(file)?,
                    false => {}
                }
                let state = &self.workspace.files[file.index()];
                let lost = || format!("its input `{}` was lost during the build", index.path(file));
                let snapshot = (state.disk.filter(|_| state.is_in_place())).ok_or_else(lost)?;
                inputs_written = inputs_written.max(snapshot.stamp.changed.min(FileTime::now()));
                inputs.push((file, snapshot));
            }
            for path in node.outputs.iter().chain(&node.depfile) {
                let parent = path.rsplit_once('/').map(|(parent, _)| parent);
                if parent.is_some_and(|parent| self.created_folders.insert(parent)) {
                    outputs::create_parent(self.workspace.folder, path).map_err(|cause| {
                        format!("cannot create the folder of `{path}`: {cause}")
                    })?;
                }
            }
            tool = Some((self.workspace.write_recipe(id)).map_err(|error| error.to_string())?);
            let recipe = self.workspace.recipe.clone();
            members.push(Member { id, recipe, inputs });
        }
        Ok(Job {
            members,
            tool: tool.expect("a launch has a task"),
            watch: self.workspace.watch(ids[0]),
            inputs_written,
        })
    }

    fn conclude(mut self, targets: &[FileId]) -> Pass {
        let options = self.workspace.options;
        if options.dry_run {
            self.list_pending();
        }
        self.explain_restored();
        let has_succeeded = self.recorder.report.outcome == Outcome::Success && !options.dry_run;
        let is_behind = has_succeeded && !self.with_footprints.is_empty() && self.review();
        let report = &mut self.recorder.report;
        report.repeatable &= has_succeeded && !options.no_cache;
        if report.repeatable {
            report.observed = self.workspace.observed(targets);
        }
        for (node, earlier) in report.nodes.iter_mut().zip(self.earlier) {
            if node.status == Status::UpToDate {
                *node = earlier;
            }
        }
        self.workspace.settle(true);
        let started = self.recorder.started;
        match is_behind {
            true => Pass::Again((self.recorder.finish(), started)),
            false => Pass::Last(self.recorder.finish()),
        }
    }
}

fn node_ids(launch: &Launch) -> Vec<NodeId> {
    launch.tasks.iter().copied().map(NodeId).collect()
}

impl<'a> Decider for GraphDecider<'a, '_> {
    type Job = Work<Result<Job, String>, (&'a Remote, RemoteJob<'a>)>;
    type Done = Work<Box<Done>, RemoteDone>;

    fn advance(&mut self, scheduler: &mut Scheduler) -> bool {
        while self.recorder.may_continue()
            && let Some(id) = (self.ready.pop_front()).or_else(|| self.break_undeclared_wait())
        {
            self.consider(id, scheduler);
        }
        self.workspace.settle(false);
        if self.queued > 0 && self.saved.elapsed() > SAVE_INTERVAL {
            self.saved = Instant::now();
            // The last save reports any fault.
            let _ = self.workspace.journal.flush();
        }
        self.recorder.may_continue()
    }

    fn start(&mut self, launch: &Launch) -> Self::Job {
        if let Some((remote, (nodes, job))) = self.remote.zip(self.remote_job(launch)) {
            return Work::Remote(nodes, (remote, job));
        }
        let (ids, index) = (node_ids(launch), self.workspace.index);
        let words: Vec<_> = job::words(index, ids.iter().copied())
            .map(|word| shell_quote(word))
            .collect();
        self.announce(Event::Started, ids[0], &words.join(" "));
        Work::Local(self.prepare(&ids))
    }

    fn finish(&mut self, launch: &Launch, done: Self::Done, scheduler: &mut Scheduler) {
        match done {
            Work::Local(done) => {
                self.queued -= launch.tasks.len();
                self.accept(launch, *done, scheduler);
            }
            Work::Remote(nodes, done) => self.finish_remote(nodes, done),
        }
    }

    fn report(&mut self) -> &mut Report {
        &mut self.recorder.report
    }

    fn large_stack(&self) -> Option<usize> {
        let Workspace { index, host, .. } = &self.workspace;
        (index.graph.nodes.iter().any(|node| host.runs(node))).then_some(HOST_STACK)
    }
}
