//! Display, order and operators of the library types whose layout only their own module knows.

use std::cmp::Ordering;

use sspur_library::abi::{Kind, Method};

use crate::trap::trap;
use crate::value::W;

pub fn display(_out: &mut String, kind: Kind, _value: W) {
    trap(format_args!("{kind:?} cannot be displayed"))
}

pub fn compare(kind: Kind, _a: W, _b: W) -> Ordering {
    trap(format_args!("{kind:?} has no order"))
}

/// `Add`, `Sub`, `Mul` or `Div` of `a` and `b`, or `Neg` of `a`.
pub fn operate(kind: Kind, method: Method, _a: W, _b: W) -> W {
    trap(format_args!("{kind:?} has no {method:?}"))
}
