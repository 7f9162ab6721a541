//! Integer expressions that carry the span of their values, so that generated code never traps.

use super::model::{Builtin, Expr, Operator, Span, Type};

#[derive(Clone)]
pub struct Number {
    pub expr: Expr,
    pub span: Span,
}

impl Span {
    pub const fn new(low: i64, high: i64) -> Span {
        Span { low, high }
    }

    pub fn magnitude(self) -> i64 {
        self.high.max(-self.low)
    }

    pub fn covers(self, other: Span) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn union(self, other: Span) -> Span {
        Span::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// The span of a sum of up to `count` such values.
    pub fn summed(self, count: i64) -> Span {
        Span::new(self.low.min(0) * count, self.high.max(0) * count)
    }

    pub fn of(self, expr: Expr) -> Number {
        Number { expr, span: self }
    }
}

impl From<i64> for Number {
    fn from(value: i64) -> Number {
        Span::new(value, value).of(Expr::int(value))
    }
}

impl Number {
    /// Applies an operation whose extremes lie at the corners of its operands' spans.
    fn combine(
        self,
        other: Number,
        apply: fn(i64, i64) -> i64,
        build: impl FnOnce(Expr, Expr) -> Expr,
    ) -> Number {
        let (a, b) = (self.span, other.span);
        let corners = [
            (a.low, b.low),
            (a.low, b.high),
            (a.high, b.low),
            (a.high, b.high),
        ];
        let corners = corners.map(|(a, b)| Span::new(apply(a, b), apply(a, b)));
        corners
            .into_iter()
            .fold(corners[0], Span::union)
            .of(build(self.expr, other.expr))
    }

    pub fn plus(self, other: impl Into<Number>) -> Number {
        self.combine(
            other.into(),
            |a, b| a + b,
            |a, b| a.binary(Operator::Add, b),
        )
    }

    pub fn minus(self, other: impl Into<Number>) -> Number {
        self.combine(
            other.into(),
            |a, b| a - b,
            |a, b| a.binary(Operator::Subtract, b),
        )
    }

    pub fn times(self, other: impl Into<Number>) -> Number {
        self.combine(
            other.into(),
            |a, b| a * b,
            |a, b| a.binary(Operator::Multiply, b),
        )
    }

    /// The divisor must be positive.
    pub fn over(self, divisor: impl Into<Number>) -> Number {
        self.combine(
            divisor.into(),
            |a, b| a / b,
            |a, b| a.binary(Operator::Divide, b),
        )
    }

    /// The divisor must be positive.
    pub fn modulo(self, divisor: impl Into<Number>) -> Number {
        let divisor = divisor.into();
        let most = divisor.span.high - 1;
        let span = Span::new(self.span.low.clamp(-most, 0), self.span.high.clamp(0, most));
        span.of(self.expr.binary(Operator::Remainder, divisor.expr))
    }

    pub fn at_most(self, other: impl Into<Number>) -> Number {
        self.combine(other.into(), i64::min, |a, b| {
            Expr::builtin(Builtin::Min, Type::Int, [a, b])
        })
    }

    pub fn at_least(self, other: impl Into<Number>) -> Number {
        self.combine(other.into(), i64::max, |a, b| {
            Expr::builtin(Builtin::Max, Type::Int, [a, b])
        })
    }

    /// The magnitude, where the number could be negative.
    pub fn unsigned(self) -> Number {
        if self.span.low >= 0 {
            return self;
        }
        Span::new(0, self.span.magnitude()).of(self.expr.method(Builtin::Abs, Type::Int))
    }

    pub fn when(self, condition: Expr, otherwise: Number) -> Number {
        self.span
            .union(otherwise.span)
            .of(condition.choose(self.expr, otherwise.expr))
    }

    pub fn compare(self, operator: Operator, other: impl Into<Number>) -> Expr {
        self.expr.binary(operator, other.into().expr)
    }
}
