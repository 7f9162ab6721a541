//! The signal that stops a thread for a collection, which a library's host may have blocked.
//!
//! Reading a thread's mask takes a system call. So a call of a library reads it only when it stops
//! being a newcomer (see `memory/threads.rs`), or when it has to wait anyway.

use std::cell::Cell;
use std::ffi::c_int;

/// Ignored by default, and passed on silently by debuggers.
pub const STOP_SIGNAL: c_int = libc::SIGURG;

thread_local! {
    /// Whether the thread is inside `keeping_mask`.
    static INSIDE: Cell<bool> = const { Cell::new(false) };
    /// Whether the signal is to be blocked again when the thread leaves.
    static WAS_BLOCKED: Cell<bool> = const { Cell::new(false) };
}

/// Blocks or unblocks the signal, and says whether it was blocked.
#[cold]
fn change_mask(how: c_int) -> bool {
    // SAFETY: all zeros is an empty set, and both sets outlive the calls.
    unsafe {
        let [mut only, mut before]: [libc::sigset_t; 2] = std::mem::zeroed();
        libc::sigaddset(&mut only, STOP_SIGNAL);
        libc::pthread_sigmask(how, &only, &mut before);
        libc::sigismember(&before, STOP_SIGNAL) == 1
    }
}

/// Calls `body`, which no trap leaves, and then gives the thread back its mask.
pub fn keeping_mask<T>(body: impl FnOnce() -> T) -> T {
    INSIDE.set(true);
    let result = body();
    INSIDE.set(false);
    if WAS_BLOCKED.replace(false) {
        change_mask(libc::SIG_BLOCK);
    }
    result
}

/// Makes sure that a thread inside `keeping_mask` gets the signal. Call it before waiting for another.
#[cold]
pub fn unblock() {
    if INSIDE.get() && change_mask(libc::SIG_UNBLOCK) {
        WAS_BLOCKED.set(true);
    }
}
