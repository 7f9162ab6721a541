//! Reads whole numbers that are written in decimal.

use num_bigint::{BigInt, BigUint};

use super::{limit, sign_of};

/// Up to this many digits, the quadratic method of `num_bigint` is the faster one.
const SHORT: usize = 1024;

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
    let (mut width, mut levels) = (digits.len(), 0);
    while width > SHORT {
        (width, levels) = (width.div_ceil(2), levels + 1);
    }
    let mut fives: Vec<BigUint> = Vec::new();
    for _ in 0..levels {
        let first = || BigUint::from(5u32).pow(width as u32);
        fives.push(fives.last().map_or_else(first, |last| last * last));
    }
    by_halves(digits, width, &fives)
}

/// `fives[k]` is 5 to the power `width << k`. With a shift it stands for that power of 10.
fn by_halves(digits: &str, width: usize, fives: &[BigUint]) -> BigUint {
    let Some((five, smaller)) = fives.split_last() else {
        return digits.parse().unwrap_or_default();
    };
    let half = width << smaller.len();
    let (high, low) = digits.split_at(digits.len().saturating_sub(half));
    ((by_halves(high, width, smaller) * five) << half) + by_halves(low, width, smaller)
}
