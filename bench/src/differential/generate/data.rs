//! Makes a value of any type, and takes one apart into an `Int`, relying on its clauses as a prover may.

use super::Generator;
use crate::differential::tree::*;
use crate::differential::types::*;

impl Generator {
    pub fn can_make(&self, ty: Type) -> bool {
        self.tree
            .parts(ty)
            .iter()
            .all(|part| match (part.head, part.arguments) {
                (Head::Parameter(_), _) => self.scope.iter().any(|variable| variable.ty == *part),
                (Head::Function, [.., result]) => !self.tree.holds(*result, Head::is_concurrent),
                (Head::F64 | Head::Res | Head::Closure | Head::Thunk, _) => false,
                (head, _) => self.effects || !head.is_concurrent(),
            })
    }

    /// An expression from which alone the checker can infer the whole type.
    pub fn of_type(&mut self, ty: Type, depth: usize) -> Expr {
        let ty = self.tree.bare(ty);
        if ty != Type::INT
            && (depth == 0 || ty.head.is_parameter() || self.random.percent(50))
            && let Some(variable) = self.named(ty)
        {
            return variable;
        }
        let inner = depth.saturating_sub(1);
        let value = match (ty.head, ty.arguments) {
            (Head::Int, _) => self.int(depth),
            (Head::Bool, _) => self.condition(0),
            (Head::Str, _) if depth == 0 => {
                Expr::Str(self.random.pick(&["s", "", "é\"", "text"]).into())
            }
            (Head::Str, _) => binary(self.of_type(ty, inner), "+", self.int(inner).get("str")),
            (Head::List, [Type::INT]) if depth > 0 => self.list(inner),
            (Head::List, [element]) => self.elements(*element, inner),
            (Head::Opt, [payload]) if self.random.percent(60) => {
                call("some", [self.of_type(*payload, inner)])
            }
            (Head::Opt, [payload]) => {
                Expr::List(vec![self.of_type(*payload, inner)]).method("get", [self.leaf()])
            }
            (Head::Set, [element]) => self.elements(*element, inner).get("to_set"),
            (Head::HashSet, [element]) => self.elements(*element, inner).get("to_hash_set"),
            (Head::Heap, [element]) => self.elements(*element, inner).get("to_heap"),
            (Head::Map | Head::HashMap, [key, value]) => {
                let map = match (depth, ty.head) {
                    (0, Head::Map) => call("empty_map", []),
                    (0, _) => call("hash_map", []),
                    _ => self.of_type(ty, inner),
                };
                map.method(
                    "put",
                    [self.of_type(*key, inner), self.of_type(*value, inner)],
                )
            }
            (Head::Tuple, parts) => Expr::Tuple(
                parts
                    .iter()
                    .map(|part| self.of_type(*part, inner))
                    .collect(),
            ),
            (Head::Function, [parameters @ .., result]) => {
                self.pure_lambda(parameters, *result, depth)
            }
            (Head::Chan, [element]) => call(
                "channel",
                [self.elements(*element, inner), Expr::Bool(true)],
            ),
            (Head::Atomic, _) => call("atomic", [self.leaf()]),
            (Head::Declared(index), _) => self.declared_value(ty, index, depth),
            _ => unreachable!("no value of {ty:?} can be made"),
        };
        value.typed(ty)
    }

    /// A list that is not empty.
    pub fn elements(&mut self, element: Type, depth: usize) -> Expr {
        let count = match element {
            Type::INT => self.random.between(1, 4),
            Type::LIST => 2,
            _ => self.random.pick(&[1, 1, 2]),
        };
        Expr::List((0..count).map(|_| self.of_type(element, depth)).collect())
    }

    fn pure_lambda(&mut self, parameters: &[Type], result: Type, depth: usize) -> Expr {
        self.nested(|this| {
            (this.effects, this.may_return) = (false, false);
            this.handled.clear();
            let parameters: Vec<_> = parameters
                .iter()
                .map(|ty| (this.declare(*ty, false), *ty))
                .collect();
            let body = match parameters.first() {
                Some((name, ty)) if result == Type::INT => this.digest(name.into(), *ty),
                _ => this.of_type(result, depth),
            };
            Expr::Lambda(
                parameters
                    .into_iter()
                    .map(|(name, ty)| (name, Some(ty)))
                    .collect(),
                Box::new(body),
            )
        })
    }

    fn declared_value(&mut self, ty: Type, index: usize, depth: usize) -> Expr {
        let Declaration {
            shape,
            generic,
            variants,
            ..
        } = self.tree.declarations[index].clone();
        let inner = depth.saturating_sub(1);
        if shape == Shape::Record && depth > 0 && self.random.percent(40) {
            let (base, field) = (
                self.of_type(ty, inner),
                self.random.below(variants[0].fields.len()),
            );
            return Expr::With(
                Box::new(base),
                vec![Step::Field(field)],
                Box::new(self.field_value(ty, 0, field, inner)),
            );
        }
        let construct = |this: &mut Self, variant: usize| {
            let fields = (0..variants[variant].fields.len())
                .map(|field| this.field_value(ty, variant, field, inner));
            Expr::Construct(ty, variant, fields.collect())
        };
        match self.random.below(variants.len()) {
            // Only the first variant settles the type argument.
            variant @ 1.. if generic => self
                .condition(0)
                .choose(construct(self, 0), construct(self, variant)),
            variant => construct(self, variant),
        }
    }

    /// A field's type in an instance of its declaration, and what its clause or that of its alias promises.
    pub fn slot(&self, owner: Type, variant: usize, field: usize) -> (Type, Promise) {
        let Head::Declared(index) = owner.head else {
            unreachable!("{owner:?} has no fields")
        };
        let field = &self.tree.declarations[index].variants[variant].fields[field];
        let promise = self
            .tree
            .alias(field.ty)
            .map_or(field.promise, |alias| alias.promise);
        (field.ty.given(owner.arguments), promise)
    }

    /// A value for a field, which meets its clause more often than not.
    pub fn field_value(&mut self, owner: Type, variant: usize, field: usize, depth: usize) -> Expr {
        let (ty, promise) = self.slot(owner, variant, field);
        let slack = i64::from(self.random.percent(30));
        let value = match (promise, self.random.below(10)) {
            (Promise::Nothing | Promise::NotEmpty, _) | (_, 0) => return self.of_type(ty, depth),
            (Promise::Between(least, most), 1..=3) => {
                let natural = match self.random.percent(50) {
                    true => self.int(depth).get("abs"),
                    false => self.int(depth).method("band", [127.into()]),
                };
                binary(binary(natural, "%", most - least + 1 + slack), "+", least)
            }
            (Promise::Between(least, most), _) => self.random.between(least, most).into(),
            (Promise::NotZero, 1 | 2) => binary(binary(self.int(depth), "%", 3), "+", 3 - slack),
            (Promise::NotZero, _) => self.random.between(1, 9).into(),
        };
        value.typed(Type::INT)
    }

    /// An operation on an `Int` that its promise makes safe, or all but safe.
    pub fn rely(&mut self, value: Expr, promise: Promise) -> Expr {
        let slack = i64::from(self.random.percent(15));
        let above = |base: i64| {
            if base == 0 {
                value.clone()
            } else {
                binary(&value, "-", base)
            }
        };
        match (promise, self.random.below(4)) {
            (Promise::Between(least, most), 0..=2) if most - least < 5 => Expr::List(
                (least..=most - slack)
                    .map(|row| Expr::Int(7 * row + 10))
                    .collect(),
            )
            .at(above(least)),
            (Promise::Between(_, most @ 1..), 3) => {
                binary(binary(value, "+", i64::MAX - most + slack), "%", 9)
            }
            (Promise::Between(least, _), _) => binary(60, "/", above(least - 1 + slack)),
            (Promise::NotZero, _) => binary(60, self.random.pick(&["/", "%"]), above(slack)),
            _ => value,
        }
    }

    /// An `Int` that depends on the value, which is evaluated at most once.
    pub fn digest(&mut self, value: Expr, ty: Type) -> Expr {
        // An alias promises nothing here, since nothing has checked it. A prover must not rely on it, but a program may.
        let promise = self
            .tree
            .alias(ty)
            .map_or(Promise::Nothing, |alias| alias.promise);
        self.digest_promised(value, ty, promise)
    }

    fn digest_promised(&mut self, value: Expr, ty: Type, promise: Promise) -> Expr {
        let ty = self.tree.alias(ty).map_or(ty, |alias| alias.ty);
        let bare = self.tree.bare(ty);
        let chance = match bare.head {
            Head::Parameter(_) => 90,
            Head::Int => 5,
            _ => 30,
        };
        if self.random.percent(chance)
            && let Some(method) = self.method_for(bare)
        {
            return Expr::Dispatch(bare, method, vec![value, self.leaf()]).typed(Type::INT);
        }
        let digest = match (ty.head, ty.arguments) {
            (Head::Int, _) => self.rely(value, promise),
            (Head::Bool, _) => value.choose(1, 0),
            (Head::Str, _) => value.get("len"),
            (Head::List, [element]) if promise == Promise::NotEmpty => {
                self.digest(value.at(0), *element)
            }
            (Head::List, [element]) => self.digest_each(value, *element),
            (Head::Set | Head::HashSet | Head::Heap, [element]) => {
                self.digest_each(value.get("items"), *element)
            }
            (Head::Map | Head::HashMap, entry) => {
                let side = self.random.below(2);
                self.digest_each(value.get(["keys", "values"][side]), entry[side])
            }
            (Head::Opt, [payload]) => self.digest_payload(value, *payload, Pattern::Some),
            (Head::Res, [payload, _]) => self.digest_payload(value, *payload, Pattern::Ok),
            (Head::Chan, [payload]) if self.effects => {
                self.digest_payload(value.get("recv"), *payload, Pattern::Some)
            }
            (Head::Atomic, _) if self.effects => value.get("load"),
            (Head::Tuple, parts) => {
                let (names, digest) =
                    self.digest_parts(parts.iter().map(|part| (*part, Promise::Nothing)).collect());
                Expr::Match(Box::new(value), vec![(Pattern::Tuple(names), digest)])
            }
            (Head::Function, [parameters @ .., result])
                if parameters.iter().all(|ty| self.can_make(*ty)) =>
            {
                let arguments = parameters.iter().map(|ty| self.of_type(*ty, 0)).collect();
                self.digest(Expr::Apply(Box::new(value), arguments), *result)
            }
            (Head::Declared(index), _) => self.digest_declared(value, ty, index),
            _ => value.get("str").get("len"),
        };
        digest.typed(Type::INT)
    }

    fn digest_each(&mut self, list: Expr, element: Type) -> Expr {
        self.nested(|this| {
            this.may_return = false;
            let name = this.declare(element, false);
            let body = this.digest(Expr::from(&name), element);
            let stage = Expr::Lambda(vec![(name, Some(this.tree.bare(element)))], Box::new(body));
            list.method("map", [stage]).get("sum")
        })
    }

    fn digest_payload(
        &mut self,
        value: Expr,
        payload: Type,
        pattern: fn(String) -> Pattern,
    ) -> Expr {
        self.nested(|this| {
            let name = this.declare(payload, false);
            let digest = this.digest(Expr::from(&name), payload);
            value.matched((pattern(name), digest), -1)
        })
    }

    /// Names for the parts of a value, and a digest of the first and some of the others.
    fn digest_parts(&mut self, parts: Vec<(Type, Promise)>) -> (Vec<String>, Expr) {
        self.nested(|this| {
            let names: Vec<_> = parts
                .iter()
                .map(|(ty, _)| this.declare(*ty, false))
                .collect();
            let mut total: Option<Expr> = None;
            for (name, (ty, promise)) in names.iter().zip(parts) {
                if total.is_none() || this.random.percent(60) {
                    let digest = this.digest_promised(name.into(), ty, promise);
                    total =
                        Some(total.map_or(digest.clone(), |total| total.method("bxor", [digest])));
                }
            }
            (names, total.unwrap_or_else(|| this.small().into()))
        })
    }

    fn digest_declared(&mut self, value: Expr, ty: Type, index: usize) -> Expr {
        let Declaration {
            shape, variants, ..
        } = self.tree.declarations[index].clone();
        if shape == Shape::Newtype || (shape == Shape::Record && self.random.percent(70)) {
            let field = self.random.below(variants[0].fields.len());
            let part = if shape == Shape::Newtype {
                value.get("raw")
            } else {
                value.read(Step::Field(field))
            };
            let (ty, promise) = self.slot(ty, 0, field);
            return self.digest_promised(part, ty, promise);
        }
        let arms = variants.iter().enumerate().map(|(position, variant)| {
            let slots = (0..variant.fields.len())
                .map(|field| self.slot(ty, position, field))
                .collect();
            let (names, digest) = self.digest_parts(slots);
            (Pattern::Variant(variant.name.clone(), names), digest)
        });
        Expr::Match(Box::new(value), arms.collect())
    }
}
