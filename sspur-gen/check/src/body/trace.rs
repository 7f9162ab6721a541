//! Records a [`Trace`](crate::hir::trace::Trace) while bodies are checked. Without one, each
//! function here returns at once.

use super::Checker;
use super::call::{CallSite, Callable};
use super::constraints::Constraint;
use super::record::Constructor;
use crate::hir::interface::{Head, Shape};
use crate::hir::trace::{Binding, Choices, Form, Meaning, Pending};
use crate::hir::{Expr, LocalId};
use crate::resolve::{PRELUDE, builtins};
use crate::types::Ty;
use smol_str::SmolStr;
use sspur_syntax::{Namespace, Span, ast};
use std::collections::BTreeSet;

fn meaning_of(callee: &Callable) -> Meaning {
    match callee {
        Callable::Builtin(id) => Meaning::Builtin(*id),
        _ => (callee.declaration()).map_or(Meaning::Other, Meaning::Declared),
    }
}

fn is_in_namespace(id: sspur_library::BuiltinId) -> bool {
    sspur_library::get(id).name().contains('.')
}

fn fields_of(constructor: &Constructor) -> Vec<(SmolStr, Meaning)> {
    let fields = constructor.variant.fields.iter().enumerate();
    let meaning = |at| Meaning::Declared(constructor.declaration().slot(at));
    fields
        .map(|(at, field)| (field.name.clone(), meaning(at)))
        .collect()
}

/// The part of `x.m(...)` that comes after `x`. The parts of `row.ID` share one span.
fn after(receiver: &Expr, site: &CallSite) -> Span {
    match receiver.span.end < site.span.end {
        true => Span::new(receiver.span.end, site.span.end),
        false => site.span,
    }
}

impl Checker<'_> {
    /// For the local that is about to be made.
    pub(super) fn trace_binding(&mut self, name: &SmolStr, ty: &Ty, mutable: bool, span: Span) {
        let Some(trace) = &mut self.report.trace else {
            return;
        };
        let index = trace.bindings.len();
        trace.locals.truncate(self.locals.len());
        trace.locals.push(index);
        trace.pending.push((Pending::Binding(index), ty.clone()));
        trace.bindings.push(Binding {
            name: name.clone(),
            span,
            mutable,
            ty: String::new(),
        });
    }

    pub(super) fn trace_local(&mut self, local: LocalId, span: Span) {
        if let Some(trace) = &mut self.report.trace {
            let meaning = Meaning::Local(trace.locals[local.0 as usize]);
            trace.mention(&self.locals[local.0 as usize].name, span, false, meaning);
        }
    }

    /// For a name that is no local's.
    pub(super) fn trace_global(&mut self, name: &str) {
        if let Some(trace) = (self.report.trace.as_mut()).filter(|trace| trace.is_probe(name)) {
            let locals = self.visible.iter().map(|(name, local)| {
                let binding = trace.locals[local.0 as usize];
                (name.clone(), Meaning::Local(binding))
            });
            trace.choices = Some(Choices::Value(locals.collect()));
        }
    }

    pub(super) fn trace_call(
        &mut self,
        callee: &Callable,
        receiver: Option<&Expr>,
        site: &CallSite,
    ) {
        let Some(trace) = &mut self.report.trace else {
            return;
        };
        let meaning = meaning_of(callee);
        if receiver.is_none() {
            let in_namespace = matches!(callee, Callable::Builtin(id) if is_in_namespace(*id));
            trace.mention(site.name, site.span, in_namespace, meaning);
        } else if let Some(member) = trace.mentions.last_mut().filter(|_| site.is_member) {
            member.meaning = meaning;
        }
    }

    /// For `x.m`. If that turns out to be a call, [`Self::trace_call`] comes next.
    pub(super) fn trace_member(&mut self, receiver: &Expr, site: &CallSite) {
        let Some(trace) = &mut self.report.trace else {
            return;
        };
        let waiting = Pending::Member(trace.mentions.len());
        trace.pending.push((waiting, receiver.ty.clone()));
        trace.mention(site.name, after(receiver, site), true, Meaning::Other);
        if trace.is_probe(site.name) {
            let choices = Some(Choices::Member(self.members_of(&receiver.ty)));
            if let Some(trace) = &mut self.report.trace {
                trace.choices = choices;
            }
        }
    }

    /// Every field and method that a value of this type has here.
    fn members_of(&mut self, ty: &Ty) -> Vec<(SmolStr, Meaning)> {
        let (head, names) = (self.shallow(ty), self.names);
        let other = |name: &str| (name.into(), Meaning::Other);
        let mut members = match (&head, self.shape_of(ty)) {
            (Ty::Unknown(_), _) => return Vec::new(),
            (_, Some(Shape::Newtype(_))) => vec![other("raw")],
            (Ty::Tuple(parts), _) => (0..parts.len()).map(|at| other(&at.to_string())).collect(),
            (Ty::Library(name, _), _) => {
                let fields = sspur_library::library_type(name).map_or(&[][..], |it| it.fields);
                fields.iter().map(|(name, _)| other(name)).collect()
            }
            _ => (self.record_of(ty).as_ref()).map_or_else(Vec::new, fields_of),
        };
        let mut candidates = BTreeSet::new();
        let declared = (names.own.functions.keys())
            .chain(names.own.methods.keys())
            .chain(PRELUDE.methods.keys());
        candidates.extend(declared.map(SmolStr::as_str));
        for kind in [Namespace::Function, Namespace::Method] {
            candidates.extend(names.imported.imports[kind as usize].keys());
        }
        let rows = sspur_library::all().filter(|(_, row)| row.receiver.is_some());
        candidates.extend(rows.map(|(_, row)| row.name()));
        let impls = match &head {
            Ty::Named(name, _) => {
                (names.package(&name.package)).and_then(|home| home.impls.get(&Head::of(&head)?))
            }
            _ => None,
        };
        let traits = (self.generics.iter().flat_map(|generic| &generic.bounds))
            .chain(impls.into_iter().flatten().map(|it| &it.implements))
            .filter_map(|of_trait| names.trait_def(&of_trait.name));
        candidates.extend(traits.flat_map(|it| &it.methods).map(|it| it.name.as_str()));
        for name in candidates {
            let method = self.method(ty, name);
            let method =
                method.or_else(|| self.method_of_an_impl(&head, name).map(Callable::Method));
            members.extend(method.map(|method| (name.into(), meaning_of(&method))));
        }
        members.push(other("str"));
        members
    }

    /// For a field that is named in a literal, a pattern or an update.
    pub(super) fn trace_field(&mut self, of: &Constructor, field: &ast::Ident, at: Option<u32>) {
        let Some(trace) = &mut self.report.trace else {
            return;
        };
        if let Some(at) = at {
            let meaning = Meaning::Declared(of.declaration().slot(at as usize));
            trace.mention(&field.name, field.span, false, meaning);
        } else if trace.is_probe(&field.name) {
            // In `Point{x}` the name is also checked as a value, which must not replace these.
            (trace.choices, trace.probe) = (Some(Choices::Member(fields_of(of))), None);
        }
    }

    pub(super) fn trace_constraint(&mut self, constraint: &Constraint, ty: &Ty) {
        let Some(trace) = &mut self.report.trace else {
            return;
        };
        let form = match constraint {
            Constraint::Displayed | Constraint::Interpolated => Form::Display,
            Constraint::Implements(bound) if bound.name.name == "Show" => Form::Display,
            Constraint::Implements(bound) if bound.name.name == "Json" => Form::Json,
            Constraint::Encoded => Form::Json,
            _ => return,
        };
        trace.pending.push((Pending::Conversion(form), ty.clone()));
    }

    pub(super) fn trace_type_arguments(&mut self, callee: &Callable, types: &[Ty]) {
        let Some(trace) = &mut self.report.trace else {
            return;
        };
        let declaration = callee.declaration().filter(|it| !it.package.is_empty());
        // These built-ins exchange data with the outside, in the form of the types that they are told.
        let exchanged = match callee {
            Callable::Builtin(id) if sspur_library::get(*id).decodes || is_in_namespace(*id) => {
                &builtins::signature(*id).passed[..]
            }
            _ => &[],
        };
        for (at, ty) in types.iter().enumerate() {
            let waiting = match &declaration {
                Some(declaration) => Pending::TypeArgument(declaration.clone(), at),
                None if exchanged
                    .iter()
                    .any(|it| it.any(&mut |it| *it == Ty::Param(at as u32))) =>
                {
                    Pending::Conversion(Form::Json)
                }
                None => continue,
            };
            trace.pending.push((waiting, ty.clone()));
        }
    }

    /// Fills in the types, which are final at the end of a body.
    pub(super) fn finish_trace(&mut self) {
        let Some(mut trace) = self.report.trace.take() else {
            return;
        };
        for (waiting, ty) in std::mem::take(&mut trace.pending) {
            match waiting {
                Pending::Binding(index) => trace.bindings[index].ty = self.show(&ty),
                Pending::Conversion(form) => trace.conversions.push((form, self.table.zonk(&ty))),
                Pending::TypeArgument(callee, at) => {
                    trace
                        .type_arguments
                        .push((callee, at, self.table.zonk(&ty)))
                }
                Pending::Member(index) => {
                    let member = &mut trace.mentions[index];
                    if member.meaning == Meaning::Other
                        && let Some(record) = self.record_of(&ty)
                        && let Some(at) = self.records.field_position(record.variant, &member.name)
                    {
                        member.meaning = Meaning::Declared(record.declaration().slot(at as usize));
                    }
                }
            }
        }
        self.report.trace = Some(trace);
    }
}
