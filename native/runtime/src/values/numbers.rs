//! The methods of `Int` and `F64` that generated code does not write out.

use crate::machine::trap::{ss_trap_overflow, trap};
use crate::values::{F64, W, opt};

/// Exports functions of integers, one to a line.
macro_rules! of_ints {
    ($($symbol:ident($($argument:ident),*) = $result:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $symbol($($argument: W),*) -> W {
            $result
        }
    )*};
}

/// Exports functions of floats, one to a line.
macro_rules! of_floats {
    ($($symbol:ident($($argument:ident),*) = $result:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $symbol($($argument: F64),*) -> W {
            $(let $argument = $argument.get();)*
            $result
        }
    )*};
}

/// Exports functions of the C math library, whose results the language adopts.
macro_rules! from_libm {
    ($($symbol:ident = $function:ident($($argument:ident),*);)*) => {$(
        unsafe extern "C" {
            safe fn $function($($argument: f64),*) -> f64;
        }
        of_floats! { $symbol($($argument),*) = F64::new($function($($argument),*)).0; }
    )*};
}

of_ints! {
    ss_int_gcd(a, b) = or_overflow(gcd(a, b).try_into().ok());
    ss_int_lcm(a, b) = or_overflow(lcm(a, b));
    ss_int_pow(base, exponent) = or_overflow(power(base, exponent));
    ss_int_rotl(a, n) = a.rotate_left(n as u32);
    ss_int_rotr(a, n) = a.rotate_right(n as u32);
    ss_int_popcount(a) = a.count_ones().into();
    ss_int_clz(a) = a.leading_zeros().into();
    ss_int_ctz(a) = a.trailing_zeros().into();
    ss_int_byteswap(a) = a.swap_bytes();
    ss_int_checked_add(a, b) = opt(a.checked_add(b));
    ss_int_checked_sub(a, b) = opt(a.checked_sub(b));
    ss_int_checked_mul(a, b) = opt(a.checked_mul(b));
    ss_int_checked_div(a, b) = opt(a.checked_div(b));
    ss_int_saturating_add(a, b) = a.saturating_add(b);
    ss_int_saturating_sub(a, b) = a.saturating_sub(b);
    ss_int_saturating_mul(a, b) = a.saturating_mul(b);
}

of_floats! {
    ss_pi() = F64::new(std::f64::consts::PI).0;
    ss_euler() = F64::new(std::f64::consts::E).0;
    ss_inf() = F64::new(f64::INFINITY).0;
    ss_nan() = F64::new(f64::NAN).0;
    // The sign of a NaN depends on whether the compiler or the processor computed it.
    ss_f64_copysign(x, y) = F64::new(if y.is_nan() { x.abs() } else { x.copysign(y) }).0;
    ss_f64_is_nan(x) = x.is_nan().into();
    ss_f64_is_inf(x) = x.is_infinite().into();
    ss_f64_is_finite(x) = x.is_finite().into();
    ss_f64_checked_round(x) = opt(whole(x.round()));
    ss_f64_checked_floor(x) = opt(whole(x.floor()));
    ss_f64_checked_ceil(x) = opt(whole(x.ceil()));
    ss_f64_checked_trunc(x) = opt(whole(x.trunc()));
}

from_libm! {
    ss_f64_cbrt = cbrt(x);
    ss_f64_exp = exp(x);
    ss_f64_exp2 = exp2(x);
    ss_f64_expm1 = expm1(x);
    ss_f64_ln = log(x);
    ss_f64_log2 = log2(x);
    ss_f64_log10 = log10(x);
    ss_f64_log1p = log1p(x);
    ss_f64_sin = sin(x);
    ss_f64_cos = cos(x);
    ss_f64_tan = tan(x);
    ss_f64_asin = asin(x);
    ss_f64_acos = acos(x);
    ss_f64_atan = atan(x);
    ss_f64_sinh = sinh(x);
    ss_f64_cosh = cosh(x);
    ss_f64_tanh = tanh(x);
    ss_f64_asinh = asinh(x);
    ss_f64_acosh = acosh(x);
    ss_f64_atanh = atanh(x);
    ss_f64_erf = erf(x);
    ss_f64_erfc = erfc(x);
    ss_f64_gamma = tgamma(x);
    ss_f64_lgamma = lgamma(x);
    ss_f64_atan2 = atan2(y, x);
    ss_f64_pow = pow(x, y);
    ss_f64_hypot = hypot(x, y);
    ss_f64_fmod = fmod(x, y);
    ss_f64_remainder = remainder(x, y);
    ss_f64_nextafter = nextafter(x, y);
    ss_f64_fdim = fdim(x, y);
    ss_f64_fma = fma(x, y, z);
}

fn or_overflow(result: Option<W>) -> W {
    result.unwrap_or_else(|| ss_trap_overflow())
}

fn gcd(a: W, b: W) -> u64 {
    let (mut a, mut b) = (a.unsigned_abs(), b.unsigned_abs());
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

fn lcm(a: W, b: W) -> Option<W> {
    let reduced = a.unsigned_abs().checked_div(gcd(a, b)).unwrap_or(0);
    reduced.checked_mul(b.unsigned_abs())?.try_into().ok()
}

fn power(base: W, exponent: W) -> Option<W> {
    if exponent < 0 {
        trap("negative exponent");
    }
    base.checked_pow(exponent.try_into().ok()?)
}

/// A whole float as an `Int`, if it is in range.
fn whole(number: f64) -> Option<W> {
    (W::MIN as f64..-(W::MIN as f64))
        .contains(&number)
        .then_some(number as W)
}
