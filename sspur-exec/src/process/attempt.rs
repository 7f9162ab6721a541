//! What one run of a command gave: its result, what it printed and what it cost.

use super::Transcript;
use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

#[derive(Debug)]
pub struct Attempt<T = ()> {
    pub result: Result<T, Failure>,
    pub printed: Transcript,
    pub measurement: Measurement,
}

#[derive(Debug)]
pub enum Failure {
    Exit(ExitStatus),
    /// It ended in the way that a process does when it is killed for lack of memory.
    OutOfMemory(ExitStatus),
    /// The build was told to stop. A command may answer that by exiting with 0 half-way through.
    Interrupted,
    Other(String),
}

#[derive(Clone, Copy, Debug)]
pub struct Measurement {
    pub started: Instant,
    pub wall: Duration,
    pub cpu: Duration,
    /// Bounds on the resident bytes of its largest process, lower first. Absent if there was no process.
    pub peak: Option<(u64, u64)>,
}

impl<T> Attempt<T> {
    /// An attempt for which no process was started.
    pub fn without_process(result: Result<T, String>) -> Self {
        let (started, wall, cpu) = (Instant::now(), Duration::ZERO, Duration::ZERO);
        Self {
            result: result.map_err(Failure::Other),
            printed: Transcript::default(),
            measurement: Measurement {
                started,
                wall,
                cpu,
                peak: None,
            },
        }
    }

    /// After a success, takes a further step that may fail.
    pub fn and_then<U>(self, next: impl FnOnce(T) -> Result<U, String>) -> Attempt<U> {
        Attempt {
            result: self
                .result
                .and_then(|value| next(value).map_err(Failure::Other)),
            printed: self.printed,
            measurement: self.measurement,
        }
    }
}

impl Attempt {
    pub(super) fn interrupted() -> Self {
        Self {
            result: Err(Failure::Interrupted),
            ..Self::without_process(Ok(()))
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exit(status) => {
                match (
                    status.code(),
                    status
                        .signal()
                        .and_then(signal_hook::low_level::signal_name),
                ) {
                    (Some(code), _) => write!(f, "exit code {code}"),
                    (_, Some(signal)) => write!(f, "killed by {signal}"),
                    _ => status.fmt(f),
                }
            }
            Self::OutOfMemory(status) => {
                write!(f, "{}, most likely out of memory", Self::Exit(*status))
            }
            Self::Interrupted => f.write_str("interrupted"),
            Self::Other(cause) => f.write_str(cause),
        }
    }
}
