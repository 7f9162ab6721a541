//! Infers the types and effects of one definition's code, and builds its typed tree.
//!
//! Checking is bidirectional. It goes in reading order, and passes an expected type down where
//! there is one. A constraint on a type that is not known yet is deferred to the end of the
//! definition.

mod block;
mod call;
mod constraints;
mod control;
mod definition;

mod effects;
mod expr;

mod handler;
mod items;
mod library;
mod local_function;
mod member;
mod mismatch;
mod name;
mod pattern;
mod record;
mod record_index;
mod rule;
mod services;
mod tasks;
mod trace;
mod traits;
mod type_arguments;
mod unknown;
mod update;
mod warnings;

pub(crate) use items::{check_all, check_derives};

use crate::analyses::generic_calls::{GenericOwner, GenericUse};
use crate::hir::interface::Generic;
use crate::hir::{Expr, ExprKind, Local, LocalId};
use crate::reporter::Reporter;
use crate::resolve::{Names, TypeResolver};
use crate::types::{ERROR, Effect, InferenceTable, Ty, TypePrinter, TypeScope};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use sspur_syntax::{Span, ast};

struct Checker<'a> {
    source: &'a str,
    names: Names<'a>,
    report: &'a mut Reporter,
    records: record_index::RecordIndex<'a>,
    generic_uses: Vec<GenericUse>,

    // The definition being checked.
    scope: TypeScope,
    generics: &'a [Generic],
    owner: Option<GenericOwner>,

    // The body or clause being checked.
    table: InferenceTable,
    locals: Vec<Local>,
    /// Where each local is declared. For one that has no name in the source, this is where it is used.
    local_spans: Vec<Span>,
    usages: Vec<warnings::Usage>,
    suspicions: warnings::Suspicions,
    visible: FxHashMap<SmolStr, LocalId>,
    /// For each name in scope, the local that it shadows, so that leaving the scope can restore it.
    shadowed: Vec<(SmolStr, Option<LocalId>)>,
    /// The effects of the innermost function, lambda, `catch` or `handle`, each where it first arose.
    performed: Vec<(Effect, Span)>,
    /// Counts effects and assignments, to tell whether a statement did anything.
    actions: usize,
    deferred: Vec<constraints::Deferred>,
    context: Context,
}

/// What the enclosing constructs allow.
#[derive(Clone, Default)]
struct Context {
    returns: Returns,
    /// Within a task, the first local that belongs to it.
    task_start: Option<LocalId>,
    /// In a handler's arm, what `resume` takes and gives.
    resume: Option<(Ty, Ty)>,
    placeholder: Option<LocalId>,
    /// The `_` of a `where`.
    subject: Option<LocalId>,
}

/// What a `return` would leave.
#[derive(Clone, Default)]
enum Returns {
    /// Its result type, and the place and text of a label for a mismatch with that type.
    Function(Ty, Option<(Span, &'static str)>),
    Lambda,
    HandlerArm,
    Task,
    #[default]
    Clause,
}

/// What the surrounding code expects of an expression.
#[derive(Clone, Copy)]
struct Expectation<'t> {
    ty: Option<&'t Ty>,
    tail: Tail,
}

/// Whether an expression is in tail position, and if so, of what.
#[derive(Clone, Copy, PartialEq)]
enum Tail {
    No,
    Lambda,
    /// A handler's arm that has not resumed yet.
    Arm,
}

impl<'t> Expectation<'t> {
    const ANY: Expectation<'static> = Expectation {
        ty: None,
        tail: Tail::No,
    };

    fn of(ty: &'t Ty) -> Self {
        Expectation {
            ty: Some(ty),
            tail: Tail::No,
        }
    }
}

fn typed(kind: ExprKind, ty: Ty, span: Span) -> Expr {
    Expr { kind, ty, span }
}

/// Stands for an expression whose error has been reported.
fn error_expr(span: Span) -> Expr {
    typed(ExprKind::Hole, ERROR, span)
}

impl<'a> Checker<'a> {
    pub fn new(source: &'a str, names: Names<'a>, report: &'a mut Reporter) -> Self {
        Checker {
            source,
            names,
            report,
            records: record_index::RecordIndex::default(),
            generic_uses: Vec::new(),
            scope: TypeScope::default(),
            generics: &[],
            owner: None,
            table: InferenceTable::default(),
            locals: Vec::new(),
            local_spans: Vec::new(),
            usages: Vec::new(),
            suspicions: warnings::Suspicions::default(),
            visible: FxHashMap::default(),
            shadowed: Vec::new(),
            performed: Vec::new(),
            actions: 0,
            deferred: Vec::new(),

            context: Context::default(),
        }
    }

    pub fn into_generic_uses(self) -> Vec<GenericUse> {
        self.generic_uses
    }

    fn type_resolver(&mut self) -> TypeResolver<'_> {
        TypeResolver::new(self.names, &self.scope, self.report)
    }

    fn printer(&self) -> TypePrinter<'_> {
        TypePrinter {
            package: &self.names.own.package,
            scope: &self.scope,
        }
    }

    fn show(&self, ty: &Ty) -> String {
        self.printer().ty(&self.table.zonk(ty))
    }

    fn show_effect(&self, effect: &Effect) -> String {
        self.printer().effect(&self.table.zonk_effect(effect))
    }

    fn shallow(&self, ty: &Ty) -> Ty {
        self.table.shallow(ty).clone()
    }

    /// The expected type, unless nothing is known of it.
    fn expected(&self, expect: Expectation) -> Option<Ty> {
        expect
            .ty
            .filter(|ty| !self.table.is_unbound(ty))
            .map(|ty| self.shallow(ty))
    }

    fn infer(&mut self, expr: &ast::Expr) -> Expr {
        self.expr(expr, Expectation::ANY)
    }

    fn check(&mut self, expr: &ast::Expr, ty: &Ty) -> Expr {
        self.check_in(expr, ty, Tail::No)
    }

    fn check_in(&mut self, expr: &ast::Expr, ty: &Ty, tail: Tail) -> Expr {
        let checked = self.expr(expr, Expectation { ty: Some(ty), tail });
        if !self.table.subtype(&checked.ty, ty) {
            self.wrong_value(&checked, ty);
        }
        checked
    }

    fn subtype(&mut self, actual: &Ty, expected: &Ty, span: Span) {
        if !self.table.subtype(actual, expected) {
            self.mismatch(actual, expected, span);
        }
    }

    /// Reports the errors inside expressions whose context is already wrong, such as the arguments
    /// of an unknown function.
    fn check_for_errors(&mut self, exprs: &[ast::Expr]) {
        for expr in exprs {
            self.check(expr, &ERROR);
        }
    }

    fn next_local(&self) -> LocalId {
        LocalId(self.locals.len() as u32)
    }

    /// Makes a local that no name refers to yet.
    fn new_local(&mut self, name: &SmolStr, ty: Ty, mutable: bool, span: Span) -> LocalId {
        self.trace_binding(name, &ty, mutable, span);
        self.local_spans.truncate(self.locals.len());
        self.local_spans.push(span);
        self.usages.truncate(self.locals.len());
        self.usages.push(warnings::Usage::default());
        self.locals.push(Local {
            name: name.clone(),
            ty,
            mutable,
        });
        LocalId(self.locals.len() as u32 - 1)
    }

    fn bring_into_scope(&mut self, local: LocalId) {
        let name = &self.locals[local.0 as usize].name;
        self.shadowed
            .push((name.clone(), self.visible.insert(name.clone(), local)));
    }

    fn bind(&mut self, name: &SmolStr, ty: Ty, span: Span) -> LocalId {
        let local = self.new_local(name, ty, false, span);
        self.bring_into_scope(local);
        local
    }

    /// Runs `check`, and then forgets the names that it bound.
    fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.shadowed.len();
        let result = check(self);
        for (name, earlier) in self.shadowed.drain(mark..).rev() {
            match earlier {
                Some(local) => self.visible.insert(name, local),
                None => self.visible.remove(&name),
            };
        }
        result
    }

    /// Runs `check` in a scope of its own, under `context`.
    fn within<T>(&mut self, context: Context, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = self.scoped(check);
        self.context = outer;
        result
    }

    fn returning(&self, returns: Returns) -> Context {
        Context {
            returns,
            ..self.context.clone()
        }
    }
}
