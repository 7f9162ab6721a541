//! The command line of `sspur-exec`.

use crate::ninja_flags::{NinjaFlags, parse_failures};
use clap::{ColorChoice, Parser};
use sspur_exec::remote::RemoteFlags;
use sspur_exec::stamp::find_same_file;
use sspur_exec::{Budget, PrintOptions, Report, counters_json, parse_size};
use sspur_gen::session::outputs::{refuse_all_but_json, write_output};
use std::error::Error;
use std::fmt;
use std::path::{Path, PathBuf};

/// Runs a build graph within core and memory budgets, reusing every result that is still valid.
#[derive(Parser)]
#[command(name = "sspur-exec", args_override_self = true)]
#[command(
    after_help = "Example:\n  sspur graph emit -o build.graph && sspur-exec -f build.graph --explain"
)]
pub struct Arguments {
    /// Write the manual page and completions under this folder
    #[arg(long, hide = true)]
    pub manuals: Option<PathBuf>,
    /// Change to this folder first
    #[arg(short = 'C', value_name = "DIR")]
    pub dir: Option<PathBuf>,
    /// A Ninja file, or a graph in binary or JSON
    #[arg(short = 'f', value_name = "FILE", default_value = "build.ninja")]
    pub file: PathBuf,
    /// Run this many commands at once; 0 sets no limit [default: the jobserver's tokens, or the cores]
    #[arg(short = 'j', long, value_name = "N", env = "SSPUR_JOBS")]
    pub jobs: Option<usize>,
    /// Keep the running commands within this much memory, such as 4G [default: half of what is available]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub memory: Option<u64>,
    /// Keep going until this many commands have failed; 0 never stops
    #[arg(short = 'k', value_name = "N", default_value_t = 1, allow_negative_numbers = true, value_parser = parse_failures)]
    pub failures_allowed: usize,
    /// Start no second command while the load average is above N
    #[arg(short = 'l', value_name = "N", allow_negative_numbers = true)]
    pub load: Option<f64>,
    /// Print the commands that would run, and run none
    #[arg(short = 'n', long)]
    pub dry_run: bool,
    /// Print each command as it starts
    #[arg(short = 'v', long)]
    pub verbose: bool,
    /// Say why each node is not up to date
    #[arg(long)]
    pub explain: bool,
    /// Run every node, and store no result
    #[arg(long)]
    pub no_cache: bool,
    /// Give every node a process of its own
    #[arg(long)]
    pub no_batch: bool,
    /// Do not observe commands, so that `sudo` works in them; only declared inputs then count
    #[arg(long)]
    pub no_observe: bool,
    /// Offer commands the jobserver as a named pipe, which Ninja needs and make before 4.4 refuses
    #[arg(long)]
    pub jobserver_fifo: bool,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
    /// Write the build's counters to this file, as JSON
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
    /// Run a tool instead of building; all later words are its own (`-t list` names the tools)
    #[arg(short = 't', value_name = "TOOL", num_args = 1.., allow_hyphen_values = true)]
    pub tool: Vec<String>,
    /// Outputs or node names [default: the graph's own targets]
    #[arg(value_name = "TARGET")]
    pub targets: Vec<String>,
    /// Print the version of Ninja that this stands in for
    #[arg(long, short = 'V')]
    pub version: bool,
    #[command(flatten)]
    pub ninja: NinjaFlags,
    #[command(flatten)]
    pub remote: RemoteFlags,
}

/// A mistake in the command line, for which the exit code is 2.
#[derive(Debug)]
pub struct Usage(pub String);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Error for Usage {}

/// Stands for `-j 0`. Each job takes a thread and some file descriptors.
const UNLIMITED_JOBS: usize = 256;

impl Arguments {
    pub fn budget(&self) -> Budget {
        Budget {
            jobs: self
                .jobs
                .map(|jobs| if jobs == 0 { UNLIMITED_JOBS } else { jobs }),
            memory: self.memory,
            load: self.load.filter(|&load| load > 0.0),
            fifo_jobserver: self.jobserver_fifo,
        }
    }

    /// Refuses a `--stats` file that the build uses. `find_file` gives the build's name for such a file.
    pub fn check_stats(&self, find_file: impl Fn(&Path) -> Option<PathBuf>) -> Result<(), Usage> {
        let Some(stats) = &self.stats else {
            return Ok(());
        };
        let named = || {
            self.remote
                .certificate_file()
                .into_iter()
                .chain([self.file.clone()])
                .collect()
        };
        match find_same_file(stats, named).or_else(|| find_file(stats)) {
            Some(file) => Err(Usage(format!(
                "--stats would replace {}, which the build uses; choose another file",
                file.display()
            ))),
            // The build may still depend on it, as on the sources of an emitted graph.
            None if refuse_all_but_json(stats).is_err() => Err(Usage(format!(
                "--stats would replace {}, which does not hold statistics; choose another file",
                stats.display()
            ))),
            None => Ok(()),
        }
    }

    /// Checks the file again, as the build may have discovered inputs.
    pub fn write_stats(
        &self,
        report: &Report,
        find_file: impl Fn(&Path) -> Option<PathBuf>,
    ) -> Result<(), Box<dyn Error>> {
        let Some(path) = &self.stats else {
            return Ok(());
        };
        self.check_stats(find_file)?;
        Ok(write_output(
            path,
            counters_json(&report.counters()).as_bytes(),
        )?)
    }

    pub fn print_options(&self) -> PrintOptions {
        PrintOptions {
            verbose: self.verbose,
            explain: self.explain || self.ninja.explains(),
            color: (self.color != ColorChoice::Auto).then_some(self.color == ColorChoice::Always),
            output_to_stderr: false,
        }
    }
}
