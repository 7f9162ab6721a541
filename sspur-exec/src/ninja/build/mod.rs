//! Builds the targets of a Ninja file, after the file itself.

mod cache;
mod decider;
mod dirty;
mod disk;
mod forecast;
mod handover;
mod job;
mod plan;
mod precompiled;
mod record;
mod report;
mod shell;
mod shortcut;
mod tracker;

use super::log::Log;
use super::manifest::Manifest;
use super::{BuildFile, Error, read};
use crate::engine::{Budget, Outcome, Recorder, Report};
use crate::folder::{Folder, FolderLock, Observed};
use crate::report::{Event, Observer};
use crate::results::{Store, remote};
use decider::NinjaDecider;
use plan::Plan;
use shortcut::Shortcut;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, Instant};
use tracker::Tracker;

/// How often the build file may be made again in one build, as in Ninja.
const MOST_REGENERATIONS: usize = 100;

pub struct Options<'a> {
    pub budget: Budget,
    /// Start nothing more after this many failures; 0 means never stop.
    pub failures_allowed: usize,
    pub dry_run: bool,
    /// Run every step but the generators, whether it is dirty or not.
    pub run_all: bool,
    /// Offer commands a jobserver. Otherwise they get `MAKEFLAGS` as it is.
    pub serve_jobs: bool,
    /// A phony target that names itself as an input is an error, and not a warning.
    pub refuse_phony_cycles: bool,
    pub keep_depfiles: bool,
    pub keep_rspfiles: bool,
    /// Where to keep and find outputs, if the user asked for that.
    pub store: Option<&'a Store>,
    /// The team cache, which is used only beside `store`.
    pub remote: Option<&'a remote::Config>,
    /// Where to keep and find the peaks of large commands.
    pub peaks: Option<&'a Store>,
    /// Whether the summary should list the steps and time the phases even if no step had to run.
    pub count_clean_steps: bool,
}

/// The time that went into one part of the work.
#[derive(Clone, Copy)]
pub struct Phase {
    pub name: &'static str,
    pub count: usize,
    pub time: Duration,
}

impl Phase {
    fn new(name: &'static str) -> Self {
        let (count, time) = (0, Duration::ZERO);
        Self { name, count, time }
    }

    fn measure<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (started, result) = (Instant::now(), work());
        self.count += 1;
        self.time += started.elapsed();
        result
    }
}

pub struct Summary {
    pub report: Report,
    pub phases: [Phase; 3],
}

/// Builds the named targets, or the file's defaults.
pub fn build(
    file: BuildFile,
    targets: &[&[u8]],
    options: &Options,
    observer: &mut dyn Observer,
) -> Result<Summary, Error> {
    let here = Path::new(".");
    let folder = Folder::open(here).map_err(Error::io("open", here))?;
    let [mut parsing, mut loading, mut building] =
        [".ninja parse", "log load", "check and build"].map(Phase::new);
    let shortcut = Shortcut::of(&folder, file, targets, options);
    if shortcut.as_ref().is_some_and(|it| it.take(observer)) {
        return Ok(Summary {
            report: Report::default(),
            phases: [parsing, loading, building],
        });
    }
    let mut manifest = parsing.measure(|| file.parse())?;
    // A folder that we may not write is no fault until there is work to do.
    let (lock, mut refusal) = match (!options.dry_run).then(|| file.lock(&mut manifest, observer)) {
        Some(Err(error)) if error.is_refusal() => (None, Some(error)),
        lock => (lock.transpose()?, None),
    };
    let mut recorder = Recorder::new(options.failures_allowed, observer);
    for _ in 0..MOST_REGENERATIONS {
        report_phony_cycles(&manifest, targets, options, &mut recorder)?;
        let log = loading.measure(|| Log::open(&manifest));
        let plan = Plan::new(Tracker::new(manifest, log, &folder));
        let mut decider = NinjaDecider::new(plan, options, lock.as_ref(), &mut recorder);
        decider.refusal = refusal.take();
        if building.measure(|| build_unless_regenerated(&mut decider, file.path, targets))? {
            let worked = !decider.recorder.report.nodes.is_empty();
            if !options.dry_run && (worked || options.count_clean_steps) {
                report::complete(&mut decider.recorder.report, &decider.plan);
            }
            let is_idle = !worked && decider.recorder.report.outcome == Outcome::Success;
            if let Some(shortcut) = shortcut.filter(|_| is_idle && lock.is_some()) {
                shortcut.leave(&decider.plan.tracker);
            }
            // Freeing a large graph piece by piece would be a tenth of a build that has nothing to do.
            std::mem::forget(decider);
            return Ok(Summary {
                report: conclude(recorder, options, lock.as_ref(), worked),
                phases: [parsing, loading, building],
            });
        }
        manifest = parsing.measure(|| read::read(file.path))?;
    }
    Err(Error::NeverCurrent {
        file: file.path.into(),
        tries: MOST_REGENERATIONS,
    })
}

fn report_phony_cycles(
    manifest: &Manifest,
    targets: &[&[u8]],
    options: &Options,
    recorder: &mut Recorder,
) -> Result<(), Error> {
    for step in &manifest.self_references {
        let name = manifest.name(*step);
        if !options.refuse_phony_cycles {
            recorder.warn(&format!(
                "phony target '{name}' names itself as an input; ignoring"
            ));
        } else if manifest
            .needed_steps(&manifest.targets(targets)?)
            .contains(step)
        {
            return Err(Error::Cycle(vec![name.clone(), name]));
        }
    }
    Ok(())
}

/// Builds the build file and then the targets. Returns false if the file must first be read again.
fn build_unless_regenerated(
    decider: &mut NinjaDecider,
    file: &Path,
    targets: &[&[u8]],
) -> Result<bool, Error> {
    let (manifest, options) = (decider.plan.tracker.manifest(), decider.options);
    let itself = manifest.files.find(file.as_os_str().as_bytes());
    if let Some(itself) = itself.filter(|&file| manifest.files.producer(file).is_some()) {
        let mut sources = Observed::default();
        for source in &manifest.sources {
            sources.note(source);
        }
        let worked = decider.build(&[itself])?;
        // A dry run cannot know what the new file would say.
        if decider.recorder.report.outcome != Outcome::Success || worked && options.dry_run {
            return Ok(true);
        } else if worked && !sources.holds() {
            return Ok(false);
        }
    }
    let targets = decider.plan.tracker.manifest().targets(targets)?;
    decider.plan.run_all = options.run_all;
    if !decider.build(&targets)? && decider.recorder.report.outcome == Outcome::Success {
        decider.recorder.emit(Event::UpToDate);
    }
    Ok(true)
}

/// Saves the report of a build that `worked`. One with nothing to do leaves the last report in place.
fn conclude(
    mut recorder: Recorder,
    options: &Options,
    lock: Option<&FolderLock>,
    worked: bool,
) -> Report {
    options.peaks.inspect(|store| store.trim_if_full());
    if let Some(warning) = options.store.and_then(Store::take_warning) {
        recorder.warn(&warning);
    }
    let report = recorder.finish();
    match lock.map(FolderLock::state_dir) {
        // Where this fails, so has saving the log, which was reported.
        Some(folder) if worked => drop(report.save(folder)),
        Some(folder) => Report::mark_reused(folder),
        None => {}
    }
    report
}
