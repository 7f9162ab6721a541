//! The constraints that operators, bounds and library calls put on types. If the type is not known
//! yet, the constraint is deferred to the end of the definition.

use super::Checker;
use crate::hir::interface::{Head, TraitRef};
use crate::resolve::has_builtin_impl;
use crate::types::{Contents, Name, Ty};
use sspur_syntax::ast::BinaryOp;
use sspur_syntax::{Namespace, Span};

pub(super) enum Constraint {
    Implements(TraitRef),
    /// Arithmetic or an ordering comparison.
    Operator(BinaryOp),
    Negated,
    /// The elements of a list whose `sum` is taken.
    Summed,
    Raised,
    /// The result of a pure call that nothing uses.
    Discarded,
    /// `==` or `!=`.
    Compared,
    Displayed,
    Interpolated,
    Encoded,
    /// Used by a task that did not make it.
    Shared,
    /// The type of a hole, which is reported once it is known.
    Hole,
}

pub(super) struct Deferred {
    constraint: Constraint,
    ty: Ty,
    span: Span,
}

impl Constraint {
    /// Whether it concerns all of a type, and not just the outermost part.
    fn is_deep(&self) -> bool {
        matches!(
            self,
            Constraint::Compared
                | Constraint::Displayed
                | Constraint::Interpolated
                | Constraint::Encoded
                | Constraint::Shared
                | Constraint::Hole
        )
    }
}

fn is_ordered(ty: &Ty) -> bool {
    match ty {
        Ty::Library(name, _) => matches!(
            name.as_str(),
            "Time" | "Duration" | "BigInt" | "Dec" | "Ratio"
        ),
        other => matches!(other, Ty::Int | Ty::F64 | Ty::Str),
    }
}

impl Checker<'_> {
    pub(super) fn require(&mut self, constraint: Constraint, ty: &Ty, span: Span) {
        self.trace_constraint(&constraint, ty);
        let is_unbound = |part: &Ty| matches!(part, Ty::Unknown(_)) && !part.is_error();
        let must_defer = match constraint.is_deep() {
            true => self.table.zonk(ty).any(&mut { is_unbound }),
            false => self.table.is_unbound(ty),
        };
        if must_defer {
            self.defer(constraint, ty, span)
        } else {
            self.solve(constraint, ty, span)
        }
    }

    pub(super) fn defer(&mut self, constraint: Constraint, ty: &Ty, span: Span) {
        self.deferred.push(Deferred {
            constraint,
            ty: ty.clone(),
            span,
        });
    }

    /// Solves every deferred constraint. Call it once the code can tell nothing more about its
    /// types.
    pub(super) fn solve_deferred(&mut self) {
        while !self.deferred.is_empty() {
            // Finding an impl can bind other variables, so impls are found before any variable gets
            // a default type.
            let is_ready = |each: &Deferred| {
                matches!(each.constraint, Constraint::Implements(_))
                    && !self.table.is_unbound(&each.ty)
            };
            let (ready, rest): (Vec<_>, _) = std::mem::take(&mut self.deferred)
                .into_iter()
                .partition(is_ready);
            self.deferred = rest;
            let batch = if ready.is_empty() {
                self.with_defaults()
            } else {
                ready
            };
            for Deferred {
                constraint,
                ty,
                span,
            } in batch
            {
                self.solve(constraint, &ty, span);
            }
        }
    }

    /// Gives default types to the variables in the deferred constraints, and returns those
    /// constraints.
    fn with_defaults(&mut self) -> Vec<Deferred> {
        let mut deferred = std::mem::take(&mut self.deferred);
        for Deferred { constraint, ty, .. } in &deferred {
            if matches!(
                constraint,
                Constraint::Operator(_) | Constraint::Negated | Constraint::Summed
            ) && self.table.is_unbound(ty)
            {
                self.table.unify(ty, &Ty::Int);
            }
        }
        for Deferred {
            constraint,
            ty,
            span,
        } in &mut deferred
        {
            match constraint {
                Constraint::Implements(wanted)
                    if self.table.is_unbound(ty)
                        && self.implements(&Ty::Unit, wanted, *span).is_err() =>
                {
                    let message = format!(
                        "nothing here tells which type is to implement {}",
                        self.printer().name(&wanted.name)
                    );
                    self.report.error("E_TRAIT_AMBIGUOUS", *span, message).hint("give an argument a type, or write the type in brackets after the function's name");
                    self.table.unify(ty, &crate::types::ERROR);
                }
                Constraint::Implements(_) if self.table.is_unbound(ty) => {
                    self.table.unify(ty, &Ty::Unit);
                }
                Constraint::Encoded => self.table.final_zonker().zonk_in_place(ty),
                _ => {}
            }
        }
        deferred
    }

    pub(super) fn contents(&self, ty: &Ty) -> Contents {
        self.names.contents(&self.table.zonk(ty))
    }

    fn solve(&mut self, constraint: Constraint, ty: &Ty, span: Span) {
        let head = self.shallow(ty);
        let is_unbound = matches!(head, Ty::Unknown(_));
        match constraint {
            Constraint::Hole => self.report_hole(ty, span),
            _ if is_unbound => {}
            Constraint::Implements(wanted) => {
                if let Err((ty, of_trait)) = self.implements(ty, &wanted, span) {
                    self.missing_impl(&ty, &of_trait, span);
                }
            }
            Constraint::Operator(_) | Constraint::Negated | Constraint::Summed
                if matches!(head, Ty::Int | Ty::F64) => {}
            Constraint::Operator(operator) => self.solve_operator(operator, &head, span),
            Constraint::Negated => self.require_operator("-", Some("Neg"), &head, span),
            Constraint::Summed => {
                let message = format!(
                    "'sum' needs a list of Int or F64, found List[{}]",
                    self.show(ty)
                );
                self.report
                    .error("E_TYPE_MISMATCH", span, message)
                    .hint("use 'fold' to add up other types");
            }
            Constraint::Raised if !matches!(head, Ty::Named(..) | Ty::Param(_)) => {
                let message = format!(
                    "only a sum, record or newtype of the program can be raised, not {}",
                    self.show(ty)
                );
                self.report
                    .error("E_RAISE_TYPE", span, message)
                    .hint("declare an error type, as in 'type Failure = Bad{why: Str}'");
            }
            Constraint::Discarded if head != Ty::Unit => {
                let message = format!(
                    "the result of this call, of type {}, is thrown away",
                    self.show(ty)
                );
                self.report.warning("W_UNUSED_RESULT", span, message).hint("values never change in place; keep the result with ':=' or '=', or write '_ = ...'");
            }
            Constraint::Compared
                if matches!(head, Ty::Function(_)) || head.args_of("View").is_some() =>
            {
                self.require_operator("==", None, &head, span)
            }
            Constraint::Compared if self.compares_secret(&self.table.zonk(ty)) => {
                self.secret_compared(span)
            }
            Constraint::Compared => {
                if let Err((ty, of_trait)) = self.eq_applies(ty, span) {
                    self.missing_impl(&ty, &of_trait, span);
                }
            }
            Constraint::Displayed | Constraint::Interpolated
                if self.contents(ty).any_of(Contents::SECRET) =>
            {
                let message = format!(
                    "{} holds a secret, so it cannot be turned into text",
                    self.show(ty)
                );
                self.report
                    .error("E_SECRET_LEAK", span, message)
                    .hint("use '.expose(\"reason\")' if that is intended");
            }
            Constraint::Interpolated if self.contents(ty).any_of(Contents::UNTRUSTED) => {
                let message = format!(
                    "{} holds an untrusted value, so it cannot be interpolated",
                    self.show(ty)
                );
                self.report
                    .error("E_UNTRUSTED_INTERP", span, message)
                    .hint("use '.validate(f)' or '.trust(\"reason\")' first");
            }
            Constraint::Encoded if self.contents(ty).any_of(Contents::NOT_JSON) => {
                let message = format!("{} has no JSON form", self.show(ty));
                self.report.error("E_JSON", span, message).hint("functions, Res, Secret, Untrusted, Guess and Regex cannot be encoded, even inside other values");
            }
            Constraint::Encoded => {
                if let Err((ty, of_trait)) = self.require_json_parts(ty, span, false) {
                    self.missing_impl(&ty, &of_trait, span);
                }
            }
            Constraint::Shared if self.contents(ty).any_of(Contents::FUNCTION) => {
                let message = format!(
                    "a function cannot pass between tasks, and this has the type {}",
                    self.show(ty)
                );
                self.report
                    .error("E_PAR_SHARE", span, message)
                    .hint("call a top-level function, or make the function inside the task");
            }
            Constraint::Raised
            | Constraint::Discarded
            | Constraint::Displayed
            | Constraint::Interpolated
            | Constraint::Shared => {}
        }
    }

    fn solve_operator(&mut self, operator: BinaryOp, ty: &Ty, span: Span) {
        let of_trait = match operator {
            BinaryOp::Add => Some("Add"),
            BinaryOp::Sub => Some("Sub"),
            BinaryOp::Mul => Some("Mul"),
            BinaryOp::Div => Some("Div"),
            BinaryOp::Rem | BinaryOp::Pow => None,
            _ if is_ordered(ty) => return,
            _ if self.has_declared_impl(ty, &Name::builtin("Ord")) => Some("Ord"),
            _ if self.contents(ty).any_of(Contents::SECRET) => return self.secret_compared(span),
            _ => Some("Ord").filter(|_| matches!(ty, Ty::Named(..) | Ty::Param(_))),
        };
        self.require_operator(operator.symbol(), of_trait, ty, span);
    }

    fn require_operator(
        &mut self,
        symbol: &str,
        of_trait: Option<&'static str>,
        ty: &Ty,
        span: Span,
    ) {
        if let Some(wanted) = of_trait.map(TraitRef::builtin) {
            match self.implements(ty, &wanted, span) {
                Ok(()) => return,
                Err((lacking, of_trait)) if self.has_declared_impl(ty, &wanted.name) => {
                    self.missing_impl(&lacking, &of_trait, span);
                    return;
                }
                Err(_) => {}
            }
        }
        let shown = self.show(ty);
        let message = format!("'{symbol}' is not defined on {shown}");
        let cause = self.cause_of_missing_impl(ty, of_trait, &message);
        let error = match (ty, of_trait) {
            (Ty::Param(_) | Ty::Named(..), Some(_)) => {
                self.report.error_once(cause, "E_OPERATOR", span, message)
            }
            _ => self.report.error("E_OPERATOR", span, message),
        };
        match (ty, of_trait) {
            (Ty::Param(_), Some(name)) => {
                error.hint(format!("add the bound, as in '[{shown}: {name}]'"))
            }
            (Ty::Named(ty, _), Some(name)) => error
                .hint(format!("the type needs the trait {name}"))
                .label(ty.declaration(Namespace::Type), "the type is declared here"),
            _ if ty.args_of("Opt").is_some() => {
                error.hint("take the value out with 'match' or '.or(default)'")
            }
            (Ty::Function(function), _) if function.params.is_empty() && symbol != "==" => {
                error.hint("naming a function does not call it; add the parentheses")
            }
            _ if symbol.starts_with(['<', '>']) && has_builtin_impl(ty, "Ord") => {
                error.hint("use '.cmp'")
            }
            _ => error,
        };
    }

    fn secret_compared(&mut self, span: Span) {
        self.report
            .error("E_SECRET_COMPARE", span, "a secret cannot be compared")
            .hint("test it with '.check(f)'");
    }

    /// Whether `==` on `ty` would compare a secret. It does not if the secret is inside a type with
    /// a written impl of `Eq`, since that impl is called instead.
    fn compares_secret(&self, ty: &Ty) -> bool {
        let eq = Name::builtin("Eq");
        match ty {
            Ty::Named(..) if !self.contents(ty).any_of(Contents::SECRET) => false,
            Ty::Named(..)
                if Head::of(ty)
                    .is_some_and(|head| self.names.written_impl(&eq, &head).is_some()) =>
            {
                false
            }
            Ty::Named(name, _) if !self.names.derives(name, &eq) => true,
            Ty::Library(name, _) if !matches!(name.as_str(), "Opt" | "List" | "Res") => {
                self.contents(ty).any_of(Contents::SECRET)
            }
            other => other.args().iter().any(|arg| self.compares_secret(arg)),
        }
    }
}
