//! Checks the clauses of functions, and tells the prover of the clauses that are known to hold.

use super::locals::{Scope, TypeArgument};
use super::template::Template;
use super::{Lowerer, tree};
use crate::code::{CheckKind, Stmt, Value};
use crate::{Claim, Place, Subject};
use sspur_check::hir::{BinaryOp, Contract, Expr, ExprKind, LocalId};
use sspur_check::interface::{Signature, Slot};
use sspur_check::ty::{Name, RefinedTy, Ty};
use sspur_library::Inline;

pub(super) const VIOLATED: &str = "contract violated: ";

/// A call of a named function, as its clauses see it.
pub(super) struct Invocation<'v> {
    pub function: &'v Name,
    pub args: &'v [Value],
    /// The types that its type parameters stand for.
    pub types: &'v [Ty],
    /// For a local function, the outer variables that its clauses mention.
    pub captures: &'v [LocalId],
}

/// Whether a fact is worth stating: plain arithmetic, on integers and lengths.
pub(super) fn is_simple(expr: &Expr) -> bool {
    !tree::contains(expr, &|part| match &part.kind {
        ExprKind::Int(_) | ExprKind::Bool(_) | ExprKind::Local(_) | ExprKind::Field(..) => false,
        ExprKind::Not(_) | ExprKind::Negate(_) => !matches!(part.ty, Ty::Int | Ty::Bool),
        ExprKind::Binary(op, left, _) => {
            matches!(op, BinaryOp::Pow | BinaryOp::Div | BinaryOp::Rem) && !is_by_constant(part)
                || !matches!(left.ty, Ty::Int | Ty::Bool)
        }
        _ => !matches!(
            tree::inline_call(part),
            Some((Inline::Length | Inline::IsEmpty, _))
        ),
    })
}

/// Whether `expr` is a division or remainder that cannot trap.
pub(super) fn is_by_constant(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, by) if matches!(by.kind, ExprKind::Int(1..)))
}

fn conjuncts<'e>(expr: &'e Expr, found: &mut Vec<&'e Expr>) {
    match &expr.kind {
        ExprKind::Binary(BinaryOp::And, left, right) => {
            [left, right].iter().for_each(|side| conjuncts(side, found))
        }
        _ => found.push(expr),
    }
}

impl<'a> Lowerer<'a> {
    /// Runs `build` in the scope of a clause, given what it sees and its owner's type arguments.
    pub fn in_clause<T>(
        &mut self,
        clause: &'a Contract,
        sees: &[Value],
        types: Vec<TypeArgument>,
        build: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let scope = Scope {
            in_clause: true,
            at_call: self.scope.at_call,
            ..Scope::new(&clause.body, types)
        };
        self.within(scope, |this| {
            this.bind_all((0..clause.body.locals.len() as u32).map(LocalId), sees);
            build(this)
        })
    }

    /// States the simple parts of a clause that is known to hold. These need no descriptor.
    fn assume(&mut self, clause: &'a Contract, sees: &[Value]) {
        if self.scope.assuming || self.on_outside_data {
            return;
        }
        let mut facts = Vec::new();
        conjuncts(&clause.body.expr, &mut facts);
        // A pattern test is not simple, and what follows it may use its bindings.
        let facts = facts
            .into_iter()
            .take_while(|fact| !matches!(fact.kind, ExprKind::Is(..)));
        let facts: Vec<_> = facts.filter(|fact| is_simple(fact)).collect();
        if !facts.is_empty() {
            self.in_clause(clause, sees, Vec::new(), |this| {
                this.scope.assuming = true;
                for fact in facts {
                    let fact = this.value(fact);
                    this.emit(Stmt::Assume(fact));
                }
            });
        }
    }

    pub fn assume_slot(&mut self, slot: &'a Slot, value: Value) {
        slot.clause
            .iter()
            .for_each(|clause| self.assume(clause, &[value]));
        self.assume_alias(&slot.ty, value);
    }

    fn assume_alias(&mut self, ty: &Ty, value: Value) {
        if let Some((_, clause)) = self.alias_clause(ty) {
            self.assume(clause, &[value]);
        }
    }

    /// States what a call that has returned `result` has checked.
    pub fn assume_exit(&mut self, signature: &'a Signature, args: &[Value], result: Value) {
        self.assume_alias(&signature.result, result);
        for clause in &signature.post {
            self.assume(clause, &[args, &[result]].concat());
        }
    }

    /// Checks the parameters' refinements and the `pre` clauses, on entry or, for `verify`, at a call.
    pub fn check_entry(&mut self, signature: &'a Signature, call: &Invocation, place: Place) {
        let function = call.function;
        for (param, value) in signature.params.iter().zip(call.args) {
            let ty = param.ty.substituted(call.types);
            let parameter = |start: Template| {
                start
                    .text("parameter '")
                    .text(&param.name)
                    .text("' of ")
                    .name(&function.package, &function.name)
            };
            if let Some((refined, clause)) = self.alias_clause(&ty) {
                let holds = self.alias_holds(refined, clause, *value);
                let label = || format!("{}: {} ({})", param.name, refined.alias.name, clause.text);
                self.enforce(
                    holds,
                    function,
                    place,
                    label,
                    quoting(parameter(of_alias(refined)), clause, &ty, *value),
                );
            }
            if let Some(clause) = &param.clause {
                let holds = self.call_clause_holds(clause, &[*value], call);
                let label = || format!("{} where {}", param.name, clause.text);
                self.enforce(
                    holds,
                    function,
                    place,
                    label,
                    quoting(parameter(Template::new(VIOLATED)), clause, &ty, *value),
                );
            }
        }
        for clause in &signature.pre {
            let holds = self.call_clause_holds(clause, call.args, call);
            let usages = super::analysis::usages(&clause.body);
            let types: Vec<Ty> = signature
                .params
                .iter()
                .map(|param| param.ty.substituted(call.types))
                .collect();
            let params = signature
                .params
                .iter()
                .zip(&types)
                .zip(call.args)
                .zip(usages);
            let mentioned = params
                .filter(|(_, usage)| usage.mentioned)
                .map(|(((param, ty), value), _)| (param.name.as_str(), ty, *value));
            let message = condition("pre ", clause, function).listing(mentioned);
            self.enforce(
                holds,
                function,
                place,
                || format!("pre {}", clause.text),
                message,
            );
        }
    }

    /// Checks the result's refinement and the `post` clauses.
    pub fn check_exit(&mut self, signature: &'a Signature, call: &Invocation, result: Value) {
        let (function, ty) = (call.function, &signature.result);
        if let Some((refined, clause)) = self.alias_clause(ty) {
            let holds = self.alias_holds(refined, clause, result);
            let message = of_alias(refined)
                .text("result of ")
                .name(&function.package, &function.name);
            let label = || format!("result: {} ({})", refined.alias.name, clause.text);
            self.enforce(
                holds,
                function,
                Place::Exit,
                label,
                quoting(message, clause, ty, result),
            );
        }
        for clause in &signature.post {
            let holds = self.call_clause_holds(clause, &[call.args, &[result]].concat(), call);
            let message = condition("post ", clause, function).listing([("r", ty, result)]);
            self.enforce(
                holds,
                function,
                Place::Exit,
                || format!("post {}", clause.text),
                message,
            );
        }
    }

    fn call_clause_holds(
        &mut self,
        clause: &'a Contract,
        sees: &[Value],
        call: &Invocation,
    ) -> Value {
        let mut sees = sees.to_vec();
        sees.extend(call.captures.iter().map(|local| self.read(*local)));
        let types = call.types.iter().map(|ty| {
            let descriptor = self.descriptor(ty);
            TypeArgument {
                descriptor: self.hold(descriptor),
                has_eq: self.reaches_written_eq(ty),
            }
        });
        let types = types.collect();
        self.in_clause(clause, &sees, types, |this| this.value(&clause.body.expr))
    }

    fn enforce(
        &mut self,
        holds: Value,
        function: &Name,
        place: Place,
        label: impl FnOnce() -> String,
        message: Template,
    ) {
        let kind = if place == Place::Entry {
            CheckKind::Entry
        } else {
            CheckKind::Contract
        };
        if let Some(check) = self.check(kind, holds, |this| this.trap(message))
            && self.world.options.verify
        {
            let Name { package, name } = function.clone();
            let subject = Subject::Clause {
                package,
                function: name,
                label: label(),
                place,
            };
            let span = if place == Place::Call && self.scope.in_clause {
                self.item_span
            } else {
                self.span
            };
            self.claims.push(Claim {
                check,
                subject,
                span,
            });
        }
    }
}

fn of_alias(refined: &RefinedTy) -> Template {
    Template::new(VIOLATED)
        .text("type ")
        .name(&refined.alias.package, &refined.alias.name)
        .text(" in ")
}

pub(super) fn quoting(subject: Template, clause: &Contract, ty: &Ty, value: Value) -> Template {
    subject
        .text(" where ")
        .text(&clause.text)
        .listing([("value", ty, value)])
}

fn condition(keyword: &str, clause: &Contract, function: &Name) -> Template {
    Template::new(VIOLATED)
        .text(keyword)
        .text(&clause.text)
        .text(" in ")
        .name(&function.package, &function.name)
}
