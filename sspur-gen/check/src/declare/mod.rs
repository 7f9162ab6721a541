//! Builds a package's interface from its declarations, before any body is looked at.

mod foreign;
mod impls;
mod namespace;
mod types;

use crate::hir::Foreign;
use crate::interface::{Generic, Head, Interface, Signature, TraitMethod};
use crate::names::{Names, Outside};
use crate::report::Report;
use crate::ty::{Effect, Name, Row, Ty};
use crate::written::{TypeScope, Written};
use crate::{Package, holds};
use sspur_syntax::ast;

/// An item that has found its place in the interface, and whose code is still to be checked.
pub(crate) struct Declared<'f> {
    pub item: &'f ast::Item,
    pub detail: Detail,
}

pub(crate) enum Detail {
    None,
    Extern(Foreign),
    Impl(Head, Name),
}

struct Declarer<'a> {
    own: Interface,
    outside: &'a Outside<'a>,
    report: &'a mut Report,
}

/// Items that repeat a name or cannot be understood are left out of the result.
pub(crate) fn declare<'f>(
    file: &'f ast::File,
    package: &Package,
    outside: &Outside,
    report: &mut Report,
) -> (Interface, Vec<Declared<'f>>) {
    let own = Interface {
        package: package.name.into(),
        ..Interface::default()
    };
    let mut declarer = Declarer {
        own,
        outside,
        report,
    };
    let items = declarer.claim_names(file, package.has_manifest);
    let duplicates = declarer.report.found.len();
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
                Some(Detail::None)
            }
            ast::ItemKind::Extern(function) => declarer
                .declare_extern(function, item.public, &aliases)
                .map(Detail::Extern),
            ast::ItemKind::Impl(block) => {
                declarer.declare_impl(block, item.public, &mut implemented)
            }
            _ => Some(Detail::None),
        };
        declared.extend(detail.map(|detail| Declared { item, detail }));
    }
    for impls in declarer.own.impls.values_mut() {
        impls.sort_by(|a, b| a.implements.name.cmp(&b.implements.name));
    }
    holds::record(&mut declarer.own, |name| outside.holds(name));
    declarer.check_derives(&declared);
    declarer.report.found[duplicates..].sort_by_key(|diagnostic| diagnostic.span.start);
    (declarer.own, declared)
}

impl Declarer<'_> {
    fn written<'r>(&'r mut self, scope: &'r TypeScope) -> Written<'r> {
        Written::new(
            Names {
                own: &self.own,
                outside: self.outside,
            },
            scope,
            self.report,
        )
    }

    fn declare_function(&mut self, header: &ast::Header, public: bool, is_extern: bool) {
        self.report.def = Some(header.name.name.clone());
        let scope = TypeScope::of(&header.generics);
        let signature =
            self.written(&scope)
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
        let mut written = self.written(&scope);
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
        let generics = self.written(&scope).generics(&definition.generics);
        let inherited = Generic::of_trait(self.own.name(name), &generics);
        let mut methods = Vec::new();
        for ast::TraitMethod { header, default } in &definition.methods {
            let scope = scope.clone().with(&header.generics);
            let signature = self.written(&scope).signature(header, &inherited, public);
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
