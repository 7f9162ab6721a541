//! What each of the language's operations means in primitive ones.

use super::expand::Expander;
use super::{CheckedOp, Comparison, FloatOp, IntOp, Op, needed};
use crate::code::{self, Binary, Kind, Returns, Unary, Value};
use smol_str::format_smolstr;
use sspur_library::abi::layout;

const RETURNS_WORD: Returns = Returns::Plain(Kind::Word);

impl Expander<'_> {
    /// Emits all but the last step of `op`, and returns that. Its variable is of `kind`.
    pub fn operation(&mut self, op: &code::Op, kind: Kind) -> Op {
        match *op {
            code::Op::Copy(a) => Op::Copy(self.cast(a, kind)),
            code::Op::Unary(op, a) => Op::Unary(op, self.cast(a, op.kinds().0)),
            code::Op::Checked(_, binary, a, b, site) if needed::may_trap(op, self.is_proved) => {
                Op::Checked {
                    op: match binary {
                        Binary::Add => CheckedOp::Add,
                        Binary::Sub => CheckedOp::Sub,
                        _ => CheckedOp::Mul,
                    },
                    left: self.as_word(a),
                    right: self.as_word(b),
                    trap: self.runtime("ss_trap_overflow", 0, Returns::Never),
                    site: site.within(self.origin),
                }
            }
            code::Op::Binary(Binary::Shl | Binary::Shr, ..) if kind == Kind::Float => {
                let shifted = self.operation(op, Kind::Word);
                Op::Reinterpret(self.word(shifted))
            }
            code::Op::Binary(op, a, b) | code::Op::Checked(_, op, a, b, _) => self.binary(op, a, b),
            code::Op::Select(condition, a, b) => Op::Select(
                self.as_word(condition),
                self.cast(a, kind),
                self.cast(b, kind),
            ),
            code::Op::Field(object, word) => self.field(object, word),
            code::Op::Length(sequence) => self.field(sequence, layout::LENGTH),
            code::Op::Load(base, index) => Op::Load(self.as_word(base), self.as_word(index)),
            code::Op::Element(list, index) => Op::LoadThrough {
                object: self.as_word(list),
                word: layout::DATA,
                index: self.as_word(index),
                fallback: self.runtime("ss_list_at", 2, RETURNS_WORD),
            },
            code::Op::Byte(text, index) => {
                let bytes = self.field(text, layout::DATA);
                Op::LoadByte(self.word(bytes), self.as_word(index))
            }
            code::Op::New(ref words) => self.allocate(words),
            code::Op::Scratch(ref words) => Op::Scratch(words.clone()),
            code::Op::Slot => Op::Slot,
            code::Op::PendingValue => Op::PendingValue,
            code::Op::PendingStatus => Op::PendingStatus,
        }
    }

    fn field(&mut self, object: Value, word: u32) -> Op {
        Op::Load(self.as_word(object), Value::Int(word.into()))
    }

    fn allocate(&mut self, words: &[Value]) -> Op {
        let count = words.len();
        if !(1..=layout::MAX_FILLED_WORDS).contains(&count) {
            return Op::Allocate {
                allocator: self.runtime("ss_alloc", 1, RETURNS_WORD),
                arguments: vec![Value::Int(count as i64)],
                fill: words.to_vec(),
            };
        }
        Op::Allocate {
            allocator: self.runtime(&format_smolstr!("ss_new{count}"), count, RETURNS_WORD),
            arguments: words.iter().map(|word| self.as_word(*word)).collect(),
            fill: Vec::new(),
        }
    }

    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Op {
        use Binary::*;
        let kind = match op {
            FloatAdd | FloatSub | FloatMul | FloatDiv | FloatEq | FloatLt | FloatLe => Kind::Float,
            _ => Kind::Word,
        };
        let (a, b) = (self.cast(a, kind), self.cast(b, kind));
        match op {
            Add => Op::Int(IntOp::Add, a, b),
            Sub => Op::Int(IntOp::Sub, a, b),
            Mul => Op::Int(IntOp::Mul, a, b),
            Div => Op::Int(IntOp::Div, a, b),
            Rem => Op::Int(IntOp::Rem, a, b),
            WrappingAdd => Op::Int(IntOp::WrappingAdd, a, b),
            WrappingSub => Op::Int(IntOp::WrappingSub, a, b),
            WrappingMul => Op::Int(IntOp::WrappingMul, a, b),
            BitAnd | And => Op::Int(IntOp::And, a, b),
            BitOr | Or => Op::Int(IntOp::Or, a, b),
            BitXor => Op::Int(IntOp::Xor, a, b),
            Shl => self.shift(IntOp::Shl, a, b),
            Shr => self.shift(IntOp::Shr, a, b),
            Eq => Op::Compare(Comparison::Eq, a, b),
            Ne => Op::Compare(Comparison::Ne, a, b),
            Lt => Op::Compare(Comparison::Lt, a, b),
            Le => Op::Compare(Comparison::Le, a, b),
            Below => Op::Compare(Comparison::Below, a, b),
            FloatAdd => Op::Float(FloatOp::Add, a, b),
            FloatSub => Op::Float(FloatOp::Sub, a, b),
            FloatMul => Op::Float(FloatOp::Mul, a, b),
            FloatDiv => Op::Float(FloatOp::Div, a, b),
            FloatEq => self.float_equal(a, b),
            FloatLt => self.float_less(a, b),
            FloatLe => self.float_at_most(a, b),
        }
    }

    /// A count outside `0..64` gives 0.
    fn shift(&mut self, op: IntOp, value: Value, count: Value) -> Op {
        let shifted = Op::Int(op, value, count);
        if matches!(count, Value::Int(0..64)) {
            return shifted;
        }
        let in_range = self.compare(Comparison::Below, count, Value::Int(64));
        Op::Select(in_range, self.word(shifted), Value::Int(0))
    }

    fn compare(&mut self, comparison: Comparison, a: Value, b: Value) -> Value {
        self.word(Op::Compare(comparison, a, b))
    }

    fn is_nan(&mut self, value: Value) -> Value {
        self.compare(Comparison::FloatNe, value, value)
    }

    /// In the language all NaNs are equal, and above everything else.
    fn float_equal(&mut self, a: Value, b: Value) -> Op {
        let equal = Op::Compare(Comparison::FloatEq, a, b);
        if is_number(a) || is_number(b) {
            return equal;
        }
        let (equal, a_is_nan, b_is_nan) = (self.word(equal), self.is_nan(a), self.is_nan(b));
        let both_are_nan = self.word(Op::Int(IntOp::And, a_is_nan, b_is_nan));
        Op::Int(IntOp::Or, equal, both_are_nan)
    }

    fn float_less(&mut self, a: Value, b: Value) -> Op {
        if is_number(b) {
            return Op::Compare(Comparison::FloatLt, a, b);
        }
        let less_or_nan = Op::Unary(Unary::Not, self.compare(Comparison::FloatLe, b, a));
        if is_number(a) {
            return less_or_nan;
        }
        let less_or_nan = self.word(less_or_nan);
        let a_is_number = self.compare(Comparison::FloatEq, a, a);
        Op::Int(IntOp::And, less_or_nan, a_is_number)
    }

    fn float_at_most(&mut self, a: Value, b: Value) -> Op {
        let at_most = Op::Compare(Comparison::FloatLe, a, b);
        if is_number(b) {
            return at_most;
        }
        if is_number(a) {
            return Op::Unary(Unary::Not, self.compare(Comparison::FloatLt, b, a));
        }
        Op::Int(IntOp::Or, self.word(at_most), self.is_nan(b))
    }
}

/// Whether `value` is a constant other than NaN.
fn is_number(value: Value) -> bool {
    matches!(value, Value::Float(bits) if !f64::from_bits(bits).is_nan())
}
