//! Calls of trait methods on a type that generated code knows only by its descriptor.

use sspur_library::abi::{Kind, Method};

use crate::compare::compare;
use crate::display::plain;
use crate::list::{List, ss_list_concat};
use crate::text::Str;
use crate::trap::{ss_trap_division, ss_trap_index, ss_trap_overflow, trap};
use crate::types::{Table, Type};
use crate::value::{F64, R, W};

/// A program's own impl of a method of a built-in trait. These are pure, so none unwinds.
pub struct Written {
    code: W,
    self_type: Type,
}

impl Written {
    pub fn call1(&self, a: W) -> W {
        // SAFETY: the method's trait says that it takes one argument.
        let code: extern "C" fn(Type, W) -> R = unsafe { std::mem::transmute(self.code) };
        code(self.self_type, a).value
    }

    pub fn call2(&self, a: W, b: W) -> W {
        // SAFETY: the method's trait says that it takes two arguments.
        let code: extern "C" fn(Type, W, W) -> R = unsafe { std::mem::transmute(self.code) };
        code(self.self_type, a, b).value
    }
}

/// The impl of `method` that the program wrote for `ty`.
pub fn written(ty: Type, method: Method) -> Option<Written> {
    let self_type = Some(ty.bare()).filter(|bare| bare.kind() == Kind::Named)?;
    Some(Written {
        code: self_type.definition().methods.find(method as W)?,
        self_type,
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_find_method(ty: Type, method: W, impls: Table) -> W {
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
pub extern "C" fn ss_trait_cmp(a: W, b: W, ty: Type) -> W {
    written(ty, Method::Cmp).map_or_else(|| compare(a, b, ty) as W, |method| method.call2(a, b))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_trait_show(a: W, ty: Type) -> W {
    written(ty, Method::Show)
        .map_or_else(|| Str::new(&plain(a, ty)).word(), |method| method.call1(a))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_trait_hash(a: W, ty: Type) -> W {
    written(ty, Method::Hash).map_or_else(|| fnv_1a(&plain(a, ty)), |method| method.call1(a))
}

fn fnv_1a(text: &str) -> W {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    text.bytes().fold(0xcbf2_9ce4_8422_2325, step) as W
}

#[inline(always)]
fn operate(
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
        kind => match written(ty, method) {
            Some(written) if method == Method::Neg => written.call1(a),
            Some(written) => written.call2(a, b),
            None => crate::opaque::operate(kind, method, a, b),
        },
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_trait_add(a: W, b: W, ty: Type) -> W {
    match ty.bare().kind() {
        Kind::Str | Kind::StrBuf => Str::from_word(a).concat(Str::from_word(b)).word(),
        Kind::List => ss_list_concat(List::from_word(a), List::from_word(b)).word(),
        _ => operate(Method::Add, a, b, ty, W::checked_add, |a, b| a + b),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_trait_sub(a: W, b: W, ty: Type) -> W {
    operate(Method::Sub, a, b, ty, W::checked_sub, |a, b| a - b)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_trait_mul(a: W, b: W, ty: Type) -> W {
    operate(Method::Mul, a, b, ty, W::checked_mul, |a, b| a * b)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_trait_div(a: W, b: W, ty: Type) -> W {
    let divide = |a: W, b| {
        if b == 0 {
            ss_trap_division()
        } else {
            a.checked_div(b)
        }
    };
    operate(Method::Div, a, b, ty, divide, |a, b| a / b)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_trait_neg(a: W, ty: Type) -> W {
    operate(Method::Neg, a, 0, ty, |a, _| a.checked_neg(), |a, _| -a)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_trait_index(a: W, key: W, ty: Type) -> W {
    if let Some(method) = written(ty, Method::Index) {
        return method.call2(a, key);
    }
    let list = List::from_word(a);
    *list
        .get(key as usize)
        .unwrap_or_else(|| ss_trap_index(key, list.len() as W))
}
