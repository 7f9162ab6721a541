//! Words, and the small values that are made of them: floats, options, results and closures.

use crate::memory;
use crate::text::Str;

/// Any value.
pub type W = i64;

/// What a call that can unwind returns.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct R {
    pub value: W,
    /// 0 for a normal return; a raised error's type; or, if negative, other unwinding.
    pub status: W,
}

impl R {
    pub fn normal(value: W) -> R {
        R { value, status: 0 }
    }

    /// The value, or the unwinding to pass on with `?`.
    pub fn result(self) -> Result<W, R> {
        if self.status == 0 {
            Ok(self.value)
        } else {
            Err(self)
        }
    }

    /// Runs a body that passes unwinding on with `?`.
    pub fn of(body: impl FnOnce() -> Result<W, R>) -> R {
        body().map_or_else(|unwinding| unwinding, R::normal)
    }
}

/// A float, passed as its bits.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct F64(pub W);

impl F64 {
    pub fn new(number: f64) -> F64 {
        F64(number.to_bits() as W)
    }

    pub fn get(self) -> f64 {
        f64::from_bits(self.0 as u64)
    }
}

/// A new tuple, record or other object of these words.
#[inline]
pub fn object<const N: usize>(words: [W; N]) -> W {
    memory::boxed(words) as W
}

/// Word `index` of the object that `value` points to.
#[inline]
pub fn field(value: W, index: usize) -> W {
    // SAFETY: the value's type says that it has this word.
    unsafe { *(value as *const W).add(index) }
}

/// The `count` words that start at word `first` of the object that `value` points to.
#[inline]
pub fn fields(value: W, first: usize, count: usize) -> &'static [W] {
    if count == 0 {
        return &[];
    }
    // SAFETY: the value's type says that it has these words, and the slice keeps it alive.
    unsafe { std::slice::from_raw_parts((value as *const W).add(first), count) }
}

pub const NONE: W = 0;

pub fn some(payload: W) -> W {
    object([payload])
}

pub fn opt(payload: Option<W>) -> W {
    payload.map_or(NONE, some)
}

/// An `Opt` that points at a word of a collection, and so needs no memory of its own.
pub fn opt_within(payload: Option<&'static W>) -> W {
    payload.map_or(NONE, |word| std::ptr::from_ref(word) as W)
}

/// The payload of an `Opt`.
pub fn payload(opt: W) -> Option<W> {
    (opt != NONE).then(|| field(opt, 0))
}

/// A `Res` whose error is text.
pub fn res(result: Result<W, String>) -> W {
    match result {
        Ok(payload) => object([0, payload]),
        Err(message) => object([1, Str::new(&message).word()]),
    }
}

/// A function value: its code, followed by what it captured.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Closure(pub W);

impl Closure {
    pub fn call0(self) -> R {
        // SAFETY: the closure's type says that its code takes no argument.
        let code: extern "C" fn(W) -> R = unsafe { std::mem::transmute(field(self.0, 0)) };
        code(self.0)
    }

    pub fn call1(self, a: W) -> R {
        // SAFETY: the closure's type says that its code takes one argument.
        let code: extern "C" fn(W, W) -> R = unsafe { std::mem::transmute(field(self.0, 0)) };
        code(self.0, a)
    }

    pub fn call2(self, a: W, b: W) -> R {
        // SAFETY: the closure's type says that its code takes two arguments.
        let code: extern "C" fn(W, W, W) -> R = unsafe { std::mem::transmute(field(self.0, 0)) };
        code(self.0, a, b)
    }
}

/// What generated code keeps beside a variable that it updates in place. It is zeroed whenever
/// something else may see the variable's value.
#[derive(Default)]
#[repr(transparent)]
pub struct Ownership(W);

impl Ownership {
    /// Whether nothing but the variable can see its value.
    #[inline]
    pub fn is_exclusive(&self) -> bool {
        self.0 < 0
    }

    pub fn set_exclusive(&mut self, exclusive: bool) {
        self.0 = -W::from(exclusive);
    }

    /// Counts a write to a shared value, and says whether more than `enough` have been made in a
    /// row, which pays for a private copy.
    pub fn count_write(&mut self, enough: usize) -> bool {
        self.0 += 1;
        self.0 as usize > enough
    }
}
