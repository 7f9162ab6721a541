//! Operations as C expressions.
//!
//! A variable that is assigned once and read once is not written at all: its expression waits,
//! and goes where it is read. That leaves the C compiler far fewer variables to take apart.

use super::function::Writer;
use super::literal;
use sspur_ir::code::{Kind, Unary, Value};
use sspur_ir::primitive::{Comparison, FloatOp, IntOp, Op};

/// Deeper expressions are cut, to stay well inside any compiler's limit.
pub(super) const MAX_DEPTH: u32 = 12;

/// The macro that makes a pointer to memory of this kind.
pub(super) fn pointer(kind: Kind) -> char {
    match kind {
        Kind::Word => 'P',
        Kind::Float => 'D',
    }
}

impl Writer<'_, '_> {
    /// Safe to use as an operand as it stands, as is every expression here.
    pub fn value(&mut self, value: Value) -> String {
        match value {
            Value::Int(n) => literal::int(n),
            Value::Float(bits) => literal::float(bits),
            Value::Global(id) => format!("(W){}", self.globals.name(id)),
            Value::Var(var) => self.read(var),
        }
    }
}

/// An operation without effects, whose result is of `kind`.
pub(super) fn of(writer: &mut Writer, op: &Op, kind: Kind) -> String {
    let mut operands = Vec::new();
    op.operands(|value| operands.push(writer.value(value)));
    let pointer = pointer(kind);
    match (op, &operands[..]) {
        (Op::Copy(_), [a]) => a.clone(),
        (Op::Reinterpret(_), [a]) if kind == Kind::Word => format!("BITS({a})"),
        (Op::Reinterpret(_), [a]) => format!("FLOAT({a})"),
        (Op::Unary(op, _), [a]) => unary(*op, a),
        (Op::Int(op, _, right), [a, b]) => integer(*op, a, b, *right),
        (Op::Float(op, ..), [a, b]) => float(*op, a, b),
        (Op::Compare(comparison, ..), [a, b]) => compare(*comparison, a, b),
        (Op::Select(..), [condition, a, b]) => format!("({condition}?{a}:{b})"),
        (Op::Load(..), [base, at]) => format!("{pointer}({base})[{at}]"),
        (Op::LoadByte(..), [base, at]) => format!("(W)((unsigned char*){base})[{at}]"),
        (Op::LoadThrough { word, fallback, .. }, [object, at]) => {
            let data = format!("P({object})[{word}]");
            let cast = if kind == Kind::Float { "FLOAT" } else { "" };
            let fallback = writer.globals.fallback(*fallback);
            format!("({data}?{pointer}({data})[{at}]:{cast}({fallback}({object},{at})))")
        }
        (Op::PendingValue, _) => "Q.v".into(),
        (Op::PendingStatus, _) => "Q.s".into(),
        _ => unreachable!("the other operations are written as statements"),
    }
}

fn unary(op: Unary, a: &str) -> String {
    match op {
        Unary::Not => format!("(!{a})"),
        Unary::IntToFloat => format!("(double){a}"),
        Unary::FloatToInt => format!("(W){a}"),
        Unary::FloatNegate => format!("(-{a})"),
        Unary::FloatAbs => format!("__builtin_fabs({a})"),
        Unary::Sqrt => format!("__builtin_sqrt({a})"),
        Unary::Floor => format!("__builtin_floor({a})"),
        Unary::Ceil => format!("__builtin_ceil({a})"),
        Unary::Round => format!("__builtin_round({a})"),
    }
}

fn integer(op: IntOp, a: &str, b: &str, right: Value) -> String {
    use IntOp::*;
    let sign = match op {
        Add | WrappingAdd => "+",
        Sub | WrappingSub => "-",
        Mul | WrappingMul => "*",
        Div => "/",
        Rem => "%",
        And => "&",
        Or => "|",
        Xor => "^",
        Shl => "<<",
        Shr => ">>",
    };
    match op {
        Shl | Shr if !matches!(right, Value::Int(0..64)) => format!("(W)((U){a}{sign}({b}&63))"),
        WrappingAdd | WrappingSub | WrappingMul | Shl | Shr => format!("(W)((U){a}{sign}{b})"),
        _ => format!("({a}{sign}{b})"),
    }
}

fn float(op: FloatOp, a: &str, b: &str) -> String {
    let sign = match op {
        FloatOp::Add => '+',
        FloatOp::Sub => '-',
        FloatOp::Mul => '*',
        FloatOp::Div => '/',
    };
    format!("({a} {sign} {b})")
}

fn compare(comparison: Comparison, a: &str, b: &str) -> String {
    use Comparison::*;
    match comparison {
        Eq | FloatEq => format!("({a}=={b})"),
        Ne | FloatNe => format!("({a}!={b})"),
        Lt | FloatLt => format!("({a}<{b})"),
        Le | FloatLe => format!("({a}<={b})"),
        Below => format!("((U){a}<(U){b})"),
    }
}
