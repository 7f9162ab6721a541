//! The limit on the size of a `BigInt`. Reaching it takes minutes, so an operation estimates the
//! logarithm of its result and traps before it does the work.

use std::f64::consts::LOG2_10;

use num_bigint::BigInt;

use crate::machine::trap::ss_trap_memory;

const MAX_BITS: u32 = 1 << 27;

/// Whether a number with this base-2 logarithm has at most `MAX_BITS` bits.
pub fn fits(log2: f64) -> bool {
    log2 < f64::from(MAX_BITS)
}

/// Traps unless a number with this base-2 logarithm fits.
pub fn check(log2: f64) {
    if !fits(log2) {
        ss_trap_memory();
    }
}

/// Traps unless the number fits.
pub fn check_exactly(number: &BigInt) {
    check(number.bits() as f64 - 1.0);
}

/// Traps unless `a * b` fits.
pub fn check_product(a: &BigInt, b: &BigInt) {
    if a.bits() + b.bits() > u64::from(MAX_BITS) {
        check(log2(a) + log2(b));
    }
}

/// The base-2 logarithm of the number's magnitude, and 0 for 0.
pub fn log2(number: &BigInt) -> f64 {
    let mut digits = number.iter_u64_digits();
    let top = digits.next_back().unwrap_or(1) as f64;
    let below = digits.len() as f64;
    let next = digits.next_back().unwrap_or(0) as f64;
    (top + next / 2f64.powi(64)).log2() + 64.0 * below
}

/// The same for the number that these decimal digits spell. The first is not 0.
pub fn log2_of_digits(digits: &str) -> f64 {
    let (leading, rest) = digits.split_at(digits.len().min(19));
    let leading = leading.parse::<u64>().unwrap_or(1) as f64;
    leading.log2() + rest.len() as f64 * LOG2_10
}
