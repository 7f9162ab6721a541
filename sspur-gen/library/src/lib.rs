//! The table of built-in functions, and the layout of values.

pub mod abi;
mod builtin;
mod lookup;
mod names;
mod rows;
mod topics;

pub use builtin::{Builtin, Inline, Lower};
pub use lookup::{BuiltinId, all, function, get, methods};
pub use names::*;
pub use topics::{TOPICS, Topic, about};
