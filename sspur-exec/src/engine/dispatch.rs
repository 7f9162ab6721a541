//! Runs what the scheduler launches on worker threads, under the jobserver, until done or interrupted.

use super::record::IdleSpan;
use super::schedule::{Idle, Limits};
use super::{Budget, Launch, Outcome, Report, Scheduler, budget};
use crate::folder::FolderLock;
use crate::process::jobserver::{Jobserver, Offer};
use crate::process::{Runner, Signals};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::Signal;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

/// How long interrupted commands get to clean up before they are killed.
const GRACE: Duration = Duration::from_secs(1);
/// The longest that [`Decider::advance`] goes uncalled.
const HEARTBEAT: Duration = Duration::from_millis(200);
/// The job count under a jobserver that does not tell its size.
const JOBS_UNDER_JOBSERVER: usize = 256;

/// Knows what is dirty and what is ready, for a graph or for a Ninja file. All of it runs on the calling thread.
pub(crate) trait Decider {
    /// What a worker thread needs for one launch.
    type Job: Send;
    /// What the worker hands back.
    type Done: Send;

    /// Pushes the tasks that have become ready, and says whether any more may start.
    /// The build ends when nothing is running or can start after this.
    fn advance(&mut self, scheduler: &mut Scheduler) -> bool;

    fn start(&mut self, launch: &Launch) -> Self::Job;

    fn finish(&mut self, launch: &Launch, done: Self::Done, scheduler: &mut Scheduler);

    fn report(&mut self) -> &mut Report;

    /// The `MAKEFLAGS` for commands, or `None` to leave ours as it is.
    fn makeflags(&self, jobserver: &mut Jobserver) -> Option<String> {
        Some(jobserver.makeflags().into())
    }

    /// The stack that a worker thread needs, if that is more than usual.
    fn large_stack(&self) -> Option<usize> {
        None
    }
}

/// What a worker thread does with a job.
pub(crate) type Work<'a, D> =
    dyn Fn(<D as Decider>::Job, &Runner) -> <D as Decider>::Done + Sync + 'a;

/// Drives a build to its end, and notes in its report the budgets, any signal, and the times of idle
/// cores since `started`. If this process is killed, `lock` stays held until its commands are dead.
pub(crate) fn run<D: Decider>(
    decider: &mut D,
    work: &Work<D>,
    budget: &Budget,
    lock: Option<&FolderLock>,
    started: Instant,
) -> io::Result<()> {
    let offer = match budget.jobs {
        Some(_) => Offer::default(),
        None => Offer::from_env(),
    };
    let parent = Jobserver::join(&offer);
    let offered = offer.jobs.or(parent.as_ref().map(|_| JOBS_UNDER_JOBSERVER));
    let cores = (budget.jobs.or(offered)).unwrap_or_else(budget::default_cores);
    let stack = decider.large_stack();
    let limits = Limits {
        cores: cores.min(stack.map_or(cores, budget::most_threads)).max(1),
        memory: budget.memory.unwrap_or_else(budget::default_memory),
        cores_chosen: budget.jobs.is_some(),
    };
    let report = decider.report();
    (report.cores, report.memory_budget) = (limits.cores, limits.memory);
    let mut scheduler = Scheduler::new(limits);
    // A build with nothing to run starts no process or thread.
    if !decider.advance(&mut scheduler) {
        return Ok(());
    }
    let Ok(first) = scheduler.next(|| Ok(())) else {
        return Ok(());
    };
    let signals = Signals::catch()?;
    let mut jobserver =
        parent.map_or_else(|| Jobserver::serve(limits.cores, budget.fifo_jobserver), Ok)?;
    let state_dir = lock.map_or(".".as_ref(), FolderLock::state_dir);
    let lock = lock.map(FolderLock::share).transpose()?;
    let makeflags = decider.makeflags(&mut jobserver);
    let runner = Runner::new(makeflags, &signals, state_dir, lock)?;
    let (done, results) = mpsc::channel();
    let serve = |jobs: Receiver<(Launch, D::Job)>| {
        for (launch, job) in jobs {
            let result = panic::catch_unwind(AssertUnwindSafe(|| work(job, &runner)));
            if done.send((launch, result)).is_ok() {
                signals.wake();
            }
        }
    };
    thread::scope(|scope| {
        let add_lane = || {
            let (sender, jobs) = mpsc::channel();
            let builder = thread::Builder::new().stack_size(stack.unwrap_or(2 << 20));
            builder.spawn_scoped(scope, || serve(jobs)).map(|_| sender)
        };
        let mut dispatcher = Dispatcher {
            decider,
            scheduler,
            jobserver,
            runner: &runner,
            signals: &signals,
            add_lane: &add_lane,
            lanes: Vec::new(),
            results,
            load: budget.load,
            started,
        };
        dispatcher.start(first)?;
        dispatcher.run()
    })?;
    if let Some(signal) = signals.received() {
        decider.report().outcome = Outcome::Interrupted(signal);
        runner.kill_all();
    }
    Ok(())
}

/// Takes jobs to one worker thread.
type Lane<D> = Sender<(Launch, <D as Decider>::Job)>;

struct Dispatcher<'a, D: Decider> {
    decider: &'a mut D,
    scheduler: Scheduler,
    jobserver: Jobserver,
    runner: &'a Runner<'a>,
    signals: &'a Signals,
    /// Starts a worker thread. That is done when its lane is first used.
    add_lane: &'a dyn Fn() -> io::Result<Lane<D>>,
    lanes: Vec<Lane<D>>,
    results: Receiver<(Launch, thread::Result<D::Done>)>,
    load: Option<f64>,
    started: Instant,
}

impl<D: Decider> Dispatcher<'_, D> {
    fn run(&mut self) -> io::Result<()> {
        loop {
            self.runner.pause_if_requested();
            if let Some(signal) = self.signals.received() {
                self.stop(signal);
                return Ok(());
            }
            let idle = if self.decider.advance(&mut self.scheduler) {
                self.fill()?
            } else {
                Idle::Dependencies
            };
            self.jobserver
                .keep_at_most(self.scheduler.running_locally().saturating_sub(1));
            if self.scheduler.running() == 0 {
                return Ok(());
            }
            let since = self.started.elapsed();
            self.wait(idle == Idle::Jobserver, HEARTBEAT);
            self.note_idle(idle, since);
            self.collect();
        }
    }

    /// Starts all that can start, and returns why no more can.
    fn fill(&mut self) -> io::Result<Idle> {
        loop {
            let tokens = self.scheduler.running_locally();
            let is_loaded = |limit| sysinfo::System::load_average().one > limit;
            let permit = || match self.load.is_some_and(is_loaded) {
                true => Err(Idle::Load),
                false if self.jobserver.hold(tokens) => Ok(()),
                false => Err(Idle::Jobserver),
            };
            match self.scheduler.next(permit) {
                Ok(launch) => self.start(launch)?,
                Err(idle) => return Ok(idle),
            }
        }
    }

    fn start(&mut self, launch: Launch) -> io::Result<()> {
        let lane = launch.lane as usize;
        if lane == self.lanes.len() {
            self.lanes.push((self.add_lane)()?);
        }
        let job = self.decider.start(&launch);
        self.lanes[lane]
            .send((launch, job))
            .map_err(|_| io::Error::other("a worker thread ended"))
    }

    fn wait(&self, for_token: bool, timeout: Duration) {
        let sources = [self.signals.alarm(), self.jobserver.tokens()];
        let mut watched = sources.map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN));
        // However the wait ends, the caller looks at everything again.
        let watched = &mut watched[..1 + usize::from(for_token)];
        let _ = poll(watched, Timespec::try_from(timeout).ok().as_ref());
        self.signals.drain();
    }

    fn collect(&mut self) {
        while let Ok((launch, result)) = self.results.try_recv() {
            self.scheduler.finish(&launch);
            let done = result.unwrap_or_else(|cause| panic::resume_unwind(cause));
            self.decider.finish(&launch, done, &mut self.scheduler);
        }
    }

    fn note_idle(&mut self, reason: Idle, since: Duration) {
        let report = self.decider.report();
        let cores = (report.cores).saturating_sub(self.scheduler.running_locally()) as u32;
        let [start, end] = [since, self.started.elapsed()].map(|time| time.as_micros() as u64);
        match report.idle.last_mut() {
            _ if cores == 0 => {}
            Some(last)
                if (last.reason, last.cores) == (reason, cores) && start - last.end < 200 =>
            {
                last.end = end
            }
            _ => report.idle.push(IdleSpan {
                start,
                end,
                cores,
                reason,
            }),
        }
    }

    fn stop(&mut self, signal: i32) {
        let interrupted = Instant::now();
        self.runner
            .signal_all(Signal::from_named_raw(signal).unwrap_or(Signal::TERM));
        while self.scheduler.running() > 0 {
            self.wait(false, GRACE / 10);
            self.collect();
            if interrupted.elapsed() > GRACE {
                self.runner.kill_all();
            }
        }
    }
}
