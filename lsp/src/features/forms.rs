//! Finds out whether a name is part of a program's data. A value that is shown has the names of its
//! type, variants and fields, and its JSON has the last two.

use crate::model::{Analysis, Project, Symbol};
use rustc_hash::FxHashSet;
use sspur_check::Contents;
use sspur_check::hir::trace::Form;
use sspur_check::interface::{Interface, Shape};
use sspur_check::ty::{Name, Ty};
use sspur_syntax::{Declaration, Namespace};

/// Whether a function or a trait's method makes or reads JSON of this type parameter.
fn makes_json(home: &Interface, callee: &Declaration, parameter: usize) -> Option<bool> {
    let signature = match callee.namespace {
        Namespace::Method => {
            let method = home.methods.get(&callee.name)?;
            &home
                .traits
                .get(&method.owner)?
                .methods
                .get(method.index as usize)?
                .signature
        }
        _ => home.functions.get(&callee.name)?,
    };
    Some(signature.generics.get(parameter)?.forbids != Contents::default())
}

/// Whether the text of a value of the type `name` can have the name of `target`.
fn spells(target: &Declaration, form: Form, name: &Name, shape: &Shape) -> bool {
    name.package == target.package
        && match (target.namespace, shape) {
            (Namespace::Variant, Shape::Sum(variants)) => {
                variants.iter().any(|it| it.name == target.name)
            }
            (Namespace::Type, Shape::Record(_) | Shape::Newtype(_)) => {
                name.name == target.name && (target.slot.is_some() || form == Form::Display)
            }
            _ => false,
        }
}

/// The forms of text that the analysed file may make or read, and that have the symbol's name.
pub fn forms_with(symbol: &Symbol, project: &Project, analysis: &Analysis) -> Vec<Form> {
    let Symbol::Declared(target) = symbol else {
        return Vec::new();
    };
    let Analysis { checked, trace, .. } = analysis;
    let interface = |package: &str| match package == checked.interface.package {
        true => Some(&checked.interface),
        false => project.interface(project.named(package)?),
    };
    let mut pending = Vec::from_iter(trace.conversions.iter().map(|(form, ty)| (*form, ty)));
    for (callee, parameter, ty) in &trace.type_arguments {
        let is_json = interface(&callee.package).and_then(|it| makes_json(it, callee, *parameter));
        pending.push((
            if is_json == Some(true) {
                Form::Json
            } else {
                Form::Display
            },
            ty,
        ));
    }
    let (mut seen, mut forms) = (FxHashSet::default(), Vec::new());
    while let Some((form, ty)) = pending.pop() {
        pending.extend(ty.args().iter().map(|arg| (form, arg)));
        if let Ty::Named(name, _) = ty.bare()
            && seen.insert((form, name))
            && let Some(definition) =
                interface(&name.package).and_then(|it| it.types.get(&name.name))
        {
            forms.extend(spells(target, form, name, &definition.shape).then_some(form));
            let fields = definition.shape.variants().iter().flat_map(|it| &it.fields);
            pending.extend(fields.map(|field| (form, &field.ty)));
            if let Shape::Newtype(wrapped) = &definition.shape {
                pending.push((form, wrapped));
            }
        }
    }
    forms
}
