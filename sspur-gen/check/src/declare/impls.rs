//! Declares impls, and checks each against its trait.

use super::{Declarer, ItemDetail};
use crate::hir::interface::{Head, ImplDef, Signature, TraitRef};
use crate::reporter::{Cause, Reporter};
use crate::resolve::{Names, has_builtin_impl};
use crate::types::{
    InferenceTable, Name, Row, Substitution, Ty, TypeFolder, TypePrinter, TypeScope,
};
use rustc_hash::{FxHashMap, FxHashSet};
use sspur_syntax::{Declaration, Namespace, Span, ast};

/// The pairs of type and trait that have an impl so far, and where it is.
pub(super) type Implemented = FxHashMap<(Head, Name), Span>;

impl Declarer<'_> {
    pub(super) fn declare_impl(
        &mut self,
        block: &ast::Impl,
        public: bool,
        implemented: &mut Implemented,
    ) -> Option<ItemDetail> {
        let target_name = match &block.target.kind {
            ast::TypeKind::Named(named) => named.name.name.as_str(),
            _ => "_",
        };
        self.report.def =
            Some(format!("impl {} for {target_name}", block.of_trait.name.name).into());
        let errors = self.report.errors;
        self.require_type_parameters(&block.generics, "E_IMPL_TARGET", "an impl", true);
        let mut scope = TypeScope::of(&block.generics);
        let target = self.type_resolver(&scope).ty(&block.target).unrefined();
        scope.this = Some(target.clone());
        let generics = self.type_resolver(&scope).generics(&block.generics);
        let implements = self
            .type_resolver(&scope)
            .trait_ref(&block.of_trait)
            .filter(|_| self.report.errors == errors);
        let head = implements
            .as_ref()
            .and_then(|of| self.impl_head(block, &of.name, &target, generics.len()));
        let (Some(implements), Some(head)) = (implements, head) else {
            // Only one of the two may be what was meant.
            let of = match target.is_error() {
                true => block.of_trait.name.name.as_str(),
                false => target_name,
            };
            self.report.explain(Cause::Impl(of.into()));
            return None;
        };

        let names = Names {
            own: &self.own,
            imported: self.imported,
        };
        let derived = matches!(&head, Head::Named(name) if names.derives(name, &implements.name));
        let first = *implemented
            .entry((head.clone(), implements.name.clone()))
            .or_insert(block.of_trait.span);
        if derived || first != block.of_trait.span {
            let how = if derived { "derives" } else { "implements" };
            let error = self.report.error(
                "E_IMPL_DUP",
                block.of_trait.span,
                format!("{target_name} already {how} {}", implements.name.name),
            );
            match &head {
                Head::Named(name) if derived => error.label(
                    name.declaration(Namespace::Type),
                    "derived by this declaration",
                ),
                _ => error.label(first, "the first impl"),
            };
            return None;
        }
        let mut definition = ImplDef {
            public,
            generics,
            implements,
            target,
            methods: Vec::new(),
        };
        for ast::Function { header, .. } in &block.methods {
            let signature = self
                .type_resolver(&scope.clone().with(&header.generics))
                .signature(header, &definition.generics, public);
            definition
                .methods
                .push((header.name.name.clone(), signature));
        }
        self.check_methods(block, &definition, &scope);
        let of_trait = definition.implements.name.clone();
        self.own
            .impls
            .entry(head.clone())
            .or_default()
            .push(definition);
        Some(ItemDetail::Impl(head, of_trait))
    }

    /// The type that an impl is for, if this package may write that impl.
    fn impl_head(
        &mut self,
        block: &ast::Impl,
        of_trait: &Name,
        target: &Ty,
        generics: usize,
    ) -> Option<Head> {
        if *of_trait == Name::builtin("Copy") {
            self.report.error(
                "E_IMPL_BUILTIN",
                block.of_trait.span,
                "every type implements Copy already",
            );
            return None;
        }
        let params: FxHashSet<_> = target
            .args()
            .iter()
            .filter(|arg| matches!(arg, Ty::Param(_)))
            .collect();
        let whole = params.len() == target.args().len() && params.len() == generics;
        let Some(head) = Head::of(target).filter(|_| whole) else {
            self.report
                .error("E_IMPL_TARGET", block.target.span, "an impl must be for a whole named type")
                .hint("its type arguments must be the impl's own parameters, as in 'impl[T] Trait for Box[T]'");
            return None;
        };
        let owns_type = matches!(&head, Head::Named(name) if name.package == self.own.package);
        if owns_type || of_trait.package == self.own.package {
            return Some(head);
        }
        if of_trait.package.is_empty() && has_builtin_impl(target, &of_trait.name) {
            self.report.error(
                "E_IMPL_DUP",
                block.of_trait.span,
                format!("this built-in type already implements {}", of_trait.name),
            );
        } else {
            self.report
                .error(
                    "E_IMPL_ORPHAN",
                    block.of_trait.span,
                    "an impl must be in the package of its trait or of its type",
                )
                .hint("wrap the type in a newtype of this package");
        }
        None
    }

    fn check_methods(&mut self, block: &ast::Impl, definition: &ImplDef, scope: &TypeScope) {
        let names = Names {
            own: &self.own,
            imported: self.imported,
        };
        let of_trait = &definition.implements.name;
        let (Some(home), Some(trait_def)) =
            (names.package(&of_trait.package), names.trait_def(of_trait))
        else {
            return;
        };
        let mut given = FxHashMap::default();
        let written: FxHashSet<_> = definition.methods.iter().map(|(name, _)| name).collect();
        let mut lacking: Vec<_> = trait_def
            .methods
            .iter()
            .filter(|method| !written.contains(&method.name))
            .collect();
        for ((name, signature), ast::Function { header, .. }) in
            definition.methods.iter().zip(&block.methods)
        {
            let member = home
                .methods
                .get(name)
                .filter(|member| member.owner == of_trait.name);
            let declared = member.map(|member| &trait_def.methods[member.index as usize]);
            let first = *given.entry(name).or_insert(header.name.span);
            if first != header.name.span {
                self.report
                    .error(
                        "E_DUPLICATE",
                        header.name.span,
                        format!("the method '{name}' is given twice"),
                    )
                    .label(first, "first given here");
            } else if let Some(declared) =
                declared.or_else(|| trait_def.methods.iter().find(|method| method.name == *name))
            {
                let printer = TypePrinter {
                    package: &self.own.package,
                    scope: &scope.clone().with(&header.generics),
                };
                compare(
                    definition,
                    signature,
                    &declared.signature,
                    header,
                    &printer,
                    self.report,
                );
            } else {
                let meant = self
                    .report
                    .closest(name, lacking.iter().map(|method| method.name.as_str()));
                if let Some(meant) = meant {
                    lacking.retain(|method| method.name != meant);
                }
                self.report
                    .error(
                        "E_IMPL_EXTRA",
                        header.name.span,
                        format!("the trait {} has no method '{name}'", of_trait.name),
                    )
                    .label(
                        of_trait.declaration(Namespace::Trait),
                        "the trait is declared here",
                    )
                    .did_you_mean(meant);
            }
        }
        for method in lacking.iter().filter(|method| !method.has_default) {
            self.report
                .error(
                    "E_IMPL_MISSING",
                    block.of_trait.span,
                    format!(
                        "this impl of {} lacks the method '{}'",
                        of_trait.name, method.name
                    ),
                )
                .label(
                    home.declaration(Namespace::Method, &method.name),
                    "the trait declares it here",
                );
        }
    }
}

/// Checks an impl's method against the trait's declaration of it.
fn compare(
    of: &ImplDef,
    given: &Signature,
    declared: &Signature,
    header: &ast::Header,
    printer: &TypePrinter,
    report: &mut Reporter,
) {
    let own_given = &given.generics[of.generics.len()..];
    let own_declared = &declared.generics[1 + of.implements.args.len()..];
    let own = (of.generics.len()..)
        .take(own_declared.len())
        .map(|at| Ty::Param(at as u32));
    let types: Vec<Ty> = std::iter::once(of.target.clone())
        .chain(of.implements.args.iter().cloned())
        .chain(own)
        .collect();
    let mut substitution = Substitution::of(&types);
    let without_row = |signature: &Signature| {
        Ty::function(
            signature
                .params
                .iter()
                .map(|param| param.ty.clone())
                .collect(),
            signature.result.clone(),
            Row::default(),
        )
    };
    let (wanted, found) = (
        substitution.apply(&without_row(declared)),
        without_row(given).unrefined(),
    );
    if wanted.is_too_large() {
        return report.too_large(header.span);
    }
    let same_generics = own_given.len() == own_declared.len()
        && given.row_params == declared.row_params
        && own_given.iter().zip(own_declared).all(|(given, declared)| {
            let bound = |bound: &TraitRef| TraitRef {
                name: bound.name.clone(),
                args: bound
                    .args
                    .iter()
                    .map(|arg| substitution.apply(arg))
                    .collect(),
            };
            let allowed: Vec<_> = declared.bounds.iter().map(bound).collect();
            given.bounds.iter().all(|bound| allowed.contains(bound))
        });
    let name = &header.name.name;
    let mut table = InferenceTable::default();
    let (code, message) = if !same_generics {
        (
            "E_IMPL_SIG",
            format!("'{name}' must have the type parameters and bounds that the trait gives it"),
        )
    } else if !table.unify(&found, &wanted) || table.too_large() {
        let message = format!(
            "the trait wants '{name}' to have the type {}, found {}",
            printer.ty(&wanted),
            printer.ty(&found)
        );
        ("E_IMPL_SIG", message)
    } else if let Some(effect) = table.excess(&given.row, &substitution.row(&declared.row)) {
        let message = format!(
            "'{name}' declares '{}', which the trait's method does not",
            printer.effect(&effect)
        );
        ("E_IMPL_EFFECT", message)
    } else {
        return;
    };
    let in_trait = Declaration::new(&of.implements.name.package, Namespace::Method, name);
    report
        .error(code, header.span, message)
        .label(in_trait, "the trait declares it here");
}
