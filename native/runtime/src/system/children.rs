//! `proc.spawn`: children that run beside the program.
//!
//! Each has two threads. One starts it and waits for it, and the kernel kills the child when that
//! thread ends, so however the program ends. The other reads its output, so that it does not stall.

use std::collections::VecDeque;
use std::io::{self, BufRead, PipeReader, Read};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use super::about;
use super::process::{exit_status, waiting};
use crate::collections::list::List;
use crate::machine::lock;
use crate::memory;
use crate::values::{Str, W, opt};

/// How long `stop` waits before it kills.
const GRACE: Duration = Duration::from_secs(10);
/// With this much output unread, the child is held up until the program reads or waits.
const MOST_UNREAD: usize = 64 << 20;

/// Generated code reads `pid` as the field of a record.
#[repr(C)]
pub struct Proc {
    pid: W,
    child: &'static Child,
}

#[derive(Default)]
struct Child {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// Both of its outputs, until they end.
    pipe: Option<Arc<PipeReader>>,
    unread: VecDeque<u8>,
    /// How many line feeds are in `unread`.
    whole_lines: usize,
    waiters: usize,
    /// Until this is set the child is not reaped, so its id is its own.
    status: Option<W>,
}

/// Whether a read would return at once, after at most that many milliseconds, or any number for -1.
fn is_readable(pipe: &PipeReader, timeout: i32) -> bool {
    let mut wanted = libc::pollfd {
        fd: pipe.as_raw_fd(),
        events: libc::POLLIN,
        revents: 0,
    };
    // SAFETY: there is one entry.
    unsafe { libc::poll(&mut wanted, 1, timeout) > 0 }
}

impl State {
    /// Takes what is in the pipe now.
    fn gather(&mut self) {
        let Some(mut pipe) = self.pipe.as_deref().filter(|pipe| is_readable(pipe, 0)) else {
            return;
        };
        let mut buffer = [0; 1 << 16];
        match pipe.read(&mut buffer) {
            Ok(0) | Err(_) => self.pipe = None,
            Ok(count) => {
                self.whole_lines += memchr::memchr_iter(b'\n', &buffer[..count]).count();
                self.unread.extend(&buffer[..count]);
            }
        }
    }

    fn has_line(&self) -> bool {
        self.whole_lines > 0 || self.pipe.is_none()
    }

    fn take_line(&mut self) -> Option<String> {
        let mut read = Vec::new();
        if !self.has_line() || self.unread.read_until(b'\n', &mut read).ok()? == 0 {
            return None;
        }
        self.whole_lines = self.whole_lines.saturating_sub(1);
        if self.unread.is_empty() {
            self.unread.shrink_to_fit();
        }
        let line = read.strip_suffix(b"\n").unwrap_or(&read);
        Some(String::from_utf8_lossy(line.strip_suffix(b"\r").unwrap_or(line)).into())
    }
}

impl Child {
    /// Waits until `is_ready`, or until the time is up.
    fn until(&self, most: Duration, is_ready: fn(&State) -> bool) -> MutexGuard<'_, State> {
        let mut state = lock(&self.state);
        if !is_ready(&state) {
            state.gather();
            state.waiters += 1;
            self.changed.notify_all();
            let waited = self
                .changed
                .wait_timeout_while(state, most, |state| !is_ready(state));
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
            state.waiters -= 1;
        }
        state
    }

    fn status_within(&self, most: Duration) -> Option<W> {
        self.until(most, |state| state.status.is_some()).status
    }

    fn read_output(&self, pipe: &PipeReader) {
        loop {
            is_readable(pipe, -1);
            let is_full = |state: &mut State| {
                state.unread.len() >= MOST_UNREAD && state.waiters == 0 && state.pipe.is_some()
            };
            let state = self.changed.wait_while(lock(&self.state), is_full);
            let mut state = state.unwrap_or_else(PoisonError::into_inner);
            state.gather();
            self.changed.notify_all();
            if state.pipe.is_none() {
                return;
            }
        }
    }

    fn reap(&self, mut process: std::process::Child) {
        let options = libc::WEXITED | libc::WNOWAIT;
        // SAFETY: any bits are a `siginfo_t`, and the call only fills it in.
        while unsafe { libc::waitid(libc::P_PID, process.id(), &mut std::mem::zeroed(), options) }
            != 0
            && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
        {}
        let mut state = lock(&self.state);
        // The status is lost only if a library's host reaps all children itself.
        state.status = Some(process.wait().map_or(-1, exit_status));
        self.changed.notify_all();
    }

    fn signal(&self, pid: W, signal: i32) {
        let state = lock(&self.state);
        if state.status.is_none() {
            // SAFETY: this call has no precondition.
            unsafe { libc::kill(pid as i32, signal) };
        }
    }
}

fn start(mut command: Command) -> io::Result<Proc> {
    let (reader, writer) = io::pipe()?;
    command
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer);
    let parent = std::process::id();
    // SAFETY: the closure makes only system calls, which is allowed after `fork`.
    unsafe {
        command.pre_exec(move || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
            if libc::getppid() as u32 != parent {
                libc::_exit(1);
            }
            Ok(())
        })
    };
    let (child, pipe) = (&*Box::leak(Box::<Child>::default()), Arc::new(reader));
    lock(&child.state).pipe = Some(pipe.clone());
    let in_background = || thread::Builder::new().stack_size(256 << 10);
    in_background().spawn(move || child.read_output(&pipe))?;
    let (tell, told) = mpsc::sync_channel(1);
    in_background().spawn(move || {
        let spawned = command.spawn();
        // It holds the pipe's other end, which would keep the output from ending.
        drop(command);
        match spawned {
            Ok(process) => {
                let _ = tell.send(Ok(process.id()));
                child.reap(process);
            }
            Err(error) => drop(tell.send(Err(error))),
        }
    })?;
    let pid = told.recv().map_err(io::Error::other)??.into();
    Ok(Proc { pid, child })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_proc_spawn(program: Str, arguments: List, variables: List) -> W {
    let mut command = Command::new(program.as_str());
    // SAFETY: the arguments are strings, and the variables are pairs of them.
    let (arguments, variables) = unsafe {
        (
            arguments.as_slice_of::<Str>(),
            variables.as_slice_of::<&[Str; 2]>(),
        )
    };
    command.args(arguments.iter().map(|argument| argument.as_str()));
    command.envs(
        variables
            .iter()
            .map(|[name, value]| (name.as_str(), value.as_str())),
    );
    let mut command = Some(command);
    let started = waiting(move || start(command.take().expect("it is called once")));
    about(
        program,
        started
            .map(|it| std::ptr::from_mut(memory::boxed(it)) as W)
            .map_err(Into::into),
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_proc_line(&Proc { child, .. }: &Proc, timeout: W) -> W {
    let most = Duration::from_millis(timeout.max(0) as u64);
    let line = waiting(|| child.until(most, State::has_line).take_line());
    opt(line.map(|line| Str::new(&line).word()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_proc_running(&Proc { child, .. }: &Proc) -> W {
    memory::parked(|| lock(&child.state).status.is_none()).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_proc_wait(&Proc { child, .. }: &Proc) -> W {
    waiting(|| child.status_within(Duration::MAX)).expect("the wait has no end")
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_proc_stop(process @ &Proc { pid, child }: &Proc) -> W {
    waiting(|| {
        child.signal(pid, libc::SIGTERM);
        if child.status_within(GRACE).is_none() {
            child.signal(pid, libc::SIGKILL);
        }
    });
    ss_proc_wait(process)
}
