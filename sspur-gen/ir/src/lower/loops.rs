//! `for` and `while`.

use super::builder::{ONE, ZERO};
use super::conduct::Conduct;
use super::expr::Dest;
use super::streams::Reach;
use super::world::kind;
use super::{Lowerer, tree};
use crate::code::{Binary, CheckKind, Kind, Label, Op, Stmt, Value};
use sspur_check::hir::{Expr, ExprKind, ForLoop, Source};
use sspur_check::ty::Ty;

/// The most elements that a range used as a value may have.
const MAX_RANGE: i64 = 1 << 26;

/// What a loop runs over: an element for each of the positions `from..to`.
pub(super) struct Elements {
    pub from: Value,
    pub to: Value,
    read: Read,
    backwards: bool,
}

/// How a position gives an element.
#[derive(Clone, Copy)]
enum Read {
    Position,
    Steps {
        start: Value,
        step: Value,
    },
    /// From the array of a list's elements.
    Words(Value, Kind),
    /// From a list that may be a trie, which a loop that stops early must not pay to flatten.
    List(Value, Kind),
}

/// One pass through a loop's body.
#[derive(Clone, Copy)]
pub(super) struct Round {
    /// The loop's counter.
    pub at: Value,
    /// Ends the round.
    pub next: Label,
    /// Ends the loop.
    pub done: Label,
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
        self.rounds(from, to, |this, round| body(this, round.at, round.next));
    }

    fn rounds(&mut self, from: Value, to: Value, body: impl FnOnce(&mut Self, Round)) {
        let counter = self.var_with(Kind::Word, from);
        self.repeat(|this, done| {
            let at = this.snapshot(counter);
            let inside = this.binary(Binary::Lt, at, to);
            this.break_on(inside, false, done);
            let started = this.binary(Binary::Le, from, at);
            this.emit(Stmt::Assume(started));
            this.block(|this, next| body(this, Round { at, next, done }));
            this.emit(Stmt::Let(counter, Op::Binary(Binary::Add, at, ONE)));
        });
    }

    /// The bounds of `list`, if it is a range that need not be built.
    pub fn range_bounds(&self, list: &'a Expr) -> Option<[&'a Expr; 2]> {
        match (&list.kind, self.scope.already(list)) {
            (ExprKind::Range(from, to), None) => Some([from, to]),
            _ => None,
        }
    }

    /// Whether [`Self::listed`] does without building `list`.
    pub fn is_unbuilt(&self, list: &'a Expr) -> bool {
        self.range_bounds(list).is_some()
            || matches!(
                self.library_call(list),
                Some(("ss_list_range" | "ss_list_reverse", _))
            )
    }

    /// Evaluates a list to loop over. A range is not built, but traps if it is too long to be.
    pub fn listed(&mut self, list: &'a Expr, reach: Reach) -> Elements {
        let (from, to, read) = match (self.range_bounds(list), self.library_call(list)) {
            (Some([from, to]), _) => {
                let (from, to) = (self.value(from), self.value(to));
                let (is_empty, size) = self.range_size(from, to);
                let is_small = self.binary(Binary::Below, size, Value::Int(MAX_RANGE + 1));
                let fits = self.binary(Binary::Or, is_empty, is_small);
                self.check(CheckKind::Other, fits, |this| {
                    this.runtime_trap("ss_trap_memory", &[])
                });
                (from, to, Read::Position)
            }
            (_, Some(("ss_list_range", args))) => {
                let args = self.values(args);
                self.mark_line(list.span);
                let (start, step) = (args[0], args[2]);
                (
                    ZERO,
                    self.runtime("ss_range_len", &args),
                    Read::Steps { start, step },
                )
            }
            (_, Some(("ss_list_reverse", [inner]))) => {
                let mut elements = self.listed(inner, reach);
                elements.backwards ^= true;
                return elements;
            }
            _ => {
                let kind = kind(list.ty.args().first().unwrap_or(&Ty::Unit));
                let list = self.value(list);
                let to = self.length(list);
                let read = match reach {
                    Reach::End => Read::Words(self.runtime("ss_list_data", &[list]), kind),
                    Reach::Part => Read::List(list, kind),
                };
                (ZERO, to, read)
            }
        };
        Elements {
            from,
            to,
            read,
            backwards: false,
        }
    }

    /// Whether a range is empty, and its size, as an unsigned word, if it is not.
    fn range_size(&mut self, from: Value, to: Value) -> (Value, Value) {
        let size = match from {
            ZERO => to,
            _ => self.binary(Binary::WrappingSub, to, from),
        };
        (self.binary(Binary::Le, to, from), size)
    }

    pub fn size(&mut self, elements: &Elements) -> Value {
        let Read::Position = elements.read else {
            return elements.to;
        };
        let (is_empty, size) = self.range_size(elements.from, elements.to);
        self.word(Op::Select(is_empty, ZERO, size))
    }

    /// How many rounds come before the one whose counter is `at`.
    pub fn rounds_before(&mut self, elements: &Elements, at: Value) -> Value {
        match elements.from {
            ZERO => at,
            from => self.binary(Binary::WrappingSub, at, from),
        }
    }

    /// The element that has `count` before it, which is less than their number.
    pub fn nth(&mut self, elements: &Elements, count: Value) -> Value {
        let at = match elements.from {
            ZERO => count,
            from => self.binary(Binary::Add, from, count),
        };
        self.element_in_round(elements, at)
    }

    fn element_in_round(&mut self, elements: &Elements, mut at: Value) -> Value {
        if elements.backwards {
            let before = self.rounds_before(elements, at);
            let last = self.binary(Binary::Sub, elements.to, ONE);
            at = self.binary(Binary::Sub, last, before);
        }
        match elements.read {
            Read::Position => at,
            Read::Steps { start, step } => {
                let distance = self.binary(Binary::WrappingMul, at, step);
                self.binary(Binary::WrappingAdd, start, distance)
            }
            Read::Words(data, kind) => self.compute(kind, Op::Load(data, at)),
            Read::List(list, kind) => self.compute(kind, Op::Element(list, at)),
        }
    }

    pub fn each(&mut self, elements: &Elements, body: impl FnOnce(&mut Self, Value, Round)) {
        self.rounds(elements.from, elements.to, |this, round| {
            let element = this.element_in_round(elements, round.at);
            body(this, element, round);
        });
    }

    fn list_loop(&mut self, each: &'a ForLoop) {
        // Here alone a range may have any length.
        if let Some([from, to]) = self.range_bounds(&each.source) {
            let (from, to) = (self.value(from), self.value(to));
            return self.count(from, to, |this, at, _| this.round(each, at));
        }
        let leaves = |expr: &Expr| matches!(expr.kind, ExprKind::Return(_) | ExprKind::Raise(_));
        let reach = match tree::contains(&each.body, &leaves) {
            true => Reach::Part,
            false => Reach::End,
        };
        let stream = self.stream(&each.source, Conduct::Anything, reach);
        self.run(&stream, |this, element, _| this.round(each, element));
    }

    pub fn for_loop(&mut self, each: &'a ForLoop) {
        match each.over {
            Source::List => self.list_loop(each),
            Source::Channel => {
                let channel = self.value(&each.source);
                self.repeat(|this, done| {
                    let received = this.runtime("ss_chan_recv", &[channel]);
                    let element = this.unwrap(received, done);
                    this.round(each, element);
                });
            }
            Source::View => {
                let view = self.value(&each.source);
                let cursor = self.runtime("ss_view_start", &[view]);
                self.repeat(|this, done| {
                    let next = this.runtime("ss_view_next", &[cursor]);
                    let element = this.unwrap(next, done);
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
