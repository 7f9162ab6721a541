//! Refers to a declaration by its name, and finds it in a file.
//!
//! The checker sees other packages only through their interfaces, which hold no positions. So a
//! diagnostic names the declaration that it points to, and the position is looked up when the
//! diagnostic is shown. A cached diagnostic then stays right after the declaration has moved.

use crate::Span;
use crate::ast::{File, Header, Ident, ItemKind, Name, Slot, TypeBody};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// The kinds of declaration. Each kind has its own namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Namespace {
    Type,
    /// Functions, rules and externs.
    Function,
    Effect,
    Trait,
    Variant,
    Operation,
    /// The methods of traits.
    Method,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Declaration {
    pub package: Name,
    pub namespace: Namespace,
    pub name: Name,
    /// One of its parameters or fields, by position.
    pub slot: Option<u32>,
}

/// Where each declaration of one file is. Of two with the same name, it has the first.
#[derive(Default)]
pub struct Declarations(HashMap<(Namespace, Name), (Span, Vec<Span>)>);

impl Namespace {
    pub const ALL: [Namespace; 7] = [
        Self::Type,
        Self::Function,
        Self::Effect,
        Self::Trait,
        Self::Variant,
        Self::Operation,
        Self::Method,
    ];

    pub fn noun(self) -> &'static str {
        match self {
            Self::Type => "a type",
            Self::Function => "a function",
            Self::Effect => "an effect",
            Self::Trait => "a trait",
            Self::Variant => "a variant",
            Self::Operation => "an operation",
            Self::Method => "a trait method",
        }
    }
}

impl Declaration {
    pub fn new(package: &str, namespace: Namespace, name: &str) -> Self {
        Self {
            package: package.into(),
            namespace,
            name: name.into(),
            slot: None,
        }
    }

    pub fn slot(self, position: usize) -> Self {
        Self {
            slot: Some(position as u32),
            ..self
        }
    }
}

impl Declarations {
    pub fn of(file: &File) -> Self {
        let mut all = Self::default();
        for item in &file.items {
            match &item.kind {
                ItemKind::Function(function) => {
                    all.add_header(Namespace::Function, &function.header)
                }
                ItemKind::Extern(function) => all.add_header(Namespace::Function, &function.header),
                ItemKind::Rule(rule) => all.add_header(Namespace::Function, &rule.header),
                ItemKind::Type(definition) => all.add_type(&definition.name, &definition.body),
                ItemKind::Effect(effect) => {
                    all.add(Namespace::Effect, &effect.name, &[]);
                    for operation in &effect.operations {
                        all.add(Namespace::Operation, &operation.name, &operation.params);
                    }
                }
                ItemKind::Trait(definition) => {
                    all.add(Namespace::Trait, &definition.name, &[]);
                    for method in &definition.methods {
                        all.add_header(Namespace::Method, &method.header);
                    }
                }
                ItemKind::Impl(_) | ItemKind::Test(_) | ItemKind::Use(_) => {}
            }
        }
        all
    }

    pub fn find(&self, declaration: &Declaration) -> Option<Span> {
        let (name, slots) = self
            .0
            .get(&(declaration.namespace, declaration.name.clone()))?;
        match declaration.slot {
            Some(position) => slots.get(position as usize).copied(),
            None => Some(*name),
        }
    }

    fn add_type(&mut self, name: &Ident, body: &TypeBody) {
        match body {
            TypeBody::Record(fields) => return self.add(Namespace::Type, name, fields),
            TypeBody::Sum(variants) => {
                for variant in variants {
                    self.add(Namespace::Variant, &variant.name, &variant.fields);
                }
            }
            TypeBody::BareName(variant) => self.add(Namespace::Variant, variant, &[]),
            TypeBody::Newtype(_) | TypeBody::Alias { .. } => {}
        }
        self.add(Namespace::Type, name, &[]);
    }

    fn add_header(&mut self, namespace: Namespace, header: &Header) {
        self.add(namespace, &header.name, &header.params);
    }

    fn add(&mut self, namespace: Namespace, name: &Ident, slots: &[Slot]) {
        let spans = || (name.span, slots.iter().map(Slot::span).collect());
        self.0
            .entry((namespace, name.name.clone()))
            .or_insert_with(spans);
    }
}
