//! `BigInt`.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Pow, Signed, ToPrimitive};

use super::limit::{self, log2};
use super::numeral::Numeral;
use super::{nonzero, sign_of};
use crate::machine::trap::trap;
use crate::memory;
use crate::values::{F64, Str, W, object, opt};

/// The address of a count, negated for a negative number, and of that many 32-bit digits.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Big(*const W);

impl Big {
    /// # Safety
    /// `word` is a `BigInt`.
    pub unsafe fn from_word(word: W) -> Big {
        Big(word as *const W)
    }

    pub fn word(self) -> W {
        self.0 as W
    }

    pub fn new(number: &BigInt) -> Big {
        limit::check_exactly(number);
        let digits = number.iter_u32_digits();
        let count = digits.len();
        let object = memory::alloc_bytes(size_of::<W>() + count * size_of::<u32>()).cast::<W>();
        // SAFETY: the object is new, aligned, and has room for the count and the digits.
        unsafe {
            object.write(if number.is_negative() {
                -(count as W)
            } else {
                count as W
            });
            digits
                .enumerate()
                .for_each(|(index, digit)| object.add(1).cast::<u32>().add(index).write(digit));
        }
        Big(object)
    }

    /// How many digits there are, negated for a negative number.
    fn signed_count(self) -> W {
        // SAFETY: a `Big` points to its count.
        unsafe { *self.0 }
    }

    /// The digits of its magnitude in base 2^32, the lowest first.
    pub fn digits(self) -> &'static [u32] {
        let count = self.signed_count().unsigned_abs() as usize;
        // SAFETY: that many digits follow the count.
        unsafe { std::slice::from_raw_parts(self.0.add(1).cast(), count) }
    }

    pub fn get(self) -> BigInt {
        BigInt::from_slice(sign_of(self.signed_count() < 0), self.digits())
    }

    pub fn compare(self, other: Big) -> Ordering {
        self.get().cmp(&other.get())
    }

    /// Never traps: a number past the limit is `None`.
    pub fn parse(text: &str) -> Option<Big> {
        let numeral = Numeral::signed(text.trim()).filter(|it| limit::fits(it.log2()))?;
        Some(Big::new(&numeral.value()))
    }
}

/// Traps before the work, if the result would be too large.
pub(super) fn multiply(a: &BigInt, b: &BigInt) -> BigInt {
    limit::check_product(a, b);
    a * b
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_big(number: W) -> Big {
    Big::new(&number.into())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_parse_big(text: Str) -> W {
    opt(Numeral::signed(text.as_str().trim()).map(|numeral| Big::new(&numeral.value()).word()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_big_add(a: Big, b: Big) -> Big {
    Big::new(&(a.get() + b.get()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_big_sub(a: Big, b: Big) -> Big {
    Big::new(&(a.get() - b.get()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_big_mul(a: Big, b: Big) -> Big {
    Big::new(&multiply(&a.get(), &b.get()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_big_div(a: Big, b: Big) -> Big {
    Big::new(&(a.get() / nonzero(b.get())))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_big_rem(a: Big, b: Big) -> Big {
    Big::new(&(a.get() % nonzero(b.get())))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_big_divmod(a: Big, b: Big) -> W {
    let (quotient, remainder) = a.get().div_rem(&nonzero(b.get()));
    object([Big::new(&quotient).word(), Big::new(&remainder).word()])
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_big_neg(a: Big) -> Big {
    Big::new(&-a.get())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_big_abs(a: Big) -> Big {
    if ss_big_sign(a) < 0 { ss_big_neg(a) } else { a }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_big_sign(a: Big) -> W {
    a.signed_count().signum()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_big_pow(base: Big, exponent: W) -> Big {
    let exponent = u64::try_from(exponent).unwrap_or_else(|_| trap("negative exponent"));
    let base = base.get();
    limit::check(log2(&base) * exponent as f64);
    Big::new(&Pow::pow(base, exponent))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_big_to_int(a: Big) -> W {
    opt(a.get().to_i64())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_big_to_f64(a: Big) -> F64 {
    F64::new(a.get().to_f64().unwrap_or(f64::NAN))
}
