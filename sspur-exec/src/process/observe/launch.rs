//! Starts a program with the filter on it.
//!
//! Until its `exec` a child has copies of all our descriptors, the listener and the folder's lock
//! among them. If it waited for us there and we were killed, it would wait for ever. The child of
//! `posix_spawn` would, so this one is our own, and the filter stops none of its calls.

use super::listener::Listener;
use super::{Stops, Unobservable, filter};
use crate::process::{monitor, signals};
use std::ffi::{CString, OsStr, c_char, c_int, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;
use std::ptr::{null, null_mut};

const CHILD_STACK_BYTES: usize = 64 << 10;

/// What to start. The program gets only the variables that are set on `command`.
pub(super) struct Launch<'a> {
    pub program: &'a Path,
    pub command: &'a Command,
    /// Its standard input, output and error.
    pub streams: [BorrowedFd<'a>; 3],
    /// One more descriptor for it, which keeps its number.
    pub inherited: Option<BorrowedFd<'a>>,
    pub group: i32,
    pub stops: Stops,
}

pub(super) struct Launched {
    pub pid: u32,
    /// Becomes readable when the process ends.
    pub pidfd: OwnedFd,
    /// Without one, the program runs unobserved.
    pub listener: Result<Listener, Unobservable>,
}

/// What the child reads from our memory, and writes to it.
struct Errand<'a> {
    program: CString,
    arguments: Vec<*const c_char>,
    variables: Vec<*const c_char>,
    folder: Option<CString>,
    launch: &'a Launch<'a>,
    filter: &'a [libc::sock_filter],
    listener: Result<Listener, Unobservable>,
    failure: Option<io::Error>,
}

fn c_string(text: &OsStr) -> io::Result<CString> {
    Ok(CString::new(text.as_bytes())?)
}

fn pointers(strings: &[CString]) -> Vec<*const c_char> {
    let starts = strings.iter().map(|string| string.as_ptr());
    starts.chain([null()]).collect()
}

fn check(result: impl Into<i64>) -> io::Result<()> {
    match result.into() {
        0.. => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Gives the calling thread a copy of the descriptors that it shares. Containers forbid `unshare`.
pub(super) fn unshare_descriptors() -> io::Result<()> {
    let (none, flags) = (u32::MAX, libc::CLOSE_RANGE_UNSHARE);
    // SAFETY: no descriptor has this number, so none is closed.
    check(unsafe { libc::syscall(libc::SYS_close_range, none, none, flags) })
}

impl Launch<'_> {
    pub fn start(&self) -> io::Result<Launched> {
        let command = self.command;
        let words = [command.get_program()].into_iter();
        let arguments = words.chain(command.get_args()).map(c_string);
        let arguments = arguments.collect::<io::Result<Vec<_>>>()?;
        let variables = (command.get_envs())
            .filter_map(|(name, value)| Some(c_string(&[name, value?].join(OsStr::new("=")))));
        let variables = variables.collect::<io::Result<Vec<_>>>()?;
        let folder = command.get_current_dir().map(Path::as_os_str);
        let mut errand = Errand {
            program: c_string(self.program.as_os_str())?,
            arguments: pointers(&arguments),
            variables: pointers(&variables),
            folder: folder.map(c_string).transpose()?,
            launch: self,
            filter: filter::program(self.stops),
            listener: Err(Unobservable::Resources),
            failure: None,
        };
        let (pid, pidfd) = errand.run_in_child()?;
        match errand.failure {
            Some(cause) => monitor::wait(pid).and(Err(cause)),
            None => Ok(Launched {
                pid,
                pidfd,
                listener: errand.listener,
            }),
        }
    }
}

impl Errand<'_> {
    /// Returns once the child has become the program, or has ended.
    fn run_in_child(&mut self) -> io::Result<(u32, OwnedFd)> {
        extern "C" fn child(errand: *mut c_void) -> c_int {
            // SAFETY: the thread that owns the errand stands still until we run a program or end.
            let errand = unsafe { &mut *errand.cast::<Errand>() };
            errand.failure = errand.become_program().err();
            127
        }
        // The child shares our descriptors at first, so the listener that it makes is ours.
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::CLONE_FILES | libc::CLONE_PIDFD;
        let mut stack = MaybeUninit::<[u128; CHILD_STACK_BYTES / 16]>::uninit();
        let mut pidfd: c_int = -1;
        // SAFETY: the stack and the errand outlive the child's use of our memory, and with all
        // signals blocked none of our handlers runs in it. The descriptor is new.
        unsafe {
            let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
            libc::sigfillset(&mut all);
            libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
            let (top, errand) = (stack.as_mut_ptr().add(1).cast(), (&raw mut *self).cast());
            let pid = libc::clone(child, top, flags | libc::SIGCHLD, errand, &raw mut pidfd);
            let started = check(pid);
            libc::pthread_sigmask(libc::SIG_SETMASK, &before, null_mut());
            started.map(|()| (pid as u32, OwnedFd::from_raw_fd(pidfd)))
        }
    }

    /// Runs in the child, where it must neither allocate nor lock.
    fn become_program(&mut self) -> io::Result<()> {
        // SAFETY: the pointers are to strings and to lists that end in null, which `start` keeps alive.
        unsafe {
            check(libc::setpgid(0, self.launch.group))?;
            if let Some(folder) = &self.folder {
                check(libc::chdir(folder.as_ptr()))?;
            }
            self.listener = Listener::install(self.filter);
            unshare_descriptors()?;
            for (number, stream) in (0..).zip(self.launch.streams) {
                check(libc::dup2(stream.as_raw_fd(), number))?;
            }
            if let Some(inherited) = self.launch.inherited {
                check(libc::fcntl(inherited.as_raw_fd(), libc::F_SETFD, 0))?;
            }
            signals::restore_defaults();
            let (arguments, variables) = (self.arguments.as_ptr(), self.variables.as_ptr());
            let (program, mark) = (self.program.as_ptr(), filter::UNSTOPPED);
            check(libc::syscall(
                libc::SYS_execve,
                program,
                arguments,
                variables,
                mark,
            ))
        }
    }
}
