//! Reports a name or a member that does not exist, with what may have been meant.

use super::Checker;
use super::call::CallSite;
use super::member::library_name;
use crate::hir::interface::Shape;
use crate::reporter::Cause;
use crate::resolve::{Unknown, suggestions};
use crate::types::{ERROR, Ty};
use smol_str::SmolStr;
use sspur_syntax::{Namespace, Span, ast, counted};

/// Names that are in no table.
const PREDEFINED: [&str; 7] = ["some", "none", "ok", "err", "resume", "true", "false"];

/// The names of the library's methods on a type or, with none, of its functions.
pub(super) fn builtin_names(receiver: Option<&str>) -> impl Iterator<Item = &str> {
    let rows = sspur_library::all().filter(move |(_, row)| row.receiver_name() == receiver);
    rows.map(|(_, row)| row.name())
}

impl Checker<'_> {
    #[cold]
    pub(super) fn unknown_name(&mut self, name: &str, span: Span) {
        let kinds: &[Namespace] = match ast::is_upper(name) {
            true => &[Namespace::Variant, Namespace::Type, Namespace::Function],
            false => &[
                Namespace::Function,
                Namespace::Operation,
                Namespace::Method,
                Namespace::Variant,
            ],
        };
        let is_exported = self.names.unimported(name, kinds).is_some();
        if !is_exported && suggestions::refuse_name(name, span, self.report) {
            return;
        }
        let others = (self.visible.keys().map(SmolStr::as_str))
            .chain(self.names.imported.dependencies.keys().copied())
            .chain(builtin_names(None).map(|name| name.split('.').next().unwrap_or(name)))
            .chain(PREDEFINED);
        let unknown = Unknown {
            code: "E_UNKNOWN_NAME",
            name,
            span,
            message: format!("unknown name '{name}'"),
            kinds,
        };
        let diagnostic = self.names.report_unknown(unknown, others, self.report);
        let is_method = ["List", "Str", "Int", "F64", "Opt", "Map"]
            .iter()
            .any(|ty| !sspur_library::methods(ty, name).is_empty());
        // A local is the likelier slip: `counts` for `count`.
        let means_a_local = diagnostic
            .suggestion()
            .is_some_and(|(_, meant)| self.visible.contains_key(meant));
        if is_method && !is_exported && !means_a_local {
            diagnostic.hint(format!(
                "'{name}' is a built-in method; call it on a value, as in 'x.{name}'"
            ));
        }
    }

    #[cold]
    pub(super) fn unknown_variable(&mut self, name: &str, span: Span) {
        let locals = self.visible.keys().map(SmolStr::as_str);
        let meant = self.report.closest(name, locals);
        let message = format!("unknown variable '{name}'");
        self.report
            .error_once(Cause::Name(name.into()), "E_UNKNOWN_NAME", span, message)
            .hint(format!("declare it with 'var {name} = ...'"))
            .did_you_mean(meant);
    }

    #[cold]
    pub(super) fn no_member(&mut self, ty: &Ty, site: &CallSite) {
        let CallSite { name, span, .. } = *site;
        let (head, shown) = (self.shallow(ty), self.show(ty));
        let trait_method = self.methods_named(name).next();
        if let Ty::Tuple(parts) = &head
            && name.starts_with(|first: char| first.is_ascii_digit())
        {
            let parts = counted(parts.len(), "part");
            let message = format!("a tuple of {parts} has no position {name}");
            self.report.error("E_TUPLE_INDEX", span, message);
        } else if let Ty::Unknown(_) = head {
            let message =
                format!("the type of this value is not known yet, so '.{name}' cannot be resolved");
            self.report
                .error("E_INFER", span, message)
                .hint("give it a type, as in '(x: Str) => ...' or 'var xs: List[Int] = []'");
            self.table.unify(ty, &ERROR);
        } else if let Some(method) = trait_method {
            let meant = library_name(&head).and_then(|of| suggestions::synonym(of, name));
            self.missing_impl(ty, &method.of_trait, span)
                .did_you_mean(meant);
        } else if let Some(ours) = suggestions::method(name)
            .filter(|ours| *ours == "str" || self.method(ty, ours).is_some())
        {
            let message = format!("{shown} has no '{name}' in SSPUR");
            self.report
                .error_once(Cause::same_as(&message), "N_FOREIGN", span, message)
                .did_you_mean(Some(ours));
        } else {
            self.unknown_member(&head, name, span);
        }
    }

    fn unknown_member(&mut self, ty: &Ty, name: &str, span: Span) {
        let message = format!("{} has no field or method '{name}'", self.show(ty));
        let cause = self
            .report
            .cause_of_unknown(name, self.cause_of_missing_impl(ty, None, &message));
        let advice = match self.report.is_explained(&cause) {
            true => None,
            false => self.member_advice(ty, name),
        };
        let diagnostic = self
            .report
            .error_once(cause, "E_UNKNOWN_METHOD", span, message);
        diagnostic.hint = advice;
        if let Ty::Named(name, _) = ty {
            diagnostic.label(
                name.declaration(Namespace::Type),
                "the type is declared here",
            );
        }
        let is_builtin = |meant| {
            library_name(ty).is_some_and(|of| !sspur_library::methods(of, meant).is_empty())
        };
        if diagnostic
            .suggestion()
            .is_some_and(|(_, meant)| meant != "str" && !is_builtin(meant))
        {
            self.report.explain(Cause::Spelling(name.into()));
        }
    }

    fn member_advice(&mut self, ty: &Ty, name: &str) -> Option<String> {
        let library_type = library_name(ty);
        let did_you_mean = |meant: &str| {
            let hint = format!("did you mean '{meant}'?");
            hint.into()
        };
        if let Some(way) = library_type.and_then(|of| suggestions::other_way(of, name)) {
            return Some(way.into());
        } else if let Some(meant) = library_type.and_then(|of| suggestions::synonym(of, name)) {
            return did_you_mean(meant);
        }
        let inner = ty.args_of("Opt").or(ty.args_of("Res"));
        let is_in_a_variant = matches!(self.shape_of(ty), Some(Shape::Sum(variants))
            if variants.iter().flat_map(|it| &it.fields).any(|field| field.name == name));
        let kinds = [Namespace::Function, Namespace::Method];
        let hint = if let Some([inner, ..]) = inner
            && self.has_member(inner, name)
        {
            format!("the value inside has '.{name}'; take it out with 'match' or '.or(default)'")
        } else if is_in_a_variant {
            "the fields of a variant are reached with 'match'".to_owned()
        } else if let Some(function) = self.first_parameter_of(name) {
            format!("the function '{name}' takes {function} first")
        } else if let Some(found) = self.names.unimported(name, &kinds) {
            format!("import it with '{}'", found.use_line())
        } else if sspur_library::function(name).is_some() {
            format!("'{name}' is a built-in function; call it as '{name}(...)'")
        } else {
            return did_you_mean(&self.closest_member(ty, name)?);
        };
        Some(hint)
    }

    fn has_member(&mut self, ty: &Ty, name: &str) -> bool {
        self.field(ty, name).is_some() || self.method(ty, name).is_some()
    }

    /// The type of the first parameter of the function of that name, unless it is generic.
    fn first_parameter_of(&self, name: &str) -> Option<String> {
        let home = self.names.declaring_package(Namespace::Function, name)?;
        let signature = &home.functions[name];
        let first = signature.params.first()?;
        signature.generics.is_empty().then(|| self.show(&first.ty))
    }

    /// The field or method of `ty` that is spelt most like `name`.
    fn closest_member(&mut self, ty: &Ty, name: &str) -> Option<String> {
        let mut own: Vec<&str> = vec!["str"];
        if let Some(of) = library_name(ty) {
            let fields = sspur_library::library_type(of).map_or(&[][..], |it| it.fields);
            own.extend(builtin_names(Some(of)));
            own.extend(fields.iter().map(|(name, _)| *name));
        }
        match self.shape_of(ty) {
            Some(Shape::Record(record)) => own.extend(record.fields.iter().map(|it| &*it.name)),
            Some(Shape::Newtype(_)) => own.push("raw"),
            _ => {}
        }
        self.report.has_advice_left().then_some(())?;
        for other in self
            .names
            .in_scope(&[Namespace::Function, Namespace::Method])
        {
            if self.report.closest(name, [other]).is_some() && self.method(ty, other).is_some() {
                own.push(other);
            }
        }
        let meant = self.report.closest(name, own).or_else(|| {
            let borrowed = self.report.closest(name, ["length"])?;
            suggestions::method(borrowed).filter(|ours| self.method(ty, ours).is_some())
        });
        meant.map(String::from)
    }
}
