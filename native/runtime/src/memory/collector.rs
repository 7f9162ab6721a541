//! Hands out blocks, and decides when to collect them.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard};

use super::blocks::{Block, SPACE, Use};
use super::classes::{BLOCK_BYTES, Class, Division, RUNS};
use super::mark::Marker;
use super::threads::Threads;
use crate::machine::lock;

/// The least that a program may allocate between two collections.
const LEAST_BUDGET: usize = 4 << 20;
/// Up to this budget, a program may allocate four times as much as is alive.
const GENEROUS_BUDGET: usize = 20 << 20;
/// A block with fewer free bytes is not worth allocating from.
const WORTH_REUSING: usize = BLOCK_BYTES / 8;

pub struct Collector {
    pub threads: Threads,
    blocks: &'static mut [Block],
    mark_stack: &'static mut [usize],
    /// The blocks from here on have never been used.
    top: usize,
    /// The free blocks below `top`, in order.
    gaps: Vec<Range<usize>>,
    /// Where the search for `span` free blocks starts: at the gap `first_gap[log2(span)]`. Such a
    /// search has already found each gap before it too small.
    first_gap: [usize; 64],
    /// By class, the blocks that have both live and free objects.
    reusable: [Vec<usize>; RUNS],
    /// How many more bytes may be handed out before the next collection.
    budget: usize,
    /// The address of a small object, and what to drop once that object is garbage.
    finalizers: Vec<(usize, Box<dyn Send>)>,
}

pub fn collector() -> MutexGuard<'static, Collector> {
    static COLLECTOR: LazyLock<Mutex<Collector>> = LazyLock::new(|| {
        // SAFETY: this is the only call, and it runs once.
        let (blocks, mark_stack) = unsafe { SPACE.collector_tables() };
        Mutex::new(Collector {
            threads: Threads::default(),
            blocks,
            mark_stack,
            top: 0,
            gaps: Vec::new(),
            first_gap: [0; 64],
            reusable: [const { Vec::new() }; RUNS],
            budget: LEAST_BUDGET,
            finalizers: Vec::new(),
        })
    });
    lock(&COLLECTOR)
}

static COLLECTIONS: AtomicUsize = AtomicUsize::new(0);

/// How many collections there have been. While it stays the same, no address is used twice.
pub fn collections() -> usize {
    COLLECTIONS.load(Ordering::Relaxed)
}

/// Drops `resource` once the small object `owner` is garbage. The resource counts as `bytes` allocated.
pub fn drop_with<T>(owner: &T, resource: Box<dyn Send>, bytes: usize) {
    let mut collector = collector();
    // Only marks tell which resources are garbage, and a newcomer's objects get none.
    collector.settle();
    collector
        .finalizers
        .push((std::ptr::from_ref(owner) as usize, resource));
    collector.budget = collector.budget.saturating_sub(bytes);
    if collector.budget == 0 {
        collector.collect();
    }
}

pub fn collect_now() {
    collector().collect();
}

/// Takes back the block that this thread has used up, and gives it one with free objects.
///
/// # Safety
/// The thread owns `used_up`, and allocates no more from it.
pub unsafe fn exchange_block(used_up: Option<usize>, class: Class) -> Option<usize> {
    let mut collector = collector();
    if let Some(index) = used_up {
        collector.keep_for_newcomer(index, 1);
    }
    collector.collect_if_needed(|collector| collector.take_small(class))
}

/// # Safety
/// The thread owns the block, and allocates no more from it.
pub unsafe fn release_block(index: usize) {
    collector().blocks[index].owned = false;
}

/// The address of an object that has blocks of its own, and is zeroed unless it is a leaf.
pub fn allocate_large(words: usize, leaf: bool) -> Option<usize> {
    let span = words.div_ceil(BLOCK_BYTES / 8);
    let mut collector = collector();
    let untouched = collector.top;
    let first = collector.collect_if_needed(|collector| collector.take_large(span, leaf))?;
    collector.keep_for_newcomer(first, span);
    // Once the lock is released, only the address itself keeps the object alive.
    let address = std::hint::black_box(SPACE.address_of(first));
    drop(collector);
    if !leaf {
        let used_before = span.min(untouched.saturating_sub(first));
        // SAFETY: the blocks are this object's.
        unsafe { (address as *mut u8).write_bytes(0, used_before * BLOCK_BYTES) };
    }
    Some(address)
}

impl Collector {
    /// A block that is owned is neither freed nor handed out, whatever its marks say.
    pub(super) fn set_owned(&mut self, block: usize, owned: bool) {
        self.blocks[block].owned = owned;
    }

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
                .inspect(|&index| self.blocks[index].dedicate(class))?,
        };
        let block = &mut self.blocks[index];
        block.owned = true;
        self.budget = self
            .budget
            .saturating_sub(BLOCK_BYTES - block.marked_bytes(&SPACE.marks[index]));
        Some(index)
    }

    fn take_large(&mut self, span: usize, leaf: bool) -> Option<usize> {
        let unused = self.top;
        let first = self.take_free(span)?;
        SPACE.prepare_for_rows(unused..self.top);
        for distance in 1..span {
            let block = &mut self.blocks[first + distance];
            (block.used_as, block.span) = (Use::Continued, distance as u32);
        }
        let block = &mut self.blocks[first];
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
        if span > self.blocks.len() - first {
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
            // SAFETY: the other threads are stopped or parked.
            let mut marker = unsafe { Marker::new(&self.blocks[..self.top], self.mark_stack) };
            for stack in stacks {
                stack_bytes += stack.len();
                // SAFETY: a stack stays mapped while its thread is in the list.
                unsafe { marker.mark_from(stack) };
            }
            marker.finish();
        });
        self.finalizers.retain(|&(owner, _)| {
            let index = SPACE.index_of(owner);
            let object = self.blocks[index]
                .division
                .object_at(owner - SPACE.address_of(index));
            SPACE.marks[index].get(object)
        });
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
            let block = &self.blocks[index];
            let span = if block.used_as == Use::Large {
                block.span as usize
            } else {
                1
            };
            let marked = block.marked_bytes(&SPACE.marks[index]);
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
        for block in &mut self.blocks[blocks.clone()] {
            (block.used_as, block.division) = (Use::Free, Division::NONE);
        }
        match self.gaps.last_mut() {
            Some(gap) if gap.end == blocks.start => gap.end = blocks.end,
            _ => self.gaps.push(blocks),
        }
    }
}
