//! Builds a value of a given type from a document, or says where the two do not fit.

use std::fmt::Display;

use sspur_library::abi::{Kind, Shape};

use super::document::{Entry, Node};
use super::{MOST_WRAPPERS, has_text_keys, wrapped};
use crate::collections::bits::Bits;
use crate::formats::{Notation, Path, Unchecked, encodings};
use crate::values::exact::{Big, Dec};
use crate::values::{Bytes, F64, NONE, Str, Type, W, time};

const LONGEST_FLOAT: usize = 400;

type Decoded = Result<Unchecked, String>;

#[cold]
pub fn misfit(node: Node, wanted: impl Display, path: &Path) -> String {
    format!("{path}: expected {wanted}, found {}", node.description())
}

fn scalar(node: Node, kind: Kind) -> Option<W> {
    match (kind, node.entry()) {
        (Kind::Unit, _) => Some(0),
        (Kind::Bool, &Entry::Bool(value)) => Some(value.into()),
        (Kind::Int | Kind::Duration, _) => node.number()?.parse().ok(),
        (Kind::F64, _) => node
            .number()
            .filter(|text| text.len() <= LONGEST_FLOAT)?
            .parse()
            .ok()
            .map(|x| F64::new(x).0),
        (Kind::Str | Kind::StrBuf, _) => Some(Str::new(node.string()?).word()),
        (Kind::BigInt, _) => Big::parse(node.number()?).map(Big::word),
        (Kind::Dec, _) => Dec::parse(node.string().or(node.number())?).map(Dec::word),
        (Kind::Time, _) => time::parse_displayed(node.string()?),
        (Kind::Bits, _) => Bits::from_digits(node.string()?).map(Bits::word),
        (Kind::Bytes, _) => encodings::from_base64(node.string()?).map(Bytes::word),
        _ => None,
    }
}

pub fn value(node: Node, mut ty: Type, path: &Path) -> Decoded {
    let mut options = 0;
    for _ in 0..MOST_WRAPPERS {
        ty = match wrapped(ty) {
            Some(content) => content,
            None if ty.kind() != Kind::Opt => {
                let payload = unwrapped(node, ty, path)?;
                return Ok((0..options).fold(payload, |payload, _| payload.some()));
            }
            None if matches!(node.entry(), Entry::Null | Entry::Missing) => {
                return Ok(Unchecked::of(NONE));
            }
            None => {
                options += 1;
                ty.argument(0)
            }
        };
    }
    Err(misfit(node, "null", path))
}

fn unwrapped(node: Node, ty: Type, path: &Path) -> Decoded {
    let wrong = || misfit(node, Notation(ty), path);
    let element = |(index, part), ty| value(part, ty, &Path::Index(path, index));
    match ty.kind() {
        Kind::List | Kind::Heap | Kind::Set | Kind::HashSet => {
            let elements = node.elements().ok_or_else(wrong)?.enumerate();
            let elements = elements.map(|each| element(each, ty.argument(0)));
            // SAFETY: each was decoded as an element.
            unsafe { Unchecked::collection(ty, elements) }
        }
        Kind::Map | Kind::HashMap => map(node, ty, path),
        Kind::Tuple => {
            let types = ty.arguments();
            let parts = node
                .elements()
                .filter(|parts| parts.clone().count() == types.len());
            let parts = parts.ok_or_else(wrong)?.enumerate().zip(types);
            Unchecked::tuple(types.len(), parts.map(|(each, &ty)| element(each, ty)))
        }
        Kind::Named if ty.definition().shape() == Shape::Sum => variant(node, ty, path),
        Kind::Named | Kind::Rng if node.members().is_none() => Err(wrong()),
        Kind::Named if ty.is_flat_map() => {
            let map = fields(node, ty, 0, path)?;
            // SAFETY: it was decoded as a `ty`.
            unsafe { map.sorted_flat_map(ty) }.ok_or_else(|| {
                format!("{path}: expected ascending keys and a value for each, found other lists")
            })
        }
        Kind::Named => fields(node, ty, 0, path),
        Kind::Rng => {
            let words = ["state", "gamma"].into_iter();
            Unchecked::tuple(2, words.map(|name| member(node, name, Type::INT, path)))
        }
        kind => scalar(node, kind).map(Unchecked::of).ok_or_else(wrong),
    }
}

fn member(node: Node, name: &str, ty: Type, path: &Path) -> Decoded {
    value(node.member(name), ty, &Path::Field(path, name))
}

fn map(node: Node, ty: Type, path: &Path) -> Decoded {
    let wrong = || misfit(node, Notation(ty), path);
    if has_text_keys(ty) {
        let entries = node.members().ok_or_else(wrong)?.map(|(key, member)| {
            let decoded = value(member, ty.argument(1), &Path::Field(path, key))?;
            let entry = [Unchecked::of(Str::new(key).word()), decoded];
            Unchecked::tuple(2, entry.into_iter().map(Ok))
        });
        // SAFETY: each is a pair of a string, which a text key is, and a decoded value.
        return unsafe { Unchecked::collection(ty, entries) };
    }
    let entries = node.elements().ok_or_else(wrong)?.enumerate();
    let entries = entries.map(|(index, entry)| {
        let path = &Path::Index(path, index);
        let parts = entry.elements().filter(|parts| parts.clone().count() == 2);
        let parts = parts.ok_or_else(|| misfit(entry, "[key, value]", path))?;
        let parts = parts.zip(ty.arguments());
        Unchecked::tuple(2, parts.map(|(part, &ty)| value(part, ty, path)))
    });
    // SAFETY: each is a pair of a decoded key and a decoded value.
    unsafe { Unchecked::collection(ty, entries) }
}

fn variant(node: Node, ty: Type, path: &Path) -> Decoded {
    let tag = if node.string().is_some() {
        node
    } else {
        node.member("tag")
    };
    let name = tag
        .string()
        .ok_or_else(|| misfit(node, Notation(ty), path))?;
    let names = ty.variants().map(|variant| variant.name());
    let Some(index) = names.clone().position(|variant| variant == name) else {
        return Err(misfit(
            tag,
            format_args!("one of {}", names.collect::<Vec<_>>().join(", ")),
            path,
        ));
    };
    fields(node, ty, index, path)
}

fn fields(node: Node, ty: Type, variant: usize, path: &Path) -> Decoded {
    let fields = ty.variant(variant).fields();
    let fields = fields.map(|field| member(node, field.name.as_str(), field.ty, path));
    Unchecked::variant(ty, variant, fields)
}
