//! Notes which type is given for which type parameter, for the checks of `generic_calls`.

use super::Checker;
use super::traits::FoundMethod;
use crate::analyses::generic_calls::{GenericOwner, GenericTarget, GenericUse};
use crate::hir::interface::{Head, ImplDef, Signature};
use crate::types::Ty;
use smol_str::SmolStr;
use sspur_syntax::Span;

impl Checker<'_> {
    pub(super) fn note_use(&mut self, target: GenericTarget, ty: &Ty, span: Span) {
        self.generic_uses.push(GenericUse {
            def: self.report.def.clone().unwrap_or_default(),
            owner: self.owner.clone(),
            target,
            ty: ty.clone(),
            span,
        });
    }

    /// Notes that `types` are given for the type parameters of `owner`, from the position `first` on.
    pub(super) fn note_arguments(
        &mut self,
        owner: &GenericOwner,
        first: usize,
        types: &[Ty],
        span: Span,
    ) {
        for (index, ty) in (first as u32..).zip(types) {
            self.note_use(GenericTarget::Parameter((owner.clone(), index)), ty, span);
        }
    }

    /// Notes the types of a call of a trait's method. Those of the impl are noted where it is found.
    pub(super) fn note_method_arguments(&mut self, method: &FoundMethod, types: &[Ty], span: Span) {
        let (of_trait, name) = (method.of_trait.clone(), method.name.clone());
        if of_trait.package.is_empty() {
            return;
        }
        if let Some(head) = Head::of(self.table.shallow(&types[0]))
            && let Some((found, _)) = self.names.written_impl(&of_trait, &head)
            && found.methods.iter().any(|(written, _)| *written == name)
        {
            let (owner, own) = (
                GenericOwner::ImplMethod(of_trait, head, name),
                &types[1 + method.trait_generics..],
            );
            return self.note_arguments(&owner, found.generics.len(), own, span);
        }
        self.note_arguments(&GenericOwner::TraitMethod(of_trait, name), 0, types, span);
    }

    /// Notes that a call of a trait's method through a bound may reach `owner`, a method of the
    /// impl `of`, and so passes its type arguments on to that method.
    pub fn note_dispatch(
        &mut self,
        of: &ImplDef,
        name: &SmolStr,
        method: &Signature,
        owner: &GenericOwner,
    ) {
        let of_trait = &of.implements.name;
        let Some(declared) = self
            .trait_method(of_trait, name)
            .filter(|_| of_trait.package == self.names.own.package)
        else {
            return;
        };
        self.owner = Some(GenericOwner::TraitMethod(of_trait.clone(), name.clone()));
        let own = (1 + declared.trait_generics..declared.signature.generics.len())
            .take(method.generics.len() - of.generics.len());
        let own: Vec<_> = own.map(|index| Ty::Param(index as u32)).collect();
        self.note_arguments(owner, of.generics.len(), &own, Span::default());
    }
}
