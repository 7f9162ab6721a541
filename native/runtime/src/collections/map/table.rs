//! A hash table with open addressing, on the collected heap.
//!
//! It knows nothing of keys: each search takes the hash of the wanted key, and a function,
//! `is_wanted`, that recognises it. A `Table` is shared and only read. A `TableMut` has one owner.

use std::ptr::NonNull;

use super::Entry;
use crate::memory;
use crate::values::W;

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
fn tag_of(hash: u64) -> u64 {
    hash | 1 << 63
}

/// The index of the slot that holds the key, or else of the vacant one where it belongs.
#[inline(always)]
fn probe(slots: &[Slot], tag: u64, is_wanted: impl Fn(W) -> bool) -> usize {
    assert!(!slots.is_empty());
    let mut index = tag as usize;
    loop {
        index &= slots.len() - 1;
        let slot = &slots[index];
        if slot.tag == tag && is_wanted(slot.entry[0]) || slot.tag == 0 {
            return index;
        }
        index += 1;
    }
}

#[derive(Clone, Copy)]
pub struct Table {
    /// None, or a power of two of them. At most five eighths are used.
    slots: NonNull<[Slot]>,
    len: usize,
}

impl Default for Table {
    fn default() -> Table {
        Table {
            slots: NonNull::from(&[][..]),
            len: 0,
        }
    }
}

impl Table {
    pub fn len(self) -> usize {
        self.len
    }

    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    fn slots(self) -> &'static [Slot] {
        // SAFETY: only a `TableMut` writes slots, and no other table has its slots.
        unsafe { self.slots.as_ref() }
    }

    fn used_slots(self) -> impl Iterator<Item = &'static Slot> {
        self.slots().iter().filter(|slot| slot.tag != 0)
    }

    pub fn entries(self) -> impl Iterator<Item = &'static Entry> {
        self.used_slots().map(|slot| &slot.entry)
    }

    #[inline(always)]
    pub fn find(
        self,
        hash: impl FnOnce() -> u64,
        is_wanted: impl Fn(W) -> bool,
    ) -> Option<&'static Entry> {
        let slots = self.slots();
        if slots.is_empty() {
            return None;
        }
        let slot = &slots[probe(slots, tag_of(hash()), is_wanted)];
        (slot.tag != 0).then_some(&slot.entry)
    }

    pub fn capacity(self) -> usize {
        self.slots.len()
    }

    /// The number of the slot that `word` lies in.
    #[inline]
    pub fn slot_of(self, word: *const W) -> usize {
        (word as usize - self.slots.addr().get()) / size_of::<Slot>()
    }

    /// For each key that is in `earlier` too, its slot there and its slot here.
    pub fn moves_since(self, earlier: Table) -> impl Iterator<Item = (usize, usize)> {
        earlier.used_slots().filter_map(move |slot| {
            let now = self.find(|| slot.tag, |key| key == slot.entry[0])?;
            Some((earlier.slot_of(&slot.entry[0]), self.slot_of(&now[0])))
        })
    }

    pub fn copy(self) -> TableMut {
        if self.is_empty() {
            TableMut::default()
        } else {
            self.resized(self.slots.len())
        }
    }

    #[inline(never)]
    fn resized(self, capacity: usize) -> TableMut {
        // With one word to spare, a loop's pointer past the end still keeps the slots alive.
        let words = memory::alloc_zeroed(capacity * size_of::<Slot>() / 8 + 1);
        let mut resized = TableMut(Table {
            slots: NonNull::slice_from_raw_parts(NonNull::from(words).cast(), capacity),
            len: self.len,
        });
        let slots = resized.slots_mut();
        for slot in self.used_slots() {
            slots[probe(slots, slot.tag, |_| false)] = *slot;
        }
        resized
    }

    /// Lends the table out for changes in place.
    ///
    /// # Safety
    /// No other table has these slots, and no reference into them is used again.
    #[inline(always)]
    pub unsafe fn assume_exclusive(&mut self) -> &mut TableMut {
        // SAFETY: a `TableMut` is a transparent wrapper, and the caller vouches for the slots.
        unsafe { &mut *std::ptr::from_mut(self).cast() }
    }
}

#[derive(Default)]
#[repr(transparent)]
pub struct TableMut(Table);

impl TableMut {
    pub fn len(&self) -> usize {
        self.0.len
    }

    pub fn freeze(self) -> Table {
        self.0
    }

    #[inline(always)]
    fn slots_mut(&mut self) -> &mut [Slot] {
        // SAFETY: nothing else has these slots.
        unsafe { self.0.slots.as_mut() }
    }

    /// The value for `key`, which is added with the value 0 if it is not there.
    #[inline(always)]
    pub fn value_mut(&mut self, key: W, hash: u64, is_wanted: impl Fn(W) -> bool) -> &mut W {
        let capacity = self.0.slots.len();
        if 8 * self.len() >= 5 * capacity {
            *self = self.0.resized(FEWEST_SLOTS.max(2 * capacity));
        }
        let (Table { slots, len }, tag) = (&mut self.0, tag_of(hash));
        // SAFETY: nothing else has these slots.
        let slots = unsafe { slots.as_mut() };
        let slot = &mut slots[probe(slots, tag, is_wanted)];
        if slot.tag == 0 {
            *slot = Slot {
                tag,
                entry: [key, 0],
            };
            *len += 1;
        }
        &mut slot.entry[1]
    }

    /// `moved` is told of each entry that goes from one slot to another and, with no first slot, of
    /// the slot that ends up vacant. The table may then be resized.
    pub fn remove(
        &mut self,
        hash: u64,
        is_wanted: impl Fn(W) -> bool,
        mut moved: impl FnMut(Option<usize>, usize),
    ) {
        let slots = self.slots_mut();
        let Some(mask) = slots.len().checked_sub(1) else {
            return;
        };
        let mut hole = probe(slots, tag_of(hash), is_wanted);
        if slots[hole].tag == 0 {
            return;
        }
        // A search stops at a vacant slot. So each later entry of the cluster moves back into the
        // hole, unless the hole lies before the slot where a search for that entry starts.
        let mut index = (hole + 1) & mask;
        while slots[index].tag != 0 {
            let from_start = index.wrapping_sub(slots[index].tag as usize) & mask;
            if from_start >= index.wrapping_sub(hole) & mask {
                slots[hole] = slots[index];
                moved(Some(index), hole);
                hole = index;
            }
            index = (index + 1) & mask;
        }
        slots[hole] = VACANT;
        moved(None, hole);
        self.0.len -= 1;
        let capacity = mask + 1;
        if capacity > FEWEST_SLOTS && 16 * self.len() < capacity {
            *self = self.0.resized(capacity / 2);
        }
    }
}
