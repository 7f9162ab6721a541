//! Waits for one process to end. Meanwhile it collects the output, samples the memory, and answers the
//! calls of a process that is observed.

use super::Transcript;
use super::cgroup::read_number;
use super::observe::Session;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, WaitId, WaitIdOptions, getpgid, waitid};
use std::io::{self, PipeReader, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

const FIRST_SAMPLE: Duration = Duration::from_millis(5);
const LONGEST_SAMPLE_INTERVAL: Duration = Duration::from_millis(50);

pub(super) struct Monitor {
    pid: u32,
    pub output: Transcript,
    /// Why `output` is incomplete.
    pub lost_output: Option<io::Error>,
    /// It was the leader of a process group when SIGKILL ended it.
    pub led_group: bool,
    pub sampled_peak: u64,
}

/// Waits at most `wait` for any of the descriptors, and says what each has.
fn events<const N: usize>(
    descriptors: [Option<BorrowedFd>; N],
    wait: Duration,
) -> io::Result<[PollFlags; N]> {
    let present = descriptors.iter().flatten();
    let mut watched = Vec::from_iter(present.map(|fd| PollFd::new(fd, PollFlags::IN)));
    match poll(&mut watched, Timespec::try_from(wait).ok().as_ref()) {
        Ok(_) | Err(Errno::INTR) => {}
        Err(error) => return Err(error.into()),
    }
    let mut events = watched.iter().map(PollFd::revents);
    Ok(descriptors.map(|fd| fd.and_then(|_| events.next()).unwrap_or(PollFlags::empty())))
}

impl Monitor {
    pub fn new(pid: u32, output: Transcript) -> Self {
        Self {
            pid,
            output,
            lost_output: None,
            led_group: false,
            sampled_peak: 0,
        }
    }

    pub fn until_exit(
        &mut self,
        mut pipe: Option<PipeReader>,
        mut session: Option<&mut Session>,
        started: Instant,
    ) -> io::Result<(ExitStatus, libc::rusage)> {
        let (mut next_look, mut elapsed) = (FIRST_SAMPLE, started.elapsed());
        while pipe.is_some() || session.is_some() {
            let observed = session.as_ref().map(|session| session.descriptors());
            let [listener, pidfd] = observed.map_or([None; 2], |both| both.map(Some));
            let descriptors = [listener, pidfd, pipe.as_ref().map(AsFd::as_fd)];
            let [calls, end, output] = events(descriptors, next_look.saturating_sub(elapsed))?;
            // With no user left of the filter, the process is all but gone.
            session.take_if(|_| calls.contains(PollFlags::HUP));
            if let Some(session) = session.as_mut().filter(|_| calls.contains(PollFlags::IN)) {
                session.answer();
            }
            if let Some(open) = pipe.as_mut().filter(|_| !output.is_empty())
                && !self.read_some(open)?
            {
                pipe = None;
            }
            elapsed = started.elapsed();
            if elapsed < next_look && end.is_empty() {
                continue;
            }
            // A background child may keep the pipe open long after the command has ended.
            if let Some(exit) = self.reap(WaitIdOptions::NOHANG)? {
                if let Some(pipe) = pipe {
                    let pending = rustix::io::ioctl_fionread(&pipe)?;
                    let mut rest = Vec::new();
                    pipe.take(pending).read_to_end(&mut rest)?;
                    self.record(&rest);
                }
                return Ok(exit);
            }
            let status = format!("/proc/{}/status", self.pid);
            let peak = read_number(status.as_ref(), "VmHWM:").unwrap_or(0) * 1024;
            self.sampled_peak = self.sampled_peak.max(peak);
            next_look = elapsed + (elapsed / 2).min(LONGEST_SAMPLE_INTERVAL);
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
    fn read_some(&mut self, pipe: &mut PipeReader) -> io::Result<bool> {
        let mut buffer = [0; 16 << 10];
        let count = pipe.read(&mut buffer)?;
        self.record(&buffer[..count]);
        Ok(count > 0)
    }
}

/// Reaps a process that has ended. `std` has no wait that reports the resources used.
pub(super) fn wait(pid: u32) -> io::Result<(ExitStatus, libc::rusage)> {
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
