//! `if`, `is`, `match`, `raise`, `return` and `catch`.

use super::constraints::Constraint;
use super::effects::Performed;
use super::mismatch::has_general_hint;
use super::{Checker, Expectation, Returns, Tail, typed};
use crate::hir::{Arm, BinaryOp, Expr, ExprKind};
use crate::types::{ERROR, Effect, Ty};
use sspur_syntax::{Span, ast};

/// The type that several branches share. It is the expected type if there is one, and otherwise the
/// type of the first branch.
pub(super) struct Join {
    ty: Option<Ty>,
    /// The branch that gave the type, if no type was expected.
    first: Option<Span>,
    pub tail: Tail,
    /// If the branches are functions, this row variable lets later ones have effects that the first
    /// does not.
    widening: Option<Effect>,
}

fn is_wildcard(arm: &ast::Arm) -> bool {
    arm.pattern.kind == ast::PatternKind::Wildcard
}

/// The first constructor that a pattern names at its top.
fn top_constructor(pattern: &ast::Pattern) -> Option<&str> {
    match &pattern.kind {
        ast::PatternKind::Constructor { name, .. } => Some(name),
        ast::PatternKind::Or(alternatives) => alternatives.iter().find_map(top_constructor),
        _ => None,
    }
}

impl Checker<'_> {
    pub(super) fn join(&self, expect: Expectation) -> Join {
        Join {
            ty: self.expected(expect),
            first: None,
            tail: expect.tail,
            widening: None,
        }
    }

    pub(super) fn branch(&mut self, join: &mut Join, branch: &ast::Expr) -> Expr {
        if let Some(ty) = &join.ty {
            // A branch such as `raise` leaves the type to the next one.
            if join.first.is_some() && self.table.is_unbound(ty) {
                join.first = Some(branch.span);
                return self.check_in(branch, ty, join.tail);
            }
            let origin = || Some((join.first?.into(), "must have the same type as this"));
            let errors = self.report.errors;
            let checked = self.check_labelled(branch, ty, join.tail, origin);
            // There is no telling whether this branch is wrong or the first one.
            if join.first.is_some() && self.report.errors > errors {
                join.ty = Some(ERROR);
            }
            return checked;
        }
        let first = self.expr(
            branch,
            Expectation {
                ty: None,
                tail: join.tail,
            },
        );
        join.first = Some(first.span);
        join.ty = Some(match self.shallow(&first.ty) {
            Ty::Function(function) => {
                let mut row = self.table.fresh_row();
                join.widening = row.effects.first().cloned();
                row.effects
                    .splice(..0, function.row.effects.iter().cloned());
                Ty::function(function.params.clone(), function.result.clone(), row)
            }
            other => other,
        });
        first
    }

    pub(super) fn joined(&mut self, join: Join) -> Ty {
        join.widening.iter().for_each(|open| self.table.seal(open));
        join.ty.unwrap_or_else(|| self.table.fresh())
    }

    /// Checks a condition. The names that its `is` tests bind stay in scope. `seen_after` says
    /// whether any code follows that could use them.
    pub(super) fn condition(&mut self, condition: &ast::Expr, seen_after: bool) -> Expr {
        let span = condition.span;
        let (subject, pattern, and) = match &condition.kind {
            ast::ExprKind::Is {
                subject,
                pattern,
                and,
            } => (subject, pattern, and),
            ast::ExprKind::Binary(ast::BinaryOp::And, left, right) => {
                return self.conjunction(left, right, seen_after, span);
            }
            _ => return self.check(condition, &Ty::Bool),
        };
        let subject = self.infer(subject);
        let bound = self.shadowed.len();
        let pattern = self.refutable(pattern, &subject, "test");
        if let Some((name, _)) = self
            .shadowed
            .get(bound)
            .filter(|_| !seen_after && and.is_none())
        {
            self.report
                .error(
                    "E_IS_BINDS",
                    pattern.span,
                    format!("this test binds '{name}', which no code can see"),
                )
                .hint("write '_' in its place, or use it after 'and' or in the 'then' of an 'if'");
        }
        let test_span = subject.span.to(pattern.span);
        let test = typed(
            ExprKind::Is(Box::new(subject), Box::new(pattern)),
            Ty::Bool,
            test_span,
        );
        match and {
            Some(rest) => typed(
                ExprKind::Binary(
                    BinaryOp::And,
                    Box::new(test),
                    Box::new(self.condition(rest, seen_after)),
                ),
                Ty::Bool,
                span,
            ),
            None => test,
        }
    }

    pub(super) fn conjunction(
        &mut self,
        left: &ast::Expr,
        right: &ast::Expr,
        seen_after: bool,
        span: Span,
    ) -> Expr {
        let (left, right) = (
            self.condition(left, true),
            self.condition(right, seen_after),
        );
        typed(
            ExprKind::Binary(BinaryOp::And, Box::new(left), Box::new(right)),
            Ty::Bool,
            span,
        )
    }

    pub(super) fn if_else(
        &mut self,
        condition: &ast::Expr,
        then: &ast::Expr,
        otherwise: Option<&ast::Expr>,
        expect: Expectation,
        span: Span,
    ) -> Expr {
        let mut join = self.join(if otherwise.is_some() {
            expect
        } else {
            Expectation {
                ty: Some(&Ty::Unit),
                ..expect
            }
        });
        let (condition, then) = self.scoped(|this| {
            let condition = this.condition(condition, true);
            let first = this.report.found.len();
            let checked = this.branch(&mut join, then);
            if otherwise.is_none() {
                for mismatch in this.mismatches_of(then, first) {
                    if has_general_hint(mismatch) {
                        mismatch
                            .hint("keep the value with ':=', discard it with '_ = ...', or give the 'if' an 'else'");
                    }
                    join.ty = Some(ERROR);
                }
            }
            (condition, checked)
        });
        let otherwise = otherwise.map(|otherwise| Box::new(self.branch(&mut join, otherwise)));
        typed(
            ExprKind::If(Box::new(condition), Box::new(then), otherwise),
            self.joined(join),
            span,
        )
    }

    /// Checks the arms. Also returns whether all their patterns are free of errors.
    fn arms(&mut self, arms: &[ast::Arm], subject: &Ty, join: &mut Join) -> (Vec<Arm>, bool) {
        let mut sound = true;
        let arm = |arm: &ast::Arm| {
            self.scoped(|this| {
                let errors = this.report.errors;
                let pattern = this.pattern(&arm.pattern, subject, false);
                sound &= this.report.errors == errors;
                let guard = arm.guard.as_ref().map(|guard| this.condition(guard, true));
                Arm {
                    pattern,
                    guard,
                    body: this.branch(join, &arm.body),
                }
            })
        };
        (arms.iter().map(arm).collect(), sound)
    }

    /// Warns of arms that cannot be reached, and gives the patterns that none covers.
    fn uncovered(&mut self, arms: &[Arm], span: Span) -> Option<Vec<String>> {
        let arms: Vec<_> = arms
            .iter()
            .map(|arm| (&arm.pattern, arm.guard.is_some()))
            .collect();
        let coverage = self.coverage(&arms, span)?;
        for span in coverage.unreachable {
            self.report.warning(
                "W_ARM_UNREACHABLE",
                span,
                "earlier patterns already cover this one",
            );
        }
        Some(coverage.missing)
    }

    pub(super) fn match_arms(
        &mut self,
        subject: &ast::Expr,
        arms: &[ast::Arm],
        expect: Expectation,
        span: Span,
    ) -> Expr {
        let subject = self.infer(subject);
        let mut join = self.join(expect);
        let (arms, sound) = self.arms(arms, &subject.ty, &mut join);
        if sound
            && let Some(missing) = self
                .uncovered(&arms, span)
                .filter(|missing| !missing.is_empty())
        {
            self.report
                .error(
                    "E_NONEXHAUSTIVE",
                    span,
                    format!("match does not cover: {}", missing.join(", ")),
                )
                .hint("add an arm for each, or end with '| _ => ...'");
        }
        typed(
            ExprKind::Match(Box::new(subject), arms),
            self.joined(join),
            span,
        )
    }

    pub(super) fn raise(&mut self, error: &ast::Expr, span: Span) -> Expr {
        let error = self.infer(error);
        let errors = self.report.errors;
        self.require(Constraint::Raised, &error.ty, error.span);
        self.perform(
            Effect::Fail(if self.report.errors == errors {
                error.ty.clone()
            } else {
                ERROR
            }),
            span,
        );
        typed(ExprKind::Raise(Box::new(error)), self.table.fresh(), span)
    }

    pub(super) fn return_value(
        &mut self,
        value: &ast::Expr,
        expect: Expectation,
        span: Span,
    ) -> Expr {
        let (code, message) = match self.context.returns.clone() {
            _ if expect.tail == Tail::Lambda => return self.expr(value, expect),
            Returns::Function(result, origin) => {
                self.actions += 1;
                let value = self.check_labelled(value, &result, Tail::No, || {
                    origin.map(|(span, text)| (span.into(), text))
                });
                return typed(ExprKind::Return(Box::new(value)), self.table.fresh(), span);
            }
            Returns::Lambda => (
                "E_RETURN_IN_LAMBDA",
                "in a lambda, 'return' can only give the last value",
            ),
            Returns::Clause => ("E_RETURN_IN_LAMBDA", "a contract cannot 'return'"),
            Returns::HandlerArm => ("E_RETURN_IN_HANDLER", "an arm of a handler cannot 'return'"),
            Returns::Task => ("E_RETURN_IN_PAR", "a task cannot 'return'"),
        };
        self.report.error(code, span, message);
        self.check(value, &ERROR);
        super::error_expr(span)
    }

    pub(super) fn catch(
        &mut self,
        body: &ast::Expr,
        arms: &[ast::Arm],
        expect: Expectation,
        span: Span,
    ) -> Expr {
        let errors = self.report.errors;
        let mut join = self.join(Expectation {
            tail: Tail::No,
            ..expect
        });
        let (body, performed) = self.collect_effects(|this| this.branch(&mut join, body));
        let mut performed = self.sealed(performed);
        let error = (!arms.iter().all(is_wildcard)).then(|| self.caught_type(arms, &performed));
        join.tail = if expect.tail == Tail::Lambda {
            Tail::Lambda
        } else {
            Tail::No
        };
        let ((arms, sound), of_arms) = self.collect_effects(|this| {
            this.arms(arms, error.as_ref().unwrap_or(&Ty::Unit), &mut join)
        });
        let mut complete = !sound
            || self
                .uncovered(&arms, span)
                .is_none_or(|missing| missing.is_empty());

        let raised: Vec<_> = performed.iter().map(|(effect, _)| effect.clone()).collect();
        let only_error = raised
            .iter()
            .filter(|effect| matches!(effect, Effect::Fail(_)))
            .count()
            == 1;
        let caught = match &error {
            Some(ty) if self.table.is_unbound(ty) && !only_error => {
                if self.report.errors == errors {
                    self.report
                        .error("E_CATCH_TYPE", span, "cannot tell which type of error this 'catch' is for")
                        .hint("name a variant in one of the arms, or use '_' alone to catch every error");
                }
                complete = true;
                None
            }
            Some(ty) if sound && !self.table.shallow(ty).is_error() => {
                let caught = Effect::Fail(ty.clone());
                self.table.find_effect(&caught, &raised);
                Some(self.table.zonk_effect(&caught))
            }
            _ => None,
        };
        let is_caught = |effect: &Effect| {
            matches!(effect, Effect::Fail(_))
                && caught
                    .as_ref()
                    .is_none_or(|caught| self.table.zonk_effect(effect) == *caught)
        };
        let may_raise = raised.iter().any(|effect| {
            is_caught(effect)
                || matches!(effect, Effect::Param(_))
                || *effect == Effect::Fail(ERROR)
        });
        performed.retain(|(effect, _)| !(complete && is_caught(effect)));
        if !may_raise && self.report.errors == errors {
            let what = error
                .as_ref()
                .map_or("an error".to_owned(), |ty| self.show(ty));
            self.report.warning(
                "W_CATCH_UNUSED",
                span,
                format!("the body of this 'catch' never raises {what}"),
            );
        }
        self.perform_all(performed);
        self.perform_all(of_arms);
        typed(
            ExprKind::Catch {
                body: Box::new(body),
                error,
                arms,
            },
            self.joined(join),
            span,
        )
    }

    /// Works out as much as it can of the error type that a `catch` is for, before its arms are
    /// checked.
    fn caught_type(&mut self, arms: &[ast::Arm], performed: &Performed) -> Ty {
        let named = arms
            .iter()
            .find_map(|arm| top_constructor(&arm.pattern))
            .map(|name| self.type_built_by(name));
        let raised = performed.iter().filter_map(|(effect, _)| match effect {
            Effect::Fail(ty) => Some(ty),
            _ => None,
        });
        let ty = named.unwrap_or_else(|| self.table.fresh());
        let mut candidates: Vec<_> = raised
            .filter(|raised| self.table.could_unify(raised, &ty))
            .collect();
        if candidates.len() > 1 {
            candidates.retain(|raised| !self.table.is_unbound(raised));
        }
        if let [only] = candidates[..] {
            self.table.unify(only, &ty);
        }
        ty
    }
}
