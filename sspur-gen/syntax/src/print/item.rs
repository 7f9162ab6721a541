//! Definitions.

use super::control::Next;
use super::expr::quoted;
use super::types::{Brackets, ResultAndRow};
use super::{Bracket, Level, Printer, Role};
use crate::ast::*;
use smol_str::ToSmolStr;

impl Printer<'_> {
    pub(super) fn item(&mut self, item: &Item) {
        if item.public {
            self.keyword("pub");
        }
        match &item.kind {
            ItemKind::Type(definition) => self.type_def(definition),
            ItemKind::Function(function) => {
                let start = self.header("fn", &function.header);
                self.function_body(&function.body, start)
            }
            ItemKind::Extern(definition) => self.extern_def(definition),
            ItemKind::Rule(rule) => self.rule(rule),
            ItemKind::Effect(effect) => self.effect(effect),
            ItemKind::Trait(definition) => self.trait_def(definition),
            ItemKind::Impl(definition) => self.impl_def(definition),
            ItemKind::Test(test) => {
                self.keyword("test");
                self.ident(&test.name);
                self.spaced("=", Role::Plain);
                self.expr(&test.body)
            }
            ItemKind::Use(line) => self.use_line(line),
        }
    }

    fn use_line(&mut self, line: &Use) {
        self.keyword("use");
        for (position, part) in line.path.iter().enumerate() {
            if position > 0 {
                self.word(".");
            }
            self.ident(part);
        }
        if let Some(names) = &line.names {
            self.word(".");
            self.list("{}", Bracket::Group, names, Self::ident);
        }
    }

    fn type_def(&mut self, definition: &TypeDef) {
        self.named_definition("type", &definition.name, &definition.generics);
        self.spaced("=", Role::Plain);
        match &definition.body {
            TypeBody::Record(fields) => self.list("{}", Bracket::Group, fields, Self::slot),
            TypeBody::Sum(variants) => self.variants(variants),
            TypeBody::Newtype(target) => {
                self.keyword("new");
                self.ty(target)
            }
            TypeBody::Alias { target, refinement } => {
                self.ty(target);
                self.refinement(refinement.as_ref())
            }
            TypeBody::BareName(name) => self.ident(name),
        }
        if !definition.derives.is_empty() {
            self.spaced("derive", Role::Plain);
            self.separated(&definition.derives, Role::Plain, Self::ident);
        }
    }

    fn variants(&mut self, variants: &[Variant]) {
        for (position, variant) in variants.iter().enumerate() {
            let role = match variants {
                _ if position > 0 => Role::Bar,
                // Without the bar, a lone name could be an alias.
                [only] if only.fields.is_empty() => Role::Plain,
                _ => Role::LeadingBar,
            };
            self.spaced("|", role);
            self.ident(&variant.name);
            if !variant.fields.is_empty() {
                self.list("{}", Bracket::Group, &variant.fields, Self::slot);
            }
        }
    }

    /// Gives the index of the keyword.
    fn named_definition(
        &mut self,
        keyword: &'static str,
        name: &Ident,
        generics: &[Generic],
    ) -> usize {
        let start = self.keyword(keyword);
        self.ident(name);
        self.generics(generics);
        start
    }

    /// A signature and its clauses. Gives the index of the keyword.
    pub(super) fn header(&mut self, keyword: &'static str, header: &Header) -> usize {
        let start = self.named_definition(keyword, &header.name, &header.generics);
        self.signature(&header.params, header.result.as_ref(), &header.row);
        let kinds = [
            ("pre", &header.pres),
            ("post", &header.posts),
            ("ex", &header.examples),
        ];
        let mut clauses = Vec::new();
        for (keyword, of_kind) in kinds {
            clauses.extend(of_kind.iter().map(|clause| (keyword, clause)));
        }
        // The order in which they were written is that of their comments too.
        clauses.sort_by_key(|(_, clause)| clause.span.start);
        for (keyword, clause) in clauses {
            self.line(start, 1);
            self.keyword(keyword);
            self.clause(clause);
        }
        start
    }

    fn clause(&mut self, clause: &Expr) {
        match Level::of(clause) {
            Level::Whole if matches!(clause.kind, ExprKind::If { .. }) => {
                self.before(clause, Next::Body)
            }
            _ => self.operand(clause, Level::Or),
        }
    }

    fn signature(&mut self, params: &[Slot], result: Option<&Type>, row: &[Named]) {
        self.list("()", Bracket::Group, params, Self::slot);
        let first = (result.map(|it| it.span)).or(row.first().map(|it| it.span));
        if let Some(span) = first {
            self.space();
            let text = ResultAndRow(result, row).to_string();
            self.word_at(text.trim_start(), span.start);
        }
    }

    pub(super) fn function_body(&mut self, body: &Expr, start: usize) {
        self.line(start, 0);
        self.keyword("=");
        self.expr(body);
    }

    fn extern_def(&mut self, definition: &Extern) {
        self.keyword("extern");
        self.header("fn", &definition.header);
        for (keyword, text) in [("from", &definition.library), ("as", &definition.symbol)] {
            if let Some(text) = text {
                self.spaced(keyword, Role::Plain);
                self.word(quoted(text));
            }
        }
    }

    fn rule(&mut self, rule: &Rule) {
        let start = self.header("rule", &rule.header);
        for (position, row) in rule.rows.iter().enumerate() {
            self.line(start, 1);
            let bar = self.keyword("|");
            self.separated(&row.cells, Role::Part, |printer, cell| match cell {
                Cell::Pattern(pattern) => printer.pattern(pattern),
                Cell::Condition(condition) => printer.clause(condition),
            });
            self.arm_body(&row.result, bar, position + 1 == rule.rows.len());
        }
    }

    fn effect(&mut self, effect: &EffectDef) {
        let start = self.named_definition("effect", &effect.name, &effect.generics);
        let is_short = matches!(&effect.operations[..], [it] if it.name.name == effect.name.name);
        for operation in &effect.operations {
            if !is_short {
                self.line(start, 1);
                self.ident(&operation.name);
            }
            self.signature(&operation.params, operation.result.as_ref(), &[]);
        }
    }

    fn trait_def(&mut self, definition: &TraitDef) {
        let start = self.named_definition("trait", &definition.name, &definition.generics);
        for method in &definition.methods {
            self.method(&method.header, method.default.as_ref(), start);
        }
    }

    fn impl_def(&mut self, definition: &Impl) {
        let start = self.word("impl");
        self.generics(&definition.generics);
        self.space();
        let of_trait = &definition.of_trait;
        self.word_at(of_trait.to_smolstr(), of_trait.span.start);
        self.spaced("for", Role::Plain);
        self.ty(&definition.target);
        for method in &definition.methods {
            self.method(&method.header, Some(&method.body), start);
        }
    }

    fn method(&mut self, header: &Header, body: Option<&Expr>, owner: usize) {
        self.line(owner, 1);
        let start = self.header("fn", header);
        body.iter().for_each(|body| self.function_body(body, start));
    }

    fn slot(&mut self, slot: &Slot) {
        self.ident(&slot.name);
        self.annotation(Some(&slot.ty));
        self.refinement(slot.refinement.as_ref());
    }

    fn refinement(&mut self, clause: Option<&Expr>) {
        if let Some(clause) = clause {
            self.spaced("where", Role::Plain);
            self.clause(clause);
        }
    }

    fn generics(&mut self, generics: &[Generic]) {
        if let Some(first) = generics.first() {
            self.word_at(Brackets(generics).to_smolstr(), first.name.span.start);
        }
    }

    pub(super) fn type_arguments(&mut self, types: &[Type]) {
        if let Some(first) = types.first() {
            self.word_at(Brackets(types).to_smolstr(), first.span.start);
        }
    }

    pub(super) fn annotation(&mut self, ty: Option<&Type>) {
        if let Some(ty) = ty {
            self.keyword(":");
            self.ty(ty);
        }
    }

    fn ty(&mut self, ty: &Type) {
        self.word_at(ty.to_smolstr(), ty.span.start);
    }
}
