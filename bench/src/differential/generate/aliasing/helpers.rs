//! Functions that take a value and give it back changed: alone, in a tuple or in an `Opt`; generic, recursive or failing.

use super::Generator;
use super::others::READER;
use super::places::Place;
use crate::differential::generate::Variable;
use crate::differential::tree::*;
use crate::differential::types::{Head, Type};

/// A function with a name that starts so may raise an error, and is called only under a `catch`.
const RISKY: &str = "risky";

impl Generator {
    /// Its first parameter is the value, and its last is an `Int` that bounds its recursion.
    pub(super) fn add_changer(&mut self, mut ty: Type, is_risky: bool) {
        let mut parameters = Vec::new();
        let is_generic = !ty.arguments.is_empty() && self.random.percent(30);
        if is_generic {
            ty = ty
                .head
                .of(&[&ty.arguments[..ty.arguments.len() - 1], &[Type::T]].concat());
            parameters.push(Type::T);
        }
        parameters.insert(0, ty);
        match self.random.below(6) {
            0 | 1 => parameters.push(ty),
            2 => parameters.push(Head::Function.of(&[ty, ty])),
            _ => {}
        }
        parameters.push(Type::INT);
        let effects = is_risky || self.random.percent(25);
        let name = self.global(if is_risky { RISKY } else { "change" });
        let pair = |a, b| Head::Tuple.of(&[a, b]);
        let results = [
            ty,
            ty,
            ty,
            pair(ty, Type::INT),
            pair(ty, ty),
            Head::Opt.of(&[ty]),
            Head::Opt.of(&[pair(Type::INT, ty)]),
        ];
        let result = self.random.pick(&results);
        let bounds = vec![Vec::new(); usize::from(is_generic)];
        let function = self.define(&name, bounds, effects, &parameters, |this, given| {
            this.handled.extend(is_risky.then_some(BAD));
            let callee = |arguments| {
                instance(
                    &name,
                    Vec::from_iter(is_generic.then_some(Type::T)),
                    false,
                    arguments,
                )
            };
            (this.changer_body(&given, ty, result, callee), result)
        });
        self.tree.functions.push(function);
    }

    pub(super) fn changer_body(
        &mut self,
        given: &[Expr],
        ty: Type,
        result: Type,
        itself: impl Fn(Vec<Expr>) -> Expr,
    ) -> Expr {
        if self.random.percent(20) {
            let new = self.changed(&given[0], ty, 1);
            return self.wrapped(&new, ty, result, &given[given.len() - 1]);
        }
        let (fuel, is_recursive) = (&given[given.len() - 1], self.random.percent(35));
        let mut body = vec![self.start_check(fuel.clone())];
        if is_recursive || self.random.percent(25) {
            let early = Expr::Return(Box::new(self.wrapped(&given[0], ty, result, fuel)));
            body.push(Statement::If(
                binary(fuel, "<", 1),
                vec![Statement::Run(early)],
                Vec::new(),
            ));
        }
        // Once the parameter is out of the generator's sight, the copy is its last use.
        if self.random.percent(60) {
            self.hide(&given[0]);
        }
        let copy = self.copy_of(given[0].clone(), ty, &mut body);
        body.extend(self.then_show(|this| {
            let mut body = this.work_on(&copy, usize::from(!is_recursive));
            for _ in 0..i64::from(is_recursive) * this.random.between(1, 2) {
                let arguments = [
                    &[copy.read()],
                    &given[1..given.len() - 1],
                    &[binary(fuel, "-", 1)],
                ]
                .concat();
                let value = this.dig(itself(arguments), result, ty);
                body.extend(this.maybe_keep(&copy));
                body.extend([copy.assign(value), this.update_of(&copy)]);
            }
            if this.handled.contains(&BAD) {
                body.extend([this.send(BAD, &copy), this.update_of(&copy)]);
            }
            body
        }));
        let result = self.wrapped(&copy.read(), ty, result, &self.check());
        Expr::Block(body, Box::new(result))
    }

    /// Keeps later code from using a variable.
    pub(super) fn hide(&mut self, name: &Expr) {
        let is_named = |it: &Variable| matches!(name, Expr::Name(name) if *name == it.name);
        self.scope.retain(|variable| !is_named(variable));
    }

    /// Declares a variable that starts with this value.
    pub(super) fn copy_of(&mut self, value: Expr, ty: Type, into: &mut Vec<Statement>) -> Place {
        into.push(Statement::Var(self.declare(ty, true), value));
        Place::of(self.scope[self.scope.len() - 1].clone())
    }

    /// A `result` around a value of the type `ty`. Two places for it may get the same value.
    fn wrapped(&mut self, value: &Expr, ty: Type, result: Type, number: &Expr) -> Expr {
        match (result.head, result.arguments) {
            _ if result == ty => value.clone(),
            (Head::Opt, [payload]) => call("some", [self.wrapped(value, ty, *payload, number)]),
            (_, [Type::INT, _]) => Expr::Tuple(vec![number.clone(), value.clone()]),
            (_, [_, Type::INT]) => Expr::Tuple(vec![value.clone(), number.clone()]),
            _ => Expr::Tuple(vec![value.clone(), self.any_value(ty, 0)]),
        }
    }

    /// An `Int` is small enough to bound a recursion.
    pub(super) fn argument(&mut self, ty: Type) -> Expr {
        match (ty.head, ty.arguments) {
            (Head::Int, _) => binary(self.plain_number(), "%", 4),
            (Head::Function, [changed, _]) => self.lambda_over(&[*changed], |this, given| {
                this.effects = false;
                this.handled.clear();
                this.replacement(&given[0], *changed, 0)
            }),
            _ => self.any_value(ty, 0),
        }
    }

    /// A call that changes `old`, with the type of its result.
    pub(super) fn call_changer(&mut self, old: &Expr, ty: Type) -> Option<(Expr, Type)> {
        let (may_fail, element) = (
            self.handled.contains(&BAD),
            Vec::from_iter(ty.arguments.last().copied()),
        );
        let must_fail = may_fail && self.effects && self.random.percent(60);
        let callee = self.function_where(|function| {
            let first = function.parameters[0].1;
            first != Type::T
                && !function.name.starts_with(READER)
                && if function.name.starts_with(RISKY) {
                    may_fail
                } else {
                    !must_fail
                }
                && if function.bounds.is_empty() {
                    first == ty
                } else {
                    first.given(&element) == ty
                }
        })?;
        let types = if callee.bounds.is_empty() {
            Vec::new()
        } else {
            element
        };
        let mut arguments = vec![old.clone()];
        for parameter in &callee.parameters[1..] {
            let parameter = parameter.given(&types);
            let is_same = parameter == ty && self.random.percent(40);
            arguments.push(if is_same {
                old.clone()
            } else {
                self.argument(parameter)
            });
        }
        let result = callee.result.given(&types);
        Some((instance(&callee.name, types, false, arguments), result))
    }

    pub(super) fn through_changer(&mut self, old: &Expr, ty: Type) -> Option<Expr> {
        let (called, result) = self.call_changer(old, ty)?;
        if result.head == Head::Opt && result != ty && self.random.percent(50) {
            let name = self.fresh("o");
            let value = self.dig(Expr::from(&name), result.arguments[0], ty);
            return Some(called.matched((Pattern::Some(name), value), old));
        }
        Some(self.dig(called, result, ty))
    }
}
