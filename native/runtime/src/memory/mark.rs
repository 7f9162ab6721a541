//! Marks every object that can be reached. Any word that points into an object counts.

use std::ops::Range;

use super::blocks::{Block, Marks, SPACE, Use};
use super::classes::BLOCK_BYTES;

const BATCH: usize = 8;
/// An entry of the mark stack is `address | bytes << ADDRESS_BITS`. For a large object, `bytes` is 0.
const ADDRESS_BITS: u32 = 48;

/// The blocks that are in use, and their marks.
#[derive(Clone, Copy)]
struct Heap<'a> {
    base: usize,
    blocks: &'a [Block],
    marks: &'a [Marks],
}

impl Heap<'_> {
    /// Marks the object that `word` points into, if any. Gives an entry for the mark stack if the
    /// object was unmarked and may hold pointers.
    #[inline(always)]
    fn mark(self, word: usize) -> Option<usize> {
        let offset = word.wrapping_sub(self.base);
        let index = offset / BLOCK_BYTES;
        let (block, marks) = (self.blocks.get(index)?, &self.marks[index]);
        let object = block.division.object_at(offset % BLOCK_BYTES);
        if object >= block.division.objects() {
            return self.mark_large(index);
        }
        (marks.set(object) && !block.leaf).then(|| {
            let bytes = block.division.object_bytes();
            (self.base + index * BLOCK_BYTES + object * bytes) | bytes << ADDRESS_BITS
        })
    }

    #[inline(always)]
    fn mark_large(self, mut index: usize) -> Option<usize> {
        if self.blocks[index].used_as == Use::Continued {
            index -= self.blocks[index].span as usize;
        }
        let block = &self.blocks[index];
        let is_new = block.used_as == Use::Large && self.marks[index].set(0);
        (is_new && !block.leaf).then(|| self.base + index * BLOCK_BYTES)
    }
}

pub struct Marker<'a> {
    heap: Heap<'a>,
    /// Holds the objects that are marked but not yet scanned.
    stack: &'a mut [usize],
    /// Some object has been marked but not scanned, because the stack was full.
    overflowed: bool,
}

impl<'a> Marker<'a> {
    /// Clears the marks of `blocks`, which are the first blocks of the heap.
    ///
    /// # Safety
    /// No other thread changes an object while the marker lives.
    pub unsafe fn new(blocks: &'a [Block], stack: &'a mut [usize]) -> Marker<'a> {
        let marks = &SPACE.marks[..blocks.len()];
        for (block, marks) in blocks.iter().zip(marks) {
            marks.clear(block.objects().0);
        }
        Marker {
            heap: Heap {
                base: SPACE.base,
                blocks,
                marks,
            },
            stack,
            overflowed: false,
        }
    }

    /// Marks what the words at these addresses lead to.
    ///
    /// # Safety
    /// The addresses are readable.
    pub unsafe fn mark_from(&mut self, roots: Range<usize>) {
        // The state is in local variables, which the compiler keeps in registers.
        let (mut heap, stack, mut waiting) = (self.heap, &mut *self.stack, 0);
        // This lets one check of an index serve both slices.
        heap.marks = &heap.marks[..heap.blocks.len()];
        let (mut batch, mut left) = ([0; BATCH], 0);
        let mut words = roots.start.next_multiple_of(8)..roots.end;
        loop {
            while words.start < words.end {
                // SAFETY: the address is aligned, and lies in the roots or in an object of the heap.
                let word = unsafe { (words.start as *const usize).read_volatile() };
                words.start += 8;
                if let Some(entry) = heap.mark(word) {
                    match stack.get_mut(waiting) {
                        Some(slot) => (*slot, waiting) = (entry, waiting + 1),
                        None => self.overflowed = true,
                    }
                }
            }
            if left == 0 {
                // Objects are taken several at a time, so that the processor can overlap their loads.
                left = waiting.min(BATCH);
                if left == 0 {
                    return;
                }
                // One by one, since a wider load would stall on entries that were just stored.
                for slot in batch[..left].iter_mut().rev() {
                    waiting -= 1;
                    *slot = stack[waiting];
                }
            }
            left -= 1;
            let entry = batch[left % BATCH];
            let (object, mut bytes) = (entry % (1 << ADDRESS_BITS), entry >> ADDRESS_BITS);
            if bytes == 0 {
                bytes = heap.blocks[(object - heap.base) / BLOCK_BYTES].span as usize * BLOCK_BYTES;
            }
            words = object..object + bytes;
        }
    }

    /// Makes up for an overflow of the stack by scanning every marked object again. A pass that
    /// overflows has marked a full stack of objects, and the heap holds at most 16 times as many.
    /// So there are at most 16 passes.
    pub fn finish(mut self) {
        while std::mem::take(&mut self.overflowed) {
            let blocks = self.heap.blocks.iter().zip(self.heap.marks).enumerate();
            for (index, (block, marks)) in blocks.filter(|(_, (block, _))| !block.leaf) {
                let (objects, bytes) = block.objects();
                for object in (0..objects).filter(|&object| marks.get(object)) {
                    let start = SPACE.address_of(index) + object * bytes;
                    // SAFETY: this is an object of the heap.
                    unsafe { self.mark_from(start..start + bytes) };
                }
            }
        }
    }
}
