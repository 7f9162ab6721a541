//! Updates of a map that keep the states of the collections in its values, slot by slot.
//!
//! The functions that are `unsafe` have the contract that `mod.rs` states.

use super::Map;
use super::table::Table;
use crate::collections::compare::Order;
use crate::values::{ElementStates, Ownership, Type, W, fields};

impl Map {
    /// `inner` has the states of the value's parts. It is empty if they are all shared.
    #[inline(never)]
    pub(super) unsafe fn put_with_states(
        self,
        key: W,
        value: W,
        order: Order,
        inner: &[W],
        ownership: &mut Ownership,
    ) -> Map {
        // SAFETY: the contract is the same, and only what `claim` gives is changed.
        unsafe {
            let Some(own) = self.claim(ownership, order) else {
                return self.put(key, value, order);
            };
            let (before, mut stored) = (own.layers().table, std::ptr::null());
            own.change(|table| {
                let word = table.get_or_add(key, order);
                *word = value;
                stored = word;
            });
            let table = own.layers().table;
            follow_resizing(before, table, ownership);
            if inner.iter().any(|state| *state != 0) {
                ownership.count_inner_write(table.capacity(), inner.len());
            }
            if let Some(mut states) = ownership.elements() {
                let slot = table.slot_of(stored);
                for (at, state) in states.of(slot..slot + 1).iter_mut().enumerate() {
                    *state = inner.get(at).copied().unwrap_or(0);
                }
            }
            own
        }
    }

    /// `claim` gave this map.
    #[inline(never)]
    pub(super) unsafe fn remove_with_states(
        self,
        key: W,
        order: Order,
        ownership: &mut Ownership,
    ) -> Map {
        let before = self.layers().table;
        let moved = |from: Option<usize>, to: usize| {
            let Some(mut states) = ownership.elements() else {
                return;
            };
            let stride = states.stride();
            match from {
                Some(from) => {
                    (states.words()).copy_within(from * stride..(from + 1) * stride, to * stride)
                }
                None => states.of(to..to + 1).fill(0),
            }
        };
        // SAFETY: the contract is the same.
        unsafe { self.change(|table| table.delete(key, order, moved)) };
        follow_resizing(before, self.layers().table, ownership);
        self
    }
}

/// Moves the states to the slots that their entries now have.
#[inline]
fn follow_resizing(before: Table, after: Table, ownership: &mut Ownership) {
    if before.capacity() != after.capacity()
        && let Some(mut old) = ownership.elements()
    {
        let mut new = ElementStates::new(after.capacity(), old.stride());
        for (from, to) in after.moves_since(before) {
            new.of(to..to + 1).copy_from_slice(old.of(from..from + 1));
        }
        ownership.set_elements(new);
    }
}

/// The slot of the value that `ss_map_get` found in a map whose values have states.
#[unsafe(no_mangle)]
pub extern "C" fn ss_map_slot(map: Map, found: W) -> usize {
    map.layers().table.slot_of(found as *const W)
}

/// `put`, of a value whose `stride` parts have the states at `inner`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_map_put_with_states(
    map: Map,
    key: W,
    value: W,
    ty: Type,
    stride: usize,
    inner: *const W,
    ownership: &mut Ownership,
) -> Map {
    // SAFETY: the keys have the type `ty`, and generated code passes the address of that many states.
    unsafe {
        let inner = fields(inner as W, 0, stride);
        map.put_with_states(key, value, Order::of(ty), inner, ownership)
    }
}
