//! The kernel's side of observing: the descriptor on which stopped calls arrive and are let go on.

use super::Unobservable;
use libc::{seccomp_notif, seccomp_notif_resp};
use rustix::io::Errno;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::ptr::{NonNull, null_mut};

/// Has a stopped thread and its listener hand one core back and forth. Linux has it from 6.6 on.
const SYNC_WAKE_UP: libc::c_ulong = 1;

pub(super) struct Listener {
    fd: OwnedFd,
    /// Where the kernel writes each request, once a keeper has to see them too.
    shared: Option<NonNull<seccomp_notif>>,
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.fd.as_fd()
    }
}

impl Listener {
    /// Puts the filter on the calling thread, for good.
    pub fn install(steps: &[libc::sock_filter]) -> Result<Self, Unobservable> {
        let program = libc::sock_fprog {
            len: steps.len() as u16,
            filter: steps.as_ptr().cast_mut(),
        };
        // Without `SPEC_ALLOW`, some kernels slow a filtered program with defences against Spectre.
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER
            | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
            | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        let mode = libc::SECCOMP_SET_MODE_FILTER;
        // SAFETY: the kernel only reads `program`, which describes `steps`.
        let fd = unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            libc::syscall(libc::SYS_seccomp, mode, flags, &program)
        };
        if fd < 0 {
            return Err(match Errno::from_io_error(&io::Error::last_os_error()) {
                Some(Errno::BUSY) => Unobservable::Nested,
                Some(Errno::INVAL | Errno::NOSYS) => Unobservable::OldKernel,
                Some(Errno::NOMEM | Errno::MFILE | Errno::NFILE) => Unobservable::Resources,
                _ => Unobservable::Forbidden,
            });
        }
        // SAFETY: the descriptor is new and nothing else owns it. The other calls take only numbers.
        unsafe {
            libc::ioctl(fd as i32, libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP);
            Ok(Self {
                fd: OwnedFd::from_raw_fd(fd as i32),
                shared: None,
            })
        }
    }

    /// The next stopped call. `None` if a signal has withdrawn it.
    pub fn receive(&mut self) -> Option<seccomp_notif> {
        // SAFETY: a request is plain numbers, and `slot` is a local or our own mapping of that size.
        unsafe {
            let mut local = std::mem::zeroed();
            let slot = self.shared.map_or(&raw mut local, NonNull::as_ptr);
            slot.write_bytes(0, 1);
            let received = libc::ioctl(self.fd.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, slot);
            (received == 0).then(|| slot.read())
        }
    }

    /// Lets a call go on. Nothing happens if it has been answered, or its thread has been killed.
    pub fn allow(&self, id: u64) {
        let response = seccomp_notif_resp {
            id,
            val: 0,
            error: 0,
            flags: libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
        };
        let send = libc::SECCOMP_IOCTL_NOTIF_SEND;
        // SAFETY: the kernel only reads `response`.
        while unsafe { libc::ioctl(self.fd.as_raw_fd(), send, &response) } != 0
            && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
        {}
    }

    /// Has requests arrive in memory that a forked process also sees.
    pub fn share_requests(&mut self) {
        let (access, flags) = (
            libc::PROT_READ | libc::PROT_WRITE,
            libc::MAP_SHARED | libc::MAP_ANONYMOUS,
        );
        // SAFETY: this asks for new memory, at an address of the kernel's choice.
        let page =
            unsafe { libc::mmap(null_mut(), size_of::<seccomp_notif>(), access, flags, -1, 0) };
        self.shared = NonNull::new(page.cast()).filter(|_| page != libc::MAP_FAILED);
    }

    /// The last request that any process has received since [`Self::share_requests`].
    pub fn last_shared(&self) -> Option<u64> {
        // SAFETY: the mapping is ours, and holds plain numbers.
        self.shared.map(|slot| unsafe { slot.read_volatile().id })
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Some(page) = self.shared {
            // SAFETY: nothing else refers to the mapping.
            unsafe { libc::munmap(page.as_ptr().cast(), size_of::<seccomp_notif>()) };
        }
    }
}
