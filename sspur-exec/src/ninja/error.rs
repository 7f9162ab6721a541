//! Why a Ninja file could not be read or built. A command that fails is an outcome instead.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}:{line}:{column}: {message}", file.display())]
    Syntax {
        file: PathBuf,
        line: usize,
        column: usize,
        message: String,
    },
    #[error("in rule '{rule}', '{variable}' {problem}")]
    Expansion {
        rule: String,
        variable: &'static str,
        problem: &'static str,
    },
    #[error("unknown deps type '{kind}' for '{step}'; it is gcc or msvc")]
    UnknownDeps { kind: String, step: String },
    #[error("'{0}' has deps = gcc but no depfile")]
    NoDepfile(String),
    #[error("unknown target '{name}'{}", aside(", did you mean '", nearest, "'?"))]
    UnknownTarget {
        name: String,
        nearest: Option<String>,
    },
    #[error("nothing is made from '{0}'")]
    Unused(String),
    #[error(
        "'{path}'{} missing and no known rule to make it",
        aside(", needed by '", needed_by, "',")
    )]
    Missing {
        path: String,
        needed_by: Option<String>,
    },
    #[error("dependency cycle: {}", .0.join(" -> "))]
    Cycle(Vec<String>),
    #[error("{} is still dirty after being made {tries} times", file.display())]
    NeverCurrent { file: PathBuf, tries: usize },
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        action: &'static str,
        path: PathBuf,
        cause: io::Error,
    },
    #[error("cannot run commands: {0}")]
    Dispatch(io::Error),
}

fn aside(before: &str, text: &Option<String>, after: &str) -> String {
    let text = text.as_ref();
    text.map_or_else(String::new, |text| format!("{before}{text}{after}"))
}

impl Error {
    /// Whether a folder or file may not be written.
    pub(super) fn is_refusal(&self) -> bool {
        use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
        matches!(self, Self::Io { cause, .. } if matches!(cause.kind(), PermissionDenied | ReadOnlyFilesystem))
    }

    pub(super) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io {
            action,
            path: path.to_owned(),
            cause,
        }
    }
}
