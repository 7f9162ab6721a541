//! Shows a watcher each system call by which a command, or anything that it starts, uses a file or a server.
//!
//! A seccomp filter stops such a call until we have looked at it. The filter belongs to a thread,
//! whose children inherit it. So each command is started from a thread of its own, and this process
//! is never forked for it.

mod calls;
mod filter;
mod keeper;
mod listener;
mod memory;

pub(crate) use calls::{Access, Address, Call, Place};

use super::{Attempt, Runner};
use calls::{Decoded, Decoder};
use keeper::Keeper;
use listener::Listener;
use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec, eventfd, poll};
use serde::{Deserialize, Serialize};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::Command;
use std::sync::{OnceLock, mpsc};
use std::{io, thread};

/// How long the last processes of a command get to end, before they count as left running.
const LINGER: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 20_000_000,
};

/// Why commands cannot be observed here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
pub enum Unobservable {
    #[error(
        "this build runs inside another that is observed, or in a container that does the like"
    )]
    Nested,
    #[error("the kernel is older than Linux 5.19, or was built without seccomp")]
    OldKernel,
    #[error("the kernel or the container forbids seccomp listeners")]
    Forbidden,
    #[error("the kernel or the container forbids reading the memory of a child process")]
    NoMemoryAccess,
    #[error("/proc is not mounted, or shows other processes than ours")]
    NoProc,
    #[error("only x86-64 is supported")]
    Processor,
    #[error("the process is short of memory or file descriptors")]
    Resources,
}

/// Whether commands can be observed here. It is found out once.
pub fn probe() -> Result<(), Unobservable> {
    static ANSWER: OnceLock<Result<(), Unobservable>> = OnceLock::new();
    *ANSWER.get_or_init(|| {
        if !cfg!(target_arch = "x86_64") {
            return Err(Unobservable::Processor);
        }
        let ours = std::process::id().to_string();
        if !std::fs::read_link("/proc/self").is_ok_and(|pid| pid == Path::new(&ours)) {
            return Err(Unobservable::NoProc);
        }
        let trial = thread::Builder::new().spawn(|| Listener::install(Stops::All).map(drop));
        let trial = trial.ok().and_then(|trial| trial.join().ok());
        trial.unwrap_or(Err(Unobservable::Resources))?;
        (memory::may_read_children().then_some(())).ok_or(Unobservable::NoMemoryAccess)
    })
}

/// Which calls are stopped.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stops {
    All,
    /// Not the `readlink` calls that glibc's `realpath` makes.
    ButRealpath,
}

/// How the observing of one command went.
pub(crate) enum Watched {
    Wholly,
    /// A program that it started is still running.
    UntilItsEnd,
    Not(Unobservable),
}

/// Is given the id of the calling thread, and the call, which is made once this returns.
pub(crate) type Watcher<'w> = dyn FnMut(u32, Call) + 'w;

impl Runner<'_> {
    /// Like [`Self::run`], for a command without the console. It runs even if it cannot be observed.
    pub(crate) fn run_observed(
        &self,
        command: Command,
        stops: Stops,
        watcher: &mut Watcher,
    ) -> io::Result<(Attempt, Watched)> {
        if let Err(why) = probe() {
            return Ok((self.run(command, false)?, Watched::Not(why)));
        }
        let ended = &eventfd(0, EventfdFlags::CLOEXEC)?;
        let (give, take) = mpsc::sync_channel(1);
        let start = move || {
            let _end = WakeOnDrop(ended);
            let _ = give.send(Listener::install(stops));
            self.run(command, false)
        };
        thread::scope(|scope| {
            let starter = thread::Builder::new().spawn_scoped(scope, start)?;
            let listener = take.recv().unwrap_or(Err(Unobservable::Resources));
            let mut session = listener.map(|listener| Session {
                listener,
                group: self.group.id(),
                keeper: None,
                decoder: Decoder::default(),
                watcher,
            });
            if let Ok(session) = &mut session {
                session.serve_until(ended);
            }
            let attempt = (starter.join()).unwrap_or_else(|cause| std::panic::resume_unwind(cause));
            let watched = session.map_or_else(Watched::Not, Session::close);
            Ok((attempt?, watched))
        })
    }
}

struct WakeOnDrop<'a>(&'a OwnedFd);

impl Drop for WakeOnDrop<'_> {
    fn drop(&mut self) {
        let _ = rustix::io::write(self.0, &1u64.to_ne_bytes());
    }
}

/// Answers the calls of one command.
struct Session<'a, 'w> {
    listener: Listener,
    /// The process group of the build's commands.
    group: i32,
    keeper: Option<Keeper>,
    decoder: Decoder,
    watcher: &'a mut Watcher<'w>,
}

impl Session<'_, '_> {
    fn serve_until(&mut self, ended: &OwnedFd) {
        loop {
            let mut watched = [
                PollFd::new(&self.listener, PollFlags::IN),
                PollFd::new(ended, PollFlags::IN),
            ];
            let _ = poll(&mut watched, None);
            let [has_call, has_ended] = watched.map(|fd| fd.revents().contains(PollFlags::IN));
            if has_call {
                self.answer();
            }
            if has_ended {
                return;
            }
        }
    }

    fn answer(&mut self) {
        let Some(request) = self.listener.receive() else {
            return;
        };
        if request.pid != self.listener.starter
            && let Decoded::JoinsGroup(group) = self.decoder.decode(&request, self.watcher)
            && group != Some(self.group)
        {
            // If we are killed, so is the commands' process group, but not this program.
            self.hire_keeper(request.id);
        }
        self.listener.allow(request.id);
    }

    fn hire_keeper(&mut self, unanswered: u64) {
        if self.keeper.is_none() {
            self.keeper = Keeper::start(&mut self.listener, unanswered);
        }
    }

    /// Waits for the filter to lose its last user, or else leaves the answering to a keeper.
    fn close(mut self) -> Watched {
        let mut since = std::time::Instant::now();
        loop {
            let mut watched = [PollFd::new(&self.listener, PollFlags::IN)];
            let _ = poll(&mut watched, Some(&LINGER));
            let events = watched[0].revents();
            if events.contains(PollFlags::HUP) {
                self.keeper.into_iter().for_each(Keeper::dismiss);
                return Watched::Wholly;
            } else if events.contains(PollFlags::IN) {
                self.answer();
            }
            // A thread that has been joined may take a moment more to let go of its filter.
            if Path::new(&format!("/proc/self/task/{}", self.listener.starter)).exists() {
                since = std::time::Instant::now();
            } else if since.elapsed().as_nanos() >= LINGER.tv_nsec as u128 {
                self.hire_keeper(0);
                return Watched::UntilItsEnd;
            }
        }
    }
}
