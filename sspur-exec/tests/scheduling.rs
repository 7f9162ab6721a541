//! The scheduler on simulated machines.

use fastrand::Rng;
use sspur_exec::schedule::{Idle, Limits, Queue, QueueId, Scheduler, Task};
use sspur_exec::simulate::{Policy, TimedNode, lower_bound, simulate};

const CORES: [usize; 8] = [2, 3, 4, 8, 16, 64, 128, 256];

fn limits(cores: usize, memory: u64) -> Limits {
    Limits {
        cores,
        memory,
        cores_chosen: false,
    }
}

fn end(spans: &[(u64, u64)]) -> u64 {
    spans.iter().map(|span| span.1).max().unwrap()
}

#[test]
fn every_step_of_a_random_graph_runs_in_order_and_within_both_budgets() {
    let mut rng = Rng::with_seed(7);
    for cores in CORES {
        let step = |number: usize| TimedNode {
            time: rng.u64(1..1000),
            memory: if rng.u8(..40) == 0 {
                rng.u64(500..2000)
            } else {
                rng.u64(..30)
            },
            dependencies: (0..rng.usize(..3).min(number / 300))
                .map(|_| rng.usize(..number))
                .collect(),
        };
        let steps: Vec<_> = (0..800).map(step).collect();
        let spans = simulate(&steps, limits(cores, 1000), Policy::LongestPath);
        for (step, &(start, end)) in steps.iter().zip(&spans) {
            assert_eq!(end - start, step.time);
            assert!(
                step.dependencies
                    .iter()
                    .all(|&dependency| spans[dependency].1 <= start)
            );
            let beside = steps
                .iter()
                .zip(&spans)
                .filter(|(_, span)| span.0 <= start && start < span.1);
            let memory: Vec<_> = beside.map(|(step, _)| step.memory).collect();
            assert!(
                memory.len() <= cores && (memory.len() == 1 || memory.iter().sum::<u64>() <= 1000)
            );
        }
    }
}

#[test]
fn small_steps_do_not_starve_one_that_needs_all_the_memory() {
    for cores in CORES {
        let mut steps: Vec<_> = (0..2000)
            .map(|number| TimedNode {
                time: 10 + number % 7,
                memory: 1,
                ..TimedNode::default()
            })
            .collect();
        steps.push(TimedNode {
            time: 1,
            ..TimedNode::default()
        });
        steps.push(TimedNode {
            time: 100,
            memory: 5000,
            dependencies: vec![2000],
        });
        let spans = simulate(&steps, limits(cores, 1000), Policy::LongestPath);
        assert!(spans[2001].0 <= 16, "{:?}", spans[2001]);
    }
}

/// Units of very different sizes, each a chain of three steps, under one link.
#[test]
fn a_compilers_graph_ends_within_a_tenth_of_the_bound_where_first_in_first_out_does_not() {
    let mut rng = Rng::with_seed(3);
    let mut steps = Vec::new();
    for _ in 0..400 {
        let size = (20_000.0 / rng.f64().max(0.02)) as u64;
        for (stage, time) in [size / 10, size / 50, size].into_iter().enumerate() {
            let dependencies = steps
                .len()
                .checked_sub(1)
                .filter(|_| stage > 0)
                .into_iter()
                .collect();
            steps.push(TimedNode {
                time,
                memory: 0,
                dependencies,
            });
        }
    }
    steps.push(TimedNode {
        time: 90_000,
        memory: 0,
        dependencies: (2..steps.len()).step_by(3).collect(),
    });
    let ratio = |cores, policy| {
        end(&simulate(&steps, limits(cores, 1), policy)) as f64 / lower_bound(&steps, cores) as f64
    };
    assert!(
        CORES
            .iter()
            .all(|&cores| (1.0..1.1).contains(&ratio(cores, Policy::LongestPath)))
    );
    assert!(
        CORES
            .iter()
            .any(|&cores| ratio(cores, Policy::FirstInFirstOut) > 1.1)
    );
}

/// The batches that start at once from `count` tasks of `size`, and why no more do.
fn first_batches(limits: Limits, count: u32, size: u64) -> (Vec<usize>, Idle) {
    let mut scheduler = Scheduler::new(limits);
    let queue = scheduler.add_queue(Queue {
        batch: Some(256),
        ..Queue::default()
    });
    (0..count).for_each(|id| {
        scheduler.push(Task {
            id,
            priority: size,
            size,
            memory: 0,
            queue,
            alone: false,
        })
    });
    let mut batches = Vec::new();
    loop {
        match scheduler.next(|| Ok(())) {
            Ok(launch) => batches.push(launch.tasks.len()),
            Err(idle) => return (batches, idle),
        }
    }
}

#[test]
fn a_batch_is_a_quarter_of_a_jobs_share_and_over_sixteen_only_if_they_are_tiny() {
    assert_eq!(first_batches(limits(2, 1), 40, 100).0, [5, 5]);
    assert_eq!(first_batches(limits(2, 1), 4000, 100).0, [16, 16]);
    assert_eq!(first_batches(limits(2, 1), 4000, 1).0, [64, 64]);
    assert_eq!(first_batches(limits(2, 1), 6, 4).0, [3, 3]);
}

#[test]
fn more_than_four_batches_start_only_if_each_is_worthwhile_or_the_user_asked() {
    let started = |limits, count| {
        let (batches, idle) = first_batches(limits, count, 8);
        (batches.len(), idle)
    };
    assert_eq!(started(limits(16, 1), 100), (4, Idle::SmallBatches));
    assert_eq!(started(limits(16, 1), 320), (10, Idle::SmallBatches));
    assert_eq!(
        started(
            Limits {
                cores_chosen: true,
                ..limits(16, 1)
            },
            320
        ),
        (16, Idle::Cores)
    );
}

#[test]
fn a_full_pool_holds_back_only_its_own_tasks_and_remote_work_takes_no_core() {
    let mut scheduler = Scheduler::new(limits(2, 1));
    let pool = scheduler.add_queue(Queue {
        depth: 1,
        ..Queue::default()
    });
    let remote = scheduler.add_queue(Queue {
        local: false,
        ..Queue::default()
    });
    for (id, queue) in (0..).zip([pool, pool, QueueId::DEFAULT, QueueId::DEFAULT, remote]) {
        scheduler.push(Task {
            id,
            priority: 1,
            size: 1,
            memory: 0,
            queue,
            alone: false,
        });
    }
    let started: Vec<_> = std::iter::from_fn(|| scheduler.next(|| Ok(())).ok())
        .map(|launch| launch.tasks[0])
        .collect();
    assert_eq!(started, [4, 0, 2]);
}
