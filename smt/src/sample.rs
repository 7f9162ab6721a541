//! Tries a question on boundary values. Most checks that stay can fail on one, and finding it
//! here costs a fiftieth of asking the solver. A mistake here could only leave a check in.

use crate::question::Question;
use crate::range::Range;
use crate::term::{Node, Term};

const SAMPLES: u32 = 96;

/// Holds any word and some values past both ends, for unknowns that may have overflowed.
const SAMPLED: Range = Range::new(-(1 << 64), 1 << 64);

impl Question {
    pub(crate) fn fails_on_a_sample(&self) -> bool {
        let mut values = Vec::with_capacity(self.nodes.len());
        let mut dice = Dice(0);
        (0..SAMPLES).any(|_| {
            values.clear();
            self.sample(&mut values, &mut dice).is_some()
                && values[self.goal.index()] == 0
                && self.facts.iter().all(|fact| values[fact.index()] != 0)
        })
    }

    /// Gives each node a value, unless one falls outside its range.
    fn sample(&self, values: &mut Vec<i128>, dice: &mut Dice) -> Option<()> {
        for &(node, range) in &self.nodes {
            let value = match node {
                Node::Unknown => dice.pick(range.meet(SAMPLED), values)?,
                _ => evaluate(node, |term| values[term.index()])?,
            };
            // At the ends of a word nearly every product overflows. So one that is known to fit
            // saturates, which gives up proofs that rest only on an earlier step having fitted.
            let fitted = value.clamp(range.lo.min(Range::WORD.lo), range.hi.max(Range::WORD.hi));
            values.push(range.contains(fitted).then_some(fitted)?);
        }
        Some(())
    }
}

fn evaluate(node: Node, value: impl Fn(Term) -> i128) -> Option<i128> {
    Some(match node {
        Node::Unknown => return None,
        Node::Const(constant) => constant.into(),
        Node::Add(a, b) => value(a).checked_add(value(b))?,
        Node::Sub(a, b) => value(a).checked_sub(value(b))?,
        Node::Mul(a, b) => value(a).checked_mul(value(b))?,
        Node::Div(a, b) => value(a).checked_div(value(b))?,
        Node::Rem(a, b) => value(a).checked_rem(value(b))?,
        Node::Eq(a, b) => (value(a) == value(b)).into(),
        Node::Lt(a, b) => (value(a) < value(b)).into(),
        Node::Le(a, b) => (value(a) <= value(b)).into(),
        Node::And(a, b) => (value(a) != 0 && value(b) != 0).into(),
        Node::Or(a, b) => (value(a) != 0 || value(b) != 0).into(),
        Node::Not(a) => (value(a) == 0).into(),
        Node::Fits(a) => Range::WORD.contains(value(a)).into(),
        Node::If(condition, a, b) => value(if value(condition) != 0 { a } else { b }),
    })
}

/// The same sequence for every question: Knuth's linear congruential generator.
struct Dice(u64);

impl Dice {
    fn roll(&mut self, sides: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % sides
    }

    /// A value at an end of the range, near zero, or near an earlier value.
    fn pick(&mut self, range: Range, earlier: &[i128]) -> Option<i128> {
        if range.is_empty() {
            return None;
        }
        let near = match self.roll(8) {
            0 | 1 => range.lo,
            2..=4 => range.hi,
            5 | 6 if !earlier.is_empty() => earlier[self.roll(earlier.len())],
            _ => 0,
        };
        Some(
            near.saturating_add(self.roll(3) as i128 - 1)
                .clamp(range.lo, range.hi),
        )
    }
}
