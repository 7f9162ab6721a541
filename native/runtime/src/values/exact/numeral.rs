//! Reads whole numbers that are written in decimal.

use num_bigint::{BigInt, BigUint};

use super::{limit, sign_of};

/// Up to this many digits, the quadratic method of `num_bigint` is the faster one.
const SHORT: usize = 4096;

/// An optional sign and at least one digit, not yet converted.
#[derive(Clone, Copy)]
pub struct Numeral<'a> {
    negative: bool,
    digits: &'a str,
}

impl Numeral<'_> {
    pub fn unsigned(digits: &str) -> Option<Numeral<'_>> {
        let is_valid = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        is_valid.then(|| Numeral {
            negative: false,
            digits: digits.trim_start_matches('0'),
        })
    }

    pub fn signed(text: &str) -> Option<Numeral<'_>> {
        Some(Numeral {
            negative: text.starts_with('-'),
            ..Numeral::unsigned(text.strip_prefix(['+', '-']).unwrap_or(text))?
        })
    }

    pub fn is_zero(self) -> bool {
        self.digits.is_empty()
    }

    pub fn log2(self) -> f64 {
        limit::log2_of_digits(self.digits)
    }

    /// Traps if the number is past the limit.
    pub fn value(self) -> BigInt {
        limit::check(self.log2());
        BigInt::from_biguint(sign_of(self.negative), convert(self.digits))
    }
}

fn convert(digits: &str) -> BigUint {
    if digits.len() <= SHORT {
        return digits.parse().unwrap_or_default();
    }
    let (high, low) = digits.split_at(digits.len() / 2);
    convert(high) * BigUint::from(10u32).pow(low.len() as u32) + convert(low)
}
