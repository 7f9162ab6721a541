//! Fetches the elements that are the same in every round of an innermost loop once, before it.
//!
//! A C compiler cannot do this, since for all it knows any store or call changes the list. But a
//! list changes in place only when nothing reads its old value again. Each index is still checked
//! where it is written.

use super::Lowerer;
use super::builder::ZERO;
use crate::code::{Binary, Kind, Op, Stmt, Value, Var, walk};
use rustc_hash::{FxHashMap, FxHashSet};

/// Each takes a register for the whole loop.
const MOST_ELEMENTS: usize = 6;

/// What is known of one loop.
#[derive(Default)]
struct Hoisting {
    assigned: FxHashSet<Var>,
    /// For variables of the loop that are the same in every round, that value.
    steady: FxHashMap<Var, Value>,
    /// Those of them that the loop no longer reads from memory.
    fetched: FxHashMap<Var, Value>,
    elements: FxHashMap<[Value; 2], Value>,
    lengths: FxHashMap<Value, Value>,
}

impl Hoisting {
    fn before_loop(&self, value: Value) -> Option<Value> {
        match value {
            Value::Var(var) if self.assigned.contains(&var) => self.steady.get(&var).copied(),
            _ => Some(value),
        }
    }

    /// A number in place of a list stands in code that never runs.
    fn list(&self, value: Value) -> Option<Value> {
        self.before_loop(value)
            .filter(|list| !matches!(list, Value::Int(_)))
    }
}

fn each_body(stmt: &mut Stmt, visit: &mut dyn FnMut(&mut Vec<Stmt>)) {
    match stmt {
        Stmt::If(_, then, otherwise) => [then, otherwise].into_iter().for_each(visit),
        Stmt::Block(_, body) | Stmt::Loop(body) => visit(body),
        Stmt::Switch(_, cases) => cases.iter_mut().for_each(|(_, case)| visit(case)),
        _ => {}
    }
}

fn replace(body: &mut [Stmt], fetched: &FxHashMap<Var, Value>) {
    for stmt in body {
        if let Stmt::Let(var, op) = stmt
            && let Some(value) = fetched.get(var)
        {
            *op = Op::Copy(*value);
        }
        each_body(stmt, &mut |inner| replace(inner, fetched));
    }
}

impl Lowerer<'_> {
    /// Rewrites the current function, which is complete.
    pub fn hoist_invariants(&mut self) {
        if !self.frame().reads_elements || self.world.debug() || self.world.options.verify {
            return;
        }
        let function = &mut self.frame().function;
        let mut assignments = vec![0u32; function.vars.len()];
        assignments[..function.params as usize].fill(1);
        let mut body = std::mem::take(&mut function.body);
        walk(&body, &mut |stmt| {
            (stmt.assigned().into_iter()).for_each(|var| assignments[var.0 as usize] += 1);
        });
        self.hoist_within(&mut body, &assignments);
        self.frame().function.body = body;
    }

    /// Says whether `body` has a loop.
    fn hoist_within(&mut self, body: &mut Vec<Stmt>, assignments: &[u32]) -> bool {
        let (mut loops, mut at) = (false, 0);
        while let Some(stmt) = body.get_mut(at) {
            let mut inner_loops = false;
            each_body(stmt, &mut |inner| {
                inner_loops |= self.hoist_within(inner, assignments);
            });
            loops |= inner_loops || matches!(stmt, Stmt::Loop(_));
            if let (Stmt::Loop(round), false) = (stmt, inner_loops) {
                let (before, hoisting) = self.nested(|this| this.fetch(round, assignments));
                if !hoisting.elements.is_empty() {
                    replace(round, &hoisting.fetched);
                    let count = before.len();
                    body.splice(at..at, before);
                    at += count;
                }
            }
            at += 1;
        }
        loops
    }

    /// Emits what can be computed before a loop.
    fn fetch(&mut self, round: &[Stmt], assignments: &[u32]) -> Hoisting {
        let (mut found, mut lets) = (Hoisting::default(), Vec::new());
        let mut reads_elements = false;
        walk(round, &mut |stmt| {
            found.assigned.extend(stmt.assigned());
            if let Stmt::Let(var, op) = stmt
                && assignments[var.0 as usize] == 1
            {
                reads_elements |= matches!(op, Op::Element(..));
                lets.push((*var, op));
            }
        });
        for (var, op) in lets.into_iter().filter(|_| reads_elements) {
            if let Some(value) = self.steady_value(&mut found, var, op) {
                found.steady.insert(var, value);
                if matches!(op, Op::Length(_) | Op::Element(..)) {
                    found.fetched.insert(var, value);
                }
            }
        }
        found
    }

    fn steady_value(&mut self, found: &mut Hoisting, var: Var, op: &Op) -> Option<Value> {
        match *op {
            Op::Copy(value) => found.before_loop(value),
            Op::Checked(_, op @ (Binary::Add | Binary::Sub), a, b, _) => {
                let (a, b) = (found.before_loop(a)?, found.before_loop(b)?);
                Some(self.wrapping_binary(op == Binary::Add, a, b))
            }
            Op::Length(list) => {
                let list = found.list(list)?;
                Some(self.steady_length(found, list))
            }
            Op::Element(list, index) => {
                let (list, index) = (found.list(list)?, found.before_loop(index)?);
                let known = found.elements.get(&[list, index]).copied();
                if known.is_some() || found.elements.len() == MOST_ELEMENTS {
                    return known;
                }
                let length = self.steady_length(found, list);
                let kind = self.frame().function.kind(Value::Var(var));
                let element = self.element_if_inside(kind, [list, index, length]);
                found.elements.insert([list, index], element);
                Some(element)
            }
            _ => None,
        }
    }

    fn steady_length(&mut self, found: &mut Hoisting, list: Value) -> Value {
        *(found.lengths.entry(list)).or_insert_with(|| self.length(list))
    }

    /// `a + b` or `a - b`, where the result counts only if it does not overflow.
    pub fn wrapping_binary(&mut self, adds: bool, a: Value, b: Value) -> Value {
        match adds {
            true => self.binary(Binary::WrappingAdd, a, b),
            false => self.binary(Binary::WrappingSub, a, b),
        }
    }

    /// An element that is fetched before its index is checked. Outside the list it is the address
    /// of an empty list, whose length and elements can be fetched in turn.
    pub fn element_if_inside(&mut self, kind: Kind, [list, index, length]: [Value; 3]) -> Value {
        let outside = match kind {
            Kind::Word => self.constants.list(Vec::new()),
            Kind::Float => ZERO,
        };
        let element = self.var_with(kind, outside);
        let inside = self.binary(Binary::Below, index, length);
        self.when(inside, |this| {
            let found = this.compute(kind, Op::Element(list, index));
            this.assign(element, found);
        });
        Value::Var(element)
    }
}
