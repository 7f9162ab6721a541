//! The structural order of all values, and `==`.

use std::cmp::Ordering;

use sspur_library::abi::{Kind, Method};

use crate::collections::typed::{Typed, View};
use crate::values::{F64, Str, Type, W};

/// The order of one type. The commonest types are recognised once here, and not at each comparison.
#[derive(Clone, Copy)]
pub enum Order {
    Int,
    Float,
    Str,
    Other(Type),
}

impl Order {
    #[inline]
    pub fn of(ty: Type) -> Order {
        match ty {
            Type::INT => Order::Int,
            Type::STR => Order::Str,
            _ => Order::of_content(ty),
        }
    }

    fn of_content(ty: Type) -> Order {
        match ty.kind() {
            Kind::Int | Kind::Bool | Kind::Time | Kind::Duration => Order::Int,
            Kind::F64 => Order::Float,
            Kind::Str | Kind::StrBuf => Order::Str,
            Kind::Refined | Kind::Plain => Order::of(ty.argument(0)),
            _ => ty.newtype_content().map_or(Order::Other(ty), Order::of),
        }
    }

    /// # Safety
    /// Both have the type that this is the order of.
    #[inline(always)]
    pub unsafe fn compare(self, a: W, b: W) -> Ordering {
        match self {
            Order::Int => a.cmp(&b),
            Order::Float => float_rank(a).cmp(&float_rank(b)),
            // SAFETY: both are strings.
            Order::Str => unsafe { Str::from_word(a).compare(Str::from_word(b)) },
            // SAFETY: both have the type `ty`.
            Order::Other(ty) => unsafe { compare_parts(Typed::new(a, ty), Typed::new(b, ty)) },
        }
    }

    /// Whether neither comes first.
    ///
    /// # Safety
    /// Both have the type that this is the order of.
    #[inline(always)]
    pub unsafe fn same(self, a: W, b: W) -> bool {
        a == b
            || match self {
                Order::Int => false,
                // SAFETY: both are strings.
                Order::Str => unsafe { Str::from_word(a).equals(Str::from_word(b)) },
                // SAFETY: the contract is the same.
                _ => unsafe { self.compare(a, b) }.is_eq(),
            }
    }
}

/// An integer that is ordered as the float is: the zeros are equal, and every NaN comes last.
#[inline]
pub fn float_rank(bits: W) -> W {
    let magnitude = bits & W::MAX;
    match F64(bits).get().is_nan() {
        true => W::MAX,
        false if bits < 0 => -magnitude,
        false => magnitude,
    }
}

/// The structural order of two values that have the same descriptor.
#[inline(always)]
pub fn compare(a: Typed, b: Typed) -> Ordering {
    if a.word() == b.word() {
        Ordering::Equal
    } else if a.ty() == Type::INT {
        a.word().cmp(&b.word())
    } else if a.ty() == Type::F64 {
        float_rank(a.word()).cmp(&float_rank(b.word()))
    } else if let (Some(a), Some(b)) = (a.as_str(), b.as_str()) {
        a.compare(b)
    } else {
        compare_parts(a, b)
    }
}

#[inline(always)]
fn first_difference(pairs: impl Iterator<Item = (Typed, Typed)>) -> Ordering {
    for (a, b) in pairs {
        let order = compare(a, b);
        if order.is_ne() {
            return order;
        }
    }
    Ordering::Equal
}

fn compare_floats(a: f64, b: f64) -> Ordering {
    float_rank(F64::new(a).0).cmp(&float_rank(F64::new(b).0))
}

/// Tuples and records are the commonest keys, so each has a small function of its own.
fn compare_parts(a: Typed, b: Typed) -> Ordering {
    assert!(a.ty() == b.ty());
    match (a.as_tuple(), b.as_tuple()) {
        (Some(a), Some(b)) => first_difference(a.parts().zip(b.parts())),
        _ if a.ty().kind() == Kind::Named => compare_records(a, b),
        _ => compare_views(a, b),
    }
}

#[inline(never)]
fn compare_records(a: Typed, b: Typed) -> Ordering {
    assert!(a.ty() == b.ty());
    let (a, b) = a.as_record().zip(b.as_record()).expect("both are records");
    match a.beside(b) {
        Some(fields) => first_difference(fields),
        None => a.variant().rank().cmp(&b.variant().rank()),
    }
}

#[inline(never)]
fn compare_views(a: Typed, b: Typed) -> Ordering {
    match (a.view(), b.view()) {
        (View::Unit, _) => Ordering::Equal,
        (View::Bool(_) | View::Int(_) | View::Time(_) | View::Duration(_) | View::Opaque, _) => {
            a.word().cmp(&b.word())
        }
        (View::Float(a), View::Float(b)) => compare_floats(a, b),
        (View::Str(a), View::Str(b)) | (View::Regex(a), View::Regex(b)) => a.compare(b),
        (View::Big(a), View::Big(b)) => a.compare(b),
        (View::Dec(a), View::Dec(b)) => a.compare(b),
        (View::Ratio(a), View::Ratio(b)) => a.compare(b),
        (View::Bytes(a), View::Bytes(b)) => a.as_slice().cmp(b.as_slice()),
        (View::Bits(a), View::Bits(b)) => a.compare(b),
        (View::Rng(a), View::Rng(b)) => a.cmp(b),
        (View::Wrapper(a), View::Wrapper(b))
        | (View::Opt(Some(a)), View::Opt(Some(b)))
        | (View::Res(Ok(a)), View::Res(Ok(b)))
        | (View::Res(Err(a)), View::Res(Err(b))) => compare(a, b),
        (View::Opt(a), View::Opt(b)) => a.is_some().cmp(&b.is_some()),
        (View::Res(a), View::Res(b)) => a.is_err().cmp(&b.is_err()),
        (View::Guess(a, x), View::Guess(b, y)) => compare(a, b).then(compare_floats(x, y)),
        (View::Sequence(a), View::Sequence(b)) => {
            first_difference(a.elements().zip(b.elements())).then(a.len().cmp(&b.len()))
        }
        (View::Map(a), View::Map(b)) => {
            first_difference(a.flattened().zip(b.flattened())).then(a.len().cmp(&b.len()))
        }
        _ => unreachable!("both have one type, which `compare_parts` does not handle itself"),
    }
}

/// `==`. It differs from the structural order by using a written `Eq`, in the places where the
/// language says so: inside tuples, lists, options, results and types that derive `Eq`.
#[inline(always)]
fn equal(a: Typed, b: Typed) -> bool {
    if a.ty() == Type::INT {
        a.word() == b.word()
    } else if let (Some(a), Some(b)) = (a.as_str(), b.as_str()) {
        a.word() == b.word() || a.equals(b)
    } else {
        equal_views(a, b)
    }
}

#[inline(always)]
fn all_equal(pairs: impl Iterator<Item = (Typed, Typed)>) -> bool {
    for (a, b) in pairs {
        if !equal(a, b) {
            return false;
        }
    }
    true
}

fn equal_views(a: Typed, b: Typed) -> bool {
    let ty = a.ty();
    assert!(ty == b.ty());
    match ty.kind() {
        Kind::Named if let Some(method) = ty.written(Method::Eq) => {
            // SAFETY: `eq` takes two values of the type.
            return unsafe { method.call2(a.word(), b.word()) } != 0;
        }
        Kind::Named if ty.definition().derives_eq() => {}
        Kind::Refined | Kind::Tuple | Kind::List | Kind::Opt | Kind::Res => {}
        Kind::Map | Kind::HashMap | Kind::Set | Kind::HashSet => {}
        _ => return compare(a, b).is_eq(),
    }
    match (a.view(), b.view()) {
        (View::Wrapper(a), View::Wrapper(b))
        | (View::Opt(Some(a)), View::Opt(Some(b)))
        | (View::Res(Ok(a)), View::Res(Ok(b)))
        | (View::Res(Err(a)), View::Res(Err(b))) => equal(a, b),
        (View::Opt(None), View::Opt(None)) => true,
        (View::Tuple(a), View::Tuple(b)) => all_equal(a.parts().zip(b.parts())),
        (View::Record(a), View::Record(b)) => a.beside(b).is_some_and(all_equal),
        (View::Sequence(a), View::Sequence(b)) => {
            a.len() == b.len() && all_equal(a.elements().zip(b.elements()))
        }
        (View::Map(x), View::Map(y)) => x.len() == y.len() && compare(a, b).is_eq(),
        _ => false,
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_compare(a: W, b: W, ty: Type) -> W {
    // SAFETY: both have the type `ty`.
    unsafe { compare(Typed::new(a, ty), Typed::new(b, ty)) as W }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_equal(a: W, b: W, ty: Type) -> W {
    // SAFETY: both have the type `ty`.
    unsafe { equal(Typed::new(a, ty), Typed::new(b, ty)).into() }
}
