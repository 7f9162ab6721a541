//! Functions from graph to graph, one to a file.

pub mod batch;
pub mod cache;
