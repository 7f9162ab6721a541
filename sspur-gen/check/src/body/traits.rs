//! Finds trait methods, and decides whether a type implements a trait.

use super::Checker;
use super::call::Instance;
use super::constraints::Constraint;
use crate::analyses::generic_calls::{GenericOwner, GenericTarget};
use crate::hir::interface::{Head, ImplDef, Interface, Signature, TraitRef, TypeDef};
use crate::reporter::Cause;
use crate::resolve::{DERIVABLE, PRELUDE, has_builtin_impl};
use crate::types::{Contents, ERROR, Name, Row, Substitution, Ty, TypeFolder, TypeScope};
use smol_str::SmolStr;
use sspur_counters::count;
use sspur_syntax::{Diagnostic, Namespace, Span, ast};

pub(super) struct FoundMethod<'a> {
    pub of_trait: Name,
    /// How many type parameters the trait has, besides `Self`.
    pub trait_generics: usize,
    pub name: &'a SmolStr,
    pub signature: &'a Signature,
}

impl<'a> FoundMethod<'a> {
    pub fn of(home: &'a Interface, name: &str) -> Option<Self> {
        let member = home.methods.get(name)?;
        let definition = home.traits.get(&member.owner)?;
        let method = definition.methods.get(member.index as usize)?;
        Some(FoundMethod {
            of_trait: Name::new(&home.package, &member.owner),
            trait_generics: definition.generics.len(),
            name: &method.name,
            signature: &method.signature,
        })
    }
}

/// The arguments for an impl's type parameters when the impl is used for `ty`.
fn impl_arguments(definition: &ImplDef, ty: &Ty) -> Vec<Ty> {
    let mut types = vec![ERROR; definition.generics.len()];
    for (param, arg) in definition.target.args().iter().zip(ty.args()) {
        if let Ty::Param(index) = param {
            types[*index as usize] = arg.clone();
        }
    }
    types
}

/// A trait as an impl names it, with `types` for that impl's parameters.
fn applied(of: &TraitRef, types: &[Ty]) -> TraitRef {
    TraitRef {
        name: of.name.clone(),
        args: of
            .args
            .iter()
            .map(|arg| Substitution::of(types).apply(arg))
            .collect(),
    }
}

/// The most impls that may be looked up to decide one constraint.
const MAX_STEPS: u32 = 10 * crate::types::MAX_TYPE_SIZE;

/// The type that lacks an impl, and the trait.
pub(super) type MissingImpl = (Ty, Name);

impl<'a> Checker<'a> {
    pub(super) fn trait_method(&self, of_trait: &Name, name: &str) -> Option<FoundMethod<'a>> {
        FoundMethod::of(self.names.package(&of_trait.package)?, name)
            .filter(|method| method.of_trait == *of_trait)
    }

    /// The trait methods of that name that are in scope: declared, imported, from a bound, built in.
    pub(super) fn methods_named<'s>(
        &'s self,
        name: &'s str,
    ) -> impl Iterator<Item = FoundMethod<'a>> + 's {
        let packages = [
            Some(self.names.own),
            self.names.imported(Namespace::Method, name),
        ];
        let bounds = self.generics.iter().flat_map(|generic| &generic.bounds);
        let declared = packages
            .into_iter()
            .filter_map(|home| FoundMethod::of(home?, name));
        declared
            .chain(bounds.filter_map(|bound| self.trait_method(&bound.name, name)))
            .chain(FoundMethod::of(&PRELUDE, name))
    }

    /// A method of a trait that is not in scope, but that the type's own package implements for it.
    pub(super) fn method_of_an_impl(&self, ty: &Ty, name: &str) -> Option<FoundMethod<'a>> {
        let Ty::Named(type_name, _) = ty else {
            return None;
        };
        let impls = self
            .names
            .package(&type_name.package)?
            .impls
            .get(&Head::of(ty)?)?;
        let is_public = |of_trait: &Name| {
            self.names
                .trait_def(of_trait)
                .is_some_and(|definition| definition.public)
        };
        impls
            .iter()
            .find_map(|each| self.trait_method(&each.implements.name, name))
            .filter(|method| is_public(&method.of_trait))
    }

    fn bounds_of(&self, index: u32) -> &'a [TraitRef] {
        self.generics
            .get(index as usize)
            .map_or(&[], |generic| &generic.bounds)
    }

    /// Whether the type has a written or derived impl of the trait, or is a parameter bounded by it.
    pub(super) fn has_declared_impl(&self, ty: &Ty, of_trait: &Name) -> bool {
        match self.table.shallow(ty) {
            Ty::Param(index) => self
                .bounds_of(*index)
                .iter()
                .any(|bound| bound.name == *of_trait),
            Ty::Named(name, _) if self.names.derives(name, of_trait) => true,
            other => Head::of(other)
                .is_some_and(|head| self.names.written_impl(of_trait, &head).is_some()),
        }
    }

    /// The effects of `method` in the impl that this call reaches. Returns `None` if that impl is
    /// not known yet, or uses the trait's default.
    pub(super) fn impl_row(&self, method: &FoundMethod, instance: &Instance) -> Option<Row> {
        if method.signature.row.effects.is_empty() {
            return None;
        }
        let ty = self.table.shallow(instance.types.first()?);
        let (definition, _) = self.names.written_impl(&method.of_trait, &Head::of(ty)?)?;
        let (_, signature) = definition
            .methods
            .iter()
            .find(|(name, _)| name == method.name)?;
        let mut types = impl_arguments(definition, ty);
        types.extend_from_slice(&instance.types[1 + method.trait_generics..]);
        (signature.row_params as usize == instance.rows.len()).then(|| {
            Substitution {
                types: &types,
                ..instance.substitution()
            }
            .row(&signature.row)
        })
    }

    /// Decides whether `ty` implements a trait. For parts of `ty` that are not known yet, it defers
    /// a constraint.
    pub(super) fn implements(
        &mut self,
        ty: &Ty,
        wanted: &TraitRef,
        span: Span,
    ) -> Result<(), MissingImpl> {
        self.implements_within(ty, wanted, span, &mut { MAX_STEPS }, false)
    }

    /// `steps` bounds the work, which impls with several bounds could otherwise double at each level.
    fn implements_within(
        &mut self,
        ty: &Ty,
        wanted: &TraitRef,
        span: Span,
        steps: &mut u32,
        for_derive: bool,
    ) -> Result<(), MissingImpl> {
        count!("check.impl_lookups");
        let Some(left) = steps.checked_sub(1) else {
            self.table.mark_too_large();
            return Ok(());
        };
        *steps = left;
        let ty = self.shallow(ty);
        let builtin = wanted
            .name
            .package
            .is_empty()
            .then_some(wanted.name.name.as_str());
        let holds = match &ty {
            _ if builtin == Some("Copy") || ty.is_error() => true,
            Ty::Unknown(_) => {
                self.defer(Constraint::Implements(wanted.clone()), &ty, span);
                true
            }
            // A derived impl exists for just those arguments that have the trait.
            Ty::Param(_) if for_derive => true,
            Ty::Param(index) => self.bounds_of(*index).iter().any(|bound| {
                bound.name == wanted.name && self.same_arguments(&bound.args, &wanted.args)
            }),
            Ty::Named(name, args) if self.names.derives(name, &wanted.name) => {
                if builtin == Some("Json") {
                    self.note_use(GenericTarget::Builtin(Contents::NOT_JSON), &ty, span);
                }
                return args.iter().try_for_each(|arg| {
                    self.implements_within(arg, wanted, span, steps, for_derive)
                });
            }
            _ if let Some(name) = builtin.filter(|name| has_builtin_impl(&ty, name)) => {
                match name {
                    "Json" => {
                        self.require_json_parts(&ty, span, for_derive)?;
                        !self.contents(&ty).any_of(Contents::NOT_JSON)
                    }
                    "Index" => self.same_arguments(&[Ty::Int, ty.args()[0].clone()], &wanted.args),
                    _ if DERIVABLE.contains(&name) => {
                        return ty.args().iter().try_for_each(|arg| {
                            self.implements_within(arg, wanted, span, steps, for_derive)
                        });
                    }
                    _ => true,
                }
            }
            _ => {
                match Head::of(&ty).and_then(|head| self.names.written_impl(&wanted.name, &head)) {
                    Some((definition, true)) => {
                        return self.impl_applies(definition, &ty, wanted, span, steps, for_derive);
                    }
                    _ => false,
                }
            }
        };
        if holds {
            Ok(())
        } else {
            Err((ty, wanted.name.clone()))
        }
    }

    fn impl_applies(
        &mut self,
        definition: &ImplDef,
        ty: &Ty,
        wanted: &TraitRef,
        span: Span,
        steps: &mut u32,
        for_derive: bool,
    ) -> Result<(), MissingImpl> {
        let types = impl_arguments(definition, ty);
        let applied = |of| applied(of, &types);
        if let Some(head) = Head::of(ty).filter(|_| !types.is_empty()) {
            self.note_arguments(
                &GenericOwner::Impl(wanted.name.clone(), head),
                0,
                &types,
                span,
            );
        }
        if !self.same_arguments(&applied(&definition.implements).args, &wanted.args) {
            return Err((ty.clone(), wanted.name.clone()));
        }
        for (generic, arg) in definition.generics.iter().zip(&types) {
            for bound in &generic.bounds {
                self.implements_within(
                    arg,
                    &applied(bound),
                    span,
                    steps,
                    for_derive && bound.name == wanted.name,
                )?;
            }
        }
        Ok(())
    }

    /// `==` on `ty` may call written impls of `Eq`, for `ty` or for its parts. This decides whether
    /// the bounds of all those impls hold.
    pub(super) fn eq_applies(&mut self, ty: &Ty, span: Span) -> Result<(), MissingImpl> {
        let (eq, ty) = (Name::builtin("Eq"), self.shallow(ty));
        let passes_on = match &ty {
            _ if ty.args().is_empty() || self.table.too_large() => return Ok(()),
            Ty::Named(name, _) => self.names.derives(name, &eq),
            Ty::Library(name, _) => matches!(name.as_str(), "Opt" | "List" | "Res"),
            _ => true,
        };
        if passes_on {
            return ty
                .args()
                .iter()
                .try_for_each(|arg| self.eq_applies(arg, span));
        }
        let Some((definition, _)) =
            Head::of(&ty).and_then(|head| self.names.written_impl(&eq, &head))
        else {
            return Ok(());
        };
        let types = impl_arguments(definition, &ty);
        for (generic, arg) in definition.generics.iter().zip(&types) {
            // All that the bound `Eq` gives is `==`, which any type but a secret has.
            let has_eq = !self.contents(arg).any_of(Contents::SECRET);
            for bound in generic
                .bounds
                .iter()
                .filter(|bound| bound.name != eq || !has_eq)
            {
                self.implements(arg, &applied(bound, &types), span)?;
            }
            if has_eq && generic.bounds.iter().any(|bound| bound.name == eq) {
                self.eq_applies(arg, span)?;
            }
        }
        Ok(())
    }

    fn same_arguments(&mut self, a: &[Ty], b: &[Ty]) -> bool {
        a.is_empty() || self.table.unify(&Ty::Tuple(a.into()), &Ty::Tuple(b.into()))
    }

    /// JSON needs no impl for a program's types, but does need the bound on a type parameter.
    pub(super) fn require_json_parts(
        &mut self,
        ty: &Ty,
        span: Span,
        for_derive: bool,
    ) -> Result<(), MissingImpl> {
        let json = Name::builtin("Json");
        let mut open = Vec::new();
        self.table.zonk(ty).any(&mut |part| {
            open.extend(matches!(part, Ty::Param(_) | Ty::Unknown(_)).then(|| part.clone()));
            false
        });
        for part in open {
            match part {
                Ty::Unknown(_) => self.require(Constraint::Encoded, &part, span),
                _ if for_derive => {}
                _ if self.has_declared_impl(&part, &json) => {
                    self.note_use(GenericTarget::Builtin(Contents::NOT_JSON), &part, span)
                }
                _ => return Err((part, json)),
            }
        }
        Ok(())
    }

    /// Why `ty` lacks a trait or a method: an error in an impl or a bound, if there was one.
    pub(super) fn cause_of_missing_impl(
        &self,
        ty: &Ty,
        of_trait: Option<&str>,
        message: &str,
    ) -> Cause {
        let broken = match self.table.shallow(ty) {
            Ty::Param(at) => self
                .scope
                .types
                .get(*at as usize)
                .cloned()
                .map(Cause::Bound),
            other => Head::of(other)
                .map(|(Head::Builtin(name) | Head::Named(Name { name, .. }))| Cause::Impl(name)),
        };
        broken
            .into_iter()
            .chain(of_trait.map(|name| Cause::Impl(name.into())))
            .find(|cause| self.report.is_explained(cause))
            .unwrap_or_else(|| Cause::same_as(message))
    }

    pub(super) fn missing_impl(&mut self, ty: &Ty, of_trait: &Name, span: Span) -> &mut Diagnostic {
        let (shown, name) = (self.show(ty), self.printer().name(of_trait));
        let written = Head::of(self.table.shallow(ty))
            .and_then(|head| self.names.written_impl(of_trait, &head));
        let message = format!("{shown} does not implement {name}");
        let cause = self.cause_of_missing_impl(ty, Some(&of_trait.name), &message);
        let error = self
            .report
            .error_once(cause, "E_TRAIT_MISSING", span, message);
        match (self.table.shallow(ty), written) {
            (_, Some((_, false))) => {
                error.hint("its impl is private to another package; mark it 'pub' there")
            }
            (ty, written)
                if written.is_some() || (name == "Index" && has_builtin_impl(ty, &name)) =>
            {
                error.hint("its impl is for other arguments of the trait")
            }
            (Ty::Param(_), _) => error.hint(format!("add the bound, as in '[{shown}: {name}]'")),
            (Ty::Named(ty, _), _) if DERIVABLE.contains(&name.as_str()) => error
                .hint(format!("add 'derive {name}' to the type, or write an impl"))
                .label(ty.declaration(Namespace::Type), "the type is declared here"),
            _ => error,
        }
    }

    pub fn check_derive(
        &mut self,
        written: &ast::TypeDef,
        definition: &'a TypeDef,
        derived: &ast::Ident,
    ) {
        self.enter(
            &written.name.name,
            TypeScope::of(&written.generics),
            &definition.generics,
            None,
        );
        self.table.clear();
        let wanted = TraitRef {
            name: PRELUDE.name(&derived.name),
            args: Vec::new(),
        };
        let mut parts = definition.shape.parts().map(Ty::unrefined);
        let lacking = parts.find_map(|part| {
            self.implements_within(&part, &wanted, derived.span, &mut { MAX_STEPS }, true)
                .err()
        });
        if let Some((ty, of_trait)) = lacking {
            let message = format!(
                "{} cannot derive {}: it holds {}, which does not implement {}",
                written.name.name,
                derived.name,
                self.show(&ty),
                of_trait.name
            );
            self.report
                .error("E_DERIVE_FIELD", derived.span, message)
                .hint("derive or implement the trait for that type too");
        }
    }
}
