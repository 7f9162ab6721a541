//! Ninja's `-t` tools.

mod arguments;
mod clean;
mod listing;

use super::BuildFile;
use super::error::Error;
use super::files::{FileId, lossy};
use super::log::{self, Log};
use super::manifest::{Manifest, StepId};
use super::missing_edge::missing_edges;
use super::read::Dyndeps;
use super::variables::Variable;
use crate::report::Observer;
use arguments::TargetsMode;
use clap::CommandFactory;
use std::io::{self, Write};

pub use arguments::Tool;

#[derive(Debug, thiserror::Error)]
pub enum ToolFailure {
    #[error(transparent)]
    Build(#[from] Error),
    #[error("unknown rule '{0}'")]
    UnknownRule(String),
    #[error("{0} edges are missing")]
    MissingEdges(usize),
    #[error("cannot print: {0}")]
    Print(#[from] io::Error),
}

#[derive(Clone, Copy)]
pub struct ToolOptions {
    pub dry_run: bool,
    pub verbose: bool,
}

impl Tool {
    fn writes(&self) -> bool {
        matches!(
            self,
            Self::Clean { .. } | Self::Cleandead | Self::Recompact | Self::Restat { .. }
        )
    }

    fn reads_dyndeps(&self) -> bool {
        self.writes()
            || matches!(
                self,
                Self::Graph { .. } | Self::Query { .. } | Self::Missingdeps { .. }
            )
    }

    pub fn run(
        &self,
        file: BuildFile,
        options: ToolOptions,
        observer: &mut dyn Observer,
        out: &mut impl Write,
    ) -> Result<(), ToolFailure> {
        if let Self::List = self {
            for tool in Self::command().get_subcommands() {
                let about = tool.get_about().unwrap_or_default();
                writeln!(out, "{:<15} {about}", tool.get_name())?;
            }
            return Ok(out.flush()?);
        }
        let (mut manifest, _lock) = file.open(self.writes() && !options.dry_run, observer)?;
        if self.reads_dyndeps() {
            Dyndeps::load_existing(&mut manifest);
        }
        self.run_on(&manifest, options, out)?;
        Ok(out.flush()?)
    }

    fn run_on(
        &self,
        manifest: &Manifest,
        options: ToolOptions,
        out: &mut impl Write,
    ) -> Result<(), ToolFailure> {
        let ToolOptions { dry_run, verbose } = options;
        let needed =
            |targets: &[String]| manifest.targets(targets).map(|t| manifest.needed_steps(&t));
        match self {
            Self::Clean {
                generated,
                rules,
                names,
            } => {
                let is_known =
                    |name: &&String| manifest.rules.iter().any(|rule| rule.name == **name);
                let steps = match (names.is_empty(), rules) {
                    (true, _) if *generated => manifest.step_ids().collect(),
                    (true, _) => generators(manifest, false)?,
                    (false, false) => needed(names)?,
                    (false, true) => match names.iter().find(|name| !is_known(name)) {
                        Some(name) => return Err(ToolFailure::UnknownRule(name.clone())),
                        None => steps_of_rules(manifest, names),
                    },
                };
                clean::remove(&clean::written_by(manifest, &steps)?, dry_run, verbose, out)
            }
            Self::Cleandead => edit_log(manifest, dry_run, |log| {
                let dead = clean::dead_outputs(manifest, log);
                clean::remove(&dead, dry_run, verbose, out)?;
                dead.iter().for_each(|path| log.forget(path));
                Ok(())
            }),
            Self::Recompact if dry_run => Ok(()),
            Self::Recompact => (Log::open(manifest).compact(&manifest.files))
                .map_err(|cause| Error::io("write", &log::file(manifest))(cause).into()),
            Self::Restat { outputs } => {
                edit_log(manifest, dry_run, |log| restat(manifest, log, outputs))
            }
            Self::Commands { single, targets } => {
                let steps = if *single {
                    producers(manifest, targets)?
                } else {
                    needed(targets)?
                };
                listing::commands(manifest, &steps, out)
            }
            Self::Compdb { rules, expand } => {
                listing::compdb(manifest, &steps_of_rules(manifest, rules), *expand, out)
            }
            Self::CompdbTargets { targets, expand } => {
                let mut steps = needed(targets)?;
                steps.retain(|&step| !manifest.step(step).is_phony());
                listing::compdb(manifest, &steps, *expand, out)
            }
            Self::Deps { targets } => deps(manifest, targets, out),
            Self::Graph { targets } => listing::dot(manifest, &manifest.targets(targets)?, out),
            Self::Inputs { targets } => listing::inputs(manifest, &needed(targets)?, out),
            Self::Missingdeps { targets } => missing_deps(manifest, &needed(targets)?, out),
            Self::Query { paths } => (paths.iter()).try_for_each(|name| {
                listing::query(manifest, manifest.target(name.as_bytes())?, out)
            }),
            Self::Rules { descriptions } => listing::rules(manifest, *descriptions, out),
            Self::Targets { mode } => {
                match mode.as_ref().unwrap_or(&TargetsMode::Depth { depth: 1 }) {
                    TargetsMode::All => listing::all_targets(manifest, out),
                    TargetsMode::Depth { depth } => listing::target_tree(manifest, *depth, out),
                    TargetsMode::Rule { name: Some(rule) } => {
                        listing::targets_of_rule(manifest, rule.as_bytes(), out)
                    }
                    TargetsMode::Rule { name: None } => listing::sources(manifest, out),
                }
            }
            Self::List => Ok(()),
        }
    }
}

fn producers(manifest: &Manifest, targets: &[String]) -> Result<Vec<StepId>, Error> {
    let files = manifest.targets(targets)?.into_iter();
    Ok(files
        .filter_map(|file| manifest.files.producer(file))
        .collect())
}

/// The steps that are generators, or those that are not.
fn generators(manifest: &Manifest, wanted: bool) -> Result<Vec<StepId>, Error> {
    let mut steps = Vec::new();
    for step in manifest.step_ids() {
        if manifest.is_set(manifest.step(step), Variable::GENERATOR)? == wanted {
            steps.push(step);
        }
    }
    Ok(steps)
}

fn steps_of_rules(manifest: &Manifest, rules: &[String]) -> Vec<StepId> {
    let names: rustc_hash::FxHashSet<_> = rules.iter().map(String::as_bytes).collect();
    let rule = |step| manifest.rule(manifest.step(step)).name.as_bytes();
    let is_wanted = |&step: &StepId| names.is_empty() || names.contains(rule(step));
    manifest.step_ids().filter(is_wanted).collect()
}

fn edit_log(
    manifest: &Manifest,
    dry_run: bool,
    edit: impl FnOnce(&mut Log) -> Result<(), ToolFailure>,
) -> Result<(), ToolFailure> {
    let mut log = Log::open(manifest);
    edit(&mut log)?;
    if !dry_run {
        (log.journal.flush()).map_err(Error::io("write", &log::file(manifest)))?;
    }
    Ok(())
}

/// Only generators go by times. Without its record, one is judged by its outputs as they are now.
fn restat(manifest: &Manifest, log: &mut Log, outputs: &[String]) -> Result<(), ToolFailure> {
    let named: Vec<FileId> = outputs
        .iter()
        .filter_map(|o| manifest.files.find(o.as_bytes()))
        .collect();
    for step in generators(manifest, true)? {
        let step = manifest.step(step);
        if outputs.is_empty() || step.outputs().iter().any(|file| named.contains(file)) {
            log.forget(manifest.files.bytes(step.first_output()));
        }
    }
    Ok(())
}

/// The paths that a step's last run was found to read, beyond its declared inputs.
fn discovered<'a>(manifest: &Manifest, log: &'a Log, step: StepId) -> Vec<&'a [u8]> {
    let record = log.record(manifest.files.bytes(manifest.step(step).first_output()));
    let inputs = record.into_iter().flat_map(|record| record.discovered());
    inputs.filter_map(|input| log.path(input.key)).collect()
}

fn deps(manifest: &Manifest, targets: &[String], out: &mut impl Write) -> Result<(), ToolFailure> {
    let log = Log::open(manifest);
    let steps: Vec<StepId> = match targets {
        [] => manifest.step_ids().collect(),
        _ => producers(manifest, targets)?,
    };
    for step in steps {
        let paths = discovered(manifest, &log, step);
        if !paths.is_empty() || !targets.is_empty() {
            writeln!(out, "{}: #deps {}", manifest.name(step), paths.len())?;
            (paths.iter()).try_for_each(|path| writeln!(out, "    {}", lossy(path)))?;
            writeln!(out)?;
        }
    }
    Ok(())
}

fn missing_deps(
    manifest: &Manifest,
    steps: &[StepId],
    out: &mut impl Write,
) -> Result<(), ToolFailure> {
    let log = Log::open(manifest);
    let mut count = 0;
    for &step in steps {
        let paths = discovered(manifest, &log, step).into_iter();
        let files: Vec<FileId> = paths.filter_map(|path| manifest.files.find(path)).collect();
        for edge in missing_edges(manifest, step, &files) {
            writeln!(out, "{edge}")?;
            count += 1;
        }
    }
    match count {
        0 => Ok(writeln!(
            out,
            "No missing dependencies on generated files found."
        )?),
        _ => Err(ToolFailure::MissingEdges(count)),
    }
}
