//! String literals: escapes, and deciding which braces interpolate.
//!
//! Where a string ends depends on whether the text between its braces is an expression, so that
//! text is parsed here, and the tree travels to the parser with the token.

use super::{Kind, Lexer, Origin, Piece, is_word_byte};
use crate::ast::{Expr, ExprKind, UnaryOp};
use crate::parser::{self, Fragment, Parser};
use crate::{LIMIT, MAX_NESTING, Parsed, error};
use sspur_counters::count;

/// How many bytes the strings of a file may look ahead over, in all. When a `{` turns out to be
/// plain text, what follows it is read again. Ordinary strings are read only a few times, and this
/// limit keeps the time linear for any others.
pub fn lookahead_allowance(source: &str) -> usize {
    source.len().saturating_mul(32).saturating_add(1 << 23)
}

enum Group {
    /// The `{` alone is text.
    Brace,
    /// Everything up to the `}` at this offset is text.
    Text(usize),
    Value(Fragment, usize),
}

impl Lexer<'_, '_> {
    pub(super) fn string(&mut self, quote: u8) -> Parsed<()> {
        let source = self.out.source;
        let mut pieces = Vec::new();
        let mut text = String::new();
        let mut at = self.at + 1;
        loop {
            let special = |b: u8| b == quote || matches!(b, b'\\' | b'{' | b'\n');
            let run = source[at..]
                .bytes()
                .position(special)
                .unwrap_or(source.len() - at);
            text.push_str(&source[at..at + run]);
            at += run;
            match self.byte(at) {
                b'\\' => {
                    let (escaped, width) =
                        escape(&source[at..]).ok_or_else(|| self.bad_escape(at))?;
                    text.push(escaped);
                    at += width;
                }
                b'{' => match self.group(at, quote)? {
                    Group::Brace => {
                        text.push('{');
                        at += 1;
                    }
                    Group::Text(close) => {
                        push_leniently(&mut text, &source[at..=close]);
                        at = close + 1;
                    }
                    Group::Value(fragment, close) => {
                        end_text(&mut pieces, &mut text);
                        pieces.push(Piece::Value(fragment));
                        at = close + 1;
                    }
                },
                byte if byte == quote => break,
                _ => {
                    return Err(self.error(
                        "E_LEX_STRING",
                        at,
                        "this string is not closed on its line",
                    ));
                }
            }
        }
        if pieces.is_empty() {
            self.out.strings.push(text.into());
            self.push(Kind::Str, at + 1, self.out.strings.len() - 1);
        } else {
            end_text(&mut pieces, &mut text);
            self.out.interpolations.push(pieces);
            self.push(
                Kind::Interpolated,
                at + 1,
                self.out.interpolations.len() - 1,
            );
        }
        Ok(())
    }

    fn bad_escape(&self, at: usize) -> Box<crate::Diagnostic> {
        let next = self.out.source[at + 1..]
            .chars()
            .next()
            .filter(|c| !c.is_control());
        let span = self.span(at, at + 1 + next.map_or(0, char::len_utf8));
        let mut error = error(
            "E_LEX_ESCAPE",
            span,
            format!("bad escape '\\{}'", String::from_iter(next)),
        );
        error.hint(r#"the escapes are \n \r \t \\ \" \' \{ \} and \u{HEX}"#);
        error
    }

    fn spend(&self, bytes: usize) -> Parsed<()> {
        count!("syntax.lookahead", bytes);
        let left = self.allowance.get().checked_sub(bytes).ok_or_else(|| {
            let msg =
                "too many braces in strings could start an interpolation; write text as '\\{'";
            self.error(LIMIT, self.at + 1, msg)
        })?;
        self.allowance.set(left);
        Ok(())
    }

    fn group(&mut self, open: usize, quote: u8) -> Parsed<Group> {
        let Some(close) = self.matching_brace(open)? else {
            return Ok(Group::Brace);
        };
        let content = &self.out.source[open + 1..close];
        Ok(match self.interpolation(open + 1, close)? {
            Some(fragment) => Group::Value(fragment, close),
            None if holds_unescaped(content, quote) => Group::Brace,
            None => Group::Text(close),
        })
    }

    fn matching_brace(&mut self, open: usize) -> Parsed<Option<usize>> {
        if self.unmatched.contains(&open) {
            return Ok(None);
        }
        let bytes = self.out.source.as_bytes();
        let mut inner = Vec::new();
        // What ends the nested literal that the search is in: `"`, `'` or `\"`.
        let mut literal: Option<&[u8]> = None;
        let mut at = open + 1;
        while bytes.get(at).is_some_and(|&b| b != b'\n') {
            let escaped = bytes[at] == b'\\' && bytes.get(at + 1).is_some_and(|&b| b != b'\n');
            let unit = &bytes[at..at + 1 + usize::from(escaped)];
            match (literal, unit) {
                (Some(closer), _) if closer == unit => literal = None,
                (None, b"\"" | b"'" | b"\\\"") => literal = Some(unit),
                (None, b"{") => inner.push(at),
                (None, b"}") if inner.pop().is_none() => {
                    self.spend(at - open)?;
                    return Ok(Some(at));
                }
                _ => {}
            }
            at += unit.len();
        }
        self.spend(at - open)?;
        self.unmatched.extend(inner);
        Ok(None)
    }

    /// The expression between two braces, if they interpolate.
    fn interpolation(&self, start: usize, end: usize) -> Parsed<Option<Fragment>> {
        let written = &self.out.source[start..end];
        if matches!(written.trim_start().bytes().next(), None | Some(b'{')) {
            return Ok(None);
        }
        let span = self.span(start, end);
        if self.depth >= MAX_NESTING {
            return Err(parser::too_deep(span));
        }
        let unescaped = (written.contains("\\\"") && !holds_unescaped(written, b'"'))
            .then(|| written.replace("\\\"", "\""));
        let origin = match (self.out.origin, &unescaped) {
            (Origin::Offset(_), None) => Origin::Offset(span.start),
            _ => Origin::CopyOf(span),
        };
        let content = unescaped.as_deref().unwrap_or(written);
        let lexed = Lexer::new(content, origin, self.depth + 1, self.allowance).run();
        let parsed = lexed.and_then(|lexed| {
            let tokens = &lexed.tokens;
            // `{http://host}` and `{a//b}` hold no comment.
            let complete = content[tokens[tokens.len() - 1].end as usize..]
                .trim()
                .is_empty();
            let grouped = tokens
                .iter()
                .take(2)
                .any(|token| token.kind == Kind::LParen);
            let fragment = Parser::new(lexed).whole(Parser::fragment)?;
            Ok(
                (complete && (grouped || !is_plain_text(&fragment.expr, content)))
                    .then_some(fragment),
            )
        });
        match parsed {
            Err(error) if error.code != LIMIT => Ok(None),
            parsed => parsed,
        }
    }
}

/// Whether `content` parses only by accident, as in `"z{2}"` and `"{" + "}"`.
pub fn is_plain_text(expr: &Expr, content: &str) -> bool {
    let is_number = |expr: &Expr| matches!(expr.kind, ExprKind::Int(_) | ExprKind::Float(_));
    match &expr.kind {
        ExprKind::Unary(UnaryOp::Neg, operand) => is_number(operand),
        ExprKind::Str(_) => could_follow_a_string(content.trim_start()[1..].trim_start()),
        _ => is_number(expr),
    }
}

fn could_follow_a_string(rest: &str) -> bool {
    let word = &rest[..rest.bytes().take_while(|&b| is_word_byte(b)).count()];
    rest.starts_with(|c| ")]},.+-*/%=!<>&|;:[".contains(c))
        || matches!(
            word,
            "and" | "or" | "is" | "with" | "then" | "else" | "do" | "in"
        )
}

fn holds_unescaped(text: &str, quote: u8) -> bool {
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        if byte == quote {
            return true;
        } else if byte == b'\\' {
            bytes.next();
        }
    }
    false
}

fn end_text(pieces: &mut Vec<Piece>, text: &mut String) {
    if !text.is_empty() {
        pieces.push(Piece::Text(text.as_str().into()));
        text.clear();
    }
}

/// The character that the escape at the start of `text` stands for, and the escape's length.
fn escape(text: &str) -> Option<(char, usize)> {
    let simple = match text.as_bytes().get(1)? {
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        &same @ (b'\\' | b'"' | b'\'' | b'{' | b'}') => same.into(),
        _ => {
            let rest = text.strip_prefix("\\u{")?;
            let (digits, after) = rest.split_at(
                rest.bytes()
                    .take(6)
                    .take_while(u8::is_ascii_hexdigit)
                    .count(),
            );
            let scalar = char::from_u32(u32::from_str_radix(digits, 16).ok()?)?;
            return after.starts_with('}').then_some((scalar, digits.len() + 4));
        }
    };
    Some((simple, 2))
}

/// Applies the escapes that are known, and leaves the others as written.
fn push_leniently(text: &mut String, mut rest: &str) {
    while let Some(at) = rest.find('\\') {
        let (escaped, width) = escape(&rest[at..]).unwrap_or(('\\', 1));
        text.push_str(&rest[..at]);
        text.push(escaped);
        rest = &rest[at + width..];
    }
    text.push_str(rest);
}
