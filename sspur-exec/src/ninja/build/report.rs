//! Completes the report of a build, for `--stats`, `-t why` and `sspur insights`.

use super::plan::{Plan, StepState};
use crate::engine::{NodeReport, Report, Status};
use crate::ninja::manifest::{Manifest, StepId};

pub fn node(manifest: &Manifest, step: StepId, status: Status) -> NodeReport {
    let name = sspur_graph::Text::from(manifest.name(step));
    NodeReport {
        output: name.clone(),
        name,
        kind: manifest.rule(manifest.step(step)).name.as_str().into(),
        status,
        ..NodeReport::default()
    }
}

/// Adds the steps that did not run to a report that has the others, and gives all their edges.
/// A phony step becomes a node with no name that no target needs, which only passes edges on.
pub fn complete(report: &mut Report, plan: &Plan) {
    let manifest = plan.tracker.manifest();
    let mut positions = vec![None; manifest.steps.len()];
    // Names are used, since the first nodes may be from before the build file was made again.
    for (position, node) in (0..).zip(&report.nodes) {
        let output = manifest.files.find(node.name.as_bytes());
        if let Some(step) = output.and_then(|file| manifest.files.producer(file)) {
            positions[step.index()] = Some(position);
        }
    }
    let mut position_of = |step: StepId| {
        positions[step.index()].unwrap_or_else(|| {
            let status = match plan.state(step) {
                StepState::Unseen => Status::NotNeeded,
                StepState::Done => Status::UpToDate,
                _ => Status::Skipped,
            };
            report.nodes.push(match manifest.step(step).is_phony() {
                true => NodeReport::default(),
                false => node(manifest, step, status),
            });
            report.nodes.len() as u32 - 1
        })
    };
    let positions: Vec<u32> = manifest.step_ids().map(&mut position_of).collect();
    for (step, &position) in manifest.step_ids().zip(&positions) {
        let node = &mut report.nodes[position as usize];
        if plan.state(step) != StepState::Unseen {
            let inputs = manifest.step(step).inputs().iter();
            let producers = inputs.filter_map(|&file| manifest.files.producer(file));
            node.dependencies = producers.map(|other| positions[other.index()]).collect();
            node.cost = plan.tracker.recorded_micros(step).unwrap_or(0);
        }
    }
}
