//! Black-box tests of the `sspur` binary, a module for each behaviour.

mod bad_input;
mod commands;
mod conformance;
mod deps;
mod differential;
mod docs;
mod explaining;
mod externs;
mod flags;
mod incremental;
mod insights;
mod language;
mod library;
mod order;
mod packages;
mod pages;
mod random_steps;
mod reproducible;
mod runtime;
mod sandbox;
mod saved;
mod scale;
mod shortcut;
mod streams;
mod test_command;
mod verify;
