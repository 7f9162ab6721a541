//! What a command asks to have built.

use serde::Serialize;
use sspur_graph::transform::{group::Grouping, isolate, tier::Tier};
use sspur_native::toolchain::{Environment, Optimisation, Settings};
use std::ffi::OsString;
use std::path::PathBuf;

/// Everything, besides files and variables, that decides what a build makes.
#[derive(Clone, Debug, Serialize)]
pub struct Request {
    /// The root's source file. Without one, that of the package around the current folder.
    pub file: Option<OsString>,
    /// Stands in for the text of that file.
    pub source: Option<String>,
    pub goal: Goal,
    pub options: Options,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Goal {
    /// A program to run from the work folder.
    Run,
    /// A program that holds the tests of the root and, with `all`, of its modules.
    Test { all: bool },
    /// A program for the user to keep or, without a `main`, every object.
    Build { output: Option<OsString> },
    /// A static library for C, with its header and pkg-config file.
    Library { output: Option<OsString> },
}

#[derive(Clone, Debug, Serialize)]
pub struct Options {
    pub grouping: Grouping,
    pub tier: Tier,
    pub huge_threshold: u32,
    pub narrow: bool,
    pub batch: bool,
    /// Whether each compile is profiled, for `sspur insights`.
    pub insights: bool,
    pub settings: Settings,
    /// Where the libraries of externs are, besides the system's folders.
    pub library_folders: Vec<OsString>,
    /// A list of the functions to lay out first.
    pub order: Option<OsString>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            grouping: Grouping::default(),
            tier: Tier::Fast,
            huge_threshold: isolate::DEFAULT_THRESHOLD,
            narrow: true,
            batch: true,
            insights: false,
            settings: Settings::default(),
            library_folders: Vec::new(),
            order: None,
        }
    }
}

impl Goal {
    /// Whether the user keeps the result. Its bytes must then be the same whatever the store holds.
    pub fn is_kept(&self) -> bool {
        matches!(self, Goal::Build { .. } | Goal::Library { .. })
    }
}

impl Request {
    pub(crate) fn file(&self) -> Option<PathBuf> {
        self.file.as_ref().map(PathBuf::from)
    }

    /// Only `run` gains from mold. Lld is quicker on the many objects of tests, and a program that
    /// is kept should not depend on whether mold is installed.
    pub(crate) fn settings(&self) -> Settings {
        Settings {
            may_use_mold: !self.needs_c() && self.goal == Goal::Run && self.options.order.is_none(),
            ..self.options.settings
        }
    }

    /// Whether the build may compile any C. A library's exports are written in C in every tier.
    pub(crate) fn needs_c(&self) -> bool {
        self.options.tier() != Tier::Fast || matches!(self.goal, Goal::Library { .. })
    }

    pub(crate) fn covers_modules(&self) -> bool {
        self.goal == Goal::Test { all: true }
    }
}

impl Options {
    pub(crate) fn grouping(&self) -> Grouping {
        if self.is_debug() {
            Grouping::Debug
        } else {
            self.grouping
        }
    }

    pub(crate) fn tier(&self) -> Tier {
        if self.is_debug() || !sspur_cranelift::IS_SUPPORTED {
            Tier::OnlyFull
        } else {
            self.tier
        }
    }

    pub(crate) fn is_debug(&self) -> bool {
        self.settings.optimisation == Optimisation::Debug
    }
}

/// The environment variables that affect a build.
#[derive(Serialize)]
pub(crate) struct Variables {
    pub environment: Environment,
    solver_off: bool,
}

impl Variables {
    pub fn current() -> Variables {
        Variables {
            environment: Environment::current(),
            solver_off: sspur_smt::switched_off(),
        }
    }
}
