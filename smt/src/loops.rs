//! What still holds at the head of a loop, whichever time round it is.

use crate::path::Path;
use crate::term::Node;
use sspur_ir::code::{Binary, Op, Stmt, Value, Var};
use std::collections::BTreeMap;

/// The ways in which the assignments of a loop can move a variable.
#[derive(Clone, Copy, Default)]
struct Drift {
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
        let (Op::Binary(op, a, b) | Op::Checked(_, op, a, b)) = *op else {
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

impl Path {
    /// Forgets each variable that the body assigns, but for the side that it never moves to.
    pub fn enter_loop(&mut self, body: &[Stmt]) {
        let mut drifts = BTreeMap::new();
        collect(body, &mut drifts);
        for (var, drift) in drifts {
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

fn collect(body: &[Stmt], drifts: &mut BTreeMap<Var, Drift>) {
    sspur_counters::count!("smt.loop_statements", body.len());
    // `t = op` with nothing assigned since, so that `x = t` is `x = op`.
    let mut latest: Option<(Var, &Op)> = None;
    for stmt in body {
        let assigned = match stmt {
            Stmt::Line(_) | Stmt::Assume(_) => continue,
            Stmt::Let(var, op) => {
                let source = match (op, latest) {
                    (Op::Copy(Value::Var(read)), Some((last, op))) if *read == last => op,
                    _ => op,
                };
                latest = Some((*var, op));
                Some((*var, Drift::of(*var, source)))
            }
            _ => {
                latest = None;
                collect_within(stmt, drifts)
            }
        };
        if let Some((var, drift)) = assigned {
            let so_far = drifts.entry(var).or_default();
            so_far.up |= drift.up;
            so_far.down |= drift.down;
        }
    }
}

/// Collects from the statements inside one, and gives what it assigns itself.
fn collect_within(stmt: &Stmt, drifts: &mut BTreeMap<Var, Drift>) -> Option<(Var, Drift)> {
    match stmt {
        Stmt::Call(call) => return call.result.map(|var| (var, Drift::ANY)),
        Stmt::If(_, then, otherwise) => {
            collect(then, drifts);
            collect(otherwise, drifts);
        }
        Stmt::Switch(_, cases) => cases.iter().for_each(|(_, case)| collect(case, drifts)),
        Stmt::Block(_, inner) | Stmt::Loop(inner) => collect(inner, drifts),
        Stmt::Check(check) => collect(&check.trap, drifts),
        _ => {}
    }
    None
}
