//! Random statements and functions: updates beside aliases, guards that go stale, loops, closures and handlers.

use super::expressions::{Generator, Variable};
use super::tree::*;

const DATA: &[Type] = &[
    Type::Int,
    Type::Int,
    Type::List,
    Type::List,
    Type::List,
    Type::Map,
    Type::Cell,
    Type::Grid,
    Type::Str,
];

impl Generator {
    /// Adds a function with contracts, whose first parameter is an `Int`.
    pub fn add_helper(&mut self, name: String) {
        let function = self.nested(|this| {
            (this.effects, this.may_return) = (this.random.percent(35), true);
            let blank = Expr::Name("_".into());
            let refinement = match this.random.below(6) {
                0 => Refinement::Pct,
                1 => Refinement::Where(this.within(&blank, 0, 100, 0)),
                2 => Refinement::Where(this.at_least(&blank, 0)),
                _ => Refinement::None,
            };
            let ty = this.random.pick(&[Type::Int, Type::List, Type::Cell]);
            let (first, second) = (this.declare(Type::Int, false), this.declare(ty, false));
            let subject = Expr::from(&first);
            let pre = this.random.percent(40).then(|| match ty {
                Type::Int => binary(&subject, this.random.pick(&["<", "<=", "!="]), &second),
                Type::List => binary(
                    &subject,
                    this.random.pick(&["<", "<="]),
                    Expr::from(&second).get("len"),
                ),
                _ => binary(&subject, "<=", Expr::from(&second).read(Step::Field(0))),
            });
            let result = Expr::Name("r".into());
            let post = this.random.percent(50).then(|| match this.random.below(3) {
                0 => this.at_least(&result, 0),
                1 => this.within(&result, -2, 100, 1),
                _ => binary(result, this.random.pick(&[">=", "<=", "!="]), &subject),
            });
            let count = this.random.below(3);
            let body = this.block(count, 1, |this| {
                if this.random.percent(50) {
                    this.hazard(&subject).1
                } else {
                    this.int(2)
                }
            });
            let pre = pre.map(|clause| (clause, vec![first.clone(), second.clone()]));
            let parameters = vec![
                (first, Type::Int, refinement),
                (second, ty, Refinement::None),
            ];
            Function {
                name,
                parameters,
                effects: this.effects,
                pre,
                post,
                body,
            }
        });
        self.functions.push(function);
    }

    /// Adds the function that takes the three inputs. It ends by showing every variable.
    pub fn add_entry(&mut self, name: String) {
        (self.effects, self.may_return) = (true, true);
        let parameters = (0..3)
            .map(|_| (self.declare(Type::Int, false), Type::Int, Refinement::None))
            .collect();
        let mut body = vec![
            self.declaration(Type::Int, 0),
            self.declaration(Type::List, 0),
        ];
        for _ in 0..self.random.between(2, 4) {
            body.extend(self.statement(2));
        }
        let shown = self.scope[3..]
            .iter()
            .filter(|variable| variable.ty != Type::Function);
        body.extend(shown.map(|variable| log(&variable.name)));
        let body = Expr::Block(body, Box::new(self.int(1)));
        self.functions.push(Function {
            name,
            parameters,
            effects: true,
            pre: None,
            post: None,
            body,
        });
    }

    fn block(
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

    fn statements(&mut self, depth: usize) -> Vec<Statement> {
        self.nested(|this| {
            (0..this.random.between(1, 2))
                .flat_map(|_| this.statement(depth))
                .collect()
        })
    }

    fn declaration(&mut self, ty: Type, depth: usize) -> Statement {
        let value = self.of_type(ty, depth);
        Statement::Var(self.declare(ty, true), value)
    }

    fn binding(&mut self, ty: Type, value: Expr) -> Statement {
        Statement::Let(self.declare(ty, false), value)
    }

    /// Makes an `Int` visible: in the output, or failing that in what later code may use.
    fn observe(&mut self, value: Expr) -> Statement {
        if self.effects {
            log(value)
        } else {
            self.binding(Type::Int, value)
        }
    }

    /// A variable that can be assigned, declared in `into` if there is none.
    fn assignable(&mut self, ty: Type, into: &mut Vec<Statement>) -> Variable {
        self.variable(|variable| variable.mutable && variable.ty == ty)
            .unwrap_or_else(|| {
                into.push(self.declaration(ty, 1));
                self.scope[self.scope.len() - 1].clone()
            })
    }

    fn statement(&mut self, depth: usize) -> Vec<Statement> {
        let inner = depth.saturating_sub(1);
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
                let source = self.of_type(Type::List, 1);
                let list = self.pipeline(source);
                let value = self.consume(list);
                self.observe(value)
            }
            7..=9 => return self.updates_with_aliases(ty, inner),
            10..=13 => return self.guarded(inner),
            14 | 15 => self.for_loop(inner),
            16 | 17 if self.effects => return self.while_loop(inner),
            18 if self.effects => self.catching(inner),
            19 if self.effects => self.handling(inner),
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

    /// An assignment of the kind that a compiler may do in place.
    fn update(&mut self, target: &Variable) -> Statement {
        let old = Expr::from(&target.name);
        let (path, value) = match (target.ty, self.random.below(8)) {
            (Type::Int, 0..=4) => (
                vec![],
                binary(
                    old,
                    self.random.pick(&["+", "-"]),
                    self.random.between(1, 2),
                ),
            ),
            (Type::Str, 0..=6) => (vec![], binary(old, "+", self.int(1).get("str"))),
            (Type::List, 0 | 1) => (
                vec![],
                old.method(
                    self.random.pick(&["push", "push", "push_front"]),
                    [self.int(1)],
                ),
            ),
            (Type::List, 2..=4) => (vec![Step::Index(self.index(&old))], self.int(1)),
            (Type::List, 5) => (
                vec![],
                old.method(
                    self.random.pick(&["drop", "take"]),
                    [self.random.between(1, 2).into()],
                ),
            ),
            (Type::List, 6) => (vec![], binary(old, "+", self.of_type(Type::List, 0))),
            (Type::Map, 0..=4) => (
                vec![],
                old.method("put", [binary(self.leaf(), "%", 3), self.int(1)]),
            ),
            (Type::Map, 5 | 6) => (vec![], old.method("remove", [binary(self.leaf(), "%", 3)])),
            (Type::Grid, 0..=3) => (
                vec![Step::Index(self.index(&old)), Step::Index(0.into())],
                self.int(1),
            ),
            (Type::Grid, 4 | 5) => (
                vec![Step::Index(self.index(&old))],
                self.of_type(Type::List, 0),
            ),
            (Type::Grid, 6) => (vec![], old.method("push", [self.of_type(Type::List, 0)])),
            (Type::Cell, field @ 0..=2) => (vec![Step::Field(field)], self.field_value(field, 1)),
            (Type::Cell, 3 | 4) => (vec![Step::Field(2), Step::Index(0.into())], self.int(1)),
            (Type::Cell, 5) => (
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
            (Type::List, 0) => (Type::Grid, Expr::List(vec![value.clone(), value])),
            (Type::List, 1) => (
                Type::Cell,
                Expr::Cell(Box::new([1.into(), 1.into(), value])),
            ),
            (Type::List, 2) => (
                Type::List,
                value.method(
                    self.random.pick(&["take", "drop", "push"]),
                    [self.small().into()],
                ),
            ),
            (Type::Grid, 0..=3) => (Type::List, value.at(0)),
            (Type::Cell, 0..=3) => (Type::List, value.read(Step::Field(2))),
            (Type::Map, 0) => (Type::Map, value.method("put", [0.into(), self.leaf()])),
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

    fn updates_with_aliases(&mut self, ty: Type, depth: usize) -> Vec<Statement> {
        let mut out = Vec::new();
        let target = self.assignable(if ty == Type::Int { Type::List } else { ty }, &mut out);
        out.extend([self.update(&target), self.alias(&target)]);
        let source = match self.random.below(3) {
            0 if target.ty == Type::List => Expr::from(&target.name),
            _ => binary(0, "..", self.random.pick(&[2, 3, 20])),
        };
        out.push(self.nested(|this| {
            let element = this.declare(Type::Int, false);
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

    /// A lambda or local function that changes a captured variable.
    fn closure(&mut self, target: &Variable) -> Statement {
        let local = self.random.percent(30);
        let (parameter, body) = self.nested(|this| {
            this.may_return = local;
            let parameter = this.declare(Type::Int, false);
            let mut statements = vec![this.update(target)];
            if this.random.percent(30) {
                statements.extend(this.statement(0));
            }
            (parameter, Expr::Block(statements, Box::new(this.int(1))))
        });
        if !local {
            return self.binding(
                Type::Function,
                Expr::Lambda(vec![parameter], Box::new(body)),
            );
        }
        let (name, parameters) = (
            self.declare(Type::Function, false),
            vec![(parameter, Type::Int, Refinement::None)],
        );
        Statement::Function(Function {
            name,
            parameters,
            effects: self.effects,
            pre: None,
            post: None,
            body,
        })
    }

    /// A guard, then perhaps something that makes it stale, then the operation that it guards.
    fn guarded(&mut self, depth: usize) -> Vec<Statement> {
        let mut out = Vec::new();
        let subject = self.assignable(Type::Int, &mut out);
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
            self.assignable(Type::List, &mut out)
        };
        let form = self.random.below(8);
        if form < 2 {
            out.push(self.closure(&changed));
        }
        let latest = self.scope[self.scope.len() - 1].name.clone();
        let body = self.nested(|this| match form {
            0 => vec![this.observe(call(&latest, [1.into()]).method("bxor", [risk]))],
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
            4 if this.effects => vec![this.handling_with(depth, Some(&changed), Some(risk))],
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
        let list = self.of_type(Type::List, 0);
        let form = self.random.below(6);
        let source = match form {
            0 | 1 => binary(
                self.random.between(0, 1),
                "..",
                binary(list.get("len"), "-", self.random.between(0, 1)),
            ),
            2 => binary(self.leaf(), "..", self.leaf()),
            3 => call("each", [self.of_type(Type::List, 1)]),
            _ => self.of_type(Type::List, 2),
        };
        self.nested(|this| {
            let element = this.declare(Type::Int, false);
            let mut body = this.statements(depth);
            let shifted = binary(&element, "+", this.random.between(-1, 2));
            body.push(this.observe(if form < 2 { list.at(shifted) } else { shifted }));
            Statement::For(element, source, body)
        })
    }

    /// A loop whose condition guards an operation, which may come before or after the step, or after the loop.
    fn while_loop(&mut self, depth: usize) -> Vec<Statement> {
        let start = self.leaf();
        let (counter, rounds) = (self.declare(Type::Int, true), self.fresh("rounds"));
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

    fn catching(&mut self, depth: usize) -> Statement {
        let body = self.nested(|this| {
            let mut statements = this.statement(depth);
            let raise = Statement::Run(Expr::Raise(Box::new(this.int(1))));
            statements.push(Statement::If(this.condition(0), vec![raise], Vec::new()));
            statements.extend(this.statement(0));
            Expr::Block(statements, Box::new(this.int(1)))
        });
        let catch = self.nested(|this| {
            let code = this.declare(Type::Int, false);
            Catch {
                body,
                code,
                guard: this.random.percent(25).then(|| this.condition(0)),
                arm: this.int(2),
            }
        });
        self.binding(Type::Int, Expr::Catch(Box::new(catch)))
    }

    fn handling(&mut self, depth: usize) -> Statement {
        let changed = self.variable(|variable| variable.mutable);
        self.handling_with(depth, changed.as_ref(), None)
    }

    /// A handler whose arm updates `changed`, around a body that asks and then computes `risk`.
    fn handling_with(
        &mut self,
        depth: usize,
        changed: Option<&Variable>,
        risk: Option<Expr>,
    ) -> Statement {
        let count = self.random.below(2);
        let body = self.block(count, depth, |this| {
            let asking = this.lambda(1, |this| call("ask", [this.leaf()]));
            let asked = match this.random.below(2) {
                0 => this
                    .of_type(Type::List, 0)
                    .method("map", [asking])
                    .get("len"),
                _ => call("ask", [this.leaf()]),
            };
            asked.method("bxor", [risk.unwrap_or_else(|| this.effect(1))])
        });
        let handle = self.nested(|this| {
            this.may_return = false;
            let question = this.declare(Type::Int, false);
            let before = changed
                .map(|changed| this.update(changed))
                .into_iter()
                .collect();
            let answer = this.int(1);
            let ending = match this.random.below(4) {
                0 => Ending::AbandonIf(this.condition(0), this.int(1)),
                1 => Ending::After(this.declare(Type::Int, false), this.effect(1)),
                _ => Ending::Resume,
            };
            Handle {
                body,
                question,
                before,
                answer,
                ending,
            }
        });
        self.binding(Type::Int, Expr::Handle(Box::new(handle)))
    }
}
