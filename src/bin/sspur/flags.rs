//! The flags that several commands share, and the sessions and requests that they stand for.

use crate::failure::{Failure, Outcome};
use crate::{diagnostics, output};
use clap::{Args, ValueEnum};
use sspur_exec::remote::RemoteFlags;
use sspur_exec::{Budget, PrintOptions, Printer};
use sspur_gen::session::{Built, outputs};
use sspur_gen::{Goal, Notice, Options, Request, Session, pipeline};
use sspur_graph::transform::{group::Grouping, isolate, tier::Tier};
use sspur_native::toolchain::{Lto, Optimisation, Settings};
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// For every command that checks source.
#[derive(Args)]
pub struct SourceFlags {
    /// The source file [default: that of the package around the current folder]
    pub file: Option<PathBuf>,
    /// Print diagnostics as lines of JSON on standard output
    #[arg(long)]
    pub json: bool,
    /// Write counters of the work done to FILE, as one JSON object
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
    /// Use at most N cores [default: SSPUR_JOBS, else a jobserver's tokens, else all]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Use no earlier result
    #[arg(long)]
    pub no_cache: bool,
}

/// For every command that plans a build.
#[derive(Args)]
pub struct BuildFlags {
    #[command(flatten)]
    pub source: SourceFlags,
    /// Which code generator makes the program [default: SSPUR_TIER; else full with --O3, --lto or SSPUR_CFLAGS; else fast for run and test, and mixed otherwise]
    #[arg(long, value_enum)]
    tier: Option<TierName>,
    /// Do not optimise, and map the program to its .ssp lines for a debugger
    #[arg(long)]
    debug: bool,
    /// Optimise harder
    #[arg(long = "O3")]
    o3: bool,
    /// Link-time optimisation: off, thin or full [default: SSPUR_LTO, else off]
    #[arg(long, value_name = "MODE")]
    lto: Option<String>,
    /// Look in DIR for the libraries of externs
    #[arg(short = 'L', long = "library-path", value_name = "DIR")]
    library_folders: Vec<PathBuf>,
    /// Lay out the functions in LIST first; `sspur order record` makes one
    #[arg(long, value_name = "LIST")]
    order: Option<PathBuf>,
    /// Keep running commands within SIZE, such as 2G [default: half of what is available]
    #[arg(long, value_name = "SIZE", value_parser = sspur_exec::parse_size)]
    memory: Option<u64>,
    /// Print each command as it starts
    #[arg(long)]
    verbose: bool,
    /// Say why each node runs
    #[arg(long)]
    explain: bool,
    /// Time each function and record inlining, for `sspur insights`
    #[arg(long)]
    insights: bool,
    /// How functions are gathered into units of compilation
    #[arg(long, value_enum, default_value_t, help_heading = "Transforms")]
    group: Group,
    /// Give a function of more than N instructions its own unit, in the fast tier
    #[arg(long, value_name = "N", default_value_t = isolate::DEFAULT_THRESHOLD, help_heading = "Transforms")]
    huge_threshold: u32,
    /// Compile whole units, and not only the functions that are reached
    #[arg(long, help_heading = "Transforms")]
    no_narrow: bool,
    /// Start a process for every node
    #[arg(long, help_heading = "Transforms")]
    no_batch: bool,
    /// Do not observe a script or launcher that CC names; only its declared inputs then count
    #[arg(long)]
    no_observe: bool,
    /// Accepted from scripts for other compilers. A failed native build is always an error here.
    #[arg(long, alias = "quiet", hide = true, action = clap::ArgAction::Count)]
    strict_native: u8,
    #[command(flatten)]
    remote: RemoteFlags,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Group {
    Function,
    #[default]
    Hash,
    Package,
    Program,
}

#[derive(Clone, Copy, ValueEnum)]
enum TierName {
    /// Cranelift, for the shortest build
    Fast,
    /// The C compiler where it gains run time, and Cranelift elsewhere
    Mixed,
    /// The C compiler
    Full,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The limits that apply when no flag sets any.
pub fn default_budget() -> Outcome<Budget> {
    let parse = |jobs: String| {
        let wrong =
            |_| Failure::usage(format!("SSPUR_JOBS must be a number above 0, not '{jobs}'"));
        jobs.parse::<NonZeroUsize>().map(usize::from).map_err(wrong)
    };
    Ok(Budget {
        jobs: variable("SSPUR_JOBS").map(parse).transpose()?,
        ..Budget::default()
    })
}

impl SourceFlags {
    /// Gives `work` a session, and writes the statistics however it ends.
    pub fn with_session<T>(&self, work: impl FnOnce(&mut Session) -> Outcome<T>) -> Outcome<T> {
        if self.stats.is_some() {
            sspur_counters::enable();
        }
        let budget = match self.jobs {
            Some(jobs) => Budget {
                jobs: Some(jobs.into()),
                ..Budget::default()
            },
            None => default_budget()?,
        };
        let mut session = Session::open(budget, !self.no_cache)?;
        self.file.iter().for_each(|file| session.protect(file));
        let outcome = work(&mut session);
        let saved = self.stats.as_ref().map_or(Ok(()), |path| {
            session.refuse_input_for_report(path)?;
            if outcome.is_err() {
                outputs::refuse_all_but_json(path)?;
            }
            let counters = sspur_exec::counters_json(&pipeline::statistics(&session));
            output::save(path, counters.as_bytes())
        });
        match (outcome, saved) {
            (Err(failure), Err(unsaved)) => {
                unsaved.report();
                Err(failure)
            }
            (outcome, saved) => saved.and(outcome),
        }
    }

    /// Prints diagnostics in the form that was asked for.
    pub fn notify(&self) -> impl FnMut(&[Notice]) + use<> {
        let json = self.json;
        move |notices| diagnostics::show(notices, json)
    }
}

impl BuildFlags {
    pub fn with_session<T>(&self, work: impl FnOnce(&mut Session) -> Outcome<T>) -> Outcome<T> {
        let remote = (self.remote.config()).map_err(|error| Failure::usage(error.to_string()))?;
        self.source.with_session(|session| {
            let inputs = [self.order.clone(), self.remote.certificate_file()];
            inputs
                .iter()
                .flatten()
                .for_each(|file| session.protect(file));
            session.remote = remote;
            session.budget.memory = self.memory;
            work(session)
        })
    }

    pub fn request(&self, goal: Goal) -> Outcome<Request> {
        let usual = if goal.is_kept() {
            Tier::Mixed
        } else {
            Tier::Fast
        };
        self.request_in_tier(goal, usual)
    }

    /// `usual` is the tier unless a flag or a variable asks for another.
    pub fn request_in_tier(&self, goal: Goal, usual: Tier) -> Outcome<Request> {
        let settings = self.settings(&goal)?;
        let options = Options {
            grouping: match self.group {
                Group::Function => Grouping::Function,
                Group::Hash => Grouping::Hash,
                Group::Package => Grouping::Package,
                Group::Program => Grouping::Program,
            },
            huge_threshold: self.huge_threshold,
            narrow: !self.no_narrow,
            batch: !self.no_batch && !self.insights,
            insights: self.insights,
            order: self.order.clone().map(Into::into),
            tier: self.tier(settings)?.unwrap_or(usual),
            settings,
            library_folders: self
                .library_folders
                .iter()
                .map(|folder| folder.into())
                .collect(),
        };
        Ok(Request {
            file: self.source.file.clone().map(Into::into),
            source: None,
            goal,
            options,
        })
    }

    fn tier(&self, settings: Settings) -> Outcome<Option<Tier>> {
        let parse = |name: String| {
            let wrong = |_| {
                Failure::usage(format!(
                    "SSPUR_TIER must be fast, mixed or full, not '{name}'"
                ))
            };
            TierName::from_str(&name, false).map_err(wrong)
        };
        let named = self
            .tier
            .map(Ok)
            .or_else(|| variable("SSPUR_TIER").map(parse));
        let has_lto = settings.lto != Lto::Off;
        Ok(match named.transpose()? {
            Some(TierName::Fast) if has_lto => {
                return Err(Failure::usage(
                    "the fast tier makes machine code, so it cannot go with --lto or SSPUR_LTO",
                ));
            }
            Some(TierName::Fast) => Some(Tier::Fast),
            Some(TierName::Mixed) => Some(Tier::Mixed),
            Some(TierName::Full) => Some(Tier::Full),
            None => {
                (self.o3 || has_lto || variable("SSPUR_CFLAGS").is_some()).then_some(Tier::Full)
            }
        })
    }

    fn settings(&self, goal: &Goal) -> Outcome<Settings> {
        let is_set = |name| variable(name).is_some_and(|value| value == "1");
        let optimisation = match (self.debug || is_set("SSPUR_DEBUG"), self.o3) {
            (true, _) => Optimisation::Debug,
            (false, true) => Optimisation::Hard,
            (false, false) => Optimisation::Standard,
        };
        let lto = match self
            .lto
            .clone()
            .or_else(|| variable("SSPUR_LTO"))
            .as_deref()
        {
            None | Some("off") => Lto::Off,
            Some("thin") => Lto::Thin,
            Some("full") => Lto::Full,
            Some(other) => {
                return Err(Failure::new(format!(
                    "unknown --lto '{other}' (use off, thin or full)"
                )));
            }
        };
        if lto != Lto::Off && matches!(goal, Goal::Library { .. }) {
            return Err(Failure::usage(
                "--lib makes machine code for any linker, so it cannot go with --lto or SSPUR_LTO",
            ));
        }
        let keep_frames = is_set("SSPUR_BACKTRACE") && !goal.is_kept();
        Ok(Settings {
            optimisation,
            lto,
            keep_frames,
            is_unobserved: self.no_observe,
            ..Settings::default()
        })
    }

    /// Shows progress and what commands print, all on standard error.
    pub fn printer(&self) -> Printer {
        Printer::new(PrintOptions {
            verbose: self.verbose,
            explain: self.explain,
            output_to_stderr: true,
            color: None,
        })
    }

    /// Builds `goal`, with diagnostics and progress.
    pub fn build(&self, session: &mut Session, goal: Goal) -> Outcome<Built> {
        Ok(pipeline::build(
            session,
            &self.request(goal)?,
            &mut self.source.notify(),
            &mut self.printer(),
        )?)
    }
}
