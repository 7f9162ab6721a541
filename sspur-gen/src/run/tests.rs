//! Runs the tests of a built program: pure ones on all cores, the others one after another.

use crate::plan::{Definitions, Project};
use crate::session::{Built, Error, Notify, Program, Request, Session, TestCase};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use sspur_exec::process::Signals;
use sspur_native::harness::{self, EventKind};
use std::fs::File;
use std::io::{self, BufReader};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

/// The pure tests are split into this many batches for each core, so that a slow test delays few others.
const BATCHES_PER_CORE: usize = 4;
/// Ctrl-C reaches a test's process and ours at once. If the test dies first, we wait this long for ours.
const SIGNAL_DELAY: Duration = Duration::from_millis(50);

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub keep_logs: bool,
    /// For each test.
    pub timeout: Option<Duration>,
    pub jobs: usize,
}

#[derive(Debug)]
pub struct TestResult {
    pub test: TestCase,
    /// Why it failed, if it did.
    pub failure: Option<String>,
    pub logs: Vec<String>,
}

#[derive(Default)]
pub struct Report {
    /// Of the tests that started, in the order of the program's table.
    pub results: Vec<TestResult>,
    /// The signal that stopped the run. A test that was running then has failed.
    pub signal: Option<i32>,
    pub not_started: usize,
}

impl Report {
    /// The results, unless a signal stopped the run.
    pub fn complete(self) -> Result<Vec<TestResult>, Error> {
        self.signal.map_or(Ok(self.results), |signal| {
            Err(Error::Interrupted { signal })
        })
    }
}

/// How a process of tests ended.
enum Ending {
    Exited(ExitStatus),
    TimedOut,
    Interrupted,
}

/// The program, held open so that it stays the same whatever is built meanwhile.
struct Runner<'a> {
    program: File,
    name: &'a Path,
    tests: &'a [TestCase],
    settings: &'a Settings,
    signals: Signals,
}

/// The tests of a request in their running order. It checks the source, and compiles nothing.
pub fn list(
    session: &mut Session,
    request: &Request,
    notify: Notify,
) -> Result<Vec<TestCase>, Error> {
    let project = Project::load(session, request, notify)?;
    let plan = || Definitions::plan(&project, &request.goal, false).0.tests;
    Ok(session.threads()?.install(plan))
}

/// Runs the tests for which `is_chosen` holds.
pub fn run(
    Built { product, lock }: Built,
    settings: &Settings,
    is_chosen: &dyn Fn(&TestCase) -> bool,
) -> Result<Report, Error> {
    let Program::At(name) = &product.program else {
        return Ok(Report::default());
    };
    let failed = Error::trying("run the tests");
    let runner = Runner {
        program: File::open(name).map_err(&failed)?,
        name: name.as_ref(),
        tests: &product.tests,
        settings,
        signals: Signals::catch().map_err(&failed)?,
    };
    drop(lock);

    let batches = runner.batches(is_chosen);
    let next = AtomicUsize::new(0);
    let work = || {
        let mut results = Vec::new();
        while let Some(batch) = batches.get(next.fetch_add(1, Ordering::Relaxed)) {
            results.extend(runner.run_batch(batch)?);
        }
        io::Result::Ok(results)
    };
    let joined = std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..settings.jobs.min(batches.len()))
            .map(|_| scope.spawn(work))
            .collect();
        let own = work();
        let joined = helpers.into_iter().map(|helper| {
            helper
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        joined.chain([own]).collect::<io::Result<Vec<_>>>()
    });
    let mut results: Vec<_> = joined.map_err(failed)?.into_iter().flatten().collect();
    results.sort_by_key(|(index, _)| *index);
    Ok(Report {
        signal: runner.signals.received(),
        not_started: batches.iter().map(Vec::len).sum::<usize>() - results.len(),
        results: results.into_iter().map(|(_, result)| result).collect(),
    })
}

impl Runner<'_> {
    /// Batches of tests that may run side by side. The tests that are not pure form one batch.
    fn batches(&self, is_chosen: &dyn Fn(&TestCase) -> bool) -> Vec<Vec<usize>> {
        let Settings { jobs, .. } = self.settings;
        let chosen = (0..self.tests.len()).filter(|&index| is_chosen(&self.tests[index]));
        let (pure, others): (Vec<_>, Vec<_>) =
            chosen.partition(|&index| *jobs > 1 && self.tests[index].is_pure);
        let size = pure.len().div_ceil(jobs.max(&1) * BATCHES_PER_CORE).max(1);
        let batches = [others].into_iter().chain(pure.chunks(size).map(Vec::from));
        batches.filter(|batch| !batch.is_empty()).collect()
    }

    /// Starts processes until every test has a result, since a test can end the one that it is in.
    fn run_batch(&self, batch: &[usize]) -> io::Result<Vec<(usize, TestResult)>> {
        let mut results = Vec::new();
        while results.len() < batch.len() && self.signals.received().is_none() {
            let rest = &batch[results.len()..];
            // With a timeout each test gets a process of its own, which can be killed.
            let chosen = if self.settings.timeout.is_some() {
                &rest[..1]
            } else {
                rest
            };
            results.extend(chosen.iter().copied().zip(self.run_process(chosen)?));
        }
        Ok(results)
    }

    /// The results of the first tests of `chosen`: at least one, unless a signal came.
    fn run_process(&self, chosen: &[usize]) -> io::Result<Vec<TestResult>> {
        // The report is kept in memory, so that a full disk cannot fail a test.
        let report = File::from(memfd_create("sspur-test", MemfdFlags::CLOEXEC)?);
        let path = Path::new("/proc/self")
            .canonicalize()?
            .join(format!("fd/{}", report.as_raw_fd()));
        let mut command = Command::new(format!("/proc/self/fd/{}", self.program.as_raw_fd()));
        command
            .arg0(self.name)
            .args(harness::arguments(&path, self.settings.keep_logs, chosen));
        announce_compiler(&mut command);
        let ending = self.wait(command.spawn()?)?;

        let (mut results, mut logs, mut started) = (Vec::new(), Vec::new(), 0);
        let mut events = BufReader::new(report);
        while let Some(event) = harness::read_event(&mut events)? {
            let failure = match event.kind {
                EventKind::Start => {
                    started += 1;
                    continue;
                }
                EventKind::Log(line) => {
                    logs.push(line);
                    continue;
                }
                EventKind::Pass => None,
                EventKind::Fail(reason) => Some(reason),
            };
            let test = self
                .tests
                .get(event.test)
                .ok_or(io::ErrorKind::InvalidData)?
                .clone();
            results.push(TestResult {
                test,
                failure,
                logs: std::mem::take(&mut logs),
            });
        }
        let Some(&next) = chosen.get(results.len()) else {
            return Ok(results);
        };
        let (test, was_running) = (self.tests[next].clone(), started > results.len());
        let reason = match ending {
            Ending::Interrupted if was_running => "still running when interrupted".into(),
            Ending::Interrupted => return Ok(results),
            Ending::TimedOut => {
                let seconds = self.settings.timeout.unwrap_or_default().as_secs_f64();
                format!("timed out after {seconds} s")
            }
            Ending::Exited(status) if was_running => describe(status),
            Ending::Exited(status) => {
                let (how, test) = (describe(status), test.label());
                return Err(io::Error::other(format!(
                    "their program {how} before it started {test}"
                )));
            }
        };
        results.push(TestResult {
            test,
            failure: Some(reason),
            logs,
        });
        Ok(results)
    }

    /// Waits for the child, and kills it if time runs out or a signal comes.
    fn wait(&self, mut child: Child) -> io::Result<Ending> {
        let (pid, alarm) = (Pid::from_child(&child), self.signals.alarm());
        let (ended, while_alive) = io::pipe()?;
        let in_time = std::thread::scope(|scope| {
            // The child is not reaped here, so its id stays its own until it has been killed.
            let watcher = std::thread::Builder::new().spawn_scoped(scope, move || {
                let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
                let _ = retry_on_intr(|| waitid(WaitId::Pid(pid), options));
                drop(while_alive);
            });
            let in_time =
                watcher.and_then(|_| any_ready(&[ended.as_fd(), alarm], self.settings.timeout));
            child.kill().and(in_time)
        });
        let status = child.wait()?;
        if !in_time? {
            return Ok(Ending::TimedOut);
        }
        if status.signal().is_some() {
            any_ready(&[alarm], Some(SIGNAL_DELAY))?;
        }
        Ok(match self.signals.received() {
            Some(_) => Ending::Interrupted,
            None => Ending::Exited(status),
        })
    }
}

/// Whether one of `files` could be read before the timeout.
fn any_ready(files: &[BorrowedFd], timeout: Option<Duration>) -> io::Result<bool> {
    let mut files: Vec<_> = files
        .iter()
        .map(|it| PollFd::new(it, PollFlags::IN))
        .collect();
    let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
    Ok(retry_on_intr(|| poll(&mut files, timeout.as_ref()))? > 0)
}

fn describe(status: ExitStatus) -> String {
    match status.code() {
        Some(code) => format!("exited with code {code}"),
        None => format!("ended by {status}"),
    }
}

/// Sets `SSPUR` for a program that `run` or `test` starts, unless it is set.
pub fn announce_compiler(command: &mut Command) {
    if std::env::var_os("SSPUR").is_none()
        && let Ok(compiler) = std::env::current_exe()
    {
        command.env("SSPUR", compiler);
    }
}
