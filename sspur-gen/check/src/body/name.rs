//! What a name stands for, as a value or as the callee of a call.

use super::call::{CallSite, Callable};
use super::handler::FoundOperation;
use super::{Checker, Expectation, error_expr, typed};
use crate::hir::interface::{Interface, Shape};
use crate::hir::{Expr, ExprKind, LocalId};
use crate::resolve::{Lookup, PRELUDE};
use crate::types::{Row, Substitution, Ty, TypeFolder};
use sspur_syntax::{Namespace, Span, ast};

/// What a name other than a local's stands for.
pub(super) enum Global<'a> {
    Callable(Callable<'a>),
    /// `some`, `ok`, `err` or a newtype: the type built, the variant's number, and the type that it takes.
    Wrapper(Ty, u32, Ty),
    /// `none`, or a variant with no fields.
    Constant(Ty, u32),
    /// An unknown name, which has been reported.
    Error,
}

impl<'a> Checker<'a> {
    /// Resolves a name that is not a local.
    fn global(&mut self, written: &str, span: Span) -> Global<'a> {
        self.trace_global(written);
        let kinds: &[Namespace] = match written {
            "none" => &[],
            _ if ast::is_upper(written) => {
                &[Namespace::Variant, Namespace::Function, Namespace::Type]
            }
            _ => &[Namespace::Function, Namespace::Operation],
        };
        match self.names.find(written, kinds, span, self.report) {
            Lookup::Found(home, kind, name) => self.declared(home, kind, name, span),
            Lookup::Absent => self.builtin_value(written).unwrap_or_else(|| {
                self.unknown_name(written, span);
                Global::Error
            }),
            Lookup::Reported => Global::Error,
        }
    }

    pub(super) fn declared(
        &mut self,
        home: &'a Interface,
        kind: Namespace,
        name: &str,
        span: Span,
    ) -> Global<'a> {
        let found = match kind {
            Namespace::Function => Some(Callable::Function(home.name(name), &home.functions[name])),
            Namespace::Operation => FoundOperation::of(home, name).map(Callable::Operation),
            Namespace::Method => super::traits::FoundMethod::of(home, name).map(Callable::Method),
            Namespace::Variant => return self.bare_variant(home, name, span),
            Namespace::Type | Namespace::Effect | Namespace::Trait => {
                return self.newtype(home, name, span);
            }
        };
        found.map_or(Global::Error, Global::Callable)
    }

    fn bare_variant(&mut self, home: &'a Interface, name: &str, span: Span) -> Global<'a> {
        let Some(found) = self.variant(home, name) else {
            return Global::Error;
        };
        let Some(first) = found.variant.fields.first() else {
            return Global::Constant(found.ty, found.index);
        };
        self.report
            .error("E_CTOR_FIELDS", span, format!("{name} needs its fields"))
            .hint(format!("write '{name}{{{}: ...}}'", first.name))
            .label(found.declaration(), "declared here");
        Global::Error
    }

    fn newtype(&mut self, home: &'a Interface, name: &str, span: Span) -> Global<'a> {
        let ty = self.fresh_instance(home, name);
        if let Some(Shape::Newtype(wrapped)) = self.shape_of(&ty) {
            let wrapped = Substitution::of(ty.args()).apply(wrapped);
            return Global::Wrapper(ty, 0, wrapped);
        }
        if !ty.is_error() {
            self.report
                .error(
                    "E_UNKNOWN_NAME",
                    span,
                    format!("{name} is a type, not a value"),
                )
                .hint("build a record with braces, and a sum by one of its variants");
        }
        Global::Error
    }

    fn builtin_value(&mut self, name: &str) -> Option<Global<'a>> {
        if let Some((ty, variant, payload)) = self.builtin_constructor(name) {
            return Some(match payload {
                Some(payload) => Global::Wrapper(ty, variant, payload),
                None => Global::Constant(ty, variant),
            });
        }
        let gives_way =
            sspur_library::WEAK_NAMES.contains(&name) && self.methods_named(name).next().is_some();
        let builtin = sspur_library::function(name)
            .filter(|_| !gives_way)
            .map(Callable::Builtin);
        let operation = || FoundOperation::of(&PRELUDE, name).map(Callable::Operation);
        let method = || self.methods_named(name).next().map(Callable::Method);
        builtin
            .or_else(operation)
            .or_else(method)
            .map(Global::Callable)
    }

    /// For `row.ID`, where `row` is a local: that local, and the rest.
    fn local_path<'n>(&self, name: &'n str) -> Option<(LocalId, &'n str)> {
        let (first, rest) = name.split_once('.')?;
        Some((*self.visible.get(first)?, rest))
    }

    /// Selects each member of `path` in turn, starting from a local. Only the last can have
    /// arguments.
    fn members_of_local(&mut self, local: LocalId, path: &str, last: &CallSite) -> Expr {
        let receiver = self.local(local, last.span);
        let (before, name) = path.rsplit_once('.').unwrap_or(("", path));
        let receiver = before
            .split_terminator('.')
            .fold(receiver, |receiver, name| {
                self.select(receiver, &CallSite::bare(name, Expectation::ANY, last.span))
            });
        self.select(receiver, &CallSite { name, ..*last })
    }

    pub(super) fn name(&mut self, name: &str, expect: Expectation, span: Span) -> Expr {
        if let Some(&local) = self.visible.get(name) {
            return self.local(local, span);
        } else if let Some((local, path)) = self.local_path(name) {
            return self.members_of_local(local, path, &CallSite::bare(name, expect, span));
        } else if self.means_resume(name) {
            return self.misplaced_resume(span);
        }
        let global = self.global(name, span);
        self.global_value(global, &CallSite::bare(name, expect, span))
    }

    pub(super) fn global_value(&mut self, global: Global<'a>, site: &CallSite) -> Expr {
        let span = site.span;
        match global {
            Global::Callable(callee) => self.callable_value(callee, site),
            Global::Constant(ty, variant) => typed(
                ExprKind::Construct {
                    variant,
                    fields: Vec::new(),
                },
                ty,
                span,
            ),
            Global::Wrapper(ty, variant, payload) => {
                let param = self.new_local(&"_".into(), payload.clone(), false, span);
                let fields = vec![(0, typed(ExprKind::Local(param), payload.clone(), span))];
                let body = Box::new(typed(
                    ExprKind::Construct { variant, fields },
                    ty.clone(),
                    span,
                ));
                typed(
                    ExprKind::Lambda {
                        params: vec![param],
                        body,
                    },
                    Ty::function(vec![payload], ty, Row::default()),
                    span,
                )
            }
            Global::Error => error_expr(span),
        }
    }

    /// `f[T]` where `f` is a value, so that the brackets index it.
    pub(super) fn indexed_name(
        &mut self,
        name: &str,
        as_index: Option<&ast::Expr>,
        span: Span,
    ) -> Expr {
        as_index.map(|index| self.infer(index)).unwrap_or_else(|| {
            self.report.error(
                "E_TYPE_ARITY",
                span,
                format!("'{name}' takes no type arguments"),
            );
            error_expr(span)
        })
    }

    pub(super) fn call(
        &mut self,
        callee: &ast::Expr,
        args: &[ast::Expr],
        expect: Expectation,
        span: Span,
    ) -> Expr {
        let site = CallSite::plain("this function", args, expect, span);
        let site = match &callee.kind {
            ast::ExprKind::Name(name) if !self.visible.contains_key(name) => {
                CallSite { name, ..site }
            }
            ast::ExprKind::Instantiate { name, types, .. }
                if !self.visible.contains_key(name) && self.local_path(name).is_none() =>
            {
                CallSite {
                    name,
                    types,
                    ..site
                }
            }
            _ => {
                let function = self.infer(callee);
                return self.apply(function, &site);
            }
        };
        if let Some((local, path)) = self.local_path(site.name) {
            return self.members_of_local(local, path, &site);
        } else if self.means_resume(site.name) {
            return self.resume(&site);
        }
        let global = self.global(site.name, callee.span);
        self.call_global(global, &site)
    }

    pub(super) fn call_global(&mut self, global: Global<'a>, site: &CallSite) -> Expr {
        match (global, site.args) {
            (Global::Callable(callee), _) => return self.call_named(callee, None, site),
            (Global::Wrapper(ty, variant, payload), [value]) => {
                self.explicit_types(ty.args(), site);
                if let Some(expected) = site.expect.ty {
                    self.table.unify_shapes(&ty, expected);
                }
                return typed(
                    ExprKind::Construct {
                        variant,
                        fields: vec![(0, self.check(value, &payload))],
                    },
                    ty,
                    site.span,
                );
            }
            (Global::Wrapper(..), _) => return self.wrong_arity(site, 1, 0, None),
            (Global::Constant(..), _) => {
                self.report.error(
                    "E_NOT_CALLABLE",
                    site.span,
                    format!(
                        "{0} is not a function; write '{0}' without parentheses",
                        site.name
                    ),
                );
            }
            (Global::Error, _) => {}
        }
        self.check_for_errors(site.args);
        error_expr(site.span)
    }
}
