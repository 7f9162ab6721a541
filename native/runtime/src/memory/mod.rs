//! Memory for values, reclaimed by a conservative mark-and-sweep collector that moves nothing.
//!
//! A thread allocates by advancing a pointer through a run: free objects that lie side by side. It
//! finds the runs in the mark bits of the last collection, so sweeping never touches an object.

mod blocks;
mod classes;
mod collector;
mod mark;
mod threads;

use std::{mem, ptr, slice};

use sspur_library::abi::layout::EXACT_WORDS;

pub use collector::{collect_now, collections, drop_with};
pub use threads::{
    attached, is_attached, parked, parked_unchecked, set_single_threaded, settle, unpark, unparked,
};

use crate::machine::trap::ss_trap_memory;
use blocks::SPACE;
use classes::{Class, RUNS};

/// Free objects of one class that lie side by side, in a block that this thread owns.
#[derive(Clone, Copy)]
#[repr(C)]
struct Run {
    next: usize,
    limit: usize,
}

const NO_RUN: Run = Run { next: 0, limit: 0 };

unsafe extern "C" {
    safe fn ss_alloc(words: usize) -> *mut i64;
    safe fn sspur_alloc_leaf(words: usize) -> *mut i64;
    safe fn sspur_runs() -> *mut [Run; RUNS];
}

/// A new object that the collector scans. Its words hold anything until the caller fills them.
#[inline]
pub fn alloc(words: usize) -> &'static mut [i64] {
    // SAFETY: the object is new and has that many words, and any bits are a valid word.
    unsafe { slice::from_raw_parts_mut(ss_alloc(words), words) }
}

/// As `alloc`, with every word 0.
pub fn alloc_zeroed(words: usize) -> &'static mut [i64] {
    let object = alloc(words);
    // Larger objects come zeroed.
    if words <= EXACT_WORDS {
        object.fill(0);
    }
    object
}

/// A new object of at least `bytes` bytes, aligned as a word, that the collector does not scan.
/// A pointer just past those bytes still keeps it alive.
#[inline]
pub fn alloc_bytes(bytes: usize) -> *mut u8 {
    sspur_alloc_leaf(bytes / 8 + 1).cast()
}

/// Moves `value`, which is never dropped, to the collected heap.
#[inline]
pub fn boxed<T>(value: T) -> &'static mut T {
    const { assert!(align_of::<T>() <= 8) };
    let object = ss_alloc(size_of::<T>().div_ceil(8).max(1)).cast::<T>();
    // SAFETY: the object is new, large enough and aligned.
    unsafe {
        object.write(value);
        &mut *object
    }
}

/// Keeps the object that `value` points to alive up to here.
#[inline]
pub fn keep_alive<T>(value: T) {
    std::hint::black_box(value);
}

#[cfg(test)]
thread_local! {
    static ALLOCATED: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// How much this thread has allocated, to within its unfinished runs.
#[cfg(test)]
pub fn allocated_bytes() -> usize {
    ALLOCATED.get()
}

fn count_allocated(_bytes: usize) {
    #[cfg(test)]
    ALLOCATED.set(ALLOCATED.get().saturating_add(_bytes));
}

/// Allocates where the fast path in `machine.c` cannot: the run is empty, or the size has none.
#[unsafe(no_mangle)]
extern "C" fn sspur_allocate_slowly(words: usize, leaf: bool) -> *mut i64 {
    assert!(
        threads::may_allocate(),
        "values are made only on attached threads that are not parked"
    );
    let Some(class) = Class::of(words, leaf) else {
        count_allocated(words.saturating_mul(8));
        return collector::allocate_large(words, leaf).unwrap_or_else(|| ss_trap_memory())
            as *mut i64;
    };
    // SAFETY: the runs are this thread's own.
    let run = unsafe { &mut (*sspur_runs())[class.index()] };
    if run.next == run.limit {
        refill(run, class);
    }
    let object = run.next as *mut i64;
    run.next += class.division().object_bytes();
    if !leaf && words > EXACT_WORDS {
        // Stale words, which the caller may never overwrite, would keep garbage alive.
        // SAFETY: the object is new and of that size.
        unsafe { ptr::write_bytes(object.cast::<u8>(), 0, class.division().object_bytes()) };
    }
    object
}

fn refill(run: &mut Run, class: Class) {
    let free_run = |block, from| {
        // A collection does not stop a newcomer, which would then read marks that are half made.
        let _lock = threads::is_newcomer().then(collector::collector);
        SPACE.free_run(block, class, from)
    };
    let mut owned = (run.limit != 0).then(|| SPACE.index_of(run.limit - 1));
    let mut free = owned.and_then(|block| free_run(block, run.limit));
    while free.is_none() {
        *run = NO_RUN;
        // SAFETY: the block was that of this run, which is now empty.
        let block =
            unsafe { collector::exchange_block(owned, class) }.unwrap_or_else(|| ss_trap_memory());
        owned = Some(block);
        free = free_run(block, SPACE.address_of(block));
    }
    if let Some(free) = free {
        count_allocated(free.len());
        *run = Run {
            next: free.start,
            limit: free.end,
        };
    }
}

/// Calls `body` with this thread's runs set aside, so that any allocation takes the slow path.
#[inline(never)]
fn without_runs<T>(body: impl FnOnce() -> T) -> T {
    // SAFETY: the runs are this thread's own, and no other reference to them is alive.
    let swap = |runs| mem::replace(unsafe { &mut *sspur_runs() }, runs);
    let runs = swap([NO_RUN; RUNS]);
    let result = body();
    swap(runs);
    result
}

/// Gives up the blocks of a thread that is ending.
pub fn release_thread() {
    // SAFETY: the runs are this thread's own.
    for run in unsafe { &mut *sspur_runs() } {
        if run.limit != 0 {
            // SAFETY: the block is that of this run, which is emptied next.
            unsafe { collector::release_block(SPACE.index_of(run.limit - 1)) };
            *run = NO_RUN;
        }
    }
}
