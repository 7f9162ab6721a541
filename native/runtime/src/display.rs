//! The display text of any value.

use std::fmt::{Arguments, Write};

use sspur_library::abi::{Kind, Shape};

use crate::heap::Heap;
use crate::list::List;
use crate::map::Map;
use crate::text::Str;
use crate::types::Type;
use crate::value::{F64, W, field, payload};

/// The text that `.str` gives.
pub fn plain(value: W, ty: Type) -> String {
    let mut out = String::new();
    write_plain(&mut out, value, ty);
    out
}

pub fn write_plain(out: &mut String, value: W, ty: Type) {
    match ty.bare().kind() {
        Kind::Str | Kind::StrBuf => out.push_str(Str::from_word(value).as_str()),
        _ => write_nested(out, value, ty),
    }
}

#[inline]
pub fn write_int(out: &mut String, number: W) {
    out.push_str(itoa::Buffer::new().format(number));
}

fn write_formatted(out: &mut String, text: Arguments) {
    out.write_fmt(text).expect("a String takes any text");
}

/// Writes a value as it appears inside another. Rust's `Debug` is what the language asks of floats
/// and of quoted text.
pub fn write_nested(out: &mut String, value: W, ty: Type) {
    match ty.kind() {
        Kind::Int => write_int(out, value),
        Kind::F64 => write_formatted(out, format_args!("{:?}", F64(value).get())),
        Kind::Bool => out.push_str(if value != 0 { "true" } else { "false" }),
        Kind::Unit => out.push_str("()"),
        Kind::Str | Kind::StrBuf => {
            write_formatted(out, format_args!("{:?}", Str::from_word(value).as_str()))
        }
        Kind::Tuple => write_each(
            out,
            "(",
            ty.arguments().iter().enumerate(),
            ")",
            |out, (index, &ty)| {
                write_nested(out, field(value, index), ty);
            },
        ),
        Kind::List => write_elements(out, "[", List::from_word(value), ty.argument(0)),
        Kind::Heap => write_elements(
            out,
            "heap[",
            Heap::from_word(value).items(ty.argument(0)),
            ty.argument(0),
        ),
        Kind::Map | Kind::HashMap | Kind::Set | Kind::HashSet => {
            write_entries(out, Map::from_word(value), ty)
        }
        Kind::Opt => match payload(value) {
            Some(payload) => write_wrapped(out, "some", payload, ty.argument(0)),
            None => out.push_str("none"),
        },
        Kind::Res => {
            let case = field(value, 0) as usize;
            write_wrapped(out, ["ok", "err"][case], field(value, 1), ty.argument(case));
        }
        Kind::Named => write_named(out, value, ty),
        Kind::Refined | Kind::Plain => write_nested(out, value, ty.argument(0)),
        Kind::Untrusted => write_wrapped(out, "untrusted", value, ty.argument(0)),
        Kind::Guess => {
            out.push_str("guess(");
            write_nested(out, field(value, 0), ty.argument(0));
            write_formatted(out, format_args!(", {})", F64(field(value, 1)).get()));
        }
        Kind::Secret => out.push_str("<secret>"),
        Kind::Pii => out.push_str("<redacted>"),
        Kind::Function => out.push_str("<fn>"),
        Kind::Atomic => out.push_str("<atomic>"),
        Kind::Chan => out.push_str("<chan>"),
        kind => crate::opaque::display(out, kind, value),
    }
}

fn write_each<T>(
    out: &mut String,
    open: &str,
    items: impl Iterator<Item = T>,
    close: &str,
    write: impl Fn(&mut String, T),
) {
    out.push_str(open);
    for (index, item) in items.enumerate() {
        if index > 0 {
            out.push_str(", ");
        }
        write(out, item);
    }
    out.push_str(close);
}

fn write_elements(out: &mut String, open: &str, list: List, element: Type) {
    write_each(out, open, list.as_slice().iter(), "]", |out, &word| {
        write_nested(out, word, element)
    });
}

fn write_entries(out: &mut String, map: Map, ty: Type) {
    write_each(
        out,
        "{",
        map.entries(ty.argument(0)).iter(),
        "}",
        |out, &[key, value]| {
            write_nested(out, key, ty.argument(0));
            if let Some(&value_type) = ty.arguments().get(1) {
                out.push_str(": ");
                write_nested(out, value, value_type);
            }
        },
    );
}

fn write_wrapped(out: &mut String, name: &str, content: W, ty: Type) {
    out.push_str(name);
    out.push('(');
    write_nested(out, content, ty);
    out.push(')');
}

fn write_named(out: &mut String, value: W, ty: Type) {
    let definition = ty.definition();
    let (variant, words) = definition.open(&value);
    match definition.shape() {
        Shape::Newtype => {
            return write_wrapped(
                out,
                definition.name.as_str(),
                value,
                ty.field_type(&variant.fields()[0]),
            );
        }
        Shape::Sum if words.is_empty() => return out.push_str(variant.name.as_str()),
        Shape::Sum => out.push_str(variant.name.as_str()),
        Shape::Record => out.push_str(definition.name.as_str()),
    }
    write_each(
        out,
        "{",
        variant.fields().iter().zip(words),
        "}",
        |out, (field, &word)| {
            out.push_str(field.name.as_str());
            out.push_str(": ");
            write_nested(out, word, ty.field_type(field));
        },
    );
}
