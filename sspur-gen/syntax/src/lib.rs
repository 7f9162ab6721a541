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

use lexer::{Kind, Origin};
use parser::Parser;

/// How deep expressions, statements, types and patterns may lie inside one another.
pub const MAX_NESTING: u32 = 1_000;
/// How many operators, member accesses, calls and `else if`s may be chained, in all, between a
/// definition and any one part of it.
pub const MAX_CHAIN: u32 = 100_000;
/// The longest source, in bytes.
pub const MAX_SOURCE: usize = 1 << 30;

/// How a comment starts that silences a warning.
pub const ALLOW: &str = "// allow ";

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
    lexer::lex(source, Origin::Offset(0))
        .and_then(|lexed| Parser::new(lexed).whole(rule))
        .map_err(|boxed| *boxed)
}

/// The text of a source file.
pub fn decode(bytes: &[u8]) -> Result<&str, Diagnostic> {
    std::str::from_utf8(bytes).map_err(|error| {
        let offset = error.valid_up_to() as u32;
        let message = format!("invalid UTF-8 at byte offset {offset}");
        Diagnostic::error("E_LEX_CHAR", Span::new(offset, offset + 1), message)
            .with_hint("save the file as UTF-8")
    })
}

/// Parses a file, or reports its first syntax error.
pub fn parse(source: &str) -> Result<ast::File, Diagnostic> {
    parse_all(source, Parser::file)
}

/// Parses a file to a tree that keeps nothing of its layout: no position, and no block around a lone
/// expression. Two texts are the same program if these trees are equal.
pub fn parse_without_layout(source: &str) -> Result<ast::File, Diagnostic> {
    lexer::lex(source, Origin::CopyOf(Span::default()))
        .and_then(|lexed| Parser::new(lexed).without_layout().whole(Parser::file))
        .map_err(|boxed| *boxed)
}

/// Where the tokens of a file are. Between them lie only blanks and comments.
pub fn token_spans(source: &str) -> Result<Vec<Span>, Diagnostic> {
    let tokens = lexer::lex(source, Origin::Offset(0))
        .map_err(|it| *it)?
        .tokens;
    let written = (tokens.iter()).filter(|token| !matches!(token.kind, Kind::Break | Kind::End));
    Ok(written.map(|it| Span::new(it.start, it.end)).collect())
}

/// Parses a function header with no `fn`, whose name may be a reserved word.
pub fn parse_header(source: &str) -> Result<ast::Header, Diagnostic> {
    parse_all(source, Parser::bare_header)
}

/// Parses one type.
pub fn parse_type(source: &str) -> Result<ast::Type, Diagnostic> {
    parse_all(source, Parser::ty)
}
