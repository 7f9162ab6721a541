//! Turns the executor's record of a build into the report.

use crate::Error;
use crate::catalogue::{Catalogue, Profiling};
use crate::functions::Symbols;
use crate::model::TierCount;
use crate::model::{FORMAT_VERSION, IdleCause, Insights, KindTotal, State, Step, seconds};
use crate::profile::Profile;
use crate::time_traces;
use sspur_exec::schedule::Idle;
use sspur_exec::{NodeReport, Outcome, Report, Status};
use sspur_graph::plan::Reason;
use std::collections::BTreeMap;
use std::path::Path;

impl Insights {
    /// Reports on the last build that ran in `folder` and kept its record in `state_dir`.
    pub fn load(folder: &Path, state_dir: &Path) -> Result<Insights, Error> {
        let report = Report::load(state_dir)?;
        let mut insights = Insights::of(&report);
        let is_ninja = sspur_exec::ninja::has_state_in(state_dir);
        if !Catalogue::is_in(state_dir) {
            insights.time_traces = time_traces::gather(&report.nodes, folder);
        }
        match Catalogue::load(state_dir) {
            Ok(_) if insights.time_traces.compiles > 0 => {}
            Ok(_) if is_ninja => insights.notes.push(
                "No times of headers, templates or functions: compile with clang's -ftime-trace."
                    .into(),
            ),
            Ok(catalogue) => insights.add_functions(&report, &catalogue, folder),
            Err(note) => insights.notes.push(note),
        }
        Ok(insights)
    }

    fn of(report: &Report) -> Insights {
        let nodes: Vec<_> = needed(report).map(step).collect();
        Insights {
            version: FORMAT_VERSION,
            outcome: match report.outcome {
                Outcome::Success => "succeeded",
                Outcome::Failed => "failed",
                Outcome::Interrupted(_) => "was interrupted",
            },
            seconds: seconds(report.wall),
            cores: report.cores,
            memory_peak: report.memory_peak(),
            memory_budget: report.memory_budget,
            kinds: kinds(&nodes),
            idle: idle(report),
            critical_path: critical_path(report),
            nodes,
            ..Insights::default()
        }
    }

    fn add_functions(&mut self, report: &Report, catalogue: &Catalogue, folder: &Path) {
        let mut tiers = BTreeMap::new();
        for function in &catalogue.tiers {
            *tiers.entry(function.reason).or_default() += 1;
        }
        let count = |(reason, functions): (Reason, usize)| TierCount {
            tier: reason.tier(),
            reason: reason.because(),
            functions,
        };
        self.tiers = tiers.into_iter().map(count).collect();
        self.isolated = catalogue
            .definitions
            .iter()
            .filter(|definition| definition.isolated)
            .cloned()
            .collect();
        match &catalogue.profiling {
            Profiling::On => {}
            Profiling::Off => {
                return self.notes.push(
                    "No function times: `sspur build`, `run` and `test` take them with --insights."
                        .into(),
                );
            }
            Profiling::WithoutC(compiler) => self.notes.push(format!(
                "No function times in the full tier: {compiler} writes no time traces. They need clang."
            )),
        }
        let is_timed = |kind: &str| {
            kind == "codegen" || kind == "compile" && catalogue.profiling == Profiling::On
        };
        let symbols = Symbols::new(&catalogue.definitions);
        let mut untraced = 0;
        for (index, node) in needed(report).enumerate() {
            let step = &mut self.nodes[index];
            if !is_timed(&node.kind) || matches!(step.state, State::Failed | State::Skipped) {
                continue;
            }
            match Profile::load(&folder.join(&node.output))
                .filter(|profile| profile.spans.is_some())
            {
                Some(profile) => {
                    let functions =
                        symbols.functions(&profile, node, index, step.state == State::Cached);
                    step.function_share = Some(
                        functions
                            .iter()
                            .fold(0.0, |sum, function| sum + function.share),
                    );
                    self.functions.extend(functions);
                }
                None => untraced += 1,
            }
        }
        self.functions
            .sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        if untraced > 0 {
            self.notes.push(format!(
                "No function times for {untraced} of the compiles: they left no time trace."
            ));
        }
    }
}

fn needed(report: &Report) -> impl Iterator<Item = &NodeReport> {
    report
        .nodes
        .iter()
        .filter(|node| node.status != Status::NotNeeded)
}

fn duration(node: &NodeReport) -> Option<u64> {
    node.run.map(|run| run.end.saturating_sub(run.start))
}

/// Its first reason, and what the cache of a Ninja build made of it.
fn reason(node: &NodeReport) -> Option<String> {
    use sspur_exec::Reason::{CacheDeclined, CacheHit, CacheMiss};
    match &node.reasons[..] {
        [first, last @ (CacheHit | CacheMiss(_) | CacheDeclined(_))] => {
            Some(format!("{first}; {last}"))
        }
        reasons => reasons.first().map(ToString::to_string),
    }
}

fn step(node: &NodeReport) -> Step {
    let run = node.run.unwrap_or_default();
    Step {
        name: node.name.clone(),
        kind: node.kind.clone(),
        package: node.package.clone(),
        members: node.members.clone(),
        state: match node.status {
            Status::Ran => State::Ran,
            Status::Remote => State::Remote,
            Status::UpToDate | Status::Cached => State::Cached,
            Status::Failed => State::Failed,
            Status::NotNeeded | Status::Skipped | Status::WouldRun => State::Skipped,
        },
        start: node.run.map(|run| seconds(run.start)),
        seconds: seconds(duration(node).unwrap_or(node.cost)),
        lane: run.lane,
        memory: run.peak,
        batch: run.batch,
        reason: reason(node),
        function_share: None,
    }
}

fn kinds(nodes: &[Step]) -> Vec<KindTotal> {
    let mut totals = std::collections::BTreeMap::new();
    for node in nodes {
        let total = totals.entry(&node.kind).or_insert_with(|| KindTotal {
            kind: node.kind.clone(),
            ..KindTotal::default()
        });
        match node.state {
            State::Ran | State::Remote => total.ran += 1,
            State::Cached => total.cached += 1,
            State::Failed => total.failed += 1,
            State::Skipped => total.skipped += 1,
        }
        match node.state {
            State::Cached => total.cached_seconds += node.seconds,
            State::Skipped => {}
            _ => total.seconds += node.seconds,
        }
    }
    let mut totals: Vec<_> = totals.into_values().collect();
    totals.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    totals
}

fn idle(report: &Report) -> Vec<IdleCause> {
    let mut causes: Vec<IdleCause> = Vec::new();
    for span in &report.idle {
        let (cause, explanation) = match span.reason {
            Idle::Cores => ("cores", "the core budget (-j) was used up"),
            Idle::Dependencies => ("dependencies", "no other node was ready"),
            Idle::Memory => (
                "memory",
                "the next node did not fit the memory budget (--memory)",
            ),
            Idle::Pool => ("pool", "the ready nodes' pools were full"),
            Idle::SmallBatches => (
                "batches",
                "too little work to pay for another process (-j overrides this)",
            ),
            Idle::Jobserver => ("jobserver", "the jobserver had no token to give"),
            Idle::Load => ("load", "the load was above its limit (-l)"),
        };
        let index = causes
            .iter()
            .position(|known| known.cause == cause)
            .unwrap_or_else(|| {
                causes.push(IdleCause {
                    cause,
                    explanation,
                    core_seconds: 0.0,
                    spans: Vec::new(),
                });
                causes.len() - 1
            });
        causes[index].core_seconds +=
            seconds(span.end.saturating_sub(span.start)) * f64::from(span.cores);
        causes[index]
            .spans
            .push((seconds(span.start), seconds(span.end), span.cores));
    }
    causes.sort_by(|a, b| b.core_seconds.total_cmp(&a.core_seconds));
    causes
}

/// As places among the needed nodes.
fn critical_path(report: &Report) -> Vec<usize> {
    let is_needed = |node: &NodeReport| node.status != Status::NotNeeded;
    let places: Vec<_> = (0..report.nodes.len())
        .filter(|&index| is_needed(&report.nodes[index]))
        .collect();
    let chain = report.critical_path(|node| {
        duration(node)
            .filter(|_| is_needed(node))
            .map_or(0, |time| time.max(1))
    });
    chain
        .into_iter()
        .filter_map(|index| places.binary_search(&index).ok())
        .collect()
}
