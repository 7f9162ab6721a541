//! Infers the types and effects of one definition's code, and builds its typed tree.
//!
//! Checking goes in reading order and hands down an expected type where there is one. A demand
//! on a type that is still unknown waits until the end of the definition.

mod block;
mod call;
mod control;
mod definition;
mod demand;
mod effects;
mod expr;
pub(crate) mod foreign;
mod handler;
mod local_function;
mod member;
mod mismatch;
mod name;
mod pattern;
mod record;
mod rule;
mod tasks;
mod traits;
mod type_arguments;

pub(crate) use definition::{Clauses, Code};
pub(crate) use traits::implements_by_nature;

use crate::display::Notation;
use crate::generic_calls::{GenericUse, Owner};
use crate::hir::{Expr, ExprKind, Local, LocalId};
use crate::interface::Generic;
use crate::names::Names;
use crate::report::Report;
use crate::rewrite::ERROR;
use crate::ty::{Effect, Ty};
use crate::unify::Unknowns;
use crate::written::{TypeScope, Written};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use sspur_syntax::{Span, ast};

pub(crate) struct Checker<'a> {
    names: Names<'a>,
    report: &'a mut Report,
    records: record::RecordIndex<'a>,
    generic_uses: Vec<GenericUse>,

    // The definition being checked.
    scope: TypeScope,
    generics: &'a [Generic],
    owner: Option<Owner>,

    // The body or clause being checked.
    unknowns: Unknowns,
    locals: Vec<Local>,
    /// Where each local is declared. For one that has no name in the source, this is where it is used.
    local_spans: Vec<Span>,
    visible: FxHashMap<SmolStr, LocalId>,
    /// What each name in scope hid, so that leaving a scope can bring it back.
    hidden: Vec<(SmolStr, Option<LocalId>)>,
    /// The effects of the innermost function, lambda, `catch` or `handle`, each where it first arose.
    performed: Vec<(Effect, Span)>,
    /// Counts effects and assignments, to tell whether a statement did anything.
    actions: usize,
    waiting: Vec<demand::Waiting>,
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

/// What is wanted of an expression.
#[derive(Clone, Copy)]
struct Want<'t> {
    ty: Option<&'t Ty>,
    tail: Tail,
}

/// Whose value an expression gives directly, with nothing left to do after it.
#[derive(Clone, Copy, PartialEq)]
enum Tail {
    No,
    Lambda,
    /// A handler's arm that has not resumed yet.
    Arm,
}

impl<'t> Want<'t> {
    const ANY: Want<'static> = Want {
        ty: None,
        tail: Tail::No,
    };

    fn of(ty: &'t Ty) -> Self {
        Want {
            ty: Some(ty),
            tail: Tail::No,
        }
    }
}

fn typed(kind: ExprKind, ty: Ty, span: Span) -> Expr {
    Expr { kind, ty, span }
}

/// Stands for an expression whose fault has been reported.
fn faulty(span: Span) -> Expr {
    typed(ExprKind::Hole, ERROR, span)
}

impl<'a> Checker<'a> {
    pub fn new(names: Names<'a>, report: &'a mut Report) -> Self {
        Checker {
            names,
            report,
            records: record::RecordIndex::default(),
            generic_uses: Vec::new(),
            scope: TypeScope::default(),
            generics: &[],
            owner: None,
            unknowns: Unknowns::default(),
            locals: Vec::new(),
            local_spans: Vec::new(),
            visible: FxHashMap::default(),
            hidden: Vec::new(),
            performed: Vec::new(),
            actions: 0,
            waiting: Vec::new(),

            context: Context::default(),
        }
    }

    pub fn into_generic_uses(self) -> Vec<GenericUse> {
        self.generic_uses
    }

    fn written(&mut self) -> Written<'_> {
        Written::new(self.names, &self.scope, self.report)
    }

    fn notation(&self) -> Notation<'_> {
        Notation {
            package: &self.names.own.package,
            scope: &self.scope,
        }
    }

    fn show(&self, ty: &Ty) -> String {
        self.notation().ty(&self.unknowns.known(ty))
    }

    fn show_effect(&self, effect: &Effect) -> String {
        self.notation().effect(&self.unknowns.known_effect(effect))
    }

    fn head(&self, ty: &Ty) -> Ty {
        self.unknowns.head(ty).clone()
    }

    /// The expected type, unless nothing is known of it.
    fn expected(&self, want: Want) -> Option<Ty> {
        want.ty
            .filter(|ty| !self.unknowns.is_unknown(ty))
            .map(|ty| self.head(ty))
    }

    fn infer(&mut self, expr: &ast::Expr) -> Expr {
        self.expr(expr, Want::ANY)
    }

    fn check(&mut self, expr: &ast::Expr, ty: &Ty) -> Expr {
        self.check_in(expr, ty, Tail::No)
    }

    fn check_in(&mut self, expr: &ast::Expr, ty: &Ty, tail: Tail) -> Expr {
        let checked = self.expr(expr, Want { ty: Some(ty), tail });
        self.fit(&checked.ty, ty, checked.span);
        checked
    }

    fn fit(&mut self, actual: &Ty, expected: &Ty, span: Span) {
        if !self.unknowns.fit(actual, expected) {
            self.mismatch(actual, expected, span);
        }
    }

    /// Checks expressions that have nothing to be checked against, for their own faults.
    fn skim(&mut self, exprs: &[ast::Expr]) {
        for expr in exprs {
            self.check(expr, &ERROR);
        }
    }

    fn next_local(&self) -> LocalId {
        LocalId(self.locals.len() as u32)
    }

    /// Makes a local that no name refers to yet.
    fn new_local(&mut self, name: &SmolStr, ty: Ty, mutable: bool, span: Span) -> LocalId {
        self.local_spans.truncate(self.locals.len());
        self.local_spans.push(span);
        self.locals.push(Local {
            name: name.clone(),
            ty,
            mutable,
        });
        LocalId(self.locals.len() as u32 - 1)
    }

    fn reveal(&mut self, local: LocalId) {
        let name = &self.locals[local.0 as usize].name;
        self.hidden
            .push((name.clone(), self.visible.insert(name.clone(), local)));
    }

    fn bind(&mut self, name: &SmolStr, ty: Ty, span: Span) -> LocalId {
        let local = self.new_local(name, ty, false, span);
        self.reveal(local);
        local
    }

    /// Runs `check`, and then forgets the names that it bound.
    fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.hidden.len();
        let result = check(self);
        for (name, earlier) in self.hidden.drain(mark..).rev() {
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
