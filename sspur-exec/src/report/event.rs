//! What a build tells its caller as it goes.

use super::Reason;
use crate::process::{Failure, Transcript};
use std::path::Path;

#[derive(Clone, Copy, Debug)]
pub struct CommandInfo<'a> {
    /// A node's name, or a Ninja step's description.
    pub label: &'a [u8],
    pub line: &'a [u8],
    /// It has the terminal to itself while it runs.
    pub console: bool,
    /// The build has dealt with `done` of its `total` nodes.
    pub done: usize,
    pub total: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct FailedCommand<'a> {
    /// A node's name, or a Ninja step's outputs.
    pub name: &'a str,
    pub line: &'a [u8],
    pub failure: &'a Failure,
    pub printed: &'a Transcript,
}

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// Another build holds this folder.
    Waiting(&'a Path),
    /// The name of a node, and why it runs or is restored.
    Explained(&'a str, &'a [Reason]),
    /// This many nodes came from the store, which is too many to explain one by one.
    ManyRestored(usize),
    Started(CommandInfo<'a>),
    /// A Ninja step has succeeded or failed.
    Finished(CommandInfo<'a>),
    /// A Ninja step that was started has been taken from the cache.
    Restored(CommandInfo<'a>),
    /// A Ninja build runs this many jobs, and has spent this share of the time that it expects.
    Forecast(usize, f64),
    /// A Ninja step has ended with no result: it will be retried, or the build was interrupted.
    Abandoned(CommandInfo<'a>),
    /// A dry run came to a command.
    WouldRun(CommandInfo<'a>),
    /// All that a successful command printed, now or when its result was stored.
    Printed(&'a Transcript),
    Failed(FailedCommand<'a>),
    Warning(&'a str),
    /// No command is running any more. A Ninja build has this twice if it checks its own build file.
    Ended,
    /// The targets of a Ninja build needed no work.
    UpToDate,
}

pub trait Observer {
    fn event(&mut self, event: Event<'_>);
}

/// Ignores everything.
impl Observer for () {
    fn event(&mut self, _: Event<'_>) {}
}
