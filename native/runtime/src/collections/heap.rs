//! `Heap`: a persistent leftist heap, balanced by size.
//!
//! A variable that makes enough writes in a row gets nodes of its own, and relinks those in place.
//! The shape is the same either way, and so is the order of elements that compare equal.

use crate::collections::compare::Order;
use crate::collections::list::List;
use crate::collections::sort::ss_list_sort;
use crate::machine::copies;
use crate::memory;
use crate::values::{NONE, Ownership, Type, W, object, opt, opt_within, some_pair};

/// A variable gets nodes of its own once `writes > FEWEST_WRITES + len / NODES_PER_WRITE`.
const NODES_PER_WRITE: usize = 8;
const FEWEST_WRITES: usize = 4;

#[derive(Clone, Copy)]
struct Node {
    least: W,
    len: usize,
    /// Never smaller than `right`, so the rightmost path is short.
    left: Heap,
    right: Heap,
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Heap(*const Node);

impl Heap {
    pub const EMPTY: Heap = Heap(std::ptr::null());

    /// # Safety
    /// `word` is a `Heap`.
    pub unsafe fn from_word(word: W) -> Heap {
        Heap(word as *const Node)
    }

    pub fn word(self) -> W {
        self.0 as W
    }

    fn node(self) -> Option<&'static Node> {
        // SAFETY: a heap is null or a node.
        unsafe { self.0.as_ref() }
    }

    fn len(self) -> usize {
        self.node().map_or(0, |node| node.len)
    }

    fn above(least: W, a: Heap, b: Heap) -> Heap {
        let (left, right) = if a.len() >= b.len() { (a, b) } else { (b, a) };
        Heap(memory::boxed(Node {
            least,
            len: 1 + a.len() + b.len(),
            left,
            right,
        }))
    }

    /// # Safety
    /// The elements of both have the type of `order`.
    unsafe fn merge(self, other: Heap, order: Order) -> Heap {
        let (top, rest) = match (self.node(), other.node()) {
            (None, _) => return other,
            (_, None) => return self,
            // SAFETY: both are elements.
            (Some(a), Some(b)) if unsafe { order.compare(a.least, b.least) }.is_le() => (a, other),
            (_, Some(b)) => (b, self),
        };
        // SAFETY: both are parts of the two heaps.
        Heap::above(top.least, top.left, unsafe { top.right.merge(rest, order) })
    }

    /// As `merge`, by relinking the nodes of both.
    ///
    /// # Safety
    /// The elements have the type of `order`, and nothing else sees any node of either heap.
    unsafe fn merge_exclusive(mut self, mut other: Heap, order: Order) -> Heap {
        let mut merged = Heap::EMPTY;
        let mut link = &mut merged;
        while let (Some(a), Some(b)) = (self.node(), other.node()) {
            // SAFETY: both are elements.
            if unsafe { order.compare(a.least, b.least) }.is_gt() {
                (self, other) = (other, self);
            }
            *link = self;
            // SAFETY: nothing else sees the node.
            let top = unsafe { &mut *self.0.cast_mut() };
            top.len += other.len();
            self = top.right;
            link = if 2 * top.left.len() >= top.len - 1 {
                &mut top.right
            } else {
                top.right = top.left;
                &mut top.left
            };
        }
        *link = if self.0.is_null() { other } else { self };
        merged
    }

    /// A heap of the same shape that shares no node with this one.
    fn copy(mut self) -> Heap {
        let mut copy = Heap::EMPTY;
        let mut link = &mut copy;
        while let Some(node) = self.node() {
            let right = node.right.copy();
            let own = memory::boxed(Node { right, ..*node });
            *link = Heap(own);
            (link, self) = (&mut own.left, node.left);
        }
        copy
    }

    /// Counts a write to a variable's heap, and gives the heap that it may change in place, if any.
    #[inline]
    fn claim(self, ownership: &mut Ownership) -> Option<Heap> {
        if ownership.is_exclusive() {
            return Some(self);
        }
        let is_paid_for = ownership.count_write(FEWEST_WRITES + self.len() / NODES_PER_WRITE);
        is_paid_for.then(|| {
            ownership.set_exclusive(true);
            copies::note_copy(self.len());
            self.copy()
        })
    }

    /// The elements, ascending.
    ///
    /// # Safety
    /// They have the type `ty`.
    pub unsafe fn items(self, ty: Type) -> List {
        let mut waiting = Vec::from_iter(self.node());
        let unordered = std::iter::from_fn(|| {
            let node = waiting.pop()?;
            waiting.extend([node.left, node.right].into_iter().filter_map(Heap::node));
            Some(node.least)
        });
        let unordered = List::exactly(self.len(), unordered);
        memory::keep_alive(self);
        // SAFETY: the elements have the type `ty`.
        unsafe { ss_list_sort(unordered, ty) }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_heap_push(heap: Heap, element: W, ty: Type) -> Heap {
    copies::note_version();
    let added = Heap::above(element, Heap::EMPTY, Heap::EMPTY);
    // SAFETY: `ty` is the type of the elements, old and new.
    unsafe { heap.merge(added, Order::of(ty)) }
}

/// # Safety
/// `ownership` is the state word of `heap`, and `ty` is the type of the elements, old and new.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_heap_push_owned(
    heap: Heap,
    element: W,
    ty: Type,
    ownership: &mut Ownership,
) -> Heap {
    // SAFETY: the contract is the same, and only what `claim` gives is changed.
    unsafe {
        let Some(own) = heap.claim(ownership) else {
            return ss_heap_push(heap, element, ty);
        };
        own.merge_exclusive(
            Heap::above(element, Heap::EMPTY, Heap::EMPTY),
            Order::of(ty),
        )
    }
}

/// # Safety
/// `ownership` is the state word of `heap`, and becomes that of the rest. `ty` is the type of the elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_heap_pop_owned(heap: Heap, ty: Type, ownership: &mut Ownership) -> W {
    // SAFETY: the contract is the same, and only what `claim` gives is changed.
    unsafe {
        let Some(own) = heap.claim(ownership) else {
            return ss_heap_pop(heap, ty);
        };
        own.node().map_or(NONE, |node| {
            let rest = node.left.merge_exclusive(node.right, Order::of(ty));
            some_pair(node.least, rest.word())
        })
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_heap_peek(heap: Heap) -> W {
    opt_within(heap.node().map(|node| &node.least))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_heap_pop(heap: Heap, ty: Type) -> W {
    opt(heap.node().map(|node| {
        copies::note_version();
        // SAFETY: `ty` is the type of the elements.
        let rest = unsafe { node.left.merge(node.right, Order::of(ty)) };
        object([node.least, rest.word()])
    }))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_heap_items(heap: Heap, ty: Type) -> List {
    // SAFETY: `ty` is the type of the elements.
    unsafe { heap.items(ty) }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_heap_len(heap: Heap) -> usize {
    heap.len()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_heap_is_empty(heap: Heap) -> W {
    heap.node().is_none().into()
}

/// Links the sorted elements through their left children. That is a valid leftist heap, and each
/// `pop` from it takes constant time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_to_heap(list: List, ty: Type) -> Heap {
    // SAFETY: `ty` is the type of the elements.
    unsafe { ss_list_sort(list, ty) }
        .as_slice()
        .iter()
        .rfold(Heap::EMPTY, |rest, &least| {
            Heap::above(least, rest, Heap::EMPTY)
        })
}
