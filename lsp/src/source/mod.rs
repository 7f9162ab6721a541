//! Text as an editor holds it: positions, file names, and code that may be half written.

pub mod repair;
pub mod scan;
pub mod text;
pub mod uri;
pub mod walk;
