//! The heap's address space, cut into blocks, and what is recorded about each.
//!
//! A block has two records. Its `Block` belongs to the collector, and is used only under the
//! collector's lock. Its `Marks` are atomic, because the thread that allocates from the block reads
//! them without that lock.

use std::ops::Range;
use std::slice;
use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::classes::{BLOCK_BYTES, Class, Division};
use crate::machine::{address_space_limit, reserve};

/// Small programs stay within this much of the heap, and so never pay for clearing a huge page.
const SMALL_PAGES_BYTES: usize = 1 << 20;
const HUGE_PAGE: usize = 2 << 20;
/// The mark stack has this many words for each block, which is 1/16 of the words of the heap.
const MARK_STACK_WORDS: usize = BLOCK_BYTES / 8 / 16;
const MARK_WORDS: usize = BLOCK_BYTES / 8 / 64;

#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub enum Use {
    Free = 0,
    /// Holds objects of one class.
    Small,
    /// Is the first of the `span` blocks of one object.
    Large,
    /// Comes `span` blocks after the first block of its object.
    Continued,
}

/// What a block is used for. All zeros is a free block.
pub struct Block {
    pub used_as: Use,
    pub leaf: bool,
    /// A thread is allocating from it, so no other may be given it.
    pub owned: bool,
    pub class: Class,
    pub span: u32,
    /// `Division::NONE` unless the block is `Small`.
    pub division: Division,
}

impl Block {
    pub fn dedicate(&mut self, class: Class) {
        self.used_as = Use::Small;
        self.leaf = class.is_leaf();
        self.class = class;
        self.division = class.division();
    }

    /// How many objects start in the block, and the size of each in bytes.
    pub fn objects(&self) -> (usize, usize) {
        match self.used_as {
            Use::Small => (self.division.objects(), self.division.object_bytes()),
            Use::Large => (1, self.span as usize * BLOCK_BYTES),
            Use::Free | Use::Continued => (0, 0),
        }
    }

    /// The size of the objects that start in the block and that the last collection reached.
    pub fn marked_bytes(&self, marks: &Marks) -> usize {
        let (objects, bytes) = self.objects();
        let words = marks.of_first(objects).map(|word| word.load(Relaxed));
        let marked: u32 = words.filter(|&word| word != 0).map(u64::count_ones).sum();
        marked as usize * bytes
    }
}

/// One bit per object of a block, set if the last collection reached the object.
pub struct Marks([AtomicU64; MARK_WORDS]);

impl Marks {
    fn of_first(&self, objects: usize) -> impl Iterator<Item = &AtomicU64> {
        self.0.iter().take(objects.div_ceil(64))
    }

    pub fn clear(&self, objects: usize) {
        self.of_first(objects)
            .for_each(|word| word.store(0, Relaxed));
    }

    pub fn get(&self, object: usize) -> bool {
        self.0[object / 64].load(Relaxed) >> (object % 64) & 1 != 0
    }

    /// Marks an object, and says whether it was unmarked. Only the collector writes marks.
    #[inline(always)]
    pub fn set(&self, object: usize) -> bool {
        let (word, bit) = (&self.0[object / 64 % MARK_WORDS], 1 << (object % 64));
        let before = word.load(Relaxed);
        if before & bit == 0 {
            word.store(before | bit, Relaxed);
        }
        before & bit == 0
    }

    /// The first of `objects` whose mark is `marked`, or else the end of that range.
    fn first(&self, marked: bool, mut objects: Range<usize>) -> usize {
        while !objects.is_empty() {
            let word = self.0[objects.start / 64 % MARK_WORDS].load(Relaxed);
            let wanted = if marked { word } else { !word } >> (objects.start % 64);
            if wanted != 0 {
                return objects
                    .end
                    .min(objects.start + wanted.trailing_zeros() as usize);
            }
            objects.start = (objects.start / 64 + 1) * 64;
        }
        objects.end
    }
}

/// One mapping that holds the blocks, then their marks, their `Block` records and the mark stack.
pub struct Space {
    pub base: usize,
    pub marks: &'static [Marks],
}

/// The heap's space, which is empty if the system grants none.
pub static SPACE: LazyLock<Space> = LazyLock::new(|| {
    Space::reserve().unwrap_or(Space {
        base: 0,
        marks: &[],
    })
});

impl Space {
    /// Reserves as many blocks as the machine has memory for, or as fit in half of `ulimit -v`.
    fn reserve() -> Option<Space> {
        const PER_BLOCK: usize =
            BLOCK_BYTES + size_of::<Marks>() + size_of::<Block>() + 8 * MARK_STACK_WORDS;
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
            let start = area.start + SMALL_PAGES_BYTES;
            // SAFETY: the range is ours, and the advice changes no content.
            unsafe { libc::madvise(start as _, rest, libc::MADV_HUGEPAGE) };
        }
        Some(Space {
            base: area.start,
            // SAFETY: the mapping has room for them after the blocks, is zeroed, and stays for good.
            marks: unsafe { slice::from_raw_parts((area.start + bytes) as _, capacity) },
        })
    }

    /// These blocks were never used, and go to one large object. If that is far smaller than a
    /// huge page and reaches a new one, plain pages are mapped there instead, all at once. Such objects
    /// are mostly filled and read in order, so they gain little from huge pages. And those come from
    /// memory that has long been free, which a virtual machine may have to get back from its host.
    pub fn prepare_for_rows(&self, blocks: Range<usize>) {
        let (start, end) = (self.address_of(blocks.start), self.address_of(blocks.end));
        let page = start.next_multiple_of(HUGE_PAGE);
        let advised = self.base + SMALL_PAGES_BYTES..self.address_of(self.marks.len());
        let is_advised = advised.start <= page && page + HUGE_PAGE <= advised.end;
        if page < end && end - start <= HUGE_PAGE / 8 && is_advised {
            for advice in [libc::MADV_NOHUGEPAGE, libc::MADV_POPULATE_WRITE] {
                // SAFETY: the range is ours, and the advice changes no content.
                unsafe { libc::madvise(page as _, HUGE_PAGE, advice) };
            }
        }
    }

    /// The `Block` of every block, and the mark stack.
    ///
    /// # Safety
    /// This is called only once.
    pub unsafe fn collector_tables(&self) -> (&'static mut [Block], &'static mut [usize]) {
        let capacity = self.marks.len();
        let blocks = self.marks.as_ptr_range().end as usize;
        let stack = blocks + capacity * size_of::<Block>();
        const { assert!(size_of::<Block>().is_multiple_of(8)) };
        // SAFETY: `reserve` left zeroed room for both, which nothing else refers to.
        unsafe {
            (
                slice::from_raw_parts_mut(blocks as _, capacity),
                slice::from_raw_parts_mut(stack as _, capacity * MARK_STACK_WORDS),
            )
        }
    }

    #[inline]
    pub fn address_of(&self, index: usize) -> usize {
        self.base + index * BLOCK_BYTES
    }

    #[inline]
    pub fn index_of(&self, address: usize) -> usize {
        (address - self.base) / BLOCK_BYTES
    }

    /// The addresses of the first run of unmarked objects in a block, from address `from` on.
    ///
    /// A collection may stop this thread in here and rewrite the marks. That is harmless. The thread
    /// has allocated nothing from `from` on, so an object there that was garbage still is.
    pub fn free_run(&self, index: usize, class: Class, from: usize) -> Option<Range<usize>> {
        let (marks, start, division) =
            (&self.marks[index], self.address_of(index), class.division());
        let first = marks.first(false, division.object_at(from - start)..division.objects());
        let address = |object: usize| start + object * division.object_bytes();
        (first < division.objects())
            .then(|| address(first)..address(marks.first(true, first + 1..division.objects())))
    }
}
