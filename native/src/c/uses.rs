//! Counts the assignments and the needed uses of each variable, given which checks remain.

use sspur_ir::code::{Binary, Function, Op, Stmt, Value, Var};

#[derive(Clone, Copy, Default)]
pub(super) struct Count {
    pub writes: u32,
    /// By code that remains. With none, nothing need be assigned to it.
    pub reads: u32,
}

/// Whether an assignment of `op` must run even if nothing reads the variable.
pub(super) fn may_trap(op: &Op, is_proved: &[bool]) -> bool {
    matches!(op, Op::Checked(check, ..) if !is_proved[check.0 as usize])
}

/// Whether the C for `op` spells out an operand more than once.
fn repeats_operands(op: &Op) -> bool {
    match op {
        Op::Binary(Binary::Shl | Binary::Shr, _, count) => matches!(count, Value::Var(_)),
        Op::Binary(Binary::FloatEq | Binary::FloatLt | Binary::FloatLe, ..) | Op::Element(..) => {
            true
        }
        _ => false,
    }
}

pub(super) fn counts(function: &Function, is_proved: &[bool]) -> Vec<Count> {
    let mut counter = Counter {
        counts: vec![Count::default(); function.vars.len()],
        waiting: vec![Vec::new(); function.vars.len()],
        newly_read: Vec::new(),
        is_proved,
    };
    // A debugger may look at a named variable at any time.
    for (var, _) in &function.names {
        counter.read(Value::Var(*var), 2);
    }
    counter.body(&function.body);
    while let Some(var) = counter.newly_read.pop() {
        std::mem::take(&mut counter.waiting[var.0 as usize])
            .into_iter()
            .for_each(|op| counter.op(op));
    }
    counter.counts
}

struct Counter<'a> {
    counts: Vec<Count>,
    /// For each variable, the assignments that count only if it is read.
    waiting: Vec<Vec<&'a Op>>,
    newly_read: Vec<Var>,
    is_proved: &'a [bool],
}

impl<'a> Counter<'a> {
    fn read(&mut self, value: Value, times: u32) {
        if let Value::Var(var) = value {
            let reads = &mut self.counts[var.0 as usize].reads;
            if *reads == 0 {
                self.newly_read.push(var);
            }
            *reads += times;
        }
    }

    fn op(&mut self, op: &Op) {
        op.operands(|value| self.read(value, 1 + u32::from(repeats_operands(op))));
    }

    fn body(&mut self, body: &'a [Stmt]) {
        for stmt in body {
            match stmt {
                Stmt::Check(check) if self.is_proved[check.id.0 as usize] => continue,
                Stmt::Let(var, op) => {
                    self.counts[var.0 as usize].writes += 1;
                    match may_trap(op, self.is_proved) {
                        true => self.op(op),
                        false => self.waiting[var.0 as usize].push(op),
                    }
                }
                Stmt::Call(call) => call
                    .result
                    .iter()
                    .for_each(|var| self.counts[var.0 as usize].writes += 1),
                _ => {}
            }
            stmt.operands(|value| self.read(value, 1));
            stmt.bodies().for_each(|inner| self.body(inner));
        }
    }
}
