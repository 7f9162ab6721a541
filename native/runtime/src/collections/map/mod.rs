//! Persistent maps and sets, ordered or hashed: all four are one structure.
//!
//! A map is a hash table that no longer changes, under two search trees: the entries put since, and
//! the keys removed since. A variable that makes enough writes in a row gets a table of its own, and
//! changes that in place. The entries are sorted only when something asks for their order.
//!
//! # Safety
//! A map does not record the type of its keys. So in every `unsafe fn` of this folder, the keys of
//! each map, and any key that is passed, have the type that `order` or `key_type` stands for. An
//! `ownership` is the state word of the variable that holds the map.

mod key;
mod methods;
mod nested;
mod table;
mod tree;

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI64};

pub use key::Interner;
pub use {methods::*, nested::*};

use crate::collections::compare::Order;
use crate::collections::list::List;
use crate::collections::sort;
use crate::machine::copies;
use crate::memory;
use crate::values::{Ownership, Type, W, fields};
use table::{Table, TableMut};
use tree::Tree;

/// A key and its value. In a set the value is 0.
pub type Entry = [W; 2];

/// A variable gets a table of its own once `writes > FEWEST_WRITES + len / ENTRIES_PER_WRITE`.
const ENTRIES_PER_WRITE: usize = 16;
/// Lets small maps that are often shared stay trees.
const FEWEST_WRITES: usize = 4;

#[derive(Clone, Copy, Default)]
struct Layers {
    len: usize,
    table: Table,
    put: Tree,
    /// Hides entries of the table, but none of `put`.
    removed: Tree,
}

struct Header {
    layers: Layers,
    /// The address of the entries in order, once they have been sorted.
    sorted: AtomicI64,
    /// Set once its least or greatest key has been asked for. Its later versions are then plain
    /// trees, in which that question takes logarithmic time.
    stays_ordered: AtomicBool,
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Map(*mut Header);

impl Layers {
    #[inline(always)]
    unsafe fn find(&self, key: W, order: Order) -> Option<&'static Entry> {
        // SAFETY: every layer holds keys of the map.
        unsafe {
            if self.put.is_empty() && self.removed.is_empty() {
                return self.table.get(key, order);
            }
            self.put
                .get(key, order)
                .or_else(|| self.find_in_table(key, order))
        }
    }

    unsafe fn find_in_table(&self, key: W, order: Order) -> Option<&'static Entry> {
        // SAFETY: every layer holds keys of the map.
        unsafe {
            self.table
                .get(key, order)
                .filter(|_| self.removed.get(key, order).is_none())
        }
    }

    /// A new table of all the entries.
    unsafe fn to_table(self, order: Order) -> Table {
        let mut table = self.table.copy();
        // SAFETY: every layer holds keys of the map.
        unsafe {
            self.removed
                .for_each(&mut |&[key, _]| table.delete(key, order, |_, _| {}));
            self.put
                .for_each(&mut |&[key, value]| *table.get_or_add(key, order) = value);
        }
        table.freeze()
    }
}

/// A new array of `len` entries, which `fill` writes.
fn new_entries(len: usize, fill: impl FnOnce(&mut [Entry])) -> &'static [Entry] {
    let words = List::filled(2 * len, |words| fill(words.as_chunks_mut().0));
    words.as_slice().as_chunks().0
}

impl Map {
    pub const EMPTY: Map = Map(std::ptr::null_mut());

    /// # Safety
    /// `word` is a map or a set.
    pub unsafe fn from_word(word: W) -> Map {
        Map(word as *mut Header)
    }

    pub fn word(self) -> W {
        self.0 as W
    }

    fn new(layers: Layers, stays_ordered: bool) -> Map {
        Map(memory::boxed(Header {
            layers,
            sorted: AtomicI64::new(0),
            stays_ordered: AtomicBool::new(stays_ordered),
        }))
    }

    #[inline(always)]
    fn header(self) -> Option<&'static Header> {
        // SAFETY: a map is null or a header.
        unsafe { self.0.as_ref() }
    }

    fn layers(self) -> Layers {
        self.header()
            .map(|header| header.layers)
            .unwrap_or_default()
    }

    #[inline(always)]
    fn stays_ordered(self) -> bool {
        self.header()
            .is_some_and(|header| header.stays_ordered.load(Relaxed))
    }

    pub fn len(self) -> usize {
        self.header().map_or(0, |header| header.layers.len)
    }

    #[inline(always)]
    unsafe fn find(self, key: W, order: Order) -> Option<&'static Entry> {
        // SAFETY: the contract is the same.
        unsafe { self.header()?.layers.find(key, order) }
    }

    /// The entries, ascending by key.
    pub unsafe fn sorted(self, order: Order) -> &'static [Entry] {
        let Some(header) = self.header() else {
            return &[];
        };
        if header.sorted.load(Acquire) == 0 {
            // SAFETY: the contract is the same.
            let mut entries = unsafe { self.unsorted(order) };
            if !header.layers.table.is_empty() {
                // SAFETY: these are keys of the map.
                let indexes = unsafe {
                    sort::sorted_indexes(entries.len(), move |index| entries[index][0], order)
                };
                entries = new_entries(entries.len(), |sorted| {
                    sorted
                        .iter_mut()
                        .zip(indexes)
                        .for_each(|(slot, index)| *slot = entries[index]);
                });
            }
            header.sorted.store(entries.as_ptr() as W, Release);
        }
        // SAFETY: that is the address of all the entries, since `change` resets it.
        unsafe { fields(header.sorted.load(Acquire), 0, 2 * self.len()) }
            .as_chunks()
            .0
    }

    /// A new array of the entries, which is in order if there is no table.
    unsafe fn unsorted(self, order: Order) -> &'static [Entry] {
        let layers = self.layers();
        new_entries(layers.len, |entries| {
            let mut filled = 0;
            let mut add = |entry: &Entry| {
                entries[filled] = *entry;
                filled += 1;
            };
            if layers.table.is_empty() {
                layers.put.for_each(&mut add);
            } else if layers.put.is_empty() && layers.removed.is_empty() {
                layers.table.entries().for_each(add);
            } else {
                // SAFETY: the contract is the same.
                unsafe { layers.to_table(order) }.entries().for_each(add);
            }
        })
    }

    /// The entry with the least key, or with the greatest.
    unsafe fn extreme(self, greatest: bool, order: Order) -> Option<&'static Entry> {
        let header = self.header()?;
        header.stays_ordered.store(true, Relaxed);
        if header.layers.table.is_empty() {
            return header.layers.put.extreme(greatest);
        }
        // SAFETY: the contract is the same.
        let entries = unsafe { self.sorted(order) };
        if greatest {
            entries.last()
        } else {
            entries.first()
        }
    }

    /// The layers to make the next version from. They become one tree if the map is to stay
    /// ordered, or if `table.len > 4 * len`, so that removed entries can be collected.
    unsafe fn draft(self, order: Order) -> Layers {
        copies::note_version();
        let layers = self.layers();
        if layers.table.is_empty() || !self.stays_ordered() && layers.table.len() <= 4 * layers.len
        {
            return layers;
        }
        Layers {
            len: layers.len,
            // SAFETY: the contract is the same.
            put: Tree::from_sorted(unsafe { self.sorted(order) }),
            ..Layers::default()
        }
    }

    unsafe fn put(self, key: W, value: W, order: Order) -> Map {
        // SAFETY: every layer holds keys of the map.
        unsafe {
            let mut layers = self.draft(order);
            let stored = layers.find_in_table(key, order);
            let (key, mut is_new) = (stored.map_or(key, |entry| entry[0]), stored.is_none());
            layers.put = layers.put.put(key, value, order, &mut is_new);
            layers.len += usize::from(is_new);
            Map::new(layers, self.stays_ordered())
        }
    }

    unsafe fn remove(self, key: W, order: Order) -> Map {
        // SAFETY: every layer holds keys of the map.
        let layers = unsafe {
            if self.find(key, order).is_none() {
                return self;
            }
            let mut layers = self.draft(order);
            layers.len -= 1;
            layers.put = layers.put.without(key, order);
            if layers.find_in_table(key, order).is_some() {
                layers.removed = layers.removed.put(key, 0, order, &mut true);
            }
            layers
        };
        if layers.len == 0 {
            Map::EMPTY
        } else {
            Map::new(layers, self.stays_ordered())
        }
    }

    /// Counts a write to a variable's map, and gives the map that it may change in place, if any.
    #[inline(always)]
    unsafe fn claim(self, ownership: &mut Ownership, order: Order) -> Option<Map> {
        if ownership.is_exclusive() && !self.stays_ordered() {
            return Some(self);
        }
        // SAFETY: the contract is the same.
        unsafe { self.claim_shared(ownership, order) }
    }

    #[inline(never)]
    unsafe fn claim_shared(self, ownership: &mut Ownership, order: Order) -> Option<Map> {
        if self.stays_ordered() {
            ownership.set_exclusive(false);
            return None;
        }
        if !ownership.count_write(FEWEST_WRITES + self.len() / ENTRIES_PER_WRITE) {
            return None;
        }
        ownership.set_exclusive(true);
        copies::note_copy(self.len());
        let layers = Layers {
            len: self.len(),
            // SAFETY: the contract is the same.
            table: unsafe { self.layers().to_table(order) },
            ..Layers::default()
        };
        Some(Map::new(layers, false))
    }

    /// Changes the map's table in place.
    ///
    /// # Safety
    /// `claim` gave this map.
    #[inline(always)]
    unsafe fn change(self, change: impl FnOnce(&mut TableMut)) -> Map {
        // SAFETY: only one variable sees such a map.
        let header = unsafe { &mut *self.0 };
        // SAFETY: its table was copied for it, and no other version has been made from it since.
        change(unsafe { header.layers.table.assume_exclusive() });
        header.layers.len = header.layers.table.len();
        *header.sorted.get_mut() = 0;
        self
    }

    #[inline(always)]
    unsafe fn put_owned(self, key: W, value: W, order: Order, ownership: &mut Ownership) -> Map {
        // SAFETY: the contract is the same, and only what `claim` gives is changed.
        unsafe {
            if ownership.elements().is_some() {
                return self.put_with_states(key, value, order, &[], ownership);
            }
            match self.claim(ownership, order) {
                Some(own) => own.change(
                    #[inline(always)]
                    |table| *table.get_or_add(key, order) = value,
                ),
                None => self.put(key, value, order),
            }
        }
    }

    unsafe fn remove_owned(self, key: W, order: Order, ownership: &mut Ownership) -> Map {
        // SAFETY: the contract is the same, and only what `claim` gives is changed.
        unsafe {
            match self.claim(ownership, order) {
                Some(own) if ownership.elements().is_some() => {
                    own.remove_with_states(key, order, ownership)
                }
                Some(own) => own.change(|table| table.delete(key, order, |_, _| {})),
                None => self.remove(key, order),
            }
        }
    }

    /// The map with these entries put in turn.
    pub unsafe fn put_all(self, entries: impl Iterator<Item = Entry>, key_type: Type) -> Map {
        let (order, mut ownership) = (Order::of(key_type), Ownership::default());
        entries.fold(self, |map, [key, value]| {
            // SAFETY: the key has that type, and the state word is that of the accumulator.
            unsafe { map.put_owned(key, value, order, &mut ownership) }
        })
    }
}
