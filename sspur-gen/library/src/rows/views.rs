//! The rows of `View`.

use crate::builtin::{Builtin, GLOBAL, call};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call("List[A]", "view() -> View[A]", "ss_view_of_list")
        .doc("The elements as a lazy sequence."),
    call(GLOBAL, "iota(start: Int, end: Int) -> View[Int]", "ss_view_iota")
        .doc("The numbers from `start` up to `end`, which is left out, as a lazy sequence."),
    call(GLOBAL, "iterate[A](x: A, f: A -> A, n: Int) -> View[A]", "ss_view_iterate")
        .doc("The first `n` of `x`, `f(x)`, `f(f(x))` and so on, as a lazy sequence."),
    call("View[A]", "map[B](f: A -> B) -> View[B]", "ss_view_map")
        .doc("Applies `f` to each element when that element is asked for."),
    call("View[A]", "filter(f: A -> Bool) -> View[A]", "ss_view_filter")
        .doc("Lets through only the elements that `f` accepts."),
    call("View[A]", "take(n: Int) -> View[A]", "ss_view_take")
        .doc("Ends after `n` elements."),
    call("View[A]", "drop(n: Int) -> View[A]", "ss_view_drop")
        .doc("Skips the first `n` elements."),
    call("View[A]", "take_while(f: A -> Bool) -> View[A]", "ss_view_take_while")
        .doc("Ends before the first element that `f` rejects."),
    call("View[A]", "drop_while(f: A -> Bool) -> View[A]", "ss_view_drop_while")
        .doc("Starts at the first element that `f` rejects."),
    call("View[A]", "enumerate() -> View[(Int, A)]", "ss_view_enumerate")
        .doc("Pairs each element with its position, counted from 0."),
    call("View[A]", "zip[B](w: View[B]) -> View[(A, B)]", "ss_view_zip")
        .doc("Pairs the elements of two views, until either ends."),
    call("View[A]", "chain(w: View[A]) -> View[A]", "ss_view_chain")
        .doc("Goes on with `w` once this view has ended."),
    call("View[A]", "to_list() -> List[A]", "ss_view_to_list")
        .doc("Computes every element, and gives them as a list."),
    call("View[A]", "fold[B](init: B, f: (B, A) -> B) -> B", "ss_view_fold")
        .doc("Combines the elements from first to last, starting from `init`."),
    call("View[A]", "len() -> Int", "ss_view_len")
        .doc("Computes every element, and counts them."),
    call("View[Int]", "sum() -> Int", "ss_view_sum")
        .doc("Adds up the elements."),
    call("View[A]", "first() -> Opt[A]", "ss_view_first")
        .doc("Computes only the first element."),
    call("View[A]", "find(f: A -> Bool) -> Opt[A]", "ss_view_find")
        .doc("The first element that `f` accepts."),
    call("View[A]", "any(f: A -> Bool) -> Bool", "ss_view_any")
        .doc("Whether `f` accepts some element, stopping at the first that it does."),
    call("View[A]", "all(f: A -> Bool) -> Bool", "ss_view_all")
        .doc("Whether `f` accepts every element, stopping at the first that it rejects."),
];
