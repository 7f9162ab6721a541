//! `--watch`: runs a command again whenever a file that it reads changes.

use crate::failure::{Failure, Outcome};
use crate::flags::{BuildFlags, SourceFlags};
use crate::output;
use notify::{RecursiveMode, Watcher};
use rustix::process::{Pid, Signal};
use sspur_exec::Budget;
use sspur_exec::process::end_with_parent;
use sspur_gen::{Goal, Session, packages, pipeline};
use std::ffi::OsString;
use std::process::{Child, Command};
use std::sync::mpsc;
use std::time::{Duration, Instant};

/// An editor's save is several events, between which the file may be absent or half written.
const QUIET: Duration = Duration::from_millis(40);
/// How long an outdated command has to stop its compilers and end by itself.
const GRACE: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Watch {
    /// Do it again whenever a source, manifest or library changes, until interrupted
    #[arg(long)]
    watch: bool,
}

impl Watch {
    /// Returns at once without `--watch`, and with it only on failure.
    pub fn instead_of_check(&self, source: &SourceFlags) -> Outcome {
        self.instead(|session| {
            let _ = packages::load(session, source.file.as_deref());
            Ok(())
        })
    }

    /// The same for a command that builds `goal`.
    pub fn instead_of_build(&self, flags: &BuildFlags, goal: Goal) -> Outcome {
        self.instead(|session| {
            let _ =
                pipeline::read_inputs(session, &flags.request(goal.clone())?, &mut flags.printer());
            Ok(())
        })
    }

    /// `read_inputs` shows a session the files to watch. It may ignore errors in them: what it saw until
    /// then is watched, and the command reports the error.
    fn instead(&self, read_inputs: impl Fn(&mut Session) -> Outcome) -> Outcome {
        if !self.watch {
            return Ok(());
        }
        loop {
            let mut session = Session::open(Budget::default(), true)?;
            read_inputs(&mut session)?;
            let (sender, events) = mpsc::channel();
            let forward = move |event: notify::Result<notify::Event>| {
                if !event.is_ok_and(|event| event.kind.is_access()) {
                    let _ = sender.send(());
                }
            };
            let mut watcher = notify::recommended_watcher(forward).map_err(cannot_watch)?;
            watch_folders(&mut watcher, &session)?;
            let child = start()?;
            // The first look catches a change made before the watches were in place.
            while !session.is_outdated() && events.recv().is_ok() {
                std::thread::sleep(QUIET);
                events.try_iter().for_each(drop);
                // A folder on the way to a missing module may have appeared. One that cannot be
                // watched has just gone, which the next look sees.
                let _ = watch_folders(&mut watcher, &session);
            }
            stop(child);
            output::complain("\n--- a file changed; starting again\n");
        }
    }
}

/// Starts this same command, less `--watch`.
fn start() -> Outcome<Child> {
    let mut words: Vec<OsString> = std::env::args_os().skip(1).collect();
    let theirs = words.split_off(
        words
            .iter()
            .position(|word| word == "--")
            .unwrap_or(words.len()),
    );
    words.retain(|word| word != "--watch");
    let child = std::env::current_exe()
        .and_then(|sspur| end_with_parent(Command::new(sspur).args(words).args(theirs)).spawn());
    child.map_err(|error| Failure::new(format!("cannot start sspur: {error}")))
}

fn cannot_watch(error: notify::Error) -> Failure {
    Failure::new(format!("cannot watch for changes: {error}"))
}

fn watch_folders(watcher: &mut impl Watcher, session: &Session) -> Outcome {
    let folders = session.folders_seen();
    let mut readable = folders.iter().filter(|folder| folder.read_dir().is_ok());
    readable
        .try_for_each(|folder| watcher.watch(folder, RecursiveMode::NonRecursive))
        .map_err(cannot_watch)
}

fn stop(mut child: Child) {
    let _ = rustix::process::kill_process(Pid::from_child(&child), Signal::TERM);
    let start = Instant::now();
    while matches!(child.try_wait(), Ok(None)) && start.elapsed() < GRACE {
        std::thread::sleep(QUIET / 8);
    }
    let _ = child.kill();
    let _ = child.wait();
}
