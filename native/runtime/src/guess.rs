//! `Guess`: a value and the confidence in it.

use crate::trap::trap;
use crate::value::{Closure, F64, NONE, W, field, object};

#[unsafe(no_mangle)]
pub extern "C" fn ss_guess(value: W, confidence: F64) -> W {
    if !(0.0..=1.0).contains(&confidence.get()) {
        trap(format_args!(
            "guess confidence {} is outside [0, 1]",
            confidence.get()
        ));
    }
    object([value, confidence.0])
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_guess_conf(guess: W) -> F64 {
    F64(field(guess, 1))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_guess_map(guess: W, f: Closure) -> W {
    object([f.call1(field(guess, 0)).value, field(guess, 1)])
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_guess_accept(guess: W, _reason: W) -> W {
    field(guess, 0)
}

/// The value is a guess's first word, so the guess itself serves as `some(value)`.
#[unsafe(no_mangle)]
pub extern "C" fn ss_guess_at_least(guess: W, least: F64) -> W {
    if ss_guess_conf(guess).get() >= least.get() {
        guess
    } else {
        NONE
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_guess_verify(guess: W, f: Closure) -> W {
    if f.call1(field(guess, 0)).value != 0 {
        guess
    } else {
        NONE
    }
}
