//! Walks from the targets to their sources, and finds the steps that are both ready and dirty.
//!
//! A step is checked only when all that it needs is done. Until then it waits, and is then walked
//! again from the start, since a dyndep file may have given it new inputs meanwhile.

use super::forecast::Forecast;
use super::tracker::{Lineage, Tracker};
use crate::engine::longest_paths;
use crate::ninja::Error;
use crate::ninja::files::FileId;
use crate::ninja::manifest::{Step, StepId};
use crate::ninja::read::Dyndeps;
use crate::ninja::variables::Variable;
use crate::report::Reason;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// The microseconds that a step is taken to need if it has never run.
const UNKNOWN_TIME: u64 = 100_000;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum StepState {
    #[default]
    Unseen,
    /// On the walk's stack.
    Open,
    /// Some steps that it needs are not done.
    Waiting,
    /// It must run, is running, or has failed.
    Dirty,
    Done,
}

#[derive(Clone, Default)]
struct Progress {
    state: StepState,
    /// Whether it is in [`Plan::forecast`].
    counted: bool,
    /// The time of its last run, as it was known when the step was counted.
    earlier_micros: Option<u64>,
    unfinished_needs: u32,
    waiters: Vec<StepId>,
}

/// A step on the walk's stack, and how many of its needs have been walked.
struct Frame {
    step: StepId,
    walked: usize,
    discovered: Vec<FileId>,
}

pub struct Plan<'a> {
    pub tracker: Tracker<'a>,
    dyndeps: Dyndeps,
    /// Files from this number on come from depfiles and dyndep files, and may be missing.
    declared_files: usize,
    steps: Vec<Progress>,
    /// For each step, the recorded time of its longest path to a target.
    priorities: Vec<u64>,
    stack: Vec<Frame>,
    /// The discovered inputs that would close a cycle.
    cut: FxHashSet<(StepId, FileId)>,
    to_walk: VecDeque<FileId>,
    woken: VecDeque<StepId>,
    /// The steps that were found not done since the last ranking, each after those that it needs.
    unranked: Vec<StepId>,
    dirty: Vec<(StepId, Reason)>,
    pub forecast: Forecast,
    /// Take every step but the generators as dirty.
    pub run_all: bool,
}

impl<'a> Plan<'a> {
    pub fn new(tracker: Tracker<'a>) -> Self {
        let manifest = tracker.manifest();
        Self {
            dyndeps: Dyndeps::of(manifest),
            declared_files: manifest.files.count(),
            steps: vec![Progress::default(); manifest.steps.len()],
            priorities: vec![0; manifest.steps.len()],
            tracker,
            stack: Vec::new(),
            cut: FxHashSet::default(),
            to_walk: VecDeque::new(),
            woken: VecDeque::new(),
            unranked: Vec::new(),
            dirty: Vec::new(),
            forecast: Forecast::default(),
            run_all: false,
        }
    }

    pub fn state(&self, step: StepId) -> StepState {
        self.steps[step.index()].state
    }

    pub fn priority(&self, step: StepId) -> u64 {
        self.priorities[step.index()]
    }

    /// Starts on new targets.
    pub fn want(&mut self, targets: &[FileId]) {
        let Tracker { now, log } = &mut self.tracker;
        let manifest = &now.manifest;
        let mut wanted = vec![false; manifest.files.count()];
        for step in manifest.needed_steps(targets) {
            let step = manifest.step(step);
            let outputs = step.outputs().iter().filter(|_| !step.is_phony());
            for file in outputs.chain(step.dirtying_inputs()) {
                wanted[file.index()] = true;
            }
        }
        now.disk.prefetch(&manifest.files, &log.journal, &wanted);
        self.to_walk.extend(targets);
        self.forecast = Forecast::default();
    }

    /// Goes as far as it can without running anything, and returns the steps that became ready to run.
    pub fn advance(&mut self) -> Result<Vec<(StepId, Reason)>, Error> {
        self.has_ready_step()?;
        Ok(std::mem::take(&mut self.dirty))
    }

    /// Like [`Self::advance`], which will still return those steps.
    pub fn has_ready_step(&mut self) -> Result<bool, Error> {
        loop {
            if let Some(step) = self.woken.pop_front() {
                self.walk(step)?;
            } else if let Some(target) = self.to_walk.pop_front() {
                match self.tracker.manifest().files.producer(target) {
                    Some(step) if self.state(step) == StepState::Unseen => self.walk(step)?,
                    Some(_) => {}
                    None => self.require(target, None)?,
                }
            } else {
                self.rank();
                return Ok(!self.dirty.is_empty());
            }
        }
    }

    fn require(&mut self, source: FileId, user: Option<StepId>) -> Result<(), Error> {
        let Tracker { now, log } = &mut self.tracker;
        if source.index() >= self.declared_files || now.look(log, source).exists() {
            return Ok(());
        }
        Err(Error::Missing {
            path: now.manifest.files.name(source),
            needed_by: user.map(|step| now.manifest.name(step)),
        })
    }

    fn open(&mut self, step: StepId) -> Result<(), Error> {
        self.steps[step.index()].state = StepState::Open;
        let manifest = self.tracker.manifest();
        if let Some(file) = manifest.step(step).dyndep
            && manifest.files.producer(file).is_none()
        {
            self.require(file, Some(step))?;
            self.dyndeps.load(&mut self.tracker.now.manifest, file)?;
        }
        let mut discovered = self.tracker.generated_discoveries(step);
        discovered.retain(|&file| !self.cut.contains(&(step, file)));
        self.stack.push(Frame {
            step,
            walked: 0,
            discovered,
        });
        Ok(())
    }

    fn need(&self, frame: &Frame, position: usize) -> Option<FileId> {
        let inputs = self.tracker.manifest().step(frame.step).inputs();
        let discovered = || frame.discovered.get(position - inputs.len());
        inputs.get(position).or_else(discovered).copied()
    }

    fn walk(&mut self, root: StepId) -> Result<(), Error> {
        self.open(root)?;
        while let Some(mut frame) = self.stack.pop() {
            let Some(file) = self.need(&frame, frame.walked) else {
                self.close(frame)?;
                continue;
            };
            frame.walked += 1;
            self.stack.push(frame);
            match self.tracker.manifest().files.producer(file) {
                Some(step) if self.state(step) == StepState::Unseen => self.open(step)?,
                Some(step) if self.state(step) == StepState::Open => {
                    self.break_cycle(step, file)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A cycle through a discovered input may be false, since the step may no longer read that file.
    /// Such a cycle is cut at that input, and any other is an error.
    fn break_cycle(&mut self, start: StepId, file: FileId) -> Result<(), Error> {
        let manifest = self.tracker.manifest();
        let first = self.stack.iter().rposition(|frame| frame.step == start);
        let (first, frames) = (first.unwrap_or(0), &self.stack[first.unwrap_or(0)..]);
        let is_discovered = |frame: &Frame| frame.walked > manifest.step(frame.step).inputs().len();
        let Some(weak) = frames.iter().rposition(is_discovered) else {
            let links = frames.iter().filter_map(|f| self.need(f, f.walked - 1));
            let path = [file].into_iter().chain(links);
            return Err(Error::Cycle(path.map(|f| manifest.files.name(f)).collect()));
        };
        for frame in self.stack.drain(first + weak + 1..) {
            self.steps[frame.step.index()].state = StepState::Unseen;
        }
        if let Some(frame) = self.stack.last_mut() {
            frame.walked -= 1;
            let inputs = manifest.step(frame.step).inputs().len();
            let cut = frame.discovered.remove(frame.walked - inputs);
            self.cut.insert((frame.step, cut));
            // The file is still built, but the step no longer waits for it.
            self.to_walk.push_back(cut);
        }
        Ok(())
    }

    /// All that the step needs has been walked: it now waits, is dirty or is done.
    fn close(&mut self, frame: Frame) -> Result<(), Error> {
        let step = frame.step;
        let mut awaited = Vec::new();
        let (mut position, mut missing) = (0, None);
        let dirtying = self.tracker.manifest().step(step).dirtying_inputs().len();
        while let Some(file) = self.need(&frame, position) {
            position += 1;
            match self.tracker.manifest().files.producer(file) {
                None if position <= dirtying => self.require(file, Some(step))?,
                // As in Ninja, a missing order-only input matters only if there is work to order.
                None => missing = missing.or_else(|| self.require(file, Some(step)).err()),
                Some(need) => match self.state(need) {
                    StepState::Done => {}
                    StepState::Waiting | StepState::Dirty => awaited.push(need),
                    // A dyndep file has added this input since the step was walked.
                    StepState::Unseen | StepState::Open => return self.open(step),
                },
            }
        }
        let unfinished_needs = awaited.len() as u32;
        for need in awaited {
            self.steps[need.index()].waiters.push(step);
        }
        let definition = self.tracker.manifest().step(step);
        let files = &self.tracker.manifest().files;
        let validations = definition.validations().iter();
        (self.to_walk).extend(validations.filter(|&&file| files.producer(file).is_some()));
        let is_phony = definition.is_phony();
        let state = if unfinished_needs > 0 {
            StepState::Waiting
        } else if is_phony {
            self.tracker.pass_through(step);
            return self.finish(step);
        } else if let Some(reason) = self.check(step)? {
            self.dirty.push((step, reason));
            StepState::Dirty
        } else {
            self.count(step, false);
            return self.finish(step);
        };
        if let Some(error) = missing {
            return Err(error);
        }
        self.count(step, !is_phony);
        self.steps[step.index()].state = state;
        self.steps[step.index()].unfinished_needs = unfinished_needs;
        self.unranked.push(step);
        Ok(())
    }

    fn check(&mut self, step: StepId) -> Result<Option<Reason>, Error> {
        let manifest = self.tracker.manifest();
        if self.run_all && !manifest.is_set(manifest.step(step), Variable::GENERATOR)? {
            return Ok(Some(Reason::CacheOff));
        }
        self.tracker.check(step)
    }

    fn count(&mut self, step: StepId, counted: bool) {
        let progress = &mut self.steps[step.index()];
        match (std::mem::replace(&mut progress.counted, counted), counted) {
            (false, true) => {
                progress.earlier_micros = self.tracker.recorded_micros(step);
                self.forecast.add(progress.earlier_micros);
            }
            (true, false) => self.forecast.remove(progress.earlier_micros),
            _ => {}
        }
    }

    /// A dirty step has ended, in whatever way, after this long.
    pub fn count_end(&mut self, step: StepId, micros: u64) {
        (self.forecast).finish(self.steps[step.index()].earlier_micros, micros);
    }

    /// The step's outputs are up to date.
    pub fn finish(&mut self, step: StepId) -> Result<(), Error> {
        self.wake_waiters(step);
        let now = &mut self.tracker.now;
        for output in now.files_of(step, Step::outputs) {
            self.dyndeps.load(&mut now.manifest, output)?;
        }
        Ok(())
    }

    /// In a dry run, takes it that the step has run and changed all its outputs.
    pub fn pretend(&mut self, step: StepId) {
        self.wake_waiters(step);
        let now = &mut self.tracker.now;
        for output in now.files_of(step, Step::outputs) {
            now.set_lineage(output, Lineage::always_new());
            // An old dyndep file is the best guess at the new one, and a missing one is no fault.
            self.dyndeps.load(&mut now.manifest, output).ok();
        }
    }

    fn wake_waiters(&mut self, step: StepId) {
        self.steps[step.index()].state = StepState::Done;
        for waiter in std::mem::take(&mut self.steps[step.index()].waiters) {
            let needs = &mut self.steps[waiter.index()].unfinished_needs;
            *needs -= 1;
            if *needs == 0 {
                self.woken.push_back(waiter);
            }
        }
    }

    fn rank(&mut self) {
        let manifest = self.tracker.manifest();
        let time = |step: usize| {
            let step = StepId(step as u32);
            match manifest.step(step).is_phony() {
                true => 0,
                false => self.tracker.recorded_micros(step).unwrap_or(UNKNOWN_TIME),
            }
        };
        let waiters = |step: usize| self.steps[step].waiters.iter().map(|waiter| waiter.index());
        let order = self.unranked.drain(..).rev().map(StepId::index);
        longest_paths(&mut self.priorities, order, time, waiters);
    }

    /// For a build that ended with no failure. If steps are still waiting, a dyndep file has made a cycle.
    pub fn refuse_stall(&self) -> Result<(), Error> {
        let manifest = self.tracker.manifest();
        let waiting =
            || (manifest.step_ids()).filter(|&step| self.state(step) == StepState::Waiting);
        let mut awaited = FxHashMap::default();
        for step in waiting() {
            awaited.extend(self.steps[step.index()].waiters.iter().map(|&w| (w, step)));
        }
        let mut path = Vec::from_iter(waiting().next());
        while let Some(next) = path.last().and_then(|step| awaited.remove(step)) {
            path.push(next);
        }
        match path.iter().position(|step| Some(step) == path.last()) {
            Some(start) => {
                let names = path[start..].iter().map(|&step| manifest.name(step));
                Err(Error::Cycle(names.collect()))
            }
            None => Ok(()),
        }
    }
}
