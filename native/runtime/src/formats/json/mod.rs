//! `json.encode` and `json.decode`, driven by type descriptors.

pub(super) mod decode;
mod document;
mod encode;

use sspur_library::abi::{Kind, Method};

use super::Path;
use crate::collections::typed::Typed;
use crate::control::traits::written_or;
use crate::values::{Str, Type, W, res};
pub(super) use document::{Document, Entry};
pub use encode::write_string;

/// The most types that may wrap one JSON value. Only a newtype that wraps itself comes near it.
pub(super) const MOST_WRAPPERS: usize = 10_000;

/// The type whose JSON form `ty` has, if it only wraps another.
fn wrapped(ty: Type) -> Option<Type> {
    match ty.kind() {
        Kind::Refined | Kind::Plain | Kind::Pii => Some(ty.argument(0)),
        _ => ty.newtype_content(),
    }
}

/// Whether a map of this type is written as an object, and not as an array of pairs.
fn has_text_keys(map: Type) -> bool {
    std::iter::successors(Some(map.argument(0)), |&key| wrapped(key))
        .take(MOST_WRAPPERS)
        .any(|key| key.kind() == Kind::Str)
}

/// The keys of `text`, if it is a JSON object.
pub fn object_keys(text: &str) -> Option<Vec<String>> {
    let document = Document::parse(text)?;
    Some(
        document
            .root()
            .members()?
            .map(|(key, _)| key.to_owned())
            .collect(),
    )
}

fn encoded(value: Typed) -> W {
    let mut out = String::new();
    encode::write(&mut out, value);
    Str::new(&out).word()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_json_encode(value: W, ty: Type) -> W {
    // SAFETY: the value has the type `ty`.
    encoded(unsafe { Typed::new(value, ty) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_trait_to_json(value: W, ty: Type) -> W {
    // SAFETY: the value has the type `ty`, and `to_json` takes only the value.
    unsafe { written_or(Method::ToJson, value, ty, encoded) }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_json_decode(text: Str, ty: Type) -> W {
    let decoded = match Document::parse(text.as_str()) {
        Some(document) => decode::value(document.root(), ty, &Path::Root)
            // SAFETY: it was decoded as a `ty`.
            .and_then(|value| unsafe { value.admit(ty, &Path::Root) }),
        None => Err("invalid JSON".into()),
    };
    // The document refers to the text from Rust's heap, which the collector does not scan.
    crate::memory::keep_alive(text);
    res(decoded)
}
