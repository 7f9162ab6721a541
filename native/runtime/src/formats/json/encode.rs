//! Writes values as compact JSON.

use sspur_library::abi::{Kind, Method, Shape};

use super::has_text_keys;
use crate::collections::typed::{Entries, Record, Typed, View};
use crate::control::tasks;
use crate::formats::{Notation, encodings};
use crate::machine::{self, trap::trap};
use crate::text::display::{plain, write_int, write_nested};
use crate::values::Str;

const NO_FORM: &str = "has no JSON form";

pub fn write(out: &mut String, value: Typed) {
    let Some(method) = value.ty().written(Method::ToJson) else {
        return write_natural(out, value);
    };
    // A written impl meets the bound `Json` even for a type with no JSON form. The checker refuses
    // to encode such a type, but cannot follow it through another package's trait into an impl.
    let start = out.len();
    if let Err(trap) = tasks::isolated(machine::depth(), || write_natural(out, value)) {
        if !trap.message.ends_with(NO_FORM) {
            trap.raise();
        }
        out.truncate(start);
        // SAFETY: `to_json` takes a value of the type, and gives a string.
        out.push_str(unsafe { Str::from_word(method.call1(value.word())) }.as_str());
    }
}

fn write_natural(out: &mut String, value: Typed) {
    let ty = value.ty();
    match value.view() {
        View::Unit | View::Opt(None) => out.push_str("null"),
        View::Float(number) if !number.is_finite() => out.push_str("null"),
        View::Int(number) | View::Duration(number) => write_int(out, number),
        View::Float(_) | View::Bool(_) | View::Big(_) => write_nested(out, value),
        View::Str(text) => write_string(out, text.as_str()),
        View::Dec(_) | View::Time(_) => write_string(out, &plain(value)),
        View::Bytes(bytes) => write_string(out, &encodings::base64(bytes)),
        View::Bits(bits) => write_string(out, &bits.digits()),
        View::Ratio(ratio) => {
            let (num, den) = (ratio.num().get(), ratio.den().get());
            out.push_str(&format!(r#"{{"num":{num},"den":{den}}}"#));
        }
        View::Rng(rng) => out.push_str(&format!(
            r#"{{"state":{},"gamma":{}}}"#,
            rng.state, rng.gamma
        )),
        View::Opt(Some(content)) => write(out, content),
        View::Wrapper(content) if matches!(ty.kind(), Kind::Refined | Kind::Plain | Kind::Pii) => {
            write(out, content)
        }
        View::Tuple(tuple) => write_each(out, ARRAY, tuple.parts(), write),
        View::Sequence(sequence) => write_each(out, ARRAY, sequence.elements(), write),
        View::Map(set) if ty.arguments().len() == 1 => {
            write_each(out, ARRAY, set.flattened(), write)
        }
        View::Map(entries) => write_map(out, entries, has_text_keys(ty)),
        View::Record(record) => write_record(out, record),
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

fn write_map(out: &mut String, entries: Entries, as_object: bool) {
    let (outer, inner) = if as_object {
        (OBJECT, ["", ":", ""])
    } else {
        (ARRAY, ["[", ",", "]"])
    };
    write_each(out, outer, entries.sorted(), |out, (key, value)| {
        let [before, between, after] = inner;
        out.push_str(before);
        write(out, key);
        out.push_str(between);
        value.into_iter().for_each(|value| write(out, value));
        out.push_str(after);
    });
}

fn write_record(out: &mut String, record: Record) {
    if let Some(content) = record.newtype_content() {
        return write(out, content);
    }
    let variant = record.variant();
    let is_tagged = variant.owner().definition().shape() == Shape::Sum;
    if is_tagged && record.fields().len() == 0 {
        return write_string(out, variant.name());
    }
    out.push('{');
    if is_tagged {
        out.push_str(r#""tag":"#);
        write_string(out, variant.name());
    }
    for (index, (field, value)) in record.fields().enumerate() {
        if is_tagged || index > 0 {
            out.push(',');
        }
        write_string(out, field.name.as_str());
        out.push(':');
        write(out, value);
    }
    out.push('}');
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
