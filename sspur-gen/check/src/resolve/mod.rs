//! Name resolution: what a name or a written type refers to, in this package, a dependency or the library.

pub(crate) mod builtins;
mod imports;
mod names;
mod prelude;
mod spelling;
pub(crate) mod suggestions;
mod types;

pub use builtins::library_fields;
pub use imports::Package;
pub(crate) use imports::import;
pub(crate) use names::{ImportScope, Lookup, Names};
pub use prelude::prelude;
pub(crate) use prelude::{C_WIDTHS, DERIVABLE, PRELUDE, SYSTEM_EFFECTS, has_builtin_impl};
pub(crate) use spelling::Unknown;
pub use spelling::closest;
pub(crate) use types::{TypeResolver, unchecked_clause};
