//! The threads that hold values, and how they are stopped for a collection.
//!
//! Generated code never polls, so a running thread is stopped by a signal. A signal would cut a
//! system call short, so a thread parks before it makes one or calls an extern. A parked thread is
//! not signalled: the collector scans the frames above the point where it parked.
//!
//! A library's host may block the signal at any time, and asking whether it has takes a system call.
//! So a thread starts each call as a *newcomer*, which is never stopped. It has shared no value with
//! another thread, so all its values lie in the blocks that it has taken, and those stay its own. It
//! unblocks the signal and *settles* once it has taken many, or before it starts tasks.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicUsize};

use super::collector::{Collector, collector};
use crate::machine::stop_signal::{self, STOP_SIGNAL};
use crate::machine::{self, SignalHandler, trap};

/// The thread may be using values.
const RUNNING: u8 = 0;
/// The collector has asked the running thread to stop, and the signal is on its way.
const SIGNALLED: u8 = 1;
/// The thread makes no values, and the frames that hold its values do not change.
const PARKED: u8 = 2;
/// The thread is parked, and must stay so until the collector has scanned its stack.
const HELD: u8 = 3;

/// How many blocks a newcomer may take. Filling them takes a thousand times as long as a system call.
const NEWCOMER_BLOCKS: usize = 128;

struct Mutator {
    thread: libc::pthread_t,
    stack: Range<usize>,
    /// Where the live part of the stack starts, while the thread is stopped or parked.
    stack_pointer: AtomicUsize,
    state: AtomicU8,
    /// How many more blocks it may take as a newcomer, or 0 once it has settled. Only the thread
    /// itself changes this, under the collector's lock.
    allowance: AtomicUsize,
}

impl Mutator {
    /// Changes the state if it is `from`, and says whether it was.
    fn change_state(&self, from: u8, to: u8) -> bool {
        self.state
            .compare_exchange(from, to, AcqRel, Acquire)
            .is_ok()
    }

    fn is_newcomer(&self) -> bool {
        self.allowance.load(Relaxed) > 0
    }

    fn is_parked(&self) -> bool {
        matches!(self.state.load(Relaxed), PARKED | HELD)
    }

    fn park(&self, stack_pointer: usize) {
        self.stack_pointer.store(stack_pointer, Relaxed);
        // A signal that is on its way must arrive here, and not in the call that follows.
        while !self.change_state(RUNNING, PARKED) {
            stop_signal::unblock();
            std::thread::yield_now();
        }
    }

    fn unpark(&self) {
        while !self.change_state(PARKED, RUNNING) {
            // The collector holds its lock until the collection is over.
            machine::keeping_errno(|| drop(collector()));
        }
    }

    /// Holds the thread if it is parked, and otherwise signals it. Says whether it was signalled.
    fn stop(&self) -> bool {
        while !self.change_state(RUNNING, SIGNALLED) {
            if self.change_state(PARKED, HELD) {
                return false;
            }
        }
        install_handler();
        // SAFETY: a thread is alive for as long as it is in the list.
        unsafe { libc::pthread_kill(self.thread, STOP_SIGNAL) };
        true
    }

    fn live_stack(&self) -> Range<usize> {
        // A thread may be away on another stack: to handle an overflow, or inside an extern.
        let pointer =
            Some(self.stack_pointer.load(Relaxed)).filter(|pointer| self.stack.contains(pointer));
        pointer.unwrap_or(self.stack.start)..self.stack.end
    }
}

thread_local! {
    static CURRENT: Cell<Option<&'static Mutator>> = const { Cell::new(None) };
}

/// Set while a program has only its first thread, which then has no need to park.
static SINGLE_THREADED: AtomicBool = AtomicBool::new(false);

/// How many threads have stopped for this collection.
static STOPPED: AtomicU32 = AtomicU32::new(0);
/// Changes when the stopped threads may go on.
static RESTARTS: AtomicU32 = AtomicU32::new(0);

/// The handler that ours replaced. The host of a library, or another library, may have had one.
static EARLIER_HANDLER: OnceLock<Option<SignalHandler>> = OnceLock::new();

#[derive(Default)]
pub struct Threads {
    all: Vec<&'static Mutator>,
    /// The blocks that newcomers have filled.
    kept: Vec<(libc::pthread_t, usize)>,
}

impl Threads {
    /// Calls `body` with the live part of each stack. It must not call `malloc`, whose lock a
    /// stopped thread may hold.
    pub fn while_stopped(&self, body: impl FnOnce(&mut dyn Iterator<Item = Range<usize>>)) {
        let me = current();
        let signalled = self.stop_all_but(me);
        machine::with_stack_pointer(|pointer| {
            me.stack_pointer.store(pointer, Relaxed);
            let mutators = self.all.iter().filter(|mutator| !mutator.is_newcomer());
            body(&mut mutators.map(|mutator| mutator.live_stack()));
        });
        for mutator in &self.all {
            mutator.change_state(HELD, PARKED);
        }
        if signalled > 0 {
            RESTARTS.fetch_add(1, Release);
            machine::wake(&RESTARTS);
        }
    }

    fn stop_all_but(&self, me: &Mutator) -> u32 {
        STOPPED.store(0, Relaxed);
        let mut signalled = 0;
        let others = self.all.iter().filter(|it| it.thread != me.thread);
        for other in others.filter(|it| !it.is_newcomer()) {
            signalled += u32::from(other.stop());
        }
        loop {
            match STOPPED.load(Acquire) {
                stopped if stopped == signalled => return signalled,
                stopped => machine::wait_while(&STOPPED, stopped),
            }
        }
    }
}

fn install_handler() {
    extern "C" fn handler(signal: c_int, details: &libc::siginfo_t, context: *mut c_void) {
        // Our signal and one for the earlier handler may arrive as one, so both always run.
        stop_if_asked();
        if let Some(earlier) = EARLIER_HANDLER.get().copied().flatten() {
            earlier(signal, details, context);
        }
    }
    // SAFETY: the handler uses only atomics and futexes, besides the handler that it replaces.
    EARLIER_HANDLER
        .get_or_init(|| unsafe { machine::handle_signal(STOP_SIGNAL, libc::SA_RESTART, handler) });
}

/// Waits for the collection that signalled this thread, if one did. The kernel has stored the
/// thread's registers on its stack, above this frame, where the collector finds them.
fn stop_if_asked() {
    let Some(me) = CURRENT
        .get()
        .filter(|me| me.change_state(SIGNALLED, RUNNING))
    else {
        return;
    };
    let restarts = RESTARTS.load(Relaxed);
    let here = std::hint::black_box(&raw const restarts) as usize;
    let before = me.stack_pointer.swap(here, Relaxed);
    STOPPED.fetch_add(1, AcqRel);
    machine::keeping_errno(|| {
        machine::wake(&STOPPED);
        machine::wait_while(&RESTARTS, restarts);
    });
    // The signal may have come in the middle of `park`.
    me.stack_pointer.store(before, Relaxed);
}

fn current() -> &'static Mutator {
    CURRENT
        .get()
        .expect("values are made only on attached threads")
}

pub fn is_attached() -> bool {
    CURRENT.get().is_some()
}

/// Whether this thread may make values: it is attached, and not parked.
pub fn may_allocate() -> bool {
    CURRENT.get().is_some_and(|me| !me.is_parked())
}

pub fn is_newcomer() -> bool {
    current().is_newcomer()
}

impl Collector {
    /// Keeps a block that this thread no longer allocates from, if the thread is a newcomer and may
    /// take `span` more. Otherwise the block lives only if something points into it.
    pub(super) fn keep_for_newcomer(&mut self, block: usize, span: usize) {
        let me = current();
        match me.allowance.load(Relaxed) {
            0 => return self.set_owned(block, false),
            allowance if allowance > span => me.allowance.store(allowance - span, Relaxed),
            _ => {
                self.set_owned(block, false);
                return self.settle();
            }
        }
        self.set_owned(block, true);
        self.threads.kept.push((me.thread, block));
    }

    pub(super) fn settle(&mut self) {
        if is_newcomer() {
            stop_signal::unblock();
            current().allowance.store(0, Relaxed);
            self.release_kept();
        }
    }

    fn release_kept(&mut self) {
        let (me, mut kept) = (current().thread, std::mem::take(&mut self.threads.kept));
        for (_, block) in kept.extract_if(.., |(thread, _)| *thread == me) {
            self.set_owned(block, false);
        }
        self.threads.kept = kept;
    }
}

/// Lets collections stop this thread and scan its stack. Call it before another thread gets one of
/// its values, or it gets one of another's.
pub fn settle() {
    if is_newcomer() {
        collector().settle();
    }
}

/// Calls `body`, which may make and hold values, with this thread's stack known to the collector.
///
/// # Safety
/// The thread is running on `stack` and is not attached yet, and no trap leaves `body`.
pub unsafe fn attached<T>(stack: Range<usize>, body: impl FnOnce() -> T) -> T {
    let mutator = Mutator {
        // SAFETY: this call has no precondition.
        thread: unsafe { libc::pthread_self() },
        stack,
        stack_pointer: AtomicUsize::new(0),
        state: AtomicU8::new(RUNNING),
        allowance: AtomicUsize::new(NEWCOMER_BLOCKS),
    };
    // SAFETY: both copies of the reference are taken back below, where `body` is sure to return.
    let me: &'static Mutator = unsafe { &*std::ptr::from_ref(&mutator) };
    CURRENT.set(Some(me));
    collector().threads.all.push(me);
    let result = body();
    let mut collector = collector();
    collector.release_kept();
    let threads = &mut collector.threads.all;
    threads.retain(|other| other.thread != me.thread);
    CURRENT.set(None);
    result
}

/// Tells the collector whether this is the only thread that uses values. It affects only whether
/// threads park, and so whether a collection may interrupt their system calls.
pub fn set_single_threaded(single: bool) {
    SINGLE_THREADED.store(single, Relaxed);
}

/// Calls `body` with this thread parked, so that no collection interrupts it or waits for it.
///
/// `Send` keeps handles of values out of the closure. Slices of their bytes are allowed, and stay
/// alive. The closure must make no value, and the process aborts if it tries.
#[inline]
pub fn parked<T: Send>(mut body: impl FnMut() -> T + Send) -> T {
    if SINGLE_THREADED.load(Relaxed) || !may_allocate() {
        return body();
    }
    // SAFETY: `body` cannot allocate without runs, and has no handle through which to change a value.
    let result = unsafe { park_around(|| super::without_runs(|| trap::catch(&mut body))) };
    super::keep_alive(&body);
    result.unwrap_or_else(|trap| trap.raise())
}

/// As `parked`, without its cost and its checks.
///
/// # Safety
/// `body` neither makes nor changes a value, and those that it reads are held by the callers. If it
/// traps, it calls `unpark` first.
#[inline]
pub unsafe fn parked_unchecked<T>(body: impl FnOnce() -> T) -> T {
    if SINGLE_THREADED.load(Relaxed) {
        return body();
    }
    // SAFETY: the caller makes the same promise.
    unsafe { park_around(body) }
}

/// # Safety
/// As for `parked_unchecked`.
#[inline(never)]
unsafe fn park_around<T>(body: impl FnOnce() -> T) -> T {
    machine::with_stack_pointer(|pointer| {
        current().park(pointer);
        let result = body();
        unpark();
        result
    })
}

/// Lets this thread use values again, if it is parked. Gives the stack pointer that it parked at.
pub fn unpark() -> Option<usize> {
    let me = CURRENT.get().filter(|me| me.is_parked())?;
    me.unpark();
    Some(me.stack_pointer.load(Relaxed))
}

/// Calls `body`, which uses values, on a thread that may be parked, as when an extern calls back.
pub fn unparked<T>(body: impl FnOnce() -> T) -> T {
    let parked_at = unpark();
    let result = body();
    if let Some(pointer) = parked_at {
        current().park(pointer);
    }
    result
}
