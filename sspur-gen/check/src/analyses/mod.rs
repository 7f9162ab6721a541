//! Checks that read types and trees which are already known, and infer nothing.

pub(crate) mod contents;
pub(crate) mod coverage;
pub(crate) mod flow;
pub(crate) mod format_specs;
pub(crate) mod generic_calls;
pub(crate) mod rule_table;
pub(crate) mod tables;
pub(crate) mod unused;
