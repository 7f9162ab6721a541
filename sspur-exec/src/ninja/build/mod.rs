//! Builds the targets of a Ninja file, after the file itself.

mod cache;
mod dirty;
mod disk;
mod job;
mod ledger;
mod plan;
mod record;
mod run;
mod shell;
mod status;

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::error::Error;
use super::log::Log;
use super::manifest::Manifest;
use super::{BuildFile, read};
use crate::budget::Budget;
use crate::files::Folder;
use crate::lock::FolderLock;
use crate::report::{Outcome, Report, Status as NodeStatus};
use crate::stamp::Witness;
use crate::store::Store;
use cache::Cache;
use ledger::Ledger;
use plan::Plan;
use run::Run;
use status::Status;

/// How often the build file may be made again in one build, as in Ninja.
const MOST_REGENERATIONS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verbosity {
    /// Only what commands print.
    Quiet,
    Normal,
    /// Commands in place of their descriptions.
    Verbose,
}

pub struct Options<'a> {
    pub budget: Budget,
    /// Start nothing more after this many failures; 0 means never stop.
    pub failures_allowed: usize,
    pub dry_run: bool,
    pub verbosity: Verbosity,
    pub explain: bool,
    /// By default on a terminal or with `CLICOLOR_FORCE`, unless `NO_COLOR` is set.
    pub color: Option<bool>,
    pub keep_depfiles: bool,
    pub keep_rspfiles: bool,
    /// Where to keep and find outputs, if the user asked for that.
    pub store: Option<&'a Store>,
    /// Where to keep and find the peaks of large commands.
    pub peaks: Option<&'a Store>,
    /// Whether the report should count the steps that were up to date.
    pub count_clean_steps: bool,
}

/// Builds the named targets, or the file's defaults, and prints what happens.
pub fn build(file: BuildFile, targets: &[&[u8]], options: &Options) -> Result<Report, Error> {
    let here = Path::new(".");
    let folder = Folder::open(here).map_err(Error::io("open", here))?;
    let (mut manifest, lock) = file.open(!options.dry_run)?;
    let file = file.path;
    let mut session = Session {
        file,
        options,
        folder: &folder,
        lock,
        report: Report::default(),
    };
    for _ in 0..MOST_REGENERATIONS {
        if session.build(manifest, targets)? == Ending::Finished {
            return Ok(session.conclude());
        }
        manifest = read::read(file)?;
    }
    Err(Error::NeverCurrent {
        file: file.into(),
        tries: MOST_REGENERATIONS,
    })
}

#[derive(PartialEq)]
enum Ending {
    Finished,
    /// The build file has changed and must be read again.
    Regenerated,
}

struct Session<'a> {
    file: &'a Path,
    options: &'a Options<'a>,
    folder: &'a Folder,
    /// A dry run has none, and writes nothing.
    lock: Option<FolderLock>,
    report: Report,
}

impl Session<'_> {
    fn build(&mut self, manifest: Manifest, targets: &[&[u8]]) -> Result<Ending, Error> {
        let options = self.options;
        let mut status = Status::new(options);
        for warning in &manifest.warnings {
            status.say(&format!("warning: {warning}"));
        }
        let itself = manifest.files.find(self.file.as_os_str().as_bytes());
        let itself = itself.filter(|&file| manifest.files.producer(file).is_some());
        let log = Log::open(&manifest);
        let mut plan = Plan::new(Ledger::new(manifest, log, self.folder));
        let mut cache = options.store.map(Cache::new);
        let (lock, report) = (self.lock.as_ref(), &mut self.report);
        let earlier_nodes = report.nodes.len();

        if let Some(itself) = itself {
            let sources = plan.ledger.manifest().sources.iter().cloned();
            let sources: Vec<Witness> = sources.map(Witness::of).collect();
            let run = Run::new(&mut plan, cache.as_mut(), options, report);
            let worked = run.build(&[itself], lock)?;
            // A dry run cannot know what the new file would say.
            if report.outcome != Outcome::Success || worked && options.dry_run {
                return Ok(Ending::Finished);
            } else if worked && !sources.iter().all(Witness::holds) {
                return Ok(Ending::Regenerated);
            }
        }

        let targets = plan.ledger.manifest().targets(targets)?;
        let worked = Run::new(&mut plan, cache.as_mut(), options, report).build(&targets, lock)?;
        if !worked && report.outcome == Outcome::Success && options.verbosity != Verbosity::Quiet {
            status.print(b"ninja: no work to do.");
        }
        if options.count_clean_steps && !options.dry_run {
            let nodes = report.nodes[earlier_nodes..].iter();
            let worked = nodes
                .filter(|node| node.status != NodeStatus::Failed)
                .count();
            run::report_clean_steps(&plan, worked, report);
        }
        // Freeing a large graph piece by piece would be a tenth of a build that has nothing to do.
        std::mem::forget(plan);
        Ok(Ending::Finished)
    }

    fn conclude(mut self) -> Report {
        self.options.peaks.inspect(|store| store.trim_if_full());
        if let Some(warning) = self.options.store.and_then(Store::take_warning) {
            Status::new(self.options).say(&format!("warning: {warning}"));
        }
        self.report.own_peak = crate::process::own_peak();
        self.report
    }
}
