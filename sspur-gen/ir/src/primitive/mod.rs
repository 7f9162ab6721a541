//! The form of the IR that code generators take.
//!
//! [`expand`] spells out all that a generator would otherwise have to know about the language: the
//! layout of lists and strings, the depth counter, the choice of allocator, the order of NaN, the
//! range of shifts, and where a word is read as a float. It also drops the checks that are proved,
//! with the code that fed only them. In its result every operand has the kind that its user expects,
//! no function has an `overflow` message, every site has its origin, and there is no `Assume`.

mod expand;
mod needed;
mod operations;
mod usage;

pub use expand::expand;
pub use usage::Usage;

use crate::Role;
use crate::code::{self, GlobalId, Kind, Site, Unary, Value};
use smol_str::SmolStr;

pub type Code = code::Code<Op>;
pub type Function = code::Function<Op>;
pub type Stmt = code::Stmt<Op>;

/// One definition of a unit.
pub struct Part {
    pub role: Role,
    /// Whether a caller would gain from having the exported function inlined.
    pub is_worth_inlining: bool,
    pub code: Code,
}

/// An operation that a machine has, or nearly. Only `Checked` matters if its result is not used.
#[derive(Clone, Debug)]
pub enum Op {
    Copy(Value),
    /// The same bits, as the other kind.
    Reinterpret(Value),
    Unary(Unary, Value),
    Int(IntOp, Value, Value),
    Float(FloatOp, Value, Value),
    /// Gives 0 or 1.
    Compare(Comparison, Value, Value),
    /// On overflow, calls `trap`, which takes nothing and does not return.
    Checked {
        op: CheckedOp,
        left: Value,
        right: Value,
        trap: GlobalId,
        site: Site,
    },
    Select(Value, Value, Value),
    /// `base[index]`, in words, read as the kind of the variable.
    Load(Value, Value),
    /// `base[index]`, in unsigned bytes.
    LoadByte(Value, Value),
    /// `object[word][index]`, read as the kind of the variable. Where `object[word]` is zero,
    /// which is rare, the bits of `fallback(object, index)`, which has no effect.
    LoadThrough {
        object: Value,
        word: u32,
        index: Value,
        fallback: GlobalId,
    },
    /// The new object that `allocator(arguments)` returns, with `fill` stored in its first words.
    Allocate {
        allocator: GlobalId,
        arguments: Vec<Value>,
        fill: Vec<Value>,
    },
    /// The address of these words on the stack, valid until the function's next `Scratch`.
    Scratch(Vec<Value>),
    /// The address of a word on the stack. Nothing else is assigned to the variable.
    Slot,
    /// The address of this thread's copy of a word. Nothing else is assigned to the variable.
    ThreadLocal(SmolStr),
    PendingValue,
    PendingStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntOp {
    /// `Add` to `Rem` never overflow or divide by zero. Division rounds toward zero.
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    WrappingAdd,
    WrappingSub,
    WrappingMul,
    And,
    Or,
    Xor,
    /// Shifts are logical, and take their count modulo 64.
    Shl,
    Shr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckedOp {
    Add,
    Sub,
    Mul,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    /// Less than, with both words read as unsigned.
    Below,
    /// The order of IEEE 754: with a NaN, only `FloatNe` holds.
    FloatEq,
    FloatNe,
    FloatLt,
    FloatLe,
}

impl Comparison {
    pub fn operand_kind(self) -> Kind {
        match self {
            Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Below => Kind::Word,
            Self::FloatEq | Self::FloatNe | Self::FloatLt | Self::FloatLe => Kind::Float,
        }
    }
}

impl Unary {
    /// The kinds of the operand and of the result.
    pub fn kinds(self) -> (Kind, Kind) {
        match self {
            Unary::Not => (Kind::Word, Kind::Word),
            Unary::IntToFloat => (Kind::Word, Kind::Float),
            Unary::FloatToInt => (Kind::Float, Kind::Word),
            _ => (Kind::Float, Kind::Float),
        }
    }
}

impl Op {
    /// Calls `visit` on each value that this reads.
    pub fn operands(&self, mut visit: impl FnMut(Value)) {
        match self {
            Op::Copy(a) | Op::Reinterpret(a) | Op::Unary(_, a) => visit(*a),
            Op::Int(_, a, b)
            | Op::Float(_, a, b)
            | Op::Compare(_, a, b)
            | Op::Load(a, b)
            | Op::LoadByte(a, b) => [*a, *b].into_iter().for_each(visit),
            Op::Checked { left, right, .. } => [*left, *right].into_iter().for_each(visit),
            Op::LoadThrough { object, index, .. } => [*object, *index].into_iter().for_each(visit),
            Op::Select(a, b, c) => [*a, *b, *c].into_iter().for_each(visit),
            Op::Allocate {
                arguments, fill, ..
            } => arguments.iter().chain(fill).copied().for_each(visit),
            Op::Scratch(words) => words.iter().copied().for_each(visit),
            Op::Slot | Op::ThreadLocal(_) | Op::PendingValue | Op::PendingStatus => {}
        }
    }

    /// The kind of the result, unless the operation gives whichever its variable has.
    pub fn result_kind(&self) -> Option<Kind> {
        match self {
            Op::Copy(_) | Op::Reinterpret(_) | Op::Select(..) => None,
            Op::Load(..) | Op::LoadThrough { .. } => None,
            Op::Unary(op, _) => Some(op.kinds().1),
            Op::Float(..) => Some(Kind::Float),
            _ => Some(Kind::Word),
        }
    }
}
