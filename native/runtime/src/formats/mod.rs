//! Values as outside data and back: JSON, CSV, settings, hex and base64, and the checks that all decoders share.

mod cell;
pub mod config;
pub mod csv;
pub mod encodings;
pub mod json;
mod path;
mod refinements;
mod unchecked;

pub use path::{Notation, Path};
pub use unchecked::Unchecked;
