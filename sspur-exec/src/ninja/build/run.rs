//! Hands the plan's dirty steps to the executor's scheduler, and records how they end.

use std::time::Instant;

use rustc_hash::FxHashMap;

use super::Options;
use super::cache::Cache;
use super::job::{Attempt, Job};
use super::ledger::Ledger;
use super::plan::{Plan, State};
use super::record::Outset;
use super::status::Status;
use crate::dispatch::{self, Build};
use crate::lock::FolderLock;
use crate::ninja::error::Error;
use crate::ninja::files::FileId;
use crate::ninja::log::{self, Cost};
use crate::ninja::manifest::{PoolId, StepId};
use crate::ninja::missing_edge::missing_edges;
use crate::peaks;
use crate::process::{Finished, Runner};
use crate::report::{self, NodeReport, Outcome, Report};
use crate::schedule::{Launch, Queue, QueueId, Scheduler, Task};
use sspur_graph::Digest;

/// One round of building: the build file itself, or the targets.
pub struct Run<'r, 'a> {
    plan: &'r mut Plan<'a>,
    cache: Option<&'r mut Cache<'a>>,
    options: &'r Options<'a>,
    report: &'r mut Report,
    status: Status,
    started: Instant,
    queues: FxHashMap<u32, QueueId>,
    /// The steps that wait for the scheduler or are running.
    queued: FxHashMap<StepId, (Task, Option<Job>)>,
    outsets: FxHashMap<StepId, Outset>,
    succeeded: Vec<StepId>,
    failures: usize,
    error: Option<Error>,
    warned_of_log: bool,
}

impl<'r, 'a> Run<'r, 'a> {
    pub fn new(
        plan: &'r mut Plan<'a>,
        cache: Option<&'r mut Cache<'a>>,
        options: &'r Options<'a>,
        report: &'r mut Report,
    ) -> Self {
        Self {
            plan,
            cache,
            options,
            report,
            status: Status::new(options),
            started: Instant::now(),
            queues: FxHashMap::default(),
            queued: FxHashMap::default(),
            outsets: FxHashMap::default(),
            succeeded: Vec::new(),
            failures: 0,
            error: None,
            warned_of_log: false,
        }
    }

    /// Brings the targets up to date, and says whether that took any work.
    pub fn build(mut self, targets: &[FileId], lock: Option<&FolderLock>) -> Result<bool, Error> {
        self.plan.want(targets);
        let (folder, options) = (self.plan.ledger.now.disk.folder, self.options);
        let work = |job: Job, runner: &Runner| {
            let attempt = job.run(runner, folder, options);
            (job, attempt, runner.interrupted())
        };
        let summary = dispatch::run(&mut self, &work, &options.budget, lock);
        self.status.end_line();
        self.conclude(lock);
        let summary = summary.map_err(Error::Dispatch)?;
        (self.report.cores, self.report.memory_budget) = (summary.cores, summary.memory_budget);
        if let Some(signal) = summary.interrupted {
            self.report.outcome = Outcome::Interrupted(signal);
            self.status
                .print(b"ninja: build stopped: interrupted by user.");
        } else if let Some(error) = self.error {
            return Err(error);
        } else if self.failures > 0 {
            self.report.outcome = Outcome::Failed;
            self.status
                .print(b"ninja: build stopped: subcommand failed.");
        } else {
            self.plan.refuse_stall()?;
        }
        Ok(self.status.finished > 0)
    }

    fn conclude(&mut self, lock: Option<&FolderLock>) {
        let Some(lock) = lock else { return };
        let ledger = &mut self.plan.ledger;
        if !self.succeeded.is_empty() {
            log::leave_empty_ninja_logs(&ledger.manifest().build_folder());
        }
        self.succeeded
            .iter()
            .for_each(|&step| ledger.accept_later_edits(step));
        let Ledger { now, log } = ledger;
        now.disk.settle(&now.manifest.files, &log.journal);
        self.flush();
        let Ledger { now, log } = &mut self.plan.ledger;
        if log.journal.is_wasteful() && !lock.is_nested() {
            // The log that could not be made smaller is still whole.
            log.compact(&now.manifest.files).ok();
        }
    }

    /// Says whether the log's file is up to date.
    fn flush(&mut self) -> bool {
        let Err(cause) = self.plan.ledger.flush() else {
            return true;
        };
        if !std::mem::replace(&mut self.warned_of_log, true) {
            let folder = log::folder(self.plan.ledger.manifest());
            let folder = folder.display();
            (self.status).say(&format!(
                "warning: cannot save the log in {folder}: {cause}"
            ));
        }
        false
    }

    /// Queues the steps that have become ready, less those that need no process.
    fn submit(&mut self, scheduler: &mut Scheduler) -> Result<(), Error> {
        loop {
            let ready = self.plan.advance()?;
            if ready.is_empty() {
                return Ok(());
            }
            for (step, cause) in ready {
                if self.options.explain {
                    let ledger = &self.plan.ledger;
                    let (name, why) = (ledger.manifest().name(step), ledger.describe(cause));
                    self.status.say(&format!("explain: {name}: {why}"));
                }
                let job = Job::new(&mut self.plan.ledger.now, step)?;
                if self.options.dry_run {
                    self.status.start(&job, self.plan.expected);
                    self.status
                        .finish(&job, self.plan.expected, &Default::default());
                    self.plan.pretend(step);
                } else if !self.restore(&job)? {
                    let task = self.task(step, scheduler);
                    self.queued.insert(step, (task, Some(job)));
                    scheduler.push(task);
                }
            }
        }
    }

    fn restore(&mut self, job: &Job) -> Result<bool, Error> {
        let cache = self.cache.as_mut();
        let Some(printed) = cache.and_then(|cache| cache.restore(&mut self.plan.ledger, job))
        else {
            return Ok(false);
        };
        self.status.start(job, self.plan.expected);
        self.status.finish(job, self.plan.expected, &printed);
        self.note(job.step, report::Status::Cached, None);
        self.succeeded.push(job.step);
        self.plan.finish(job.step).map(|()| true)
    }

    fn task(&mut self, step: StepId, scheduler: &mut Scheduler) -> Task {
        let ledger = &self.plan.ledger;
        let manifest = ledger.manifest();
        let queue = manifest.step(step).pool.map(|PoolId(pool)| {
            let depth = match manifest.pools[pool as usize].depth {
                0 => usize::MAX,
                depth => depth,
            };
            *self.queues.entry(pool).or_insert_with(|| {
                scheduler.add_queue(Queue {
                    depth,
                    ..Queue::default()
                })
            })
        });
        let record = ledger.log.record(Ledger::key(manifest, step));
        let cost = record.map(|record| record.cost).unwrap_or_else(|| {
            let peak =
                (self.options.peaks).and_then(|store| peaks::recall(store, self.peak_key(step)));
            Cost {
                micros: 0,
                peak: peak.unwrap_or(0),
            }
        });
        Task {
            id: step.0,
            priority: self.plan.priority(step),
            size: cost.micros,
            memory: cost.peak,
            queue: queue.unwrap_or(QueueId::DEFAULT),
            alone: false,
        }
    }

    /// Commands name the checkout that they are in, so the rule stands for them.
    fn peak_key(&self, step: StepId) -> Digest {
        let manifest = self.plan.ledger.manifest();
        let rule = &manifest.rule(manifest.step(step)).name;
        peaks::key(rule, Ledger::key(manifest, step))
    }

    fn note(&mut self, step: StepId, status: report::Status, process: Option<&Finished>) {
        let manifest = self.plan.ledger.manifest();
        let end = self.started.elapsed();
        self.report.nodes.push(NodeReport {
            name: manifest.name(step).into(),
            kind: manifest.rule(manifest.step(step)).name.as_str().into(),
            status,
            run: process.map(|process| report::Run {
                start: end.saturating_sub(process.wall).as_micros() as u64,
                end: end.as_micros() as u64,
                cpu: process.cpu.as_micros() as u64,
                peak: process.peak,
                batch: 1,
                lane: 0,
            }),
            ..NodeReport::default()
        });
    }

    /// A command that was killed for memory gets one more try, with the machine to itself.
    fn retry_alone(&mut self, job: Job, task: Task, scheduler: &mut Scheduler) {
        let name = self.plan.ledger.manifest().name(job.step);
        self.status.withdraw(&job);
        let warning = format!("warning: '{name}' was killed for memory; trying it again alone");
        self.status.say(&warning);
        let task = Task {
            alone: true,
            ..task
        };
        self.queued.insert(job.step, (task, Some(job)));
        scheduler.push(task);
    }

    fn end(&mut self, job: &Job, outset: &Outset, attempt: Attempt) -> Result<(), Error> {
        let (step, total) = (job.step, self.plan.expected);
        let (process, product) = match attempt {
            Attempt {
                process: Some(process),
                result: Ok(product),
            } => (process, product),
            failed => {
                self.status.fail(job, total, &failed);
                self.note(step, report::Status::Failed, failed.process.as_ref());
                self.failures += 1;
                return Ok(());
            }
        };
        self.status.finish(job, total, &process.output);
        self.note(step, report::Status::Ran, Some(&process));
        let cost = Cost {
            micros: process.wall.as_micros() as u64,
            peak: process.peak,
        };
        if let Some(store) = self.options.peaks {
            peaks::remember(store, self.peak_key(step), cost.peak);
        }
        let ledger = &mut self.plan.ledger;
        let (discovered, held_still) = ledger.succeed(job, outset, product, cost);
        for edge in missing_edges(ledger.manifest(), step, &discovered) {
            self.status.say(&format!("warning: {edge}"));
        }
        if let Some(cache) = self.cache.as_mut().filter(|_| held_still) {
            cache.publish(ledger, job, &discovered, cost, &process.output);
        }
        self.succeeded.push(step);
        self.plan.finish(step)
    }
}

impl Build for Run<'_, '_> {
    type Job = Job;
    /// The job, how it went, and whether the build had been interrupted by then.
    type Done = (Job, Attempt, bool);

    fn advance(&mut self, scheduler: &mut Scheduler) -> bool {
        let allowed = self.options.failures_allowed;
        let go_on = self.error.is_none() && (allowed == 0 || self.failures < allowed);
        if go_on {
            self.error = self.submit(scheduler).err();
        }
        if !self.options.dry_run {
            self.flush();
        }
        go_on && self.error.is_none()
    }

    fn start(&mut self, launch: &Launch) -> Job {
        let step = StepId(launch.tasks[0]);
        let job = self.queued.get_mut(&step).and_then(|(_, job)| job.take());
        let job = job.expect("the scheduler launches only what was queued");
        self.outsets.insert(step, self.plan.ledger.begin(&job));
        if !self.flush() {
            // The old record would outlive a crash, and vouch for outputs that are half written.
            std::fs::remove_file(log::file(self.plan.ledger.manifest())).ok();
        }
        self.status.start(&job, self.plan.expected);
        job
    }

    fn finish(&mut self, _: &Launch, done: Self::Done, scheduler: &mut Scheduler) {
        let (job, attempt, interrupted) = done;
        let (Some((task, _)), Some(outset)) = (
            self.queued.remove(&job.step),
            self.outsets.remove(&job.step),
        ) else {
            unreachable!("only what was started can finish");
        };
        self.plan.ledger.now.disk.distrust();
        self.report.processes += 1;
        if interrupted && attempt.result.is_err() {
            self.status.withdraw(&job);
        } else if !task.alone && attempt.process.as_ref().is_some_and(|p| p.out_of_memory) {
            self.retry_alone(job, task, scheduler);
        } else if let Err(error) = self.end(&job, &outset, attempt) {
            self.error.get_or_insert(error);
        }
    }
}

/// Adds the steps that were up to date to a report that has all the others.
pub fn report_clean_steps(plan: &Plan, worked: usize, report: &mut Report) {
    let manifest = plan.ledger.manifest();
    let is_done =
        |&step: &StepId| plan.state(step) == State::Done && !manifest.step(step).is_phony();
    let clean = manifest
        .step_ids()
        .filter(is_done)
        .count()
        .saturating_sub(worked);
    let node = NodeReport {
        status: report::Status::UpToDate,
        ..NodeReport::default()
    };
    report.nodes.extend(std::iter::repeat_n(node, clean));
}
