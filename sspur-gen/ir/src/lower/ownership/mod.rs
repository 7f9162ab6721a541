//! Knows when nothing else can see a collection, so that an update may change it in place.
//!
//! A *part* of a value is a collection at a fixed path through its records, tuples and variants.
//! Each part of a local may have a *state word*, which says whether anything else can see it (see
//! `docs/runtime.md`). The state of a list or map may lead to states for the parts of its elements.
//! Code uses a part in one of three ways:
//!
//! - To *share* it zeroes the state. [`Lowerer::value`] does this, so it is always safe.
//! - To *borrow* it leaves the state alone. Nothing may change the part until the use has ended.
//! - To *move* it passes the state on with the value. Nothing may read the part afterwards.
//!
//! Records and tuples are never written to: one whose part has moved is built anew.
//!
//! [`Lowerer::value`]: super::Lowerer::value

mod borrows;
mod calls;
mod convention;
mod early;
mod elements;
mod forms;
mod liveness;
mod moves;
mod parts;
mod plan;
mod sites;
mod states;
mod stores;
mod vacancies;

pub(super) use forms::{Spot, leading_fields};
pub(super) use parts::Shapes;
pub(super) use states::{Owned, Ownership};
