//! The rows of `Complex`.

use crate::builtin::{Builtin, GLOBAL, call};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "complex(re: F64, im: F64) -> Complex", "ss_complex")
        .doc("The number with these real and imaginary parts."),
    call(GLOBAL, "polar(r: F64, theta: F64) -> Complex", "ss_polar")
        .doc("The number with this length and this angle in radians."),
    call("Complex", "add(w: Complex) -> Complex", "ss_complex_add")
        .doc("The sum."),
    call("Complex", "sub(w: Complex) -> Complex", "ss_complex_sub")
        .doc("The difference."),
    call("Complex", "mul(w: Complex) -> Complex", "ss_complex_mul")
        .doc("The product."),
    call("Complex", "div(w: Complex) -> Complex", "ss_complex_div")
        .doc("The quotient."),
    call("Complex", "pow(w: Complex) -> Complex", "ss_complex_pow")
        .doc("The principal value of this number raised to `w`."),
    call("Complex", "scale(k: F64) -> Complex", "ss_complex_scale")
        .doc("Both parts multiplied by `k`."),
    call("Complex", "neg() -> Complex", "ss_complex_neg")
        .doc("Both parts with the opposite sign."),
    call("Complex", "conj() -> Complex", "ss_complex_conj")
        .doc("The imaginary part with the opposite sign."),
    call("Complex", "abs() -> F64", "ss_complex_abs")
        .doc("The distance from zero."),
    call("Complex", "arg() -> F64", "ss_complex_arg")
        .doc("The angle in radians, from minus pi to pi."),
    call("Complex", "norm() -> F64", "ss_complex_norm")
        .doc("The square of the distance from zero."),
    call("Complex", "exp() -> Complex", "ss_complex_exp")
        .doc("The exponential."),
    call("Complex", "ln() -> Complex", "ss_complex_ln")
        .doc("The principal natural logarithm."),
    call("Complex", "sqrt() -> Complex", "ss_complex_sqrt")
        .doc("The principal square root."),
    call("Complex", "sin() -> Complex", "ss_complex_sin")
        .doc("The sine."),
    call("Complex", "asin() -> Complex", "ss_complex_asin")
        .doc("The principal inverse sine."),
    call("Complex", "sinh() -> Complex", "ss_complex_sinh")
        .doc("The hyperbolic sine."),
    call("Complex", "asinh() -> Complex", "ss_complex_asinh")
        .doc("The principal inverse hyperbolic sine."),
    call("Complex", "cos() -> Complex", "ss_complex_cos")
        .doc("The cosine."),
    call("Complex", "acos() -> Complex", "ss_complex_acos")
        .doc("The principal inverse cosine."),
    call("Complex", "cosh() -> Complex", "ss_complex_cosh")
        .doc("The hyperbolic cosine."),
    call("Complex", "acosh() -> Complex", "ss_complex_acosh")
        .doc("The principal inverse hyperbolic cosine."),
    call("Complex", "tan() -> Complex", "ss_complex_tan")
        .doc("The tangent."),
    call("Complex", "atan() -> Complex", "ss_complex_atan")
        .doc("The principal inverse tangent."),
    call("Complex", "tanh() -> Complex", "ss_complex_tanh")
        .doc("The hyperbolic tangent."),
    call("Complex", "atanh() -> Complex", "ss_complex_atanh")
        .doc("The principal inverse hyperbolic tangent."),
];
