//! `Complex`. Its transcendental functions are the C library's, which mind the signs of zeros.

use crate::memory;
use crate::values::F64;

/// Generated code reads these as the fields of a record. On the 64-bit targets it is also passed as
/// C's `double complex` is.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Complex {
    re: f64,
    im: f64,
}

const ZERO: Complex = Complex { re: 0.0, im: 0.0 };

fn complex(re: f64, im: f64) -> &'static Complex {
    memory::boxed(Complex { re, im })
}

macro_rules! from_libm {
    ($($symbol:ident = $function:ident;)*) => {
        // SAFETY: C99 declares each so, and for any argument.
        unsafe extern "C" {
            $(safe fn $function(z: Complex) -> Complex;)*
        }
        $(
            #[unsafe(no_mangle)]
            pub extern "C" fn $symbol(z: &Complex) -> &'static Complex {
                memory::boxed($function(*z))
            }
        )*
    };
}

from_libm! {
    ss_complex_exp = cexp;
    ss_complex_ln = clog;
    ss_complex_sqrt = csqrt;
    ss_complex_sin = csin;
    ss_complex_asin = casin;
    ss_complex_sinh = csinh;
    ss_complex_asinh = casinh;
    ss_complex_cos = ccos;
    ss_complex_acos = cacos;
    ss_complex_cosh = ccosh;
    ss_complex_acosh = cacosh;
    ss_complex_tan = ctan;
    ss_complex_atan = catan;
    ss_complex_tanh = ctanh;
    ss_complex_atanh = catanh;
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_complex(re: F64, im: F64) -> &'static Complex {
    complex(re.get(), im.get())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_polar(length: F64, angle: F64) -> &'static Complex {
    complex(
        length.get() * angle.get().cos(),
        length.get() * angle.get().sin(),
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_complex_add(z: &Complex, w: &Complex) -> &'static Complex {
    complex(z.re + w.re, z.im + w.im)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_complex_sub(z: &Complex, w: &Complex) -> &'static Complex {
    complex(z.re - w.re, z.im - w.im)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_complex_mul(z: &Complex, w: &Complex) -> &'static Complex {
    complex(z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re)
}

/// Smith's method, which does not square the divisor's parts and so overflows less.
#[unsafe(no_mangle)]
pub extern "C" fn ss_complex_div(z: &Complex, w: &Complex) -> &'static Complex {
    if w.re.abs() >= w.im.abs() {
        let ratio = w.im / w.re;
        let scale = w.re + w.im * ratio;
        complex((z.re + z.im * ratio) / scale, (z.im - z.re * ratio) / scale)
    } else {
        let ratio = w.re / w.im;
        let scale = w.re * ratio + w.im;
        complex((z.re * ratio + z.im) / scale, (z.im * ratio - z.re) / scale)
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_complex_pow(z: &Complex, w: &Complex) -> &'static Complex {
    match () {
        _ if *w == ZERO => complex(1.0, 0.0),
        _ if *z == ZERO && w.re > 0.0 => &ZERO,
        _ => ss_complex_exp(ss_complex_mul(w, &clog(*z))),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_complex_scale(z: &Complex, factor: F64) -> &'static Complex {
    complex(z.re * factor.get(), z.im * factor.get())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_complex_neg(z: &Complex) -> &'static Complex {
    complex(-z.re, -z.im)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_complex_conj(z: &Complex) -> &'static Complex {
    complex(z.re, -z.im)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_complex_abs(z: &Complex) -> F64 {
    F64::new(z.re.hypot(z.im))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_complex_arg(z: &Complex) -> F64 {
    F64::new(z.im.atan2(z.re))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_complex_norm(z: &Complex) -> F64 {
    F64::new(z.re * z.re + z.im * z.im)
}
