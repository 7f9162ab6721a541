//! The rows of `Bits`.

use crate::builtin::{Builtin, GLOBAL, call};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "bits(n: Int) -> Bits", "ss_bits")
        .doc("A row of `n` flags, none of them set."),
    call("List[Int]", "to_bits(n: Int) -> Bits", "ss_list_to_bits")
        .doc("A row of `n` flags, in which those at these positions are set."),
    call("Bits", "has(i: Int) -> Bool", "ss_bits_has")
        .doc("Whether flag `i` is set."),
    call("Bits", "set(i: Int) -> Bits", "ss_bits_set")
        .doc("The flags with number `i` set."),
    call("Bits", "clear(i: Int) -> Bits", "ss_bits_clear")
        .doc("The flags with number `i` not set."),
    call("Bits", "flip(i: Int) -> Bits", "ss_bits_flip")
        .doc("The flags with number `i` changed."),
    call("Bits", "union(c: Bits) -> Bits", "ss_bits_union")
        .doc("The flags that are set in either."),
    call("Bits", "inter(c: Bits) -> Bits", "ss_bits_inter")
        .doc("The flags that are set in both."),
    call("Bits", "diff(c: Bits) -> Bits", "ss_bits_diff")
        .doc("The flags that are set here and not in `c`."),
    call("Bits", "xor(c: Bits) -> Bits", "ss_bits_xor")
        .doc("The flags that are set in just one of the two."),
    call("Bits", "len() -> Int", "ss_bits_len")
        .doc("How many flags there are, set or not."),
    call("Bits", "count() -> Int", "ss_bits_count")
        .doc("How many flags are set."),
    call("Bits", "flip_all() -> Bits", "ss_bits_flip_all")
        .doc("Every flag changed."),
    call("Bits", "items() -> List[Int]", "ss_bits_items")
        .doc("The positions of the flags that are set, ascending."),
];
