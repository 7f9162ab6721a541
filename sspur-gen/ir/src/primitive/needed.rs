//! Finds the variables that something still reads once the proved checks are gone.

use crate::code::{Function, Named, Op, Stmt, Value, Var};

/// Whether an assignment of `op` must run even if nothing reads the variable.
pub(super) fn may_trap(op: &Op, is_proved: &[bool]) -> bool {
    matches!(op, Op::Checked(check, ..) if !is_proved[check.0 as usize])
}

/// For each variable, whether its value is needed.
pub(super) fn variables(function: &Function, is_proved: &[bool]) -> Vec<bool> {
    let mut search = Search {
        is_needed: vec![false; function.vars.len()],
        last_assignment: vec![None; function.vars.len()],
        assignments: Vec::new(),
        newly_needed: Vec::new(),
        is_proved,
    };
    for var in function.names.iter().flat_map(Named::variables) {
        search.need(Value::Var(var));
    }
    search.body(&function.body);
    while let Some(var) = search.newly_needed.pop() {
        let mut next = search.last_assignment[var.0 as usize];
        while let Some(place) = next {
            let (op, earlier) = search.assignments[place];
            op.operands(|value| search.need(value));
            next = earlier;
        }
    }
    search.is_needed
}

struct Search<'a> {
    is_needed: Vec<bool>,
    /// For each variable, a place in `assignments`.
    last_assignment: Vec<Option<usize>>,
    /// Each operation that counts only if its variable does, and the variable's previous one.
    assignments: Vec<(&'a Op, Option<usize>)>,
    newly_needed: Vec<Var>,
    is_proved: &'a [bool],
}

impl<'a> Search<'a> {
    fn need(&mut self, value: Value) {
        if let Value::Var(var) = value
            && !std::mem::replace(&mut self.is_needed[var.0 as usize], true)
        {
            self.newly_needed.push(var);
        }
    }

    fn body(&mut self, body: &'a [Stmt]) {
        for stmt in body {
            match stmt {
                Stmt::Check(check) if self.is_proved[check.id.0 as usize] => continue,
                Stmt::Let(_, op) if may_trap(op, self.is_proved) => {
                    op.operands(|value| self.need(value));
                }
                Stmt::Let(var, op) => {
                    let last = &mut self.last_assignment[var.0 as usize];
                    let earlier = last.replace(self.assignments.len());
                    self.assignments.push((op, earlier));
                }
                _ => {}
            }
            stmt.operands(|value| self.need(value));
            stmt.bodies().for_each(|inner| self.body(inner));
        }
    }
}
