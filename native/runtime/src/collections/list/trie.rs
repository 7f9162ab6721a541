//! The form of a long list after persistent changes: a trie of the changed parts, over the array
//! that it started as.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use super::{Header, List, TRIE};
use crate::memory;
use crate::values::W;

const BITS: u32 = 4;
const WIDTH: usize = 1 << BITS;

/// Elements in a leaf, and otherwise the addresses of children. 0 stands for a part not changed.
type Node = [W; WIDTH];

type Child = Option<&'static Node>;

/// # Safety
/// `word` is taken from a node that is not a leaf.
unsafe fn child(word: W) -> Child {
    // SAFETY: such a word is 0 or the address of a node.
    unsafe { (word as *const Node).as_ref() }
}

fn address(child: Child) -> W {
    child.map_or(0, |node| node.as_ptr() as W)
}

#[repr(C)]
pub struct Trie {
    header: Header,
    layers: Layers,
    /// How many single elements have been read.
    reads: AtomicUsize,
}

/// Positions count from the start of `base`, and are negative before it.
#[derive(Clone, Copy)]
pub struct Layers {
    base: &'static [W],
    root: Child,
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
    /// Counts the read of one element, and says whether this is the one that has paid for flattening.
    pub fn has_been_read_enough(&self) -> bool {
        if !self.header.data.load(Relaxed).is_null() {
            return false;
        }
        // A count that another thread overwrites only puts the flattening off.
        let reads = self.reads.load(Relaxed) + 1;
        self.reads.store(reads, Relaxed);
        reads > WIDTH + self.header.len / 4
    }

    pub fn over(list: List) -> Draft {
        let len = list.len();
        // After `len / 2` writes the list is flattened into a new base, so that the elements that
        // were replaced can be collected.
        let layers = match list.trie() {
            Some(trie) if (trie.layers.writes as usize) < len / 2 => trie.layers,
            _ => {
                let shift = len.saturating_sub(1).max(1).ilog2() / BITS * BITS;
                Layers {
                    base: list.as_slice(),
                    root: None,
                    origin: 0,
                    shift,
                    writes: 0,
                    start: 0,
                }
            }
        };
        Draft { len, layers }
    }

    /// The element at `index` and those after it in the same array, be that a leaf or the base.
    #[inline]
    fn array_from(&self, index: usize) -> &'static [W] {
        let layers = &self.layers;
        let position = layers.start + index as isize;
        let (mut next, mut shift) = (layers.root, layers.shift);
        while let Some(node) = next {
            let slot = layers.slot(position, shift);
            if shift == 0 {
                return &node[slot..];
            }
            // SAFETY: only nodes whose shift is 0 are leaves.
            (next, shift) = (unsafe { child(node[slot]) }, shift - BITS);
        }
        &layers.base[position as usize..]
    }

    #[inline]
    pub fn element(&self, index: usize) -> &'static W {
        &self.array_from(index)[0]
    }

    pub fn copy_to(&self, slots: &mut [W]) {
        let mut index = 0;
        while index < slots.len() {
            // Up to the end of a leaf the elements lie side by side, be it there or in the base.
            let within_leaf = self.layers.slot(self.layers.start + index as isize, 0);
            let count = (WIDTH - within_leaf).min(slots.len() - index);
            slots[index..index + count].copy_from_slice(&self.array_from(index)[..count]);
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
        children[WIDTH / 2] = address(self.root);
        self.root = Some(memory::boxed(children));
        self.shift += BITS;
        self.origin -= ((WIDTH / 2) as isize) << self.shift;
    }

    /// A copy of `subtree`, with one element replaced.
    ///
    /// # Safety
    /// `shift` is that of the subtree's level.
    unsafe fn replaced(&self, subtree: Child, shift: u32, position: isize, element: W) -> Child {
        let slot = self.slot(position, shift);
        let from_base = |index| {
            self.base
                .get((position - slot as isize + index as isize) as usize)
                .copied()
                .unwrap_or(0)
        };
        let old = match subtree {
            Some(node) => node,
            None if shift == 0 => &std::array::from_fn(from_base),
            None => &[0; WIDTH],
        };
        let new = if shift == 0 {
            element
        } else {
            // SAFETY: `old` is no leaf, and its children are one level down.
            address(unsafe { self.replaced(child(old[slot]), shift - BITS, position, element) })
        };
        let copy: &mut Node = memory::alloc(WIDTH).try_into().expect("it has that length");
        *copy = *old;
        copy[slot] = new;
        Some(copy)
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
        // SAFETY: this is the root's own shift.
        layers.root = unsafe { layers.replaced(layers.root, layers.shift, position, element) };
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
        let trie = Trie {
            header,
            layers: self.layers,
            reads: AtomicUsize::new(0),
        };
        List(std::ptr::from_mut(memory::boxed(trie)).cast())
    }
}
