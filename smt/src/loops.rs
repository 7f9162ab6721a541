//! What still holds at the head of a loop, whichever time round it is.

use crate::path::Path;
use crate::term::Node;
use rustc_hash::FxHashMap;
use sspur_ir::code::{Binary, Function, Op, Stmt, Value, Var};
use std::collections::BTreeMap;

/// The ways in which the assignments of a loop can move a variable.
#[derive(Clone, Copy, Default)]
pub(crate) struct Drift {
    up: bool,
    down: bool,
}

impl Drift {
    const ANY: Drift = Drift {
        up: true,
        down: true,
    };

    /// How assigning the result of `op` moves `var`. These operations never wrap.
    fn of(var: Var, op: &Op) -> Drift {
        let (Op::Binary(op, a, b) | Op::Checked(_, op, a, b, _)) = *op else {
            return Drift::ANY;
        };
        let step = match (op, a, b) {
            (Binary::Add, Value::Var(read), Value::Int(step))
            | (Binary::Add, Value::Int(step), Value::Var(read))
                if read == var =>
            {
                step.signum()
            }
            (Binary::Sub, Value::Var(read), Value::Int(step)) if read == var => -step.signum(),
            _ => return Drift::ANY,
        };
        Drift {
            up: step > 0,
            down: step < 0,
        }
    }
}

/// The variables from before a loop that it assigns. Its own are unknown at its head anyway.
type Drifts = BTreeMap<Var, Drift>;

/// The drifts of a function's loops, by the address of each loop's statement.
pub(crate) type Loops = FxHashMap<*const Stmt, Drifts>;

impl Path {
    /// Forgets each variable that the loop assigns, but for the side that it never moves to.
    pub fn enter_loop(&mut self, drifts: &Drifts) {
        for (&var, drift) in drifts {
            let Some(first) = self.vars[var.0 as usize] else {
                continue;
            };
            let current = self.forget(var);
            if !drift.down {
                self.assume_that(Node::Le(first, current));
            }
            if !drift.up {
                self.assume_that(Node::Le(current, first));
            }
        }
    }
}

/// Reads each statement once, however many loops are around it.
pub(crate) fn survey(function: &Function) -> Loops {
    let mut survey = Survey {
        first_seen: vec![usize::MAX; function.vars.len()],
        begun: 0,
        around: Vec::new(),
        loops: Loops::default(),
    };
    survey.first_seen[..function.params as usize].fill(0);
    survey.body(&function.body);
    survey.loops
}

struct Survey {
    /// For each variable, how many loops had begun where it is first read or assigned.
    first_seen: Vec<usize>,
    begun: usize,
    /// The loops around this point, each with its number from 1.
    around: Vec<(usize, Drifts)>,
    loops: Loops,
}

impl Survey {
    fn body(&mut self, body: &[Stmt]) {
        // `t = op` with nothing assigned since, so that `x = t` is `x = op`.
        let mut latest: Option<(Var, &Op)> = None;
        for stmt in body {
            sspur_counters::count!("smt.statements_surveyed");
            match stmt {
                Stmt::Line(_) => {}
                Stmt::Assume(value) => self.see(*value),
                Stmt::Let(var, op) => {
                    op.operands(|value| self.see(value));
                    let source = match (op, latest) {
                        (Op::Copy(Value::Var(read)), Some((last, op))) if *read == last => op,
                        _ => op,
                    };
                    latest = Some((*var, op));
                    self.moves(*var, Drift::of(*var, source));
                }
                _ => {
                    latest = None;
                    self.compound(stmt);
                }
            }
        }
    }

    fn compound(&mut self, stmt: &Stmt) {
        stmt.operands(|value| self.see(value));
        match stmt {
            Stmt::Call(call) => call
                .result
                .iter()
                .for_each(|&var| self.moves(var, Drift::ANY)),
            Stmt::Loop(body) => {
                self.begun += 1;
                self.around.push((self.begun, Drifts::new()));
                self.body(body);
                let (_, drifts) = self.around.pop().unwrap_or_default();
                for (&var, &drift) in &drifts {
                    self.moves(var, drift);
                }
                self.loops.insert(stmt, drifts);
            }
            _ => stmt.bodies().for_each(|inner| self.body(inner)),
        }
    }

    fn see(&mut self, value: Value) {
        if let Value::Var(var) = value {
            let first_seen = &mut self.first_seen[var.0 as usize];
            *first_seen = self.begun.min(*first_seen);
        }
    }

    fn moves(&mut self, var: Var, drift: Drift) {
        self.see(Value::Var(var));
        if let Some((number, drifts)) = self.around.last_mut()
            && self.first_seen[var.0 as usize] < *number
        {
            sspur_counters::count!("smt.loop_assignments");
            let so_far = drifts.entry(var).or_default();
            so_far.up |= drift.up;
            so_far.down |= drift.down;
        }
    }
}
