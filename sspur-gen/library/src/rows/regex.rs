//! The rows of `Regex`.

use crate::builtin::{Builtin, GLOBAL, call};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "regex(p: Str) -> Res[Regex, Str]", "ss_regex")
        .doc("Compiles the pattern `p`, or gives an `err` that says what is wrong with it."),
    call("Regex", "is_match(s: Str) -> Bool", "ss_regex_is_match")
        .doc("Whether the pattern matches somewhere in `s`."),
    call("Regex", "find(s: Str) -> Opt[Str]", "ss_regex_find")
        .doc("The text of the first match in `s`, or `none`."),
    call("Regex", "span(s: Str) -> Opt[(Int, Int)]", "ss_regex_span")
        .doc("Where the first match in `s` starts and ends, counted in characters, or `none`."),
    call("Regex", "find_all(s: Str) -> List[Str]", "ss_regex_find_all")
        .doc("The text of each match in `s`, from left to right and without overlaps."),
    call("Regex", "captures(s: Str) -> Opt[List[Str]]", "ss_regex_captures")
        .doc("The first match in `s` followed by the text of each of its groups, or `none`."),
    call("Regex", "replace(s: Str, rep: Str) -> Str", "ss_regex_replace")
        .doc("`s` with each match replaced by `rep`, in which `$1` to `$9` stand for groups, `$0` for the match and `$$` for `$`."),
    call("Regex", "split(s: Str) -> List[Str]", "ss_regex_split")
        .doc("The parts of `s` that lie between the matches, including empty ones."),
];
