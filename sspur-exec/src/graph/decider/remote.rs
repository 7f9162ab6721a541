//! What happens to a local miss when there are servers: it is looked up there, then run there, and
//! only then run here. An output is fetched when it is wanted, as one lost from the store would be.

use super::{GraphDecider, NodeState};
use crate::engine::{Launch, Queue, QueueId, Scheduler, Status, Task};
use crate::graph::job::Worker;
use crate::graph::last_result::LastResult;
use crate::graph::remote_job::{RemoteDone, RemoteJob};
use crate::report::{Event, Reason};
use crate::results::remote::{
    CacheQuery, Input, LocalSide, Remote, RemoteFile, RemoteResult, Upload,
};
use crate::results::{Printed, remote};
use rustc_hash::FxHashMap;
use sspur_graph::{FileId, Key, NodeId};
use std::mem;
use std::sync::Arc;

/// Batches of each kind in flight. Nodes that become ready meanwhile all join the next one.
const BATCHES_AT_ONCE: usize = 4;

/// How far a node has got with the servers.
#[derive(Default)]
struct RemoteNode {
    key: Key,
    asked: bool,
    sent: bool,
    found: Option<Arc<RemoteResult>>,
    /// `found` is a cluster's new work, not the cache's.
    executed: bool,
    /// The outputs of `found` that have been asked for.
    fetched: Vec<FileId>,
}

/// Nodes that go to a server together, as one task of the scheduler.
struct Batch<T> {
    queue: QueueId,
    nodes: Vec<NodeId>,
    items: Vec<T>,
}

/// The work that one build has waiting for its servers, and how far each node has got.
pub(super) struct RemoteQueues<'a> {
    remote: &'a Remote,
    node_states: FxHashMap<NodeId, RemoteNode>,
    look_ups: Batch<CacheQuery<'a>>,
    downloads: Batch<(FileId, RemoteFile)>,
    commands: QueueId,
    tasks: FxHashMap<NodeId, remote::Task<'a>>,
}

fn add_queue(scheduler: &mut Scheduler, depth: usize) -> QueueId {
    scheduler.add_queue(Queue {
        depth,
        local: false,
        batch: None,
    })
}

fn push(scheduler: &mut Scheduler, queue: QueueId, id: NodeId, priority: u64) {
    scheduler.push(Task {
        id: id.0,
        priority,
        size: 1,
        memory: 0,
        queue,
        alone: false,
    });
}

impl<T> Batch<T> {
    fn new(scheduler: &mut Scheduler) -> Self {
        Self {
            queue: add_queue(scheduler, BATCHES_AT_ONCE),
            nodes: Vec::new(),
            items: Vec::new(),
        }
    }

    fn join(&mut self, id: NodeId, items: impl IntoIterator<Item = T>, scheduler: &mut Scheduler) {
        if self.nodes.is_empty() {
            push(scheduler, self.queue, id, 0);
        }
        self.nodes.push(id);
        self.items.extend(items);
    }

    fn take<J>(&mut self, job: impl FnOnce(Vec<T>) -> J) -> (Vec<NodeId>, J) {
        (mem::take(&mut self.nodes), job(mem::take(&mut self.items)))
    }
}

impl<'a> RemoteQueues<'a> {
    fn new(remote: &'a Remote, scheduler: &mut Scheduler) -> Self {
        Self {
            remote,
            node_states: FxHashMap::default(),
            look_ups: Batch::new(scheduler),
            downloads: Batch::new(scheduler),
            commands: add_queue(scheduler, remote.config.jobs),
            tasks: FxHashMap::default(),
        }
    }

    fn node_state(&mut self, id: NodeId) -> &mut RemoteNode {
        self.node_states.entry(id).or_default()
    }

    /// Where a server holds `file`, if what it holds is what readers are keyed on.
    fn held(&self, run: &GraphDecider, file: FileId) -> Option<RemoteFile> {
        let index = run.workspace.index;
        let producer = index.producer(file)?;
        let found = self.node_states.get(&producer)?.found.clone()?;
        let position = (index.outputs(producer).iter()).position(|&output| output == file)?;
        let content = run.workspace.files[file.index()].content();
        Some(RemoteFile(found, position)).filter(|held| held.output().content == content)
    }
}

impl<'a> GraphDecider<'a, '_> {
    /// Takes a node that has just missed locally, and says whether a server has served it or will be asked to.
    pub(super) fn try_remote(
        &mut self,
        id: NodeId,
        reasons: &[Reason],
        scheduler: &mut Scheduler,
    ) -> bool {
        let Some(remote) = self.remote else {
            return false;
        };
        let mut queues =
            (self.queues.take()).unwrap_or_else(|| RemoteQueues::new(remote, scheduler));
        let key = Key::of(&self.workspace.recipe);
        if queues.node_state(id).key != key {
            *queues.node_state(id) = RemoteNode {
                key,
                ..RemoteNode::default()
            };
        }
        let served = self.serve_found(&mut queues, id, reasons);
        let queued = !served
            && (self.queue_download(&mut queues, id, scheduler)
                || self.queue_look_up(&mut queues, id, scheduler)
                || self.queue_command(&mut queues, id, scheduler));
        if queued {
            self.progress[id.index()].state = NodeState::Queued;
            self.queued += 1;
        }
        self.queues = Some(queues);
        served || queued
    }

    fn serve_found(&mut self, queues: &mut RemoteQueues, id: NodeId, reasons: &[Reason]) -> bool {
        let node_state = queues.node_state(id);
        let Some(found) = &node_state.found else {
            return false;
        };
        let mut result = found.result.clone();
        let mut discovered = result.discovered.iter();
        if !discovered
            .all(|(path, content)| self.workspace.discovered_content(path) == Ok(Some(*content)))
        {
            node_state.found = None;
            return false;
        }
        self.recorder.report.repeatable &= !self.workspace.contradicts(id, &result);
        if let Printed::Short(text) = result.printed {
            result.printed = self.workspace.keep_printed(id, &text.into());
        }
        self.workspace.publish(id, node_state.key, &result);
        let served = self.serve(id, &result, reasons.to_vec(), true).is_ok();
        if served {
            self.recorder.report.nodes[id.index()].status = Status::Remote;
        }
        served
    }

    fn queue_download(
        &mut self,
        queues: &mut RemoteQueues,
        id: NodeId,
        scheduler: &mut Scheduler,
    ) -> bool {
        let node_state = queues.node_state(id);
        let Some(found) = node_state.found.take() else {
            return false;
        };
        let outputs = self.workspace.index.outputs(id).iter().enumerate();
        let lacking: Vec<_> = outputs
            .map(|(position, &file)| (file, RemoteFile(found.clone(), position)))
            .filter(|(file, held)| {
                let state = &self.workspace.files[file.index()];
                state.wanted && state.disk.map(|disk| disk.content) != Some(held.output().content)
            })
            .collect();
        if lacking.is_empty()
            || lacking
                .iter()
                .any(|(file, _)| node_state.fetched.contains(file))
        {
            return false;
        }
        node_state.found = Some(found);
        node_state
            .fetched
            .extend(lacking.iter().map(|(file, _)| file));
        queues.downloads.join(id, lacking, scheduler);
        true
    }

    fn queue_look_up(
        &mut self,
        queues: &mut RemoteQueues<'a>,
        id: NodeId,
        scheduler: &mut Scheduler,
    ) -> bool {
        let usable = queues.remote.has_cache() && !self.workspace.options.no_cache;
        let node_state = queues.node_state(id);
        let query = CacheQuery {
            key: node_state.key,
            outputs: self.workspace.index.output_paths(id).collect(),
        };
        if !usable || mem::replace(&mut node_state.asked, true) || !query.is_cacheable() {
            return false;
        }
        queues.look_ups.join(id, [query], scheduler);
        self.count_remote("remote.lookups", 1);
        true
    }

    fn queue_command(
        &mut self,
        queues: &mut RemoteQueues<'a>,
        id: NodeId,
        scheduler: &mut Scheduler,
    ) -> bool {
        if queues.node_state(id).sent {
            return false;
        }
        let Some(task) = self.task(queues, id).filter(remote::Task::can_run_remotely) else {
            return false;
        };
        queues.node_state(id).sent = true;
        queues.tasks.insert(id, task);
        push(scheduler, queues.commands, id, self.estimate(id).0);
        true
    }

    /// `None` if there is no cluster for the node, or an input must first be recovered.
    fn task(&mut self, queues: &RemoteQueues, id: NodeId) -> Option<remote::Task<'a>> {
        let (index, folder) = (self.workspace.index, self.workspace.folder);
        let node = index.node(id);
        let tool = (self.workspace.tools.identity(node, self.workspace.journal)).ok();
        let tool = tool.filter(|tool| queues.remote.may_run(tool))?;
        let input = |&file: &FileId| {
            let held = queues.held(self, file);
            let at_hand = index.producer(file).is_none_or(|producer| {
                self.progress[producer.index()].state == NodeState::Resolved
                    && (held.is_some() || self.workspace.is_obtainable(file))
            });
            at_hand.then(|| Input {
                path: index.path(file),
                content: self.workspace.files[file.index()].content(),
                held,
            })
        };
        Some(remote::Task {
            node,
            outputs: index.output_paths(id).collect(),
            inputs: index.inputs(id).iter().map(input).collect::<Option<_>>()?,
            declared: index.graph.tools.get(&node.command[0]),
            tool,
            dir: folder.path(),
            skip_cache: self.workspace.options.no_cache,
        })
    }

    /// The nodes and the remote job that `launch` stands for, unless it is local work.
    pub(super) fn remote_job(&mut self, launch: &Launch) -> Option<(Vec<NodeId>, RemoteJob<'a>)> {
        let queues = self.queues.as_mut()?;
        if launch.queue == queues.look_ups.queue {
            return Some(queues.look_ups.take(RemoteJob::LookUp));
        }
        if launch.queue == queues.downloads.queue {
            return Some(queues.downloads.take(RemoteJob::Download));
        }
        let id = NodeId(launch.tasks[0]);
        let task = queues.tasks.remove(&id)?;
        self.announce(Event::Started, id, &task.node.command_line());
        Some((vec![id], RemoteJob::Execute(Box::new(task))))
    }

    /// Notes what a remote job brought, and has its nodes considered again.
    pub(super) fn finish_remote(&mut self, nodes: Vec<NodeId>, done: RemoteDone) {
        let (found, executed, placed) = match done {
            RemoteDone::LookedUp(found) => (found, false, Vec::new()),
            RemoteDone::Executed(found) => (vec![found.map(|found| *found)], true, Vec::new()),
            RemoteDone::Downloaded(placed) => (Vec::new(), false, placed),
        };
        self.count_remote("remote.downloads", placed.len());
        for (file, snapshot) in placed {
            self.workspace.set_written(file, snapshot);
            if let Some(producer) = self.workspace.index.producer(file) {
                self.recorder.report.nodes[producer.index()].status = Status::Remote;
            }
        }
        for (&id, found) in nodes.iter().zip(found) {
            self.count_remote("remote.executed", usize::from(executed && found.is_some()));
            if let Some(node_state) = self.queues.as_mut().map(|queues| queues.node_state(id)) {
                (node_state.found, node_state.executed) = (found.map(Arc::new), executed);
                node_state.fetched.clear();
            }
        }
        self.queued -= nodes.len();
        for id in nodes {
            self.progress[id.index()].state = NodeState::Waiting(0);
            self.ready.push_back(id);
        }
        self.pass_on_warnings();
    }

    /// Gives the cache the results of this build that it lacks.
    pub(super) fn upload(&mut self, worker: &Worker) {
        let options = self.workspace.options;
        let wanted =
            |remote: &&Remote| remote.config.upload && !options.no_cache && !options.dry_run;
        let Some(remote) = self.remote.filter(wanted) else {
            return;
        };
        // A signal now ends the process at once. The last save reports any fault.
        let _ = self.workspace.journal.flush();
        let resolved = |id: &NodeId| self.progress[id.index()].state == NodeState::Resolved;
        let uploads: Vec<_> = (self.workspace.needed_nodes().filter(resolved))
            .filter_map(|id| self.to_upload(remote, id))
            .collect();
        let local = LocalSide {
            read: &|input| worker.read(input),
            interrupted: &|| false,
        };
        let keys = remote.upload(&uploads, local);
        for &key in &keys {
            self.workspace.store.put(remote.upload_mark(key), &[]);
        }
        self.count_remote("remote.uploads", keys.len());
        self.pass_on_warnings();
    }

    fn to_upload(&self, remote: &Remote, id: NodeId) -> Option<Upload<'a>> {
        let (index, store) = (self.workspace.index, self.workspace.store);
        let LastResult { recipe, result } = self.workspace.last_result(id)?;
        let query = CacheQuery {
            key: Key::of(recipe),
            outputs: index.output_paths(id).collect(),
        };
        let node_state = (self.queues.as_ref()).and_then(|queues| queues.node_states.get(&id));
        // A run whose result was not kept left an older recipe in the journal.
        if node_state.is_some_and(|node_state| node_state.key != query.key) {
            return None;
        }
        let mark = remote.upload_mark(query.key);
        if node_state.is_some_and(|node_state| node_state.found.is_some() && !node_state.executed) {
            store.put(mark, &[]);
            return None;
        }
        let printed = self.workspace.open_printed(id, &result.printed)?;
        let printed = remote::shareable_text(printed.reader().ok()?).ok()?;
        (result.restorable && query.is_cacheable()).then(|| Upload {
            printed,
            footprint: None,
            was_cached: node_state.is_none() && store.get(mark).is_some(),
            query,
            result,
            found: node_state.and_then(|node_state| node_state.found.clone()),
        })
    }

    fn count_remote(&mut self, counter: &'static str, count: usize) {
        *self.recorder.report.remote.entry(counter).or_default() += count;
    }

    fn pass_on_warnings(&mut self) {
        for warning in self.remote.iter().flat_map(|remote| remote.take_warnings()) {
            self.recorder.warn(&warning);
        }
    }
}
