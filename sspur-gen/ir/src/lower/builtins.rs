//! The built-ins on numbers and strings that take a few instructions and no call.

use super::Lowerer;
use super::builder::ZERO;
use super::world::kind;
use crate::code::{Binary, CheckKind, Kind, Op, Unary, Value};
use crate::{Claim, Subject};
use sspur_check::ty::Ty;
use sspur_library::Inline;

impl Lowerer<'_> {
    /// `first` is the type of the first argument.
    pub fn inline_builtin(&mut self, inline: Inline, args: &[Value], first: &Ty) -> Value {
        let [a, b, c] = [0, 1, 2].map(|position| args.get(position).copied().unwrap_or(ZERO));
        match inline {
            Inline::Identity => a,
            Inline::Zero => ZERO,
            Inline::Min => self.pick_if_less(first, [b, a], b, a),
            Inline::Max => self.pick_if_less(first, [a, b], b, a),
            Inline::Clamp => {
                let capped = self.pick_if_less(first, [c, a], c, a);
                self.pick_if_less(first, [a, b], b, capped)
            }
            Inline::IntAbs => {
                let negated = self.checked(Binary::Sub, ZERO, a);
                self.pick_if_less(first, [a, ZERO], negated, a)
            }
            Inline::IntToF64 => self.compute(Kind::Float, Op::Unary(Unary::IntToFloat, a)),
            Inline::FloatAbs => self.compute(Kind::Float, Op::Unary(Unary::FloatAbs, a)),
            Inline::Sqrt => self.compute(Kind::Float, Op::Unary(Unary::Sqrt, a)),
            Inline::BitAnd => self.binary(Binary::BitAnd, a, b),
            Inline::BitOr => self.binary(Binary::BitOr, a, b),
            Inline::BitXor => self.binary(Binary::BitXor, a, b),
            Inline::BitNot => self.binary(Binary::BitXor, a, Value::Int(-1)),
            Inline::Shl => self.binary(Binary::Shl, a, b),
            Inline::Shr => self.binary(Binary::Shr, a, b),
            Inline::WrappingAdd => self.binary(Binary::WrappingAdd, a, b),
            Inline::WrappingSub => self.binary(Binary::WrappingSub, a, b),
            Inline::WrappingMul => self.binary(Binary::WrappingMul, a, b),
            Inline::Round => self.float_to_int(Some(Unary::Round), a),
            Inline::Floor => self.float_to_int(Some(Unary::Floor), a),
            Inline::Ceil => self.float_to_int(Some(Unary::Ceil), a),
            Inline::Trunc => self.float_to_int(None, a),
            Inline::Length => self.length(a),
            Inline::IsEmpty => {
                let length = self.length(a);
                self.binary(Binary::Eq, length, ZERO)
            }
            Inline::StrByte => {
                self.check_index("ss_trap_byte", a, b);
                self.word(Op::Byte(a, b))
            }
            _ => unreachable!("{inline:?} is a method that is lowered from its expression"),
        }
    }

    fn pick_if_less(
        &mut self,
        ty: &Ty,
        [a, b]: [Value; 2],
        then: Value,
        otherwise: Value,
    ) -> Value {
        let is_less = self.structural_order(Binary::Lt, ty, a, b);
        self.compute(kind(ty), Op::Select(is_less, then, otherwise))
    }

    /// Floats this large are whole, so the range can be checked before rounding.
    fn float_to_int(&mut self, rounding: Option<Unary>, x: Value) -> Value {
        let limit = -(i64::MIN as f64);
        let not_below = self.binary(Binary::FloatLe, Value::Float((-limit).to_bits()), x);
        let not_above = self.binary(Binary::FloatLt, x, Value::Float(limit.to_bits()));
        let fits = self.binary(Binary::And, not_below, not_above);
        let check = self.check(CheckKind::Conversion, fits, |this| {
            this.runtime_trap("ss_trap_overflow", &[])
        });
        if let Some(check) = check.filter(|_| self.world.options.verify && !self.scope.in_clause) {
            self.claims.push(Claim {
                check,
                subject: Subject::Conversion,
                span: self.span,
            });
        }
        let whole = rounding.map_or(x, |rounding| {
            self.compute(Kind::Float, Op::Unary(rounding, x))
        });
        self.word(Op::Unary(Unary::FloatToInt, whole))
    }
}
