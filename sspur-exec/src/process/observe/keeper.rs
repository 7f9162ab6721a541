//! A process that lets the calls of programs go on when we no longer listen, as they would fail otherwise.

use super::listener::Listener;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::{AsFd, AsRawFd};

/// The keeper takes over when this is dropped or we are killed, and ends with the last of its programs.
pub(super) struct Keeper {
    pid: Pid,
    _lifeline: PipeWriter,
}

impl Keeper {
    /// `unanswered` is the call that we have received and have yet to allow, if there is one.
    pub fn start(listener: &mut Listener, unanswered: u64) -> Option<Self> {
        let (reader, writer) = io::pipe().ok()?;
        listener.share_requests();
        // SAFETY: the child makes only system calls, so it needs no lock that another thread held.
        match unsafe { libc::fork() } {
            0 => keep(listener, reader, unanswered),
            pid => Some(Self {
                pid: Pid::from_raw(pid.max(0))?,
                _lifeline: writer,
            }),
        }
    }

    /// No program is left to keep.
    pub fn dismiss(self) {
        // These fail only if it is gone already.
        let _ = kill_process(self.pid, Signal::KILL);
        let _ = waitpid(Some(self.pid), WaitOptions::empty());
    }
}

fn keep(listener: &mut Listener, mut lifeline: PipeReader, unanswered: u64) -> ! {
    let (a, b) = (listener.as_fd().as_raw_fd(), lifeline.as_raw_fd());
    let (low, high) = (a.min(b), a.max(b));
    // It must hold no lock, pipe, folder or terminal of the build, and outlast the signals that end one.
    // SAFETY: the pointers are to live values, and no descriptor that is closed is used again.
    unsafe {
        let mut all = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::sigprocmask(libc::SIG_SETMASK, &all, std::ptr::null_mut());
        libc::setsid();
        libc::chdir(c"/".as_ptr());
        libc::prctl(libc::PR_SET_NAME, c"sspur-keeper".as_ptr());
        for (first, last) in [(0, low - 1), (low + 1, high - 1), (high + 1, i32::MAX)] {
            if first <= last {
                libc::syscall(libc::SYS_close_range, first, last, 0);
            }
        }
    }
    let _ = lifeline.read(&mut [0]);
    // We may have been killed between receiving a call and allowing it.
    for id in listener.last_shared().into_iter().chain([unanswered]) {
        listener.allow(id);
    }
    loop {
        let mut watched = [PollFd::new(listener, PollFlags::IN)];
        let _ = poll(&mut watched, None);
        let events = watched[0].revents();
        if events.contains(PollFlags::HUP) {
            // SAFETY: this ends the process without running any of the parent's destructors.
            unsafe { libc::_exit(0) }
        }
        if events.contains(PollFlags::IN)
            && let Some(request) = listener.receive()
        {
            listener.allow(request.id);
        }
    }
}
