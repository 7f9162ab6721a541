//! CSV as text: RFC 4180 with any line ending, as rows of strings or as records.

mod reader;
mod records;
mod writer;

use crate::collections::list::{Builder, List};
use crate::collections::typed::Typed;
use crate::memory;
use crate::values::{Str, Type, W, res};
pub use reader::Failure;
use reader::Reader;
pub use records::Records;

fn from_text(text: Str, read: impl FnOnce(&mut &[u8]) -> Result<W, Failure>) -> W {
    let outcome = read(&mut text.as_bytes());
    memory::keep_alive(text);
    res(outcome.map_err(|failure| match failure {
        Failure::Content(message) => message,
        Failure::Read(_) | Failure::Encoding(_) => unreachable!("a string is UTF-8 in memory"),
    }))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_csv_parse(text: Str) -> W {
    from_text(text, |input| {
        let (mut reader, mut rows) = (Reader::new(input), Builder::new());
        while let Some(row) = reader.read()? {
            rows.push(row.strings().word());
        }
        Ok(rows.finish().word())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_csv_decode(text: Str, ty: Type) -> W {
    from_text(text, |input| Records::new(input, ty).all())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_csv_write(rows: List) -> Str {
    let mut out = String::new();
    // SAFETY: each row is a list.
    for row in unsafe { rows.as_slice_of::<List>() } {
        // SAFETY: each field is a string.
        let fields = unsafe { row.as_slice_of::<Str>() };
        writer::row(&mut out, fields.iter().map(|field| field.as_str()));
    }
    Str::new(&out)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_csv_encode(records: List, ty: Type) -> Str {
    let (mut out, ty) = (String::new(), ty.bare());
    if let Some(record) = records::record_of(ty) {
        writer::row(&mut out, record.fields().map(|field| field.name.as_str()));
    }
    for record in records.walk() {
        // SAFETY: the elements have that type.
        writer::record(&mut out, unsafe { Typed::new(record, ty) });
    }
    Str::new(&out)
}
