//! The rows of maps, sets and heaps. The hash versions share the code of the others.

use crate::builtin::{Builtin, GLOBAL, Inline, call, inline, typed};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    inline(GLOBAL, "empty_map[K, V]() -> Map[K, V]", Inline::Zero)
        .doc("A `Map` with no entries."),
    inline(GLOBAL, "hash_map[K, V]() -> HashMap[K, V]", Inline::Zero)
        .doc("A `HashMap` with no entries."),
    inline(GLOBAL, "empty_set[A]() -> Set[A]", Inline::Zero)
        .doc("A `Set` with no elements."),
    inline(GLOBAL, "hash_set[A]() -> HashSet[A]", Inline::Zero)
        .doc("A `HashSet` with no elements."),
    inline(GLOBAL, "empty_heap[A]() -> Heap[A]", Inline::Zero)
        .doc("A `Heap` with no elements."),
    typed("Map[K, V]", "get(k: K) -> Opt[V]", "ss_map_get", &["K"]).borrows()
        .doc("The value stored under `k`, or `none` if there is no such key."),
    typed("Map[K, V]", "has(k: K) -> Bool", "ss_map_has", &["K"]).borrows()
        .doc("Whether `k` is one of the keys."),
    typed("Map[K, V]", "put(k: K, v: V) -> Map[K, V]", "ss_map_put", &["K"]).owned()
        .doc("A map in which `k` has the value `v`, in place of any value that it had."),
    typed("Map[K, V]", "remove(k: K) -> Map[K, V]", "ss_map_remove", &["K"]).owned()
        .doc("A map without the key `k`, whether or not this one has it."),
    typed("Map[K, V]", "keys() -> List[K]", "ss_map_keys", &["K"]).borrows()
        .doc("The keys, from least to greatest."),
    typed("Map[K, V]", "values() -> List[V]", "ss_map_values", &["K"]).borrows()
        .doc("The values, in the order of their keys."),
    typed("Map[K, V]", "items() -> List[(K, V)]", "ss_map_items", &["K"]).borrows()
        .doc("The pairs of key and value, from the least key to the greatest."),
    call("Map[K, V]", "len() -> Int", "ss_map_len").borrows()
        .doc("How many entries there are."),
    call("Map[K, V]", "is_empty() -> Bool", "ss_map_is_empty").borrows()
        .doc("Whether there are no entries."),
    typed("HashMap[K, V]", "get(k: K) -> Opt[V]", "ss_map_get", &["K"]).borrows()
        .doc("The value stored under `k`, or `none` if there is no such key."),
    typed("HashMap[K, V]", "has(k: K) -> Bool", "ss_map_has", &["K"]).borrows()
        .doc("Whether `k` is one of the keys."),
    typed("HashMap[K, V]", "put(k: K, v: V) -> HashMap[K, V]", "ss_map_put", &["K"]).owned()
        .doc("A map in which `k` has the value `v`, in place of any value that it had."),
    typed("HashMap[K, V]", "remove(k: K) -> HashMap[K, V]", "ss_map_remove", &["K"]).owned()
        .doc("A map without the key `k`, whether or not this one has it."),
    typed("HashMap[K, V]", "keys() -> List[K]", "ss_map_keys", &["K"]).borrows()
        .doc("The keys, from least to greatest."),
    typed("HashMap[K, V]", "values() -> List[V]", "ss_map_values", &["K"]).borrows()
        .doc("The values, in the order of their keys."),
    typed("HashMap[K, V]", "items() -> List[(K, V)]", "ss_map_items", &["K"]).borrows()
        .doc("The pairs of key and value, from the least key to the greatest."),
    call("HashMap[K, V]", "len() -> Int", "ss_map_len").borrows()
        .doc("How many entries there are."),
    call("HashMap[K, V]", "is_empty() -> Bool", "ss_map_is_empty").borrows()
        .doc("Whether there are no entries."),
    typed("Set[A]", "add(x: A) -> Set[A]", "ss_set_add", &["A"]).owned()
        .doc("A set that also has `x`."),
    typed("Set[A]", "remove(x: A) -> Set[A]", "ss_map_remove", &["A"]).owned()
        .doc("A set without `x`, whether or not this one has it."),
    typed("Set[A]", "has(x: A) -> Bool", "ss_map_has", &["A"]).borrows()
        .doc("Whether `x` is in the set."),
    typed("Set[A]", "union(t: Set[A]) -> Set[A]", "ss_set_union", &["A"])
        .doc("The elements that are in this set, in `t` or in both."),
    typed("Set[A]", "inter(t: Set[A]) -> Set[A]", "ss_set_inter", &["A"])
        .doc("The elements that this set and `t` have in common."),
    typed("Set[A]", "diff(t: Set[A]) -> Set[A]", "ss_set_diff", &["A"])
        .doc("The elements of this set that `t` lacks."),
    typed("Set[A]", "items() -> List[A]", "ss_map_keys", &["A"]).borrows()
        .doc("The elements, from least to greatest."),
    call("Set[A]", "len() -> Int", "ss_map_len").borrows()
        .doc("How many elements there are."),
    call("Set[A]", "is_empty() -> Bool", "ss_map_is_empty").borrows()
        .doc("Whether there are no elements."),
    typed("Set[A]", "min() -> Opt[A]", "ss_set_min", &["A"]).borrows()
        .doc("The least element, or `none` if there are no elements."),
    typed("Set[A]", "max() -> Opt[A]", "ss_set_max", &["A"]).borrows()
        .doc("The greatest element, or `none` if there are no elements."),
    typed("HashSet[A]", "add(x: A) -> HashSet[A]", "ss_set_add", &["A"]).owned()
        .doc("A set that also has `x`."),
    typed("HashSet[A]", "remove(x: A) -> HashSet[A]", "ss_map_remove", &["A"]).owned()
        .doc("A set without `x`, whether or not this one has it."),
    typed("HashSet[A]", "has(x: A) -> Bool", "ss_map_has", &["A"]).borrows()
        .doc("Whether `x` is in the set."),
    typed("HashSet[A]", "union(t: HashSet[A]) -> HashSet[A]", "ss_set_union", &["A"])
        .doc("The elements that are in this set, in `t` or in both."),
    typed("HashSet[A]", "inter(t: HashSet[A]) -> HashSet[A]", "ss_set_inter", &["A"])
        .doc("The elements that this set and `t` have in common."),
    typed("HashSet[A]", "diff(t: HashSet[A]) -> HashSet[A]", "ss_set_diff", &["A"])
        .doc("The elements of this set that `t` lacks."),
    typed("HashSet[A]", "items() -> List[A]", "ss_map_keys", &["A"]).borrows()
        .doc("The elements, from least to greatest."),
    call("HashSet[A]", "len() -> Int", "ss_map_len").borrows()
        .doc("How many elements there are."),
    call("HashSet[A]", "is_empty() -> Bool", "ss_map_is_empty").borrows()
        .doc("Whether there are no elements."),
    typed("Heap[A]", "push(x: A) -> Heap[A]", "ss_heap_push", &["A"]).owned()
        .doc("A heap that also holds `x`, even if an equal element is there."),
    call("Heap[A]", "peek() -> Opt[A]", "ss_heap_peek").borrows()
        .doc("The least element, or `none` if there are no elements."),
    typed("Heap[A]", "pop() -> Opt[(A, Heap[A])]", "ss_heap_pop", &["A"]).owned()
        .doc("The least element with the heap that is left, or `none` if the heap is empty."),
    typed("Heap[A]", "items() -> List[A]", "ss_heap_items", &["A"]).borrows()
        .doc("The elements from least to greatest, with their repeats."),
    call("Heap[A]", "len() -> Int", "ss_heap_len").borrows()
        .doc("How many elements there are, counting repeats."),
    call("Heap[A]", "is_empty() -> Bool", "ss_heap_is_empty").borrows()
        .doc("Whether there are no elements."),
];
