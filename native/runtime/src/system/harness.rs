//! Runs the tests that `sspur test` picks, and reports to it as each starts and ends.
//!
//! The arguments are `REPORT_FILE LOGS RANGE...`. `sspur_native::harness` is the other end.

use std::ffi::{CStr, OsStr, c_char};
use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use sspur_library::abi::layout;

use crate::machine;
use crate::machine::trap::Trap;
use crate::system::entry::{self, Main};
use crate::system::output;
use crate::values::{Str, W};

#[repr(C)]
struct Test {
    package: Str,
    name: Str,
    /// Gives 0 for a pass, 1 for `false`, or else the explanation of a `false`.
    code: Main,
}

assert_layout!(Test is layout::Test { package, name, code });

struct Report {
    file: File,
    with_logs: bool,
    running: AtomicUsize,
}

static REPORT: OnceLock<Report> = OnceLock::new();

impl Report {
    /// Not buffered, so that a test that crashes has been seen to start.
    fn record(&self, kind: &str, text: &str) {
        let record = format!(
            "{kind} {} {}\n{text}\n",
            self.running.load(Ordering::Relaxed),
            text.len()
        );
        if (&self.file).write_all(record.as_bytes()).is_err() {
            // Nobody is listening any more.
            output::exit(1);
        }
    }

    fn run(&self, index: usize, test: &Test) {
        self.running.store(index, Ordering::Relaxed);
        self.record("start", "");
        machine::set_root_package(test.package.as_str());
        let ended = test.code.run();
        output::flush();
        match ended {
            Ok(0) => self.record("pass", ""),
            Ok(1) => self.record("fail", "evaluated to false"),
            // SAFETY: any other result of a test is a string.
            Ok(explanation) => self.record("fail", unsafe { Str::from_word(explanation) }.as_str()),
            Err(trap) => self.record("fail", &(trap.message + &trap.backtrace)),
        }
    }
}

/// Takes a logged line if tests are running, and says whether it did.
pub fn captures(line: &str) -> bool {
    let Some(report) = REPORT.get() else {
        return false;
    };
    if report.with_logs {
        report.record("log", line);
    }
    true
}

fn range(argument: &CStr, count: usize) -> Option<Range<usize>> {
    let (start, end) = argument.to_str().ok()?.split_once('-')?;
    Some(start.parse().ok()?..end.parse().ok().filter(|&end| end <= count)?)
}

fn run_all(arguments: &[&CStr], tests: &[Test]) -> Result<(), String> {
    const USAGE: &str = "this program holds tests; run them with `sspur test`";
    let [path, with_logs, ranges @ ..] = arguments else {
        return Err(USAGE.into());
    };
    let ranges: Vec<_> = ranges
        .iter()
        .map(|it| range(it, tests.len()))
        .collect::<Option<_>>()
        .ok_or(USAGE)?;
    let path = OsStr::from_bytes(path.to_bytes());
    let opened = File::options().append(true).create(true).open(path);
    let file = opened.map_err(|error| format!("{}: {error}", path.display()))?;
    let report = REPORT.get_or_init(|| Report {
        file,
        with_logs: *with_logs == c"1",
        running: AtomicUsize::new(0),
    });
    ranges
        .into_iter()
        .flatten()
        .for_each(|index| report.run(index, &tests[index]));
    Ok(())
}

/// # Safety
/// `argc` and `argv` are those of C's `main`. `table` points to a count, and that many tests follow it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_test_main(
    argc: W,
    argv: *const *const c_char,
    table: *const usize,
) -> W {
    // SAFETY: that many tests follow the count.
    let tests = unsafe { std::slice::from_raw_parts(table.add(1).cast::<Test>(), *table) };
    // SAFETY: the contract is the same.
    let arguments = unsafe { entry::command_line(argc, argv) };
    entry::start(|| run_all(&arguments, tests).map_err(Trap::new))
}
