//! The heap's address space, cut into blocks, and what is recorded about each.

use std::ops::Range;
use std::sync::OnceLock;

use super::classes::Class;
use crate::machine::{address_space_limit, reserve};

pub const BLOCK_BYTES: usize = 16 << 10;

/// Small programs stay within this much of the heap, and so never pay for clearing a huge page.
const SMALL_PAGES_BYTES: usize = 1 << 20;

/// The mark stack has this many bytes for each block.
const MARK_STACK_BYTES: usize = BLOCK_BYTES / 16;

#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub enum Use {
    Free = 0,
    /// Holds objects of one class.
    Small,
    /// Is the first of the `span` blocks of one object.
    Large,
    /// Comes `span` blocks after the first of its object.
    Continued,
}

/// The record of one block. All zeros is a free one.
#[repr(C)]
pub struct Block {
    pub used_as: Use,
    pub leaf: bool,
    /// A thread is allocating from it, so it is not to be handed out, whatever its marks say.
    pub owned: bool,
    pub class: Class,
    pub span: u32,
    pub object_bytes: u16,
    pub objects: u16,
    /// 2^32 / `object_bytes`, rounded up, to divide by multiplying.
    reciprocal: u32,
    /// One bit per object that the last collection reached.
    pub marks: [u64; BLOCK_BYTES / 8 / 64],
}

impl Block {
    pub fn dedicate(&mut self, class: Class) {
        self.used_as = Use::Small;
        self.leaf = class.is_leaf();
        self.class = class;
        self.object_bytes = class.bytes() as u16;
        self.objects = (BLOCK_BYTES / class.bytes()) as u16;
        self.reciprocal = (1u64 << 32).div_ceil(class.bytes() as u64) as u32;
    }

    /// The object that holds the byte at `offset`.
    #[inline]
    pub fn object_at(&self, offset: usize) -> usize {
        (offset * self.reciprocal as usize) >> 32
    }

    pub fn is_marked(&self, object: usize) -> bool {
        self.marks[object / 64] >> (object % 64) & 1 != 0
    }

    pub fn marked_bytes(&self) -> usize {
        let marked: u32 = self.marks.iter().map(|word| word.count_ones()).sum();
        marked as usize * usize::from(self.object_bytes)
    }

    /// The first object from `from` on whose mark is `marked`, or else the number of objects.
    fn first(&self, marked: bool, mut from: usize) -> usize {
        let objects = usize::from(self.objects);
        while from < objects {
            let word = self.marks[from / 64];
            let wanted = if marked { word } else { !word } >> (from % 64);
            if wanted != 0 {
                return objects.min(from + wanted.trailing_zeros() as usize);
            }
            from = (from / 64 + 1) * 64;
        }
        objects
    }
}

/// Where the blocks and their records lie.
#[derive(Clone, Copy, Default)]
pub struct Space {
    pub base: usize,
    /// How many blocks there is room for.
    pub capacity: usize,
    records: usize,
    /// The address of the words in which objects wait to be scanned.
    pub mark_stack: usize,
    /// How many words that is.
    pub mark_stack_len: usize,
}

/// The heap's space, which is empty if the system grants none.
pub fn space() -> &'static Space {
    static SPACE: OnceLock<Space> = OnceLock::new();
    SPACE.get_or_init(|| Space::reserve().unwrap_or_default())
}

impl Space {
    /// Reserves as many blocks as the machine has memory for, or as fit in half of `ulimit -v`.
    fn reserve() -> Option<Space> {
        const PER_BLOCK: usize = BLOCK_BYTES + MARK_STACK_BYTES + size_of::<Block>();
        // SAFETY: all zeros is a valid `sysinfo`, and a valid place for the answer.
        let memory = unsafe {
            let mut system: libc::sysinfo = std::mem::zeroed();
            libc::sysinfo(&mut system);
            (system.totalram + system.totalswap) as usize * system.mem_unit as usize
        };
        let allowed = address_space_limit().unwrap_or(usize::MAX) / 2;
        let area = reserve(allowed.min(memory / BLOCK_BYTES * PER_BLOCK))?;
        let capacity = area.len() / PER_BLOCK;
        let bytes = capacity * BLOCK_BYTES;
        if let Some(rest) = bytes.checked_sub(SMALL_PAGES_BYTES) {
            // SAFETY: the range is ours, and the advice changes no content.
            unsafe {
                libc::madvise(
                    (area.start + SMALL_PAGES_BYTES) as _,
                    rest,
                    libc::MADV_HUGEPAGE,
                )
            };
        }
        Some(Space {
            base: area.start,
            capacity,
            mark_stack: area.start + bytes,
            mark_stack_len: capacity * MARK_STACK_BYTES / 8,
            records: area.start + bytes + capacity * MARK_STACK_BYTES,
        })
    }

    /// A block's record. Only the holder of the collector's lock changes one.
    #[inline]
    pub fn block(&self, index: usize) -> &'static mut Block {
        // SAFETY: there is a record for each block. Without the lock, a thread only reads that of a
        // block it owns, which changes only while the thread is stopped.
        unsafe { &mut *(self.records as *mut Block).add(index) }
    }

    #[inline]
    pub fn address_of(&self, index: usize) -> usize {
        self.base + index * BLOCK_BYTES
    }

    pub fn index_of(&self, address: usize) -> usize {
        (address - self.base) / BLOCK_BYTES
    }

    /// The addresses of the first run of unmarked objects in a block, from address `from` on.
    ///
    /// A collection may renew the marks at any point of this. That is harmless: an object that the
    /// owner has not yet passed is free if either the old or the new marks say so.
    pub fn free_run(&self, index: usize, from: usize) -> Option<Range<usize>> {
        let (block, start) = (self.block(index), self.address_of(index));
        let first = block.first(false, block.object_at(from - start));
        let address = |object: usize| start + object * usize::from(block.object_bytes);
        (first < usize::from(block.objects))
            .then(|| address(first)..address(block.first(true, first + 1)))
    }
}
