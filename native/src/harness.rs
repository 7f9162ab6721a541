//! Talks to a program of tests: picks the tests, and reads what it reports about them.
//!
//! The program appends records to a file of their own, apart from anything that a test prints. Each
//! is a line `KIND TEST LENGTH`, then that many bytes of text and a line feed.

use std::ffi::OsString;
use std::io::{self, BufRead, ErrorKind, Read};
use std::path::Path;

/// Something that happened to a test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// The test's index in the entry unit's table.
    pub test: usize,
    pub kind: EventKind,
}

/// A program that ends after a `Start` with no result was ended by that test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EventKind {
    Start,
    Log(String),
    Pass,
    Fail(String),
}

/// The arguments that make the program run `tests` in that order, and append its report to `report`.
pub fn arguments(report: &Path, logs: bool, tests: &[usize]) -> Vec<OsString> {
    let ranges = tests
        .chunk_by(|a, b| a + 1 == *b)
        .map(|run| format!("{}-{}", run[0], run[0] + run.len()).into());
    [report.into(), u8::from(logs).to_string().into()]
        .into_iter()
        .chain(ranges)
        .collect()
}

/// The next event; `None` at the end of the report, even if that cuts a record short.
pub fn read_event(report: &mut impl BufRead) -> io::Result<Option<Event>> {
    let mut line = String::new();
    report.read_line(&mut line)?;
    let Some(line) = line.strip_suffix('\n') else {
        return Ok(None);
    };
    let malformed = || {
        io::Error::new(
            ErrorKind::InvalidData,
            format!("not a record of a test report: {line:?}"),
        )
    };
    let [kind, test, length] = line.split(' ').collect::<Vec<_>>()[..] else {
        return Err(malformed());
    };
    let (Ok(test), Ok(length)) = (test.parse(), length.parse::<u32>()) else {
        return Err(malformed());
    };
    let mut text = Vec::new();
    if report.take(u64::from(length) + 1).read_to_end(&mut text)? <= length as usize {
        return Ok(None);
    }
    let text = String::from_utf8_lossy(&text[..length as usize]).into_owned();
    let kind = match kind {
        "start" => EventKind::Start,
        "log" => EventKind::Log(text),
        "pass" => EventKind::Pass,
        "fail" => EventKind::Fail(text),
        _ => return Err(malformed()),
    };
    Ok(Some(Event { test, kind }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_tests_share_a_range() {
        assert_eq!(
            arguments(Path::new("r"), true, &[0, 1, 2, 7, 4]),
            ["r", "1", "0-3", "7-8", "4-5"]
        );
    }

    #[test]
    fn a_reason_may_hold_line_feeds_and_a_cut_record_ends_the_report() {
        let mut report = &b"fail 3 4\na\nb\n\nlog 4 10\nabc"[..];
        let failed = Event {
            test: 3,
            kind: EventKind::Fail("a\nb\n".into()),
        };
        assert_eq!(read_event(&mut report).unwrap(), Some(failed));
        assert_eq!(read_event(&mut report).unwrap(), None);
    }
}
