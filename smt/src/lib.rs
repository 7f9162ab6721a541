//! Proves run-time checks unnecessary.
//!
//! One pass over each function follows its values as terms with bounds, which settles the easy
//! checks. Each of the others becomes a small [`Question`] for a [`Solver`].

mod assume;
mod float;
mod flow;
mod loops;
mod merge;
mod operation;
mod outcome;
mod path;
mod prove;
mod question;
mod range;
mod sample;
mod term;
mod worker;

pub use outcome::{Outcome, Tally};
pub use prove::{Answer, Solver, Verdict, prove, prove_by_intervals, verify};
pub use question::Question;
pub use range::Range;
pub use term::{Node, Term};
pub use worker::{receive, send, switched_off, worker};
