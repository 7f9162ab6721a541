//! The rows of `Int` and `F64`, and of the order of any value.

use crate::builtin::{Builtin, GLOBAL, Inline, call, inline};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    inline(GLOBAL, "min[A](a: A, b: A) -> A", Inline::Min)
        .doc("The lesser of two values of any one type, or `a` if they are equal."),
    inline(GLOBAL, "max[A](a: A, b: A) -> A", Inline::Max)
        .doc("The greater of two values of any one type, or `a` if they are equal."),
    inline(GLOBAL, "clamp[A](x: A, lo: A, hi: A) -> A", Inline::Clamp)
        .doc("`lo` if `x` is less than it, `hi` if `x` is greater than it, and otherwise `x`."),
    call(GLOBAL, "pi() -> F64", "ss_pi")
        .doc("The ratio of a circle's circumference to its diameter."),
    call(GLOBAL, "euler() -> F64", "ss_euler")
        .doc("The number e, the base of natural logarithms."),
    call(GLOBAL, "inf() -> F64", "ss_inf")
        .doc("Positive infinity."),
    call(GLOBAL, "nan() -> F64", "ss_nan")
        .doc("The value \"not a number\", which here equals itself and is greater than every number."),
    inline("Int", "abs() -> Int", Inline::IntAbs)
        .doc("The number without its sign; traps on the least `Int`."),
    inline("Int", "to_f64() -> F64", Inline::IntToF64)
        .doc("The `F64` that is closest to this number."),
    call("Int", "gcd(b: Int) -> Int", "ss_int_gcd")
        .doc("The greatest common divisor, which is never negative; traps if it does not fit."),
    call("Int", "lcm(b: Int) -> Int", "ss_int_lcm")
        .doc("The least common multiple, which is never negative; traps if it does not fit."),
    inline("Int", "band(b: Int) -> Int", Inline::BitAnd)
        .doc("The bits that are set in both numbers."),
    inline("Int", "bor(b: Int) -> Int", Inline::BitOr)
        .doc("The bits that are set in either number."),
    inline("Int", "bxor(b: Int) -> Int", Inline::BitXor)
        .doc("The bits that are set in just one of the two numbers."),
    inline("Int", "bnot() -> Int", Inline::BitNot)
        .doc("The number with every bit flipped."),
    inline("Int", "shl(n: Int) -> Int", Inline::Shl)
        .doc("The bits moved `n` places up, or 0 unless `n` is from 0 to 63."),
    inline("Int", "shr(n: Int) -> Int", Inline::Shr)
        .doc("The bits moved `n` places down with zeros coming in, or 0 unless `n` is from 0 to 63."),
    call("Int", "rotl(n: Int) -> Int", "ss_int_rotl")
        .doc("The bits moved `n` places up, with those that leave the top coming in at the bottom."),
    call("Int", "rotr(n: Int) -> Int", "ss_int_rotr")
        .doc("The bits moved `n` places down, with those that leave the bottom coming in at the top."),
    call("Int", "popcount() -> Int", "ss_int_popcount")
        .doc("How many of the 64 bits are set."),
    call("Int", "clz() -> Int", "ss_int_clz")
        .doc("How many zero bits stand above the highest set bit, or 64 for 0."),
    call("Int", "ctz() -> Int", "ss_int_ctz")
        .doc("How many zero bits stand below the lowest set bit, or 64 for 0."),
    call("Int", "byteswap() -> Int", "ss_int_byteswap")
        .doc("The number with the order of its eight bytes reversed."),
    inline("Int", "wrapping_add(b: Int) -> Int", Inline::WrappingAdd)
        .doc("The sum, which wraps around where `+` would trap."),
    inline("Int", "wrapping_sub(b: Int) -> Int", Inline::WrappingSub)
        .doc("The difference, which wraps around where `-` would trap."),
    inline("Int", "wrapping_mul(b: Int) -> Int", Inline::WrappingMul)
        .doc("The product, which wraps around where `*` would trap."),
    call("Int", "checked_add(b: Int) -> Opt[Int]", "ss_int_checked_add")
        .doc("The sum, or `none` if it overflows."),
    call("Int", "checked_sub(b: Int) -> Opt[Int]", "ss_int_checked_sub")
        .doc("The difference, or `none` if it overflows."),
    call("Int", "checked_mul(b: Int) -> Opt[Int]", "ss_int_checked_mul")
        .doc("The product, or `none` if it overflows."),
    call("Int", "checked_div(b: Int) -> Opt[Int]", "ss_int_checked_div")
        .doc("The quotient rounded toward zero, or `none` if `b` is 0 or the result overflows."),
    call("Int", "saturating_add(b: Int) -> Int", "ss_int_saturating_add")
        .doc("The sum, or the `Int` closest to it if it overflows."),
    call("Int", "saturating_sub(b: Int) -> Int", "ss_int_saturating_sub")
        .doc("The difference, or the `Int` closest to it if it overflows."),
    call("Int", "saturating_mul(b: Int) -> Int", "ss_int_saturating_mul")
        .doc("The product, or the `Int` closest to it if it overflows."),
    inline("F64", "round() -> Int", Inline::Round)
        .doc("The closest integer, with a half going away from zero; traps on NaN or if it does not fit."),
    inline("F64", "floor() -> Int", Inline::Floor)
        .doc("The greatest integer that is not above the number; traps on NaN or if it does not fit."),
    inline("F64", "ceil() -> Int", Inline::Ceil)
        .doc("The least integer that is not below the number; traps on NaN or if it does not fit."),
    inline("F64", "trunc() -> Int", Inline::Trunc)
        .doc("The number without its fraction; traps on NaN or if it does not fit."),
    call("F64", "checked_round() -> Opt[Int]", "ss_f64_checked_round")
        .doc("What `round` gives, or `none` where that would trap."),
    call("F64", "checked_floor() -> Opt[Int]", "ss_f64_checked_floor")
        .doc("What `floor` gives, or `none` where that would trap."),
    call("F64", "checked_ceil() -> Opt[Int]", "ss_f64_checked_ceil")
        .doc("What `ceil` gives, or `none` where that would trap."),
    call("F64", "checked_trunc() -> Opt[Int]", "ss_f64_checked_trunc")
        .doc("What `trunc` gives, or `none` where that would trap."),
    inline("F64", "abs() -> F64", Inline::FloatAbs)
        .doc("The number without its sign."),
    inline("F64", "sqrt() -> F64", Inline::Sqrt)
        .doc("The square root, or NaN for a number below zero."),
    call("F64", "is_nan() -> Bool", "ss_f64_is_nan")
        .doc("Whether the value is NaN."),
    call("F64", "is_inf() -> Bool", "ss_f64_is_inf")
        .doc("Whether the value is positive or negative infinity."),
    call("F64", "is_finite() -> Bool", "ss_f64_is_finite")
        .doc("Whether the value is neither NaN nor an infinity."),
    call("F64", "cbrt() -> F64", "ss_f64_cbrt")
        .doc("The cube root, which is negative for a negative number."),
    call("F64", "exp() -> F64", "ss_f64_exp")
        .doc("e to the power of this number."),
    call("F64", "exp2() -> F64", "ss_f64_exp2")
        .doc("2 to the power of this number."),
    call("F64", "expm1() -> F64", "ss_f64_expm1")
        .doc("One less than `exp`, without losing digits near zero."),
    call("F64", "ln() -> F64", "ss_f64_ln")
        .doc("The natural logarithm."),
    call("F64", "log2() -> F64", "ss_f64_log2")
        .doc("The logarithm to base 2."),
    call("F64", "log10() -> F64", "ss_f64_log10")
        .doc("The logarithm to base 10."),
    call("F64", "log1p() -> F64", "ss_f64_log1p")
        .doc("The natural logarithm of one more than this number, without losing digits near zero."),
    call("F64", "sin() -> F64", "ss_f64_sin")
        .doc("The sine of an angle in radians."),
    call("F64", "cos() -> F64", "ss_f64_cos")
        .doc("The cosine of an angle in radians."),
    call("F64", "tan() -> F64", "ss_f64_tan")
        .doc("The tangent of an angle in radians."),
    call("F64", "asin() -> F64", "ss_f64_asin")
        .doc("The angle in radians that has this sine, or NaN outside -1 to 1."),
    call("F64", "acos() -> F64", "ss_f64_acos")
        .doc("The angle in radians that has this cosine, or NaN outside -1 to 1."),
    call("F64", "atan() -> F64", "ss_f64_atan")
        .doc("The angle in radians that has this tangent."),
    call("F64", "sinh() -> F64", "ss_f64_sinh")
        .doc("The hyperbolic sine."),
    call("F64", "cosh() -> F64", "ss_f64_cosh")
        .doc("The hyperbolic cosine."),
    call("F64", "tanh() -> F64", "ss_f64_tanh")
        .doc("The hyperbolic tangent."),
    call("F64", "asinh() -> F64", "ss_f64_asinh")
        .doc("The inverse of `sinh`."),
    call("F64", "acosh() -> F64", "ss_f64_acosh")
        .doc("The inverse of `cosh`, or NaN below 1."),
    call("F64", "atanh() -> F64", "ss_f64_atanh")
        .doc("The inverse of `tanh`, or NaN outside -1 to 1."),
    call("F64", "erf() -> F64", "ss_f64_erf")
        .doc("The error function."),
    call("F64", "erfc() -> F64", "ss_f64_erfc")
        .doc("One minus the error function, without losing digits for large numbers."),
    call("F64", "gamma() -> F64", "ss_f64_gamma")
        .doc("The gamma function, which for a positive integer n is the factorial of n - 1."),
    call("F64", "lgamma() -> F64", "ss_f64_lgamma")
        .doc("The natural logarithm of the magnitude of `gamma`."),
    call("F64", "atan2(x: F64) -> F64", "ss_f64_atan2")
        .doc("The angle in radians, from -pi to pi, of the point whose y is this number and whose x is `x`."),
    call("F64", "pow(y: F64) -> F64", "ss_f64_pow")
        .doc("This number to the power `y`, as `**` gives."),
    call("F64", "hypot(y: F64) -> F64", "ss_f64_hypot")
        .doc("The distance from the origin to the point whose coordinates are this number and `y`."),
    call("F64", "fmod(y: F64) -> F64", "ss_f64_fmod")
        .doc("What is left after dividing by `y`, with the sign of this number, as `%` gives."),
    call("F64", "remainder(y: F64) -> F64", "ss_f64_remainder")
        .doc("This number minus the multiple of `y` that is closest to it."),
    call("F64", "copysign(y: F64) -> F64", "ss_f64_copysign")
        .doc("The magnitude of this number with the sign of `y`."),
    call("F64", "nextafter(y: F64) -> F64", "ss_f64_nextafter")
        .doc("The very next `F64` in the direction of `y`."),
    call("F64", "fdim(y: F64) -> F64", "ss_f64_fdim")
        .doc("How far this number is above `y`, or 0.0 if it is not above."),
    call("F64", "fma(y: F64, z: F64) -> F64", "ss_f64_fma")
        .doc("This number times `y` plus `z`, with a single rounding."),
];
