//! Drops the line breaks that are not significant, and pairs the brackets.

use super::{Kind, Token};

/// The file, or the inside of one bracket.
#[derive(Default)]
struct Level {
    /// Where the bracket is among the kept tokens; `None` for the file.
    opener: Option<usize>,
    /// The margin of the indented region, while one is open.
    margin: Option<u32>,
    /// The indent of the line on which the current statement began.
    statement: u32,
}

pub fn apply(source: &str, tokens: &mut Vec<Token>) {
    let mut outer = Vec::new();
    let mut level = Level {
        statement: tokens[0].indent,
        ..Level::default()
    };
    let mut kept = 0;
    for at in 0..tokens.len() {
        let token = tokens[at];
        if token.kind == Kind::Break {
            if !level.keeps(source, &tokens[..kept], &tokens[at + 1..]) {
                continue;
            }
            level.statement = token.indent;
        } else if token.kind.opens() {
            let inner = Level {
                opener: Some(kept),
                ..Level::default()
            };
            outer.push(std::mem::replace(&mut level, inner));
        } else if let (true, Some(opener)) = (token.kind.closes(), level.opener) {
            tokens[opener].link = kept as u32;
            level = outer.pop().unwrap_or_default();
        }
        tokens[kept] = token;
        kept += 1;
    }
    tokens.truncate(kept);
    for unclosed in outer
        .iter()
        .chain([&level])
        .filter_map(|level| level.opener)
    {
        tokens[unclosed].link = kept as u32 - 1;
    }
}

impl Level {
    /// Whether the break between `before` and `after`, neither of them empty, is significant.
    fn keeps(&mut self, source: &str, before: &[Token], after: &[Token]) -> bool {
        let (last, next) = (before[before.len() - 1], after[0]);
        let second_last = before.len().checked_sub(2).map(|at| before[at].kind);
        let dangling_is = last.text(source) == "is" && second_last.is_some_and(is_value);
        let continued = is_unfinished(last.kind)
            || dangling_is
            || is_value(last.kind) && next.indent > self.statement && carries_on(source, next);
        if self.opener.is_none() {
            return !continued;
        }
        if !continued || last.kind == Kind::Comma {
            self.margin = self.margin.filter(|&margin| next.indent >= margin);
        }
        if continued || next.kind.closes() {
            return false;
        }
        let opens_region = match last.kind {
            Kind::Do | Kind::Then | Kind::Else | Kind::FatArrow => true,
            Kind::LBrace => {
                matches!(second_last, Some(Kind::FatArrow | Kind::Else)) && !starts_field(after)
            }
            _ => false,
        };
        if opens_region {
            self.margin.get_or_insert(next.indent);
        }
        self.margin.is_some()
    }
}

fn is_unfinished(last: Kind) -> bool {
    use Kind::*;
    is_arithmetic_or_comparison(last)
        || matches!(
            last,
            Comma | Assign | Arrow | Eq | And | Or | With | OpAssign
        )
}

fn is_arithmetic_or_comparison(kind: Kind) -> bool {
    use Kind::*;
    matches!(
        kind,
        Plus | Minus
            | Star
            | Slash
            | Percent
            | StarStar
            | EqEq
            | NotEq
            | Less
            | LessEq
            | Greater
            | GreaterEq
    )
}

fn is_value(kind: Kind) -> bool {
    use Kind::*;
    kind.closes()
        || matches!(
            kind,
            Name | Int | Float | Str | Interpolated | True | False | Underscore | Question
        )
}

fn carries_on(source: &str, first: Token) -> bool {
    match first.kind {
        Kind::Dot => {
            source[first.end as usize..].starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        }
        Kind::Arrow | Kind::OpAssign | Kind::And => true,
        Kind::Or | Kind::Name => matches!(first.text(source), "or" | "is"),
        kind => is_arithmetic_or_comparison(kind),
    }
}

/// Whether the line that `tokens` begin looks like a field of a record literal.
fn starts_field(tokens: &[Token]) -> bool {
    let mut kinds = tokens.iter().map(|token| token.kind);
    kinds.next() == Some(Kind::Name)
        && match kinds.next() {
            Some(Kind::Comma | Kind::RBrace) => true,
            Some(Kind::Colon) => !kinds
                .take_while(|&k| k != Kind::Break)
                .any(|k| k == Kind::Eq),
            _ => false,
        }
}
