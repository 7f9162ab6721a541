//! Single values from plain text, as a cell of CSV or an environment variable holds them.

use sspur_library::abi::Kind;

use crate::text::methods::{ss_str_to_f64, ss_str_to_int};
use crate::values::exact::ss_decimal;
use crate::values::{Str, W, payload, time};

/// `None` if the text is no value of that kind, or the kind has no such form.
pub fn parse(text: &str, kind: Kind) -> Option<W> {
    // SAFETY: each of these functions gives an `Opt`.
    let with = |parse: extern "C" fn(Str) -> W| unsafe { payload(parse(Str::new(text))) };
    match (kind, text) {
        (Kind::Str, _) => Some(Str::new(text).word()),
        (Kind::Int, _) => with(ss_str_to_int),
        (Kind::F64, _) => with(ss_str_to_f64),
        (Kind::Dec, _) => with(ss_decimal),
        (Kind::Time, _) => time::parse_displayed(text),
        (Kind::Bool, "true" | "1") => Some(1),
        (Kind::Bool, "false" | "0") => Some(0),
        _ => None,
    }
}
