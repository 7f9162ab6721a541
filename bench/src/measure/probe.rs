//! Times a command and watches the memory of its process tree through Linux's `/proc`.

use crate::Error;
use crate::error::stdout_of;
use std::fs;
use std::io::{self, Read, Seek};
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use wait4::{ResUse, Wait4};

const SAMPLE_EVERY: Duration = Duration::from_millis(25);

pub struct Sample {
    pub seconds: f64,
    /// User and system time, with that of the descendants.
    pub cpu_seconds: f64,
    /// The largest sum of resident bytes seen over the process and its descendants; 0 if it ended before any look.
    pub tree_peak: f64,
    /// The process's own high-water mark, when last seen.
    pub own_peak: f64,
    pub stdout: String,
}

/// Runs a command that has to succeed.
pub fn measure(command: &mut Command) -> Result<Sample, Error> {
    let (started, process) = mpsc::channel();
    let watcher = std::thread::spawn(move || {
        let (mut tree_peak, mut own_peak) = (0, 0);
        let Ok(root) = process.recv() else {
            return (0, 0);
        };
        while process.recv_timeout(SAMPLE_EVERY) == Err(RecvTimeoutError::Timeout) {
            if let Some(memory) = Memory::of(root) {
                own_peak = own_peak.max(memory.high_water);
                tree_peak = tree_peak.max(memory.resident + descendants_resident(root, &memory));
            }
        }
        (tree_peak, own_peak)
    });
    let scratch = tempfile::tempfile().and_then(|file| Ok((file.try_clone()?, file)));
    let (stderr, mut errors) = scratch.map_err(Error::at(std::env::temp_dir()))?;
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(stderr);
    let start = Instant::now();
    let ended = command.spawn().and_then(|child| {
        started
            .send(child.id())
            .expect("the watcher waits for the process");
        read_and_wait(child)
    });
    let seconds = start.elapsed().as_secs_f64();
    drop(started);
    let (tree_peak, own_peak) = watcher.join().expect("the watcher does not panic");
    let (stdout, ResUse { status, rusage }) = ended.map_err(Error::at(command.get_program()))?;
    let mut stderr = Vec::new();
    let read = errors
        .rewind()
        .and_then(|()| errors.read_to_end(&mut stderr));
    read.map_err(Error::at(std::env::temp_dir()))?;
    let stdout = stdout_of(
        command,
        Output {
            status,
            stdout,
            stderr,
        },
    )?;
    Ok(Sample {
        seconds,
        cpu_seconds: (rusage.utime + rusage.stime).as_secs_f64(),
        tree_peak: tree_peak as f64,
        own_peak: own_peak as f64,
        stdout,
    })
}

fn read_and_wait(mut child: Child) -> io::Result<(Vec<u8>, ResUse)> {
    let mut stdout = Vec::new();
    if let Some(mut pipe) = child.stdout.take() {
        pipe.read_to_end(&mut stdout)?;
    }
    Ok((stdout, child.wait4()?))
}

/// Runs a command that has to succeed and print exactly `expected`: a fast wrong answer is no result.
pub fn measure_expecting(command: &mut Command, expected: &str) -> Result<Sample, Error> {
    let sample = measure(command)?;
    if sample.stdout == expected {
        return Ok(sample);
    }
    Err(Error::Command {
        command: format!("{command:?}"),
        problem: format!("printed {:?} instead of {expected:?}", sample.stdout),
    })
}

/// The resident bytes of a running process.
pub fn resident(process: u32) -> f64 {
    Memory::of(process).map_or(0.0, |memory| memory.resident as f64)
}

struct Memory {
    size: u64,
    resident: u64,
    high_water: u64,
}

impl Memory {
    /// `None` once the process has ended.
    fn of(process: u32) -> Option<Memory> {
        let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        let bytes = |field: &str| {
            Some(
                status
                    .split_once(field)?
                    .1
                    .split_whitespace()
                    .next()?
                    .parse::<u64>()
                    .ok()?
                    * 1024,
            )
        };
        Some(Memory {
            size: bytes("VmSize:")?,
            resident: bytes("VmRSS:")?,
            high_water: bytes("VmHWM:")?,
        })
    }
}

fn descendants_resident(process: u32, own: &Memory) -> u64 {
    let threads = fs::read_dir(format!("/proc/{process}/task"))
        .into_iter()
        .flatten()
        .flatten();
    let children: String = threads
        .filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok())
        .collect();
    let children = children
        .split_whitespace()
        .filter_map(|child| child.parse().ok());
    let resident = |child| {
        // Until it execs, a child shows its parent's memory, which is not used twice.
        let memory = Memory::of(child).filter(|memory| memory.size != own.size)?;
        Some(memory.resident + descendants_resident(child, &memory))
    };
    children.filter_map(resident).sum()
}

/// Repeated runs of one piece of work.
#[derive(Default)]
pub struct Series(Vec<Sample>);

impl Series {
    pub fn push(&mut self, sample: Sample) {
        self.0.push(sample);
    }

    pub fn seconds(&self) -> f64 {
        median(self.0.iter().map(|sample| sample.seconds))
    }

    pub fn cpu_seconds(&self) -> f64 {
        median(self.0.iter().map(|sample| sample.cpu_seconds))
    }

    pub fn tree_peak(&self) -> f64 {
        self.0
            .iter()
            .map(|sample| sample.tree_peak)
            .fold(0.0, f64::max)
    }

    pub fn own_peak(&self) -> f64 {
        self.0
            .iter()
            .map(|sample| sample.own_peak)
            .fold(0.0, f64::max)
    }
}

/// The median of at least one value.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_ignores_an_outlier_and_averages_a_middle_pair() {
        assert_eq!(median([9.0, 1.0, 2.0]), 2.0);
        assert_eq!(median([4.0, 1.0, 2.0, 90.0]), 3.0);
    }

    #[test]
    fn a_wrong_answer_or_a_failure_is_not_a_measurement() {
        assert!(measure_expecting(Command::new("echo").arg("4"), "4\n").is_ok());
        assert!(measure_expecting(Command::new("echo").arg("5"), "4\n").is_err());
        assert!(measure(&mut Command::new("false")).is_err());
    }
}
