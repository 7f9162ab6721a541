//! Random statements: declarations, guards that go stale, loops and closures.

use super::{Generator, Variable};
use crate::differential::tree::*;
use crate::differential::types::Type;

const DATA: &[Type] = &[
    Type::INT,
    Type::INT,
    Type::LIST,
    Type::LIST,
    Type::LIST,
    Type::MAP,
    Type::HASH_MAP,
    Type::CELL,
    Type::GRID,
    Type::STR,
];

impl Generator {
    pub fn block(
        &mut self,
        count: usize,
        depth: usize,
        result: impl FnOnce(&mut Self) -> Expr,
    ) -> Expr {
        self.nested(|this| {
            let statements = (0..count).flat_map(|_| this.statement(depth)).collect();
            Expr::Block(statements, Box::new(result(this)))
        })
    }

    pub fn statements(&mut self, depth: usize) -> Vec<Statement> {
        self.nested(|this| {
            (0..this.random.between(1, 2))
                .flat_map(|_| this.statement(depth))
                .collect()
        })
    }

    pub fn declaration(&mut self, ty: Type, depth: usize) -> Statement {
        let value = self.of_type(ty, depth);
        Statement::Var(self.declare(ty, true), value)
    }

    pub fn binding(&mut self, ty: Type, value: Expr) -> Statement {
        Statement::Let(self.declare(ty, false), value)
    }

    /// Makes an `Int` visible: in the output, or failing that in what later code may use.
    pub fn observe(&mut self, value: Expr) -> Statement {
        if self.effects {
            log(value)
        } else {
            self.binding(Type::INT, value)
        }
    }

    /// A variable that can be assigned, declared in `into` if there is none.
    pub fn assignable(&mut self, ty: Type, into: &mut Vec<Statement>) -> Variable {
        self.variable(|variable| variable.mutable && variable.ty == ty)
            .unwrap_or_else(|| {
                into.push(self.declaration(ty, 1));
                self.scope[self.scope.len() - 1].clone()
            })
    }

    pub fn statement(&mut self, depth: usize) -> Vec<Statement> {
        let inner = depth.saturating_sub(1);
        if self.random.percent(if depth == 0 { 15 } else { 45 }) {
            return self.statement_on_any_type(depth);
        }
        let mut out = Vec::new();
        let ty = self.random.pick(DATA);
        let last = match self.random.below(if depth == 0 { 7 } else { 22 }) {
            0 => self.declaration(ty, 2),
            1..=3 => {
                let target = self.assignable(ty, &mut out);
                self.update(&target)
            }
            4 => {
                let value = self.int(2);
                self.observe(value)
            }
            5 | 6 => {
                let source = self.of_type(Type::LIST, 1);
                let list = self.pipeline(source);
                let value = self.consume(list);
                self.observe(value)
            }
            7..=9 => return self.updates_with_aliases(ty, inner),
            10..=13 => return self.guarded(inner),
            14 | 15 => self.for_loop(inner),
            16 | 17 if self.effects => return self.while_loop(inner),
            18 if self.effects => self.catching(BAD, inner, |this| this.int(1)),
            19 if self.effects => self.handling(ASK, inner, None, |this| this.effect(1)),
            20 => Statement::If(
                self.condition(1),
                self.statements(inner),
                self.statements(inner),
            ),
            _ => {
                let target = self.assignable(ty, &mut out);
                self.closure(&target)
            }
        };
        out.push(last);
        out
    }

    /// A statement about the program's own types, or any other. Only at a `depth` above 0 does it hold statements.
    fn statement_on_any_type(&mut self, depth: usize) -> Vec<Statement> {
        let nests = depth > 0 && self.effects;
        match self.random.below(15) {
            0..=3 => self.decoding(),
            4..=7 if nests => vec![self.signalling(depth - 1)],
            8 | 11 if nests => self.communicating(depth - 1),
            9 | 10 if self.impls_settled => {
                let equal = self.comparison().choose(1, 0);
                vec![self.observe(equal)]
            }
            choice => {
                let called = self.generic_call().filter(|_| choice % 2 == 1);
                let (value, ty) = called.unwrap_or_else(|| {
                    let ty = self.value_type(2);
                    (self.of_type(ty, 1), ty)
                });
                self.bound_and_used(value, ty)
            }
        }
    }

    /// Gives the value a name for later code, and computes something from it.
    pub fn bound_and_used(&mut self, value: Expr, ty: Type) -> Vec<Statement> {
        // A variable that held a function could be given one that calls the variable.
        let mutable = !self
            .tree
            .holds(ty, |head| head.is_opaque() || head.is_parameter());
        let name = self.declare(ty, mutable);
        let digest = self.digest(Expr::from(&name), ty);
        let bind = if mutable {
            Statement::Var
        } else {
            Statement::Let
        };
        vec![bind(name, value), self.observe(digest)]
    }

    /// A lambda or local function that changes a captured variable.
    fn closure(&mut self, target: &Variable) -> Statement {
        let local = self.random.percent(30);
        let (parameter, body) = self.nested(|this| {
            this.may_return = local;
            this.handled.clear();
            let parameter = this.declare(Type::INT, false);
            let mut statements = vec![this.update(target)];
            if this.random.percent(30) {
                statements.extend(this.statement(0));
            }
            (parameter, Expr::Block(statements, Box::new(this.int(1))))
        });
        let ty = if self.effects {
            Type::CLOSURE
        } else {
            Type::FUNCTION
        };
        if !local {
            return self.binding(
                ty,
                Expr::Lambda(vec![(parameter, Some(Type::INT))], Box::new(body)),
            );
        }
        let (name, parameters) = (
            self.declare(ty, false),
            vec![(parameter, Type::INT, Refinement::None)],
        );
        Statement::Function(Box::new(self.function(name, parameters, Type::INT, body)))
    }

    /// A guard, then perhaps something that makes it stale, then the operation that it guards.
    fn guarded(&mut self, depth: usize) -> Vec<Statement> {
        let mut out = Vec::new();
        let subject = self.assignable(Type::INT, &mut out);
        if self.random.percent(60) {
            out.push(Statement::Assign(
                subject.name.clone(),
                Vec::new(),
                self.leaf(),
            ));
        }
        let (guard, risk) = self.hazard(&Expr::from(&subject.name));
        let changed = if self.random.percent(65) {
            subject
        } else {
            self.assignable(Type::LIST, &mut out)
        };
        let form = self.random.below(8);
        if form < 2 {
            out.push(self.closure(&changed));
        }
        let latest = self.scope[self.scope.len() - 1].name.clone();
        let body =
            self.nested(|this| match form {
                0 => vec![
                    this.observe(
                        Expr::Apply(Box::new(Expr::Name(latest)), vec![1.into()])
                            .method("bxor", [risk]),
                    ),
                ],
                1 => vec![
                    this.observe(
                        Expr::List(vec![1.into()])
                            .method("map", [Expr::Name(latest)])
                            .get("len"),
                    ),
                    this.observe(risk),
                ],
                2 => vec![
                    Statement::If(this.condition(0), vec![this.update(&changed)], Vec::new()),
                    this.observe(risk),
                ],
                3 => vec![Statement::For(
                    this.fresh("round"),
                    binary(0, "..", 2),
                    vec![this.observe(risk), this.update(&changed)],
                )],
                4 if this.effects => vec![this.handling(ASK, depth, Some(changed), |_| risk)],
                5 => this
                    .statement(depth)
                    .into_iter()
                    .chain([this.observe(risk)])
                    .collect(),
                _ => vec![this.observe(risk)],
            });
        match self.random.below(6) {
            0 if self.may_return => {
                let leave = Statement::Run(Expr::Return(Box::new(self.leaf())));
                out.push(Statement::If(guard.inverted(), vec![leave], Vec::new()));
                out.extend(body);
            }
            1 => out.push(Statement::If(guard.inverted(), self.statements(0), body)),
            _ => out.push(Statement::If(guard, body, Vec::new())),
        }
        out
    }

    fn for_loop(&mut self, depth: usize) -> Statement {
        let list = self.of_type(Type::LIST, 0);
        let form = self.random.below(6);
        let source = match form {
            0 | 1 => binary(
                self.random.between(0, 1),
                "..",
                binary(list.get("len"), "-", self.random.between(0, 1)),
            ),
            2 => binary(self.leaf(), "..", self.leaf()),
            3 => self.nested(|this| {
                this.handled.clear();
                call("each", [this.of_type(Type::LIST, 1)])
            }),
            _ => self.of_type(Type::LIST, 2),
        };
        self.nested(|this| {
            let element = this.declare(Type::INT, false);
            let mut body = this.statements(depth);
            let shifted = binary(&element, "+", this.random.between(-1, 2));
            body.push(this.observe(if form < 2 { list.at(shifted) } else { shifted }));
            Statement::For(element, source, body)
        })
    }

    /// A loop whose condition guards an operation, which may come before or after the step, or after the loop.
    fn while_loop(&mut self, depth: usize) -> Vec<Statement> {
        let start = self.leaf();
        let (counter, rounds) = (self.declare(Type::INT, true), self.fresh("rounds"));
        let (guard, risk) = self.hazard(&Expr::from(&counter));
        let step = |name: &String, by: i64| {
            Statement::Assign(name.clone(), Vec::new(), binary(name, "+", by))
        };
        let mut body = vec![log(&risk), step(&counter, self.random.pick(&[1, 1, -1, 2]))];
        if self.random.percent(25) {
            body.reverse();
        }
        if self.random.percent(40) {
            let position = self.random.below(3);
            body.splice(position..position, self.statements(depth));
        }
        body.push(step(&rounds, 1));
        let condition = binary(binary(&rounds, "<", 4), "and", guard);
        let mut out = vec![
            Statement::Var(counter, start),
            Statement::Var(rounds, 0.into()),
            Statement::While(condition, body),
        ];
        out.extend(self.random.percent(20).then(|| log(risk)));
        out
    }
}
