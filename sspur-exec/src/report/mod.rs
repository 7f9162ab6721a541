//! What a build tells its caller, and two ways to print it. Nothing else in this crate prints.

mod event;
mod ninja_printer;
mod ninja_status;
mod printer;
mod reason;
mod terminal;

pub use event::{CommandInfo, Event, FailedCommand, Observer};
pub use ninja_printer::NinjaPrinter;
pub use printer::{PrintOptions, Printer};
pub(crate) use reason::abridge;
pub use reason::{Difference, Reason};
