//! Ninja's `-t` tools.

mod arguments;
mod clean;
mod listing;

use super::BuildFile;
use super::error::Error;
use super::files::{FileId, as_path};
use super::log::{self, Log};
use super::manifest::{Manifest, StepId};
use super::missing_edge::missing_edges;
use super::native_logs::{CommandLog, DepsLog};
use super::read::Dyndeps;
use super::variables::{Variable, quote_for_shell};
use crate::engine::why::{self, WhyError};
use crate::report::Observer;
use arguments::TargetsMode;
use clap::CommandFactory;
use std::io::{self, Write};
use std::path::Path;

pub use arguments::Tool;

const TURTLE: &str = "   .-~~-.\n _/_|__|_\\(o)\n   U    U\n";

#[derive(Debug, thiserror::Error)]
pub enum ToolFailure {
    #[error(transparent)]
    Build(#[from] Error),
    #[error(transparent)]
    Why(#[from] WhyError),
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
        let mut manifest = match (self, file.parse()) {
            (Self::List, _) => return list(out),
            (Self::Urtle, _) => return Ok(write!(out, "{TURTLE}")?),
            // Ninja's needs no build file, so generators call it while theirs is missing or unfinished.
            (Self::Restat { outputs }, parsed) if parsed.is_err() || file.text.is_empty() => {
                return restat_ninjas_log("".as_ref(), outputs, options.dry_run);
            }
            (_, parsed) => parsed?,
        };
        let writes = self.writes() && !options.dry_run;
        let _lock = writes
            .then(|| file.lock(&mut manifest, observer))
            .transpose()?;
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
            Self::Recompact => recompact(manifest),
            Self::Restat { outputs } => {
                restat_ninjas_log(&manifest.build_folder(), outputs, dry_run)?;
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
            Self::Deps { targets } if targets.is_empty() => listing::deps(manifest, &[], out),
            Self::Deps { targets } => listing::deps(manifest, &manifest.targets(targets)?, out),
            Self::Graph { targets } => listing::dot(manifest, &manifest.targets(targets)?, out),
            Self::Inputs {
                print0,
                no_shell_escape,
                dependency_order,
                targets,
            } => {
                let spell = |file| {
                    let (path, mut text) = (manifest.files.bytes(file), Vec::new());
                    match no_shell_escape {
                        true => text.extend(path),
                        false => quote_for_shell(path, &mut text),
                    }
                    text
                };
                let files = listing::inputs(manifest, &manifest.targets(targets)?);
                let mut paths: Vec<_> = files.into_iter().map(spell).collect();
                if !dependency_order {
                    paths.sort();
                }
                (paths.iter()).try_for_each(|path| entry(out, &[path], *print0))
            }
            Self::MultiInputs {
                print0,
                delimiter,
                targets,
            } => {
                let delimiter = delimiter.as_deref().unwrap_or("\t").as_bytes();
                for target in manifest.targets(targets)? {
                    for input in listing::inputs(manifest, &[target]) {
                        let [target, input] = [target, input].map(|f| manifest.files.bytes(f));
                        entry(out, &[target, delimiter, input], *print0)?;
                    }
                }
                Ok(())
            }
            Self::Missingdeps { targets } => missing_deps(manifest, &needed(targets)?, out),
            Self::Query { paths } => (paths.iter()).try_for_each(|name| {
                listing::query(manifest, manifest.target(name.as_bytes())?, out)
            }),
            Self::Rules { descriptions } => listing::rules(manifest, *descriptions, out),
            Self::Targets { mode } => {
                match mode.as_ref().unwrap_or(&TargetsMode::Depth { depth: 1 }) {
                    TargetsMode::All => listing::all_targets(manifest, out),
                    TargetsMode::Depth { depth } => {
                        listing::target_tree(manifest, usize::try_from(*depth).unwrap_or(0), out)
                    }
                    TargetsMode::Rule { name: Some(rule) } => {
                        listing::targets_of_rule(manifest, rule.as_bytes(), out)
                    }
                    TargetsMode::Rule { name: None } => listing::sources(manifest, out),
                }
            }
            Self::Why { output } => {
                // The record knows a step by its first output.
                let file = output
                    .as_ref()
                    .and_then(|name| manifest.files.find(name.as_bytes()));
                let step = file.and_then(|file| manifest.files.producer(file));
                let name = step.map(|step| manifest.name(step)).or(output.clone());
                let text = why::last_build(&log::folder(manifest), name.as_deref())?;
                Ok(out.write_all(text.as_bytes())?)
            }
            Self::List | Self::Urtle => Ok(()),
        }
    }
}

fn list(out: &mut impl Write) -> Result<(), ToolFailure> {
    for tool in Tool::command()
        .get_subcommands()
        .filter(|tool| !tool.is_hide_set())
    {
        let about = tool.get_about().unwrap_or_default();
        writeln!(out, "{:<15} {about}", tool.get_name())?;
    }
    Ok(out.flush()?)
}

fn entry(out: &mut impl Write, parts: &[&[u8]], ends_in_nul: bool) -> Result<(), ToolFailure> {
    parts.iter().try_for_each(|part| out.write_all(part))?;
    Ok(out.write_all(if ends_in_nul { b"\0" } else { b"\n" })?)
}

fn recompact(manifest: &Manifest) -> Result<(), ToolFailure> {
    let (folder, files) = (manifest.build_folder(), &manifest.files);
    let is_live = |path: &[u8]| files.find(path).is_some() || as_path(path).exists();
    let commands = CommandLog::new(&folder);
    (commands.compact(is_live)).map_err(Error::io("write", commands.path()))?;
    let deps = DepsLog::open(&folder);
    if deps.outputs().next().is_some() {
        let compacted = deps.compact(|path| listing::has_deps(manifest, path));
        compacted.map_err(Error::io("write", &folder.join(".ninja_deps")))?;
    }
    let compacted = Log::open(manifest).compact(files);
    Ok(compacted.map_err(Error::io("write", &log::file(manifest)))?)
}

fn restat_ninjas_log(folder: &Path, outputs: &[String], dry_run: bool) -> Result<(), ToolFailure> {
    let log = CommandLog::new(folder);
    if !dry_run {
        log.restat(outputs)
            .map_err(Error::io("write", log.path()))?;
    }
    Ok(())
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
