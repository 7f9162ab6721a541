//! Builds a package's interface from its declarations, before any body is looked at.

mod externs;
mod impls;
mod namespace;
mod types;

use crate::analyses::contents;
use crate::hir::Foreign;
use crate::hir::interface::{Generic, Head, Interface, Signature, TraitMethod};
use crate::reporter::Reporter;
use crate::resolve::{ImportScope, Names, Package, TypeResolver};
use crate::types::{Effect, Name, Row, Ty, TypeScope};
use sspur_syntax::ast;

/// An item that has found its place in the interface, and whose code is still to be checked.
pub(crate) struct Declared<'f> {
    pub item: &'f ast::Item,
    pub detail: ItemDetail,
}

pub(crate) enum ItemDetail {
    None,
    Extern(Foreign),
    Impl(Head, Name),
}

struct Declarer<'a> {
    own: Interface,
    imported: &'a ImportScope<'a>,
    report: &'a mut Reporter,
}

/// Builds the interface. Items that repeat a name or cannot be understood are left out of it.
///
/// Duplicate names are reported first. The other errors are to be sorted by position, so the caller
/// must call [`Reporter::end_sorted_run`] after the last check of declarations.
pub(crate) fn declare<'f>(
    file: &'f ast::File,
    package: &Package,
    imported: &ImportScope,
    report: &mut Reporter,
) -> (Interface, Vec<Declared<'f>>) {
    let own = Interface {
        package: package.name.into(),
        ..Interface::default()
    };
    let mut declarer = Declarer {
        own,
        imported,
        report,
    };
    let items = declarer.declare_names(file, package.has_manifest);
    declarer.report.start_sorted_run();
    let aliases = declarer.declare_types(&items);
    for item in &items {
        match &item.kind {
            ast::ItemKind::Effect(effect) => declarer.declare_effect(effect),
            ast::ItemKind::Trait(definition) => declarer.declare_trait(definition, item.public),
            _ => {}
        }
    }
    let mut implemented = impls::Implemented::default();
    let mut declared = Vec::with_capacity(items.len());
    for item in items {
        let detail = match &item.kind {
            ast::ItemKind::Function(ast::Function { header, .. })
            | ast::ItemKind::Rule(ast::Rule { header, .. }) => {
                declarer.declare_function(header, item.public, false);
                Some(ItemDetail::None)
            }
            ast::ItemKind::Extern(function) => declarer
                .declare_extern(function, item.public, &aliases)
                .map(ItemDetail::Extern),
            ast::ItemKind::Impl(block) => {
                declarer.declare_impl(block, item.public, &mut implemented)
            }
            _ => Some(ItemDetail::None),
        };
        declared.extend(detail.map(|detail| Declared { item, detail }));
    }
    for impls in declarer.own.impls.values_mut() {
        impls.sort_by(|a, b| a.implements.name.cmp(&b.implements.name));
    }
    contents::compute(&mut declarer.own, |name| imported.contents(name));

    (declarer.own, declared)
}

impl Declarer<'_> {
    fn type_resolver<'r>(&'r mut self, scope: &'r TypeScope) -> TypeResolver<'r> {
        TypeResolver::new(
            Names {
                own: &self.own,
                imported: self.imported,
            },
            scope,
            self.report,
        )
    }

    fn declare_function(&mut self, header: &ast::Header, public: bool, is_extern: bool) {
        self.report.def = Some(header.name.name.clone());
        let scope = TypeScope::of(&header.generics);
        let signature = self
            .type_resolver(&scope)
            .allowing_c_widths(is_extern)
            .signature(header, &[], public);
        self.own
            .functions
            .insert(header.name.name.clone(), signature);
    }

    fn require_type_parameters(
        &mut self,
        generics: &[ast::Generic],
        code: &'static str,
        of: &str,
        may_be_bounded: bool,
    ) {
        for generic in generics {
            if !ast::is_upper(&generic.name.name) || !(may_be_bounded || generic.bounds.is_empty())
            {
                self.report.error(
                    code,
                    generic.name.span,
                    format!("the parameters of {of} must be plain type parameters"),
                );
            }
        }
    }

    fn declare_effect(&mut self, effect: &ast::EffectDef) {
        let name = &effect.name.name;
        self.report.def = Some(name.clone());
        self.require_type_parameters(&effect.generics, "E_EFFECT_PARAMS", "an effect", false);
        let scope = TypeScope {
            rows: Vec::new(),
            ..TypeScope::of(&effect.generics)
        };
        let generics = self.own.effects[name].generics.clone();
        let performed = Effect::Declared(
            self.own.name(name),
            (0..generics.len() as u32).map(Ty::Param).collect(),
        );
        let mut written = self.type_resolver(&scope);
        let signature = |operation: &ast::Operation| {
            let mut params = written.slots(&operation.params);
            // A `where` on an operation's parameter is never checked.
            params.iter_mut().for_each(|param| param.clause = None);
            let result = written.result(operation.result.as_ref());
            let row = Row {
                effects: vec![performed.clone()],
            };
            (
                operation.name.name.clone(),
                Signature::plain(generics.clone(), params, result, row),
            )
        };
        let operations = effect.operations.iter().map(signature).collect();
        self.own
            .effects
            .entry(name.clone())
            .and_modify(|definition| definition.operations = operations);
    }

    fn declare_trait(&mut self, definition: &ast::TraitDef, public: bool) {
        let name = &definition.name.name;
        self.report.def = Some(name.clone());
        self.require_type_parameters(&definition.generics, "E_TRAIT_PARAMS", "a trait", true);
        let scope = TypeScope::of_trait(&definition.generics);
        let generics = self.type_resolver(&scope).generics(&definition.generics);
        let inherited = Generic::of_trait(self.own.name(name), &generics);
        let mut methods = Vec::new();
        for ast::TraitMethod { header, default } in &definition.methods {
            let scope = scope.clone().with(&header.generics);
            let signature = self
                .type_resolver(&scope)
                .signature(header, &inherited, public);
            if signature
                .params
                .first()
                .is_none_or(|first| first.ty != Ty::Param(0))
            {
                let message = format!(
                    "the first parameter of the trait method '{}' must have the type Self",
                    header.name.name
                );
                self.report.error("E_TRAIT_SELF", header.span, message);
            }
            methods.push(TraitMethod {
                name: header.name.name.clone(),
                signature,
                has_default: default.is_some(),
            });
        }
        self.own
            .traits
            .entry(name.clone())
            .and_modify(|definition| definition.methods = methods);
    }
}
