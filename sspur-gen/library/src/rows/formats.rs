//! The rows of JSON and of format specifiers.

use crate::builtin::{Builtin, GLOBAL, call, typed};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    typed(GLOBAL, "json.encode[T](v: T) -> Str", "ss_json_encode", &["T"])
        .doc("Writes `v` as JSON with no spaces, in the form that its type has."),
    typed(GLOBAL, "json.decode[T](s: Str) -> Res[T, Str]", "ss_json_decode", &["T"]).decodes()
        .doc("Reads JSON as the type in the brackets, as in `json.decode[List[Int]](s)`, or gives an `err` that says what did not fit."),
    call("Int", "format(spec: Str) -> Str", "ss_int_format")
        .doc("Lays the number out by a specifier such as `\"05\"`, `\">8,\"` or `\"#x\"`; traps if the specifier is not valid for an `Int`."),
    call("F64", "format(spec: Str) -> Str", "ss_f64_format")
        .doc("Lays the number out by a specifier such as `\".2f\"`, `\"10.3e\"` or `\".0%\"`; traps if the specifier is not valid for an `F64`."),
    call("F64", "fmt(digits: Int) -> Str", "ss_f64_fmt")
        .doc("The number written with exactly `digits` decimals; traps unless `digits` is from 0 to 20."),
    call("Str", "format(spec: Str) -> Str", "ss_str_format")
        .doc("Pads or cuts the text by a specifier such as `\">10\"`, `\"*^8\"` or `\".3\"`; traps if the specifier is not valid for a `Str`."),
];
