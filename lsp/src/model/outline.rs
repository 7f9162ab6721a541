//! The definitions of one file, which can be had without checking it.

use crate::source::repair::parse_leniently;
use crate::source::text::Text;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use sspur_syntax::describe::{Description, Kind, describe_item};
use sspur_syntax::{Declaration, Namespace, Span, ast};
use std::rc::Rc;

pub struct Outline {
    /// The text that was parsed. If it was repaired, its offsets are not the file's, but its positions are.
    pub text: Rc<Text>,
    pub is_repaired: bool,
    /// Each definition, with its whole span.
    pub definitions: Vec<(Description, Span)>,
    /// The place of each declaration in `definitions`, and among the members there.
    places: FxHashMap<(Namespace, SmolStr), (usize, Option<usize>)>,
}

pub fn namespace_of(kind: Kind) -> Option<Namespace> {
    Some(match kind {
        Kind::Type => Namespace::Type,
        Kind::Variant => Namespace::Variant,
        Kind::Function => Namespace::Function,
        Kind::Effect => Namespace::Effect,
        Kind::Operation => Namespace::Operation,
        Kind::Trait => Namespace::Trait,
        Kind::Method => Namespace::Method,
        Kind::Field | Kind::Impl | Kind::Test => return None,
    })
}

impl Outline {
    /// Also gives the syntax tree.
    pub fn parse(text: Rc<Text>) -> (Outline, ast::File) {
        let (repaired, file) = parse_leniently(text.as_str());
        let mut outline = Outline {
            is_repaired: repaired.is_some(),
            text: repaired.map_or(text.clone(), |it| text.revised(it).into()),
            definitions: Vec::new(),
            places: FxHashMap::default(),
        };
        file.items.iter().for_each(|item| outline.add(item));
        (outline, file)
    }

    fn add(&mut self, item: &ast::Item) {
        let Some(mut definition) = describe_item(self.text.as_str(), item) else {
            return;
        };
        // If the `B` of `type A = B` is a type, then nothing refers to this variant.
        if let ast::ItemKind::Type(written) = &item.kind
            && let ast::TypeBody::BareName(variant) = &written.body
        {
            definition.members = vec![Description {
                name: variant.name.clone(),
                kind: Kind::Variant,
                signature: variant.name.to_string(),
                span: variant.span,
                ..definition.clone()
            }];
        }
        let members = (definition.members.iter().enumerate()).map(|(at, it)| (it, Some(at)));
        let members = members.filter(|_| definition.kind != Kind::Impl);
        for (each, member) in [(&definition, None)].into_iter().chain(members) {
            if let Some(namespace) = namespace_of(each.kind) {
                let place = (self.definitions.len(), member);
                let key = (namespace, each.name.clone());
                self.places.entry(key).or_insert(place);
            }
        }
        self.definitions.push((definition, item.span));
    }

    pub fn find(&self, declaration: &Declaration) -> Option<&Description> {
        let key = (declaration.namespace, declaration.name.clone());
        let &(at, member) = self.places.get(&key)?;
        let (definition, _) = &self.definitions[at];
        let found = member.map_or(definition, |member| &definition.members[member]);
        match declaration.slot {
            Some(slot) => found.members.get(slot as usize),
            None => Some(found),
        }
    }
}
