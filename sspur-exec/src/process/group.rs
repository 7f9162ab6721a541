//! The process group of a build's commands, which dies with the build even on `kill -9`.

use super::tree;
use rustix::process::{Pid, Signal, getpid, kill_process, kill_process_group, set_child_subreaper};
use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// The script of the group's leader, which waits on a pipe from us. A build that ends in order kills
/// the leader first. So if the pipe closes, we were killed, and the leader kills the whole group.
/// It has the folder's lock open, so the next build starts only once our commands are dead.
const GUARD: &str = "trap '' INT TERM HUP TSTP; read line; kill -9 0";

pub(super) struct Group {
    guard: Child,
}

impl Group {
    pub fn new(lock: Option<File>) -> io::Result<Self> {
        let guard = Command::new("/bin/sh")
            .args(["-c", GUARD])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(lock.map_or_else(Stdio::null, Stdio::from))
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        // This keeps an orphan that has left the group among our descendants, where `signal` finds it.
        let _ = set_child_subreaper(Some(getpid()));
        Ok(Self { guard })
    }

    pub fn id(&self) -> i32 {
        self.guard.id() as i32
    }

    /// Signals the group and every descendant outside it. Returns whether any descendant was alive.
    pub fn signal(&self, signal: Signal) -> bool {
        let group = Pid::from_child(&self.guard);
        let descendants = tree::live_descendants();
        // An error means that the process has ended already.
        let _ = kill_process_group(group, signal);
        for &pid in &descendants {
            if rustix::process::getpgid(Some(pid)) != Ok(group) {
                let _ = kill_process(pid, signal);
            }
        }
        !descendants.is_empty()
    }

    /// Kills descendants until none is left, giving up on those that the kernel will not end.
    pub fn kill(&self) {
        let started = Instant::now();
        while self.signal(Signal::KILL) && started.elapsed() < Duration::from_secs(5) {
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // These fail only if the guard is gone already.
        let _ = self.guard.kill();
        let _ = self.guard.wait();
        let _ = set_child_subreaper(None);
    }
}
