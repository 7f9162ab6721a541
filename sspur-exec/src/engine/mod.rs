//! What both kinds of build share. A [`Decider`] says what is dirty and ready, the scheduler says
//! what starts, `dispatch` runs it, and the [`Recorder`] keeps the record and tells the caller.

pub mod budget;
pub(crate) mod dispatch;
pub(crate) mod record;
mod recorder;
pub mod schedule;
pub mod simulate;
pub mod why;

pub(crate) use budget::Budget;
pub(crate) use dispatch::Decider;
pub(crate) use record::{NodeReport, Outcome, Report, Status};
pub(crate) use recorder::Recorder;
pub(crate) use schedule::{Launch, Queue, QueueId, Scheduler, Task, longest_paths};
