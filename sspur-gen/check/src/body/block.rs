//! Blocks and their statements: bindings, guards, assignments and loops.

use super::constraints::Constraint;
use super::control::Join;
use super::effects::unknown_name;
use super::local_function::Hoisted;
use super::{Checker, Expectation, Tail, error_expr, typed};
use crate::hir::{Expr, ExprKind, ForLoop, LocalId, Source, Statement};
use crate::reporter::Cause;
use crate::types::{ERROR, Effect, Ty};
use sspur_syntax::{Span, ast};

fn is_guard(statement: &ast::Statement) -> bool {
    matches!(
        statement.kind,
        ast::StatementKind::Let {
            otherwise: Some(_),
            ..
        }
    )
}

impl Checker<'_> {
    pub(super) fn block(
        &mut self,
        statements: &[ast::Statement],
        expect: Expectation,
        span: Span,
    ) -> Expr {
        let mut join = self.join(expect);
        let mut checked = Vec::with_capacity(statements.len());
        let mut left = statements.len();
        let start = self.next_local();
        for run in statements.split_inclusive(is_guard) {
            let mut hoisted = self.hoist(run);
            for statement in run {
                left -= 1;
                checked.extend(match &statement.kind {
                    ast::StatementKind::Expr(value) if left == 0 => {
                        Some(Statement::Expr(self.branch(&mut join, value)))
                    }
                    _ => self.statement(statement, &mut join, &mut hoisted, start),
                });
            }
        }
        if let Some(last) = statements
            .last()
            .filter(|last| !matches!(last.kind, ast::StatementKind::Expr(_)))
        {
            self.branch(
                &mut join,
                &ast::Expr {
                    kind: ast::ExprKind::Tuple(Vec::new()),
                    span: last.span,
                },
            );
        }
        self.suspect_dead_code(&checked, statements);
        typed(ExprKind::Block(checked), self.joined(join), span)
    }

    /// Any statement but the block's last expression. `start` is the block's first local.
    fn statement(
        &mut self,
        statement: &ast::Statement,
        join: &mut Join,
        hoisted: &mut Hoisted,
        start: LocalId,
    ) -> Option<Statement> {
        let span = statement.span;
        Some(match &statement.kind {
            ast::StatementKind::Expr(value) => {
                let actions = self.actions;
                let value = self.statement_value(value, None, &mut join.tail);
                if matches!(value.kind, ExprKind::Call(_)) && self.actions == actions {
                    self.require(Constraint::Discarded, &value.ty, span);
                }
                self.suspect_idle(&value, self.actions > actions);
                Statement::Expr(value)
            }
            ast::StatementKind::Let {
                pattern,
                ty,
                value,
                otherwise: Some(otherwise),
            } => {
                let value = self.statement_value(value, ty.as_deref(), &mut Tail::No);
                let otherwise = Some(Box::new(self.branch(join, otherwise)));
                Statement::Let {
                    pattern: self.refutable(pattern, &value, "guard"),
                    value,
                    otherwise,
                }
            }
            ast::StatementKind::Let {
                pattern, ty, value, ..
            }
            | ast::StatementKind::Var { pattern, ty, value } => {
                let value = self.statement_value(value, ty.as_deref(), &mut join.tail);
                let mutable = matches!(statement.kind, ast::StatementKind::Var { .. });
                let mark = self.shadowed.len();
                let (pattern, can_fail) = self.irrefutable(pattern, &value.ty, mutable);
                if !mutable {
                    self.note_rebindings(mark, value.span, start);
                }
                if can_fail {
                    self.report
                        .error(
                            "E_REFUTABLE_LET",
                            pattern.span,
                            "this pattern can fail to match",
                        )
                        .hint("add 'else' with the value that the block then has, or use 'match'");
                }
                Statement::Let {
                    pattern,
                    value,
                    otherwise: None,
                }
            }
            ast::StatementKind::Assign { name, path, value } => {
                Statement::Expr(self.assign(name, path, value, span))
            }
            ast::StatementKind::For {
                pattern,
                source,
                body,
            } => Statement::Expr(self.for_loop(pattern, source, body, span)),
            ast::StatementKind::While { condition, body } => {
                self.perform(Effect::system("div"), span);
                let (condition, body) = self
                    .scoped(|this| (this.condition(condition, true), this.check(body, &Ty::Unit)));
                Statement::Expr(typed(
                    ExprKind::While(Box::new(condition), Box::new(body)),
                    Ty::Unit,
                    span,
                ))
            }
            ast::StatementKind::Function(function) => self.local_function(function, hoisted)?,
        })
    }

    /// Checks the expression of a statement. In a handler's arm, this may be the one `resume` that
    /// the arm is allowed.
    fn statement_value(
        &mut self,
        value: &ast::Expr,
        annotation: Option<&ast::Type>,
        block_tail: &mut Tail,
    ) -> Expr {
        let resumes = *block_tail == Tail::Arm && self.is_resume_call(value);
        let tail = if resumes {
            std::mem::replace(block_tail, Tail::No)
        } else {
            Tail::No
        };
        let Some(annotation) = annotation else {
            return self.expr(value, Expectation { ty: None, tail });
        };
        let ty = self.type_resolver().ty(annotation).unrefined();
        let origin = || Some((annotation.span.into(), "the type is declared here"));
        let checked = self.check_labelled(value, &ty, tail, origin);
        Expr { ty, ..checked }
    }

    fn assign(
        &mut self,
        ast::Ident { name, span: at }: &ast::Ident,
        path: &[ast::Step],
        value: &ast::Expr,
        span: Span,
    ) -> Expr {
        self.actions += 1;
        let Some(&local) = self.visible.get(name) else {
            self.unknown_variable(name, *at);
            self.update(&ERROR, path, value, None);
            return error_expr(span);
        };
        let declared = self.local_spans[local.0 as usize];
        if !self.locals[local.0 as usize].mutable {
            self.report
                .error_once(
                    Cause::Immutable(name.clone()),
                    "E_ASSIGN_IMMUTABLE",
                    *at,
                    format!("'{name}' cannot be assigned"),
                )
                .hint(format!("declare it with 'var {name} = ...'"))
                .label(declared, "declared here, without 'var'");
        } else if self.is_outside_task(local) {
            self.report
                .error(
                    "E_PAR_RACE",
                    *at,
                    format!("a task cannot assign '{name}', which is declared outside it"),
                )
                .hint("give the value as the task's result, or use an atomic or a channel")
                .label(declared, "declared here");
        }
        let read_at = self.usage(local).read_at;
        let target = self.local(local, *at);
        let usage = self.usage(local);
        (usage.read_at, usage.is_assigned) = (read_at, true);
        typed(
            ExprKind::Assign(
                local,
                Box::new(self.update(&target.ty, path, value, Some(declared))),
            ),
            Ty::Unit,
            span,
        )
    }

    fn for_loop(
        &mut self,
        pattern: &ast::Pattern,
        source: &ast::Expr,
        body: &ast::Expr,
        span: Span,
    ) -> Expr {
        let (source, over, element) = self.loop_source(source);
        let round = |this: &mut Self| {
            (
                this.pattern(pattern, &element, false),
                this.check(body, &Ty::Unit),
            )
        };
        let (pattern, body) = if over == Source::Tasks {
            self.task(round)
        } else {
            self.scoped(round)
        };
        typed(
            ExprKind::For(Box::new(ForLoop {
                pattern,
                over,
                source,
                body,
            })),
            Ty::Unit,
            span,
        )
    }

    /// The source, what sort it is, and the type of its elements.
    fn loop_source(&mut self, source: &ast::Expr) -> (Expr, Source, Ty) {
        if let ast::ExprKind::Par(lists) = &source.kind
            && let [list] = &lists[..]
        {
            let element = self.table.fresh();
            let list = self.check(list, &Ty::list(element.clone()));
            self.require(Constraint::Shared, &element, list.span);
            return (list, Source::Tasks, element);
        }
        let (source, mut performed) = self.collect_effects(|this| this.infer(source));
        let (ty, span) = (self.shallow(&source.ty), source.span);
        let mut yielded = None;
        if ["List", "View", "Chan"]
            .iter()
            .all(|name| ty.args_of(name).is_none())
        {
            performed = self.sealed(performed);
            yielded = self.take_yield(&mut performed, span);
        }
        let may_be_a_generator = performed
            .iter()
            .any(|(effect, _)| unknown_name(effect).is_some());
        self.perform_all(performed);
        if let Some(element) = yielded {
            return (source, Source::Generator, element);
        } else if let Some([element]) = ty.args_of("View") {
            return (source, Source::View, element.clone());
        } else if let Some([element]) = ty.args_of("Chan") {
            self.perform(Effect::system("conc"), span);
            return (source, Source::Channel, element.clone());
        }
        let element = self.element_type(&ty).unwrap_or_else(|| {
            let message = format!(
                "expected a list, a channel or a generator, found {}",
                self.show(&ty)
            );
            self.report
                .error("E_TYPE_MISMATCH", span, message)
                .hint("loop over '.items' of a map or set, or '.chars' of a string");
            // Its signature may have misspelt `yield`.
            if may_be_a_generator {
                self.report.make_consequence();
            }
            ERROR
        });
        (source, Source::List, element)
    }
}
