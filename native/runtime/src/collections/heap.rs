//! `Heap`: a persistent leftist heap, balanced by size.

use crate::collections::compare::Order;
use crate::collections::list::List;
use crate::collections::sort::ss_list_sort;
use crate::memory;
use crate::values::{Type, W, object, opt, opt_within};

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
    let added = Heap::above(element, Heap::EMPTY, Heap::EMPTY);
    // SAFETY: `ty` is the type of the elements, old and new.
    unsafe { heap.merge(added, Order::of(ty)) }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_heap_peek(heap: Heap) -> W {
    opt_within(heap.node().map(|node| &node.least))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_heap_pop(heap: Heap, ty: Type) -> W {
    opt(heap.node().map(|node| {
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
