//! Intervals of integers, wide enough for the exact result of any operation on two words.

use serde::{Deserialize, Serialize};
use sspur_ir::code::Binary;

/// The integers from `lo` to `hi`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Range {
    pub lo: i128,
    pub hi: i128,
}

impl Range {
    pub const ANY: Range = Range::new(i128::MIN, i128::MAX);
    pub const WORD: Range = Range::new(i64::MIN as i128, i64::MAX as i128);
    pub const BOOL: Range = Range::new(0, 1);

    pub(crate) const fn new(lo: i128, hi: i128) -> Range {
        Range { lo, hi }
    }

    pub(crate) fn exactly(value: impl Into<i128>) -> Range {
        let value = value.into();
        Range::new(value, value)
    }

    pub(crate) fn at_least(lo: i128) -> Range {
        Range::new(lo, i128::MAX)
    }

    pub(crate) fn at_most(hi: i128) -> Range {
        Range::new(i128::MIN, hi)
    }

    pub fn contains(self, value: i128) -> bool {
        self.lo <= value && value <= self.hi
    }

    pub(crate) fn within(self, outer: Range) -> bool {
        outer.lo <= self.lo && self.hi <= outer.hi
    }

    pub(crate) fn is_empty(self) -> bool {
        self.lo > self.hi
    }

    /// The only value in the range, if it is a word.
    pub(crate) fn single(self) -> Option<i64> {
        i64::try_from(self.lo).ok().filter(|_| self.lo == self.hi)
    }

    pub fn meet(self, other: Range) -> Range {
        Range::new(self.lo.max(other.lo), self.hi.min(other.hi))
    }

    pub(crate) fn hull(self, other: Range) -> Range {
        Range::new(self.lo.min(other.lo), self.hi.max(other.hi))
    }

    /// Leaves out a value, which only shows if it is at either end.
    pub(crate) fn without(self, value: i64) -> Range {
        let value = i128::from(value);
        Range::new(
            self.lo + i128::from(self.lo == value),
            self.hi - i128::from(self.hi == value),
        )
    }

    /// The exact results of an arithmetic or bit operation on two ranges of words.
    pub(crate) fn apply(op: Binary, a: Range, b: Range) -> Range {
        let natural = a.lo >= 0 && b.lo >= 0;
        match op {
            Binary::Add => Range::new(a.lo + b.lo, a.hi + b.hi),
            Binary::Sub => Range::new(a.lo - b.hi, a.hi - b.lo),
            Binary::Mul => corners(a, b, |x, y| x * y),
            Binary::Div => quotient(a, b),
            Binary::Rem => {
                let most = (b.lo.abs().max(b.hi.abs()) - 1).max(0);
                Range::new(a.lo.clamp(-most, 0), a.hi.clamp(0, most))
            }
            Binary::BitAnd if natural => Range::new(0, a.hi.min(b.hi)),
            Binary::BitAnd if a.lo >= 0 => Range::new(0, a.hi),
            Binary::BitAnd if b.lo >= 0 => Range::new(0, b.hi),
            Binary::BitOr if natural => Range::new(a.lo.max(b.lo), all_ones(a.hi | b.hi)),
            Binary::BitXor if natural => Range::new(0, all_ones(a.hi | b.hi)),
            Binary::Shl if natural && b.hi < 64 && Range::WORD.contains(a.hi << b.hi) => {
                Range::new(a.lo << b.lo, a.hi << b.hi)
            }
            Binary::Shr if natural => Range::new(a.lo >> b.hi.min(64), a.hi >> b.lo.min(64)),
            Binary::Shr if a.lo >= 0 => Range::new(0, a.hi),
            Binary::Shr if b.lo >= 1 => Range::new(0, i128::from(u64::MAX) >> b.lo.min(64)),
            _ => Range::WORD,
        }
    }
}

/// The range of a function that is monotonic in each argument.
fn corners(a: Range, b: Range, function: impl Fn(i128, i128) -> i128) -> Range {
    let at = |x, y| Range::exactly(function(x, y));
    let low = at(a.lo, b.lo).hull(at(a.lo, b.hi));
    low.hull(at(a.hi, b.lo)).hull(at(a.hi, b.hi))
}

fn quotient(a: Range, b: Range) -> Range {
    [b.meet(Range::at_most(-1)), b.meet(Range::at_least(1))]
        .into_iter()
        .filter(|side| !side.is_empty())
        .map(|side| corners(a, side, |x, y| x / y))
        .reduce(Range::hull)
        .unwrap_or(Range::WORD)
}

/// The largest number with no more bits than `value`.
fn all_ones(value: i128) -> i128 {
    (1 << (128 - value.leading_zeros())) - 1
}
