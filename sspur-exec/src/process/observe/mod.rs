//! Shows a watcher each system call by which a command, or anything that it starts, uses a file or a server.
//!
//! A seccomp filter stops such a call until we have looked at it. The command's children inherit it.

mod calls;
mod filter;
mod keeper;
mod launch;
mod listener;
mod memory;
mod misses;

pub(crate) use calls::{Access, Address, Call, Place};
pub(crate) use misses::MissLog;

use super::{Attempt, Runner, variable};
use calls::{Decoded, Decoder};
use keeper::Keeper;
use launch::Launch;
use listener::Listener;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{io, thread};

/// How long the last processes of a command get to end, before they count as left running.
const LINGER: Duration = Duration::from_millis(20);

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
        let trial = thread::Builder::new().spawn(|| {
            Listener::install(filter::program(Stops::All))?;
            launch::unshare_descriptors().map_err(|_| Unobservable::Forbidden)
        });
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
    /// Like [`Self::run`], for a command without the console, which gets only the variables that are
    /// set on it. It runs even if it cannot be observed.
    pub(crate) fn run_observed(
        &self,
        mut command: Command,
        stops: Stops,
        misses: Option<&MissLog>,
        watcher: &mut Watcher,
    ) -> io::Result<(Attempt, Watched)> {
        if let Err(why) = probe() {
            return Ok((self.run(command, false)?, Watched::Not(why)));
        }
        let Some(started) = self.prepare(&mut command) else {
            return Ok((Attempt::interrupted(), Watched::Wholly));
        };
        let (nothing, (reader, writer)) = (File::open("/dev/null")?, io::pipe()?);
        let launch = Launch {
            program: &find_program(&command, watcher)?,
            command: &command,
            streams: [nothing.as_fd(), writer.as_fd(), writer.as_fd()],
            inherited: misses.map(MissLog::descriptor),
            group: self.group.id(),
            stops,
        };
        let launched = super::spawn(|| launch.start())?;
        drop((nothing, writer));
        let mut session = launched.listener.map(|listener| Session {
            listener,
            pidfd: launched.pidfd,
            group: self.group.id(),
            keeper: None,
            decoder: Decoder::default(),
            watcher,
        });
        let attempt = self.follow(launched.pid, started, Some(reader), session.as_mut().ok());
        let watched = session.map_or_else(Watched::Not, Session::close);
        Ok((attempt?, watched))
    }
}

/// Searches for the command's program as `execvp` does, and shows the watcher each try.
fn find_program(command: &Command, watcher: &mut Watcher) -> io::Result<PathBuf> {
    let name = Path::new(command.get_program());
    let mut show = |path: &Path| {
        let (from, path, follow) = (None, path.as_os_str().as_bytes(), true);
        let place = Place { from, path, follow };
        watcher(std::process::id(), Call::Use(Access::Execute, place))
    };
    if name.as_os_str().as_bytes().contains(&b'/') {
        show(name);
        return Ok(name.into());
    }
    let folders = variable(command, "PATH").into_iter();
    let working_folder = command.get_current_dir().unwrap_or(Path::new("."));
    let may_run = |path: &Path| rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok();
    (folders.flat_map(std::env::split_paths))
        .map(|folder| working_folder.join(folder).join(name))
        .inspect(|path| show(path))
        .find(|path| may_run(path) && path.is_file())
        .ok_or_else(|| io::ErrorKind::NotFound.into())
}

/// Answers the calls of one command.
pub(super) struct Session<'a, 'w> {
    listener: Listener,
    pidfd: OwnedFd,
    /// The process group of the build's commands.
    group: i32,
    keeper: Option<Keeper>,
    decoder: Decoder,
    watcher: &'a mut Watcher<'w>,
}

impl Session<'_, '_> {
    /// The first is readable while a call waits for [`Self::answer`], and the second once the
    /// command's own process has ended.
    pub fn descriptors(&self) -> [BorrowedFd<'_>; 2] {
        [self.listener.as_fd(), self.pidfd.as_fd()]
    }

    pub fn answer(&mut self) {
        let Some(request) = self.listener.receive() else {
            return;
        };
        if let Decoded::JoinsGroup(group) = self.decoder.decode(&request, self.watcher)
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
        let (since, linger) = (Instant::now(), Timespec::try_from(LINGER).ok());
        loop {
            let mut watched = [PollFd::new(&self.listener, PollFlags::IN)];
            let _ = poll(&mut watched, linger.as_ref());
            let events = watched[0].revents();
            if events.contains(PollFlags::HUP) {
                self.keeper.into_iter().for_each(Keeper::dismiss);
                return Watched::Wholly;
            } else if events.contains(PollFlags::IN) {
                self.answer();
            }
            if since.elapsed() >= LINGER {
                self.hire_keeper(0);
                return Watched::UntilItsEnd;
            }
        }
    }
}
