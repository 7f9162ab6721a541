//! Writes values as compact JSON.

use sspur_library::abi::{Kind, Method, Shape};

use super::{has_text_keys, wrapped};
use crate::bytes::Bytes;
use crate::display::{plain, write_int, write_nested};
use crate::heap::Heap;
use crate::list::List;
use crate::machine;
use crate::map::Map;
use crate::text::Str;
use crate::traits::written;
use crate::trap::{self, trap};
use crate::types::{Notation, Type};
use crate::value::{F64, W, field, payload};

const NO_FORM: &str = "has no JSON form";

pub fn write(out: &mut String, value: W, ty: Type) {
    let Some(method) = written(ty, Method::ToJson) else {
        return write_natural(out, value, ty);
    };
    // A written impl meets the bound `Json` even for a type with no JSON form. The checker refuses
    // to encode such a type, but cannot follow it through another package's trait into an impl.
    let start = out.len();
    if let Err(trap) = trap::catch(machine::depth(), || write_natural(out, value, ty)) {
        if !trap.message.ends_with(NO_FORM) {
            trap.raise();
        }
        out.truncate(start);
        out.push_str(Str::from_word(method.call1(value)).as_str());
    }
}

fn write_natural(out: &mut String, value: W, ty: Type) {
    if let Some(content) = wrapped(ty) {
        return write(out, value, content);
    }
    let write_element = |out: &mut String, &element: &W| write(out, element, ty.argument(0));
    match ty.kind() {
        Kind::F64 if !F64(value).get().is_finite() => out.push_str("null"),
        Kind::Unit => out.push_str("null"),
        Kind::Int | Kind::Duration => write_int(out, value),
        Kind::F64 | Kind::Bool | Kind::BigInt => write_nested(out, value, ty),
        Kind::Str | Kind::StrBuf => write_string(out, Str::from_word(value).as_str()),
        Kind::Dec | Kind::Time => write_string(out, &plain(value, ty)),
        Kind::Bytes => write_string(out, &Bytes::from_word(value).base64()),
        Kind::Ratio => write_pair(out, value, ["num", "den"], Kind::BigInt),
        Kind::Rng => write_pair(out, value, ["state", "gamma"], Kind::Int),
        Kind::Opt => match payload(value) {
            Some(payload) => write_element(out, &payload),
            None => out.push_str("null"),
        },
        Kind::Tuple => write_each(
            out,
            ARRAY,
            ty.arguments().iter().enumerate(),
            |out, (index, &ty)| write(out, field(value, index), ty),
        ),
        Kind::List => write_each(out, ARRAY, List::from_word(value).as_slice(), write_element),
        Kind::Heap => write_each(
            out,
            ARRAY,
            Heap::from_word(value).items(ty.argument(0)).as_slice(),
            write_element,
        ),
        Kind::Set | Kind::HashSet => {
            write_each(
                out,
                ARRAY,
                Map::from_word(value).entries(ty.argument(0)),
                |out, [element, _]| write_element(out, element),
            );
        }
        Kind::Map | Kind::HashMap => write_map(out, Map::from_word(value), ty),
        Kind::Named => write_named(out, value, ty),
        _ => trap(format_args!("{} {NO_FORM}", Notation(ty))),
    }
}

const ARRAY: [char; 2] = ['[', ']'];
const OBJECT: [char; 2] = ['{', '}'];

fn write_each<T>(
    out: &mut String,
    [open, close]: [char; 2],
    items: impl IntoIterator<Item = T>,
    write: impl Fn(&mut String, T),
) {
    out.push(open);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        write(out, item);
    }
    out.push(close);
}

fn write_member(out: &mut String, (key, value, ty): (&str, W, Type)) {
    write_string(out, key);
    out.push(':');
    write(out, value, ty);
}

fn write_pair(out: &mut String, value: W, names: [&str; 2], kind: Kind) {
    write_each(
        out,
        OBJECT,
        [0, 1].map(|index| (names[index], field(value, index), Type(kind as W))),
        write_member,
    );
}

fn write_map(out: &mut String, map: Map, ty: Type) {
    let entries = map.entries(ty.argument(0));
    if has_text_keys(ty) {
        let members = entries
            .iter()
            .map(|&[key, value]| (Str::from_word(key).as_str(), value, ty.argument(1)));
        return write_each(out, OBJECT, members, write_member);
    }
    write_each(out, ARRAY, entries, |out, entry| {
        write_each(
            out,
            ARRAY,
            entry.iter().zip(ty.arguments()),
            |out, (&part, &ty)| write(out, part, ty),
        );
    });
}

fn write_named(out: &mut String, value: W, ty: Type) {
    let (variant, words) = ty.definition().open(&value);
    let tag =
        (ty.definition().shape() == Shape::Sum).then_some(("tag", variant.name.word(), Type::STR));
    if tag.is_some() && words.is_empty() {
        return write_string(out, variant.name.as_str());
    }
    let fields = variant
        .fields()
        .iter()
        .zip(words)
        .map(|(field, &word)| (field.name.as_str(), word, ty.field_type(field)));
    write_each(out, OBJECT, tag.into_iter().chain(fields), write_member);
}

pub fn write_string(out: &mut String, mut text: &str) {
    out.push('"');
    while let Some(at) = text
        .bytes()
        .position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))
    {
        out.push_str(&text[..at]);
        match text.as_bytes()[at] {
            named @ (b'"' | b'\\' | b'\n' | b'\r' | b'\t') => {
                out.extend(char::from(named).escape_default())
            }
            control => out.push_str(&format!("\\u{control:04x}")),
        }
        text = &text[at + 1..];
    }
    out.push_str(text);
    out.push('"');
}
