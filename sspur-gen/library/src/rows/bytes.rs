//! The rows of `Bytes`.

use crate::builtin::{Builtin, GLOBAL, call};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "bytes(xs: List[Int]) -> Bytes", "ss_bytes")
        .doc("Packs the numbers into bytes, and traps on one outside 0 to 255."),
    call(GLOBAL, "from_hex(s: Str) -> Opt[Bytes]", "ss_from_hex")
        .doc("Decodes pairs of hex digits of either case, or gives `none` for any other text."),
    call(GLOBAL, "from_base64(s: Str) -> Opt[Bytes]", "ss_from_base64")
        .doc("Decodes standard base64, with all of its padding or none, or gives `none` for any other text."),
    call(GLOBAL, "from_base64url(s: Str) -> Opt[Bytes]", "ss_from_base64url")
        .doc("Decodes base64 in the URL-safe alphabet, or gives `none` for any other text."),
    call("Str", "to_bytes() -> Bytes", "ss_str_to_bytes")
        .doc("The text's UTF-8 encoding."),
    call("Bytes", "len() -> Int", "ss_bytes_len")
        .doc("How many bytes there are."),
    call("Bytes", "is_empty() -> Bool", "ss_bytes_is_empty")
        .doc("Whether there are no bytes."),
    call("Bytes", "get(i: Int) -> Opt[Int]", "ss_bytes_get")
        .doc("The byte at position `i`, or `none` if there is no such position."),
    call("Bytes", "slice(from: Int, to: Int) -> Bytes", "ss_bytes_slice")
        .doc("The bytes from position `from` up to but not including `to`, with both held within the length."),
    call("Bytes", "concat(c: Bytes) -> Bytes", "ss_bytes_concat")
        .doc("These bytes followed by those of `c`."),
    call("Bytes", "to_list() -> List[Int]", "ss_bytes_to_list")
        .doc("Each byte as a number from 0 to 255."),
    call("Bytes", "to_str() -> Opt[Str]", "ss_bytes_to_str")
        .doc("The text that the bytes encode, or `none` if they are not valid UTF-8."),
    call("Bytes", "hex() -> Str", "ss_bytes_hex")
        .doc("Two lower-case hex digits for each byte."),
    call("Bytes", "base64() -> Str", "ss_bytes_base64")
        .doc("The standard base64 text, with padding."),
    call("Bytes", "base64url() -> Str", "ss_bytes_base64url")
        .doc("The base64 text in the URL-safe alphabet, without padding."),
];
