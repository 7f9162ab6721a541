//! Arithmetic and comparison, at every type that has them.

use super::Lowerer;
use super::builder::{ONE, ZERO};
use super::world::{builtin_name, library_kind};
use crate::code::{Binary, CheckKind, Kind, Op, Unary, Value};
use sspur_check::hir::{BinaryOp, Expr, ExprKind};
use sspur_check::ty::Ty;
use sspur_library::abi;

/// How the structural order compares a type's values.
#[derive(PartialEq)]
enum Ordering {
    Words,
    /// Equal values are equal words, but they do not sort as numbers.
    Tags,
    Floats,
    Strings,
    ByDescriptor,
}

impl<'a> Lowerer<'a> {
    pub fn operator(
        &mut self,
        expr: &'a Expr,
        op: BinaryOp,
        left: &'a Expr,
        right: &'a Expr,
    ) -> Value {
        match op {
            BinaryOp::And => self.connective(Binary::And, left, right),
            BinaryOp::Or => self.connective(Binary::Or, left, right),
            BinaryOp::Add if left.ty == Ty::Str => self.concatenation(expr),
            _ => {
                let (a, b) = (self.value(left), self.value(right));
                self.operate(op, operand_type(left, right), a, b)
            }
        }
    }

    /// A chain of `+` on strings. What follows its first operand is joined in one call, and that
    /// operand is appended to, as it may be long.
    fn concatenation(&mut self, mut expr: &'a Expr) -> Value {
        let mut rest = Vec::new();
        while let (ExprKind::Binary(BinaryOp::Add, left, right), None) =
            (&expr.kind, self.scope.already(expr))
        {
            rest.push(&**right);
            expr = left;
        }
        rest.reverse();
        let halves = [self.value(expr), self.text(&rest)];
        self.runtime("ss_str_concat", &halves)
    }

    pub fn operate(&mut self, op: BinaryOp, ty: &Ty, a: Value, b: Value) -> Value {
        use BinaryOp::*;
        match (op, ty) {
            (Eq, _) => self.equal(ty, a, b),
            (Ne, _) => {
                let equal = self.equal(ty, a, b);
                self.not(equal)
            }
            (Lt, _) => self.ordered(Binary::Lt, ty, [a, b], false),
            (Le, _) => self.ordered(Binary::Le, ty, [a, b], false),
            (Gt, _) => self.ordered(Binary::Lt, ty, [a, b], true),
            (Ge, _) => self.ordered(Binary::Le, ty, [a, b], true),
            (Add, Ty::Int) => self.checked(Binary::Add, a, b),
            (Sub, Ty::Int) => self.checked(Binary::Sub, a, b),
            (Mul, Ty::Int) => self.checked(Binary::Mul, a, b),
            (Add, Ty::F64) => self.binary(Binary::FloatAdd, a, b),
            (Sub, Ty::F64) => self.binary(Binary::FloatSub, a, b),
            (Mul, Ty::F64) => self.binary(Binary::FloatMul, a, b),
            (Div, Ty::F64) => self.binary(Binary::FloatDiv, a, b),
            (Rem, Ty::F64) => self.runtime("ss_f64_fmod", &[a, b]),
            (Pow, Ty::F64) => self.runtime("ss_f64_pow", &[a, b]),
            (Div, Ty::Int) => self.divide(Binary::Div, a, b),
            (Rem, _) => self.divide(Binary::Rem, a, b),
            (Pow, _) if b == Value::Int(2) => self.checked(Binary::Mul, a, a),
            (Pow, _) => self.runtime("ss_int_pow", &[a, b]),
            (Add, Ty::Str) => self.runtime("ss_str_concat", &[a, b]),
            (Add, _) if library_kind(ty) == Some(abi::Kind::List) => {
                self.runtime("ss_list_concat", &[a, b])
            }
            (Add, _) => self.builtin_method("Add", "add", ty, &[a, b]),
            (Sub, _) => self.builtin_method("Sub", "sub", ty, &[a, b]),
            (Mul, _) => self.builtin_method("Mul", "mul", ty, &[a, b]),
            (Div, _) => self.builtin_method("Div", "div", ty, &[a, b]),
            (And | Or, _) => unreachable!("connectives are lowered from their expressions"),
        }
    }

    fn divide(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let nonzero = self.binary(Binary::Ne, b, ZERO);
        self.check(CheckKind::Division, nonzero, |this| {
            this.runtime_trap("ss_trap_division", &[])
        });
        if !matches!(b, Value::Int(0..)) {
            let not_least = self.binary(Binary::Ne, a, Value::Int(i64::MIN));
            let not_minus_one = self.binary(Binary::Ne, b, Value::Int(-1));
            let fits = self.binary(Binary::Or, not_least, not_minus_one);
            self.check(CheckKind::Overflow, fits, |this| {
                this.runtime_trap("ss_trap_overflow", &[])
            });
        }
        self.binary(op, a, b)
    }

    pub fn negate(&mut self, ty: &Ty, value: Value) -> Value {
        match (ty, value) {
            (Ty::Int, _) => self.checked(Binary::Sub, ZERO, value),
            (Ty::F64, Value::Float(bits)) => Value::Float((-f64::from_bits(bits)).to_bits()),
            (Ty::F64, _) => self.compute(Kind::Float, Op::Unary(Unary::FloatNegate, value)),
            _ => self.builtin_method("Neg", "neg", ty, &[value]),
        }
    }

    fn ordering(&self, ty: &Ty) -> Ordering {
        match (ty.bare(), library_kind(ty)) {
            (Ty::Int | Ty::Bool | Ty::Unit, _)
            | (_, Some(abi::Kind::Time | abi::Kind::Duration)) => Ordering::Words,
            (Ty::F64, _) => Ordering::Floats,
            (Ty::Str, _) => Ordering::Strings,
            (Ty::Named(name, _), _) => match self.world.wrapped(name).map(Ty::bare) {
                Some(inner @ (Ty::Int | Ty::F64 | Ty::Str)) => self.ordering(inner),
                None if self.world.layout(name).boxed == 0 => Ordering::Tags,
                _ => Ordering::ByDescriptor,
            },
            _ => Ordering::ByDescriptor,
        }
    }

    /// `a == b`, which uses written impls.
    pub fn equal(&mut self, ty: &Ty, a: Value, b: Value) -> Value {
        if self.world.builtin_impl("Eq", ty).is_some() {
            return self.call_method(
                &builtin_name("Eq"),
                "eq",
                std::slice::from_ref(ty),
                &[a, b],
                &[],
            );
        }
        // `none` and a variant without fields are equal to nothing but the same word.
        let is_sum = matches!(ty, Ty::Named(name, _) if self.world.wrapped(name).is_none())
            || library_kind(ty) == Some(abi::Kind::Opt);
        let against_bare = is_sum && [a, b].iter().any(|side| matches!(side, Value::Int(_)));
        match self.ordering(ty) {
            Ordering::Floats => self.binary(Binary::FloatEq, a, b),
            Ordering::Strings => self.runtime("ss_str_equal", &[a, b]),
            Ordering::ByDescriptor if !against_bare => {
                let descriptor = self.descriptor(ty);
                self.runtime("ss_equal", &[a, b, descriptor])
            }
            _ => self.binary(Binary::Eq, a, b),
        }
    }

    /// `a < b` or `a <= b`, or the `reversed` relation, which uses a written impl.
    fn ordered(&mut self, op: Binary, ty: &Ty, [a, b]: [Value; 2], reversed: bool) -> Value {
        if matches!(ty, Ty::Param(_)) || self.world.builtin_impl("Ord", ty).is_some() {
            let sign = self.builtin_method("Ord", "cmp", ty, &[a, b]);
            return if reversed {
                self.binary(op, ZERO, sign)
            } else {
                self.binary(op, sign, ZERO)
            };
        }
        if reversed {
            self.structural_order(op, ty, b, a)
        } else {
            self.structural_order(op, ty, a, b)
        }
    }

    /// `Lt` or `Le` in the order that all data has.
    pub fn structural_order(&mut self, op: Binary, ty: &Ty, a: Value, b: Value) -> Value {
        let sign = match self.ordering(ty) {
            Ordering::Words => return self.binary(op, a, b),
            Ordering::Floats => {
                return self.binary(
                    if op == Binary::Lt {
                        Binary::FloatLt
                    } else {
                        Binary::FloatLe
                    },
                    a,
                    b,
                );
            }
            Ordering::Strings => self.runtime("ss_str_compare", &[a, b]),
            Ordering::Tags | Ordering::ByDescriptor => {
                let descriptor = self.descriptor(ty);
                self.runtime("ss_compare", &[a, b, descriptor])
            }
        };
        self.binary(Binary::Lt, sign, if op == Binary::Lt { ZERO } else { ONE })
    }
}

/// The type of both operands. One that never gives a value, such as `raise`, may not say.
pub(super) fn operand_type<'t>(left: &'t Expr, right: &'t Expr) -> &'t Ty {
    if left.ty == Ty::Unit {
        &right.ty
    } else {
        &left.ty
    }
}
