//! `par`, atomics and channels, on real threads.
//!
//! A `par` is a job whose tasks are claimed in order, by the thread that began it and by workers.
//! About one thread per core runs. When a task waits, another thread takes its place, so every task
//! makes progress although a loop over 100,000 elements does not start 100,000 threads.

mod atomic;
mod channel;
mod job;
mod scheduler;

pub use scheduler::{as_first_task, blocking};
