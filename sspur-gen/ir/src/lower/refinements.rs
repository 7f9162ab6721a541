//! The `where` clauses of types: checked when a record is built or changed, and given to the
//! runtime as data, for the records that it builds from outside data.

use super::builder::ONE;
use super::contracts::{VIOLATED, is_simple, quoting};
use super::locals::{Scope, TypeArgument};
use super::operators::operand_type;
use super::template::Template;
use super::{Lowerer, tree};
use crate::code::{CheckKind, Global, Kind, Op, Returns, Stmt, Value};
use sspur_check::hir::{BinaryOp, Callee, Contract, Expr, ExprKind, Statement};
use sspur_check::interface::{Shape, Slot, TypeDef};
use sspur_check::ty::{Name, RefinedTy, Ty};
use sspur_library::abi::{FIRST_ARGUMENT, layout};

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

    pub fn is_refined(&self, slot: &Slot) -> bool {
        slot.clause.is_some() || self.alias_clause(&slot.ty).is_some()
    }

    /// The value of a clause that is written in the type `owner`, whose arguments are `types`.
    fn holds(
        &mut self,
        clause: &'a Contract,
        owner: &TypeDef,
        types: &[Ty],
        value: Value,
    ) -> Value {
        // Nothing of a row leaves a clause, so any type can stand for an alias's row parameter.
        let rows = owner.row_positions.iter().map(|_| &Ty::Unit);
        let types = types.iter().chain(rows).map(|ty| {
            let descriptor = self.descriptor_hiding_eq(&ty.unrefined());
            TypeArgument {
                descriptor: self.hold(descriptor),
                has_eq: false,
            }
        });
        let types = types.collect();
        self.in_clause(clause, &[value], types, |this| {
            this.value(&clause.body.expr)
        })
    }

    /// Whether `value` meets `clause`, which is that of the alias `refined`.
    pub fn alias_holds(
        &mut self,
        refined: &RefinedTy,
        clause: &'a Contract,
        value: Value,
    ) -> Value {
        self.holds(
            clause,
            self.world.type_def(&refined.alias),
            &refined.args,
            value,
        )
    }

    /// Whether a constant meets a field's clauses by folding alone.
    pub fn plainly_meets(&mut self, slot: &'a Slot, value: Value) -> bool {
        let alias = self.alias_clause(&slot.ty).map(|(_, clause)| clause);
        slot.clause.iter().chain(alias).all(|clause| {
            let (checks, expr) = (self.checks, &clause.body.expr);
            let fold = |this: &mut Self| {
                this.in_clause(clause, &[value], Vec::new(), |this| this.value(expr))
            };
            let (code, holds) = self.nested(|this| is_simple(expr).then(|| fold(this)));
            self.checks = checks;
            code.is_empty() && holds == Some(ONE)
        })
    }

    /// Checks the fields of a new record or variant.
    pub fn check_fields(&mut self, ty: &Ty, variant: u32, fields: &[Value]) {
        if let Some(name) = self.refined(ty, variant) {
            self.check_some_fields(name, ty.args(), variant, None, fields);
        }
    }

    /// Checks the new value of one field of a record.
    pub fn check_changed_field(
        &mut self,
        name: &Name,
        types: &[Ty],
        position: usize,
        value: Value,
    ) {
        if self.is_refined(&self.world.fields(name, 0)[position]) {
            self.check_some_fields(name, types, 0, Some(position), &[value]);
        }
    }

    /// `values` are those of all the fields, or of the one at `only`.
    fn check_some_fields(
        &mut self,
        name: &Name,
        types: &[Ty],
        variant: u32,
        only: Option<usize>,
        values: &[Value],
    ) {
        if !self.scope.in_clause {
            return self.check_fields_here(name, types, variant, only, values);
        }
        // A clause may build the very type that it guards, so from there the check is a call.
        let args = [vec![self.object(values.to_vec())], self.descriptors(types)].concat();
        let checker = self.checker(name, variant, only);
        self.call(checker, args, Returns::Status);
    }

    fn check_fields_here(
        &mut self,
        name: &Name,
        types: &[Ty],
        variant: u32,
        only: Option<usize>,
        values: &[Value],
    ) {
        let owner = &self.world.variants(name)[variant as usize];
        let slots = || {
            owner.fields[only.unwrap_or(0)..]
                .iter()
                .zip(values.iter().copied())
        };
        let check = |this: &mut Self, slot: &Slot, clause: &Contract, value, holds| {
            this.check(CheckKind::Contract, holds, |this| {
                let message = Template::new(VIOLATED)
                    .text("field '")
                    .text(&slot.name)
                    .text("' of ");
                let message = message.name(&name.package, &owner.name);
                this.trap(quoting(message, clause, &slot.ty.substituted(types), value));
            });
        };
        for (slot, value) in slots() {
            if let Some(clause) = &slot.clause {
                let holds = self.holds(clause, self.world.type_def(name), types, value);
                check(self, slot, clause, value, holds);
            }
        }
        for (slot, value) in slots().filter(|(slot, _)| matches!(slot.ty, Ty::Refined(_))) {
            if let Some((refined, clause)) = self.alias_clause(&slot.ty.substituted(types)) {
                let holds = self.alias_holds(refined, clause, value);
                check(self, slot, clause, value, holds);
            }
        }
    }

    /// The function that checks a variant, given its type's arguments after an object of all its
    /// fields, or of the one at `only`.
    pub fn checker(&mut self, name: &Name, variant: u32, only: Option<usize>) -> Value {
        let key = (name.clone(), variant, only);
        if let Some(id) = self.checkers.get(&key) {
            return self.constants.global(Global::Local(*id));
        }
        let id = self.reserve_function();
        self.checkers.insert(key, id);
        let params = vec![Kind::Word; 1 + self.world.type_def(name).generics.len()];
        let built = self.build_function(id, params, Returns::Status, |this, params| {
            this.given_types(&params[1..], |this| {
                let count = only.map_or(this.world.fields(name, variant).len() as u32, |_| 1);
                let values: Vec<Value> = (0..count)
                    .map(|word| this.word(Op::Field(params[0], word)))
                    .collect();
                this.check_fields_here(name, &this.own_types(), variant, only, &values);
                this.emit(Stmt::Return(ONE));
            });
        });
        built.code
    }

    /// Builds the body of a function that runs clauses, with these descriptors for its type parameters.
    fn given_types(&mut self, descriptors: &[Value], build: impl FnOnce(&mut Self)) {
        let scope = Scope {
            types: self.unknown_types(descriptors),
            in_clause: true,
            ..Scope::default()
        };
        self.within(scope, build);
    }

    /// A clause of the type `owner`, as decoding checks and quotes it.
    pub fn clause_data(&mut self, clause: &'a Contract, owner: &TypeDef) -> Value {
        if let Some(data) = self.clauses.get(&std::ptr::from_ref(clause)) {
            return *data;
        }
        let id = self.reserve_function();
        let trusts_records = tree::contains(&clause.body.expr, &|part| self.runs_other_code(part));
        let data = layout::Clause {
            text: self.constants.string(&clause.text),
            code: self.constants.global(Global::Local(id)),
            trusts_records: Value::Int(trusts_records.into()),
        };
        let data = self.object(data.words());
        self.clauses.insert(clause, data);
        // In the descriptor of a refined alias, its target comes before its arguments.
        let first = FIRST_ARGUMENT + u32::from(matches!(owner.shape, Shape::Alias { .. }));
        let outer = std::mem::replace(&mut self.on_outside_data, !trusts_records);
        self.build_function(id, vec![Kind::Word; 2], Returns::Status, |this, params| {
            let words = (first..).take(owner.generics.len());
            let types: Vec<Value> = words
                .map(|word| this.word(Op::Field(params[0], word)))
                .collect();
            this.given_types(&types, |this| {
                let holds = this.holds(clause, owner, &this.own_types(), params[1]);
                this.emit(Stmt::Return(holds));
            });
        });
        self.on_outside_data = outer;
        data
    }

    /// Whether this part of a type's clause may run code of the program that is not lowered with it.
    fn runs_other_code(&self, expr: &Expr) -> bool {
        let is_named = |ty: &Ty| matches!(ty, Ty::Named(..));
        match &expr.kind {
            ExprKind::Call(call) => !matches!(call.callee, Callee::Builtin { .. }),
            ExprKind::Callable(callee) => !matches!(**callee, Callee::Builtin { .. }),
            ExprKind::Binary(BinaryOp::Eq | BinaryOp::Ne, left, right) => operand_type(left, right)
                .any(&mut |part| is_named(part) && self.reaches_written_eq(part)),
            ExprKind::Binary(_, left, right) => is_named(operand_type(left, right)),
            ExprKind::Negate(operand) => is_named(&operand.ty),
            ExprKind::Construct { variant, .. } => self.refined(&expr.ty, *variant).is_some(),
            ExprKind::With(..) => true,
            ExprKind::Assign(_, update) => !update.path.is_empty(),
            ExprKind::Block(statements) => statements
                .iter()
                .any(|each| matches!(each, Statement::Function(_))),
            _ => false,
        }
    }
}
