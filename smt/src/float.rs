//! Intervals of floats, for conversions to integers. Rounding is monotonic, so ends map to ends.

use crate::range::Range;
use sspur_ir::code::{Binary, Unary};

/// The numbers from `lo` to `hi`, and perhaps NaN. The two zeros are one number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Floats {
    lo: f64,
    hi: f64,
    nan: bool,
}

impl Floats {
    pub const ANY: Floats = Floats {
        lo: f64::NEG_INFINITY,
        hi: f64::INFINITY,
        nan: true,
    };

    fn new(lo: f64, hi: f64) -> Floats {
        Floats { lo, hi, nan: false }
    }

    pub fn exactly(value: f64) -> Floats {
        if value.is_nan() {
            Floats::ANY
        } else {
            Floats::new(value, value)
        }
    }

    pub fn of_words(words: Range) -> Floats {
        Floats::new(words.lo as f64, words.hi as f64)
    }

    /// What those of these that fit a word are cut to.
    pub fn truncated(self) -> Range {
        Range::new((self.lo as i64).into(), (self.hi as i64).into())
    }

    /// What is in both. If no number is, this gives up and keeps the numbers of `self`.
    pub fn meet(self, other: Floats) -> Floats {
        let (lo, hi) = (self.lo.max(other.lo), self.hi.min(other.hi));
        let nan = self.nan && other.nan;
        if lo <= hi {
            Floats { lo, hi, nan }
        } else {
            self
        }
    }

    pub fn hull(self, other: Floats) -> Floats {
        Floats {
            lo: self.lo.min(other.lo),
            hi: self.hi.max(other.hi),
            nan: self.nan || other.nan,
        }
    }

    /// Whether each of these comes before each of the others, in the order that puts NaN last.
    pub fn precede(self, others: Floats, strictly: bool) -> bool {
        !self.nan
            && if strictly {
                self.hi < others.lo
            } else {
                self.hi <= others.lo
            }
    }

    /// What can come before one of these.
    pub fn before(self, strictly: bool) -> Floats {
        match (self.nan, strictly) {
            (true, _) => Floats {
                nan: !strictly,
                ..Floats::ANY
            },
            (false, true) => Floats::new(f64::NEG_INFINITY, self.hi.next_down()),
            (false, false) => Floats::new(f64::NEG_INFINITY, self.hi),
        }
    }

    /// What can come after one of these.
    pub fn after(self, strictly: bool) -> Floats {
        let lo = if strictly { self.lo.next_up() } else { self.lo };
        Floats { lo, ..Floats::ANY }
    }

    /// What has one of these as its absolute value.
    pub fn with_either_sign(self) -> Floats {
        Floats {
            lo: -self.hi,
            ..self
        }
    }

    pub fn unary(self, op: Unary) -> Floats {
        let (lo, hi) = match op {
            Unary::FloatNegate => (-self.hi, -self.lo),
            Unary::FloatAbs => (self.lo.max(-self.hi).max(0.0), self.hi.max(-self.lo)),
            Unary::Sqrt if self.lo >= 0.0 => (self.lo.sqrt(), self.hi.sqrt()),
            Unary::Floor => (self.lo.floor(), self.hi.floor()),
            Unary::Ceil => (self.lo.ceil(), self.hi.ceil()),
            Unary::Round => (self.lo.floor(), self.hi.ceil()),
            _ => return Floats::ANY,
        };
        Floats { lo, hi, ..self }
    }

    pub fn apply(op: Binary, a: Floats, b: Floats) -> Floats {
        let function: fn(f64, f64) -> f64 = match op {
            _ if !a.is_finite() || !b.is_finite() => return Floats::ANY,
            Binary::FloatAdd => |x, y| x + y,
            Binary::FloatSub => |x, y| x - y,
            Binary::FloatMul => |x, y| x * y,
            Binary::FloatDiv if b.lo > 0.0 || b.hi < 0.0 => |x, y| x / y,
            _ => return Floats::ANY,
        };
        let at = |x, y| Floats::exactly(function(x, y));
        let low = at(a.lo, b.lo).hull(at(a.lo, b.hi));
        low.hull(at(a.hi, b.lo)).hull(at(a.hi, b.hi))
    }

    fn is_finite(self) -> bool {
        !self.nan && self.lo.is_finite() && self.hi.is_finite()
    }
}
