//! The threads that hold values, and how they are stopped for a collection.
//!
//! Generated code never polls, so a running thread is stopped by a signal. One that waits inside the
//! runtime has parked itself, and needs none.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use super::collector::COLLECTOR;
use crate::machine::{self, SignalHandler, lock};

/// Ignored by default, and passed on silently by debuggers.
pub const STOP_SIGNAL: c_int = libc::SIGURG;

struct Mutator {
    thread: libc::pthread_t,
    stack: Range<usize>,
    /// Where the live part of the stack starts, while the thread is stopped or parked.
    stack_pointer: AtomicUsize,
    parked: AtomicBool,
    asked_to_stop: AtomicBool,
}

impl Mutator {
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

/// How many threads have stopped for this collection.
static STOPPED: AtomicU32 = AtomicU32::new(0);
/// Changes when the stopped threads may go on.
static RESTARTS: AtomicU32 = AtomicU32::new(0);

/// Set once our handler is installed. The host of a library, or another library, may have had one.
static EARLIER_HANDLER: OnceLock<Option<SignalHandler>> = OnceLock::new();

pub struct Threads(Vec<&'static Mutator>);

impl Threads {
    pub const fn new() -> Threads {
        Threads(Vec::new())
    }

    /// Calls `body` with the live part of each stack. It must not call `malloc`, whose lock a
    /// stopped thread may hold.
    pub fn while_stopped(&self, body: impl FnOnce(&mut dyn Iterator<Item = Range<usize>>)) {
        let me = current();
        let signalled = self.stop_all_but(me);
        machine::with_stack_pointer(|pointer| {
            me.stack_pointer.store(pointer, Relaxed);
            body(&mut self.0.iter().map(|mutator| mutator.live_stack()));
        });
        if signalled > 0 {
            RESTARTS.fetch_add(1, Release);
            machine::wake(&RESTARTS);
        }
    }

    fn stop_all_but(&self, me: &Mutator) -> u32 {
        STOPPED.store(0, Relaxed);
        let mut signalled = 0;
        for other in self
            .0
            .iter()
            .filter(|it| it.thread != me.thread && !it.parked.load(Relaxed))
        {
            install_handler();
            other.asked_to_stop.store(true, Release);
            // SAFETY: a thread is alive for as long as it is in the list.
            unsafe { libc::pthread_kill(other.thread, STOP_SIGNAL) };
            signalled += 1;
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
        // Two sendings of the signal may arrive as one, so every handler hears of each.
        stop_if_asked();
        if let Some(earlier) = EARLIER_HANDLER.get().copied().flatten() {
            earlier(signal, details, context);
        }
    }
    EARLIER_HANDLER.get_or_init(|| machine::handle_signal(STOP_SIGNAL, libc::SA_RESTART, handler));
}

/// The kernel has stored the thread's registers on its stack, above this frame.
fn stop_if_asked() {
    let Some(me) = CURRENT
        .get()
        .filter(|me| me.asked_to_stop.swap(false, Acquire))
    else {
        return;
    };
    // SAFETY: `errno` is this thread's own.
    let errno = unsafe { libc::__errno_location().read() };
    let restarts = RESTARTS.load(Relaxed);
    me.stack_pointer
        .store(std::hint::black_box(&raw const restarts) as usize, Relaxed);
    STOPPED.fetch_add(1, AcqRel);
    machine::wake(&STOPPED);
    machine::wait_while(&RESTARTS, restarts);
    // SAFETY: as above.
    unsafe { libc::__errno_location().write(errno) };
}

fn current() -> &'static Mutator {
    CURRENT
        .get()
        .expect("values are made only on attached threads")
}

pub fn is_attached() -> bool {
    CURRENT.get().is_some()
}

/// Calls `body`, which may hold values, on a thread that is running on `stack`.
pub fn attached<T>(stack: Range<usize>, body: impl FnOnce() -> T) -> T {
    let mutator = Mutator {
        // SAFETY: this call has no precondition.
        thread: unsafe { libc::pthread_self() },
        stack,
        stack_pointer: AtomicUsize::new(0),
        parked: AtomicBool::new(false),
        asked_to_stop: AtomicBool::new(false),
    };
    // SAFETY: both references are taken back below, and no trap jumps past this frame.
    let me: &'static Mutator = unsafe { &*std::ptr::from_ref(&mutator) };
    CURRENT.set(Some(me));
    lock(&COLLECTOR).threads.0.push(me);
    let result = body();
    lock(&COLLECTOR)
        .threads
        .0
        .retain(|other| other.thread != me.thread);
    CURRENT.set(None);
    result
}

/// Calls `wait`, which touches no value, and lets collections go ahead meanwhile.
pub fn parked(wait: impl FnOnce()) {
    let me = current();
    machine::with_stack_pointer(|pointer| {
        let collector = lock(&COLLECTOR);
        me.stack_pointer.store(pointer, Relaxed);
        me.parked.store(true, Relaxed);
        drop(collector);
        wait();
        let _collector = lock(&COLLECTOR);
        me.parked.store(false, Relaxed);
    });
}
