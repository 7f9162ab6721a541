//! Literals, operators, lambdas, and the dispatch on every other form of expression.

use super::constraints::Constraint;
use super::{Checker, Context, Expectation, Returns, Tail, error_expr, typed};
use crate::hir::{BinaryOp, Expr, ExprKind, LocalId};
use crate::types::{ERROR, Name, Row, Ty};
use sspur_counters::count;
use sspur_syntax::{Severity, Span, ast, counted};

fn operator(written: ast::BinaryOp) -> Option<BinaryOp> {
    use ast::BinaryOp as Written;
    Some(match written {
        Written::Or => BinaryOp::Or,
        Written::And => BinaryOp::And,
        Written::Eq => BinaryOp::Eq,
        Written::Ne => BinaryOp::Ne,
        Written::Lt => BinaryOp::Lt,
        Written::Le => BinaryOp::Le,
        Written::Gt => BinaryOp::Gt,
        Written::Ge => BinaryOp::Ge,
        Written::Add => BinaryOp::Add,
        Written::Sub => BinaryOp::Sub,
        Written::Mul => BinaryOp::Mul,
        Written::Div => BinaryOp::Div,
        Written::Rem => BinaryOp::Rem,
        Written::Pow => BinaryOp::Pow,
        Written::Range => return None,
    })
}

impl Checker<'_> {
    /// Infers the type of an expression. The expectation only guides this, so the caller must check
    /// that the result agrees with it.
    pub(super) fn expr(&mut self, expr: &ast::Expr, expect: Expectation) -> Expr {
        count!("check.expressions");
        let span = expr.span;
        match &expr.kind {
            ast::ExprKind::Int(value) => typed(ExprKind::Int(*value), Ty::Int, span),
            ast::ExprKind::Float(value) => typed(ExprKind::Float(*value), Ty::F64, span),
            ast::ExprKind::Bool(value) => typed(ExprKind::Bool(*value), Ty::Bool, span),
            ast::ExprKind::Str(text) => {
                if text.contains('{') {
                    self.suspect_format_specs(span, &[]);
                }
                typed(ExprKind::Str(text.clone()), Ty::Str, span)
            }
            ast::ExprKind::Interpolation(segments) => self.interpolation(segments, span),
            ast::ExprKind::Name(name) => self.name(name, expect, span),
            ast::ExprKind::Subject => self.underscore(self.context.subject, span),
            ast::ExprKind::Placeholder => self.underscore(self.context.placeholder, span),
            ast::ExprKind::StrayPlaceholder => self.underscore(None, span),
            ast::ExprKind::Section(body) => self.section(body, expect, span),
            ast::ExprKind::Tuple(parts) => self.tuple(parts, expect, span),
            ast::ExprKind::List(elements) => self.list(elements, expect, span),
            ast::ExprKind::Record { name, fields } => {
                self.record(name.as_ref(), fields, expect, span)
            }
            ast::ExprKind::Unary(operator, operand) => self.unary(*operator, operand, span),
            ast::ExprKind::Binary(operator, left, right) => {
                self.binary(*operator, left, right, expect, span)
            }
            ast::ExprKind::Member(member) => self.member(member, expect, span),
            ast::ExprKind::Call { callee, args } => self.call(callee, args, expect, span),
            ast::ExprKind::Instantiate { name, as_index, .. } => {
                self.indexed_name(name, as_index.as_deref(), span)
            }
            ast::ExprKind::Index { base, index } => self.index(base, index, span),
            ast::ExprKind::With { base, updates } => self.with(base, updates, expect, span),
            ast::ExprKind::Is { .. } => self.scoped(|this| this.condition(expr, false)),
            ast::ExprKind::Lambda { params, body } => self.lambda(Some(params), body, expect, span),
            ast::ExprKind::If {
                condition,
                then,
                otherwise,
            } => self.if_else(condition, then, otherwise.as_deref(), expect, span),
            ast::ExprKind::Match { subject, arms } => self.match_arms(subject, arms, expect, span),
            ast::ExprKind::Catch { body, arms } => self.catch(body, arms, expect, span),
            ast::ExprKind::Handle { body, arms } => self.handle(body, arms, expect, span),
            ast::ExprKind::Block(statements) => {
                self.scoped(|this| this.block(statements, expect, span))
            }
            ast::ExprKind::Raise(error) => self.raise(error, span),
            ast::ExprKind::Return(value) => self.return_value(value, expect, span),
            ast::ExprKind::Par(tasks) => self.par(tasks, expect, span),
            ast::ExprKind::Hole => self.hole(expect, span),
        }
    }

    fn hole(&mut self, expect: Expectation, span: Span) -> Expr {
        let ty = expect.ty.cloned().unwrap_or_else(|| self.table.fresh());
        self.require(Constraint::Hole, &ty, span);
        typed(ExprKind::Hole, ty, span)
    }

    pub(super) fn report_hole(&mut self, ty: &Ty, span: Span) {
        let message = format!("a hole of type {}", self.show(ty));
        self.report
            .add(Severity::Hole, "E_HOLE", span, message)
            .hint("holes are not filled in; the program traps if it reaches this one");
    }

    fn underscore(&mut self, local: Option<LocalId>, span: Span) -> Expr {
        if let Some(local) = local {
            return self.local(local, span);
        }
        self.report
            .error(
                "E_PLACEHOLDER",
                span,
                "this '_' belongs to no call argument, list element or 'where'",
            )
            .hint("write a lambda, as in 'x => x + 1'");
        error_expr(span)
    }

    fn interpolation(&mut self, segments: &[ast::Segment], span: Span) -> Expr {
        if segments
            .iter()
            .any(|it| matches!(it, ast::Segment::Text(text) if text.contains('{')))
        {
            self.suspect_format_specs(span, segments);
        }
        let part = |segment: &ast::Segment| match segment {
            ast::Segment::Text(text) => typed(ExprKind::Str(text.clone()), Ty::Str, span),
            ast::Segment::Value(value) => {
                let value = self.infer(value);
                self.require(Constraint::Interpolated, &value.ty, value.span);
                value
            }
        };
        typed(
            ExprKind::Text(segments.iter().map(part).collect()),
            Ty::Str,
            span,
        )
    }

    /// The expected types of the parts of a tuple of that size.
    pub(super) fn expected_parts(&self, expect: Expectation, size: usize) -> Vec<Option<Ty>> {
        match self.expected(expect) {
            Some(Ty::Tuple(parts)) if parts.len() == size => {
                parts.iter().cloned().map(Some).collect()
            }
            Some(ty) if ty.is_error() => vec![Some(ERROR); size],
            _ => vec![None; size],
        }
    }

    fn tuple(&mut self, parts: &[ast::Expr], expect: Expectation, span: Span) -> Expr {
        if parts.is_empty() {
            return typed(ExprKind::Unit, Ty::Unit, span);
        }
        let expected = self.expected_parts(expect, parts.len());
        let parts: Vec<_> = parts
            .iter()
            .zip(&expected)
            .map(|(part, ty)| {
                self.expr(
                    part,
                    Expectation {
                        ty: ty.as_ref(),
                        tail: Tail::No,
                    },
                )
            })
            .collect();
        let ty = Ty::Tuple(parts.iter().map(|part| part.ty.clone()).collect());
        typed(ExprKind::Tuple(parts), ty, span)
    }

    fn list(&mut self, elements: &[ast::Expr], expect: Expectation, span: Span) -> Expr {
        let expected = self.expected(expect).and_then(|ty| {
            if ty.is_error() {
                Some(ERROR)
            } else {
                ty.args_of("List")?.first().cloned()
            }
        });
        let mut join = self.join(Expectation {
            ty: expected.as_ref(),
            tail: Tail::No,
        });
        let elements = elements
            .iter()
            .map(|element| self.branch(&mut join, element))
            .collect();
        typed(ExprKind::List(elements), Ty::list(self.joined(join)), span)
    }

    fn unary(&mut self, operator: ast::UnaryOp, operand: &ast::Expr, span: Span) -> Expr {
        if operator == ast::UnaryOp::Not {
            return typed(
                ExprKind::Not(Box::new(self.check(operand, &Ty::Bool))),
                Ty::Bool,
                span,
            );
        }
        let operand = self.infer(operand);
        let errors = self.report.errors;
        self.require(Constraint::Negated, &operand.ty, span);
        let ty = if self.report.errors > errors {
            ERROR
        } else {
            operand.ty.clone()
        };
        typed(ExprKind::Negate(Box::new(operand)), ty, span)
    }

    fn binary(
        &mut self,
        written: ast::BinaryOp,
        left: &ast::Expr,
        right: &ast::Expr,
        expect: Expectation,
        span: Span,
    ) -> Expr {
        let Some(operator) = operator(written) else {
            let (from, to) = (self.check(left, &Ty::Int), self.check(right, &Ty::Int));
            return typed(
                ExprKind::Range(Box::new(from), Box::new(to)),
                Ty::list(Ty::Int),
                span,
            );
        };
        if operator == BinaryOp::And {
            return self.scoped(|this| this.conjunction(left, right, false, span));
        }
        let is_arithmetic = matches!(
            operator,
            BinaryOp::Add
                | BinaryOp::Sub
                | BinaryOp::Mul
                | BinaryOp::Div
                | BinaryOp::Rem
                | BinaryOp::Pow
        );
        let left = match operator {
            BinaryOp::Or => self.check(left, &Ty::Bool),
            // The elements of `[a] + [b]` may need the expected type; numbers never do.
            BinaryOp::Add
                if expect
                    .ty
                    .is_some_and(|ty| self.table.shallow(ty).args_of("List").is_some()) =>
            {
                self.expr(
                    left,
                    Expectation {
                        tail: Tail::No,
                        ..expect
                    },
                )
            }
            _ => self.infer(left),
        };
        let (right, is_sound) = self.right_operand(written, &left, right, span);
        let ty = match (is_arithmetic, is_sound) {
            (true, true) => left.ty.clone(),
            (true, false) => ERROR,
            (false, _) => Ty::Bool,
        };
        typed(
            ExprKind::Binary(operator, Box::new(left), Box::new(right)),
            ty,
            span,
        )
    }

    /// Checks the right operand, and that the operator applies. Also returns whether all is well.
    fn right_operand(
        &mut self,
        operator: ast::BinaryOp,
        left: &Expr,
        right: &ast::Expr,
        span: Span,
    ) -> (Expr, bool) {
        let constraint = match operator {
            ast::BinaryOp::Or => return (self.check(right, &Ty::Bool), true),
            ast::BinaryOp::Eq | ast::BinaryOp::Ne => Constraint::Compared,
            _ => Constraint::Operator(operator),
        };
        if matches!(
            left.kind,
            ExprKind::Binary(
                BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge,
                ..
            )
        ) && matches!(
            operator,
            ast::BinaryOp::Lt | ast::BinaryOp::Le | ast::BinaryOp::Gt | ast::BinaryOp::Ge
        ) {
            self.report
                .error("E_TYPE_MISMATCH", span, "comparisons do not chain")
                .hint("write 'a < b and b < c'");
            return (self.check(right, &ERROR), false);
        }
        let errors = self.report.errors;
        // If the left operand lacks the operator, that is the mistake, whatever the right one is.
        let mut later = Some(constraint);
        if let Some(constraint) = later
            .take_if(|it| matches!(it, Constraint::Operator(_)) && !self.table.is_unbound(&left.ty))
        {
            self.require(constraint, &left.ty, span);
        }
        let expected = if self.report.errors > errors {
            &ERROR
        } else {
            &left.ty
        };
        let right = self.check(right, expected);
        if let Some(constraint) = later {
            self.require(constraint, &left.ty, span);
        }
        // After `var total = 0` and `total + 1.5`, the likely mistake is the type of `total`.
        if let ExprKind::Local(local) = left.kind
            && self.report.errors > errors
            && self.locals[local.0 as usize].mutable
            && matches!(
                (self.table.shallow(&left.ty), self.table.shallow(&right.ty)),
                (Ty::Int, Ty::F64)
            )
        {
            self.locals[local.0 as usize].ty = ERROR;
        }
        (right, self.report.errors == errors)
    }

    fn index(&mut self, base: &ast::Expr, index: &ast::Expr, span: Span) -> Expr {
        let base = self.infer(base);
        if let Some(element) = self.element_type(&base.ty) {
            let index = self.check(index, &Ty::Int);
            return typed(
                ExprKind::Index(Box::new(base), Box::new(index)),
                element,
                span,
            );
        }
        let of_trait = Name::builtin("Index");
        if self.has_declared_impl(&base.ty, &of_trait)
            && let Some(method) = self.trait_method(&of_trait, "index")
        {
            return self.call_method(
                method,
                base,
                &super::call::CallSite::plain(
                    "index",
                    std::slice::from_ref(index),
                    Expectation::ANY,
                    span,
                ),
            );
        }

        let message = format!("{} cannot be indexed", self.show(&base.ty));
        let cause = self.cause_of_missing_impl(&base.ty, Some("Index"), &message);
        let error = match self.table.shallow(&base.ty) {
            Ty::Named(..) | Ty::Param(_) => {
                self.report.error_once(cause, "E_OPERATOR", span, message)
            }
            _ => self.report.error("E_OPERATOR", span, message),
        };
        match self.table.shallow(&base.ty) {
            Ty::Named(..) | Ty::Param(_) => {
                error.hint("indexing a program's own type takes an impl of Index")
            }
            _ => error.hint("only lists can be indexed; strings and maps have '.get'"),
        };
        self.check_for_errors(std::slice::from_ref(index));
        error_expr(span)
    }

    /// The type of the elements, if `ty` is a list. An unknown type becomes one.
    pub(super) fn element_type(&mut self, ty: &Ty) -> Option<Ty> {
        if let Ty::Unknown(_) = self.table.shallow(ty) {
            let element = self.table.fresh();
            self.table.unify(ty, &Ty::list(element.clone()));
            return Some(element);
        }
        self.table.shallow(ty).args_of("List")?.first().cloned()
    }

    fn section(&mut self, body: &ast::Expr, expect: Expectation, span: Span) -> Expr {
        match self.expected(expect) {
            Some(ty) if !matches!(ty, Ty::Function(_)) && !ty.is_error() => {
                let message = format!(
                    "'_' makes this argument a function, but {} is expected",
                    self.show(&ty)
                );
                self.report.error("N_FOREIGN", span, message).hint(
                    "'_' belongs to the innermost call; write a lambda, as in 'xs.map(x => f(x))'",
                );
                error_expr(span)
            }
            _ => self.lambda(None, body, expect, span),
        }
    }

    /// With no `params`, the one parameter is `_`.
    fn lambda(
        &mut self,
        params: Option<&[ast::LambdaParam]>,
        body: &ast::Expr,
        expect: Expectation,
        span: Span,
    ) -> Expr {
        let count = params.map_or(1, <[_]>::len);
        let not_a_function = self
            .expected(expect)
            .filter(|ty| !matches!(ty, Ty::Function(_)) && !ty.is_error());
        let (expected, is_error) = match self.expected(expect) {
            Some(Ty::Function(function)) if function.params.len() == count => {
                (Some(function), false)
            }
            Some(Ty::Function(function)) => {
                let message = format!(
                    "expected a function of {}, found one of {count}",
                    counted(function.params.len(), "parameter")
                );
                let diagnostic = self.report.error("E_ARITY", span, message);
                if function.params.len() == 1 && count > 1 {
                    diagnostic
                        .hint("parameters are not patterns; take one pair and use '.0' and '.1'");
                }
                (None, true)
            }
            other => (None, other.is_some()),
        };
        let context = Context {
            resume: None,
            ..self.returning(Returns::Lambda)
        };
        let ((locals, result, body), performed) = self.within(context, |this| {
            let given = |at: usize| {
                expected
                    .as_ref()
                    .map(|function| function.params[at].clone())
                    .or(is_error.then_some(ERROR))
            };
            let locals: Vec<_> = (0..count)
                .map(|at| this.lambda_param(params.map(|params| &params[at]), given(at), span))
                .collect();
            this.collect_effects(|this| {
                match expected
                    .as_ref()
                    .map(|function| &function.result)
                    .filter(|ty| !this.table.is_unbound(ty))
                {
                    Some(result) => (
                        locals,
                        result.clone(),
                        this.check_in(body, result, Tail::Lambda),
                    ),
                    None => {
                        let body = this.expr(
                            body,
                            Expectation {
                                ty: None,
                                tail: Tail::Lambda,
                            },
                        );
                        (locals, body.ty.clone(), body)
                    }
                }
            })
        });
        let row = Row {
            effects: performed.iter().map(|(effect, _)| effect.clone()).collect(),
        };
        let excess = expected
            .as_ref()
            .and_then(|function| self.table.excess(&row, &function.row));
        if let Some(effect) = &excess {
            let at = performed
                .iter()
                .find(|(other, _)| other == effect)
                .map_or(span, |(_, at)| *at);
            let message = format!(
                "this function performs '{}', which is not allowed here",
                self.show_effect(effect)
            );
            self.report.error("E_EFFECT_NOT_ALLOWED", at, message);
        }
        let param_types = locals
            .iter()
            .map(|local| self.locals[local.0 as usize].ty.clone())
            .collect();
        let ty = match (is_error, excess) {
            (true, _) => {
                if let Some(expected) = not_a_function {
                    self.mismatch(&Ty::function(param_types, result, row), &expected, span);
                }
                ERROR
            }
            (false, Some(_)) => Ty::function(param_types, result, Row::default()),
            (false, None) => Ty::function(param_types, result, row),
        };
        typed(
            ExprKind::Lambda {
                params: locals,
                body: Box::new(body),
            },
            ty,
            span,
        )
    }

    fn lambda_param(
        &mut self,
        written: Option<&ast::LambdaParam>,
        given: Option<Ty>,
        span: Span,
    ) -> LocalId {
        let annotated = written
            .and_then(|param| param.ty.as_ref())
            .map(|ty| self.type_resolver().ty(ty).unrefined());
        let ty = annotated.or(given).unwrap_or_else(|| self.table.fresh());
        match written {
            Some(param) => {
                let local = self.bind(&param.name.name, ty, param.name.span);
                self.expect_use(local, "parameter");
                local
            }
            None => {
                let local = self.new_local(&"_".into(), ty, false, span);
                self.context.placeholder = Some(local);
                local
            }
        }
    }
}
