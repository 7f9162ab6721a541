//! Shared counters.

use std::cell::Cell;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use super::scheduler::{blocking, scheduler};
use crate::machine::trap::ss_trap_overflow;
use crate::values::{W, object};

/// A task that reads atomics this often may be waiting for another.
const POLLS_PER_PAUSE: u32 = 20_000;
const PAUSE: Duration = Duration::from_micros(200);

thread_local! {
    static POLLS: Cell<u32> = const { Cell::new(0) };
}

pub fn forget_polls() {
    POLLS.set(0);
}

fn count_poll() {
    if POLLS.replace(POLLS.get() + 1) < POLLS_PER_PAUSE {
        return;
    }
    forget_polls();
    let others_wait_to_start = scheduler().has_unclaimed_tasks();
    if others_wait_to_start {
        blocking(|| std::thread::sleep(PAUSE));
    } else {
        crate::machine::stop_signal::unblock();
        std::thread::yield_now();
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_atomic(value: W) -> W {
    object([value])
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_atomic_load(atomic: &AtomicI64) -> W {
    count_poll();
    atomic.load(SeqCst)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_atomic_store(atomic: &AtomicI64, value: W) -> W {
    atomic.store(value, SeqCst);
    0
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_atomic_add(atomic: &AtomicI64, amount: W) -> W {
    match atomic.fetch_update(SeqCst, SeqCst, |value| value.checked_add(amount)) {
        Ok(_) => 0,
        Err(_) => ss_trap_overflow(),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_atomic_cas(atomic: &AtomicI64, expected: W, value: W) -> W {
    count_poll();
    atomic
        .compare_exchange(expected, value, SeqCst, SeqCst)
        .is_ok()
        .into()
}
