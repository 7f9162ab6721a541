//! The methods of maps and sets.

use super::{Entry, Map};
use crate::compare::Order;
use crate::list::List;
use crate::types::Type;
use crate::value::{Ownership, W, field, object, opt_within};

/// Evaluates `$body` in a copy of its own for `Int` keys and for `Str` keys.
macro_rules! by_key_type {
    ($ty:ident, |$order:ident| $body:expr) => {
        match $ty {
            Type::INT => {
                let $order = Order::Int;
                $body
            }
            Type::STR => apart(move || {
                let $order = Order::Str;
                $body
            }),
            _ => apart(move || {
                let $order = Order::of($ty);
                $body
            }),
        }
    };
}

/// Keeps `body` out of its caller, whose other paths then save fewer registers.
#[inline(never)]
fn apart<T>(body: impl FnOnce() -> T) -> T {
    body()
}

fn listed(map: Map, key_type: Type, element: impl Fn(&Entry) -> W) -> List {
    List::exactly(map.len(), map.entries(key_type).iter().map(element))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_map_len(map: Map) -> usize {
    map.len()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_map_is_empty(map: Map) -> W {
    (map.len() == 0).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_map_get(map: Map, key: W, ty: Type) -> W {
    by_key_type!(ty, |order| opt_within(
        map.find(key, order).map(|entry| &entry[1])
    ))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_map_has(map: Map, key: W, ty: Type) -> W {
    (ss_map_get(map, key, ty) != 0).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_map_put(map: Map, key: W, value: W, ty: Type) -> Map {
    map.put(key, value, Order::of(ty))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_map_put_owned(
    map: Map,
    key: W,
    value: W,
    ty: Type,
    ownership: &mut Ownership,
) -> Map {
    by_key_type!(ty, |order| map.put_owned(key, value, order, ownership))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_map_remove(map: Map, key: W, ty: Type) -> Map {
    map.remove(key, Order::of(ty))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_map_remove_owned(
    map: Map,
    key: W,
    ty: Type,
    ownership: &mut Ownership,
) -> Map {
    map.remove_owned(key, Order::of(ty), ownership)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_map_keys(map: Map, ty: Type) -> List {
    listed(map, ty, |entry| entry[0])
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_map_values(map: Map, ty: Type) -> List {
    listed(map, ty, |entry| entry[1])
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_map_items(map: Map, ty: Type) -> List {
    listed(map, ty, |&entry| object(entry))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_to_hash_map(pairs: List, ty: Type) -> Map {
    Map::EMPTY.put_all(
        pairs
            .as_slice()
            .iter()
            .map(|&pair| [field(pair, 0), field(pair, 1)]),
        ty,
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_to_set(list: List, ty: Type) -> Map {
    Map::EMPTY.put_all(list.as_slice().iter().map(|&element| [element, 0]), ty)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_set_add(set: Map, element: W, ty: Type) -> Map {
    if ss_map_has(set, element, ty) != 0 {
        set
    } else {
        ss_map_put(set, element, 0, ty)
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_set_add_owned(
    set: Map,
    element: W,
    ty: Type,
    ownership: &mut Ownership,
) -> Map {
    ss_map_put_owned(set, element, 0, ty, ownership)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_set_min(set: Map, ty: Type) -> W {
    opt_within(set.extreme(false, Order::of(ty)).map(|entry| &entry[0]))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_set_max(set: Map, ty: Type) -> W {
    opt_within(set.extreme(true, Order::of(ty)).map(|entry| &entry[0]))
}

fn smaller_first(a: Map, b: Map) -> (Map, Map) {
    if a.len() < b.len() { (a, b) } else { (b, a) }
}

/// The elements of `set` that `other` has, or those that it lacks.
fn select(set: Map, other: Map, has: bool, ty: Type) -> Map {
    let entries = set.unsorted(Order::of(ty)).iter().copied();
    Map::EMPTY.put_all(
        entries.filter(|entry| (ss_map_has(other, entry[0], ty) != 0) == has),
        ty,
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_set_union(a: Map, b: Map, ty: Type) -> Map {
    let (smaller, larger) = smaller_first(a, b);
    larger.put_all(smaller.unsorted(Order::of(ty)).iter().copied(), ty)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_set_inter(a: Map, b: Map, ty: Type) -> Map {
    let (smaller, larger) = smaller_first(b, a);
    select(smaller, larger, true, ty)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_set_diff(a: Map, b: Map, ty: Type) -> Map {
    if a.len() <= b.len() {
        return select(a, b, false, ty);
    }
    let (order, mut ownership) = (Order::of(ty), Ownership::default());
    b.unsorted(order).iter().fold(a, |rest, entry| {
        rest.remove_owned(entry[0], order, &mut ownership)
    })
}
