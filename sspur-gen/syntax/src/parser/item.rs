//! Top-level definitions.

use super::Parser;
use crate::ast::*;
use crate::lexer::Kind;
use crate::{Parsed, error};

impl Parser<'_> {
    pub fn file(&mut self) -> Parsed<File> {
        if self.eat_word("profile") {
            self.profile()?;
        }
        let mut items = Vec::new();
        while self.kind() != Kind::End {
            items.push(self.item()?);
            self.end_of_definition()?;
        }
        Ok(File { items })
    }

    fn profile(&mut self) -> Parsed<()> {
        let Ident { name, span } = self.ident("the name of a profile")?;
        let profile = match name.as_str() {
            "app" => return self.end_of_definition(),
            "sys" => "the systems profile, 'sys',".into(),
            "bare" => "the bare-metal profile, 'bare',".into(),
            _ => format!("the profile '{name}'"),
        };
        Err(error(
            "E_UNSUPPORTED",
            span,
            format!("{profile} is not supported by this compiler"),
        ))
    }

    fn end_of_definition(&mut self) -> Parsed<()> {
        if self.eat(Kind::Break) || self.kind() == Kind::End {
            return Ok(());
        }
        let mut error = self.expected("E_PARSE_TRAILING", "the end of the definition");
        if self.kind() == Kind::Eq {
            error.hint("to assign, write ':='; to compare, write '=='");
        }
        Err(error)
    }

    fn item(&mut self) -> Parsed<Item> {
        let start = self.at;
        let public = self.eat_word("pub");
        self.unclaimed = None;
        let kind = match self.text(0) {
            "fn" => ItemKind::Function(self.function()?),
            "type" => ItemKind::Type(self.type_def()?),
            "extern" => ItemKind::Extern(self.extern_def()?),
            "rule" => ItemKind::Rule(self.rule()?),
            "effect" => ItemKind::Effect(self.effect_def()?),
            "trait" => ItemKind::Trait(self.trait_def()?),
            "impl" => ItemKind::Impl(self.impl_def()?),
            "store" | "svc" | "queue" | "ep" => {
                return Err(self.unsupported(&format!("stores and services ('{}')", self.text(0))));
            }
            "kernel" | "@" => return Err(self.unsupported("GPU kernels")),
            "res" => return Err(self.systems_only("'res type'")),
            "static" => return Err(self.systems_only("a 'static' variable")),
            _ if public => {
                return Err(self.expected("E_PARSE_PUB", "a definition that can be exported"));
            }
            "test" => ItemKind::Test(self.test()?),
            "use" => ItemKind::Use(self.use_line()?),
            _ => {
                return Err(
                    self.expected("E_PARSE_DEF", "a definition such as 'fn', 'type' or 'test'")
                );
            }
        };
        Ok(Item {
            public,
            kind,
            span: self.span_from(start),
        })
    }

    pub(super) fn function(&mut self) -> Parsed<Function> {
        let header = self.header()?;
        match self.function_body()? {
            Some(body) => Ok(Function { header, body }),
            None => Err(self.expected("E_PARSE_EXPECTED", "'=' and the function's body")),
        }
    }

    fn function_body(&mut self) -> Parsed<Option<Expr>> {
        let indent = self.indent;
        if !self.eat_on_either_line(Kind::Eq) {
            return Ok(None);
        }
        self.indent = self.indent.min(indent);
        self.after_equals(Self::sequence).map(Some)
    }

    fn test(&mut self) -> Parsed<Test> {
        self.bump();
        let name = self.defined_name()?;
        match self.function_body()? {
            Some(body) => Ok(Test { name, body }),
            None => Err(self.expected("E_PARSE_EXPECTED", "'='")),
        }
    }

    fn use_line(&mut self) -> Parsed<Use> {
        self.bump();
        let mut path = Vec::new();
        loop {
            if self.is_upper(0) {
                let mut error =
                    self.error("E_PARSE_USE", "an upper-case name is imported in braces");
                if let Some((package, name)) = self.text(0).rsplit_once('.') {
                    error.hint(format!("write 'use {package}.{{{name}}}'"));
                }
                return Err(error);
            }
            path.push(self.ident("the name of a package")?);
            if !self.eat(Kind::Dot) {
                return Ok(Use { path, names: None });
            }
            if self.kind() == Kind::LBrace {
                let names = self.list(Kind::RBrace, |parser| parser.ident("a name to import"))?;
                return Ok(Use {
                    path,
                    names: Some(names),
                });
            }
        }
    }

    fn upper_name(&mut self) -> Parsed<Ident> {
        if !self.is_upper(0) {
            return Err(self.expected("E_PARSE_EXPECTED", "an upper-case name"));
        }
        self.defined_name()
    }

    fn type_def(&mut self) -> Parsed<TypeDef> {
        self.bump();
        let name = self.upper_name()?;
        let generics = self.generics()?;
        if !self.eat_on_either_line(Kind::Eq) {
            return Err(self.expected("E_PARSE_EXPECTED", "'='"));
        }
        let body = self.type_body()?;
        let mut derives = Vec::new();
        let mut more = self.eat_word_on_either_line("derive");
        while more {
            derives.push(self.dotted("a trait to derive")?);
            more = self.eat(Kind::Comma);
        }
        if self.is_word(0, "drop") {
            return Err(self.systems_only("'drop'"));
        }
        Ok(TypeDef {
            name,
            generics,
            body,
            derives,
        })
    }

    fn type_body(&mut self) -> Parsed<TypeBody> {
        if self.kind() == Kind::LBrace {
            return self.list(Kind::RBrace, Self::slot).map(TypeBody::Record);
        }
        if self.eat_word("new") {
            return self.ty().map(TypeBody::Newtype);
        }
        let start = self.at;
        if !self.eat(Kind::Pipe) {
            let target = self.ty()?;
            let is_variant = matches!(self.kind(), Kind::LBrace | Kind::LParen)
                || self.peek(self.past_break()) == Kind::Pipe;
            if !is_variant {
                return Ok(match (target.kind, self.refinement()?) {
                    (TypeKind::Named(named), None)
                        if self.at == start + 1 && is_upper(&named.name.name) =>
                    {
                        TypeBody::BareName(named.name)
                    }
                    (kind, refinement) => TypeBody::Alias {
                        target: Type { kind, ..target },
                        refinement,
                    },
                });
            }
            self.at = start;
        }
        let mut variants = vec![self.variant()?];
        while self.eat_on_either_line(Kind::Pipe) {
            variants.push(self.variant()?);
        }
        Ok(TypeBody::Sum(variants))
    }

    fn variant(&mut self) -> Parsed<Variant> {
        let has_arguments = matches!(self.peek(1), Kind::LParen | Kind::LBracket);
        if !self.is_upper(0) || self.text(0).contains('.') || has_arguments {
            let msg =
                "a variant is an upper-case name, with any fields in braces: 'Paid{cents: Int}'";
            return Err(self.error("E_PARSE_VARIANT", msg));
        }
        let name = self.take_ident();
        let fields = match self.kind() {
            Kind::LBrace => self.list(Kind::RBrace, Self::slot)?,
            _ => Vec::new(),
        };
        Ok(Variant { name, fields })
    }

    fn extern_def(&mut self) -> Parsed<Extern> {
        self.bump();
        if self.kind() != Kind::Fn {
            return Err(self.expected("E_PARSE_EXPECTED", "'fn'"));
        }
        let header = self.signature()?;
        let library = self.extern_string("from")?;
        let symbol = self.extern_string("as")?;
        if matches!(self.text(self.past_break()), "pre" | "post" | "ex") {
            self.eat(Kind::Break);
            return Err(self.error(
                "E_PARSE_EXTERN",
                format!("an extern cannot have '{}' clauses", self.text(0)),
            ));
        }
        Ok(Extern {
            header,
            library,
            symbol,
        })
    }

    fn extern_string(&mut self, word: &str) -> Parsed<Option<String>> {
        if !self.eat_word_on_either_line(word) {
            return Ok(None);
        }
        if self.kind() != Kind::Str {
            return Err(self.expected("E_PARSE_EXTERN", &format!("a plain string after '{word}'")));
        }
        Ok(Some(self.take_string().into()))
    }

    fn rule(&mut self) -> Parsed<Rule> {
        let header = self.header()?;
        let mut rows = Vec::new();
        while self.eat_on_either_line(Kind::Pipe) {
            let start = self.at - 1;
            let mut cells = vec![self.cell()?];
            while self.eat(Kind::Comma) {
                cells.push(self.cell()?);
            }
            self.expect(Kind::FatArrow, "',' or '=>'")?;
            let result = self.block_or(Self::expr)?;
            rows.push(RuleRow {
                cells,
                result,
                span: self.span_from(start),
            });
        }
        if rows.is_empty() {
            return Err(self.expected("E_PARSE_RULE", "a row such as '| cell, cell => result'"));
        }
        Ok(Rule { header, rows })
    }

    fn cell(&mut self) -> Parsed<Cell> {
        use Kind::*;
        let may_be_pattern = match self.kind() {
            Underscore | Int | Minus | Str | True | False | LBracket => true,
            Name => self.is_upper(0) || self.text(0) == "none" || self.is_wrapper_pattern(),
            _ => false,
        };
        let whole_pattern = |parser: &mut Self| {
            let pattern = parser.pattern()?;
            match parser.kind() {
                Comma | FatArrow => Ok(pattern),
                _ => Err(parser.expected("E_PARSE_EXPECTED", "',' or '=>'")),
            }
        };
        if may_be_pattern && let Some(pattern) = self.attempt(whole_pattern)? {
            return Ok(Cell::Pattern(pattern));
        }
        self.clause().map(Cell::Condition)
    }

    /// Moves to the next line if it is indented deeper than the definition that began at `indent`.
    fn enter_member(&mut self, indent: u32) -> bool {
        self.next_line().is_some_and(|next| next > indent) && self.eat(Kind::Break)
    }

    fn effect_def(&mut self) -> Parsed<EffectDef> {
        let indent = self.indent;
        self.bump();
        if self.is_upper(0) && !self.text(0).contains('.') {
            return Err(self.expected("E_PARSE_EXPECTED", "a lower-case name"));
        }
        let name = self.defined_name()?;
        let generics = self.generics()?;
        let mut operations = Vec::new();
        if self.kind() == Kind::LParen {
            operations.push(self.operation(name.clone())?);
        } else {
            while self.enter_member(indent) {
                let name = self.ident("the name of an operation")?;
                operations.push(self.operation(name)?);
            }
        }
        if operations.is_empty() {
            return Err(error(
                "E_PARSE_EFFECT",
                name.span,
                format!("the effect '{}' has no operations", name.name),
            ));
        }
        Ok(EffectDef {
            name,
            generics,
            operations,
        })
    }

    fn operation(&mut self, name: Ident) -> Parsed<Operation> {
        Ok(Operation {
            name,
            params: self.parameters()?,
            result: self.result_type()?,
        })
    }

    fn method(&mut self) -> Parsed<TraitMethod> {
        if self.kind() != Kind::Fn {
            return Err(self.expected("E_PARSE_IMPL", "a method, starting with 'fn'"));
        }
        Ok(TraitMethod {
            header: self.header()?,
            default: self.function_body()?,
        })
    }

    fn trait_def(&mut self) -> Parsed<TraitDef> {
        let indent = self.indent;
        self.bump();
        let name = self.upper_name()?;
        let generics = self.generics()?;
        let mut methods = Vec::new();
        while self.enter_member(indent) {
            methods.push(self.method()?);
        }
        Ok(TraitDef {
            name,
            generics,
            methods,
        })
    }

    fn impl_def(&mut self) -> Parsed<Impl> {
        let indent = self.indent;
        self.bump();
        let generics = self.generics()?;
        let of_trait = self.named("a trait")?;
        if !self.eat(Kind::For) {
            return Err(self.expected("E_PARSE_IMPL", "'for' and a type"));
        }
        let target = self.ty()?;
        let mut methods = Vec::new();
        while self.enter_member(indent) {
            let TraitMethod { header, default } = self.method()?;
            let Some(body) = default else {
                let Ident { name, span } = header.name;
                return Err(error(
                    "E_PARSE_IMPL",
                    span,
                    format!("the method '{name}' needs a body"),
                ));
            };
            methods.push(Function { header, body });
        }
        Ok(Impl {
            generics,
            of_trait,
            target,
            methods,
        })
    }
}
