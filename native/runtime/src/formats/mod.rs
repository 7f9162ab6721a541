//! Values as outside data and back: JSON, hex and base64, and the checks that all decoders share.

pub mod encodings;
pub mod json;
mod path;
mod refinements;
mod unchecked;

pub use path::{Notation, Path};
pub use unchecked::Unchecked;
