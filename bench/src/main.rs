//! `sspur-bench`: writes workloads and measures the binaries on them.

use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand, ValueEnum};
use sspur_bench::Error;
use sspur_bench::big::{BigPackage, Options};
use sspur_bench::differential::{Campaign, MODES, Mode, Topic};
use sspur_bench::measure::{Section, Settings, positive};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

#[derive(Parser)]
#[command(about = "Workload generators and benchmarks for sspur")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write the big package to FOLDER/big, its dependent to FOLDER/app and their Go twin to FOLDER/go
    Generate {
        folder: PathBuf,
        #[arg(long, default_value_t = Options::default().modules, value_parser = positive())]
        modules: usize,
        #[arg(long, default_value_t = Options::default().seed)]
        seed: u64,
        /// The dependent calls one in this many of the library's entry points
        #[arg(long, default_value_t = Options::default().used_one_in, value_parser = positive())]
        used_one_in: usize,
        /// Write only this revision of an edit to one function that tests reach
        #[arg(long, value_name = "REVISION")]
        edit: Option<u32>,
    },
    /// Run the benchmarks and print Markdown tables
    Run {
        /// The sections to run, in this order; by default all
        #[arg(value_enum)]
        sections: Vec<Section>,
        #[command(flatten)]
        binaries: Binaries,
        #[command(flatten)]
        settings: Settings,
    },
    /// Check that random programs behave as an interpreter says, in every build mode
    Differential {
        #[command(flatten)]
        binaries: Binaries,
        /// The first program's seed
        #[arg(long, default_value_t = 0)]
        first: u32,
        #[arg(long, default_value_t = 2_000)]
        count: u32,
        /// Run programs of this topic only. Even seeds are general, and odd ones are about aliasing
        #[arg(long, value_enum)]
        topic: Option<Topic>,
        /// Build in these modes only
        #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(MODES.iter().map(|mode| mode.name)))]
        modes: Vec<String>,
        /// Use this many cores
        #[arg(short, long, default_value_t = sspur_exec::budget::default_cores(), value_parser = positive())]
        jobs: usize,
        /// Show failing programs as they were generated
        #[arg(long)]
        no_reduce: bool,
        /// Work in this folder, and leave each job's last package in FOLDER/0, FOLDER/1 and so on
        #[arg(long, value_name = "FOLDER")]
        keep: Option<PathBuf>,
    },
}

#[derive(Args)]
struct Binaries {
    /// The folder that holds sspur and sspur-exec; by default the one that holds this program
    #[arg(long = "bin", value_name = "FOLDER")]
    binaries: Option<PathBuf>,
}

impl Binaries {
    fn folder(self) -> Result<PathBuf, Error> {
        match self.binaries {
            Some(folder) => folder.canonicalize().map_err(Error::at(folder)),
            None => Ok(std::env::current_exe()
                .map_err(Error::at("sspur-bench"))?
                .with_file_name("")),
        }
    }
}

/// Prints each section as it ends. One that fails does not stop the others.
fn benchmark(sections: &[Section], settings: &Settings) -> bool {
    let Settings {
        repetitions,
        slow_repetitions,
        ..
    } = settings;
    println!(
        "{} cores; medians of {repetitions} repetitions, or {slow_repetitions} for slow work.\n",
        sspur_exec::budget::default_cores()
    );
    let mut whole = true;
    for section in if sections.is_empty() {
        Section::value_variants()
    } else {
        sections
    } {
        let start = Instant::now();
        match section.run(settings) {
            Ok(tables) => tables.iter().for_each(|table| println!("{table}")),
            Err(error) => {
                eprintln!("error: {error}");
                whole = false;
            }
        }
        eprintln!("{section:?} took {:.0?}", start.elapsed());
    }
    whole
}

/// Returns whether everything passed.
fn run(command: Command) -> Result<bool, Error> {
    match command {
        Command::Generate {
            folder,
            modules,
            seed,
            used_one_in,
            edit,
        } => {
            let package = BigPackage::generate(Options {
                modules,
                seed,
                used_one_in,
            })?;
            if let Some(revision) = edit {
                println!("edited {}", package.edit(&folder, revision)?.display());
            } else {
                package.write(&folder)?;
                print!(
                    "{package}\nthe program prints {}",
                    package.expected_output()
                );
            }
            Ok(true)
        }
        Command::Run {
            sections,
            binaries,
            settings,
        } => Ok(benchmark(
            &sections,
            &Settings {
                binaries: binaries.folder()?,
                ..settings
            },
        )),
        Command::Differential {
            binaries,
            first,
            count,
            topic,
            modes,
            jobs,
            no_reduce,
            keep,
        } => {
            let scratch = tempfile::tempdir().map_err(Error::at(std::env::temp_dir()))?;
            let folder = keep.as_deref().unwrap_or(scratch.path());
            let folder = std::path::absolute(folder).map_err(Error::at(folder))?;
            let on_topic = |seed: &u64| topic.is_none_or(|topic| topic == Topic::of(*seed));
            let seeds = (u64::from(first)..).filter(on_topic).take(count as usize);
            let chosen =
                |mode: &&Mode| modes.is_empty() || modes.iter().any(|name| name == mode.name);
            let campaign = Campaign {
                sspur: &binaries.folder()?.join("sspur"),
                folder: &folder,
                modes: MODES.iter().filter(chosen).collect(),
                jobs,
            };
            let mut report = campaign.run(seeds)?;
            if !no_reduce {
                campaign.reduce(&mut report)?;
            }
            println!("{report}");
            Ok(report.faults.is_empty())
        }
    }
}

fn main() -> ExitCode {
    match run(Arguments::parse().command) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
