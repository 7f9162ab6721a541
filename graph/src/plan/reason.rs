//! Which generator makes an item's code, and why.

use serde::{Deserialize, Serialize};
use std::fmt;

/// Whether an item's own code repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repetition {
    None,
    /// It does, but what it calls in the runtime takes most of the time.
    InRuntime,
    /// Its loop is as slow as the chain of additions in it.
    FloatSum,
    Recursion,
    Loop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Reason {
    AllFast,
    Huge,
    NoFunction,
    NoLoop,
    InRuntime,
    AllFull,
    OnlyFull,
    Recursion,
    Loop,
    FloatSum,
}

impl Reason {
    pub fn is_fast(self) -> bool {
        match self {
            Self::AllFast
            | Self::Huge
            | Self::NoFunction
            | Self::NoLoop
            | Self::InRuntime
            | Self::FloatSum => true,
            Self::AllFull | Self::OnlyFull | Self::Recursion | Self::Loop => false,
        }
    }

    pub fn tier(self) -> &'static str {
        if self.is_fast() { "fast" } else { "full" }
    }

    pub fn because(self) -> &'static str {
        match self {
            Self::AllFast | Self::AllFull => "that is the build's tier",
            Self::Huge => "it is huge",
            Self::NoFunction => "it is data, or runs once",
            Self::NoLoop => "it neither loops nor recurses",
            Self::InRuntime => "the runtime does most of its repeated work",
            Self::FloatSum => "its loop adds up floats, which an optimiser may not reorder",
            Self::OnlyFull => "--debug, or this processor, needs the C compiler",
            Self::Recursion => "it recurses, mostly in its own code",
            Self::Loop => "it loops, mostly in its own code",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: {}", self.tier(), self.because())
    }
}
