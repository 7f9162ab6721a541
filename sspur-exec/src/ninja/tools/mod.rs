//! Ninja's `-t` tools.

mod clean;
mod listing;

use std::io::{self, Write};

use super::BuildFile;
use super::error::Error;
use super::files::{FileId, lossy};
use super::log::{self, Log};
use super::manifest::{Manifest, StepId};
use super::missing_edge::missing_edges;
use super::read::Dyndeps;
use super::variables::Variable;
use crate::report::Observer;

pub type Name = Vec<u8>;

/// A tool with its arguments. An empty list of targets means the defaults.
pub enum Tool {
    /// Every built file, or with `generated` also the generators' outputs.
    CleanAll {
        generated: bool,
    },
    CleanTargets(Vec<Name>),
    CleanRules(Vec<Name>),
    CleanDead,
    Commands {
        targets: Vec<Name>,
        last_only: bool,
    },
    /// No rules means all of them.
    Compdb {
        rules: Vec<Name>,
        expand: bool,
    },
    CompdbTargets {
        targets: Vec<Name>,
        expand: bool,
    },
    /// No targets means all that have a record.
    Deps(Vec<Name>),
    Graph(Vec<Name>),
    Inputs(Vec<Name>),
    MissingDeps(Vec<Name>),
    Query(Vec<Name>),
    Recompact,
    /// No outputs means all of them.
    Restat(Vec<Name>),
    Rules {
        descriptions: bool,
    },
    AllTargets,
    TargetsOfRule(Name),
    Sources,
    TargetTree {
        depth: usize,
    },
}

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
        use Tool::*;
        matches!(
            self,
            CleanAll { .. } | CleanTargets(_) | CleanRules(_) | CleanDead | Recompact | Restat(_)
        )
    }

    fn reads_dyndeps(&self) -> bool {
        self.writes() || matches!(self, Self::Graph(_) | Self::Query(_) | Self::MissingDeps(_))
    }

    pub fn run(
        &self,
        file: BuildFile,
        options: ToolOptions,
        observer: &mut dyn Observer,
        out: &mut impl Write,
    ) -> Result<(), ToolFailure> {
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
            |targets: &[Name]| manifest.targets(targets).map(|t| manifest.needed_steps(&t));
        let clean = |steps: Vec<StepId>, out: &mut _| {
            clean::remove(&clean::written_by(manifest, &steps)?, dry_run, verbose, out)
        };
        match self {
            Self::CleanAll { generated: true } => clean(manifest.step_ids().collect(), out),
            Self::CleanAll { generated: false } => clean(generators(manifest, false)?, out),
            Self::CleanTargets(targets) => clean(needed(targets)?, out),
            Self::CleanRules(rules) => {
                let is_known =
                    |name: &&Name| manifest.rules.iter().any(|r| r.name.as_bytes() == *name);
                match rules.iter().find(|name| !is_known(name)) {
                    Some(name) => Err(ToolFailure::UnknownRule(lossy(name))),
                    None => clean(steps_of_rules(manifest, rules), out),
                }
            }
            Self::CleanDead => edit_log(manifest, dry_run, |log| {
                let dead = clean::dead_outputs(manifest, log);
                clean::remove(&dead, dry_run, verbose, out)?;
                dead.iter().for_each(|path| log.forget(path));
                Ok(())
            }),
            Self::Recompact if dry_run => Ok(()),
            Self::Recompact => (Log::open(manifest).compact(&manifest.files))
                .map_err(|cause| Error::io("write", &log::file(manifest))(cause).into()),
            Self::Restat(outputs) => {
                edit_log(manifest, dry_run, |log| restat(manifest, log, outputs))
            }
            Self::Commands {
                targets,
                last_only: false,
            } => listing::commands(manifest, &needed(targets)?, out),
            Self::Commands {
                targets,
                last_only: true,
            } => {
                let targets = manifest.targets(targets)?.into_iter();
                let steps = targets.filter_map(|target| manifest.files.producer(target));
                listing::commands(manifest, &steps.collect::<Vec<_>>(), out)
            }
            Self::Compdb { rules, expand } => {
                listing::compdb(manifest, &steps_of_rules(manifest, rules), *expand, out)
            }
            Self::CompdbTargets { targets, expand } => {
                let mut steps = needed(targets)?;
                steps.retain(|&step| !manifest.step(step).is_phony());
                listing::compdb(manifest, &steps, *expand, out)
            }
            Self::Deps(targets) => deps(manifest, targets, out),
            Self::Graph(targets) => listing::dot(manifest, &manifest.targets(targets)?, out),
            Self::Inputs(targets) => listing::inputs(manifest, &needed(targets)?, out),
            Self::MissingDeps(targets) => missing_deps(manifest, &needed(targets)?, out),
            Self::Query(targets) => (targets.iter())
                .try_for_each(|name| listing::query(manifest, manifest.target(name)?, out)),
            Self::Rules { descriptions } => listing::rules(manifest, *descriptions, out),
            Self::AllTargets => listing::all_targets(manifest, out),
            Self::TargetsOfRule(rule) => listing::targets_of_rule(manifest, rule, out),
            Self::Sources => listing::sources(manifest, out),
            Self::TargetTree { depth } => listing::target_tree(manifest, *depth, out),
        }
    }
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

fn steps_of_rules(manifest: &Manifest, rules: &[Name]) -> Vec<StepId> {
    let names: rustc_hash::FxHashSet<_> = rules.iter().map(Vec::as_slice).collect();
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
fn restat(manifest: &Manifest, log: &mut Log, outputs: &[Name]) -> Result<(), ToolFailure> {
    let named: Vec<FileId> = outputs
        .iter()
        .filter_map(|o| manifest.files.find(o))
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

fn deps(manifest: &Manifest, targets: &[Name], out: &mut impl Write) -> Result<(), ToolFailure> {
    let log = Log::open(manifest);
    let steps: Vec<StepId> = match targets {
        [] => manifest.step_ids().collect(),
        _ => (manifest.targets(targets)?.into_iter())
            .filter_map(|target| manifest.files.producer(target))
            .collect(),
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
