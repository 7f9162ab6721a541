//! Hands the dirty steps of a Ninja file to the scheduler, and records how they end.

use super::Options;
use super::cache::Cache;
use super::job::{Job, Produced};
use super::plan::{Plan, StepState};
use super::record::Baseline;
use super::tracker::Tracker;
use crate::engine::{
    Decider, Launch, NodeReport, Outcome, Queue, QueueId, Recorder, Report, Scheduler, Status,
    Task, dispatch,
};
use crate::folder::FolderLock;
use crate::ninja::files::FileId;
use crate::ninja::manifest::{PoolId, StepId};
use crate::ninja::missing_edge::missing_edges;
use crate::ninja::{Error, log};
use crate::process::{Attempt, Failure, Runner};
use crate::report::{CommandInfo, Event};
use crate::results::{Cost, ResultCache, peaks};
use rustc_hash::FxHashMap;
use sspur_graph::Digest;

pub struct NinjaDecider<'a, 'o> {
    pub plan: Plan<'a>,
    pub options: &'a Options<'a>,
    pub recorder: &'a mut Recorder<'o>,
    /// A dry run has none, and writes nothing.
    lock: Option<&'a FolderLock>,
    cache: Option<Cache<'a>>,
    /// The scheduler's queue for each pool.
    queues: FxHashMap<u32, QueueId>,
    queued: FxHashMap<StepId, Job>,
    running: FxHashMap<StepId, Baseline>,
    /// The steps that have run or been restored.
    succeeded: Vec<StepId>,
    /// How many steps have ended in the current call of [`Self::build`].
    finished: usize,
    error: Option<Error>,
    warned_of_log: bool,
}

impl<'a, 'o> NinjaDecider<'a, 'o> {
    pub fn new(
        plan: Plan<'a>,
        options: &'a Options<'a>,
        lock: Option<&'a FolderLock>,
        recorder: &'a mut Recorder<'o>,
    ) -> Self {
        let folder = plan.tracker.now.disk.folder;
        Self {
            plan,
            options,
            recorder,
            lock,
            cache: (options.store).map(|store| Cache::new(ResultCache { store, folder })),
            queues: FxHashMap::default(),
            queued: FxHashMap::default(),
            running: FxHashMap::default(),
            succeeded: Vec::new(),
            finished: 0,
            error: None,
            warned_of_log: false,
        }
    }

    /// Brings the targets up to date, and says whether that took any work.
    pub fn build(&mut self, targets: &[FileId]) -> Result<bool, Error> {
        self.plan.want(targets);
        self.queues.clear();
        self.finished = 0;
        let earlier = self.succeeded.len();
        let (folder, options) = (self.plan.tracker.now.disk.folder, self.options);
        let work = |job: Job, runner: &Runner| (job.run(runner, folder, options), job);
        let (lock, started) = (self.lock, self.recorder.started);
        let dispatched = dispatch::run(self, &work, &options.budget, lock, started);
        self.recorder.emit(Event::Ended);
        self.save(earlier);
        dispatched.map_err(Error::Dispatch)?;
        match (self.report().outcome, self.error.take()) {
            (Outcome::Interrupted(_), _) | (Outcome::Failed, None) => {}
            (_, Some(error)) => return Err(error),
            (Outcome::Success, None) => self.plan.refuse_stall()?,
        }
        Ok(self.finished > 0)
    }

    /// Adds the steps that were up to date to a report that has all the others.
    pub fn report_clean_steps(&mut self) {
        let manifest = self.plan.tracker.manifest();
        let is_done = |&step: &StepId| {
            self.plan.state(step) == StepState::Done && !manifest.step(step).is_phony()
        };
        let done = manifest.step_ids().filter(is_done).count();
        let clean = NodeReport {
            status: Status::UpToDate,
            ..NodeReport::default()
        };
        let count = done.saturating_sub(self.succeeded.len());
        self.report()
            .nodes
            .extend(std::iter::repeat_n(clean, count));
    }

    /// Brings the log up to date, for the steps in `succeeded` from position `first` on.
    fn save(&mut self, first: usize) {
        let Some(lock) = self.lock else { return };
        let tracker = &mut self.plan.tracker;
        if self.succeeded.len() > first {
            log::leave_empty_ninja_logs(&tracker.manifest().build_folder());
        }
        self.succeeded[first..]
            .iter()
            .for_each(|&step| tracker.accept_later_edits(step));
        let Tracker { now, log } = tracker;
        now.disk.settle(&now.manifest.files, &log.journal);
        self.flush();
        let Tracker { now, log } = &mut self.plan.tracker;
        if log.journal.is_wasteful() && !lock.is_nested() {
            // The log that could not be made smaller is still whole.
            log.compact(&now.manifest.files).ok();
        }
    }

    /// Says whether the log's file is up to date.
    fn flush(&mut self) -> bool {
        let Err(cause) = self.plan.tracker.flush() else {
            return true;
        };
        if !std::mem::replace(&mut self.warned_of_log, true) {
            let folder = log::folder(self.plan.tracker.manifest());
            let folder = folder.display();
            self.recorder
                .warn(&format!("cannot save the log in {folder}: {cause}"));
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
            for (step, reason) in ready {
                let name = &self.plan.tracker.manifest().name(step);
                self.recorder.emit(Event::Explained(name, &[reason]));
                let job = Job::new(&mut self.plan.tracker.now, step)?;
                if self.options.dry_run {
                    self.recorder.emit(Event::WouldRun(self.describe(&job)));
                    self.finished += 1;
                    self.plan.pretend(step);
                } else if let Some(printed) = (self.cache.as_mut())
                    .and_then(|cache| cache.restore(&mut self.plan.tracker, &job))
                {
                    self.recorder.emit(Event::Started(self.describe(&job)));
                    self.note_end(&job, Status::Cached);
                    self.recorder.emit(Event::Printed(&printed));
                    self.succeeded.push(step);
                    self.plan.finish(step)?;
                } else {
                    self.enqueue(job, scheduler);
                }
            }
        }
    }

    fn describe<'j>(&self, job: &'j Job) -> CommandInfo<'j> {
        CommandInfo {
            label: &job.description,
            line: &job.command,
            console: job.console,
            done: self.finished,
            total: self.plan.expected,
        }
    }

    fn enqueue(&mut self, job: Job, scheduler: &mut Scheduler) {
        let step = job.step;
        let tracker = &self.plan.tracker;
        let manifest = tracker.manifest();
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
        let record = tracker.log.record(Tracker::key(manifest, step));
        let cost = record.map(|record| record.cost);
        let stored_peak = || peaks::recall(self.options.peaks?, self.peak_key(step));
        scheduler.push(Task {
            id: step.0,
            priority: self.plan.priority(step),
            size: cost.map_or(0, |cost| cost.micros),
            memory: cost
                .map(|cost| cost.least_peak())
                .or_else(stored_peak)
                .unwrap_or(0),
            queue: queue.unwrap_or(QueueId::DEFAULT),
            alone: self.recorder.must_run_alone(step.0),
        });
        self.queued.insert(step, job);
    }

    /// It uses the rule's name and not the command, which holds the path of one checkout.
    fn peak_key(&self, step: StepId) -> Digest {
        let manifest = self.plan.tracker.manifest();
        let rule = &manifest.rule(manifest.step(step)).name;
        peaks::key(rule, Tracker::key(manifest, step))
    }

    /// Adds a step that has ended to the report, and returns its position there.
    fn note_end(&mut self, job: &Job, status: Status) -> u32 {
        self.finished += 1;
        self.recorder.emit(Event::Finished(self.describe(job)));
        let manifest = self.plan.tracker.manifest();
        let nodes = &mut self.recorder.report.nodes;
        nodes.push(NodeReport {
            name: manifest.name(job.step).into(),
            kind: manifest.rule(manifest.step(job.step)).name.as_str().into(),
            status,
            ..NodeReport::default()
        });
        nodes.len() as u32 - 1
    }

    fn end(&mut self, job: &Job, lane: u32, attempt: Attempt<Produced>) -> Result<(), Error> {
        let (
            step,
            Attempt {
                result,
                printed,
                measurement,
            },
        ) = (job.step, attempt);
        let node = self.note_end(job, Status::Ran);
        self.recorder.record_times(&[node], lane, &measurement);
        let baseline = self
            .running
            .remove(&step)
            .expect("only what was started can end");
        let produced = match result {
            Ok(produced) => produced,
            Err(failure) => {
                let outputs: String = job
                    .outputs
                    .iter()
                    .map(|path| format!("{} ", path.display()))
                    .collect();
                self.recorder
                    .fail(node, &outputs, &job.command, &failure, &printed);
                return Ok(());
            }
        };
        self.recorder.emit(Event::Printed(&printed));
        let cost = Cost {
            micros: measurement.wall.as_micros() as u64,
            size: 0,
            peak: measurement.peak,
        };
        if let Some(store) = self.options.peaks {
            peaks::remember(store, self.peak_key(step), cost.least_peak());
        }
        let tracker = &mut self.plan.tracker;
        let (discovered, inputs_unchanged) = tracker.succeed(job, &baseline, produced, cost);
        for edge in missing_edges(tracker.manifest(), step, &discovered) {
            self.recorder.warn(&edge);
        }
        if let Some(cache) = self.cache.as_mut().filter(|_| inputs_unchanged) {
            cache.publish(tracker, job, &discovered, cost, &printed);
        }
        self.succeeded.push(step);
        self.plan.finish(step)
    }
}

impl Decider for NinjaDecider<'_, '_> {
    type Job = Job;
    type Done = (Attempt<Produced>, Job);

    fn advance(&mut self, scheduler: &mut Scheduler) -> bool {
        let go_on = self.error.is_none() && self.recorder.may_continue();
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
        let job = self
            .queued
            .remove(&step)
            .expect("the scheduler launches only what was queued");
        self.running.insert(step, self.plan.tracker.begin(&job));
        if !self.flush() {
            // After a crash, the step's old record would make half-written outputs look up to date.
            std::fs::remove_file(log::file(self.plan.tracker.manifest())).ok();
        }
        self.recorder.emit(Event::Started(self.describe(&job)));
        job
    }

    fn finish(&mut self, launch: &Launch, (attempt, job): Self::Done, scheduler: &mut Scheduler) {
        self.plan.tracker.now.disk.invalidate();
        self.report().processes += 1;
        let name = || self.plan.tracker.manifest().name(job.step);
        match &attempt.result {
            Err(Failure::Interrupted) => self.recorder.emit(Event::Abandoned(self.describe(&job))),
            Err(failure) if self.recorder.should_retry(job.step.0, &name(), failure) => {
                self.recorder.emit(Event::Abandoned(self.describe(&job)));
                self.enqueue(job, scheduler);
            }
            _ => {
                if let Err(error) = self.end(&job, launch.lane, attempt) {
                    self.error.get_or_insert(error);
                }
            }
        }
    }

    fn report(&mut self) -> &mut Report {
        &mut self.recorder.report
    }
}
