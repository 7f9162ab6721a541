//! Literals, names and brackets, and the members, calls and indexes that follow them.

use super::Parser;
use crate::Parsed;
use crate::ast::{Expr, ExprKind, FieldValue, Ident, Member, Segment, Type, TypeKind, is_upper};
use crate::lexer::{Kind, Piece};
use smol_str::SmolStr;
use std::mem;

impl Parser<'_> {
    pub(super) fn postfix(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let mut expr = self.atom()?;
        loop {
            let kind = match self.kind() {
                Kind::Dot => self.member(expr)?,
                Kind::LParen => ExprKind::Call {
                    callee: Box::new(expr),
                    args: self.arguments()?,
                },
                Kind::LBracket => self.index_or_instance(expr)?,
                _ => return Ok(expr),
            };
            self.link()?;
            expr = self.finish(start, kind);
        }
    }

    fn arguments(&mut self) -> Parsed<Vec<Expr>> {
        self.list(Kind::RParen, Self::argument)
    }

    fn member(&mut self, receiver: Expr) -> Parsed<ExprKind> {
        self.bump();
        let name = match self.kind() {
            Kind::Int => Ident {
                span: self.span(),
                name: self.take_int().to_string().into(),
            },
            _ => self.ident("a field or a method")?,
        };
        let types = self.try_type_arguments()?.unwrap_or_default();
        let args = (self.kind() == Kind::LParen)
            .then(|| self.arguments())
            .transpose()?;
        Ok(ExprKind::Member(Box::new(Member {
            receiver,
            name,
            types,
            args,
        })))
    }

    fn try_type_arguments(&mut self) -> Parsed<Option<Vec<Type>>> {
        if self.kind() != Kind::LBracket {
            return Ok(None);
        }
        let mut first = 1;
        while self.peek(first) == Kind::LParen {
            first += 1;
        }
        if !self.is_upper(first) && self.peek(first) != Kind::RParen {
            return Ok(None);
        }
        self.attempt(Self::type_arguments)
    }

    fn index_or_instance(&mut self, base: Expr) -> Parsed<ExprKind> {
        let open = self.at;
        if let ExprKind::Name(name) = &base.kind
            && self.peek(self.past(0)) == Kind::LParen
            && let Some(types) = self.try_type_arguments()?
        {
            let (name, span) = (name.clone(), base.span.to(self.span_from(open)));
            let as_index = as_index(base, &types).map(|kind| Box::new(Expr { kind, span }));
            return Ok(ExprKind::Instantiate {
                name,
                types,
                as_index,
            });
        }
        Ok(ExprKind::Index {
            base: Box::new(base),
            index: Box::new(self.index()?),
        })
    }

    pub(super) fn index(&mut self) -> Parsed<Expr> {
        self.bump();
        let before_arrow = mem::take(&mut self.before_arrow);
        let index = self.expr()?;
        self.before_arrow = before_arrow;
        self.expect(Kind::RBracket, "']'")?;
        Ok(index)
    }

    pub(super) fn take_int(&mut self) -> i64 {
        let link = self.bump().link;
        self.input.ints[link as usize]
    }

    pub(super) fn take_string(&mut self) -> SmolStr {
        let link = self.bump().link;
        self.input.strings[link as usize].clone()
    }

    fn atom(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let kind = match self.kind() {
            Kind::Name if self.peek(1) == Kind::LBrace && self.is_upper(0) => {
                let name = Some(self.take_ident());
                ExprKind::Record {
                    name,
                    fields: self.list(Kind::RBrace, Self::field_value)?,
                }
            }
            Kind::Name
                if matches!(self.peek(1), Kind::Str | Kind::Interpolated)
                    && self.text(0) == "asm" =>
            {
                return Err(self.systems_only("'asm'"));
            }
            Kind::Name => ExprKind::Name(self.take_ident().name),
            Kind::Int => ExprKind::Int(self.take_int()),
            Kind::Float => {
                let link = self.bump().link;
                ExprKind::Float(self.input.floats[link as usize])
            }
            Kind::Str => ExprKind::Str(self.take_string()),
            Kind::Interpolated => self.interpolation()?,
            Kind::True | Kind::False => ExprKind::Bool(self.bump().kind == Kind::True),
            Kind::Underscore => {
                self.unclaimed = self.unclaimed.or(Some(self.span()));
                self.bump();
                ExprKind::StrayPlaceholder
            }
            Kind::LParen => match self.list(Kind::RParen, Self::expr)? {
                mut parts if parts.len() == 1 => return Ok(parts.remove(0)),
                parts => ExprKind::Tuple(parts),
            },
            Kind::LBracket => ExprKind::List(self.list(Kind::RBracket, Self::element)?),
            Kind::LBrace => ExprKind::Record {
                name: None,
                fields: self.list(Kind::RBrace, Self::field_value)?,
            },
            Kind::Par if self.peek(1) == Kind::LParen => {
                self.bump();
                ExprKind::Par(self.arguments()?)
            }
            Kind::Question => {
                if self.bump().end == self.token(0).start {
                    self.eat(Kind::Name);
                }
                ExprKind::Hole
            }
            Kind::Ampersand => return Err(self.systems_only("taking a reference with '&'")),
            _ => return self.control(),
        };
        Ok(self.finish(start, kind))
    }

    fn element(&mut self) -> Parsed<Expr> {
        let element = self.argument()?;
        if self.kind() == Kind::Semicolon {
            return Err(self.systems_only("the array '[v; N]'"));
        }
        Ok(element)
    }

    fn field_value(&mut self) -> Parsed<FieldValue> {
        let name = self.ident("the name of a field")?;
        let value = match self.eat(Kind::Colon) {
            true => self.expr()?,
            false => Expr {
                kind: ExprKind::Name(name.name.clone()),
                span: name.span,
            },
        };
        Ok(FieldValue { name, value })
    }

    fn interpolation(&mut self) -> Parsed<ExprKind> {
        let link = self.token(0).link;
        let pieces = mem::take(&mut self.input.interpolations[link as usize]);
        let mut segments = Vec::with_capacity(pieces.len());
        for piece in pieces {
            segments.push(match piece {
                Piece::Text(text) => Segment::Text(text),
                Piece::Value(fragment) => {
                    self.reach(fragment.deepest)?;
                    self.links = self.links.max(fragment.links);
                    self.unclaimed = self.unclaimed.or(fragment.unclaimed);
                    Segment::Value(fragment.expr)
                }
            });
        }
        self.bump();
        Ok(ExprKind::Interpolation(segments))
    }
}

/// `base[types]` read as indexing.
fn as_index(base: Expr, types: &[Type]) -> Option<ExprKind> {
    let [only] = types else { return None };
    Some(ExprKind::Index {
        base: Box::new(base),
        index: Box::new(as_expr(only)?),
    })
}

/// The expression that is spelled like `ty`.
fn as_expr(ty: &Type) -> Option<Expr> {
    let kind = match &ty.kind {
        TypeKind::Named(named) => {
            let Ident { name, span } = named.name.clone();
            if name.contains('.') && !is_upper(&name) {
                return None;
            }
            let base = Expr {
                kind: ExprKind::Name(name),
                span,
            };
            if named.args.is_empty() {
                base.kind
            } else {
                as_index(base, &named.args)?
            }
        }
        TypeKind::Tuple(parts) => {
            ExprKind::Tuple(parts.iter().map(as_expr).collect::<Option<_>>()?)
        }
        TypeKind::Function { .. } => return None,
    };
    Some(Expr {
        kind,
        span: ty.span,
    })
}
