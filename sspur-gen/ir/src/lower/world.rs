//! The declarations that lowering can see, and the layouts and conventions that follow from them.

use super::Options;
use super::ownership::Shapes;
use crate::code::{Kind, Returns};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use sspur_check::interface::{
    Head, ImplDef, Interface, Interfaces, Shape, Signature, Slot, TypeDef, Variant,
};
use sspur_check::ty::{Name, Ty};
use sspur_library::abi;
use sspur_syntax::Span;
use std::cell::RefCell;

pub(super) struct World<'a> {
    pub own: &'a Interface,
    pub options: &'a Options<'a>,
    pub shapes: Shapes,
    dependencies: &'a dyn Interfaces,
    line_starts: Vec<u32>,
    foreign_impls: FxHashMap<&'a Name, Vec<(&'a Head, &'a ImplDef)>>,
    layouts: RefCell<FxHashMap<Name, Layout>>,
}

/// How the variants of a record or sum are told apart.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub variants: u32,
    /// How many variants are objects. The others are their own index.
    pub boxed: u32,
}

impl Layout {
    /// Whether an object starts with its variant's index.
    pub fn tagged(self) -> bool {
        self.boxed > 1
    }

    pub fn word_of(self, field: u32) -> u32 {
        field
            + if self.tagged() {
                abi::layout::TAG_WORDS
            } else {
                0
            }
    }
}

/// A written impl, and the package that holds it.
#[derive(Clone, Copy)]
pub(super) struct Impl<'a> {
    pub package: &'a str,
    pub def: &'a ImplDef,
}

impl<'a> Impl<'a> {
    pub fn method(self, name: &str) -> Option<&'a Signature> {
        self.def
            .methods
            .iter()
            .find(|(written, _)| written == name)
            .map(|(_, signature)| signature)
    }
}

impl<'a> World<'a> {
    pub fn new(
        own: &'a Interface,
        dependencies: &'a dyn Interfaces,
        options: &'a Options<'a>,
    ) -> Self {
        let text = options.debug.as_ref().map_or("", |source| source.text);
        let line_starts = text
            .match_indices('\n')
            .map(|(at, _)| at as u32 + 1)
            .collect();
        let mut foreign_impls = FxHashMap::<_, Vec<_>>::default();
        for (head, defs) in &own.impls {
            if !matches!(head, Head::Named(name) if name.package == own.package) {
                defs.iter().for_each(|def| {
                    foreign_impls
                        .entry(&def.implements.name)
                        .or_default()
                        .push((head, def))
                });
            }
        }
        World {
            own,
            options,
            shapes: Shapes::default(),
            dependencies,
            line_starts,
            foreign_impls,
            layouts: RefCell::default(),
        }
    }

    pub fn package(&self) -> &'a str {
        &self.own.package
    }

    pub fn own_name(&self, name: &SmolStr) -> Name {
        Name {
            package: self.own.package.clone(),
            name: name.clone(),
        }
    }

    pub fn debug(&self) -> bool {
        self.options.debug.is_some()
    }

    pub fn line(&self, span: Span) -> u32 {
        self.line_starts
            .partition_point(|start| *start <= span.start) as u32
            + 1
    }

    fn interface(&self, package: &str) -> &'a Interface {
        if package == self.own.package {
            return self.own;
        } else if package.is_empty() {
            return sspur_check::prelude();
        }
        self.dependencies
            .get(package)
            .expect("checked code names only packages that it reaches")
    }

    pub fn function(&self, name: &Name) -> &'a Signature {
        &self.interface(&name.package).functions[&name.name]
    }

    pub fn type_def(&self, name: &Name) -> &'a TypeDef {
        &self.interface(&name.package).types[&name.name]
    }

    pub fn trait_methods(
        &self,
        of_trait: &Name,
    ) -> impl Iterator<Item = (&'a SmolStr, &'a Signature)> + use<'a> {
        let methods = &self.interface(&of_trait.package).traits[&of_trait.name].methods;
        methods
            .iter()
            .map(|method| (&method.name, &method.signature))
    }

    /// How many type parameters a trait has besides `Self`.
    pub fn trait_arity(&self, of_trait: &Name) -> usize {
        self.interface(&of_trait.package).traits[&of_trait.name]
            .generics
            .len()
    }

    /// This package's impls of `of_trait` for types that it does not declare.
    pub fn foreign_impls(&self, of_trait: &Name) -> Vec<(&'a Head, &'a ImplDef)> {
        self.foreign_impls
            .get(of_trait)
            .cloned()
            .unwrap_or_default()
    }

    pub fn trait_method(&self, of_trait: &Name, name: &str) -> &'a Signature {
        let found = self
            .trait_methods(of_trait)
            .find(|(method, _)| *method == name);
        found.expect("checked code names only methods that exist").1
    }

    /// An impl is in the package of its type or of its trait.
    pub fn find_impl(&self, of_trait: &Name, head: &Head) -> Option<Impl<'a>> {
        let of_type = match head {
            Head::Named(name) => name.package.as_str(),
            Head::Builtin(_) => "",
        };
        let homes = [of_type, &of_trait.package]
            .into_iter()
            .filter(|home| !home.is_empty());
        homes.map(|home| self.interface(home)).find_map(|home| {
            let def = home
                .impls
                .get(head)?
                .iter()
                .find(|def| def.implements.name == *of_trait)?;
            Some(Impl {
                package: &home.package,
                def,
            })
        })
    }

    /// The written impl of a built-in trait for a program's own type.
    pub fn builtin_impl(&self, of_trait: &str, ty: &Ty) -> Option<Impl<'a>> {
        let Ty::Named(name, _) = ty.bare() else {
            return None;
        };
        self.find_impl(&builtin_name(of_trait), &Head::Named(Name::clone(name)))
    }

    /// The variants of a sum, or the one of a record.
    pub fn variants(&self, name: &Name) -> &'a [Variant] {
        match &self.type_def(name).shape {
            Shape::Record(variant) => std::slice::from_ref(variant),
            Shape::Sum(variants) => variants,
            Shape::Newtype(_) | Shape::Alias { .. } => &[],
        }
    }

    pub fn fields(&self, name: &Name, variant: u32) -> &'a [Slot] {
        &self.variants(name)[variant as usize].fields
    }

    pub fn layout(&self, name: &Name) -> Layout {
        if let Some(layout) = self.layouts.borrow().get(name) {
            return *layout;
        }
        let variants = self.variants(name);
        let boxed = variants
            .iter()
            .filter(|variant| !variant.fields.is_empty())
            .count();
        let layout = Layout {
            variants: variants.len() as u32,
            boxed: boxed as u32,
        };
        self.layouts.borrow_mut().insert(name.clone(), layout);
        layout
    }

    /// What a newtype wraps, in terms of its own parameters.
    pub fn wrapped(&self, name: &Name) -> Option<&'a Ty> {
        match &self.type_def(name).shape {
            Shape::Newtype(inner) => Some(inner),
            _ => None,
        }
    }
}

pub(super) fn builtin_name(name: &str) -> Name {
    Name {
        package: SmolStr::default(),
        name: name.into(),
    }
}

pub(super) fn kind(ty: &Ty) -> Kind {
    if *ty.bare() == Ty::F64 {
        Kind::Float
    } else {
        Kind::Word
    }
}

pub(super) fn library_kind(ty: &Ty) -> Option<abi::Kind> {
    match ty.bare() {
        Ty::Library(name, _) => abi::Kind::of(name),
        _ => None,
    }
}

/// A named function takes its parameters, and then a descriptor for each type and row parameter.
pub(super) fn parameters(signature: &Signature) -> Vec<Kind> {
    let values = signature.params.iter().map(|param| kind(&param.ty));
    let descriptors = std::iter::repeat_n(Kind::Word, descriptor_count(signature));
    values.chain(descriptors).collect()
}

pub(crate) fn descriptor_count(signature: &Signature) -> usize {
    signature.generics.len() + signature.row_params as usize
}

pub(crate) fn returns(signature: &Signature) -> Returns {
    if signature.row.may_unwind() {
        Returns::Status
    } else {
        Returns::Plain(kind(&signature.result))
    }
}
