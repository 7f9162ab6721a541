//! Evaluates a test so that, if it fails, it says why.
//!
//! A verdict is [`PASSED`], [`UNEXPLAINED`], or else the explanation as a string. The test runs once.

use super::Lowerer;
use super::builder::{ONE, ZERO};
use super::expr::Dest;
use super::operators::operand_type;
use super::patterns::Subject;
use super::template::Template;
use crate::code::{Binary, Stmt, Value, Var};
use sspur_check::hir::{BinaryOp, Call, Expr, ExprKind};
use sspur_check::ty::Ty;
use sspur_library::abi::marker::CUT;

const PASSED: Value = ZERO;
const UNEXPLAINED: Value = ONE;

fn comparison(expr: &Expr) -> Option<(BinaryOp, &Expr, &Expr)> {
    use BinaryOp::{Eq, Ge, Gt, Le, Lt, Ne};
    match &expr.kind {
        ExprKind::Binary(op @ (Eq | Ne | Lt | Le | Gt | Ge), left, right) => {
            Some((*op, left, right))
        }
        _ => None,
    }
}

impl<'a> Lowerer<'a> {
    /// For any form but those with branches, which pass the verdict on to them.
    pub fn explain(&mut self, expr: &'a Expr, verdict: Var) {
        let (compared, negated) = match &expr.kind {
            ExprKind::Not(operand) => (comparison(operand), true),
            _ => (comparison(expr), false),
        };
        if let Some((op, left, right)) = compared {
            let (ty, a, b) = (
                operand_type(left, right),
                self.value(left),
                self.value(right),
            );
            let holds = self.operate(op, ty, a, b);
            let holds = if negated { self.not(holds) } else { holds };
            return self.judge(
                holds,
                verdict,
                Template::new("left ")
                    .show(CUT, ty, a)
                    .text(", right ")
                    .show(CUT, ty, b),
            );
        }
        match &expr.kind {
            ExprKind::Binary(BinaryOp::And, left, right) => {
                self.put(left, Dest::Verdict(verdict));
                self.branch(
                    Value::Var(verdict),
                    |_| {},
                    |this| this.put(right, Dest::Verdict(verdict)),
                );
            }
            ExprKind::Binary(BinaryOp::Or, left, right) => {
                self.explain_either(left, right, verdict)
            }
            ExprKind::Is(subject, pattern) => self.block(|this, end| {
                let value = Subject::Whole(this.value(subject));
                this.block(|this, failed| {
                    this.destructure(&value, pattern, Some(failed));
                    this.assign(verdict, PASSED);
                    this.emit(Stmt::Break(end));
                });
                this.explain_match(&value, &subject.ty, verdict);
            }),
            ExprKind::Call(call) if call.method.is_some() => {
                self.explain_method(expr, call, verdict)
            }
            _ => {
                let holds = self.value(expr);
                self.unexplained(holds, verdict);
            }
        }
    }

    pub fn unexplained(&mut self, holds: Value, verdict: Var) {
        let failed = self.not(holds);
        self.assign(verdict, failed);
    }

    fn judge(&mut self, holds: Value, verdict: Var, explanation: Template) {
        self.branch(
            holds,
            |this| this.assign(verdict, PASSED),
            |this| this.fail_with(verdict, explanation),
        );
    }

    fn fail_with(&mut self, verdict: Var, explanation: Template) {
        let text = self.format(explanation);
        self.assign(verdict, text);
    }

    fn explain_either(&mut self, left: &'a Expr, right: &'a Expr, verdict: Var) {
        self.put(left, Dest::Verdict(verdict));
        let first = self.snapshot(verdict);
        self.block(|this, end| {
            this.break_on(first, false, end);
            this.put(right, Dest::Verdict(verdict));
            let second = this.snapshot(verdict);
            this.break_on(second, false, end);
            let only_second = this.binary(Binary::Eq, first, UNEXPLAINED);
            this.break_on(only_second, true, end);
            let only_first = this.binary(Binary::Eq, second, UNEXPLAINED);
            let both = Template::default().string(first).text("; ").string(second);
            this.branch(
                only_first,
                |this| this.assign(verdict, first),
                |this| this.fail_with(verdict, both),
            );
        });
    }

    fn explain_method(&mut self, expr: &'a Expr, call: &'a Call, verdict: Var) {
        let method = call.method.as_deref().unwrap_or_default();
        let has_lambda = call
            .args
            .iter()
            .any(|arg| matches!(arg.kind, ExprKind::Lambda { .. }));
        let shown = if has_lambda {
            &call.args[..1]
        } else {
            &call.args[..]
        };
        let values = self.values(shown);
        let mut explanation = match has_lambda {
            true => Template::new(method)
                .text(" is false on ")
                .show(CUT, &shown[0].ty, values[0]),
            false => Template::default()
                .show(CUT, &shown[0].ty, values[0])
                .text(".")
                .text(method)
                .text("("),
        };
        for (position, (arg, value)) in shown.iter().zip(&values).enumerate().skip(1) {
            explanation = explanation
                .text(if position > 1 { ", " } else { "" })
                .show(CUT, &arg.ty, *value);
        }
        let outer = std::mem::replace(
            &mut self.scope.evaluated,
            shown.iter().zip(values).collect(),
        );
        let holds = self.value(expr);
        self.scope.evaluated = outer;
        self.judge(
            holds,
            verdict,
            explanation.text(if has_lambda { "" } else { ") is false" }),
        );
    }

    /// Runs the arm that `subject` took. A literal `false` fails a test by naming the subject.
    pub fn put_arm(&mut self, subject: &Subject, ty: &Ty, arm: &'a Expr, dest: Dest) {
        match (dest, &arm.kind) {
            (Dest::Verdict(verdict), ExprKind::Bool(false)) => {
                self.explain_match(subject, ty, verdict)
            }
            _ => self.put(arm, dest),
        }
    }

    fn explain_match(&mut self, subject: &Subject, ty: &Ty, verdict: Var) {
        let value = self.whole(subject);
        self.fail_with(verdict, Template::new("matched ").show(CUT, ty, value));
    }

    /// Puts the error that a `catch` arm took in front of that arm's failure.
    pub fn explain_raise(&mut self, descriptor: Value, error: Value, verdict: Var) {
        let of_arm = self.snapshot(verdict);
        let raised = || Template::new("raised ").show_dynamic(CUT, descriptor, error);
        self.when(of_arm, |this| {
            let is_bare = this.binary(Binary::Eq, of_arm, UNEXPLAINED);
            let explained =
                |this: &mut Self| this.fail_with(verdict, raised().text(": ").string(of_arm));
            this.branch(is_bare, |this| this.fail_with(verdict, raised()), explained);
        });
    }
}
