//! Checks the signature of an `extern fn` against what C can take and give.

use super::Declarer;
use super::types::Aliases;
use crate::hir::{CType, Foreign};
use crate::resolve::C_WIDTHS;
use crate::types::Effect;
use sspur_syntax::{Namespace, ast};

impl Declarer<'_> {
    pub(super) fn declare_extern(
        &mut self,
        function: &ast::Extern,
        public: bool,
        aliases: &Aliases,
    ) -> Option<Foreign> {
        let header = &function.header;
        let errors = self.report.errors;
        self.declare_function(header, public, true);
        if let Some(generic) = header.generics.first() {
            self.report.error(
                "E_EXTERN",
                generic.name.span,
                "an extern fn cannot be generic",
            );
        }
        for clause in header
            .params
            .iter()
            .filter_map(|param| param.refinement.as_ref())
        {
            self.report.error(
                "E_EXTERN",
                clause.span,
                "a parameter of an extern fn cannot have a 'where'",
            );
        }
        if self.own.functions[&header.name.name].row.effects != [Effect::system("ffi")] {
            self.report
                .error(
                    "E_EXTERN",
                    header.span,
                    "an extern fn must declare the effect 'ffi' and no other",
                )
                .hint("end its signature with '! ffi'");
        }
        let is_identifier = |symbol: &str| {
            symbol.starts_with(|first: char| !first.is_ascii_digit())
                && symbol
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        if let Some(symbol) = function
            .symbol
            .as_ref()
            .filter(|symbol| !is_identifier(symbol))
        {
            self.report.error(
                "E_EXTERN",
                header.span,
                format!("the symbol {symbol:?} is not a C identifier"),
            );
        }
        if self.report.errors > errors {
            return None;
        }
        let params: Vec<_> = header
            .params
            .iter()
            .map(|param| self.c_type(&param.ty, true, aliases))
            .collect();
        let result = header
            .result
            .as_ref()
            .map_or(Some(CType::Scalar("Unit".into())), |result| {
                self.c_type(result, false, aliases)
            });
        Some(Foreign {
            symbol: function
                .symbol
                .clone()
                .unwrap_or_else(|| header.name.name.to_string()),
            library: function.library.clone(),
            params: params.into_iter().collect::<Option<_>>()?,
            result: result?,
        })
    }

    fn c_type(&mut self, ty: &ast::Type, is_param: bool, aliases: &Aliases) -> Option<CType> {
        let is_number = |name: &str| C_WIDTHS.contains(&name) || matches!(name, "Int" | "F64");
        let found = match self.expand(ty, aliases) {
            Some(("Str", [])) => Some(CType::Str),
            Some(("Unit", [])) if !is_param => Some(CType::Scalar("Unit".into())),
            Some((name, [])) if is_number(name) || name == "Bool" => {
                Some(CType::Scalar(name.into()))
            }
            Some(("Opt", [inner])) if matches!(self.expand(inner, aliases), Some(("Str", []))) => {
                Some(CType::OptStr)
            }
            Some(("List", [inner])) if is_param => self
                .expand(inner, aliases)
                .filter(|(name, _)| is_number(name))
                .map(|(name, _)| CType::List(name.into())),
            _ => None,
        };
        if found.is_none() {
            let (message, extra) = match is_param {
                true => ("this type cannot be passed to C", "a List of numbers"),
                false => ("this type cannot be returned from C", "Unit"),
            };
            self.report
                .error("E_EXTERN", ty.span, message)
                .hint(format!("use a number type, Bool, Str, Opt[Str] or {extra}"));
        }
        found
    }

    /// Expands aliases in `ty`, and returns the name and arguments of the built-in type that
    /// results. It works on the syntax, because `I32` and `Int` resolve to the same type.
    fn expand<'t>(
        &self,
        mut ty: &'t ast::Type,
        aliases: &'t Aliases,
    ) -> Option<(&'t str, &'t [ast::Type])> {
        for _ in 0..=aliases.len() {
            let named = match &ty.kind {
                ast::TypeKind::Named(named) => named,
                ast::TypeKind::Tuple(parts) if parts.is_empty() => return Some(("Unit", &[])),
                _ => return None,
            };
            let name = named.name.name.as_str();
            match aliases.get(name) {
                Some(alias) if !alias.refined && alias.definition.generics.is_empty() => {
                    ty = &alias.target
                }
                _ if self.own.types.contains_key(name)
                    || self.imported.imports[Namespace::Type as usize].contains_key(name) =>
                {
                    return None;
                }
                _ => return Some((name, &named.args)),
            }
        }
        None
    }
}
