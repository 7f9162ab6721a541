//! The tasks of one `par`, and how their results and failures become its own.

use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::channel::DEADLOCK;
use super::scheduler::{self, Waker};
use crate::collections::list::List;
use crate::machine::trap::Trap;
use crate::machine::{self, lock};
use crate::memory;
use crate::values::{Closure, R, W};

struct Failure {
    /// `(is a deadlock, index of the task)`. The `par` fails with the failure that has the least.
    precedence: (bool, usize),
    cause: Result<R, Trap>,
}

/// Lives on the stack of the thread that began it, where the collector sees a raised error.
pub struct Job<'a> {
    count: usize,
    task: &'a dyn Fn(usize) -> R,
    /// The call depth at the `par`. Every task starts with it, whichever thread runs the task.
    depth: i64,
    next: AtomicUsize,
    failure: Mutex<Option<Failure>>,
    /// How many threads are working on it. Changed only under the scheduler's lock.
    pub threads: AtomicUsize,
    pub finished: Waker,
}

// SAFETY: `task` is the only field that is not `Sync`, and the caller of `run_all` vouches for it.
unsafe impl Sync for Job<'_> {}

impl Job<'_> {
    pub fn unclaimed(&self) -> usize {
        self.count.saturating_sub(self.next.load(Relaxed))
    }

    /// Runs the next task, and says whether there was one.
    pub fn run_next(&self) -> bool {
        let index = self.next.fetch_add(1, Relaxed);
        if index >= self.count {
            return false;
        }
        super::atomic::forget_polls();
        let cause = super::isolated(self.depth, || (self.task)(index));
        if !matches!(cause, Ok(R { status: 0, .. })) {
            let precedence = (
                cause.as_ref().is_err_and(|trap| trap.message == DEADLOCK),
                index,
            );
            let mut failure = lock(&self.failure);
            if failure
                .as_ref()
                .is_none_or(|other| precedence < other.precedence)
            {
                *failure = Some(Failure { precedence, cause });
            }
        }
        true
    }
}

/// Runs `task(0)` to `task(count - 1)`, and gives `value` if none fails.
///
/// # Safety
/// Several threads may call `task` at once.
unsafe fn run_all(count: usize, task: &dyn Fn(usize) -> R, value: W) -> R {
    let job = Job {
        count,
        task,
        depth: machine::depth(),
        next: AtomicUsize::new(0),
        failure: Mutex::new(None),
        threads: AtomicUsize::new(1),
        finished: Waker::default(),
    };
    scheduler::complete(&job);
    let failure = lock(&job.failure).take();
    failure.map_or(R::normal(value), |failure| {
        failure.cause.unwrap_or_else(|trap| trap.raise())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_par(count: usize, closures: *const Closure) -> R {
    let tuple = memory::alloc_zeroed(count).as_mut_ptr();
    let task = |index| {
        // SAFETY: there are `count` closures without parameters, and each has its own word of the tuple.
        unsafe {
            let result = closures.add(index).read().call0();
            tuple.add(index).write(result.value);
            result
        }
    };
    // SAFETY: the checker lets tasks share only immutable values, atomics and channels.
    unsafe { run_all(count, &task, tuple as W) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_par_each(list: List, body: Closure) -> R {
    let elements = list.as_slice();
    // SAFETY: `body` takes an element, and the checker lets tasks share only immutable values,
    // atomics and channels.
    unsafe { run_all(elements.len(), &|index| body.call1(elements[index]), 0) }
}
