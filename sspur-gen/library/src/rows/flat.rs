//! The rows of `FlatMap` and `MdSpan`.

use crate::builtin::{Builtin, GLOBAL, call, typed};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "empty_flat_map[K, V]() -> FlatMap[K, V]", "ss_empty_flat_map")
        .doc("A map of two sorted lists, with no entries."),
    typed("List[(K, V)]", "to_flat_map() -> FlatMap[K, V]", "ss_list_to_flat_map", &["K"])
        .doc("A flat map of these pairs, in which the last pair for a key wins."),
    typed("FlatMap[K, V]", "get(k: K) -> Opt[V]", "ss_flat_map_get", &["K"])
        .doc("The value for `k`, if there is one."),
    typed("FlatMap[K, V]", "has(k: K) -> Bool", "ss_flat_map_has", &["K"])
        .doc("Whether there is a value for `k`."),
    typed("FlatMap[K, V]", "put(k: K, v: V) -> FlatMap[K, V]", "ss_flat_map_put", &["K"])
        .doc("The map with `v` as the value for `k`."),
    typed("FlatMap[K, V]", "remove(k: K) -> FlatMap[K, V]", "ss_flat_map_remove", &["K"])
        .doc("The map without `k`."),
    call("FlatMap[K, V]", "len() -> Int", "ss_flat_map_len")
        .doc("How many entries there are."),
    call("FlatMap[K, V]", "is_empty() -> Bool", "ss_flat_map_is_empty")
        .doc("Whether there are no entries."),
    call("FlatMap[K, V]", "items() -> List[(K, V)]", "ss_flat_map_items")
        .doc("The entries, in the order of their keys."),
    typed("FlatMap[K, V]", "lower_bound(k: K) -> Int", "ss_flat_map_lower_bound", &["K"])
        .doc("How many keys are less than `k`."),
    typed("FlatMap[K, V]", "between(lo: K, hi: K) -> FlatMap[K, V]", "ss_flat_map_between", &["K"])
        .doc("The entries whose keys are at least `lo` and less than `hi`."),
    call(GLOBAL, "mdspan[A](data: List[A], shape: List[Int]) -> MdSpan[A]", "ss_mdspan")
        .doc("The list seen as an array of that shape, row by row."),
    call("MdSpan[A]", "get(idx: List[Int]) -> A", "ss_mdspan_get")
        .doc("The element at these coordinates."),
    call("MdSpan[A]", "set(idx: List[Int], x: A) -> MdSpan[A]", "ss_mdspan_set")
        .doc("The array with `x` at these coordinates."),
    call("MdSpan[A]", "slice(dim: Int, lo: Int, hi: Int) -> MdSpan[A]", "ss_mdspan_slice")
        .doc("The positions `lo..hi` along one axis, with nothing copied."),
    call("MdSpan[A]", "sub(i: Int) -> MdSpan[A]", "ss_mdspan_sub")
        .doc("The array of one axis less at position `i` of the first axis."),
    call("MdSpan[A]", "transpose() -> MdSpan[A]", "ss_mdspan_transpose")
        .doc("The array with its axes in the opposite order."),
    call("MdSpan[A]", "rank() -> Int", "ss_mdspan_rank")
        .doc("How many axes there are."),
    call("MdSpan[A]", "size() -> Int", "ss_mdspan_size")
        .doc("How many elements there are."),
    call("MdSpan[A]", "to_list() -> List[A]", "ss_mdspan_to_list")
        .doc("The elements, row by row."),
];
