//! Patterns.

use super::Parser;
use crate::Parsed;
use crate::ast::{FieldPattern, Pattern, PatternKind};
use crate::lexer::Kind;

impl Parser<'_> {
    pub(super) fn pattern(&mut self) -> Parsed<Pattern> {
        self.alternatives(|parser| parser.eat(Kind::Pipe))
    }

    /// Patterns for as long as `eat_bar` finds a `|` between them.
    pub(super) fn alternatives(&mut self, eat_bar: fn(&mut Self) -> bool) -> Parsed<Pattern> {
        let start = self.at;
        let first = self.nested(Self::single_pattern)?;
        let mut others = Vec::new();
        while eat_bar(self) {
            others.push(self.nested(Self::single_pattern)?);
        }
        if others.is_empty() {
            return Ok(first);
        }
        others.insert(0, first);
        Ok(Pattern {
            kind: PatternKind::Or(others),
            span: self.span_from(start),
        })
    }

    /// Whether the tokens from `ahead` on have the outline of a pattern, and then `=`.
    pub(super) fn is_binding(&self, mut ahead: usize) -> bool {
        use Kind::*;
        let first = ahead;
        while matches!(
            self.peek(ahead),
            Name | Underscore
                | Int
                | Minus
                | Str
                | Interpolated
                | True
                | False
                | Pipe
                | LParen
                | LBracket
                | LBrace
        ) {
            ahead = self.past(ahead);
        }
        ahead > first && self.peek(ahead) == Eq
    }

    pub(super) fn is_wrapper_pattern(&self) -> bool {
        matches!(self.text(0), "some" | "ok" | "err") && self.peek(1) == Kind::LParen
    }

    fn single_pattern(&mut self) -> Parsed<Pattern> {
        let start = self.at;
        let kind = match self.kind() {
            Kind::Name => self.named_pattern()?,
            Kind::Underscore => {
                self.bump();
                PatternKind::Wildcard
            }
            Kind::Int => PatternKind::Int(self.take_int()),
            Kind::Minus if self.peek(1) == Kind::Int => {
                self.bump();
                PatternKind::Int(-self.take_int())
            }
            Kind::Str => PatternKind::Str(self.take_string()),
            Kind::True | Kind::False => PatternKind::Bool(self.bump().kind == Kind::True),
            Kind::LParen => match self.list(Kind::RParen, Self::pattern)? {
                mut parts if parts.len() == 1 => return Ok(parts.remove(0)),
                parts => PatternKind::Tuple(parts),
            },
            Kind::LBracket => self.list_pattern()?,
            Kind::Interpolated => {
                return Err(self.error(
                    "E_PARSE_PATTERN",
                    "a string pattern cannot interpolate; write a brace as '\\{'",
                ));
            }
            _ => return Err(self.expected("E_PARSE_PATTERN", "a pattern")),
        };
        Ok(Pattern {
            kind,
            span: self.span_from(start),
        })
    }

    fn named_pattern(&mut self) -> Parsed<PatternKind> {
        let (upper, wrapper) = (self.is_upper(0), self.is_wrapper_pattern());
        let name = self.take_ident().name;
        Ok(match self.kind() {
            Kind::LParen if upper || wrapper => PatternKind::Positional {
                name,
                args: self.list(Kind::RParen, Self::pattern)?,
            },
            Kind::LBrace if upper => {
                let fields = self.list(Kind::RBrace, Self::field_pattern)?;
                PatternKind::Constructor {
                    name,
                    fields: fields.into_iter().flatten().collect(),
                }
            }
            _ if upper => PatternKind::Constructor {
                name,
                fields: Vec::new(),
            },
            _ if name == "none" => PatternKind::None,
            _ => PatternKind::Bind(name),
        })
    }

    /// `None` for the `_` or `..` that stands for the other fields.
    fn field_pattern(&mut self) -> Parsed<Option<FieldPattern>> {
        if self.eat(Kind::Underscore) || self.eat(Kind::DotDot) {
            return Ok(None);
        }
        let name = self.ident("the name of a field")?;
        let pattern = match self.eat(Kind::Colon) {
            true => self.pattern()?,
            false => Pattern {
                kind: PatternKind::Bind(name.name.clone()),
                span: name.span,
            },
        };
        Ok(Some(FieldPattern { name, pattern }))
    }

    fn list_pattern(&mut self) -> Parsed<PatternKind> {
        let (mut before, mut rest, mut after) = (Vec::new(), None, Vec::new());
        self.list(Kind::RBracket, |parser| {
            let is_rest = matches!(parser.kind(), Kind::DotDot | Kind::Ellipsis | Kind::Star);
            match (is_rest, &rest) {
                (false, None) => before.push(parser.pattern()?),
                (false, Some(_)) => after.push(parser.pattern()?),
                (true, None) => rest = Some(Box::new(parser.rest_pattern())),
                (true, Some(_)) => {
                    return Err(
                        parser.error("E_PARSE_PATTERN", "a list pattern has at most one '..'")
                    );
                }
            }
            Ok(())
        })?;
        Ok(PatternKind::List {
            before,
            rest,
            after,
        })
    }

    fn rest_pattern(&mut self) -> Pattern {
        let start = self.at;
        self.bump();
        let kind = if self.is_lower(0) {
            PatternKind::Bind(self.take_ident().name)
        } else {
            self.eat(Kind::Underscore);
            PatternKind::Wildcard
        };
        Pattern {
            kind,
            span: self.span_from(start),
        }
    }
}
