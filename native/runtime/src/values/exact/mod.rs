//! Numbers that lose nothing: `BigInt`, `Dec` and `Ratio`.
//!
//! The digits are stored in collected memory, so a value owns nothing that must be freed. Each
//! operation copies them into a `num_bigint::BigInt`. The copy takes linear time, as the operation
//! does at best.

mod big;
mod decimal;
mod limit;
mod numeral;
mod ratio;

use num_bigint::{BigInt, Sign};
use num_integer::Integer;
use num_traits::Zero;

pub use big::*;
pub use decimal::*;
pub use ratio::*;

use crate::machine::trap::ss_trap_division;

fn nonzero<T: Zero>(divisor: T) -> T {
    if divisor.is_zero() {
        ss_trap_division()
    } else {
        divisor
    }
}

/// The integer nearest to `dividend / divisor`, and of two the even one.
fn divide_to_even(dividend: &BigInt, divisor: &BigInt) -> BigInt {
    let (floor, remainder) = dividend.div_mod_floor(divisor);
    let up = match (remainder.magnitude() * 2u32).cmp(divisor.magnitude()) {
        std::cmp::Ordering::Equal => floor.is_odd(),
        order => order.is_gt(),
    };
    floor + u32::from(up)
}

fn sign_of(negative: bool) -> Sign {
    if negative { Sign::Minus } else { Sign::Plus }
}
