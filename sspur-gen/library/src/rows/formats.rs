//! The rows of JSON and of format specifiers.

use crate::builtin::{Builtin, GLOBAL, call, typed};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    typed(GLOBAL, "json.encode[T](v: T) -> Str", "ss_json_encode", &["T"]),
    typed(GLOBAL, "json.decode[T](s: Str) -> Res[T, Str]", "ss_json_decode", &["T"]).decodes(),
    call("Int", "format(spec: Str) -> Str", "ss_int_format"),
    call("F64", "format(spec: Str) -> Str", "ss_f64_format"),
    call("F64", "fmt(digits: Int) -> Str", "ss_f64_fmt"),
    call("Str", "format(spec: Str) -> Str", "ss_str_format"),
];
