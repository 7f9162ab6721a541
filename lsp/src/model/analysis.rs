//! One file, checked with a trace: what its names mean, and how to describe each.

use super::occurrences::{self, Occurrence};
use super::outline::Outline;
use crate::source::scan::{Token, Tokens};
use crate::source::text::Text;
use lsp_types::{Documentation, MarkupContent, MarkupKind, Position};
use smol_str::SmolStr;
use sspur_check::Checked;
use sspur_check::hir::trace::{Meaning, Trace};
use sspur_library::{BuiltinId, TOPICS};
use sspur_syntax::{Declaration, Namespace, Span, ast};
use std::rc::Rc;

/// What a name stands for.
#[derive(Clone, Debug, PartialEq)]
pub enum Symbol {
    /// With a slot, it is a field. The library's fields and variants have the empty package.
    Declared(Declaration),
    Builtin(BuiltinId),
    /// A place in [`TOPICS`].
    Topic(usize),
    /// A place in the trace's bindings.
    Local(usize),
    /// A type or row parameter, by where it is declared.
    Generic(Span),
    Package(SmolStr),
    Test(SmolStr),
}

pub struct Analysis {
    pub outline: Rc<Outline>,
    pub file: ast::File,
    /// Without its typed tree.
    pub checked: Checked,
    pub trace: Trace,
    pub tokens: Vec<Token>,
    /// In the order of the text. In `Point{x}` the field comes first, and the value has the same span.
    pub occurrences: Vec<Occurrence>,
}

/// What hover, completion and signature help say of a symbol.
pub struct Info {
    pub signature: String,
    pub comment: String,
}

impl Info {
    pub fn new(signature: impl Into<String>, comment: &str) -> Info {
        Info {
            signature: signature.into(),
            comment: comment.into(),
        }
    }

    pub fn documentation(&self) -> Option<Documentation> {
        let content = MarkupContent {
            kind: MarkupKind::Markdown,
            value: self.comment.clone(),
        };
        (!self.comment.is_empty()).then_some(Documentation::MarkupContent(content))
    }
}

impl Symbol {
    /// `effect tick()` declares an effect and an operation with one word, so those count as one.
    pub fn is_same(&self, other: &Symbol) -> bool {
        let is_of_effect =
            |it: &Declaration| matches!(it.namespace, Namespace::Effect | Namespace::Operation);
        match (self, other) {
            (Symbol::Declared(a), Symbol::Declared(b)) if is_of_effect(a) && is_of_effect(b) => {
                a.package == b.package && a.name == b.name
            }
            _ => self == other,
        }
    }

    pub fn topic(kinds: &[&str], name: &str) -> Option<Symbol> {
        let is_it = |it: &sspur_library::Topic| it.name() == name && kinds.contains(&it.kind());
        TOPICS.iter().position(is_it).map(Symbol::Topic)
    }

    pub fn of(meaning: &Meaning) -> Option<Symbol> {
        match meaning {
            Meaning::Declared(it) if it.package.is_empty() => match it.namespace {
                Namespace::Trait => Symbol::topic(&["trait"], &it.name),
                Namespace::Type if it.slot.is_none() => Symbol::topic(&["type"], &it.name),
                Namespace::Type | Namespace::Variant => Some(Symbol::Declared(it.clone())),
                _ => Symbol::topic(&["fn"], &it.name),
            },
            Meaning::Declared(declaration) => Some(Symbol::Declared(declaration.clone())),
            Meaning::Builtin(id) => Some(Symbol::Builtin(*id)),
            Meaning::Local(binding) => Some(Symbol::Local(*binding)),
            Meaning::Other => None,
        }
    }
}

impl Analysis {
    /// Leaves out the occurrences, for which see [`Analysis::with_occurrences`].
    pub fn new(
        outline: Outline,
        file: ast::File,
        package: &sspur_check::Package,
        trace: Trace,
    ) -> Self {
        let (mut checked, trace) = sspur_check::trace(outline.text.as_str(), &file, package, trace);
        checked.items = Vec::new();
        Analysis {
            outline: outline.into(),
            file,
            checked,
            trace,
            tokens: Vec::new(),
            occurrences: Vec::new(),
        }
    }

    /// `visible` is what the source can write before a dot, and the package so named.
    pub fn with_occurrences(mut self, visible: &[(SmolStr, SmolStr)]) -> Self {
        self.tokens = occurrences::tokens(self.text().as_str(), &self.file);
        self.occurrences = occurrences::find(&self, visible);
        self
    }

    pub fn text(&self) -> &Text {
        &self.outline.text
    }

    pub fn tokens(&self) -> Tokens<'_> {
        Tokens {
            source: self.text().as_str(),
            list: &self.tokens,
        }
    }

    /// The occurrences whose name holds `offset`, or ends there. There are two in `Point{x}`.
    pub fn at(&self, offset: u32) -> &[Occurrence] {
        let from = self.occurrences.partition_point(|it| it.span.end < offset);
        let rest = &self.occurrences[from..];
        &rest[..rest.partition_point(|it| it.span.start <= offset)]
    }

    pub fn at_position(&self, position: Position) -> &[Occurrence] {
        self.at(self.text().offset(position))
    }

    pub fn occurrences_of<'a>(
        &'a self,
        symbol: &'a Symbol,
    ) -> impl Iterator<Item = &'a Occurrence> {
        self.occurrences
            .iter()
            .filter(move |it| it.symbol.is_same(symbol))
    }

    /// Where a symbol is declared, if that is in this file.
    pub fn declaration_of(&self, symbol: &Symbol) -> Option<Span> {
        let declaration = self.occurrences_of(symbol).find(|it| it.is_declaration);
        declaration.map(|it| it.span)
    }

    /// A local function's header, or else the local's name and type.
    pub fn describe_local(&self, binding: usize) -> Info {
        let binding = &self.trace.bindings[binding];
        let before = &self.text().as_str()[..binding.span.start as usize];
        let comment = |start| sspur_syntax::describe::comment_above(self.text().as_str(), start);
        let is_function = before.trim_end_matches(' ').ends_with("fn");
        let nodes = crate::source::walk::nodes(if is_function { &self.file.items } else { &[] });
        for node in nodes {
            if let crate::source::walk::Node::Header(header) = node
                && header.name.span == binding.span
            {
                return Info::new(self.text().slice(header.span), &comment(header.span.start));
            }
        }
        let keyword = if binding.mutable { "var " } else { "" };
        Info::new(format!("{keyword}{}: {}", binding.name, binding.ty), "")
    }
}
