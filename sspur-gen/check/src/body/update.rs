//! Updates along a path of fields and positions: `with`, and assignments.

use super::record_index::RecordScope;
use super::{Checker, Expectation, Tail, typed};
use crate::hir::{Expr, ExprKind, Step, Update};
use crate::types::{ERROR, Ty};
use sspur_syntax::{Span, ast};

impl Checker<'_> {
    pub(super) fn with(
        &mut self,
        base: &ast::Expr,
        updates: &[ast::Update],
        expect: Expectation,
        span: Span,
    ) -> Expr {
        let base = self.expr(
            base,
            Expectation {
                tail: Tail::No,
                ..expect
            },
        );
        if let Some(expected) = expect.ty.filter(|_| self.table.is_unbound(&base.ty)) {
            self.table.unify(&base.ty, expected);
        }
        let ty = base.ty.clone();
        let updates = updates
            .iter()
            .map(|update| self.update(&ty, &update.path, &update.value, None))
            .collect();
        typed(ExprKind::With(Box::new(base), updates), ty, span)
    }

    /// `variable` is where the base is declared, if this is an assignment.
    pub(super) fn update(
        &mut self,
        base: &Ty,
        path: &[ast::Step],
        value: &ast::Expr,
        variable: Option<Span>,
    ) -> Update {
        let mut record = None;
        let mut ty = base.clone();
        let mut steps = Vec::with_capacity(path.len());
        for step in path {
            ty = match step {
                ast::Step::Field(field) => {
                    let found = self.updated_field(&ty, field);
                    record = self.record_of(&ty);
                    let (at, inner) = found.unwrap_or((0, ERROR));
                    steps.push(Step::Field(at));
                    inner
                }
                ast::Step::Index(index) => {
                    steps.push(Step::Index(self.check(index, &Ty::Int)));
                    self.element_type(&ty)
                        .unwrap_or_else(|| self.bad_path(&ty, "a list", index.span))
                }
            };
        }
        let origin = || match steps.last() {
            Some(Step::Field(at)) => Some(record?.field_origin(*at)),
            _ => Some((variable?.into(), "the variable is declared here")),
        };
        let value = self.check_labelled(value, &ty, Tail::No, origin);
        Update { path: steps, value }
    }

    fn updated_field(&mut self, ty: &Ty, field: &ast::Ident) -> Option<(u32, Ty)> {
        self.infer_from_field(ty, &field.name, RecordScope::OwnAndImported);
        self.infer_from_field(ty, &field.name, RecordScope::Dependencies);
        let Some(record) = self.record_of(ty) else {
            self.bad_path(ty, "a record", field.span);
            return None;
        };
        self.known_field(&record, field)?;
        self.record_field(ty, &field.name)
    }

    fn bad_path(&mut self, ty: &Ty, wanted: &str, span: Span) -> Ty {
        if !self.table.shallow(ty).is_error() {
            let message = format!(
                "this step of the update needs {wanted}, found {}",
                self.show(ty)
            );
            self.report
                .error("E_WITH_PATH", span, message)
                .hint("an update goes through record fields and list positions only");
        }
        ERROR
    }
}
