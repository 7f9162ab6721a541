//! Assignments that a compiler may do in place, and the aliases that forbid it.

use super::{Generator, Variable};
use crate::differential::tree::*;
use crate::differential::types::Type;

impl Generator {
    /// An assignment of the kind that a compiler may do in place.
    pub fn update(&mut self, target: &Variable) -> Statement {
        let old = Expr::from(&target.name);
        let (path, value) = match (target.ty, self.random.below(8)) {
            (Type::INT, 0..=4) => (
                vec![],
                binary(
                    old,
                    self.random.pick(&["+", "-"]),
                    self.random.between(1, 2),
                ),
            ),
            (Type::STR, 0..=6) => (vec![], binary(old, "+", self.int(1).get("str"))),
            (Type::LIST, 0 | 1) => (
                vec![],
                old.method(
                    self.random.pick(&["push", "push", "push_front"]),
                    [self.int(1)],
                ),
            ),
            (Type::LIST, 2..=4) => (vec![Step::Index(self.index(&old))], self.int(1)),
            (Type::LIST, 5) => (
                vec![],
                old.method(
                    self.random.pick(&["drop", "take"]),
                    [self.random.between(1, 2).into()],
                ),
            ),
            (Type::LIST, 6) => (vec![], binary(old, "+", self.of_type(Type::LIST, 0))),
            (Type::MAP | Type::HASH_MAP, 0..=4) => (
                vec![],
                old.method("put", [binary(self.leaf(), "%", 3), self.int(1)]),
            ),
            (Type::MAP | Type::HASH_MAP, 5 | 6) => {
                (vec![], old.method("remove", [binary(self.leaf(), "%", 3)]))
            }
            (Type::GRID, 0..=3) => (
                vec![Step::Index(self.index(&old)), Step::Index(0.into())],
                self.int(1),
            ),
            (Type::GRID, 4 | 5) => (
                vec![Step::Index(self.index(&old))],
                self.of_type(Type::LIST, 0),
            ),
            (Type::GRID, 6) => (vec![], old.method("push", [self.of_type(Type::LIST, 0)])),
            (Type::CELL, field @ 0..=2) => (
                vec![Step::Field(field)],
                self.field_value(Type::CELL, 0, field, 1),
            ),
            (Type::CELL, 3 | 4) => (vec![Step::Field(2), Step::Index(0.into())], self.int(1)),
            (Type::CELL, 5) => (
                vec![Step::Field(2)],
                old.read(Step::Field(2)).method("push", [self.leaf()]),
            ),
            (ty, _) => (vec![], self.of_type(ty, 1)),
        };
        Statement::Assign(target.name.clone(), path, value)
    }

    /// Something that must keep the variable's present value, whatever happens to the variable later.
    fn alias(&mut self, target: &Variable) -> Statement {
        let value = Expr::from(&target.name);
        let (ty, alias) = match (target.ty, self.random.below(8)) {
            (Type::LIST, 0) => (Type::GRID, Expr::List(vec![value.clone(), value])),
            (Type::LIST, 1) => (
                Type::CELL,
                Expr::Construct(Type::CELL, 0, vec![1.into(), 1.into(), value]),
            ),
            (Type::LIST, 2) => (
                Type::LIST,
                value.method(
                    self.random.pick(&["take", "drop", "push"]),
                    [self.small().into()],
                ),
            ),
            (Type::GRID, 0..=3) => (Type::LIST, value.at(0)),
            (Type::CELL, 0..=3) => (Type::LIST, value.read(Step::Field(2))),
            (Type::MAP | Type::HASH_MAP, 0) => {
                (target.ty, value.method("put", [0.into(), self.leaf()]))
            }
            (ty, _) => (ty, value),
        };
        match self.variable(|other| other.mutable && other.ty == ty && other.name != target.name) {
            Some(other) if self.random.percent(60) => {
                Statement::Assign(other.name, Vec::new(), alias)
            }
            _ => Statement::Var(self.declare(ty, true), alias),
        }
    }

    /// Takes an alias, updates the original, and shows the alias.
    fn alias_across_update(&mut self, target: &Variable) -> Vec<Statement> {
        let mut out = vec![self.alias(target), self.update(target)];
        if let Statement::Var(name, _) | Statement::Assign(name, ..) = &out[0]
            && self.effects
        {
            out.push(log(name));
        }
        out
    }

    pub fn updates_with_aliases(&mut self, ty: Type, depth: usize) -> Vec<Statement> {
        let mut out = Vec::new();
        let target = self.assignable(if ty == Type::INT { Type::LIST } else { ty }, &mut out);
        out.extend([self.update(&target), self.alias(&target)]);
        let source = match self.random.below(3) {
            0 if target.ty == Type::LIST => Expr::from(&target.name),
            _ => binary(0, "..", self.random.pick(&[2, 3, 20])),
        };
        out.push(self.nested(|this| {
            let element = this.declare(Type::INT, false);
            let mut body = vec![this.update(&target)];
            let extra = if this.random.percent(70) {
                this.nested(|this| this.alias_across_update(&target))
            } else {
                this.statements(depth)
            };
            body.push(Statement::If(
                binary(binary(&element, "%", 2), "==", this.random.between(0, 1)),
                extra,
                Vec::new(),
            ));
            body.push(this.update(&target));
            Statement::For(element, source, body)
        }));
        out
    }
}
