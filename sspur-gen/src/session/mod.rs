//! What one command holds throughout: the store, its limits, the files that it read and its counters.

mod error;
pub mod files;
mod notice;
pub mod outputs;
mod product;
mod request;
mod shortcut;
pub(crate) mod stack;
pub(crate) mod work_folder;

pub use error::Error;
pub use notice::Notice;
pub use product::{Built, Product, Program, TestCase};
pub(crate) use request::Variables;
pub use request::{Goal, Options, Request};
pub(crate) use shortcut::Shortcut;

use serde::{Serialize, de::DeserializeOwned};
use sspur_exec::{Budget, Freshness, Observed, Store};
use sspur_graph::{Digest, Tool, binary};
use stack::Stacks;
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;
use std::rc::Rc;

/// The variable that names another index of published packages.
pub(crate) const INDEX_VARIABLE: &str = "SSPUR_INDEX";

/// Receives diagnostics as soon as they are known.
pub type Notify<'a> = &'a mut dyn FnMut(&[Notice]);

pub struct Session {
    pub store: Rc<Store>,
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
            store: Store::from_env()?.into(),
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

    /// The folders of the files that this session has read or looked for.
    pub fn folders_seen(&self) -> BTreeSet<PathBuf> {
        self.observed.folders()
    }

    /// Whether any of those files has changed, appeared or gone since.
    pub fn is_outdated(&mut self) -> bool {
        self.observed.forget_unknown();
        self.observed.verify() == Freshness::Changed
    }

    /// The running program, as graphs name it.
    pub(crate) fn own_tool(&self) -> Tool {
        Tool {
            path: Some(self.executable.to_string_lossy().into()),
            ..Tool::default()
        }
    }

    /// Identifies this binary without reading it. It goes into the key of any record in a format
    /// that another build of `sspur` might read differently.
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

    /// The value that [`Session::remember`] saved under this key, if the store still has it.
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
    pub(crate) fn counters(&self) -> BTreeMap<String, f64> {
        let totals = sspur_counters::totals().into_iter();
        let mut counters: BTreeMap<_, _> = totals
            .map(|(name, total)| (name.into(), total as f64))
            .collect();
        counters.extend(self.counters.clone());
        counters
    }
}
