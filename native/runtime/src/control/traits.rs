//! Calls of trait methods on a type that generated code knows only by its descriptor.
//!
//! # Safety
//! In every `unsafe fn` here, `a` and `b` have the type `ty`, and that type has the method.

use sspur_library::abi::{Kind, Method};

use crate::collections::compare::ss_compare;
use crate::collections::list::{List, ss_list_concat};
use crate::collections::typed::Typed;
use crate::machine::trap::{ss_trap_division, ss_trap_index, ss_trap_overflow, trap};
use crate::text::display::plain;
use crate::values::exact::{self, Big, Dec, Ratio};
use crate::values::{F64, MethodTable, Str, Type, W};

#[unsafe(no_mangle)]
pub extern "C" fn ss_find_method(ty: Type, method: W, impls: MethodTable) -> W {
    let ty = ty.bare();
    let code = match ty.kind() {
        Kind::Named => {
            let definition = ty.definition();
            definition
                .methods
                .find(method)
                .or_else(|| impls.find(std::ptr::from_ref(definition) as W))
        }
        kind => impls.find(kind as W),
    };
    code.unwrap_or_else(|| trap("a trait method was called on a type that has no impl of it"))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_trait_cmp(a: W, b: W, ty: Type) -> W {
    // SAFETY: both have the type `ty`, and `cmp` takes two such values.
    unsafe {
        match ty.written(Method::Cmp) {
            Some(method) => method.call2(a, b),
            None => ss_compare(a, b, ty),
        }
    }
}

/// Calls the written impl of a method whose only parameter is the value, or else `natural`.
///
/// # Safety
/// `method` is such a method.
#[inline]
pub unsafe fn written_or(method: Method, a: W, ty: Type, natural: impl FnOnce(Typed) -> W) -> W {
    // SAFETY: `a` has the type `ty`, and the method takes one such value.
    unsafe {
        match ty.written(method) {
            Some(method) => method.call1(a),
            None => natural(Typed::new(a, ty)),
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_trait_show(a: W, ty: Type) -> W {
    // SAFETY: `show` takes only the value.
    unsafe { written_or(Method::Show, a, ty, |a| Str::new(&plain(a)).word()) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_trait_hash(a: W, ty: Type) -> W {
    // SAFETY: `hash` takes only the value.
    unsafe { written_or(Method::Hash, a, ty, |a| fnv_1a(&plain(a))) }
}

fn fnv_1a(text: &str) -> W {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    text.bytes().fold(0xcbf2_9ce4_8422_2325, step) as W
}

/// `Add`, `Sub`, `Mul` or `Div` of `a` and `b`, or `Neg` of `a`.
#[inline(always)]
unsafe fn operate(
    method: Method,
    a: W,
    b: W,
    ty: Type,
    int: fn(W, W) -> Option<W>,
    float: fn(f64, f64) -> f64,
) -> W {
    match ty.bare().kind() {
        Kind::Int | Kind::Duration => int(a, b).unwrap_or_else(|| ss_trap_overflow()),
        Kind::F64 => F64::new(float(F64(a).get(), F64(b).get())).0,
        // SAFETY: both have the type `ty`. `neg` takes one such value, and the other operators two.
        kind => unsafe {
            match ty.written(method) {
                Some(written) if method == Method::Neg => written.call1(a),
                Some(written) => written.call2(a, b),
                None => operate_exactly(kind, method, a, b),
            }
        },
    }
}

/// As `operate`, for numbers of the given kind that lose nothing.
unsafe fn operate_exactly(kind: Kind, method: Method, a: W, b: W) -> W {
    let (big, dec, ratio) = (Big::from_word, Dec::from_word, Ratio::from_word);
    // SAFETY: each arm reads the words as numbers of its kind.
    unsafe {
        match (kind, method) {
            (Kind::BigInt, Method::Add) => exact::ss_big_add(big(a), big(b)).word(),
            (Kind::BigInt, Method::Sub) => exact::ss_big_sub(big(a), big(b)).word(),
            (Kind::BigInt, Method::Mul) => exact::ss_big_mul(big(a), big(b)).word(),
            (Kind::BigInt, Method::Div) => exact::ss_big_div(big(a), big(b)).word(),
            (Kind::BigInt, Method::Neg) => exact::ss_big_neg(big(a)).word(),
            (Kind::Dec, Method::Add) => exact::ss_dec_add(dec(a), dec(b)).word(),
            (Kind::Dec, Method::Sub) => exact::ss_dec_sub(dec(a), dec(b)).word(),
            (Kind::Dec, Method::Mul) => exact::ss_dec_mul(dec(a), dec(b)).word(),
            (Kind::Dec, Method::Neg) => exact::ss_dec_neg(dec(a)).word(),
            (Kind::Ratio, Method::Add) => exact::ss_ratio_add(ratio(a), ratio(b)).word(),
            (Kind::Ratio, Method::Sub) => exact::ss_ratio_sub(ratio(a), ratio(b)).word(),
            (Kind::Ratio, Method::Mul) => exact::ss_ratio_mul(ratio(a), ratio(b)).word(),
            (Kind::Ratio, Method::Div) => exact::ss_ratio_div(ratio(a), ratio(b)).word(),
            (Kind::Ratio, Method::Neg) => exact::ss_ratio_neg(ratio(a)).word(),
            _ => trap(format_args!("{kind:?} has no {method:?}")),
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_trait_add(a: W, b: W, ty: Type) -> W {
    // SAFETY: both have the type `ty`.
    unsafe {
        match ty.bare().kind() {
            Kind::Str | Kind::StrBuf => Str::from_word(a).concat(Str::from_word(b)).word(),
            Kind::List => ss_list_concat(List::from_word(a), List::from_word(b)).word(),
            _ => operate(Method::Add, a, b, ty, W::checked_add, |a, b| a + b),
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_trait_sub(a: W, b: W, ty: Type) -> W {
    // SAFETY: the contract is the same.
    unsafe { operate(Method::Sub, a, b, ty, W::checked_sub, |a, b| a - b) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_trait_mul(a: W, b: W, ty: Type) -> W {
    // SAFETY: the contract is the same.
    unsafe { operate(Method::Mul, a, b, ty, W::checked_mul, |a, b| a * b) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_trait_div(a: W, b: W, ty: Type) -> W {
    let divide = |a: W, b| {
        if b == 0 {
            ss_trap_division()
        } else {
            a.checked_div(b)
        }
    };
    // SAFETY: the contract is the same.
    unsafe { operate(Method::Div, a, b, ty, divide, |a, b| a / b) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_trait_neg(a: W, ty: Type) -> W {
    // SAFETY: the contract is the same.
    unsafe { operate(Method::Neg, a, a, ty, |a, _| a.checked_neg(), |a, _| -a) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_trait_index(a: W, key: W, ty: Type) -> W {
    if let Some(method) = ty.written(Method::Index) {
        // SAFETY: `index` takes the value, and a key of the type that the checker has seen to.
        return unsafe { method.call2(a, key) };
    }
    // SAFETY: only lists have `index` without a written impl.
    let list = unsafe { List::from_word(a) };
    *list
        .get(key as usize)
        .unwrap_or_else(|| ss_trap_index(key, list.len() as W))
}
