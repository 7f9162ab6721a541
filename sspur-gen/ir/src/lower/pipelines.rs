//! The methods that consume a stream: `map`, `sum`, `find` and the like, as one loop for a chain.

use super::Lowerer;
use super::builder::{ONE, ZERO};
use super::closures::Applicable;
use super::conduct::Conduct;
use super::expr::Dest;
use super::ownership::Owned;
use super::streams::{Reach, Stream};
use super::world::kind;
use crate::code::{Binary, CheckKind, Kind, Label, Op, Stmt, Value};
use sspur_check::hir::Expr;
use sspur_check::ty::Ty;
use sspur_library::Inline;
use sspur_library::abi::layout;

impl<'a> Lowerer<'a> {
    /// The value of `expr`, if it calls one of these methods.
    pub fn pipeline(&mut self, expr: &'a Expr, inline: Inline, args: &'a [Expr]) -> Option<Value> {
        Some(match (inline, args) {
            (Inline::ListMap | Inline::ListFilter, [list, function]) => {
                let mut stream = self.stream(list, self.function_conduct(function), Reach::End);
                stream.then(inline, self.applicable(function));
                self.collect(&stream)
            }
            (Inline::ListSum, [list]) if expr.ty == Ty::F64 => {
                let stream = self.stream(list, Conduct::Total, Reach::End);
                self.reduce(&stream, &expr.ty, ZERO, |this, sum, element| {
                    this.binary(Binary::FloatAdd, sum, element)
                })
            }
            (Inline::ListSum, [list]) => self.sum(list),
            (Inline::ListFold, [list, start, function]) => {
                if let Some(folded) = self.fold_by_name(expr) {
                    return Some(folded.value);
                }
                let stream = self.folded_stream(list, start, function);
                let (start, function) =
                    (self.fold_start(start, function), self.applicable(function));
                self.fold(&stream, &expr.ty, start, function)
            }
            (Inline::ListAny | Inline::ListAll, [list, function]) => {
                let decisive = inline == Inline::ListAny;
                let result = self.var_with(Kind::Word, Value::Int(decisive.into()));
                self.block(|this, decided| {
                    this.search_with(list, function, decisive, decided, |_, _| {});
                    this.assign(result, Value::Int((!decisive).into()));
                });
                Value::Var(result)
            }
            _ => return None,
        })
    }

    /// The start is evaluated after the earlier stages, even when there are no elements.
    pub fn folded_stream(
        &mut self,
        list: &'a Expr,
        start: &'a Expr,
        function: &'a Expr,
    ) -> Stream<'a> {
        let conduct = self.function_conduct(function).max(self.conduct(start));
        self.stream(list, conduct, Reach::End)
    }

    /// The first element that `function` accepts, breaking to `none` if there is none.
    pub fn find(&mut self, list: &'a Expr, function: &'a Expr, none: Label) -> Value {
        let result = self.var_with(Kind::Word, ZERO);
        self.block(|this, found| {
            this.search_with(list, function, true, found, |this, element| {
                this.assign(result, element)
            });
            this.emit(Stmt::Break(none));
        });
        Value::Var(result)
    }

    /// Breaks to `found` at the first element for which `function` gives `wanted`.
    fn search_with(
        &mut self,
        list: &'a Expr,
        function: &'a Expr,
        wanted: bool,
        found: Label,
        keep: impl FnOnce(&mut Self, Value),
    ) {
        let stream = self.stream(list, self.function_conduct(function), Reach::Part);
        let function = self.applicable(function);
        self.search(&stream, found, |this, element, rejected| {
            this.jump_applied(function, element, !wanted, rejected);
            keep(this, element);
        });
    }

    /// Breaks to `found` if there is an element for which `test` does not break to its label.
    pub fn search(
        &mut self,
        stream: &Stream<'a>,
        found: Label,
        test: impl FnOnce(&mut Self, Value, Label),
    ) {
        if stream.may_stop {
            return self.run(stream, |this, element, round| {
                test(this, element, round.next);
                this.emit(Stmt::Break(found));
            });
        }
        let seen = self.var_with(Kind::Word, ZERO);
        self.run(stream, |this, element, round| {
            let has_seen = this.snapshot(seen);
            this.break_on(has_seen, true, round.next);
            test(this, element, round.next);
            this.assign(seen, ONE);
        });
        self.break_on(Value::Var(seen), true, found);
    }

    fn sum(&mut self, list: &'a Expr) -> Value {
        let stream = self.stream(list, Conduct::Total, Reach::End);
        if stream.conduct != Conduct::Anything {
            return self.reduce(&stream, &Ty::Int, ZERO, |this, sum, element| {
                this.checked(Binary::Add, sum, element)
            });
        }
        // The stages must finish before an overflow traps. Until then it is kept as a sign bit.
        let signs = self.var_with(Kind::Word, ZERO);
        let sum = self.reduce(&stream, &Ty::Int, ZERO, |this, sum, element| {
            let next = this.binary(Binary::WrappingAdd, sum, element);
            let [a, b] = [sum, element].map(|term| this.binary(Binary::BitXor, term, next));
            let (both, earlier) = (this.binary(Binary::BitAnd, a, b), this.snapshot(signs));
            let all = this.binary(Binary::BitOr, earlier, both);
            this.assign(signs, all);
            next
        });
        let fits = self.binary(Binary::Le, ZERO, Value::Var(signs));
        self.check(CheckKind::Other, fits, |this| {
            this.runtime_trap("ss_trap_overflow", &[])
        });
        sum
    }

    fn fold(
        &mut self,
        stream: &Stream<'a>,
        ty: &Ty,
        start: Owned,
        function: Applicable<'a>,
    ) -> Value {
        if let Applicable::Lambda(&[so_far, next], body) = function
            && let Some(accumulator) = self.accumulate_in_place(so_far, &start)
        {
            self.run(stream, |this, element, _| {
                this.bind(next, element);
                this.put(body, Dest::Update(so_far));
            });
            return Value::Var(accumulator);
        }
        self.reduce(stream, ty, start.value, |this, so_far, element| {
            this.apply(function, &[so_far, element])
        })
    }

    pub fn reduce(
        &mut self,
        stream: &Stream<'a>,
        ty: &Ty,
        start: Value,
        step: impl FnOnce(&mut Self, Value, Value) -> Value,
    ) -> Value {
        let accumulator = self.var_with(kind(ty), start);
        self.run(stream, |this, element, _| {
            let so_far = this.snapshot(accumulator);
            let next = step(this, so_far, element);
            this.assign(accumulator, next);
        });
        Value::Var(accumulator)
    }

    pub fn collect(&mut self, stream: &Stream<'a>) -> Value {
        if stream.ends_at_a_test() {
            let empty = self.constants.list(Vec::new());
            let pushed = self.reduce(stream, &Ty::Int, empty, |this, list, element| {
                this.runtime("ss_list_push", &[list, element])
            });
            // Callers count on a list that shares nothing.
            return self.runtime("ss_list_repeat", &[pushed, ONE]);
        }
        let capacity = self.most_elements(stream);
        let list = self.runtime("ss_list_new", &[capacity]);
        let data = self.word(Op::Load(list, Value::Int(layout::DATA.into())));

        let filters = stream.filters();
        let list = if filters {
            let filled = self.reduce(stream, &Ty::Int, ZERO, |this, at, element| {
                this.store(data, at, element);
                this.binary(Binary::WrappingAdd, at, ONE)
            });
            self.runtime("ss_list_trim", &[list, filled])
        } else {
            self.run(stream, |this, element, round| {
                let at = this.rounds_before(&stream.elements, round.at);
                this.store(data, at, element);
            });
            list
        };
        let length = self.length(list);
        let fact = self.binary(
            if filters { Binary::Le } else { Binary::Eq },
            length,
            capacity,
        );
        self.emit(Stmt::Assume(fact));
        list
    }
}
