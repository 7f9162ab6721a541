//! Why a build could not be attempted. A command that fails is in the report instead.

use crate::tool::ToolError;
use sspur_graph::{GraphError, Text};
use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Graph(#[from] GraphError),
    #[error("input `{path}` of `{node}` is missing, and no node produces it")]
    MissingInput { path: Text, node: Text },
    #[error(
        "input `{path}` of `{node}` is not a regular file; list the files that the command reads"
    )]
    NotAFile { path: Text, node: Text },
    #[error("cannot read input `{path}` of `{node}`: {cause}")]
    UnreadableInput {
        path: Text,
        node: Text,
        cause: io::Error,
    },
    #[error(transparent)]
    Tool(#[from] ToolError),
    #[error("cannot build in {}: {}", .0.display(), .1)]
    Folder(PathBuf, io::Error),
    #[error("cannot remove {}: {cause}", path.display())]
    Remove { path: PathBuf, cause: io::Error },
    #[error("cannot run commands: {0}")]
    Dispatch(io::Error),
}
