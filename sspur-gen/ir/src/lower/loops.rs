//! `for` and `while`.

use super::Lowerer;
use super::builder::{ONE, ZERO};
use super::expr::Dest;
use super::world::kind;
use crate::code::{Binary, Kind, Label, Op, Stmt, Value};
use sspur_check::hir::{Expr, ExprKind, ForLoop, Source};
use sspur_check::ty::Ty;

/// What a loop runs over: the integers `from..to`, or the words of `data` at those positions.
pub(super) struct Elements {
    pub from: Value,
    pub to: Value,
    pub data: Option<Value>,
    kind: Kind,
}

/// One pass through a loop's body.
#[derive(Clone, Copy)]
pub(super) struct Round {
    /// The loop's counter.
    pub at: Value,
    /// Ends the round.
    pub next: Label,
}

impl<'a> Lowerer<'a> {
    /// Repeats `body`, which is given the label that ends the loop.
    fn repeat(&mut self, body: impl FnOnce(&mut Self, Label)) {
        self.block(|this, done| {
            let (body, ()) = this.nested(|this| body(this, done));
            this.emit(Stmt::Loop(body));
        });
    }

    /// Runs `body` for each of `from..to`. It is given the number, and the label that ends its round.
    pub fn count(&mut self, from: Value, to: Value, body: impl FnOnce(&mut Self, Value, Label)) {
        let counter = self.var_with(Kind::Word, from);
        self.repeat(|this, done| {
            let at = this.snapshot(counter);
            let inside = this.binary(Binary::Lt, at, to);
            this.break_on(inside, false, done);
            let started = this.binary(Binary::Le, from, at);
            this.emit(Stmt::Assume(started));
            this.block(|this, next| body(this, at, next));
            this.emit(Stmt::Let(counter, Op::Binary(Binary::Add, at, ONE)));
        });
    }

    /// Evaluates a list to loop over. A range is not built.
    pub fn elements(&mut self, list: &'a Expr) -> Elements {
        if let (ExprKind::Range(from, to), None) = (&list.kind, self.scope.already(list)) {
            return Elements {
                from: self.value(from),
                to: self.value(to),
                data: None,
                kind: Kind::Word,
            };
        }
        let value = self.value(list);
        let (to, data) = (self.length(value), self.runtime("ss_list_data", &[value]));
        Elements {
            from: ZERO,
            to,
            data: Some(data),
            kind: kind(list.ty.args().first().unwrap_or(&Ty::Unit)),
        }
    }

    pub fn each(&mut self, elements: &Elements, body: impl FnOnce(&mut Self, Value, Round)) {
        self.count(elements.from, elements.to, |this, at, next| {
            let element = elements
                .data
                .map_or(at, |data| this.compute(elements.kind, Op::Load(data, at)));
            body(this, element, Round { at, next });
        });
    }

    pub fn for_loop(&mut self, each: &'a ForLoop) {
        match each.over {
            Source::List => {
                let elements = self.elements(&each.source);
                self.each(&elements, |this, element, _| this.round(each, element));
            }
            Source::Channel => {
                let channel = self.value(&each.source);
                self.repeat(|this, done| {
                    let received = this.runtime("ss_chan_recv", &[channel]);
                    let element = this.unwrap(received, done);
                    this.round(each, element);
                });
            }
            Source::Generator => self.generator_loop(each),
            Source::Tasks => self.task_loop(each),
        }
    }

    /// Runs a loop's body for one element, unless that does not match the pattern.
    pub fn round(&mut self, each: &'a ForLoop, element: Value) {
        self.block(|this, skip| {
            this.test_pattern(element, &each.pattern, Some(skip));
            this.put(&each.body, Dest::Discard);
        });
    }

    pub fn while_loop(&mut self, condition: &'a Expr, body: &'a Expr) {
        self.repeat(|this, done| {
            this.mark_line(condition.span);
            this.jump(condition, false, done);
            this.put(body, Dest::Discard);
        });
    }
}
