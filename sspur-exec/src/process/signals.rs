//! Catches INT, TERM and HUP while commands run, and wakes the thread that waits for them.

use signal_hook::consts::{SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGTSTP};
use signal_hook::{SigId, flag, low_level};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// How many [`Signals`] are alive, and a flag that is set while none is. A signal handler cannot be
/// removed, so ours stays, and does the signal's default action whenever that flag is set.
static CATCHERS: Mutex<(usize, Option<Arc<AtomicBool>>)> = Mutex::new((0, None));

/// While this lives, INT, TERM and HUP are noted and do not end the process. So is TSTP.
pub struct Signals {
    received: Arc<AtomicUsize>,
    registrations: Vec<SigId>,
    alarm: UnixStream,
    waker: UnixStream,
}

impl Signals {
    pub fn catch() -> io::Result<Self> {
        let (alarm, waker) = UnixStream::pair()?;
        alarm.set_nonblocking(true)?;
        waker.set_nonblocking(true)?;
        let received = Arc::new(AtomicUsize::new(0));
        let caught = if is_ignored(SIGHUP) {
            &[SIGINT, SIGTERM][..]
        } else {
            &[SIGINT, SIGTERM, SIGHUP]
        };
        let mut registrations = Vec::new();
        for &signal in caught {
            registrations.push(flag::register_usize(
                signal,
                received.clone(),
                signal as usize,
            )?);
            registrations.push(low_level::pipe::register(signal, waker.try_clone()?)?);
        }
        let mut catchers = CATCHERS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(by_default) = &catchers.1 {
            by_default.store(false, Ordering::SeqCst);
        } else {
            let by_default = catchers.1.insert(Arc::default());
            for &signal in caught {
                flag::register_conditional_default(signal, by_default.clone())?;
            }
        }
        catchers.0 += 1;
        super::pause::catch(true);
        Ok(Self {
            received,
            registrations,
            alarm,
            waker,
        })
    }

    pub fn received(&self) -> Option<i32> {
        Some(self.received.load(Ordering::SeqCst) as i32).filter(|&signal| signal != 0)
    }

    /// Becomes readable after a signal or a call of [`Self::wake`].
    pub fn alarm(&self) -> BorrowedFd<'_> {
        self.alarm.as_fd()
    }

    pub fn wake(&self) {
        // If the socket is full, the reader is awake already.
        let _ = (&self.waker).write(&[0]);
    }

    pub fn drain(&self) {
        // This fails only if there is nothing to read.
        let _ = (&self.alarm).read(&mut [0; 256]);
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        let mut catchers = CATCHERS.lock().unwrap_or_else(PoisonError::into_inner);
        catchers.0 -= 1;
        if let (0, Some(by_default)) = &*catchers {
            by_default.store(true, Ordering::SeqCst);
            super::pause::catch(false);
        }
        for &registration in &self.registrations {
            low_level::unregister(registration);
        }
    }
}

/// For a child that is about to run a program: takes back our handlers, stops ignoring PIPE as Rust
/// does, and blocks no signal. It makes only system calls.
pub(super) fn restore_defaults() {
    let caught = [SIGINT, SIGTERM, SIGHUP, SIGTSTP].into_iter();
    // SAFETY: a default action runs none of our code, and the set is a live local.
    unsafe {
        for signal in caught.filter(|&one| !is_ignored(one)).chain([SIGPIPE]) {
            libc::signal(signal, libc::SIG_DFL);
        }
        let mut none = std::mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::pthread_sigmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
    }
}

/// True of HUP under `nohup`.
pub(super) fn is_ignored(signal: i32) -> bool {
    // SAFETY: with no new action, `sigaction` only fills in the zeroed local.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
