//! The commands that run a program which they have just built.

mod doctor;
pub mod tests;
pub mod verify;

pub use doctor::try_tools;
