//! Writes rows of CSV.

use crate::collections::typed::{Typed, View};
use crate::formats::Notation;
use crate::machine::trap::trap;
use crate::text::display;

pub fn row(out: &mut String, fields: impl Iterator<Item = impl AsRef<str>>) {
    let (start, mut count) = (out.len(), 0);
    for field in fields {
        if count > 0 {
            out.push(',');
        }
        count += 1;
        match field.as_ref() {
            text if text.contains([',', '"', '\r', '\n']) => {
                out.extend(["\"", &text.replace('"', "\"\""), "\""])
            }
            text => out.push_str(text),
        }
    }
    match count {
        0 => {}
        // An empty line would be skipped when it is read.
        _ if out.len() == start => out.push_str("\"\"\r\n"),
        _ => out.push_str("\r\n"),
    }
}

fn cell(value: Typed) -> String {
    match value.view() {
        View::Opt(None) => String::new(),
        View::Opt(Some(content)) => cell(content),
        View::Wrapper(content) if value.ty() != value.ty().bare() => cell(content),
        View::Record(record) if let Some(content) = record.newtype_content() => cell(content),
        _ => display::plain(value),
    }
}

pub fn record(out: &mut String, value: Typed) {
    match value.view() {
        View::Record(record) => row(out, record.fields().map(|(_, value)| cell(value))),
        View::Sequence(fields) => row(out, fields.elements().map(cell)),
        _ => trap(format_args!(
            "{} cannot be a row of CSV",
            Notation(value.ty())
        )),
    }
}
