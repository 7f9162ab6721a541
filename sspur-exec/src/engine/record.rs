//! The record of a build: what ran, when, why, and what held the other cores back.

use super::longest_paths;
use super::schedule::Idle;
use crate::folder::Observed;
use crate::report::Reason;
use serde::{Deserialize, Serialize};
use sspur_graph::{Text, binary};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

const MAGIC: &[u8] = b"sspur build record 3\n";
const LAST: &str = "last-build";
const REUSED: &str = "reused";
const PREVIOUS: &str = "previous-build";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    #[default]
    Success,
    Failed,
    /// By this signal.
    Interrupted(i32),
}

impl Outcome {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Success => 0,
            Self::Failed => 1,
            Self::Interrupted(signal) => 128 + signal as u8,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    /// No target needs it.
    #[default]
    NotNeeded,
    /// The folder held its result already.
    UpToDate,
    /// Its result came from the store.
    Cached,
    /// Its result came from another machine.
    Remote,
    Ran,
    Failed,
    /// The build stopped before it had a result.
    Skipped,
    /// A dry run would have run it.
    WouldRun,
}

/// One run of a node. Times are microseconds from the start of the build. The members of a batch
/// divide their process's time by size, and each has its peak.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timing {
    pub start: u64,
    pub end: u64,
    pub cpu: u64,
    pub lane: u32,
    /// In bytes; 0 if it ran inside the executor or ended too soon to be measured.
    pub peak: u64,
    /// How many nodes shared the process.
    pub batch: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NodeReport {
    pub name: Text,
    pub kind: Text,
    pub package: Text,
    pub members: Vec<Text>,
    /// Its first output.
    pub output: Text,
    pub size: u64,
    /// Positions in [`Report::nodes`].
    pub dependencies: Vec<u32>,
    pub status: Status,
    pub reasons: Vec<Reason>,
    pub run: Option<Timing>,
    /// The microseconds that its result took to make, whichever build made it.
    pub cost: u64,
}

/// A time, in microseconds from the start of the build, in which some cores had nothing to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IdleSpan {
    pub start: u64,
    pub end: u64,
    pub cores: u32,
    pub reason: Idle,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub outcome: Outcome,
    /// In microseconds.
    pub wall: u64,
    pub cores: usize,
    pub memory_budget: u64,
    /// The executor's own peak, in bytes.
    pub own_peak: u64,
    pub processes: u64,
    /// In the order of the graph's nodes.
    pub nodes: Vec<NodeReport>,
    pub idle: Vec<IdleSpan>,
    /// The tools, libraries, sources and targets that the result depends on. Not saved.
    #[serde(skip)]
    pub observed: Observed,
    /// While those files stay the same, running the same graph again would only show `printed` again.
    #[serde(skip)]
    pub repeatable: bool,
    /// The short texts that nodes printed. A long one makes the build not repeatable.
    #[serde(skip)]
    pub printed: Vec<Vec<u8>>,
    /// Counters of the traffic with servers, if there was any. Not saved.
    #[serde(skip)]
    pub remote: BTreeMap<&'static str, usize>,
}

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("no build has been recorded in {}", .0.display())]
    Absent(PathBuf),
    #[error("cannot read the build record {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: String },
}

/// Counters as one flat JSON object, in which whole numbers have no fraction.
pub fn counters_json(counters: &BTreeMap<String, f64>) -> String {
    let fields: Vec<_> = counters
        .iter()
        .map(|(name, value)| format!("  {}: {value}", serde_json::json!(name)))
        .collect();
    format!("{{\n{}\n}}\n", fields.join(",\n"))
}

impl Report {
    pub fn count(&self, status: Status) -> usize {
        self.nodes
            .iter()
            .filter(|node| node.status == status)
            .count()
    }

    /// The positions of all nodes, each after those of its dependencies.
    pub(crate) fn order(&self) -> Vec<usize> {
        let (mut order, mut entered) = (Vec::new(), vec![false; self.nodes.len()]);
        // A chain can be as long as the graph, so this does not recurse.
        let mut stack: Vec<_> = (0..self.nodes.len())
            .rev()
            .map(|node| (node, false))
            .collect();
        while let Some((node, is_done)) = stack.pop() {
            if is_done {
                order.push(node);
            } else if !std::mem::replace(&mut entered[node], true) {
                stack.push((node, true));
                stack.extend(self.dependencies(node).map(|other| (other, false)));
            }
        }
        order
    }

    pub(crate) fn dependencies(&self, node: usize) -> impl Iterator<Item = usize> {
        let positions = self.nodes[node]
            .dependencies
            .iter()
            .map(|&other| other as usize);
        positions.filter(|&other| other < self.nodes.len())
    }

    /// The chain of dependencies with the greatest total weight, as positions in [`Self::nodes`].
    /// It starts with the node that ran first, and leaves out those that weigh nothing.
    pub fn critical_path(&self, weight: impl Fn(&NodeReport) -> u64) -> Vec<usize> {
        let weight = |node: usize| weight(&self.nodes[node]);
        let mut lengths = vec![0; self.nodes.len()];
        longest_paths(&mut lengths, self.order(), weight, |node| {
            self.dependencies(node)
        });
        let last = (0..self.nodes.len()).max_by_key(|&node| lengths[node]);
        let before = |&node: &usize| self.dependencies(node).max_by_key(|&other| lengths[other]);
        let chain = std::iter::successors(last, before).take(self.nodes.len());
        let mut chain: Vec<_> = chain.filter(|&node| weight(node) > 0).collect();
        chain.reverse();
        chain
    }

    /// The executor's peak plus the highest sum of the peaks of commands that ran at one time.
    pub fn memory_peak(&self) -> u64 {
        let runs = self.nodes.iter().filter_map(|node| node.run);
        let mut steps: Vec<_> = runs
            .flat_map(|run| [(run.start, run.peak as i64), (run.end, -(run.peak as i64))])
            .collect();
        steps.sort_unstable();
        let totals = steps.iter().scan(0, |total, (_, step)| {
            *total += step;
            Some(*total)
        });
        self.own_peak + totals.max().unwrap_or(0) as u64
    }

    /// The executor's share of `--stats`.
    pub fn counters(&self) -> BTreeMap<String, f64> {
        let totals = [
            (
                "nodes.total",
                self.nodes.len() - self.count(Status::NotNeeded),
            ),
            (
                "nodes.run",
                self.count(Status::Ran) + self.count(Status::Failed),
            ),
            ("nodes.failed", self.count(Status::Failed)),
            (
                "nodes.cached",
                self.count(Status::UpToDate) + self.count(Status::Cached),
            ),
            ("nodes.remote", self.count(Status::Remote)),
            ("processes", self.processes as usize),
            ("memory.peak", self.memory_peak() as usize),
            ("memory.budget", self.memory_budget as usize),
            ("jobs", self.cores),
        ];
        let mut counters: BTreeMap<_, _> = totals
            .map(|(name, count)| (name.to_owned(), count as f64))
            .into();
        let remote = self.remote.iter();
        counters.extend(remote.map(|(&name, &count)| (name.to_owned(), count as f64)));
        let mut kinds: BTreeMap<&str, (u64, u64)> = BTreeMap::new();
        for node in self.nodes.iter().filter(|node| !node.kind.is_empty()) {
            let (runs, cpu) = kinds.entry(&node.kind).or_default();
            *runs += u64::from(matches!(node.status, Status::Ran | Status::Failed));
            *cpu += node.run.map_or(0, |run| run.cpu);
        }
        for (kind, (runs, cpu)) in kinds {
            counters.insert(format!("nodes.run.{kind}"), runs as f64);
            counters.insert(format!("cpu_seconds.{kind}"), cpu as f64 / 1e6);
        }
        counters
    }

    /// Makes this the last build of `state_dir`, and the last one the previous.
    pub fn save(&self, state_dir: &Path) -> io::Result<()> {
        let (last, previous) = (state_dir.join(LAST), state_dir.join(PREVIOUS));
        // Renaming over a file makes ext4 write the new one out first. None of these need exist.
        let _ = fs::remove_file(&previous);
        let _ = fs::rename(&last, &previous);
        let _ = fs::remove_file(state_dir.join(REUSED));
        fs::write(last, binary::seal(MAGIC, self))
    }

    /// Notes that a later build found everything up to date, and so left no record of its own.
    pub fn mark_reused(state_dir: &Path) {
        // It fails if the mark is there already, and only the wording of reports depends on it.
        let _ = fs::File::create_new(state_dir.join(REUSED));
    }

    pub fn was_reused(state_dir: &Path) -> bool {
        state_dir.join(REUSED).exists()
    }

    /// The last build of `state_dir`.
    pub fn load(state_dir: &Path) -> Result<Self, RecordError> {
        Self::read(state_dir, LAST)
    }

    /// When the last build of `state_dir` was recorded, if one was.
    pub fn saved_at(state_dir: &Path) -> Option<std::time::SystemTime> {
        fs::metadata(state_dir.join(LAST)).ok()?.modified().ok()
    }

    /// The build before the last.
    pub fn load_previous(state_dir: &Path) -> Result<Self, RecordError> {
        Self::read(state_dir, PREVIOUS)
    }

    fn read(state_dir: &Path, name: &str) -> Result<Self, RecordError> {
        let path = state_dir.join(name);
        let cause = match fs::read(&path).map(|bytes| binary::unseal(MAGIC, &bytes)) {
            Ok(Ok(report)) => return Ok(report),
            Ok(Err(error)) => error.to_string(),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Err(RecordError::Absent(state_dir.into()));
            }
            Err(error) => error.to_string(),
        };
        Err(RecordError::Unreadable { path, cause })
    }
}
