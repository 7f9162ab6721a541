//! The generator's state, and random one-line expressions of each type.

use super::tree::*;
use crate::random::Random;

pub const BOUNDARIES: &[i64] = &[
    i64::MAX,
    i64::MIN,
    i64::MAX / 2,
    i64::MIN / 2,
    3_037_000_499,
    1 << 32,
    100,
    63,
];
const COMPARISONS: &[&str] = &["<", "<=", ">", ">=", "==", "!="];

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub mutable: bool,
}

pub struct Generator {
    pub random: Random,
    pub functions: Vec<Function>,
    /// The numbers at which the program's behaviour changes, from which its inputs are drawn.
    pub edges: Vec<i64>,
    pub scope: Vec<Variable>,
    /// Whether the function being written declares effects.
    pub effects: bool,
    pub may_return: bool,
    map_constructor: &'static str,
    names: usize,
}

impl Generator {
    pub fn new(mut random: Random) -> Generator {
        let map_constructor = random.pick(&["empty_map", "hash_map"]);
        let edges = vec![i64::MAX, i64::MIN, 100];
        Generator {
            random,
            functions: Vec::new(),
            edges,
            scope: Vec::new(),
            effects: false,
            may_return: false,
            map_constructor,
            names: 0,
        }
    }

    pub fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn declare(&mut self, ty: Type, mutable: bool) -> String {
        let name = self.fresh(&format!("{ty:?}").to_lowercase()[..1]);
        self.scope.push(Variable {
            name: name.clone(),
            ty,
            mutable,
        });
        name
    }

    /// Builds something whose declarations end with it.
    pub fn nested<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.scope.len(), self.effects, self.may_return);
        let built = build(self);
        self.scope.truncate(outer.0);
        (self.effects, self.may_return) = (outer.1, outer.2);
        built
    }

    /// A variable in scope; recent ones are likelier.
    pub fn variable(&mut self, wanted: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let candidates: Vec<_> = self
            .scope
            .iter()
            .filter(|variable| wanted(variable))
            .collect();
        let oldest = if self.random.percent(50) {
            candidates.len().saturating_sub(2)
        } else {
            0
        };
        self.random.pick_any(&candidates[oldest..]).cloned()
    }

    pub fn named(&mut self, ty: Type) -> Option<Expr> {
        self.variable(|variable| variable.ty == ty)
            .map(|variable| Expr::Name(variable.name))
    }

    pub fn small(&mut self) -> i64 {
        self.random.between(0, 5)
    }

    /// Records a number as one worth trying as an input.
    pub fn edge(&mut self, value: i64) -> i64 {
        self.edges.push(value);
        value
    }

    pub fn leaf(&mut self) -> Expr {
        match (self.random.below(30), self.named(Type::Int)) {
            (0, _) => {
                let boundary = self.random.pick(BOUNDARIES);
                self.edge(boundary).into()
            }
            (..20, Some(variable)) => variable,
            _ => self.random.between(-2, 9).into(),
        }
    }

    pub fn of_type(&mut self, ty: Type, depth: usize) -> Expr {
        if ty != Type::Int
            && (depth == 0 || self.random.percent(50))
            && let Some(variable) = self.named(ty)
        {
            return variable;
        }
        let inner = depth.saturating_sub(1);
        match ty {
            Type::Int => self.int(depth),
            Type::List if depth == 0 => Expr::List(
                (0..self.random.between(1, 4))
                    .map(|_| self.leaf())
                    .collect(),
            ),
            Type::List => self.list(inner),
            Type::Grid => Expr::List(vec![
                self.of_type(Type::List, inner),
                self.of_type(Type::List, inner),
            ]),
            Type::Str if depth == 0 => Expr::Str("s"),
            Type::Str => binary(self.of_type(ty, inner), "+", self.int(inner).get("str")),
            Type::Map => {
                let map = if depth == 0 {
                    call(self.map_constructor, [])
                } else {
                    self.of_type(ty, inner)
                };
                map.method("put", [self.int(inner), self.int(inner)])
            }
            Type::Cell if depth > 0 && self.random.percent(50) => {
                let (cell, field) = (self.of_type(ty, inner), self.random.below(3));
                Expr::With(
                    Box::new(cell),
                    vec![Step::Field(field)],
                    Box::new(self.field_value(field, inner)),
                )
            }
            Type::Cell => Expr::Cell(Box::new(
                [0, 1, 2].map(|field| self.field_value(field, inner)),
            )),
            Type::Function => self.lambda(1, |this| this.int(inner + 1)),
        }
    }

    /// A value for a field of `Cell`, which meets its refinement more often than not.
    pub fn field_value(&mut self, field: usize, depth: usize) -> Expr {
        match (field, self.random.below(5)) {
            (2, _) => self.of_type(Type::List, depth),
            (_, 0) => self.int(depth),
            (0, 1) => binary(
                self.int(depth).get("abs"),
                "%",
                self.random.between(100, 101),
            ),
            (0, 2) => self
                .int(depth)
                .method("band", [self.random.pick(&[63, 127]).into()]),
            (1, 1) => binary(
                binary(self.int(depth), "%", 3),
                "+",
                self.random.between(2, 3),
            ),
            _ => self.random.between(1, 9).into(),
        }
    }

    pub fn lambda(&mut self, parameters: usize, body: impl FnOnce(&mut Self) -> Expr) -> Expr {
        self.nested(|this| {
            this.may_return = false;
            let names = (0..parameters)
                .map(|_| this.declare(Type::Int, false))
                .collect();
            Expr::Lambda(names, Box::new(body(this)))
        })
    }

    fn predicate(&mut self, depth: usize) -> Expr {
        self.lambda(1, |this| this.condition(depth))
    }

    /// A position that is usually inside `list`.
    pub fn index(&mut self, list: &Expr) -> Expr {
        match self.random.below(6) {
            0 => self.leaf(),
            1 | 2 if matches!(list, Expr::Name(_)) => binary(list.get("len"), "-", 1),
            3 if matches!(list, Expr::Name(_)) => {
                binary(self.int(1).method("band", [7.into()]), "%", list.get("len"))
            }
            _ => 0.into(),
        }
    }

    fn list(&mut self, depth: usize) -> Expr {
        let list = self.of_type(Type::List, depth);
        match self.random.below(18) {
            0 => binary(
                self.random.between(-1, 1),
                "..",
                binary(self.leaf(), "%", self.random.between(4, 40)),
            ),
            1 => binary(0, "..", list.get("len")),
            2 => list.method(
                self.random.pick(&["push", "push_front", "take", "drop"]),
                [self.int(depth)],
            ),
            3 => list.method("slice", [self.leaf(), self.leaf()]),
            4 => list.get(self.random.pick(&["reverse", "sort"])),
            5 => binary(list, "+", self.of_type(Type::List, depth)),
            6 => self.of_type(Type::Cell, depth).read(Step::Field(2)),
            7 => self
                .of_type(Type::Grid, depth)
                .at(self.random.between(0, 1)),
            8 => self
                .of_type(Type::Map, depth)
                .get(self.random.pick(&["keys", "values"])),
            9 => list.method(
                "flat_map",
                [self.lambda(1, |this| this.of_type(Type::List, depth))],
            ),
            10 => list.method("sort_by", [self.of_type(Type::Function, 1)]),
            _ => self.pipeline(list),
        }
    }

    /// Stages that a compiler may fuse only if their effects and traps keep their order.
    pub fn pipeline(&mut self, mut list: Expr) -> Expr {
        for _ in 0..self.random.between(1, 3) {
            list = match self.random.below(9) {
                0 | 1 => list.method("filter", [self.predicate(1)]),
                2 => list.method("take_while", [self.predicate(1)]),
                3 => self.nested(|this| {
                    let element = this.declare(Type::Int, false);
                    let (guard, risk) = this.hazard(&Expr::from(&element));
                    let stage = |body| [Expr::Lambda(vec![element.clone()], Box::new(body))];
                    list.method("filter", stage(guard))
                        .method("map", stage(risk))
                }),
                _ => list.method("map", [self.of_type(Type::Function, 1)]),
            };
        }
        list
    }

    pub fn consume(&mut self, list: Expr) -> Expr {
        match self.random.below(8) {
            0 => list.get("len"),
            1 | 2 => list.method("fold", [self.leaf(), self.lambda(2, |this| this.int(2))]),
            3 => list
                .method(self.random.pick(&["any", "all"]), [self.predicate(1)])
                .choose(1, 0),
            4 => list
                .method("find", [self.predicate(1)])
                .method("or", [self.int(1)]),
            5 => list
                .get(self.random.pick(&["first", "last", "max"]))
                .method("or", [self.leaf()]),
            _ => list.get("sum"),
        }
    }

    pub fn condition(&mut self, depth: usize) -> Expr {
        let inner = depth.saturating_sub(1);
        match self.random.below(if depth == 0 { 1 } else { 8 }) {
            4 => binary(
                self.condition(inner),
                self.random.pick(&["and", "or"]),
                self.condition(inner),
            ),
            5 => self.condition(inner).inverted(),
            6 => self.of_type(Type::List, inner).get("is_empty"),
            7 => {
                let subject = self.leaf();
                let (guard, risk) = self.hazard(&subject);
                let test = binary(risk, self.random.pick(COMPARISONS), self.leaf());
                if self.random.percent(50) {
                    binary(guard, "and", test)
                } else {
                    binary(guard.inverted(), "or", test)
                }
            }
            _ => binary(self.int(depth), self.random.pick(COMPARISONS), self.leaf()),
        }
    }

    pub fn int(&mut self, depth: usize) -> Expr {
        let Some(inner) = depth.checked_sub(1) else {
            return self.leaf();
        };
        match self.random.below(26) {
            0..=3 => binary(
                self.int(inner),
                self.random.pick(&["+", "+", "-", "*"]),
                self.int(inner),
            ),
            4 => binary(
                self.int(inner),
                self.random.pick(&["/", "%"]),
                self.random.pick(&[2, 3, 7, -1, -3]),
            ),
            5 => self.rare_arithmetic(inner),
            6 => call(
                self.random.pick(&["min", "max"]),
                [self.int(inner), self.int(inner)],
            ),
            7 => self
                .condition(inner)
                .choose(self.int(inner), self.int(inner)),
            8 | 9 => {
                let (subject, other) = (self.leaf(), self.int(inner));
                let (guard, risk) = self.hazard(&subject);
                if self.random.percent(70) {
                    guard.choose(risk, other)
                } else {
                    guard.inverted().choose(other, risk)
                }
            }
            10 => {
                let list = self.of_type(Type::List, inner);
                list.at(self.index(&list))
            }
            11 | 12 => {
                let list = self.of_type(Type::List, inner);
                self.consume(list)
            }
            13 => self
                .of_type(Type::Cell, inner)
                .read(Step::Field(self.random.below(2))),
            14 => self
                .of_type(self.scope.last().map_or(Type::Map, sized), inner)
                .get("len"),
            15 => self.matching(inner),
            16..=18 => self.helper_call(inner),
            19..=22 => match self.variable(|variable| variable.ty == Type::Function) {
                Some(function) => call(&function.name, [self.int(inner)]),
                None => self.effect(inner),
            },
            _ => self.effect(inner),
        }
    }

    fn rare_arithmetic(&mut self, depth: usize) -> Expr {
        let value = self.int(depth);
        match self.random.below(7) {
            0 => Expr::Negate(Box::new(value)),
            1 => value.get("abs"),
            2 => binary(value, self.random.pick(&["/", "%", "**"]), self.int(depth)),
            3 => value.get("to_f64").get("round"),
            4 => value.method("checked_mul", [self.leaf()]).get("get"),
            _ => {
                let names = [
                    "band",
                    "bxor",
                    "shl",
                    "shr",
                    "wrapping_add",
                    "wrapping_mul",
                    "saturating_sub",
                ];
                value.method(self.random.pick(&names), [self.leaf()])
            }
        }
    }

    fn matching(&mut self, depth: usize) -> Expr {
        let form = self.random.below(4);
        let subject = match form {
            0 => self.int(depth),
            1 => self.of_type(Type::List, depth),
            2 => self.of_type(Type::List, depth).method("get", [self.leaf()]),
            _ => self.of_type(Type::Map, depth).method("get", [self.leaf()]),
        };
        let first = self.nested(|this| {
            let pattern = match form {
                0 => Pattern::Int(this.random.between(-1, 3)),
                1 => Pattern::HeadAndTail(
                    this.declare(Type::Int, false),
                    this.declare(Type::List, false),
                ),
                _ => Pattern::Some(this.declare(Type::Int, false)),
            };
            (pattern, this.int(depth + 1))
        });
        Expr::Match(
            Box::new(subject),
            vec![first, (Pattern::Any, self.int(depth))],
        )
    }

    pub fn helper_call(&mut self, depth: usize) -> Expr {
        let callable = self
            .functions
            .iter()
            .filter(|function| self.effects || !function.effects);
        let signatures: Vec<_> = callable
            .map(|function| (function.name.clone(), function.parameters.clone()))
            .collect();
        let Some((name, parameters)) = self.random.pick_any(&signatures) else {
            return self.leaf();
        };
        Expr::Call(
            name,
            parameters
                .iter()
                .map(|(_, ty, _)| self.of_type(*ty, depth))
                .collect(),
        )
    }

    pub fn effect(&mut self, depth: usize) -> Expr {
        let value = self.int(depth);
        match self.random.below(6) {
            _ if !self.effects => value,
            0 => binary(self.leaf(), "==", self.small())
                .choose(Expr::Raise(Box::new(self.leaf())), value),
            1 | 2 => call("ask", [value]),
            _ => call("trace", [value]),
        }
    }
}

/// The variable's type if that has a length, else a type that does.
fn sized(variable: &Variable) -> Type {
    match variable.ty {
        Type::Str | Type::List | Type::Grid => variable.ty,
        _ => Type::Map,
    }
}
