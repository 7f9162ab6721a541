//! The report as data. `--json` and the page hold exactly this. Times are in seconds from the
//! start of the build.

use crate::Definition;
use serde::Serialize;
use sspur_graph::Text;

pub(crate) const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Default, Serialize)]
pub struct Insights {
    pub version: u32,
    pub outcome: &'static str,
    pub seconds: f64,
    pub cores: usize,
    pub memory_peak: u64,
    pub memory_budget: u64,
    pub kinds: Vec<KindTotal>,
    /// Longest first.
    pub idle: Vec<IdleCause>,
    /// Places in `nodes`: the chain of dependencies that took longest to run.
    pub critical_path: Vec<usize>,
    /// Those that the targets needed.
    pub nodes: Vec<Step>,
    /// Slowest first.
    pub functions: Vec<Function>,
    pub isolated: Vec<Definition>,
    pub tiers: Vec<TierCount>,
    pub time_traces: TimeTraces,
    /// What is missing from the report, and why.
    pub notes: Vec<String>,
}

/// What the files of clang's `-ftime-trace` say of a C or C++ build. Each list is slowest first.
#[derive(Debug, Default, Serialize)]
pub struct TimeTraces {
    /// How many compiles left one, and their time by those files.
    pub compiles: usize,
    pub seconds: f64,
    pub headers: Vec<Ranked>,
    pub templates: Vec<Ranked>,
    pub functions: Vec<Ranked>,
}

/// A header, a template instantiation or a function, summed over all compiles.
#[derive(Debug, PartialEq, Serialize)]
pub struct Ranked {
    pub name: String,
    /// With the headers that it includes, or the instantiations that it sets off.
    pub seconds: f64,
    /// Without them.
    pub own_seconds: f64,
    pub compiles: usize,
}

/// The nodes of one kind, by what became of them.
#[derive(Debug, Default, Serialize)]
pub struct KindTotal {
    pub kind: Text,
    pub ran: usize,
    pub cached: usize,
    pub failed: usize,
    pub skipped: usize,
    /// Spent by those that ran or failed.
    pub seconds: f64,
    /// Spent on the cached ones by the builds that made them.
    pub cached_seconds: f64,
}

#[derive(Debug, Serialize)]
pub struct IdleCause {
    pub cause: &'static str,
    pub explanation: &'static str,
    pub core_seconds: f64,
    /// The start, end and idle cores of each stretch.
    pub spans: Vec<(f64, f64, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Ran,
    /// It ran on another machine.
    Remote,
    Cached,
    Failed,
    Skipped,
}

#[derive(Debug, Serialize)]
pub struct Step {
    pub name: Text,
    pub kind: Text,
    pub package: Text,
    /// The functions that were grouped into it.
    pub members: Vec<Text>,
    pub state: State,
    /// Only if it ran in this build.
    pub start: Option<f64>,
    /// For a cached node, what it took in the build that made it.
    pub seconds: f64,
    pub lane: u32,
    pub memory: u64,
    /// How many nodes shared its process. They divide the process's time in proportion to their
    /// sizes.
    pub batch: u32,
    /// Why it was not up to date.
    pub reason: Option<String>,
    /// Of a profiled compile, the part of the compiler's time that its functions account for.
    pub function_share: Option<f64>,
}

/// One definition, with its lambdas, in one compile.
#[derive(Debug, Serialize)]
pub struct Function {
    pub name: Text,
    pub package: Text,
    pub source: String,
    pub unit: Text,
    /// A place in [`Insights::nodes`].
    pub node: usize,
    /// In IR instructions, before inlining.
    pub size: u32,
    pub seconds: f64,
    /// Its part of the compiler call's time.
    pub share: f64,
    /// Its times are from the build that made its unit.
    pub cached: bool,
    pub isolated: bool,
    /// Its tier and the reason, in words.
    pub tier: String,
    /// It belongs to another unit, and is in this one to be inlined.
    pub copy: bool,
    /// The IR instructions that inlining added.
    pub inlined: u64,
    /// Largest first.
    pub inlinees: Vec<Inlinee>,
    /// When the compiler worked on it in this build. Their lengths add up to `seconds`.
    pub spans: Vec<(f64, f64)>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Inlinee {
    pub name: String,
    pub count: u32,
    /// Of all the copies together, with what had been inlined into them.
    pub size: u64,
}

impl State {
    pub fn word(self) -> &'static str {
        match self {
            State::Ran => "ran",
            State::Remote => "remote",
            State::Cached => "cached",
            State::Failed => "failed",
            State::Skipped => "skipped",
        }
    }
}

impl Function {
    pub fn label(&self) -> String {
        format!("{}.{}", self.package, self.name)
    }
}

pub(crate) fn seconds(microseconds: u64) -> f64 {
    microseconds as f64 / 1e6
}

/// How many functions and tests have one tier for one reason.
#[derive(Debug, Serialize)]
pub struct TierCount {
    pub tier: &'static str,
    pub reason: &'static str,
    pub functions: usize,
}
