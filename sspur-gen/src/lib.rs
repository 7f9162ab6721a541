//! The front stage: packages in, graph out. [`build`] follows one build from end to end.

mod blueprint;
mod depfile;
pub mod deps;
mod error;
mod externs;
mod files;
pub mod front;
mod library;
pub mod node_commands;
mod nodes;
mod notice;
mod observed;
mod outputs;
pub mod packages;
mod pipeline;
mod product;
mod profiling;
mod project;
mod request;
mod session;
mod shortcut;
mod stack;
pub mod suite;
mod tools;
pub mod verify;
mod work_folder;

pub use depfile::write_depfile;
pub use error::Error;
pub use files::{replace, replace_if_changed};
pub use notice::Notice;
pub use outputs::{refuse_all_but_json, write_output};
pub use pipeline::{
    Emitted, ExportFormat, ExportRequest, Stage, Staged, build, emit, export, stage, survey,
};
pub use product::{Built, Product, Program, TestCase};
pub use request::{Goal, Options, Request};
pub use session::{Notify, Session};
