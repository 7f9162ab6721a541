//! Runs the real scheduler on an imaginary machine, for tests and for predicting other core counts.

use crate::longest_paths;
use crate::report::Report;
use crate::schedule::{Launch, Limits, QueueId, Scheduler, Task};
use std::collections::BTreeMap;

/// A node with a known duration. Steps are listed after their dependencies.
#[derive(Clone, Debug, Default)]
pub struct Step {
    pub time: u64,
    pub memory: u64,
    pub dependencies: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// What the executor does.
    LongestPath,
    /// In the order in which steps become ready.
    FirstInFirstOut,
}

/// The steps of a recorded build, with the times that their results took.
pub fn steps_of(report: &Report) -> Vec<Step> {
    let mut positions = vec![None; report.nodes.len()];
    let mut steps = Vec::new();
    let mut stack: Vec<_> = (0..report.nodes.len()).rev().collect();
    while let Some(number) = stack.pop() {
        let node = &report.nodes[number];
        let dependencies = node
            .dependencies
            .iter()
            .map(|&dependency| dependency as usize);
        if positions[number].is_some() {
        } else if let Some(dependencies) = dependencies
            .clone()
            .map(|dependency| positions[dependency])
            .collect()
        {
            positions[number] = Some(steps.len());
            steps.push(Step {
                time: node.cost,
                memory: node.run.map_or(0, |run| run.peak),
                dependencies,
            });
        } else {
            stack.push(number);
            stack.extend(dependencies);
        }
    }
    steps
}

fn priorities(steps: &[Step]) -> Vec<u64> {
    let times: Vec<_> = steps.iter().map(|step| step.time).collect();
    longest_paths(&times, 0..steps.len(), |step| {
        steps[step].dependencies.iter().copied()
    })
}

/// No schedule ends sooner: the last step, which must wait for all others as a link does, plus the
/// greater of the others' work divided by the cores and their longest path.
pub fn lower_bound(steps: &[Step], cores: usize) -> u64 {
    let Some((last, others)) = steps.split_last() else {
        return 0;
    };
    let work: u64 = others.iter().map(|step| step.time).sum();
    last.time
        + priorities(others)
            .into_iter()
            .fold(work / cores as u64, u64::max)
}

/// When each step starts and ends.
pub fn simulate(steps: &[Step], limits: Limits, policy: Policy) -> Vec<(u64, u64)> {
    let priorities = priorities(steps);
    let mut readers = vec![Vec::new(); steps.len()];
    for (number, step) in steps.iter().enumerate() {
        step.dependencies
            .iter()
            .for_each(|&dependency| readers[dependency].push(number));
    }
    let mut waiting: Vec<_> = steps.iter().map(|step| step.dependencies.len()).collect();
    let mut ready: Vec<_> = (0..steps.len())
        .filter(|&step| waiting[step] == 0)
        .collect();
    let mut scheduler = Scheduler::new(limits);
    let mut running: BTreeMap<(u64, usize), Launch> = BTreeMap::new();
    let mut spans = vec![(0, 0); steps.len()];
    let (mut now, mut ticket) = (0, u64::MAX);
    loop {
        for step in ready.drain(..) {
            ticket -= 1;
            let priority = if policy == Policy::LongestPath {
                priorities[step]
            } else {
                ticket
            };
            let Step {
                time: size, memory, ..
            } = steps[step];
            scheduler.push(Task {
                id: step as u32,
                priority,
                size,
                memory,
                queue: QueueId::DEFAULT,
                alone: false,
            });
        }
        while let Ok(launch) = scheduler.next(|| Ok(())) {
            let step = launch.tasks[0] as usize;
            spans[step] = (now, now + steps[step].time);
            running.insert((spans[step].1, step), launch);
        }
        let Some(((end, step), launch)) = running.pop_first() else {
            return spans;
        };
        now = end;
        scheduler.finish(&launch);
        for &reader in &readers[step] {
            waiting[reader] -= 1;
            ready.extend((waiting[reader] == 0).then_some(reader));
        }
    }
}
