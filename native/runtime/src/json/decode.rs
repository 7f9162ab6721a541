//! Builds a value of a given type from a document, or says where the two do not fit.

use std::fmt::Display;

use sspur_library::abi::{Kind, Shape};

use super::document::{Entry, Node};
use super::path::{Notation, Path};
use super::{has_text_keys, refinements, wrapped};
use crate::exact::{Big, Dec};
use crate::heap::ss_list_to_heap;
use crate::list::{Builder, List};
use crate::map::{ss_list_to_hash_map, ss_list_to_set};
use crate::text::Str;
use crate::types::Type;
use crate::value::{F64, NONE, W, object, some};
use crate::{bytes, memory, time};

const LONGEST_FLOAT: usize = 400;

type Decoded<T = W> = Result<T, String>;

pub fn decode(node: Node, ty: Type) -> Decoded {
    let mut decoder = Decoder {
        met_refinement: false,
    };
    let value = decoder.value(node, ty, &Path::Root)?;
    // Only now, since a misfit anywhere comes before any broken refinement.
    if decoder.met_refinement {
        refinements::check(value, ty, &Path::Root)?;
    }
    Ok(value)
}

#[cold]
fn misfit(node: Node, wanted: impl Display, path: &Path) -> String {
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
        (Kind::Bytes, _) => bytes::from_base64(node.string()?).map(bytes::Bytes::word),
        _ => None,
    }
}

/// A new object of `count` words, which the collector sees while they are being made.
fn build(count: usize, words: impl Iterator<Item = Decoded>) -> Decoded {
    let object = memory::alloc_zeroed(count.max(1));
    for (index, word) in words.take(count).enumerate() {
        // SAFETY: the object has `count` words.
        unsafe { object.add(index).write(word?) };
    }
    Ok(object as W)
}

struct Decoder {
    met_refinement: bool,
}

impl Decoder {
    fn value(&mut self, node: Node, ty: Type, path: &Path) -> Decoded {
        self.met_refinement |= ty.kind() == Kind::Refined;
        if let Some(content) = wrapped(ty) {
            self.met_refinement |= ty.kind() == Kind::Named
                && ty.definition().variants()[0].fields()[0].clause.is_some();
            return self.value(node, content, path);
        }
        let wrong = || misfit(node, Notation(ty), path);
        match ty.kind() {
            Kind::Opt if matches!(node.entry(), Entry::Null | Entry::Missing) => Ok(NONE),
            Kind::Opt => self.value(node, ty.argument(0), path).map(some),
            Kind::List => self.list(node, ty, path).map(List::word),
            Kind::Heap => Ok(ss_list_to_heap(self.list(node, ty, path)?, ty.argument(0)).word()),
            Kind::Set | Kind::HashSet => {
                Ok(ss_list_to_set(self.list(node, ty, path)?, ty.argument(0)).word())
            }
            Kind::Map | Kind::HashMap => self.map(node, ty, path),
            Kind::Tuple => {
                let types = ty.arguments();
                let parts = node
                    .elements()
                    .filter(|parts| parts.clone().count() == types.len())
                    .ok_or_else(wrong)?;
                build(
                    types.len(),
                    parts.enumerate().map(|(index, part)| {
                        self.value(part, types[index], &Path::Index(path, index))
                    }),
                )
            }
            Kind::Named if ty.definition().shape() == Shape::Sum => self.variant(node, ty, path),
            Kind::Named | Kind::Rng if node.members().is_none() => Err(wrong()),
            Kind::Named => self.fields(node, ty, 0, None, path),
            Kind::Rng => {
                let words = ["state", "gamma"].into_iter();
                build(
                    2,
                    words.map(|name| {
                        self.value(node.member(name), Type::INT, &Path::Field(path, name))
                    }),
                )
            }
            kind => scalar(node, kind).ok_or_else(wrong),
        }
    }

    fn list(&mut self, node: Node, ty: Type, path: &Path) -> Decoded<List> {
        let mut list = Builder::new();
        for (index, element) in node
            .elements()
            .ok_or_else(|| misfit(node, Notation(ty), path))?
            .enumerate()
        {
            list.push(self.value(element, ty.argument(0), &Path::Index(path, index))?);
        }
        Ok(list.finish())
    }

    fn map(&mut self, node: Node, ty: Type, path: &Path) -> Decoded {
        let wrong = || misfit(node, Notation(ty), path);
        let mut pairs = Builder::new();
        if has_text_keys(ty) {
            for (key, value) in node.members().ok_or_else(wrong)? {
                let value = self.value(value, ty.argument(1), &Path::Field(path, key))?;
                pairs.push(object([Str::new(key).word(), value]));
            }
        } else {
            for (index, entry) in node.elements().ok_or_else(wrong)?.enumerate() {
                let path = &Path::Index(path, index);
                let parts = entry.elements().filter(|parts| parts.clone().count() == 2);
                let parts = parts.ok_or_else(|| misfit(entry, "[key, value]", path))?;
                pairs.push(build(
                    2,
                    parts
                        .zip(ty.arguments())
                        .map(|(part, &ty)| self.value(part, ty, path)),
                )?);
            }
        }
        Ok(ss_list_to_hash_map(pairs.finish(), ty.argument(0)).word())
    }

    fn variant(&mut self, node: Node, ty: Type, path: &Path) -> Decoded {
        let definition = ty.definition();
        let tag = if node.string().is_some() {
            node
        } else {
            node.member("tag")
        };
        let name = tag
            .string()
            .ok_or_else(|| misfit(node, Notation(ty), path))?;
        let names = definition
            .variants()
            .iter()
            .map(|variant| variant.name.as_str());
        let Some(index) = names.clone().position(|variant| variant == name) else {
            return Err(misfit(
                tag,
                format_args!("one of {}", names.collect::<Vec<_>>().join(", ")),
                path,
            ));
        };
        if definition.variants()[index].fields().is_empty() {
            return Ok(index as W);
        }
        let index_word = definition
            .sole_variant_with_fields()
            .is_none()
            .then_some(index as W);
        self.fields(node, ty, index, index_word, path)
    }

    fn fields(
        &mut self,
        node: Node,
        ty: Type,
        variant: usize,
        index_word: Option<W>,
        path: &Path,
    ) -> Decoded {
        let fields = ty.definition().variants()[variant].fields();
        let words = fields.iter().map(|field| {
            self.met_refinement |= field.clause.is_some();
            let name = field.name.as_str();
            self.value(
                node.member(name),
                ty.field_type(field),
                &Path::Field(path, name),
            )
        });
        build(
            fields.len() + usize::from(index_word.is_some()),
            index_word.map(Ok).into_iter().chain(words),
        )
    }
}
