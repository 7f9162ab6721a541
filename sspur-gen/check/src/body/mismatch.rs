//! Reports that a type is not the expected one, and points to where the expectation came from.

use super::{Checker, Tail};
use crate::hir::Expr;
use crate::types::Ty;
use rustc_hash::FxHashSet;
use sspur_syntax::{Diagnostic, Place, Span, ast};

const MISMATCH: &str = "E_TYPE_MISMATCH";

impl Checker<'_> {
    #[cold]
    pub(super) fn mismatch(&mut self, actual: &Ty, expected: &Ty, span: Span) {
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
            (Ty::Unit, _) => error.hint("discard the value with '_ = ...'"),
            (expected, actual)
                if actual.args_of("Opt").is_some() && expected.args_of("Opt").is_none() =>
            {
                error.hint("take the value out with 'match' or '.or(default)'")
            }
            _ => error,
        };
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
