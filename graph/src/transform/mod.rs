//! Functions from graph to graph, one to a file.

pub mod batch;
pub mod cache;
pub mod group;
pub mod isolate;
pub mod narrow;
pub mod reach;
pub mod tier;
