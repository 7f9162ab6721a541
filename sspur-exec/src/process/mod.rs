//! Starts commands, measures them and ends them. What is particular to Linux processes is here.

pub(crate) mod cgroup;
mod group;
pub(crate) mod jobserver;
pub(crate) mod signals;
mod transcript;
pub(crate) mod tree;

pub use signals::Signals;
pub use transcript::Transcript;

use crate::lock::FolderLock;
use cgroup::{Cgroups, read_number};
use group::Group;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, getpgid, waitid};
use std::io::{self, PipeReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

const FIRST_SAMPLE: Duration = Duration::from_millis(5);
const LONGEST_SAMPLE_INTERVAL: Duration = Duration::from_millis(50);

/// A command that has ended.
#[derive(Debug)]
pub struct Finished {
    pub status: ExitStatus,
    pub output: Transcript,
    pub wall: Duration,
    pub cpu: Duration,
    /// The most resident memory that one of its processes was seen to have, in bytes.
    pub peak: u64,
    /// None of its processes had more than this.
    pub peak_ceiling: u64,
    /// It failed in the way that a process does which the kernel kills for memory.
    pub out_of_memory: bool,
}

/// Runs commands for the worker threads of one build.
pub struct Runner<'a> {
    group: Group,
    makeflags: String,
    signals: &'a Signals,
    /// Where long transcripts go.
    state_dir: PathBuf,
    kill_counter: PathBuf,
    /// How many of the kernel's kills for memory are older than the build or blamed on a command.
    memory_kills_explained: AtomicU64,
}

impl<'a> Runner<'a> {
    pub(crate) fn new(
        makeflags: String,
        signals: &'a Signals,
        lock: Option<&FolderLock>,
    ) -> io::Result<Self> {
        let kill_counter = Cgroups::current().kill_counter();
        Ok(Self {
            group: Group::new(lock)?,
            makeflags,
            signals,
            memory_kills_explained: read_number(&kill_counter, "oom_kill").unwrap_or(0).into(),
            kill_counter,
            state_dir: lock.map(|lock| lock.state_dir().into()).unwrap_or_default(),
        })
    }

    /// Whether the build was told to stop. What a command made after that cannot be trusted.
    pub fn interrupted(&self) -> bool {
        self.signals.received().is_some()
    }

    pub(crate) fn signal_all(&self, signal: Signal) {
        self.group.signal(signal);
    }

    pub(crate) fn kill_all(&self) {
        self.group.kill();
    }

    /// Runs `command` to the end of its own process, offering it the jobserver. A `console`
    /// command has our terminal; any other reads nothing and has its output collected.
    pub fn run(&self, mut command: Command, console: bool) -> io::Result<Finished> {
        if !command.get_envs().any(|(name, _)| name == "MAKEFLAGS") {
            command.env("MAKEFLAGS", &self.makeflags);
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
        let mut watch = Watch {
            pid: self.spawn(command)?.id(),
            output: Transcript::new(&self.state_dir),
            lost_output: None,
            led_group: false,
            sampled_peak: 0,
        };
        let (mut status, usage) = watch.until_exit(pipe, started)?;
        if let Some(cause) = watch.lost_output {
            // A result without its text would be replayed wrongly, so the command counts as failed.
            let message = format!("cannot write what the command printed to disk: {cause}");
            watch.output = message.into_bytes().into();
            status = ExitStatus::from_raw(1 << 8);
        }
        let seconds =
            |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
        // A new process starts with our own peak as its own, so only a higher figure is about it.
        let peak_ceiling = usage.ru_maxrss as u64 * 1024;
        let peak = if peak_ceiling > own_peak() + (1 << 20) {
            peak_ceiling
        } else {
            watch.sampled_peak
        };
        Ok(Finished {
            status,
            output: watch.output,
            wall: started.elapsed(),
            cpu: seconds(usage.ru_utime) + seconds(usage.ru_stime),
            peak,
            peak_ceiling,
            out_of_memory: self.was_killed_for_memory(status, watch.led_group),
        })
    }

    /// Takes the command so that its copies of the pipe's writing end are closed.
    fn spawn(&self, mut command: Command) -> io::Result<Child> {
        let mut attempts = 0;
        loop {
            if self.interrupted() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            match command.spawn() {
                // A program that we just wrote is open in another thread's child until that execs.
                Err(error)
                    if error.kind() == io::ErrorKind::ExecutableFileBusy && attempts < 200 =>
                {
                    attempts += 1;
                    std::thread::sleep(FIRST_SAMPLE);
                }
                result => return result,
            }
        }
    }

    /// A shell or a compiler driver reports its child's death as any other failure, so the kernel's
    /// count decides. A daemon such as `earlyoom` is not counted, and shows only as a SIGKILL. But a
    /// command that `led_group`, as `timeout` does, has most likely sent that to its own group.
    fn was_killed_for_memory(&self, status: ExitStatus, led_group: bool) -> bool {
        if status.success() || self.interrupted() {
            return false;
        }
        let kills = read_number(&self.kill_counter, "oom_kill").unwrap_or(0);
        let claim = |explained| (explained < kills).then_some(explained + 1);
        self.memory_kills_explained
            .fetch_update(Relaxed, Relaxed, claim)
            .is_ok()
            || status.signal() == Some(libc::SIGKILL) && !led_group
    }
}

struct Watch {
    pid: u32,
    output: Transcript,
    /// Why `output` is incomplete.
    lost_output: Option<io::Error>,
    /// It was the leader of a process group when SIGKILL ended it.
    led_group: bool,
    sampled_peak: u64,
}

impl Watch {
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
    fn read_some(&mut self, pipe: &mut PipeReader, patience: Duration) -> io::Result<bool> {
        let timeout = Timespec::try_from(patience).ok();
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

/// The processor time that the calling thread has used.
pub(crate) fn thread_cpu_time() -> Duration {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
    time.try_into().unwrap_or_default()
}
