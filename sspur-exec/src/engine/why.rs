//! Explains the last build from its record.

use super::record::RecordError;
use super::{NodeReport, Report, Status};
use crate::report::abridge;
use rustc_hash::FxHashMap;
use sspur_graph::{Text, normalize};
use std::fmt::Write;
use std::path::Path;

const NOTHING_RAN: &str = "the last build ran nothing: every node was up to date\n";

#[derive(Debug, thiserror::Error)]
pub enum WhyError {
    #[error("the last build had no node, output, function or module named `{0}`")]
    UnknownName(String),
    #[error(transparent)]
    Record(#[from] RecordError),
}

/// [`why`] for the last build that `state_dir` records.
pub fn last_build(state_dir: &Path, name: Option<&str>) -> Result<String, WhyError> {
    let (last, previous) = (
        Report::load(state_dir)?,
        Report::load_previous(state_dir).ok(),
    );
    let text = why(&last, previous.as_ref(), name)?;
    Ok(match Report::was_reused(state_dir) && text != NOTHING_RAN {
        true => format!("{NOTHING_RAN}an earlier build made them so:\n{text}"),
        false => text,
    })
}

/// Says why each node that `name` stands for did or did not run; without a name, each that was not
/// up to date. `name` is that of a node, its first output, its package or one of its members.
pub fn why(
    last: &Report,
    previous: Option<&Report>,
    name: Option<&str>,
) -> Result<String, WhyError> {
    let chosen = |node: &&NodeReport| match name {
        Some(name) => answers_to(node, name),
        None => !matches!(
            node.status,
            Status::UpToDate | Status::NotNeeded | Status::Skipped
        ),
    };
    let homes = previous.map(homes).unwrap_or_default();
    let mut text = String::new();
    for node in last.nodes.iter().filter(chosen) {
        let regrouping = regrouping(node, &homes).filter(|_| !node.reasons.is_empty());
        let _ = writeln!(text, "{}: {}", node.name, describe(node.status));
        for reason in regrouping.into_iter().chain(abridge(&node.reasons)) {
            let _ = writeln!(text, "  {reason}");
        }
    }
    match name {
        Some(name) if text.is_empty() => Err(WhyError::UnknownName(name.into())),
        None if text.is_empty() => Ok(NOTHING_RAN.into()),
        _ => Ok(text),
    }
}

fn answers_to(node: &NodeReport, name: &str) -> bool {
    let ends_in_name = |full: &Text| {
        full.strip_suffix(name)
            .is_some_and(|qualifier| qualifier.is_empty() || qualifier.ends_with(['.', '/', ':']))
    };
    node.name == name
        || normalize(&node.output) == normalize(name)
        || ends_in_name(&node.package)
        || node.members.iter().any(|member| {
            ends_in_name(member)
                || name
                    .strip_suffix(&**member)
                    .and_then(|rest| rest.strip_suffix('.'))
                    == Some(&node.package)
        })
}

fn describe(status: Status) -> &'static str {
    match status {
        Status::NotNeeded => "not needed for the targets",
        Status::UpToDate => "up to date",
        Status::Cached => "taken from the store",
        Status::Remote => "taken from the remote server",
        Status::Ran => "ran",
        Status::Failed => "failed",
        Status::Skipped => "not reached before the build stopped",
        Status::WouldRun => "would run",
    }
}

/// The node that each member was in, by kind of node, package and member.
type Homes<'a> = FxHashMap<(&'a str, &'a str, &'a str), &'a NodeReport>;

fn homes(report: &Report) -> Homes<'_> {
    let members = report
        .nodes
        .iter()
        .flat_map(|node| node.members.iter().map(move |member| (node, member)));
    members
        .map(|(node, member)| ((&*node.kind, &*node.package, &**member), node))
        .collect()
}

fn regrouping(node: &NodeReport, homes: &Homes) -> Option<String> {
    let mut moved = node.members.iter().filter_map(|member| {
        let home = homes.get(&(&*node.kind, &*node.package, &**member))?;
        (home.name != node.name).then_some((member, &home.name))
    });
    let (member, from) = moved.next()?;
    let others = match moved.count() {
        0 => String::new(),
        count => format!(", and {count} more moved too"),
    };
    Some(format!(
        "regrouped: `{member}` moved here from `{from}`{others}"
    ))
}
