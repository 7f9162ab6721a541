//! Source text to a syntax tree, and the diagnostics that point into that text.
//!
//! The lexer yields tokens and decides which line breaks count; the parser descends over them
//! without going back, short of a type or a pattern. A tree at the limits below needs a stack of
//! a few hundred megabytes to walk or to drop.

#![forbid(unsafe_code)]
// A diagnostic is returned once per file, so its size does not matter.
#![allow(clippy::result_large_err)]

pub mod ast;
mod declarations;
pub mod describe;
mod diagnostic;
mod lexer;
mod parser;
mod precedence;
pub mod print;
mod span;

pub use declarations::{Declaration, Declarations, Namespace};
pub use diagnostic::{
    ContractEdit, Diagnostic, Excerpt, Fix, Label, Located, Place, Severity, counted,
};
pub use span::{LineIndex, Span};

use parser::Parser;

/// How deep expressions, statements, types and patterns may lie inside one another.
pub const MAX_NESTING: u32 = 1_000;
/// How many operators, member accesses, calls and `else if`s may be chained, in all, between a
/// definition and any one part of it.
pub const MAX_CHAIN: u32 = 100_000;
/// The longest source, in bytes.
pub const MAX_SOURCE: usize = 1 << 30;

/// The code for input past one of the limits.
const LIMIT: &str = "E_LIMIT";

/// Boxed, so that a successful return stays small.
type Parsed<T> = Result<T, Box<Diagnostic>>;

fn error(code: &'static str, span: Span, msg: impl Into<String>) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(code, span, msg))
}

fn parse_all<'a, T>(
    source: &'a str,
    rule: fn(&mut Parser<'a>) -> Parsed<T>,
) -> Result<T, Diagnostic> {
    lexer::lex(source)
        .and_then(|lexed| Parser::new(lexed).whole(rule))
        .map_err(|boxed| *boxed)
}

/// Parses a file, or reports its first syntax error.
pub fn parse(source: &str) -> Result<ast::File, Diagnostic> {
    parse_all(source, Parser::file)
}

/// Parses a function header with no `fn`, whose name may be a reserved word.
pub fn parse_header(source: &str) -> Result<ast::Header, Diagnostic> {
    parse_all(source, Parser::bare_header)
}

/// Parses one type.
pub fn parse_type(source: &str) -> Result<ast::Type, Diagnostic> {
    parse_all(source, Parser::ty)
}
