//! What happens to a local miss when there are servers: it is looked up there, then run there, and
//! only then run here. An output is fetched when it is wanted, as one lost from the store would be.

use super::{GraphDecider, NodeState};
use crate::engine::{Launch, Queue, QueueId, Scheduler, Status, Task};
use crate::graph::job::Worker;
use crate::graph::last_result::{Basis, Kept, LastResult, remembered_edges};
use crate::graph::lookup::Lookup;
use crate::graph::remote_job::{RemoteDone, RemoteJob};
use crate::graph::undeclared::Verdict;
use crate::graph::workspace::Watch;
use crate::report::{Event, Reason};
use crate::results::observed::Portable;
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
    /// The names under which the cache is still to be asked for its result, the next one last.
    to_ask: Vec<Key>,
    /// It has been, or will be, asked for the result that has the facts of this folder.
    asks_by_facts: bool,
    sent: bool,
    found: Option<Arc<RemoteResult>>,
    /// `found` is a cluster's new work, not the cache's.
    executed: bool,
    /// The positions of the files of `found` that have been asked for.
    fetched: Vec<usize>,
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
    downloads: Batch<(Option<FileId>, RemoteFile)>,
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
            let watch = self.workspace.watch(id);
            let declared = (watch == Watch::Vouched || self.workspace.has_cluster()).then_some(key);
            let observed = (watch == Watch::Observed).then(|| Portable::latest(key));
            *queues.node_state(id) = RemoteNode {
                key,
                to_ask: declared.into_iter().chain(observed).collect(),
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
        let Some(mut kept) = self.adopt(id, found) else {
            node_state.found = None;
            return false;
        };
        let (mut changes, may_wait) = (Vec::new(), !self.progress[id.index()].ignores_old_edges);
        let wait = self.workspace.check(id, &kept, may_wait, &mut changes);
        if !changes.is_empty() {
            if let Some((portable, footprint)) = found.footprint.as_ref().zip(kept.footprint())
                && let Verdict::Differs(changes) = self.workspace.judge(id, footprint)
                && !mem::replace(&mut node_state.asks_by_facts, true)
            {
                (node_state.to_ask).push(portable.exact(node_state.key, &changes));
            }
            node_state.found = None;
            return false;
        } else if let Some(wait) = wait {
            return self.act_on(id, wait).is_ok();
        }
        self.recorder.report.repeatable &= !self.workspace.contradicts(id, &kept.result);
        if let Printed::Short(text) = kept.result.printed {
            kept.result.printed = self.workspace.keep_printed(id, &text.into());
        }
        self.workspace.publish(id, node_state.key, &kept);
        let served = self
            .act_on(id, Lookup::Stored(kept, reasons.to_vec()))
            .is_ok();
        if self.progress[id.index()].state == NodeState::Resolved {
            self.recorder.report.nodes[id.index()].status = Status::Remote;
        }
        served
    }

    /// A server's result, if it is of a kind that the node may take.
    fn adopt(&self, id: NodeId, found: &RemoteResult) -> Option<Kept> {
        let workspace = &self.workspace;
        let basis = match (&found.footprint, workspace.watch(id)) {
            (Some(_), _) => {
                let adopted = workspace
                    .with_declared(id, |declared| workspace.observed.adopt(found, declared));
                return adopted.map(Kept::from);
            }
            (None, Watch::Vouched) => Basis::Vouched,
            (None, _) => workspace.has_cluster().then_some(Basis::Cluster)?,
        };
        let result = found.result.clone();
        Some(Kept { result, basis })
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
        let outputs = self.workspace.index.outputs(id);
        let lacking: Vec<_> = (0..found.result.outputs.len())
            .map(|position| {
                (
                    outputs.get(position).copied(),
                    RemoteFile(found.clone(), position),
                )
            })
            .filter(|(file, held)| match (file, held.output()) {
                (Some(file), output) => {
                    let state = &self.workspace.files[file.index()];
                    state.wanted && state.disk.map(|disk| disk.content) != Some(output.content)
                }
                (None, side_file) => {
                    side_file.size > 0 && !self.workspace.store.has_blob(side_file.content.digest)
                }
            })
            .collect();
        if lacking.is_empty()
            || lacking
                .iter()
                .any(|(_, held)| node_state.fetched.contains(&held.1))
        {
            return false;
        }
        node_state.found = Some(found);
        node_state
            .fetched
            .extend(lacking.iter().map(|(_, held)| held.1));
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
        let query = queues.node_state(id).to_ask.pop().map(|key| CacheQuery {
            key,
            outputs: self.workspace.index.output_paths(id).collect(),
        });
        let Some(query) = query.filter(|query| usable && query.is_cacheable()) else {
            return false;
        };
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
        // A worker would lack the outputs that the node is known to use without declaring them.
        let used = remembered_edges(self.workspace.journal, self.workspace.index, id);
        if queues.node_state(id).sent || !used.is_empty() {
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
        let (mut uploads, mut observed) = (Vec::new(), Vec::new());
        for id in self.workspace.needed_nodes().filter(resolved) {
            let Some((upload, kept)) = self.to_upload(remote, id) else {
                continue;
            };
            let CacheQuery { key, outputs } = &upload.query;
            match kept.to_observed() {
                Some(entry) => observed.extend(self.workspace.observed.uploads(
                    *key,
                    outputs,
                    &entry,
                    &upload.printed,
                )),
                None => uploads.push(upload),
            }
        }
        let local = LocalSide {
            read: &|input| worker.read(input),
            interrupted: &|| false,
        };
        let keys = remote.upload(&uploads, local);
        for &key in &keys {
            self.workspace.store.put(remote.upload_mark(key), &[]);
        }
        let count = keys.len() + self.workspace.observed.send(remote, observed, local);
        self.count_remote("remote.uploads", count);
        self.pass_on_warnings();
    }

    fn to_upload(&self, remote: &Remote, id: NodeId) -> Option<(Upload<'a>, Kept)> {
        let (index, store) = (self.workspace.index, self.workspace.store);
        let LastResult { recipe, kept } = self.workspace.last_result(id)?;
        let result = kept.result.clone();
        let query = CacheQuery {
            key: Key::of(recipe),
            outputs: index.output_paths(id).collect(),
        };
        let node_state = (self.queues.as_ref()).and_then(|queues| queues.node_states.get(&id));
        // A run whose result was not kept left an older recipe in the journal.
        if node_state.is_some_and(|node_state| node_state.key != query.key) {
            return None;
        }
        let mark = |key| remote.upload_mark(key);
        let from_cache = node_state.filter(|node_state| !node_state.executed);
        if let Some(found) = from_cache.and_then(|node_state| node_state.found.as_ref()) {
            let exact = (found.footprint.as_ref()).map(|portable| portable.exact(query.key, &[]));
            store.put(mark(exact.unwrap_or(query.key)), &[]);
            return None;
        }
        let printed = self.workspace.open_printed(id, &result.printed)?;
        let printed = remote::shareable_text(printed.reader().ok()?).ok()?;
        let upload = (result.restorable && query.is_cacheable()).then(|| Upload {
            printed,
            footprint: None,
            was_cached: node_state.is_none() && store.get(mark(query.key)).is_some(),
            query,
            result,
            found: node_state.and_then(|node_state| node_state.found.clone()),
        });
        upload.zip(Some(kept))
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
