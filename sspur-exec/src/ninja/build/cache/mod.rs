//! `--cache`: observes steps, and restores a compile or a link that would read the same as before.
//!
//! Observing, and the checking of what a result read, are shared with graphs. Here is what a Ninja
//! file leaves unsaid: where its checkout is, what kind of step each is, and which variables count.

mod checkout;
mod dates;
mod entry;
mod environment;
mod kind;
mod macros;
mod scripts;

use super::Options;
use super::job::{self, Job, Produced, Site};
use crate::folder::{FileTime, Folder};
use crate::footprint::{Declared, Decline, Roots, Sharing};
use crate::ninja::files::PathKey;
use crate::ninja::manifest::Manifest;
use crate::process::{Attempt, Failure, Runner, observe};
use crate::report::Reason;
use crate::results::remote::Remote;
use crate::results::{Cost, Miss, ObservedCache, Restored, ResultCache, Store};
use checkout::Checkout;
use entry::Entry;
use environment::Environment;
use macros::Macros;
use rustc_hash::FxHashSet;
use scripts::Scripts;
use std::io::Write;
use std::path::Path;
use std::time::Instant;

/// What the cache did with a step.
pub enum Verdict {
    /// With what the step took when it ran.
    Hit {
        cost: Cost,
        is_remote: bool,
        /// Only its outputs are new, so other files need no second look.
        is_as_expected: bool,
    },
    Miss(String),
    Declined(String),
}

impl Verdict {
    pub fn reason(&self) -> Reason {
        match self {
            Self::Hit { .. } => Reason::CacheHit,
            Self::Miss(cause) => Reason::CacheMiss(cause.into()),
            Self::Declined(cause) => Reason::CacheDeclined(cause.into()),
        }
    }
}

/// Serves the worker threads, while one version of the build file lasts.
pub struct StepCache<'a> {
    results: ObservedCache<'a>,
    remote: Option<Remote>,
    store: &'a Store,
    folder: &'a Folder,
    checkout: Checkout,
    environment: Environment,
    scripts: Scripts,
    macros: Macros,
    /// Every file that a build statement names, by its path from the build folder if it is in there.
    claimed: FxHashSet<PathKey>,
    keep_depfiles: bool,
}

impl<'a> StepCache<'a> {
    pub fn new(
        manifest: &Manifest,
        folder: &'a Folder,
        store: &'a Store,
        options: &Options,
    ) -> Self {
        let checkout = Checkout::find(manifest, folder.path());
        let roots = Roots::new(&checkout.build, checkout.source.as_deref());
        let mut cache = Self {
            results: ObservedCache::new(ResultCache { store, folder }, roots),
            remote: options.remote.map(Remote::new),
            environment: Environment::current(folder.path()),
            scripts: Scripts::default(),
            macros: Macros::default(),
            claimed: FxHashSet::default(),
            keep_depfiles: options.keep_depfiles,
            store,
            folder,
            checkout,
        };
        let files = manifest.steps.iter().flat_map(|step| &step.files);
        let paths = files.map(|&file| cache.relative(manifest.files.path(file)));
        let keys = paths.map(|path| PathKey::of(path.as_os_str().as_encoded_bytes()));
        cache.claimed = keys.collect();
        cache
    }

    fn relative<'p>(&self, path: &'p Path) -> &'p Path {
        let mut names = [&self.checkout.build, self.folder.path()].into_iter();
        let inside = || names.find_map(|name| path.strip_prefix(name).ok());
        path.is_absolute().then(inside).flatten().unwrap_or(path)
    }

    /// Restores a prepared job's result, or else runs it and stores the result if it may.
    pub fn run(
        &self,
        job: &Job,
        site: &Site,
        script: Option<&Path>,
    ) -> (Attempt<Produced>, Verdict) {
        let unobserved = |cause| {
            let attempt = job.run_plainly(site, script);
            self.results.files_changed();
            (attempt, Verdict::Declined(cause))
        };
        let entry = match Entry::new(self, job, script) {
            Ok(entry) => entry,
            Err(cause) => return unobserved(cause),
        };
        let declared = Declared {
            outputs: &entry.outputs,
            scratch: &entry.scratch,
            ignored: &self.environment.launcher_folders,
            text: &entry.text_without_files(),
            roots_hidden: true,
            is_claimed: &|path| self.claimed.contains(&PathKey::of(path.as_bytes())),
        };
        let (clock, started) = (Instant::now(), FileTime::now());
        let miss = match self.restore(&entry, &declared, &job.sources, site.runner) {
            Ok((restored, is_remote)) => {
                let (cost, is_as_expected) = (restored.cost, restored.is_as_expected);
                let mut attempt = job.restored(site, started, restored);
                (attempt.measurement.started, attempt.measurement.wall) = (clock, clock.elapsed());
                return (
                    attempt,
                    Verdict::Hit {
                        cost,
                        is_remote,
                        is_as_expected,
                    },
                );
            }
            Err(Miss::Unknown) => {
                "no stored result has this command, these variables and these inputs".into()
            }
            Err(miss) => miss.to_string(),
        };
        match observe::probe() {
            Ok(()) => self.run_observed(job, site, script, &entry, &declared, miss),
            Err(why) => unobserved(format!("commands cannot be observed: {why}")),
        }
    }

    /// Also says whether the result came from the team cache.
    fn restore(
        &self,
        entry: &Entry,
        declared: &Declared,
        sources: &[u64],
        runner: &Runner,
    ) -> Result<(Restored, bool), Miss> {
        let mut miss = Miss::Unknown;
        for key in entry.keys() {
            match self.results.restore(key, declared, sources) {
                Ok(restored) => return Ok((restored, false)),
                Err(Miss::Unknown) => {}
                Err(other) => miss = other,
            }
        }
        let remote = self.remote.as_ref().filter(|remote| remote.has_cache());
        let is_fetched = |&key: &_| {
            remote.is_some_and(|remote| self.results.fetch(remote, key, declared, runner))
        };
        let key = entry.keys().find(is_fetched).ok_or(miss)?;
        Ok((self.results.restore(key, declared, sources)?, true))
    }

    fn run_observed(
        &self,
        job: &Job,
        site: &Site,
        script: Option<&Path>,
        entry: &Entry,
        declared: &Declared,
        miss: String,
    ) -> (Attempt<Produced>, Verdict) {
        let (mut trace, since) = (self.results.trace(), FileTime::tick());
        let mut attempt = job.execute(script, &mut |mut command| {
            let own: Vec<_> = (command.get_envs())
                .filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned())))
                .collect();
            command.envs(std::env::vars_os().chain(own));
            // A hit in ccache would hide what the compiler reads.
            command.env("CCACHE_DISABLE", "1");
            trace.run(site.runner, command)
        });
        let mut findings = trace.finish(declared);
        if let (Err(Failure::Exit(_)), Some(note)) = (&attempt.result, findings.setuid_note()) {
            // The note is only advice, and the failure is reported without it.
            writeln!(
                attempt.printed,
                "{note}; build without the cache, or put the step in the console pool"
            )
            .ok();
        }
        let attempt = job.collect(site, attempt);
        let Ok(produced) = &attempt.result else {
            return (attempt, Verdict::Miss(miss));
        };
        let roots = self.results.roots();
        let by_date = dates::follow(&findings, &entry.outputs, roots, self.folder, self.store);
        let uses = self.macros.uses(&findings, roots);
        let by_date = by_date.or(uses.date.map(|file| Decline::Clock(file).to_string()));
        if let Some(why) = entry.binding(self, uses.path) {
            findings.sharing.bind(why);
        }
        let published = entry
            .objection(&findings, since)
            .or(by_date)
            .map_or(Ok(()), Err)
            .and_then(|()| {
                let (key, cost) = (
                    entry.key_of_result(&findings),
                    job::cost(&attempt.measurement),
                );
                (self.results)
                    .publish(
                        key,
                        declared,
                        &findings,
                        &attempt.printed,
                        cost,
                        &produced.discovered,
                    )
                    .map_err(|why| why.to_string())
            });
        let verdict = match (published, &findings.sharing) {
            (Err(cause), _) => Verdict::Declined(cause),
            (Ok(()), Sharing::Folder(why)) => Verdict::Miss(format!(
                "{miss}; the result serves only this folder, since {why}"
            )),
            (Ok(()), _) => Verdict::Miss(miss),
        };
        (attempt, verdict)
    }

    /// Gives the team cache what it lacks, if that was asked for. Returns how many results it took.
    pub fn upload(&self) -> Option<usize> {
        let remote = self.remote.as_ref().filter(|remote| remote.config.upload)?;
        Some(self.results.upload(remote))
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.remote
            .as_ref()
            .map(Remote::take_warnings)
            .unwrap_or_default()
    }
}
