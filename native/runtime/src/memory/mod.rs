//! Memory for values, reclaimed by a conservative mark-and-sweep collector that moves nothing.
//!
//! Each thread takes objects from runs of free ones by advancing a pointer. The marks of the last
//! collection say where the runs are, so sweeping never touches an object.

mod blocks;
mod classes;
mod collector;
mod mark;
mod threads;

use std::ptr;

pub use collector::{collect_now, collections, drop_with};
pub use threads::{
    STOP_SIGNAL, attached, is_attached, parked, set_single_threaded, unpark, unparked,
};

use crate::trap::ss_trap_memory;
use crate::value::W;
use classes::{Class, RUNS};

/// Free objects of one class that lie side by side, in a block that this thread owns.
#[repr(C)]
struct Run {
    next: usize,
    limit: usize,
}

unsafe extern "C" {
    safe fn ss_alloc(words: usize) -> *mut W;
    safe fn sspur_alloc_leaf(words: usize) -> *mut W;
    safe fn sspur_runs() -> *mut [Run; RUNS];
}

/// Words that the collector scans, and that the caller fills.
#[inline]
pub fn alloc(words: usize) -> *mut W {
    ss_alloc(words)
}

/// Scanned words, all zero.
pub fn alloc_zeroed(words: usize) -> *mut W {
    let object = alloc(words);
    if words <= classes::EXACT_WORDS {
        // SAFETY: the object is new and has that many words. Larger ones come zeroed.
        unsafe { object.write_bytes(0, words) };
    }
    object
}

/// Bytes that hold no pointer to another object, aligned as words. A pointer just past them still
/// keeps them alive.
#[inline]
pub fn alloc_bytes(bytes: usize) -> *mut u8 {
    sspur_alloc_leaf(bytes / 8 + 1).cast()
}

/// Moves `value`, which is never dropped, to the collected heap.
#[inline]
pub fn boxed<T>(value: T) -> *mut T {
    const { assert!(align_of::<T>() <= 8) };
    let object = alloc(size_of::<T>().div_ceil(8)).cast::<T>();
    // SAFETY: the object is new, large enough and aligned.
    unsafe { object.write(value) };
    object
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

/// Serves what the fast path in `machine.c` cannot.
#[unsafe(no_mangle)]
extern "C" fn sspur_allocate_slowly(words: usize, leaf: bool) -> *mut W {
    let Some(class) = Class::of(words, leaf) else {
        count_allocated(words.saturating_mul(8));
        return collector::allocate_large(words, leaf).unwrap_or_else(|| ss_trap_memory())
            as *mut W;
    };
    // SAFETY: the runs are this thread's own.
    let run = unsafe { &mut (*sspur_runs())[class.index()] };
    if run.next == run.limit {
        refill(run, class);
    }
    let object = run.next as *mut W;
    run.next += class.bytes();
    if !leaf && words > classes::EXACT_WORDS {
        // Stale words, which the caller may never overwrite, would keep garbage alive.
        // SAFETY: the object is new and of that size.
        unsafe { ptr::write_bytes(object.cast::<u8>(), 0, class.bytes()) };
    }
    object
}

fn refill(run: &mut Run, class: Class) {
    let mut owned = (run.limit != 0).then(|| blocks::space().index_of(run.limit - 1));
    let mut free = owned.and_then(|block| blocks::space().free_run(block, run.limit));
    while free.is_none() {
        *run = Run { next: 0, limit: 0 };
        let block = collector::exchange_block(owned, class).unwrap_or_else(|| ss_trap_memory());
        owned = Some(block);
        free = blocks::space().free_run(block, blocks::space().address_of(block));
    }
    if let Some(free) = free {
        count_allocated(free.len());
        *run = Run {
            next: free.start,
            limit: free.end,
        };
    }
}

/// Gives up the blocks of a thread that is ending.
pub fn release_thread() {
    // SAFETY: the runs are this thread's own.
    for run in unsafe { &mut *sspur_runs() } {
        if run.limit != 0 {
            collector::release_block(blocks::space().index_of(run.limit - 1));
            *run = Run { next: 0, limit: 0 };
        }
    }
}
