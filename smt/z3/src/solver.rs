//! Puts the questions about one unit to a Z3 that has seen no other.

use crate::translate::Translation;
use sspur_ir::Unit;
use sspur_smt::{Answer, Outcome, Question, Solver};
use std::io;
use z3::{Context, SatResult};

/// Z3's own count of steps for one question (`rlimit`), which is the same on any machine.
const BUILD_STEPS: u32 = 10_000;
const VERIFY_STEPS: u32 = 200_000;

/// Z3's settings and limit for one kind of work.
#[derive(Clone, Copy)]
struct Setup {
    /// Naming the logic spares Z3 the building of a tactic for every other.
    logic: Option<&'static str>,
    steps: u32,
}

/// The checks of a unit that cannot fail.
pub fn prove(unit: &Unit) -> io::Result<Outcome> {
    let setup = Setup {
        logic: Some("QF_LIA"),
        steps: BUILD_STEPS,
    };
    in_isolation(setup, |solver| sspur_smt::prove(unit, Some(solver)))
}

/// Lends `work` a solver with the settings of `verify`.
pub fn verifying<T: Send>(work: impl FnOnce(Option<&mut dyn Solver>) -> T + Send) -> io::Result<T> {
    let setup = Setup {
        logic: None,
        steps: VERIFY_STEPS,
    };
    in_isolation(setup, |solver| work(Some(solver)))
}

/// The version of the Z3 that is linked.
pub fn version() -> Option<&'static str> {
    Some(z3::full_version())
}

/// The `z3` crate makes a context for each thread when that first needs one. So on a new thread,
/// work with no question pays for no context, and other work inherits nothing.
fn in_isolation<T: Send>(setup: Setup, work: impl FnOnce(&mut Z3) -> T + Send) -> io::Result<T> {
    crate::on_large_stack(|| {
        work(&mut Z3 {
            setup,
            solver: None,
        })
    })
}

struct Z3 {
    setup: Setup,
    solver: Option<z3::Solver>,
}

impl Setup {
    fn start(self) -> z3::Solver {
        // Set on a solver, it would be checked against a list of all parameters made for the purpose.
        Context::thread_local().update_param_value("rlimit", &self.steps.to_string());
        self.logic
            .and_then(z3::Solver::new_for_logic)
            .unwrap_or_default()
    }
}

impl Solver for Z3 {
    fn ask(&mut self, question: &Question) -> Answer {
        let solver = self.solver.get_or_insert_with(|| self.setup.start());
        solver.push();
        let translation = Translation::assert(question, solver);
        let answer = match solver.check() {
            SatResult::Unsat => Answer::Holds,
            SatResult::Sat if question.parameters.is_empty() => Answer::Fails(Vec::new()),
            SatResult::Sat => {
                arguments(question, &translation, solver).map_or(Answer::GaveUp, Answer::Fails)
            }
            SatResult::Unknown => Answer::GaveUp,
        };
        solver.pop(1);
        if answer == Answer::GaveUp {
            // Z3 does not promise that a solver stopped in mid-search is fit for more.
            self.solver = None;
        }
        answer
    }
}

fn arguments(question: &Question, terms: &Translation, solver: &z3::Solver) -> Option<Vec<i64>> {
    let model = solver.get_model()?;
    let value = |&parameter| model.eval(&terms.int(parameter), true)?.as_i64();
    question.parameters.iter().map(value).collect()
}
