//! `json.encode` and `json.decode`, driven by type descriptors.

mod decode;
mod document;
mod encode;

use sspur_library::abi::{Kind, Method, Shape};

use crate::text::Str;
use crate::traits::written;
use crate::types::{Path, Type};
use crate::value::{W, res};
use document::Document;
pub use encode::write_string;

/// The most types that may wrap one JSON value. Only a newtype that wraps itself comes near it.
const MOST_WRAPPERS: usize = 10_000;

/// The type whose JSON form `ty` has, if it only wraps another.
fn wrapped(ty: Type) -> Option<Type> {
    match ty.kind() {
        Kind::Refined | Kind::Plain | Kind::Pii => Some(ty.argument(0)),
        Kind::Named if ty.definition().shape() == Shape::Newtype => {
            Some(ty.field_type(&ty.definition().variants()[0].fields()[0]))
        }
        _ => None,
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

#[unsafe(no_mangle)]
pub extern "C" fn ss_json_encode(value: W, ty: Type) -> W {
    let mut out = String::new();
    encode::write(&mut out, value, ty);
    Str::new(&out).word()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_trait_to_json(value: W, ty: Type) -> W {
    written(ty, Method::ToJson)
        .map_or_else(|| ss_json_encode(value, ty), |method| method.call1(value))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_json_decode(text: Str, ty: Type) -> W {
    let decoded = match Document::parse(text.as_str()) {
        Some(document) => decode::value(document.root(), ty, &Path::Root)
            .and_then(|value| value.admit(ty, &Path::Root)),
        None => Err("invalid JSON".into()),
    };
    // The document's references into the text lie where the collector does not look.
    crate::memory::keep_alive(text);
    res(decoded)
}
