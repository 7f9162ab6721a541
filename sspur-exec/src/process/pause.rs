//! Ctrl-Z. The terminal stops only our own process group, so we pass the signal on to the commands.

use super::group::Group;
use rustix::process::Signal;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{PoisonError, RwLock, RwLockReadGuard, TryLockError};
use std::time::Duration;

static REQUESTED: AtomicBool = AtomicBool::new(false);
/// Read while a command is being started, and written during a pause. A child that is stopped
/// before its `exec` blocks the thread that started it, and then this process could never stop.
static STARTING: RwLock<()> = RwLock::new(());

extern "C" fn note_request(_: libc::c_int) {
    REQUESTED.store(true, SeqCst);
}

/// Makes TSTP a request for [`pause_if_requested`], or gives it back its default action.
pub(super) fn catch(is_on: bool) {
    let action = match is_on {
        true => note_request as extern "C" fn(libc::c_int) as libc::sighandler_t,
        false => libc::SIG_DFL,
    };
    if !super::signals::is_ignored(libc::SIGTSTP) {
        // SAFETY: the handler only stores to an atomic.
        unsafe { libc::signal(libc::SIGTSTP, action) };
    }
}

/// No pause begins while this is held.
pub(super) fn defer() -> RwLockReadGuard<'static, ()> {
    STARTING.read().unwrap_or_else(PoisonError::into_inner)
}

/// Stops the commands and this process, and returns once they all go on again.
pub(super) fn pause_if_requested(group: &Group) {
    if !REQUESTED.swap(false, SeqCst) {
        return;
    }
    let _nothing_starts = loop {
        match STARTING.try_write() {
            // The terminal's signal may have caught a child that was still in our group.
            Err(TryLockError::WouldBlock) => group.signal(Signal::CONT),
            guard => break guard,
        };
        std::thread::sleep(Duration::from_millis(1));
    };
    group.signal(Signal::TSTP);
    // Unlike STOP, the default action of TSTP does nothing where no shell could continue us.
    catch(false);
    let _ = signal_hook::low_level::raise(libc::SIGTSTP);
    catch(true);
    group.signal(Signal::CONT);
}
