//! Whole expressions: lambdas, `is` tests, `with` and the operators.

use super::Parser;
use crate::ast::{BinaryOp, Expr, ExprKind, Ident, LambdaParam, Step, UnaryOp, Update};
use crate::lexer::Kind;
use crate::precedence::Level;
use crate::{Parsed, error};
use std::mem;

fn binary_op(kind: Kind) -> Option<BinaryOp> {
    Some(match kind {
        Kind::Or => BinaryOp::Or,
        Kind::And => BinaryOp::And,
        Kind::EqEq => BinaryOp::Eq,
        Kind::NotEq => BinaryOp::Ne,
        Kind::Less => BinaryOp::Lt,
        Kind::LessEq => BinaryOp::Le,
        Kind::Greater => BinaryOp::Gt,
        Kind::GreaterEq => BinaryOp::Ge,
        Kind::DotDot => BinaryOp::Range,
        Kind::Plus => BinaryOp::Add,
        Kind::Minus => BinaryOp::Sub,
        Kind::Star => BinaryOp::Mul,
        Kind::Slash => BinaryOp::Div,
        Kind::Percent => BinaryOp::Rem,
        Kind::StarStar => BinaryOp::Pow,
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn finish(&self, start: usize, kind: ExprKind) -> Expr {
        Expr {
            kind,
            span: self.span_from(start),
        }
    }

    pub(super) fn expr(&mut self) -> Parsed<Expr> {
        self.nested(|parser| {
            let start = parser.at;
            let may_bind = matches!(parser.kind(), Kind::Name | Kind::Underscore | Kind::LParen);
            if may_bind && !parser.before_arrow && parser.peek(parser.past(0)) == Kind::FatArrow {
                return parser.lambda();
            }
            let expr = parser.binary(Level::Or)?;
            if parser.is_word(0, "is") {
                parser.is_test(start, expr)
            } else {
                Ok(expr)
            }
        })
    }

    /// An expression that a `=>` may follow.
    pub(super) fn clause(&mut self) -> Parsed<Expr> {
        let outer = mem::replace(&mut self.before_arrow, true);
        let clause = self.expr();
        self.before_arrow = outer;
        clause
    }

    fn lambda(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let params = match self.kind() {
            Kind::LParen => self.list(Kind::RParen, Self::lambda_param)?,
            _ => vec![LambdaParam {
                name: self.binder()?,
                ty: None,
            }],
        };
        self.expect(Kind::FatArrow, "'=>'")?;
        let outer = self.unclaimed.take();
        let body = Box::new(self.braces_or(Self::branch)?);
        if let Some(span) = mem::replace(&mut self.unclaimed, outer)
            && !self.in_refinement
            && params.iter().any(|param| param.name.name == "_")
        {
            return Err(error(
                "E_PARSE_LAMBDA",
                span,
                "the parameter '_' is ignored; give it a name to use it",
            ));
        }
        Ok(self.finish(start, ExprKind::Lambda { params, body }))
    }

    fn binder(&mut self) -> Parsed<Ident> {
        match self.kind() {
            Kind::Underscore => Ok(self.take_ident()),
            _ => self.ident("the name of a parameter"),
        }
    }

    fn lambda_param(&mut self) -> Parsed<LambdaParam> {
        Ok(LambdaParam {
            name: self.binder()?,
            ty: self.annotation()?,
        })
    }

    fn is_test(&mut self, start: usize, subject: Expr) -> Parsed<Expr> {
        let first = self.input.tokens[start];
        let grouped = first.kind == Kind::LParen && first.link as usize == self.at - 1;
        if !grouped && Level::of(&subject) <= Level::Not {
            let mut error = self.error("E_PARSE_IS", "'is' would test everything to its left");
            error.hint("put the test in parentheses: 'a and (x is p)'");
            return Err(error);
        }
        self.bump();
        let (subject, pattern) = (Box::new(subject), Box::new(self.pattern()?));
        let and = self
            .eat(Kind::And)
            .then(|| self.expr())
            .transpose()?
            .map(Box::new);
        let plain = and.is_none();
        let test = self.finish(
            start,
            ExprKind::Is {
                subject,
                pattern,
                and,
            },
        );
        if plain && self.eat(Kind::Or) {
            let right = self.expr()?;
            return Ok(self.finish(
                start,
                ExprKind::Binary(BinaryOp::Or, Box::new(test), Box::new(right)),
            ));
        }
        if binary_op(self.kind()).is_some() || self.kind() == Kind::With || self.is_word(0, "is") {
            return Err(self.error(
                "E_PARSE_IS",
                "an 'is' test needs parentheses to be an operand",
            ));
        }
        Ok(test)
    }

    /// Operands joined by operators of level `loosest` or tighter.
    fn binary(&mut self, loosest: Level) -> Parsed<Expr> {
        self.chain(|parser| {
            let start = parser.at;
            let mut left = parser.prefix()?;
            let mut after_range = false;
            loop {
                let kind = match binary_op(parser.kind()) {
                    Some(BinaryOp::Range) if after_range => return Ok(left),
                    Some(op) if op.level() >= loosest => {
                        parser.bump();
                        after_range = op == BinaryOp::Range;
                        let right = match op {
                            BinaryOp::Pow => parser.nested(|parser| parser.binary(Level::Power))?,
                            _ => parser.binary(op.operand_levels().1)?,
                        };
                        ExprKind::Binary(op, Box::new(left), Box::new(right))
                    }
                    None if Level::With >= loosest && parser.eat(Kind::With) => ExprKind::With {
                        base: Box::new(left),
                        updates: parser.updates()?,
                    },
                    _ => return Ok(left),
                };
                parser.link()?;
                left = parser.finish(start, kind);
            }
        })
    }

    fn prefix(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let (op, operand): (_, fn(&mut Self) -> Parsed<Expr>) = match self.kind() {
            Kind::Minus => (UnaryOp::Neg, Self::prefix),
            Kind::Bang => (UnaryOp::Not, Self::prefix),
            Kind::Not => (UnaryOp::Not, |parser| parser.binary(Level::Comparison)),
            _ => return self.chain(Self::postfix),
        };
        self.bump();
        let operand = self.nested(operand)?;
        Ok(self.finish(start, ExprKind::Unary(op, Box::new(operand))))
    }

    fn updates(&mut self) -> Parsed<Vec<Update>> {
        let mut updates = Vec::new();
        loop {
            let path = self.path()?;
            self.expect(Kind::Assign, "':='")?;
            updates.push(Update {
                path,
                value: self.expr()?,
            });
            if self.kind() != Kind::Comma || !self.is_update(1) {
                return Ok(updates);
            }
            self.bump();
        }
    }

    fn is_update(&self, mut ahead: usize) -> bool {
        while matches!(
            self.peek(ahead),
            Kind::Name | Kind::Dot | Kind::Int | Kind::LBracket
        ) {
            ahead = self.past(ahead);
        }
        self.peek(ahead) == Kind::Assign
    }

    fn path(&mut self) -> Parsed<Vec<Step>> {
        let mut path = Vec::new();
        loop {
            if self.kind() == Kind::LBracket {
                path.push(Step::Index(self.index()?));
            } else if !path.is_empty() && !self.eat(Kind::Dot) {
                return Ok(path);
            } else if matches!(self.kind(), Kind::Name | Kind::Int) {
                path.extend(parts_of(self.take_ident()).map(Step::Field));
            } else {
                return Err(self.expected("E_PARSE_EXPECTED", "the name of a field"));
            }
            if path.len() > crate::MAX_NESTING as usize {
                return Err(super::too_deep(self.span()));
            }
        }
    }
}

/// The names of which one such as `row.ID` is made.
pub fn parts_of(Ident { name, span }: Ident) -> impl Iterator<Item = Ident> {
    let parts: Vec<_> = name
        .split('.')
        .map(|part| Ident {
            name: part.into(),
            span,
        })
        .collect();
    parts.into_iter()
}
