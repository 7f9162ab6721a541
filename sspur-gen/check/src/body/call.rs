//! Calls: instantiating a signature, checking the arguments, and performing the callee's effects.

use super::constraints::Constraint;
use super::handler::FoundOperation;
use super::traits::FoundMethod;
use super::{Checker, Expectation, Tail, error_expr, library, services, typed};
use crate::analyses::generic_calls::{GenericOwner, GenericTarget};
use crate::analyses::tables;
use crate::hir::interface::{Signature, TraitRef};
use crate::hir::{Call, Callee, Expr, ExprKind, Operation};
use crate::resolve::builtins;
use crate::types::{Name, Row, Substitution, Ty, TypeFolder};
use sspur_library::BuiltinId;
use sspur_syntax::{Declaration, Namespace, Severity, Span, ast, counted};

/// Something with a signature that a name can stand for.
pub(super) enum Callable<'a> {
    Function(Name, &'a Signature),
    Builtin(BuiltinId),
    Operation(FoundOperation<'a>),
    Method(FoundMethod<'a>),
}

impl<'a> Callable<'a> {
    pub fn signature(&self) -> &'a Signature {
        match self {
            Callable::Function(_, signature)
            | Callable::Operation(FoundOperation { signature, .. })
            | Callable::Method(FoundMethod { signature, .. }) => signature,
            Callable::Builtin(id) => &builtins::signature(*id).signature,
        }
    }

    /// `None` for a built-in function.
    pub fn declaration(&self) -> Option<Declaration> {
        Some(match self {
            Callable::Function(name, _) => name.declaration(Namespace::Function),
            Callable::Operation(operation) => operation.name.declaration(Namespace::Operation),
            Callable::Method(method) => {
                Declaration::new(&method.of_trait.package, Namespace::Method, method.name)
            }
            Callable::Builtin(_) => return None,
        })
    }

    /// How many of the type parameters come from the receiver or the trait, and so cannot be written.
    fn implied_generics(&self) -> usize {
        match self {
            Callable::Function(..) | Callable::Operation(_) => 0,
            Callable::Builtin(id) => builtins::signature(*id).receiver_generics,
            Callable::Method(method) => 1 + method.trait_generics,
        }
    }
}

/// A call as written, or a use of a function as a value. A receiver is not among the arguments.
#[derive(Clone, Copy)]
pub(super) struct CallSite<'s> {
    pub name: &'s str,
    pub types: &'s [ast::Type],
    pub args: &'s [ast::Expr],
    pub has_parentheses: bool,
    /// Whether it has the form `x.m`.
    pub is_member: bool,
    pub expect: Expectation<'s>,
    pub span: Span,
}

impl<'s> CallSite<'s> {
    pub fn plain(
        name: &'s str,
        args: &'s [ast::Expr],
        expect: Expectation<'s>,
        span: Span,
    ) -> Self {
        CallSite {
            name,
            types: &[],
            args,
            has_parentheses: true,
            is_member: false,
            expect,
            span,
        }
    }

    pub fn bare(name: &'s str, expect: Expectation<'s>, span: Span) -> Self {
        CallSite {
            has_parentheses: false,
            ..CallSite::plain(name, &[], expect, span)
        }
    }
}

/// The arguments for one use of a signature's type and row parameters.
pub(super) struct Instance {
    pub types: Vec<Ty>,
    pub rows: Vec<Row>,
    /// The types written at the call, with their refinements.
    written: Vec<Ty>,
}

impl Instance {
    pub fn substitution(&self) -> Substitution<'_> {
        Substitution {
            types: &self.types,
            rows: &self.rows,
            keep_refined: false,
        }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn instantiate(&mut self, signature: &Signature) -> Instance {
        Instance {
            types: signature
                .generics
                .iter()
                .map(|_| self.table.fresh())
                .collect(),
            rows: (0..signature.row_params)
                .map(|_| self.table.fresh_row())
                .collect(),
            written: Vec::new(),
        }
    }

    /// Binds the leading `parameters` to the type arguments written at the call, and returns those
    /// arguments.
    pub(super) fn explicit_types(&mut self, parameters: &[Ty], site: &CallSite) -> Vec<Ty> {
        if site.types.len() > parameters.len() {
            let code = if site.is_member && parameters.is_empty() {
                "E_UNSUPPORTED"
            } else {
                "E_TYPE_ARITY"
            };
            self.report.error(
                code,
                site.span,
                format!(
                    "'{}' takes {}, found {}",
                    site.name,
                    counted(parameters.len(), "type argument"),
                    site.types.len()
                ),
            );
        }
        let fix = |(written, parameter): (&ast::Type, &Ty)| {
            let ty = self.type_resolver().ty(written);
            self.subtype(&ty.unrefined(), parameter, written.span);
            ty
        };
        site.types.iter().zip(parameters).map(fix).collect()
    }

    fn instantiate_at(&mut self, callee: &Callable, site: &CallSite) -> Instance {
        let mut instance = self.instantiate(callee.signature());
        instance.written = self.explicit_types(&instance.types[callee.implied_generics()..], site);
        instance
    }

    pub(super) fn wrong_arity(
        &mut self,
        site: &CallSite,
        takes: usize,
        receivers: usize,
        declaration: Option<Declaration>,
    ) -> Expr {
        let message = format!(
            "'{}' takes {}, found {}",
            site.name,
            counted(takes.saturating_sub(receivers), "argument"),
            site.args.len()
        );
        let error = self.report.error("E_ARITY", site.span, message);
        if let Some(declaration) = declaration {
            error.label(declaration, "declared here");
        }
        self.check_for_errors(site.args);
        error_expr(site.span)
    }

    pub(super) fn call_method(
        &mut self,
        method: FoundMethod<'a>,
        receiver: Expr,
        site: &CallSite,
    ) -> Expr {
        self.call_named(Callable::Method(method), Some(receiver), site)
    }

    pub(super) fn call_named(
        &mut self,
        callee: Callable<'a>,
        receiver: Option<Expr>,
        site: &CallSite,
    ) -> Expr {
        self.trace_call(&callee, receiver.as_ref(), site);
        let signature = callee.signature();
        let receivers = usize::from(receiver.is_some());
        let omits_last = matches!(callee, Callable::Builtin(id) if services::takes_sql_parameters(id))
            && site.args.len() + 1 == signature.params.len();
        if signature.params.len() != receivers + site.args.len() && !omits_last {
            return self.wrong_arity(
                site,
                signature.params.len(),
                receivers,
                callee.declaration(),
            );
        }
        let instance = self.instantiate_at(&callee, site);
        let mut substitution = instance.substitution();
        let mut params = signature
            .params
            .iter()
            .map(|param| instance.substitution().apply(&param.ty));
        let mut written = site.args.iter();
        let mut args = Vec::with_capacity(signature.params.len());

        // A method's impl depends on its first argument, and may decide the types of the others.
        let first = receiver.or_else(|| {
            matches!(callee, Callable::Method(_))
                .then(|| written.next())
                .flatten()
                .map(|first| self.infer(first))
        });
        if let Some(first) = first {
            params
                .next()
                .into_iter()
                .for_each(|param| self.subtype(&first.ty, &param, first.span));
            args.push(first);
        }
        let bounded_early = usize::from(matches!(callee, Callable::Method(_)));
        self.require_bounds(signature, &instance, 0..bounded_early, site.span);
        let mut result = substitution.apply(&signature.result);
        if let Some(expected) = site.expect.ty.filter(|_| !instance.types.is_empty()) {
            self.table.unify_shapes(&result, expected);
        }
        let (errors, first) = (self.report.errors, self.report.found.len());
        for (arg, param) in written.zip(&mut params) {
            if let Callable::Builtin(id) = callee
                && args.len() + 1 == signature.params.len()
                && let Some(special) = self.service_argument(id, arg, &param)
            {
                args.push(special);
                continue;
            }
            if matches!(callee, Callable::Builtin(id) if library::converts(id, args.len())) {
                args.push(self.converted(arg, &param));
                continue;
            }
            let origin = || {
                let parameter = callee.declaration()?.slot(args.len());
                Some((parameter.into(), "the parameter is declared here"))
            };
            args.push(self.check_labelled(arg, &param, Tail::No, origin));
        }
        args.extend(params.map(|omitted| self.no_sql_parameters(&omitted, site.span)));
        if self.report.errors > errors {
            result = self
                .after_bad_arguments(&callee, &instance, &args, first, site)
                .unwrap_or(result);
        }
        self.require_bounds(
            signature,
            &instance,
            bounded_early..instance.types.len(),
            site.span,
        );

        instance
            .rows
            .iter()
            .flat_map(|row| &row.effects)
            .for_each(|open| self.table.seal(open));
        let row = self.row_of(&callee, &instance);
        self.perform_row(&row, site.span);
        if let Callable::Builtin(id) = callee {
            self.check_reason(id, &args, site.span);
            self.check_error_names(id, site.span);
        }
        let method = (site.is_member && site.has_parentheses).then(|| site.name.into());
        let callee = self.resolved(callee, instance, site.span);
        typed(
            ExprKind::Call(Box::new(Call {
                callee,
                args,
                method,
            })),
            result,
            site.span,
        )
    }

    pub(super) fn callable_value(&mut self, callee: Callable<'a>, site: &CallSite) -> Expr {
        self.trace_call(&callee, None, site);
        if let Callable::Builtin(id) = callee {
            self.refuse_server_as_value(id, site.span);
        }
        let signature = callee.signature();
        let instance = self.instantiate_at(&callee, site);
        let params: Vec<_> = signature
            .params
            .iter()
            .map(|param| instance.substitution().apply(&param.ty))
            .collect();
        let result = instance.substitution().apply(&signature.result);
        match self.expected(site.expect) {
            Some(expected) => drop(self.table.unify_shapes(
                &Ty::function(params.clone(), result.clone(), Row::default()),
                &expected,
            )),
            None if matches!(callee, Callable::Method(_)) => {
                self.report
                    .error(
                        "E_TRAIT_AMBIGUOUS",
                        site.span,
                        format!("nothing here tells which type's '{}' is meant", site.name),
                    )
                    .hint(format!(
                        "write a lambda with a typed parameter, as in '(x: T) => x.{}'",
                        site.name
                    ));
                return error_expr(site.span);
            }
            None => {}
        }
        self.require_bounds(signature, &instance, 0..instance.types.len(), site.span);
        let ty = Ty::function(params, result, self.row_of(&callee, &instance));
        typed(
            ExprKind::Callable(Box::new(self.resolved(callee, instance, site.span))),
            ty,
            site.span,
        )
    }

    fn require_bounds(
        &mut self,
        signature: &Signature,
        instance: &Instance,
        generics: std::ops::Range<usize>,
        span: Span,
    ) {
        for (generic, ty) in signature.generics[generics.clone()]
            .iter()
            .zip(&instance.types[generics])
        {
            for bound in &generic.bounds {
                let args = bound
                    .args
                    .iter()
                    .map(|arg| instance.substitution().apply(arg))
                    .collect();
                self.require(
                    Constraint::Implements(TraitRef {
                        name: bound.name.clone(),
                        args,
                    }),
                    ty,
                    span,
                );
            }
        }
    }

    fn row_of(&self, callee: &Callable, instance: &Instance) -> Row {
        let of_impl = match callee {
            Callable::Method(method) => self.impl_row(method, instance),
            _ => None,
        };
        of_impl.unwrap_or_else(|| instance.substitution().row(&callee.signature().row))
    }

    /// Builds the callee for the typed tree. Also adds the constraints that a signature cannot
    /// express, such as that `sum` needs numbers.
    fn resolved(&mut self, callee: Callable, instance: Instance, span: Span) -> Callee {
        let Instance {
            mut types,
            rows,
            written,
        } = instance;
        self.trace_type_arguments(&callee, &types);
        let explicit = callee.implied_generics()..callee.implied_generics() + written.len();
        // Only decoding needs the refinements of a type argument, and any function of the program
        // may decode.
        let keeps_refinements = match callee {
            Callable::Builtin(id) => sspur_library::get(id).decodes,
            _ => !matches!(callee, Callable::Operation(_)),
        };
        if keeps_refinements {
            types.splice(explicit.clone(), written);
        }
        let rows = rows.into_iter().rev().map(Ty::Row);
        match callee {
            Callable::Function(name, _) => {
                self.report.mention(&name.name);
                self.note_arguments(&GenericOwner::Function(name.clone()), 0, &types, span);
                let written_eq = types[explicit]
                    .iter()
                    .map(|ty| self.eq_applies(&ty.unrefined(), span).is_ok())
                    .collect();
                types.extend(rows);
                Callee::Function {
                    name,
                    types,
                    written_eq,
                }
            }
            Callable::Method(method) => {
                self.report.mention(&method.of_trait.name);
                self.report.mention(method.name);
                self.note_method_arguments(&method, &types, span);
                types.extend(rows);
                Callee::Method {
                    of_trait: method.of_trait,
                    name: method.name.clone(),
                    types,
                }
            }
            Callable::Operation(operation) => {
                self.report.mention(&operation.effect.name);
                Callee::Operation(Operation {
                    name: operation.name,
                    types,
                })
            }
            Callable::Builtin(id) => {
                let row = sspur_library::get(id);
                match (row.name(), &types[..]) {
                    ("sum", [element]) if row.receiver_name() == Some("List") => {
                        self.require(Constraint::Summed, element, span)
                    }
                    ("json.encode" | "http.json", [value]) => {
                        self.require(Constraint::Encoded, value, span)
                    }
                    (_, [value, ..]) if row.decodes => {
                        self.note_use(GenericTarget::Builtin(tables::demand_of(row)), value, span)
                    }
                    _ => {}
                }
                Callee::Builtin {
                    id,
                    types: builtins::signature(id)
                        .passed
                        .iter()
                        .map(|passed| Substitution::of(&types).apply(passed))
                        .collect(),
                }
            }
        }
    }

    /// Unwrapping a guarded value takes a literal reason, and leaves an audit note.
    fn check_reason(&mut self, id: BuiltinId, args: &[Expr], span: Span) {
        let [_, reason] = args else { return };
        let row = sspur_library::get(id);
        let (method @ ("expose" | "trust" | "accept"), Some(wrapper)) =
            (row.name(), row.receiver_name())
        else {
            return;
        };
        self.actions += 1;
        match &reason.kind {
            ExprKind::Str(why) if !why.trim().is_empty() => {
                self.report.add(
                    Severity::Audit,
                    "A_DECLASSIFY",
                    span,
                    format!("{wrapper}.{method}: {why}"),
                );
            }
            _ => {
                self.report.error(
                    "E_REASON_REQUIRED",
                    reason.span,
                    format!("'{method}' needs its reason as a string literal that is not blank"),
                );
            }
        }
    }

    /// Calls a function value.
    pub(super) fn apply(&mut self, function: Expr, site: &CallSite) -> Expr {
        if self.table.is_unbound(&function.ty) {
            let params = site.args.iter().map(|_| self.table.fresh()).collect();
            let ty = Ty::function(params, self.table.fresh(), self.table.fresh_row());
            self.table.unify(&function.ty, &ty);
        }
        match self.shallow(&function.ty) {
            Ty::Function(ty) if ty.params.len() == site.args.len() => {
                let args = site
                    .args
                    .iter()
                    .zip(&ty.params)
                    .map(|(arg, param)| self.check(arg, param))
                    .collect();
                self.perform_row(&ty.row, site.span);
                // It may assign to variables that it captured, which no row shows.
                self.actions += 1;
                typed(
                    ExprKind::Apply(Box::new(function), args),
                    ty.result.clone(),
                    site.span,
                )
            }
            other => {
                if !other.is_error() {
                    let message = format!(
                        "a value of type {} cannot be called with {}",
                        self.show(&other),
                        counted(site.args.len(), "argument")
                    );
                    let error = self.report.error("E_NOT_CALLABLE", site.span, message);
                    if let ExprKind::Local(local) = function.kind {
                        error.label(self.local_spans[local.0 as usize], "declared here");
                    }
                }
                self.check_for_errors(site.args);
                error_expr(site.span)
            }
        }
    }
}
