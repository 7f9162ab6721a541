//! `Dec`: a big integer, and how many of its digits follow the point.

use std::cmp::Ordering;
use std::f64::consts::LOG2_10;

use num_bigint::BigInt;

use super::big::{Big, multiply, ss_big_abs, ss_big_neg, ss_big_sign};
use super::limit::{self, log2};
use super::numeral::Numeral;
use super::{divide_to_even, nonzero};
use crate::machine::trap::trap;
use crate::memory;
use crate::values::{F64, Str, W, opt};

const MAX_SCALE: W = 10_000;

struct Parts {
    digits: Big,
    scale: W,
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Dec(&'static Parts);

pub(super) fn valid_scale(scale: W) -> W {
    if (0..=MAX_SCALE).contains(&scale) {
        scale
    } else {
        trap("decimal scale must be in 0..=10000")
    }
}

fn ten_to(exponent: W) -> BigInt {
    BigInt::from(10).pow(exponent as u32)
}

impl Dec {
    /// # Safety
    /// `word` is a `Dec`.
    pub unsafe fn from_word(word: W) -> Dec {
        // SAFETY: a `Dec` points to its parts.
        Dec(unsafe { &*(word as *const Parts) })
    }

    pub fn word(self) -> W {
        std::ptr::from_ref(self.0) as W
    }

    fn new(digits: Big, scale: W) -> Dec {
        Dec(memory::boxed(Parts { digits, scale }))
    }

    /// `dividend / divisor`, rounded to a valid `scale`.
    pub(super) fn quotient(dividend: &BigInt, divisor: BigInt, scale: W) -> Dec {
        let (divisor, unit) = (nonzero(divisor), ten_to(scale));
        limit::check(log2(dividend) + log2(&unit) - log2(&divisor));
        Dec::new(
            Big::new(&divide_to_even(&(dividend * unit), &divisor)),
            scale,
        )
    }

    /// Never traps: a number past the limit is `None`.
    pub fn parse(text: &str) -> Option<Dec> {
        Dec::parse_if(text, |digits| limit::fits(digits.log2()))
    }

    fn parse_if(text: &str, accept: fn(&Numeral) -> bool) -> Option<Dec> {
        let text = text.trim();
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let has_both_sides =
            whole.ends_with(|last: char| last.is_ascii_digit()) && !text.ends_with('.');
        let scale =
            Some(fraction.len() as W).filter(|&scale| scale <= MAX_SCALE && has_both_sides)?;
        let digits = [whole, fraction].concat();
        let digits = Numeral::signed(&digits).filter(accept)?;
        Some(Dec::new(Big::new(&digits.value()), scale))
    }

    pub fn digits(self) -> Big {
        self.0.digits
    }

    pub fn scale(self) -> W {
        self.0.scale
    }

    /// The digits of both at the larger of their scales, and that scale.
    fn aligned(self, other: Dec, multiply: fn(&BigInt, &BigInt) -> BigInt) -> (BigInt, BigInt, W) {
        let scale = self.scale().max(other.scale());
        let [a, b] = [self, other].map(|number| match scale - number.scale() {
            0 => number.digits().get(),
            more => multiply(&number.digits().get(), &ten_to(more)),
        });
        (a, b, scale)
    }

    pub fn compare(self, other: Dec) -> Ordering {
        let (a, b, _) = self.aligned(other, |a, b| a * b);
        a.cmp(&b).then(self.scale().cmp(&other.scale()))
    }

    pub fn text(self) -> String {
        let scale = self.scale() as usize;
        let mut text = format!(
            "{:0>width$}",
            self.digits().get().magnitude().to_string(),
            width = scale + 1
        );
        if scale > 0 {
            text.insert(text.len() - scale, '.');
        }
        if ss_dec_sign(self) < 0 {
            text.insert(0, '-');
        }
        text
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_decimal(text: Str) -> W {
    opt(Dec::parse_if(text.as_str(), |_| true).map(Dec::word))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_big_to_dec(number: Big) -> Dec {
    Dec::new(number, 0)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_dec_add(a: Dec, b: Dec) -> Dec {
    let (a, b, scale) = a.aligned(b, multiply);
    Dec::new(Big::new(&(a + b)), scale)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_dec_sub(a: Dec, b: Dec) -> Dec {
    let (a, b, scale) = a.aligned(b, multiply);
    Dec::new(Big::new(&(a - b)), scale)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_dec_mul(a: Dec, b: Dec) -> Dec {
    let scale = valid_scale(a.scale() + b.scale());
    Dec::new(
        Big::new(&multiply(&a.digits().get(), &b.digits().get())),
        scale,
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_dec_div(a: Dec, b: Dec, scale: W) -> Dec {
    let scale = valid_scale(scale);
    let (a, b, _) = a.aligned(b, |a, b| a * b);
    Dec::quotient(&a, b, scale)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_dec_round(a: Dec, scale: W) -> Dec {
    Dec::quotient(&a.digits().get(), ten_to(a.scale()), valid_scale(scale))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_dec_scale(a: Dec) -> W {
    a.scale()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_dec_neg(a: Dec) -> Dec {
    Dec::new(ss_big_neg(a.digits()), a.scale())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_dec_abs(a: Dec) -> Dec {
    Dec::new(ss_big_abs(a.digits()), a.scale())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_dec_sign(a: Dec) -> W {
    ss_big_sign(a.digits())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_dec_to_f64(a: Dec) -> F64 {
    // Writing out a number that is far past every float would take long.
    if log2(&a.digits().get()) - a.scale() as f64 * LOG2_10 > f64::from(f64::MAX_EXP + 1) {
        return F64::new(ss_dec_sign(a) as f64 * f64::INFINITY);
    }
    F64::new(
        a.text()
            .parse()
            .expect("a decimal is written as a float is"),
    )
}
