//! Marks every object that can be reached. Any word that points into an object counts.

use std::ops::Range;

use super::blocks::{BLOCK_BYTES, Space, Use};

pub struct Marker {
    space: Space,
    heap_bytes: usize,
    /// How many objects wait on the mark stack.
    waiting: usize,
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
        }
    }

    /// Marks what the words at these addresses lead to.
    pub fn mark_from(&mut self, roots: Range<usize>) {
        let mut words = roots.start.next_multiple_of(8)..roots.end;
        loop {
            // Backwards, so that the object that the first field points to is scanned first.
            while words.end > words.start {
                words.end -= 8;
                // SAFETY: the address lies in a stack or in the heap, and its writers are stopped.
                self.mark(unsafe { (words.end as *const usize).read_volatile() });
            }
            let Some(object) = self.pop() else { return };
            let block = self.space.block(self.space.index_of(object));
            words = match block.used_as {
                Use::Large => object..object + block.span as usize * BLOCK_BYTES,
                _ => object..object + usize::from(block.object_bytes),
            };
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
        let mut object = 0;
        if block.used_as == Use::Small {
            object = block.object_at(offset % BLOCK_BYTES);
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
                self.push(self.space.address_of(index) + object * usize::from(block.object_bytes));
            }
        }
    }

    #[inline(always)]
    fn push(&mut self, object: usize) {
        // SAFETY: the stack has a word for every object, and each is pushed once.
        unsafe {
            (self.space.mark_stack as *mut usize)
                .add(self.waiting)
                .write(object)
        };
        self.waiting += 1;
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<usize> {
        self.waiting = self.waiting.checked_sub(1)?;
        // SAFETY: `push` wrote this word.
        Some(unsafe {
            (self.space.mark_stack as *const usize)
                .add(self.waiting)
                .read()
        })
    }
}
