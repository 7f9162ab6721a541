//! Resolves the syntax of types, effect rows, bounds and function headers.

use crate::hir::interface::{Generic, Interface, Shape, Signature, Slot, TraitRef, TypeDef};
use crate::hir::{Body, Contract, Expr, ExprKind};
use crate::reporter::{Cause, Reporter};
use crate::resolve::{C_WIDTHS, Lookup, Names, PRELUDE, SYSTEM_EFFECTS, Unknown, suggestions};
use crate::types::{ERROR, Effect, RefinedTy, Row, Substitution, Ty, TypeFolder, TypeScope};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use sspur_syntax::{Declaration, Namespace, Span, ast, counted};
use std::sync::Arc;

/// Stands for a clause until bodies are checked.
pub(crate) fn unchecked_clause() -> Contract {
    let expr = Expr {
        kind: ExprKind::Hole,
        ty: Ty::Bool,
        span: Span::default(),
    };
    Contract {
        text: String::new(),
        body: Body {
            locals: Vec::new(),
            expr,
        },
    }
}

pub(crate) struct TypeResolver<'r> {
    names: Names<'r>,
    scope: &'r TypeScope,
    report: &'r mut Reporter,
    /// Whether the C types such as `I32` and `F32` may be written. They resolve to `Int` or `F64`.
    c_widths: bool,
}

impl<'r> TypeResolver<'r> {
    pub fn new(names: Names<'r>, scope: &'r TypeScope, report: &'r mut Reporter) -> Self {
        TypeResolver {
            names,
            scope,
            report,
            c_widths: false,
        }
    }

    pub fn allowing_c_widths(self, c_widths: bool) -> Self {
        TypeResolver { c_widths, ..self }
    }

    pub fn ty(&mut self, written: &ast::Type) -> Ty {
        let ty = self.unchecked_ty(written);
        if ty.is_too_large() {
            self.report.too_large(written.span);
            return ERROR;
        }
        ty
    }

    fn unchecked_ty(&mut self, written: &ast::Type) -> Ty {
        match &written.kind {
            ast::TypeKind::Named(named) => self.named(named),
            ast::TypeKind::Tuple(parts) if parts.is_empty() => Ty::Unit,
            ast::TypeKind::Tuple(parts) => Ty::Tuple(self.parts(parts)),
            ast::TypeKind::Function {
                params,
                result,
                row,
            } => Ty::function(self.parts(params), self.unchecked_ty(result), self.row(row)),
        }
    }

    fn parts<C: FromIterator<Ty>>(&mut self, written: &[ast::Type]) -> C {
        written.iter().map(|part| self.unchecked_ty(part)).collect()
    }

    fn plain_types(&mut self, written: &[ast::Type]) -> Vec<Ty> {
        written.iter().map(|ty| self.ty(ty).unrefined()).collect()
    }

    fn takes(&mut self, code: &'static str, named: &ast::Named, count: usize) -> bool {
        if named.args.len() != count {
            let message = format!(
                "{} takes {}, found {}",
                named.name.name,
                counted(count, "type argument"),
                named.args.len()
            );
            self.report.error(code, named.span, message);
        }
        named.args.len() == count
    }

    /// As [`Self::takes`], for a type, effect or trait that a package declares.
    fn declaration_takes(
        &mut self,
        code: &'static str,
        named: &ast::Named,
        count: usize,
        declaration: Declaration,
    ) -> bool {
        let agrees = self.takes(code, named, count);
        if let Some(error) = self.report.found.last_mut().filter(|_| !agrees) {
            error.label(declaration, "declared here");
        }
        agrees
    }

    fn named(&mut self, named: &ast::Named) -> Ty {
        let (name, span) = (&named.name.name, named.name.span);
        let simple = match name.as_str() {
            _ if let Some(at) = self.scope.types.iter().rposition(|param| param == name) => {
                Ty::Param(at as u32)
            }
            "Int" => Ty::Int,
            "F64" => Ty::F64,
            "Bool" => Ty::Bool,
            "Str" => Ty::Str,
            "Unit" => Ty::Unit,
            "Self" => self.scope.this.clone().unwrap_or_else(|| {
                self.report.error(
                    "E_SELF",
                    span,
                    "'Self' has a meaning only in a trait or an impl",
                );
                ERROR
            }),
            _ => {
                return match self.names.find(name, &[Namespace::Type], span, self.report) {
                    Lookup::Found(home, _, name) => self.declared(home, name, named),
                    Lookup::Absent => self.builtin(named),
                    Lookup::Reported => ERROR,
                };
            }
        };
        if self.takes("E_TYPE_ARITY", named, 0) {
            simple
        } else {
            ERROR
        }
    }

    fn builtin(&mut self, named: &ast::Named) -> Ty {
        let (name, span) = (named.name.name.as_str(), named.name.span);
        if let Some(found) = sspur_library::library_type(name) {
            if self.takes("E_TYPE_ARITY", named, found.generics.len()) {
                return Ty::Library(SmolStr::new_static(found.name), self.parts(&named.args));
            }
        } else if C_WIDTHS.contains(&name) {
            if self.c_widths && self.takes("E_TYPE_ARITY", named, 0) {
                return if name == "F32" { Ty::F64 } else { Ty::Int };
            } else if !self.c_widths {
                self.report
                    .error("E_UNSUPPORTED", span, format!("{name} is supported only in the signature of an extern fn, not in GPU or ordinary code"))
                    .hint("use Int or F64");
            }
        } else if sspur_library::REFUSED_TYPES.contains(&name) {
            self.report.unsupported("type", name, span);
        } else {
            let unknown = Unknown {
                code: "E_UNKNOWN_TYPE",
                name,
                span,
                message: format!("unknown type '{name}'"),
                kinds: &[Namespace::Type],
            };
            let library = sspur_library::TYPES.iter().map(|ty| ty.name);
            let others = self.scope.types.iter().map(SmolStr::as_str).chain(library);
            let diagnostic = self.names.report_unknown(unknown, others, self.report);
            if name.len() == 1 && ast::is_upper(name) && diagnostic.hint.is_none() {
                diagnostic.hint(format!("declare a type parameter after the definition's name, as in 'fn f[{name}](...)'"));
            }
            if let Some(ours) = suggestions::type_name(name) {
                diagnostic.hint(format!("write '{ours}'"));
            }
        }
        ERROR
    }

    fn declared(&mut self, home: &Interface, name: &str, named: &ast::Named) -> Ty {
        let definition = &home.types[name];
        if !self.declaration_takes(
            "E_TYPE_ARITY",
            named,
            definition.generics.len() + definition.row_positions.len(),
            home.declaration(Namespace::Type, name),
        ) {
            return ERROR;
        }
        let (types, rows) = self.arguments(definition, &named.args);
        let Shape::Alias { target, clause } = &definition.shape else {
            return Ty::Named(Arc::new(home.name(name)), types.into());
        };
        let mut base = Substitution {
            types: &types,
            rows: &rows,
            keep_refined: true,
        }
        .apply(target);
        if let Ty::Refined(refined) = &mut base {
            Arc::make_mut(refined).indirect = true;
        }
        match clause {
            Some(_) => Ty::Refined(Arc::new(RefinedTy {
                alias: home.name(name),
                args: types,
                base,
                indirect: false,
            })),
            None => base,
        }
    }

    fn arguments(&mut self, definition: &TypeDef, args: &[ast::Type]) -> (Vec<Ty>, Vec<Row>) {
        let (mut types, mut rows) = (Vec::new(), Vec::new());
        for (at, arg) in (0..).zip(args) {
            if definition.row_positions.contains(&at) {
                self.row_argument(arg, rows.push_mut(Row::default()));
            } else {
                types.push(self.unchecked_ty(arg));
            }
        }
        (types, rows)
    }

    fn row_argument(&mut self, arg: &ast::Type, row: &mut Row) {
        match &arg.kind {
            ast::TypeKind::Named(named) => self.effect(named, row),
            ast::TypeKind::Tuple(parts) => {
                parts.iter().for_each(|part| self.row_argument(part, row))
            }
            ast::TypeKind::Function { .. } => drop(self.report.error(
                "E_EFFECT_ARGS",
                arg.span,
                "expected an effect, found a function type",
            )),
        }
    }

    pub fn row(&mut self, written: &[ast::Named]) -> Row {
        let mut row = Row::default();
        written
            .iter()
            .for_each(|named| self.effect(named, &mut row));
        row
    }

    fn effect(&mut self, named: &ast::Named, row: &mut Row) {
        let (name, span) = (&named.name.name, named.name.span);
        let plain = match name.as_str() {
            _ if let Some(at) = self.scope.rows.iter().rposition(|param| param == name) => {
                Effect::Param(at as u32)
            }
            "log" => Effect::Log,
            "fail" | "yield" => {
                let effect = if name == "fail" {
                    Effect::Fail
                } else {
                    Effect::Yield
                };
                if (name == "fail" && !named.args.is_empty())
                    || self.takes("E_EFFECT_ARGS", named, 1)
                {
                    self.plain_types(&named.args)
                        .into_iter()
                        .for_each(|ty| row.add(effect(ty)));
                } else {
                    row.add(effect(ERROR));
                }
                return;
            }
            name if SYSTEM_EFFECTS.contains(&name) => Effect::System(name.into()),
            text if sspur_library::REFUSED_EFFECTS.contains(&text)
                && self
                    .names
                    .declaring_package(Namespace::Effect, text)
                    .is_none() =>
            {
                return self.report.unsupported("effect", text, span);
            }
            _ => match self
                .names
                .find(name, &[Namespace::Effect], span, self.report)
            {
                Lookup::Found(home, _, name) => {
                    let (count, declaration) = (
                        home.effects[name].generics.len(),
                        home.declaration(Namespace::Effect, name),
                    );
                    if self.declaration_takes("E_EFFECT_ARGS", named, count, declaration) {
                        row.add(Effect::Declared(
                            home.name(name),
                            self.plain_types(&named.args),
                        ));
                    }
                    return;
                }
                // Nothing can perform an unknown effect, so declaring one only draws a warning.
                Lookup::Absent => return row.add(Effect::System(name.clone())),
                Lookup::Reported => return,
            },
        };
        self.takes("E_EFFECT_ARGS", named, 0);
        row.add(plain);
    }

    pub fn trait_ref(&mut self, named: &ast::Named) -> Option<TraitRef> {
        let written = named.name.name.as_str();
        let (home, name) =
            match self
                .names
                .find(written, &[Namespace::Trait], named.name.span, self.report)
            {
                Lookup::Found(home, _, name) => (home, name),
                Lookup::Absent if PRELUDE.traits.contains_key(written) => (&*PRELUDE, written),
                Lookup::Absent if written == "Int" => {
                    self.report.error(
                        "E_UNSUPPORTED",
                        named.span,
                        "integer generics are not supported",
                    );
                    return None;
                }
                Lookup::Absent => {
                    let unknown = Unknown {
                        code: "E_TRAIT_UNKNOWN",
                        name: written,
                        span: named.span,
                        message: format!("'{written}' is not a trait"),
                        kinds: &[Namespace::Trait],
                    };
                    self.names
                        .report_unknown(unknown, std::iter::empty(), self.report);
                    return None;
                }
                Lookup::Reported => return None,
            };
        let declaration = home.declaration(Namespace::Trait, name);
        self.declaration_takes(
            "E_TRAIT_ARGS",
            named,
            home.traits[name].generics.len(),
            declaration,
        )
        .then(|| TraitRef {
            name: home.name(name),
            args: self.plain_types(&named.args),
        })
    }

    /// The type parameters among `written`, with their bounds.
    pub fn generics(&mut self, written: &[ast::Generic]) -> Vec<Generic> {
        self.distinct(written.iter().map(|generic| &generic.name), "parameter");
        let types = written
            .iter()
            .filter(|generic| ast::is_upper(&generic.name.name));
        types
            .map(
                |ast::Generic {
                     name,
                     bounds: written,
                 }| {
                    let bounds: Vec<_> = written
                        .iter()
                        .filter_map(|bound| self.trait_ref(bound))
                        .collect();
                    if bounds.len() < written.len() {
                        self.report.explain(Cause::Bound(name.name.clone()));
                    }
                    Generic {
                        bounds,
                        ..Generic::unbounded(&name.name)
                    }
                },
            )
            .collect()
    }

    pub fn distinct<'n>(
        &mut self,
        names: impl ExactSizeIterator<Item = &'n ast::Ident>,
        noun: &str,
    ) {
        if names.len() < 2 {
            return;
        }
        let mut seen = FxHashMap::default();
        for ident in names {
            let first = *seen.entry(&ident.name).or_insert(ident.span);
            if first != ident.span {
                let message = format!("the {noun} '{}' is declared twice", ident.name);
                self.report
                    .error("E_DUPLICATE", ident.span, message)
                    .label(first, "first declared here");
            }
        }
    }

    pub fn slots(&mut self, written: &[ast::Slot]) -> Vec<Slot> {
        let slot = |slot: &ast::Slot| Slot {
            name: slot.name.name.clone(),
            ty: self.ty(&slot.ty),
            clause: slot.refinement.as_ref().map(|_| unchecked_clause()),
        };
        written.iter().map(slot).collect()
    }

    pub fn result(&mut self, written: Option<&ast::Type>) -> Ty {
        written.map_or(Ty::Unit, |result| self.ty(result))
    }

    /// Resolves a function's header. The scope must list `inherited`, the type parameters of the
    /// enclosing trait or impl, and then the header's own.
    pub fn signature(
        &mut self,
        header: &ast::Header,
        inherited: &[Generic],
        public: bool,
    ) -> Signature {
        let generics = inherited
            .iter()
            .cloned()
            .chain(self.generics(&header.generics))
            .collect();
        let plain = Signature::plain(
            generics,
            self.slots(&header.params),
            self.result(header.result.as_ref()),
            self.row(&header.row),
        );
        Signature {
            public,
            row_params: self.scope.rows.len() as u32,
            ..plain
        }
    }
}
