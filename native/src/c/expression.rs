//! Operations as C expressions.
//!
//! A variable that is assigned once and read once is not written at all: its expression waits,
//! and goes where it is read. That leaves the C compiler far fewer variables to take apart.

use super::function::Writer;
use super::literal;
use sspur_ir::code::{Binary, Kind, Op, Unary, Value};

/// Deeper expressions are cut, to stay well inside any compiler's limit.
pub(super) const MAX_DEPTH: u32 = 12;

pub(super) struct Expression {
    /// Safe to use as an operand as it stands.
    pub text: String,
    pub kind: Kind,
}

impl Expression {
    pub fn word(text: String) -> Self {
        Expression {
            text,
            kind: Kind::Word,
        }
    }

    fn float(text: String) -> Self {
        Expression {
            text,
            kind: Kind::Float,
        }
    }

    /// The same bits, as `kind`.
    pub fn cast(self, kind: Kind) -> String {
        match (self.kind, kind) {
            (Kind::Word, Kind::Float) => format!("FLOAT({})", self.text),
            (Kind::Float, Kind::Word) => format!("BITS({})", self.text),
            _ => self.text,
        }
    }
}

/// The macro that makes a pointer to memory of this kind.
pub(super) fn pointer(kind: Kind) -> char {
    match kind {
        Kind::Word => 'P',
        Kind::Float => 'D',
    }
}

impl Writer<'_, '_> {
    pub fn value(&mut self, value: Value, kind: Kind) -> String {
        match (value, kind) {
            (Value::Int(n), Kind::Word) => literal::int(n),
            (Value::Int(n), Kind::Float) => literal::float(n as u64),
            (Value::Float(bits), Kind::Word) => literal::int(bits as i64),
            (Value::Float(bits), Kind::Float) => literal::float(bits),
            (Value::Global(id), _) => {
                Expression::word(format!("(W){}", self.globals.name(id))).cast(kind)
            }
            (Value::Var(var), _) => self.read(var).cast(kind),
        }
    }

    pub fn word(&mut self, value: Value) -> String {
        self.value(value, Kind::Word)
    }

    /// An operation without effects. What has no kind of its own takes `kind`.
    pub fn expression(&mut self, op: &Op, kind: Kind) -> Expression {
        let text = match *op {
            Op::Unary(op, a) => return self.unary(op, a),
            Op::Binary(op, a, b) | Op::Checked(_, op, a, b) => return self.binary(op, a, b),
            Op::Length(a) => return Expression::word(format!("P({})[0]", self.word(a))),
            Op::Byte(a, at) => {
                return Expression::word(format!(
                    "(W)((unsigned char**){})[1][{}]",
                    self.word(a),
                    self.word(at)
                ));
            }
            Op::PendingValue => return Expression::word("Q.v".into()),
            Op::PendingStatus => return Expression::word("Q.s".into()),
            Op::Copy(a) => self.value(a, kind),
            Op::Select(c, a, b) => format!(
                "({}?{}:{})",
                self.word(c),
                self.value(a, kind),
                self.value(b, kind)
            ),
            Op::Field(a, word) => format!("{}({})[{word}]", pointer(kind), self.word(a)),
            Op::Load(a, at) => format!("{}({})[{}]", pointer(kind), self.word(a), self.word(at)),
            Op::Element(list, at) => {
                let declaration = || "__attribute__((pure,cold))W ss_list_at(W,W)".into();
                self.globals.declarations.declare("ss_list_at", declaration);
                let (list, at) = (self.word(list), self.word(at));
                let in_tree = Expression::word(format!("ss_list_at({list},{at})")).cast(kind);
                format!(
                    "(P({list})[1]?{}(P({list})[1])[{at}]:{in_tree})",
                    pointer(kind)
                )
            }
            Op::New(_) | Op::Scratch(_) | Op::Slot => {
                unreachable!("these are written as statements")
            }
        };
        Expression { text, kind }
    }

    fn unary(&mut self, op: Unary, a: Value) -> Expression {
        let function = match op {
            Unary::Not => return Expression::word(format!("(!{})", self.word(a))),
            Unary::IntToFloat => return Expression::float(format!("(double){}", self.word(a))),
            Unary::FloatToInt => {
                return Expression::word(format!("(W){}", self.value(a, Kind::Float)));
            }
            Unary::FloatNegate => {
                return Expression::float(format!("(-{})", self.value(a, Kind::Float)));
            }
            Unary::FloatAbs => "fabs",
            Unary::Sqrt => "sqrt",
            Unary::Floor => "floor",
            Unary::Ceil => "ceil",
            Unary::Round => "round",
        };
        Expression::float(format!(
            "__builtin_{function}({})",
            self.value(a, Kind::Float)
        ))
    }

    fn binary(&mut self, op: Binary, left: Value, right: Value) -> Expression {
        use Binary::*;
        let on_floats = matches!(
            op,
            FloatAdd | FloatSub | FloatMul | FloatDiv | FloatEq | FloatLt | FloatLe
        );
        let kind = if on_floats { Kind::Float } else { Kind::Word };
        let (a, b) = (self.value(left, kind), self.value(right, kind));
        let is_number =
            |value| matches!(value, Value::Float(bits) if !f64::from_bits(bits).is_nan());
        let sign = match op {
            Add | WrappingAdd | FloatAdd => "+",
            Sub | WrappingSub | FloatSub => "-",
            Mul | WrappingMul | FloatMul => "*",
            Div | FloatDiv => "/",
            Rem => "%",
            BitAnd | And => "&",
            BitOr | Or => "|",
            BitXor => "^",
            Shl => "<<",
            Shr => ">>",
            Eq | FloatEq => "==",
            Ne => "!=",
            Lt | Below | FloatLt => "<",
            Le | FloatLe => "<=",
        };
        Expression::word(match op {
            FloatAdd | FloatSub | FloatMul | FloatDiv => {
                return Expression::float(format!("({a} {sign} {b})"));
            }
            Shl | Shr if !matches!(right, Value::Int(0..64)) => {
                format!("((U){b}<64?(W)((U){a}{sign}{b}):0L)")
            }
            WrappingAdd | WrappingSub | WrappingMul | Shl | Shr => format!("(W)((U){a}{sign}{b})"),
            Below => format!("((U){a}<(U){b})"),
            // NaN is equal to itself and above everything else.
            FloatEq if !is_number(left) && !is_number(right) => {
                format!("({a}=={b}|{a}!={a}&{b}!={b})")
            }
            FloatLt if is_number(left) => format!("(!({a}>={b}))"),
            FloatLt if !is_number(right) => format!("(!({a}>={b})&{a}=={a})"),
            FloatLe if is_number(left) => format!("(!({a}>{b}))"),
            FloatLe if !is_number(right) => format!("({a}<={b}|{b}!={b})"),
            _ => format!("({a}{sign}{b})"),
        })
    }
}
