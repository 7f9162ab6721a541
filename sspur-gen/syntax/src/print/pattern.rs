//! Patterns.

use super::expr::quoted;
use super::{Bracket, Printer, Role};
use crate::ast::{FieldPattern, Pattern, PatternKind};
use smol_str::ToSmolStr;

impl Printer<'_> {
    pub(super) fn pattern(&mut self, pattern: &Pattern) {
        use PatternKind::*;
        let at = pattern.span.start;
        match &pattern.kind {
            Wildcard => self.word_at("_", at),
            Bind(name) => self.word_at(name.clone(), at),
            Int(value) => self.word_at(value.to_smolstr(), at),
            Str(text) => self.word_at(quoted(text), at),
            Bool(value) => self.word_at(value.to_smolstr(), at),
            None => self.word_at("none", at),
            Positional { name, args } => {
                self.word_at(name.clone(), at);
                self.list("()", Bracket::Pattern, args, Self::pattern)
            }
            Constructor { name, fields } => {
                self.word_at(name.clone(), at);
                if !fields.is_empty() {
                    self.list("{}", Bracket::Pattern, fields, Self::field_pattern)
                }
            }
            Tuple(parts) => self.list("()", Bracket::Pattern, parts, Self::pattern),
            List {
                before,
                rest,
                after,
            } => {
                let elements = before.iter().chain(rest.as_deref()).chain(after);
                let numbered = elements.enumerate();
                self.list("[]", Bracket::Pattern, numbered, |printer, (at, part)| {
                    if at == before.len() {
                        printer.word("..");
                    }
                    if at != before.len() || part.kind != Wildcard {
                        printer.pattern(part)
                    }
                })
            }
            Or(alternatives) => {
                for (position, alternative) in alternatives.iter().enumerate() {
                    if position > 0 {
                        self.spaced("|", Role::Plain);
                    }
                    match alternative.kind {
                        Or(_) => self.rigid_list("()", [alternative], Self::pattern),
                        _ => self.pattern(alternative),
                    }
                }
            }
        }
    }

    fn field_pattern(&mut self, field: &FieldPattern) {
        self.ident(&field.name);
        if !matches!(&field.pattern.kind, PatternKind::Bind(name) if *name == field.name.name) {
            self.keyword(":");
            self.pattern(&field.pattern);
        }
    }
}
