//! The front stage: packages in, graph out. Start at [`pipeline`], which follows one build.
//!
//! A module imports only from those above it in this list.

pub mod session; // A request, its errors, the files that it read, and where it works.

pub mod packages; // Manifests, git, pins and the `deps` commands.

pub mod front; // Checking and lowering, in parallel and cached.

mod plan; // The definitions to build, their externs, and the tools.

pub mod nodes; // Units become commands.

pub mod deliver; // Programs, C libraries, depfiles and exported graphs.

pub mod pipeline; // The table of stages, and the commands that run it.

pub mod run; // Tests, `verify` and `doctor`, which run what they build.

pub use session::{Error, Goal, Notice, Options, Request, Session};
