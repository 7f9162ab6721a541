//! The two arguments that no signature can describe: the parameters of SQL, and a server's handler.

use super::{Checker, Context, Expectation, typed};
use crate::analyses::generic_calls::GenericTarget;
use crate::hir::interface::Shape;
use crate::hir::{Expr, ExprKind};
use crate::types::{Contents, Effect, Row, Ty};
use sspur_library::BuiltinId;
use sspur_syntax::{Span, ast};

/// Whether the built-in's last argument is the values for the `?`s of its SQL.
pub(super) fn takes_sql_parameters(id: BuiltinId) -> bool {
    matches!(
        sspur_library::get(id).name(),
        "db.exec" | "db.query" | "db.one" | "db.opt"
    )
}

impl Checker<'_> {
    /// Checks the last argument of a built-in, if it is one of those two.
    pub(super) fn service_argument(
        &mut self,
        id: BuiltinId,
        written: &ast::Expr,
        param: &Ty,
    ) -> Option<Expr> {
        if takes_sql_parameters(id) {
            Some(self.sql_parameters(written, param))
        } else {
            sspur_library::get(id)
                .takes_handler()
                .then(|| self.request_handler(written, param))
        }
    }

    pub(super) fn no_sql_parameters(&mut self, param: &Ty, span: Span) -> Expr {
        self.subtype(&Ty::Unit, param, span);
        typed(ExprKind::Unit, Ty::Unit, span)
    }

    /// A list literal becomes a tuple, so that each element has a type of its own.
    fn sql_parameters(&mut self, written: &ast::Expr, param: &Ty) -> Expr {
        let parameters = match &written.kind {
            ast::ExprKind::List(elements) if elements.is_empty() => {
                return self.no_sql_parameters(param, written.span);
            }
            ast::ExprKind::List(elements) => {
                let elements: Vec<_> = elements
                    .iter()
                    .map(|it| self.expr(it, Expectation::ANY))
                    .collect();
                for element in &elements {
                    self.require_column_type(&element.ty, element.span);
                }
                let ty = Ty::Tuple(elements.iter().map(|it| it.ty.clone()).collect());
                typed(ExprKind::Tuple(elements), ty, written.span)
            }
            _ => {
                let list = self.expr(written, Expectation::ANY);
                let element = self.table.fresh();
                if self.table.unify(&list.ty, &Ty::list(element.clone())) {
                    self.require_column_type(&element, list.span);
                } else {
                    let message = format!(
                        "the parameters of SQL are a list, not {}",
                        self.show(&list.ty)
                    );
                    self.report
                        .error("E_SQL_PARAM", list.span, message)
                        .hint("write one value for each '?' in brackets, as in [name, 3]");
                }
                list
            }
        };
        self.subtype(&parameters.ty, param, parameters.span);
        parameters
    }

    fn require_column_type(&mut self, ty: &Ty, span: Span) {
        if !self.table.zonk(ty).any(&mut Ty::is_error) {
            self.note_use(
                GenericTarget::Builtin(Contents::NOT_SQL_PARAMETER),
                ty,
                span,
            );
        }
    }

    /// The handler runs as many tasks at once, and its errors become responses.
    fn request_handler(&mut self, written: &ast::Expr, param: &Ty) -> Expr {
        let Ty::Function(wanted) = param else {
            unreachable!("a handler is a function")
        };
        let with_row = |row| Ty::function(wanted.params.to_vec(), wanted.result.clone(), row);
        let row = self.table.fresh_row();
        let context = Context {
            task_start: Some(self.next_local()),
            ..self.context.clone()
        };
        let errors = self.report.errors;
        let handler = self.within(context, |this| this.check(written, &with_row(row.clone())));
        let span = handler.span;
        if self.report.errors == errors
            && !matches!(
                handler.kind,
                ExprKind::Lambda { .. } | ExprKind::Callable(_)
            )
        {
            self.report
                .error(
                    "E_PAR_SHARE",
                    span,
                    "requests are handled side by side, so they cannot share this function",
                )
                .hint("give the name of a top-level function, or write a lambda here");
        }
        let performed = row
            .effects
            .into_iter()
            .map(|effect| (effect, span))
            .collect();
        let (mut effects, mut untagged) = (Vec::new(), Vec::new());
        for (effect, _) in self.sealed(performed) {
            match effect {
                Effect::Fail(ty) if self.is_sum(&ty) || self.table.is_unbound(&ty) => {}
                Effect::Fail(ty) => untagged.push(self.show(&ty)),
                Effect::Log | Effect::System(_) => effects.push(effect),
                _ => {
                    let message = format!(
                        "'{}' cannot leave a request's handler",
                        self.show_effect(&effect)
                    );
                    self.report
                        .error("E_SERVE_EFFECT", span, message)
                        .hint("handle it inside the handler");
                }
            }
        }
        if let [first, second, ..] = &untagged[..] {
            let message = format!(
                "the handler raises both {first} and {second}, which a client could not tell apart"
            );
            self.report
                .error("E_SERVE_TYPE", span, message)
                .hint("make them variants of a sum");
        }
        self.subtype(&with_row(Row { effects }), param, span);
        handler
    }

    fn is_sum(&self, ty: &Ty) -> bool {
        let Ty::Named(name, _) = self.shallow(ty) else {
            return false;
        };
        self.names
            .type_def(&name)
            .is_some_and(|it| matches!(it.shape, Shape::Sum(_)))
    }

    /// The rules for a handler can be checked only at a call.
    pub(super) fn refuse_server_as_value(&mut self, id: BuiltinId, span: Span) {
        if sspur_library::get(id).takes_handler() {
            let message = format!(
                "'{}' cannot be used as a value",
                sspur_library::get(id).name()
            );
            self.report
                .error("E_PAR_SHARE", span, message)
                .hint("call it, with its handler");
        }
    }
}
