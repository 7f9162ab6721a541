//! The rows of `Str` and `StrBuf`.

use crate::builtin::{Builtin, GLOBAL, Inline, call, inline};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "from_bytes(bs: List[Int]) -> Opt[Str]", "ss_str_from_bytes")
        .doc("The text that the numbers encode in UTF-8, or `none` if they are not valid UTF-8."),
    call(GLOBAL, "from_codes(cs: List[Int]) -> Opt[Str]", "ss_str_from_codes")
        .doc("The text with these code points, or `none` if one of them is not a character."),
    call(GLOBAL, "str_buf() -> StrBuf", "ss_str_buf")
        .doc("A `StrBuf` with no text in it yet."),
    call("Str", "len() -> Int", "ss_str_len").borrows()
        .doc("How many characters (Unicode code points) the text has."),
    inline("Str", "is_empty() -> Bool", Inline::IsEmpty).borrows()
        .doc("Whether the text has no characters."),
    inline("Str", "byte_len() -> Int", Inline::Length).borrows()
        .doc("How many bytes the text takes in UTF-8."),
    inline("Str", "byte(i: Int) -> Int", Inline::StrByte).borrows()
        .doc("The byte at position `i` of the UTF-8 encoding; traps if there is no such position."),
    call("Str", "get(i: Int) -> Opt[Str]", "ss_str_get")
        .doc("The character at position `i`, counted from 0, or `none` if there is no such position."),
    call("Str", "first() -> Opt[Str]", "ss_str_first")
        .doc("The first character, or `none` if the text is empty."),
    call("Str", "last() -> Opt[Str]", "ss_str_last")
        .doc("The last character, or `none` if the text is empty."),
    call("Str", "take(n: Int) -> Str", "ss_str_take")
        .doc("The first `n` characters, or all of them if there are fewer."),
    call("Str", "drop(n: Int) -> Str", "ss_str_drop")
        .doc("The text without its first `n` characters."),
    call("Str", "reverse() -> Str", "ss_str_reverse")
        .doc("The characters from last to first."),
    call("Str", "chars() -> List[Str]", "ss_str_chars")
        .doc("Each character as a string of its own."),
    call("Str", "bytes() -> List[Int]", "ss_str_bytes").borrows()
        .doc("The UTF-8 encoding, as numbers from 0 to 255."),
    call("Str", "codes() -> List[Int]", "ss_str_codes").borrows()
        .doc("The code point of each character."),
    call("Str", "lower() -> Str", "ss_str_lower")
        .doc("The text in lower case, by Unicode's rules."),
    call("Str", "upper() -> Str", "ss_str_upper")
        .doc("The text in upper case, by Unicode's rules."),
    call("Str", "fold_case() -> Str", "ss_str_fold_case")
        .doc("A form of the text for comparing without regard to case: its `upper` put in lower case."),
    call("Str", "trim() -> Str", "ss_str_trim")
        .doc("The text without the white space at its start and end."),
    call("Str", "compare_ci(t: Str) -> Int", "ss_str_compare_ci").borrows()
        .doc("-1, 0 or 1 as the text comes before `t`, equals it or comes after it, without regard to case."),
    call("Str", "is_alpha() -> Bool", "ss_str_is_alpha").borrows()
        .doc("Whether the text has at least one character, and only letters."),
    call("Str", "contains(sub: Str) -> Bool", "ss_str_contains").borrows()
        .doc("Whether `sub` occurs anywhere in the text."),
    call("Str", "starts_with(p: Str) -> Bool", "ss_str_starts_with").borrows()
        .doc("Whether the text begins with `p`."),
    call("Str", "ends_with(p: Str) -> Bool", "ss_str_ends_with").borrows()
        .doc("Whether the text finishes with `p`."),
    call("Str", "index_of(sub: Str) -> Opt[Int]", "ss_str_index_of").borrows()
        .doc("Where `sub` first occurs, counted in characters, or `none`."),
    call("Str", "split(sep: Str) -> List[Str]", "ss_str_split")
        .doc("The parts of the text that lie between the occurrences of `sep`, including empty ones."),
    call("Str", "split_once(sep: Str) -> Opt[(Str, Str)]", "ss_str_split_once")
        .doc("What stands before the first `sep` and what stands after it, or `none` if `sep` does not occur."),
    call("Str", "words() -> List[Str]", "ss_str_words")
        .doc("Each unbroken run of letters and digits."),
    call("Str", "replace(from: Str, to: Str) -> Str", "ss_str_replace")
        .doc("The text with `to` in place of each occurrence of `from`."),
    call("Str", "repeat(n: Int) -> Str", "ss_str_repeat")
        .doc("The text written out `n` times over; traps if `n` is negative."),
    call("Str", "pad_left(n: Int, fill: Str) -> Str", "ss_str_pad_left")
        .doc("The text brought up to `n` characters by putting `fill` before it as often as needed."),
    call("Str", "pad_right(n: Int, fill: Str) -> Str", "ss_str_pad_right")
        .doc("The text brought up to `n` characters by putting `fill` after it as often as needed."),
    call("Str", "to_int() -> Opt[Int]", "ss_str_to_int").borrows()
        .doc("Reads a signed decimal integer, ignoring blanks around it, or gives `none`."),
    call("Str", "to_f64() -> Opt[F64]", "ss_str_to_f64").borrows()
        .doc("Reads a decimal number, with or without an exponent and ignoring blanks around it, or gives `none`."),
    call("StrBuf", "add(s: Str) -> StrBuf", "ss_str_concat").owned()
        .doc("A builder with `s` after the text so far; `.str` gives the whole text."),
    inline("StrBuf", "byte_len() -> Int", Inline::Length).borrows()
        .doc("How many bytes the text so far takes in UTF-8."),
];
