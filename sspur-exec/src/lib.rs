//! Runs any build graph within core and memory budgets.

pub mod depfile;
