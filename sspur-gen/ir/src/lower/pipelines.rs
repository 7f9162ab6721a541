//! `map`, `filter` and their consumers as loops: one loop for a chain, where nobody can tell.
//!
//! Each stage must behave as if it finished before the next began. Stages can share a loop if at
//! most one of them does anything but compute, or if all that any can do is overflow, since that
//! trap is the same wherever it happens.

use super::builder::{ONE, ZERO};
use super::closures::Applicable;
use super::contracts::is_by_constant;
use super::expr::Dest;
use super::loops::{Elements, Round};
use super::options::is_written_function;
use super::world::kind;
use super::{Lowerer, tree};
use crate::code::{Binary, CheckKind, Kind, Label, Op, Stmt, Value};
use sspur_check::hir::{BinaryOp, Expr, ExprKind};
use sspur_check::ty::Ty;
use sspur_library::Inline;
use sspur_library::abi::layout;

/// The most elements that a range used as a value may have.
const MAX_RANGE: i64 = 1 << 26;

/// What evaluating something may do, besides giving a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Conduct {
    /// Nothing, and its value does not depend on when it runs.
    Total,
    /// It may overflow, or read a `var`.
    Overflows,
    Anything,
}

impl Conduct {
    /// The conduct of both in one loop, if they can share one.
    fn fused(self, other: Conduct) -> Option<Conduct> {
        let worse = self.max(other);
        (worse != Conduct::Anything || self.min(other) == Conduct::Total).then_some(worse)
    }
}

/// A source with the stages that its elements pass through.
struct Stream<'a> {
    elements: Elements,
    stages: Vec<(Inline, Applicable<'a>)>,
}

impl<'a> Lowerer<'a> {
    /// The value of `expr`, if it calls one of these methods.
    pub fn pipeline(&mut self, expr: &'a Expr, inline: Inline, args: &'a [Expr]) -> Option<Value> {
        Some(match (inline, args) {
            (Inline::ListMap | Inline::ListFilter, [list, function]) => {
                let mut stream = self.stream(list, self.function_conduct(function), false);
                stream.stages.push((inline, self.applicable(function)));
                self.collect(&stream)
            }
            (Inline::ListSum, [list]) => {
                let is_float = expr.ty == Ty::F64;
                let stream = self.stream(
                    list,
                    if is_float {
                        Conduct::Total
                    } else {
                        Conduct::Overflows
                    },
                    false,
                );
                self.reduce(
                    &stream,
                    &expr.ty,
                    ZERO,
                    |this, sum, element| match is_float {
                        true => this.binary(Binary::FloatAdd, sum, element),
                        false => this.checked(Binary::Add, sum, element),
                    },
                )
            }
            (Inline::ListFold, [list, start, function]) => {
                // The start is evaluated after the earlier stages, even when there are no elements.
                let stream = self.stream(
                    list,
                    self.function_conduct(function).max(self.conduct(start)),
                    false,
                );
                let (start, function) = (self.value(start), self.applicable(function));
                self.fold(&stream, &expr.ty, start, function)
            }
            (Inline::ListAny | Inline::ListAll, [list, function]) => {
                let decisive = inline == Inline::ListAny;
                let result = self.var_with(Kind::Word, Value::Int(decisive.into()));
                self.block(|this, decided| {
                    this.search(list, function, decisive, decided, |_, _| {});
                    this.assign(result, Value::Int((!decisive).into()));
                });
                Value::Var(result)
            }
            _ => return None,
        })
    }

    /// The first element that `function` accepts, breaking to `none` if there is none.
    pub fn find(&mut self, list: &'a Expr, function: &'a Expr, none: Label) -> Value {
        let result = self.var(Kind::Word);
        self.block(|this, found| {
            this.search(list, function, true, found, |this, element| {
                this.assign(result, element)
            });
            this.emit(Stmt::Break(none));
        });
        Value::Var(result)
    }

    /// Breaks to `found` at the first element for which `function` gives `wanted`.
    fn search(
        &mut self,
        list: &'a Expr,
        function: &'a Expr,
        wanted: bool,
        found: Label,
        keep: impl FnOnce(&mut Self, Value),
    ) {
        let stream = self.stream(list, self.function_conduct(function), true);
        let function = self.applicable(function);
        self.run(&stream, |this, element, round| {
            this.jump_applied(function, element, !wanted, round.next);
            keep(this, element);
            this.emit(Stmt::Break(found));
        });
    }

    fn jump_applied(
        &mut self,
        function: Applicable<'a>,
        element: Value,
        expected: bool,
        label: Label,
    ) {
        if let Applicable::Lambda(params, body) = function {
            self.bind_all(params.iter().copied(), &[element]);
            return self.jump(body, expected, label);
        }
        let answer = self.apply(function, &[element]);
        self.break_on(answer, expected, label);
    }

    /// Evaluates `list` but for its last stages, as many as can share the loop of a consumer with
    /// this conduct. One that `stops_early` would skip some of their work.
    fn stream(
        &mut self,
        mut list: &'a Expr,
        mut conduct: Conduct,
        stops_early: bool,
    ) -> Stream<'a> {
        let mut stages = Vec::new();
        while let Some((inline @ (Inline::ListMap | Inline::ListFilter), [source, function])) =
            tree::inline_call(list)
            && !self.world.debug()
            && self.scope.already(list).is_none()
            && is_written_function(function)
            && let stage = self.function_conduct(function)
            && (stage == Conduct::Total || !stops_early)
            && let Some(both) = conduct.fused(stage)
        {
            stages.push((inline, self.applicable(function)));
            (list, conduct) = (source, both);
        }
        stages.reverse();
        let elements = self.elements(list);
        if elements.data.is_none() {
            let (is_empty, size) = self.range_size(&elements);
            let is_small = self.binary(Binary::Below, size, Value::Int(MAX_RANGE + 1));
            let fits = self.binary(Binary::Or, is_empty, is_small);
            self.check(CheckKind::Other, fits, |this| {
                this.runtime_trap("ss_trap_memory", &[])
            });
        }
        Stream { elements, stages }
    }

    /// Whether a range is empty, and its size, as an unsigned word, if it is not.
    fn range_size(&mut self, range: &Elements) -> (Value, Value) {
        let size = if range.from == ZERO {
            range.to
        } else {
            self.binary(Binary::WrappingSub, range.to, range.from)
        };
        (self.binary(Binary::Le, range.to, range.from), size)
    }

    /// Runs `consume` on each element that comes out of the stream.
    fn run(&mut self, stream: &Stream<'a>, consume: impl FnOnce(&mut Self, Value, Round)) {
        self.each(&stream.elements, |this, mut element, round| {
            for (stage, function) in &stream.stages {
                match stage {
                    Inline::ListMap => element = this.apply(*function, &[element]),
                    _ => this.jump_applied(*function, element, false, round.next),
                }
            }
            consume(this, element, round);
        });
    }

    fn fold(
        &mut self,
        stream: &Stream<'a>,
        ty: &Ty,
        start: Value,
        function: Applicable<'a>,
    ) -> Value {
        if let Applicable::Lambda(&[so_far, next], body) = function
            && let Some(accumulator) = self.accumulate_in_place(so_far, body, start)
        {
            self.run(stream, |this, element, _| {
                this.bind(next, element);
                this.put(body, Dest::Update(so_far));
            });
            return Value::Var(accumulator);
        }
        self.reduce(stream, ty, start, |this, so_far, element| {
            this.apply(function, &[so_far, element])
        })
    }

    fn reduce(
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

    fn collect(&mut self, stream: &Stream<'a>) -> Value {
        let capacity = match stream.elements.data {
            Some(_) => stream.elements.to,
            None => {
                let (is_empty, size) = self.range_size(&stream.elements);
                self.word(Op::Select(is_empty, ZERO, size))
            }
        };
        let list = self.runtime("ss_list_new", &[capacity]);
        let data = self.word(Op::Load(list, Value::Int(layout::DATA.into())));

        let filters = stream
            .stages
            .iter()
            .any(|(stage, _)| *stage == Inline::ListFilter);
        let list = if filters {
            let filled = self.reduce(stream, &Ty::Int, ZERO, |this, at, element| {
                this.store(data, at, element);
                this.binary(Binary::WrappingAdd, at, ONE)
            });
            self.runtime("ss_list_trim", &[list, filled])
        } else {
            self.run(stream, |this, element, round| {
                let at = match stream.elements.from {
                    ZERO => round.at,
                    from => this.binary(Binary::WrappingSub, round.at, from),
                };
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

    pub fn is_total(&self, expr: &Expr) -> bool {
        self.conduct(expr) == Conduct::Total
    }

    fn function_conduct(&self, function: &Expr) -> Conduct {
        match &function.kind {
            ExprKind::Lambda { body, .. } => self.conduct(body),
            _ => Conduct::Anything,
        }
    }

    fn conduct(&self, expr: &Expr) -> Conduct {
        let mut worst = self.own_conduct(expr);
        tree::children(expr, &mut |child| {
            if worst != Conduct::Anything {
                worst = worst.max(self.conduct(child));
            }
        });
        worst
    }

    /// The conduct of `expr`, leaving its operands aside.
    fn own_conduct(&self, expr: &Expr) -> Conduct {
        use Conduct::{Anything, Overflows, Total};
        use ExprKind::*;
        match &expr.kind {
            Local(local) if self.scope.local(*local).mutable => Overflows,
            Local(local)
                if matches!(
                    self.scope.places[local.0 as usize],
                    super::locals::Place::Late(_)
                ) =>
            {
                Anything
            }
            Int(_) | Float(_) | Bool(_) | Unit | Str(_) | Text(_) | Local(_) | Tuple(_)
            | List(_) => Total,
            Field(..) | Not(_) | Is(..) | If(..) | Match(..) | Block(_) => Total,
            Construct { variant, .. } if self.refined(&expr.ty, *variant).is_none() => Total,
            Negate(operand) if expr.ty == Ty::F64 || matches!(operand.kind, Int(0..)) => Total,
            Negate(_) if expr.ty == Ty::Int => Overflows,
            Binary(op, left, _) => match (op, &left.ty) {
                (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, Ty::Int) => Overflows,
                (BinaryOp::Div | BinaryOp::Rem | BinaryOp::Pow, Ty::Int)
                    if !is_by_constant(expr) =>
                {
                    Anything
                }
                (_, Ty::Int | Ty::F64 | Ty::Bool | Ty::Str) => Total,
                _ => Anything,
            },
            _ => match tree::inline_call(expr).map(|(inline, _)| inline) {
                Some(
                    Inline::IntAbs | Inline::Round | Inline::Floor | Inline::Ceil | Inline::Trunc,
                ) => Overflows,
                Some(
                    Inline::StrByte
                    | Inline::OptGet
                    | Inline::OkOr
                    | Inline::ResGet
                    | Inline::ListSum,
                )
                | None => Anything,
                Some(inline) if tree::takes_function(inline) => Anything,
                Some(_) => Total,
            },
        }
    }
}
