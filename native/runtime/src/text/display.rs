//! The display text of any value.

use std::fmt::{Arguments, Write};

use sspur_library::abi::{Kind, Shape};

use crate::collections::bits::ss_bits_len;
use crate::collections::typed::{Record, Typed, View};
use crate::values::{W, time};

/// The text that `.str` gives.
pub fn plain(value: Typed) -> String {
    let mut out = String::new();
    write_plain(&mut out, value);
    out
}

/// As `write_nested`, but a string is written without quotes.
pub fn write_plain(out: &mut String, value: Typed) {
    let is_text = matches!(value.ty().bare().kind(), Kind::Str | Kind::StrBuf);
    match is_text.then(|| value.view()) {
        Some(View::Str(text)) => out.push_str(text.as_str()),
        Some(View::Wrapper(content)) => write_plain(out, content),
        _ => write_nested(out, value),
    }
}

#[inline]
pub fn write_int(out: &mut String, number: W) {
    out.push_str(itoa::Buffer::new().format(number));
}

fn write_formatted(out: &mut String, text: Arguments) {
    out.write_fmt(text).expect("a String takes any text");
}

/// Writes a value as it appears inside another. For floats and quoted text, the language asks for
/// exactly what Rust's `Debug` writes.
pub fn write_nested(out: &mut String, value: Typed) {
    let kind = value.ty().kind();
    match value.view() {
        View::Unit => out.push_str("()"),
        View::Bool(truth) => out.push_str(if truth { "true" } else { "false" }),
        View::Int(number) => write_int(out, number),
        View::Float(number) => write_formatted(out, format_args!("{number:?}")),
        View::Str(text) => write_formatted(out, format_args!("{:?}", text.as_str())),
        View::Time(time) => out.push_str(&time::iso(time)),
        View::Duration(duration) => out.push_str(&time::duration_text(duration)),
        View::Big(number) => write_formatted(out, format_args!("{}", number.get())),
        View::Dec(number) => out.push_str(&number.text()),
        View::Ratio(number) => out.push_str(&number.text()),
        View::Regex(pattern) => out.extend(["/", pattern.as_str(), "/"]),
        View::Bytes(bytes) => out.extend(["0x", &hex::encode(bytes.as_slice())]),
        View::Bits(bits) => {
            write_formatted(out, format_args!("bits({})", ss_bits_len(bits)));
            write_each(out, "{", bits.items(), "}", write_int);
        }
        View::Rng(rng) => write_formatted(
            out,
            format_args!("Rng{{state: {}, gamma: {}}}", rng.state, rng.gamma),
        ),
        View::Opaque => out.push_str(match kind {
            Kind::Function => "<fn>",
            Kind::Atomic => "<atomic>",
            Kind::Chan => "<chan>",
            Kind::View => "<view>",
            Kind::Db => "<db>",
            _ => "<file>",
        }),
        View::Wrapper(content) => match kind {
            Kind::Secret => out.push_str("<secret>"),
            Kind::Pii => out.push_str("<redacted>"),
            Kind::Untrusted => write_each(out, "untrusted(", [content], ")", write_nested),
            _ => write_nested(out, content),
        },
        View::Opt(None) => out.push_str("none"),
        View::Opt(Some(payload)) => write_each(out, "some(", [payload], ")", write_nested),
        View::Res(Ok(payload)) => write_each(out, "ok(", [payload], ")", write_nested),
        View::Res(Err(payload)) => write_each(out, "err(", [payload], ")", write_nested),
        View::Guess(content, confidence) => {
            out.push_str("guess(");
            write_nested(out, content);
            write_formatted(out, format_args!(", {confidence})"));
        }
        View::Tuple(tuple) => write_each(out, "(", tuple.parts(), ")", write_nested),
        View::Record(record) => write_record(out, record),
        View::Sequence(sequence) => {
            let open = if kind == Kind::Heap { "heap[" } else { "[" };
            write_each(out, open, sequence.elements(), "]", write_nested);
        }
        View::Map(entries) => write_each(out, "{", entries.sorted(), "}", |out, (key, value)| {
            write_nested(out, key);
            if let Some(value) = value {
                out.push_str(": ");
                write_nested(out, value);
            }
        }),
    }
}

fn write_each<T>(
    out: &mut String,
    open: &str,
    items: impl IntoIterator<Item = T>,
    close: &str,
    write: impl Fn(&mut String, T),
) {
    out.push_str(open);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push_str(", ");
        }
        write(out, item);
    }
    out.push_str(close);
}

fn write_record(out: &mut String, record: Record) {
    let (definition, fields) = (record.variant().owner().definition(), record.fields());
    out.push_str(match definition.shape() {
        Shape::Sum => record.variant().name(),
        Shape::Record | Shape::Newtype => definition.name(),
    });
    match definition.shape() {
        Shape::Newtype => write_each(out, "(", fields.map(|(_, value)| value), ")", write_nested),
        Shape::Sum if fields.len() == 0 => {}
        Shape::Sum | Shape::Record => write_each(out, "{", fields, "}", |out, (field, value)| {
            out.extend([field.name.as_str(), ": "]);
            write_nested(out, value);
        }),
    }
}
