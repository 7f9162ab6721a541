//! Holds a decoded value to the `where` clauses of its type. The checker lets them occur only in
//! records, aliases, newtypes, lists and options.

use sspur_library::abi::{Kind, Shape};

use super::path::Path;
use crate::list::List;
use crate::types::{Clause, Type};
use crate::value::{W, payload};

pub fn check(value: W, ty: Type, path: &Path) -> Result<(), String> {
    match ty.kind() {
        Kind::Refined => {
            satisfies(value, ty.clause(), path)?;
            check(value, ty.argument(0), path)
        }
        Kind::Plain | Kind::Pii => check(value, ty.argument(0), path),
        Kind::Opt => payload(value).map_or(Ok(()), |payload| check(payload, ty.argument(0), path)),
        Kind::List => {
            let mut elements = List::from_word(value).as_slice().iter().enumerate();
            elements.try_for_each(|(index, &element)| {
                check(element, ty.argument(0), &Path::Index(path, index))
            })
        }
        Kind::Named => check_fields(value, ty, path),
        _ => Ok(()),
    }
}

fn check_fields(value: W, ty: Type, path: &Path) -> Result<(), String> {
    let (variant, words) = ty.definition().open(&value);
    let mut fields =
        variant
            .fields()
            .iter()
            .zip(words)
            .map(|(field, &word)| match ty.definition().shape() {
                Shape::Newtype => (field, word, *path),
                _ => (field, word, Path::Field(path, field.name.as_str())),
            });
    for (field, word, path) in fields.clone() {
        field
            .clause
            .map_or(Ok(()), |clause| satisfies(word, clause, &path))?;
    }
    fields.try_for_each(|(field, word, path)| check(word, ty.field_type(field), &path))
}

fn satisfies(value: W, clause: &Clause, path: &Path) -> Result<(), String> {
    let text = clause.text.as_str();
    match path {
        _ if clause.holds.call1(value).value != 0 => Ok(()),
        Path::Root => Err(format!("expected a value where {text}")),
        _ => Err(format!("{path}: must satisfy {text}")),
    }
}
