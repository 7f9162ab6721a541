//! `par`, atomics and channels, on real threads.
//!
//! A `par` is a job whose tasks are claimed in order, by the thread that began it and by workers.
//! About one thread per core runs. When a task waits, another thread takes its place, so every task
//! makes progress although a loop over 100,000 elements does not start 100,000 threads.

mod atomic;
mod channel;
mod job;
mod scheduler;
mod sharing;

pub use scheduler::{as_first_task, blocking};
pub use {atomic::*, channel::*, job::*, sharing::*};

use crate::control::handlers;
use crate::machine;
use crate::machine::trap::Trap;

/// Calls `body` as a program, a test or a task is called: with no handler in force, with `depth`
/// calls counted, and with its traps caught.
pub fn isolated<T>(depth: i64, body: impl FnOnce() -> T) -> Result<T, Trap> {
    let outer_depth = machine::depth();
    machine::set_depth(depth);
    let result = handlers::without_any(body);
    machine::set_depth(outer_depth);
    result
}
