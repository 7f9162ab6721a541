//! `Dec`: a big integer, and how many of its digits follow the point.

use std::cmp::Ordering;

use num_bigint::BigInt;

use super::big::{Big, multiply, ss_big_abs, ss_big_neg, ss_big_sign};
use super::{divide_to_even, nonzero, parse_signed};
use crate::text::Str;
use crate::trap::trap;
use crate::value::{F64, W, field, object, opt};

const MAX_SCALE: W = 10_000;

/// The address of `[digits, scale]`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Dec(W);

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
    pub fn from_word(word: W) -> Dec {
        Dec(word)
    }

    pub fn word(self) -> W {
        self.0
    }

    fn new(digits: Big, scale: W) -> Dec {
        Dec(object([digits.word(), scale]))
    }

    /// `dividend / divisor`, rounded to a valid `scale`.
    pub(super) fn quotient(dividend: &BigInt, divisor: BigInt, scale: W) -> Dec {
        Dec::new(
            Big::new(&divide_to_even(
                &(dividend * ten_to(scale)),
                &nonzero(divisor),
            )),
            scale,
        )
    }

    pub fn parse(text: &str) -> Option<Dec> {
        let text = text.trim();
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let has_both_sides =
            whole.ends_with(|last: char| last.is_ascii_digit()) && !text.ends_with('.');
        let scale =
            Some(fraction.len() as W).filter(|&scale| scale <= MAX_SCALE && has_both_sides)?;
        Some(Dec::new(
            Big::new(&parse_signed(&[whole, fraction].concat())?),
            scale,
        ))
    }

    fn digits(self) -> Big {
        Big::from_word(field(self.0, 0))
    }

    fn scale(self) -> W {
        field(self.0, 1)
    }

    /// The digits of both at the larger of their scales, and that scale.
    fn aligned(self, other: Dec) -> (BigInt, BigInt, W) {
        let scale = self.scale().max(other.scale());
        let [a, b] =
            [self, other].map(|number| number.digits().get() * ten_to(scale - number.scale()));
        (a, b, scale)
    }

    pub fn compare(self, other: Dec) -> Ordering {
        let (a, b, _) = self.aligned(other);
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
    opt(Dec::parse(text.as_str()).map(Dec::word))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_big_to_dec(number: Big) -> Dec {
    Dec::new(number, 0)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_dec_add(a: Dec, b: Dec) -> Dec {
    let (a, b, scale) = a.aligned(b);
    Dec::new(Big::new(&(a + b)), scale)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_dec_sub(a: Dec, b: Dec) -> Dec {
    let (a, b, scale) = a.aligned(b);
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
    let (a, b, _) = a.aligned(b);
    Dec::quotient(&a, b, valid_scale(scale))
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
    F64::new(
        a.text()
            .parse()
            .expect("a decimal is written as a float is"),
    )
}
