//! Reports that a type is not the expected one, and points to where the expectation came from.

use super::call::{CallSite, Callable, Instance};
use super::{Checker, Tail};
use crate::hir::{BinaryOp, Expr, ExprKind};
use crate::types::{ERROR, Ty, TypeFolder};
use rustc_hash::FxHashSet;
use sspur_syntax::{Diagnostic, Place, Span, ast};

const MISMATCH: &str = "E_TYPE_MISMATCH";
const DISCARD: &str =
    "values never change in place; keep the result with ':=', or discard it with '_ = ...'";

/// Whether the hint of a mismatch with `Unit` is the general one, which its context may improve.
pub(super) fn has_general_hint(mismatch: &Diagnostic) -> bool {
    mismatch.hint.as_deref() == Some(DISCARD)
}

impl Checker<'_> {
    #[cold]
    pub(super) fn wrong_value(&mut self, value: &Expr, expected: &Ty) {
        let is_statement = *self.table.shallow(expected) == Ty::Unit;
        let error = self.mismatch(&value.ty, expected, value.span);
        if is_statement && matches!(value.kind, ExprKind::Binary(BinaryOp::Eq, ..)) {
            error.hint("'==' only compares; to assign, write ':='");
        }
    }

    #[cold]
    pub(super) fn mismatch(&mut self, actual: &Ty, expected: &Ty, span: Span) -> &mut Diagnostic {
        let message = format!(
            "expected {}, found {}",
            self.show(expected),
            self.show(actual)
        );
        let error = self.report.error(MISMATCH, span, message);
        match (self.table.shallow(expected), self.table.shallow(actual)) {
            (Ty::F64, Ty::Int) => error.hint("convert with '.to_f64'"),
            (Ty::Int, Ty::F64) => {
                error.hint("convert with '.round', '.floor', '.ceil' or '.trunc'")
            }
            (Ty::Str, Ty::Int | Ty::F64 | Ty::Bool) => error.hint("convert with '.str'"),
            (expected, Ty::Function(function))
                if function.params.is_empty() && function.result == *expected =>
            {
                error.hint("naming a function does not call it; add the parentheses")
            }
            (Ty::Unit, _) => error.hint(DISCARD),
            (expected, actual)
                if actual.args_of("Opt").is_some() && expected.args_of("Opt").is_none() =>
            {
                error.hint("take the value out with 'match' or '.or(default)'")
            }
            _ => error,
        }
    }

    /// Keeps the errors in a call's arguments, from the `first` diagnostic on, from causing others.
    /// Gives a type to replace that of the call, if it cannot be trusted.
    #[cold]
    pub(super) fn after_bad_arguments(
        &mut self,
        callee: &Callable,
        instance: &Instance,
        args: &[Expr],
        first: usize,
        site: &CallSite,
    ) -> Option<Ty> {
        let params = callee
            .signature()
            .params
            .iter()
            .map(|param| instance.substitution().apply(&param.ty));
        let wrong: Vec<_> = args
            .iter()
            .zip(params)
            .filter(|(arg, param)| !self.table.could_unify(&arg.ty, param))
            .collect();
        let is_list_add = site.name == "add" && args[0].ty.args_of("List").is_some();
        match (&wrong[..], &mut self.report.found[first..]) {
            ([(a, for_a), (b, for_b)], [earlier, _])
                if self.table.could_unify(&a.ty, for_b) && self.table.could_unify(&b.ty, for_a) =>
            {
                earlier.hint("two arguments seem to be in the wrong order");
                self.report.found.pop();
            }
            ([_], [only]) if is_list_add && matches!(callee, Callable::Method(_)) => {
                only.hint("'add' joins two lists; 'push' adds one element");
            }
            _ => {}
        }
        self.give_up_on(&instance.types);
        // With a `_` that belongs further out, the call was meant to be a function.
        let mut written = site.args.iter().rev().zip(args.iter().rev());
        written
            .any(|(written, arg)| {
                matches!(written.kind, ast::ExprKind::Section(_)) && arg.ty.is_error()
            })
            .then_some(ERROR)
    }

    /// After an error, keeps those of `types` that it has left unknown from causing more.
    pub(super) fn give_up_on(&mut self, types: &[Ty]) {
        for ty in types {
            if self.table.is_unbound(ty) {
                self.table.unify(ty, &ERROR);
            }
        }
    }

    /// Checks `expr` against `ty`. A mismatch gets a label at `origin`, where that type comes from.
    pub(super) fn check_labelled(
        &mut self,
        expr: &ast::Expr,
        ty: &Ty,
        tail: Tail,
        origin: impl FnOnce() -> Option<(Place, &'static str)>,
    ) -> Expr {
        let first = self.report.found.len();
        let checked = self.check_in(expr, ty, tail);
        if self.report.found.len() > first
            && let Some((place, text)) = origin()
        {
            for mismatch in self.mismatches_of(expr, first) {
                mismatch.label(place.clone(), text);
            }
        }
        checked
    }

    /// The mismatches of the value of `expr` that have no label, from the `first` diagnostic on.
    pub(super) fn mismatches_of<'s>(
        &'s mut self,
        expr: &ast::Expr,
        first: usize,
    ) -> impl Iterator<Item = &'s mut Diagnostic> + use<'s> {
        let is_open = |found: &Diagnostic| found.code == MISMATCH && found.label.is_none();
        let (recent, mut values) = (&mut self.report.found[first..], FxHashSet::default());
        if recent.iter().any(is_open) {
            value_spans(expr, &mut values);
        }
        recent
            .iter_mut()
            .filter(move |found| is_open(found) && values.contains(&found.span))
    }
}

/// The spans of `expr` and of the branches that can give its value. An expected type is handed
/// down to those branches, so that is where a mismatch with it is reported.
fn value_spans(expr: &ast::Expr, spans: &mut FxHashSet<Span>) {
    sspur_counters::count!("check.label_spans");
    spans.insert(expr.span);
    match &expr.kind {
        ast::ExprKind::If {
            then,
            otherwise: Some(otherwise),
            ..
        } => {
            value_spans(then, spans);
            value_spans(otherwise, spans);
        }
        ast::ExprKind::Match { arms, .. } | ast::ExprKind::Catch { arms, .. } => {
            arms.iter().for_each(|arm| value_spans(&arm.body, spans))
        }
        ast::ExprKind::Block(statements) => match statements.last() {
            Some(ast::Statement {
                kind: ast::StatementKind::Expr(last),
                ..
            }) => value_spans(last, spans),
            last => spans.extend(last.map(|statement| statement.span)),
        },
        _ => {}
    }
}
