//! The ways in which other code comes to see a value while it is being updated.

use super::Generator;
use super::places::Place;
use crate::differential::tree::*;
use crate::differential::types::{Head, Type};

fn block(statements: Vec<Statement>, result: Expr) -> Expr {
    Expr::Block(statements, Box::new(result))
}

impl Generator {
    pub(super) fn exposure(&mut self, focus: &Place, depth: usize) -> Vec<Statement> {
        let mut out = Vec::new();
        match self.random.below(12) {
            0..=2 if let Some(work) = self.taken_and_put_back(focus) => return vec![work],
            3 => return self.passed_to_local(focus),
            _ => {}
        }
        match self.random.below(if self.effects { 27 } else { 22 }) {
            0 | 1 | 19 => out.push(self.keep(focus)),
            2 | 3 => out.push(self.taken_from_result(focus)),
            4 | 5 => {
                let seen = self.overlapping(focus);
                let copy = self.copy_of(seen.read(), seen.ty, &mut out);
                out.extend(self.work_on(&copy, depth));
            }
            6 | 7 => out.extend(self.captured_and_changed(focus, depth)),
            8 => out.extend(self.captured_and_read(focus)),
            9 => out.extend(self.local_recursion(focus)),
            10 | 11 => out.push(self.caught_midway(focus, depth)),
            12 => out.push(self.caught_assignment(focus)),
            13 | 14 => out.extend(self.handled_midway(focus, depth)),
            15 | 16 => out.push(self.yielded(focus, depth)),
            17 | 18 => out.push(self.changed_while_walked(focus)),
            20 | 21 => {
                let (ty, value) = (focus.ty, self.fresh_value(focus.ty, 1));
                let other = self.copy_of(value, ty, &mut out);
                out.push(focus.assign(other.read()));
            }
            22 | 23 => out.extend(self.sent_on_channel(focus)),
            24 => out.push(self.changed_by_tasks(focus)),
            25 => out.extend(self.changed_in_parallel_loop(focus, depth)),
            _ => out.push(self.caught_assignment(focus)),
        }
        out
    }

    /// `result = change(x)` and then `x := result.0`, where the result may be looked at again after further updates.
    fn taken_from_result(&mut self, focus: &Place) -> Statement {
        self.rounds(|this| {
            let Some((called, ty)) = this.call_changer(&focus.read(), focus.ty) else {
                return vec![this.keep(focus), this.update_of(focus)];
            };
            let name = if this.random.percent(50) {
                this.declare(ty, false)
            } else {
                this.fresh("result")
            };
            let value = this.dig(Expr::from(&name), ty, focus.ty);
            vec![
                Statement::Let(name, called),
                focus.assign(value),
                this.update_of(focus),
            ]
        })
    }

    /// Builds the body of a closure, which no handler around its definition protects.
    pub(super) fn detached<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        self.nested(|this| {
            this.handled.clear();
            build(this)
        })
    }

    pub(super) fn closure_type(&self, types: &[Type]) -> Type {
        if self.effects {
            Head::Closure
        } else {
            Head::Function
        }
        .of(types)
    }

    /// A closure that updates the place. Later expressions call it too, perhaps in the middle of another update.
    fn captured_and_changed(&mut self, focus: &Place, depth: usize) -> Vec<Statement> {
        let result = self.random.pick(&[Type::INT, focus.ty]);
        let depth = depth.min(self.random.below(2));
        let closure = self.detached(|this| {
            this.lambda_over(&[Type::INT], |this, _| {
                let body = this.then_show(|this| this.work_on(focus, depth));
                block(
                    body,
                    if result == Type::INT {
                        this.plain_number()
                    } else {
                        focus.read()
                    },
                )
            })
        });
        let mut out = vec![self.binding(self.closure_type(&[Type::INT, result]), closure)];
        out.push(self.rounds(|this| {
            let used = this.call_local(result).map(|value| match result {
                Type::INT => this.add_to_check(value),
                _ => this.store(value, result, &focus.root.name),
            });
            used.into_iter().chain([this.update_of(focus)]).collect()
        }));
        out
    }

    /// A closure that gives the variable's latest value, or a copy that was taken before it.
    fn captured_and_read(&mut self, focus: &Place) -> Vec<Statement> {
        let seen = self.overlapping(focus);
        let (mut out, mut value) = (Vec::new(), seen.read());
        if self.random.percent(50) {
            let name = self.fresh("hidden");
            out.push(Statement::Let(name.clone(), value));
            value = Expr::Name(name);
        }
        out.push(self.binding(
            Head::Function.of(&[seen.ty]),
            Expr::Lambda(Vec::new(), Box::new(value)),
        ));
        out.push(self.many_updates(focus));
        out.extend(
            self.call_local(seen.ty)
                .map(|value| self.store(value, seen.ty, &focus.root.name)),
        );
        out
    }

    /// A local function that updates the place before and after it calls itself, as a memoised one does.
    fn local_recursion(&mut self, focus: &Place) -> Vec<Statement> {
        let name = self.fresh("recurse");
        let again = |fuel| Expr::Apply(Box::new(Expr::from(&name)), vec![fuel]);
        let function = self.detached(|this| {
            let fuel = this.declare(Type::INT, false);
            let deeper = this.then_show(|this| {
                let mut body = this.work_on(focus, 0);
                body.extend([
                    this.add_to_check(again(binary(&fuel, "-", 1))),
                    this.update_of(focus),
                ]);
                body
            });
            let body = block(
                vec![Statement::If(binary(&fuel, ">", 0), deeper, Vec::new())],
                this.check(),
            );
            this.function(
                name.clone(),
                vec![(fuel, Type::INT, Refinement::None)],
                Type::INT,
                body,
            )
        });
        let first = again(self.random.between(3, 8).into());
        vec![
            Statement::Function(Box::new(function)),
            self.add_to_check(first),
        ]
    }

    /// Sends the place's value, or a number if that is what the signal carries.
    pub(super) fn send(&mut self, signal: Signal, focus: &Place) -> Statement {
        let carried = if signal.ty == focus.ty {
            focus.read()
        } else {
            self.plain_number()
        };
        let sent = self.interruption(signal, carried);
        match signal.family {
            Family::Yield => Statement::Run(sent),
            _ => self.add_to_check(sent),
        }
    }

    /// Updates on both sides of a signal, for a handler around them.
    fn signalling_updates(
        &mut self,
        signal: Signal,
        focus: &Place,
        depth: usize,
    ) -> Vec<Statement> {
        self.then_show(|this| {
            this.handled.retain(|outer| outer.family != signal.family);
            this.handled.push(signal);
            let mut out = Vec::new();
            let focus = &match this.random.percent(30) {
                true => this.copy_of(focus.read(), focus.ty, &mut out),
                false => focus.clone(),
            };
            if depth > 0 && this.random.percent(40) {
                out.extend(this.work_on(focus, depth));
            }
            out.push(this.rounds(|this| {
                let (first, mut sent) = (this.update_of(focus), this.send(signal, focus));
                if this.random.percent(50) {
                    sent = Statement::If(this.now_and_then(), vec![sent], Vec::new());
                }
                vec![first, sent, this.update_of(focus)]
            }));
            out
        })
    }

    /// What a handler, a loop or a receiver does with a value that it is given: it keeps it or changes it.
    fn on_receiving(&mut self, name: &String, ty: Type, focus: &Place) -> Vec<Statement> {
        self.then_show(|this| {
            let mut out = Vec::new();
            match this.random.below(3) {
                _ if ty == Type::INT => {
                    out.extend([this.add_to_check(name.into()), this.keep(focus)])
                }
                0 => {
                    let copy = this.copy_of(name.into(), ty, &mut out);
                    out.push(this.update_of(&copy));
                }
                _ => out.push(this.store(name.into(), ty, &focus.root.name)),
            }
            out.extend(this.random.percent(50).then(|| this.update_of(focus)));
            out
        })
    }

    fn caught_midway(&mut self, focus: &Place, depth: usize) -> Statement {
        let signal = self.random.pick(&[BAD, Family::Oops.of(focus.ty)]);
        let body = block(self.signalling_updates(signal, focus, depth), focus.read());
        let carried = self.fresh("e");
        let arm = if signal == BAD {
            focus.read()
        } else {
            Expr::from(&carried)
        };
        let catch = Catch {
            signal,
            body,
            carried,
            guard: None,
            arm,
        };
        self.binding(focus.ty, Expr::Catch(Box::new(catch)))
    }

    /// `x := catch change(x) | error => x`, where the error may come after the callee has changed its argument.
    fn caught_assignment(&mut self, focus: &Place) -> Statement {
        self.rounds(|this| {
            let (first, old) = (this.update_of(focus), focus.read());
            let body = this.nested(|this| {
                this.handled.push(BAD);
                let new = this.through_changer(&old, focus.ty);
                let new = new.unwrap_or_else(|| this.changed(&old, focus.ty, 1));
                let name = this.fresh("new");
                block(
                    vec![Statement::Let(name.clone(), new), this.send(BAD, focus)],
                    Expr::Name(name),
                )
            });
            let catch = Catch {
                signal: BAD,
                body,
                carried: this.fresh("e"),
                guard: None,
                arm: old,
            };
            vec![first, focus.assign(Expr::Catch(Box::new(catch)))]
        })
    }

    fn handled_midway(&mut self, focus: &Place, depth: usize) -> Vec<Statement> {
        let signal = self.random.pick(&[ASK, Family::Note.of(focus.ty)]);
        let body = block(
            self.signalling_updates(signal, focus, depth),
            self.plain_number(),
        );
        let question = self.fresh("q");
        let before = self.on_receiving(&question, signal.ty, focus);
        let ending = match self.random.below(4) {
            0 => Ending::AbandonIf(self.now_and_then(), self.plain_number()),
            // This looks at the value after the body has made all its updates.
            1 | 2 => {
                let (name, seen) = (self.fresh("r"), Expr::from(&question).get("str"));
                let sum = binary(&name, "+", call("fingerprint", [seen]));
                Ending::After(name, binary(sum, "%", 1_000_003))
            }
            _ => Ending::Resume,
        };
        let answer = Some(self.plain_number());
        let handle = Handle {
            signal,
            body,
            question,
            before,
            answer,
            ending,
        };
        let name = self.fresh("handled");
        vec![
            Statement::Let(name.clone(), Expr::Handle(Box::new(handle))),
            self.add_to_check(Expr::Name(name)),
        ]
    }

    fn yielded(&mut self, focus: &Place, depth: usize) -> Statement {
        let signal = Family::Yield.of(focus.ty);
        let source = self.signalling_updates(signal, focus, depth);
        let element = self.fresh("y");
        let body = self.on_receiving(&element, focus.ty, focus);
        Statement::Generate(GeneratorLoop {
            signal,
            element,
            source,
            body,
        })
    }

    /// A loop sees the elements that its collection had when it began.
    fn changed_while_walked(&mut self, focus: &Place) -> Statement {
        let source = match focus.ty.head {
            Head::List => focus.read(),
            Head::Map | Head::HashMap | Head::Set | Head::HashSet | Head::Heap => {
                focus.read().get("items")
            }
            _ => Expr::List(vec![focus.read(), focus.read()]),
        };
        let element = self.fresh("e");
        let seen = self.add_to_check(call("fingerprint", [Expr::from(&element).get("str")]));
        Statement::For(element, source, vec![self.update_of(focus), seen])
    }

    fn sent_on_channel(&mut self, focus: &Place) -> Vec<Statement> {
        let (name, element) = (self.fresh("channel"), self.fresh("e"));
        let channel = Expr::from(&name);
        let mut first = Expr::List(vec![focus.read()]);
        if self.random.percent(30) {
            first = call("relay", [first]);
        }
        let send = Statement::Run(channel.method("send", [focus.read()]));
        vec![
            Statement::Let(name, call("channel", [first, Expr::Bool(false)])),
            self.rounds(|this| {
                vec![
                    this.update_of(focus),
                    Statement::If(this.now_and_then(), vec![send], Vec::new()),
                ]
            }),
            Statement::Run(channel.get("close")),
            Statement::For(
                element.clone(),
                channel,
                self.on_receiving(&element, focus.ty, focus),
            ),
        ]
    }

    /// Builds a task, which may read the variables outside it but not assign them, and has no effects.
    fn task<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        self.scope.retain(|variable| !variable.ty.head.is_opaque());
        self.scope
            .iter_mut()
            .for_each(|variable| variable.mutable = false);
        let built = self.detached(|this| {
            this.effects = false;
            build(this)
        });
        self.scope = outer;
        built
    }

    fn changed_by_tasks(&mut self, focus: &Place) -> Statement {
        let (old, ty) = (focus.read(), focus.ty);
        let tasks = [(); 2].map(|()| {
            self.task(|this| {
                let called = this.through_changer(&old, ty);
                called.unwrap_or_else(|| this.changed(&old, ty, 1))
            })
        });
        if self.random.percent(30) {
            return focus.assign(call("par", tasks).get(self.random.pick(&["0", "1"])));
        }
        self.binding(Head::Tuple.of(&[ty, ty]), call("par", tasks))
    }

    /// The tasks add up their checksums, so their order does not show.
    fn changed_in_parallel_loop(&mut self, focus: &Place, depth: usize) -> Vec<Statement> {
        let (total, element) = (self.fresh("total"), self.fresh("e"));
        let body = self.task(|this| {
            let mut body = vec![this.start_check(0.into())];
            body.extend(this.then_show(|this| {
                let mut body = Vec::new();
                let start = this.random.pick(&[Expr::from(&element), focus.read()]);
                let copy = this.copy_of(start, focus.ty, &mut body);
                body.push(this.many_updates(&copy));
                body.extend(this.work_on(&copy, depth));
                body
            }));
            body.push(Statement::Run(
                Expr::from(&total).method("add", [this.check()]),
            ));
            body
        });
        let source = call("par", [Expr::List(vec![focus.read(), focus.read()])]);
        vec![
            Statement::Let(total.clone(), call("atomic", [0.into()])),
            Statement::For(element, source, body),
            log(Expr::from(&total).get("load")),
        ]
    }
}
