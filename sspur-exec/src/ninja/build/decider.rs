//! Hands the dirty steps of a Ninja file to the scheduler, and records how they end.

use super::cache::{StepCache, Verdict};
use super::handover::Handover;
use super::job::{self, Job, Produced, Site};
use super::plan::Plan;
use super::record::Baseline;
use super::tracker::Tracker;
use super::{Options, report};
use crate::engine::{
    Decider, Launch, NodeReport, Outcome, Queue, QueueId, Recorder, Report, Scheduler, Status,
    Task, dispatch,
};
use crate::folder::{FileTime, FolderLock};
use crate::ninja::files::FileId;
use crate::ninja::manifest::{PoolId, StepId};
use crate::ninja::missing_edge::missing_edges;
use crate::ninja::{Error, log};
use crate::process::jobserver::Jobserver;
use crate::process::{Attempt, Failure, Runner, observe};
use crate::report::{CommandInfo, Event, Reason};
use crate::results::peaks;
use rustc_hash::FxHashMap;
use sspur_graph::Digest;
use std::sync::{Arc, OnceLock};

pub struct NinjaDecider<'a, 'o> {
    pub plan: Plan<'a>,
    pub options: &'a Options<'a>,
    pub recorder: &'a mut Recorder<'o>,
    /// A dry run has none, and writes nothing.
    lock: Option<&'a FolderLock>,
    /// Why the folder could not be locked. It becomes the error if a step has to run.
    pub refusal: Option<Error>,
    handover: Handover,
    /// Why each step that is queued or running is dirty.
    reasons: FxHashMap<StepId, Reason>,
    /// The jobs that were interrupted, and when each began.
    interrupted: Vec<(Job, FileTime)>,
    /// It is made when the first step starts, so a build with nothing to do pays nothing for it.
    cache: Arc<OnceLock<StepCache<'a>>>,
    /// The scheduler's queue for each pool.
    queues: FxHashMap<u32, QueueId>,
    queued: FxHashMap<StepId, Job>,
    running: FxHashMap<StepId, Baseline>,
    /// The steps that have run or been restored.
    succeeded: Vec<StepId>,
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
        Self {
            refusal: None,
            handover: Handover::new(plan.tracker.manifest()),
            reasons: FxHashMap::default(),
            interrupted: Vec::new(),
            plan,
            options,
            recorder,
            lock,
            cache: Arc::default(),
            queues: FxHashMap::default(),
            queued: FxHashMap::default(),
            running: FxHashMap::default(),
            succeeded: Vec::new(),
            error: None,
            warned_of_log: false,
        }
    }

    /// Brings the targets up to date, and says whether that took any work.
    pub fn build(&mut self, targets: &[FileId]) -> Result<bool, Error> {
        self.plan.want(targets);
        self.queues.clear();
        let earlier = self.succeeded.len();
        let (folder, options) = (self.plan.tracker.now.disk.folder, self.options);
        let cache = self.cache.clone();
        let work = |job: Job, runner: &Runner| {
            let site = Site {
                runner,
                folder,
                options,
            };
            let (attempt, verdict) = job.run(&site, cache.get());
            (attempt, verdict, job)
        };
        let (lock, started) = (self.lock, self.recorder.started);
        // Finding the budgets takes a good part of a small build that has nothing to do.
        let dispatched = match self.plan.has_ready_step()? || options.count_clean_steps {
            true => dispatch::run(self, &work, &options.budget, lock, started),
            false => Ok(()),
        };
        self.recorder.emit(Event::Ended);
        // Only now is every process dead that could still write.
        for (job, since) in self.interrupted.drain(..) {
            job.remove_half_written(since);
        }
        self.save(earlier);
        self.share_with_team();
        dispatched.map_err(Error::Dispatch)?;
        match (self.report().outcome, self.error.take()) {
            (Outcome::Interrupted(_), _) | (Outcome::Failed, None) => {}
            (_, Some(error)) => return Err(error),
            (Outcome::Success, None) => self.plan.refuse_stall()?,
        }
        Ok(self.plan.forecast.finished > 0)
    }

    fn open_cache(&mut self) {
        let (Some(store), None) = (self.options.store, self.cache.get()) else {
            return;
        };
        let now = &self.plan.tracker.now;
        (self.cache)
            .get_or_init(|| StepCache::new(&now.manifest, now.disk.folder, store, self.options));
        if let (Err(why), []) = (observe::probe(), &self.recorder.report.nodes[..]) {
            let warning = format!("commands cannot be observed, so no result is stored: {why}");
            self.recorder.warn(&warning);
        }
    }

    fn share_with_team(&mut self) {
        let Some(cache) = self.cache.get() else {
            return;
        };
        let report = &mut self.recorder.report;
        let is_interrupted = matches!(report.outcome, Outcome::Interrupted(_));
        if let Some(count) = (!is_interrupted).then(|| cache.upload()).flatten() {
            *report.remote.entry("remote.uploads").or_default() += count;
        }
        (cache.take_warnings().iter()).for_each(|warning| self.recorder.warn(warning));
    }

    /// Brings the log up to date, for the steps in `succeeded` from position `first` on.
    fn save(&mut self, first: usize) {
        let Some(lock) = self.lock else { return };
        if self.succeeded.len() > first {
            let saved = self.handover.save_deps(self.plan.tracker.manifest());
            self.check_saved(saved);
        }
        let tracker = &mut self.plan.tracker;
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
        let saved = self.plan.tracker.flush();
        self.check_saved(saved)
    }

    /// Warns of the first log that could not be written.
    fn check_saved(&mut self, saved: std::io::Result<()>) -> bool {
        let Err(cause) = saved else {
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
            if let Some(refusal) = self.refusal.take() {
                return Err(refusal);
            }
            for (step, reason) in ready {
                let name = &self.plan.tracker.manifest().name(step);
                let reasons = std::slice::from_ref(&reason);
                self.recorder.emit(Event::Explained(name, reasons));
                self.reasons.insert(step, reason);
                let job = Job::new(&mut self.plan.tracker.now, step)?;
                if self.options.dry_run {
                    self.recorder.emit(Event::WouldRun(self.describe(&job)));
                    let earlier = self.plan.tracker.recorded_micros(step);
                    self.plan.count_end(step, earlier.unwrap_or(0));
                    self.plan.pretend(step);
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
            done: self.plan.forecast.finished,
            total: self.plan.forecast.total,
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
    fn note_end(&mut self, job: &Job, verdict: Option<&Verdict>, micros: u64) -> u32 {
        self.plan.count_end(job.step, micros);
        let (jobs, share) = (self.report().cores, self.plan.forecast.time_share());
        self.recorder.emit(Event::Forecast(jobs, share));
        let from_cache = verdict.map(Verdict::reason);
        let name = &self.plan.tracker.manifest().name(job.step);
        self.recorder
            .emit(Event::Explained(name, from_cache.as_slice()));
        let status = match verdict {
            Some(Verdict::Hit {
                is_remote: true, ..
            }) => Status::Remote,
            Some(Verdict::Hit { .. }) => Status::Cached,
            _ => Status::Ran,
        };
        self.recorder.emit(match status {
            Status::Ran => Event::Finished(self.describe(job)),
            _ => Event::Restored(self.describe(job)),
        });
        let nodes = &mut self.recorder.report.nodes;
        nodes.push(NodeReport {
            reasons: self
                .reasons
                .remove(&job.step)
                .into_iter()
                .chain(from_cache)
                .collect(),
            ..report::node(self.plan.tracker.manifest(), job.step, status)
        });
        nodes.len() as u32 - 1
    }

    fn end(
        &mut self,
        job: &Job,
        lane: u32,
        attempt: Attempt<Produced>,
        verdict: Option<Verdict>,
    ) -> Result<(), Error> {
        let (
            step,
            Attempt {
                result,
                printed,
                measurement,
            },
        ) = (job.step, attempt);
        let node = self.note_end(job, verdict.as_ref(), measurement.wall.as_micros() as u64);
        let cost = match verdict {
            Some(Verdict::Hit { cost, .. }) => cost,
            _ => {
                self.recorder.record_times(&[node], lane, &measurement);
                job::cost(&measurement)
            }
        };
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
        if let Some(store) = self.options.peaks {
            peaks::remember(store, self.peak_key(step), cost.least_peak());
        }
        let start = measurement.started - self.recorder.started;
        let (manifest, span) = (
            &mut self.plan.tracker.now.manifest,
            start..start + measurement.wall,
        );
        let saved = self.handover.add(manifest, job, &produced, span);
        self.check_saved(saved);
        let tracker = &mut self.plan.tracker;
        let discovered = tracker.succeed(job, &baseline, produced, cost);
        for edge in missing_edges(tracker.manifest(), step, &discovered) {
            self.recorder.warn(&edge);
        }
        self.succeeded.push(step);
        self.plan.finish(step)
    }
}

impl Decider for NinjaDecider<'_, '_> {
    type Job = Job;
    type Done = (Attempt<Produced>, Option<Verdict>, Job);

    fn advance(&mut self, scheduler: &mut Scheduler) -> bool {
        let go_on = self.error.is_none() && self.recorder.may_continue();
        if go_on {
            self.error = self.submit(scheduler).err();
        }
        if self.lock.is_some() {
            self.flush();
        }
        go_on && self.error.is_none()
    }

    fn start(&mut self, launch: &Launch) -> Job {
        let step = StepId(launch.tasks[0]);
        let mut job = self
            .queued
            .remove(&step)
            .expect("the scheduler launches only what was queued");
        self.open_cache();
        let baseline = self.plan.tracker.begin(&job);
        if self.options.store.is_some() {
            self.plan.tracker.now.disk.expect_restoring(job.files());
            job.sources = baseline.sources(self.plan.tracker.manifest(), step);
        }
        let explicit = self.plan.tracker.manifest().step(step).explicit_inputs();
        job.version = baseline.hash_of_inputs(explicit.len());
        self.running.insert(step, baseline);
        if !self.flush() {
            // After a crash, the step's old record would make half-written outputs look up to date.
            std::fs::remove_file(log::file(self.plan.tracker.manifest())).ok();
        }
        self.recorder.emit(Event::Started(self.describe(&job)));
        job
    }

    fn finish(
        &mut self,
        launch: &Launch,
        (attempt, verdict, job): Self::Done,
        scheduler: &mut Scheduler,
    ) {
        let only_restored =
            matches!(verdict, Some(Verdict::Hit { is_as_expected, .. }) if is_as_expected);
        self.plan.tracker.now.disk.invalidate(only_restored);
        self.report().processes += u64::from(!matches!(verdict, Some(Verdict::Hit { .. })));
        let name = || self.plan.tracker.manifest().name(job.step);
        match &attempt.result {
            Err(Failure::Interrupted) => {
                self.recorder.emit(Event::Abandoned(self.describe(&job)));
                let since = self.running.remove(&job.step).map(|baseline| baseline.tick);
                self.interrupted.extend(since.map(|since| (job, since)));
            }
            Err(failure) if self.recorder.should_retry(job.step.0, &name(), failure) => {
                self.recorder.emit(Event::Abandoned(self.describe(&job)));
                self.enqueue(job, scheduler);
            }
            _ => {
                if let Err(error) = self.end(&job, launch.lane, attempt, verdict) {
                    self.error.get_or_insert(error);
                }
            }
        }
    }

    fn makeflags(&self, jobserver: &mut Jobserver) -> Option<String> {
        if !self.options.serve_jobs {
            jobserver.keep_private();
            return None;
        }
        Some(jobserver.makeflags_within(&std::env::var("MAKEFLAGS").unwrap_or_default()))
    }

    fn report(&mut self) -> &mut Report {
        &mut self.recorder.report
    }
}
