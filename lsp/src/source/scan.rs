//! Splits any text into tokens. Unlike the compiler's lexer it never fails, keeps comments, splits
//! `geo.Point` at its dot, and goes inside the interpolations of strings.

use sspur_syntax::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A name or a keyword.
    Word,
    Number,
    /// A string, or a part of one between interpolations.
    Str,
    Comment,
    Punctuation,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
}

/// The tokens of a text.
pub struct Tokens<'a> {
    pub source: &'a str,
    pub list: &'a [Token],
}

/// A string or a bracket that has not been closed yet.
#[derive(Clone, Copy)]
pub struct Open {
    pub closer: &'static str,
    pub at: u32,
}

pub struct Scanned {
    pub tokens: Vec<Token>,
    /// What is still open at the end, the outermost first.
    pub open: Vec<Open>,
}

#[rustfmt::skip]
pub const RESERVED: [&str; 24] = [
    "and", "catch", "do", "else", "false", "fn", "for", "handle", "if", "in", "match", "not", "or",
    "par", "raise", "return", "test", "then", "true", "type", "var", "while", "with", "where",
];

/// The words that can start a definition.
pub const DEFINING: [&str; 10] = [
    "fn", "type", "pub", "test", "use", "rule", "effect", "trait", "impl", "extern",
];

#[rustfmt::skip]
const PAIRS: [&str; 16] = [
    "..", ":=", "==", "!=", "<=", ">=", "->", "=>", "**", "&&", "||", "+=", "-=", "*=", "/=", "%=",
];

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl Open {
    pub fn is_string(self) -> bool {
        self.closer.ends_with(['"', '\''])
    }
}

/// Scans text that may not parse, guessing which braces in strings start an interpolation.
pub fn scan(source: &str) -> Scanned {
    let next = |at: usize| source.as_bytes().get(at + 1).copied().unwrap_or(0);
    scan_with(source, &|at| {
        is_word_byte(next(at)) || matches!(next(at), b'(' | b'[')
    })
}

/// `interpolates` is asked about the offset of each `{` in a string.
pub fn scan_with(source: &str, interpolates: &dyn Fn(usize) -> bool) -> Scanned {
    let bytes = source.as_bytes();
    let (mut tokens, mut open) = (Vec::<Token>::new(), Vec::<Open>::new());
    // How many brackets were open outside the outermost string, which ends with its line at the latest.
    let mut outside = None;
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let (start, rest) = (at, &source[at..]);
        let mut push = |closer| {
            let at = start as u32;
            open.push(Open { closer, at });
        };
        let kind = match byte {
            b'\n' => {
                open.truncate(outside.take().unwrap_or(open.len()));
                None
            }
            b' ' | b'\t' | b'\r' => None,
            b'/' if rest.starts_with("//") && outside.is_none() => Some(Kind::Comment),
            b'"' | b'\'' | b'\\' if byte != b'\\' || rest.starts_with("\\\"") => {
                let quote = ["\"", "'", "\\\""]
                    .into_iter()
                    .find(|it| rest.starts_with(it));
                push(quote.unwrap_or_default());
                outside.get_or_insert(open.len() - 1);
                at += usize::from(byte == b'\\');
                Some(Kind::Str)
            }
            b'(' | b'[' | b'{' => {
                push([")", "]", "}"][usize::from(byte > b'(') + usize::from(byte > b'[')]);
                Some(Kind::Punctuation)
            }
            b')' | b']' | b'}' => {
                open.pop_if(|it| rest.starts_with(it.closer));
                Some(Kind::Punctuation)
            }
            b'0'..=b'9' => Some(Kind::Number),
            _ if is_word_byte(byte) => Some(Kind::Word),
            _ => Some(Kind::Punctuation),
        };
        let after_dot = source[..start].ends_with('.') && !source[..start].ends_with("..");
        at = match kind {
            Some(Kind::Comment) => start + rest.find(['\n', '\r']).unwrap_or(rest.len()),
            Some(Kind::Word) => word_end(bytes, start),
            Some(Kind::Number) if after_dot => word_end(bytes, start),
            Some(Kind::Number) => number_end(bytes, start),
            Some(Kind::Punctuation) if PAIRS.iter().any(|it| rest.starts_with(it)) => start + 2,
            _ => source.ceil_char_boundary(at + 1),
        };
        let Some(kind) = kind else { continue };
        let mut add = |kind, start: usize, end: usize| {
            let span = Span::new(start as u32, end as u32);
            tokens.extend((start < end).then_some(Token { kind, span }));
        };
        let Some(string) = open.last().copied().filter(|it| it.is_string()) else {
            add(kind, start, at);
            continue;
        };
        // A string has just begun, or an interpolation in it has ended.
        let from = if kind == Kind::Str { start } else { at };
        add(kind, start, from);
        at = text_end(bytes, at, string.closer, interpolates);
        if source[at..].starts_with(string.closer) {
            at += string.closer.len();
            open.pop();
            outside.take_if(|brackets| *brackets == open.len());
        }
        add(Kind::Str, from, at);
    }
    Scanned { tokens, open }
}

fn word_end(bytes: &[u8], from: usize) -> usize {
    from + (bytes[from..].iter().take_while(|it| is_word_byte(**it))).count()
}

fn number_end(bytes: &[u8], from: usize) -> usize {
    let mut end = word_end(bytes, from);
    for mark in [b'.', b'-'] {
        let fits = mark == b'.' || matches!(bytes[end - 1], b'e' | b'E');
        if fits && matches!(bytes[end..], [first, b'0'..=b'9', ..] if first == mark) {
            end = word_end(bytes, end + 1);
        }
    }
    end
}

/// Where a string's text stops: at its quote, an interpolation or the end of the line.
fn text_end(
    bytes: &[u8],
    mut at: usize,
    quote: &str,
    interpolates: &dyn Fn(usize) -> bool,
) -> usize {
    loop {
        match bytes[at..] {
            [] | [b'\n' | b'\r', ..] => return at,
            _ if bytes[at..].starts_with(quote.as_bytes()) => return at,
            [b'{', ..] if interpolates(at) => return at,
            [b'\\', b'u', b'{', ..] => at += 3,
            [b'\\', b' '..=b'~', ..] => at += 2,
            _ => at += 1,
        }
    }
}

impl Scanned {
    /// The text that would close all that is open.
    pub fn closers(&self) -> String {
        self.open.iter().rev().map(|it| it.closer).collect()
    }

    pub fn of<'a>(&'a self, source: &'a str) -> Tokens<'a> {
        let list = &self.tokens;
        Tokens { source, list }
    }
}

impl<'a> Tokens<'a> {
    /// The text of a token, which is empty outside the list.
    pub fn text(&self, index: usize) -> &'a str {
        (self.list.get(index)).map_or("", |token| &self.source[token.span.range()])
    }

    /// The text of the token that comes `steps` before this one.
    pub fn before(&self, index: usize, steps: usize) -> &'a str {
        self.text(index.wrapping_sub(steps))
    }

    pub fn is_word(&self, index: usize) -> bool {
        self.list.get(index).is_some_and(|it| it.kind == Kind::Word)
    }

    /// The first token that starts at `offset` or later.
    pub fn from(&self, offset: u32) -> usize {
        self.list.partition_point(|token| token.span.start < offset)
    }

    pub fn within(&self, span: Span) -> std::ops::Range<usize> {
        self.from(span.start)..self.from(span.end)
    }

    /// The bracket that pairs with the one at `index`.
    pub fn partner(&self, mut index: usize) -> Option<usize> {
        let step = nesting(self.text(index));
        let mut depth = step;
        while depth != 0 {
            index = index
                .checked_add_signed(step)
                .filter(|it| *it < self.list.len())?;
            depth += nesting(self.text(index));
        }
        Some(index)
    }

    /// The parts between the commas of the bracket that opens at `opener`, as far as `end`.
    pub fn elements(&self, opener: usize, end: usize) -> Vec<std::ops::Range<usize>> {
        let (mut parts, mut start, mut depth) = (Vec::new(), opener + 1, 0);
        for index in opener + 1..end {
            depth += nesting(self.text(index));
            if depth == 0 && self.text(index) == "," {
                parts.push(start..index);
                start = index + 1;
            }
        }
        parts.push(start..end);
        parts
    }

    /// Whether the word at `index` stands in a row, such as `! log, fail[E]`.
    pub fn is_in_row(&self, mut index: usize) -> bool {
        if self.text(index + 1) == ":" {
            return false;
        }
        // No row is long, and the limit keeps a long list of names from being walked for each.
        for _ in 0..64 {
            index = match self.before(index, 1) {
                "!" => {
                    let after_type = index >= 2 && self.is_word(index - 2)
                        || matches!(self.before(index, 2), ")" | "]");
                    return after_type
                        && self.source[self.list[index - 1].span.end as usize..].starts_with(' ');
                }
                "," if self.before(index, 2) == "]" => match self.partner(index - 2) {
                    Some(opener @ 1..) => opener - 1,
                    _ => return false,
                },
                "," | "." if index >= 2 && self.is_word(index - 2) => index - 2,
                _ => return false,
            };
        }
        false
    }
}

/// 1 for an opening bracket, and -1 for a closing one.
pub fn nesting(token: &str) -> isize {
    match token {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(source: &str) -> String {
        let scanned = scan(source);
        let texts = (0..scanned.tokens.len()).map(|at| scanned.of(source).text(at));
        Vec::from_iter(texts).join("|") + " # " + &scanned.closers()
    }

    #[test]
    fn names_inside_interpolations_are_tokens() {
        assert_eq!(
            split(r#""é {f("x")}\{a}" // c"#),
            r#""é |{|f|(|"x"|)|}|\{a}"|// c # "#
        );
        assert_eq!(split(r#""{f(\"x\", y)}""#), r#""|{|f|(|\"x\"|,|y|)|}|" # "#);
        assert_eq!(split("1..2.5e-3 p.0.1"), "1|..|2.5e-3|p|.|0|.|1 # ");
    }

    #[test]
    fn an_open_string_ends_with_its_line_and_an_open_bracket_does_not() {
        assert_eq!(split("f([\"{a"), "f|(|[|\"|{|a # }\"])");
        assert_eq!(split("f(\"{a\nb"), "f|(|\"|{|a|b # )");
    }
}
