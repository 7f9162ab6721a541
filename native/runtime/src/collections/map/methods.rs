//! The methods of maps and sets. Those that are `unsafe` have the contract that `mod.rs` states.

use super::{Entry, Map};
use crate::collections::compare::Order;
use crate::collections::list::List;
use crate::values::{Ownership, Type, W, object, opt_within};

/// Evaluates `$body` in a copy of its own for `Int` keys and for `Str` keys.
macro_rules! by_key_type {
    ($ty:ident, |$order:ident| $body:expr) => {
        match $ty {
            Type::INT => {
                let $order = Order::Int;
                $body
            }
            Type::STR => out_of_line(move || {
                let $order = Order::Str;
                $body
            }),
            _ => out_of_line(move || {
                let $order = Order::of($ty);
                $body
            }),
        }
    };
}

/// Keeps `body` out of its caller, whose other paths then save fewer registers.
#[inline(never)]
fn out_of_line<T>(body: impl FnOnce() -> T) -> T {
    body()
}

unsafe fn listed(map: Map, key_type: Type, element: impl Fn(&Entry) -> W) -> List {
    // SAFETY: the keys have the type `key_type`.
    unsafe {
        List::exactly(
            map.len(),
            map.sorted(Order::of(key_type)).iter().map(element),
        )
    }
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
pub unsafe extern "C" fn ss_map_get(map: Map, key: W, ty: Type) -> W {
    // SAFETY: the keys have the type `ty`.
    unsafe {
        by_key_type!(ty, |order| opt_within(
            map.find(key, order).map(|entry| &entry[1])
        ))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_map_has(map: Map, key: W, ty: Type) -> W {
    // SAFETY: the keys have the type `ty`.
    unsafe { (ss_map_get(map, key, ty) != 0).into() }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_map_put(map: Map, key: W, value: W, ty: Type) -> Map {
    // SAFETY: the keys have the type `ty`.
    unsafe { map.put(key, value, Order::of(ty)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_map_put_owned(
    map: Map,
    key: W,
    value: W,
    ty: Type,
    ownership: &mut Ownership,
) -> Map {
    // SAFETY: the keys have the type `ty`, and the state word is that of the map.
    unsafe { by_key_type!(ty, |order| map.put_owned(key, value, order, ownership)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_map_remove(map: Map, key: W, ty: Type) -> Map {
    // SAFETY: the keys have the type `ty`.
    unsafe { map.remove(key, Order::of(ty)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_map_remove_owned(
    map: Map,
    key: W,
    ty: Type,
    ownership: &mut Ownership,
) -> Map {
    // SAFETY: the keys have the type `ty`, and the state word is that of the map.
    unsafe { map.remove_owned(key, Order::of(ty), ownership) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_map_keys(map: Map, ty: Type) -> List {
    // SAFETY: the keys have the type `ty`.
    unsafe { listed(map, ty, |entry| entry[0]) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_map_values(map: Map, ty: Type) -> List {
    // SAFETY: the keys have the type `ty`.
    unsafe { listed(map, ty, |entry| entry[1]) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_map_items(map: Map, ty: Type) -> List {
    // SAFETY: the keys have the type `ty`.
    unsafe { listed(map, ty, |&entry| object(entry)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_to_hash_map(pairs: List, ty: Type) -> Map {
    // SAFETY: the elements are pairs, whose first halves have the type `ty`.
    unsafe { Map::EMPTY.put_all(pairs.as_slice_of::<&Entry>().iter().map(|&&pair| pair), ty) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_to_set(list: List, ty: Type) -> Map {
    // SAFETY: the elements have the type `ty`.
    unsafe { Map::EMPTY.put_all(list.as_slice().iter().map(|&element| [element, 0]), ty) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_set_add(set: Map, element: W, ty: Type) -> Map {
    // SAFETY: the keys have the type `ty`.
    unsafe {
        if ss_map_has(set, element, ty) != 0 {
            set
        } else {
            ss_map_put(set, element, 0, ty)
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_set_add_owned(
    set: Map,
    element: W,
    ty: Type,
    ownership: &mut Ownership,
) -> Map {
    // SAFETY: the keys have the type `ty`, and the state word is that of the map.
    unsafe { ss_map_put_owned(set, element, 0, ty, ownership) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_set_min(set: Map, ty: Type) -> W {
    // SAFETY: the keys have the type `ty`.
    unsafe { opt_within(set.extreme(false, Order::of(ty)).map(|entry| &entry[0])) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_set_max(set: Map, ty: Type) -> W {
    // SAFETY: the keys have the type `ty`.
    unsafe { opt_within(set.extreme(true, Order::of(ty)).map(|entry| &entry[0])) }
}

fn smaller_first(a: Map, b: Map) -> (Map, Map) {
    if a.len() < b.len() { (a, b) } else { (b, a) }
}

/// The elements of `set` that `other` has, or those that it lacks.
unsafe fn select(set: Map, other: Map, has: bool, ty: Type) -> Map {
    // SAFETY: the keys have the type `ty`.
    unsafe {
        let entries = set.unsorted(Order::of(ty)).iter().copied();
        Map::EMPTY.put_all(
            entries.filter(|entry| (ss_map_has(other, entry[0], ty) != 0) == has),
            ty,
        )
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_set_union(a: Map, b: Map, ty: Type) -> Map {
    // SAFETY: the keys have the type `ty`.
    unsafe {
        let (smaller, larger) = smaller_first(a, b);
        larger.put_all(smaller.unsorted(Order::of(ty)).iter().copied(), ty)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_set_inter(a: Map, b: Map, ty: Type) -> Map {
    // SAFETY: the keys have the type `ty`.
    unsafe {
        let (smaller, larger) = smaller_first(b, a);
        select(smaller, larger, true, ty)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_set_diff(a: Map, b: Map, ty: Type) -> Map {
    // SAFETY: the keys have the type `ty`.
    unsafe {
        if a.len() <= b.len() {
            return select(a, b, false, ty);
        }
        let (order, mut ownership) = (Order::of(ty), Ownership::default());
        b.unsorted(order).iter().fold(a, |rest, entry| {
            rest.remove_owned(entry[0], order, &mut ownership)
        })
    }
}
