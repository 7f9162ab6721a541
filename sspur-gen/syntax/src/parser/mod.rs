//! The parser's state, and the ways in which its rules read tokens.

mod control;
mod expr;
mod item;
mod operand;
mod pattern;
mod placeholder;
mod statement;
mod types;

use crate::ast::{Expr, Ident, is_upper};
use crate::lexer::{Kind, Lexed, Token};
use crate::{Diagnostic, LIMIT, MAX_CHAIN, MAX_NESTING, Parsed, Span, error};

pub struct Parser<'a> {
    input: Lexed<'a>,
    at: usize,
    /// The indent of the latest line begun by a significant break.
    indent: u32,
    depth: u32,
    deepest: u32,
    /// The length of the longest chain, such as `a + b + c` or `a.f.g`, in what the current chain
    /// has read so far. Chains inside chains add up, since the depth of the tree does.
    links: u32,
    /// The first `_` of the current argument, element or lambda body.
    unclaimed: Option<Span>,
    /// In a guard or a clause, where the next `=>` outside brackets starts no lambda.
    before_arrow: bool,
    in_refinement: bool,
    /// Whether an indented block of one expression is read as that expression.
    drops_lone_blocks: bool,
}

/// An interpolated expression, with what the parser of its surroundings has to account for.
pub struct Fragment {
    pub expr: Expr,
    deepest: u32,
    links: u32,
    unclaimed: Option<Span>,
}

pub fn too_deep(span: Span) -> Box<Diagnostic> {
    error(
        LIMIT,
        span,
        format!("this is nested more than {MAX_NESTING} levels deep"),
    )
}

impl<'a> Parser<'a> {
    pub fn new(input: Lexed<'a>) -> Self {
        Self {
            indent: input.tokens[0].indent,
            input,
            at: 0,
            depth: 0,
            deepest: 0,
            links: 0,
            unclaimed: None,
            before_arrow: false,
            in_refinement: false,
            drops_lone_blocks: false,
        }
    }

    pub fn without_layout(self) -> Self {
        Self {
            drops_lone_blocks: true,
            ..self
        }
    }

    /// Applies `rule`, which has to take every token.
    pub fn whole<T>(mut self, rule: fn(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let parsed = rule(&mut self)?;
        self.expect(Kind::End, "the end")?;
        Ok(parsed)
    }

    pub fn fragment(&mut self) -> Parsed<Fragment> {
        let first = self.expr_statement()?;
        let expr = self.sequence_from(first)?;
        Ok(Fragment {
            expr,
            deepest: self.deepest,
            links: self.links,
            unclaimed: self.unclaimed,
        })
    }

    fn token(&self, ahead: usize) -> Token {
        let tokens = &self.input.tokens;
        tokens[(self.at + ahead).min(tokens.len() - 1)]
    }

    fn peek(&self, ahead: usize) -> Kind {
        self.token(ahead).kind
    }

    fn kind(&self) -> Kind {
        self.peek(0)
    }

    fn text(&self, ahead: usize) -> &'a str {
        self.token(ahead).text(self.input.source)
    }

    fn is_word(&self, ahead: usize, word: &str) -> bool {
        self.peek(ahead) == Kind::Name && self.text(ahead) == word
    }

    fn is_upper(&self, ahead: usize) -> bool {
        self.peek(ahead) == Kind::Name && is_upper(self.text(ahead))
    }

    fn is_lower(&self, ahead: usize) -> bool {
        self.peek(ahead) == Kind::Name && !is_upper(self.text(ahead))
    }

    /// The distance to the token that follows the one at `ahead`. A bracket with all its contents
    /// counts as one token.
    fn past(&self, ahead: usize) -> usize {
        let token = self.token(ahead);
        if token.kind.opens() {
            token.link as usize - self.at + 1
        } else {
            ahead + 1
        }
    }

    /// How far ahead the next token that is not a break is.
    fn past_break(&self) -> usize {
        usize::from(self.kind() == Kind::Break)
    }

    /// The indent of the next line, if this one has ended.
    fn next_line(&self) -> Option<u32> {
        let token = self.token(0);
        (token.kind == Kind::Break).then_some(token.indent)
    }

    fn bump(&mut self) -> Token {
        let token = self.token(0);
        if token.kind == Kind::Break {
            self.indent = token.indent;
        }
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.kind() == kind;
        if found {
            self.bump();
        }
        found
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.is_word(0, word) && self.eat(Kind::Name)
    }

    /// Takes a token of `kind` that is next on this line or first on the next.
    fn eat_on_either_line(&mut self, kind: Kind) -> bool {
        let found = self.peek(self.past_break()) == kind;
        if found {
            self.eat(Kind::Break);
            self.bump();
        }
        found
    }

    fn eat_word_on_either_line(&mut self, word: &str) -> bool {
        self.is_word(self.past_break(), word) && self.eat_on_either_line(Kind::Name)
    }

    fn expect(&mut self, kind: Kind, what: &str) -> Parsed<()> {
        if self.eat(kind) {
            Ok(())
        } else {
            Err(self.expected("E_PARSE_EXPECTED", what))
        }
    }

    /// The current token as a name, whatever its kind.
    fn take_ident(&mut self) -> Ident {
        let ident = Ident {
            name: self.text(0).into(),
            span: self.span(),
        };
        self.bump();
        ident
    }

    /// A name with no dots.
    fn ident(&mut self, what: &str) -> Parsed<Ident> {
        if self.kind() != Kind::Name || self.text(0).contains('.') {
            return Err(self.expected("E_PARSE_EXPECTED", what));
        }
        Ok(self.take_ident())
    }

    /// A name that may be qualified: `T`, `dep.T`, `dep.tick`.
    fn dotted(&mut self, what: &str) -> Parsed<Ident> {
        if self.kind() != Kind::Name {
            return Err(self.expected("E_PARSE_EXPECTED", what));
        }
        let start = self.at;
        if self.peek(1) != Kind::Dot {
            return Ok(self.take_ident());
        }
        let mut name = String::from(self.take_ident().name);
        while self.eat(Kind::Dot) {
            name.push('.');
            name.push_str(&self.ident(what)?.name);
        }
        Ok(Ident {
            name: name.into(),
            span: self.span_from(start),
        })
    }

    fn span(&self) -> Span {
        let token = self.token(0);
        self.input.origin.span(token.start, token.end)
    }

    /// From the token at `start` to the last one taken.
    fn span_from(&self, start: usize) -> Span {
        let tokens = &self.input.tokens;
        let last = self.at.saturating_sub(1).max(start);
        self.input
            .origin
            .span(tokens[start].start, tokens[last].end)
    }

    fn error(&self, code: &'static str, msg: impl Into<String>) -> Box<Diagnostic> {
        error(code, self.span(), msg)
    }

    fn expected(&self, code: &'static str, what: &str) -> Box<Diagnostic> {
        let found = match self.kind() {
            Kind::End => "the end of the file".into(),
            Kind::Break => "the end of the line".into(),
            Kind::Str | Kind::Interpolated => "a string".into(),
            _ => format!("'{}'", self.text(0)),
        };
        self.error(code, format!("expected {what}, found {found}"))
    }

    /// Refuses, by name, a feature of the public language that this compiler lacks.
    fn unsupported(&self, feature: &str) -> Box<Diagnostic> {
        self.error(
            "E_UNSUPPORTED",
            format!("{feature} are not supported by this compiler"),
        )
    }

    fn systems_only(&self, form: &str) -> Box<Diagnostic> {
        self.error(
            "E_PROFILE",
            format!("{form} belongs to the systems profile, which this compiler does not support"),
        )
    }

    /// Elements separated by commas, in the brackets that open here and end with `close`.
    fn list<T>(
        &mut self,
        close: Kind,
        mut element: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let open = self.span();
        self.bump();
        let before_arrow = std::mem::take(&mut self.before_arrow);
        let mut elements = Vec::new();
        while !self.eat(close) {
            let parsed = element(self)?;
            if elements.is_empty() && self.kind() == close {
                elements.reserve_exact(1);
            }
            elements.push(parsed);
            if !self.eat(Kind::Comma) && self.kind() != close {
                let what = match close {
                    Kind::RParen => "',' or ')'",
                    Kind::RBracket => "',' or ']'",
                    _ => "',' or '}'",
                };
                let mut error = self.expected("E_PARSE_EXPECTED", what);
                error.label(open, "opened here");
                return Err(error);
            }
        }
        self.before_arrow = before_arrow;
        Ok(elements)
    }

    /// Applies `rule` one level deeper. Every cycle of rules passes through here.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.reach(1)?;
        self.depth += 1;
        let parsed = rule(self);
        self.depth -= 1;
        parsed
    }

    /// Notes that the tree goes `levels` further down from here.
    fn reach(&mut self, levels: u32) -> Parsed<()> {
        self.deepest = self.deepest.max(self.depth + levels);
        // The body of a definition is level 1, and is nested in nothing.
        if self.deepest > MAX_NESTING + 1 {
            Err(too_deep(self.span()))
        } else {
            Ok(())
        }
    }

    /// Applies a `rule` that deepens the tree in a loop, calling `link` each time round.
    fn chain(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<Expr>) -> Parsed<Expr> {
        let beside = std::mem::take(&mut self.links);
        let parsed = rule(self);
        self.links = self.links.max(beside);
        parsed
    }

    fn link(&mut self) -> Parsed<()> {
        self.links += 1;
        if self.links > MAX_CHAIN {
            return Err(self.error(LIMIT, format!("this chain has more than {MAX_CHAIN} links")));
        }
        Ok(())
    }

    /// Tries a `rule`, and goes back to where it began if the rule fails. The rule must read only
    /// types or patterns.
    fn attempt<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        let saved = (self.at, self.indent, self.before_arrow);
        match rule(self) {
            Err(error) if error.code != LIMIT => {
                (self.at, self.indent, self.before_arrow) = saved;
                Ok(None)
            }
            parsed => parsed.map(Some),
        }
    }
}
