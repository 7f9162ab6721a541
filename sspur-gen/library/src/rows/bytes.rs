//! The rows of `Bytes`.

use crate::builtin::{Builtin, GLOBAL, call};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "bytes(xs: List[Int]) -> Bytes", "ss_bytes"),
    call(GLOBAL, "from_hex(s: Str) -> Opt[Bytes]", "ss_from_hex"),
    call(GLOBAL, "from_base64(s: Str) -> Opt[Bytes]", "ss_from_base64"),
    call(GLOBAL, "from_base64url(s: Str) -> Opt[Bytes]", "ss_from_base64url"),
    call("Str", "to_bytes() -> Bytes", "ss_str_to_bytes"),
    call("Bytes", "len() -> Int", "ss_bytes_len"),
    call("Bytes", "is_empty() -> Bool", "ss_bytes_is_empty"),
    call("Bytes", "get(i: Int) -> Opt[Int]", "ss_bytes_get"),
    call("Bytes", "slice(from: Int, to: Int) -> Bytes", "ss_bytes_slice"),
    call("Bytes", "concat(c: Bytes) -> Bytes", "ss_bytes_concat"),
    call("Bytes", "to_list() -> List[Int]", "ss_bytes_to_list"),
    call("Bytes", "to_str() -> Opt[Str]", "ss_bytes_to_str"),
    call("Bytes", "hex() -> Str", "ss_bytes_hex"),
    call("Bytes", "base64() -> Str", "ss_bytes_base64"),
    call("Bytes", "base64url() -> Str", "ss_bytes_base64url"),
];
