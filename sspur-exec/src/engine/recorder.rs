//! Keeps the record of a build, tells the caller what happens, and decides what a failure leads to.

use super::record::Timing;
use super::{Outcome, Report, Status};
use crate::process::{Failure, Measurement, Transcript};
use crate::report::{Event, FailedCommand, Observer};
use rustc_hash::FxHashSet;
use std::time::{Duration, Instant};

pub struct Recorder<'o> {
    pub report: Report,
    /// What the times in the report count from.
    pub started: Instant,
    pub observer: &'o mut dyn Observer,
    /// Absent if the build goes on after any number of failures.
    failures_left: Option<usize>,
    /// The tasks that have run out of memory once.
    retried: FxHashSet<u32>,
}

impl<'o> Recorder<'o> {
    /// The build stops after `failures_allowed` failures, or never if that is 0.
    pub fn new(failures_allowed: usize, observer: &'o mut dyn Observer) -> Self {
        Self {
            report: Report::default(),
            started: Instant::now(),
            observer,
            failures_left: Some(failures_allowed).filter(|&allowed| allowed > 0),
            retried: FxHashSet::default(),
        }
    }

    pub fn emit(&mut self, event: Event) {
        self.observer.event(event);
    }

    pub fn warn(&mut self, message: &str) {
        self.emit(Event::Warning(message));
    }

    pub fn may_continue(&self) -> bool {
        self.failures_left != Some(0)
    }

    /// A task that runs out of memory gets one more try. Says whether this is the time for it.
    pub fn should_retry(&mut self, task: u32, name: &str, failure: &Failure) -> bool {
        let retry = matches!(failure, Failure::OutOfMemory(_)) && self.retried.insert(task);
        if retry {
            self.warn(&format!("{name}: {failure}; retrying it alone"));
        }
        retry
    }

    pub fn must_run_alone(&self, task: u32) -> bool {
        self.retried.contains(&task)
    }

    /// Records the times of the nodes at these positions, which ran as one command. They are laid
    /// end to end, each with a share in proportion to its size.
    pub fn record_times(&mut self, nodes: &[u32], lane: u32, measurement: &Measurement) {
        let all = &mut self.report.nodes;
        let total: f64 = nodes
            .iter()
            .map(|&node| all[node as usize].size.max(1) as f64)
            .sum();
        let mut end = measurement
            .started
            .saturating_duration_since(self.started)
            .as_micros() as u64;
        let (batch, peak) = (
            nodes.len() as u32,
            measurement.peak.map_or(0, |(least, _)| least),
        );
        for &node in nodes {
            let node = &mut all[node as usize];
            let share =
                |time: Duration| (time.as_micros() as f64 * node.size.max(1) as f64 / total) as u64;
            let (start, cpu) = (end, share(measurement.cpu));
            end += share(measurement.wall);
            node.run = Some(Timing {
                start,
                end,
                cpu,
                lane,
                peak,
                batch,
            });
        }
    }

    /// Marks the node at this position as failed.
    pub fn fail(
        &mut self,
        node: u32,
        name: &str,
        line: &[u8],
        failure: &Failure,
        printed: &Transcript,
    ) {
        self.report.nodes[node as usize].status = Status::Failed;
        self.report.outcome = Outcome::Failed;
        self.failures_left = self.failures_left.map(|left| left.saturating_sub(1));
        self.emit(Event::Failed(FailedCommand {
            name,
            line,
            failure,
            printed,
        }));
    }

    pub fn finish(mut self) -> Report {
        self.report.own_peak = crate::process::own_peak();
        self.report.wall = self.started.elapsed().as_micros() as u64;
        self.report
    }
}
