//! Errors, operations, generators and channels that carry values of any type, functions and channels among them.
//!
//! A handler has to let pass what carries a type that is nearly its own, and only at run time can it tell.

use super::{Generator, Variable};
use crate::differential::tree::*;
use crate::differential::types::*;

impl Generator {
    fn any_signal(&mut self) -> Signal {
        let draw = |this: &mut Self| match this.random.below(5) {
            0 | 1 => this.opaque_type(0),
            2 => {
                let content = this.opaque_type(0);
                this.container(content, false)
            }
            _ => this.bare_type(1),
        };
        let ty = self.search(draw, Self::can_make).unwrap_or(Type::INT);
        self.random
            .pick(&[Family::Oops, Family::Note, Family::Yield])
            .of(ty)
    }

    /// A type that differs from this one in a single place, if in any.
    fn sibling(&mut self, ty: Type) -> Type {
        let mut arguments = ty.arguments.to_vec();
        match (ty.head, self.random.below(6)) {
            (Head::Atomic, _) => Head::Chan.of(&arguments),
            _ if arguments.is_empty() => self.bare_type(0),
            (Head::List, 0) => Head::Opt.of(&arguments),
            (Head::Set | Head::HashSet | Head::Heap, _) => self
                .random
                .pick(&[Head::Set, Head::HashSet, Head::Heap])
                .of(&arguments),
            (Head::Map, 0..=2) => Head::HashMap.of(&arguments),
            (Head::HashMap, 0..=2) => Head::Map.of(&arguments),
            (Head::Function | Head::Tuple, 0) => ty.head.of(&[&[Type::INT], ty.arguments].concat()),
            (head, _) => {
                let first = usize::from(matches!(head, Head::Map | Head::HashMap));
                let changed = first + self.random.below(arguments.len() - first);
                arguments[changed] = self.sibling(arguments[changed]);
                head.of(&arguments)
            }
        }
    }

    /// An `Int` whose evaluation may send the signal.
    pub fn sending(&mut self, signal: Signal) -> Expr {
        let carried = Box::new(self.nested(|this| {
            this.handled.clear();
            this.of_type(signal.ty, 0)
        }));
        let sent = match signal.family {
            Family::Bad | Family::Ask => Expr::Send(signal, carried),
            Family::Oops | Family::Note if self.random.percent(50) => Expr::Send(signal, carried),
            _ => Expr::Forward(signal, carried),
        };
        match signal.family {
            Family::Bad | Family::Oops => self.condition(0).choose(sent, self.leaf()),
            _ => sent,
        }
        .typed(Type::INT)
    }

    /// A handler for some signal, often around a call that has its own handler for a sibling of that signal.
    pub fn signalling(&mut self, depth: usize) -> Statement {
        if self.random.percent(70)
            && let Some(statement) = self.crossing(depth)
        {
            return statement;
        }
        let signal = self.any_signal();
        self.taking(signal, depth, |this| this.effect(1))
    }

    fn crossing(&mut self, depth: usize) -> Option<Statement> {
        let (name, inner) = self.random.pick_any(&self.shields)?;
        let shield = self.function_where(|function| function.name == name)?;
        let types = self.type_arguments(&shield)?;
        let inner_type = inner.ty.given(&types);
        let draw = |this: &mut Self| {
            if this.random.percent(85) {
                this.sibling(inner_type)
            } else {
                inner_type
            }
        };
        let outer = inner.family.of(self.search(draw, Self::can_make)?);
        Some(self.taking(outer, depth, |this| {
            let first = this.of_type(shield.parameters[0].given(&types), 0);
            instance(
                &name,
                types,
                false,
                vec![first, this.lambda(0, |this| this.sending(outer))],
            )
        }))
    }

    /// Adds a function that calls a thunk, whose effects it does not know, under a handler.
    pub fn add_shield(&mut self) {
        let (name, count) = (self.global("shield"), self.random.below(2));
        let bounds = self.some_bounds(count, &[]);
        let types = [[Type::INT, Type::T][count], Type::THUNK];
        let function = self.define(&name, bounds, true, &types, |this, values| {
            let signal = this.any_signal();
            this.shields.push((name.clone(), signal));
            let taken = this.taking(signal, 0, |_| {
                Expr::Apply(Box::new(values[1].clone()), Vec::new())
            });
            let result = match &taken {
                Statement::Let(name, _) => name.into(),
                _ => this.leaf(),
            };
            (
                Expr::Block(vec![taken], Box::new(result.typed(Type::INT))),
                Type::INT,
            )
        });
        self.tree.functions.push(function);
    }

    fn taking(
        &mut self,
        signal: Signal,
        depth: usize,
        inside: impl FnOnce(&mut Self) -> Expr,
    ) -> Statement {
        match signal.family {
            Family::Oops => self.catching(signal, depth, inside),
            Family::Yield if self.random.percent(70) => self.generator_loop(signal, depth, inside),
            _ => self.handling(signal, depth, None, inside),
        }
    }

    /// A body that may send the signal, and computes `inside`, usually after it.
    fn body_under(
        &mut self,
        signal: Signal,
        depth: usize,
        inside: impl FnOnce(&mut Self) -> Expr,
    ) -> (Vec<Statement>, Expr) {
        self.nested(|this| {
            if !matches!(signal, BAD | ASK) {
                this.handled.retain(|outer| outer.family != signal.family);
                this.handled.push(signal);
            }
            let statements = if this.random.percent(40) {
                this.statement(depth)
            } else {
                Vec::new()
            };
            let sent = match this.random.percent(30) {
                true => {
                    let stage = this.lambda(1, |this| this.sending(signal));
                    this.of_type(Type::LIST, 0)
                        .method("map", [stage])
                        .get("len")
                }
                false => this.sending(signal),
            };
            let inside = inside(this).typed(Type::INT);
            let (first, second) = if this.random.percent(65) {
                (sent, inside)
            } else {
                (inside, sent)
            };
            (statements, first.method("bxor", [second]).typed(Type::INT))
        })
    }

    pub fn catching(
        &mut self,
        signal: Signal,
        depth: usize,
        inside: impl FnOnce(&mut Self) -> Expr,
    ) -> Statement {
        let (statements, result) = self.body_under(signal, depth, inside);
        let catch = self.nested(|this| {
            let carried = this.declare(signal.ty, false);
            // An error that a guard lets pass stays in the row, and only `Bad` is always there.
            let guard = (signal == BAD && this.random.percent(25)).then(|| this.condition(0));
            let arm = this
                .digest(Expr::from(&carried), signal.ty)
                .method("bxor", [this.int(1)])
                .typed(Type::INT);
            Catch {
                signal,
                body: Expr::Block(statements, Box::new(result)),
                carried,
                guard,
                arm,
            }
        });
        self.binding(Type::INT, Expr::Catch(Box::new(catch)).typed(Type::INT))
    }

    /// A handler whose arm updates `changed`, or some other variable.
    pub fn handling(
        &mut self,
        signal: Signal,
        depth: usize,
        changed: Option<Variable>,
        inside: impl FnOnce(&mut Self) -> Expr,
    ) -> Statement {
        let changed = changed.or_else(|| self.variable(|variable| variable.mutable));
        let (statements, result) = self.body_under(signal, depth, inside);
        let handle = self.nested(|this| {
            this.may_return = false;
            let question = this.declare(signal.ty, false);
            let mut before: Vec<_> = changed.iter().map(|changed| this.update(changed)).collect();
            before.push(log(this.digest(Expr::from(&question), signal.ty)));
            let answer = (signal.family != Family::Yield).then(|| this.int(1));
            let ending = match this.random.below(4) {
                0 => Ending::AbandonIf(this.condition(0), this.int(1)),
                1 => Ending::After(this.declare(Type::INT, false), this.effect(1)),
                _ => Ending::Resume,
            };
            Handle {
                signal,
                body: Expr::Block(statements, Box::new(result)),
                question,
                before,
                answer,
                ending,
            }
        });
        self.binding(Type::INT, Expr::Handle(Box::new(handle)).typed(Type::INT))
    }

    fn generator_loop(
        &mut self,
        signal: Signal,
        depth: usize,
        inside: impl FnOnce(&mut Self) -> Expr,
    ) -> Statement {
        let (mut source, result) = self.nested(|this| {
            this.may_return = false;
            this.body_under(signal, depth, inside)
        });
        source.push(log(result));
        let (element, body) = self.loop_body(signal.ty, depth);
        Statement::Generate(GeneratorLoop {
            signal,
            element,
            source,
            body,
        })
    }

    fn loop_body(&mut self, ty: Type, depth: usize) -> (String, Vec<Statement>) {
        self.nested(|this| {
            let element = this.declare(ty, false);
            let mut body = vec![log(this.digest(Expr::from(&element), ty))];
            if this.random.percent(40) {
                body.extend(this.statement(depth));
            }
            (element, body)
        })
    }

    /// Uses a channel in an order that may find it empty or closed, or passes a list from one task to another.
    pub fn communicating(&mut self, depth: usize) -> Vec<Statement> {
        let element = self.value_type(1);
        let first = self.elements(element, 0);
        if self.random.percent(30)
            && !self.tree.holds(element, |head| {
                head == Head::Function || head.is_parameter()
            })
        {
            let ty = Head::List.of(&[element]);
            return self.bound_and_used(call("relay", [first]).typed(ty), ty);
        }
        let ty = Head::Chan.of(&[element]);
        let name = self.declare(ty, false);
        let channel = Expr::from(&name);
        let mut out = vec![Statement::Let(
            name,
            call("channel", [first, Expr::Bool(false)]).typed(ty),
        )];
        let close = Statement::Run(channel.get("close"));
        for _ in 0..self.random.between(2, 4) {
            let atomic = self.named(Type::ATOMIC);
            out.push(match (self.random.below(7), atomic) {
                (0 | 4, _) => Statement::If(self.condition(0), vec![close.clone()], Vec::new()),
                (1 | 2, _) => log(self.digest(channel.clone(), ty)),
                (3, Some(atomic)) => Statement::Run(
                    atomic.method(self.random.pick(&["add", "store"]), [self.leaf()]),
                ),
                _ => Statement::Run(channel.method("send", [self.of_type(element, 1)])),
            });
        }
        let (element, body) = self.loop_body(element, depth);
        out.extend([close, Statement::For(element, channel, body)]);
        out
    }
}
