//! The signature and comment of each definition in a file, for `sspur doc` and for editors.

use crate::ast::{
    File, Header, Ident, Item, ItemKind, Name, Operation, Slot, TypeBody, TypeKind, Variant,
};
use crate::span::text_start;
use crate::{Span, print};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Type,
    Variant,
    Field,
    /// A function, rule or extern.
    Function,
    Effect,
    Operation,
    Trait,
    /// Of a trait or an impl.
    Method,
    /// It has the name of the type that it is for.
    Impl,
    Test,
}

#[derive(Clone, Debug)]
pub struct Description {
    pub name: Name,
    pub kind: Kind,
    pub is_pub: bool,
    /// As it is written, with its contracts and examples but no body. It may have several lines.
    pub signature: String,
    /// The comment directly above it, without the slashes.
    pub comment: String,
    /// Of its name.
    pub span: Span,
    /// Its fields, variants, operations or methods.
    pub members: Vec<Description>,
}

/// Describes each definition of `file`, which was parsed from `source`.
pub fn describe(source: &str, file: &File) -> Vec<Description> {
    let items = file.items.iter();
    items
        .filter_map(|item| describe_item(source, item))
        .collect()
}

/// Describes one definition. A `use` line has no description.
pub fn describe_item(source: &str, item: &Item) -> Option<Description> {
    let text = Source {
        source,
        is_pub: item.public,
    };
    let (start, whole) = (item.span.start, item.span);
    let function = |header: &Header| {
        let signature = text.signature(header, start);
        (header.name.clone(), Kind::Function, signature, Vec::new())
    };
    let method = |header: &Header| {
        let start = header.span.start;
        text.entry(
            &header.name,
            Kind::Method,
            text.signature(header, start),
            start,
        )
    };
    // The first line of a trait or an impl, and the signatures of its methods.
    let outline = |methods: &[Description]| {
        let written = text.written(whole);
        let first = written.lines().next().unwrap_or_default();
        let first = first.split("//").next().unwrap_or_default().trim_end();
        let lines = methods.iter().flat_map(|method| method.signature.lines());
        lines.fold(first.to_owned(), |all, line| all + "\n  " + line)
    };
    let (name, kind, signature, members) = match &item.kind {
        ItemKind::Function(definition) => function(&definition.header),
        ItemKind::Rule(definition) => function(&definition.header),
        ItemKind::Extern(definition) => function(&definition.header),
        ItemKind::Type(definition) => {
            let members = text.type_members(&definition.body);
            let name = definition.name.clone();
            (name, Kind::Type, text.written(whole), members)
        }
        ItemKind::Effect(effect) => {
            let members = effect.operations.iter().map(|it| text.operation(it));
            let name = effect.name.clone();
            (name, Kind::Effect, text.written(whole), members.collect())
        }
        ItemKind::Trait(definition) => {
            let methods = definition.methods.iter().map(|it| method(&it.header));
            let (name, methods) = (definition.name.clone(), Vec::from_iter(methods));
            (name, Kind::Trait, outline(&methods), methods)
        }
        ItemKind::Impl(block) => {
            let TypeKind::Named(target) = &block.target.kind else {
                return None;
            };
            let methods = Vec::from_iter(block.methods.iter().map(|it| method(&it.header)));
            (target.name.clone(), Kind::Impl, outline(&methods), methods)
        }
        ItemKind::Test(test) => {
            let signature = format!("test {}", test.name.name);
            (test.name.clone(), Kind::Test, signature, Vec::new())
        }
        ItemKind::Use(_) => return None,
    };
    Some(Description {
        members,
        ..text.entry(&name, kind, signature, start)
    })
}

/// The comment on the lines directly above `offset`, without the slashes. There is none if other
/// code stands before `offset` on its line, apart from the `|` of a variant.
pub fn comment_above(source: &str, offset: u32) -> String {
    let before = source.get(text_start(source)..offset as usize);
    let before = before
        .unwrap_or_default()
        .trim_end_matches([' ', '\t', '|']);
    let Some(above) = before.strip_suffix('\n') else {
        return String::new();
    };
    let mut lines: Vec<_> = above
        .rsplit('\n')
        .map_while(|line| line.trim().strip_prefix("//"))
        .map(|text| text.trim_start_matches('/'))
        .map(|text| text.strip_prefix(' ').unwrap_or(text))
        .collect();
    lines.reverse();
    lines.join("\n")
}

/// The text of one definition.
struct Source<'a> {
    source: &'a str,
    is_pub: bool,
}

impl Source<'_> {
    fn entry(&self, name: &Ident, kind: Kind, signature: String, start: u32) -> Description {
        Description {
            name: name.name.clone(),
            kind,
            is_pub: self.is_pub,
            signature,
            comment: comment_above(self.source, start),
            span: name.span,
            members: Vec::new(),
        }
    }

    /// The text of `span`, with plain line ends.
    fn written(&self, span: Span) -> String {
        let text = self.source.get(span.range()).unwrap_or_default();
        Vec::from_iter(text.lines().map(str::trim_end)).join("\n")
    }

    fn signature(&self, header: &Header, start: u32) -> String {
        let mut text = self.written(Span::new(start, header.span.end));
        for (word, clauses) in [
            ("pre", &header.pres),
            ("post", &header.posts),
            ("ex", &header.examples),
        ] {
            for clause in clauses {
                text += &format!("\n  {word} {}", print::clause(clause));
            }
        }
        text
    }

    fn slot(&self, slot: &Slot) -> String {
        let text = format!("{}: {}", slot.name.name, self.written(slot.ty.span));
        match &slot.refinement {
            Some(clause) => format!("{text} where {}", print::clause(clause)),
            None => text,
        }
    }

    fn slots(&self, slots: &[Slot]) -> String {
        Vec::from_iter(slots.iter().map(|slot| self.slot(slot))).join(", ")
    }

    fn member(&self, name: &Ident, kind: Kind, signature: String) -> Description {
        self.entry(name, kind, signature, name.span.start)
    }

    fn operation(&self, operation: &Operation) -> Description {
        let mut signature = format!("{}({})", operation.name.name, self.slots(&operation.params));
        if let Some(result) = &operation.result {
            signature += &format!(" -> {}", self.written(result.span));
        }
        self.member(&operation.name, Kind::Operation, signature)
    }

    fn type_members(&self, body: &TypeBody) -> Vec<Description> {
        let fields = |slots: &[Slot]| {
            let field = |slot: &Slot| self.member(&slot.name, Kind::Field, self.slot(slot));
            slots.iter().map(field).collect()
        };
        let variant = |variant: &Variant| {
            let name = &variant.name.name;
            let signature = match &variant.fields[..] {
                [] => name.to_string(),
                slots => format!("{name}{{{}}}", self.slots(slots)),
            };
            Description {
                members: fields(&variant.fields),
                ..self.member(&variant.name, Kind::Variant, signature)
            }
        };
        match body {
            TypeBody::Record(slots) => fields(slots),
            TypeBody::Sum(variants) => variants.iter().map(variant).collect(),
            TypeBody::BareName(_) | TypeBody::Newtype(_) | TypeBody::Alias { .. } => Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One line for each definition and member.
    fn listed(source: &str) -> Vec<String> {
        let all = describe(source, &crate::parse(source).unwrap());
        let with_members = all
            .iter()
            .flat_map(|it| std::iter::once(it).chain(&it.members));
        with_members
            .map(|it| format!("{} # {}", it.signature, it.comment))
            .collect()
    }

    const SOURCE: &str = "// Halves it,\n/// rounding down.\npub fn half(n: Int where _ > 0) -> (Int -> Int)\n  post true\n= m => n\n\n\
        // Not attached.\n\ntype Door =\n  // Shut.\n  | Closed\n  | Ajar{gap: (Int, Int)}\n\
        // A pair.\ntype Two = {a: Int, f: (Int -> Int) -> Int}\n\
        effect shelf\n  // Looks.\n  peek(key: Str) -> Int\n\
        trait Sized // why\n  // How big.\n  fn size(x: Self) -> Int = 1\n";

    #[test]
    fn each_definition_has_its_signature_and_the_comment_that_touches_it() {
        assert_eq!(
            listed(SOURCE),
            [
                "pub fn half(n: Int where _ > 0) -> (Int -> Int)\n  post true # Halves it,\nrounding down.",
                "type Door =\n  // Shut.\n  | Closed\n  | Ajar{gap: (Int, Int)} # ",
                "Closed # Shut.",
                "Ajar{gap: (Int, Int)} # ",
                "type Two = {a: Int, f: (Int -> Int) -> Int} # A pair.",
                "a: Int # ",
                "f: (Int -> Int) -> Int # ",
                "effect shelf\n  // Looks.\n  peek(key: Str) -> Int # ",
                "peek(key: Str) -> Int # Looks.",
                "trait Sized\n  fn size(x: Self) -> Int # ",
                "fn size(x: Self) -> Int # How big.",
            ]
        );
    }

    #[test]
    fn a_byte_order_mark_and_crlf_change_nothing() {
        let saved = format!("\u{feff}{}", SOURCE.replace('\n', "\r\n"));
        assert_eq!(listed(&saved), listed(SOURCE));
    }
}
