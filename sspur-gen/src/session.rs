//! What one command holds throughout: the store, its limits, the files that it read and its counters.

use crate::front::{self, Depth, Front};
use crate::observed::Observed;
use crate::packages::{self, GitPolicy, Packages, Resolved};
use crate::stack::Stacks;
use crate::{Error, Notice};
use serde::{Serialize, de::DeserializeOwned};
use sspur_exec::{Budget, Store};
use sspur_graph::{Digest, Tool, binary};
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

/// Counters that a reader of statistics can rely on, even when they are zero.
const ALWAYS_COUNTED: &[&str] = &[
    "packages.total",
    "packages.checked",
    "functions.total",
    "functions.compiled",
    "smt.asked",
    "checks.total",
    "checks.removed",
    "nodes.run",
    "nodes.cached",
    "nodes.remote",
    "nodes.run.prove",
    "nodes.run.emit",
    "nodes.run.compile",
    "nodes.run.link",
    "processes",
    "cpu_seconds.prove",
    "cpu_seconds.emit",
    "cpu_seconds.compile",
    "cpu_seconds.link",
    "memory.peak",
];

/// Receives diagnostics as soon as they are known.
pub type Notify<'a> = &'a mut dyn FnMut(&[Notice]);

pub struct Session {
    pub store: Store,
    pub budget: Budget,
    /// Whether earlier results may be used.
    pub reuse: bool,
    pub remote: Option<sspur_exec::remote::Config>,
    pub(crate) observed: Observed,
    pub(crate) executable: PathBuf,
    /// Inputs besides those in `observed`.
    pub(crate) protected: Vec<PathBuf>,
    /// The files that this command is to write.
    pub(crate) outputs: RefCell<BTreeSet<PathBuf>>,
    counters: BTreeMap<String, f64>,
    threads: OnceCell<rayon::ThreadPool>,
}

impl Drop for Session {
    /// A command that only checks fills the store too, and has no executor to keep it in bounds.
    fn drop(&mut self) {
        self.store.trim_if_full();
    }
}

impl Session {
    /// Starts no thread and reads no file.
    pub fn open(budget: Budget, reuse: bool) -> Result<Session, Error> {
        Ok(Session {
            store: Store::from_env()?,
            budget,
            reuse,
            remote: None,
            observed: Observed::default(),
            executable: std::env::current_exe().map_err(Error::trying("find the running sspur"))?,
            protected: Vec::new(),
            outputs: RefCell::default(),
            counters: BTreeMap::new(),
            threads: OnceCell::new(),
        })
    }

    /// Reads `file`, or else the package around the current folder, and all that it depends on.
    pub fn load(&mut self, file: Option<&Path>) -> Result<Packages, Error> {
        let resolved = self.resolve(file, GitPolicy::Pinned)?;
        if let Some(pins) = &resolved.pins {
            pins.save()?;
        }
        Ok(resolved.packages)
    }

    pub(crate) fn resolve(
        &mut self,
        file: Option<&Path>,
        policy: GitPolicy,
    ) -> Result<Resolved, Error> {
        Ok(packages::resolve(
            file,
            &self.store.folder().join("git"),
            policy,
            &mut self.observed,
        )?)
    }

    /// Checks every package, and lowers it if `depth` says so. Errors in the source are in the result.
    pub fn check(&mut self, packages: &Packages, depth: Depth) -> Result<Front, Error> {
        let compiler =
            sspur_exec::identify("sspur", &self.own_tool(), Path::new("/"), &self.store)?.digest;
        let cache = front::Cache {
            store: &self.store,
            compiler,
            reuse: self.reuse,
        };
        let front = self
            .threads()?
            .install(|| front::run(packages, depth, &cache));
        self.count("packages.total", packages.iter().len());
        self.count("packages.checked", front.checked);
        Ok(front)
    }

    /// The folders of the files that this session has read or looked for.
    pub fn folders_seen(&self) -> BTreeSet<PathBuf> {
        self.observed.folders()
    }

    /// Whether any of those files has changed, appeared or gone since.
    pub fn is_outdated(&mut self) -> bool {
        self.observed.forget_unknown();
        self.observed.verify() == crate::observed::Verdict::Changed
    }

    /// The running program, as graphs name it.
    pub(crate) fn own_tool(&self) -> Tool {
        Tool {
            path: Some(self.executable.to_string_lossy().into()),
            ..Tool::default()
        }
    }

    /// Tells this binary from any other without reading it, for keys of what only it may decode.
    pub(crate) fn own_stamp(&self) -> (std::ffi::OsString, Option<sspur_exec::Stamp>) {
        (
            self.executable.clone().into(),
            sspur_exec::Stamp::of(&self.executable),
        )
    }

    pub fn jobs(&self) -> usize {
        let wanted = self.budget.jobs.unwrap_or(usize::MAX);
        wanted.clamp(1, sspur_exec::budget::default_cores())
    }

    /// Threads with stacks for deeply nested source.
    pub fn threads(&self) -> Result<&rayon::ThreadPool, Error> {
        if let Some(threads) = self.threads.get() {
            return Ok(threads);
        }
        let stacks = Stacks::for_jobs(self.jobs());
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(stacks.count)
            .stack_size(stacks.bytes)
            .build();
        let threads = threads
            .map_err(io::Error::other)
            .map_err(Error::trying("start threads"))?;
        Ok(self.threads.get_or_init(|| threads))
    }

    /// What the last [`Session::remember`] with an equal key was given, if the store still has it.
    pub(crate) fn recall<T: DeserializeOwned>(&self, key: &impl Serialize) -> Option<T> {
        binary::decode(&self.store.get(Digest::of(&binary::encode(key)))?).ok()
    }

    pub(crate) fn remember(&self, key: &impl Serialize, value: &impl Serialize) {
        self.store
            .put(Digest::of(&binary::encode(key)), &binary::encode(value));
    }

    pub(crate) fn count(&mut self, name: &str, amount: usize) {
        self.add_counters([(name.to_string(), amount as f64)]);
    }

    pub(crate) fn add_counters(&mut self, counters: impl IntoIterator<Item = (String, f64)>) {
        for (name, amount) in counters {
            *self.counters.entry(name).or_default() += amount;
        }
    }

    /// All that has been counted so far, in this session and by `count!`.
    pub fn counters(&self) -> BTreeMap<String, f64> {
        let mut counters: BTreeMap<_, _> = ALWAYS_COUNTED
            .iter()
            .map(|name| (name.to_string(), 0.0))
            .collect();
        counters.extend(
            sspur_counters::totals()
                .into_iter()
                .map(|(name, total)| (name.into(), total as f64)),
        );
        counters.extend(self.counters.clone());
        counters
    }
}
