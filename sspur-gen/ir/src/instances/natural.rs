//! The built-in traits at types with no written impl: the runtime's behaviour, as instructions.

use super::descriptor::{Descriptor, Flat, Scalar};
use crate::code::{Binary, Check, CheckKind, Kind, Op, Returns, Stmt, Unary, Value};
use crate::edit::Editor;
use sspur_library::abi::{self, Method};

const ZERO: Value = Value::Int(0);
const WORD: Returns = Returns::Plain(Kind::Word);

/// The result of an operator's `method` on `args`, if `ty` has instructions for it.
pub(super) fn operate(
    editor: &mut Editor,
    method: Method,
    ty: &Descriptor,
    args: &[Value],
) -> Option<Value> {
    let (a, b) = (*args.first()?, *args.last()?);
    if ty.is(abi::Kind::F64) {
        let op = match method {
            Method::Add => Op::Binary(Binary::FloatAdd, a, b),
            Method::Sub => Op::Binary(Binary::FloatSub, a, b),
            Method::Mul => Op::Binary(Binary::FloatMul, a, b),
            Method::Div => Op::Binary(Binary::FloatDiv, a, b),
            Method::Neg => Op::Unary(Unary::FloatNegate, a),
            _ => return None,
        };
        return Some(editor.compute(Kind::Float, op));
    }
    if ty.is(abi::Kind::Int) || ty.is(abi::Kind::Duration) {
        let (op, a, b) = match method {
            Method::Add => (Binary::Add, a, b),
            Method::Sub => (Binary::Sub, a, b),
            Method::Mul => (Binary::Mul, a, b),
            Method::Neg => (Binary::Sub, ZERO, a),
            Method::Div => return Some(divide(editor, a, b)),
            _ => return None,
        };
        let id = editor.check();
        return Some(editor.compute(Kind::Word, Op::Checked(id, op, a, b, editor.site)));
    }
    (method == Method::Add && ty.is(abi::Kind::Str))
        .then(|| editor.runtime("ss_str_concat", args, WORD))
}

fn divide(editor: &mut Editor, a: Value, b: Value) -> Value {
    let nonzero = editor.binary(Binary::Ne, b, ZERO);
    check(editor, CheckKind::Division, nonzero, "ss_trap_division");
    let not_least = editor.binary(Binary::Ne, a, Value::Int(i64::MIN));
    let not_minus_one = editor.binary(Binary::Ne, b, Value::Int(-1));
    let fits = editor.binary(Binary::Or, not_least, not_minus_one);
    check(editor, CheckKind::Overflow, fits, "ss_trap_overflow");
    editor.binary(Binary::Div, a, b)
}

fn check(editor: &mut Editor, kind: CheckKind, holds: Value, symbol: &str) {
    let id = editor.check();
    let trap = editor.nested(|editor| {
        editor.runtime(symbol, &[], Returns::Never);
        editor.out.push(Stmt::Unreachable);
    });
    editor.out.push(Stmt::Check(Box::new(Check {
        id,
        kind,
        holds,
        trap,
    })));
}

impl Scalar {
    fn kind(self) -> Kind {
        match self {
            Scalar::Float => Kind::Float,
            Scalar::Word | Scalar::Str => Kind::Word,
        }
    }

    /// The operation that is `op`, which is `Lt` or `Le`, at this type.
    pub(super) fn order(self, op: Binary) -> Option<Binary> {
        match (self, op) {
            (Scalar::Word, _) => Some(op),
            (Scalar::Float, Binary::Lt) => Some(Binary::FloatLt),
            (Scalar::Float, _) => Some(Binary::FloatLe),
            (Scalar::Str, _) => None,
        }
    }

    fn equal(self, editor: &mut Editor, a: Value, b: Value) -> Value {
        match self {
            Scalar::Word => editor.binary(Binary::Eq, a, b),
            Scalar::Float => editor.binary(Binary::FloatEq, a, b),
            Scalar::Str => editor.runtime("ss_str_equal", &[a, b], WORD),
        }
    }

    fn sign(self, editor: &mut Editor, a: Value, b: Value) -> Value {
        let Some(less) = self.order(Binary::Lt) else {
            return editor.runtime("ss_str_compare", &[a, b], WORD);
        };
        let (before, after) = (editor.binary(less, a, b), editor.binary(less, b, a));
        editor.binary(Binary::Sub, after, before)
    }
}

impl Flat {
    pub(super) fn equal(&self, editor: &mut Editor, a: Value, b: Value) -> Value {
        self.first_other_than(Value::Int(1), Scalar::equal, editor, [a, b])
    }

    /// -1, 0 or 1, as `a` is before, beside or after `b`.
    pub(super) fn sign(&self, editor: &mut Editor, a: Value, b: Value) -> Value {
        self.first_other_than(ZERO, Scalar::sign, editor, [a, b])
    }

    /// The first answer of `compare`, field by field, that is not `tie`, or else the last.
    fn first_other_than(
        &self,
        tie: Value,
        compare: fn(Scalar, &mut Editor, Value, Value) -> Value,
        editor: &mut Editor,
        [a, b]: [Value; 2],
    ) -> Value {
        let fields = match self {
            Flat::Scalar(scalar) => return compare(*scalar, editor, a, b),
            Flat::Object(fields) => fields,
        };
        let (result, end) = (editor.var(Kind::Word), editor.label());
        let body = editor.nested(|editor| {
            for (word, scalar) in (0..).zip(fields) {
                let [a, b] = [a, b].map(|it| editor.compute(scalar.kind(), Op::Field(it, word)));
                let answer = compare(*scalar, editor, a, b);
                editor.assign(result, answer);
                if word as usize + 1 < fields.len() {
                    let is_settled = editor.binary(Binary::Ne, answer, tie);
                    let leave = Stmt::If(is_settled, vec![Stmt::Break(end)], Vec::new());
                    editor.out.push(leave);
                }
            }
        });
        editor.out.push(Stmt::Block(end, body));
        Value::Var(result)
    }
}
