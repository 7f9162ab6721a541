//! The term and bounds that each operation of the IR gives.

use crate::float::Floats;
use crate::path::{Bounds, Path};
use crate::range::Range;
use crate::term::{Node, Source, Term};
use sspur_ir::code::{Binary, MAX_LENGTH, Op, Unary};

/// Larger objects are tables, whose words are read by index and not as fields.
const MAX_TRACKED_WORDS: usize = 256;

impl Path {
    /// The result of an operation. That of a checked one is exact, so it may not fit a word.
    pub fn evaluate(&mut self, op: &Op) -> Term {
        match *op {
            Op::Copy(a) => self.read(a),
            Op::Unary(op, a) => {
                let a = self.read(a);
                self.unary(op, a)
            }
            Op::Binary(op, a, b) => {
                let (a, b) = (self.read(a), self.read(b));
                let result = self.binary(op, a, b);
                self.narrow(result, Range::WORD);
                result
            }
            Op::Checked(_, op, a, b, _) => {
                let (a, b) = (self.read(a), self.read(b));
                self.binary(op, a, b)
            }
            Op::Select(condition, a, b) => {
                let (condition, a, b) = (self.read(condition), self.read(a), self.read(b));
                self.select(condition, a, b)
            }
            Op::Field(object, index) => {
                let object = self.read(object);
                let words = self.objects.get(&object);
                let word = words.and_then(|words| words.get(index as usize).copied());
                word.unwrap_or_else(|| self.unknown(Source::Field(object, index), Range::WORD))
            }
            Op::Length(list) => {
                let list = self.read(list);
                self.unknown(Source::Length(list), Range::new(0, MAX_LENGTH.into()))
            }
            Op::Byte(..) => self.fresh(Range::new(0, 255)),
            Op::New(ref words) if words.len() <= MAX_TRACKED_WORDS => {
                let words = words.iter().map(|&word| self.read(word)).collect();
                let object = self.fresh(Range::WORD);
                self.objects.insert(object, words);
                object
            }
            _ => self.fresh(Range::WORD),
        }
    }

    fn unary(&mut self, op: Unary, a: Term) -> Term {
        match op {
            Unary::Not => self.condition(Node::Not(a)),
            Unary::IntToFloat => self.fresh(Floats::of_words(self.words(a))),
            Unary::FloatToInt => self.fresh(self.floats(a).truncated()),
            Unary::FloatAbs => {
                let term = self.unknown(Source::Magnitude(a), Range::WORD);
                self.narrow(term, self.floats(a).unary(op));
                term
            }
            _ => self.fresh(self.floats(a).unary(op)),
        }
    }

    fn binary(&mut self, op: Binary, a: Term, b: Term) -> Term {
        match op {
            Binary::Add | Binary::Sub | Binary::Mul => self.arithmetic(op, a, b),
            Binary::Div | Binary::Rem => self.division(op, a, b),
            Binary::WrappingAdd => self.wrapping(op, Binary::Add, a, b),
            Binary::WrappingSub => self.wrapping(op, Binary::Sub, a, b),
            Binary::WrappingMul => self.wrapping(op, Binary::Mul, a, b),
            Binary::BitAnd | Binary::BitOr | Binary::BitXor | Binary::Shl | Binary::Shr => {
                self.bits(op, a, b)
            }
            Binary::And => self.condition(Node::And(a, b)),
            Binary::Or => self.condition(Node::Or(a, b)),
            Binary::Eq => self.condition(Node::Eq(a, b)),
            Binary::Ne => {
                let equal = self.make(Node::Eq(a, b));
                self.condition(Node::Not(equal))
            }
            Binary::Lt => self.condition(Node::Lt(a, b)),
            Binary::Le => self.condition(Node::Le(a, b)),
            Binary::Below => self.below(a, b),
            // Which NaN comes out is not fixed, so two equal sums need not have equal bits.
            Binary::FloatAdd | Binary::FloatSub | Binary::FloatMul | Binary::FloatDiv => {
                self.fresh(Floats::apply(op, self.floats(a), self.floats(b)))
            }
            Binary::FloatLt | Binary::FloatLe => {
                self.unknown(Source::Operation(op, a, b), Range::BOOL)
            }
            Binary::FloatEq => {
                let up = self.binary(Binary::FloatLe, a, b);
                let down = self.binary(Binary::FloatLe, b, a);
                self.condition(Node::And(up, down))
            }
        }
    }

    fn condition(&mut self, node: Node) -> Term {
        let term = self.make(node);
        self.decide(term)
            .map_or(term, |truth| self.constant(truth.into()))
    }

    fn arithmetic(&mut self, op: Binary, a: Term, b: Term) -> Term {
        let (left, right) = (self.words(a), self.words(b));
        let mut range = Range::apply(op, left, right);
        if op == Binary::Mul && a == b {
            range = range.meet(Range::at_least(0));
        }
        let exact = self.effort.thorough || right.single().is_some();
        let term = match op {
            Binary::Add => self.make(Node::Add(a.min(b), a.max(b))),
            Binary::Sub => self.make(Node::Sub(a, b)),
            Binary::Mul if exact || left.single().is_some() => self.make(Node::Mul(a, b)),
            Binary::Div if exact => self.make(Node::Div(a, b)),
            // Remainders cost the solver dearly, and their bounds are nearly always all that matters.
            Binary::Rem if self.effort.thorough => self.make(Node::Rem(a, b)),
            _ => self.unknown(Source::Operation(op, a, b), Range::ANY),
        };
        self.narrow(term, range);
        term
    }

    /// States the linear facts that follow from a division that the solver may not be told of.
    fn division(&mut self, op: Binary, a: Term, b: Term) -> Term {
        let term = self.arithmetic(op, a, b);
        let divisor = self.words(b);
        if divisor.lo >= 0 && (op == Binary::Rem || divisor.single().is_none()) {
            if op == Binary::Rem {
                self.assume_that(Node::Lt(term, b));
            }
            if self.words(a).lo >= 0 {
                self.assume_that(Node::Le(term, a));
            }
        }
        term
    }

    fn wrapping(&mut self, op: Binary, exact: Binary, a: Term, b: Term) -> Term {
        if Range::apply(exact, self.words(a), self.words(b)).within(Range::WORD) {
            return self.arithmetic(exact, a, b);
        }
        self.unknown(Source::Operation(op, a, b), Range::WORD)
    }

    fn bits(&mut self, op: Binary, a: Term, b: Term) -> Term {
        let (left, right) = (self.words(a), self.words(b));
        if let (Binary::Shr, 0.., Some(count @ 0..63)) = (op, left.lo, right.single()) {
            let power = self.constant(1 << count);
            return self.arithmetic(Binary::Div, a, power);
        }
        let term = self.unknown(Source::Operation(op, a, b), Range::WORD);
        self.narrow(term, Range::apply(op, left, right));
        if op == Binary::BitAnd && right.lo >= 0 {
            self.assume_that(Node::Le(term, b));
        }
        term
    }

    /// Read as unsigned, negative words come after all the others.
    fn below(&mut self, a: Term, b: Term) -> Term {
        let zero = self.constant(0);
        let (natural, less) = (self.make(Node::Le(zero, a)), self.make(Node::Lt(a, b)));
        let both = self.condition(Node::And(natural, less));
        if self.words(b).lo >= 0 {
            return both;
        }
        let huge = self.make(Node::Lt(b, zero));
        let either = self.make(Node::Or(natural, less));
        let term = self.make(Node::If(huge, either, both));
        self.narrow(term, Range::BOOL);
        term
    }

    /// Bounds each side under its own condition, as `min`, `max` and `clamp` need.
    fn select(&mut self, condition: Term, a: Term, b: Term) -> Term {
        let mut sides = [(true, a), (false, b)].map(|(truth, term)| {
            let mark = self.mark();
            self.assume(condition, truth);
            let side = self.live.then(|| (term, self.bounds[term.index()]));
            self.rewind(mark);
            side
        });
        if let [Some((_, left)), Some((_, right))] = sides {
            return self.choose(condition, a, b, left.hull(right));
        }
        sides
            .iter_mut()
            .find_map(Option::take)
            .map_or(a, |(term, _)| term)
    }

    /// The value that is `a` where the condition holds and `b` elsewhere.
    pub fn choose(&mut self, condition: Term, a: Term, mut b: Term, bounds: Bounds) -> Term {
        if b == condition {
            b = self.constant(0);
        }
        let a = match a == condition && self.range(a).within(Range::BOOL) {
            true => self.constant(1),
            false => a,
        };
        let term = if a == b {
            a
        } else {
            self.make(Node::If(condition, a, b))
        };
        self.narrow(term, bounds);
        term
    }
}
