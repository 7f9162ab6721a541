//! Persistent maps and sets, ordered or hashed: all four are one structure.
//!
//! A map is a hash table that no longer changes, under two search trees: the entries put since, and
//! the keys removed since. A variable that makes enough writes in a row gets a table of its own, and
//! changes that in place. Order is produced when something asks for it.

mod methods;
mod table;
mod tree;

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI64};

pub use methods::*;
pub use table::Index;

use crate::compare::Order;
use crate::list::List;
use crate::types::Type;
use crate::value::{Ownership, W, fields};
use crate::{memory, sort};
use table::Table;
use tree::Tree;

/// A key and its value. In a set the value is 0.
pub type Entry = [W; 2];

/// A variable gets a table of its own once it has made one write for this many entries.
const ENTRIES_PER_WRITE: usize = 16;
/// It must also have made this many, so that small maps that are often shared stay trees.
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
    /// Its least or greatest key has been asked for, so its later versions are to be plain trees.
    stays_ordered: AtomicBool,
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Map(*mut Header);

impl Layers {
    #[inline(always)]
    fn find(&self, key: W, order: Order) -> Option<&'static Entry> {
        if self.put.is_empty() && self.removed.is_empty() {
            return self.table.find(key, order);
        }
        self.put
            .find(key, order)
            .or_else(|| self.find_in_table(key, order))
    }

    fn find_in_table(&self, key: W, order: Order) -> Option<&'static Entry> {
        self.table
            .find(key, order)
            .filter(|_| self.removed.find(key, order).is_none())
    }

    /// A new table of all the entries.
    fn to_table(self, order: Order) -> Table {
        let mut table = self.table.copy();
        self.removed
            .for_each(&mut |&[key, _]| table.remove(key, order));
        self.put
            .for_each(&mut |&[key, value]| table.entry(key, order)[1] = value);
        table
    }
}

impl Map {
    pub const EMPTY: Map = Map(std::ptr::null_mut());

    pub fn from_word(word: W) -> Map {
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
    fn find(self, key: W, order: Order) -> Option<&'static Entry> {
        self.header()?.layers.find(key, order)
    }

    /// The entries, ascending by key.
    pub fn entries(self, key_type: Type) -> &'static [Entry] {
        self.sorted(Order::of(key_type))
    }

    fn sorted(self, order: Order) -> &'static [Entry] {
        let Some(header) = self.header() else {
            return &[];
        };
        if header.sorted.load(Acquire) == 0 {
            let mut entries = self.unsorted(order);
            if !header.layers.table.is_empty() {
                let (sorted, _) = List::unfilled(2 * entries.len()).1.as_chunks_mut();
                let indexes = sort::sorted_indexes(entries.len(), |index| entries[index][0], order);
                sorted
                    .iter_mut()
                    .zip(indexes)
                    .for_each(|(slot, index)| *slot = entries[index]);
                entries = sorted;
            }
            header.sorted.store(entries.as_ptr() as W, Release);
        }
        fields(header.sorted.load(Acquire), 0, 2 * self.len())
            .as_chunks()
            .0
    }

    /// A new array of the entries, which is in order if there is no table.
    fn unsorted(self, order: Order) -> &'static [Entry] {
        let layers = self.layers();
        let (entries, _) = List::unfilled(2 * layers.len).1.as_chunks_mut();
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
            layers.to_table(order).entries().for_each(add);
        }
        entries
    }

    /// The entry with the least key, or with the greatest.
    fn extreme(self, greatest: bool, order: Order) -> Option<&'static Entry> {
        let header = self.header()?;
        header.stays_ordered.store(true, Relaxed);
        match header.layers.table.is_empty() {
            true => header.layers.put.extreme(greatest),
            false if greatest => self.sorted(order).last(),
            false => self.sorted(order).first(),
        }
    }

    /// The layers to make the next version from. A table that is mostly hidden is given up.
    fn draft(self, order: Order) -> Layers {
        let layers = self.layers();
        if layers.table.is_empty() || !self.stays_ordered() && layers.table.len() <= 4 * layers.len
        {
            return layers;
        }
        Layers {
            len: layers.len,
            put: Tree::from_sorted(self.sorted(order)),
            ..Layers::default()
        }
    }

    fn put(self, key: W, value: W, order: Order) -> Map {
        let mut layers = self.draft(order);
        let stored = layers.find_in_table(key, order);
        let mut is_new = stored.is_none();
        layers.put = layers.put.insert(
            [stored.map_or(key, |entry| entry[0]), value],
            order,
            &mut is_new,
        );
        layers.len += usize::from(is_new);
        Map::new(layers, self.stays_ordered())
    }

    fn remove(self, key: W, order: Order) -> Map {
        if self.find(key, order).is_none() {
            return self;
        }
        let mut layers = self.draft(order);
        layers.len -= 1;
        layers.put = layers.put.remove(key, order);
        if layers.find_in_table(key, order).is_some() {
            layers.removed = layers.removed.insert([key, 0], order, &mut true);
        }
        if layers.len == 0 {
            Map::EMPTY
        } else {
            Map::new(layers, self.stays_ordered())
        }
    }

    /// Counts a write to a variable's map, and gives the map that it may change in place, if any.
    #[inline(always)]
    fn claim(self, ownership: &mut Ownership, order: Order) -> Option<Map> {
        if ownership.is_exclusive() && !self.stays_ordered() {
            Some(self)
        } else {
            self.claim_shared(ownership, order)
        }
    }

    #[inline(never)]
    fn claim_shared(self, ownership: &mut Ownership, order: Order) -> Option<Map> {
        if self.stays_ordered() {
            ownership.set_exclusive(false);
            return None;
        }
        ownership
            .count_write(FEWEST_WRITES + self.len() / ENTRIES_PER_WRITE)
            .then(|| {
                ownership.set_exclusive(true);
                Map::new(
                    Layers {
                        len: self.len(),
                        table: self.layers().to_table(order),
                        ..Layers::default()
                    },
                    false,
                )
            })
    }

    /// Changes the table of a map that `claim` gave.
    #[inline(always)]
    fn change(self, change: impl FnOnce(&mut Table)) -> Map {
        // SAFETY: the header and its table are one variable's alone.
        let header = unsafe { &mut *self.0 };
        change(&mut header.layers.table);
        header.layers.len = header.layers.table.len();
        *header.sorted.get_mut() = 0;
        self
    }

    #[inline(always)]
    fn put_owned(self, key: W, value: W, order: Order, ownership: &mut Ownership) -> Map {
        match self.claim(ownership, order) {
            Some(own) => own.change(|table| table.entry(key, order)[1] = value),
            None => self.put(key, value, order),
        }
    }

    fn remove_owned(self, key: W, order: Order, ownership: &mut Ownership) -> Map {
        match self.claim(ownership, order) {
            Some(own) => own.change(|table| table.remove(key, order)),
            None => self.remove(key, order),
        }
    }

    /// The map with these entries put in turn.
    pub fn put_all(self, entries: impl Iterator<Item = Entry>, key_type: Type) -> Map {
        let (order, mut ownership) = (Order::of(key_type), Ownership::default());
        entries.fold(self, |map, [key, value]| {
            map.put_owned(key, value, order, &mut ownership)
        })
    }
}
