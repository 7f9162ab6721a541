//! Holds a value from outside the program to the `where` clauses of its type.
//!
//! The clauses run from the inside out, since an outer one may call code that trusts the inner
//! ones. They are reported from the outside in, as the language says.

use sspur_library::abi::{Kind, Shape};

use super::Path;
use crate::collections::compare::Order;
use crate::collections::typed::{Entries, Record, Typed, View};
use crate::control::tasks;
use crate::machine;
use crate::values::{Clause, Type};

/// The broken refinements of a value.
struct Violation {
    /// Describes the first of them.
    message: String,
    /// Whether any is inside a record or variant, where compiled code takes it for granted.
    in_record: bool,
}

pub fn check(value: Typed, path: &Path) -> Result<(), String> {
    violation(value, path).map_or(Ok(()), |found| Err(found.message))
}

fn violation(value: Typed, path: &Path) -> Option<Violation> {
    let ty = value.ty();
    if !ty.has_refinements() {
        return None;
    }
    match value.view() {
        View::Wrapper(content) if ty.kind() == Kind::Refined => {
            let inner = violation(content, path);
            // SAFETY: the clause is written in the alias `ty`, and refines its target.
            match unsafe { failure(ty.clause(), ty, content, inner.as_ref(), path) } {
                Some(message) => Some(Violation {
                    message,
                    in_record: inner.is_some_and(|inner| inner.in_record),
                }),
                None => inner,
            }
        }
        View::Wrapper(content) | View::Opt(Some(content)) => violation(content, path),
        View::Record(record) => in_fields(record, path),
        View::Tuple(tuple) => in_sequence(tuple.parts(), path),
        View::Sequence(sequence) => in_sequence(sequence.elements(), path),
        View::Map(entries) => in_map(entries, ty, path),
        // Outside data makes no value of the other kinds that have parts.
        _ => None,
    }
}

/// The first violation among a value's parts. It is `in_record` if any of them is.
fn first(mut found: impl Iterator<Item = Violation>) -> Option<Violation> {
    let mut first = found.next()?;
    first.in_record = first.in_record || found.any(|later| later.in_record);
    Some(first)
}

fn in_sequence(parts: impl Iterator<Item = Typed>, path: &Path) -> Option<Violation> {
    let at = |(index, part)| violation(part, &Path::Index(path, index));
    first(parts.enumerate().filter_map(at))
}

fn in_map(entries: Entries, ty: Type, path: &Path) -> Option<Violation> {
    let is_named = ty.arguments().len() == 2 && matches!(Order::of(ty.argument(0)), Order::Str);
    first(
        entries
            .sorted()
            .enumerate()
            .filter_map(|(index, (key, value))| {
                let path = match is_named.then(|| key.wrapped_str()).flatten() {
                    Some(name) => Path::Field(path, name.as_str()),
                    None => Path::Index(path, index),
                };
                first(
                    [key]
                        .into_iter()
                        .chain(value)
                        .filter_map(|part| violation(part, &path)),
                )
            }),
    )
}

fn in_fields(record: Record, path: &Path) -> Option<Violation> {
    let ty = record.variant().owner();
    if ty.definition().shape() == Shape::Newtype {
        return record
            .fields()
            .find_map(|(_, content)| violation(content, path));
    }
    let mut message = None;
    for (field, value) in record.fields() {
        let path = &Path::Field(path, field.name.as_str());
        let inner = violation(value, path);
        if let Some(clause) = field.clause
            // SAFETY: the clause is written in the record `ty`, and refines this field.
            && let own @ Some(_) = unsafe { failure(clause, ty, value, inner.as_ref(), path) }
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

/// The error message, if `value` breaks this clause. `inner` is a violation inside the value, if any.
///
/// A clause that traps counts as broken. But if there is an inner violation, that may have caused
/// the trap, and is reported in its place.
///
/// # Safety
/// The clause is written in `owner`, and refines the type of `value`.
unsafe fn failure(
    clause: &Clause,
    owner: Type,
    value: Typed,
    inner: Option<&Violation>,
    path: &Path,
) -> Option<String> {
    if clause.trusts_records() && inner.is_some_and(|inner| inner.in_record) {
        return None;
    }
    // SAFETY: the caller vouches for the types, and a clause that trusts broken records is skipped above.
    let holds = tasks::isolated(machine::depth(), || unsafe {
        clause.holds(owner, value.word())
    });
    let text = clause.text.as_str();
    match path {
        _ if holds.unwrap_or(inner.is_some()) => None,
        Path::Root => Some(format!("expected a value where {text}")),
        _ => Some(format!("{path}: must satisfy {text}")),
    }
}
