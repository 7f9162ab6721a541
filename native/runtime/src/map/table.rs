//! A mutable hash table with open addressing, on the collected heap.

use super::Entry;
use crate::compare::Order;
use crate::hash::hash;
use crate::list::{Builder, List};
use crate::memory;
use crate::types::Type;
use crate::value::W;

const FEWEST_SLOTS: usize = 16;

#[derive(Clone, Copy)]
#[repr(C)]
struct Slot {
    /// The key's hash with the top bit set, or 0 if the slot is vacant.
    tag: u64,
    entry: Entry,
}

const VACANT: Slot = Slot {
    tag: 0,
    entry: [0; 2],
};

#[inline(always)]
fn tag_of(key: W, order: Order) -> u64 {
    hash(key, order) | 1 << 63
}

#[derive(Clone, Copy, Default)]
pub struct Table {
    slots: *mut Slot,
    /// 0 or a power of two. At most five eighths of the slots are used.
    capacity: usize,
    len: usize,
}

impl Table {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The slot at `index`, counted round the table, which has some.
    #[inline(always)]
    fn slot(&self, index: usize) -> &'static mut Slot {
        // SAFETY: the index is reduced to the capacity. Only the owner of a table writes to it.
        unsafe { &mut *self.slots.add(index & (self.capacity - 1)) }
    }

    fn used_slots(self) -> impl Iterator<Item = &'static Slot> {
        (0..self.capacity)
            .map(move |index| &*self.slot(index))
            .filter(|slot| slot.tag != 0)
    }

    pub fn entries(self) -> impl Iterator<Item = &'static Entry> {
        self.used_slots().map(|slot| &slot.entry)
    }

    /// The index of the slot that holds `key`, or else of the vacant one where it belongs.
    #[inline(always)]
    fn probe(&self, tag: u64, key: W, order: Order) -> usize {
        let mut index = tag as usize;
        loop {
            let slot = self.slot(index);
            if slot.tag == tag && order.same(slot.entry[0], key) || slot.tag == 0 {
                return index;
            }
            index = index.wrapping_add(1);
        }
    }

    #[inline(always)]
    pub fn find(&self, key: W, order: Order) -> Option<&'static Entry> {
        if self.is_empty() {
            return None;
        }
        let slot = self.slot(self.probe(tag_of(key, order), key, order));
        (slot.tag != 0).then_some(&slot.entry)
    }

    /// The entry for `key`, which is added with the value 0 if there is none.
    #[inline(always)]
    pub fn entry(&mut self, key: W, order: Order) -> &'static mut Entry {
        if 8 * self.len >= 5 * self.capacity {
            *self = self.resized(FEWEST_SLOTS.max(2 * self.capacity));
        }
        let tag = tag_of(key, order);
        let slot = self.slot(self.probe(tag, key, order));
        if slot.tag == 0 {
            *slot = Slot {
                tag,
                entry: [key, 0],
            };
            self.len += 1;
        }
        &mut slot.entry
    }

    pub fn remove(&mut self, key: W, order: Order) {
        if self.is_empty() {
            return;
        }
        let mut hole = self.probe(tag_of(key, order), key, order);
        if self.slot(hole).tag == 0 {
            return;
        }
        // Each later entry of the cluster moves into the hole, unless that lies before its home.
        let mask = self.capacity - 1;
        let mut index = hole.wrapping_add(1);
        while self.slot(index).tag != 0 {
            let from_home = index.wrapping_sub(self.slot(index).tag as usize) & mask;
            if from_home >= index.wrapping_sub(hole) {
                *self.slot(hole) = *self.slot(index);
                hole = index;
            }
            index = index.wrapping_add(1);
        }
        *self.slot(hole) = VACANT;
        self.len -= 1;
        if self.capacity > FEWEST_SLOTS && 16 * self.len < self.capacity {
            *self = self.resized(self.capacity / 2);
        }
    }

    pub fn copy(self) -> Table {
        if self.is_empty() {
            Table::default()
        } else {
            self.resized(self.capacity)
        }
    }

    #[inline(never)]
    fn resized(self, capacity: usize) -> Table {
        let slots = memory::alloc_zeroed(capacity * size_of::<Slot>() / 8).cast();
        let resized = Table {
            slots,
            capacity,
            len: self.len,
        };
        for slot in self.used_slots() {
            let mut index = slot.tag as usize;
            while resized.slot(index).tag != 0 {
                index = index.wrapping_add(1);
            }
            *resized.slot(index) = *slot;
        }
        resized
    }
}

/// Numbers distinct values in the order of their first appearance.
pub struct Index {
    numbers: Table,
    keys: Builder,
    order: Order,
}

impl Index {
    pub fn new(key_type: Type) -> Index {
        Index {
            numbers: Table::default(),
            keys: Builder::new(),
            order: Order::of(key_type),
        }
    }

    pub fn number_of(&mut self, key: W) -> usize {
        let next = self.numbers.len();
        let entry = self.numbers.entry(key, self.order);
        if self.numbers.len() > next {
            entry[1] = next as W;
            self.keys.push(key);
        }
        entry[1] as usize
    }

    pub fn keys(self) -> List {
        self.keys.finish()
    }
}
