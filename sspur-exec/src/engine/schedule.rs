//! Decides what starts next. A state machine with no I/O and no clock, so it can be simulated.

use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

/// The most members of a batch.
const FULL_BATCH: usize = 16;
/// The most members of a batch that is still too small to pay for starting its process.
const MAX_BATCH: usize = 64;
/// A batch is about this fraction of one job's share of the work.
const BATCHES_PER_JOB: u64 = 4;
/// This many batches may run at once however small they are.
const ALWAYS_WORTHWHILE: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct QueueId(u32);

impl QueueId {
    /// Local, with no limit of its own and no batching.
    pub const DEFAULT: Self = Self(0);
}

/// Tasks under a common limit, such as a Ninja pool or the nodes that can share a process.
#[derive(Clone, Copy, Debug)]
pub struct Queue {
    /// How many of its launches may run at once.
    pub depth: usize,
    /// Work on another machine takes no core, memory or jobserver token here.
    pub local: bool,
    /// If its tasks may share a process, the size that makes one more process worthwhile.
    pub batch: Option<u64>,
}

impl Default for Queue {
    fn default() -> Self {
        Self {
            depth: usize::MAX,
            local: true,
            batch: None,
        }
    }
}

/// Work that is ready to start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Task {
    pub id: u32,
    /// The work on its longest remaining path. Among equals, the lowest id starts first.
    pub priority: u64,
    pub size: u64,
    pub memory: u64,
    pub queue: QueueId,
    /// Nothing else may run beside it.
    pub alone: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub cores: usize,
    pub memory: u64,
    /// The user chose `cores`, so small batches use them all too.
    pub cores_chosen: bool,
}

/// Tasks of one queue that start now as one job.
#[derive(Debug)]
pub struct Launch {
    pub tasks: Vec<u32>,
    /// The lowest number that no other running launch has.
    pub lane: u32,
    pub memory: u64,
    pub queue: QueueId,
}

/// Why nothing more starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Idle {
    /// Every core is in use.
    Cores,
    /// No task is ready.
    Dependencies,
    /// The next task does not fit beside the running ones.
    Memory,
    /// The ready tasks' queues are at their depth.
    Pool,
    /// Another process would get too little work to pay for its start.
    SmallBatches,
    Jobserver,
    Load,
}

/// Sets each node's length to its own weight plus the greatest length among the nodes `next` to it.
/// In `order`, a node comes after those next to it, unless their lengths are set already.
pub(crate) fn longest_paths<I: Iterator<Item = usize>>(
    lengths: &mut [u64],
    order: impl IntoIterator<Item = usize>,
    weight: impl Fn(usize) -> u64,
    next: impl Fn(usize) -> I,
) {
    for node in order {
        let rest = next(node).map(|other| lengths[other]).max();
        lengths[node] = weight(node).saturating_add(rest.unwrap_or(0));
    }
}

type Rank = (u64, Reverse<u32>);

struct QueueState {
    queue: Queue,
    ready: BinaryHeap<(Rank, Task)>,
    running: usize,
    /// The size of every task that it was ever given.
    total_size: u64,
}

pub struct Scheduler {
    limits: Limits,
    queues: Vec<QueueState>,
    /// The best task of each local queue that has any, best first.
    heads: BTreeSet<(Reverse<Rank>, QueueId)>,
    remote_queues: Vec<QueueId>,
    free_lanes: BinaryHeap<Reverse<u32>>,
    running: usize,
    running_locally: usize,
    reserved_memory: u64,
    /// A launch is running that must stay alone.
    exclusive: bool,
}

impl Scheduler {
    pub fn new(limits: Limits) -> Self {
        let mut scheduler = Self {
            limits: Limits {
                cores: limits.cores.max(1),
                ..limits
            },
            queues: Vec::new(),
            heads: BTreeSet::new(),
            remote_queues: Vec::new(),
            free_lanes: BinaryHeap::new(),
            running: 0,
            running_locally: 0,
            reserved_memory: 0,
            exclusive: false,
        };
        scheduler.add_queue(Queue::default());
        scheduler
    }

    pub fn add_queue(&mut self, queue: Queue) -> QueueId {
        let id = QueueId(self.queues.len() as u32);
        self.queues.push(QueueState {
            queue,
            ready: BinaryHeap::new(),
            running: 0,
            total_size: 0,
        });
        if !queue.local {
            self.remote_queues.push(id);
        }
        id
    }

    /// From now on the queue's tasks start one to a process.
    pub fn stop_batching(&mut self, id: QueueId) {
        self.queues[id.0 as usize].queue.batch = None;
    }

    pub fn push(&mut self, task: Task) {
        self.edit_queue(task.queue, |state| {
            state.total_size = state.total_size.saturating_add(task.size);
            state.ready.push(((task.priority, Reverse(task.id)), task));
        });
    }

    fn edit_queue<T>(&mut self, id: QueueId, edit: impl FnOnce(&mut QueueState) -> T) -> T {
        let state = &mut self.queues[id.0 as usize];
        let head = |state: &QueueState| {
            state
                .ready
                .peek()
                .filter(|_| state.queue.local)
                .map(|&(rank, _)| (Reverse(rank), id))
        };
        let before = head(state);
        let result = edit(state);
        if before != head(state) {
            before.map(|before| self.heads.remove(&before));
            self.heads.extend(head(state));
        }
        result
    }

    /// Launches that have not finished.
    pub fn running(&self) -> usize {
        self.running
    }

    pub fn running_locally(&self) -> usize {
        self.running_locally
    }

    /// The next launch. Before one that would run beside another local one, `permit` may object.
    pub fn next(&mut self, permit: impl FnOnce() -> Result<(), Idle>) -> Result<Launch, Idle> {
        let open = |id: &&QueueId| {
            let state = &self.queues[id.0 as usize];
            !state.ready.is_empty() && state.running < state.queue.depth.max(1)
        };
        if let Some(&id) = self.remote_queues.iter().find(open) {
            return Ok(self.launch(id));
        }
        let (id, task) = self.best_local()?;
        if self.running_locally > 0 {
            // No smaller task may start in its place. Running tasks then end until it fits, so it cannot starve.
            if task.alone || self.exclusive || task.memory > self.free_memory() {
                return Err(Idle::Memory);
            }
            permit()?;
        }
        self.exclusive = task.alone || task.memory > self.limits.memory;
        let launch = self.launch(id);
        self.running_locally += 1;
        self.reserved_memory += launch.memory;
        Ok(launch)
    }

    fn free_memory(&self) -> u64 {
        self.limits.memory.saturating_sub(self.reserved_memory)
    }

    fn best_local(&self) -> Result<(QueueId, Task), Idle> {
        if self.running_locally >= self.limits.cores {
            return Err(Idle::Cores);
        }
        let mut idle = Idle::Dependencies;
        for &(_, id) in &self.heads {
            let state = &self.queues[id.0 as usize];
            if state.running >= state.queue.depth.max(1) {
                idle = Idle::Pool;
            } else if state.running >= self.worthwhile_jobs(state) {
                idle = Idle::SmallBatches;
            } else if let Some(&(_, task)) = state.ready.peek() {
                return Ok((id, task));
            }
        }
        Err(idle)
    }

    fn worthwhile_jobs(&self, state: &QueueState) -> usize {
        let fed = state
            .queue
            .batch
            .and_then(|size| state.total_size.checked_div(size));
        match fed {
            Some(fed) if !self.limits.cores_chosen => {
                (fed as usize).max(ALWAYS_WORTHWHILE).min(self.limits.cores)
            }
            _ => self.limits.cores,
        }
    }

    /// How much a batch of this queue should hold. That is a quarter of one job's share, so that the
    /// jobs finish together. If there is little work, each job gets its whole share in one batch,
    /// since starting more processes would cost more than it saves.
    fn batch_size(&self, state: &QueueState) -> Option<u64> {
        let share = state
            .total_size
            .div_ceil(self.worthwhile_jobs(state) as u64);
        Some((share / BATCHES_PER_JOB).max(share.min(state.queue.batch? / BATCHES_PER_JOB)))
    }

    fn launch(&mut self, id: QueueId) -> Launch {
        let batch_size = self
            .batch_size(&self.queues[id.0 as usize])
            .filter(|_| !self.exclusive);
        let state = &self.queues[id.0 as usize];
        let worthwhile = state.queue.batch.unwrap_or(0);
        // Batches shrink again as the queue drains, so that the jobs finish together.
        let most =
            (state.ready.len() / (2 * self.limits.cores).max(1)).clamp(FULL_BATCH, MAX_BATCH);
        let free_memory = self.free_memory();
        let lane = self
            .free_lanes
            .pop()
            .map_or(self.running as u32, |Reverse(lane)| lane);
        let mut launch = Launch {
            tasks: Vec::new(),
            lane,
            memory: 0,
            queue: id,
        };
        self.running += 1;
        self.edit_queue(id, |state| {
            state.running += 1;
            let mut size = 0u64;
            while let Some(&(_, task)) = state.ready.peek() {
                // A task joins if that brings the batch nearer to its size.
                let joins = batch_size
                    .is_some_and(|wanted| size.saturating_add(task.size / 2) <= wanted)
                    && launch.tasks.len() < if size < worthwhile { most } else { FULL_BATCH }
                    && task.memory <= free_memory
                    && !task.alone;
                if !launch.tasks.is_empty() && !joins {
                    break;
                }
                state.ready.pop();
                size = size.saturating_add(task.size);
                launch.tasks.push(task.id);
                // Members are worked on one after another.
                launch.memory = launch.memory.max(task.memory);
            }
        });
        launch
    }

    pub fn finish(&mut self, launch: &Launch) {
        let state = &mut self.queues[launch.queue.0 as usize];
        state.running -= 1;
        self.running -= 1;
        self.free_lanes.push(Reverse(launch.lane));
        if state.queue.local {
            self.running_locally -= 1;
            self.reserved_memory -= launch.memory;
            self.exclusive = false;
        }
    }
}
