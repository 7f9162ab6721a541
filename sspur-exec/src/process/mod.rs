//! Starts commands, measures them and ends them. What is particular to Linux processes is here.

mod attempt;
pub(crate) mod cgroup;
mod group;
pub(crate) mod jobserver;
mod monitor;
pub mod observe;
mod pause;
mod signals;
mod transcript;
pub(crate) mod tree;

pub use attempt::{Attempt, Failure, Measurement};
pub use signals::Signals;
pub use transcript::Transcript;

use cgroup::{Cgroups, read_number};
use group::Group;
use monitor::Monitor;
use observe::Session;
use rustix::process::Signal;
use rustix::time::{ClockId, clock_gettime};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, PipeReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Runs commands for the worker threads of one build.
pub struct Runner<'a> {
    group: Group,
    /// If absent, commands get ours as it is.
    makeflags: Option<String>,
    signals: &'a Signals,
    /// Where long transcripts go.
    state_dir: PathBuf,
    kill_counter: PathBuf,
    /// How many of the kernel's kills for memory are older than the build or blamed on a command.
    memory_kills_explained: AtomicU64,
}

impl<'a> Runner<'a> {
    /// If this process is killed, the file `lock` stays open until its commands are dead.
    pub(crate) fn new(
        makeflags: Option<String>,
        signals: &'a Signals,
        state_dir: &Path,
        lock: Option<File>,
    ) -> io::Result<Self> {
        let kill_counter = Cgroups::current().kill_counter();
        Ok(Self {
            group: Group::new(lock)?,
            makeflags,
            signals,
            memory_kills_explained: read_number(&kill_counter, "oom_kill").unwrap_or(0).into(),
            kill_counter,
            state_dir: state_dir.into(),
        })
    }

    /// Whether the build was told to stop. What a command made after that cannot be trusted.
    pub fn interrupted(&self) -> bool {
        self.signals.received().is_some()
    }

    pub(crate) fn signal_all(&self, signal: Signal) {
        self.group.signal(signal);
    }

    pub(crate) fn pause_if_requested(&self) {
        pause::pause_if_requested(&self.group);
    }

    pub(crate) fn kill_all(&self) {
        self.group.kill();
    }

    /// Runs `command` to the end of its own process, offering it the jobserver. A `console`
    /// command has our terminal; any other reads nothing and has its output collected.
    pub fn run(&self, mut command: Command, console: bool) -> io::Result<Attempt> {
        let Some(started) = self.prepare(&mut command) else {
            return Ok(Attempt::interrupted());
        };
        let mut pipe = None;
        if !console {
            let (reader, writer) = io::pipe()?;
            command
                .stdin(Stdio::null())
                .stdout(writer.try_clone()?)
                .stderr(writer);
            command.process_group(self.group.id());
            pipe = Some(reader);
        }
        let pid = spawn(|| command.spawn())?.id();
        // It holds copies of the pipe's writing end.
        drop(command);
        self.follow(pid, started, pipe, None)
    }

    /// Offers `command` the jobserver and gives the time, unless the build was told to stop.
    fn prepare(&self, command: &mut Command) -> Option<Instant> {
        if let Some(makeflags) = &self.makeflags
            && variable(command, "MAKEFLAGS").is_none()
        {
            command.env("MAKEFLAGS", makeflags);
        }
        (!self.interrupted()).then(Instant::now)
    }

    fn follow(
        &self,
        pid: u32,
        started: Instant,
        pipe: Option<PipeReader>,
        session: Option<&mut Session>,
    ) -> io::Result<Attempt> {
        let mut monitor = Monitor::new(pid, Transcript::new(&self.state_dir));
        let (status, usage) = monitor.until_exit(pipe, session, started)?;
        let result = match monitor.lost_output {
            _ if self.interrupted() => Err(Failure::Interrupted),
            Some(cause) => Err(Failure::Other(format!(
                "cannot write what it printed to disk: {cause}"
            ))),
            None if status.success() => Ok(()),
            None if self.was_killed_for_memory(status, monitor.led_group) => {
                Err(Failure::OutOfMemory(status))
            }
            None => Err(Failure::Exit(status)),
        };
        let seconds =
            |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
        // Linux starts a child's peak at its parent's. So `ru_maxrss` is the command's own only if
        // it is above our peak, and is otherwise just an upper bound.
        let peak_ceiling = usage.ru_maxrss as u64 * 1024;
        let peak = if peak_ceiling > own_peak() + (1 << 20) {
            peak_ceiling
        } else {
            monitor.sampled_peak
        };
        let measurement = Measurement {
            started,
            wall: started.elapsed(),
            cpu: seconds(usage.ru_utime) + seconds(usage.ru_stime),
            peak: Some((peak, peak_ceiling)),
        };
        Ok(Attempt {
            result,
            printed: monitor.output,
            measurement,
        })
    }

    /// A shell or a compiler driver reports its child's death as any other failure, so the kernel's
    /// count decides. A daemon such as `earlyoom` is not counted, and shows only as a SIGKILL. But a
    /// command that `led_group`, as `timeout` does, has most likely sent that to its own group.
    fn was_killed_for_memory(&self, status: ExitStatus, led_group: bool) -> bool {
        let kills = read_number(&self.kill_counter, "oom_kill").unwrap_or(0);
        let claim = |explained| (explained < kills).then_some(explained + 1);
        self.memory_kills_explained
            .fetch_update(Relaxed, Relaxed, claim)
            .is_ok()
            || status.signal() == Some(libc::SIGKILL) && !led_group
    }
}

/// The value that has been set on `command` for a variable.
pub(crate) fn variable<'c>(command: &'c Command, name: &str) -> Option<&'c OsStr> {
    command.get_envs().find(|(set, _)| *set == name)?.1
}

fn spawn<T>(mut start: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let _no_pause = pause::defer();
    for _ in 0..200 {
        match start() {
            // A program that we just wrote is open in another thread's child until that execs.
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                std::thread::sleep(Duration::from_millis(5))
            }
            result => return result,
        }
    }
    start()
}

/// Has the kernel send the command TERM when the thread that starts it ends, in whatever way.
pub fn end_with_parent(command: &mut Command) -> &mut Command {
    let ask = || {
        Ok(rustix::process::set_parent_process_death_signal(Some(
            Signal::TERM,
        ))?)
    };
    // SAFETY: between fork and exec this makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(ask) }
}

/// The most resident memory that this process has had, in bytes.
pub fn own_peak() -> u64 {
    // SAFETY: `rusage` is plain numbers, and the pointer is to a live local.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    usage.ru_maxrss as u64 * 1024
}

/// Does work on the calling thread in place of a process, and measures it.
pub(crate) fn run_in_thread(work: impl FnOnce() -> Result<(), String>) -> Attempt {
    let cpu_time = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
    let before = cpu_time();
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    let mut attempt =
        Attempt::without_process(result.unwrap_or_else(|_| Err("it panicked".into())));
    attempt.measurement.cpu = cpu_time() - before;
    attempt
}
