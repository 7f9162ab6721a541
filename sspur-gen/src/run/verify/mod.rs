//! `verify`, which proves contracts for all inputs, and the conversion warnings of `check`.

mod clauses;
mod conversions;
mod replay;
mod scope;
mod solver;

pub use conversions::{Conversions, conversion_warnings, conversions, has_conversions};

use crate::front::{self, Depth};
use crate::packages::{self, Role};
use crate::session::{Error, Notify, Session};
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
    #[serde(skip)]
    pub modules_left_out: Vec<String>,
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

/// Verifies the clauses of `file` and, with `all`, of its modules, and those of its dependencies at
/// the calls that these make. `observer` sees the builds that try possible counterexamples.
pub fn verify(
    session: &mut Session,
    file: Option<&Path>,
    all: bool,
    notify: Notify,
    observer: &mut dyn Observer,
) -> Result<Verification, Error> {
    let packages = packages::load(session, file)?;
    let front = front::check(session, &packages, Depth::Claims)?;
    front.conclude(&front.notices(&packages, all, false), notify)?;
    let examined = scope::examined(&packages, &front, all);

    let worker = sspur_smt::worker();
    let verdicts = match &worker {
        Some(worker) => solver::verdicts(session, worker, &examined)?,
        None => examined
            .iter()
            .map(|each| vec![Verdict::NotAsked; each.definition.checks as usize])
            .collect(),
    };
    let clauses = clauses::gather(&examined, &verdicts);
    let root = packages.root();
    let mut refutations = replay::refute(session, file, root, &clauses, notify, observer)?;
    let modules = packages.iter().map(|(_, package)| package);
    let modules: Vec<_> = modules
        .filter(|package| package.role == Role::Module)
        .collect();
    for module in modules.iter().filter(|_| all) {
        let found = replay::refute(
            session,
            Some(&module.path),
            module,
            &clauses,
            notify,
            observer,
        )?;
        for (refutation, found) in refutations.iter_mut().zip(found) {
            *refutation = refutation.take().or(found);
        }
    }
    let findings: Vec<_> = clauses
        .iter()
        .zip(refutations)
        .map(|(clause, refutation)| clause.finding(root, refutation))
        .collect();

    // What a function checks on entry counts at its calls, and its exit conditions are clauses.
    let mut runtime_checks = Vec::new();
    let covered = examined
        .iter()
        .zip(&verdicts)
        .filter(|(each, _)| each.covered);
    for (each, verdicts) in covered.filter(|_| worker.is_some()) {
        let mut counted: Vec<_> = verdicts.iter().map(Some).collect();
        for claim in &each.definition.claims {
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
    let left_out = modules.iter().filter(|_| !all);
    let mut left_out: Vec<_> = left_out.map(|module| module.name.to_string()).collect();
    left_out.sort();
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
        modules_left_out: left_out,
    };
    session.count("verify.checks", verification.runtime_checks);
    session.count("verify.checks_proved", verification.runtime_checks_proved);
    Ok(verification)
}
