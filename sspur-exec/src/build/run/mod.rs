//! One build from start to end. Each node waits for its inputs, is looked up, and runs on a miss.

mod finish;
mod ready;
mod remote;

use super::errand::{Errand, Haul};
use super::estimate::Estimates;
use super::job::{self, Done, Job, Member, Worker};
use super::outputs;
use super::workspace::Workspace;
use crate::dispatch::{self, Build};
use crate::error::Error;
use crate::lock::FolderLock;
use crate::printer::{Event, Observer};
use crate::remote::Remote;
use crate::report::{NodeReport, Outcome, Report, Status};
use crate::schedule::{Launch, QueueId, Scheduler};
use crate::stamp::FileTime;
use rustc_hash::{FxHashMap, FxHashSet};
use sspur_graph::{FileId, NodeId, Text, shell_quote};
use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

/// The journal is saved this often while commands run, so that `kill -9` loses little.
const SAVE_INTERVAL: Duration = Duration::from_millis(200);
/// For nodes that run inside the executor, which may be a compiler's recursive passes.
const HOST_STACK: usize = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    /// For this many results, or, at 0, to be looked up.
    Waiting(u32),
    /// With the scheduler or a worker.
    Queued,
    /// Its outputs' contents are known. It waits again if a reader finds one lost from the store.
    Resolved,
    Failed,
}

#[derive(Clone, Copy)]
struct Progress {
    state: State,
    /// Its readers have been told of a result.
    announced: bool,
    /// It was in a batch that failed.
    single: bool,
    /// It was killed for memory once.
    starved: bool,
    /// It has stopped waiting for an input that only its depfile named.
    impatient: bool,
}

/// What the nodes of one batch have in common.
type BatchKind<'a> = (&'a [Text], &'a BTreeMap<Text, Text>);

/// What goes to a worker thread or comes back: for this machine, or for a server.
enum Work<L, R> {
    Local(L),
    Remote(R),
}

struct Run<'a, 'o> {
    workspace: Workspace<'a>,
    observer: &'o mut dyn Observer,
    progress: Vec<Progress>,
    /// Pairs of a producer and a node that reads from it, sorted.
    edges: Vec<(NodeId, NodeId)>,
    /// Nodes that wait for a producer beyond their declared edges' first results.
    late_readers: FxHashMap<NodeId, Vec<NodeId>>,
    /// Nodes that wait for a producer that only a depfile named.
    undeclared_waits: Vec<(NodeId, NodeId)>,
    ready: VecDeque<NodeId>,
    queued: usize,
    /// Worked out when the first node has to run.
    estimates: Option<Estimates>,
    batch_queues: FxHashMap<BatchKind<'a>, QueueId>,
    created_folders: FxHashSet<&'a str>,
    remote: Option<&'a Remote>,
    /// Begun at the first local miss.
    dealings: Option<remote::Dealings<'a>>,
    /// The nodes that were not up to date, and got their result without running.
    restored: Vec<NodeId>,
    /// The causes for which a result was not kept. Each is warned of once.
    doubts: FxHashSet<String>,
    report: Report,
    resolved: usize,
    total: usize,
    failures: usize,
    started: Instant,
    started_at: FileTime,
    saved: Instant,
}

pub(super) fn run(
    workspace: Workspace,
    targets: &[FileId],
    lock: &FolderLock,
    observer: &mut dyn Observer,
) -> Result<Report, Error> {
    let Workspace {
        index,
        folder,
        store,
        host,
        options,
        ..
    } = workspace;
    let remote = options.remote.as_ref().map(Remote::new);
    let mut run = Run::new(workspace, remote.as_ref(), observer);
    run.find_tools()?;
    let undo = outputs::UndoLog::new(lock);
    let worker = Worker {
        undo: &undo,
        index,
        folder,
        store: Some(store).filter(|_| !options.no_cache),
        host,
    };
    let summary = dispatch::run(
        &mut run,
        &|job, runner| match job {
            Work::Local(job) => Work::Local(worker.work(job, runner)),
            Work::Remote((remote, errand)) => {
                Work::Remote(worker.run_errand(remote, errand, &|| runner.interrupted()))
            }
        },
        &options.budget,
        Some(lock),
    )
    .map_err(Error::Dispatch)?;
    if summary.interrupted.is_none() {
        run.upload(&worker);
    }
    Ok(run.conclude(summary, targets))
}

impl<'a, 'o> Run<'a, 'o> {
    fn new(
        workspace: Workspace<'a>,
        remote: Option<&'a Remote>,
        observer: &'o mut dyn Observer,
    ) -> Self {
        let index = workspace.index;
        let (mut progress, mut edges, mut ready) = (Vec::new(), Vec::new(), VecDeque::new());
        let mut report = Report {
            repeatable: true,
            ..Report::default()
        };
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
            let state = State::Waiting(dependencies.len() as u32);
            progress.push(Progress {
                state,
                announced: false,
                single: false,
                starved: false,
                impatient: false,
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
            observer,
            progress,
            edges,
            late_readers: FxHashMap::default(),
            undeclared_waits: Vec::new(),
            ready,
            queued: 0,
            estimates: None,
            batch_queues: FxHashMap::default(),
            created_folders: FxHashSet::default(),
            remote,
            dealings: None,
            restored: Vec::new(),
            doubts: FxHashSet::default(),
            report,
            resolved: 0,
            failures: 0,
            started: Instant::now(),
            started_at: FileTime::now(),
            saved: Instant::now(),
        }
    }

    /// A missing tool is one error before anything runs, rather than a failure of each of its nodes.
    fn find_tools(&mut self) -> Result<(), Error> {
        let Workspace {
            index,
            needed,
            tools,
            journal,
            ..
        } = &mut self.workspace;
        for (node, _) in index
            .graph
            .nodes
            .iter()
            .zip(needed)
            .filter(|(_, needed)| **needed)
        {
            if index.built_tool(node).is_none() {
                tools.identity(node, journal)?;
            }
        }
        Ok(())
    }

    fn may_continue(&self) -> bool {
        let allowed = self.workspace.options.failures_allowed;
        allowed == 0 || self.failures < allowed
    }

    fn warn(&mut self, id: NodeId, message: &str) {
        self.observer.event(Event::Warning(&format!(
            "{}: {message}",
            self.workspace.index.node(id).name
        )));
    }

    /// Takes the key from what is known now, so that it is the key of what the command will read.
    fn prepare(&mut self, ids: &[NodeId]) -> Result<Job, String> {
        let index = self.workspace.index;
        let tool = self
            .workspace
            .write_recipe(ids[0])
            .map_err(|error| error.to_string())?;
        let mut job = Job {
            members: Vec::new(),
            tool,
            fence: self.started_at,
        };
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
                let snapshot = state
                    .disk
                    .filter(|_| state.is_in_place())
                    .ok_or_else(lost)?;
                job.fence = job.fence.max(snapshot.stamp.changed.min(FileTime::now()));
                inputs.push((file, snapshot));
            }
            for path in node.outputs.iter().chain(&node.depfile) {
                if path
                    .rsplit_once('/')
                    .is_some_and(|(parent, _)| self.created_folders.insert(parent))
                {
                    outputs::create_parent(self.workspace.folder, path).map_err(|cause| {
                        format!("cannot create the folder of `{path}`: {cause}")
                    })?;
                }
            }
            if id != ids[0] {
                self.workspace
                    .write_recipe(id)
                    .map_err(|error| error.to_string())?;
            }
            job.members.push(Member {
                id,
                recipe: self.workspace.recipe.clone(),
                inputs,
            });
        }
        Ok(job)
    }

    fn conclude(mut self, summary: dispatch::Summary, targets: &[FileId]) -> Report {
        let options = self.workspace.options;
        if options.dry_run {
            self.list_pending();
        }
        self.explain_restored();
        let mut report = self.report;
        report.outcome = match summary.interrupted {
            Some(signal) => Outcome::Interrupted(signal),
            None if self.failures > 0 => Outcome::Failed,
            None => Outcome::Success,
        };
        report.repeatable &=
            report.outcome == Outcome::Success && !options.no_cache && !options.dry_run;
        if report.repeatable {
            let witnesses = self.workspace.witnesses(targets);
            report.repeatable = witnesses.is_some();
            report.witnesses = witnesses.unwrap_or_default();
            report.observed.add_witnesses(&report.witnesses);
        }
        self.workspace.settle(true);
        let offset = summary
            .started
            .saturating_duration_since(self.started)
            .as_micros() as u64;
        report.idle = summary.idle;
        for span in &mut report.idle {
            (span.start, span.end) = (span.start + offset, span.end + offset);
        }
        report.cores = summary.cores;
        report.memory_budget = summary.memory_budget;
        report.own_peak = crate::process::own_peak();
        report.wall = self.started.elapsed().as_micros() as u64;
        report
    }
}

fn node_ids(launch: &Launch) -> Vec<NodeId> {
    launch.tasks.iter().copied().map(NodeId).collect()
}

impl<'a> Build for Run<'a, '_> {
    type Job = Work<Result<Job, String>, (&'a Remote, Errand<'a>)>;
    type Done = Work<Done, Haul>;

    fn advance(&mut self, scheduler: &mut Scheduler) -> bool {
        while self.may_continue()
            && let Some(id) = self
                .ready
                .pop_front()
                .or_else(|| self.break_undeclared_wait())
        {
            self.consider(id, scheduler);
        }
        self.workspace.settle(false);
        if self.queued > 0 && self.saved.elapsed() > SAVE_INTERVAL {
            self.saved = Instant::now();
            // The last save reports any fault.
            let _ = self.workspace.journal.flush();
        }
        self.may_continue()
    }

    fn start(&mut self, launch: &Launch) -> Self::Job {
        if let Some(errand) = self.remote.zip(self.errand(launch)) {
            return Work::Remote(errand);
        }
        let (ids, index) = (node_ids(launch), self.workspace.index);
        let words: Vec<_> = job::words(index, ids.iter().copied())
            .map(|word| shell_quote(word))
            .collect();
        let name = &index.node(ids[0]).name;
        self.observer.event(Event::Started {
            name,
            command: &words.join(" "),
            done: self.resolved,
            total: self.total,
        });
        Work::Local(self.prepare(&ids))
    }

    fn finish(&mut self, launch: &Launch, done: Self::Done, scheduler: &mut Scheduler) {
        match done {
            Work::Local(done) => {
                self.queued -= launch.tasks.len();
                self.accept(launch, done, scheduler);
            }
            Work::Remote(haul) => self.take_in(haul),
        }
    }

    fn most_jobs(&self) -> usize {
        match self.stack_size() {
            HOST_STACK => crate::budget::most_threads(HOST_STACK),
            _ => usize::MAX,
        }
    }

    fn stack_size(&self) -> usize {
        let Workspace { index, host, .. } = &self.workspace;
        if index.graph.nodes.iter().any(|node| host.runs(node)) {
            HOST_STACK
        } else {
            2 << 20
        }
    }
}
