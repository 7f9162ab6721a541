//! Lets SIGINT and SIGTERM stop a program's servers. A library leaves signals to its host.

use std::ffi::c_int;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::machine::lock;
use crate::system::entry;

const SIGNALS: [c_int; 2] = [libc::SIGINT, libc::SIGTERM];

static HAS_COME: AtomicBool = AtomicBool::new(false);
/// How many servers are running, and what the signals did before the first.
static WATCHERS: Mutex<(usize, [libc::sighandler_t; 2])> = Mutex::new((0, [libc::SIG_DFL; 2]));

extern "C" fn note(signal: c_int) {
    if HAS_COME.swap(true, Relaxed) {
        // SAFETY: a handler may make these calls, which end the process as if it had none.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
}

pub struct Signals(());

impl Signals {
    pub fn watch() -> Signals {
        let (count, before) = &mut *lock(&WATCHERS);
        if *count == 0 && entry::owns_process() {
            HAS_COME.store(false, Relaxed);
            // SAFETY: the handler may run anywhere.
            *before = SIGNALS.map(|signal| unsafe { libc::signal(signal, note as *const () as _) });
        }
        *count += 1;
        Signals(())
    }

    pub fn ask_to_stop(&self) -> bool {
        HAS_COME.load(Relaxed)
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        let (count, before) = &mut *lock(&WATCHERS);
        *count -= 1;
        if *count == 0 && entry::owns_process() {
            for (signal, handler) in SIGNALS.into_iter().zip(*before) {
                // SAFETY: it is the handler that the signal had.
                unsafe { libc::signal(signal, handler) };
            }
        }
    }
}
