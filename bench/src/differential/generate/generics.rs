//! Traits, impls that hold only under bounds, generic functions, and the calls and comparisons that reach them.

use super::expressions::COMPARISONS;
use super::{Generator, Signature};
use crate::differential::tree::*;
use crate::differential::types::*;

impl Generator {
    /// The types that an impl can be written for, each with its own parameter as its argument.
    pub fn impl_targets(&self) -> Vec<Type> {
        let declared = self
            .tree
            .declarations
            .iter()
            .enumerate()
            .filter(|(_, each)| each.shape != Shape::Alias);
        let declared = declared
            .map(|(index, each)| Head::Declared(index).of(&[Type::T][..usize::from(each.generic)]));
        let built_in = [
            Type::INT,
            Type::STR,
            Head::List.of(&[Type::T]),
            Head::Opt.of(&[Type::T]),
        ];
        built_in.into_iter().chain(declared).collect()
    }

    /// The traits whose methods take an `Int` and give one.
    fn measuring_traits(&self) -> impl Iterator<Item = &Trait> {
        self.tree
            .traits
            .iter()
            .filter(|each| each.required.result == Type::INT)
    }

    /// For each of `count` parameters, some of the program's traits and of `built_in`.
    pub fn some_bounds(&mut self, count: usize, built_in: &[&str]) -> Bounds {
        let own = self.measuring_traits().map(|each| each.name.clone());
        let names: Vec<_> = own
            .chain(built_in.iter().map(|name| name.to_string()))
            .collect();
        let mut some = |_| {
            names
                .iter()
                .filter(|_| self.random.percent(110 / (names.len() + 1)))
                .cloned()
                .collect()
        };
        (0..count).map(&mut some).collect()
    }

    pub fn add_trait(&mut self) {
        let (name, method, effects) = (
            self.global("Trait"),
            self.global("method"),
            self.random.percent(25),
        );
        let on_self = |this: &mut Self, method: &str| {
            this.define(
                method,
                vec![vec![name.clone()]],
                effects,
                &[Type::T, Type::INT],
                |this, values| (this.method_body(&values[0], Type::T), Type::INT),
            )
        };
        let required = on_self(self, &method);
        self.tree.traits.push(Trait {
            name: name.clone(),
            required,
            default: None,
        });
        let index = self.tree.traits.len() - 1;
        if self.random.percent(40) {
            let default = self.global("default");
            self.tree.traits[index].default = Some(on_self(self, &default));
        }
        for target in self.impl_targets() {
            if self.random.percent(45) {
                let bounds = self.some_bounds(target.arguments.len(), &[]);
                let method = self.define(
                    &method,
                    bounds,
                    effects,
                    &[target, Type::INT],
                    |this, values| (this.method_body(&values[0], target), Type::INT),
                );
                self.tree.impls.push(Impl {
                    of_trait: name.clone(),
                    target,
                    method,
                });
            }
        }
    }

    fn method_body(&mut self, receiver: &Expr, ty: Type) -> Expr {
        let digest = self.digest(receiver.clone(), ty);
        digest.method("bxor", [self.effect(0)]).typed(Type::INT)
    }

    /// Gives some declared types a written or derived `Eq`, and some a written `Ord`.
    pub fn add_comparisons(&mut self) {
        for target in self.impl_targets() {
            let Head::Declared(index) = target.head else {
                continue;
            };
            let derivable = self.tree.declarations[index].fields().all(|field| {
                self.tree
                    .implements(self.tree.bare(field.ty), "Eq", &[vec!["Eq".into()]])
            });
            if self
                .random
                .percent(if target.arguments.is_empty() { 25 } else { 65 })
            {
                self.add_comparison(target, "Eq", "eq", "==", Type::BOOL);
            } else {
                self.tree.declarations[index].derives_eq = derivable && self.random.percent(70);
            }
            if self.random.percent(15) {
                self.add_comparison(target, "Ord", "cmp", "-", Type::INT);
            }
        }
        self.impls_settled = true;
    }

    /// An impl that goes by a remainder of each side's digest, and so differs from the structural order.
    fn add_comparison(
        &mut self,
        target: Type,
        of_trait: &str,
        method: &str,
        operator: &'static str,
        result: Type,
    ) {
        let bounds = self.some_bounds(target.arguments.len(), &["Eq"]);
        let method = self.define(method, bounds, false, &[target, target], |this, sides| {
            let [a, b] =
                [0, 1].map(|side| binary(this.digest(sides[side].clone(), target), "%", 2));
            (binary(a, operator, b).typed(result), result)
        });
        self.tree.impls.push(Impl {
            of_trait: of_trait.into(),
            target,
            method,
        });
    }

    /// A trait method that can be called here on a value of the type.
    pub fn method_for(&mut self, ty: Type) -> Option<String> {
        let usable = self.measuring_traits().filter(|each| {
            (self.effects || !each.required.effects)
                && self.tree.implements(ty, &each.name, &self.bounds)
        });
        let methods = usable.flat_map(|each| each.default.iter().chain([&each.required]));
        let names: Vec<_> = methods.map(|method| method.name.clone()).collect();
        self.random.pick_any(&names)
    }

    /// Compares two values of some type, often one that has a written impl in it.
    pub fn comparison(&mut self) -> Expr {
        let accepted = |this: &Self, ty| {
            let mut reached = this.tree.reached_by_eq(ty).into_iter();
            reached.all(|(instance, _)| this.tree.implements(instance, "Eq", &this.bounds))
        };
        let ty = self.compared_type(accepted).unwrap_or(Type::INT);
        let operator = match self.tree.implements(ty, "Ord", &self.bounds) {
            true => self.random.pick(COMPARISONS),
            false => self.random.pick(&["==", "!="]),
        };
        self.compare(ty, operator).typed(Type::BOOL)
    }

    /// An `==` that reaches a written `Eq` with a type argument that lacks one of the program's traits.
    pub fn incomparable(&mut self) -> Option<Statement> {
        let ty = self.compared_type(|this, ty| {
            this.tree
                .reached_by_eq(ty)
                .iter()
                .any(|(instance, written)| {
                    let mut needed = written
                        .method
                        .bounds
                        .iter()
                        .flatten()
                        .filter(|bound| *bound != "Eq");
                    needed.any(|bound| {
                        !this
                            .tree
                            .implements(instance.arguments[0], bound, &this.bounds)
                    })
                })
        })?;
        Some(log(Expr::Refused(
            "E_TRAIT_MISSING",
            Box::new(self.compare(ty, "==")),
        )))
    }

    fn compared_type(&mut self, wanted: impl Fn(&Self, Type) -> bool) -> Option<Type> {
        let written = self
            .tree
            .impls
            .iter()
            .filter(|each| matches!(&*each.of_trait, "Eq" | "Ord"));
        let targets: Vec<_> = written.map(|each| each.target).collect();
        let draw = |this: &mut Self| match this
            .random
            .pick_any(&targets)
            .filter(|_| this.random.percent(65))
        {
            Some(target) => {
                let ty = target.given(&[this.bare_type(0)]);
                if this.random.percent(60) {
                    this.container(ty, this.is_key(ty))
                } else {
                    ty
                }
            }
            None => this.bare_type(1),
        };
        self.search(draw, |this, ty| {
            this.can_make(ty)
                && !this.tree.holds(ty, |head| head == Head::Function)
                && wanted(this, ty)
        })
    }

    fn compare(&mut self, ty: Type, operator: &'static str) -> Expr {
        Expr::Compare(
            ty,
            operator,
            Box::new([self.of_type(ty, 0), self.of_type(ty, 1)]),
        )
    }

    pub fn add_generic(&mut self) {
        let (name, count, effects) = (
            self.global("generic"),
            self.random.pick(&[1, 1, 2]),
            self.random.percent(50),
        );
        let bounds = self.some_bounds(count, &["Eq", "Ord"]);
        let mut types: Vec<_> = (0..count)
            .map(|index| Head::Parameter(index).alone())
            .collect();
        types.push(self.nested(|this| {
            this.bounds = bounds.clone();
            this.search(|this| this.bare_type(1), |_, _| true)
                .unwrap_or(Type::INT)
        }));
        types.push(Type::INT);
        let function = self.define(&name, bounds, effects, &types, |this, values| {
            let (result, count) = (this.value_type(1), this.random.below(2));
            let body = this.block(count, 1, |this| {
                let digest = this.digest(values[0].clone(), Type::T);
                let test = if this.random.percent(50) {
                    this.comparison()
                } else {
                    binary(digest, "<", this.leaf())
                };
                test.choose(this.of_type(result, 1), this.of_type(result, 0))
                    .typed(result)
            });
            (body, result)
        });
        self.tree.functions.push(function);
        self.generics.push(name);
    }

    /// Type arguments that meet the function's bounds, with which its arguments can be made here.
    pub fn type_arguments(&mut self, function: &Signature) -> Option<Vec<Type>> {
        let mut types = Vec::new();
        for needed in &function.bounds {
            let fits =
                |this: &Self, ty| this.can_make(ty) && this.tree.meets(ty, needed, &this.bounds);
            types.push(self.search(|this| this.bare_type(1), fits)?);
        }
        let mut parameters = function.parameters.iter().filter(|ty| **ty != Type::THUNK);
        parameters
            .all(|ty| self.can_make(ty.given(&types)))
            .then_some(types)
    }

    /// A call of a generic function, and the type of its result.
    pub fn generic_call(&mut self) -> Option<(Expr, Type)> {
        let name = self.random.pick_any(&self.generics)?;
        let function = self.function_where(|function| function.name == name)?;
        let types = self.type_arguments(&function)?;
        let arguments = function
            .parameters
            .iter()
            .map(|ty| self.of_type(ty.given(&types), 0))
            .collect();
        let result = function.result.given(&types);
        Some((
            instance(&function.name, types, false, arguments).typed(result),
            result,
        ))
    }
}
