//! `Ratio`: a fraction in lowest terms, with a positive denominator.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Pow, Signed, ToPrimitive, Zero};

use super::big::{Big, ss_big_abs, ss_big_div, ss_big_neg, ss_big_sign};
use super::decimal::{Dec, valid_scale};
use super::limit::{self, log2};
use super::numeral::Numeral;
use super::{divide_to_even, nonzero};
use crate::memory;
use crate::values::{F64, Str, W, opt};

/// The greatest common divisor. That of `num_bigint` removes one bit a step, which is quadratic
/// even where one number is small, so Euclid's method comes first.
fn gcd(a: &BigInt, b: &BigInt) -> BigInt {
    const LONG_BITS: u64 = 4096;
    if a.bits().max(b.bits()) <= LONG_BITS {
        return a.gcd(b);
    }
    let (mut a, mut b) = (a.clone(), b.clone());
    while a.bits().max(b.bits()) > LONG_BITS && !b.is_zero() {
        a %= &b;
        std::mem::swap(&mut a, &mut b);
    }
    a.gcd(&b)
}

/// Generated code reads these as the fields of a record.
#[repr(C)]
struct Parts {
    num: Big,
    den: Big,
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Ratio(&'static Parts);

impl Ratio {
    /// # Safety
    /// `word` is a `Ratio`.
    pub unsafe fn from_word(word: W) -> Ratio {
        // SAFETY: a `Ratio` points to its parts.
        Ratio(unsafe { &*(word as *const Parts) })
    }

    pub fn word(self) -> W {
        std::ptr::from_ref(self.0) as W
    }

    fn of(num: Big, den: Big) -> Ratio {
        Ratio(memory::boxed(Parts { num, den }))
    }

    /// Of parts that have no common divisor.
    fn new(num: BigInt, den: BigInt) -> Ratio {
        let (num, den) = if den.is_negative() {
            (-num, -den)
        } else {
            (num, den)
        };
        Ratio::of(Big::new(&num), Big::new(&den))
    }

    fn reduced(num: BigInt, den: BigInt) -> Ratio {
        let den = nonzero(den);
        let common = gcd(&num, &den);
        Ratio::new(num / &common, den / &common)
    }

    fn parts(self) -> (BigInt, BigInt) {
        (self.num().get(), self.den().get())
    }

    /// `a/b + c/d`. Finding what `b` and `d` share can take as long as multiplying them, or longer,
    /// so the limit applies to the products with only their shared factors of 2 taken out.
    fn sum((a, b): (BigInt, BigInt), (c, d): (BigInt, BigInt)) -> Ratio {
        if b == d {
            return Ratio::reduced(a + c, b);
        }
        let shared_twos = b.trailing_zeros().min(d.trailing_zeros()).unwrap_or(0);
        for (x, y) in [(&a, &d), (&c, &b), (&b, &d)] {
            limit::check(log2(x) + log2(y) - shared_twos as f64);
        }
        let shared = gcd(&b, &d);
        let b = b / &shared;
        let num = a * (&d / &shared) + c * &b;
        let common = gcd(&num, &shared);
        Ratio::new(num / &common, b * (d / &common))
    }

    pub fn num(self) -> Big {
        self.0.num
    }

    pub fn den(self) -> Big {
        self.0.den
    }

    fn get(self) -> BigRational {
        BigRational::new_raw(self.num().get(), self.den().get())
    }

    /// The two numerators, once both fractions have the same denominator.
    fn crossed(self, other: Ratio) -> (BigInt, BigInt) {
        (
            self.num().get() * other.den().get(),
            other.num().get() * self.den().get(),
        )
    }

    pub fn compare(self, other: Ratio) -> Ordering {
        let (a, b) = self.crossed(other);
        a.cmp(&b)
    }

    pub fn text(self) -> String {
        self.get().to_string()
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_ratio(num: W, den: W) -> Ratio {
    Ratio::reduced(num.into(), den.into())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_ratio_big(num: Big, den: Big) -> Ratio {
    Ratio::reduced(num.get(), den.get())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_parse_ratio(text: Str) -> W {
    let text = text.as_str().trim();
    let (num, den) = text.split_once('/').unwrap_or((text, "1"));
    let parts = Numeral::signed(num).zip(Numeral::unsigned(den).filter(|den| !den.is_zero()));
    opt(parts.map(|(num, den)| {
        limit::check(num.log2().max(den.log2()));
        Ratio::reduced(num.value(), den.value()).word()
    }))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_ratio_add(a: Ratio, b: Ratio) -> Ratio {
    Ratio::sum(a.parts(), b.parts())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_ratio_sub(a: Ratio, b: Ratio) -> Ratio {
    let (num, den) = b.parts();
    Ratio::sum(a.parts(), (-num, den))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_ratio_mul(a: Ratio, b: Ratio) -> Ratio {
    let ((a_num, a_den), (b_num, b_den)) = (a.parts(), b.parts());
    limit::check_product(&a_num, &b_num);
    limit::check_product(&a_den, &b_den);
    Ratio::reduced(a_num * b_num, a_den * b_den)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_ratio_div(a: Ratio, b: Ratio) -> Ratio {
    ss_ratio_mul(a, ss_ratio_inv(b))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_ratio_neg(a: Ratio) -> Ratio {
    Ratio::of(ss_big_neg(a.num()), a.den())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_ratio_abs(a: Ratio) -> Ratio {
    Ratio::of(ss_big_abs(a.num()), a.den())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_ratio_inv(a: Ratio) -> Ratio {
    Ratio::new(a.den().get(), nonzero(a.num().get()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_ratio_pow(base: Ratio, exponent: W) -> Ratio {
    let base = if exponent < 0 {
        ss_ratio_inv(base)
    } else {
        base
    };
    let ((num, den), exponent) = (base.parts(), exponent.unsigned_abs());
    limit::check(log2(&num).max(log2(&den)) * exponent as f64);
    Ratio::new(Pow::pow(num, exponent), Pow::pow(den, exponent))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_ratio_floor(a: Ratio) -> Big {
    Big::new(&a.num().get().div_floor(&a.den().get()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_ratio_ceil(a: Ratio) -> Big {
    Big::new(&a.num().get().div_ceil(&a.den().get()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_ratio_trunc(a: Ratio) -> Big {
    ss_big_div(a.num(), a.den())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_ratio_round(a: Ratio) -> Big {
    Big::new(&divide_to_even(&a.num().get(), &a.den().get()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_ratio_sign(a: Ratio) -> W {
    ss_big_sign(a.num())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_ratio_is_int(a: Ratio) -> W {
    a.den().get().is_one().into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_ratio_to_f64(a: Ratio) -> F64 {
    F64::new(a.get().to_f64().unwrap_or(f64::NAN))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_ratio_to_dec(a: Ratio, scale: W) -> Dec {
    Dec::quotient(&a.num().get(), a.den().get(), valid_scale(scale))
}
