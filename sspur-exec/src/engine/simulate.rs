//! Runs the real scheduler on an imaginary machine, for tests and for predicting other core counts.

use super::schedule::Limits;
use super::{Launch, QueueId, Report, Scheduler, Task, longest_paths};
use std::collections::BTreeMap;

/// A node with a known duration. Nodes are listed after their dependencies.
#[derive(Clone, Debug, Default)]
pub struct TimedNode {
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
pub fn steps_of(report: &Report) -> Vec<TimedNode> {
    let order = report.order();
    let mut positions = vec![0; order.len()];
    (0..order.len()).for_each(|position| positions[order[position]] = position);
    let timed = |&node: &usize| TimedNode {
        time: report.nodes[node].cost,
        memory: report.nodes[node].run.map_or(0, |run| run.peak),
        dependencies: report
            .dependencies(node)
            .map(|other| positions[other])
            .collect(),
    };
    order.iter().map(timed).collect()
}

/// A time that no schedule can beat, if the last node waits for all others as a link does:
/// `last + max(work of the others / cores, longest path through the others)`.
pub fn lower_bound(steps: &[TimedNode], cores: usize) -> u64 {
    let Some((last, others)) = steps.split_last() else {
        return 0;
    };
    let work: u64 = others.iter().map(|step| step.time).sum();
    let mut lengths = vec![0; others.len()];
    longest_paths(
        &mut lengths,
        0..others.len(),
        |step| steps[step].time,
        |step| steps[step].dependencies.iter().copied(),
    );
    last.time + lengths.into_iter().fold(work / cores as u64, u64::max)
}

/// When each step starts and ends.
pub fn simulate(steps: &[TimedNode], limits: Limits, policy: Policy) -> Vec<(u64, u64)> {
    let mut readers = vec![Vec::new(); steps.len()];
    for (number, step) in steps.iter().enumerate() {
        step.dependencies
            .iter()
            .for_each(|&dependency| readers[dependency].push(number));
    }
    let mut priorities = vec![0; steps.len()];
    longest_paths(
        &mut priorities,
        (0..steps.len()).rev(),
        |step| steps[step].time,
        |step| readers[step].iter().copied(),
    );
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
            let TimedNode {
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
