//! What operators, bounds and library calls demand of a type. A demand on a type that is not known
//! yet waits for the end of the definition.

use super::Checker;
use crate::holds::Holds;
use crate::interface::{Head, TraitRef};
use crate::ty::{Name, Ty};
use sspur_syntax::ast::BinaryOp;
use sspur_syntax::{Namespace, Span};

pub(super) enum Demand {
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

pub(super) struct Waiting {
    demand: Demand,
    ty: Ty,
    span: Span,
}

impl Demand {
    /// Whether it concerns all of a type, and not just the outermost part.
    fn is_deep(&self) -> bool {
        matches!(
            self,
            Demand::Compared
                | Demand::Displayed
                | Demand::Interpolated
                | Demand::Encoded
                | Demand::Shared
                | Demand::Hole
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
    pub(super) fn demand(&mut self, demand: Demand, ty: &Ty, span: Span) {
        let is_unknown = |part: &Ty| matches!(part, Ty::Unknown(_)) && !part.is_error();
        let must_wait = match demand.is_deep() {
            true => self.unknowns.known(ty).any(&mut { is_unknown }),
            false => self.unknowns.is_unknown(ty),
        };
        if must_wait {
            self.wait(demand, ty, span)
        } else {
            self.meet(demand, ty, span)
        }
    }

    pub(super) fn wait(&mut self, demand: Demand, ty: &Ty, span: Span) {
        self.waiting.push(Waiting {
            demand,
            ty: ty.clone(),
            span,
        });
    }

    /// Decides every demand that waits, now that nothing more will be learnt from the code.
    pub(super) fn meet_waiting_demands(&mut self) {
        while !self.waiting.is_empty() {
            // An impl's arguments can settle other unknowns, so impls are found before any default is chosen.
            let is_ready = |each: &Waiting| {
                matches!(each.demand, Demand::Implements(_)) && !self.unknowns.is_unknown(&each.ty)
            };
            let (ready, rest): (Vec<_>, _) = std::mem::take(&mut self.waiting)
                .into_iter()
                .partition(is_ready);
            self.waiting = rest;
            let batch = if ready.is_empty() {
                self.with_defaults()
            } else {
                ready
            };
            for Waiting { demand, ty, span } in batch {
                self.meet(demand, &ty, span);
            }
        }
    }

    /// Takes all the waiting demands, having chosen types for the unknowns in them.
    fn with_defaults(&mut self) -> Vec<Waiting> {
        let mut waiting = std::mem::take(&mut self.waiting);
        for Waiting { demand, ty, .. } in &waiting {
            if matches!(
                demand,
                Demand::Operator(_) | Demand::Negated | Demand::Summed
            ) && self.unknowns.is_unknown(ty)
            {
                self.unknowns.unify(ty, &Ty::Int);
            }
        }
        for Waiting { demand, ty, span } in &mut waiting {
            match demand {
                Demand::Implements(wanted)
                    if self.unknowns.is_unknown(ty)
                        && self.implements(&Ty::Unit, wanted, *span).is_err() =>
                {
                    let message = format!(
                        "nothing here tells which type is to implement {}",
                        self.notation().name(&wanted.name)
                    );
                    self.report.error("E_TRAIT_AMBIGUOUS", *span, message).hint("give an argument a type, or write the type in brackets after the function's name");
                    self.unknowns.unify(ty, &crate::rewrite::ERROR);
                }
                Demand::Implements(_) if self.unknowns.is_unknown(ty) => {
                    self.unknowns.unify(ty, &Ty::Unit);
                }
                Demand::Encoded => self.unknowns.finished().settle(ty),
                _ => {}
            }
        }
        waiting
    }

    pub(super) fn holds(&self, ty: &Ty) -> Holds {
        Holds::of(&self.unknowns.known(ty), &|name| {
            self.names
                .type_def(name)
                .map_or(Holds::NOTHING, |definition| definition.holds)
        })
    }

    fn meet(&mut self, demand: Demand, ty: &Ty, span: Span) {
        let head = self.head(ty);
        let is_unknown = matches!(head, Ty::Unknown(_));
        match demand {
            Demand::Hole => self.report_hole(ty, span),
            _ if is_unknown => {}
            Demand::Implements(wanted) => {
                if let Err((ty, of_trait)) = self.implements(ty, &wanted, span) {
                    self.missing_impl(&ty, &of_trait, span);
                }
            }
            Demand::Operator(_) | Demand::Negated | Demand::Summed
                if matches!(head, Ty::Int | Ty::F64) => {}
            Demand::Operator(operator) => self.meet_operator(operator, &head, span),
            Demand::Negated => self.require_operator("-", Some("Neg"), &head, span),
            Demand::Summed => {
                let message = format!(
                    "'sum' needs a list of Int or F64, found List[{}]",
                    self.show(ty)
                );
                self.report
                    .error("E_TYPE_MISMATCH", span, message)
                    .hint("use 'fold' to add up other types");
            }
            Demand::Raised if !matches!(head, Ty::Named(..) | Ty::Param(_)) => {
                let message = format!(
                    "only a sum, record or newtype of the program can be raised, not {}",
                    self.show(ty)
                );
                self.report
                    .error("E_RAISE_TYPE", span, message)
                    .hint("declare an error type, as in 'type Failure = Bad{why: Str}'");
            }
            Demand::Discarded if head != Ty::Unit => {
                let message = format!(
                    "the result of this call, of type {}, is thrown away",
                    self.show(ty)
                );
                self.report.warning("W_UNUSED_RESULT", span, message).hint("values never change in place; keep the result with ':=' or '=', or write '_ = ...'");
            }
            Demand::Compared if matches!(head, Ty::Function(_)) => {
                self.require_operator("==", None, &head, span)
            }
            Demand::Compared if self.compares_secret(&self.unknowns.known(ty)) => {
                self.secret_compared(span)
            }
            Demand::Compared => {
                if let Err((ty, of_trait)) = self.eq_applies(ty, span) {
                    self.missing_impl(&ty, &of_trait, span);
                }
            }
            Demand::Displayed | Demand::Interpolated if self.holds(ty).any_of(Holds::SECRET) => {
                let message = format!(
                    "{} holds a secret, so it cannot be turned into text",
                    self.show(ty)
                );
                self.report
                    .error("E_SECRET_LEAK", span, message)
                    .hint("use '.expose(\"reason\")' if that is intended");
            }
            Demand::Interpolated if self.holds(ty).any_of(Holds::UNTRUSTED) => {
                let message = format!(
                    "{} holds an untrusted value, so it cannot be interpolated",
                    self.show(ty)
                );
                self.report
                    .error("E_UNTRUSTED_INTERP", span, message)
                    .hint("use '.validate(f)' or '.trust(\"reason\")' first");
            }
            Demand::Encoded if self.holds(ty).any_of(Holds::NOT_JSON) => {
                let message = format!("{} has no JSON form", self.show(ty));
                self.report.error("E_JSON", span, message).hint("functions, Res, Secret, Untrusted, Guess and Regex cannot be encoded, even inside other values");
            }
            Demand::Encoded => {
                if let Err((ty, of_trait)) = self.demand_json_parts(ty, span, false) {
                    self.missing_impl(&ty, &of_trait, span);
                }
            }
            Demand::Shared if self.holds(ty).any_of(Holds::FUNCTION) => {
                let message = format!(
                    "a function cannot pass between tasks, and this has the type {}",
                    self.show(ty)
                );
                self.report
                    .error("E_PAR_SHARE", span, message)
                    .hint("call a top-level function, or make the function inside the task");
            }
            Demand::Raised
            | Demand::Discarded
            | Demand::Displayed
            | Demand::Interpolated
            | Demand::Shared => {}
        }
    }

    fn meet_operator(&mut self, operator: BinaryOp, ty: &Ty, span: Span) {
        let of_trait = match operator {
            BinaryOp::Add => Some("Add"),
            BinaryOp::Sub => Some("Sub"),
            BinaryOp::Mul => Some("Mul"),
            BinaryOp::Div => Some("Div"),
            BinaryOp::Rem | BinaryOp::Pow => None,
            _ if is_ordered(ty) => return,
            _ if self.has_declared_impl(ty, &Name::builtin("Ord")) => Some("Ord"),
            _ if self.holds(ty).any_of(Holds::SECRET) => return self.secret_compared(span),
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
                    return self.missing_impl(&lacking, &of_trait, span);
                }
                Err(_) => {}
            }
        }
        let shown = self.show(ty);
        let message = format!("'{symbol}' is not defined on {shown}");
        let error = self.report.error("E_OPERATOR", span, message);
        match (ty, of_trait) {
            (Ty::Param(_), Some(name)) => {
                error.hint(format!("add the bound, as in '[{shown}: {name}]'"))
            }
            (Ty::Named(ty, _), Some(name)) => error
                .hint(format!("the type needs the trait {name}"))
                .label(ty.declaration(Namespace::Type), "the type is declared here"),
            _ if symbol.starts_with(['<', '>']) && super::implements_by_nature(ty, "Ord") => {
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

    /// Whether `==` would reach a secret that no written `Eq` stands before.
    fn compares_secret(&self, ty: &Ty) -> bool {
        let eq = Name::builtin("Eq");
        match ty {
            Ty::Named(..) if !self.holds(ty).any_of(Holds::SECRET) => false,
            Ty::Named(..)
                if Head::of(ty)
                    .is_some_and(|head| self.names.written_impl(&eq, &head).is_some()) =>
            {
                false
            }
            Ty::Named(name, _) if !self.names.derives(name, &eq) => true,
            Ty::Library(name, _) if !matches!(name.as_str(), "Opt" | "List" | "Res") => {
                self.holds(ty).any_of(Holds::SECRET)
            }
            other => other.args().iter().any(|arg| self.compares_secret(arg)),
        }
    }
}
