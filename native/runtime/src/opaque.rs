//! Display, order and operators of the library types whose layout only their own module knows.

use std::cmp::Ordering;

use sspur_library::abi::{Kind, Method};

use crate::bytes::Bytes;
use crate::exact::{self, Big, Dec, Ratio};
use crate::text::Str;
use crate::time;
use crate::trap::trap;
use crate::value::{W, field, fields};

pub fn display(out: &mut String, kind: Kind, value: W) {
    out.push_str(&match kind {
        Kind::BigInt => Big::from_word(value).get().to_string(),
        Kind::Dec => Dec::from_word(value).text(),
        Kind::Ratio => Ratio::from_word(value).text(),
        Kind::Regex => format!("/{}/", Str::from_word(value).as_str()),
        Kind::Bytes => format!("0x{}", hex::encode(Bytes::from_word(value).as_slice())),
        Kind::Time => time::iso(value),
        Kind::Duration => time::duration_text(value),
        Kind::Rng => format!(
            "Rng{{state: {}, gamma: {}}}",
            field(value, 0),
            field(value, 1)
        ),
        Kind::File => "<file>".into(),
        _ => trap(format_args!("{kind:?} cannot be displayed")),
    });
}

pub fn compare(kind: Kind, a: W, b: W) -> Ordering {
    match kind {
        Kind::BigInt => Big::from_word(a).get().cmp(&Big::from_word(b).get()),
        Kind::Dec => Dec::from_word(a).compare(Dec::from_word(b)),
        Kind::Ratio => Ratio::from_word(a).compare(Ratio::from_word(b)),
        Kind::Regex => Str::from_word(a).compare(Str::from_word(b)),
        Kind::Bytes => Bytes::from_word(a)
            .as_slice()
            .cmp(Bytes::from_word(b).as_slice()),
        Kind::Rng => fields(a, 0, 2).cmp(fields(b, 0, 2)),
        _ => trap(format_args!("{kind:?} has no order")),
    }
}

/// `Add`, `Sub`, `Mul` or `Div` of `a` and `b`, or `Neg` of `a`.
pub fn operate(kind: Kind, method: Method, a: W, b: W) -> W {
    let (big, dec, ratio) = (Big::from_word, Dec::from_word, Ratio::from_word);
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
