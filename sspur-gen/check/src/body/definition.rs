//! The entry points: a function's body, a test, a clause.

use super::mismatch::has_general_hint;
use super::{Checker, Context, Expectation, Returns, Tail};
use crate::analyses::generic_calls::GenericOwner;
use crate::hir::interface::{Generic, Shape, Signature, TypeDef};
use crate::hir::visit::Visitor;
use crate::hir::{Body, Contract, Expr};
use crate::types::{Effect, Ty, TypeScope, Zonker};
use smol_str::SmolStr;
use sspur_syntax::{Span, ast};
use std::iter::repeat;

/// The label of a mismatch with a result type that is left out.
pub(super) const NO_RESULT_TYPE: &str = "declared with no result type";

/// What follows a function's header.
#[derive(Clone, Copy)]
pub(crate) enum FunctionBody<'f> {
    Body(&'f ast::Expr),
    Table(&'f [ast::RuleRow]),
}

/// The checked clauses of one header.
pub(crate) struct Clauses {
    /// One for each parameter.
    on_params: Vec<Option<Contract>>,
    pre: Vec<Contract>,
    post: Vec<Contract>,
}

/// What a clause can see.
#[derive(Clone, Copy)]
pub(super) enum ClauseScope<'s> {
    Subject(&'s Ty),
    Parameters(&'s Signature),
    Result(&'s Signature),
}

impl ClauseScope<'_> {
    pub fn count(self) -> usize {
        match self {
            ClauseScope::Subject(_) => 1,
            ClauseScope::Parameters(signature) => signature.params.len(),
            ClauseScope::Result(signature) => signature.params.len() + 1,
        }
    }
}

impl Clauses {
    pub(super) fn of(
        header: &ast::Header,
        signature: &Signature,
        mut check: impl FnMut(&ast::Expr, ClauseScope) -> Contract,
    ) -> Clauses {
        let params = header.params.iter().zip(&signature.params);
        Clauses {
            on_params: params
                .map(|(written, param)| {
                    Some(check(
                        written.refinement.as_ref()?,
                        ClauseScope::Subject(&param.ty),
                    ))
                })
                .collect(),
            pre: header
                .pres
                .iter()
                .map(|clause| check(clause, ClauseScope::Parameters(signature)))
                .collect(),
            post: header
                .posts
                .iter()
                .map(|clause| check(clause, ClauseScope::Result(signature)))
                .collect(),
        }
    }

    /// In the order in which [`Self::of`] checked them.
    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Contract> {
        self.on_params
            .iter_mut()
            .flatten()
            .chain(&mut self.pre)
            .chain(&mut self.post)
    }

    pub fn put_into(self, signature: &mut Signature) {
        signature
            .params
            .iter_mut()
            .zip(self.on_params)
            .for_each(|(param, clause)| param.clause = clause);
        signature.pre = self.pre;
        signature.post = self.post;
    }
}

/// Replaces each inference variable in a finished body by the type that it was bound to.
struct WriteBack<'a> {
    zonker: Zonker<'a>,
    too_large_at: Option<Span>,
}

impl Visitor for WriteBack<'_> {
    fn ty(&mut self, ty: &mut Ty, span: Span) {
        if !matches!(ty, Ty::Int | Ty::F64 | Ty::Bool | Ty::Str | Ty::Unit) {
            self.zonker.zonk_in_place(ty);
        }
        if self.zonker.too_large() {
            self.too_large_at.get_or_insert(span);
        }
    }
}

struct SpanEraser;

impl Visitor for SpanEraser {
    fn span(&mut self, span: &mut Span) {
        *span = Span::default();
    }
}

impl<'a> Checker<'a> {
    /// Moves on to another definition. `owner` names it if calls give it type arguments.
    pub fn enter(
        &mut self,
        name: &SmolStr,
        scope: TypeScope,
        generics: &'a [Generic],
        owner: Option<GenericOwner>,
    ) {
        self.report.def = Some(name.clone());
        (self.scope, self.generics, self.owner) = (scope, generics, owner);
    }

    /// Checks one body or clause, with inference variables of its own.
    fn body(&mut self, check: impl FnOnce(&mut Self) -> Expr) -> Body {
        self.table.clear();
        let (first_diagnostic, first_use) = (self.report.found.len(), self.generic_uses.len());
        let errors = self.report.errors;
        let expr = self.scoped(check);
        self.solve_deferred();
        self.finish_trace();
        self.report_suspicions(self.report.errors == errors);
        let mut zonker = self.table.final_zonker();
        for each in &mut self.generic_uses[first_use..] {
            zonker.zonk_in_place(&mut each.ty);
        }
        let mut body = Body {
            locals: std::mem::take(&mut self.locals),
            expr,
        };
        let mut write_back = WriteBack {
            zonker,
            too_large_at: None,
        };
        write_back.body(&mut body);
        if let Some(span) = write_back.too_large_at {
            self.report.found.truncate(first_diagnostic);
            self.report.too_large(span);
        }
        body
    }

    pub fn function(
        &mut self,
        header: &ast::Header,
        signature: &Signature,
        code: FunctionBody,
        warn_unused: bool,
    ) -> Body {
        self.body(|this| {
            let errors = this.report.errors;
            let (expr, performed) = this.function_code(header, signature, code);
            this.solve_deferred();
            let performed = this.without_impossible_errors(performed, &signature.row);
            this.compare_row(
                header,
                &signature.row,
                performed,
                warn_unused && this.report.errors == errors,
            );
            expr
        })
    }

    /// Checks a function's body or a rule's table. Its parameters become the next locals.
    pub(super) fn function_code(
        &mut self,
        header: &ast::Header,
        signature: &Signature,
        code: FunctionBody,
    ) -> (Expr, Vec<(Effect, Span)>) {
        let (result, origin) = match &header.result {
            Some(written) => (
                signature.result.unrefined(),
                (written.span, "the result type is declared here"),
            ),
            None => (Ty::Unit, (header.name.span, NO_RESULT_TYPE)),
        };
        // A trait fixes the parameters of its methods, and a contract or a rule's table has uses for
        // them that are not in the body.
        let is_free = matches!(self.owner, Some(GenericOwner::Function(_)))
            && matches!(code, FunctionBody::Body(_))
            && header.pres.is_empty()
            && header.posts.is_empty();
        self.within(
            self.returning(Returns::Function(result.clone(), Some(origin))),
            |this| {
                let first = this.next_local();
                this.bind_parameters(signature, header.params.iter().map(|param| param.name.span));
                if is_free {
                    this.expect_use(first, "parameter");
                }
                this.collect_effects(|this| match code {
                    FunctionBody::Body(body) if header.result.is_none() => {
                        this.check_without_result(body, origin.0)
                    }

                    FunctionBody::Body(body) => {
                        this.check_labelled(body, &result, Tail::No, || {
                            Some((origin.0.into(), origin.1))
                        })
                    }
                    FunctionBody::Table(rows) => this.rule(header, rows, &result),
                })
            },
        )
    }

    fn check_without_result(&mut self, body: &ast::Expr, name: Span) -> Expr {
        let first = self.report.found.len();
        let checked = self.check(body, &Ty::Unit);
        for mismatch in self.mismatches_of(body, first) {
            if has_general_hint(mismatch) {
                mismatch
                    .hint("declare a result type with '->', or discard the value with '_ = ...'");
            }
            mismatch.label(name, NO_RESULT_TYPE);
        }
        checked
    }

    fn bind_parameters(&mut self, signature: &Signature, spans: impl Iterator<Item = Span>) {
        for (param, span) in signature.params.iter().zip(spans) {
            self.bind(&param.name, param.ty.unrefined(), span);
        }
    }

    /// Checks a test or an `ex` clause. Also returns whether it reaches outside the program.
    pub fn test(&mut self, name: &SmolStr, expr: &ast::Expr) -> (Body, bool) {
        self.enter(name, TypeScope::default(), &[], None);
        let mut impure = false;
        let body = self.body(|this| {
            let (checked, performed) = this.test_code(expr);
            let reaches_out = |effect: &Effect| matches!(effect, Effect::System(name) if name != "div" && name != "conc");
            impure = this.sealed(performed).iter().any(|(effect, _)| reaches_out(effect));
            checked
        });
        (body, impure)
    }

    pub(super) fn test_code(&mut self, expr: &ast::Expr) -> (Expr, Vec<(Effect, Span)>) {
        let first = self.report.found.len();
        let context = self.returning(Returns::Function(Ty::Bool, None));
        let checked = self.within(context, |this| {
            this.collect_effects(|this| this.check(expr, &Ty::Bool))
        });
        if let ast::ExprKind::Catch { body, .. } = &expr.kind
            && let Some(found) = self
                .report
                .found
                .get_mut(first)
                .filter(|found| found.code == "E_TYPE_MISMATCH" && found.span == body.span)
        {
            found.code = "N_FOREIGN".into();
            found.msg = format!(
                "a test that is a 'catch' needs a Bool inside it: {}",
                found.msg
            );
            found.hint("put the comparison inside, as in 'catch f(x) == 1', and give each arm true or false");
        }
        checked
    }

    pub fn clauses(&mut self, header: &ast::Header, signature: &Signature) -> Clauses {
        Clauses::of(header, signature, |clause, scope| {
            self.contract(clause, scope)
        })
    }

    /// The clause of an alias, or the clauses of all the fields of all the variants.
    pub fn type_clauses(
        &mut self,
        written: &ast::TypeDef,
        definition: &'a TypeDef,
    ) -> Vec<Option<Contract>> {
        self.enter(
            &written.name.name,
            TypeScope::of(&written.generics),
            &definition.generics,
            None,
        );
        let clauses: Vec<_> = match &written.body {
            ast::TypeBody::Record(fields) => fields.iter().map(|field| &field.refinement).collect(),
            ast::TypeBody::Sum(variants) => variants
                .iter()
                .flat_map(|variant| &variant.fields)
                .map(|field| &field.refinement)
                .collect(),
            ast::TypeBody::Alias { refinement, .. } => vec![refinement],
            ast::TypeBody::Newtype(_) | ast::TypeBody::BareName(_) => Vec::new(),
        };
        let types = match &definition.shape {
            Shape::Alias { target, .. } => vec![target],
            shape => shape.parts().collect(),
        };
        clauses
            .into_iter()
            .zip(types)
            .map(|(clause, ty)| Some(self.contract(clause.as_ref()?, ClauseScope::Subject(ty))))
            .collect()
    }

    fn contract(&mut self, clause: &ast::Expr, scope: ClauseScope) -> Contract {
        let mut body = self.body(|this| this.clause(clause, scope));
        SpanEraser.body(&mut body);
        Contract {
            text: sspur_syntax::print::clause(clause),
            body,
        }
    }

    /// Checks one clause. The names that it may use become the next locals.
    pub(super) fn clause(&mut self, clause: &ast::Expr, scope: ClauseScope) -> Expr {
        let context = Context {
            task_start: self.context.task_start,
            ..Context::default()
        };
        let (expr, performed) = self.within(context, |this| {
            match scope {
                ClauseScope::Subject(ty) => {
                    this.context.subject =
                        Some(this.new_local(&"_".into(), ty.unrefined(), false, clause.span))
                }
                ClauseScope::Parameters(signature) => {
                    this.bind_parameters(signature, repeat(clause.span))
                }
                ClauseScope::Result(signature) => {
                    this.bind_parameters(signature, repeat(clause.span));
                    this.bind(&"r".into(), signature.result.unrefined(), clause.span);
                }
            }
            this.collect_effects(|this| this.expr(clause, Expectation::of(&Ty::Bool)))
        });
        self.subtype(&expr.ty, &Ty::Bool, expr.span);
        if let Some((effect, span)) = self.sealed(performed).first() {
            let message = format!(
                "a contract must be pure, but this performs '{}'",
                self.show_effect(effect)
            );
            self.report.error("E_IMPURE_CONTRACT", *span, message);
        }
        expr
    }
}
