//! The library's types that have `Named` descriptors. A definition must have one address in a
//! program, and no package owns these, so the runtime holds them.

use super::signature::outside_brackets;
use super::{Kind, Shape};
use crate::{DATA_TYPES, Fields, TYPES};

pub struct LibraryDefinition {
    pub name: &'static str,
    pub generics: &'static [&'static str],
    pub shape: Shape,
    pub variants: Vec<(&'static str, Fields)>,
}

pub fn definitions() -> impl Iterator<Item = LibraryDefinition> {
    let read_only = TYPES.iter().filter(|ty| ty.kind == Kind::Named);
    let read_only = read_only.map(|ty| LibraryDefinition {
        name: ty.name,
        generics: ty.generics,
        shape: Shape::Record,
        variants: vec![(ty.name, ty.fields)],
    });
    read_only.chain(DATA_TYPES.iter().map(|ty| LibraryDefinition {
        name: ty.name,
        generics: &[],
        shape: if ty.is_record() {
            Shape::Record
        } else {
            Shape::Sum
        },
        variants: ty.variants.to_vec(),
    }))
}

/// The runtime's symbol that holds the type's descriptor without arguments, and then its definition.
pub fn definition_symbol(type_name: &str) -> String {
    format!("ss_definition_{type_name}")
}

/// The name and the arguments of a field's type. A tuple has the empty name.
pub fn parts_of(written: &str) -> (&str, Vec<&str>) {
    match written.split_once(['[', '(']) {
        Some((name, rest)) => (name, outside_brackets(&rest[..rest.len() - 1], ", ")),
        None => (written, Vec::new()),
    }
}
