//! Small records of floats, their operators, and generic functions that use those under bounds.

use super::Generator;
use crate::differential::tree::*;
use crate::differential::types::*;

impl Generator {
    /// Tenths are inexact, so a sum in another order or a fused multiply-add changes the result.
    pub(super) fn float(&mut self) -> Expr {
        match self.random.below(3) {
            0 => binary(
                binary(self.plain_number(), "%", 9).get("to_f64"),
                "*",
                Expr::Float(0.1),
            ),
            _ => Expr::Float(self.random.between(1, 14) as f64 / 10.0),
        }
    }

    pub(super) fn has_operators(&self, ty: Type) -> bool {
        self.tree.written(ty, "Add").is_some()
    }

    /// Declares a record of floats with operators, and a generic function that can use them.
    pub(super) fn add_vector(&mut self) -> Type {
        let width = self.random.between(1, 3) as usize;
        let ty = self
            .add_type(Shape::Record, &[&vec![Type::F64; width]])
            .alone();
        for (operator, of_trait, method) in OPERATORS {
            let method = self.define(method, Vec::new(), false, &[ty, ty], |this, given| {
                // The fields cross, so a result that overwrites an operand too early is wrong.
                let turn = this.random.below(width);
                let field = |side: usize, field| given[side].read(Step::Field(field % width));
                let fields =
                    (0..width).map(|each| binary(field(0, each + turn), operator, field(1, each)));
                (Expr::Construct(ty, 0, fields.collect()), ty)
            });
            self.tree.impls.push(Impl {
                of_trait: of_trait.into(),
                target: ty,
                method,
            });
        }
        let bounds = vec![OPERATORS.map(|(_, of_trait, _)| of_trait.into()).into()];
        let (name, types) = (
            self.global("calculate"),
            [Type::T, Head::List.of(&[Type::T])],
        );
        let function = self.define(&name, bounds, false, &types, |this, given| {
            let (sum, index) = (this.fresh("sum"), this.fresh("i"));
            let term = binary(given[1].at(&index), "*", given[1].at(0));
            let next = Statement::Assign(
                sum.clone(),
                Vec::new(),
                binary(&sum, this.random.pick(&["+", "-"]), term),
            );
            let body = vec![
                Statement::Var(sum.clone(), given[0].clone()),
                Statement::For(index, binary(0, "..", given[1].get("len")), vec![next]),
            ];
            let result = if this.random.percent(50) {
                binary(&given[0], "-", &sum)
            } else {
                Expr::Name(sum)
            };
            (Expr::Block(body, Box::new(result)), Type::T)
        });
        self.tree.functions.push(function);
        ty
    }

    /// A record of floats, changed by its operators or by the generic function.
    pub(super) fn calculated(&mut self, old: &Expr, ty: Type) -> Expr {
        let generic =
            self.function_where(|function| function.bounds.iter().any(|bounds| !bounds.is_empty()));
        let calculate = |this: &mut Self, old: &Expr, ty| {
            let terms = (0..this.random.between(1, 3)).map(|_| this.fresh_value(ty, 0));
            let arguments = vec![old.clone(), Expr::List(terms.collect())];
            Some(instance(
                &generic.as_ref()?.name,
                vec![ty],
                false,
                arguments,
            ))
        };
        let called = match self.random.below(5) {
            0 | 1 => calculate(self, old, ty),
            2 => calculate(self, &old.read(Step::Field(0)), Type::F64)
                .map(|new| Expr::With(Box::new(old.clone()), vec![Step::Field(0)], Box::new(new))),
            _ => None,
        };
        called.unwrap_or_else(|| {
            let term = binary(self.any_value(ty, 0), "*", self.fresh_value(ty, 0));
            binary(old, self.random.pick(&["+", "-"]), term)
        })
    }
}
