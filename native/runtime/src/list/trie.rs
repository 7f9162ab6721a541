//! The form of a long list after persistent changes: a trie of the changed parts, over the array
//! that it started as.

use std::sync::atomic::AtomicPtr;

use super::{Header, List, TRIE};
use crate::memory;
use crate::value::{W, fields, object};

const BITS: u32 = 4;
const WIDTH: usize = 1 << BITS;

/// Elements in a leaf, and otherwise the addresses of children. 0 stands for a part not changed.
type Node = [W; WIDTH];

fn node(address: W) -> Option<&'static Node> {
    // SAFETY: a child is null or a node.
    unsafe { (address as *const Node).as_ref() }
}

#[repr(C)]
pub struct Trie {
    header: Header,
    layers: Layers,
}

/// Positions count from the start of `base`, and are negative before it.
#[derive(Clone, Copy)]
pub struct Layers {
    base: &'static [W],
    root: W,
    /// The root covers the `WIDTH << shift` positions from `origin`, a multiple of `WIDTH`.
    origin: isize,
    shift: u32,
    /// How many changes lie over the base.
    writes: u32,
    /// The position of the list's first element.
    start: isize,
}

/// A list about to be changed.
pub struct Draft {
    len: usize,
    layers: Layers,
}

impl Trie {
    pub fn over(list: List) -> Draft {
        let len = list.len();
        // Now and then the changes are folded into a new base, which lets go of what they hide.
        let layers = match list.trie() {
            Some(trie) if (trie.layers.writes as usize) < len / 2 => trie.layers,
            _ => {
                let shift = len.saturating_sub(1).max(1).ilog2() / BITS * BITS;
                Layers {
                    base: list.as_slice(),
                    root: 0,
                    origin: 0,
                    shift,
                    writes: 0,
                    start: 0,
                }
            }
        };
        Draft { len, layers }
    }

    #[inline]
    pub fn element(&self, index: usize) -> &'static W {
        let layers = &self.layers;
        let position = layers.start + index as isize;
        let (mut child, mut shift) = (layers.root, layers.shift);
        while let Some(node) = node(child) {
            let slot = &node[layers.slot(position, shift)];
            if shift == 0 {
                return slot;
            }
            (child, shift) = (*slot, shift - BITS);
        }
        &layers.base[position as usize]
    }

    pub fn copy_to(&self, slots: &mut [W]) {
        let mut index = 0;
        while index < slots.len() {
            // Up to the end of a leaf the elements lie side by side, be it there or in the base.
            let within_leaf = self.layers.slot(self.layers.start + index as isize, 0);
            let count = (WIDTH - within_leaf).min(slots.len() - index);
            slots[index..index + count].copy_from_slice(fields(
                std::ptr::from_ref(self.element(index)) as W,
                0,
                count,
            ));
            index += count;
        }
    }

    pub fn slice(&self, from: usize, len: usize) -> List {
        Draft {
            len,
            layers: Layers {
                start: self.layers.start + from as isize,
                ..self.layers
            },
        }
        .finish()
    }
}

impl Layers {
    #[inline]
    fn slot(&self, position: isize, shift: u32) -> usize {
        ((position - self.origin) >> shift) as usize % WIDTH
    }

    /// Adds a level above the root, which then reaches further on both sides.
    fn deepen(&mut self) {
        let mut children = [0; WIDTH];
        children[WIDTH / 2] = self.root;
        self.root = object(children);
        self.shift += BITS;
        self.origin -= ((WIDTH / 2) as isize) << self.shift;
    }

    /// A copy of the subtree at `child`, with one element replaced.
    fn replaced(&self, child: W, shift: u32, position: isize, element: W) -> W {
        let slot = self.slot(position, shift);
        let from_base = |index| {
            self.base
                .get((position - slot as isize + index as isize) as usize)
                .copied()
                .unwrap_or(0)
        };
        let old = match node(child) {
            Some(node) => node,
            None if shift == 0 => &std::array::from_fn(from_base),
            None => &[0; WIDTH],
        };
        let new = if shift == 0 {
            element
        } else {
            self.replaced(old[slot], shift - BITS, position, element)
        };
        let copy = memory::alloc(WIDTH).cast::<Node>();
        // SAFETY: the object is new and as large as a node.
        unsafe {
            copy.write(*old);
            (*copy)[slot] = new;
        }
        copy as W
    }
}

impl Draft {
    /// Replaces an element. The indexes just outside the list add one at that end.
    pub fn set(mut self, index: isize, element: W) -> List {
        let layers = &mut self.layers;
        let position = layers.start + index;
        if (position - layers.origin) as usize >= WIDTH << layers.shift {
            layers.deepen();
        }
        layers.root = layers.replaced(layers.root, layers.shift, position, element);
        layers.writes = layers.writes.saturating_add(1);
        layers.start = layers.start.min(position);
        self.len += usize::from(index as usize >= self.len);
        self.finish()
    }

    fn finish(self) -> List {
        let header = Header {
            len: self.len,
            data: AtomicPtr::default(),
            form: TRIE,
        };
        List(
            memory::boxed(Trie {
                header,
                layers: self.layers,
            })
            .cast(),
        )
    }
}
