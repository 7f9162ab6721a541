//! Runs any build graph, or a Ninja file, within core and memory budgets.
//!
//! Each folder imports only from those above it in this list.
//!
//! | Folder | Job |
//! |---|---|
//! | `process` | starts, measures and ends commands |
//! | `folder` | what the build folder's files hold, and whether they have changed |
//! | `tool` | the identity of the program that a command starts |
//! | `report` | reasons, events, and the printers that a caller may pass in |
//! | `footprint` | what an observed command read and wrote, and who may use its result |
//! | `engine` | budgets, the scheduler, worker threads, and the record of a build |
//! | `results` | the store, the result cache and remote servers |
//! | `graph` | decides what is dirty in a graph; start at [`Executor`] |
//! | `ninja` | decides what is dirty in a Ninja file; start at [`ninja::build`] |

mod engine;
mod folder;
mod footprint;
mod graph;
pub mod ninja;
pub mod process;
mod report;
mod results;
mod tool;

pub use engine::budget::{self, Budget, format_size, parse_size};
pub use engine::record::{NodeReport, Outcome, RecordError, Report, Status, Timing, counters_json};
pub use engine::{schedule, simulate, why};
pub use folder::stamp::{self, Stamp};
pub use folder::{Freshness, Observed, STATE_DIR, depfile, renewal};
pub use graph::{
    Audit, Error, Executor, Host, Observe, Options, find_file, identify, take_shortcut,
};
pub use report::{
    CommandInfo, Difference, Event, FailedCommand, NinjaPrinter, Observer, PrintOptions, Printer,
    Reason,
};
pub use results::remote;
pub use results::store::{self, Store};
pub use tool::{Identity, ToolError};
