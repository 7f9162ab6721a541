//! Types and effect rows, and the operations on them that need no declarations.

mod contents;
mod fold;
mod print;
mod scope;
pub mod ty;
mod unify;

pub use contents::Contents;
pub(crate) use fold::{Substitution, TypeFolder};
pub(crate) use print::TypePrinter;
pub(crate) use scope::TypeScope;
pub use ty::MAX_TYPE_SIZE;
pub(crate) use ty::{ERROR, Effect, FunctionTy, Name, RefinedTy, Row, Ty};
pub(crate) use unify::{InferenceTable, Zonker};
