//! Runs the tests of a built program: pure ones on all cores, the others one after another.

use crate::{Built, Error, Program, TestCase};
use sspur_native::harness::{self, EventKind};
use std::fs::File;
use std::io::{self, BufReader};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// Each process gets about this fraction of a core's share, so that a slow test delays few others.
const SHARES_PER_CORE: usize = 4;
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Runs only the tests whose name or module holds this text.
    pub filter: Option<String>,
    pub keep_logs: bool,
    /// For each test.
    pub timeout: Option<Duration>,
    pub jobs: usize,
}

#[derive(Debug)]
pub struct Verdict {
    pub test: TestCase,
    /// Why it failed, if it did.
    pub failure: Option<String>,
    pub logs: Vec<String>,
}

/// The program, held open so that it stays the same whatever is built meanwhile.
struct Runner<'a> {
    program: File,
    name: &'a Path,
    tests: &'a [TestCase],
    settings: &'a Settings,
}

/// The verdicts, in the order of the program's table.
pub fn run(built: Built, settings: &Settings) -> Result<Vec<Verdict>, Error> {
    let filter = settings.filter.as_ref();
    run_chosen(built, settings, &|test| {
        filter.is_none_or(|text| test.label().contains(text))
    })
}

pub(crate) fn run_chosen(
    Built { product, lock }: Built,
    settings: &Settings,
    is_chosen: &dyn Fn(&TestCase) -> bool,
) -> Result<Vec<Verdict>, Error> {
    let Program::At(name) = &product.program else {
        return Ok(Vec::new());
    };
    let failed = Error::trying("run the tests");
    let runner = Runner {
        program: File::open(name).map_err(&failed)?,
        name: name.as_ref(),
        tests: &product.tests,
        settings,
    };
    drop(lock);

    let shares = runner.shares(is_chosen);
    let next = AtomicUsize::new(0);
    let work = || {
        let mut verdicts = Vec::new();
        while let Some(share) = shares.get(next.fetch_add(1, Ordering::Relaxed)) {
            verdicts.extend(runner.run_share(share)?);
        }
        io::Result::Ok(verdicts)
    };
    let results = std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..settings.jobs.min(shares.len()))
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
    let mut verdicts: Vec<_> = results.map_err(failed)?.into_iter().flatten().collect();
    verdicts.sort_by_key(|(index, _)| *index);
    Ok(verdicts.into_iter().map(|(_, verdict)| verdict).collect())
}

impl Runner<'_> {
    /// Lists of tests that may run side by side. All that are not pure are in one.
    fn shares(&self, is_chosen: &dyn Fn(&TestCase) -> bool) -> Vec<Vec<usize>> {
        let Settings { jobs, .. } = self.settings;
        let chosen = (0..self.tests.len()).filter(|&index| is_chosen(&self.tests[index]));
        let (pure, others): (Vec<_>, Vec<_>) =
            chosen.partition(|&index| *jobs > 1 && self.tests[index].is_pure);
        let size = pure.len().div_ceil(jobs.max(&1) * SHARES_PER_CORE).max(1);
        let shares = [others].into_iter().chain(pure.chunks(size).map(Vec::from));
        shares.filter(|share| !share.is_empty()).collect()
    }

    /// Starts processes until every test has a verdict, since a test can end the one that it is in.
    fn run_share(&self, share: &[usize]) -> io::Result<Vec<(usize, Verdict)>> {
        let mut verdicts = Vec::new();
        while verdicts.len() < share.len() {
            let rest = &share[verdicts.len()..];
            // A process to itself is the only clock that a test cannot hold up.
            let turn = if self.settings.timeout.is_some() {
                &rest[..1]
            } else {
                rest
            };
            verdicts.extend(turn.iter().copied().zip(self.run_process(turn)?));
        }
        Ok(verdicts)
    }

    /// The verdicts of the first tests of `turn`, and of at least one.
    fn run_process(&self, turn: &[usize]) -> io::Result<Vec<Verdict>> {
        let report = tempfile::Builder::new().prefix("sspur-test-").tempfile()?;
        let mut command = Command::new(format!("/proc/self/fd/{}", self.program.as_raw_fd()));
        command.arg0(self.name).args(harness::arguments(
            report.path(),
            self.settings.keep_logs,
            turn,
        ));
        announce_compiler(&mut command);
        let status = wait(command.spawn()?, self.settings.timeout)?;

        let (mut verdicts, mut logs) = (Vec::new(), Vec::new());
        let mut events = BufReader::new(report.as_file());
        // A process that was killed may have left half a record.
        while let Ok(Some(event)) = harness::read_event(&mut events) {
            let failure = match event.kind {
                EventKind::Start => continue,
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
            verdicts.push(Verdict {
                test,
                failure,
                logs: std::mem::take(&mut logs),
            });
        }
        if let Some(&culprit) = turn.get(verdicts.len()) {
            let reason = match status.map(|status| (status, status.code())) {
                None => format!(
                    "timed out after {} s",
                    self.settings.timeout.unwrap_or_default().as_secs_f64()
                ),
                Some((_, Some(code))) => format!("exited with code {code}"),
                Some((status, None)) => format!("ended by {status}"),
            };
            verdicts.push(Verdict {
                test: self.tests[culprit].clone(),
                failure: Some(reason),
                logs,
            });
        }
        Ok(verdicts)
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

/// How the child ended, or nothing if it had to be killed.
fn wait(mut child: Child, timeout: Option<Duration>) -> io::Result<Option<ExitStatus>> {
    let Some(timeout) = timeout else {
        return child.wait().map(Some);
    };
    let start = Instant::now();
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        if start.elapsed() >= timeout {
            child.kill()?;
            return child.wait().map(|_| None);
        }
        std::thread::sleep((start.elapsed() / 4).clamp(Duration::from_micros(200), LONGEST_PAUSE));
    }
}
