//! Hands out blocks, and decides when to collect them.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::blocks::{BLOCK_BYTES, Use, space};
use super::classes::{Class, RUNS};
use super::mark::Marker;
use super::threads::Threads;
use crate::machine::lock;

/// Between two collections a program may allocate at least this much.
const LEAST_BUDGET: usize = 4 << 20;
/// It may also allocate as much as is alive, or four times that while it comes to less than this.
const GENEROUS_BUDGET: usize = 20 << 20;
/// A block with fewer free bytes is not worth allocating from.
const WORTH_REUSING: usize = BLOCK_BYTES / 8;

pub struct Collector {
    pub threads: Threads,
    /// The blocks from here on have never been used.
    top: usize,
    /// The free blocks below `top`, in order.
    gaps: Vec<Range<usize>>,
    /// By the logarithm of a request's size, the first gap that it has not yet found too small.
    first_gap: [usize; 64],
    /// By class, the blocks that have both live and free objects.
    reusable: [Vec<usize>; RUNS],
    /// How many more bytes may be handed out before the next collection.
    budget: usize,
    /// Small objects, by address, and what each keeps outside the collected heap.
    belongings: Vec<(usize, Box<dyn Send>)>,
}

pub static COLLECTOR: Mutex<Collector> = Mutex::new(Collector {
    threads: Threads::new(),
    top: 0,
    gaps: Vec::new(),
    first_gap: [0; 64],
    reusable: [const { Vec::new() }; RUNS],
    budget: LEAST_BUDGET,
    belongings: Vec::new(),
});

static COLLECTIONS: AtomicUsize = AtomicUsize::new(0);

/// How many collections there have been. While it stays the same, no address is used twice.
pub fn collections() -> usize {
    COLLECTIONS.load(Ordering::Relaxed)
}

/// Drops `belonging`, which counts as `bytes` allocated, once nothing reaches the small object `owner`.
pub fn drop_with<T>(owner: &T, belonging: Box<dyn Send>, bytes: usize) {
    let mut collector = lock(&COLLECTOR);
    collector
        .belongings
        .push((std::ptr::from_ref(owner) as usize, belonging));
    collector.budget = collector.budget.saturating_sub(bytes);
    if collector.budget == 0 {
        collector.collect();
    }
}

pub fn collect_now() {
    lock(&COLLECTOR).collect();
}

/// Whether the last collection reached the small object at `address`.
fn is_marked(address: usize) -> bool {
    let index = space().index_of(address);
    let block = space().block(index);
    block.is_marked(block.object_at(address - space().address_of(index)))
}

/// Takes back the block that this thread has used up, and gives it one with free objects.
pub fn exchange_block(used_up: Option<usize>, class: Class) -> Option<usize> {
    let mut collector = lock(&COLLECTOR);
    if let Some(index) = used_up {
        space().block(index).owned = false;
    }
    collector.collect_if_needed(|collector| collector.take_small(class))
}

pub fn release_block(index: usize) {
    let _collector = lock(&COLLECTOR);
    space().block(index).owned = false;
}

/// The address of an object that has blocks of its own, and is zeroed unless it is a leaf.
pub fn allocate_large(words: usize, leaf: bool) -> Option<usize> {
    let span = words.div_ceil(BLOCK_BYTES / 8);
    let mut collector = lock(&COLLECTOR);
    let untouched = collector.top;
    let first = collector.collect_if_needed(|collector| collector.take_large(span, leaf))?;
    // Once the lock is released, only the address itself keeps the object alive.
    let address = std::hint::black_box(space().address_of(first));
    drop(collector);
    if !leaf {
        let used_before = span.min(untouched.saturating_sub(first));
        // SAFETY: the blocks are this object's.
        unsafe { (address as *mut u8).write_bytes(0, used_before * BLOCK_BYTES) };
    }
    Some(address)
}

impl Collector {
    fn collect_if_needed(&mut self, take: impl Fn(&mut Self) -> Option<usize>) -> Option<usize> {
        if self.budget > 0
            && let Some(taken) = take(self)
        {
            return Some(taken);
        }
        self.collect();
        take(self)
    }

    fn take_small(&mut self, class: Class) -> Option<usize> {
        let index = match self.reusable[class.index()].pop() {
            Some(index) => index,
            None => self
                .take_free(1)
                .inspect(|&index| space().block(index).dedicate(class))?,
        };
        let block = space().block(index);
        block.owned = true;
        self.budget = self
            .budget
            .saturating_sub(BLOCK_BYTES - block.marked_bytes());
        Some(index)
    }

    fn take_large(&mut self, span: usize, leaf: bool) -> Option<usize> {
        let first = self.take_free(span)?;
        for distance in 1..span {
            let block = space().block(first + distance);
            (block.used_as, block.span) = (Use::Continued, distance as u32);
        }
        let block = space().block(first);
        (block.used_as, block.span, block.leaf) = (Use::Large, span as u32, leaf);
        self.budget = self.budget.saturating_sub(span * BLOCK_BYTES);
        Some(first)
    }

    /// The first of `span` free blocks in a row.
    fn take_free(&mut self, span: usize) -> Option<usize> {
        let cursor = &mut self.first_gap[span.ilog2() as usize];
        while let Some(gap) = self.gaps.get_mut(*cursor) {
            if gap.len() >= span {
                gap.start += span;
                return Some(gap.start - span);
            }
            *cursor += 1;
        }
        // A gap at the very end grows into the blocks that were never used.
        let last = self
            .gaps
            .last()
            .filter(|gap| gap.end == self.top)
            .map(|gap| gap.start);
        let first = last.unwrap_or(self.top);
        if span > space().capacity - first {
            return None;
        }
        match self.gaps.last_mut() {
            Some(gap) if last.is_some() => gap.start = gap.end.min(first + span),
            _ => {}
        }
        self.top = self.top.max(first + span);
        Some(first)
    }

    fn collect(&mut self) {
        let mut stack_bytes = 0;
        self.threads.while_stopped(|stacks| {
            COLLECTIONS.fetch_add(1, Ordering::Relaxed);
            let mut marker = Marker::new(*space(), self.top);
            for stack in stacks {
                stack_bytes += stack.len();
                marker.mark_from(stack);
            }
            marker.finish();
        });
        self.belongings.retain(|&(owner, _)| is_marked(owner));
        let live = self.sweep() + stack_bytes;
        self.budget = (4 * live).clamp(LEAST_BUDGET, GENEROUS_BUDGET).max(live);
    }

    /// Sorts the blocks by their marks, and gives the number of bytes that stay in use.
    fn sweep(&mut self) -> usize {
        self.gaps.clear();
        self.first_gap.fill(0);
        self.reusable.iter_mut().for_each(Vec::clear);
        let (mut index, mut live) = (0, 0);
        while index < self.top {
            let block = space().block(index);
            let (span, marked) = match block.used_as {
                Use::Small => (1, block.marked_bytes()),
                Use::Large => (
                    block.span as usize,
                    block.marks[0] as usize * block.span as usize * BLOCK_BYTES,
                ),
                Use::Free | Use::Continued => (1, 0),
            };
            live += marked;
            if !block.owned && marked == 0 {
                self.free(index..index + span);
            } else if !block.owned && marked <= BLOCK_BYTES - WORTH_REUSING {
                self.reusable[block.class.index()].push(index);
            }
            index += span;
        }
        live
    }

    fn free(&mut self, blocks: Range<usize>) {
        for index in blocks.clone() {
            space().block(index).used_as = Use::Free;
        }
        match self.gaps.last_mut() {
            Some(gap) if gap.end == blocks.start => gap.end = blocks.end,
            _ => self.gaps.push(blocks),
        }
    }
}
