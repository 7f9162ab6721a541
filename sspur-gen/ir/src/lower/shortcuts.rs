//! Questions about a list that are answered without building it, such as `(0..n).contains(x)`,
//! `xs.filter(f).len` and `m.keys.first`. On a list that is there anyway they are plain calls.

use super::builder::{ONE, ZERO};
use super::conduct::Conduct;
use super::options::NONE;
use super::streams::Reach;
use super::{Lowerer, tree};
use crate::code::{Binary, Kind, Label, Op, Stmt, Value};
use sspur_check::hir::{Callee, Expr, ExprKind};
use sspur_check::ty::Ty;
use sspur_library::Inline;

/// What is asked about a list.
#[derive(Clone, Copy)]
enum Question<'a> {
    Length,
    IsEmpty,
    First,
    Last,
    Least,
    Greatest,
    Contains(&'a Expr),
    /// Its first few elements.
    Take,
}

impl<'a> Lowerer<'a> {
    /// The value of `expr`, if it is such a question.
    pub fn shortcut(&mut self, expr: &'a Expr) -> Option<Value> {
        let (question, list) = match (tree::inline_call(expr), self.library_call(expr)) {
            (Some((Inline::Length, [list])), _) => (Question::Length, list),
            (Some((Inline::IsEmpty, [list])), _) => (Question::IsEmpty, list),
            (_, Some(("ss_list_first", [list]))) => (Question::First, list),
            (_, Some(("ss_list_last", [list]))) => (Question::Last, list),
            (_, Some(("ss_list_min", [list]))) => (Question::Least, list),
            (_, Some(("ss_list_max", [list]))) => (Question::Greatest, list),
            (_, Some(("ss_list_contains", [list, wanted]))) => (Question::Contains(wanted), list),
            (_, Some(("ss_list_take" | "ss_list_take_while", [list, _]))) => (Question::Take, list),
            _ => return None,
        };
        // The argument would run before the list is read, and may update in place what that reads.
        if let Question::Contains(wanted) = question
            && self.range_bounds(list).is_none()
            && (self.is_stream(list) || self.library_call(list).is_some())
            && self.conduct(wanted) == Conduct::Anything
        {
            return None;
        }
        match self.is_stream(list) {
            true => self.ask_stream(expr, question, list),
            false => self.ask_map(question, list),
        }
    }

    fn ask_stream(
        &mut self,
        expr: &'a Expr,
        question: Question<'a>,
        list: &'a Expr,
    ) -> Option<Value> {
        Some(match (question, list.ty.args().first()?) {
            (Question::Length, _) => self.stream_length(list),
            (Question::IsEmpty, _) => {
                let stream = self.stream(list, Conduct::Total, Reach::Part);
                let has_any = self.breaks(|this, found| this.search(&stream, found, |_, _, _| {}));
                self.not(has_any)
            }
            (Question::First, _) => {
                let stream = self.stream(list, Conduct::Total, Reach::Part);
                let first = self.var_with(Kind::Word, ZERO);
                let has_any = self.breaks(|this, found| {
                    this.search(&stream, found, |this, element, _| {
                        this.assign(first, element)
                    });
                });
                self.some_if(has_any, |_| Value::Var(first))
            }
            (Question::Least | Question::Greatest, Ty::Int) => {
                self.extreme(list, matches!(question, Question::Least))
            }
            (Question::Contains(wanted), _) if self.range_bounds(list).is_some() => {
                let (range, wanted) = (self.listed(list, Reach::End), self.value(wanted));
                let started = self.binary(Binary::Le, range.from, wanted);
                let inside = self.binary(Binary::Lt, wanted, range.to);
                self.binary(Binary::And, started, inside)
            }
            (Question::Contains(wanted), ty @ (Ty::Int | Ty::Bool | Ty::Str)) => {
                let stream = self.stream(list, self.conduct(wanted), Reach::Part);
                let wanted = self.value(wanted);
                self.breaks(|this, found| {
                    this.search(&stream, found, |this, element, rejected| {
                        let is_wanted = this.equal(ty, element, wanted);
                        this.break_on(is_wanted, false, rejected);
                    });
                })
            }
            (Question::Take, _) if self.is_stream(expr) => {
                let stream = self.stream(expr, Conduct::Total, Reach::Part);
                self.collect(&stream)
            }
            _ => return None,
        })
    }

    fn stream_length(&mut self, list: &'a Expr) -> Value {
        let stream = self.stream(list, Conduct::Total, Reach::Part);
        let most = self.most_elements(&stream);
        if !stream.filters() {
            if !stream.may_stop {
                self.run(&stream, |_, _, _| {});
            }
            return most;
        }
        let count = self.reduce(&stream, &Ty::Int, ZERO, |this, count, _| {
            this.binary(Binary::WrappingAdd, count, ONE)
        });
        for (low, high) in [(ZERO, count), (count, most)] {
            let fact = self.binary(Binary::Le, low, high);
            self.emit(Stmt::Assume(fact));
        }
        count
    }

    fn extreme(&mut self, list: &'a Expr, least: bool) -> Value {
        let stream = self.stream(list, Conduct::Total, Reach::End);
        let has_any = self.var_with(Kind::Word, ZERO);
        let worst = Value::Int(if least { i64::MAX } else { i64::MIN });
        let best = self.reduce(&stream, &Ty::Int, worst, |this, best, element| {
            this.assign(has_any, ONE);
            let method = if least { Inline::Min } else { Inline::Max };
            this.inline_builtin(method, &[best, element], &Ty::Int)
        });
        self.some_if(Value::Var(has_any), |_| best)
    }

    /// Whether `body` breaks to the label that it is given.
    fn breaks(&mut self, body: impl FnOnce(&mut Self, Label)) -> Value {
        let result = self.var_with(Kind::Word, ONE);
        self.block(|this, label| {
            body(this, label);
            this.assign(result, ZERO);
        });
        Value::Var(result)
    }

    fn some_if(&mut self, condition: Value, payload: impl FnOnce(&mut Self) -> Value) -> Value {
        let option = self.var_with(Kind::Word, NONE);
        self.when(condition, |this| {
            let payload = payload(this);
            let some = this.some(payload);
            this.assign(option, some);
        });
        Value::Var(option)
    }

    /// The answer, if `list` is the keys, values or items of a map or a set.
    fn ask_map(&mut self, question: Question<'a>, list: &'a Expr) -> Option<Value> {
        let (words, map): (&[Value], _) = match self.library_call(list)? {
            ("ss_map_keys", [map]) => (&[ZERO], map),
            ("ss_map_values", [map]) => (&[ONE], map),
            ("ss_map_items", [map]) => (&[ZERO, ONE], map),
            _ => return None,
        };
        let ExprKind::Call(call) = &list.kind else {
            return None;
        };
        let Callee::Builtin { types, .. } = &call.callee else {
            return None;
        };
        let end = match (question, words) {
            (Question::Length | Question::IsEmpty, _) => {
                let map = self.borrow(map, [], &Ty::Int);
                let length = self.runtime("ss_map_len", &[map]);
                return Some(match question {
                    Question::Length => length,
                    _ => self.binary(Binary::Eq, length, ZERO),
                });
            }
            (Question::Contains(wanted), [ZERO]) => {
                let (map, wanted) = (self.borrow(map, [wanted], &Ty::Bool), self.value(wanted));
                let key_type = self.descriptor(&types[0]);
                return Some(self.runtime("ss_map_has", &[map, wanted, key_type]));
            }
            (Question::First, _) | (Question::Least, [ZERO, ..]) => "ss_set_min",
            (Question::Last, _) | (Question::Greatest, [ZERO, ..]) => "ss_set_max",
            _ => return None,
        };
        // These give the address of the key, and the value lies after it.
        let (map, key_type) = (self.borrow(map, [], &list.ty), self.descriptor(&types[0]));
        let entry = self.runtime(end, &[map, key_type]);
        let has_any = self.binary(Binary::Ne, entry, ZERO);
        Some(self.some_if(has_any, |this| {
            let parts: Vec<_> = words
                .iter()
                .map(|at| this.word(Op::Load(entry, *at)))
                .collect();
            match parts[..] {
                [only] => only,
                _ => this.object(parts),
            }
        }))
    }
}
