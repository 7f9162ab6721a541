//! `Guess`: a value and the confidence in it.

use crate::machine::trap::trap;
use crate::memory;
use crate::values::{Closure, F64, W, opt_within};

#[repr(C)]
pub struct Guess {
    pub value: W,
    pub confidence: F64,
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_guess(value: W, confidence: F64) -> &'static Guess {
    if !(0.0..=1.0).contains(&confidence.get()) {
        trap(format_args!(
            "guess confidence {} is outside [0, 1]",
            confidence.get()
        ));
    }
    memory::boxed(Guess { value, confidence })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_guess_conf(guess: &Guess) -> F64 {
    guess.confidence
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_guess_map(guess: &Guess, f: Closure) -> &'static Guess {
    // SAFETY: `f` takes the value of the guess.
    ss_guess(unsafe { f.call1(guess.value) }.value, guess.confidence)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_guess_accept(guess: &Guess, _reason: W) -> W {
    guess.value
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_guess_at_least(guess: &'static Guess, least: F64) -> W {
    opt_within((guess.confidence.get() >= least.get()).then_some(&guess.value))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_guess_verify(guess: &'static Guess, f: Closure) -> W {
    // SAFETY: `f` takes the value of the guess.
    let holds = unsafe { f.call1(guess.value) }.value != 0;
    opt_within(holds.then_some(&guess.value))
}
