//! Conditions: deciding one from bounds, and narrowing bounds by one that is known.

use crate::path::{Fact, Path};
use crate::range::Range;
use crate::term::{Node, Source, Term};
use sspur_ir::code::Binary;

impl Path {
    /// Whether the term is other than zero, if bounds can tell.
    pub fn decide(&self, term: Term) -> Option<bool> {
        let range = self.range(term);
        if range.single() == Some(0) || !range.contains(0) {
            return Some(!range.contains(0));
        }
        match self.terms[term].node {
            Node::Not(a) => self.decide(a).map(|truth| !truth),
            Node::And(a, b) => self.decide_either(a, b, false),
            Node::Or(a, b) => self.decide_either(a, b, true),
            Node::Lt(a, b) => self.decide_less(a, b),
            Node::Le(a, b) => self.decide_less(b, a).map(|truth| !truth),
            Node::Eq(a, b) if a == b => Some(true),
            Node::Eq(a, b) => {
                let (a, b) = (self.range(a), self.range(b));
                let equal = a == b && a.single().is_some();
                (equal || a.meet(b).is_empty()).then_some(equal)
            }
            Node::Fits(a) => self.range(a).within(Range::WORD).then_some(true),
            Node::If(condition, a, b) => match self.decide(condition) {
                Some(truth) => self.decide(if truth { a } else { b }),
                None => self
                    .decide(a)
                    .filter(|&truth| self.decide(b) == Some(truth)),
            },
            _ => {
                let (a, b, strictly) = self.float_order(term)?;
                let (a, b) = (self.floats(a), self.floats(b));
                let holds = a.precede(b, strictly);
                (holds || b.precede(a, !strictly)).then_some(holds)
            }
        }
    }

    /// Decides a pair of which either one is enough to give `settling`.
    fn decide_either(&self, a: Term, b: Term, settling: bool) -> Option<bool> {
        let both = [self.decide(a), self.decide(b)];
        if both.contains(&Some(settling)) {
            Some(settling)
        } else {
            both[0].and(both[1])
        }
    }

    fn decide_less(&self, a: Term, b: Term) -> Option<bool> {
        let (left, right) = (self.range(a), self.range(b));
        let less = left.hi < right.lo;
        (less || a == b || left.lo >= right.hi).then_some(less)
    }

    /// The operands of a comparison of floats, and whether it is strict.
    fn float_order(&self, term: Term) -> Option<(Term, Term, bool)> {
        match self.terms[term].source? {
            Source::Operation(Binary::FloatLt, a, b) => Some((a, b, true)),
            Source::Operation(Binary::FloatLe, a, b) => Some((a, b, false)),
            _ => None,
        }
    }

    /// Goes on only where the term is other than zero (`truth`), or zero.
    pub fn assume(&mut self, term: Term, truth: bool) {
        if let Some(known) = self.decide(term) {
            self.live &= known == truth;
            return;
        }
        let is_leaf = |term| self.terms[term].size == 1;
        let is_constant = |term| matches!(self.terms[term].node, Node::Const(_));
        let bounds_a_leaf = |a, b| is_leaf(a) && is_leaf(b) && (is_constant(a) || is_constant(b));
        match self.terms[term].node {
            Node::Not(a) => self.assume(a, !truth),
            Node::And(a, b) if truth => [a, b].into_iter().for_each(|t| self.assume(t, true)),
            Node::Or(a, b) if !truth => [a, b].into_iter().for_each(|t| self.assume(t, false)),
            // The whole is undecided, so a side that is decided leaves it to the other.
            Node::And(a, b) | Node::Or(a, b) if self.decide(a).is_some() => self.assume(b, truth),
            Node::And(a, b) | Node::Or(a, b) if self.decide(b).is_some() => self.assume(a, truth),
            Node::If(condition, a, b) if self.decide(b) == Some(!truth) => {
                self.assume(condition, true);
                self.assume(a, truth);
            }
            Node::If(condition, a, b) if self.decide(a) == Some(!truth) => {
                self.assume(condition, false);
                self.assume(b, truth);
            }
            node @ (Node::Lt(a, b) | Node::Le(a, b)) => {
                self.note(term, truth, !bounds_a_leaf(a, b));
                let strictly = matches!(node, Node::Lt(..)) == truth;
                let (low, high) = if truth { (a, b) } else { (b, a) };
                self.order(low, high, strictly);
            }
            Node::Eq(a, b) if truth => {
                self.note(term, truth, !bounds_a_leaf(a, b));
                self.order(a, b, false);
                self.order(b, a, false);
            }
            Node::Eq(a, b) => {
                self.note(term, truth, true);
                for (one, other) in [(a, b), (b, a)] {
                    if let Some(value) = self.range(other).single() {
                        self.narrow(one, self.range(one).without(value));
                    }
                }
            }
            Node::Fits(a) if truth => self.narrow(a, Range::WORD),
            _ => {
                let shows_in_range = !truth || !self.range(term).without(0).contains(0);
                self.note(term, truth, !(is_leaf(term) && shows_in_range));
                if let Some((a, b, strictly)) = self.float_order(term) {
                    let (low, high) = if truth { (a, b) } else { (b, a) };
                    self.narrow(low, self.floats(high).before(strictly == truth));
                    if let Some(Source::Magnitude(signed)) = self.terms[low].source {
                        self.narrow(signed, self.floats(low).with_either_sign());
                    }
                    self.narrow(high, self.floats(low).after(strictly == truth));
                }
            }
        }
        let range = if truth {
            self.range(term).without(0)
        } else {
            Range::exactly(0)
        };
        self.narrow(term, range);
    }

    fn note(&mut self, term: Term, truth: bool, relates: bool) {
        let term = if truth {
            term
        } else {
            self.make(Node::Not(term))
        };
        self.record(Fact { term, relates });
    }

    fn order(&mut self, low: Term, high: Term, strictly: bool) {
        let gap = i128::from(strictly);
        self.narrow(low, Range::at_most(self.range(high).hi.saturating_sub(gap)));
        self.narrow(
            high,
            Range::at_least(self.range(low).lo.saturating_add(gap)),
        );
    }

    /// Assumes a comparison that the code does not spell out.
    pub fn assume_that(&mut self, condition: Node) {
        let term = self.make(condition);
        self.assume(term, true);
    }
}
