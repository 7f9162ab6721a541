//! Lets variables that are never live together share one C variable.
//!
//! An unoptimised function keeps every variable in its frame, so a huge one would otherwise need
//! tens of kilobytes of stack for each call.

use sspur_ir::code::{Function, Stmt, Value, Var};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// For each variable, the one whose place it takes.
pub(super) fn shared(function: &Function) -> Vec<Var> {
    let mut spans = Spans {
        of: vec![None; function.vars.len()],
        position: 0,
        current_loop: None,
    };
    spans.body(&function.body);
    let mut slots: Vec<Var> = (0..function.vars.len() as u32).map(Var).collect();
    let mut by_start: Vec<_> = slots
        .iter()
        .zip(&spans.of)
        .filter_map(|(var, span)| Some(((*span)?, *var)))
        .collect();
    by_start.retain(|(_, var)| var.0 >= function.params);
    by_start.sort_unstable();
    let mut in_use = [BinaryHeap::new(), BinaryHeap::new()];
    for ((start, end), var) in by_start {
        let of_kind = &mut in_use[function.vars[var.0 as usize] as usize];
        if let Some(Reverse((free_after, slot))) = of_kind.peek().copied()
            && free_after < start
        {
            of_kind.pop();
            slots[var.0 as usize] = slot;
        }
        of_kind.push(Reverse((end, slots[var.0 as usize])));
    }
    slots
}

/// The first and last statement that mention each variable. Only loops jump backwards, so one
/// that enters a loop is live to its end. Lowering starts each loop-carried variable before its loop.
struct Spans {
    of: Vec<Option<(u32, u32)>>,
    position: u32,
    /// The variables mentioned in the loop that we are in, if any.
    current_loop: Option<Vec<Var>>,
}

impl Spans {
    fn mention(&mut self, value: Value) {
        if let Value::Var(var) = value {
            self.of[var.0 as usize].get_or_insert((self.position, 0)).1 = self.position;
            self.current_loop
                .iter_mut()
                .for_each(|inside| inside.push(var));
        }
    }

    fn body(&mut self, body: &[Stmt]) {
        for stmt in body {
            self.position += 1;
            match stmt {
                Stmt::Let(var, op) => {
                    self.mention(Value::Var(*var));
                    op.operands(|value| self.mention(value));
                }
                Stmt::Call(call) => call
                    .result
                    .iter()
                    .for_each(|var| self.mention(Value::Var(*var))),
                Stmt::Loop(inner) => {
                    self.repeated(inner);
                    continue;
                }
                _ => {}
            }
            stmt.operands(|value| self.mention(value));
            stmt.bodies().for_each(|inner| self.body(inner));
        }
    }

    fn repeated(&mut self, body: &[Stmt]) {
        let (start, outer) = (self.position, self.current_loop.replace(Vec::new()));
        self.body(body);
        let mut inside = std::mem::replace(&mut self.current_loop, outer).unwrap_or_default();
        inside.retain(|var| self.of[var.0 as usize].is_some_and(|(first, _)| first < start));
        inside.sort_unstable();
        inside.dedup();
        inside
            .into_iter()
            .for_each(|var| self.mention(Value::Var(var)));
    }
}
