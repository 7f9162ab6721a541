//! Conditions: as jumps where they steer control, and as values where they are kept.

use super::Lowerer;
use super::builder::{ONE, ZERO};
use super::tree;
use crate::code::{Binary, Kind, Label, Op, Stmt, Unary, Value};
use sspur_check::hir::{BinaryOp, Expr, ExprKind};
use sspur_library::Inline;

impl<'a> Lowerer<'a> {
    /// Breaks to `label` if the condition's truth is `expected`, and otherwise goes on.
    pub fn jump(&mut self, condition: &'a Expr, expected: bool, label: Label) {
        match &condition.kind {
            ExprKind::Not(operand) => self.jump(operand, !expected, label),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let decisive = *op == BinaryOp::Or;
                if decisive == expected {
                    self.jump(left, expected, label);
                    self.jump(right, expected, label);
                } else {
                    self.block(|this, decided| {
                        this.jump(left, decisive, decided);
                        this.jump(right, expected, label);
                    });
                }
            }
            ExprKind::Is(subject, pattern) => self.jump_on(expected, label, |this, failed| {
                let subject = this.subject(subject, [&**pattern], []);
                this.destructure(&subject, pattern, Some(failed));
            }),
            _ => match tree::inline_call(condition) {
                Some((test @ (Inline::IsSome | Inline::IsNone), [option])) => {
                    self.jump_on(expected == (test == Inline::IsSome), label, |this, none| {
                        this.payload(option, none);
                    });
                }
                _ => {
                    let value = self.value(condition);
                    self.break_on(value, expected, label);
                }
            },
        }
    }

    /// As [`Self::jump`], for a test that breaks to the label it is given when it fails.
    fn jump_on(&mut self, expected: bool, label: Label, test: impl FnOnce(&mut Self, Label)) {
        if !expected {
            return test(self, label);
        }
        self.block(|this, failed| {
            test(this, failed);
            this.emit(Stmt::Break(label));
        });
    }

    /// The value of a condition that [`Self::jump`] takes apart.
    pub fn truth(&mut self, condition: &'a Expr) -> Value {
        let result = self.var_with(Kind::Word, ZERO);
        self.block(|this, failed| {
            this.jump(condition, false, failed);
            this.assign(result, ONE);
        });
        Value::Var(result)
    }

    /// The value of `and` or `or`. It has no branch when the right side is harmless to compute,
    /// which is what lets a proved clause vanish whole.
    pub fn connective(&mut self, op: Binary, left: &'a Expr, right: &'a Expr) -> Value {
        let branches = self.frame().branches;
        let first = self.value(left);
        // After a branch, the right side may use what only a successful `is` has bound.
        let straight = self.frame().branches == branches;
        let (mut rest, second) = self.nested(|this| this.value(right));
        if straight && rest.iter().all(is_harmless) {
            rest.into_iter().for_each(|stmt| self.emit(stmt));
            return self.binary(op, first, second);
        }
        let result = self.var_with(Kind::Word, first);
        rest.push(Stmt::Let(result, Op::Copy(second)));
        self.emit(match op {
            Binary::And => Stmt::If(first, rest, Vec::new()),
            _ => Stmt::If(first, Vec::new(), rest),
        });
        Value::Var(result)
    }
}

/// Whether a statement may run even where the source would have skipped it.
fn is_harmless(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Let(_, Op::Binary(op, ..)) => !matches!(
            op,
            Binary::Add | Binary::Sub | Binary::Mul | Binary::Div | Binary::Rem
        ),
        Stmt::Let(_, Op::Unary(op, _)) => *op == Unary::Not,
        Stmt::Let(_, Op::Length(_) | Op::Field(..)) => true,
        _ => false,
    }
}
