//! `x.m`: fields, methods, and names qualified by a package or a library namespace.

use super::call::{CallSite, Callable};
use super::constraints::Constraint;
use super::name::Global;
use super::record_index::RecordScope;
use super::unknown::builtin_names;
use super::{Checker, Expectation, error_expr, typed};
use crate::hir::interface::{Interface, Shape};
use crate::hir::{Expr, ExprKind};
use crate::resolve::{builtins, has_builtin_impl};
use crate::types::{Substitution, Ty, TypeFolder};
use sspur_syntax::{Namespace, Span, ast};

/// The most parts that the path of a module can have, which keeps long chains of members cheap.
const MAX_MODULE_PATH: usize = 8;

pub(super) fn library_name(ty: &Ty) -> Option<&str> {
    Some(match ty {
        Ty::Int => "Int",
        Ty::F64 => "F64",
        Ty::Str => "Str",
        Ty::Bool => "Bool",
        Ty::Library(name, _) => name,
        Ty::Named(name, _) if name.package.is_empty() => &name.name,
        _ => return None,
    })
}

impl<'a> Checker<'a> {
    pub(super) fn member(&mut self, member: &ast::Member, expect: Expectation, span: Span) -> Expr {
        let site = CallSite {
            types: &member.types,
            has_parentheses: member.args.is_some(),
            ..CallSite::plain(
                &member.name.name,
                member.args.as_deref().unwrap_or_default(),
                expect,
                span,
            )
        };
        if let Some(path) = self.qualifier(&member.receiver, MAX_MODULE_PATH)
            && let Some(global) = self.qualified(&path, &site)
        {
            // `dep.f` calls `f` if it has no parameters.
            let takes_nothing = match &global {
                Global::Callable(callee) => callee.signature().params.is_empty(),
                _ => false,
            };
            return if site.has_parentheses || takes_nothing {
                self.call_global(global, &site)
            } else {
                self.global_value(global, &site)
            };
        }
        let receiver = self.infer(&member.receiver);
        self.select(receiver, &site)
    }

    /// The text of a receiver like `a` or `a.b`, if `a` is not a local.
    fn qualifier(&self, receiver: &ast::Expr, parts: usize) -> Option<String> {
        match &receiver.kind {
            ast::ExprKind::Name(name) if !self.visible.contains_key(name) => Some(name.to_string()),
            ast::ExprKind::Member(member) if parts > 1 && member.args.is_none() => Some(format!(
                "{}.{}",
                self.qualifier(&member.receiver, parts - 1)?,
                member.name.name
            )),
            _ => None,
        }
    }

    /// What `path.name` stands for, unless `path` is a value.
    fn qualified(&mut self, path: &str, site: &CallSite) -> Option<Global<'a>> {
        let CallSite { name, span, .. } = *site;
        if let Some(home) = self.names.imported.dependencies.get(path).copied() {
            let kind = home.export(
                name,
                &[
                    Namespace::Function,
                    Namespace::Operation,
                    Namespace::Method,
                    Namespace::Variant,
                    Namespace::Type,
                ],
                span,
                self.report,
            );
            return Some(kind.map_or(Global::Error, |kind| self.declared(home, kind, name, span)));
        }
        if sspur_library::NAMESPACES.contains(&path)
            && let Some(id) = sspur_library::function(&format!("{path}.{name}"))
        {
            return Some(Global::Callable(Callable::Builtin(id)));
        }
        if path.contains('.')
            || [
                Namespace::Function,
                Namespace::Operation,
                Namespace::Variant,
            ]
            .iter()
            .any(|kind| self.names.declaring_package(*kind, path).is_some())
        {
            return None;
        }
        if sspur_library::REFUSED_FUNCTIONS.contains(&format!("{path}.{name}").as_str()) {
            self.report
                .unsupported("library function", &format!("{path}.{name}"), span);
        } else if sspur_library::NAMESPACES.contains(&path) {
            let functions =
                builtin_names(None).filter_map(|full| full.strip_prefix(path)?.strip_prefix('.'));
            let meant = self.report.closest(name, functions);
            self.report
                .error(
                    "E_UNKNOWN_METHOD",
                    span,
                    format!("'{path}' has no function '{name}'"),
                )
                .did_you_mean(meant);
        } else if path != self.names.own.package && self.names.imported.interfaces.is_reached(path)
        {
            self.names.imported.dependency(path, span, self.report);
        } else {
            return None;
        }
        Some(Global::Error)
    }

    /// A field or a method of a value.
    pub(super) fn select(&mut self, receiver: Expr, site: &CallSite) -> Expr {
        let site = &CallSite {
            is_member: true,
            ..*site
        };
        let CallSite { name, span, .. } = *site;
        self.trace_member(&receiver, site);
        if self.table.shallow(&receiver.ty).is_error() {
            self.check_for_errors(site.args);
            return error_expr(span);
        }
        let imported = self
            .names
            .imported(Namespace::Function, name)
            .filter(|home| {
                !self.visible.contains_key(name)
                    && (site.has_parentheses || home.functions[name].params.len() == 1)
            });
        if let Some(function) =
            imported.and_then(|home| self.function_taking(home, name, &receiver.ty))
        {
            return self.call_named(function, Some(receiver), site);
        }
        let may_be_field = !site.has_parentheses && site.types.is_empty();
        if may_be_field {
            self.infer_from_field(&receiver.ty, name, RecordScope::OwnAndImported);
            if let Some((at, ty)) = self.field(&receiver.ty, name) {
                return typed(ExprKind::Field(Box::new(receiver), at), ty, span);
            }
        }
        if let Some(method) = self.method(&receiver.ty, name) {
            return self.call_named(method, Some(receiver), site);
        }
        if name == "str" && site.args.is_empty() {
            self.explicit_types(&[], site);
            self.require(Constraint::Displayed, &receiver.ty, span);
            return typed(ExprKind::Text(vec![receiver]), Ty::Str, span);
        }
        if let Some(method) = self.method_of_an_impl(self.table.shallow(&receiver.ty), name) {
            return self.call_method(method, receiver, site);
        }
        self.infer_from_field(&receiver.ty, name, RecordScope::OwnAndImported);
        self.infer_from_field(&receiver.ty, name, RecordScope::Dependencies);
        match self
            .field(&receiver.ty, name)
            .filter(|(_, ty)| may_be_field || matches!(self.table.shallow(ty), Ty::Function(_)))
        {
            Some((at, ty)) => {
                let field = typed(ExprKind::Field(Box::new(receiver), at), ty, span);
                if may_be_field {
                    field
                } else {
                    self.apply(field, site)
                }
            }
            None => {
                self.no_member(&receiver.ty, site);
                self.check_for_errors(site.args);
                error_expr(span)
            }
        }
    }

    /// The position and type of a tuple's part, a record's field, or what a newtype wraps.
    pub(super) fn field(&mut self, ty: &Ty, name: &str) -> Option<(u32, Ty)> {
        match self.table.shallow(ty) {
            Ty::Tuple(parts) => name
                .parse()
                .ok()
                .and_then(|at: u32| Some((at, parts.get(at as usize)?.clone()))),
            library @ Ty::Library(..) => builtins::field(library, name),
            Ty::Named(_, args) => match self.shape_of(ty).filter(|_| name == "raw") {
                Some(Shape::Newtype(wrapped)) => Some((0, Substitution::of(args).apply(wrapped))),
                _ => self.record_field(ty, name),
            },
            _ => None,
        }
    }

    /// The function of that name, if its first parameter can take a `ty`.
    fn function_taking(
        &mut self,
        home: &'a Interface,
        name: &str,
        ty: &Ty,
    ) -> Option<Callable<'a>> {
        let signature = home.functions.get(name)?;
        let first = self
            .instantiate(signature)
            .substitution()
            .apply(&signature.params.first()?.ty);
        self.table
            .could_unify(ty, &first)
            .then(|| Callable::Function(home.name(name), signature))
    }

    pub(super) fn method(&mut self, ty: &Ty, name: &str) -> Option<Callable<'a>> {
        if let Some(method) = self
            .methods_named(name)
            .find(|method| self.has_declared_impl(ty, &method.of_trait))
        {
            return Some(Callable::Method(method));
        }
        if let Some(function) = self
            .names
            .declaring_package(Namespace::Function, name)
            .and_then(|home| self.function_taking(home, name, ty))
        {
            return Some(function);
        }
        let head = self.shallow(ty);
        let rows = library_name(&head).map_or(&[][..], |library_type| {
            sspur_library::methods(library_type, name)
        });
        let takes_receiver = |id: &&sspur_library::BuiltinId| {
            let signature = &builtins::signature(**id).signature;
            rows.len() == 1 || {
                let receiver = self
                    .instantiate(signature)
                    .substitution()
                    .apply(&signature.params[0].ty);
                self.table.could_unify(ty, &receiver)
            }
        };
        if let Some(id) = rows.iter().find(takes_receiver).or(rows.first()) {
            return Some(Callable::Builtin(*id));
        }
        let is_builtin = |method: &super::traits::FoundMethod| {
            method.of_trait.package.is_empty() && has_builtin_impl(&head, &method.of_trait.name)
        };
        self.methods_named(name)
            .find(is_builtin)
            .map(Callable::Method)
    }
}
