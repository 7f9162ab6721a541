//! Builds a graph: finds each node's result in the folder or the store, or else runs the node.

mod audit;
mod decider;
mod error;
mod estimate;
mod inventory;
mod job;
mod last_result;
mod lookup;
mod remote_job;
mod settle;
mod spellings;
mod tools;
mod undeclared;
mod workspace;

use crate::engine::{Budget, Report, Status};
use crate::folder::{Folder, FolderLock, Journal, STATE_DIR, outputs, renewal, shortcut, table};
use crate::footprint::Roots;
use crate::report::{Event, Observer};
use crate::results::Store;
use last_result::LastResult;
use rustc_hash::FxHashSet;
use spellings::Spellings;
use sspur_graph::{Digest, Graph, Index, Node, Text};
use std::borrow::Cow;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use workspace::Workspace;

pub use audit::Audit;
pub use error::Error;
pub use inventory::find_file;
pub use tools::identify;

fn open_journal(state_dir: &Path) -> Journal {
    Journal::open(&state_dir.join("state"), 3)
}

/// Which commands are observed, of those whose nodes allow it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Observe {
    None,
    /// Those that the graph does not vouch for.
    #[default]
    Unvouched,
    /// All, and each in a process of its own, as [`Executor::audit`] needs.
    All,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub budget: Budget,
    /// Start nothing more after this many failures; 0 means never stop.
    pub failures_allowed: usize,
    /// Run every node, and store no result.
    pub no_cache: bool,
    pub no_batch: bool,
    pub observe: Observe,
    /// Report what would run, and change no output.
    pub dry_run: bool,
    /// A digest of the graph and targets. With it the build leaves a record for [`take_shortcut`].
    pub request: Option<Digest>,
    /// Servers to take results from, and to run nodes on.
    pub remote: Option<crate::results::remote::Config>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            budget: Budget::default(),
            failures_allowed: 1,
            no_cache: false,
            no_batch: false,
            observe: Observe::default(),
            dry_run: false,
            request: None,
            remote: None,
        }
    }
}

/// Lets the program that made a graph supply inputs from memory and run nodes on its own threads,
/// which saves files and processes. Keys are the same either way.
pub trait Host: Sync {
    /// Whether the bytes of this source input, whose digest is in [`Graph::digests`], come from
    /// [`Self::provide`]. The file is then written only if a process that reads it runs.
    fn provides(&self, _path: &str) -> bool {
        false
    }

    fn provide(&self, _path: &str) -> io::Result<Cow<'_, [u8]>> {
        Err(io::ErrorKind::NotFound.into())
    }

    /// Whether [`Self::run`] does what this node's command would.
    fn runs(&self, _node: &Node) -> bool {
        false
    }

    /// Writes the node's outputs under `dir`, on a worker thread. Its provided inputs are not on disk.
    fn run(&self, node: &Node, _dir: &Path) -> Result<(), String> {
        Err(format!("`{}` cannot run inside the executor", node.name))
    }
}

/// Provides nothing and runs nothing.
impl Host for () {}

/// The number of nodes, if a build in `dir` with this [`Options::request`] would find all of them up
/// to date. It reads neither the graph nor the journal.
pub fn take_shortcut(dir: &Path, request: Digest, observer: &mut dyn Observer) -> Option<usize> {
    let folder = Folder::open(dir).ok()?;
    let state_dir = folder.path().join(STATE_DIR);
    (!renewal::is_due(&state_dir)).then_some(())?;
    let on_wait = || observer.event(Event::Waiting(folder.path()));
    let (nodes, printed) = shortcut::take(&folder, &state_dir, request, on_wait)?;
    Report::mark_reused(&state_dir);
    for text in printed {
        observer.event(Event::Printed(&text.into()));
    }
    Some(nodes)
}

/// A build folder, locked for as long as this lives.
pub struct Executor<'s> {
    folder: Folder,
    store: &'s Store,
    options: Options,
    journal: Journal,
    lock: FolderLock,
}

impl<'s> Executor<'s> {
    /// Waits for any other build in `dir`, and loads what earlier ones left.
    pub fn open(
        dir: &Path,
        store: &'s Store,
        options: Options,
        observer: &mut dyn Observer,
    ) -> Result<Self, Error> {
        let refuse = |path: &Path, cause| Error::Folder(path.into(), cause);
        let folder = Folder::open(dir).map_err(|cause| refuse(dir, cause))?;
        let state_dir = folder.path().join(STATE_DIR);
        let on_wait = || observer.event(Event::Waiting(folder.path()));
        let lock =
            FolderLock::acquire(&state_dir, on_wait).map_err(|cause| refuse(&state_dir, cause))?;
        if !options.dry_run {
            outputs::UndoLog::new(&lock).recover(&folder);
        }
        let journal = open_journal(&state_dir);
        Ok(Self {
            folder,
            store,
            options,
            journal,
            lock,
        })
    }

    /// For each node, whether it and all that it depends on would be served without running anything.
    pub fn probe(&mut self, graph: &Graph, host: &dyn Host) -> Result<Vec<bool>, Error> {
        self.inspect(&Index::new(graph)?, host, |workspace| {
            workspace.scan(workspace.index.node_ids().collect(), &[])?;
            Ok(workspace.probe())
        })
    }

    /// For each node of the build that `report` is of, how its last run differs from its declaration.
    pub fn audit(&mut self, index: &Index, report: &Report) -> Result<Vec<Audit>, Error> {
        self.inspect(index, &(), |workspace| {
            let nodes = index.node_ids().zip(&report.nodes);
            let needed = nodes.filter(|(_, node)| node.status != Status::NotNeeded);
            Ok(needed.map(|(id, _)| workspace.audit(id)).collect())
        })
    }

    /// Gives `work` a workspace in which each file has one name, however the graph spells it.
    fn inspect<T>(
        &mut self,
        index: &Index,
        host: &dyn Host,
        work: impl FnOnce(&mut Workspace) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (spellings, merged) = self.spellings(index, host)?;
        work(&mut Workspace::new(
            self,
            merged.as_ref().unwrap_or(index),
            &spellings,
            host,
        ))
    }

    /// The index is present if some input is an output under another name.
    fn spellings<'g>(
        &self,
        index: &Index<'g>,
        host: &dyn Host,
    ) -> Result<(Spellings, Option<Index<'g>>), Error> {
        let roots = Roots::new(self.folder.path(), None);
        let spellings = Spellings::new(index, &self.folder, &roots, host)?;
        let alias = |file| spellings.aliases.get(&file).copied().unwrap_or(file);
        let merged = (!spellings.aliases.is_empty()).then(|| index.with_inputs(alias));
        Ok((spellings, merged.transpose()?))
    }

    /// Brings `targets` up to date: outputs or node names, or if there are none the graph's own.
    pub fn run(
        &mut self,
        graph: &Graph,
        targets: &[Text],
        host: &dyn Host,
        observer: &mut dyn Observer,
    ) -> Result<Report, Error> {
        self.run_indexed(&Index::new(graph)?, targets, host, observer)
    }

    /// [`Self::run`], for a caller that has validated the graph already.
    pub fn run_indexed(
        &mut self,
        index: &Index,
        targets: &[Text],
        host: &dyn Host,
        observer: &mut dyn Observer,
    ) -> Result<Report, Error> {
        let everything = targets.is_empty() && index.graph.targets.is_empty();
        let (spellings, merged) = self.spellings(index, host)?;
        let index = merged.as_ref().unwrap_or(index);
        let targets = index.targets(targets)?;
        let renew = renewal::is_due(self.lock.state_dir());
        let mut earlier = None;
        // From the second on, each pass that asks for another has learned an edge to a side file, of which there are only so many.
        let report = loop {
            let mut workspace = Workspace::new(self, index, &spellings, host);
            workspace.renew = renew;
            let producers = targets.iter().filter_map(|&file| index.producer(file));
            let roots = match everything {
                true => index.node_ids().collect(),
                false => producers.collect(),
            };
            workspace.scan(roots, &targets)?;
            match decider::run(workspace, &targets, earlier.take(), observer) {
                Ok(decider::Pass::Again(pass)) => earlier = Some(pass),
                Ok(decider::Pass::Last(report)) => break Ok(report),
                Err(error) => break Err(error),
            }
        };
        if let (Ok(report), false) = (&report, self.options.dry_run) {
            if let Err(error) = self.save(report, renew) {
                let dir = self.lock.state_dir().display();
                observer.event(Event::Warning(&format!(
                    "cannot save the build's state in {dir}: {error}"
                )));
            }
            self.store.trim_if_full();
        }
        if let Some(warning) = self.store.take_warning() {
            observer.event(Event::Warning(&warning));
        }
        observer.event(Event::Ended);
        report
    }

    /// Removes the graph's outputs and depfiles, and returns how many there were.
    pub fn clean(&mut self, index: &Index) -> Result<usize, Error> {
        let mut removed = 0;
        let nodes = index.graph.nodes.iter();
        for path in nodes.flat_map(|node| node.outputs.iter().chain(&node.depfile)) {
            let path = self.folder.path().join(path);
            if (path.symlink_metadata()).is_ok_and(|data| data.is_file() || data.is_symlink()) {
                std::fs::remove_file(&path).map_err(|cause| Error::Remove { path, cause })?;
                removed += 1;
            }
        }
        Ok(removed)
    }

    fn save(&mut self, report: &Report, renewed: bool) -> io::Result<()> {
        if self.journal.is_wasteful() && !self.lock.is_nested() {
            let exists =
                |path: &[u8]| matches!(self.folder.stamp(OsStr::from_bytes(path)), Ok(Some(_)));
            let nodes = self.journal.entries(table::NODES);
            let nodes = nodes.filter_map(|(_, entry)| LastResult::decode(entry));
            let mut pages = FxHashSet::default();
            for last in nodes {
                pages.extend(
                    last.kept
                        .footprint()
                        .iter()
                        .flat_map(|footprint| footprint.facts.page_ids().copied()),
                );
            }
            self.journal.compact(|table, key| match table {
                table::FILES | table::NODES | table::EDGES => exists(key),
                table::PAGES => pages.contains(key),
                _ => true,
            })?;
        }
        self.journal.flush()?;
        let state_dir = self.lock.state_dir();
        if renewed {
            renewal::mark_done(state_dir)?;
        }
        if let Some(request) = self.options.request.filter(|_| report.repeatable) {
            let nodes = report.nodes.len() - report.count(Status::NotNeeded);
            let answer = (nodes, report.printed.clone());
            shortcut::leave(&self.folder, state_dir, request, answer, &report.observed)?;
        }
        report.save(state_dir)
    }
}
