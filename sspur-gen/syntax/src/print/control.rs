//! `if` and the lists of arms. They reach as far right as they can, so what follows one may need
//! to be kept from it.

use super::statement::{last_expr, lone_assignment};
use super::{Bracket, Context, Mode, Printer, Role};
use crate::ast::*;

/// What comes after an expression.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Next {
    Else,
    Arm,
    /// Another update of a `with`.
    Update,
    /// A `then`, a guard's `=>`, or the body of a loop.
    Body,
}

impl Printer<'_> {
    /// Whether the end of `expr` would take what follows as its own.
    fn would_take(&self, mut expr: &Expr, next: Next) -> bool {
        use ExprKind::*;
        let in_brackets = self.context.in_brackets;
        loop {
            expr = match &expr.kind {
                Match { .. } | Catch { .. } | Handle { .. } => return true,
                If {
                    otherwise: None, ..
                } if next == Next::Else => return true,
                With { .. } if next == Next::Update => return true,
                // The `|` would be read as another alternative of the pattern.
                Is { and: None, .. } => return next == Next::Arm && in_brackets,
                Section(last) | Raise(last) | Return(last) | Lambda { body: last, .. } => last,
                Is {
                    and: Some(last), ..
                } => last,
                If {
                    then, otherwise, ..
                } => otherwise.as_ref().unwrap_or(then),
                With { updates, .. } => &updates[updates.len() - 1].value,
                // Braces close it.
                Block(_) if self.mode != Mode::Lines && lone_assignment(expr).is_none() => {
                    return false;
                }
                Block(statements) => match next {
                    Next::Arm | Next::Else if in_brackets => last_expr(statements),
                    Next::Arm => match lone_assignment(expr) {
                        Some(_) => last_expr(statements),
                        None => return false,
                    },
                    _ => return true,
                },
                _ => return false,
            }
        }
    }

    /// An expression that `next` follows.
    pub(super) fn before(&mut self, expr: &Expr, next: Next) {
        match self.would_take(expr, next) {
            true => self.parenthesised(expr),
            false => self.expr(expr),
        }
    }

    /// A branch or an arm's body with nothing to be kept from it. A block goes under `anchor`.
    pub(super) fn branch(&mut self, body: &Expr, anchor: usize) {
        match (lone_assignment(body), &body.kind) {
            (Some(assignment), _) => self.statement(assignment),
            (None, ExprKind::Block(statements)) => self.do_block(statements, Some(anchor)),
            _ => self.expr(body),
        }
    }

    pub(super) fn if_chain(&mut self, mut expr: &Expr) {
        let mut last_else = self.words.len();
        while let ExprKind::If {
            condition,
            then,
            otherwise,
        } = &expr.kind
        {
            let start = self.keyword("if");
            self.before(condition, Next::Body);
            self.spaced("then", Role::Part);
            let Some(otherwise) = otherwise else {
                return self.branch(then, start);
            };
            self.branch_before_else(then, start);
            last_else = self.spaced("else", Role::Else);
            expr = otherwise;
        }
        self.branch(expr, last_else);
    }

    fn branch_before_else(&mut self, then: &Expr, start: usize) {
        match &then.kind {
            ExprKind::If { .. } => self.parenthesised(then),
            ExprKind::Block(statements) => {
                let last = last_expr(statements);
                if lone_assignment(then).is_some() && !self.would_take(last, Next::Else) {
                    self.branch(then, start)
                } else if self.context.in_brackets && self.would_take(then, Next::Else) {
                    self.parenthesised(then)
                } else {
                    self.do_block(statements, Some(start));
                    self.line(start, 0)
                }
            }
            _ => self.before(then, Next::Else),
        }
    }

    pub(super) fn arms(&mut self, keyword: &'static str, subject: &Expr, arms: &[Arm]) {
        self.arm_list(keyword, subject, arms, |printer, arm| {
            printer.pattern(&arm.pattern);
            if let Some(guard) = &arm.guard {
                printer.spaced("if", Role::Part);
                printer.before(guard, Next::Body);
            }
            &arm.body
        });
    }

    pub(super) fn handler_arms(&mut self, body: &Expr, arms: &[HandlerArm]) {
        self.arm_list("handle", body, arms, |printer, arm| {
            printer.ident(&arm.operation);
            printer.list("()", Bracket::Pattern, &arm.params, Self::pattern);
            &arm.body
        });
    }

    /// `head` prints an arm up to its `=>`, and gives its body.
    fn arm_list<A>(
        &mut self,
        keyword: &'static str,
        subject: &Expr,
        arms: &[A],
        head: impl for<'a> Fn(&mut Self, &'a A) -> &'a Expr,
    ) {
        let start = self.keyword(keyword);
        self.before(subject, Next::Arm);
        let levels = usize::from(self.context.in_arm);
        for (position, arm) in arms.iter().enumerate() {
            self.line(start, levels);
            let bar = self.keyword("|");
            let body = head(self, arm);
            self.arm_body(body, bar, position + 1 == arms.len());
        }
    }

    pub(super) fn arm_body(&mut self, body: &Expr, bar: usize, is_last: bool) {
        self.spaced("=>", Role::Plain);
        let context = Context {
            in_arm: true,
            ..self.context
        };
        self.within(context, |printer| {
            if is_last || !printer.would_take(body, Next::Arm) {
                printer.branch(body, bar)
            } else if context.in_brackets {
                printer.parenthesised(body)
            } else {
                printer.word("do");
                printer.body(body, bar, 1)
            }
        });
    }
}
