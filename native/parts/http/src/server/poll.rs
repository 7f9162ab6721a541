//! Linux's epoll. Several threads wait on it at once, which the portable crates do not allow.

use std::io;
use std::net::{Shutdown, TcpListener};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;

const CLOSED: u64 = u64::MAX;

pub struct Poll {
    epoll: OwnedFd,
    /// Once the first is shut down, the second is readable for good, and so wakes every thread.
    alarm: (UnixStream, UnixStream),
}

/// A socket has become readable or writable. One thread is told, once.
pub struct Event {
    pub token: u64,
    pub has_hung_up: bool,
}

fn checked(result: libc::c_int) -> io::Result<libc::c_int> {
    match result {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(result),
    }
}

impl Poll {
    pub fn new() -> io::Result<Poll> {
        // SAFETY: the descriptor is new, so nothing else owns it.
        let epoll =
            unsafe { OwnedFd::from_raw_fd(checked(libc::epoll_create1(libc::EPOLL_CLOEXEC))?) };
        let poll = Poll {
            epoll,
            alarm: UnixStream::pair()?,
        };
        poll.watch(&poll.alarm.1, CLOSED, libc::EPOLLIN)?;
        Ok(poll)
    }

    pub fn add_listener(&self, listener: &TcpListener, token: u64) -> io::Result<()> {
        listener.set_nonblocking(true)?;
        // The system's longest queue, in place of Rust's 128, which a burst of clients overflows.
        // SAFETY: this call has no precondition.
        checked(unsafe { libc::listen(listener.as_raw_fd(), libc::c_int::MAX) })?;
        self.add(listener, token)
    }

    /// Closing the socket takes it out again.
    pub fn add(&self, socket: &impl AsRawFd, token: u64) -> io::Result<()> {
        let events = libc::EPOLLIN | libc::EPOLLOUT | libc::EPOLLRDHUP | libc::EPOLLET;
        self.watch(socket, token, events)
    }

    fn watch(&self, socket: &impl AsRawFd, token: u64, events: libc::c_int) -> io::Result<()> {
        let mut event = libc::epoll_event {
            events: events as u32,
            u64: token,
        };
        let (epoll, socket) = (self.epoll.as_raw_fd(), socket.as_raw_fd());
        // SAFETY: the kernel only reads the event.
        checked(unsafe { libc::epoll_ctl(epoll, libc::EPOLL_CTL_ADD, socket, &mut event) })
            .map(drop)
    }

    /// The next event, or none once the poll is closed. It takes only one, as a handler that is slow
    /// would hold up any others.
    pub fn wait(&self) -> Option<Event> {
        let mut event = libc::epoll_event {
            events: 0,
            u64: CLOSED,
        };
        // SAFETY: there is room for one event.
        let mut wait = || unsafe { libc::epoll_wait(self.epoll.as_raw_fd(), &mut event, 1, -1) };
        while let Err(error) = checked(wait()) {
            assert_eq!(error.kind(), io::ErrorKind::Interrupted);
        }
        let has_hung_up =
            event.events & (libc::EPOLLRDHUP | libc::EPOLLHUP | libc::EPOLLERR) as u32 != 0;
        Some(Event {
            token: event.u64,
            has_hung_up,
        })
        .filter(|event| event.token != CLOSED)
    }

    pub fn close(&self) {
        let _ = self.alarm.0.shutdown(Shutdown::Both);
    }
}
