//! Settings: a record whose fields come from the environment, a JSON file or its defaults.

use std::env::{self, VarError};

use sspur_library::abi::{Kind, Shape};

use super::json::{Document, Entry, decode};
use super::{Notation, Path, Unchecked, cell};
use crate::collections::typed::Typed;
use crate::values::{Type, W};

/// A secret is read as the text that it holds.
fn readable(ty: Type) -> Type {
    match ty.bare() {
        secret if secret.kind() == Kind::Secret => secret.argument(0),
        _ => ty,
    }
}

fn from_variable(name: &str, ty: Type) -> Option<Result<Unchecked, String>> {
    let text = match env::var(name) {
        Ok(text) => text,
        Err(VarError::NotPresent) => return None,
        Err(VarError::NotUnicode(_)) => return Some(Err(format!("{name}: invalid UTF-8"))),
    };
    let value = match ty.bare().kind() {
        kind @ (Kind::Str | Kind::Int | Kind::F64 | Kind::Bool) => {
            cell::parse(&text, kind).map(Unchecked::of)
        }
        _ => {
            Document::parse(&text).and_then(|json| decode::value(json.root(), ty, &Path::Root).ok())
        }
    };
    Some(value.ok_or_else(|| format!("{name}: expected {}, found {text}", Notation(ty))))
}

/// `file` is the path and the text of the file, if there is one.
pub fn load(defaults: Typed, file: Option<(&str, &str)>, prefix: &str) -> Result<W, String> {
    let ty = defaults.ty().bare();
    // SAFETY: a refined type has the values of its target.
    let bare = unsafe { Typed::new(defaults.word(), ty) };
    let record = bare
        .as_record()
        .filter(|_| ty.definition().shape() == Shape::Record);
    let record =
        record.ok_or_else(|| format!("settings cannot be loaded into {}", Notation(ty)))?;

    let (path, text) = file.unwrap_or(("", "{}"));
    let in_file = |error: String| format!("{path}: {error}");
    let document = Document::parse(text.strip_prefix('\u{feff}').unwrap_or(text));
    let document = document.ok_or_else(|| in_file("invalid JSON".into()))?;
    let root = document.root();
    if root.members().is_none() {
        return Err(in_file(decode::misfit(root, Notation(ty), &Path::Root)));
    }

    let fields = record.fields().map(|(field, default)| {
        let (name, ty) = (field.name.as_str(), readable(field.ty));
        let variable = [prefix, &name.to_uppercase()].concat();
        from_variable(&variable, ty).unwrap_or_else(|| match root.member(name) {
            member if matches!(member.entry(), Entry::Missing) => Ok(Unchecked::of(default.word())),
            member => decode::value(member, ty, &Path::Field(&Path::Root, name)).map_err(in_file),
        })
    });
    // SAFETY: each field was made for its type, or is the default.
    unsafe { Unchecked::variant(ty, 0, fields)?.admit(defaults.ty(), &Path::Root) }
}
