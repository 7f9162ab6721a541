//! `par`, and what a task may not do.

use super::constraints::Constraint;
use super::{Checker, Context, Expectation, Returns, Tail, error_expr, typed};
use crate::hir::{Expr, ExprKind, LocalId};
use crate::types::{Effect, Ty};
use sspur_syntax::{Span, ast};

impl Checker<'_> {
    pub(super) fn par(&mut self, tasks: &[ast::Expr], expect: Expectation, span: Span) -> Expr {
        if tasks.len() < 2 {
            self.report
                .error("E_PAR_ARITY", span, "'par' needs two or more expressions")
                .hint("to run one task for each element of a list, write 'for x in par(xs)'");
            self.check_for_errors(tasks);
            return error_expr(span);
        }
        let expected = self.expected_parts(expect, tasks.len());
        let task = |(task, ty): (_, &Option<Ty>)| {
            self.task(|this| {
                this.expr(
                    task,
                    Expectation {
                        ty: ty.as_ref(),
                        tail: Tail::No,
                    },
                )
            })
        };
        let tasks: Vec<_> = tasks.iter().zip(&expected).map(task).collect();
        let ty = Ty::Tuple(tasks.iter().map(|task| task.ty.clone()).collect());
        typed(ExprKind::Par(tasks), ty, span)
    }

    pub(super) fn task<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let context = Context {
            task_start: Some(self.next_local()),
            resume: None,
            ..self.returning(Returns::Task)
        };
        let (result, performed) = self.within(context, |this| this.collect_effects(check));
        for (effect, span) in self.sealed(performed) {
            if !matches!(effect, Effect::Fail(_) | Effect::System(_)) {
                let message = format!("'{}' cannot leave a task", self.show_effect(&effect));
                self.report
                    .error("E_PAR_EFFECT", span, message)
                    .hint("handle it inside the task, or perform it after the 'par'");
            }
            self.perform(effect, span);
        }
        result
    }

    pub(super) fn is_outside_task(&self, local: LocalId) -> bool {
        self.context.task_start.is_some_and(|start| local < start)
    }

    pub(super) fn local(&mut self, local: LocalId, span: Span) -> Expr {
        self.trace_local(local, span);
        let ty = self.locals[local.0 as usize].ty.clone();
        self.usage(local).read_at = Some(span.start);
        if self.is_outside_task(local) {
            self.require(Constraint::Shared, &ty, span);
        }
        typed(ExprKind::Local(local), ty, span)
    }
}
