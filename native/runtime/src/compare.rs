//! The structural order of all values, and `==`.

use std::cmp::Ordering;

use sspur_library::abi::{Kind, Method, Shape};

use crate::heap::Heap;
use crate::list::List;
use crate::map::Map;
use crate::text::Str;
use crate::traits::written;
use crate::types::Type;
use crate::value::{F64, W, field, fields, payload};

/// The order of one type, with the commonest types told apart once for many comparisons.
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
            Kind::Named if ty.definition().shape() == Shape::Newtype => {
                Order::of(ty.field_type(&ty.definition().variants()[0].fields()[0]))
            }
            _ => Order::Other(ty),
        }
    }

    #[inline(always)]
    pub fn compare(self, a: W, b: W) -> Ordering {
        match self {
            Order::Int => a.cmp(&b),
            Order::Float => float_rank(a).cmp(&float_rank(b)),
            Order::Str => Str::from_word(a).compare(Str::from_word(b)),
            Order::Other(ty) => compare_parts(a, b, ty),
        }
    }

    /// Whether neither comes first.
    #[inline(always)]
    pub fn same(self, a: W, b: W) -> bool {
        a == b
            || match self {
                Order::Int => false,
                Order::Str => Str::from_word(a).equals(Str::from_word(b)),
                _ => self.compare(a, b).is_eq(),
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

#[inline]
pub fn compare(a: W, b: W, ty: Type) -> Ordering {
    if a == b {
        Ordering::Equal
    } else {
        Order::of(ty).compare(a, b)
    }
}

fn first_difference(mut parts: impl Iterator<Item = Ordering>) -> Ordering {
    parts.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

fn compare_sequences(a: &[W], b: &[W], element: Type) -> Ordering {
    let order = Order::of(element);
    first_difference(a.iter().zip(b).map(|(&a, &b)| order.compare(a, b)))
        .then(a.len().cmp(&b.len()))
}

fn compare_parts(a: W, b: W, ty: Type) -> Ordering {
    let part = |index, ty| compare(field(a, index), field(b, index), ty);
    match ty.kind() {
        Kind::Tuple => first_difference(
            ty.arguments()
                .iter()
                .enumerate()
                .map(|(index, &ty)| part(index, ty)),
        ),
        Kind::Named => {
            let ((variant, a), (other, b)) = (ty.definition().open(&a), ty.definition().open(&b));
            let pairs = variant.fields().iter().zip(a.iter().zip(b));
            let by_fields = pairs.map(|(field, (&a, &b))| compare(a, b, ty.field_type(field)));
            variant
                .rank
                .cmp(&other.rank)
                .then_with(|| first_difference(by_fields))
        }
        Kind::List => compare_sequences(
            List::from_word(a).as_slice(),
            List::from_word(b).as_slice(),
            ty.argument(0),
        ),
        Kind::Opt => match (payload(a), payload(b)) {
            (Some(a), Some(b)) => compare(a, b, ty.argument(0)),
            (a, b) => a.is_some().cmp(&b.is_some()),
        },
        Kind::Res => part(0, Type::INT).then_with(|| part(1, ty.argument(field(a, 0) as usize))),
        Kind::Map | Kind::HashMap | Kind::Set | Kind::HashSet => {
            let [a, b] = [a, b].map(|map| Map::from_word(map).entries(ty.argument(0)));
            // An entry of a set has the key's type alone to go with it.
            let columns = a
                .iter()
                .zip(b)
                .flat_map(|(a, b)| a.iter().zip(b).zip(ty.arguments()));
            first_difference(columns.map(|((&a, &b), &ty)| compare(a, b, ty)))
                .then(a.len().cmp(&b.len()))
        }
        Kind::Heap => {
            let [a, b] = [a, b].map(|heap| Heap::from_word(heap).items(ty.argument(0)));
            compare_sequences(a.as_slice(), b.as_slice(), ty.argument(0))
        }
        Kind::Secret | Kind::Pii | Kind::Untrusted => compare(a, b, ty.argument(0)),
        Kind::Guess => {
            part(0, ty.argument(0)).then_with(|| Order::Float.compare(field(a, 1), field(b, 1)))
        }
        Kind::Unit => Ordering::Equal,
        Kind::Function | Kind::Atomic | Kind::Chan | Kind::File => a.cmp(&b),
        kind => crate::opaque::compare(kind, a, b),
    }
}

/// `==`, which honours a written `Eq` as far down as the language says.
fn equal(a: W, b: W, ty: Type) -> bool {
    match ty.kind() {
        Kind::Refined => equal(a, b, ty.argument(0)),
        Kind::Tuple => {
            let pairs =
                fields(a, 0, ty.arguments().len())
                    .iter()
                    .zip(fields(b, 0, ty.arguments().len()));
            pairs
                .zip(ty.arguments())
                .all(|((&a, &b), &ty)| equal(a, b, ty))
        }
        Kind::List => {
            let (a, b) = (List::from_word(a), List::from_word(b));
            a.len() == b.len()
                && a.as_slice()
                    .iter()
                    .zip(b.as_slice())
                    .all(|(&a, &b)| equal(a, b, ty.argument(0)))
        }
        Kind::Opt => match (payload(a), payload(b)) {
            (Some(a), Some(b)) => equal(a, b, ty.argument(0)),
            _ => a == b,
        },
        Kind::Res => {
            field(a, 0) == field(b, 0)
                && equal(field(a, 1), field(b, 1), ty.argument(field(a, 0) as usize))
        }
        Kind::Named => match written(ty, Method::Eq) {
            Some(method) => method.call2(a, b) != 0,
            None if ty.definition().derives_eq() => {
                let ((variant, a), (other, b)) =
                    (ty.definition().open(&a), ty.definition().open(&b));
                let mut pairs = variant.fields().iter().zip(a.iter().zip(b));
                variant.rank == other.rank
                    && pairs.all(|(field, (&a, &b))| equal(a, b, ty.field_type(field)))
            }
            None => Order::of(ty).same(a, b),
        },
        Kind::Map | Kind::HashMap | Kind::Set | Kind::HashSet
            if Map::from_word(a).len() != Map::from_word(b).len() =>
        {
            false
        }
        _ => Order::of(ty).same(a, b),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_compare(a: W, b: W, ty: Type) -> W {
    compare(a, b, ty) as W
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_equal(a: W, b: W, ty: Type) -> W {
    equal(a, b, ty).into()
}
