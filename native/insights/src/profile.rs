//! What a report needs to know of the making of one object. For clang, it is taken from the time
//! trace and the remarks on inlining.

use crate::Error;
use serde::{Deserialize, Serialize};
use sspur_graph::{Text, binary};
use std::borrow::Cow;
use std::cmp::Reverse;
use std::ffi::OsString;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Instant, SystemTime};

const MAGIC: &[u8] = b"sspur compile profile 1\n";

/// Flags for clang's driver. None of them changes the object file, which is why inlining is read
/// from remarks and not from optimisation records.
const FLAGS: [&str; 4] = [
    "-ftime-trace",
    "-ftime-trace-granularity=50",
    "-Rpass=inline",
    "-fno-caret-diagnostics",
];

/// Every function that the compiler generates has a name that starts so.
const SYMBOL_PREFIX: &str = "S_";

/// Times are microseconds from the start of the compiler call.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Profile {
    pub wall: u64,
    /// When the compiler worked on which function, in order and without overlap. `None` if it wrote no trace.
    pub spans: Option<Vec<Span>>,
    /// Callee and caller, in the order of inlining.
    pub inlined: Vec<(Text, Text)>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Span {
    pub symbol: Text,
    pub start: u64,
    pub end: u64,
}

/// Where the profile of the compile that makes `object` is kept.
pub fn path_for(object: &Path) -> PathBuf {
    object.with_extension("profile")
}

/// Runs a clang driver command that makes `object`, and writes its profile. Gives back how the
/// compiler ended, and what it printed apart from remarks.
pub fn compile(
    object: &Path,
    program: &Path,
    arguments: &[OsString],
) -> Result<(ExitStatus, String), Error> {
    let trace_path = object.with_extension("json");
    // One may be left from a compile that was killed.
    let _ = fs::remove_file(&trace_path);
    let (date, clock) = (
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
        Instant::now(),
    );
    let ran = Command::new(program)
        .args(arguments)
        .args(FLAGS)
        .stdout(Stdio::inherit())
        .output();
    let ran = ran.map_err(|source| Error::Start {
        program: program.into(),
        source,
    })?;
    let wall = clock.elapsed().as_micros() as u64;

    let printed = String::from_utf8_lossy(&ran.stderr);
    let (remarks, others): (Vec<_>, Vec<_>) = printed
        .split_inclusive('\n')
        .partition(|line| line.contains("[-Rpass=inline]"));
    let trace = fs::read(&trace_path).ok();
    let _ = fs::remove_file(&trace_path);
    let profile = Profile {
        wall,
        spans: trace.and_then(|trace| spans(&trace, date.as_micros() as u64)),
        inlined: remarks.into_iter().filter_map(inlining).collect(),
    };
    profile.save(object)?;
    Ok((ran.status, others.concat()))
}

/// Writes the profile of a generator that started on `object` at `started`, and has just finished.
pub fn save(
    object: &Path,
    started: Instant,
    times: Vec<(Text, Range<Instant>)>,
    inlined: Vec<(Text, Text)>,
) -> Result<(), Error> {
    let micros = |instant: Instant| (instant - started).as_micros() as u64;
    let span = |(symbol, time): (Text, Range<Instant>)| Span {
        symbol,
        start: micros(time.start),
        end: micros(time.end),
    };
    let profile = Profile {
        wall: micros(Instant::now()),
        spans: Some(times.into_iter().map(span).collect()),
        inlined,
    };
    profile.save(object)
}

impl Profile {
    fn save(&self, object: &Path) -> Result<(), Error> {
        let path = path_for(object);
        fs::write(&path, binary::seal(MAGIC, self)).map_err(|source| Error::Write { path, source })
    }

    pub fn load(object: &Path) -> Option<Profile> {
        binary::unseal(MAGIC, &fs::read(path_for(object)).ok()?).ok()
    }
}

/// The callee and caller in `FILE:LINE:COL: remark: 'CALLEE' inlined into 'CALLER' with ...`.
fn inlining(remark: &str) -> Option<(Text, Text)> {
    let (before, after) = remark.rsplit_once(" inlined into ")?;
    let name = |word: &str| Text::from(word.trim_matches(['\'', ':']));
    Some((
        name(before.rsplit(' ').next()?),
        name(after.split(' ').next()?),
    ))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Trace<'a> {
    #[serde(borrow)]
    trace_events: Vec<Event<'a>>,
    /// When clang started its clock, in microseconds since 1970.
    #[serde(default)]
    beginning_of_time: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event<'a> {
    ts: u64,
    dur: u64,
    #[serde(borrow)]
    args: Arguments<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Arguments<'a> {
    #[serde(borrow)]
    pub detail: Cow<'a, str>,
}

impl Event<'_> {
    /// The one function that this is about. Passes over the call graph name theirs as `(f)` or `(f, g)`.
    fn function(&self) -> Option<&str> {
        let name = self.args.detail.trim_matches(['(', ')']);
        (name.starts_with(SYMBOL_PREFIX) && !name.contains([',', ' ', '/'])).then_some(name)
    }
}

/// The outermost events of the trace that are about one function. Their times are counted from
/// `called`, when the compiler was started.
fn spans(trace: &[u8], called: u64) -> Option<Vec<Span>> {
    let mut trace: Trace = serde_json::from_slice(trace).ok()?;
    let loading = trace.beginning_of_time.saturating_sub(called);
    trace
        .trace_events
        .sort_by_key(|event| (event.ts, Reverse(event.dur)));
    let mut spans: Vec<Span> = Vec::new();
    for event in &trace.trace_events {
        let Some(symbol) = event.function() else {
            continue;
        };
        let busy_until = spans.last().map_or(0, |span| span.end);
        let (start, end) = (
            (loading + event.ts).max(busy_until),
            loading + event.ts + event.dur,
        );
        if start < end {
            spans.push(Span {
                symbol: symbol.into(),
                start,
                end,
            });
        }
    }
    Some(spans)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_passes_count_once_and_shared_ones_by_their_parts() {
        let trace = br#"{"beginningOfTime": 1030, "traceEvents": [
            {"ts": 12, "dur": 5, "args": {"detail": "S_a__f"}},
            {"ts": 10, "dur": 20, "args": {"detail": "(S_a__f)"}},
            {"ts": 45, "dur": 5, "args": {"detail": "S_a__g"}},
            {"ts": 40, "dur": 30, "args": {"detail": "(S_a__f, S_a__g)"}},
            {"ts": 0, "dur": 90, "args": {"detail": "units/a.c"}},
            {"ts": 0, "ph": "M", "args": {"name": "clang"}}]}"#;
        let span = |symbol: &str, start, end| Span {
            symbol: symbol.into(),
            start,
            end,
        };
        assert_eq!(
            spans(trace, 1000),
            Some(vec![span("S_a__f", 40, 60), span("S_a__g", 75, 80)])
        );
        assert_eq!(spans(&trace[..90], 1000), None);
    }

    #[test]
    fn a_remark_names_its_callee_then_its_caller() {
        let remark = "a b/u.c:2:38: remark: 'S_a__h' inlined into 'S_a__k$1' with (cost=-25, threshold=337) [-Rpass=inline]";
        assert_eq!(inlining(remark), Some(("S_a__h".into(), "S_a__k$1".into())));
    }
}
