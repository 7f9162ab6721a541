//! Random one-line expressions on numbers and lists of them.

use super::Generator;
use crate::differential::tree::*;
use crate::differential::types::Type;

const BOUNDARIES: &[i64] = &[
    i64::MAX,
    i64::MIN,
    i64::MAX / 2,
    i64::MIN / 2,
    3_037_000_499,
    1 << 32,
    100,
    63,
];
pub const COMPARISONS: &[&str] = &["<", "<=", ">", ">=", "==", "!="];

impl Generator {
    pub fn small(&mut self) -> i64 {
        self.random.between(0, 5)
    }

    /// Records a number as one worth trying as an input.
    pub fn edge(&mut self, value: i64) -> i64 {
        self.edges.push(value);
        value
    }

    pub fn leaf(&mut self) -> Expr {
        match (self.random.below(30), self.named(Type::INT)) {
            (0, _) => {
                let boundary = self.random.pick(BOUNDARIES);
                self.edge(boundary).into()
            }
            (..20, Some(variable)) => variable,
            _ => self.random.between(-2, 9).into(),
        }
    }

    pub fn lambda(&mut self, parameters: usize, body: impl FnOnce(&mut Self) -> Expr) -> Expr {
        self.nested(|this| {
            this.may_return = false;
            let names = (0..parameters)
                .map(|_| (this.declare(Type::INT, false), Some(Type::INT)))
                .collect();
            Expr::Lambda(names, Box::new(body(this)))
        })
    }

    /// A function from `Int` to `Int` that has whatever effects are allowed here.
    fn stage(&mut self) -> Expr {
        match self.callable().filter(|_| self.random.percent(50)) {
            Some(function) => function,
            None => self.lambda(1, |this| this.int(1)),
        }
    }

    /// A variable that holds a function from `Int` to `Int`.
    fn callable(&mut self) -> Option<Expr> {
        let effects = self.effects;
        let variable = self
            .variable(|each| each.ty == Type::FUNCTION || (effects && each.ty == Type::CLOSURE))?;
        Some(Expr::Name(variable.name))
    }

    fn predicate(&mut self, depth: usize) -> Expr {
        self.lambda(1, |this| this.condition(depth))
    }

    /// A position that is usually inside `list`.
    pub fn index(&mut self, list: &Expr) -> Expr {
        match self.random.below(6) {
            0 => self.leaf(),
            1 | 2 if list.is_name() => binary(list.get("len"), "-", 1),
            3 if list.is_name() => {
                binary(self.int(1).method("band", [7.into()]), "%", list.get("len"))
            }
            _ => 0.into(),
        }
    }

    pub fn list(&mut self, depth: usize) -> Expr {
        let list = self.of_type(Type::LIST, depth);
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
            5 => binary(list, "+", self.of_type(Type::LIST, depth)),
            6 => self.of_type(Type::CELL, depth).read(Step::Field(2)),
            7 => self
                .of_type(Type::GRID, depth)
                .at(self.random.between(0, 1)),
            8 => self
                .of_type(Type::MAP, depth)
                .get(self.random.pick(&["keys", "values"])),
            9 => list.method(
                "flat_map",
                [self.lambda(1, |this| this.of_type(Type::LIST, depth))],
            ),
            10 => list.method("sort_by", [self.stage()]),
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
                    let element = this.declare(Type::INT, false);
                    let (guard, risk) = this.hazard(&Expr::from(&element));
                    let stage = |body| {
                        [Expr::Lambda(
                            vec![(element.clone(), Some(Type::INT))],
                            Box::new(body),
                        )]
                    };
                    list.method("filter", stage(guard))
                        .method("map", stage(risk))
                }),
                _ => list.method("map", [self.stage()]),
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
        let condition = match self.random.below(if depth == 0 { 1 } else { 9 }) {
            8 if self.impls_settled => self.comparison(),
            4 => binary(
                self.condition(inner),
                self.random.pick(&["and", "or"]),
                self.condition(inner),
            ),
            5 => self.condition(inner).inverted(),
            6 => self.of_type(Type::LIST, inner).get("is_empty"),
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
        };
        condition.typed(Type::BOOL)
    }

    pub fn int(&mut self, depth: usize) -> Expr {
        let Some(inner) = depth.checked_sub(1) else {
            return self.leaf();
        };
        let value = match self.random.below(31) {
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
                let list = self.of_type(Type::LIST, inner);
                list.at(self.index(&list))
            }
            11 | 12 => {
                let list = self.of_type(Type::LIST, inner);
                self.consume(list)
            }
            13 => self
                .of_type(Type::CELL, inner)
                .read(Step::Field(self.random.below(2))),
            14 => {
                let ty = self.random.pick(&[
                    Type::STR,
                    Type::LIST,
                    Type::GRID,
                    Type::MAP,
                    Type::HASH_MAP,
                ]);
                self.of_type(ty, inner).get("len")
            }
            15 => self.matching(inner),
            16..=18 => self.helper_call(inner),
            19..=22 => match self.callable() {
                Some(function) => Expr::Apply(Box::new(function), vec![self.int(inner)]),
                None => self.effect(inner),
            },
            23..=25 => {
                match self.variable(|variable| variable.ty != Type::INT && variable.is_data()) {
                    Some(variable) => self.digest(Expr::Name(variable.name), variable.ty),
                    None => self.leaf(),
                }
            }
            26 | 27 => match self.generic_call() {
                Some((result, ty)) => self.digest(result, ty),
                None => self.leaf(),
            },
            _ => self.effect(inner),
        };
        value.typed(Type::INT)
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
            1 => self.of_type(Type::LIST, depth),
            2 => self.of_type(Type::LIST, depth).method("get", [self.leaf()]),
            _ => self.of_type(Type::MAP, depth).method("get", [self.leaf()]),
        };
        let first = self.nested(|this| {
            let pattern = match form {
                0 => Pattern::Int(this.random.between(-1, 3)),
                1 => Pattern::HeadAndTail(
                    this.declare(Type::INT, false),
                    this.declare(Type::LIST, false),
                ),
                _ => Pattern::Some(this.declare(Type::INT, false)),
            };
            (pattern, this.int(depth + 1))
        });
        subject.matched(first, self.int(depth))
    }

    /// The name and parameter types of a function from an `Int`, and perhaps more, to an `Int`.
    pub fn helper(&mut self) -> Option<(String, Vec<Type>)> {
        let function = self.function_where(|function| {
            let plain = function.bounds.is_empty() && !function.takes_thunk();
            plain && function.result == Type::INT && function.parameters[0].1 == Type::INT
        })?;
        Some((function.name, function.parameters))
    }

    fn helper_call(&mut self, depth: usize) -> Expr {
        let Some((name, parameters)) = self.helper() else {
            return self.leaf();
        };
        let arguments: Vec<_> = parameters
            .iter()
            .map(|ty| self.of_type(*ty, depth))
            .collect();
        call(&name, arguments)
    }

    pub fn effect(&mut self, depth: usize) -> Expr {
        if self.random.percent(40)
            && let Some(signal) = self.random.pick_any(&self.handled)
        {
            return self.sending(signal);
        }
        let value = self.int(depth);
        match self.random.below(6) {
            _ if !self.effects => value,
            0 => binary(self.leaf(), "==", self.small())
                .choose(Expr::Send(BAD, Box::new(self.leaf())), value),
            1 | 2 => Expr::Send(ASK, Box::new(value)),
            _ => call("trace", [value]),
        }
    }
}
