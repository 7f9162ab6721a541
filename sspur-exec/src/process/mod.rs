//! Starts commands, measures them and ends them. What is particular to Linux processes is here.

mod attempt;
pub(crate) mod cgroup;
mod group;
pub(crate) mod jobserver;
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
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, getpgid, waitid};
use rustix::time::{ClockId, clock_gettime};
use std::fs::File;
use std::io::{self, PipeReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

const FIRST_SAMPLE: Duration = Duration::from_millis(5);
const LONGEST_SAMPLE_INTERVAL: Duration = Duration::from_millis(50);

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
        if self.interrupted() {
            return Ok(Attempt {
                result: Err(Failure::Interrupted),
                ..Attempt::without_process(Ok(()))
            });
        }
        if let Some(makeflags) = &self.makeflags
            && !command.get_envs().any(|(name, _)| name == "MAKEFLAGS")
        {
            command.env("MAKEFLAGS", makeflags);
        }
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
        let started = Instant::now();
        let mut monitor = Monitor {
            pid: spawn(command)?.id(),
            output: Transcript::new(&self.state_dir),
            lost_output: None,
            led_group: false,
            sampled_peak: 0,
        };
        let (status, usage) = monitor.until_exit(pipe, started)?;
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

/// Takes the command so that its copies of the pipe's writing end are closed.
fn spawn(mut command: Command) -> io::Result<Child> {
    let _no_pause = pause::defer();
    for _ in 0..200 {
        match command.spawn() {
            // A program that we just wrote is open in another thread's child until that execs.
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                std::thread::sleep(FIRST_SAMPLE)
            }
            result => return result,
        }
    }
    command.spawn()
}

/// Collects the output of a running process and samples its memory.
struct Monitor {
    pid: u32,
    output: Transcript,
    /// Why `output` is incomplete.
    lost_output: Option<io::Error>,
    /// It was the leader of a process group when SIGKILL ended it.
    led_group: bool,
    sampled_peak: u64,
}

impl Monitor {
    fn until_exit(
        &mut self,
        pipe: Option<PipeReader>,
        started: Instant,
    ) -> io::Result<(ExitStatus, libc::rusage)> {
        if let Some(mut pipe) = pipe {
            let mut next_look = FIRST_SAMPLE;
            while self.read_some(&mut pipe, next_look.saturating_sub(started.elapsed()))? {
                let elapsed = started.elapsed();
                if elapsed < next_look {
                    continue;
                }
                // A background child may keep the pipe open long after the command has ended.
                if let Some(exit) = self.reap(WaitIdOptions::NOHANG)? {
                    let pending = rustix::io::ioctl_fionread(&pipe)?;
                    let mut rest = Vec::new();
                    pipe.take(pending).read_to_end(&mut rest)?;
                    self.record(&rest);
                    return Ok(exit);
                }
                let status = format!("/proc/{}/status", self.pid);
                self.sampled_peak = self
                    .sampled_peak
                    .max(read_number(status.as_ref(), "VmHWM:").unwrap_or(0) * 1024);
                next_look = elapsed + (elapsed / 2).min(LONGEST_SAMPLE_INTERVAL);
            }
        }
        loop {
            if let Some(exit) = self.reap(WaitIdOptions::empty())? {
                return Ok(exit);
            }
        }
    }

    fn record(&mut self, bytes: &[u8]) {
        if self.lost_output.is_none() {
            self.lost_output = self.output.write_all(bytes).err();
        }
    }

    /// Reaps the process if it has ended.
    fn reap(&mut self, options: WaitIdOptions) -> io::Result<Option<(ExitStatus, libc::rusage)>> {
        let pid = Pid::from_raw(self.pid as i32).ok_or(io::ErrorKind::NotFound)?;
        // Its group can be asked for only before it is reaped.
        match waitid(
            WaitId::Pid(pid),
            options | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT,
        ) {
            Ok(None) | Err(Errno::INTR) => Ok(None),
            Err(error) => Err(error.into()),
            Ok(Some(ended)) => {
                self.led_group = ended.killed() && getpgid(Some(pid)) == Ok(pid);
                wait(self.pid).map(Some)
            }
        }
    }

    /// Returns whether the pipe is still open.
    fn read_some(&mut self, pipe: &mut PipeReader, wait: Duration) -> io::Result<bool> {
        let timeout = Timespec::try_from(wait).ok();
        let mut watched = [PollFd::new(pipe, PollFlags::IN)];
        match poll(&mut watched, timeout.as_ref()) {
            Ok(0) | Err(Errno::INTR) => Ok(true),
            Err(error) => Err(error.into()),
            Ok(_) if !watched[0].revents().contains(PollFlags::IN) => Ok(false),
            Ok(_) => {
                let mut buffer = [0; 16 << 10];
                let count = pipe.read(&mut buffer)?;
                self.record(&buffer[..count]);
                Ok(count > 0)
            }
        }
    }
}

/// Reaps a process that has ended. `std` has no wait that reports the resources used.
fn wait(pid: u32) -> io::Result<(ExitStatus, libc::rusage)> {
    let mut status = 0;
    // SAFETY: `rusage` is plain numbers, and both pointers are to live locals of the right type.
    let (reaped, usage) = unsafe {
        let mut usage = std::mem::zeroed();
        (libc::wait4(pid as i32, &mut status, 0, &mut usage), usage)
    };
    match reaped {
        1.. => Ok((ExitStatus::from_raw(status), usage)),
        _ => Err(io::Error::last_os_error()),
    }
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
