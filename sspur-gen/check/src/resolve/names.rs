//! Finds the declaration that a written name stands for, here or in a dependency.

use crate::hir::interface::{Head, ImplDef, Interface, Interfaces, TraitDef, TypeDef};
use crate::reporter::Reporter;
use crate::resolve::PRELUDE;
use crate::types::{Contents, Name, Ty};
use rustc_hash::FxHashMap;
use sspur_counters::count;
use sspur_syntax::{Declaration, Namespace, Span};

impl Interface {
    /// Whether that declaration is public, if there is one.
    pub(crate) fn is_public(&self, kind: Namespace, name: &str) -> Option<bool> {
        match kind {
            Namespace::Type => Some(self.types.get(name)?.public),
            Namespace::Function => Some(self.functions.get(name)?.public),
            Namespace::Effect => Some(self.effects.get(name)?.public),
            Namespace::Trait => Some(self.traits.get(name)?.public),
            Namespace::Variant => self.is_public(Namespace::Type, &self.variants.get(name)?.owner),
            Namespace::Operation => {
                self.is_public(Namespace::Effect, &self.operations.get(name)?.owner)
            }
            Namespace::Method => self.is_public(Namespace::Trait, &self.methods.get(name)?.owner),
        }
    }

    /// The first of `kinds` that a dependent finds under `name`. Reports why if there is none.
    pub(crate) fn export(
        &self,
        name: &str,
        kinds: &[Namespace],
        span: Span,
        report: &mut Reporter,
    ) -> Option<Namespace> {
        if let Some(kind) = self.exports(name, kinds) {
            let qualified = span.range().len() > name.len();
            report.trace_name(span, qualified, || self.declaration(kind, name));
            return Some(kind);
        }
        let package = &self.package;
        if let Some(other) = self.exports(name, &Namespace::ALL) {
            report
                .package_error(
                    "E_PKG_KIND",
                    span,
                    format!(
                        "{package}.{name} is {}, not {}",
                        other.noun(),
                        kinds[0].noun()
                    ),
                )
                .label(self.declaration(other, name), "declared here");
        } else if let Some(kind) = Namespace::ALL
            .into_iter()
            .find(|kind| self.is_public(*kind, name).is_some())
        {
            report
                .package_error(
                    "E_PKG_PRIVATE",
                    span,
                    format!("{package}.{name} is private to {package}"),
                )
                .hint("mark its definition 'pub' to use it from other packages")
                .label(self.declaration(kind, name), "declared here, without 'pub'");
        } else {
            let public = self
                .names_of(kinds)
                .filter(|other| self.exports(other, kinds).is_some());
            let meant = report.closest(name, public);
            report
                .package_error(
                    "E_PKG_NAME",
                    span,
                    format!("package {package} has no '{name}'"),
                )
                .did_you_mean(meant);
        }
        None
    }

    pub(crate) fn declaration(&self, kind: Namespace, name: &str) -> Declaration {
        Declaration::new(&self.package, kind, name)
    }

    pub(crate) fn name(&self, name: &str) -> Name {
        Name {
            package: self.package.clone(),
            name: name.into(),
        }
    }
}

/// What a package can see of others.
pub(crate) struct ImportScope<'a> {
    pub interfaces: &'a dyn Interfaces,
    /// By what source code writes before the dot.
    pub dependencies: FxHashMap<&'a str, &'a Interface>,
    /// For each [`Namespace`], the names that `use` lines bring in, and from where.
    pub imports: [FxHashMap<&'a str, &'a Interface>; Namespace::ALL.len()],
    /// How many packages the `use` lines name.
    pub used_packages: usize,
}

impl<'a> ImportScope<'a> {
    pub fn new(interfaces: &'a dyn Interfaces) -> Self {
        ImportScope {
            interfaces,
            dependencies: FxHashMap::default(),
            imports: Default::default(),
            used_packages: 0,
        }
    }

    pub fn dependency(
        &self,
        path: &str,
        span: Span,
        report: &mut Reporter,
    ) -> Option<&'a Interface> {
        let found = self.dependencies.get(path).copied();
        if found.is_none() {
            let meant = report.closest(path, self.dependencies.keys().copied());
            report
                .package_error("E_PKG_UNKNOWN", span, format!("'{path}' is not a dependency of this package"))
                .hint("list it under [deps] in sspur.toml; a dependency's module must also be marked public there")
.did_you_mean(meant);
        }
        found
    }

    pub fn contents(&self, name: &Name) -> Contents {
        let definition = self
            .interfaces
            .get(&name.package)
            .and_then(|home| home.types.get(&name.name));
        definition.map_or(Contents::NOTHING, |definition| definition.contents)
    }
}

pub(crate) enum Lookup<'a, 'w> {
    /// The declaring package, and the name there.
    Found(&'a Interface, Namespace, &'w str),
    Absent,
    /// A qualified name that is wrong, and has been reported.
    Reported,
}

/// Every declaration that one package can reach.
#[derive(Clone, Copy)]
pub(crate) struct Names<'a> {
    pub own: &'a Interface,
    pub imported: &'a ImportScope<'a>,
}

impl<'a> Names<'a> {
    pub fn imported(&self, kind: Namespace, name: &str) -> Option<&'a Interface> {
        self.imported.imports[kind as usize].get(name).copied()
    }

    /// The package whose declaration an unqualified name stands for, built-in ones aside.
    pub fn declaring_package(&self, kind: Namespace, name: &str) -> Option<&'a Interface> {
        count!("check.name_lookups");
        self.own
            .is_public(kind, name)
            .map(|_| self.own)
            .or_else(|| self.imported(kind, name))
    }

    /// Looks a name up, qualified or not, as each of `kinds` in turn.
    pub fn find<'w>(
        &self,
        written: &'w str,
        kinds: &[Namespace],
        span: Span,
        report: &mut Reporter,
    ) -> Lookup<'a, 'w> {
        let Some((path, name)) = written.rsplit_once('.') else {
            let found = kinds.iter().find_map(|kind| {
                let home = self.declaring_package(*kind, written)?;
                report.trace_name(span, false, || home.declaration(*kind, written));
                Some(Lookup::Found(home, *kind, written))
            });
            found.iter().for_each(|_| report.mention(written));
            let of_library = || {
                let is_data = |kind: &&Namespace| {
                    matches!(kind, Namespace::Type | Namespace::Variant)
                        && PRELUDE.is_public(**kind, written).is_some()
                };
                Some(Lookup::Found(
                    &PRELUDE,
                    *kinds.iter().find(is_data)?,
                    written,
                ))
            };
            return found.or_else(of_library).unwrap_or(Lookup::Absent);
        };
        count!("check.name_lookups");
        let home = self.imported.dependency(path, span, report);
        let found = home.and_then(|home| {
            Some(Lookup::Found(
                home,
                home.export(name, kinds, span, report)?,
                name,
            ))
        });
        found.unwrap_or(Lookup::Reported)
    }

    pub fn package(&self, package: &str) -> Option<&'a Interface> {
        if package == self.own.package {
            Some(self.own)
        } else if package.is_empty() {
            Some(&PRELUDE)
        } else {
            self.imported.interfaces.get(package)
        }
    }

    pub fn type_def(&self, name: &Name) -> Option<&'a TypeDef> {
        self.package(&name.package)?.types.get(&name.name)
    }

    pub fn contents(&self, ty: &Ty) -> Contents {
        Contents::of(ty, &|name| {
            self.type_def(name)
                .map_or(Contents::NOTHING, |definition| definition.contents)
        })
    }

    pub fn trait_def(&self, name: &Name) -> Option<&'a TraitDef> {
        self.package(&name.package)?.traits.get(&name.name)
    }

    /// The written impl of a trait for a type, and whether this package may use it. An impl is
    /// always in the trait's package or in the type's, so only those two are searched.
    pub fn written_impl(&self, of_trait: &Name, head: &Head) -> Option<(&'a ImplDef, bool)> {
        let of_type = match head {
            Head::Named(name) => Some(&name.package),
            Head::Builtin(_) => None,
        };
        of_type
            .into_iter()
            .chain([&of_trait.package])
            .find_map(|package| {
                let impls = self.package(package)?.impls.get(head)?;
                let found = &impls[impls
                    .binary_search_by(|other| other.implements.name.cmp(of_trait))
                    .ok()?];
                Some((found, found.public || *package == self.own.package))
            })
    }

    /// Whether the type derives that trait.
    pub fn derives(&self, ty: &Name, of_trait: &Name) -> bool {
        of_trait.package.is_empty()
            && self
                .type_def(ty)
                .is_some_and(|definition| definition.derives.contains(&of_trait.name))
    }
}
