//! The rows of `BigInt`, `Dec` and `Ratio`.

use crate::builtin::{Builtin, GLOBAL, call};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "big(n: Int) -> BigInt", "ss_big")
        .doc("The integer `n` as a `BigInt`."),
    call(GLOBAL, "parse_big(s: Str) -> Opt[BigInt]", "ss_parse_big")
        .doc("Reads a signed decimal integer of any length, ignoring blanks around it, or gives `none`."),
    call("BigInt", "add(b: BigInt) -> BigInt", "ss_big_add")
        .doc("The exact sum, as `+` gives."),
    call("BigInt", "sub(b: BigInt) -> BigInt", "ss_big_sub")
        .doc("The exact difference, as `-` gives."),
    call("BigInt", "mul(b: BigInt) -> BigInt", "ss_big_mul")
        .doc("The exact product, as `*` gives."),
    call("BigInt", "div(b: BigInt) -> BigInt", "ss_big_div")
        .doc("The quotient, rounded toward zero; traps if `b` is zero."),
    call("BigInt", "rem(b: BigInt) -> BigInt", "ss_big_rem")
        .doc("The remainder of `div`, which has the sign of this number; traps if `b` is zero."),
    call("BigInt", "divmod(b: BigInt) -> (BigInt, BigInt)", "ss_big_divmod")
        .doc("The results of `div` and `rem` together; traps if `b` is zero."),
    call("BigInt", "pow(e: Int) -> BigInt", "ss_big_pow")
        .doc("This number to the power `e`; traps if `e` is negative."),
    call("BigInt", "neg() -> BigInt", "ss_big_neg")
        .doc("The number with the opposite sign."),
    call("BigInt", "abs() -> BigInt", "ss_big_abs")
        .doc("The number without its sign."),
    call("BigInt", "sign() -> Int", "ss_big_sign")
        .doc("-1 for a negative number, 0 for zero and 1 for a positive number."),
    call("BigInt", "to_f64() -> F64", "ss_big_to_f64")
        .doc("The value as an `F64`, which may lose digits."),
    call("BigInt", "to_int() -> Opt[Int]", "ss_big_to_int")
        .doc("The value as an `Int`, or `none` if it needs more than 64 bits."),
    call("BigInt", "to_dec() -> Dec", "ss_big_to_dec")
        .doc("The same value as a `Dec` with no decimals."),

    call(GLOBAL, "decimal(s: Str) -> Opt[Dec]", "ss_decimal")
        .doc("Reads a number such as `-12.50`, keeping as many decimals as are written, or gives `none`."),
    call("Dec", "add(b: Dec) -> Dec", "ss_dec_add")
        .doc("The exact sum, with the larger of the two scales."),
    call("Dec", "sub(b: Dec) -> Dec", "ss_dec_sub")
        .doc("The exact difference, with the larger of the two scales."),
    call("Dec", "mul(b: Dec) -> Dec", "ss_dec_mul")
        .doc("The exact product, whose scale is the two scales added."),
    call("Dec", "div(b: Dec, scale: Int) -> Dec", "ss_dec_div")
        .doc("The quotient to `scale` decimals, with a tie going to the even digit; traps if `b` is zero."),
    call("Dec", "round(scale: Int) -> Dec", "ss_dec_round")
        .doc("The value to exactly `scale` decimals, from 0 to 10000, with a tie going to the even digit."),
    call("Dec", "scale() -> Int", "ss_dec_scale")
        .doc("How many digits stand after the point."),
    call("Dec", "neg() -> Dec", "ss_dec_neg")
        .doc("The number with the opposite sign."),
    call("Dec", "abs() -> Dec", "ss_dec_abs")
        .doc("The number without its sign."),
    call("Dec", "sign() -> Int", "ss_dec_sign")
        .doc("-1 for a negative number, 0 for zero and 1 for a positive number."),
    call("Dec", "to_f64() -> F64", "ss_dec_to_f64")
        .doc("The value as an `F64`, which may lose digits."),

    call(GLOBAL, "ratio(n: Int, d: Int) -> Ratio", "ss_ratio")
        .doc("The fraction `n / d` in lowest terms; traps if `d` is zero."),
    call(GLOBAL, "ratio_big(n: BigInt, d: BigInt) -> Ratio", "ss_ratio_big")
        .doc("The fraction `n / d` in lowest terms; traps if `d` is zero."),
    call(GLOBAL, "parse_ratio(s: Str) -> Opt[Ratio]", "ss_parse_ratio")
        .doc("Reads an integer or a fraction such as `-3/4`, or gives `none`."),
    call("Ratio", "add(b: Ratio) -> Ratio", "ss_ratio_add")
        .doc("The exact sum, as `+` gives."),
    call("Ratio", "sub(b: Ratio) -> Ratio", "ss_ratio_sub")
        .doc("The exact difference, as `-` gives."),
    call("Ratio", "mul(b: Ratio) -> Ratio", "ss_ratio_mul")
        .doc("The exact product, as `*` gives."),
    call("Ratio", "div(b: Ratio) -> Ratio", "ss_ratio_div")
        .doc("The exact quotient, as `/` gives; traps if `b` is zero."),
    call("Ratio", "neg() -> Ratio", "ss_ratio_neg")
        .doc("The number with the opposite sign."),
    call("Ratio", "abs() -> Ratio", "ss_ratio_abs")
        .doc("The number without its sign."),
    call("Ratio", "sign() -> Int", "ss_ratio_sign")
        .doc("-1 for a negative number, 0 for zero and 1 for a positive number."),
    call("Ratio", "to_f64() -> F64", "ss_ratio_to_f64")
        .doc("The `F64` that is closest to this number."),
    call("Ratio", "inv() -> Ratio", "ss_ratio_inv")
        .doc("One divided by this fraction; traps on zero."),
    call("Ratio", "pow(e: Int) -> Ratio", "ss_ratio_pow")
        .doc("This fraction to the power `e`, which may be negative unless the fraction is zero."),
    call("Ratio", "floor() -> BigInt", "ss_ratio_floor")
        .doc("The greatest integer that is not above the fraction."),
    call("Ratio", "ceil() -> BigInt", "ss_ratio_ceil")
        .doc("The least integer that is not below the fraction."),
    call("Ratio", "trunc() -> BigInt", "ss_ratio_trunc")
        .doc("The whole part of the fraction, rounded toward zero."),
    call("Ratio", "round() -> BigInt", "ss_ratio_round")
        .doc("The nearest integer, with a tie going to the even one."),
    call("Ratio", "is_int() -> Bool", "ss_ratio_is_int")
        .doc("Whether the denominator is 1."),
    call("Ratio", "to_dec(scale: Int) -> Dec", "ss_ratio_to_dec")
        .doc("The value to exactly `scale` decimals, from 0 to 10000, with a tie going to the even digit."),
];
