//! `verify`, which proves contracts for all inputs, and the conversion warnings of `check`.

mod clauses;
mod conversions;
mod replay;
mod solver;

pub(crate) use conversions::may_convert;
pub use conversions::{Conversions, conversions};

use crate::front::Depth;
use crate::{Error, Notify, Session};
use serde::Serialize;
use sspur_exec::Observer;
use sspur_ir::{Place, Subject};
use sspur_smt::Verdict;
use std::path::Path;

/// The report, in the shape of `verify --json`.
#[derive(Debug, Serialize)]
pub struct Verification {
    pub z3: bool,
    pub clauses: Vec<Finding>,
    pub proved: usize,
    pub unknown: usize,
    pub counterexample: usize,
    pub runtime_checks: usize,
    pub runtime_checks_proved: usize,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    #[serde(rename = "fn")]
    pub function: String,
    pub clause: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
pub enum Status {
    Proved,
    Counterexample,
    Unknown,
    NoCallers,
}

impl From<Status> for &'static str {
    fn from(status: Status) -> &'static str {
        match status {
            Status::Proved => "proved",
            Status::Counterexample => "counterexample",
            Status::Unknown => "unknown",
            Status::NoCallers => "no callers",
        }
    }
}

/// Verifies the clauses of `file`, and those of its dependencies at the calls that it makes.
/// `observer` sees the build of the program that tries possible counterexamples.
pub fn verify(
    session: &mut Session,
    file: Option<&Path>,
    notify: Notify,
    observer: &mut dyn Observer,
) -> Result<Verification, Error> {
    let packages = session.load(file)?;
    let front = session.check(&packages, Depth::Claims)?;
    front.conclude(&front.notices(&packages, false, false), notify)?;
    let (root, id) = (packages.root(), packages.root_id());
    let (code, interface) = front
        .code(id)
        .zip(front.interface(id))
        .ok_or(Error::Source)?;

    let worker = sspur_smt::worker();
    let verdicts = match &worker {
        Some(worker) => solver::verdicts(session, worker, code)?,
        None => code
            .definitions
            .iter()
            .map(|each| vec![Verdict::NotAsked; each.checks as usize])
            .collect(),
    };
    let clauses = clauses::gather(root, code, &verdicts);
    let refutations = replay::refute(session, file, root, &interface, &clauses, notify, observer)?;
    let findings: Vec<_> = clauses
        .iter()
        .zip(refutations)
        .map(|(clause, refutation)| clause.finding(root, refutation))
        .collect();

    // What a function checks on entry counts at its calls, and its exit conditions are clauses.
    let mut runtime_checks = Vec::new();
    for (definition, verdicts) in code
        .definitions
        .iter()
        .zip(&verdicts)
        .filter(|_| worker.is_some())
    {
        let mut counted: Vec<_> = verdicts.iter().map(Some).collect();
        for claim in &definition.claims {
            if let Subject::Clause {
                place: Place::Entry | Place::Exit,
                ..
            } = claim.subject
            {
                counted[claim.check.0 as usize] = None;
            }
        }
        runtime_checks.extend(counted.into_iter().flatten());
    }
    let count = |status| {
        findings
            .iter()
            .filter(|finding| finding.status == status)
            .count()
    };
    let verification = Verification {
        z3: worker.is_some(),
        proved: count(Status::Proved),
        unknown: count(Status::Unknown),
        counterexample: count(Status::Counterexample),
        runtime_checks: runtime_checks.len(),
        runtime_checks_proved: runtime_checks
            .iter()
            .filter(|verdict| ***verdict == Verdict::Proved)
            .count(),
        clauses: findings,
    };
    session.count("verify.checks", verification.runtime_checks);
    session.count("verify.checks_proved", verification.runtime_checks_proved);
    Ok(verification)
}
