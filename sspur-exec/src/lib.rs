//! Runs any build graph within core and memory budgets.
//!
//! [`Executor`] builds a graph on the [`Store`]. Under it, [`schedule`] decides what starts,
//! [`dispatch`] and [`process`] run it, and [`files`] and [`journal`] know what the folder holds.

pub mod budget;
mod build;
pub mod depfile;
pub mod dispatch;
mod error;
pub mod files;
pub mod journal;
pub mod lock;
pub mod ninja;
mod observed;
mod peaks;
mod printer;
pub mod process;
pub mod remote;
pub mod renewal;
pub mod report;
pub mod schedule;
pub mod shortcut;
pub mod simulate;
pub mod stamp;
pub mod store;
mod tool;
pub mod why;

pub use budget::{Budget, format_size, parse_size};
pub use build::{Executor, Host, Options, STATE_DIR, find_file, longest_paths};
pub use error::Error;
pub use observed::{Freshness, Observed};
pub use printer::{Event, Observer, PrintOptions, Printer};
pub use report::{
    NodeReport, Outcome, Reason, RecordError, Report, Run as Timing, Status, counters_json,
};
pub use stamp::{Stamp, Witness};
pub use store::Store;
pub use tool::{Identity, identify};
