//! Builds the targets of a Ninja file, after the file itself.

mod cache;
mod decider;
mod dirty;
mod disk;
mod job;
mod plan;
mod record;
mod shell;
mod tracker;

use super::log::Log;
use super::{BuildFile, Error, read};
use crate::engine::{Budget, Outcome, Recorder, Report};
use crate::folder::{Folder, Observed};
use crate::report::{Event, Observer};
use crate::results::Store;
use decider::NinjaDecider;
use plan::Plan;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use tracker::Tracker;

/// How often the build file may be made again in one build, as in Ninja.
const MOST_REGENERATIONS: usize = 100;

pub struct Options<'a> {
    pub budget: Budget,
    /// Start nothing more after this many failures; 0 means never stop.
    pub failures_allowed: usize,
    pub dry_run: bool,
    pub keep_depfiles: bool,
    pub keep_rspfiles: bool,
    /// Where to keep and find outputs, if the user asked for that.
    pub store: Option<&'a Store>,
    /// Where to keep and find the peaks of large commands.
    pub peaks: Option<&'a Store>,
    /// Whether the report should count the steps that were up to date.
    pub count_clean_steps: bool,
}

/// Builds the named targets, or the file's defaults.
pub fn build(
    file: BuildFile,
    targets: &[&[u8]],
    options: &Options,
    observer: &mut dyn Observer,
) -> Result<Report, Error> {
    let here = Path::new(".");
    let folder = Folder::open(here).map_err(Error::io("open", here))?;
    let (mut manifest, lock) = file.open(!options.dry_run, observer)?;
    let mut recorder = Recorder::new(options.failures_allowed, observer);
    for _ in 0..MOST_REGENERATIONS {
        manifest
            .warnings
            .iter()
            .for_each(|warning| recorder.warn(warning));
        let log = Log::open(&manifest);
        let plan = Plan::new(Tracker::new(manifest, log, &folder));
        let decider = NinjaDecider::new(plan, options, lock.as_ref(), &mut recorder);
        if build_unless_regenerated(decider, file.path, targets)? {
            options.peaks.inspect(|store| store.trim_if_full());
            if let Some(warning) = options.store.and_then(Store::take_warning) {
                recorder.warn(&warning);
            }
            return Ok(recorder.finish());
        }
        manifest = read::read(file.path)?;
    }
    Err(Error::NeverCurrent {
        file: file.path.into(),
        tries: MOST_REGENERATIONS,
    })
}

/// Builds the build file and then the targets. Returns false if the file must first be read again.
fn build_unless_regenerated(
    mut decider: NinjaDecider,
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
    if !decider.build(&targets)? && decider.recorder.report.outcome == Outcome::Success {
        decider.recorder.emit(Event::UpToDate);
    }
    if options.count_clean_steps && !options.dry_run {
        decider.report_clean_steps();
    }
    // Freeing a large graph piece by piece would be a tenth of a build that has nothing to do.
    std::mem::forget(decider);
    Ok(true)
}
