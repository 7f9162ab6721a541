//! Checks `where`, `pre` and `post` clauses, and tells the prover of those that are known to hold.

use super::builder::ONE;
use super::locals::{Scope, TypeArgument};
use super::template::Template;
use super::world::substitute;
use super::{Lowerer, tree};
use crate::code::{CheckKind, Global, Kind, Op, Returns, Stmt, Value};
use crate::{Claim, Place, Subject};
use sspur_check::hir::{BinaryOp, Contract, Expr, ExprKind, LocalId};
use sspur_check::interface::{Shape, Signature, Slot};
use sspur_check::ty::{Name, RefinedTy, Ty};
use sspur_library::Inline;

const VIOLATED: &str = "contract violated: ";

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
fn is_simple(expr: &Expr) -> bool {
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
    /// The clause that applies where `ty` is the whole written type.
    pub fn alias_clause<'t>(&self, ty: &'t Ty) -> Option<(&'t RefinedTy, &'a Contract)> {
        match ty {
            Ty::Refined(refined) if !refined.indirect => Some((refined, self.clause_of(refined)?)),
            _ => None,
        }
    }

    pub fn clause_of(&self, refined: &RefinedTy) -> Option<&'a Contract> {
        match &self.world.type_def(&refined.alias).shape {
            Shape::Alias { clause, .. } => clause.as_ref(),
            _ => None,
        }
    }

    fn in_clause<T>(
        &mut self,
        clause: &'a Contract,
        sees: &[Value],
        types: &[Ty],
        build: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let types = types.iter().map(|ty| {
            let descriptor = self.descriptor(ty);
            TypeArgument {
                descriptor: self.hold(descriptor),
                has_eq: self.reaches_written_eq(ty),
            }
        });
        let scope = Scope {
            in_clause: true,
            ..Scope::new(&clause.body, types.collect())
        };
        self.within(scope, |this| {
            this.bind_all((0..clause.body.locals.len() as u32).map(LocalId), sees);
            build(this)
        })
    }

    /// The value of a clause, given what it sees and the types of its owner's parameters.
    pub fn holds(&mut self, clause: &'a Contract, sees: &[Value], types: &[Ty]) -> Value {
        self.in_clause(clause, sees, types, |this| this.value(&clause.body.expr))
    }

    /// States the simple parts of a clause that is known to hold.
    fn assume(&mut self, clause: &'a Contract, sees: &[Value], types: &[Ty]) {
        if self.scope.assuming {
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
            self.in_clause(clause, sees, types, |this| {
                this.scope.assuming = true;
                for fact in facts {
                    let fact = this.value(fact);
                    this.emit(Stmt::Assume(fact));
                }
            });
        }
    }

    pub fn assume_slot(&mut self, slot: &'a Slot, value: Value, types: &[Ty]) {
        slot.clause
            .iter()
            .for_each(|clause| self.assume(clause, &[value], types));
        self.assume_alias(&slot.ty, value, types);
    }

    fn assume_alias(&mut self, ty: &Ty, value: Value, types: &[Ty]) {
        if let Some((refined, clause)) = self.alias_clause(ty) {
            self.assume(clause, &[value], &alias_types(refined, types));
        }
    }

    /// States what a call that has returned `result` has checked.
    pub fn assume_exit(
        &mut self,
        signature: &'a Signature,
        args: &[Value],
        result: Value,
        types: &[Ty],
    ) {
        self.assume_alias(&signature.result, result, types);
        for clause in &signature.post {
            self.assume(clause, &[args, &[result]].concat(), types);
        }
    }

    /// Whether a constant meets a field's clauses by folding alone.
    pub fn plainly_meets(&mut self, slot: &'a Slot, value: Value) -> bool {
        let alias = self.alias_clause(&slot.ty).map(|(_, clause)| clause);
        slot.clause.iter().chain(alias).all(|clause| {
            let checks = self.checks;
            let foldable = is_simple(&clause.body.expr);
            let (code, holds) =
                self.nested(|this| foldable.then(|| this.holds(clause, &[value], &[])));
            self.checks = checks;
            code.is_empty() && holds == Some(ONE)
        })
    }

    /// Checks the fields of a new record or variant: all of them, or the one that has `changed`.
    pub fn check_fields(
        &mut self,
        ty: &Ty,
        variant: u32,
        fields: &[Value],
        changed: Option<usize>,
    ) {
        let Some(name) = self.refined(ty, variant) else {
            return;
        };
        if !self.scope.in_clause {
            return self.check_fields_here(name, variant, fields, ty.args(), changed);
        }
        // A clause may build the very type that it guards, so from there the check is a call.
        let mut args = vec![self.object(fields.to_vec())];
        args.extend(ty.args().iter().map(|ty| self.descriptor(ty)));
        let checker = self.checker(name, variant);
        self.call(checker, args, Returns::Status);
    }

    fn check_fields_here(
        &mut self,
        name: &Name,
        variant: u32,
        fields: &[Value],
        types: &[Ty],
        changed: Option<usize>,
    ) {
        let owner = &self.world.variants(name)[variant as usize];
        let slots = || {
            owner
                .fields
                .iter()
                .zip(fields)
                .enumerate()
                .filter(|(at, _)| changed.is_none_or(|only| only == *at))
        };
        let own = slots().filter_map(|(_, (slot, value))| {
            Some((slot, *value, slot.clause.as_ref()?, types.to_vec()))
        });
        let of_alias = slots().filter_map(|(_, (slot, value))| {
            let (refined, clause) = self.alias_clause(&slot.ty)?;
            Some((slot, *value, clause, alias_types(refined, types)))
        });
        for (slot, value, clause, clause_types) in own.chain(of_alias).collect::<Vec<_>>() {
            let holds = self.holds(clause, &[value], &clause_types);
            self.check(CheckKind::Contract, holds, |this| {
                let message = Template::new(VIOLATED)
                    .text("field '")
                    .text(&slot.name)
                    .text("' of ");
                let message = message.name(&name.package, &owner.name);
                this.trap(quoting(
                    message,
                    clause,
                    &substitute(&slot.ty, types),
                    value,
                ));
            });
        }
    }

    /// The function that checks a variant, given an object of its fields and its type's arguments.
    pub fn checker(&mut self, name: &Name, variant: u32) -> Value {
        if let Some(id) = self.checkers.get(&(name.clone(), variant)) {
            return self.constants.global(Global::Local(*id));
        }
        let id = self.reserve_function();
        self.checkers.insert((name.clone(), variant), id);
        let generics = self.world.type_def(name).generics.len();
        let built = self.build_function(
            id,
            vec![Kind::Word; 1 + generics],
            Returns::Status,
            |this, params| {
                let scope = Scope {
                    types: this.unknown_types(&params[1..]),
                    in_clause: true,
                    ..Scope::default()
                };
                this.within(scope, |this| {
                    let count = this.world.fields(name, variant).len() as u32;
                    let fields: Vec<Value> = (0..count)
                        .map(|word| this.word(Op::Field(params[0], word)))
                        .collect();
                    this.check_fields_here(name, variant, &fields, &this.own_types(), None);
                    this.emit(Stmt::Return(ONE));
                });
            },
        );
        built.code
    }

    /// Checks the parameters' refinements and the `pre` clauses, on entry or, for `verify`, at a call.
    pub fn check_entry(&mut self, signature: &'a Signature, call: &Invocation, place: Place) {
        let function = call.function;
        for (param, value) in signature.params.iter().zip(call.args) {
            let ty = substitute(&param.ty, call.types);
            let parameter = |start: Template| {
                start
                    .text("parameter '")
                    .text(&param.name)
                    .text("' of ")
                    .name(&function.package, &function.name)
            };
            if let Some((refined, clause)) = self.alias_clause(&ty) {
                let holds = self.holds(clause, &[*value], &refined.args);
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
                .map(|param| substitute(&param.ty, call.types))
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
            let holds = self.holds(clause, &[result], &refined.args);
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
        self.holds(clause, &sees, call.types)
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
            self.claims.push(Claim {
                check,
                subject,
                span: self.span,
            });
        }
    }
}

fn alias_types(refined: &RefinedTy, types: &[Ty]) -> Vec<Ty> {
    refined
        .args
        .iter()
        .map(|ty| substitute(ty, types))
        .collect()
}

fn of_alias(refined: &RefinedTy) -> Template {
    Template::new(VIOLATED)
        .text("type ")
        .name(&refined.alias.package, &refined.alias.name)
        .text(" in ")
}

fn quoting(subject: Template, clause: &Contract, ty: &Ty, value: Value) -> Template {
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
