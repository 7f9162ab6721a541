//! Marks every object that can be reached. Any word that points into an object counts.

use std::ops::Range;

use super::blocks::{BLOCK_BYTES, Space, Use};

const BATCH: usize = 8;
/// An entry of the mark stack holds an object's address, and above it the size of a small one.
const ADDRESS_BITS: u32 = 48;

pub struct Marker {
    space: Space,
    heap_bytes: usize,
    /// How many objects wait on the mark stack.
    waiting: usize,
    /// Some object has been marked but not scanned, because the mark stack was full.
    overflowed: bool,
}

impl Marker {
    /// Clears the marks of the `blocks` that are in use.
    pub fn new(space: Space, blocks: usize) -> Marker {
        for index in 0..blocks {
            let block = space.block(index);
            if matches!(block.used_as, Use::Small | Use::Large) {
                block.marks.fill(0);
            }
        }
        Marker {
            space,
            heap_bytes: blocks * BLOCK_BYTES,
            waiting: 0,
            overflowed: false,
        }
    }

    /// Marks what the words at these addresses lead to.
    pub fn mark_from(&mut self, roots: Range<usize>) {
        self.scan(roots.start.next_multiple_of(8)..roots.end);
        while self.waiting > 0 {
            // Objects are taken several at a time, so that the processor can overlap their loads.
            let mut batch = [0; BATCH];
            let taken = self.waiting.min(BATCH);
            batch[..taken].fill_with(|| self.pop());
            for &entry in &batch[..taken] {
                let (object, mut bytes) = (entry % (1 << ADDRESS_BITS), entry >> ADDRESS_BITS);
                if bytes == 0 {
                    bytes =
                        self.space.block(self.space.index_of(object)).span as usize * BLOCK_BYTES;
                }
                self.scan(object..object + bytes);
            }
        }
    }

    /// Makes up for an overflow of the mark stack by scanning every marked object again. A pass
    /// that overflows has marked a full stack of objects, 1/16 of the most there can be, so there
    /// are at most 17 passes.
    pub fn finish(mut self) {
        while std::mem::take(&mut self.overflowed) {
            (0..self.heap_bytes / BLOCK_BYTES).for_each(|index| self.rescan(index));
        }
    }

    fn rescan(&mut self, index: usize) {
        let (block, start) = (self.space.block(index), self.space.address_of(index));
        let (objects, bytes) = match block.used_as {
            Use::Small if !block.leaf => (block.objects.into(), block.object_bytes.into()),
            Use::Large if !block.leaf => (1, block.span as usize * BLOCK_BYTES),
            _ => return,
        };
        for object in 0..objects {
            if self.space.block(index).is_marked(object) {
                self.mark_from(start + object * bytes..start + (object + 1) * bytes);
            }
        }
    }

    #[inline(always)]
    fn scan(&mut self, mut words: Range<usize>) {
        while words.start < words.end {
            // SAFETY: the address lies in a stack or in the heap, and its writers are stopped.
            self.mark(unsafe { (words.start as *const usize).read_volatile() });
            words.start += 8;
        }
    }

    #[inline(always)]
    fn mark(&mut self, word: usize) {
        let offset = word.wrapping_sub(self.space.base);
        if offset >= self.heap_bytes {
            return;
        }
        let mut index = offset / BLOCK_BYTES;
        let mut block = self.space.block(index);
        let (mut object, mut bytes) = (0, 0);
        if block.used_as == Use::Small {
            object = block.object_at(offset % BLOCK_BYTES);
            bytes = usize::from(block.object_bytes);
            if object >= usize::from(block.objects) {
                return;
            }
        } else if block.used_as == Use::Continued {
            index -= block.span as usize;
            block = self.space.block(index);
        } else if block.used_as == Use::Free {
            return;
        }
        let (marks, bit) = (&mut block.marks[object / 64 % 32], 1 << (object % 64));
        if *marks & bit == 0 {
            *marks |= bit;
            if !block.leaf {
                self.push((self.space.address_of(index) + object * bytes) | bytes << ADDRESS_BITS);
            }
        }
    }

    #[inline(always)]
    fn push(&mut self, entry: usize) {
        if self.waiting == self.space.mark_stack_len {
            self.overflowed = true;
            return;
        }
        // SAFETY: the stack has room for one more.
        unsafe {
            (self.space.mark_stack as *mut usize)
                .add(self.waiting)
                .write(entry)
        };
        self.waiting += 1;
    }

    #[inline(always)]
    fn pop(&mut self) -> usize {
        self.waiting -= 1;
        // SAFETY: `push` wrote this word.
        unsafe {
            (self.space.mark_stack as *const usize)
                .add(self.waiting)
                .read()
        }
    }
}
