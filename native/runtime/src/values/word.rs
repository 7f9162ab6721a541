//! Words, and the small values that are made of them: floats, options, results and closures.

use std::ptr::NonNull;

use sspur_library::abi::layout;

use crate::memory;
use crate::values::Str;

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

/// The state of a random number generator. Generated code reads these as the fields of a record.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
pub struct Rng {
    pub state: W,
    pub gamma: W,
}

/// A new tuple, record or other object of these words.
#[inline]
pub fn object<const N: usize>(words: [W; N]) -> W {
    memory::boxed(words).as_mut_ptr() as W
}

/// Word `index` of the object that `value` points to.
///
/// # Safety
/// `value` points to an object with more than `index` words.
#[inline]
pub unsafe fn field(value: W, index: usize) -> W {
    // SAFETY: the caller says that the word exists.
    unsafe { *(value as *const W).add(index) }
}

/// The `count` words that start at word `first` of the object that `value` points to.
///
/// # Safety
/// Unless `count` is 0, the object has these words, and they do not change while the slice is used.
#[inline]
pub unsafe fn fields(value: W, first: usize, count: usize) -> &'static [W] {
    if count == 0 {
        return &[];
    }
    // SAFETY: the caller says that the words exist, and the slice keeps them alive.
    unsafe { std::slice::from_raw_parts((value as *const W).add(first), count) }
}

pub const NONE: W = layout::NONE;

// Any word that holds a value can serve as a `some` of it.
const _: () = assert!(size_of::<layout::Present<W>>() == size_of::<W>());

pub fn some(payload: W) -> W {
    std::ptr::from_mut(memory::boxed(layout::Present { payload })) as W
}

/// `some((first, second))`, as one object.
#[inline]
pub fn some_pair(first: W, second: W) -> W {
    let words = memory::boxed([0, first, second]);
    words[0] = words[1..].as_ptr() as W;
    words.as_ptr() as W
}

pub fn opt(payload: Option<W>) -> W {
    payload.map_or(NONE, some)
}

/// An `Opt` that points at a word of a collection, and so needs no memory of its own.
pub fn opt_within(payload: Option<&'static W>) -> W {
    payload.map_or(NONE, |word| std::ptr::from_ref(word) as W)
}

/// The payload of an `Opt`.
///
/// # Safety
/// `opt` is an `Opt`.
pub unsafe fn payload(opt: W) -> Option<W> {
    // SAFETY: an `Opt` other than `none` points to its payload.
    (opt != NONE).then(|| unsafe { field(opt, layout::PAYLOAD as usize) })
}

/// A `Res` whose error is text.
pub fn res(outcome: Result<W, String>) -> W {
    let (tag, payload) = match outcome {
        Ok(payload) => (layout::OK, payload),
        Err(message) => (layout::ERR, Str::new(&message).word()),
    };
    std::ptr::from_mut(memory::boxed(layout::Outcome { tag, payload })) as W
}

/// The payload of a `Res`.
///
/// # Safety
/// `res` is a `Res`.
#[inline]
pub unsafe fn outcome(res: W) -> Result<W, W> {
    // SAFETY: a `Res` points to these words.
    match unsafe { &*(res as *const layout::Outcome<W>) } {
        &layout::Outcome {
            tag: layout::OK,
            payload,
        } => Ok(payload),
        other => Err(other.payload),
    }
}

/// A function value: its code, followed by what it captured.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Closure(NonNull<layout::Closure<*const ()>>);

impl Closure {
    fn code(self) -> *const () {
        // SAFETY: a function value points to these words.
        unsafe { self.0.as_ref() }.code
    }

    /// # Safety
    /// The function takes no argument.
    pub unsafe fn call0(self) -> R {
        // SAFETY: the code of such a function has this type.
        let code: extern "C" fn(Closure) -> R = unsafe { std::mem::transmute(self.code()) };
        code(self)
    }

    /// # Safety
    /// The function takes one argument, and `a` has its type.
    pub unsafe fn call1(self, a: W) -> R {
        // SAFETY: the code of such a function has this type.
        let code: extern "C" fn(Closure, W) -> R = unsafe { std::mem::transmute(self.code()) };
        code(self, a)
    }

    /// # Safety
    /// The function takes two arguments, and `a` and `b` have their types.
    pub unsafe fn call2(self, a: W, b: W) -> R {
        // SAFETY: the code of such a function has this type.
        let code: extern "C" fn(Closure, W, W) -> R = unsafe { std::mem::transmute(self.code()) };
        code(self, a, b)
    }
}

/// `with` on a record of so many fields that generated code does not spell out the copy.
///
/// # Safety
/// `record` has `count` fields.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_record_with(record: W, count: usize, index: usize, value: W) -> W {
    let copy = memory::alloc(count);
    // SAFETY: the record has that many words.
    copy.copy_from_slice(unsafe { fields(record, 0, count) });
    copy[index] = value;
    copy.as_ptr() as W
}
