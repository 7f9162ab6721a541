//! Types, effect rows, generic parameters and function headers.

use super::Parser;
use crate::ast::{Generic, Header, Ident, Named, Slot, Type, TypeKind};
use crate::lexer::Kind;
use crate::{Parsed, error};

impl Parser<'_> {
    pub fn ty(&mut self) -> Parsed<Type> {
        self.nested(|parser| {
            let start = parser.at;
            let mut parts = match parser.kind() {
                Kind::LParen => parser.list(Kind::RParen, Self::ty)?,
                _ => match parser.named_type()? {
                    named if parser.kind() == Kind::Arrow => vec![named],
                    named => return Ok(named),
                },
            };
            let kind = if parser.eat(Kind::Arrow) {
                let result = Box::new(parser.ty()?);
                TypeKind::Function {
                    params: parts,
                    result,
                    row: parser.row()?,
                }
            } else if parts.len() == 1 {
                return Ok(parts.remove(0));
            } else {
                TypeKind::Tuple(parts)
            };
            Ok(Type {
                kind,
                span: parser.span_from(start),
            })
        })
    }

    fn named_type(&mut self) -> Parsed<Type> {
        match (self.kind(), self.peek(1)) {
            (Kind::Ampersand, Kind::LBracket) => {
                Err(self.unsupported("GPU kernels and their '&[T]' types"))
            }
            (Kind::Ampersand, _) => Err(self.systems_only("a reference type")),
            (Kind::Int, _) if self.depth > 1 => {
                Err(self.systems_only("a length in a type, as in 'Array[T, N]',"))
            }
            (Kind::Name, Kind::Name) if self.text(0) == "own" => Err(self.systems_only("'own T'")),
            _ => self.named("a type").map(|named| Type {
                span: named.span,
                kind: TypeKind::Named(named),
            }),
        }
    }

    pub(super) fn named(&mut self, what: &str) -> Parsed<Named> {
        let start = self.at;
        let name = self.dotted(what)?;
        let args = if self.kind() == Kind::LBracket {
            self.type_arguments()?
        } else {
            Vec::new()
        };
        Ok(Named {
            name,
            args,
            span: self.span_from(start),
        })
    }

    pub(super) fn type_arguments(&mut self) -> Parsed<Vec<Type>> {
        self.bump();
        let mut types = vec![self.ty()?];
        while self.eat(Kind::Comma) || self.eat(Kind::Pipe) {
            if self.kind() != Kind::RBracket {
                types.push(self.ty()?);
            }
        }
        self.expect(Kind::RBracket, "',' or ']'")?;
        Ok(types)
    }

    fn row(&mut self) -> Parsed<Vec<Named>> {
        let mut row = Vec::new();
        loop {
            let carries_on = !row.is_empty()
                && self.kind() == Kind::Comma
                && self.is_lower(1)
                && self.peek(2) != Kind::Colon;
            if !carries_on && self.kind() != Kind::Bang {
                return Ok(row);
            }
            self.bump();
            row.push(self.named("an effect")?);
        }
    }

    pub(super) fn annotation(&mut self) -> Parsed<Option<Type>> {
        self.eat(Kind::Colon).then(|| self.ty()).transpose()
    }

    pub(super) fn result_type(&mut self) -> Parsed<Option<Type>> {
        self.eat_on_either_line(Kind::Arrow)
            .then(|| self.ty())
            .transpose()
    }

    pub(super) fn generics(&mut self) -> Parsed<Vec<Generic>> {
        match self.kind() {
            Kind::LBracket => self.list(Kind::RBracket, Self::generic),
            _ => Ok(Vec::new()),
        }
    }

    fn generic(&mut self) -> Parsed<Generic> {
        let is_type = self.is_upper(0);
        let name = self.ident("a type parameter")?;
        let mut bounds = Vec::new();
        let mut more = is_type && self.eat(Kind::Colon);
        while more {
            if self.is_word(0, "Int") {
                return Err(self.unsupported("integer generics"));
            }
            bounds.push(self.named("a trait")?);
            more = self.eat(Kind::Plus);
        }
        Ok(Generic { name, bounds })
    }

    pub(super) fn slot(&mut self) -> Parsed<Slot> {
        let name = self.ident("a name")?;
        self.expect(Kind::Colon, "':' and a type")?;
        Ok(Slot {
            name,
            ty: self.ty()?,
            refinement: self.refinement()?,
        })
    }

    pub(super) fn parameters(&mut self) -> Parsed<Vec<Slot>> {
        if self.kind() != Kind::LParen {
            return Err(self.expected("E_PARSE_EXPECTED", "'('"));
        }
        self.list(Kind::RParen, Self::slot)
    }

    /// The name of a definition. A qualified one would lie in another package.
    pub(super) fn defined_name(&mut self) -> Parsed<Ident> {
        let name = self.dotted("a name")?;
        if name.name.contains('.') {
            let msg = format!(
                "'{}' cannot be defined here: a dependency's names are read-only",
                name.name
            );
            return Err(error("E_DEP_READONLY", name.span, msg));
        }
        Ok(name)
    }

    pub fn bare_header(&mut self) -> Parsed<Header> {
        let name = self.take_ident();
        let signature = self.signature_of(name, 0)?;
        self.with_clauses(signature)
    }

    /// A header without clauses, from the keyword that is the current token.
    pub(super) fn signature(&mut self) -> Parsed<Header> {
        let start = self.at;
        self.bump();
        let name = self.defined_name()?;
        self.signature_of(name, start)
    }

    fn signature_of(&mut self, name: Ident, start: usize) -> Parsed<Header> {
        let generics = self.generics()?;
        let params = self.parameters()?;
        let result = self.result_type()?;
        if self.peek(1) == Kind::Bang {
            self.eat(Kind::Break);
        }
        let row = self.row()?;
        let span = self.span_from(start);
        Ok(Header {
            name,
            generics,
            params,
            result,
            row,
            pres: Vec::new(),
            posts: Vec::new(),
            examples: Vec::new(),
            span,
        })
    }

    pub(super) fn header(&mut self) -> Parsed<Header> {
        let signature = self.signature()?;
        self.with_clauses(signature)
    }

    fn with_clauses(&mut self, mut header: Header) -> Parsed<Header> {
        let indent = self.indent;
        loop {
            let next = self.past_break();
            let clauses = match self.text(next) {
                "pre" => &mut header.pres,
                "post" => &mut header.posts,
                "ex" => &mut header.examples,
                word @ ("unsafe" | "interrupt" | "@") => {
                    self.eat(Kind::Break);
                    return Err(match word {
                        "unsafe" => self.systems_only("an 'unsafe' clause"),
                        "interrupt" => {
                            self.unsupported("the bare-metal profile and its 'interrupt' clauses")
                        }
                        _ => self.unsupported("GPU kernels and their '@grid' attributes"),
                    });
                }
                _ => return Ok(header),
            };
            self.eat_on_either_line(Kind::Name);
            clauses.push(self.clause()?);
            self.indent = indent;
        }
    }
}
