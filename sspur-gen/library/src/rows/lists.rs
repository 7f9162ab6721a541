//! The rows of `List`.

use crate::builtin::{Builtin, GLOBAL, Inline, call, inline, typed};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "range(start: Int, end: Int, step: Int) -> List[Int]", "ss_list_range").fresh()
        .doc("The numbers from `start` toward `end`, `step` apart and without `end`; traps if `step` is 0."),
    inline("List[A]", "len() -> Int", Inline::Length).borrows()
        .doc("How many elements there are."),
    inline("List[A]", "is_empty() -> Bool", Inline::IsEmpty).borrows()
        .doc("Whether there are no elements."),
    call("List[A]", "get(i: Int) -> Opt[A]", "ss_list_get").borrows()
        .doc("The element at position `i`, counted from 0, or `none` if there is no such position."),
    call("List[A]", "first() -> Opt[A]", "ss_list_first").borrows()
        .doc("The first element, or `none` if the list is empty."),
    call("List[A]", "last() -> Opt[A]", "ss_list_last").borrows()
        .doc("The last element, or `none` if the list is empty."),
    typed("List[A]", "contains(x: A) -> Bool", "ss_list_contains", &["A"]).borrows()
        .doc("Whether some element equals `x`."),
    typed("List[A]", "index_of(x: A) -> Opt[Int]", "ss_list_index_of", &["A"]).borrows()
        .doc("The position of the first element that equals `x`, or `none`."),
    inline("List[A]", "find[e](f: A -> Bool ! e) -> Opt[A] ! e", Inline::ListFind)
        .doc("The first element for which `f` is true, or `none`."),
    call("List[A]", "find_index[e](f: A -> Bool ! e) -> Opt[Int] ! e", "ss_list_find_index")
        .doc("The position of the first element for which `f` is true, or `none`."),
    inline("List[A]", "any[e](f: A -> Bool ! e) -> Bool ! e", Inline::ListAny)
        .doc("Whether `f` is true of some element, stopping at the first such element."),
    inline("List[A]", "all[e](f: A -> Bool ! e) -> Bool ! e", Inline::ListAll)
        .doc("Whether `f` is true of every element, stopping at the first for which it is not."),
    typed("List[A]", "min() -> Opt[A]", "ss_list_min", &["A"]).borrows()
        .doc("The least element, or `none` if the list is empty."),
    typed("List[A]", "max() -> Opt[A]", "ss_list_max", &["A"]).borrows()
        .doc("The greatest element, or `none` if the list is empty."),
    typed("List[A]", "lower_bound(x: A) -> Int", "ss_list_lower_bound", &["A"]).borrows()
        .doc("The number of elements that are less than `x`, in a list that must be sorted."),
    typed("List[A]", "upper_bound(x: A) -> Int", "ss_list_upper_bound", &["A"]).borrows()
        .doc("The number of elements that are not greater than `x`, in a list that must be sorted."),
    typed("List[A]", "binary_search(x: A) -> Opt[Int]", "ss_list_binary_search", &["A"]).borrows()
        .doc("The first position of `x` in a list that must be sorted, or `none` if it is absent."),
    call("List[A]", "push(x: A) -> List[A]", "ss_list_push").owned()
        .doc("A list with `x` after the last element."),
    call("List[A]", "push_front(x: A) -> List[A]", "ss_list_push_front")
        .doc("A list with `x` before the first element."),
    call("List[A]", "pop_front() -> Opt[(A, List[A])]", "ss_list_pop_front").owned()
        .doc("The first element with the list that follows it, or `none` if the list is empty."),
    call("List[A]", "pop_back() -> Opt[(A, List[A])]", "ss_list_pop_back").owned()
        .doc("The last element with the list that comes before it, or `none` if the list is empty."),
    call("List[A]", "concat(ys: List[A]) -> List[A]", "ss_list_concat").owned()
        .doc("This list followed by `ys`, as `+` gives."),
    call("List[A]", "take(n: Int) -> List[A]", "ss_list_take").owned()
        .doc("The first `n` elements, or all of them if there are fewer."),
    call("List[A]", "drop(n: Int) -> List[A]", "ss_list_drop").owned()
        .doc("The list without its first `n` elements."),
    call("List[A]", "slice(from: Int, to: Int) -> List[A]", "ss_list_slice")
        .doc("The elements from position `from` up to but not including `to`, with both held within the length."),
    call("List[A]", "take_while[e](f: A -> Bool ! e) -> List[A] ! e", "ss_list_take_while")
        .doc("The elements at the start, for as long as `f` is true of them."),
    call("List[A]", "drop_while[e](f: A -> Bool ! e) -> List[A] ! e", "ss_list_drop_while")
        .doc("The list from the first element for which `f` is false."),
    call("List[A]", "reverse() -> List[A]", "ss_list_reverse").fresh()
        .doc("The elements from last to first."),
    call("List[A]", "rotate(k: Int) -> List[A]", "ss_list_rotate")
        .doc("The list with its first `k` elements moved to the end, or the other way round if `k` is negative."),
    call("List[A]", "repeat(n: Int) -> List[A]", "ss_list_repeat").fresh()
        .doc("The list written out `n` times over; traps if `n` is negative."),
    call("List[A]", "chunks(n: Int) -> List[List[A]]", "ss_list_chunks")
        .doc("The list cut into pieces of `n` elements, of which the last may have fewer; traps unless `n` is positive."),
    call("List[A]", "windows(n: Int) -> List[List[A]]", "ss_list_windows")
        .doc("Each stretch of `n` elements in a row, overlapping; traps unless `n` is positive."),
    call("List[A]", "zip[B](ys: List[B]) -> List[(A, B)]", "ss_list_zip")
        .doc("Pairs each element with the one at the same position in `ys`, until either list ends."),
    call("List[A]", "enumerate() -> List[(Int, A)]", "ss_list_enumerate")
        .doc("Pairs each position, counted from 0, with its element."),
    inline("List[A]", "map[B, e](f: A -> B ! e) -> List[B] ! e", Inline::ListMap).fresh()
        .doc("The result of `f` for each element, in order."),
    call("List[A]", "flat_map[B, e](f: A -> List[B] ! e) -> List[B] ! e", "ss_list_flat_map")
        .doc("Calls `f` on each element and joins the lists that it gives."),
    inline("List[A]", "filter[e](f: A -> Bool ! e) -> List[A] ! e", Inline::ListFilter).fresh()
        .doc("The elements for which `f` is true."),
    call("List[A]", "partition[e](f: A -> Bool ! e) -> (List[A], List[A]) ! e", "ss_list_partition")
        .doc("The elements for which `f` is true, and then those for which it is false."),
    inline("List[A]", "fold[B, e](init: B, f: (B, A) -> B ! e) -> B ! e", Inline::ListFold)
        .doc("Starts from `init`, and has `f` combine the value so far with each element in turn."),
    call("List[A]", "scan[B, e](init: B, f: (B, A) -> B ! e) -> List[B] ! e", "ss_list_scan").fresh()
        .doc("The value that `fold` would have after each element."),
    inline("List[A]", "sum() -> A", Inline::ListSum).borrows()
        .doc("The total of a list of `Int` or `F64`, which is zero for an empty list; traps if an `Int` total overflows."),
    typed("List[A]", "unique() -> List[A]", "ss_list_unique", &["A"])
        .doc("The list with every repeat of an earlier element left out."),
    typed("List[A]", "counts() -> List[(A, Int)]", "ss_list_counts", &["A"])
        .doc("Each different element with how often it occurs, in the order in which they first occur."),
    typed("List[A]", "group_by[K, e](f: A -> K ! e) -> List[(K, List[A])] ! e", "ss_list_group_by", &["K"])
        .doc("Each key that `f` gives, with the elements that have it, in the order in which the keys first occur."),
    typed("List[A]", "sort() -> List[A]", "ss_list_sort", &["A"]).fresh()
        .doc("The elements from least to greatest; equal ones keep their order."),
    typed("List[A]", "sort_by[K, e](f: A -> K ! e) -> List[A] ! e", "ss_list_sort_by", &["K"])
        .doc("The elements in order of the keys that `f` gives; those with equal keys keep their order."),
    call("List[A]", "sort_with[e](f: (A, A) -> Int ! e) -> List[A] ! e", "ss_list_sort_with")
        .doc("The elements ordered by `f`, which is negative if its first argument belongs earlier; ties keep their order."),
    typed("List[A]", "merge(ys: List[A]) -> List[A]", "ss_list_merge", &["A"])
        .doc("One sorted list with the elements of this one and of `ys`, which must both be sorted."),
    typed("List[A]", "next_perm() -> Opt[List[A]]", "ss_list_next_perm", &["A"])
        .doc("The ordering of these elements that comes next in dictionary order, or `none` after the last."),
    typed("List[A]", "to_set() -> Set[A]", "ss_list_to_set", &["A"])
        .doc("A `Set` of the different elements."),
    typed("List[A]", "to_hash_set() -> HashSet[A]", "ss_list_to_set", &["A"])
        .doc("A `HashSet` of the different elements."),
    typed("List[A]", "to_heap() -> Heap[A]", "ss_list_to_heap", &["A"])
        .doc("A `Heap` of all the elements."),
    call("List[List[B]]", "flatten() -> List[B]", "ss_list_flatten")
        .doc("The inner lists joined into one."),
    call("List[Str]", "join(sep: Str) -> Str", "ss_list_join")
        .doc("The strings as one, with `sep` between each and the next."),
    typed("List[(K, V)]", "to_hash_map() -> HashMap[K, V]", "ss_list_to_hash_map", &["K"])
        .doc("A `HashMap` of the pairs, in which a later pair replaces an earlier one with the same key."),
];
