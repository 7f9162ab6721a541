//! Tokens, and the text that they point into.

use crate::Span;
use crate::parser::Fragment;
use smol_str::SmolStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Kind {
    Name, Underscore, Int, Float, Str, Interpolated,
    // Reserved words. `&&` and `||` are `And` and `Or`.
    And, Catch, Do, Else, False, Fn, For, Handle, If, In, Match, Not, Or, Par, Raise, Return,
    Test, Then, True, Type, Var, While, With, Where,
    LParen, RParen, LBracket, RBracket, LBrace, RBrace,
    Ellipsis, Assign, EqEq, NotEq, LessEq, GreaterEq, Arrow, FatArrow, StarStar, DotDot,
    Comma, Colon, Dot, Eq, Less, Greater, Plus, Minus, Star, Slash, Percent,
    Pipe, Bang, Question, Semicolon, Ampersand, At,
    /// `+=` and its kin.
    OpAssign,
    /// A line break.
    Break,
    End,
}

impl Kind {
    pub fn of_word(word: &str) -> Self {
        match word {
            "_" => Self::Underscore,
            "and" => Self::And,
            "catch" => Self::Catch,
            "do" => Self::Do,
            "else" => Self::Else,
            "false" => Self::False,
            "fn" => Self::Fn,
            "for" => Self::For,
            "handle" => Self::Handle,
            "if" => Self::If,
            "in" => Self::In,
            "match" => Self::Match,
            "not" => Self::Not,
            "or" => Self::Or,
            "par" => Self::Par,
            "raise" => Self::Raise,
            "return" => Self::Return,
            "test" => Self::Test,
            "then" => Self::Then,
            "true" => Self::True,
            "type" => Self::Type,
            "var" => Self::Var,
            "while" => Self::While,
            "with" => Self::With,
            "where" => Self::Where,
            _ => Self::Name,
        }
    }

    pub fn opens(self) -> bool {
        matches!(self, Self::LParen | Self::LBracket | Self::LBrace)
    }

    pub fn closes(self) -> bool {
        matches!(self, Self::RParen | Self::RBracket | Self::RBrace)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
    /// For a literal, its index in the table of literals of its kind. For an opening bracket, the
    /// index of the token that closes it, or of `End` if none does.
    pub link: u32,
    /// For a break and for the token after one, even a dropped one, the new line's indent.
    /// Otherwise 0.
    pub indent: u32,
}

/// Where lexed text lies in the file.
#[derive(Clone, Copy)]
pub enum Origin {
    Offset(u32),
    /// The text is a rewritten copy of this span, so offsets in it do not match the file. Every
    /// token gets the whole span.
    CopyOf(Span),
}

impl Origin {
    pub fn span(self, start: u32, end: u32) -> Span {
        match self {
            Self::Offset(base) => Span::new(base + start, base + end),
            Self::CopyOf(span) => span,
        }
    }
}

pub enum Piece {
    Text(SmolStr),
    Value(Fragment),
}

/// A file or an interpolation as tokens, the last of which is `End`.
pub struct Lexed<'a> {
    pub source: &'a str,
    pub origin: Origin,
    pub tokens: Vec<Token>,
    pub ints: Vec<i64>,
    pub floats: Vec<f64>,
    pub strings: Vec<SmolStr>,
    pub interpolations: Vec<Vec<Piece>>,
}

impl Token {
    pub fn text(self, source: &str) -> &str {
        &source[self.start as usize..self.end as usize]
    }
}
