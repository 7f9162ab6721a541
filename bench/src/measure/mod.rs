//! The benchmarks. Each section alternates our runs with its peer's, checks their results, and gives Markdown tables.

mod builds;
mod c_projects;
mod ccache;
mod editing;
mod executor;
mod go;
mod huge;
mod idioms;
mod libraries;
mod probe;
mod programs;
mod remote;
mod scheduler;
mod serving;
mod table;
mod trial;

pub use c_projects::CProject;
pub use idioms::{IDIOMS, Idiom};
pub use programs::{PROGRAMS, Twins};
pub use table::Table;

use crate::Error;
use clap::builder::{PossibleValuesParser, RangedU64ValueParser};
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Section {
    /// The big package against its Go twin, with the cold build's figures
    Go,
    /// The language server on the big package, against gopls on its Go twin
    Editing,
    /// Hello world, cold and cached
    Hello,
    /// Five programs against C
    RunTime,
    /// Twelve programs in the language's natural style against Go
    Idioms,
    /// The HTTP server under load against Go's, and its memory; needs wrk and curl
    Serving,
    /// The run time of all those programs under fast and mixed, over full
    Tiers,
    /// sspur-exec against Ninja
    Executor,
    /// sspur-exec --cache against Ninja with ccache, on real C projects
    Ccache,
    /// The scheduler on the big package's recorded times, simulated at 2 to 256 jobs
    Scheduler,
    /// The four groupings
    Groupings,
    /// The full tier without batching, without Z3, and under a memory budget
    Switches,
    /// One huge function, with and without isolate
    Isolate,
    /// A table of records, constant and built by code
    Table,
    /// The symbols of externs in layers of libraries, with the cache and without
    Libraries,
    /// The big package at ten times the size
    Scale,
    /// A second checkout with a team cache, and simulated clusters
    Remote,
}

#[derive(clap::Args)]
pub struct Settings {
    /// The folder that holds sspur and sspur-exec
    #[arg(skip)]
    pub binaries: PathBuf,
    /// Go 1.24 or later
    #[arg(long, default_value = "go")]
    pub go: PathBuf,
    /// Go's language server; without it, the section editing has no peer
    #[arg(long, default_value = "gopls")]
    pub gopls: PathBuf,
    /// Ninja 1.13 or later
    #[arg(long, default_value = "ninja")]
    pub ninja: PathBuf,
    #[arg(long, short, default_value_t = 3, value_parser = positive())]
    pub repetitions: usize,
    /// Repetitions of the full tier's builds, the groupings, the executor's cold builds, huge functions and ten times the size
    #[arg(long, default_value_t = 1, value_parser = positive())]
    pub slow_repetitions: usize,
    /// Modules in the big package
    #[arg(long, default_value_t = 200, value_parser = positive())]
    pub modules: usize,
    /// Commands given to the executor
    #[arg(long, default_value_t = 20_000, value_parser = positive())]
    pub steps: usize,
    /// Edits over which the language server's memory is watched
    #[arg(long, default_value_t = 10_000, value_parser = positive())]
    pub edits: usize,
    /// Arms of the huge match
    #[arg(long, default_value_t = 4_000, value_parser = positive())]
    pub arms: usize,
    /// Records in the table
    #[arg(long, default_value_t = 10_000, value_parser = positive())]
    pub records: usize,
    /// Requests over which the server's memory is watched
    #[arg(long, default_value_t = 1_000_000, value_parser = positive())]
    pub requests: usize,
    /// The argument of the five programs
    #[arg(long, default_value_t = 100, value_parser = positive())]
    pub program_size: usize,
    /// Time only these programs in the sections idioms and tiers
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(idioms::names()))]
    pub programs: Vec<String>,
    /// Build only these projects in the section ccache
    #[arg(long, value_delimiter = ',')]
    pub projects: Vec<CProject>,
}

pub fn positive() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..)
}

impl Section {
    pub fn run(self, settings: &Settings) -> Result<Vec<Table>, Error> {
        match self {
            Section::Go => go::against_go(settings),
            Section::Editing => editing::against_gopls(settings),
            Section::Hello => programs::hello(settings),
            Section::RunTime => programs::run_time(settings),
            Section::Idioms => idioms::against_go(settings),
            Section::Serving => serving::against_go(settings),
            Section::Tiers => idioms::tiers(settings),
            Section::Executor => executor::against_ninja(settings),
            Section::Ccache => ccache::against_ninja_and_ccache(settings),
            Section::Scheduler => scheduler::simulated(settings),
            Section::Groupings => builds::groupings(settings),
            Section::Switches => builds::switches(settings),
            Section::Isolate => huge::isolate(settings),
            Section::Table => huge::constant_table(settings),
            Section::Libraries => libraries::symbols(settings),
            Section::Scale => builds::ten_times(settings),
            Section::Remote => remote::team_cache_and_clusters(settings),
        }
    }
}
