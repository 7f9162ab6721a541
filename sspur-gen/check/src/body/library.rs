//! The rules that hold only for the library's namespaces and for its own records and sums.

use super::{Checker, Expectation, typed};
use crate::hir::interface::Slot;
use crate::hir::{Call, Callee, Expr, ExprKind};
use crate::resolve::{PRELUDE, builtins};
use crate::types::Ty;
use smol_str::SmolStr;
use sspur_library::BuiltinId;
use sspur_syntax::{Namespace, Span, ast};
use std::sync::Arc;

fn is_bytes(ty: &Ty) -> bool {
    ty.args_of("Bytes").is_some()
}

/// Whether the argument at `position` in a call of this built-in may be converted.
pub(super) fn converts(id: BuiltinId, position: usize) -> bool {
    let param = &builtins::signature(id).signature.params[position].ty;
    (is_bytes(param) || param.args_of("Secret").is_some())
        && sspur_library::get(id).name().contains('.')
}

fn call(id: BuiltinId, argument: Expr, result: Ty) -> Expr {
    let span = argument.span;
    let call = Call {
        callee: Callee::Builtin {
            id,
            types: Vec::new(),
        },
        args: vec![argument],
        method: None,
    };
    typed(ExprKind::Call(Box::new(call)), result, span)
}

/// The UTF-8 of `text`, as a value of the type `result`. A secret has the word of what it holds,
/// so either may be one.
fn to_bytes(text: Expr, result: Ty) -> Expr {
    call(sspur_library::methods("Str", "to_bytes")[0], text, result)
}

/// The value of a field that a literal of the record `ty` may leave out.
pub(super) fn omitted_field(ty: &Ty, field: &Slot, span: Span) -> Option<Expr> {
    let Ty::Named(name, _) = ty else { return None };
    let optional = sspur_library::data_type(&name.name)?.optional_field?;
    (name.package.is_empty() && field.name == optional).then(|| {
        let empty = typed(ExprKind::Str(SmolStr::default()), Ty::Str, span);
        match field.ty {
            Ty::Str => empty,
            _ => to_bytes(empty, field.ty.clone()),
        }
    })
}

/// The library's record that a literal with these fields and no name can build.
pub(super) fn record_with_fields(written: &[SmolStr]) -> Option<Ty> {
    let found = sspur_library::DATA_TYPES.iter().find(|ty| {
        let names = || ty.variants[0].1.iter().map(|(name, _)| *name);
        let is_given =
            |name| written.iter().any(|it| it == name) || ty.optional_field == Some(name);
        ty.is_record()
            && names().all(is_given)
            && written.iter().all(|it| names().any(|name| it == name))
    })?;
    Some(Ty::Named(Arc::new(PRELUDE.name(found.name)), Arc::new([])))
}

impl Checker<'_> {
    /// Checks an argument for a `Bytes` or `Secret` parameter, where text may stand for its bytes
    /// and a value for a secret that holds it.
    pub(super) fn converted(&mut self, written: &ast::Expr, param: &Ty) -> Expr {
        // No expectation, since `secret("key")` is a right argument for a `Secret[Bytes]`.
        let argument = self.expr(written, Expectation::ANY);
        let content = |ty: &Ty| ty.args_of("Secret").map(|args| args[0].clone());
        let ty = self.table.zonk(&argument.ty);
        let is_text = ty == Ty::Str;
        match content(param) {
            None if is_text => return to_bytes(argument, param.clone()),
            Some(wanted) if is_bytes(&wanted) && (is_text || content(&ty) == Some(Ty::Str)) => {
                return to_bytes(argument, param.clone());
            }
            Some(wanted) if ty == wanted => {
                let secret = sspur_library::function("secret").expect("the table has it");
                return call(secret, argument, param.clone());
            }
            _ => self.subtype(&ty, param, argument.span),
        }
        argument
    }

    /// A package that uses the database or the HTTP client may not hide the variants of its errors.
    pub(super) fn check_error_names(&mut self, id: BuiltinId, span: Span) {
        let (code, error) = match sspur_library::get(id).name().split_once('.') {
            Some(("db", _)) => ("E_DB_SHADOW", "DbErr"),
            Some(("http", "get" | "post" | "send" | "fetch" | "download")) => {
                ("E_HTTP_SHADOW", "HttpErr")
            }
            _ => return,
        };
        let own = self.names.own;
        let mut variants = PRELUDE.types[error].shape.variants().iter();
        let Some(hidden) = variants.find(|variant| own.variants.contains_key(&variant.name)) else {
            return;
        };
        if self.report.found.iter().all(|earlier| earlier.code != code) {
            let name = &hidden.name;
            let message = format!(
                "this call can give {error}, whose variant {name} is hidden by a variant of this package"
            );
            self.report
                .error(code, span, message)
                .hint(format!("rename your own {name}"))
                .label(own.declaration(Namespace::Variant, name), "declared here");
        }
    }
}
