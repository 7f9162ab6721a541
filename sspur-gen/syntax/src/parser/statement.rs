//! Blocks and statements.

use super::Parser;
use super::expr::parts_of;
use crate::ast::*;
use crate::lexer::Kind;
use crate::{MAX_NESTING, Parsed, error};
use std::mem;

type Rule<'a> = fn(&mut Parser<'a>) -> Parsed<Expr>;

/// `statements`, which are not empty, as one expression.
fn block_of(statements: Vec<Statement>) -> Expr {
    let span = statements[0].span.to(statements[statements.len() - 1].span);
    Expr {
        kind: ExprKind::Block(statements),
        span,
    }
}

/// Like `block_of`, except that a lone expression stands for itself.
fn expr_of(mut statements: Vec<Statement>) -> Expr {
    if statements.len() == 1 {
        lone(statements.remove(0))
    } else {
        block_of(statements)
    }
}

fn lone(statement: Statement) -> Expr {
    match statement.kind {
        StatementKind::Expr(expr) => expr,
        _ => block_of(vec![statement]),
    }
}

impl<'a> Parser<'a> {
    pub(super) fn do_block(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let starts_line = start > 0 && self.input.tokens[start - 1].kind == Kind::Break;
        self.bump();
        let block = self.block(self.indent + u32::from(!starts_line))?;
        Ok(self.finish(start, block.kind))
    }

    /// The statements that start on the next line, in column `least` or right of it.
    fn block(&mut self, least: u32) -> Parsed<Expr> {
        let Some(column) = self.next_line().filter(|&next| next >= least) else {
            return Err(self.error(
                "E_PARSE_BLOCK",
                "expected an indented block on the following lines",
            ));
        };
        let outer = (self.indent, mem::take(&mut self.before_arrow));
        self.bump();
        let statements = self.statements_at(column)?;
        (self.indent, self.before_arrow) = outer;
        Ok(match self.drops_lone_blocks {
            true => expr_of(statements),
            false => block_of(statements),
        })
    }

    fn statements_at(&mut self, column: u32) -> Parsed<Vec<Statement>> {
        let mut statements = Vec::new();
        loop {
            statements.push(self.statement()?);
            if self.eat(Kind::Semicolon) && self.kind() != Kind::Break {
                continue;
            }
            let next = self
                .next_line()
                .filter(|&next| next >= column && !self.is_else(1));
            if next.is_none() || next == Some(column) && self.peek(1) == Kind::Pipe {
                return Ok(statements);
            }
            self.bump();
            if next != Some(column) {
                return Err(self.error(
                    "E_PARSE_INDENT",
                    "this line is indented deeper than its block",
                ));
            }
        }
    }

    /// A block if the line ends here, and otherwise what `inline` reads.
    pub(super) fn block_or(&mut self, inline: Rule<'a>) -> Parsed<Expr> {
        match self.kind() {
            Kind::Break | Kind::End => self.block(self.indent + 1),
            _ => inline(self),
        }
    }

    pub(super) fn branch(&mut self) -> Parsed<Expr> {
        self.block_or(|parser| parser.action().map(lone))
    }

    /// Statements in braces that are no record, and otherwise what `plain` reads.
    pub(super) fn braces_or(&mut self, plain: Rule<'a>) -> Parsed<Expr> {
        let is_record = match self.peek(1) {
            Kind::Name => matches!(self.peek(2), Kind::Comma | Kind::RBrace | Kind::Colon),
            kind => kind == Kind::RBrace,
        };
        if self.kind() == Kind::LBrace && !is_record {
            self.braces()
        } else {
            plain(self)
        }
    }

    fn braces(&mut self) -> Parsed<Expr> {
        self.bump();
        let body = self.block_or(|parser| {
            let first = parser.statement()?;
            parser.sequence_from(first)
        })?;
        self.expect(Kind::RBrace, "'}'")?;
        Ok(body)
    }

    /// What follows an `=`: statements, if they start on a deeper line, or what `inline` reads.
    pub(super) fn after_equals(&mut self, inline: Rule<'a>) -> Parsed<Expr> {
        let column = self.token(0).indent;
        if column <= self.indent {
            return inline(self);
        }
        let outer = self.indent;
        let statements = self.statements_at(column)?;
        self.indent = outer;
        Ok(expr_of(statements))
    }

    pub(super) fn sequence(&mut self) -> Parsed<Expr> {
        let first = self.action()?;
        self.sequence_from(first)
    }

    pub(super) fn sequence_from(&mut self, first: Statement) -> Parsed<Expr> {
        if self.kind() != Kind::Semicolon {
            return Ok(lone(first));
        }
        let mut statements = vec![first];
        while self.eat(Kind::Semicolon) {
            statements.push(self.statement()?);
        }
        Ok(block_of(statements))
    }

    fn statement(&mut self) -> Parsed<Statement> {
        let start = self.at;
        let declares =
            |parser: &Self, ahead| parser.is_binding(ahead) || parser.is_annotated(ahead);
        let rule: fn(&mut Self) -> Parsed<StatementKind> = match self.text(0) {
            "fn" => Self::local_function,
            "var" => Self::var,
            "let" if self.is_word(1, "mut") && declares(self, 2) => {
                self.bump();
                Self::var
            }
            "let" | "const" | "val" if declares(self, 1) => {
                self.bump();
                |parser| parser.binding(true)
            }
            "guard" if matches!(self.text(1), "let" | "case") => Self::guard,
            _ if declares(self, 0) => |parser| parser.binding(false),
            _ => return self.action(),
        };
        let kind = self.nested(rule)?;
        Ok(Statement {
            kind,
            span: self.span_from(start),
        })
    }

    fn is_annotated(&self, ahead: usize) -> bool {
        matches!(self.peek(ahead), Kind::Name | Kind::Underscore)
            && self.peek(ahead + 1) == Kind::Colon
    }

    /// A statement that declares nothing, and so makes sense as a whole branch.
    fn action(&mut self) -> Parsed<Statement> {
        let start = self.at;
        let kind = match self.kind() {
            Kind::For => self.nested(Self::for_loop)?,
            Kind::While => self.nested(Self::while_loop)?,
            _ => match self.expr()? {
                target if matches!(self.kind(), Kind::Assign | Kind::OpAssign) => {
                    self.assignment(target)?
                }
                expr => StatementKind::Expr(expr),
            },
        };
        Ok(Statement {
            kind,
            span: self.span_from(start),
        })
    }

    pub(super) fn expr_statement(&mut self) -> Parsed<Statement> {
        self.expr().map(|expr| Statement {
            span: expr.span,
            kind: StatementKind::Expr(expr),
        })
    }

    fn local_function(&mut self) -> Parsed<StatementKind> {
        let outer = self.unclaimed;
        let function = self.function()?;
        self.unclaimed = outer;
        Ok(StatementKind::Function(Box::new(function)))
    }

    /// `pattern [: type] = value`. With a type, even an upper-case name declares a variable.
    fn declaration(&mut self) -> Parsed<(Pattern, Option<Box<Type>>, Expr)> {
        let pattern = if self.kind() == Kind::Name && self.peek(1) == Kind::Colon {
            self.variable()?
        } else {
            self.pattern()?
        };
        self.declaration_of(pattern)
    }

    fn variable(&mut self) -> Parsed<Pattern> {
        let Ident { name, span } = self.ident("the name of a variable")?;
        Ok(Pattern {
            kind: PatternKind::Bind(name),
            span,
        })
    }

    fn declaration_of(&mut self, pattern: Pattern) -> Parsed<(Pattern, Option<Box<Type>>, Expr)> {
        let ty = self.annotation()?.map(Box::new);
        self.expect(Kind::Eq, "'='")?;
        Ok((pattern, ty, self.after_equals(Self::expr)?))
    }

    fn var(&mut self) -> Parsed<StatementKind> {
        self.bump();
        let pattern = if self.kind() == Kind::LParen {
            self.pattern()?
        } else {
            self.variable()?
        };
        let (pattern, ty, value) = self.declaration_of(pattern)?;
        Ok(StatementKind::Var { pattern, ty, value })
    }

    /// After a keyword such as `let`, `else { x }` is a block; without one it is a record.
    fn binding(&mut self, after_keyword: bool) -> Parsed<StatementKind> {
        let indent = self.indent;
        let (pattern, ty, value) = self.declaration()?;
        let mut otherwise = None;
        if self.next_line().is_none_or(|next| next > indent) && self.eat_on_either_line(Kind::Else)
        {
            let name_in_braces = self.kind() == Kind::LBrace && self.peek(2) == Kind::RBrace;
            let branch = if after_keyword && name_in_braces {
                self.braces()
            } else {
                self.braces_or(Self::branch)
            };
            otherwise = Some(Box::new(branch?));
        }
        Ok(StatementKind::Let {
            pattern,
            ty,
            value,
            otherwise,
        })
    }

    fn guard(&mut self) -> Parsed<StatementKind> {
        self.bump();
        let unwraps = self.take_ident().name == "let";
        let mut binding = self.binding(true)?;
        let StatementKind::Let {
            pattern,
            otherwise: Some(_),
            ..
        } = &mut binding
        else {
            return Err(self.expected("E_PARSE_GUARD", "the 'else' of this guard"));
        };
        if unwraps {
            pattern.kind = PatternKind::Positional {
                name: "some".into(),
                args: vec![pattern.clone()],
            };
        }
        Ok(binding)
    }

    fn for_loop(&mut self) -> Parsed<StatementKind> {
        self.bump();
        let pattern = self.pattern()?;
        self.expect(Kind::In, "'in'")?;
        Ok(StatementKind::For {
            pattern,
            source: self.expr()?,
            body: Box::new(self.loop_body()?),
        })
    }

    fn while_loop(&mut self) -> Parsed<StatementKind> {
        self.bump();
        Ok(StatementKind::While {
            condition: self.condition()?,
            body: self.loop_body()?,
        })
    }

    fn loop_body(&mut self) -> Parsed<Expr> {
        self.eat(Kind::Do);
        self.branch()
    }

    /// The rest of an assignment whose left side has been read as the expression `target`.
    fn assignment(&mut self, target: Expr) -> Parsed<StatementKind> {
        let span = target.span;
        let operator = self.text(0);
        let (name, path) = place(target)
            .filter(|(_, path)| path.is_empty() || operator == ":=")
            .ok_or_else(|| {
                error(
                    "E_PARSE_EXPECTED",
                    span,
                    format!("expected a variable before '{operator}'"),
                )
            })?;
        if path.len() > MAX_NESTING as usize {
            return Err(super::too_deep(span));
        }
        self.bump();
        let mut value = self.nested(Self::expr)?;
        let arithmetic = [
            BinaryOp::Add,
            BinaryOp::Sub,
            BinaryOp::Mul,
            BinaryOp::Div,
            BinaryOp::Rem,
        ];
        if let Some(op) = arithmetic
            .into_iter()
            .find(|op| operator.starts_with(op.symbol()))
        {
            let old = Expr {
                kind: ExprKind::Name(name.name.clone()),
                span,
            };
            value = Expr {
                span: span.to(value.span),
                kind: ExprKind::Binary(op, Box::new(old), Box::new(value)),
            };
        }
        Ok(StatementKind::Assign { name, path, value })
    }
}

/// The variable and the path into it that `target` spells.
fn place(mut target: Expr) -> Option<(Ident, Vec<Step>)> {
    let mut outward = Vec::new();
    loop {
        target = match target.kind {
            ExprKind::Name(name) => {
                let mut parts = parts_of(Ident {
                    name,
                    span: target.span,
                });
                let variable = parts.next()?;
                return Some((
                    variable,
                    parts
                        .map(Step::Field)
                        .chain(outward.into_iter().rev())
                        .collect(),
                ));
            }
            ExprKind::Member(member) if member.args.is_none() && member.types.is_empty() => {
                outward.push(Step::Field(member.name));
                member.receiver
            }
            ExprKind::Index { base, index } => {
                outward.push(Step::Index(*index));
                *base
            }
            _ => return None,
        };
    }
}
