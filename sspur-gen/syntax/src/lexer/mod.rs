//! Splits text into tokens.

mod layout;
mod string;
mod token;

pub use string::is_plain_text;
pub use token::{Kind, Lexed, Origin, Piece, Token};

use crate::{Diagnostic, LIMIT, MAX_SOURCE, Parsed, Span, error, span};
use sspur_counters::count;
use std::cell::Cell;
use std::collections::HashSet;

const TAB_WIDTH: u32 = 4;

pub fn lex(source: &str, origin: Origin) -> Parsed<Lexed<'_>> {
    if source.len() > MAX_SOURCE {
        let msg = format!("the file is longer than {MAX_SOURCE} bytes");
        return Err(error(LIMIT, Span::default(), msg));
    }
    let allowance = Cell::new(string::lookahead_allowance(source));
    let mut lexer = Lexer::new(source, origin, 0, &allowance);
    lexer.at = span::text_start(source);
    lexer.run()
}

struct Lexer<'a, 'b> {
    out: Lexed<'a>,
    at: usize,
    /// The indent of the line that the next token starts, if it starts one.
    line_start: Option<u32>,
    /// How many interpolations enclose this text.
    depth: u32,
    /// How many more bytes the file's strings may look ahead over.
    allowance: &'b Cell<usize>,
    /// Braces that an earlier search passed and found no partner for.
    unmatched: HashSet<usize>,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl<'a, 'b> Lexer<'a, 'b> {
    fn new(source: &'a str, origin: Origin, depth: u32, allowance: &'b Cell<usize>) -> Self {
        let out = Lexed {
            source,
            origin,
            tokens: Vec::with_capacity(source.len() / 3 + 2),
            ints: Vec::new(),
            floats: Vec::new(),
            strings: Vec::new(),
            interpolations: Vec::new(),
        };
        Self {
            out,
            at: 0,
            line_start: None,
            depth,
            allowance,
            unmatched: HashSet::new(),
        }
    }

    fn run(mut self) -> Parsed<Lexed<'a>> {
        let source = self.out.source;
        self.start_line();
        while let Some(&byte) = source.as_bytes().get(self.at) {
            match byte {
                b' ' | b'\t' | b'\r' => self.at += 1,
                b'\n' => {
                    self.at += 1;
                    self.start_line();
                }
                b'/' if self.byte(self.at + 1) == b'/' => {
                    self.at = source[self.at..]
                        .find('\n')
                        .map_or(source.len(), |n| self.at + n);
                }
                b'0'..=b'9' => self.number()?,
                b'"' | b'\'' => self.string(byte)?,
                _ if is_word_byte(byte) => self.word(),
                _ => self.punctuation()?,
            }
        }
        self.line_start = None;
        self.at = self.out.tokens.last().map_or(0, |last| last.end as usize);
        self.push(Kind::End, self.at, 0);
        count!("syntax.tokens", self.out.tokens.len());
        layout::apply(source, &mut self.out.tokens);
        Ok(self.out)
    }

    /// The byte at `at`, or NUL past the end.
    fn byte(&self, at: usize) -> u8 {
        self.out.source.as_bytes().get(at).copied().unwrap_or(0)
    }

    fn skip_while(&self, mut at: usize, wanted: impl Fn(u8) -> bool) -> usize {
        while wanted(self.byte(at)) {
            at += 1;
        }
        at
    }

    fn span(&self, start: usize, end: usize) -> Span {
        self.out.origin.span(start as u32, end as u32)
    }

    fn error(&self, code: &'static str, end: usize, msg: impl Into<String>) -> Box<Diagnostic> {
        error(code, self.span(self.at, end), msg)
    }

    fn start_line(&mut self) {
        let mut indent: u32 = 0;
        loop {
            match self.byte(self.at) {
                b' ' => indent = indent.saturating_add(1),
                b'\t' => indent = indent.saturating_add(TAB_WIDTH),
                _ => break,
            }
            self.at += 1;
        }
        self.line_start = Some(indent);
    }

    /// Adds the token that runs from here to `end`, after a break if it starts a line.
    fn push(&mut self, kind: Kind, end: usize, link: usize) {
        let line_start = self.line_start.take();
        let indent = line_start.unwrap_or(0);
        if let (Some(_), Some(&Token { end, .. })) = (line_start, self.out.tokens.last()) {
            self.out.tokens.push(Token {
                kind: Kind::Break,
                start: end,
                end,
                link: 0,
                indent,
            });
        }
        self.out.tokens.push(Token {
            kind,
            start: self.at as u32,
            end: end as u32,
            link: link as u32,
            indent,
        });
        self.at = end;
    }

    fn after_dot(&self) -> bool {
        self.line_start.is_none() && self.out.tokens.last().is_some_and(|t| t.kind == Kind::Dot)
    }

    fn word(&mut self) {
        let end = self.skip_while(self.at, is_word_byte);
        if self.after_dot() {
            return self.push(Kind::Name, end, 0);
        }
        match Kind::of_word(&self.out.source[self.at..end]) {
            Kind::Name if !self.byte(self.at).is_ascii_uppercase() => {
                self.push(Kind::Name, self.qualified_end(end).unwrap_or(end), 0);
            }
            kind => self.push(kind, end, 0),
        }
    }

    /// The end of the `(.lower)*.Upper` that starts at `at`.
    fn qualified_end(&self, mut at: usize) -> Option<usize> {
        while self.byte(at) == b'.' {
            let first = self.byte(at + 1);
            if !first.is_ascii_alphabetic() && first != b'_' {
                break;
            }
            at = self.skip_while(at + 1, is_word_byte);
            if first.is_ascii_uppercase() {
                return Some(at);
            }
        }
        None
    }

    fn number(&mut self) -> Parsed<()> {
        let hex = self.out.source[self.at..].starts_with("0x")
            && self.byte(self.at + 2).is_ascii_hexdigit();
        let digits = |from| self.skip_while(from, |b| b.is_ascii_digit() || b == b'_');
        let whole_end = match hex {
            true => self.skip_while(self.at + 2, |b| b.is_ascii_hexdigit() || b == b'_'),
            false => digits(self.at),
        };
        let mut end = whole_end;
        if !hex && !self.after_dot() {
            if self.byte(end) == b'.' && self.byte(end + 1).is_ascii_digit() {
                end = digits(end + 1);
            }
            let exponent = end + 1 + usize::from(self.byte(end + 1) == b'-');
            if matches!(self.byte(end), b'e' | b'E') && self.byte(exponent).is_ascii_digit() {
                end = digits(exponent);
            }
        }
        let word_end = self.skip_while(end, is_word_byte);
        let text = &self.out.source[self.at..word_end];
        let bad = |problem| {
            self.error(
                "E_LEX_NUMBER",
                word_end,
                format!("the number '{text}' is {problem}"),
            )
        };
        if word_end > end {
            return Err(bad("malformed"));
        }
        if end > whole_end {
            let value = text
                .replace('_', "")
                .parse()
                .map_err(|_| bad("malformed"))?;
            self.out.floats.push(value);
            self.push(Kind::Float, end, self.out.floats.len() - 1);
        } else {
            let (text, radix) = if hex { (&text[2..], 16) } else { (text, 10) };
            let value = (text.chars().filter_map(|c| c.to_digit(radix)))
                .try_fold(0i64, |n, digit| {
                    n.checked_mul(radix.into())?.checked_add(digit.into())
                })
                .ok_or_else(|| bad("too big for an Int"))?;
            self.out.ints.push(value);
            self.push(Kind::Int, end, self.out.ints.len() - 1);
        }
        Ok(())
    }

    fn punctuation(&mut self) -> Parsed<()> {
        let (kind, width) = match (self.byte(self.at), self.byte(self.at + 1)) {
            (b'.', b'.') if self.byte(self.at + 2) == b'.' => (Kind::Ellipsis, 3),
            (b'.', b'.') => (Kind::DotDot, 2),
            (b':', b'=') => (Kind::Assign, 2),
            (b'=', b'=') => (Kind::EqEq, 2),
            (b'!', b'=') => (Kind::NotEq, 2),
            (b'<', b'=') => (Kind::LessEq, 2),
            (b'>', b'=') => (Kind::GreaterEq, 2),
            (b'-', b'>') => (Kind::Arrow, 2),
            (b'=', b'>') => (Kind::FatArrow, 2),
            (b'*', b'*') => (Kind::StarStar, 2),
            (b'&', b'&') => (Kind::And, 2),
            (b'|', b'|') => (Kind::Or, 2),
            (b'+' | b'-' | b'*' | b'/' | b'%', b'=') => (Kind::OpAssign, 2),
            (b'(', _) => (Kind::LParen, 1),
            (b')', _) => (Kind::RParen, 1),
            (b'[', _) => (Kind::LBracket, 1),
            (b']', _) => (Kind::RBracket, 1),
            (b'{', _) => (Kind::LBrace, 1),
            (b'}', _) => (Kind::RBrace, 1),
            (b',', _) => (Kind::Comma, 1),
            (b':', _) => (Kind::Colon, 1),
            (b'.', _) => (Kind::Dot, 1),
            (b'=', _) => (Kind::Eq, 1),
            (b'<', _) => (Kind::Less, 1),
            (b'>', _) => (Kind::Greater, 1),
            (b'+', _) => (Kind::Plus, 1),
            (b'-', _) => (Kind::Minus, 1),
            (b'*', _) => (Kind::Star, 1),
            (b'/', _) => (Kind::Slash, 1),
            (b'%', _) => (Kind::Percent, 1),
            (b'|', _) => (Kind::Pipe, 1),
            (b'!', _) => (Kind::Bang, 1),
            (b'?', _) => (Kind::Question, 1),
            (b';', _) => (Kind::Semicolon, 1),
            (b'&', _) => (Kind::Ampersand, 1),
            (b'@', _) => (Kind::At, 1),
            _ => return Err(self.stray_character()),
        };
        self.push(kind, self.at + width, 0);
        Ok(())
    }

    fn stray_character(&self) -> Box<Diagnostic> {
        let found = self.out.source[self.at..]
            .chars()
            .next()
            .unwrap_or_default();
        if found == '#' && self.byte(self.at + 1).is_ascii_alphanumeric() {
            let end = self.skip_while(self.at + 1, is_word_byte);
            return self.error(
                "E_UNSUPPORTED",
                end,
                "'#name' is reserved, and not supported",
            );
        }
        let msg = format!("unexpected character {found:?}");
        let mut error = self.error("E_LEX_CHAR", self.at + found.len_utf8(), msg);
        if found == '#' {
            error.hint("a comment starts with '//'");
        }
        error
    }
}
