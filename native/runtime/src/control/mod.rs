//! What decides which code runs, and where: trait dispatch, effect handlers, tasks and their stacks.

pub mod handlers;
pub mod stack;
pub mod tasks;
pub mod traits;
