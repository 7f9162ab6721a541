//! Finds whether a definition's own code repeats, by which `tier` tells where an optimiser pays.

use crate::code::{Binary, Code, Global, Op, Returns, Stmt, Value, Var, walk};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// Code stays out of the runtime if it has at least this many other statements for each call of it.
const STATEMENTS_PER_CALL: u32 = 32;
/// A processor does about this many statements while it waits for one addition of floats.
const STATEMENTS_PER_ADDITION: u32 = 28;

/// In ascending order of what an optimiser can gain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Repetition {
    None,
    /// It loops or recurses, but the runtime does most of that work.
    InRuntime,
    /// It has a short loop in which each round waits for the last one's addition of floats.
    FloatSum,
    Recursion,
    Loop,
}

/// The statements of one round, without those of inner loops and of traps.
#[derive(Default)]
struct Round {
    statements: u32,
    runtime_calls: u32,
    /// It has a call, an inner loop, or a check that an optimiser may be able to move or drop.
    has_more_to_gain: bool,
}

impl Round {
    fn repeated_as(&self, repetition: Repetition) -> Repetition {
        match self.statements >= STATEMENTS_PER_CALL * self.runtime_calls {
            true => repetition,
            false => Repetition::InRuntime,
        }
    }
}

/// Whether a loop's body adds to a float that it carries from round to round.
fn carries_float_sum(body: &[Stmt]) -> bool {
    let (mut copied_from, mut terms) = (FxHashMap::<Var, Value>::default(), FxHashMap::default());
    let mut is_carried = false;
    walk(body, &mut |stmt| match *stmt {
        Stmt::Let(sum, Op::Binary(Binary::FloatAdd, a, b)) => {
            let origin = |term| match term {
                Value::Var(var) => copied_from.get(&var).copied().unwrap_or(term),
                _ => term,
            };
            let origins = [origin(a), origin(b)];
            is_carried |= origins.contains(&Value::Var(sum));
            terms.insert(sum, origins);
        }
        Stmt::Let(var, Op::Copy(value @ Value::Var(from))) => {
            is_carried |= (terms.get(&from)).is_some_and(|it| it.contains(&Value::Var(var)));
            copied_from.insert(var, value);
        }
        _ => {}
    });
    is_carried
}

impl Code {
    /// The strongest among its functions.
    pub(crate) fn repetition(&self) -> Repetition {
        let mut found = Repetition::None;
        for function in &self.functions {
            let mut call = Round::default();
            self.count(&function.body, &mut call, &mut found);
            if function.overflow.is_some() {
                found = found.max(call.repeated_as(Repetition::Recursion));
            }
        }
        found
    }

    fn count(&self, body: &[Stmt], round: &mut Round, found: &mut Repetition) {
        for stmt in body {
            round.has_more_to_gain |=
                matches!(stmt, Stmt::Call(_) | Stmt::Loop(_) | Stmt::Check(_));
            match stmt {
                Stmt::Loop(body) => {
                    let mut inner = Round::default();
                    self.count(body, &mut inner, found);
                    let is_short = inner.statements <= STATEMENTS_PER_ADDITION;
                    let repetition =
                        match is_short && !inner.has_more_to_gain && carries_float_sum(body) {
                            true => Repetition::FloatSum,
                            false => Repetition::Loop,
                        };
                    *found = inner.repeated_as(repetition).max(*found);
                }
                Stmt::Assume(_) | Stmt::Line(_) => {}
                Stmt::Check(_) => round.statements += 1,
                // An update in place calls the runtime only until its variable has a copy of its own.
                Stmt::If(_, in_place, _) if matches!(in_place.last(), Some(Stmt::Store { .. })) => {
                    round.statements += 1;
                    self.count(in_place, round, found);
                }
                _ if self.calls_runtime(stmt) => round.runtime_calls += 1,
                _ => {
                    round.statements += 1;
                    stmt.bodies()
                        .for_each(|inner| self.count(inner, round, found));
                }
            }
        }
    }

    /// Whether `stmt` allocates, or calls a function of the runtime that comes back.
    pub(crate) fn calls_runtime(&self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::Let(_, Op::New(_)) => true,
            Stmt::Call(call) => matches!(call.target, Value::Global(id)
                if matches!(self.globals[id.0 as usize], Global::Runtime { returns, .. } if returns != Returns::Never)),
            _ => false,
        }
    }
}
