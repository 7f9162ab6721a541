//! What the server knows: the open files, the packages around them, and what each name means.

mod analysis;
mod occurrences;
mod outline;
mod project;
mod workspace;

pub use analysis::{Analysis, Info, Symbol};
pub use occurrences::Occurrence;
pub use outline::Outline;
pub use project::Project;
pub use workspace::{File, Workspace};
