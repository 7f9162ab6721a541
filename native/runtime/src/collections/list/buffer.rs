//! Arrays with room at their ends, which lists share and grow into.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::List;
use crate::memory;
use crate::values::W;

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Front,
    Back,
}

/// The head of a buffer; its slots follow, up to the address `limit`. Those at the addresses
/// `front..back` are in use. Only a list that ends at `back` may claim the slots after it, and only
/// one that starts at `front` those before it. So no two lists write the same slot.
#[repr(C)]
pub struct Buffer {
    front: AtomicUsize,
    back: AtomicUsize,
    limit: usize,
}

impl Buffer {
    fn bound(&self, end: End) -> &AtomicUsize {
        if end == End::Front {
            &self.front
        } else {
            &self.back
        }
    }

    /// How many slots lie beyond the address `edge`.
    fn room(&self, end: End, edge: usize) -> usize {
        let first_slot = std::ptr::from_ref(self).wrapping_add(1) as usize;
        (if end == End::Front {
            edge - first_slot
        } else {
            self.limit - edge
        }) / 8
    }
}

impl List {
    /// The address at which a flat list starts or stops.
    fn edge(self, end: End) -> usize {
        self.data() as usize + if end == End::Front { 0 } else { 8 * self.len() }
    }

    /// Whether no other list goes further in this one's buffer.
    pub(super) fn reaches(self, end: End) -> bool {
        self.buffer()
            .is_some_and(|buffer| buffer.bound(end).load(Relaxed) == self.edge(end))
    }

    #[inline]
    pub(super) fn extend_in_place(self, end: End, added: &[W]) -> Option<List> {
        let edge = self.edge(end);
        let buffer = self
            .buffer()
            .filter(|buffer| added.len() <= buffer.room(end, edge))?;
        let moved = if end == End::Front {
            edge - 8 * added.len()
        } else {
            edge + 8 * added.len()
        };
        buffer
            .bound(end)
            .compare_exchange(edge, moved, Relaxed, Relaxed)
            .ok()?;
        let claimed = edge.min(moved) as *mut W;
        let (len, data) = (self.len() + added.len(), self.data().min(claimed));
        // SAFETY: these slots were just claimed, and lie next to this list's elements.
        unsafe {
            claimed.copy_from_nonoverlapping(added.as_ptr(), added.len());
            Some(List::flat(len, data, self.header().form))
        }
    }

    /// A copy in a new buffer, with `room` slots at one end. It keeps its room at the other, so
    /// that growing at both in turn does not copy each time.
    pub(super) fn copy_with_room(self, end: End, room: usize) -> List {
        let (len, other) = (
            self.len(),
            if end == End::Front {
                End::Back
            } else {
                End::Front
            },
        );
        let kept = self.buffer().map_or(0, |buffer| {
            buffer
                .room(other, buffer.bound(other).load(Relaxed))
                .min(len)
        });
        let slots = len + room + kept;
        // With one word to spare, a loop's pointer past the end still keeps the buffer alive.
        let buffer = memory::alloc_zeroed(size_of::<Buffer>() / 8 + slots + 1)
            .as_mut_ptr()
            .cast::<Buffer>();
        // SAFETY: the object has room for the bounds and the slots.
        unsafe {
            let first_slot = buffer.add(1).cast::<W>();
            let data = first_slot.add(if end == End::Front { room } else { kept });
            let [front, back] = [data, data.add(len)].map(|bound| AtomicUsize::new(bound as usize));
            buffer.write(Buffer {
                front,
                back,
                limit: first_slot.add(slots) as usize,
            });
            self.copy_to(std::slice::from_raw_parts_mut(data, len));
            List::flat(len, data, buffer as usize)
        }
    }

    /// Appends in place, or to a copy if there is no room.
    ///
    /// # Safety
    /// If the list has a buffer, no other list goes further in it, and nothing else sees this one.
    #[inline]
    pub(super) unsafe fn push_exclusive(self, element: W) -> List {
        let edge = self.edge(End::Back);
        let Some(buffer) = self.buffer().filter(|buffer| edge < buffer.limit) else {
            return self.grow_and_push(element);
        };
        buffer.back.store(edge + 8, Relaxed);
        // SAFETY: the slot lies in the buffer, and neither it nor the header is shared.
        unsafe {
            (edge as *mut W).write(element);
            (*self.0.cast_mut()).len += 1;
        }
        self
    }

    /// Drops all but the elements at `from..to`.
    ///
    /// # Safety
    /// The list is flat, nothing else sees it or its elements' slots, and `from <= to <= len`.
    #[inline(always)]
    pub(super) unsafe fn narrow_exclusive(self, from: usize, to: usize) {
        if to - from == self.len() {
            return;
        }
        // SAFETY: neither the header nor the slots are shared. Zeros keep no garbage alive.
        unsafe {
            let header = &mut *self.0.cast_mut();
            let data = header.data.get_mut();
            for dropped in (0..from).chain(to..header.len) {
                data.add(dropped).write(0);
            }
            (*data, header.len) = (data.add(from), to - from);
        }
        if let Some(buffer) = self.buffer() {
            buffer.front.store(self.edge(End::Front), Relaxed);
            buffer.back.store(self.edge(End::Back), Relaxed);
        }
    }

    #[inline(never)]
    fn grow_and_push(self, element: W) -> List {
        let copy = self.copy_with_room(End::Back, self.len().max(8));
        // SAFETY: the copy is new.
        unsafe { copy.push_exclusive(element) }
    }
}

/// Gathers the elements of a new list, where the collector sees them.
pub struct Builder(List);

impl Builder {
    pub fn new() -> Builder {
        Builder(List::empty())
    }

    #[inline]
    pub fn push(&mut self, element: W) {
        // SAFETY: nothing sees the list before `finish`.
        self.0 = unsafe { self.0.push_exclusive(element) };
    }

    /// The elements so far.
    pub fn elements(&mut self) -> &mut [W] {
        // SAFETY: the list is flat, and nothing else has seen it.
        unsafe { std::slice::from_raw_parts_mut(self.0.data(), self.0.len()) }
    }

    pub fn finish(self) -> List {
        self.0
    }
}
