//! Keeps enough threads running for the tasks that have not started, and notices when none can run.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, Once};
use std::time::Duration;

use super::job::Job;
use crate::control::stack;
use crate::machine::{self, lock};
use crate::memory;

/// More threads would use up the memory mappings that Linux allows a process by default.
const MOST_WORKERS: usize = 16_000;
/// If tasks wait to start and none has started for this long, one more thread is added. The time
/// doubles with each such thread, from the start of the range up to its end.
const STALL_TIMEOUT: std::ops::Range<Duration> = Duration::from_millis(10)..Duration::from_secs(1);

/// Why a waiting thread was woken.
#[derive(Clone, Copy, PartialEq)]
pub enum Wake {
    Ready = 1,
    Deadlock,
    /// Every started task waits, and no thread can be added. So run a new task on this thread.
    Help,
    /// Every task waits, but some are suspended under another on the same thread. With more threads
    /// those might have gone on, so this is a lack of memory and not a deadlock.
    NoThread,
}

/// Wakes one waiting thread, once. It holds 0, and then a `Wake`.
#[derive(Clone, Default)]
pub struct Waker(Arc<AtomicU32>);

type Receivers = VecDeque<Waker>;

pub struct Scheduler {
    /// The jobs that may have unclaimed tasks, oldest first.
    jobs: BTreeMap<u64, &'static Job<'static>>,
    jobs_begun: u64,
    /// How many threads wait for something other than a task, such as the clock.
    blocked_outside: usize,
    workers: usize,
    /// How many waiting tasks have another running on top of them, on the same thread.
    suspended: usize,
    idle: Vec<Waker>,
    /// Who waits for each channel, by its address.
    pub receivers: BTreeMap<usize, Receivers>,
}

static SCHEDULER: Mutex<Scheduler> = Mutex::new(Scheduler {
    jobs: BTreeMap::new(),
    jobs_begun: 0,
    blocked_outside: 0,
    workers: 0,
    suspended: 0,
    idle: Vec::new(),
    receivers: BTreeMap::new(),
});

/// How many threads are running, or have been told to. Changed only under the scheduler's lock.
static RUNNING: AtomicUsize = AtomicUsize::new(0);

static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

pub fn scheduler() -> MutexGuard<'static, Scheduler> {
    lock(&SCHEDULER)
}

impl Scheduler {
    /// The oldest job with unclaimed tasks.
    fn open_job(&mut self) -> Option<(u64, &'static Job<'static>)> {
        loop {
            let oldest = self.jobs.first_entry()?;
            if oldest.get().unclaimed() > 0 {
                return Some((*oldest.key(), oldest.get()));
            }
            oldest.remove();
        }
    }

    pub fn has_unclaimed_tasks(&mut self) -> bool {
        self.open_job().is_some()
    }

    pub fn wake(&mut self, waker: &Waker, why: Wake) {
        RUNNING.fetch_add(1, Relaxed);
        waker.0.store(why as u32, Release);
        machine::wake(&waker.0);
    }

    fn add_worker(&mut self) {
        if let Some(idle) = self.idle.pop() {
            self.wake(&idle, Wake::Ready);
        } else if self.workers < MOST_WORKERS && stack::spawn(work) {
            self.workers += 1;
            RUNNING.fetch_add(1, Relaxed);
        }
    }

    /// Adds up to `wanted` workers, as far as cores are free.
    fn fill_cores(&mut self, wanted: usize) {
        for _ in 0..wanted.min(CORES.saturating_sub(RUNNING.load(Relaxed))) {
            self.add_worker();
        }
    }

    /// Notes that this thread stops running, and finds who should run in its place.
    fn step_aside(&mut self) {
        RUNNING.fetch_sub(1, Relaxed);
        let has_work = self.has_unclaimed_tasks();
        if has_work {
            self.fill_cores(1);
        }
        if RUNNING.load(Relaxed) > 0 || self.blocked_outside > 0 {
            return;
        }
        if has_work && let Some(&channel) = self.receivers.keys().next_back() {
            return self.wake_receiver(channel, VecDeque::pop_back, Wake::Help);
        }
        let why = if self.suspended > 0 {
            Wake::NoThread
        } else {
            Wake::Deadlock
        };
        for receiver in std::mem::take(&mut self.receivers).into_values().flatten() {
            self.wake(&receiver, why);
        }
    }

    /// Wakes the one that `pick` takes from those that wait for a channel.
    pub fn wake_receiver(
        &mut self,
        channel: usize,
        pick: fn(&mut Receivers) -> Option<Waker>,
        why: Wake,
    ) {
        let Some(waiting) = self.receivers.get_mut(&channel) else {
            return;
        };
        let receiver = pick(waiting);
        if waiting.is_empty() {
            self.receivers.remove(&channel);
        }
        if let Some(receiver) = receiver {
            self.wake(&receiver, why);
        }
    }
}

/// Waits until `waker` is given to `Scheduler::wake`.
pub fn wait(mut scheduler: MutexGuard<Scheduler>, waker: &Waker) -> Wake {
    scheduler.step_aside();
    drop(scheduler);
    // SAFETY: the closure touches no value.
    unsafe { memory::parked_unchecked(|| machine::wait_while(&waker.0, 0)) };
    [Wake::Ready, Wake::Deadlock, Wake::Help, Wake::NoThread][waker.0.load(Acquire) as usize - 1]
}

/// Runs a job's tasks, on this thread and on any workers that join, and returns when all have ended.
pub fn complete(job: &Job) {
    static WATCHDOG: Once = Once::new();
    memory::settle();
    // Without the watchdog, tasks that wait inside an extern merely take turns.
    WATCHDOG.call_once(|| {
        memory::set_single_threaded(false);
        drop(std::thread::Builder::new().spawn(watch));
    });

    let mut state = scheduler();
    state.jobs_begun += 1;
    let number = state.jobs_begun;
    // SAFETY: the job is taken off the list below, and this call then waits for the workers that
    // have joined it. No trap skips that, since `run_next` catches them.
    state.jobs.insert(number, unsafe {
        std::mem::transmute::<&Job, &'static Job<'static>>(job)
    });
    state.fill_cores(job.unclaimed().saturating_sub(1));
    drop(state);

    while job.run_next() {}

    let mut state = scheduler();
    state.jobs.remove(&number);
    if job.threads.fetch_sub(1, Relaxed) > 1 {
        wait(state, &job.finished);
    }
}

fn is_crowded() -> bool {
    RUNNING.load(Relaxed) > 4 * *CORES
}

/// Runs a task of another thread's job, and more for as long as `go_on` says so.
fn join(
    state: MutexGuard<Scheduler>,
    job: &Job,
    go_on: fn() -> bool,
) -> MutexGuard<'static, Scheduler> {
    job.threads.fetch_add(1, Relaxed);
    drop(state);
    while job.run_next() && go_on() {}
    let mut state = scheduler();
    if job.threads.fetch_sub(1, Relaxed) == 1 {
        state.wake(&job.finished, Wake::Ready);
    }
    state
}

/// Runs a task on top of this one, which was waiting and cannot go on until that has ended.
pub fn help() {
    let mut state = scheduler();
    if let Some((_, job)) = state.open_job() {
        state.suspended += 1;
        join(state, job, || false).suspended -= 1;
    }
}

/// A worker's whole life.
fn work() -> ! {
    let mut state = scheduler();
    loop {
        while let Some((_, job)) = state.open_job() {
            state = join(state, job, || !is_crowded());
            if is_crowded() {
                break;
            }
        }
        let waker = Waker::default();
        state.idle.push(waker.clone());
        wait(state, &waker);
        state = scheduler();
    }
}

/// Starts one more thread whenever no task has started for a while, since those that run may be
/// waiting in a way that the runtime cannot see.
fn watch() {
    let (mut timeout, mut seen) = (STALL_TIMEOUT.start, None);
    loop {
        std::thread::sleep(timeout);
        let mut state = scheduler();
        let progress = state
            .open_job()
            .map(|(number, job)| (number, job.unclaimed()));
        if progress.is_none() {
            timeout = STALL_TIMEOUT.start;
        } else if progress == seen {
            state.add_worker();
            timeout = STALL_TIMEOUT.end.min(2 * timeout);
        }
        seen = progress;
    }
}

/// Calls `body`, which is a whole program or test, and counts it as a running task meanwhile.
pub fn as_first_task<T>(body: impl FnOnce() -> T) -> T {
    let state = scheduler();
    RUNNING.fetch_add(1, Relaxed);
    drop(state);
    let result = body();
    scheduler().step_aside();
    result
}

/// Calls `body`, which waits for the clock, a process or input, and lets another task have the core
/// meanwhile. `body` runs parked, and must not trap.
pub fn blocking<T: Send>(body: impl FnMut() -> T + Send) -> T {
    let mut state = scheduler();
    state.blocked_outside += 1;
    state.step_aside();
    drop(state);
    let result = memory::parked(body);
    let mut state = scheduler();
    state.blocked_outside -= 1;
    RUNNING.fetch_add(1, Relaxed);
    result
}
