//! `FlatMap`: a map that is a sorted list of keys and a list of their values.

use crate::collections::compare::Order;
use crate::collections::list::{
    Builder, List, ss_list_lower_bound, ss_list_push, ss_list_push_front, ss_list_set, ss_list_zip,
};
use crate::collections::sort::sorted_indexes;
use crate::memory;
use crate::values::{Type, W, opt};

/// Generated code reads these as the fields of a record.
#[repr(C)]
pub struct FlatMap {
    keys: List,
    values: List,
}

fn flat_map(keys: List, values: List) -> &'static FlatMap {
    memory::boxed(FlatMap { keys, values })
}

fn joined(pieces: [&[W]; 3]) -> List {
    List::filled(pieces.iter().map(|piece| piece.len()).sum(), |mut slots| {
        for piece in pieces {
            let (filled, rest) = slots.split_at_mut(piece.len());
            filled.copy_from_slice(piece);
            slots = rest;
        }
    })
}

/// Only a change in the middle copies the list.
fn inserted(list: List, at: usize, element: W) -> List {
    match at {
        _ if at == list.len() => ss_list_push(list, element),
        0 => ss_list_push_front(list, element),
        _ => joined([&list.as_slice()[..at], &[element], &list.as_slice()[at..]]),
    }
}

fn removed(list: List, at: usize) -> List {
    match at {
        _ if at + 1 == list.len() => list.slice(0, at),
        0 => list.slice(1, list.len()),
        _ => joined([&list.as_slice()[..at], &[], &list.as_slice()[at + 1..]]),
    }
}

impl FlatMap {
    /// The position of `key`, or else where it would go.
    ///
    /// # Safety
    /// It and the keys have the type `ty`.
    unsafe fn search(&self, key: W, ty: Type) -> Result<usize, usize> {
        // SAFETY: the caller says so.
        unsafe {
            let at = ss_list_lower_bound(self.keys, key, ty);
            match self.keys.get(at) {
                Some(&found) if Order::of(ty).same(found, key) => Ok(at),
                _ => Err(at),
            }
        }
    }

    /// Whether the keys ascend and each has a value, as in any map that is not from outside data.
    ///
    /// # Safety
    /// The keys have the type `ty`.
    pub unsafe fn is_sound(&self, ty: Type) -> bool {
        let order = Order::of(ty);
        // SAFETY: the caller says so.
        let ascends = |a: &W, b: &W| unsafe { order.compare(*a, *b) }.is_lt();
        self.keys.len() == self.values.len() && self.keys.as_slice().is_sorted_by(ascends)
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_empty_flat_map() -> &'static FlatMap {
    flat_map(List::empty(), List::empty())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_to_flat_map(list: List, ty: Type) -> &'static FlatMap {
    let (mut keys, mut values, order) = (Builder::new(), Builder::new(), Order::of(ty));
    // SAFETY: the elements are pairs, whose first parts have the type `ty`.
    unsafe {
        let pairs = list.as_slice_of::<&[W; 2]>();
        for at in sorted_indexes(pairs.len(), |at| pairs[at][0], order) {
            let [key, value] = *pairs[at];
            match keys.elements().last().zip(values.elements().last_mut()) {
                Some((&last, earlier)) if order.same(last, key) => *earlier = value,
                _ => {
                    keys.push(key);
                    values.push(value);
                }
            }
        }
    }
    flat_map(keys.finish(), values.finish())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_flat_map_get(map: &FlatMap, key: W, ty: Type) -> W {
    // SAFETY: the keys have the type `ty`.
    let found = unsafe { map.search(key, ty) }.ok();
    opt(found.and_then(|at| map.values.get(at).copied()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_flat_map_has(map: &FlatMap, key: W, ty: Type) -> W {
    // SAFETY: the keys have the type `ty`.
    unsafe { map.search(key, ty) }.is_ok().into()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_flat_map_put(
    map: &FlatMap,
    key: W,
    value: W,
    ty: Type,
) -> &'static FlatMap {
    // SAFETY: the keys have the type `ty`.
    match unsafe { map.search(key, ty) } {
        Ok(at) => flat_map(map.keys, ss_list_set(map.values, at, value)),
        Err(at) => flat_map(inserted(map.keys, at, key), inserted(map.values, at, value)),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_flat_map_remove(map: &FlatMap, key: W, ty: Type) -> &FlatMap {
    // SAFETY: the keys have the type `ty`.
    match unsafe { map.search(key, ty) } {
        Ok(at) => flat_map(removed(map.keys, at), removed(map.values, at)),
        Err(_) => map,
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_flat_map_len(map: &FlatMap) -> usize {
    map.keys.len()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_flat_map_is_empty(map: &FlatMap) -> W {
    (map.keys.len() == 0).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_flat_map_items(map: &FlatMap) -> List {
    ss_list_zip(map.keys, map.values)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_flat_map_lower_bound(map: &FlatMap, key: W, ty: Type) -> usize {
    // SAFETY: the keys have the type `ty`.
    unsafe { ss_list_lower_bound(map.keys, key, ty) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_flat_map_between(
    map: &FlatMap,
    low: W,
    high: W,
    ty: Type,
) -> &'static FlatMap {
    // SAFETY: the keys have the type `ty`.
    let [from, to] = [low, high].map(|key| unsafe { ss_list_lower_bound(map.keys, key, ty) });
    flat_map(map.keys.slice(from, to), map.values.slice(from, to))
}
