//! Proves a unit: intervals first, then the solver, in a fixed order.

use crate::flow::open_checks;
use crate::outcome::Outcome;
use crate::path::Effort;
use crate::question::Question;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sspur_ir::code::{CheckId, Code};
use sspur_ir::{Role, Unit};

/// Something that answers questions. Each unit gets a new one.
pub trait Solver {
    fn ask(&mut self, question: &Question) -> Answer;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    /// The goal cannot be zero.
    Holds,
    /// It can, with these values of the question's parameters.
    Fails(Vec<i64>),
    GaveUp,
}

/// What `verify` found for one check.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Verdict {
    Proved,
    /// It may fail with these words as its function's arguments; only running it can tell.
    Suspect {
        arguments: Vec<i64>,
        /// Whether the check depends on a value that the solver knew nothing exact about.
        opaque: bool,
    },
    GaveUp,
    /// It is a condition on its function's callers, or there is no solver.
    NotAsked,
}

/// How a check stands. One that occurs twice stands as the worse of the two.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    ByIntervals,
    BySolver,
    Unproved,
}

pub fn prove_by_intervals(unit: &Unit) -> Outcome {
    prove(unit, None)
}

/// Finds the checks of a unit that cannot fail.
pub fn prove(unit: &Unit, mut solver: Option<&mut dyn Solver>) -> Outcome {
    let mut outcome = Outcome::default();
    let mut answers = FxHashMap::default();
    for (role, code) in &unit.parts {
        let mut standings = vec![Standing::ByIntervals; code.checks as usize];
        for open in open_checks(code, &Effort::BUILD, solver.is_some()) {
            let holds = open
                .question
                .zip(solver.as_mut())
                .is_some_and(|(question, solver)| {
                    *answers
                        .entry(question)
                        .or_insert_with_key(|question| solver.ask(question) == Answer::Holds)
                });
            let standing = &mut standings[open.check.0 as usize];
            *standing = (*standing).max(if holds {
                Standing::BySolver
            } else {
                Standing::Unproved
            });
        }
        if *role != Role::Copy {
            let count = |wanted| standings.iter().filter(|&&s| s == wanted).count() as u64;
            outcome.tally.total += u64::from(code.checks);
            outcome.tally.by_intervals += count(Standing::ByIntervals);
            outcome.tally.by_z3 += count(Standing::BySolver);
        }
        let proved = (0..code.checks).filter(|&id| standings[id as usize] != Standing::Unproved);
        outcome.proofs.parts.push(proved.map(CheckId).collect());
    }
    outcome.tally.asked = answers.len() as u64;
    outcome
}

/// A verdict for each check of a definition, by its id, from far more effort than a build spends.
pub fn verify(code: &Code, mut solver: Option<&mut dyn Solver>) -> Vec<Verdict> {
    let mut verdicts = vec![Verdict::Proved; code.checks as usize];
    for open in open_checks(code, &Effort::VERIFY, solver.is_some()) {
        let verdict = &mut verdicts[open.check.0 as usize];
        if *verdict != Verdict::Proved {
            continue;
        }
        *verdict = match open.question.zip(solver.as_mut()) {
            None => Verdict::NotAsked,
            Some((question, solver)) => match solver.ask(&question) {
                Answer::Holds => Verdict::Proved,
                Answer::Fails(arguments) => Verdict::Suspect {
                    arguments,
                    opaque: question.opaque,
                },
                Answer::GaveUp => Verdict::GaveUp,
            },
        };
    }
    verdicts
}
