//! Runs the real `sspur-exec` in temporary folders, one module to a behaviour.

mod bad_input;
mod batches;
mod budgets;
mod faults;
mod ninja;
mod observing;
mod printing;
mod project;
mod random_steps;
mod remote;
mod staleness;
mod store;
mod tools;
