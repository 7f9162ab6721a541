//! `Ratio`: a fraction in lowest terms, with a positive denominator.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::big::{Big, multiply, power, ss_big_abs, ss_big_div, ss_big_neg, ss_big_sign};
use super::decimal::{Dec, valid_scale};
use super::{divide_to_even, nonzero, parse_digits, parse_signed};
use crate::text::Str;
use crate::value::{F64, W, field, object, opt};

/// The address of `[num, den]`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Ratio(W);

impl Ratio {
    pub fn from_word(word: W) -> Ratio {
        Ratio(word)
    }

    pub fn word(self) -> W {
        self.0
    }

    fn of(num: Big, den: Big) -> Ratio {
        Ratio(object([num.word(), den.word()]))
    }

    fn new(number: BigRational) -> Ratio {
        Ratio::of(Big::new(number.numer()), Big::new(number.denom()))
    }

    fn reduced(num: BigInt, den: BigInt) -> Ratio {
        Ratio::new(BigRational::new(num, nonzero(den)))
    }

    fn num(self) -> Big {
        Big::from_word(field(self.0, 0))
    }

    fn den(self) -> Big {
        Big::from_word(field(self.0, 1))
    }

    fn get(self) -> BigRational {
        BigRational::new_raw(self.num().get(), self.den().get())
    }

    /// Both numerators over the product of the denominators.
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
    let parts = parse_signed(num).zip(parse_digits(den).filter(|den| !den.is_zero()));
    opt(parts.map(|(num, den)| Ratio::reduced(num, den).0))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_ratio_add(a: Ratio, b: Ratio) -> Ratio {
    Ratio::new(a.get() + b.get())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_ratio_sub(a: Ratio, b: Ratio) -> Ratio {
    Ratio::new(a.get() - b.get())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_ratio_mul(a: Ratio, b: Ratio) -> Ratio {
    Ratio::reduced(
        multiply(&a.num().get(), &b.num().get()),
        multiply(&a.den().get(), &b.den().get()),
    )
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
    let num = nonzero(a.num().get());
    Ratio::new(BigRational::new_raw(
        a.den().get() * num.signum(),
        num.abs(),
    ))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_ratio_pow(base: Ratio, exponent: W) -> Ratio {
    let base = if exponent < 0 {
        ss_ratio_inv(base)
    } else {
        base
    };
    let raised = |part: Big| Big::new(&power(&part.get(), exponent.unsigned_abs()));
    Ratio::of(raised(base.num()), raised(base.den()))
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
