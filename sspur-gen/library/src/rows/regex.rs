//! The rows of `Regex`.

use crate::builtin::{Builtin, GLOBAL, call};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "regex(p: Str) -> Res[Regex, Str]", "ss_regex"),
    call("Regex", "is_match(s: Str) -> Bool", "ss_regex_is_match"),
    call("Regex", "find(s: Str) -> Opt[Str]", "ss_regex_find"),
    call("Regex", "span(s: Str) -> Opt[(Int, Int)]", "ss_regex_span"),
    call("Regex", "find_all(s: Str) -> List[Str]", "ss_regex_find_all"),
    call("Regex", "captures(s: Str) -> Opt[List[Str]]", "ss_regex_captures"),
    call("Regex", "replace(s: Str, rep: Str) -> Str", "ss_regex_replace"),
    call("Regex", "split(s: Str) -> List[Str]", "ss_regex_split"),
];
