//! Source text to a syntax tree.

#![forbid(unsafe_code)]
// A diagnostic is returned once per file, so its size does not matter.
#![allow(clippy::result_large_err)]

pub mod ast;
mod diagnostic;
pub mod print;
mod span;

pub use diagnostic::{ContractEdit, Diagnostic, Fix, Severity};
pub use span::{LineIndex, Span};

fn no_parser<T>(_: &str) -> Result<T, Diagnostic> {
    Err(Diagnostic::error(
        "E_UNSUPPORTED",
        Span::default(),
        "this build has no parser",
    ))
}

/// Parses a file, or reports its first syntax error.
pub fn parse(source: &str) -> Result<ast::File, Diagnostic> {
    no_parser(source)
}

/// Parses a function header with no `fn`, whose name may be a reserved word.
pub fn parse_header(source: &str) -> Result<ast::Header, Diagnostic> {
    no_parser(source)
}

/// Parses one type.
pub fn parse_type(source: &str) -> Result<ast::Type, Diagnostic> {
    no_parser(source)
}
