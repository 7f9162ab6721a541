//! Gives each declared name its place in the package, and reports the ones that collide.

use super::Declarer;
use crate::hir::interface::{EffectDef, Generic, Member, Shape, TraitDef, TypeDef};
use crate::resolve::{C_WIDTHS, SYSTEM_EFFECTS};
use crate::types::{Contents, ERROR};
use rustc_hash::{FxHashMap, FxHashSet};
use sspur_library::WEAK_NAMES;
use sspur_syntax::{Diagnostic, Namespace, ast};

/// The built-in types that a program's type cannot hide.
const RESERVED_TYPES: [&str; 16] = [
    "Int",
    "F64",
    "Bool",
    "Str",
    "Unit",
    "List",
    "Opt",
    "Res",
    "Map",
    "Atomic",
    "Chan",
    "Secret",
    "Pii",
    "Untrusted",
    "Guess",
    "Self",
];

fn name_of(item: &ast::Item) -> Option<&ast::Ident> {
    Some(match &item.kind {
        ast::ItemKind::Type(ast::TypeDef { name, .. })
        | ast::ItemKind::Effect(ast::EffectDef { name, .. })
        | ast::ItemKind::Trait(ast::TraitDef { name, .. })
        | ast::ItemKind::Test(ast::Test { name, .. }) => name,
        ast::ItemKind::Function(ast::Function { header, .. })
        | ast::ItemKind::Extern(ast::Extern { header, .. })
        | ast::ItemKind::Rule(ast::Rule { header, .. }) => &header.name,
        ast::ItemKind::Impl(_) | ast::ItemKind::Use(_) => return None,
    })
}

fn type_parameters(generics: &[ast::Generic]) -> Vec<Generic> {
    let names = generics.iter().map(|generic| &generic.name.name);
    names
        .filter(|name| ast::is_upper(name))
        .map(|name| Generic::unbounded(name))
        .collect()
}

impl Declarer<'_> {
    /// Enters every type, effect and trait with just its parameters, so that signatures can name
    /// them in any order. Gives the items that are not repeats.
    pub(super) fn declare_names<'f>(
        &mut self,
        file: &'f ast::File,
        has_manifest: bool,
    ) -> Vec<&'f ast::Item> {
        let mut taken = FxHashMap::default();
        let mut functions = FxHashSet::default();
        let mut items = Vec::with_capacity(file.items.len());
        for item in &file.items {
            if let Some(name) = name_of(item) {
                self.check_spelling(name, has_manifest);
                if !matches!(item.kind, ast::ItemKind::Test(_)) {
                    self.check_not_imported(
                        name,
                        &[
                            Namespace::Type,
                            Namespace::Function,
                            Namespace::Effect,
                            Namespace::Trait,
                            Namespace::Operation,
                        ],
                    );
                }
                let first = *taken.entry(&name.name).or_insert(name.span);
                if first != name.span {
                    self.duplicate(name, "is already defined")
                        .label(first, "first defined here");
                    continue;
                }
                if !self.enter(item, name) {
                    continue;
                }
                if matches!(
                    item.kind,
                    ast::ItemKind::Function(_) | ast::ItemKind::Rule(_) | ast::ItemKind::Extern(_)
                ) {
                    functions.insert(name.name.as_str());
                }
            }
            items.push(item);
        }
        items
            .iter()
            .for_each(|item| self.declare_members(item, &functions));
        items
    }

    fn duplicate(&mut self, name: &ast::Ident, why: &str) -> &mut Diagnostic {
        self.report
            .error("E_DUPLICATE", name.span, format!("'{}' {why}", name.name))
    }

    /// Reports a name that this package has already declared as a `kind`.
    fn clash(&mut self, name: &ast::Ident, kind: Namespace, why: &str) {
        let other = self.own.declaration(kind, &name.name);
        self.duplicate(name, why)
            .label(other, format!("declared here as {}", kind.noun()));
    }

    fn check_spelling(&mut self, ast::Ident { name, span }: &ast::Ident, has_manifest: bool) {
        if has_manifest && name.contains("__") {
            self.report.package_error(
                "E_PKG_RESERVED",
                *span,
                format!("'{name}' contains '__', which is reserved in a package"),
            );
        }
    }

    fn check_not_imported(&mut self, ast::Ident { name, span }: &ast::Ident, kinds: &[Namespace]) {
        if let Some((kind, home)) = kinds.iter().find_map(|&kind| {
            Some((
                kind,
                self.imported.imports[kind as usize].get(name.as_str())?,
            ))
        }) {
            let package = &home.package;
            self.report
                .package_error(
                    "E_PKG_IMPORT_CLASH",
                    *span,
                    format!("'{name}' is defined here and also imported from {package}"),
                )
                .hint(format!(
                    "rename this one, or drop the import and write {package}.{name}"
                ))
                .label(
                    home.declaration(kind, name),
                    "the imported one is declared here",
                );
        }
    }

    fn enter(&mut self, item: &ast::Item, ident: &ast::Ident) -> bool {
        let (name, public) = (ident.name.clone(), item.public);
        match &item.kind {
            ast::ItemKind::Type(_) if RESERVED_TYPES.contains(&name.as_str()) => {
                self.duplicate(ident, "is a built-in type");
                return false;
            }
            ast::ItemKind::Effect(_)
                if SYSTEM_EFFECTS
                    .iter()
                    .chain(&["log", "fail", "yield"])
                    .any(|builtin| name == *builtin) =>
            {
                self.duplicate(ident, "is a built-in effect");
                return false;
            }
            ast::ItemKind::Type(definition) => {
                let rows = (0..)
                    .zip(&definition.generics)
                    .filter(|(_, generic)| !ast::is_upper(&generic.name.name));
                let entry = TypeDef {
                    public,
                    generics: type_parameters(&definition.generics),
                    shape: Shape::Newtype(ERROR),
                    derives: Vec::new(),
                    row_positions: rows.map(|(at, _)| at).collect(),
                    contents: Contents::NOTHING,
                };
                self.own.types.insert(name, entry);
            }
            ast::ItemKind::Effect(effect) => {
                let entry = EffectDef {
                    public,
                    generics: type_parameters(&effect.generics),
                    operations: Vec::new(),
                };
                self.own.effects.insert(name, entry);
            }
            ast::ItemKind::Trait(definition) => {
                let entry = TraitDef {
                    public,
                    generics: type_parameters(&definition.generics),
                    methods: Vec::new(),
                };
                self.own.traits.insert(name, entry);
            }
            _ => {}
        }
        true
    }

    /// Whether the `B` of `type A = B` is a type, rather than the one variant of `A`.
    pub(super) fn names_a_type(&self, definition: &ast::TypeDef, name: &str) -> bool {
        name != definition.name.name
            && (name.contains('.')
                || !ast::is_upper(name)
                || self.own.types.contains_key(name)
                || self.imported.imports[Namespace::Type as usize].contains_key(name)
                || definition
                    .generics
                    .iter()
                    .any(|generic| generic.name.name == name)
                || sspur_library::library_type(name).is_some() && !WEAK_NAMES.contains(&name)
                || C_WIDTHS.contains(&name))
    }

    fn declare_members(&mut self, item: &ast::Item, functions: &FxHashSet<&str>) {
        let member = |owner: &ast::Ident, index| Member {
            owner: owner.name.clone(),
            index,
        };
        match &item.kind {
            ast::ItemKind::Type(definition) => {
                let variants = match &definition.body {
                    ast::TypeBody::Sum(variants) => {
                        variants.iter().map(|variant| &variant.name).collect()
                    }
                    ast::TypeBody::BareName(name) if !self.names_a_type(definition, &name.name) => {
                        vec![name]
                    }
                    _ => Vec::new(),
                };
                for (index, name) in (0..).zip(variants) {
                    self.check_not_imported(name, &[Namespace::Variant]);
                    if self.own.variants.contains_key(&name.name) {
                        self.clash(name, Namespace::Variant, "is already a variant");
                        continue;
                    } else if name.name != definition.name.name
                        && self.own.types.contains_key(&name.name)
                    {
                        self.clash(
                            name,
                            Namespace::Type,
                            "is the name of a type, so it cannot be a variant of another",
                        );
                    }
                    self.own
                        .variants
                        .insert(name.name.clone(), member(&definition.name, index));
                }
            }
            ast::ItemKind::Effect(effect) => {
                for (index, ast::Operation { name, .. }) in (0..).zip(&effect.operations) {
                    let text = name.name.as_str();
                    self.check_not_imported(name, &[Namespace::Function, Namespace::Operation]);
                    if self.own.operations.contains_key(text) {
                        self.clash(name, Namespace::Operation, "is already an operation");
                        continue;
                    } else if functions.contains(text) {
                        self.clash(name, Namespace::Function, "is already a function");
                    } else if sspur_library::function(text).is_some() && !WEAK_NAMES.contains(&text)
                        || matches!(text, "some" | "ok" | "err" | "yield")
                    {
                        self.duplicate(name, "is a built-in function");
                    }
                    self.own
                        .operations
                        .insert(name.name.clone(), member(&effect.name, index));
                }
            }
            ast::ItemKind::Trait(definition) => {
                for (index, name) in
                    (0..).zip(definition.methods.iter().map(|method| &method.header.name))
                {
                    if self.own.methods.contains_key(&name.name) {
                        self.clash(name, Namespace::Method, "is already a method of a trait");
                    } else {
                        self.own
                            .methods
                            .insert(name.name.clone(), member(&definition.name, index));
                    }
                }
            }
            _ => {}
        }
    }
}
