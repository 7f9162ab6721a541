//! Runs what the scheduler launches on worker threads, under the jobserver, until done or interrupted.

use crate::budget::{self, Budget};
use crate::lock::FolderLock;
use crate::process::Runner;
use crate::process::jobserver::{Jobserver, Offer};
use crate::process::signals::Signals;
use crate::report::IdleSpan;
use crate::schedule::{Idle, Launch, Limits, Scheduler};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::Signal;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

/// How long interrupted commands get to clean up before they are killed.
const GRACE: Duration = Duration::from_secs(1);
/// The longest that [`Build::advance`] goes uncalled.
const HEARTBEAT: Duration = Duration::from_millis(200);
/// The job count under a jobserver that does not tell its size.
const UNTOLD_JOBS: usize = 256;

/// One kind of build: it knows what is dirty and what is ready. All of it runs on the calling thread.
pub trait Build {
    /// What a worker thread needs for one launch.
    type Job: Send;
    /// What the worker hands back.
    type Done: Send;

    /// Pushes the tasks that have become ready, and says whether any more may start.
    /// The build ends when nothing is running or can start after this.
    fn advance(&mut self, scheduler: &mut Scheduler) -> bool;

    fn start(&mut self, launch: &Launch) -> Self::Job;

    fn finish(&mut self, launch: &Launch, done: Self::Done, scheduler: &mut Scheduler);

    /// How many jobs this process has room for, whatever the budget.
    fn most_jobs(&self) -> usize {
        usize::MAX
    }

    /// The stack that a worker thread needs.
    fn stack_size(&self) -> usize {
        2 << 20
    }
}

/// What a worker thread does with a job.
pub type Work<'a, B> = dyn Fn(<B as Build>::Job, &Runner) -> <B as Build>::Done + Sync + 'a;

#[derive(Debug)]
pub struct Summary {
    /// The signal that stopped the build.
    pub interrupted: Option<i32>,
    /// What the times in `idle` count from.
    pub started: Instant,
    pub idle: Vec<IdleSpan>,
    pub cores: usize,
    pub memory_budget: u64,
}

/// Drives `build` to its end. If this process is killed, `lock` stays held until its commands are dead.
pub fn run<B: Build>(
    build: &mut B,
    work: &Work<B>,
    budget: &Budget,
    lock: Option<&FolderLock>,
) -> io::Result<Summary> {
    let offer = if budget.jobs.is_some() {
        Offer::default()
    } else {
        Offer::from_env()
    };
    let parent = Jobserver::join(&offer);
    let chosen = budget
        .jobs
        .or(offer.jobs)
        .or(parent.as_ref().map(|_| UNTOLD_JOBS));
    let limits = Limits {
        cores: (chosen.unwrap_or_else(budget::default_cores))
            .min(build.most_jobs())
            .max(1),
        memory: budget.memory.unwrap_or_else(budget::default_memory),
        cores_chosen: budget.jobs.is_some(),
    };
    let mut summary = Summary {
        interrupted: None,
        started: Instant::now(),
        idle: Vec::new(),
        cores: limits.cores,
        memory_budget: limits.memory,
    };
    let mut scheduler = Scheduler::new(limits);
    // A build with nothing to run starts no process or thread.
    if !build.advance(&mut scheduler) {
        return Ok(summary);
    }
    let Ok(first) = scheduler.next(|| Ok(())) else {
        return Ok(summary);
    };
    let signals = Signals::catch()?;
    let jobserver =
        parent.map_or_else(|| Jobserver::serve(limits.cores, budget.fifo_jobserver), Ok)?;
    let runner = Runner::new(jobserver.makeflags().into(), &signals, lock)?;
    let (done, results) = mpsc::channel();
    thread::scope(|scope| {
        let workers = Workers {
            scope,
            work,
            runner: &runner,
            signals: &signals,
            lanes: Vec::new(),
            done,
            results,
        };
        let mut dispatcher = Dispatcher {
            build,
            scheduler,
            jobserver,
            workers,
            load: budget.load,
            summary: &mut summary,
        };
        dispatcher.start(first)?;
        dispatcher.run()
    })?;
    summary.interrupted = signals.received();
    if summary.interrupted.is_some() {
        runner.kill_all();
    }
    Ok(summary)
}

/// A thread for each lane, started when the lane is first used.
struct Workers<'scope, 'env, B: Build> {
    scope: &'scope Scope<'scope, 'env>,
    work: &'env Work<'env, B>,
    runner: &'env Runner<'env>,
    signals: &'env Signals,
    lanes: Vec<Sender<(Launch, B::Job)>>,
    done: Sender<(Launch, thread::Result<B::Done>)>,
    results: Receiver<(Launch, thread::Result<B::Done>)>,
}

impl<B: Build> Workers<'_, '_, B> {
    fn add_lane(&mut self, stack_size: usize) -> io::Result<()> {
        let (sender, jobs) = mpsc::channel::<(Launch, B::Job)>();
        let (work, runner, signals, done) =
            (self.work, self.runner, self.signals, self.done.clone());
        thread::Builder::new()
            .stack_size(stack_size)
            .spawn_scoped(self.scope, move || {
                for (launch, job) in jobs {
                    let result = panic::catch_unwind(AssertUnwindSafe(|| work(job, runner)));
                    if done.send((launch, result)).is_ok() {
                        signals.ring();
                    }
                }
            })?;
        self.lanes.push(sender);
        Ok(())
    }
}

struct Dispatcher<'a, 'scope, 'env, B: Build> {
    build: &'a mut B,
    scheduler: Scheduler,
    jobserver: Jobserver,
    workers: Workers<'scope, 'env, B>,
    load: Option<f64>,
    summary: &'a mut Summary,
}

impl<B: Build> Dispatcher<'_, '_, '_, B> {
    fn run(&mut self) -> io::Result<()> {
        loop {
            if let Some(signal) = self.workers.signals.received() {
                self.stop(signal);
                return Ok(());
            }
            let idle = if self.build.advance(&mut self.scheduler) {
                self.fill()?
            } else {
                Idle::Dependencies
            };
            self.jobserver
                .keep_at_most(self.scheduler.running_locally().saturating_sub(1));
            if self.scheduler.running() == 0 {
                return Ok(());
            }
            let since = self.summary.started.elapsed();
            self.wait(idle == Idle::Jobserver, HEARTBEAT);
            self.note_idle(idle, since);
            self.collect();
        }
    }

    /// Starts all that can start, and returns why no more can.
    fn fill(&mut self) -> io::Result<Idle> {
        loop {
            let tokens = self.scheduler.running_locally();
            let permit = || {
                if self
                    .load
                    .is_some_and(|limit| sysinfo::System::load_average().one > limit)
                {
                    Err(Idle::Load)
                } else {
                    self.jobserver
                        .hold(tokens)
                        .then_some(())
                        .ok_or(Idle::Jobserver)
                }
            };
            match self.scheduler.next(permit) {
                Ok(launch) => self.start(launch)?,
                Err(idle) => return Ok(idle),
            }
        }
    }

    fn start(&mut self, launch: Launch) -> io::Result<()> {
        let lane = launch.lane as usize;
        if lane == self.workers.lanes.len() {
            self.workers.add_lane(self.build.stack_size())?;
        }
        let job = self.build.start(&launch);
        self.workers.lanes[lane]
            .send((launch, job))
            .map_err(|_| io::Error::other("a worker thread ended"))
    }

    fn wait(&self, for_token: bool, patience: Duration) {
        let sources = [self.workers.signals.alarm(), self.jobserver.tokens()];
        let mut watched = sources.map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN));
        // However the wait ends, the caller looks at everything again.
        let _ = poll(
            &mut watched[..1 + usize::from(for_token)],
            Timespec::try_from(patience).ok().as_ref(),
        );
        self.workers.signals.silence();
    }

    fn collect(&mut self) {
        while let Ok((launch, result)) = self.workers.results.try_recv() {
            self.scheduler.finish(&launch);
            let done = result.unwrap_or_else(|cause| panic::resume_unwind(cause));
            self.build.finish(&launch, done, &mut self.scheduler);
        }
    }

    fn note_idle(&mut self, reason: Idle, since: Duration) {
        let cores = self
            .summary
            .cores
            .saturating_sub(self.scheduler.running_locally()) as u32;
        let (start, end) = (
            since.as_micros() as u64,
            self.summary.started.elapsed().as_micros() as u64,
        );
        match self.summary.idle.last_mut() {
            _ if cores == 0 => {}
            Some(last)
                if (last.reason, last.cores) == (reason, cores) && start - last.end < 200 =>
            {
                last.end = end
            }
            _ => self.summary.idle.push(IdleSpan {
                start,
                end,
                cores,
                reason,
            }),
        }
    }

    fn stop(&mut self, signal: i32) {
        let interrupted = Instant::now();
        self.workers
            .runner
            .signal_all(Signal::from_named_raw(signal).unwrap_or(Signal::TERM));
        while self.scheduler.running() > 0 {
            self.wait(false, GRACE / 10);
            self.collect();
            if interrupted.elapsed() > GRACE {
                self.workers.runner.kill_all();
            }
        }
    }
}
