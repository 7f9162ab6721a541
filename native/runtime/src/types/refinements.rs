//! Holds a value from outside the program to the `where` clauses of its type.
//!
//! The clauses run from the inside out, since an outer one may call code that trusts the inner
//! ones. They are reported from the outside in, as the language says.

use sspur_library::abi::{Kind, Shape};

use super::{Clause, Path, Type};
use crate::compare::Order;
use crate::heap::Heap;
use crate::list::List;
use crate::map::Map;
use crate::text::Str;
use crate::value::{W, fields, payload};
use crate::{machine, trap};

/// The broken refinements of a value.
struct Violation {
    /// Describes the first of them.
    message: String,
    /// Whether any is inside a record or variant, where compiled code takes it for granted.
    in_record: bool,
}

pub fn check(value: W, ty: Type, path: &Path) -> Result<(), String> {
    violation(value, ty, path).map_or(Ok(()), |found| Err(found.message))
}

fn violation(value: W, ty: Type, path: &Path) -> Option<Violation> {
    if !ty.has_refinements() {
        return None;
    }
    let content = |value| violation(value, ty.argument(0), path);
    match ty.kind() {
        Kind::Refined => {
            let inner = content(value);
            match failure(ty.clause(), ty, value, inner.as_ref(), path) {
                Some(message) => Some(Violation {
                    message,
                    in_record: inner.is_some_and(|inner| inner.in_record),
                }),
                None => inner,
            }
        }
        Kind::Named => in_fields(value, ty, path),
        Kind::Plain | Kind::Pii | Kind::Secret | Kind::Untrusted => content(value),
        Kind::Opt => content(payload(value)?),
        Kind::Tuple => {
            let parts = fields(value, 0, ty.arguments().len()).iter();
            in_sequence(parts.copied().zip(ty.arguments().iter().copied()), path)
        }
        Kind::List => in_list(List::from_word(value), ty, path),
        Kind::Heap => in_list(Heap::from_word(value).items(ty.argument(0)), ty, path),
        Kind::Map | Kind::HashMap | Kind::Set | Kind::HashSet => in_map(value, ty, path),
        // Outside data makes no value of the other kinds that have parts.
        _ => None,
    }
}

/// Joins the violations of a value's parts, and stops once more of them would change nothing.
fn first(mut found: impl Iterator<Item = Violation>) -> Option<Violation> {
    let mut first = found.next()?;
    first.in_record = first.in_record || found.any(|later| later.in_record);
    Some(first)
}

fn in_sequence(parts: impl Iterator<Item = (W, Type)>, path: &Path) -> Option<Violation> {
    let at = |(index, (part, ty))| violation(part, ty, &Path::Index(path, index));
    first(parts.enumerate().filter_map(at))
}

fn in_list(list: List, ty: Type, path: &Path) -> Option<Violation> {
    let elements = list.as_slice().iter();
    in_sequence(elements.map(|&element| (element, ty.argument(0))), path)
}

fn in_map(map: W, ty: Type, path: &Path) -> Option<Violation> {
    let is_named = ty.arguments().len() == 2 && matches!(Order::of(ty.argument(0)), Order::Str);
    let entries = Map::from_word(map).entries(ty.argument(0));
    first(entries.iter().enumerate().filter_map(|(index, entry)| {
        let path = match is_named {
            true => Path::Field(path, Str::from_word(entry[0]).as_str()),
            false => Path::Index(path, index),
        };
        let parts = entry.iter().zip(ty.arguments());
        first(parts.filter_map(|(&part, &ty)| violation(part, ty, &path)))
    }))
}

fn in_fields(value: W, ty: Type, path: &Path) -> Option<Violation> {
    let (variant, words) = ty.definition().open(&value);
    if ty.definition().shape() == Shape::Newtype {
        return violation(value, ty.field_type(&variant.fields()[0]), path);
    }
    let mut message = None;
    for (field, &word) in variant.fields().iter().zip(words) {
        let path = &Path::Field(path, field.name.as_str());
        let inner = violation(word, ty.field_type(field), path);
        if let Some(clause) = field.clause
            && let own @ Some(_) = failure(clause, ty, word, inner.as_ref(), path)
        {
            message = own;
            break;
        }
        message = message.or(inner.map(|inner| inner.message));
    }
    Some(Violation {
        message: message?,
        in_record: true,
    })
}

/// The message, if `value` is to be blamed on this clause of `owner`. A clause that traps is not
/// met, unless what is broken inside the value, `inner`, may be the cause.
fn failure(
    clause: &Clause,
    owner: Type,
    value: W,
    inner: Option<&Violation>,
    path: &Path,
) -> Option<String> {
    if clause.trusts_records != 0 && inner.is_some_and(|inner| inner.in_record) {
        return None;
    }
    let holds = trap::catch(machine::depth(), || (clause.holds)(owner, value).value != 0);
    let text = clause.text.as_str();
    match path {
        _ if holds.unwrap_or(inner.is_some()) => None,
        Path::Root => Some(format!("expected a value where {text}")),
        _ => Some(format!("{path}: must satisfy {text}")),
    }
}
