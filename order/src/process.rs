//! The system calls of tracing, on Linux for x86-64 and AArch64.

use std::fs::{self, File};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::{io, mem};

/// The instruction that stops a thread, and how far past it the program counter then is.
pub const BREAKPOINT: &[u8] = if cfg!(target_arch = "x86_64") {
    &[0xcc]
} else {
    &[0x00, 0x00, 0x20, 0xd4]
};
const STOPS_PAST: u64 = if cfg!(target_arch = "x86_64") { 1 } else { 0 };
/// The program counter's place among the words of `user_regs_struct`.
const PROGRAM_COUNTER: usize = if cfg!(target_arch = "x86_64") { 16 } else { 32 };
pub const SUPPORTED: bool = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));

/// A traced thread or process.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Task(libc::pid_t);

pub enum Event {
    Ended(ExitStatus),
    /// It has become another program.
    Replaced,
    /// It has made a thread or process, which reports for itself.
    Spawned,
    Signal(i32),
}

fn checked(result: libc::c_long) -> io::Result<()> {
    if result == -1 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}

/// The next event of a task that this thread traces or started, or `None` when there are no more.
pub fn wait() -> io::Result<Option<(Task, Event)>> {
    let mut status = 0;
    loop {
        // SAFETY: `status` outlives the call.
        let task = unsafe { libc::waitpid(-1, &mut status, libc::__WALL | libc::__WNOTHREAD) };
        let event = match checked(task.into()) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) if error.raw_os_error() == Some(libc::ECHILD) => return Ok(None),
            Err(error) => return Err(error),
            Ok(()) if !libc::WIFSTOPPED(status) => Event::Ended(ExitStatus::from_raw(status)),
            Ok(()) if status >> 16 == libc::PTRACE_EVENT_EXEC => Event::Replaced,
            Ok(()) if status >> 16 != 0 => Event::Spawned,
            Ok(()) => Event::Signal(libc::WSTOPSIG(status)),
        };
        return Ok(Some((Task(task), event)));
    }
}

impl Task {
    /// Starts a command, which stops before its first instruction.
    pub fn start(command: &mut Command) -> io::Result<Task> {
        // SAFETY: between fork and exec the closure makes one system call and allocates nothing.
        unsafe {
            command.pre_exec(|| checked(libc::ptrace(libc::PTRACE_TRACEME, 0, 0usize, 0usize)))
        };
        Ok(Task(command.spawn()?.id() as libc::pid_t))
    }

    /// Traces the threads and processes that it makes too, since they inherit its breakpoints.
    pub fn follow(self) -> io::Result<()> {
        let spawning =
            libc::PTRACE_O_TRACECLONE | libc::PTRACE_O_TRACEFORK | libc::PTRACE_O_TRACEVFORK;
        let options = spawning | libc::PTRACE_O_TRACEEXEC | libc::PTRACE_O_EXITKILL;
        // SAFETY: the request takes no pointer.
        checked(unsafe { libc::ptrace(libc::PTRACE_SETOPTIONS, self.0, 0usize, options as usize) })
    }

    /// Lets it go on, delivering `signal` unless that is 0.
    pub fn resume(self, signal: i32) -> io::Result<()> {
        // SAFETY: the request takes no pointer.
        checked(unsafe { libc::ptrace(libc::PTRACE_CONT, self.0, 0usize, signal as usize) })
    }

    pub fn release(self) -> io::Result<()> {
        // SAFETY: the request takes no pointer.
        checked(unsafe { libc::ptrace(libc::PTRACE_DETACH, self.0, 0usize, 0usize) })
    }

    pub fn kill(self) {
        // SAFETY: no pointer is passed, and the task is a child that has not been waited for.
        unsafe { libc::kill(self.0, libc::SIGKILL) };
    }

    /// Moves a stopped task back onto the breakpoint that it hit, if `ours` owns that address, and returns it.
    pub fn rewind(self, ours: impl Fn(u64) -> bool) -> io::Result<Option<u64>> {
        let mut registers = [0u64; 64];
        let mut buffer = libc::iovec {
            iov_base: registers.as_mut_ptr().cast(),
            iov_len: mem::size_of_val(&registers),
        };
        // SAFETY: the kernel writes at most `iov_len` bytes, and sets `iov_len` to how many it wrote.
        checked(unsafe {
            libc::ptrace(
                libc::PTRACE_GETREGSET,
                self.0,
                libc::NT_PRSTATUS as usize,
                &raw mut buffer,
            )
        })?;
        let address = registers[PROGRAM_COUNTER].wrapping_sub(STOPS_PAST);
        if !ours(address) {
            return Ok(None);
        }
        registers[PROGRAM_COUNTER] = address;
        buffer.iov_base = registers.as_mut_ptr().cast();
        // SAFETY: the kernel reads the `iov_len` bytes that it wrote above.
        checked(unsafe {
            libc::ptrace(
                libc::PTRACE_SETREGSET,
                self.0,
                libc::NT_PRSTATUS as usize,
                &raw mut buffer,
            )
        })?;
        Ok(Some(address))
    }

    /// Only a stopped task has registers to read.
    pub fn is_stopped(self) -> bool {
        self.rewind(|_| false).is_ok()
    }

    pub fn program(self) -> io::Result<std::path::PathBuf> {
        fs::read_link(format!("/proc/{}/exe", self.0))
    }

    /// Its address space. Writing to code changes the process's own copy, never the program's file.
    pub fn memory(self) -> io::Result<File> {
        File::options()
            .read(true)
            .write(true)
            .open(format!("/proc/{}/mem", self.0))
    }

    /// Where the program's entry point was loaded.
    pub fn entry(self) -> io::Result<u64> {
        let vector = fs::read(format!("/proc/{}/auxv", self.0))?;
        let words: Vec<_> = vector
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u64::from_ne_bytes)
            .collect();
        let entry = words.chunks_exact(2).find(|pair| pair[0] == libc::AT_ENTRY);
        entry
            .map(|pair| pair[1])
            .ok_or_else(|| io::Error::other("it is not a 64-bit program"))
    }
}
